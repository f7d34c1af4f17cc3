//! Small inputs of kinds that real games and mods have, each with the result that it must give.

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::corpus::{find, read_json, world};

fn words(arguments: &Value) -> String {
    let quoted = |word: &Value| format!("'{}' ", word.as_str().unwrap());
    arguments.as_array().unwrap().iter().map(quoted).collect()
}

#[test]
fn each_case_of_the_corpus_gives_its_result() {
    let Some(w) = world() else { return };
    let folders = find(&w, &["reports", "more-reports"], "/case.json");
    assert!(folders.len() >= 14);
    for folder in folders {
        let case = read_json(format!("{folder}/case.json"));
        let ran = w.run(&format!("cd '{folder}' && pakfs {}", words(&case["args"])));
        ran.exits(case["status"].as_i64().unwrap() as i32, "");
        if let Some(stdout) = case.get("stdout") {
            assert_eq!(ran.stdout(), *stdout, "{folder}");
        }
        if let Some(arguments) = case.get("extract_args") {
            w.run(&format!(
                "rm -rf out && cd '{folder}' && pakfs extract {} --to ~/out",
                words(arguments)
            ))
            .ok();
            let hashed = |(path, bytes)| (path, hex::encode(Sha256::digest(bytes)));
            let hashes: Value = w.tree("out").into_iter().map(hashed).collect();
            assert_eq!(hashes, case["files"], "{folder}");
        }
    }
}
