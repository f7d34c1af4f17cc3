//! The JSON objects whose members have names: lists of properties, and the rows of tables.

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::build::Builder;
use super::json::{Json, Member};
use super::known::{Choice, Choices};
use super::leaves::new_word;
use crate::base::error::{Error, Result};
use crate::formats::unreal::properties::labels::{self, fold, nearest};
use crate::formats::unreal::properties::tags::TagForm;
use crate::formats::unreal::properties::types::{Field, Link};
use crate::formats::unreal::properties::value::{Framing, List, Property, Rows};
use crate::formats::unreal::properties::write::present;

/// For each member, the position of the old label that it stands for.
///
/// One that is spelt exactly so comes first. A new name that differs from another member's only in
/// the case of its letters is refused.
pub fn match_labels(old: &[Cow<str>], members: &[Member]) -> Result<Vec<Option<usize>>> {
    if members.iter().map(|(name, _)| name).eq(old) {
        return Ok((0..old.len()).map(Some).collect());
    }
    let mut free: HashMap<&str, usize> = old.iter().map(|label| &**label).zip(0..).collect();
    let mut places = Vec::from_iter(members.iter().map(|(name, _)| free.remove(&**name)));
    if !places.contains(&None) {
        return Ok(places);
    }
    let mut uses = HashMap::new();
    for (name, _) in members {
        *uses.entry(fold(name)).or_insert(0) += 1;
    }
    let left = old
        .iter()
        .zip(0..)
        .filter(|(it, _)| free.contains_key(&***it));
    let left: HashMap<_, _> = left.map(|(label, at)| (fold(label), at)).collect();
    for ((name, json), place) in members.iter().zip(&mut places) {
        if place.is_none() {
            if uses[&fold(name)] > 1 {
                return Err(json.repeated());
            }
            *place = left.get(&fold(name)).copied();
        }
    }
    Ok(places)
}

/// A property that is to be built. The order of these is the order in the list.
struct Wanted<'a> {
    /// In a tagged list, new properties follow the old ones.
    is_appended: bool,
    choice: Choice,
    old: Option<&'a Property>,
    json: Json<'a>,
}

