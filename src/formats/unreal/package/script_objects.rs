//! The game's compiled objects, which `global.utoc` names and Zen packages know only by a hash.

use std::collections::{HashMap, HashSet};

use bytes::Bytes;

use super::names::{Name, Names, check_text};
use super::objects::{CORE, MAX_OUTERS, ObjectPath, Reference};
use crate::base::cursor::Cursor;
use crate::base::error::Result;

const RECORD_BYTES: u64 = 32;

#[derive(Default)]
pub struct ScriptObjects {
    objects: HashMap<u64, ScriptObject>,
    /// The objects that have a default object, and so are classes.
    classes: HashSet<u64>,
}

struct ScriptObject {
    name: Box<str>,
    outer: Option<u64>,
    /// Only a class's default object tells its class.
    class: Option<u64>,
}

impl ScriptObjects {
    /// Adds the objects of one chunk. UE4 keeps their names apart, in the chunk `old_names`.
    pub fn add(&mut self, chunk: &Bytes, old_names: Option<&Bytes>) -> Result<()> {
        let mut fields = Cursor::new(chunk, "the table of compiled classes");
        let names = match old_names {
            Some(list) => Names::read_old_list(list)?,
            None => Names::read_batch(chunk, &mut fields)?,
        };
        let count = fields.count()?;
        check_text(names.texts(), count as usize)?;
        let mut records = fields.records(count, RECORD_BYTES)?;
        self.objects.reserve(count as usize);
        for _ in 0..count {
            let name = Name::read_mapped(&mut records)?;
            let own_hash = read_hash(&mut records)?;
            let object = ScriptObject {
                name: names.spell(name)?.into(),
                outer: read_hash(&mut records)?,
                class: read_hash(&mut records)?,
            };
            self.classes.extend(object.class);
            self.objects.extend(own_hash.map(|hash| (hash, object)));
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    pub fn name(&self, hash: u64) -> Option<&str> {
        Some(&self.objects.get(&hash)?.name)
    }

    pub fn path(&self, mut hash: u64) -> Option<ObjectPath> {
        let mut objects = Vec::new();
        while objects.len() < MAX_OUTERS {
            let object = self.objects.get(&hash)?;
            let name = object.name.to_string();
            let Some(outer) = object.outer else {
                let package = name;
                return Some(ObjectPath { package, objects });
            };
            objects.insert(0, name);
            hash = outer;
        }
        None
    }

    /// The table does not tell structs, enums and functions apart, so those are of class `Object`.
    pub fn class(&self, hash: u64) -> Option<ObjectPath> {
        let object = self.objects.get(&hash)?;
        let name = match (object.outer, object.class) {
            (None, _) => "Package",
            (_, Some(class)) if object.name.starts_with("Default__") => return self.path(class),
            _ if self.classes.contains(&hash) => "Class",
            _ => "Object",
        };
        Some(ObjectPath::new(CORE, name))
    }
}

fn read_hash(record: &mut Cursor) -> Result<Option<u64>> {
    Ok(match Reference::from_zen(record.u64()?) {
        Reference::Script(hash) => Some(hash),
        _ => None,
    })
}
