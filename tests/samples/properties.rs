//! Cooked Unreal packages with properties, and the mappings for them.
//!
//! One table of weapons is written in each way that engines store properties.

use std::cell::RefCell;

use super::Bytes;
use super::cooked::Cooked;
use super::packages::MAGIC;

pub const TABLE: &str = "Game/Content/DT_Weapons";
const COOKED: u32 = 0x8000_0000;
const UNVERSIONED: u32 = 0x2000;
const GUID: &str = "0123456789ABCDEF0123456789ABCDEF";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    /// As 4.27 has them.
    OldTags,
    /// As 5.5 has them.
    NewTags,
    /// As 4.27 has them.
    Unversioned,
}

/// A package of the old form, which states its versions.
pub struct Draft {
    storage: Storage,
    names: RefCell<Vec<String>>,
    imports: RefCell<Vec<Bytes>>,
    /// The name, the class and the bytes of each.
    exports: Vec<(Bytes, i32, Bytes)>,
}

pub fn bytes() -> Bytes {
    Bytes::default()
}

pub fn ints(numbers: &[i32]) -> Bytes {
    bytes().u32s(&Vec::from_iter(numbers.iter().map(|&it| it as u32)))
}

pub fn join(parts: impl IntoIterator<Item = Bytes>) -> Bytes {
    parts.into_iter().fold(bytes(), |all, part| all.raw(part.0))
}

impl Draft {
    pub fn new(storage: Storage) -> Self {
        Self {
            storage,
            names: RefCell::default(),
            imports: RefCell::default(),
            exports: Vec::new(),
        }
    }

    pub fn name(&self, text: &str) -> Bytes {
        let mut names = self.names.borrow_mut();
        if !names.iter().any(|name| name == text) {
            names.push(text.into());
        }
        let index = names.iter().position(|name| name == text).unwrap();
        bytes().u32s(&[index as u32, 0])
    }

    /// Imports an object at the top of a package, and gives its index.
    pub fn import(&self, class: &str, package: &str, object: &str) -> i32 {
        let add = |class, outer, name| {
            let optional_flag = if self.storage == Storage::NewTags {
                4
            } else {
                0
            };
            let record = join([self.name("/Script/Engine"), self.name(class)]);
            let record = join([record, ints(&[outer]), self.name(name)]).zeros(optional_flag);
            let mut imports = self.imports.borrow_mut();
            if !imports.iter().any(|known| known.0 == record.0) {
                imports.push(record.clone());
            }
            !(imports
                .iter()
                .position(|known| known.0 == record.0)
                .unwrap() as i32)
        };
        add(class, add("Package", 0, package), object)
    }

    /// Adds an export of one of the engine's classes.
    pub fn export(&mut self, name: &str, class: &str, list: Bytes, tail: Bytes) {
        let preamble = bytes().zeros(usize::from(self.storage == Storage::NewTags));
        let has_no_guid = ints(&[0]);
        let class = self.import("Class", "/Script/Engine", class);
        let content = join([preamble, list, has_no_guid, tail]);
        self.exports.push((self.name(name), class, content));
    }

    /// A tag and its value. `types` is the property's type and then its parameters.
    pub fn tag(&self, name: &str, types: &[&str], value: Bytes) -> Bytes {
        let (kind, parameters) = types.split_first().unwrap();
        let start = join([self.name(name), self.name(kind)]);
        let parameters = parameters.iter().map(|parameter| self.name(parameter));
        if self.storage == Storage::NewTags {
            let leaves = join(parameters.map(|name| name.zeros(4)));
            let tree = start.u32s(&[types.len() as u32 - 1]).raw(leaves.0);
            return tree.u32s(&[value.len()]).zeros(1).raw(value.0);
        }
        let guid = if *kind == "StructProperty" { 16 } else { 0 };
        let tag = start.u32s(&[value.len(), 0]).raw(join(parameters).0);
        tag.zeros(guid + 1).raw(value.0)
    }

    pub fn bool_tag(&self, name: &str, is_true: bool) -> Bytes {
        let start = join([self.name(name), self.name("BoolProperty")]).zeros(8);
        match self.storage {
            Storage::NewTags => start.raw([16 * u8::from(is_true)]),
            _ => start.raw([u8::from(is_true), 0]),
        }
    }

