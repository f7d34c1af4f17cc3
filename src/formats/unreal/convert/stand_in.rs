//! Names for what a Zen package imports from a file that is not there.
//!
//! Each spells the hash that it stands for, so that going back gives that hash again. None ends in
//! `_` and digits, which editors would take for a number.

use crate::formats::unreal::package::ObjectPath;
use crate::formats::unreal::package::names::package_id;
use crate::formats::unreal::package::objects::{path_hash, public_hash};

const PACKAGE: &str = "/Missing/Package";
const MODULE: &str = "/Script/Missing";
const OBJECT: &str = "MissingObject";

pub fn package(id: u64) -> String {
    format!("{PACKAGE}{id:016X}")
}

pub fn object(package: &str, hash: u64) -> ObjectPath {
    ObjectPath::new(package, &format!("{OBJECT}{hash:016X}"))
}

pub fn script(hash: u64) -> ObjectPath {
    object(MODULE, hash)
}

/// The id of a package, whether its name is real or a stand-in.
pub fn id_of(package: &str) -> u64 {
    spelt(package, PACKAGE).unwrap_or_else(|| package_id(package))
}

/// The hash by which Zen imports an object, whether its name is real or a stand-in.
pub fn hash_of(path: &ObjectPath) -> u64 {
    spelt(path.name(), OBJECT).unwrap_or_else(|| match path.is_script() {
        true => path_hash(&path.to_string()),
        false => public_hash(&path.objects),
    })
}

fn spelt(name: &str, start: &str) -> Option<u64> {
    let digits = name.strip_prefix(start).filter(|it| it.len() == 16)?;
    u64::from_str_radix(digits, 16).ok()
}
