//! What differs between two views, in words.

use std::collections::HashMap;

use super::json::{Json, Member, push_step};
use crate::base::text::printable;

/// A line for each value that differs, with its pointer and its old and new form.
pub fn describe(old: Json, new: Json) -> Vec<String> {
    let mut lines = Vec::new();
    compare("", old, new, &mut lines);
    lines
}

fn compare(pointer: &str, old: Json, new: Json, lines: &mut Vec<String>) {
    if old.text == new.text {
        return;
    }
    let mut say =
        |pointer: &str, what: String| lines.push(format!("{}: {what}", printable(pointer)));
    let are_alike = (old.is_object() && new.is_object()) || (old.is_array() && new.is_array());
    if !are_alike {
        return say(pointer, format!("{} -> {}", old.excerpt(), new.excerpt()));
    }
    let step = |name: &str| {
        let mut pointer = pointer.to_owned();
        push_step(&mut pointer, name);
        pointer
    };
    let (old, new) = (old.children(), new.children());
    let (old_by_name, new_by_name) = (by_name(&old), by_name(&new));
    let old_order = old.iter().map(|(name, _)| &**name);
    let new_order = new.iter().map(|(name, _)| &**name);
    let kept_before = old_order.filter(|name| new_by_name.contains_key(name));
    let kept_after = new_order.filter(|name| old_by_name.contains_key(name));
    if kept_before.ne(kept_after) {
        say(pointer, "the order has changed".into());
    }
    for (name, value) in old
        .iter()
        .filter(|(name, _)| !new_by_name.contains_key(&**name))
    {
        say(&step(name), format!("{} is removed", value.excerpt()));
    }
    for (name, value) in new
        .iter()
        .filter(|(name, _)| !old_by_name.contains_key(&**name))
    {
        say(&step(name), format!("{} is added", value.excerpt()));
    }
    for (name, value) in &new {
        if let Some(before) = old_by_name.get(&**name).filter(|it| it.text != value.text) {
            compare(&step(name), *before, *value, lines);
        }
    }
}

fn by_name<'a, 'b>(members: &'a [Member<'b>]) -> HashMap<&'a str, Json<'b>> {
    members
        .iter()
        .map(|(name, value)| (&**name, *value))
        .collect()
}
