//! Seeded steps through a real mount and in a real folder. This adds the kernel and its caches to
//! the model test in `src/changes`.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use nix::sys::signal::{Signal, kill};

use crate::harness::{World, errno, eventually, has_ended};
use crate::samples::quake;
use crate::samples::steps::{Folder, GAME, Step};

const MOUNT: &str = "game.pak m --changes mod";

fn start() -> (World, Folder, Folder) {
    let w = World::new();
    w.write("game.pak", quake(&GAME.map(|path| (path, path))));
    let mounted = Folder::mounted(&w.mount(MOUNT));
    let real = Folder::real(&w.path("real"));
    (w, mounted, real)
}

#[test]
fn a_mount_equals_a_real_folder_after_every_step() {
    for seed in 0..6 {
        let (w, mut mounted, mut real) = start();
        let mut random = Rng::with_seed(seed);
        let mut expected = real.tree();
        for _ in 0..150 {
            let step = Step::random(&mut random, &expected);
            let error = errno(mounted.take(&step));
            if error != Some(libc::EXDEV) {
                assert_eq!(error, errno(real.take(&step)), "seed {seed}: {step:?}");
            }
            // No listing comes first, since that would correct a stale name in the kernel.
            let before = std::mem::replace(&mut expected, real.tree());
            for path in before.keys().chain(expected.keys()) {
                let bytes = fs::read(w.path("m").join(path)).ok();
                let wanted = expected.get(path).cloned().flatten();
                assert_eq!(bytes, wanted, "seed {seed}: {path} after {step:?}");
            }
            assert_eq!(mounted.tree(), expected, "seed {seed}: {step:?}");
            assert_eq!(mounted.held_bytes(), real.held_bytes(), "seed {seed}");
        }
        mounted.held = None;
        w.run("pakfs unmount m").ok();
        w.mount(MOUNT);
        assert_eq!(mounted.tree(), expected, "seed {seed}");
    }
}

#[test]
fn a_signal_at_any_moment_leaves_the_state_before_a_step_or_after_it() {
    let (w, mounted, mut real) = start();
    let mut random = Rng::with_seed(1);
    for signal in [Signal::SIGKILL, Signal::SIGTERM].repeat(8) {
        let daemon = w.daemon(&w.path("m"));
        // A path through this descriptor never leads to the folder under the mount.
        let top = File::open(w.path("m")).unwrap();
        let mut folder = Folder::mounted(format!("/proc/self/fd/{}", top.as_raw_fd()).as_ref());
        let pause = Duration::from_micros(random.u64(..30_000));
        let killer = thread::spawn(move || {
            thread::sleep(pause);
            kill(daemon, signal).unwrap();
        });
        let last = take_steps_until_it_ends(&mut folder, &mut real, &mut random);
        killer.join().unwrap();
        eventually("the daemon ends", || has_ended(daemon));

        w.mount(MOUNT);
        if mounted.tree() != real.tree() {
            real.take(&last).unwrap();
        }
        real.held = None;
        assert_eq!(mounted.tree(), real.tree(), "{signal} in {last:?}");
    }
}

/// Gives the step that was under way when the daemon ended.
fn take_steps_until_it_ends(mounted: &mut Folder, real: &mut Folder, random: &mut Rng) -> Step {
    loop {
        let step = Step::random(random, &real.tree());
        match errno(mounted.take(&step)) {
            Some(libc::ENOTCONN | libc::ECONNABORTED | libc::EROFS | libc::EIO) => return step,
            Some(_) => {}
            None => real.take(&step).unwrap(),
        }
    }
}
