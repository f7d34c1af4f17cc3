//! Putting texts back into a `.locres`, and making one for a new culture.
//!
//! The game shows a translation only if it comes with the hash of the source text, and the JSON has
//! no source texts. So an old key keeps its hash, and a new one takes it from another culture's
//! file, `../*/NAME.locres`.

use bytes::Bytes;

use super::bounds;
use super::json::{Saved, Texts, mention};
use super::locres::Locres;
use super::locres_writer;
use crate::base::error::{Result, fail};
use crate::formats::converter::TakenBack;
use crate::formats::packing::{name, parent};
use crate::formats::{FileRange, Files};
use crate::tree::{Id, ROOT};

pub fn take_back_locres(files: &dyn Files, file: Id, saved: &[u8]) -> Result<TakenBack> {
    let saved = Saved::parse(saved)?;
    let texts = saved.texts();
    let bytes = bounds::read_whole(files, FileRange::whole(files, file))?;
    let old = Locres::parse(&bytes)?;
    if old.texts() == texts {
        return Ok(TakenBack::default());
    }
    let path = files.tree().path(file);
    let mut hashes = SourceHashes::lacking_in(&old, &texts);
    for culture in cultures_of(files, &path) {
        if !hashes.is_complete() {
            hashes.learn_from(&read_if_sound(files, culture)?);
        }
    }
    write(path, &old, &texts, &hashes)
}

/// The model is the culture that has the most of the saved keys, whose JSON was probably copied.
pub fn create_locres(files: &dyn Files, path: &str, saved: &[u8]) -> Result<TakenBack> {
    let saved = Saved::parse(saved)?;
    let texts = saved.texts();
    let mut hashes = SourceHashes::lacking_in(&Locres::default(), &texts);
    let mut best: Option<(usize, Bytes)> = None;
    for culture in cultures_of(files, path) {
        let bytes = read_if_sound(files, culture)?;
        if let Some(shared) = hashes.learn_from(&bytes)
            && best.as_ref().is_none_or(|(most, _)| shared > *most)
        {
            best = Some((shared, bytes));
        }
    }
    let Some((_, model)) = best else {
        let name = name(path);
        fail!(
            Unsupported,
            "a new language is made from another, but no folder beside this one has a {name}; \
             put it beside the folders of the game's languages, under their file's name"
        );
    };
    write(path.into(), &Locres::parse(&model)?, &texts, &hashes)
}

fn write(path: String, model: &Locres, texts: &Texts, hashes: &SourceHashes) -> Result<TakenBack> {
    let mut guessed = Vec::new();
    let bytes = locres_writer::write(model, texts, |namespace, key, text| {
        hashes.get(namespace, key).unwrap_or_else(|| {
            guessed.push(key);
            locres_writer::source_hash(text)
        })
    });
    bounds::check_size(bytes.len() as u64)?;
    let warning = mention(&guessed).map(|keys| {
        format!(
            "no other language has {keys}; the game uses such a text only if it equals the source \
             text in its assets"
        )
    });
    Ok(TakenBack {
        written: vec![(path, bytes.into())],
        warnings: Vec::from_iter(warning),
        ..TakenBack::default()
    })
}

/// The files with the name of `path`, in its folder and those beside it.
fn cultures_of(files: &dyn Files, path: &str) -> Vec<Id> {
    let tree = files.tree();
    let target = tree.find(ROOT, parent(parent(path)));
    let folders = target.into_iter().flat_map(|it| tree.children(it));
    let namesakes = folders.filter_map(|folder| tree.child(folder, name(path)));
    namesakes.filter(|&id| !tree.is_folder(id)).collect()
}

/// Damage to another culture's file is no reason to refuse an edit, so that gives no bytes.
fn read_if_sound(files: &dyn Files, file: Id) -> Result<Bytes> {
    match bounds::read_whole(files, FileRange::whole(files, file)) {
        Err(error) if error.is_permanent() => Ok(Bytes::new()),
        outcome => outcome,
    }
}

/// The source hashes of some keys, as far as they are known. They are sorted by namespace and key.
struct SourceHashes<'a>(Vec<((&'a str, &'a str), Option<u32>)>);

impl<'a> SourceHashes<'a> {
    fn lacking_in(old: &Locres, texts: &Texts<'a>) -> Self {
        let mut wanted = Vec::new();
        for (&namespace, entries) in texts {
            let new_keys = entries
                .keys()
                .filter(|key| old.entry(namespace, key).is_none());
            wanted.extend(new_keys.map(|&key| ((namespace, key), None)));
        }
        Self(wanted)
    }

    fn is_complete(&self) -> bool {
        self.0.iter().all(|(_, hash)| hash.is_some())
    }

    /// Tells how many of the keys a culture's file has, unless it cannot be parsed.
    fn learn_from(&mut self, bytes: &[u8]) -> Option<usize> {
        let culture = Locres::parse(bytes).ok()?;
        let mut shared = 0;
        for ((namespace, key), hash) in &mut self.0 {
            if let Some(entry) = culture.entry(namespace, key) {
                hash.get_or_insert(entry.source_hash);
                shared += 1;
            }
        }
        Some(shared)
    }

    fn get(&self, namespace: &str, key: &str) -> Option<u32> {
        let found = self
            .0
            .binary_search_by(|(name, _)| name.cmp(&(namespace, key)));
        self.0[found.ok()?].1
    }
}