impl Builder<'_> {
    pub fn rows(&mut self, old: &Rows, json: Json) -> Result<Rows> {
        let members = json.members()?;
        let old_labels = old.labels();
        let places = match_labels(&old_labels, &members)?;
        let mut rows = Vec::with_capacity(members.len());
        for ((label, json), place) in members.iter().zip(places) {
            let Some(row_struct) = &old.row_struct else {
                return Err(json.refuse("the table does not say what its rows are"));
            };
            let name = match place.filter(|&at| old_labels[at] == *label) {
                Some(at) => old.rows[at].0.clone(),
                None => new_word(real_name(label, *json)?, *json)?,
            };
            let old_row = place.map(|at| &old.rows[at].1);
            rows.push((name, self.list(row_struct, old_row, *json)?));
        }
        Ok(Rows {
            row_struct: old.row_struct.clone(),
            curve_mode: old.curve_mode,
            rows,
        })
    }

    pub fn list(&mut self, owner: &Arc<Link>, old: Option<&List>, json: Json) -> Result<List> {
        let mut properties = Vec::new();
        for wanted in self.wanted(owner, old, json)? {
            properties.push(self.property(owner, wanted)?);
        }
        properties.shrink_to_fit();
        let framing = match old.map(|old| (&old.framing, &old.properties)) {
            Some((Framing::Unversioned { slot_count, .. }, old))
                if present(old) != present(&properties) =>
            {
                self.unversioned_framing(owner, Some(*slot_count), &properties, json)?
            }
            Some((framing, _)) => framing.clone(),
            None if self.is_tagged() => Framing::Tagged { end: None },
            None => self.unversioned_framing(owner, None, &properties, json)?,
        };
        Ok(List {
            owner: owner.clone(),
            properties,
            framing,
        })
    }

    pub fn is_tagged(&self) -> bool {
        !self.references.package.has_unversioned_properties()
    }

    fn unversioned_framing(
        &self,
        owner: &Link,
        slot_count: Option<u32>,
        properties: &[Property],
        json: Json,
    ) -> Result<Framing> {
        let schema = self
            .schemas
            .schema(owner)
            .map_err(|error| json.blame(error))?;
        // An empty list states how many slots there are.
        if properties.is_empty() && schema.missing.is_some() {
            return Err(json.blame(schema.lack()));
        }
        Ok(Framing::Unversioned {
            slot_count: slot_count.unwrap_or(schema.slots.len() as u32),
            odd_header: None,
        })
    }

    fn wanted<'w>(
        &mut self,
        owner: &Arc<Link>,
        old: Option<&'w List>,
        json: Json<'w>,
    ) -> Result<Vec<Wanted<'w>>> {
        let members = json.members()?;
        let old_labels = old.map(List::labels).unwrap_or_default();
        let places = match_labels(&old_labels, &members)?;
        let is_tagged = self.is_tagged();
        let mut wanted = Vec::with_capacity(members.len());
        for ((label, json), place) in members.into_iter().zip(places) {
            let old = place.and_then(|at| Some((at, old?.properties.get(at)?)));
            let choice = match old {
                Some((at, old)) => Choice {
                    rank: if is_tagged { at as u32 } else { old.slot },
                    field: old.field.clone(),
                },
                None => self.choose(owner, &label, json)?,
            };
            wanted.push(Wanted {
                is_appended: is_tagged && old.is_none(),
                choice,
                old: old.map(|(_, old)| old),
                json,
            });
        }
        let order = |it: &Wanted| (it.is_appended, it.choice.rank);
        wanted.sort_by_key(order);
        match wanted.array_windows().find(|[a, b]| order(a) == order(b)) {
            Some([_, repeat]) => Err(repeat.json.repeated()),
            None => Ok(wanted),
        }
    }

    fn property(&mut self, owner: &Arc<Link>, wanted: Wanted) -> Result<Property> {
        let Wanted { old, json, .. } = wanted;
        let mut field = wanted.choice.field;
        if field.ty.is_incomplete() {
            field = self.complete(owner, field)?;
        }
        if field.tag.is_none() && self.is_tagged() {
            let form = TagForm {
                engine: self.engine,
                ue4_version: self.references.package.ue4_version(),
            };
            let tag = form.make(&field, &mut |name| self.editor.name(name));
            let tag = Some(Box::new(tag.map_err(|error| json.blame(error))?));
            field = Arc::new(Field {
                tag,
                ..Field::clone(&field)
            });
        }
        let old_value = old.map(|old| &old.value);
        let value = match self.is_tagged() {
            true => self.value(&field.ty, old_value, json)?,
            false => self.unversioned_value(&field.ty, old_value, json)?,
        };
        Ok(Property {
            is_zero: old.is_some_and(|old| old.is_zero && old.value == value),
            slot: if self.is_tagged() {
                0
            } else {
                wanted.choice.rank
            },
            field,
            value,
        })
    }

    /// Finds what a new property is: from its like in the package, or else from the schema.
    fn choose(&mut self, owner: &Arc<Link>, label: &str, json: Json) -> Result<Choice> {
        /// Those that only the schema knows follow those that the package has.
        const SCHEMA_RANKS: u32 = 1 << 30;
        if let Some(choice) = self.known().choices(owner).and_then(|it| it.get(label)) {
            return Ok(choice.clone());
        }
        let in_schema = self.choices_in_schema(owner)?;
        let Some(mut choice) = in_schema.get(label).cloned() else {
            return Err(self.unknown_property(owner, label, &in_schema, json));
        };
        if self.is_tagged() {
            choice.rank += SCHEMA_RANKS;
        }
        Ok(choice)
    }

    /// Fills in what the tag of an empty container has left out.
    fn complete(&mut self, owner: &Arc<Link>, field: Arc<Field>) -> Result<Arc<Field>> {
        let in_schema = self.choices_in_schema(owner)?;
        let sources = self.known().choices(owner).into_iter().chain([&*in_schema]);
        let alike = sources.filter_map(|choices| choices.get(&field.label));
        let ty = alike.fold(field.ty.clone(), |ty, it| ty.completed_by(&it.field.ty));
        Ok(field.with_type(ty))
    }

    fn choices_in_schema(&mut self, owner: &Arc<Link>) -> Result<Rc<Choices>> {
        if let Some(choices) = self.memo.choices.get(owner) {
            return Ok(choices.clone());
        }
        let choices = match self.schemas.schema(&*self.locate(owner)?) {
            Ok(schema) => Rc::new(Choices::of(&schema)),
            Err(error) if error.is_permanent() => Rc::default(),
            Err(error) => return Err(error),
        };
        self.memo.choices.insert(owner.clone(), choices.clone());
        Ok(choices)
    }

    fn unknown_property(
        &self,
        owner: &Link,
        label: &str,
        in_schema: &Choices,
        json: Json,
    ) -> Error {
        let seen = self
            .known()
            .choices(owner)
            .into_iter()
            .flat_map(Choices::labels);
        let known = nearest(label, seen.chain(in_schema.labels()));
        let name = if owner.has_name() {
            &owner.name
        } else {
            "this struct"
        };
        let is_complete = self
            .schemas
            .schema(owner)
            .is_ok_and(|it| it.missing.is_none());
        let mut why = format!("{name} has no known property {label}");
        if !known.is_empty() {
            why += &format!("; it has {known}");
        }
        if is_complete {
            return json.refuse(why);
        }
        why += "; a property that the package has nowhere needs the game's .usmap file";
        json.refuse_without_mappings(why)
    }
}

/// The name that a new row or key stands for.
pub fn real_name<'a>(label: &'a str, json: Json) -> Result<&'a str> {
    let is_ours =
        || json.refuse("names that begin with $ are pakfs's own; write $$ for a real one");
    labels::unescape(label).ok_or_else(is_ours)
}
