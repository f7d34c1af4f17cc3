//! Putting edited JSON back into its package.
//!
//! There are three passes. The unchanged JSON must give the package's very bytes, or it is not
//! edited at all. Then the saved JSON is built and written. At last the result is read, and must
//! show what was built.

mod build;
mod changes;
mod collections;
mod json;
mod known;
mod leaves;
mod lists;
mod paths;

use super::read::{Exports, Object, Schemas};
use super::references::References;
use super::show::{Printer, Shown};
use super::value::{Framing, List, Rows};
use super::view::{self, Reading};
use super::write::Writer;
use crate::base::error::{Result, fail};
use crate::base::text::printable;
use crate::formats::converter::TakenBack;
use crate::formats::unreal::edit::Editor;
use crate::formats::unreal::linker::Linker;
use build::Builder;
use json::Json;

/// A package as it is before the edit.
pub struct Original<'a> {
    pub linker: &'a Linker,
    pub references: &'a References<'a>,
    pub schemas: &'a dyn Schemas,
    pub reading: Reading,
    pub is_soft_path_in_doubt: bool,
}

/// What the JSON asks of one export. A part that could not be read is `None`, and stays as it is.
#[derive(Default)]
struct Built {
    properties: Option<List>,
    rows: Option<Rows>,
}

pub fn take_back(original: &Original, saved: &[u8]) -> Result<TakenBack> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(saved);
    if is_malformed {
        fail!(Damaged, "it is not text in UTF-8; save it as UTF-8");
    }
    let saved = Json::parse(&text)?;
    let view = String::from_utf8_lossy(&original.reading.json);
    let view = Json::parse(&view)?;
    if saved.text == view.text {
        return Ok(TakenBack::default());
    }

    let References { files, file, .. } = *original.references;
    let editor = Editor::open(files, file)?;
    let objects = read_all(original, original.references, &editor)?;
    let mut builder = Builder {
        editor,
        linker: original.linker,
        references: original.references,
        schemas: original.schemas,
        engine: original.reading.engine,
        is_soft_path_in_doubt: original.is_soft_path_in_doubt,
        objects: &objects,
        export: 0,
        warnings: Vec::new(),
        memo: Default::default(),
    };
    prove_exact(&mut builder, view)?;

    let built = builder.exports(saved)?;
    let mut has_changed = false;
    for (index, built) in built.iter().enumerate() {
        has_changed |= builder.put(index, built)?;
    }
    if !has_changed {
        return Ok(TakenBack::default());
    }
    let result = read_back(original, &builder, built)?;
    if log::log_enabled!(log::Level::Info) {
        let path = files.tree().path(file);
        for change in changes::describe(view, Json::parse(&String::from_utf8_lossy(&result))?) {
            log::info!("{}: {change}", printable(&path));
        }
    }
    let mut taken_back = builder.editor.finish()?;
    taken_back.warnings.extend(builder.warnings);
    Ok(taken_back)
}

fn read_all(original: &Original, references: &References, editor: &Editor) -> Result<Vec<Object>> {
    let mut exports = Exports::new(references, original.schemas, original.reading.engine);
    let indexes = 0..references.package.exports.len();
    indexes
        .map(|index| exports.parse(index, editor.export(index)))
        .collect()
}

fn prove_exact(builder: &mut Builder, view: Json) -> Result<()> {
    const VERDICT: &str = "pakfs cannot edit this package, since its unchanged JSON";
    let built = builder.exports(view);
    let built = built.map_err(|error| error.about(format_args!("{VERDICT} is refused")))?;
    for (index, built) in built.iter().enumerate() {
        if builder.put(index, built)? {
            let export = printable(&builder.references.exports()?[index]);
            fail!(Unsupported, "{VERDICT} does not give the bytes of {export}");
        }
    }
    Ok(())
}

/// Gives the JSON of the edited package, if that shows what was `built`.
fn read_back(original: &Original, builder: &Builder, built: Vec<Built>) -> Result<Vec<u8>> {
    let References { files, file, .. } = *original.references;
    let references = References::new(original.linker, files, file, builder.editor.package());
    let mut asked = Printer::new(&references);
    for (index, (built, object)) in built.into_iter().zip(builder.objects).enumerate() {
        let shown = Shown {
            properties: built.properties.as_ref(),
            rows: built.rows.as_ref(),
            ..view::shown(object)
        };
        asked.export(index, &shown)?;
    }
    let mut found = Printer::new(&references);
    for (index, object) in read_all(original, &references, &builder.editor)?
        .iter()
        .enumerate()
    {
        // Why rows cannot be read may depend on where they are.
        let unread = object.failure().and(builder.objects[index].failure());
        let unread = unread.or(object.failure());
        found.export(
            index,
            &Shown {
                unread,
                ..view::shown(object)
            },
        )?;
    }
    let (asked, found) = (asked.finish(), found.finish());
    if asked != found {
        let (asked, found) = (
            String::from_utf8_lossy(&asked),
            String::from_utf8_lossy(&found),
        );
        let differences = changes::describe(Json::parse(&asked)?, Json::parse(&found)?);
        let first = differences.first().map_or("", String::as_str);
        fail!(
            Unsupported,
            "the edited package would not read back as asked: {first}"
        );
    }
    Ok(found)
}

