//! Readers that share the decoding of blocks.

use std::fs;

use nix::sys::signal::Signal;

use crate::harness::{Running, World, eventually, skip};
use crate::samples::iostore::Container;
use crate::samples::unreal::Pak;
use crate::samples::zip::{DEFLATE, zip};
use crate::samples::{noise, quake};

/// More than the daemon has threads for requests, on any machine.
const MEMBERS: usize = 17;
const BLOCK: usize = 640 << 10;
const PAGE: usize = 4096;

fn bytes_read(process: &Running) -> usize {
    let counts = fs::read_to_string(format!("/proc/{}/io", process.pid())).unwrap();
    counts
        .lines()
        .find_map(|line| line.strip_prefix("rchar: ")?.parse().ok())
        .unwrap()
}

/// The archive lies in another mount, so stopping that daemon makes a decode as slow as we like.
#[test]
fn a_slow_block_is_decoded_once_and_holds_up_only_its_own_readers() {
    let w = World::new();
    let mut members: Vec<_> = (0..MEMBERS)
        .map(|number| (number.to_string(), noise(number as u64, BLOCK)))
        .collect();
    members.extend([
        ("gap".into(), noise(98, BLOCK)),
        ("quick".into(), noise(99, PAGE)),
    ]);
    let pak = Pak {
        block_size: BLOCK,
        ..Pak::new(11, "Zlib", &members)
    }
    .build();
    w.write("disk.pak", quake(&[("a.pak", &pak)]));
    let disk = w.spawn("pakfs mount -f disk.pak disk");
    eventually("the disk is mounted", || w.path("disk/a.pak").exists());
    let daemon = w.spawn("env RUST_LOG=fuser=debug pakfs mount -f disk/a.pak m 2>log");
    eventually("the archive is mounted", || w.path("m/quick").exists());
    // Direct reads always reach the daemon, and this one leaves the member in its cache.
    let read = |name: &str, page: usize| {
        w.spawn(&format!("dd if=m/{name} of=read-{name}-{page} iflag=direct bs={PAGE} skip={page} count=1 status=none"))
    };
    assert_eq!(read("quick", 0).exit_code(), Some(0));

    disk.signal(Signal::SIGSTOP);
    let before = bytes_read(&daemon);
    let pages = || (0..MEMBERS).flat_map(|number| [1, 50, 100].map(|page| (number, page)));
    let mut readers: Vec<_> = pages()
        .map(|(number, page)| read(&number.to_string(), page))
        .collect();
    // If the test fails, this must be dropped first, or the readers could not end.
    let disk = disk;
    let requests = || {
        fs::read_to_string(w.path("log"))
            .unwrap()
            .matches(" READ ")
            .count()
    };
    eventually("every reader has asked", || requests() > readers.len());
    assert_eq!(read("quick", 0).exit_code(), Some(0));
    assert!(
        readers
            .iter_mut()
            .filter_map(|reader| reader.0.try_wait().unwrap())
            .count()
            < MEMBERS
    );

    disk.signal(Signal::SIGCONT);
    for ((number, page), reader) in pages().zip(&mut readers) {
        assert_eq!(reader.exit_code(), Some(0));
        assert!(
            fs::read(w.path(format!("read-{number}-{page}"))).unwrap()
                == members[number].1[page * PAGE..][..PAGE]
        );
    }
    // A member is read once for its hash, and once to be decoded. The unread gap leaves room for
    // the requests' own bytes.
    assert!(bytes_read(&daemon) - before < 2 * pak.len());
}

/// The bytes that the daemon reads from the archive show what it decodes.
#[test]
fn a_long_member_is_decoded_ahead_of_its_reader_and_only_once() {
    const MIB: usize = 1 << 20;
    if std::thread::available_parallelism().unwrap().get() < 2 {
        return skip("it needs two cores");
    }
    let w = World::new();
    let member = noise(1, 20 * MIB);
    let container = Container {
        block_size: 64 << 10,
        ..Container::new(8, "LZ4", &[("a", &member)])
    };
    for (path, bytes) in container.build().files("game") {
        w.write(&path, bytes);
    }
    w.write("game.zip", zip(DEFLATE, &[("a", &member)]));

    // Inflating reads a little past what it uses, and reads that again next time.
    for (archive, data, most_mib) in [("game.utoc", "game.ucas", 23), ("game.zip", "game.zip", 32)]
    {
        let stored_mib = w.path(data).metadata().unwrap().len() as usize / 20;
        let daemon = w.spawn(&format!("pakfs mount -f {archive} m"));
        eventually("the archive is mounted", || w.path("m/a").exists());
        let before = bytes_read(&daemon);
        w.run("dd if=m/a of=start iflag=direct bs=128K count=16 status=none")
            .ok();
        eventually("more is decoded than was read", || {
            bytes_read(&daemon) - before > stored_mib * 29 / 10
        });
        w.run("dd if=m/a of=rest iflag=direct bs=128K skip=16 status=none")
            .ok();
        let read = ["start", "rest"].map(|name| fs::read(w.path(name)).unwrap());
        assert!(read.concat() == member, "{archive}");
        let total = bytes_read(&daemon) - before;
        assert!(total < most_mib * stored_mib, "{archive}: {total}");
        w.run("pakfs unmount m").ok();
    }
}
