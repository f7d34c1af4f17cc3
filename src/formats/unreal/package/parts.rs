//! The files that make up a package. They lie side by side, and differ only in their extensions.

use crate::base::error::{Result, fail};
use crate::base::names;
use crate::base::text::strip_suffix;
use crate::formats::{FileRange, Files};
use crate::tree::{Id, ROOT, Tree};

/// The last is that of a container's chunk without a path.
const HEADERS: [&str; 3] = [".uasset", ".umap", ".package"];
const EXPORTS: &str = ".uexp";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Header,
    /// The `.uexp`. In a container, the exports follow the header in one file.
    Exports,
    /// The number is 0 for `X.ubulk`, and 1 for `X.001.ubulk`.
    Bulk(BulkKind, u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BulkKind {
    Ordinary,
    Optional,
    MemoryMapped,
}

impl BulkKind {
    /// `.m.ubulk` stands before `.ubulk`, in which it ends.
    const ALL: [Self; 3] = [Self::MemoryMapped, Self::Ordinary, Self::Optional];

    fn extension(self) -> &'static str {
        match self {
            Self::Ordinary => ".ubulk",
            Self::Optional => ".uptnl",
            Self::MemoryMapped => ".m.ubulk",
        }
    }
}

impl Part {
    /// A header has the extension of any package that is not a level.
    pub fn extension(self) -> String {
        match self {
            Self::Header => HEADERS[0].into(),
            Self::Exports => EXPORTS.into(),
            Self::Bulk(kind, 0) => kind.extension().into(),
            Self::Bulk(kind, number) => format!(".{number:03}{}", kind.extension()),
        }
    }
}

/// The stem of a name or path that is a package's header.
pub fn header_stem(name: &str) -> Option<&str> {
    let mut extensions = HEADERS.iter();
    extensions.find_map(|extension| strip_suffix(name, extension))
}

/// The stem of a name or path that belongs to a package, and which of its files that is.
pub fn split(name: &str) -> Option<(&str, Part)> {
    if let Some(stem) = header_stem(name) {
        return Some((stem, Part::Header));
    }
    if let Some(stem) = strip_suffix(name, EXPORTS) {
        return Some((stem, Part::Exports));
    }
    let with_stem = |kind: BulkKind| Some((strip_suffix(name, kind.extension())?, kind));
    let (stem, kind) = BulkKind::ALL.into_iter().find_map(with_stem)?;
    let (stem, number) = split_file_number(stem).unwrap_or((stem, 0));
    Some((stem, Part::Bulk(kind, number)))
}

fn split_file_number(stem: &str) -> Option<(&str, u8)> {
    let (stem, digits) = stem.rsplit_once('.')?;
    if digits.len() != 3 || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let number = digits.parse().ok().filter(|&number| number != 0)?;
    Some((stem, number))
}

/// The header of the package at `stem`, which is a path from `folder` without its extension.
pub fn header_at(tree: &Tree, folder: Id, stem: &str) -> Option<Id> {
    HEADERS.iter().find_map(|extension| {
        let found = tree.find(folder, &format!("{stem}{extension}"));
        found.filter(|&id| !tree.is_folder(id))
    })
}

/// All files in `folder` of the package that a file called `name` would belong to.
pub fn in_folder(tree: &Tree, folder: Id, name: &str) -> Vec<(Id, Part)> {
    let Some((stem, _)) = split(name) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for file in tree.children_starting_with(folder, &format!("{stem}.")) {
        if let Some((own_stem, part)) = split(tree.name(file))
            && names::compare(own_stem, stem).is_eq()
            && !tree.is_folder(file)
        {
            found.push((file, part));
        }
    }
    found
}

/// The same, for a path from the top of the tree.
pub fn at_path(tree: &Tree, path: &str) -> Vec<(Id, Part)> {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let folder = tree.find(ROOT, folder);
    folder.map_or_else(Vec::new, |folder| in_folder(tree, folder, name))
}

/// The file beside the header `package` that has another extension, such as `.ubulk`.
pub fn companion(tree: &Tree, package: Id, extension: &str) -> Option<Id> {
    let stem = header_stem(tree.name(package))?;
    let file = tree.child(tree.parent(package), &format!("{stem}{extension}"))?;
    (!tree.is_folder(file)).then_some(file)
}

/// Finds bytes by their offset in the header's file and the `.uexp`, taken as one file.
pub fn locate_joined(files: &dyn Files, package: Id, offset: u64, size: u64) -> Result<FileRange> {
    let Some(offset_in_uexp) = offset.checked_sub(files.size(package)) else {
        return FileRange::within(files, package, offset, size);
    };
    match companion(files.tree(), package, EXPORTS) {
        Some(uexp) => FileRange::within(files, uexp, offset_in_uexp, size),
        None => fail!(Damaged, "its .uexp is missing"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::MemoryFiles;

    #[test]
    fn a_package_has_its_numbered_bulk_files_and_none_of_its_neighbours() {
        let own = [
            "A.001.ubulk",
            "a.002.m.ubulk",
            "A.255.UPTNL",
            "A.m.ubulk",
            "A.uasset",
            "A.ubulk",
            "A.uexp",
        ];
        let others = ["A.1.ubulk", "A.o.uasset", "A.txt", "A.uptnl/x", "AB.uexp"];
        let all = Vec::from_iter(own.iter().chain(&others).map(|name| (name, "")));
        let files = MemoryFiles::new(&all);
        let tree = files.tree();
        for name in own {
            let found = at_path(tree, name).into_iter();
            assert_eq!(Vec::from_iter(found.map(|(id, _)| tree.name(id))), own);
            let (stem, part) = split(name).unwrap();
            assert!(format!("{stem}{}", part.extension()).eq_ignore_ascii_case(name));
        }
    }
}