impl Builder<'_> {
    fn exports(&mut self, json: Json) -> Result<Vec<Built>> {
        let labels = self.references.exports()?;
        let members = json.members()?;
        let mut by_export = vec![None; labels.len()];
        for ((_, member), place) in members.iter().zip(lists::match_labels(labels, &members)?) {
            let Some(index) = place else {
                return Err(member.refuse("the package has no such export, and none can be added"));
            };
            by_export[index] = Some(*member);
        }
        let mut built = Vec::new();
        for (index, member) in by_export.into_iter().enumerate() {
            let Some(member) = member else {
                let export = &labels[index];
                return Err(json.refuse(format_args!("the export {export} cannot be removed")));
            };
            self.export = index;
            built.push(self.object(&self.objects[index], member)?);
        }
        Ok(built)
    }

    fn object(&mut self, old: &Object, json: Json) -> Result<Built> {
        let mut built = Built::default();
        for (name, member) in json.members()? {
            match (name.to_ascii_lowercase().as_str(), old.list(), old.table()) {
                ("$native" | "$unread", ..) => {}
                ("class", ..) => self.check_class(member)?,
                ("properties", Some(list), _) if built.properties.is_none() => {
                    if list.framing == Framing::Absent && !member.members()?.is_empty() {
                        return Err(member.refuse("objects of this class store no properties"));
                    }
                    built.properties = Some(self.list(&list.owner, Some(list), member)?);
                }
                ("rows", _, Some(rows)) if built.rows.is_none() => {
                    built.rows = Some(self.rows(rows, member)?);
                }
                _ => {
                    return Err(member.refuse(match old.failure() {
                        Some(why) => format!("this part of the export cannot be read: {why}"),
                        None => "an export has Class and Properties, and a table also Rows".into(),
                    }));
                }
            }
        }
        // The view may be of a release, or of a mount without mappings, that read less.
        let was_unread = json.member("$unread").is_some();
        if old.list().is_some() && built.properties.is_none() && !was_unread {
            return Err(json.refuse("Properties is missing; write {} to remove them all"));
        }
        if old.table().is_some() && built.rows.is_none() && !was_unread {
            return Err(json.refuse("Rows is missing; write {} to remove them all"));
        }
        if let (Some(_), Some(list), Some(new)) = (&old.rows, old.list(), &built.properties)
            && list.get("RowStruct") != new.get("RowStruct")
        {
            return Err(json.refuse("the RowStruct of a table cannot be changed"));
        }
        built.properties = built.properties.or_else(|| old.list().cloned());
        built.rows = built.rows.or_else(|| old.table().cloned());
        Ok(built)
    }

    fn check_class(&self, json: Json) -> Result<()> {
        let class = self.references.package.export(self.export)?.class;
        let is_same = match self.references.spell(class)? {
            Some(class) => json.string()?.eq_ignore_ascii_case(&class),
            None => json.is_null(),
        };
        match is_same {
            true => Ok(()),
            false => Err(json.refuse("the class of an export cannot be changed")),
        }
    }

    /// Writes the parts of an export, and tells whether that has changed it.
    fn put(&mut self, index: usize, built: &Built) -> Result<bool> {
        let old = &self.objects[index];
        let mut parts = Vec::new();
        let mut store = |name: &str| self.editor.name(name);
        let mut writer = Writer::new(&mut store);
        if let (Ok(old), Some(list)) = (&old.properties, &built.properties) {
            writer.list(list)?;
            parts.push((old.range.clone(), std::mem::take(&mut writer.out)));
        }
        if let (Some(Ok(old)), Some(rows)) = (&old.rows, &built.rows) {
            writer.rows(rows)?;
            parts.push((old.range.clone(), std::mem::take(&mut writer.out)));
        }
        let stored = self.editor.export(index);
        let has_changed = parts
            .iter()
            .any(|(range, bytes)| stored[range.clone()] != bytes[..]);
        // An unchanged part is spliced too, so that the editor takes none of its values for an offset.
        for (range, bytes) in parts.iter().rev() {
            let label = &self.references.exports()?[index];
            let spliced = self.editor.splice(index, range.clone(), bytes);
            spliced.map_err(|error| error.about(format_args!("/{}", printable(label))))?;
        }
        Ok(has_changed)
    }
}
