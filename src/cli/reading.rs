//! The arguments that all commands share which read archives.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::{Usage, remembered_keys};
use crate::base::code_page::CodePage;
use crate::base::text;
use crate::formats::ReadOptions;
use crate::formats::converter::ViewOptions;
use crate::formats::unreal::keys::{self, Keys};
use crate::formats::unreal::properties::Mappings;
use crate::source::remote;
use crate::volume::{Argument, Options, Sources, Volume};

const KEY_VARIABLE: &str = "PAKFS_KEY";

#[derive(clap::Args)]
pub struct Archives {
    /// A .pak file, a game's folder, steam:NAME, an http(s) URL, or @LIST
    #[arg(value_name = "ARCHIVE", required = true, value_hint = clap::ValueHint::AnyPath)]
    pub arguments: Vec<OsString>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Reading archives")]
pub struct Reading {
    /// The code page of names in an archive that states none, such as cp866
    #[arg(long, value_name = "LABEL", value_parser = parse_encoding)]
    pub encoding: Option<CodePage>,
    /// An Unreal game's AES key, in hex, base64 or 32 characters [repeatable] [env: PAKFS_KEY]
    #[arg(long, allow_hyphen_values = true)]
    pub key: Vec<String>,
    /// A file with one key a line, or a project's Crypto.json [repeatable]
    #[arg(long, value_name = "FILE")]
    pub key_file: Vec<PathBuf>,
    /// Keep each key that opens something in ~/.config/pakfs/keys, for later commands
    #[arg(long)]
    pub remember: bool,
    /// Show textures, models, sounds and texts also as PNG, GLB and other common formats
    #[arg(long)]
    pub convert: bool,
    /// An Unreal game's .usmap file, for the JSON of its packages [default: one in its folder]
    #[arg(long, value_name = "FILE")]
    pub mappings: Option<PathBuf>,
    /// Give each archive a folder of its own
    #[arg(long)]
    pub no_merge: bool,
    /// Serve what is whole of a damaged archive
    #[arg(long)]
    pub salvage: bool,
    /// Set from the record of a mod whose user has chosen this in a dialog.
    #[arg(skip)]
    pub skips_unreadable: bool,
    /// Read remote archives from the download cache alone
    #[arg(long)]
    pub offline: bool,
    /// The download cache's limit, such as 500M [default: 4G]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub cache_size: Option<u64>,
}

impl Archives {
    pub fn parsed(&self) -> Result<Vec<Argument>> {
        let parsed = self.arguments.iter().map(|text| Argument::parse(text));
        Ok(parsed.collect::<Result<_, _>>()?)
    }

    pub fn sources(&self, options: &Options) -> Result<Sources> {
        Ok(Sources::open(&self.parsed()?, options)?)
    }

    pub fn volume(&self) -> Result<Volume> {
        let options = self.reading.options()?;
        Ok(Volume::open(self.sources(&options)?, &options)?)
    }
}

impl Reading {
    pub fn options(&self) -> Result<Options> {
        let cache_size = self.cache_size.unwrap_or(remote::DEFAULT_CACHE_SIZE);
        let keys = self.keys()?;
        Ok(Options {
            read: ReadOptions {
                encoding: self.encoding,
                keys: keys.whole,
                shortened_keys: keys.shortened,
                remembered_keys: remembered_keys::load(),
                salvage: self.salvage,
                ..ReadOptions::default()
            },
            network: remote::Settings {
                offline: self.offline,
                cache_size,
                keep: false,
            },
            convert: self.convert,
            views: view_options(self.mappings.as_deref())?,
            no_merge: self.no_merge,
            may_skip: true,
            skips_unreadable: self.skips_unreadable,
            keep_rivals: false,
            on_open: self.remember.then_some(remembered_keys::remember),
        })
    }

    fn keys(&self) -> Result<Keys> {
        let mut found = Keys::default();
        for text in &self.key {
            let keys = parse_key(text).map_err(|error| Usage(format!("--key: {error}")))?;
            found.add(keys);
        }
        for file in &self.key_file {
            let keys = text::read_file(file).and_then(|text| keys::parse(&text));
            found.add(keys.with_context(|| format!("key file {}", file.display()))?);
        }
        let variable = std::env::var_os(KEY_VARIABLE).unwrap_or_default();
        let variable = variable.to_string_lossy();
        if !variable.trim().is_empty() {
            found.add(parse_key(&variable).context(KEY_VARIABLE)?);
        }
        Ok(found)
    }
}

pub fn view_options(mappings: Option<&Path>) -> Result<ViewOptions> {
    let mut options = ViewOptions::default();
    if let Some(path) = mappings {
        options.mappings = Some(Arc::new(Mappings::open(path)?));
    }
    Ok(options)
}

/// Reads a key that was given as it is, and not in a file.
fn parse_key(text: &str) -> Result<Keys> {
    // Asked first, since a long path would pass for a key of plain text.
    let is_file_name = Path::new(text).is_file() || text::strip_suffix(text, ".json").is_some();
    if is_file_name && keys::encoded(text).is_none() {
        bail!("this is a file's name, not a key; pass it with --key-file");
    }
    Ok(keys::parse(text)?)
}

pub fn parse_encoding(label: &str) -> Result<CodePage, String> {
    CodePage::for_label(label).ok_or_else(|| {
        "unknown code page; try windows-1251, cp437, cp866, windows-1252, shift_jis or utf-8".into()
    })
}

/// Reads `123`, `1.5G`, `500 MB` or `4GiB`. Each unit is 1,024 times the one before.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let not_a_size = || "not a size; give bytes, or a number with K, M, G or T".to_owned();
    let unit_start = text.find(char::is_alphabetic).unwrap_or(text.len());
    let (number, unit) = text.split_at(unit_start);
    let unit_bytes: u64 = match unit.to_ascii_lowercase().as_str() {
        "" | "b" => 1,
        "k" | "kb" | "kib" => 1 << 10,
        "m" | "mb" | "mib" => 1 << 20,
        "g" | "gb" | "gib" => 1 << 30,
        "t" | "tb" | "tib" => 1 << 40,
        _ => return Err(not_a_size()),
    };
    match number.trim().parse::<f64>() {
        Ok(number) if number >= 0.0 => Ok((number * unit_bytes as f64) as u64),
        _ => Err(not_a_size()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_have_units_of_1024() {
        for (text, bytes) in [("0", 0), ("12b", 12), ("1.5K", 1536), ("2 MiB", 2 << 20)] {
            assert_eq!(parse_size(text), Ok(bytes));
        }
        for text in ["", "G", "-1", "1x", "nan", "1 GG"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_file_s_name_is_not_taken_for_a_key() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let of_32_characters = "Games/Privateer/Conf/Crypto.JSON";
        for name in [
            "crypto.json",
            of_32_characters,
            file.path().to_str().unwrap(),
        ] {
            let error = parse_key(name).err().unwrap();
            assert!(error.to_string().contains("--key-file"), "{name}");
        }
    }
}
