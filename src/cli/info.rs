//! `pakfs info`

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::Result;
use indicatif::HumanBytes;
use serde::Serialize;
use serde_json::{Map, Value};

use super::reading::Archives;
use super::{output, remedy, try_all};
use crate::archive::{Archive, Description, Variant};
use crate::base::error::Kind;
use crate::base::text::printable;
use crate::formats::ReadOptions;
use crate::formats::starbound::metadata::Metadata;
use crate::formats::unreal::release::Release;
use crate::volume::Volume;

/// Describe each archive: format, version, counts, sizes, codecs and encryption
#[derive(clap::Args)]
#[command(after_help = "Example:\n  pakfs info --json ~/Games/Foo")]
pub struct Args {
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    archives: Archives,
}

/// The counts are `None` where the table could not be decrypted.
#[derive(Serialize)]
struct Info<'a> {
    archive: &'a str,
    format: &'a str,
    version: Option<u32>,
    files: Option<usize>,
    size: Option<u64>,
    stored_size: Option<u64>,
    codecs: BTreeSet<&'a str>,
    encrypted: bool,
    /// The releases of Unreal that may have made a container.
    #[serde(skip_serializing_if = "Option::is_none")]
    engine: Option<String>,
    /// What a Starbound mod says of itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<&'a Map<String, Value>>,
    #[serde(skip)]
    description: &'a Description,
    #[serde(skip)]
    has_encrypted_data: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut options = self.archives.reading.options()?;
        options.read.key_is_optional = true;
        options.read.table_is_optional = true;
        let volumes = Volume::open_each(self.archives.sources(&options)?, &options);
        try_all(volumes, |volume| {
            let archives = volume?.archives;
            archives
                .iter()
                .try_for_each(|archive| self.print(archive, &options.read))
        })
    }

    fn print(&self, archive: &Archive, options: &ReadOptions) -> Result<()> {
        let mut info = Info::of(archive);
        // The engine is told by some chunks, which may be encrypted or damaged.
        match Release::of_archive(archive, options) {
            Ok(release) => info.engine = release.map(|release| release.to_string()),
            Err(fault) => log::info!("{}: its engine is unknown: {fault}", archive.name),
        }
        let mut out = output::results();
        if self.json {
            output::write_json(&mut out, &info)?;
        } else {
            info.write(&mut out)?;
        }
        out.flush()?;
        match info.description.locked_by.clone() {
            None => {}
            Some(error) if error.kind == Kind::KeyMissing => {
                log::warn!("{}", remedy::explain(&error.into()));
            }
            Some(wrong_key) => return Err(wrong_key.into()),
        }
        Ok(())
    }
}

impl<'a> Info<'a> {
    fn of(archive: &'a Archive) -> Self {
        let contents = &archive.contents;
        let description = &contents.description;
        let members = || contents.members.iter();
        let is_locked = description.locked_by.is_some();
        let has_encrypted_data = members().any(|member| member.encrypted);
        let size = output::total(members().map(|member| member.size));
        let stored_size = output::total(members().map(|member| member.stored));
        let codecs = members().map(|member| contents.codec(member).name());
        Self {
            archive: &archive.name,
            format: description.format,
            version: description.version,
            files: (!is_locked).then_some(contents.members.len()),
            size: (!is_locked).then_some(size),
            stored_size: (!is_locked).then_some(stored_size),
            codecs: codecs.collect(),
            encrypted: is_locked || description.index_encrypted || has_encrypted_data,
            engine: None,
            metadata: Metadata::of(archive).map(|metadata| &metadata.0),
            description,
            has_encrypted_data,
        }
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{}", printable(self.archive))?;
        let mut line =
            |label: &str, value: &str| writeln!(out, "  {label:<12} {}", printable(value));
        line("format", &self.format_and_version())?;
        if let (Some(files), Some(size), Some(stored)) = (self.files, self.size, self.stored_size) {
            line("files", &files.to_string())?;
            line(
                "size",
                &format!("{}, stored in {}", HumanBytes(size), HumanBytes(stored)),
            )?;
            let codecs: Vec<&str> = self.codecs.iter().copied().collect();
            line("codecs", &codecs.join(", "))?;
        }
        line("encrypted", self.encrypted_parts())?;
        if let Some(engine) = &self.engine {
            line("engine", engine)?;
        }
        for (label, value) in &self.description.details {
            line(label, value)?;
        }
        if let Some(mount_point) = &self.description.mount_point {
            line("mount point", mount_point)?;
        }
        Ok(())
    }

    fn format_and_version(&self) -> String {
        let letter = match self.description.variant {
            Some(Variant::A) => "a",
            Some(Variant::B) => "b",
            None => "",
        };
        match self.version {
            Some(version) => format!("{}, version {version}{letter}", self.format),
            None => self.format.to_owned(),
        }
    }

    fn encrypted_parts(&self) -> &'static str {
        match (self.description.index_encrypted, self.has_encrypted_data) {
            (true, true) => "index and data",
            (true, false) => "index",
            (false, true) => "data",
            (false, false) if self.encrypted => "data",
            (false, false) => "no",
        }
    }
}
