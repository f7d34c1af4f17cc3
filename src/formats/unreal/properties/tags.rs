//! The tag before each value of a tagged list, in its form before 5.4 and in the one since.
//!
//! The new form spells a type as a tree of names. The old form is read into the same tree, from
//! which it leaves some leaves out.

use std::sync::Arc;

use super::native;
use super::types::{Field, Link, MAX_DEPTH, Number, Tag, Type};
use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::formats::unreal::package::Engine;
use crate::formats::unreal::package::names::{Name, Names};

const HAS_INDEX: u8 = 1;
const HAS_GUID: u8 = 2;
const HAS_EXTENSIONS: u8 = 4;
const IS_NATIVE: u8 = 8;
const IS_TRUE: u8 = 16;
/// Among the extensions of a tag, and among those in front of an object's list.
pub const HAS_OVERRIDES: u8 = 2;

const UE4_ITEM_TAGS: i32 = 500;
const UE4_PROPERTY_GUIDS: i32 = 503;
const UE4_TYPED_COLLECTIONS: i32 = 509;
const MAX_TYPE_NAMES: usize = 64;

#[derive(Clone, Copy)]
pub struct TagForm {
    pub engine: Engine,
    pub ue4_version: i32,
}

/// A name in a type's tree, and how many children follow it.
type Node = (Name, u32);

/// The last tag that was read. It is used again and again, so that reading allocates nothing.
#[derive(Default)]
pub struct StoredTag {
    /// The tag's bytes with zeros for the size and the truth, and then the same of its item tag.
    pub bytes: Vec<u8>,
    nodes: Vec<Node>,
    size_at: usize,
    truth: Option<(usize, u8)>,
    item_tag_at: Option<usize>,
    index: u32,
    pub size: u64,
    pub is_true: bool,
}

impl TagForm {
    pub fn is_new(self) -> bool {
        self.engine >= Engine(5, 4)
    }

    /// Reads a tag, and peeks at the tag of its items if it has one.
    pub fn read(self, cursor: &mut Cursor, names: &Names, tag: &mut StoredTag) -> Result<()> {
        tag.bytes.clear();
        tag.nodes.clear();
        tag.item_tag_at = None;
        self.read_one(cursor, names, tag)?;
        if let [(container, _), (item, _)] = tag.nodes[..]
            && self.has_item_tags()
            && names.text(container)? == "ArrayProperty"
            && names.text(item)? == "StructProperty"
        {
            let payload = cursor.clone().take(tag.size)?;
            // Without a sound item tag, the array has no known type and stays opaque.
            if let Ok(item_tag) = self.read_item_tag(payload, names) {
                tag.nodes.truncate(1);
                tag.nodes.extend(item_tag.nodes);
                tag.item_tag_at = Some(tag.bytes.len());
                tag.bytes.extend(item_tag.bytes);
            }
        }
        Ok(())
    }

    fn has_item_tags(self) -> bool {
        !self.is_new() && self.ue4_version >= UE4_ITEM_TAGS
    }

    fn read_item_tag(self, payload: &[u8], names: &Names) -> Result<StoredTag> {
        let mut cursor = Cursor::new(payload, "an array").ahead(4)?;
        let mut tag = StoredTag::default();
        self.read_one(&mut cursor, names, &mut tag)?;
        if tag.size != cursor.remaining() || names.text(tag.nodes[0].0)? != "StructProperty" {
            fail!(Damaged, "an array of structs has a wrong tag");
        }
        Ok(tag)
    }

    fn read_one(self, cursor: &mut Cursor, names: &Names, tag: &mut StoredTag) -> Result<()> {
        let mut start = cursor.clone();
        let mut fields = Cursor::new(start.take(start.remaining())?, "a tag");
        let _name = Name::read(&mut fields)?;
        match self.is_new() {
            true => read_new(&mut fields, names, tag)?,
            false => self.read_old(&mut fields, names, tag)?,
        }
        tag.bytes.extend(cursor.take(fields.position())?);
        tag.bytes[tag.size_at..][..4].fill(0);
        if let Some((at, bit)) = tag.truth {
            tag.is_true = tag.bytes[at] & bit != 0;
            tag.bytes[at] &= !bit;
        }
        Ok(())
    }

    fn read_old(self, fields: &mut Cursor, names: &Names, tag: &mut StoredTag) -> Result<()> {
        let type_name = Name::read(fields)?;
        tag.size_at = fields.position() as usize;
        tag.size = fields.count()?;
        tag.index = fields.count()? as u32;
        tag.truth = None;
        let kind = names.text(type_name)?;
        let children = self.old_parameter_count(kind);
        tag.nodes.push((type_name, children));
        for _ in 0..children {
            tag.nodes.push((Name::read(fields)?, 0));
        }
        match kind {
            "StructProperty" => fields.skip(16)?,
            "BoolProperty" => {
                tag.truth = Some((fields.position() as usize, 1));
                read_flag(fields)?;
            }
            _ => {}
        }
        if self.ue4_version >= UE4_PROPERTY_GUIDS && read_flag(fields)? {
            fields.skip(16)?;
        }
        Ok(())
    }

