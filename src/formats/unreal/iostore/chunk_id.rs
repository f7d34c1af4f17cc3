//! The 12 bytes by which the engine asks for a chunk.

use crate::formats::unreal::package::parts::{BulkKind, Part};

/// A package's or the container's id, a number among its chunks of one type, and the type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChunkId(pub [u8; 12]);

/// The engine whose numbers for the types a container uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbering {
    Engine4,
    Engine5,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChunkType {
    Package,
    Bulk,
    ScriptObjects,
    GlobalNames,
    GlobalNameHashes,
    ContainerHeader,
    ShaderLibrary,
    Shader,
    Other,
}

impl Numbering {
    /// Mod tools put the types of engine 5 into tables of engine 4, so the version is the last resort.
    pub fn of(ids: &[[u8; 12]], container_id: u64, table_version: u8) -> Self {
        let of_header = |&id: &[u8; 12]| {
            let numberings = [Self::Engine4, Self::Engine5];
            let is_header = |&numbering: &Self| ChunkId(id).is_header_of(container_id, numbering);
            numberings.into_iter().find(is_header)
        };
        match ids.iter().find_map(of_header) {
            Some(numbering) => numbering,
            None if table_version <= 3 => Self::Engine4,
            None => Self::Engine5,
        }
    }
}

impl ChunkId {
    /// The chunk that holds one file of a package. The exports are in the header's.
    pub fn of_part(package: u64, part: Part, numbering: Numbering) -> Self {
        let (type_in_engine_5, number) = match part {
            Part::Header | Part::Exports => (1, 0),
            Part::Bulk(BulkKind::Ordinary, number) => (2, number),
            Part::Bulk(BulkKind::Optional, number) => (3, number),
            Part::Bulk(BulkKind::MemoryMapped, number) => (4, number),
        };
        let type_number = type_in_engine_5 + u8::from(numbering == Numbering::Engine4);
        Self::new(package, number, type_number)
    }

    pub fn of_header(container_id: u64, numbering: Numbering) -> Self {
        match numbering {
            Numbering::Engine4 => Self::new(container_id, 0, 10),
            Numbering::Engine5 => Self::new(container_id, 0, 6),
        }
    }

    fn new(owner: u64, file_number: u8, type_number: u8) -> Self {
        let [a, b, c, d, e, f, g, h] = owner.to_le_bytes();
        Self([a, b, c, d, e, f, g, h, 0, 0, file_number, type_number])
    }

    pub fn is_memory_mapped(self, numbering: Numbering) -> bool {
        let mapped = Self::of_part(0, Part::Bulk(BulkKind::MemoryMapped, 0), numbering);
        self.0[11] == mapped.0[11]
    }

    /// The package's id for a package or its bulk data, and the container's for its header.
    pub fn owner(self) -> u64 {
        let [owner @ .., _, _, _, _] = self.0;
        u64::from_le_bytes(owner)
    }

    /// 0 for the chunk that a game loads, and more for the part that only the editor wants.
    pub fn index(self) -> u16 {
        u16::from_be_bytes([self.0[8], self.0[9]])
    }

    pub fn chunk_type(self, numbering: Numbering) -> ChunkType {
        use Numbering::{Engine4, Engine5};
        match (numbering, self.0[11]) {
            (Engine4, 2) | (Engine5, 1) => ChunkType::Package,
            (Engine4, 3..=5) | (Engine5, 2..=4) => ChunkType::Bulk,
            (Engine4, 7) | (Engine5, 5) => ChunkType::ScriptObjects,
            (Engine4, 8) => ChunkType::GlobalNames,
            (Engine4, 9) => ChunkType::GlobalNameHashes,
            (Engine4, 10) | (Engine5, 6) => ChunkType::ContainerHeader,
            (Engine4, 11) | (Engine5, 8) => ChunkType::ShaderLibrary,
            (Engine4, 12) | (Engine5, 9) => ChunkType::Shader,
            _ => ChunkType::Other,
        }
    }

    pub fn is_header_of(self, container_id: u64, numbering: Numbering) -> bool {
        self == Self::of_header(container_id, numbering)
    }

    /// Puts the name that a chunk without a path goes by into `name`, whose room is reused.
    pub fn write_file_name(self, numbering: Numbering, name: &mut String) {
        let mut digits = [0; 24];
        hex::encode_to_slice(self.0, &mut digits).expect("there are two digits for each byte");
        name.clear();
        name.extend(digits.map(char::from));
        name.push('.');
        name.push_str(self.chunk_type(numbering).extension());
    }
}

impl ChunkType {
    fn extension(self) -> &'static str {
        match self {
            Self::Package => "package",
            Self::Bulk => "bulk",
            Self::ScriptObjects => "script-objects",
            Self::GlobalNames => "names",
            Self::GlobalNameHashes => "name-hashes",
            Self::ContainerHeader => "header",
            Self::ShaderLibrary => "shader-library",
            Self::Shader => "shader",
            Self::Other => "bin",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::iostore::chunk_id;

    #[test]
    fn the_container_header_tells_the_numbering_and_the_version_only_without_one() {
        let numbering = |id, version| Numbering::of(&[chunk_id(1, 2), id], 77, version);
        assert_eq!(numbering(chunk_id(77, 6), 3), Numbering::Engine5);
        assert_eq!(numbering(chunk_id(77, 10), 5), Numbering::Engine4);
        assert_eq!(numbering(chunk_id(78, 6), 3), Numbering::Engine4);
        assert_eq!(numbering(chunk_id(78, 10), 4), Numbering::Engine5);
    }

    #[test]
    fn a_chunk_is_named_by_its_bytes_and_its_type() {
        let mut name = "left over".to_owned();
        let id = ChunkId(chunk_id(0x0A0B, 9));
        id.write_file_name(Numbering::Engine5, &mut name);
        assert_eq!(name, "0b0a00000000000000000009.shader");
        id.write_file_name(Numbering::Engine4, &mut name);
        assert_eq!(name, "0b0a00000000000000000009.name-hashes");
    }
}
