//! Writes the container of a mod.

use std::collections::BTreeMap;

use super::packages::Game;
use super::sorting::{PackageFiles, Sorted};
use crate::base::error::{Result, fail};
use crate::formats::Files;
use crate::formats::packing::{Content, InputFile, Output};
use crate::formats::unreal::iostore::write::{Table, container_header, directory_index};
use crate::formats::unreal::iostore::{ChunkId, ChunkType, PATHLESS_FOLDER, container_of};
use crate::formats::unreal::linker::Linker;
use crate::formats::unreal::package::parts::Part;
use crate::formats::unreal::release::Release;

/// Gives what users should know of the result.
pub fn write(
    sorted: &Sorted,
    base: &dyn Files,
    utoc: &mut Output,
    ucas: &mut Output,
) -> Result<Vec<String>> {
    let linker = Linker::default();
    let catalog = linker.catalog(base)?;
    let (own, dialect) = catalog.own_container(base)?;
    let own = &base.archives()[own];
    let mut game = Game::new(base, &linker, Release::of_container(own, &dialect)?)?;
    let mut subjects = BTreeMap::new();
    for files in &sorted.packages {
        let path = path_of(files);
        let subject = game.identify(files.clone());
        let subject = subject.map_err(|fault| fault.about(path))?;
        if let Some(other) = subjects.insert(subject.id, subject) {
            let other = path_of(&other.files);
            fail!(
                Unsupported,
                "{other} and {path} would be the same package; remove one of them"
            );
        }
    }

    let mut table = Table::new(dialect);
    let mut paths = Vec::new();
    let mut add = |id, path, content| {
        if !str::starts_with(path, PATHLESS_FOLDER) {
            paths.push((table.chunks.len() as u32, path));
        }
        let path = path.to_owned();
        table.add(id, &InputFile { path, content }, ucas)
    };
    let mut entries = BTreeMap::new();
    for (&id, subject) in &subjects {
        let path = path_of(&subject.files);
        if let Some((bytes, entry)) = game.chunk(subject).map_err(|fault| fault.about(path))? {
            let chunk = ChunkId::of_part(id, Part::Header, dialect.numbering);
            add(chunk, path, Content::Memory(bytes))?;
            entries.insert(id, entry);
        }
        for (&part, file) in &subject.files {
            if let Part::Bulk(..) = part {
                let chunk = ChunkId::of_part(id, part, dialect.numbering);
                add(chunk, &file.path, file.content.clone())?;
            }
        }
    }
    for &(original, file) in &sorted.other_chunks {
        let is_shader = |chunk: &ChunkId| {
            let chunk_type = chunk.chunk_type(dialect.numbering);
            matches!(
                chunk_type,
                ChunkType::ShaderLibrary | ChunkType::Shader | ChunkType::Bulk
            )
        };
        let Some(chunk) = catalog.chunk_id(base, original).filter(is_shader) else {
            fail!(Unsupported, "{}: no mod can replace this chunk", file.path);
        };
        add(chunk, &file.path, file.content.clone())?;
    }

    let id = container_id(&table, sorted, base);
    let header = InputFile {
        path: "the container's header".into(),
        content: Content::Memory(container_header(&dialect, id, &entries).into()),
    };
    table.add(ChunkId::of_header(id, dialect.numbering), &header, ucas)?;
    utoc.append(&table.to_bytes(id, &directory_index(&paths)))?;

    let mut warnings = game.warnings;
    if container_of(own).is_some_and(|container| container.header.is_signed) {
        warnings.push(format!(
            "{} is signed, so the game may refuse a container that its makers have not signed",
            own.name
        ));
    }
    Ok(warnings)
}

/// The path of the header, if the mod has that.
fn path_of<'j>(files: &PackageFiles<'j, '_>) -> &'j str {
    files.values().next().map_or("", |file| &file.path)
}

/// UE4 drops all but one of the containers with one id. Other tools hash the file's name, but every
/// mod starts out with the same name, so this is a hash of what the mod holds.
fn container_id(table: &Table, sorted: &Sorted, base: &dyn Files) -> u64 {
    let mut content = Vec::new();
    for chunk in &table.chunks {
        content.extend(chunk.id.0);
        content.extend(chunk.hash);
    }
    content.extend(sorted.pak.paths().flat_map(str::bytes));
    let containers = base.archives().iter().filter_map(container_of);
    let mut taken = vec![0, u64::MAX];
    taken.extend(containers.map(|container| container.header.container_id));
    let mut id: u64 = cityhasher::hash(content);
    while taken.contains(&id) {
        id = id.wrapping_add(1);
    }
    id
}
