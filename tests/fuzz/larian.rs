//! Larian's binary files and their sources. Whatever is accepted must survive the way there and back.

use crate::formats::larian::converter::Binary;

pub fn lsf(bytes: &[u8]) -> bool {
    super::views(&[("a.lsf", bytes)])
}

pub fn loca(bytes: &[u8]) -> bool {
    super::views(&[("a.loca", bytes)])
}

pub fn edited_lsx(bytes: &[u8]) -> bool {
    compiles(Binary::Lsf, bytes, 7) | compiles(Binary::Lsf, bytes, 3)
}

pub fn edited_loca(bytes: &[u8]) -> bool {
    compiles(Binary::Loca, bytes, 0)
}

fn compiles(binary: Binary, source: &[u8], lsf_version: u32) -> bool {
    let Ok(made) = binary.create("a", source, lsf_version) else {
        return false;
    };
    let file = &made.written[0].1;
    let view = binary.show(file).unwrap();
    if view.is_exact {
        let again = binary.take_back("a", file, view.text.as_bytes()).unwrap();
        assert!(again.written.is_empty(), "its own view changes the file");
    }
    true
}
