//! From the ARCHIVE arguments to open files: folders are searched, lists read and URLs probed.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use super::game_folder::GameFolder;
use super::{Options, games, list};
use crate::base::error::{Kind, Origin, Result};
use crate::base::{text, threads};
use crate::formats::{self, FORMATS};
use crate::source::remote::{Network, SIDE_BY_SIDE};
use crate::source::{Location, Source};

/// One ARCHIVE on a command line.
#[derive(Clone)]
pub struct Argument {
    pub location: Location,
    pub is_list: bool,
}

impl Argument {
    pub fn parse(text: &OsStr) -> Result<Self> {
        // A file whose name merely looks like this is still that file.
        if let Some(name) = text.to_str().and_then(|text| text.strip_prefix("steam:"))
            && !Path::new(text).exists()
        {
            return Ok(Self {
                location: Location::Path(games::folder_of(name)?),
                is_list: false,
            });
        }
        let list = text.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes);
        Ok(Self {
            location: Location::parse(list.unwrap_or(text))?,
            is_list: list.is_some(),
        })
    }

    /// The same argument, in a form that holds in any working folder.
    pub fn absolute(&self) -> String {
        let prefix = if self.is_list { "@" } else { "" };
        format!("{prefix}{}", self.location.absolute())
    }
}

/// A file that should be an archive.
#[derive(Clone)]
pub(super) struct Input {
    pub location: Location,
    /// The folder in which the file was found, if the user did not name the file itself.
    pub game_folder: Option<GameFolder>,
}

impl Input {
    /// Turns a failure into a warning and `None`, if the other archives can do without this one.
    pub fn skip_or_fail<T>(&self, outcome: Result<T>, options: &Options) -> Result<Option<T>> {
        let error = match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(error) => error.about(self.location.shown()),
        };
        if self.game_folder.is_none() {
            let is_text_file = text::strip_suffix(&self.location.file_name(), ".txt").is_some();
            if is_text_file && error.is_permanent() {
                return Err(error.with_origin(Origin::TextFile));
            }
            return Err(error);
        }
        // A lack of resources is not this archive's fault, and all later ones would be skipped too.
        let may_skip = options.may_skip && error.kind != Kind::OutOfResources;
        if error.kind == Kind::Foreign || (may_skip && options.skips(&error)) {
            log::warn!("skipping {error}");
            return Ok(None);
        }
        Err(if may_skip {
            error.with_origin(Origin::GameFolder)
        } else {
            error
        })
    }

    /// The files with tables that this one stands for.
    fn open(&self, network: &Arc<Network>) -> Result<Vec<Source>> {
        let mut source = Source::open(&self.location, network)?;
        let main_file = main_file_of(&source)?;
        if self.game_folder.is_some() {
            // The search of the folder finds main files and companions by itself.
            return Ok(Vec::from_iter(main_file.is_none().then_some(source)));
        }
        source = main_file.unwrap_or(source);
        let mut sources = vec![source.clone()];
        match formats::recognise(&source) {
            Ok(format) => sources.extend(FORMATS[format].companions(&source)?),
            // The fault is reported later, when the table is read.
            Err(fault) if fault.is_permanent() => {}
            Err(error) => return Err(error),
        }
        Ok(sources)
    }
}

/// Every archive of a command, open but not yet read.
pub struct Sources {
    pub(super) files: Vec<(Input, Source)>,
    pub network: Arc<Network>,
}

impl Sources {
    pub fn open(arguments: &[Argument], options: &Options) -> Result<Self> {
        let network = Arc::new(Network::new(options.network));
        let inputs = expand(arguments, &network, options)?;
        let is_remote = inputs.iter().any(|input| input.location.path().is_none());
        let threads = if is_remote { SIDE_BY_SIDE } else { 1 };
        let opened = threads::try_map(&inputs, threads, |input| {
            input.skip_or_fail(input.open(&network), options)
        })?;

        // An archive that only comes with another is taken once, and not at all if it is named too.
        let named = inputs.iter().filter(|input| input.game_folder.is_none());
        let mut taken: HashSet<String> = named.map(|input| input.location.absolute()).collect();
        let mut files = Vec::new();
        for (input, sources) in inputs.into_iter().zip(opened) {
            for source in sources.unwrap_or_default() {
                let is_the_input = source.location.shown() == input.location.shown();
                if is_the_input || taken.insert(source.location.absolute()) {
                    let input = Input {
                        location: source.location.clone(),
                        ..input.clone()
                    };
                    files.push((input, source));
                }
            }
        }
        Ok(Self { files, network })
    }

    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        self.files.iter().map(|(input, _)| &input.location)
    }

    /// How many of the archives to read at once.
    pub(super) fn threads(&self) -> usize {
        let is_remote = self.locations().any(|location| location.path().is_none());
        if is_remote {
            SIDE_BY_SIDE
        } else {
            threads::cores()
        }
    }

    /// Whether there is no archive but these.
    pub fn are_all_among(&self, locations: &[Location]) -> bool {
        let wanted: Vec<String> = locations.iter().map(Location::absolute).collect();
        self.locations().all(|it| wanted.contains(&it.absolute()))
    }

    /// Leaves out some archives, and gives them by themselves.
    pub fn take_out(&mut self, locations: &[Location]) -> Self {
        let wanted: Vec<String> = locations.iter().map(Location::absolute).collect();
        let is_wanted =
            |(input, _): &mut (Input, Source)| wanted.contains(&input.location.absolute());
        Self {
            files: self.files.extract_if(.., is_wanted).collect(),
            network: Arc::clone(&self.network),
        }
    }

    /// A text that differs unless these are the same, unchanged archives in the same order.
    pub fn fingerprint(&self) -> String {
        let mut facts = Vec::new();
        for (input, source) in &self.files {
            facts.push((
                input.location.absolute(),
                input.game_folder.is_some(),
                source.identity(),
            ));
        }
        text::fingerprint(format!("{facts:?}"))
    }
}

/// Replaces each list and each folder by the files that it stands for.
fn expand(arguments: &[Argument], network: &Network, options: &Options) -> Result<Vec<Input>> {
    let mut locations = Vec::new();
    for Argument { location, is_list } in arguments {
        if *is_list {
            let listed = list::read(location, network);
            locations.extend(listed.map_err(|error| error.about(location.shown()))?);
        } else {
            locations.push(location.clone());
        }
    }
    let mut inputs = Vec::new();
    for (position, location) in locations.into_iter().enumerate() {
        match location {
            Location::Path(path) if path.is_dir() => {
                let folder = GameFolder { position, path };
                inputs.extend(folder.search(options)?.into_iter().map(|path| Input {
                    location: Location::Path(path),
                    game_folder: Some(folder.clone()),
                }));
            }
            location => inputs.push(Input {
                location,
                game_folder: None,
            }),
        }
    }
    Ok(inputs)
}

fn main_file_of(source: &Source) -> Result<Option<Source>> {
    for format in FORMATS {
        if let Some(main_file) = format.main_file(source)? {
            return Ok(Some(main_file));
        }
    }
    Ok(None)
}
