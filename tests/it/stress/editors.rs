//! Editors that keep saving in a mount with `--changes`, each in all the ways that real ones do.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::samples::noise;
use crate::samples::pictures::{decode_png, encode_png};

/// `pack` takes a folder as it is once it has been still for a little longer than this.
const STALL: Duration = Duration::from_millis(40);

/// How the versions of a file differ. Each differs from the others throughout, so that a mix shows.
#[derive(Clone, Copy)]
pub enum Edit {
    Bytes,
    Pixels,
    /// Each copy of this text gets the version's number after it.
    Text(&'static str),
}

/// The numbers of versions. The first is 0.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub begun: u64,
    pub finished: u64,
    /// The last save that a busy machine held up while its file was missing, or not yet open.
    pub stalled: u64,
}

pub struct Editor {
    /// The file's path in the game.
    pub member: &'static str,
    path: PathBuf,
    edit: Edit,
    original: Vec<u8>,
    progress: Mutex<Progress>,
}

impl Editor {
    /// Opens a file, and saves its first version.
    pub fn open(path: PathBuf, member: &'static str, edit: Edit) -> Self {
        let editor = Self {
            member,
            original: fs::read(&path).unwrap(),
            path,
            edit,
            progress: Mutex::default(),
        };
        fs::write(&editor.path, editor.version(0)).unwrap();
        editor
    }

    pub fn progress(&self) -> Progress {
        *self.progress.lock().unwrap()
    }

    /// Whether what a mod shows says the same as a version.
    pub fn is_version(&self, shown: &[u8], number: u64) -> bool {
        let saved = self.version(number);
        match self.edit {
            Edit::Pixels => decode_png(shown) == decode_png(&saved),
            _ => shown == saved,
        }
    }

    fn version(&self, number: u64) -> Vec<u8> {
        match self.edit {
            // Versions in a row have one size, so that it does not tell them apart.
            Edit::Bytes => noise(number, 1_100_000 - (number as usize / 4 % 10) * 100_000),
            Edit::Pixels => {
                let (width, _, rgba) = decode_png(&self.original);
                encode_png(width, &noise(number, rgba.len()))
            }
            Edit::Text(text) => {
                let original = str::from_utf8(&self.original).unwrap();
                assert!(original.contains(text), "{}", self.member);
                original.replace(text, &format!("{text}{number}")).into()
            }
        }
    }

    /// Saves in bursts, between which a mod can be made.
    pub fn save_until(&self, deadline: Instant) {
        let mut random = Rng::with_seed(self.original.len() as u64);
        for number in (1..).take_while(|_| Instant::now() < deadline) {
            let bytes = self.version(number);
            self.progress.lock().unwrap().begun = number;
            self.save(&bytes, &mut random);
            self.progress.lock().unwrap().finished = number;
            assert!(fs::read(&self.path).unwrap() == bytes, "{}", self.member);
            if random.u8(..5) == 0 {
                let pause = Duration::from_millis(random.u64(..4000));
                thread::sleep(pause.min(deadline.saturating_duration_since(Instant::now())));
            }
        }
    }

    fn save(&self, bytes: &[u8], random: &mut Rng) {
        let path = &self.path;
        let spare = path.with_added_extension("tmp");
        match random.u8(..6) {
            0 => write(self.create_after(|| ()), bytes, random),
            1 => {
                let file = File::options().write(true).open(path).unwrap();
                write(file.try_clone().unwrap(), bytes, random);
                file.set_len(bytes.len() as u64).unwrap();
            }
            2 => {
                let file = self.create_after(|| fs::remove_file(path).unwrap());
                write(file, bytes, random);
            }
            3 => {
                let file = self.create_after(|| fs::rename(path, &spare).unwrap());
                write(file, bytes, random);
                fs::remove_file(&spare).unwrap();
            }
            way => {
                write(File::create(&spare).unwrap(), bytes, random);
                let spelling = if way == 4 { "tmp" } else { "TMP" };
                fs::rename(spare.with_extension(spelling), path).unwrap();
                assert!(!spare.exists(), "{}", spare.display());
            }
        }
    }

    fn create_after(&self, make_room: impl FnOnce()) -> File {
        let mut progress = self.progress.lock().unwrap();
        let start = Instant::now();
        make_room();
        let file = File::create(&self.path).unwrap();
        if start.elapsed() > STALL {
            progress.stalled = progress.begun;
        }
        file
    }
}

/// Sometimes stops halfway, as an editor does that is still compressing the rest.
fn write(mut file: File, bytes: &[u8], random: &mut Rng) {
    let (start, rest) = bytes.split_at(random.usize(..bytes.len()));
    file.write_all(start).unwrap();
    if random.u8(..5) == 0 {
        thread::sleep(Duration::from_millis(random.u64(..600)));
    }
    file.write_all(rest).unwrap();
}