    fn old_parameter_count(self, kind: &str) -> u32 {
        match kind {
            "SetProperty" | "MapProperty" if self.ue4_version < UE4_TYPED_COLLECTIONS => 0,
            "MapProperty" => 2,
            "StructProperty" | "ByteProperty" | "EnumProperty" => 1,
            "ArrayProperty" | "SetProperty" | "OptionalProperty" => 1,
            _ => 0,
        }
    }

    /// The property that a tag describes.
    pub fn field(self, names: &Names, tag: &StoredTag) -> Result<Field> {
        let name = Name::read(&mut Cursor::new(&tag.bytes, "a tag"))?;
        let name = names.spell(name)?;
        if tag.nodes[0].0.number != 0 {
            fail!(Damaged, "a tag names no type of property");
        }
        let tree = TypeName::read(&mut tag.nodes.iter(), names, 0)?;
        let mut ty = self.type_of(&tree, &name);
        let lacks_item_tag = self.has_item_tags()
            && matches!(&ty, Type::Array(item) if matches!(**item, Type::UnstatedStruct(_)));
        if lacks_item_tag {
            ty = Type::Unknown(tree.name.into());
        }
        let (own, item) = tag
            .bytes
            .split_at(tag.item_tag_at.unwrap_or(tag.bytes.len()));
        // An item tag is an old one, and so has its size in the same place.
        let with_bytes = |bytes: &[u8], item_tag| {
            Box::new(Tag {
                bytes: bytes.into(),
                size_at: tag.size_at,
                truth: tag.truth,
                item_tag,
            })
        };
        let item_tag = tag.item_tag_at.map(|_| with_bytes(item, None));
        Ok(Field {
            tag: Some(with_bytes(own, item_tag)),
            ..Field::new(name.into(), tag.index, ty)
        })
    }

    /// `place` tells apart the structs and enums that the tag does not name.
    fn type_of(self, tree: &TypeName, place: &str) -> Type {
        let part = |tree, role| Arc::new(self.type_of(tree, &format!("{place} {role}")));
        let link = |tree: &TypeName| Link::named(&*tree.name);
        match (&*tree.name, &tree.children[..]) {
            ("StructProperty", [name, ..]) => Type::Struct(link(name)),
            ("StructProperty", []) => Type::UnstatedStruct(Link::unnamed(place)),
            ("ByteProperty", []) if !self.is_new() => Type::UnstatedByte(Link::unnamed(place)),
            ("ByteProperty" | "EnumProperty", [name, ..]) if name.name != "None" => {
                Type::Enum(link(name), Number::U8)
            }
            ("EnumProperty", _) => Type::Enum(Link::unnamed(place), Number::U8),
            ("ArrayProperty", [item]) => Type::Array(part(item, "item")),
            ("SetProperty", [item]) => Type::Set(part(item, "item")),
            ("OptionalProperty", [item]) => Type::Optional(part(item, "item")),
            ("MapProperty", [key, value]) => Type::Map(part(key, "key"), part(value, "value")),
            (name, _) => Type::simple(name),
        }
    }

    /// Makes the tag for a property that only a schema knows. `store` finds or adds a name.
    pub fn make(self, field: &Field, store: &mut dyn FnMut(&str) -> Result<Name>) -> Result<Tag> {
        let tree = TypeName::of(&field.ty)?;
        let mut bytes = store(&field.name)?.to_bytes().to_vec();
        if !self.is_new() {
            return self.make_old(bytes, &tree, field.index, store);
        }
        tree.write(&mut bytes, store)?;
        let size_at = bytes.len();
        let is_native =
            matches!(&field.ty, Type::Struct(link) if native::layout(link, self.engine).is_some());
        let mut flags = if is_native { IS_NATIVE } else { 0 };
        if field.index != 0 {
            flags |= HAS_INDEX;
        }
        bytes.extend([0, 0, 0, 0, flags]);
        if field.index != 0 {
            bytes.extend(field.index.to_le_bytes());
        }
        Ok(Tag {
            bytes,
            size_at,
            truth: (field.ty == Type::Bool).then_some((size_at + 4, IS_TRUE)),
            item_tag: None,
        })
    }

