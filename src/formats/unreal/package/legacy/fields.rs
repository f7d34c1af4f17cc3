//! The fields of a legacy summary, and which engines have each.

use crate::formats::unreal::package::engine::Versions;

/// The fields that pakfs reads or changes. One that is named after a table holds its offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    CustomVersions,
    HeaderSize,
    OwnName,
    NameCount,
    Names,
    SoftObjectPaths,
    GatherableText,
    ExportCount,
    Exports,
    ImportCount,
    Imports,
    CellExportCount,
    CellExports,
    CellImportCount,
    CellImports,
    Metadata,
    Depends,
    SoftPackages,
    SearchableNames,
    Thumbnails,
    ImportTypes,
    /// An array with the counts of exports and of names at each save.
    Generations,
    AssetRegistry,
    /// Where the exports end.
    BulkStart,
    WorldTiles,
    LoadItemCount,
    LoadItems,
    /// The exports' bytes use only so many of the names.
    UsedNames,
    /// The offset of a table behind the exports.
    PayloadTable,
    BulkMap,
    Other,
}

impl Field {
    pub const COUNT: usize = Self::Other as usize + 1;

    /// The tables in the header, in the order in which the engine writes them.
    pub const TABLES: [Self; 17] = [
        Self::Names,
        Self::SoftObjectPaths,
        Self::GatherableText,
        Self::Metadata,
        Self::Imports,
        Self::Exports,
        Self::CellImports,
        Self::CellExports,
        Self::Depends,
        Self::SoftPackages,
        Self::SearchableNames,
        Self::ImportTypes,
        Self::Thumbnails,
        Self::AssetRegistry,
        Self::WorldTiles,
        Self::LoadItems,
        Self::BulkMap,
    ];
}

#[derive(Clone, Copy)]
pub enum Shape {
    /// So many bytes.
    Fixed(u64),
    /// An FString.
    Text,
    /// A count, and items of this size.
    Array(u64),
    /// A count, and FStrings.
    Texts,
}

/// The fields that follow the package's flags, in their order.
pub fn fields(
    layout: i32,
    versions: Versions,
    is_cooked: bool,
) -> impl Iterator<Item = (Field, Shape)> {
    use Field::*;
    use Shape::*;
    const NUMBER: Shape = Fixed(4);
    const GUID: Shape = Fixed(16);
    let Versions { ue4, ue5 } = versions;
    let all = [
        (NameCount, NUMBER, true),
        (Names, NUMBER, true),
        (Other, NUMBER, ue5 >= 1008),
        (SoftObjectPaths, NUMBER, ue5 >= 1008),
        // The localisation id.
        (Other, Text, ue4 >= 516 && !is_cooked),
        (Other, NUMBER, ue4 >= 459),
        (GatherableText, NUMBER, ue4 >= 459),
        (ExportCount, NUMBER, true),
        (Exports, NUMBER, true),
        (ImportCount, NUMBER, true),
        (Imports, NUMBER, true),
        (CellExportCount, NUMBER, ue5 >= 1015),
        (CellExports, NUMBER, ue5 >= 1015),
        (CellImportCount, NUMBER, ue5 >= 1015),
        (CellImports, NUMBER, ue5 >= 1015),
        (Metadata, NUMBER, ue5 >= 1014),
        (Depends, NUMBER, true),
        (Other, NUMBER, ue4 >= 384),
        (SoftPackages, NUMBER, ue4 >= 384),
        (SearchableNames, NUMBER, ue4 >= 510),
        (Thumbnails, NUMBER, true),
        (Other, NUMBER, ue5 >= 1018),
        (ImportTypes, NUMBER, ue5 >= 1018),
        (Other, GUID, ue5 < 1016),
        (Other, GUID, ue4 >= 518 && !is_cooked),
        (Other, GUID, (518..520).contains(&ue4) && !is_cooked),
        (Generations, Array(8), true),
        // The engine that saved it, and the oldest that can load it.
        (Other, Fixed(10), true),
        (Other, Text, true),
        (Other, Fixed(10), ue4 >= 444),
        (Other, Text, ue4 >= 444),
        // The compression, its chunks, the package's source, and further packages to cook.
        (Other, NUMBER, true),
        (Other, Array(16), true),
        (Other, NUMBER, true),
        (Other, Texts, true),
        // The texture allocations.
        (Other, NUMBER, layout > -7),
        (AssetRegistry, NUMBER, true),
        (BulkStart, Fixed(8), true),
        (WorldTiles, NUMBER, true),
        // The chunk ids.
        (Other, Array(4), true),
        (LoadItemCount, NUMBER, ue4 >= 507),
        (LoadItems, NUMBER, ue4 >= 507),
        (UsedNames, NUMBER, ue5 >= 1001),
        (PayloadTable, Fixed(8), ue5 >= 1002),
        (BulkMap, NUMBER, ue5 >= 1009),
    ];
    let if_present =
        |(field, shape, is_present): (_, _, bool)| is_present.then_some((field, shape));
    all.into_iter().filter_map(if_present)
}