    pub fn structs_tag(&self, name: &str, of: &str, items: &[Bytes]) -> Bytes {
        let count = bytes().u32s(&[items.len() as u32]);
        let items = join(items.to_vec());
        if self.storage == Storage::OldTags {
            let value = join([count, self.tag(name, &["StructProperty", of], items)]);
            return self.tag(name, &["ArrayProperty", "StructProperty"], value);
        }
        let tree = [("ArrayProperty", 1), ("StructProperty", 1), (of, 0)];
        let tree = join(tree.map(|(name, children)| self.name(name).u32s(&[children])));
        let size = bytes().u32s(&[4 + items.len()]).zeros(1);
        join([self.name(name), tree, size, count, items])
    }

    pub fn list(&self, tags: impl IntoIterator<Item = Bytes>) -> Bytes {
        join([join(tags), self.name("None")])
    }

    /// A field of a Blueprint's struct, with what follows for its kind.
    pub fn field(&self, kind: &str, name: &str, rest: Bytes) -> Bytes {
        let start = join([self.name(kind), self.name(name)])
            .u32s(&[1, 1])
            .zeros(14);
        join([start, self.name("None").zeros(1), rest])
    }

    pub fn cook(&self) -> Cooked {
        let names = self.names.borrow();
        let names = join(names.iter().map(|name| bytes().fstring(name).zeros(4)));
        let imports = join(self.imports.borrow().clone());
        let names_at = self.summary([0; 4]).len();
        let imports_at = names_at + names.len();
        let exports_at = imports_at + imports.len();
        let depends_at = exports_at + self.export_table(0).len();
        let end = depends_at + 4 * self.exports.len() as u32;
        let summary = self.summary([names_at, imports_at, exports_at, depends_at]);
        let header = join([summary, names, imports, self.export_table(end)]);
        let contents = join(self.exports.iter().map(|(.., content)| content.clone()));
        Cooked(vec![
            ("uasset", header.zeros(4 * self.exports.len()).0),
            ("uexp", contents.u32s(&[MAGIC]).0),
        ])
    }

    fn summary(&self, [names, imports, exports, depends]: [u32; 4]) -> Bytes {
        let is_ue5 = self.storage == Storage::NewTags;
        let name_count = self.names.borrow().len() as u32;
        let export_count = self.exports.len() as u32;
        let end = depends + 4 * export_count;
        let contents: u32 = self.exports.iter().map(|(.., content)| content.len()).sum();
        let versions: &[i32] = if is_ue5 {
            &[-8, 0, 522, 1013]
        } else {
            &[-7, 0, 522]
        };
        let flags = match self.storage {
            Storage::Unversioned => COOKED | UNVERSIONED,
            _ => COOKED,
        };
        let summary = join([bytes().u32s(&[MAGIC]), ints(versions)])
            .u32s(&[0, 0, end])
            .fstring("None")
            .u32s(&[flags, name_count, names])
            .zeros(if is_ue5 { 16 } else { 8 })
            .u32s(&[
                export_count,
                exports,
                self.imports.borrow().len() as u32,
                imports,
                depends,
            ])
            .zeros(32)
            .u32s(&[1, export_count, name_count])
            .zeros(48)
            .u64s(&[(end + contents).into()])
            .u32s(&[0, 0, 0, end]);
        match is_ue5 {
            true => summary.u32s(&[name_count]).u64s(&[u64::MAX]).zeros(4),
            false => summary,
        }
    }

    fn export_table(&self, mut offset: u32) -> Bytes {
        let mut table = bytes();
        for (name, class, content) in &self.exports {
            let record = ints(&[*class, 0, 0, 0]).raw(&name.0).zeros(4);
            let record = record.u64s(&[content.len().into(), offset.into()]);
            let no_load_lists = ints(&[-1, 0, 0, 0, 0]).0;
            table = table.raw(match self.storage {
                Storage::NewTags => record.zeros(32).raw(no_load_lists).zeros(16).0,
                _ => record.zeros(40).raw(no_load_lists).0,
            });
            offset += content.len();
        }
        table
    }
}

/// How the view shows each row of [`weapons`].
pub const ROW: &str = r#"{
        "Damage": 12.5,
        "Count": 0,
        "bRare": true,
        "Title": {"Namespace": "", "Key": "9C1E", "SourceString": "Меч"},
        "Kind": "Ranged",
        "Offset": {"X": 0.0, "Y": 4.0, "Z": -1.5},
        "Icon": "/Game/T_Icon.T_Icon",
        "Sound": "/Game/Hit.Hit:Loud",
        "Serial": 18446744073709551615,
        "Seen": [3, 1],
        "Prices": {
          "$removed": [
            "Tin"
          ],
          "$items": {
            "Silver": 7,
            "Gold": 2
          }
        },
        "Levels": [
          {
            "Power": 5
          }
        ]
      }"#;

