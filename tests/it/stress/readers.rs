//! 64 readers on every format and on views: from disk, from a server, and beside editors and `pack`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use nix::unistd::Pid;

use super::games::Game;
use super::{MEMORY_CAP, amount, archives, assets};
use crate::harness::nginx::Nginx;
use crate::harness::{Files, World, forget_pages, has_programs, private_memory};
use crate::samples::unreal::KEY;

const READERS: u64 = 64;
/// So many of them take the files in turn, which sets off reading ahead.
const READERS_IN_TURN: u64 = 4;
/// A run of this many seconds has more data than the daemons can keep.
const LONG_RUN: u64 = 60;
/// In a run of this many seconds, their caches are full by the second fifth, so memory must then stay level.
const SETTLED_RUN: u64 = 300;

struct Expected {
    path: PathBuf,
    bytes: Vec<u8>,
    files_in_its_folder: usize,
}

#[derive(Default)]
struct Tally {
    operations: usize,
    bytes: usize,
}

#[test]
fn readers_editors_and_pack_get_only_right_bytes_in_bounded_memory() {
    if !has_programs(&["nginx"]) {
        return;
    }
    let seconds = amount("PAKFS_STRESS_SECONDS", 4);
    let is_long = seconds >= LONG_RUN;
    let side = if is_long { 2048 } else { 256 };
    let w = World::alone();
    let mut files = archives::write_all(&w, if is_long { 1_500_000 } else { 150_000 });
    files.extend(assets::write(&w, side));
    let games = Game::mount_all(&w, side / 8, &mut files);
    let nginx = Nginx::start(&w);
    mount_archives(&w, &nginx.url);
    let daemons = Vec::from_iter(w.mounts().iter().map(|point| w.daemon(point)));
    let expected = expect_under(&w.path("mounted"), files);

    let period = Duration::from_secs(seconds);
    let deadline = Instant::now() + period;
    let (mut packs, mut refusals) = (0, 0);
    let (tallies, peaks) = thread::scope(|scope| {
        let expected = &expected;
        let start_reader = |seed| scope.spawn(move || read_until(deadline, expected, seed));
        let readers: Vec<_> = (0..READERS).map(start_reader).collect();
        for editor in games.iter().flat_map(|game| &game.editors) {
            scope.spawn(move || editor.save_until(deadline));
        }
        let peaks = scope.spawn(|| [(); 5].map(|()| peak_memory(&daemons, period / 5)));
        let turns = games.iter().cycle();
        for game in turns.take_while(|_| Instant::now() < deadline) {
            match game.pack(&w) {
                true => packs += 1,
                false => refusals += 1,
            }
        }
        let tallies = readers.into_iter().map(|reader| reader.join().unwrap());
        (Vec::from_iter(tallies), peaks.join().unwrap())
    });

    let operations: usize = tallies.iter().map(|tally| tally.operations).sum();
    let mebibytes = tallies.iter().map(|tally| tally.bytes).sum::<usize>() >> 20;
    let editors = games.iter().flat_map(|game| &game.editors);
    let saves: u64 = editors.map(|editor| editor.progress().finished).sum();
    let summary = format!(
        "\n{operations} operations, {mebibytes} MiB checked; {saves} saves, {packs} mods checked, {refusals} refused; \
         peak MiB of the largest daemon in each fifth of {seconds} s: {peaks:?}\n"
    );
    io::stderr().write_all(summary.as_bytes()).unwrap();
    assert!(operations > READERS as usize);
    assert!(!is_long || packs > 0, "no mod was made while editors saved");
    assert!(
        seconds < SETTLED_RUN || peaks[4] <= peaks[1] + peaks[1] / 5,
        "memory keeps growing"
    );

    w.run("pakfs unmount mounted/games/*").ok();
    for game in &games {
        assert!(game.pack(&w), "the last saves are refused");
    }
}

fn mount_archives(w: &World, url: &str) {
    let options = format!("--no-merge --convert --verify --key {KEY} --cache-size 20M");
    w.run(&format!(
        "set -e; ulimit -d {MEMORY_CAP}
         pakfs mount $(ls local/*.pak local/*.utoc | grep -v _1.pak) mounted/local {options}
         pakfs mount {url}/{{unreal.pak,iostore.utoc,zip.pak}} mounted/www {options}"
    ))
    .ok();
}

fn expect_under(top: &Path, files: Files) -> Vec<Expected> {
    let paths: Vec<PathBuf> = files.keys().map(|path| top.join(path)).collect();
    let expect = |(path, bytes): (&PathBuf, Vec<u8>)| Expected {
        path: path.clone(),
        bytes,
        files_in_its_folder: paths
            .iter()
            .filter(|other| other.parent() == path.parent())
            .count(),
    };
    paths.iter().zip(files.into_values()).map(expect).collect()
}

/// Watches for a while, and gives the most MiB that one daemon had.
fn peak_memory(daemons: &[Pid], period: Duration) -> u64 {
    let end = Instant::now() + period;
    let mut peak = 0;
    while Instant::now() < end {
        for &daemon in daemons {
            peak = peak.max(private_memory(daemon) >> 10);
        }
        thread::sleep(Duration::from_millis(100));
    }
    // Root can make the kernel drop names and inodes too, and not only pages.
    let _ = fs::write("/proc/sys/vm/drop_caches", "2");
    peak
}

fn read_until(deadline: Instant, files: &[Expected], seed: u64) -> Tally {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut tally = Tally::default();
    let mut index = random.usize(..files.len());
    while Instant::now() < deadline {
        index = if seed < READERS_IN_TURN {
            (index + 1) % files.len()
        } else {
            random.usize(..files.len())
        };
        match check(&files[index], &mut random) {
            Ok(bytes) => tally.bytes += bytes,
            Err(error) => panic!("{}: {error}", files[index].path.display()),
        }
        tally.operations += 1;
    }
    tally
}

/// Does one thing with a file, and gives the number of bytes that it checked.
fn check(expected: &Expected, random: &mut fastrand::Rng) -> io::Result<usize> {
    let Expected { path, bytes, .. } = expected;
    let file = File::open(path)?;
    let start = random.usize(..bytes.len());
    let len = random.usize(..=bytes.len() - start).min(300_000);
    let part = &bytes[start..start + len];
    let (is_right, checked) = match random.u8(..4) {
        0 => (fs::read(path)? == *bytes, bytes.len()),
        1 => {
            let mut read = vec![0; len];
            file.read_exact_at(&mut read, start as u64)?;
            (read == part, len)
        }
        2 => {
            // SAFETY: nothing changes the files that the readers use.
            let mapped = unsafe { memmap2::Mmap::map(&file) }?;
            (mapped[start..].starts_with(part), len)
        }
        _ => (is_listed_rightly(expected)?, 0),
    };
    assert!(is_right, "{} is wrong", path.display());
    if random.bool() {
        forget_pages(&file);
    }
    Ok(checked)
}

fn is_listed_rightly(expected: &Expected) -> io::Result<bool> {
    let mut files = 0;
    let mut size = None;
    for entry in fs::read_dir(expected.path.parent().unwrap())? {
        let entry = entry?;
        files += usize::from(entry.file_type()?.is_file());
        if entry.path() == expected.path {
            size = Some(entry.metadata()?.len());
        }
    }
    Ok(files == expected.files_in_its_folder && size == Some(expected.bytes.len() as u64))
}
