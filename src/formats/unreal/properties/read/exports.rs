//! An export is a list of properties and then a tail, of which only a table's rows are understood.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::listless;
use super::plain::{read_bool, read_count};
use super::reader::{Reader, Schemas, Signs};
use crate::base::cursor::Cursor;
use crate::base::error::{Error, Result, error, fail};
use crate::base::limits;
use crate::base::memory::{self, Reservation};
use crate::formats::FileRange;
use crate::formats::unreal::package::{Engine, Package, Reference};
use crate::formats::unreal::properties::references::References;
use crate::formats::unreal::properties::tags::HAS_OVERRIDES;
use crate::formats::unreal::properties::types::Link;
use crate::formats::unreal::properties::value::{Framing, List, Rows, Value};

const IS_DEFAULT_OBJECT: u32 = 0x10;
/// The properties come first, so the reader starts with this much of an export. It reads more
/// only if they do not end there, and so leaves the pixels of a texture alone.
const FIRST_READ: u64 = 16 << 10;
/// How much memory the values and their JSON take for each stored byte, as a rule.
const GROWTH: u64 = 16;
/// The most values in one export, and the most in a package for each byte of its exports.
const MAX_VALUES: u64 = 4_000_000;
const VALUES_PER_BYTE: u64 = 64;
const SPARE_VALUES: u64 = 50_000;

/// The engines that store properties differently and may have cooked the package, newest first.
pub fn engines_to_try(package: &Package) -> Vec<Engine> {
    let changes = [(5, 6), (5, 4), (5, 2), (5, 1), (5, 0), (4, 23)];
    let possible = package.engines();
    let oldest = *possible.start();
    let changes = changes
        .into_iter()
        .map(|(major, minor)| Engine(major, minor));
    let later = changes.filter(|engine| *engine > oldest && possible.contains(engine));
    later.chain([oldest]).collect()
}

/// What was read of one export.
pub struct Object {
    pub properties: Result<Part<List>>,
    /// `None` unless it is a table.
    pub rows: Option<Result<Part<Rows>>>,
    /// Where in the export the part begins that is not understood.
    pub tail: Range<u64>,
}

pub struct Part<T> {
    pub value: T,
    /// Its place in the export.
    pub range: Range<usize>,
}

impl Object {
    pub(super) fn unread(failure: Error, size: u64) -> Self {
        Self {
            properties: Err(failure),
            rows: None,
            tail: 0..size,
        }
    }

    fn without_list(class: Arc<Link>, size: u64) -> Self {
        let value = List {
            owner: class,
            properties: Vec::new(),
            framing: Framing::Absent,
        };
        Self {
            properties: Ok(Part { value, range: 0..0 }),
            rows: None,
            tail: 0..size,
        }
    }

    pub fn list(&self) -> Option<&List> {
        Some(&self.properties.as_ref().ok()?.value)
    }

    pub fn table(&self) -> Option<&Rows> {
        Some(&self.rows.as_ref()?.as_ref().ok()?.value)
    }

    /// Why the properties or the rows could not be read.
    pub fn failure(&self) -> Option<&Error> {
        let of_rows = || self.rows.as_ref()?.as_ref().err();
        self.properties.as_ref().err().or_else(of_rows)
    }
}

/// Reads the exports of one package, as one engine would have stored them.
pub struct Exports<'a> {
    pub(super) reader: Reader<'a>,
    /// How many more values the package may have.
    allowance: u64,
    /// The bytes that were read last, which often hold the next export too.
    window: Option<(FileRange, Bytes)>,
    room: Option<Reservation<'static>>,
}

impl<'a> Exports<'a> {
    pub fn new(references: &'a References<'a>, schemas: &'a dyn Schemas, engine: Engine) -> Self {
        Self {
            reader: Reader::new(references, schemas, engine),
            allowance: SPARE_VALUES,
            window: None,
            room: None,
        }
    }

    pub fn signs(&self) -> &Signs {
        &self.reader.signs
    }

