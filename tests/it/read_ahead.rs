//! Reading the next files ahead: that it happens, ends, and changes no promise.

use std::fs;

use nix::sys::signal::{Signal, kill};

use crate::harness::server::Server;
use crate::harness::{World, errno, eventually, has_ended, skip};
use crate::samples::cooked::locres;
use crate::samples::noise;
use crate::samples::unreal::Pak;

const FILES: usize = 2000;
const SIZE: usize = 16 << 10;

fn with_archive(w: World) -> World {
    let members: Vec<_> = (0..FILES)
        .map(|number| (format!("{number:04}"), noise(number as u64, SIZE)))
        .collect();
    w.write("a.pak", Pak::new(11, "", &members).build());
    w
}

/// The files that are in the page cache, once that no longer changes.
fn cached(w: &World) -> Vec<usize> {
    let look = || {
        w.run("cd m; fincore -nr -o PAGES,FILE * | sed -n 's/^[1-9][0-9]* //p'")
            .ok()
    };
    let mut seen = String::new();
    eventually("reading ahead has stopped", || {
        std::mem::replace(&mut seen, look()) == seen
    });
    seen.lines().map(|name| name.parse().unwrap()).collect()
}

#[test]
fn it_follows_a_steady_reader_a_bounded_way_and_leaves_a_random_one_alone() {
    let w = with_archive(World::alone());
    w.run("pakfs mount a.pak m && cat m/{1500,1900,1700,1701} >/dev/null")
        .ok();
    assert_eq!(cached(&w), [1500, 1700, 1701, 1900]);
    w.run("cat m/0[0-5]* >/dev/null").ok();
    eventually("it has read ahead", || cached(&w).len() > 604);
    assert!((cached(&w).len() - 604) * SIZE <= 8 << 20);
    w.run("fusermount3 -u m").ok();
}

#[test]
fn a_url_among_the_archives_does_not_stop_it_for_local_ones() {
    let w = with_archive(World::alone());
    let server = Server::start(crate::samples::quake(&[("remote", "1")]));
    w.run(&format!(
        "pakfs mount {} a.pak m && cat m/00* >/dev/null",
        server.url
    ))
    .ok();
    eventually("it has read ahead", || cached(&w).len() > 100);
}

#[test]
fn it_runs_ahead_of_a_recursive_listing() {
    let w = World::new();
    if w.run("unshare --mount true || unshare --user --mount true || echo refused")
        .ok()
        != ""
    {
        return skip("this system refuses mount namespaces");
    }
    let members: Vec<_> = (0..100)
        .map(|number| (format!("{number:02}/f"), Vec::new()))
        .collect();
    w.write("a.pak", Pak::new(11, "", &members).build());
    w.run("RUST_LOG=fuser=debug pakfs mount -f a.pak m >/dev/null 2>log &")
        .ok();
    eventually("it is mounted", || w.path("m/00").exists());

    w.run("ls m/0?").ok();
    eventually("it has listed ahead", || {
        w.run("grep -c 'READDIRPLUS.*offset 0,' log")
            .ok()
            .trim()
            .parse::<usize>()
            .unwrap()
            > 10
    });
}

#[test]
fn it_never_makes_the_mount_busy() {
    let w = with_archive(World::alone());
    let members: Vec<_> = (0..20_000)
        .map(|number| (format!("{:03}/{number}", number / 100), ""))
        .collect();
    w.write("folders.pak", Pak::new(11, "", &members).build());
    for round in 0..10 {
        for work in [
            format!("a.pak m && cat m/0[0-{round}]*"),
            format!("folders.pak m && ls m/0[0-{round}]*"),
        ] {
            w.run(&format!(
                "pakfs mount {work} >/dev/null && fusermount3 -u m"
            ))
            .ok();
            eventually("the daemon has tidied up", || !w.path("m").exists());
        }
    }
}

#[test]
fn it_serves_nothing_that_verify_refuses_or_that_has_changed() {
    let w = with_archive(World::new());
    w.write_at("a.pak", (100 * (SIZE + 53) + 999) as u64, "!");
    let m = w.mount("a.pak m --verify");
    for number in 0..FILES {
        let read = fs::read(m.join(format!("{number:04}")));
        match number {
            100 | 1500.. => assert_eq!(errno(read), Some(libc::EIO)),
            ..=600 => assert!(read.unwrap() == noise(number as u64, SIZE)),
            // These were read ahead before the change, or fail.
            _ => assert!(
                read.ok()
                    .is_none_or(|bytes| bytes == noise(number as u64, SIZE))
            ),
        }
        if number == 600 {
            cached(&w);
            w.write_at("a.pak", 1, vec![0; FILES * SIZE]);
        }
    }
}

#[test]
fn a_daemon_that_is_killed_while_it_reads_ahead_takes_nobody_with_it() {
    let w = with_archive(World::new());
    for round in 0..20 {
        let daemon = w.daemon(&w.mount("a.pak m"));
        for number in 0..3 + 37 * round {
            fs::read(w.path(format!("m/{number:04}"))).unwrap();
        }
        kill(daemon, Signal::SIGKILL).unwrap();
        eventually("every thread of the daemon ends", || {
            has_ended(daemon)
                && fs::read_dir(format!("/proc/{daemon}/task")).map_or(0, Iterator::count) <= 1
        });
        // The second is for a request that the kernel took just before it ended the connection.
        let failure = errno(fs::read(w.path("m/1999")));
        assert!(
            matches!(failure, Some(libc::ENOTCONN | libc::ECONNABORTED)),
            "{failure:?}"
        );
    }
}

#[test]
fn after_a_lazy_unmount_it_stays_out_of_the_next_mount() {
    let w = with_archive(World::new());
    let old = w.daemon(&w.mount("a.pak m"));
    w.run("exec 7<m; pakfs unmount --lazy m && pakfs mount a.pak m && cat /proc/self/fd/7/0[0-5]* >/dev/null").ok();
    eventually("the old daemon ends", || has_ended(old));
    assert_eq!(cached(&w), [0; 0]);
}

#[test]
fn it_follows_a_reader_of_texts_that_have_been_listed() {
    let w = World::alone();
    let text = |number| locres(3, &[("", "key", "text")]).named(&format!("{number:03}"));
    let members = Vec::from_iter((0..300).flat_map(text));
    w.write("a.pak", Pak::new(11, "", &members).build());
    w.run("pakfs mount a.pak m --convert && cat m/0*.json >/dev/null")
        .ok();
    eventually("it has read ahead", || {
        w.run("fincore -nr -o PAGES m/1*.json").ok().contains('1')
    });
}
