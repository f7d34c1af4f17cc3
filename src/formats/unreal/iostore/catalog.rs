//! The packages of all the containers in a tree, by id: their files, and what each imports.

use super::chunk_id::{ChunkId, ChunkType};
use super::container::{ChunkIds, Container};
use super::container_header::{ContainerHeader, PackageEntry};
use super::dialect::Dialect;
use crate::archive::{Archive, Member};
use crate::base::error::{Error, Result, fail};
use crate::base::limits;
use crate::base::text::strip_suffix;
use crate::base::threads;
use crate::formats::Files;
use crate::source::remote::SIDE_BY_SIDE;
use crate::tree::Id;

/// The header of a game with a million packages takes about a quarter of this.
const LARGEST_HEADER: u64 = 512 << 20;

pub struct Catalog {
    /// One for each archive of the tree. `None` for those that are not containers.
    containers: Vec<Option<Listing>>,
    /// The package and bulk chunks that the tree shows, in the order of their packages' ids.
    chunks: Vec<PackageChunk>,
}

struct Listing {
    ids: ChunkIds,
    /// `None` if the container has none. One that does not parse costs only its own packages.
    header: Option<Result<ContainerHeader>>,
}

struct PackageChunk {
    package: u64,
    file: Id,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Bulk,
    EditorPart,
    Main,
}

pub fn container_of(archive: &Archive) -> Option<&Container> {
    archive.contents.layout_as()
}

/// `None` for an archive that is no container, or has no header.
pub fn dialect_of(archive: &Archive) -> Result<Option<Dialect>> {
    let listing = Listing::load(archive)?;
    listing.and_then(|it| it.dialect(archive)).transpose()
}

pub fn is_in_container(files: &dyn Files, file: Id) -> bool {
    let archive = files.archives().get(files.tree().archive(file) as usize);
    archive.and_then(container_of).is_some()
}

impl Catalog {
    /// Reads each container's ids and header, and none of its packages.
    pub fn load(files: &dyn Files) -> Result<Self> {
        let is_remote = files.archives().iter().any(Archive::is_remote);
        let threads = if is_remote {
            SIDE_BY_SIDE
        } else {
            threads::cores()
        };
        let mut catalog = Self {
            containers: threads::try_map(files.archives(), threads, Listing::load)?,
            chunks: Vec::new(),
        };
        if catalog.containers.iter().all(Option::is_none) {
            return Ok(catalog);
        }
        for file in files.tree().files() {
            if let Some((package, role)) = catalog.classify(files, file) {
                catalog.chunks.push(PackageChunk {
                    package,
                    file,
                    role,
                });
            }
        }
        catalog.chunks.sort_unstable_by_key(|chunk| chunk.package);
        Ok(catalog)
    }

    /// The id of the package that `file` is a chunk of.
    pub fn package_of(&self, files: &dyn Files, file: Id) -> Option<u64> {
        let (package, _) = self.classify(files, file)?;
        Some(package)
    }

    /// The file with the package's header, from the last container that has one.
    pub fn main_file(&self, files: &dyn Files, package: u64) -> Option<Id> {
        self.last_file_as(Role::Main, files, package)
    }

    /// The package's `X.o.uasset`, which is all there is of it where `X.o.utoc` is mounted alone.
    pub fn editor_part(&self, files: &dyn Files, package: u64) -> Option<Id> {
        self.last_file_as(Role::EditorPart, files, package)
    }

    pub fn files_of(&self, package: u64) -> impl Iterator<Item = Id> {
        self.chunks_of(package).iter().map(|chunk| chunk.file)
    }

    /// What the last container that lists the package says that it imports. `None` if none does.
    ///
    /// `home` is the archive that has the package itself.
    pub fn imports(&self, package: u64, home: u32) -> Result<Option<Vec<u64>>> {
        let mut main = None;
        let mut editor_part = None;
        for (archive, listing) in self.containers.iter().enumerate().rev() {
            match listing.as_ref().and_then(|listing| listing.header.as_ref()) {
                Some(Ok(header)) => {
                    main = main.or_else(|| header.packages.imports(package));
                    editor_part = editor_part.or_else(|| header.editor_parts.imports(package));
                }
                // An earlier container would describe an earlier version of the package.
                Some(Err(fault)) if archive == home as usize && main.is_none() => {
                    return Err(fault.clone());
                }
                Some(Err(_)) | None => {}
            }
        }
        if main.is_none() && editor_part.is_none() {
            return Ok(None);
        }
        Ok(Some(
            [main.unwrap_or_default(), editor_part.unwrap_or_default()].concat(),
        ))
    }

