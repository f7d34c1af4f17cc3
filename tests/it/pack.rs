//! `pakfs pack`

use std::fs;

use nix::sys::signal::Signal;

use crate::extract::kill_midway;
use crate::harness::{Files, World, eventually, files, setting};
use crate::samples::{enpak2, noise};

pub const FORMATS: [&str; 5] = [
    "enpak1",
    "enpak2",
    "quake",
    "unreal",
    "unreal --compress zlib",
];

#[test]
fn extract_then_pack_then_extract_gives_the_same_tree() {
    let w = World::new();
    let names: [&[u8]; 6] = [
        b"R\\a.tf",
        b"r\\A.TF",
        b"R\\..\\\xDF\x01",
        b"R\\sub",
        b"R\\sub\\",
        b"Other\\empty",
    ];
    let contents = [
        noise(1, 200_000),
        noise(2, 65_536),
        noise(3, 1),
        noise(4, 2),
        noise(5, 3),
        Vec::new(),
    ];
    w.write(
        "a.pak",
        enpak2(&names.into_iter().zip(contents).collect::<Vec<_>>()),
    );
    w.run("pakfs extract a.pak --to first").ok();
    assert_eq!(w.tree("first").len(), 6);
    for format in FORMATS {
        w.run(&format!(
            "pakfs pack first --to b.pak --force --format {format} && pakfs verify b.pak"
        ))
        .ok();
        w.run("rm -rf second; pakfs extract b.pak --to second && diff -r first second")
            .ok();
    }
}

#[test]
fn empty_folders_are_kept_where_the_format_can_and_warned_of_elsewhere() {
    let w = World::new();
    w.run("mkdir -p tree/R/empty tree/S").ok();
    for format in ["enpak1", "enpak2"] {
        w.run(&format!("pakfs pack tree --to {format} --format {format} && pakfs extract {format} --to {format}.out && diff -r tree {format}.out")).ok();
    }
    w.run("pakfs pack tree --to q.pak --format quake && pakfs verify q.pak")
        .warns("empty folders: 2 left out");
}

#[test]
fn what_a_format_cannot_hold_is_refused_by_name() {
    let long = "n".repeat(55);
    let huge = "truncate -s 3G a; truncate -s 1G big";
    for (setup, format, message) in [
        ("touch 地图", "enpak1", "R/地图: the name has letters"),
        ("mkdir é; touch é/f", "enpak2", "R/é: the name has letters"),
        (
            &format!("touch {long}"),
            "quake",
            &format!("R/{long}: the path takes 57 bytes")[..],
        ),
        (
            "touch ../top",
            "enpak1",
            "top: ENPAK version 1 cannot hold a file outside",
        ),
        (
            "touch ЁЖ; mkdir ёж",
            "unreal",
            "R/ёж: it differs only in case from ЁЖ",
        ),
        (
            "ln -s /etc/passwd link",
            "unreal",
            "R/link: this symbolic link leaves the folder",
        ),
        (
            "ln -s nothing link",
            "quake",
            "R/link: this symbolic link leads nowhere",
        ),
        (
            "ln -s .. link",
            "quake",
            "R/link: this symbolic link leads to a folder that it is in",
        ),
        (
            "mkfifo pipe",
            "quake",
            "R/pipe: an archive cannot hold a pipe",
        ),
        (
            "touch 'a\\b'",
            "quake",
            "R/a\\b: an archive cannot hold a backslash",
        ),
        ("touch $'\\xff'", "quake", "not UTF-8"),
        (
            huge,
            "enpak1",
            "R/big: with this file the archive passes 4 GiB",
        ),
        (
            huge,
            "enpak2",
            "R/big: with this file the archive passes 4 GiB",
        ),
        (
            huge,
            "quake",
            "R/big: with this file the archive passes 4 GiB",
        ),
    ] {
        let w = World::new();
        w.write("a.pak", "old");
        w.run(&format!("mkdir -p tree/R; cd tree/R; {setup}")).ok();
        w.run(&format!(
            "pakfs pack tree --to a.pak --force --format {format}"
        ))
        .fails(message);
        assert_eq!(w.run("ls -A; cat a.pak").ok(), "a.pak\ntree\nold");
    }
}

#[test]
fn links_inside_are_followed_and_the_output_and_whiteouts_are_left_out() {
    let w = World::new();
    w.write_tree(
        "tree",
        &files(&[("d/f", "1"), ("d/.wh.deleted", ""), ("d/.wh..wh..opq", "")]),
    );
    w.run("ln -s d/f tree/link; pakfs pack tree --to tree/a.pak --format quake")
        .warns("1 whiteout");
    w.run("pakfs pack tree --to tree/a.pak --format quake")
        .fails("--force");
    w.run("cd tree; pakfs pack . --to a.pak --format quake --force")
        .ok();
    assert_eq!(
        w.mounted("tree/a.pak"),
        files(&[("d/f", "1"), ("link", "1")])
    );
}

#[test]
fn a_file_that_changes_size_fails_the_pack() {
    for change in ["truncate -s +1 tree/z", "truncate -s -1 tree/z"] {
        let w = World::new();
        w.run("mkdir tree; truncate -s 500M tree/a; echo last >tree/z")
            .ok();
        let mut pack = w.spawn("pakfs pack tree --to a.pak --format unreal --compress zlib 2>log");
        let is_reading = || {
            fs::read_dir(format!("/proc/{}/fd", pack.pid()))
                .unwrap()
                .any(|fd| {
                    fs::read_link(fd.unwrap().path()).is_ok_and(|file| file.ends_with("tree/a"))
                })
        };
        eventually("it reads the first file", is_reading);
        pack.signal(Signal::SIGSTOP);
        w.run(change).ok();
        pack.signal(Signal::SIGCONT);
        assert_eq!(pack.exit_code(), Some(1));
        w.run("grep 'z: the file changed' log && test ! -e a.pak")
            .ok();
    }
}

