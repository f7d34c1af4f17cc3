//! Seeded steps of a user in a folder. A real folder takes the same steps, to say what is right.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use fastrand::Rng;

/// The game's files, each of which holds its own path.
pub const GAME: [&str; 6] = ["A/a", "A/B", "A/c/A", "b/C/b/a", "C", "d"];

/// What is under each path, in lower case. A folder has `None`.
pub type Tree = BTreeMap<String, Option<Vec<u8>>>;

/// Each step changes the folder with one system call at most.
#[derive(Debug)]
pub enum Step {
    Create(String),
    Write(String, u64, Vec<u8>),
    Truncate(String, u64),
    Remove(String),
    MakeFolder(String),
    RemoveFolder(String),
    Rename(String, String),
    Link(String, String),
    /// Opens a file, and holds it whatever becomes of its name.
    Hold(String),
    WriteHeld(u64, Vec<u8>),
}

impl Step {
    /// Picks a step that is likely to fit `tree`, with its paths in any case of letters.
    pub fn random(random: &mut Rng, tree: &Tree) -> Self {
        let file = any_case(&pick(random, tree, Option::is_some), random);
        let folder = any_case(&pick(random, tree, Option::is_none), random);
        let parent = match random.u8(..3) {
            0 => String::new(),
            _ => pick(random, tree, Option::is_none) + "/",
        };
        let name = any_case(&format!("{parent}{}", random.char('a'..='d')), random);
        let offset = random.u64(..12);
        let bytes = super::noise(random.u64(..), random.usize(1..8));
        match random.u8(..20) {
            0..2 => Self::Create(name),
            2 => Self::Write(file, offset, bytes),
            3 => Self::Truncate(file, offset),
            4..7 => Self::Remove(file),
            7..9 => Self::MakeFolder(name),
            9..12 => Self::RemoveFolder(folder),
            12..15 => Self::Rename(file, name),
            15 => Self::Rename(folder, name),
            16 => Self::Link(file, name),
            17 => Self::Hold(file),
            _ => Self::WriteHeld(offset, bytes),
        }
    }
}

fn pick(random: &mut Rng, tree: &Tree, is_wanted: fn(&Option<Vec<u8>>) -> bool) -> String {
    let wanted: Vec<_> = tree.iter().filter(|(_, bytes)| is_wanted(bytes)).collect();
    let choice = random.choice(wanted);
    choice.map_or("a".into(), |(path, _)| path.clone())
}

fn any_case(path: &str, random: &mut Rng) -> String {
    let respell = |letter: char| match random.bool() {
        true => letter.to_ascii_uppercase(),
        false => letter,
    };
    path.chars().map(respell).collect()
}

/// A real folder or a mount, with the file that is held open in it.
pub struct Folder {
    top: PathBuf,
    /// A real folder minds the case, so it gets every path in lower case.
    is_real: bool,
    pub held: Option<File>,
}

impl Folder {
    /// Makes a real folder with the game's files.
    pub fn real(top: &Path) -> Self {
        for path in GAME {
            let file = top.join(path.to_lowercase());
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, path).unwrap();
        }
        Self {
            is_real: true,
            ..Self::mounted(top)
        }
    }

    pub fn mounted(top: &Path) -> Self {
        Self {
            top: top.to_owned(),
            is_real: false,
            held: None,
        }
    }

    pub fn take(&mut self, step: &Step) -> io::Result<()> {
        let at = |path: &str| match self.is_real {
            true => self.top.join(path.to_lowercase()),
            false => self.top.join(path),
        };
        let open = |path| File::options().read(true).write(true).open(at(path));
        match step {
            Step::Create(path) => File::create_new(at(path)).map(drop),
            Step::Write(path, offset, bytes) => open(path)?.write_all_at(bytes, *offset),
            Step::Truncate(path, len) => open(path)?.set_len(*len),
            Step::Remove(path) => fs::remove_file(at(path)),
            Step::MakeFolder(path) => fs::create_dir(at(path)),
            Step::RemoveFolder(path) => fs::remove_dir(at(path)),
            Step::Rename(from, to) => fs::rename(at(from), at(to)),
            Step::Link(file, name) => fs::hard_link(at(file), at(name)),
            Step::Hold(path) => {
                self.held = Some(open(path)?);
                Ok(())
            }
            Step::WriteHeld(offset, bytes) => match &self.held {
                Some(file) => file.write_all_at(bytes, *offset),
                None => Ok(()),
            },
        }
    }

    pub fn tree(&self) -> Tree {
        let mut tree = Tree::new();
        for entry in walkdir::WalkDir::new(&self.top).min_depth(1) {
            let entry = entry.unwrap();
            let path = entry.path().strip_prefix(&self.top).unwrap();
            let is_file = entry.file_type().is_file();
            let bytes = is_file.then(|| fs::read(entry.path()).unwrap());
            let twin = tree.insert(path.to_str().unwrap().to_lowercase(), bytes);
            assert!(twin.is_none(), "{} is listed twice", path.display());
        }
        tree
    }

    pub fn held_bytes(&self) -> Option<Vec<u8>> {
        let file = self.held.as_ref()?;
        let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
        file.read_exact_at(&mut bytes, 0).unwrap();
        Some(bytes)
    }
}