    /// What the last container that lists the package says of it.
    pub fn entry(&self, package: u64) -> Result<Option<PackageEntry>> {
        for listing in self.containers.iter().flatten().rev() {
            if let Some(Ok(header)) = &listing.header
                && let Some(entry) = header.packages.entry(package)?
            {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    /// The number and the dialect of the game's own container: the largest that is no patch. The
    /// mods beside it often have other versions.
    pub fn own_container(&self, files: &dyn Files) -> Result<(usize, Dialect)> {
        let mut candidates = Vec::new();
        for (number, archive) in files.archives().iter().enumerate() {
            if let Some(Some(listing)) = self.containers.get(number)
                && let Some(dialect) = listing.dialect(archive)
            {
                let name = archive.source.location.file_name();
                let is_own = strip_suffix(&name, "_P.utoc").is_none();
                let dialect = dialect.map_err(|fault| fault.about(&archive.name));
                candidates.push(((is_own, archive.source.len()), number, dialect));
            }
        }
        match candidates.into_iter().max_by_key(|(rank, ..)| *rank) {
            Some((_, number, dialect)) => Ok((number, dialect?)),
            None => fail!(
                Unsupported,
                "none of the containers lists any packages, so the game's versions are unknown; \
                 give the game's whole folder"
            ),
        }
    }

    pub fn chunk_id(&self, files: &dyn Files, file: Id) -> Option<ChunkId> {
        Some(self.chunk_of(files, file)?.0)
    }

    pub fn chunks_of_type(&self, files: &dyn Files, wanted: ChunkType) -> Vec<Id> {
        let is_wanted = |&file: &Id| {
            let chunk = self.chunk_of(files, file);
            chunk.is_some_and(|(_, chunk_type)| chunk_type == wanted)
        };
        files.tree().files().filter(is_wanted).collect()
    }

    fn last_file_as(&self, role: Role, files: &dyn Files, package: u64) -> Option<Id> {
        let chunks = self.chunks_of(package).iter();
        let candidates = chunks.filter(|chunk| chunk.role == role);
        let last = candidates.max_by_key(|chunk| files.tree().archive(chunk.file))?;
        Some(last.file)
    }

    fn chunks_of(&self, package: u64) -> &[PackageChunk] {
        let start = self.chunks.partition_point(|chunk| chunk.package < package);
        let rest = &self.chunks[start..];
        let count = rest
            .iter()
            .take_while(|chunk| chunk.package == package)
            .count();
        &rest[..count]
    }

    fn classify(&self, files: &dyn Files, file: Id) -> Option<(u64, Role)> {
        let (id, chunk_type) = self.chunk_of(files, file)?;
        let role = match chunk_type {
            ChunkType::Package if id.index() == 0 => Role::Main,
            ChunkType::Package => Role::EditorPart,
            ChunkType::Bulk => Role::Bulk,
            _ => return None,
        };
        Some((id.owner(), role))
    }

    fn chunk_of(&self, files: &dyn Files, file: Id) -> Option<(ChunkId, ChunkType)> {
        let tree = files.tree();
        let archive = tree.archive(file) as usize;
        let ids = &self.containers.get(archive)?.as_ref()?.ids;
        let member = files.archives()[archive].member(tree.member(file)?);
        let id = ids.of(member.detail);
        Some((id, id.chunk_type(ids.numbering)))
    }
}

impl Listing {
    /// `None` if the container has no header.
    fn dialect(&self, archive: &Archive) -> Option<Result<Dialect>> {
        let table = &container_of(archive)?.header;
        let numbering = self.ids.numbering;
        let is_package = |member: &Member| {
            let id = self.ids.of(member.detail);
            id.chunk_type(numbering) == ChunkType::Package && id.index() == 0
        };
        let sample = archive.contents.members.iter().position(is_package);
        let header = self.header.as_ref()?.as_ref().map_err(Error::clone);
        Some(header.map(|header| Dialect {
            table_version: table.version,
            header_version: header.version,
            has_short_entries: !header.packages.shape.has_size,
            numbering,
            block_size: table.block_size,
            sample: sample.map(|member| member as u32),
        }))
    }

    fn load(archive: &Archive) -> Result<Option<Self>> {
        let Some(container) = container_of(archive) else {
            return Ok(None);
        };
        let about_archive = |fault: Error| fault.about(&archive.name);
        let ids = container.read_ids().map_err(about_archive)?;
        let container_id = container.header.container_id;
        // From the end, where the chunks without a path are. The tree may not show this one.
        let mut members = archive.contents.members.iter();
        let found = members.rposition(|member| {
            ids.of(member.detail)
                .is_header_of(container_id, ids.numbering)
        });
        let header = match found.map(|member| read_header(archive, member as u32)) {
            Some(Err(fault)) if !fault.is_permanent() => return Err(about_archive(fault)),
            header => header,
        };
        Ok(Some(Self { ids, header }))
    }
}

fn read_header(archive: &Archive, member: u32) -> Result<ContainerHeader> {
    let size = archive.member(member).size;
    if size > LARGEST_HEADER {
        fail!(
            Unsupported,
            "the container header is past the limit of 512 MiB"
        );
    }
    let stored = archive.member(member).stored;
    limits::check_table_expansion("the container header", stored, size)?;
    let mut bytes = Vec::new();
    // A piece at a time, so that the header is not in memory twice.
    while (bytes.len() as u64) < size {
        for piece in archive.read(member, bytes.len() as u64, archive.chunk_size(member))? {
            bytes.extend_from_slice(&piece);
        }
    }
    ContainerHeader::parse(&bytes)
}
