//! Editors that keep saving in a mount with `--changes`.

use std::fs;
use std::path::Path;
use std::time::Instant;

use crate::samples::noise;

/// Saves `path` over and over, in the ways that editors do. Gives the bytes of the last save.
pub fn save_until(deadline: Instant, path: &Path, seed: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let spare = path.with_extension("spare");
    loop {
        let bytes = noise(random.u64(..), random.usize(..200_000));
        match random.u8(..4) {
            0 => fs::write(path, &bytes).unwrap(),
            1 => {
                fs::write(&spare, &bytes).unwrap();
                fs::rename(&spare, path).unwrap();
            }
            2 => {
                let shouting = spare.with_extension("SPARE");
                fs::write(&spare, &bytes).unwrap();
                fs::rename(&shouting, path).unwrap();
                assert!(!spare.exists(), "{}", spare.display());
            }
            _ => {
                fs::rename(path, &spare).unwrap();
                fs::write(path, &bytes).unwrap();
                fs::remove_file(&spare).unwrap();
            }
        }
        assert!(fs::read(path).unwrap() == bytes, "{}", path.display());
        if Instant::now() > deadline {
            return bytes;
        }
    }
}