    /// Reads an export from the package's files.
    pub fn read(&mut self, index: usize) -> Result<Object> {
        let references = self.reader.references;
        let place = references
            .package
            .locate_export(references.files, references.file, index)?;
        let mut size = place.size.min(FIRST_READ);
        loop {
            let start = self.bytes(place.part(0, size)?)?;
            let signs = self.reader.signs.clone();
            let mut object = self.parse(index, &start)?;
            object.tail.end = place.size;
            let may_have_rows = self.table_kind(index, &object).is_some();
            let is_complete = object.properties.is_ok() && !may_have_rows;
            if is_complete || size == place.size {
                return Ok(object);
            }
            self.reader.signs = signs;
            if size == limits::ASSET_BYTES {
                let failure = error!(Unsupported, "its properties do not end within 64 MiB");
                return Ok(Object::unread(failure, place.size));
            }
            let wanted = match object.properties {
                Ok(_) => place.size,
                Err(_) => place.size.min(8 * size),
            };
            size = wanted.min(limits::ASSET_BYTES);
        }
    }

    fn bytes(&mut self, wanted: FileRange) -> Result<Bytes> {
        let files = self.reader.references.files;
        let holds_wanted = |(held, _): &(FileRange, Bytes)| {
            held.file == wanted.file && held.offset <= wanted.offset && wanted.end() <= held.end()
        };
        let (held, bytes) = match self.window.take().filter(holds_wanted) {
            Some(window) => window,
            None => {
                self.room = None;
                if wanted.size > FIRST_READ {
                    self.room = Some(memory::reserve(GROWTH * wanted.size));
                }
                let rest = FileRange::whole(files, wanted.file).after(wanted.offset)?;
                let held = rest.part(0, rest.size.min(wanted.size.max(FIRST_READ)))?;
                (held, held.read(files)?)
            }
        };
        let start = (wanted.offset - held.offset) as usize;
        let part = bytes.slice(start..start + wanted.size as usize);
        self.window = Some((held, bytes));
        Ok(part)
    }

    /// Reads an export from its bytes. Only trouble that may pass is an error, and any other is
    /// part of the object.
    pub fn parse(&mut self, index: usize, bytes: &[u8]) -> Result<Object> {
        self.allowance += VALUES_PER_BYTE * bytes.len() as u64;
        let granted = self.allowance.min(MAX_VALUES);
        self.reader.allowance = granted;
        let object = self.object_with_either_width(index, bytes);
        self.allowance -= granted - self.reader.allowance;
        match object.failure() {
            Some(error) if !error.is_permanent() => Err(error.clone()),
            _ => Ok(object),
        }
    }

    pub(super) fn object(&mut self, index: usize, bytes: &[u8]) -> Result<Object> {
        let export = self.reader.references.package.export(index)?;
        let is_default_object = export.flags & IS_DEFAULT_OBJECT != 0;
        let class = self.reader.link(export.class)?;
        if !listless::has_list(self.reader.references.package, export.class, &class) {
            return Ok(Object::without_list(class, bytes.len() as u64));
        }
        let mut cursor = Cursor::new(bytes, "the export");
        self.skip_preamble(&mut cursor, is_default_object)?;
        let properties = part(&mut cursor, |cursor| self.reader.list(cursor, &class))?;
        if !is_default_object && read_bool(&mut cursor)? {
            let _guid = cursor.take(16)?;
        }
        let mut object = Object {
            properties: Ok(properties),
            rows: None,
            tail: cursor.position()..bytes.len() as u64,
        };
        let Some(table) = self.table_kind(index, &object) else {
            return Ok(object);
        };
        let rows = match table {
            Table::Curves => self.curves(cursor),
            Table::Data(row_struct) | Table::Presumed(row_struct) => self.rows(cursor, row_struct),
        };
        let is_proved = match &rows {
            Ok(rows) => !rows.value.rows.is_empty() && rows.range.end == bytes.len(),
            Err(error) => !error.is_permanent(),
        };
        if is_proved || !matches!(table, Table::Presumed(_)) {
            object.tail.start = rows
                .as_ref()
                .map_or(object.tail.start, |it| it.range.end as u64);
            object.rows = Some(rows);
        }
        Ok(object)
    }