/// The type of each member of a row, as a tag names it.
const MEMBERS: [(&str, &[&str]); 12] = [
    ("Damage", &["FloatProperty"]),
    ("Count", &["IntProperty"]),
    ("bRare", &["BoolProperty"]),
    ("Title", &["TextProperty"]),
    ("Kind", &["ByteProperty", "E_Kind"]),
    ("Offset", &["StructProperty", "Vector"]),
    ("Icon", &["ObjectProperty"]),
    ("Sound", &["SoftObjectProperty"]),
    ("Serial", &["UInt64Property"]),
    ("Seen", &["SetProperty", "IntProperty"]),
    ("Prices", &["MapProperty", "NameProperty", "IntProperty"]),
    ("Levels", &["ArrayProperty", "StructProperty"]),
];

/// A member's name as the editor stores it.
fn member_name(name: &str) -> String {
    match name {
        "Damage" => format!("Damage_2_{GUID}"),
        _ => name.into(),
    }
}

/// The stored value of a member, where that is neither a bool nor a list.
fn member_value(draft: &Draft, name: &str) -> Bytes {
    let is_ue5 = draft.storage == Storage::NewTags;
    match name {
        "Damage" => bytes().f32s(&[12.5]),
        "Count" => ints(&[0]),
        "Title" => bytes().zeros(9).fstring("9C1E").fstring("Меч"),
        "Kind" => draft.name("E_Kind::Ranged"),
        "Offset" if is_ue5 => bytes().u64s(&[0.0, 4.0, -1.5].map(f64::to_bits)),
        "Offset" => bytes().f32s(&[0.0, 4.0, -1.5]),
        "Icon" => ints(&[draft.import("Texture2D", "/Game/T_Icon", "T_Icon")]),
        "Sound" if is_ue5 => join([draft.name("/Game/Hit"), draft.name("Hit")]).fstring("Loud"),
        "Sound" => draft.name("/Game/Hit.Hit").fstring("Loud"),
        "Serial" => bytes().u64s(&[u64::MAX]),
        "Seen" => ints(&[0, 2, 3, 1]),
        _ => {
            let removed = join([ints(&[1]), draft.name("Tin"), ints(&[2])]);
            let entry = |(key, price)| draft.name(key).u32s(&[price]);
            join([removed, join([("Silver", 7), ("Gold", 2)].map(entry))])
        }
    }
}

fn tagged_row(draft: &Draft) -> Bytes {
    draft.list(MEMBERS.map(|(name, types)| match name {
        "bRare" => draft.bool_tag(name, true),
        "Levels" => {
            let level = draft.list([draft.tag("Power", &["IntProperty"], ints(&[5]))]);
            draft.structs_tag(name, "Level", &[level])
        }
        _ => draft.tag(&member_name(name), types, member_value(draft, name)),
    }))
}

fn unversioned_row(draft: &Draft) -> Bytes {
    // One run takes all twelve slots, and the second is zero.
    let header = bytes().u16s(&[12 << 9 | 0x180, 0b10]);
    let values = MEMBERS.map(|(name, _)| match name {
        "Count" => bytes(),
        "bRare" => bytes().raw([1]),
        "Kind" => bytes().raw([4]),
        "Levels" => ints(&[1]).u16s(&[0x300]).u32s(&[5]),
        _ => member_value(draft, name),
    });
    join([header, join(values)])
}

/// The table `DT_Weapons`, whose rows are of the Blueprint struct `S_Weapon`.
pub fn weapons(storage: Storage, rows: &[&str]) -> Cooked {
    let mut draft = Draft::new(storage);
    let row_struct = ints(&[draft.import("UserDefinedStruct", "/Game/S_Weapon", "S_Weapon")]);
    let (list, row) = match storage {
        Storage::Unversioned => (
            bytes().u16s(&[0x300]).raw(row_struct.0),
            unversioned_row(&draft),
        ),
        _ => {
            let tag = draft.tag("RowStruct", &["ObjectProperty"], row_struct);
            (draft.list([tag]), tagged_row(&draft))
        }
    };
    let count = ints(&[rows.len() as i32]);
    let rows = join(rows.iter().map(|name| draft.name(name).raw(&row.0)));
    draft.export("DT_Weapons", "DataTable", list, join([count, rows]));
    draft.cook()
}

