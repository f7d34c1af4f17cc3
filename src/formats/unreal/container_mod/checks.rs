//! Reads a package of a mod, and refuses one that the game could not load.

use super::sorting::PackageFiles;
use crate::base::error::{Error, Result, error, fail};
use crate::formats::packing::InputFile;
use crate::formats::unreal::package::parts::Part;
use crate::formats::unreal::package::{Form, MAGIC, Package, Reference, Whole};
use crate::formats::unreal::release::Release;

pub fn read_package(files: &PackageFiles) -> Result<Whole> {
    let read = |file: &&InputFile| file.read(0..file.size());
    let bytes = read(files.get(&Part::Header).ok_or_else(lacks_old_header)?)?;
    let header = Package::parse(&bytes)?;
    let rest = bytes.slice(header.stored.len()..);
    let body = match files.get(&Part::Exports) {
        Some(_) if header.is_zen() => return Err(lacks_old_header()),
        Some(exports) if rest.is_empty() => read(exports)?,
        None if rest.is_empty() && !header.is_zen() => fail!(Damaged, "its .uexp is missing"),
        _ => rest,
    };
    Whole::new(header, &body)
}

pub fn lacks_old_header() -> Error {
    error!(
        Unsupported,
        "a .uexp needs the .uasset or .umap of the old form that came with it"
    )
}

pub fn check_engine(header: &Package, release: &Release) -> Result<()> {
    if !release.fits(header) {
        let (oldest, newest) = header.engines().into_inner();
        let theirs = Release {
            oldest,
            newest,
            ..*release
        };
        fail!(
            Unsupported,
            "it is a package of engine {theirs}, and the game has {release}"
        );
    }
    Ok(())
}

pub fn check_old_form(legacy: &Whole, release: &Release) -> Result<()> {
    if !legacy.header.is_cooked() {
        fail!(
            Unsupported,
            "it is a package of the editor, and a game loads only cooked ones"
        );
    }
    check_engine(&legacy.header, release)?;
    if !legacy.trailer.is_empty() && legacy.trailer != MAGIC[..] {
        fail!(
            Unsupported,
            "its .uexp goes on after its exports: it is of another version than its header, or has \
             bulk data there, which a container cannot hold"
        );
    }
    Ok(())
}

/// What a Zen package takes from other packages. Compiled objects do not concern its entry.
pub fn imported_objects(header: &Package) -> (Vec<Reference>, Vec<u64>) {
    let Form::Zen(tables) = &header.form else {
        return Default::default();
    };
    let mut imports = tables.imports.clone();
    imports.retain(|import| !matches!(import, Reference::Script(_)));
    (imports, tables.imported_hashes.clone())
}
