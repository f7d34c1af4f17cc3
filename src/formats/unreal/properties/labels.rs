//! The names of members in the JSON.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// A property's name as the editor shows it, with its place in a fixed-size array.
pub fn of_property(name: &Arc<str>, index: u32) -> Arc<str> {
    let shown = escape(without_guid(name));
    match index {
        0 if shown == **name => name.clone(),
        0 => shown.into(),
        _ => format!("{shown}[{index}]").into(),
    }
}

/// The editor adds a number and a GUID to each member of a Blueprint's struct.
fn without_guid(name: &str) -> &str {
    let stem = || {
        let (rest, guid) = name.rsplit_once('_')?;
        let (stem, number) = rest.rsplit_once('_')?;
        let is_guid = guid.len() == 32 && guid.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_number = !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit());
        (is_guid && is_number).then_some(stem)
    };
    stem().unwrap_or(name)
}

/// Names that begin with one `$` are pakfs's own, so a real one gets a second.
pub fn escape<'a>(name: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
    let name = name.into();
    match name.starts_with('$') {
        true => format!("${name}").into(),
        false => name,
    }
}

/// The real name behind a label. `None` for one of pakfs's own.
pub fn unescape(label: &str) -> Option<&str> {
    match label.strip_prefix('$') {
        Some(rest) => rest.starts_with('$').then_some(rest),
        None => Some(label),
    }
}

/// Gives `#2`, `#3` and so on to the labels that repeat.
pub fn distinct<'a>(labels: impl Iterator<Item = Cow<'a, str>>) -> Vec<Cow<'a, str>> {
    let mut labels = Vec::from_iter(labels);
    if first_repeat(&labels).is_none() {
        return labels;
    }
    let mut taken: HashSet<_> = labels.iter().cloned().collect();
    let mut last_numbers = HashMap::new();
    for label in &mut labels {
        let number = last_numbers.entry(label.clone()).or_insert(0);
        *number += 1;
        if *number == 1 {
            continue;
        }
        while !taken.insert(format!("{label}#{number}").into()) {
            *number += 1;
        }
        *label = format!("{label}#{number}").into();
    }
    labels
}

/// The position of the first label that equals an earlier one.
pub fn first_repeat(labels: &[impl AsRef<str>]) -> Option<usize> {
    /// Up to so many, comparing each with each is quicker than hashing.
    const FEW: usize = 32;
    let mut texts = labels.iter().map(AsRef::as_ref);
    if labels.len() > FEW {
        let mut seen = HashSet::with_capacity(labels.len());
        return texts.position(|text| !seen.insert(text));
    }
    let is_repeat = |(at, text): (usize, &str)| labels[..at].iter().any(|it| it.as_ref() == text);
    texts.enumerate().position(is_repeat)
}

/// The engine ignores the case of A to Z in names.
pub fn fold(name: &str) -> String {
    name.to_ascii_lowercase()
}

/// The few `names` that are most like `wanted`, as a list for a message.
pub fn nearest<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> String {
    const MAX_NAMES: usize = 8;
    let wanted = fold(wanted);
    let mut names = Vec::from_iter(names);
    names.sort_by_cached_key(|name| (strsim::levenshtein(&fold(name), &wanted), *name));
    names.dedup();
    let has_more = names.len() > MAX_NAMES;
    names.truncate(MAX_NAMES);
    names.join(", ") + if has_more { " and others" } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_property_is_called_as_in_the_editor() {
        let label = |name: &str, index| of_property(&name.into(), index).to_string();
        let guid = "0123456789ABCDEF0123456789ABCDEF";
        assert_eq!(label(&format!("Max_Hp_12_{guid}"), 0), "Max_Hp");
        assert_eq!(label(&format!("Hp_{guid}"), 0), format!("Hp_{guid}"));
        assert_eq!(label("$Slot_2", 3), "$$Slot_2[3]");
        assert_eq!(unescape("$$Slot"), Some("$Slot"));
        assert_eq!(unescape("$opaque"), None);
    }

    #[test]
    fn a_repeat_gets_a_number_that_no_real_name_has() {
        let labels = distinct(["A", "A", "A#2", "a", "A"].into_iter().map(Cow::from));
        assert_eq!(labels, ["A", "A#3", "A#2", "a", "A#4"]);
    }
}
