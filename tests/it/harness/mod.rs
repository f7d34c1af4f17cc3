//! A home folder of its own for each test, and the program to run in it.

mod needs;
pub mod nginx;
mod process;
pub mod server;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{PoisonError, RwLock};
use std::time::{Duration, Instant};
use std::{env, thread};

use nix::fcntl::{PosixFadviseAdvice, posix_fadvise};
use nix::unistd::Pid;
use serde_json::Value;

pub use needs::{setting, skip};
pub use process::{Ran, Running, has_ended, private_memory};

/// Contents by path.
pub type Files = BTreeMap<String, Vec<u8>>;

/// A new mount namespace copies every mount, and keeps other tests' daemons from ending. And
/// `pakfs status` probes every mount, which makes it busy for a bare `umount`.
static MOUNT_TABLE: RwLock<()> = RwLock::new(());

pub struct World {
    pub home: PathBuf,
    pub env: Vec<(&'static str, String)>,
    _folder: tempfile::TempDir,
    /// A lock on `MOUNT_TABLE`, shared or exclusive.
    _turn: Box<dyn std::any::Any>,
}

pub fn program() -> PathBuf {
    env::var_os("PAKFS_PROGRAM").map_or(env!("CARGO_BIN_EXE_pakfs").into(), PathBuf::from)
}

impl World {
    pub fn new() -> Self {
        Self::holding(Box::new(
            MOUNT_TABLE.read().unwrap_or_else(PoisonError::into_inner),
        ))
    }

    /// For a test beside which no other may run.
    pub fn alone() -> Self {
        Self::holding(Box::new(
            MOUNT_TABLE.write().unwrap_or_else(PoisonError::into_inner),
        ))
    }

    fn holding(turn: Box<dyn std::any::Any>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            home: folder.path().canonicalize().unwrap(),
            env: Vec::new(),
            _folder: folder,
            _turn: turn,
        }
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.home.join(path)
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        self.write_at(path, 0, bytes);
    }

    /// Leaves a hole before `offset`.
    pub fn write_at(&self, path: &str, offset: u64, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        let file = File::options()
            .create(true)
            .write(true)
            .truncate(offset == 0)
            .open(self.path(path))
            .unwrap();
        file.write_all_at(bytes.as_ref(), offset).unwrap();
    }

    pub fn write_tree(&self, folder: &str, files: &Files) {
        fs::create_dir_all(self.path(folder)).unwrap();
        for (path, bytes) in files {
            self.write(&format!("{folder}/{path}"), bytes);
        }
    }

    pub fn tree(&self, folder: &str) -> Files {
        tree(&self.path(folder))
    }

    /// A shell command line, in which `pakfs` is the program under test.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new("bash");
        let path = format!(
            "{}:{}:{}:/usr/sbin",
            self.path("bin").display(),
            program().parent().unwrap().display(),
            env::var("PATH").unwrap()
        );
        command
            .args(["--norc", "-o", "pipefail", "-c", line])
            .current_dir(&self.home)
            .stdin(Stdio::null())
            .env_clear();
        command
            .env("HOME", &self.home)
            .env("PATH", path)
            .env("LANG", "C.UTF-8")
            .envs(self.env.iter().cloned());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran {
            line: line.into(),
            output: self.command(line).output().unwrap(),
        }
    }

    pub fn spawn(&self, line: &str) -> Running {
        Running(
            self.command(&format!("exec {line}"))
                .stdout(Stdio::null())
                .process_group(0)
                .spawn()
                .unwrap(),
        )
    }

    #[track_caller]
    pub fn mount(&self, arguments: &str) -> PathBuf {
        self.run(&format!("pakfs mount {arguments}"))
            .ok()
            .strip_suffix('\n')
            .unwrap()
            .into()
    }

    /// The files that a mount shows, which is then unmounted.
    #[track_caller]
    pub fn mounted(&self, arguments: &str) -> Files {
        let point = self.mount(arguments);
        let files = tree(&point);
        self.run(&format!("pakfs unmount '{}'", point.display()))
            .ok();
        files
    }

    /// Checks that a mount fails with `cause`, and leaves nothing behind.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, cause: &str) {
        self.run(&format!("pakfs mount {arguments}")).fails(cause);
        assert_eq!(self.mounts(), Vec::<PathBuf>::new());
        assert!(!self.path("Paks").exists());
    }

    pub fn status(&self) -> Vec<Value> {
        let own = |mount: &Value| {
            Path::new(mount["mountpoint"].as_str().unwrap()).starts_with(&self.home)
        };
        self.run("pakfs status --json")
            .json()
            .into_iter()
            .filter(own)
            .collect()
    }

    pub fn daemon(&self, point: &Path) -> Pid {
        let mount = self
            .status()
            .into_iter()
            .find(|mount| mount["mountpoint"] == point.to_str().unwrap());
        Pid::from_raw(mount.unwrap()["pid"].as_i64().unwrap() as i32)
    }

    /// What the kernel has mounted under this home.
    pub fn mounts(&self) -> Vec<PathBuf> {
        let table = String::from_utf8_lossy(&fs::read("/proc/self/mounts").unwrap()).into_owned();
        let points = table
            .lines()
            .map(|line| PathBuf::from(line.split(' ').nth(1).unwrap().replace("\\040", " ")));
        points
            .filter(|point| point.starts_with(&self.home))
            .collect()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        for point in self.mounts().iter().rev() {
            let _ = Command::new("fusermount3").arg("-uz").arg(point).status();
        }
    }
}

pub fn files(pairs: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Files {
    pairs
        .iter()
        .map(|(path, bytes)| (path.as_ref().into(), bytes.as_ref().into()))
        .collect()
}

#[track_caller]
pub fn tree(folder: &Path) -> Files {
    let mut files = Files::new();
    for entry in walkdir::WalkDir::new(folder) {
        let entry = entry.unwrap();
        if !entry.file_type().is_dir() {
            let path = entry.path().strip_prefix(folder).unwrap();
            let bytes = fs::read(entry.path()).unwrap();
            files.insert(path.to_str().unwrap().into(), bytes);
        }
    }
    files
}

pub fn read_at(path: impl AsRef<Path>, offset: u64, len: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; len];
    let read = File::open(path)?.read_at(&mut bytes, offset)?;
    bytes.truncate(read);
    Ok(bytes)
}

/// Makes the next read of a file reach the daemon.
pub fn forget_pages(file: &File) {
    posix_fadvise(file, 0, 0, PosixFadviseAdvice::POSIX_FADV_DONTNEED).unwrap();
}

pub fn errno<T>(result: io::Result<T>) -> Option<i32> {
    result.err()?.raw_os_error()
}

/// Waits for a condition. The deadline only ends a test that has hung.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// Whether all of `programs` are installed. If not, this calls [`skip`], and the test should return.
#[track_caller]
#[must_use]
pub fn has_programs(programs: &[&str]) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut folders: Vec<PathBuf> = env::split_paths(&path).collect();
    folders.push("/usr/sbin".into());
    for program in programs {
        if !folders.iter().any(|folder| folder.join(program).is_file()) {
            skip(&format!("{program} is not installed"));
            return false;
        }
    }
    true
}