    /// `bytes` has the property's name already.
    fn make_old(
        self,
        mut bytes: Vec<u8>,
        tree: &TypeName,
        index: u32,
        store: &mut dyn FnMut(&str) -> Result<Name>,
    ) -> Result<Tag> {
        let item_tag = match (&*tree.name, &tree.children[..]) {
            ("ArrayProperty", [item]) if item.name == "StructProperty" && self.has_item_tags() => {
                Some(Box::new(self.make_old(bytes.clone(), item, 0, store)?))
            }
            _ => None,
        };
        bytes.extend(store(&tree.name)?.to_bytes());
        let size_at = bytes.len();
        bytes.extend([0; 4]);
        bytes.extend(index.to_le_bytes());
        for at in 0..self.old_parameter_count(&tree.name) as usize {
            let name = tree.children.get(at).map_or("None", |child| &child.name);
            bytes.extend(store(name)?.to_bytes());
        }
        let truth = (tree.name == "BoolProperty").then_some((bytes.len(), 1));
        match &*tree.name {
            "StructProperty" => bytes.extend([0; 16]),
            "BoolProperty" => bytes.push(0),
            _ => {}
        }
        if self.ue4_version >= UE4_PROPERTY_GUIDS {
            bytes.push(0);
        }
        Ok(Tag {
            bytes,
            size_at,
            truth,
            item_tag,
        })
    }
}

fn read_new(fields: &mut Cursor, names: &Names, tag: &mut StoredTag) -> Result<()> {
    let mut awaited = 1;
    while awaited > 0 {
        let name = Name::read(fields)?;
        let children = fields.count()?;
        tag.nodes.push((name, children as u32));
        awaited = awaited - 1 + children;
        if tag.nodes.len() > MAX_TYPE_NAMES {
            fail!(Damaged, "a tag's type has no end");
        }
    }
    tag.size_at = fields.position() as usize;
    tag.size = fields.count()?;
    let is_bool = names.text(tag.nodes[0].0)? == "BoolProperty";
    tag.truth = is_bool.then_some((fields.position() as usize, IS_TRUE));
    let flags = fields.u8()?;
    tag.index = match flags & HAS_INDEX {
        0 => 0,
        _ => fields.count()? as u32,
    };
    if flags & HAS_GUID != 0 {
        fields.skip(16)?;
    }
    if flags & HAS_EXTENSIONS != 0 && fields.u8()? & HAS_OVERRIDES != 0 {
        fields.skip(5)?;
    }
    Ok(())
}

fn read_flag(fields: &mut Cursor) -> Result<bool> {
    match fields.u8()? {
        flag @ (0 | 1) => Ok(flag == 1),
        other => fail!(Damaged, "a tag has {other} for a bool"),
    }
}

/// A type as tags spell it, such as `MapProperty(NameProperty, StructProperty(Vector))`.
struct TypeName {
    name: String,
    children: Vec<TypeName>,
}

impl TypeName {
    fn new(name: &str, children: impl Into<Vec<Self>>) -> Self {
        Self {
            name: name.into(),
            children: children.into(),
        }
    }

    fn read(nodes: &mut std::slice::Iter<Node>, names: &Names, depth: usize) -> Result<Self> {
        let Some(&(name, count)) = nodes.next().filter(|_| depth < MAX_DEPTH) else {
            fail!(Damaged, "a tag's type has no end");
        };
        let children = (0..count).map(|_| Self::read(nodes, names, depth + 1));
        Ok(Self::new(
            &names.spell(name)?,
            children.collect::<Result<Vec<_>>>()?,
        ))
    }

    /// Mappings have no modules. The engine matches a struct or an enum without one, by its name.
    fn of(ty: &Type) -> Result<Self> {
        let leaf = |link: &Link| Self::new(&link.name, []);
        Ok(match ty {
            Type::Struct(link) => Self::new("StructProperty", [leaf(link)]),
            Type::Enum(link, number) => {
                let underlying = Self::of(&Type::Number(*number))?;
                Self::new("EnumProperty", [leaf(link), underlying])
            }
            Type::Array(item) => Self::new("ArrayProperty", [Self::of(item)?]),
            Type::Set(item) => Self::new("SetProperty", [Self::of(item)?]),
            Type::Optional(item) => Self::new("OptionalProperty", [Self::of(item)?]),
            Type::Map(key, value) => Self::new("MapProperty", [Self::of(key)?, Self::of(value)?]),
            // Schemas do not tell the kinds of multicast delegates apart, as a tag must.
            _ => match ty.simple_name().filter(|_| *ty != Type::MulticastDelegate) {
                Some(name) => Self::new(name, []),
                None => fail!(Unsupported, "a property of this type cannot be added"),
            },
        })
    }

    fn write(&self, out: &mut Vec<u8>, store: &mut dyn FnMut(&str) -> Result<Name>) -> Result<()> {
        out.extend(store(&self.name)?.to_bytes());
        out.extend((self.children.len() as u32).to_le_bytes());
        self.children
            .iter()
            .try_for_each(|child| child.write(out, store))
    }
}
