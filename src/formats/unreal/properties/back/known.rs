//! What a package's values teach about those that an edit adds.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::formats::unreal::properties::labels::{self, fold};
use crate::formats::unreal::properties::read::Object;
use crate::formats::unreal::properties::types::{Field, Link, Schema};
use crate::formats::unreal::properties::value::{List, Opaque, Value, fingerprint};

/// The properties that one struct or class may have, by their folded labels.
#[derive(Default)]
pub struct Choices(HashMap<String, Choice>);

#[derive(Clone)]
pub struct Choice {
    /// Its slot in the schema, or how early the package shows it.
    pub rank: u32,
    pub field: Arc<Field>,
}

impl Choices {
    pub fn of(schema: &Schema) -> Self {
        let slots = (0..).zip(&schema.slots);
        let fields = Vec::from_iter(slots.filter_map(|(slot, it)| Some((slot, it.as_ref()?))));
        let labels = labels::distinct(fields.iter().map(|(_, field)| (*field.label).into()));
        let mut choices = Self::default();
        for (label, &(rank, field)) in labels.iter().zip(&fields) {
            let field = field.clone();
            choices
                .0
                .entry(fold(label))
                .or_insert(Choice { rank, field });
        }
        choices
    }

    pub fn get(&self, label: &str) -> Option<&Choice> {
        self.0.get(&fold(label))
    }

    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.0.values().map(|choice| &*choice.field.label)
    }

    fn learn(&mut self, label: &str, field: &Arc<Field>) {
        let rank = self.0.len() as u32;
        let known = self.0.entry(fold(label)).or_insert(Choice {
            rank,
            field: field.clone(),
        });
        if known.field.ty.is_incomplete() {
            known.field = field.clone();
        }
    }
}

#[derive(Default)]
pub struct Known<'a> {
    /// By the folded name of the struct or class. Only tagged lists add to it.
    choices: HashMap<String, Choices>,
    /// Each struct with each field that is in `choices` already.
    learnt: HashSet<(&'a str, *const Field)>,
    opaque: HashMap<String, Vec<&'a Opaque>>,
    /// What stands before the names of an enum's values, such as `EKind::`, by the enum's name.
    prefixes: HashMap<&'a str, &'a str>,
    /// The byte in front of the package's instanced structs, if they have one.
    pub instanced_version: Option<u8>,
}

impl<'a> Known<'a> {
    pub fn learn(objects: &'a [Object]) -> Self {
        let mut known = Self::default();
        for object in objects {
            let rows = object.table().into_iter().flat_map(|table| &table.rows);
            for list in object.list().into_iter().chain(rows.map(|(_, row)| row)) {
                known.learn_fields(list);
                for property in &list.properties {
                    property.value.walk(&mut |value| known.learn_value(value));
                }
            }
        }
        known
    }

    fn learn_value(&mut self, value: &'a Value) {
        match value {
            Value::List(list) => self.learn_fields(list),
            Value::Instanced(instanced) => self.instanced_version = instanced.version,
            Value::Opaque(opaque) => {
                let alike = self.opaque.entry(fingerprint(&opaque.bytes)).or_default();
                if !alike.contains(&&**opaque) {
                    alike.push(opaque);
                }
            }
            Value::EnumName(word, link) if !word.is_none() => {
                let prefix_len = word.text.rfind("::").map_or(0, |at| at + 2);
                self.prefixes
                    .entry(&link.name)
                    .or_insert(&word.text[..prefix_len]);
            }
            _ => {}
        }
    }

    fn learn_fields(&mut self, list: &'a List) {
        let mut has_news = false;
        for property in list.properties.iter().filter(|it| it.field.tag.is_some()) {
            has_news |= self
                .learnt
                .insert((&list.owner.name, Arc::as_ptr(&property.field)));
        }
        if has_news {
            let choices = self.choices.entry(fold(&list.owner.name)).or_default();
            for (label, property) in list.labels().iter().zip(&list.properties) {
                choices.learn(label, &property.field);
            }
        }
    }

    pub fn choices(&self, owner: &Link) -> Option<&Choices> {
        self.choices.get(&fold(&owner.name))
    }

    pub fn opaque(&self, fingerprint: &str) -> &[&'a Opaque] {
        self.opaque.get(fingerprint).map_or(&[], Vec::as_slice)
    }

    pub fn prefix(&self, enumeration: &Link) -> Option<&'a str> {
        self.prefixes.get(&*enumeration.name).copied()
    }
}