/// The package `S_Weapon`, which defines the struct of the rows and the enum of their kinds.
pub fn weapon_struct() -> Cooked {
    let mut draft = Draft::new(Storage::Unversioned);
    let script = |name| ints(&[draft.import("ScriptStruct", "/Script/Engine", name)]);
    let item = |kind| draft.field(kind, "Item", bytes());
    let fields = MEMBERS.map(|(name, types)| {
        let rest = match name {
            "bRare" => bytes().zeros(6),
            "Kind" => ints(&[2]),
            "Offset" => script("Vector"),
            "Icon" | "Sound" => ints(&[0]),
            "Seen" | "Prices" => join(types[1..].iter().map(|kind| item(kind))),
            "Levels" => draft.field("StructProperty", "Item", script("Level")),
            _ => bytes(),
        };
        draft.field(types[0], &member_name(name), rest)
    });
    let definition = join([ints(&[0, 0, 12]), join(fields)]).zeros(8);
    let entry = |(name, value)| draft.name(name).u64s(&[value]);
    let entries = join([("E_Kind::Melee", 0), ("E_Kind::Ranged", 4)].map(entry));
    // An empty list skips all the slots of its class.
    let empty = |slots: u16| bytes().u16s(&[0x100 | slots]);
    draft.export("S_Weapon", "UserDefinedStruct", empty(2), definition);
    draft.export(
        "E_Kind",
        "UserDefinedEnum",
        empty(0),
        join([ints(&[2]), entries]),
    );
    draft.cook()
}

/// The files of a game that has the table, with the rows `Sword` and `Bow`.
pub fn game(storage: Storage) -> Vec<(String, Vec<u8>)> {
    let mut files = weapons(storage, &["Sword", "Bow"]).named(TABLE);
    if storage == Storage::Unversioned {
        files.extend(weapon_struct().named("Game/Content/S_Weapon"));
    }
    files
}

/// A struct in mappings, with the name and the kind of each member. A kind is the bytes that the
/// file has for it, and then the name of its struct or enum if it has one.
pub type Mapped<'a> = (&'a str, &'a [(&'a str, &'a [u8], &'a str)]);

pub const ENGINE_CLASSES: [Mapped; 4] = [
    (
        "DataTable",
        &[
            ("RowStruct", &[4], ""),
            ("bStripFromClientBuilds", &[1], ""),
        ],
    ),
    (
        "UserDefinedStruct",
        &[("Status", &[0], ""), ("Guid", &[9], "Guid")],
    ),
    ("UserDefinedEnum", &[]),
    (
        "Level",
        &[
            ("Power", &[2], ""),
            ("Note", &[10], ""),
            ("Grade", &[26, 0], "EGrade"),
            ("Extras", &[8, 9], "Level"),
        ],
    ),
];

/// A `.usmap` file that is not compressed. It has these structs, and the enum `EGrade`.
pub fn usmap(version: u8, structs: &[Mapped]) -> Vec<u8> {
    let table = Draft::new(Storage::Unversioned);
    let name = |text: &str| Bytes(table.name(text).0[..4].into());
    let count =
        |count: usize, is_wide: bool| bytes().raw(&count.to_le_bytes()[..1 + usize::from(is_wide)]);
    let mut body = join([ints(&[1]), name("EGrade"), count(2, version >= 3)]);
    for (value, entry) in [(0, "Poor"), (1, "Fine")] {
        body = if version >= 4 {
            body.u64s(&[value])
        } else {
            body
        }
        .raw(name(entry).0);
    }
    body = body.u32s(&[structs.len() as u32]);
    for (owner, members) in structs {
        let no_parent = ints(&[-1]);
        body = join([body, name(owner), no_parent]).u16s(&[members.len() as u16; 2]);
        for (slot, (member, kind, named)) in (0..).zip(*members) {
            body = body.u16s(&[slot]).raw([1]).raw(name(member).0).raw(kind);
            if !named.is_empty() {
                body = body.raw(name(named).0);
            }
        }
    }
    let names = table.names.borrow();
    let texts = names
        .iter()
        .map(|name| count(name.len(), version >= 2).raw(name));
    let content = join([ints(&[names.len() as i32]), join(texts), body]);
    let has_versions_and_method = if version >= 1 { 5 } else { 1 };
    let header = bytes()
        .raw([0xC4, 0x30, version])
        .zeros(has_versions_and_method);
    header.u32s(&[content.len(); 2]).raw(content.0).0
}
