//! Reads the archives' tables, and puts them together as a volume.

use super::family::{self, Candidate};
use super::game_folder;
use super::inputs::Input;
use super::views::Views;
use super::{Options, Sources, Volume};
use crate::archive::{Archive, Paths};
use crate::base::error::{Error, Result, error};
use crate::base::text::counted;
use crate::base::threads;
use crate::formats::{self, FORMATS, Slot};
use crate::source::Source;
use crate::tree::{Layer, Numbering, Tree};

/// An archive whose table has been read.
struct Opened {
    input: Input,
    format: usize,
    archive: Archive,
    paths: Paths,
    priority: u64,
}

impl Volume {
    /// The merged tree of all the archives.
    pub fn open(sources: Sources, options: &Options) -> Result<Self> {
        let threads = sources.threads();
        let candidates = recognise(sources);
        let opened = threads::try_map(candidates, threads, |file| read_table(file, options))?;
        let mut opened: Vec<Opened> = opened.into_iter().flatten().collect();
        if options.no_merge {
            let mut stems = Numbering::default();
            for opened in &mut opened {
                opened.archive.under = Some(stems.claim(&opened.input.location.stem()));
            }
        } else {
            opened = in_load_order(opened);
        }
        Self::assemble(opened, options)
    }

    /// A volume for each archive, in which nothing is shadowed.
    pub fn open_each(sources: Sources, options: &Options) -> impl Iterator<Item = Result<Self>> {
        let candidates = recognise(sources).into_iter();
        let mut volumes = candidates.filter_map(|file| Self::open_one(file, options).transpose());
        let first = volumes.next().unwrap_or_else(|| Err(nothing_to_read()));
        std::iter::once(first).chain(volumes)
    }

    /// Gives `None` if the file is skipped.
    fn open_one(file: Candidate, options: &Options) -> Result<Option<Self>> {
        let Some(opened) = read_table(file, options)? else {
            return Ok(None);
        };
        Self::assemble(vec![opened], options).map(Some)
    }

    fn assemble(opened: Vec<Opened>, options: &Options) -> Result<Self> {
        let mut view_options = options.views.clone();
        let game_folders = opened.iter().filter_map(|it| it.input.game_folder.as_ref());
        view_options.game_folders = game_folders.map(|it| it.path.clone()).collect();
        view_options.game_folders.dedup();
        let built = threads::try_map(opened, threads::cores(), |opened| {
            build_layer(opened, options)
        })?;
        let mut archives = Vec::new();
        let mut layers = Vec::new();
        for (archive, layer) in built.into_iter().flatten() {
            log::info!(
                "{}: {}",
                archive.name,
                counted(archive.contents.members.len(), "member")
            );
            archives.push(archive);
            layers.push(layer);
        }
        if archives.is_empty() {
            return Err(nothing_to_read());
        }
        warn_of_renames(&archives, &layers);
        let (tree, rivals) = match options.keep_rivals {
            true => Tree::merge_with_rivals(&layers)?,
            false => (Tree::merge(&layers)?, Vec::new()),
        };
        Ok(Self {
            tree,
            rivals,
            is_remote: archives.iter().any(Archive::is_remote),
            archives,
            views: options.convert.then(|| Views::new(&view_options)),
            view_options,
            dependencies: FORMATS
                .iter()
                .filter_map(|format| format.dependencies())
                .collect(),
            prefetch: Default::default(),
        })
    }
}

/// Finds each file's format, and leaves out those that do not belong to their folder's game.
fn recognise(sources: Sources) -> Vec<Candidate> {
    let threads = sources.threads();
    let candidates = threads::map(sources.files, threads, |(input, source)| Candidate {
        format: formats::recognise(&source),
        input,
        source,
    });
    family::choose(candidates)
}

fn read_table(file: Candidate, options: &Options) -> Result<Option<Opened>> {
    let Candidate {
        input,
        source,
        format,
    } = file;
    let Some(format) = input.skip_or_fail(format, options)? else {
        return Ok(None);
    };
    let table = formats::read_as(format, &source, &options.read);
    let Some(table) = input.skip_or_fail(table, options)? else {
        return Ok(None);
    };
    for remote in table.contents.parts.iter().filter_map(Source::remote) {
        remote.table_was_read();
    }
    let (archive, paths) = Archive::new(source, table);
    if let Some(on_open) = options.on_open {
        on_open(&archive);
    }
    Ok(Some(Opened {
        input,
        format,
        archive,
        paths,
        priority: 0,
    }))
}

/// Puts the archives of each game's folder in the game's order. All others keep their places.
fn in_load_order(opened: Vec<Opened>) -> Vec<Opened> {
    let mut sorted: Vec<Opened> = Vec::new();
    for (folder, group) in game_folder::runs(opened, |opened| &opened.input.game_folder) {
        // Where a folder has several formats, the one that is last in `FORMATS` decides.
        let format = group.iter().map(|opened| opened.format).max();
        let archives: Vec<&Archive> = group.iter().map(|opened| &opened.archive).collect();
        let slots = match folder.zip(format) {
            Some((folder, format)) => FORMATS[format].load_order(&folder.path, &archives),
            None => Slot::in_order(0..group.len()),
        };

        let lowest_priority = sorted.last().map_or(0, |last| last.priority + 1);
        let mut unplaced: Vec<Option<Opened>> = group.into_iter().map(Some).collect();
        for slot in slots {
            if let Some(mut opened) = unplaced[slot.archive].take() {
                opened.priority = lowest_priority + slot.priority;
                opened.archive.under = slot.under;
                sorted.push(opened);
            }
        }
    }
    sorted
}

fn build_layer(opened: Opened, options: &Options) -> Result<Option<(Archive, Layer)>> {
    let layer = Layer::new(opened.paths, opened.archive.under.as_deref());
    let Some(mut layer) = opened.input.skip_or_fail(layer, options)? else {
        return Ok(None);
    };
    layer.priority = opened.priority;
    Ok(Some((opened.archive, layer)))
}

fn nothing_to_read() -> Error {
    error!(
        Unsupported,
        "none of the .pak files or other archives that were found can be read"
    )
}

fn warn_of_renames(archives: &[Archive], layers: &[Layer]) {
    let mut affected = archives
        .iter()
        .zip(layers)
        .filter(|(_, layer)| layer.renamed > 0);
    let Some((first, _)) = affected.next() else {
        return;
    };
    let others = match affected.count() {
        0 => String::new(),
        count => format!(" and {}", counted(count, "other archive")),
    };
    let files = counted(
        layers.iter().map(|layer| layer.renamed).sum::<u64>(),
        "file",
    );
    log::warn!(
        "{}{others}: {files} renamed, as in \"name (2).ext\", because names collide",
        first.name
    );
}