    fn skip_preamble(&self, cursor: &mut Cursor, is_default_object: bool) -> Result<()> {
        if self.reader.is_unversioned() {
            // No list begins with four zeros, and only 5.4 puts them before one.
            let may_have_zeros = self
                .reader
                .references
                .package
                .engines()
                .contains(&Engine(5, 4));
            if may_have_zeros && !is_default_object && cursor.clone().u32()? == 0 {
                cursor.skip(4)?;
            }
        } else if self.reader.tag_form().is_new() {
            match cursor.u8()? {
                0 => {}
                HAS_OVERRIDES => cursor.skip(1)?,
                _ => fail!(Damaged, "the export does not begin with its properties"),
            }
        }
        Ok(())
    }

    fn table_kind(&self, index: usize, object: &Object) -> Option<Table> {
        let package = self.reader.references.package;
        let export = package.exports.get(index)?;
        let list = object.list()?;
        if export.flags & IS_DEFAULT_OBJECT != 0 || export.outer != Reference::None {
            return None;
        }
        let is = |name: &&str| package.is_script(export.class, "/Script/Engine", name);
        let row_struct = match list.get("RowStruct") {
            Some(Value::Object(reference)) => Some(*reference),
            _ => None,
        };
        if ["CurveTable", "CompositeCurveTable"].iter().any(is) {
            return Some(Table::Curves);
        }
        if ["DataTable", "CompositeDataTable", "MirrorDataTable"]
            .iter()
            .any(is)
        {
            return Some(Table::Data(row_struct.unwrap_or(Reference::None)));
        }
        let row_struct = row_struct?;
        let schema = self.reader.schemas.schema(&list.owner);
        match schema.is_ok_and(|schema| schema.lineage.iter().any(|it| &**it == "DataTable")) {
            true => Some(Table::Data(row_struct)),
            false => Some(Table::Presumed(row_struct)),
        }
    }

    fn rows(&mut self, mut cursor: Cursor, row_struct: Reference) -> Result<Part<Rows>> {
        let row_struct = match row_struct {
            Reference::None => None,
            _ => Some(self.reader.link(row_struct)?),
        };
        part(&mut cursor, |cursor| {
            let count = read_count(cursor)?;
            self.named_lists(cursor, count, row_struct, None)
        })
    }

    fn curves(&mut self, mut cursor: Cursor) -> Result<Part<Rows>> {
        let with_mode = part(&mut cursor.clone(), |cursor| {
            let count = read_count(cursor)?;
            let mode = cursor.u8()?;
            let row_struct = match mode {
                1 => Some(Link::named("SimpleCurve")),
                2 => Some(Link::named("RichCurve")),
                _ => None,
            };
            self.named_lists(cursor, count, row_struct, Some(mode))
        });
        if with_mode.is_ok() || self.reader.is_unversioned() {
            return with_mode;
        }
        // Before 4.22 all curves are rich, and no byte says so.
        part(&mut cursor, |cursor| {
            let count = read_count(cursor)?;
            self.named_lists(cursor, count, Some(Link::named("RichCurve")), None)
        })
    }

    fn named_lists(
        &mut self,
        cursor: &mut Cursor,
        count: u64,
        row_struct: Option<Arc<Link>>,
        curve_mode: Option<u8>,
    ) -> Result<Rows> {
        let mut rows = Vec::new();
        for _ in 0..count {
            let Some(row_struct) = &row_struct else {
                fail!(Unsupported, "the table does not say what its rows are");
            };
            self.reader.spend(2)?;
            let name = self.reader.word(cursor)?;
            rows.push((name, self.reader.list(cursor, row_struct)?));
        }
        if self.reader.is_unversioned() && cursor.remaining() > 0 {
            fail!(Damaged, "the rows do not end where the table does");
        }
        Ok(Rows {
            row_struct,
            curve_mode,
            rows,
        })
    }
}

/// A kind of table, with the struct of its rows.
#[derive(Clone, Copy)]
enum Table {
    Curves,
    Data(Reference),
    /// An object of an unknown class that has a `RowStruct`. It is a table if rows follow.
    Presumed(Reference),
}

fn part<T>(cursor: &mut Cursor, read: impl FnOnce(&mut Cursor) -> Result<T>) -> Result<Part<T>> {
    let start = cursor.position() as usize;
    let value = read(cursor)?;
    Ok(Part {
        value,
        range: start..cursor.position() as usize,
    })
}
