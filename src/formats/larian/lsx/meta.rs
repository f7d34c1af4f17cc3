//! The element `version`, which has the engine, and LSLib's tags for what else a text must tell.

use super::numbers;
use crate::base::error::Result;
use crate::formats::common::xml::{Element, Writer};
use crate::formats::larian::lsf::{Engine, Form, Layout};

const ENGINE_FIELDS: [&str; 4] = ["major", "minor", "revision", "build"];
const TAGS: &str = "lslib_meta";
const SWAPPED_GUIDS: &str = "bswap_guids";
const LAYOUT_TAGS: [(Layout, &str); 2] = [
    (Layout::Long, "lsf_keys_adjacency"),
    (Layout::ShortMarked, "lsf_adjacency"),
];
/// What LSLib shows for the files of Baldur's Gate 3 that name no engine.
const ASSUMED_ENGINE: Engine = [4, 0, 9, 0];

/// What the values in a text depend on.
#[derive(Clone, Copy)]
pub struct Meta {
    pub form: Form,
    pub swaps_guids: bool,
}

pub fn show(form: Form, xml: &mut Writer) -> Result<()> {
    let engine = match form.engine {
        [0, ..] if form.version >= 5 => ASSUMED_ENGINE,
        engine => engine,
    };
    xml.start("version")?;
    for (field, number) in ENGINE_FIELDS.into_iter().zip(engine) {
        xml.number(field, number);
    }
    let mut tags = vec!["v1", SWAPPED_GUIDS];
    let layout_tag = LAYOUT_TAGS.iter().find(|(it, _)| *it == form.layout);
    tags.extend(layout_tag.map(|(_, tag)| tag));
    xml.attribute(TAGS, tags.join(","));
    xml.end();
    Ok(())
}

/// `version` is that of the LSF file that is being made.
pub fn parse(element: &Element, version: u32) -> Result<Meta> {
    let mut form = Form::new(version);
    for (number, field) in form.engine.iter_mut().zip(ENGINE_FIELDS) {
        *number = numbers::whole(element.get(field).unwrap_or_default())?;
    }
    form.check_engine()?;

    let tags = element.get(TAGS).unwrap_or_default();
    let has = |wanted| tags.split(',').any(|tag| tag.trim() == wanted);
    if let Some((layout, _)) = LAYOUT_TAGS.into_iter().find(|(_, tag)| has(*tag)) {
        form.layout = layout;
    }
    Ok(Meta {
        form,
        swaps_guids: tags.is_empty() || has(SWAPPED_GUIDS),
    })
}