#[test]
fn a_kill_leaves_the_old_archive_and_nothing_else() {
    let w = World::new();
    w.write("out/a.pak", "old");
    w.run("mkdir tree; truncate -s 3G tree/huge").ok();
    kill_midway(&w, "pakfs pack tree --to out/a.pak --format quake --force");
    assert_eq!(w.tree("out"), files(&[("a.pak", "old")]));
}

/// Files that shrink, that do not, and that take one block, several, or several pieces.
fn varied_files() -> Files {
    files(&[
        ("G/Content/long.bin", noise(1, 300).repeat(4000)),
        ("G/Content/random.bin", incompressible(70_000)),
        ("G/Content/short.txt", b"short ".repeat(20)),
        ("G/地图.txt", noise(2, 10)),
        ("empty", Vec::new()),
    ])
}

fn incompressible(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

const VERSIONS: [&str; 10] = ["3", "4", "5", "6", "7", "8a", "8b", "9", "10", "11"];

#[test]
fn a_second_reader_accepts_each_version_of_our_unreal_paks() {
    let Some(python) = setting("PAKFS_PYTHON") else {
        return;
    };
    let w = World::new();
    w.write_tree("tree", &varied_files());
    w.write("read.py", include_str!("../other_readers/read_pak.py"));
    let mut paks = vec![("V8B".to_owned(), String::new())];
    for version in VERSIONS {
        let name = format!("V{}", version.to_uppercase());
        let flags = format!("--pak-version {version} --compress zlib");
        paks.push((name, flags));
    }
    paks.push(("V11".into(), "--pak-version 11".into()));
    for (name, flags) in paks {
        w.run(&format!(
            "rm -rf out; pakfs pack tree --to a.pak --force --format unreal {flags}"
        ))
        .ok();
        assert_eq!(
            w.run(&format!("{python} read.py a.pak out")).ok(),
            format!("{name} ../../../\n")
        );
        assert!(w.tree("out") == varied_files(), "{flags}");
    }
}

#[test]
fn each_version_verifies_and_only_what_shrinks_is_compressed() {
    let w = World::new();
    w.write_tree("tree", &varied_files());
    for version in VERSIONS {
        w.run(&format!(
            "pakfs pack tree --to a.pak --force --format unreal --compress zlib \
             --pak-version {version} && pakfs verify a.pak"
        ))
        .ok();
        let listed = w.run("pakfs list a.pak --json").json();
        let compressed = listed.iter().filter(|file| file["codec"] != "none");
        let paths: Vec<_> = compressed.map(|file| &file["path"]).collect();
        assert_eq!(paths, ["G/Content/long.bin", "G/Content/short.txt"]);
    }
}

#[test]
fn a_mount_point_comes_before_each_path() {
    let w = World::new();
    w.write("tree/Maps/a", "1");
    let pack = "pakfs pack tree --to a_P.pak --mount-point ../../../Foo/Content --format";
    w.run(&format!("{pack} quake"))
        .exits(2, "--mount-point needs --format unreal");
    assert_eq!(w.run(&format!("{pack} unreal")).exits(0, "").stderr(), "");
    assert_eq!(w.mounted("a_P.pak"), files(&[("Foo/Content/Maps/a", "1")]));
}

#[test]
fn a_draft_that_was_left_behind_is_not_packed() {
    let w = World::new();
    let tree = files(&[("a", "1"), (".pakfs-0123456789abcdef.part", "2")]);
    w.write_tree("tree", &tree);
    w.run("pakfs pack tree --to a.pak --format quake")
        .warns("left out, such as .pakfs-0123456789abcdef.part");
    assert_eq!(w.run("pakfs list a.pak").ok(), "a\n");
}

#[test]
fn an_interrupt_removes_a_draft_that_has_a_name() {
    let w = World::new();
    // A writable mount has no O_TMPFILE.
    w.write("game.pak", crate::samples::quake(&[("out/f", "")]));
    w.mount("game.pak m --changes mod");
    w.run("mkdir tree; truncate -s 1T tree/huge; rm m/out/f; ln -s m/out out")
        .ok();
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        let mut pack = w.spawn(
            "env --default-signal pakfs pack tree --to out/a.pak --format unreal --compress zlib",
        );
        let entries = || fs::read_dir(w.path("out")).unwrap().count();
        eventually("the draft has a name", || entries() > 0);
        pack.signal(signal);
        assert_eq!(pack.exit_code(), None);
        eventually("the draft is gone", || entries() == 0);
    }
}

#[test]
fn a_replaced_archive_keeps_its_mode_and_its_links() {
    let w = World::new();
    w.write("tree/f", "new");
    w.write("real.pak", "old");
    w.run("chmod 600 real.pak; ln -s real.pak link.pak; pakfs pack tree --to link.pak --format quake --force").ok();
    assert_eq!(
        w.run("readlink link.pak; stat -c %a real.pak; pakfs list real.pak")
            .ok(),
        "real.pak\n600\nf\n"
    );
}
