//! Takes seeded steps in a folder of changes and in a real folder, and compares the two after each.
//! Some steps are cut short between two system calls, as by a kill.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fastrand::Rng;
use nix::errno::Errno;

use super::contents::Update;
use super::disk::CALLS_LEFT;
use super::failure::{Failure, Result};
use super::naming::New;
use super::record::Game;
use super::store::{Changes, Modes};
use super::table::{Number, Place, TOP};
use crate::samples::quake;
use crate::samples::steps::{Folder, GAME, Step, Tree};
use crate::volume::{Argument, Kind, Options, Sources, Volume};

/// Does the kernel's part: it follows paths, and holds a file open.
struct Mount {
    changes: Changes,
    held: Option<Number>,
}

impl Mount {
    fn open(volume: &Arc<Volume>, top: &Path) -> Self {
        let modes = Modes {
            file: 0o644,
            folder: 0o755,
        };
        Self {
            changes: Changes::open(Arc::clone(volume), top, modes).unwrap(),
            held: None,
        }
    }

    fn find(&self, path: &str, kind: Kind) -> Result<Number> {
        let place = self.place(path)?;
        let found = self.changes.lookup(place.folder, &place.name)?;
        let (_, stat) = found
            .filter(|(_, stat)| stat.kind == kind)
            .ok_or(Errno::ENOENT)?;
        Ok(stat.number)
    }

    fn place(&self, path: &str) -> Result<Place> {
        Ok(match path.rsplit_once('/') {
            Some((folder, name)) => Place::new(self.find(folder, Kind::Folder)?, name),
            None => Place::new(TOP, path),
        })
    }

    fn take(&mut self, step: &Step) -> Result<()> {
        let changes = &self.changes;
        let file = |path| self.find(path, Kind::File);
        let create = |path, new| changes.create(&self.place(path)?, &new).map(drop);
        match step {
            Step::Create(path) => create(path, New::File { mode: 0o644 }),
            Step::Write(path, offset, bytes) => changes.write(file(path)?, *offset, bytes),
            Step::Truncate(path, len) => {
                let update = Update {
                    size: Some(*len),
                    ..Update::default()
                };
                changes.update(file(path)?, &update)
            }
            Step::Remove(path) => changes.remove_file(&self.place(path)?),
            Step::MakeFolder(path) => create(path, New::Folder { mode: 0o755 }),
            Step::RemoveFolder(path) => changes.remove_folder(&self.place(path)?),
            Step::Rename(from, to) => changes.rename(&self.place(from)?, &self.place(to)?, true),
            Step::Link(path, name) => create(name, New::HardLink { file: file(path)? }),
            Step::Hold(path) => {
                self.held = Some(file(path)?);
                Ok(())
            }
            Step::WriteHeld(offset, bytes) => match self.held {
                Some(held) => changes.write(held, *offset, bytes),
                None => Ok(()),
            },
        }
    }

    fn bytes(&self, file: Number) -> Vec<u8> {
        let size = self.changes.stat(file).unwrap().size;
        match self.changes.unchanged(file) {
            Some(item) => self.changes.volume.read(item, 0, size).unwrap().concat(),
            None => self.changes.read(file, 0, size as usize).unwrap(),
        }
    }

    /// Lists two names at a time, so that every listing has to go on from a position.
    fn tree(&self) -> Tree {
        let mut tree = Tree::new();
        let mut pending = vec![(String::new(), TOP, 0)];
        while let Some((prefix, folder, position)) = pending.pop() {
            let listed = self.changes.list(folder, position, 2).unwrap();
            pending.extend(
                listed
                    .last()
                    .map(|last| (prefix.clone(), folder, last.next)),
            );
            for child in listed {
                let path = prefix.clone() + &child.name.to_lowercase();
                let (number, kind) = (child.stat.number, child.stat.kind);
                assert_eq!(self.find(&path, kind).unwrap(), number);
                if kind == Kind::Folder {
                    pending.push((format!("{path}/"), number, 0));
                }
                let bytes = (kind == Kind::File).then(|| self.bytes(number));
                assert!(tree.insert(path, bytes).is_none());
            }
        }
        tree
    }
}

struct Model {
    volume: Arc<Volume>,
    top: PathBuf,
    mount: Mount,
    real: Folder,
    kills: usize,
}

impl Model {
    fn new(home: &Path) -> Self {
        let archive = home.join("game.pak");
        fs::write(&archive, quake(&GAME.map(|path| (path, path)))).unwrap();
        let options = Options::default();
        let arguments = [Argument::parse(archive.as_os_str()).unwrap()];
        let sources = Sources::open(&arguments, &options).unwrap();
        let volume = Arc::new(Volume::open(sources, &options).unwrap());
        let top = home.join("changes");
        fs::create_dir(&top).unwrap();
        Self {
            mount: Mount::open(&volume, &top),
            real: Folder::real(&home.join("real")),
            volume,
            top,
            kills: 0,
        }
    }

    fn mount_again(&mut self) {
        self.mount = Mount::open(&self.volume, &self.top);
        self.real.held = None;
    }

    /// Takes a step, with a kill after `calls` system calls. Gives whether the step is done.
    fn take(&mut self, step: &Step, calls: u64) -> bool {
        CALLS_LEFT.set(calls);
        let outcome = self.mount.take(step);
        let is_killed = CALLS_LEFT.replace(u64::MAX) == 0;
        if is_killed {
            self.kills += 1;
            let held = self.real.held.take();
            self.mount_again();
            if outcome.is_err() && self.mount.tree() == self.real.tree() {
                return false;
            }
            self.real.held = held;
            self.real.take(step).unwrap();
            self.real.held = None;
            return true;
        }
        let is_between_disks = matches!(
            &outcome,
            Err(Failure::System(cause)) if cause.raw_os_error() == Some(libc::EXDEV)
        );
        if !is_between_disks {
            let expected = self.real.take(step);
            assert_eq!(outcome.is_ok(), expected.is_ok(), "{step:?}: {outcome:?}");
        }
        true
    }

    /// Mounts again, perhaps with a kill while the record is being written.
    fn restart(&mut self, calls: u64) {
        self.mount_again();
        CALLS_LEFT.set(calls);
        self.mount.changes.begin(Game::default());
        CALLS_LEFT.set(u64::MAX);
        self.mount_again();
    }
}

#[test]
fn a_folder_of_changes_equals_a_real_one_after_every_step_and_every_kill() {
    let mut kills = 0;
    for seed in 0..40 {
        let home = tempfile::tempdir().unwrap();
        let mut model = Model::new(home.path());
        let mut random = Rng::with_seed(seed);
        let mut expected = model.real.tree();
        for number in 0..80 {
            let step = Step::random(&mut random, &expected);
            // In every other run nothing is killed, so that the table in memory grows old.
            let mut calls = || match seed % 2 == 0 && random.bool() {
                true => random.u64(1..8),
                false => u64::MAX,
            };
            while !model.take(&step, calls()) {}
            if number % 32 == 31 {
                model.restart(random.u64(..8));
            }
            expected = model.real.tree();
            assert_eq!(model.mount.tree(), expected, "seed {seed}: {step:?}");
            let held = model.mount.held.map(|file| model.mount.bytes(file));
            assert_eq!(held, model.real.held_bytes(), "seed {seed}: {step:?}");
        }
        kills += model.kills;
    }
    assert!(kills > 100, "{kills}");
}
