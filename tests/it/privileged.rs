//! What takes root to set up: other users, a machine that lacks things, a full disk, an overlay.

use std::os::unix::net::UnixDatagram;

use crate::harness::nginx::Nginx;
use crate::harness::{Ran, World, has_programs, program, skip};
use crate::samples::unreal::Pak;
use crate::samples::{noise, quake};

/// Gives the commands `owner` and `stranger`, which run theirs as two users who may use FUSE.
const MACHINE: &str = r#"
set -e
mount -t tmpfs tmpfs dev; mknod -m 666 dev/fuse c 10 229; mknod -m 666 dev/null c 1 3; ln -s ~/log dev/log
mount --bind dev /dev
: >fuse.conf; mount --bind fuse.conf /etc/fuse.conf
owner() { setpriv --reuid nobody --regid 65534 --clear-groups "$@"; }
stranger() { setpriv --reuid daemon --regid 1 --clear-groups "$@"; }
trap 'findmnt -lno TARGET -t fuse.pakfs | xargs -r umount -l' EXIT
findmnt -lno TARGET -t fuse.pakfs | xargs -r umount -l
"#;

fn world() -> Option<World> {
    if !nix::unistd::geteuid().is_root() {
        skip("it needs root");
        return None;
    }
    let w = World::alone();
    w.write("a.pak", quake(&[("d/f", "data")]));
    w.run(&format!(
        "mkdir bin dev; cp '{}' bin; chmod 755 .; chown nobody .",
        program().display()
    ))
    .ok();
    Some(w)
}

/// Runs `script` in a mount namespace of its own.
fn run(w: &World, script: &str) -> Ran {
    w.write("script", format!("{MACHINE}{script}"));
    w.run("unshare --mount --propagation private bash script")
}

#[test]
fn whatever_stops_a_mount_is_named_with_its_remedy() {
    let Some(w) = world() else { return };
    for (script, remedy) in [
        ("rm /dev/fuse; owner pakfs mount a.pak", "modprobe fuse"),
        (
            "chmod 600 /dev/fuse; owner pakfs mount a.pak",
            "chmod 666 /dev/fuse",
        ),
        (
            "mount --bind fuse.conf $(realpath $(command -v fusermount3)); owner pakfs mount a.pak",
            "apt install fuse3",
        ),
        (
            "owner pakfs mount a.pak -o allow_other",
            "add the line user_allow_other to /etc/fuse.conf",
        ),
        (
            "mkdir roots; owner pakfs mount a.pak roots",
            "choose a folder that you own",
        ),
        (
            "mkdir tmpfs; mount -t tmpfs tmpfs tmpfs; owner pakfs mount a.pak tmpfs",
            "another file system is already mounted",
        ),
    ] {
        run(&w, script).fails(remedy);
        assert!(!w.path("Paks").exists());
    }
}

#[test]
fn another_user_can_read_neither_a_mount_nor_the_cache() {
    if !has_programs(&["nginx"]) {
        return;
    }
    let Some(w) = world() else { return };
    w.run("mkdir www; cp a.pak www").ok();
    let nginx = Nginx::start(&w);
    let script = format!(
        "umask 0; owner pakfs mount {}/a.pak m >/dev/null; owner cat m/d/f; stranger cat a.pak >/dev/null
         for file in m/d/f $(find .cache .local -type f); do stranger cat $file || echo -n ' denied'; done
         stranger env HOME=/nonexistent pakfs status; find .cache/pakfs .local/state/pakfs -perm /077",
        nginx.url
    );
    assert_eq!(
        run(&w, &script).ok(),
        format!("data{}", " denied".repeat(4))
    );
}

#[test]
fn with_allow_other_the_modes_are_enforced() {
    let Some(w) = world() else { return };
    let script = "echo user_allow_other >fuse.conf
        for options in '' fmask=077 dmask=077 fmask=077,uid=1; do
          owner pakfs mount a.pak m -o allow_other,$options >/dev/null
          owner cat m/d/f || echo -n denied; echo -n ' '; stranger cat m/d/f || echo -n denied; echo
          owner pakfs unmount m
        done";
    assert_eq!(
        run(&w, script).ok(),
        "data data\ndata denied\ndata denied\ndenied data\n"
    );
}

#[test]
fn unmount_all_takes_only_this_users_mounts() {
    let Some(w) = world() else { return };
    let script = "owner pakfs mount a.pak m; owner pakfs mount a.pak n; HOME=~/root pakfs mount ~/a.pak ~/roots
        owner pakfs unmount --all; owner pakfs unmount --all; findmnt -lno TARGET -t fuse.pakfs >left";
    run(&w, script).ok();
    assert_eq!(
        w.run("cat left").ok(),
        format!("{}\n", w.path("roots").display())
    );
}

#[test]
fn a_background_daemon_logs_to_syslog() {
    let Some(w) = world() else { return };
    let log = UnixDatagram::bind(w.path("log")).unwrap();
    run(&w, "pakfs mount a.pak m; truncate -s -1 a.pak; cat m/d/f").fails("Input/output error");
    let mut line = [0; 500];
    log.set_nonblocking(true).unwrap();
    let len = log.recv(&mut line).unwrap();
    let line = String::from_utf8_lossy(&line[..len]);
    assert!(
        line.starts_with("<11>pakfs[") && line.contains("a.pak: d/f: the archive has changed"),
        "{line}"
    );
}

#[test]
fn a_mount_is_the_lower_layer_of_a_kernel_overlay() {
    let Some(w) = world() else { return };
    let script = "pakfs mount a.pak m >/dev/null; mkdir rw o; mount -t tmpfs tmpfs rw; mkdir rw/upper rw/work
        mount -t overlay overlay -o lowerdir=m,upperdir=rw/upper,workdir=rw/work o
        echo ' edited' >>o/D/F; cat o/d/f m/d/f; rm o/d/f; echo new >o/d/g
        pakfs pack rw/upper --to patch.pak --format quake; echo; pakfs list patch.pak; umount o";
    assert_eq!(
        run(&w, script).warns("1 whiteout"),
        "data edited\ndata\nd/g\n"
    );
}

#[test]
fn no_file_of_the_game_has_the_inode_number_of_a_saved_one() {
    let Some(w) = world() else { return };
    let members: Vec<_> = (0..30).map(|n| (format!("{n}/f"), "data")).collect();
    w.write("game.pak", Pak::new(11, "", &members).build());
    // A new tmpfs counts its inodes from 1, as a mount does.
    let script =
        "mkdir rw; mount -t tmpfs tmpfs rw; pakfs mount game.pak m --changes rw/mod >/dev/null
        echo new >m/new; find m -printf '%i\\n' | sort -u | wc -l; cat m/29/f; pakfs unmount m";
    assert_eq!(run(&w, script).ok(), "62\ndata");
}

#[test]
fn a_save_on_a_full_disk_fails_and_leaves_the_earlier_one_whole() {
    let Some(w) = world() else { return };
    w.write(
        "game.pak",
        quake(&[("big", noise(1, 2 << 20)), ("f", noise(2, 9))]),
    );
    let script = "mkdir small; mount -t tmpfs -o size=1m,uid=nobody tmpfs small
        owner pakfs mount game.pak m --changes small >/dev/null
        owner bash -c 'echo earlier >m/f; sum=$(cksum <m/big)
            echo more >>m/big; cp m/big m/new && mv m/new m/f; sed -i s/e/E/ m/f
            [ \"$(cksum <m/big)\" = \"$sum\" ] && cat m/f && rm m/new && ls -A m'
        owner pakfs unmount m; ls -A small";
    let ran = run(&w, script);
    assert_eq!(ran.ok(), "earlier\nbig\nf\n.pakfs.json\nf\n");
    assert_eq!(ran.stderr().matches("No space left").count(), 3);
}

#[test]
fn a_full_disk_harms_nothing() {
    if !has_programs(&["nginx"]) {
        return;
    }
    let Some(w) = world() else { return };
    w.write(
        "www/big.pak",
        Pak::new(11, "", &[("big", noise(1, 3 << 20))]).build(),
    );
    w.write("tree/big", noise(1, 3 << 20));
    let nginx = Nginx::start(&w);
    let on_small_disk = |line: &str| {
        let check = "status=$?; find small -type f -not -path 'small/pakfs/*' -print -exec cat {} +; exit $status";
        run(
            &w,
            &format!(
                "mkdir -p small; mount -t tmpfs -o size=1m tmpfs small; echo old >small/big; export XDG_CACHE_HOME=~/small; set +e; {line}; {check}"
            ),
        )
    };
    for line in [
        "pakfs pack tree --to small/big --force --format unreal",
        "pakfs extract www/big.pak --to small --force",
        &format!("pakfs fetch {}/big.pak", nginx.url),
    ] {
        assert_eq!(
            on_small_disk(line).fails("No space left").stdout(),
            "small/big\nold\n"
        );
    }
    // For a mount, a full cache is only a miss.
    on_small_disk(&format!(
        "pakfs mount {}/big.pak m && cmp m/big tree/big",
        nginx.url
    ))
    .ok();
}

#[test]
fn where_namespaces_are_refused_it_reads_ahead_without_making_the_mount_busy() {
    let Some(w) = world() else { return };
    let members: Vec<_> = (0..2000)
        .map(|number| (format!("{number:04}"), noise(number, 16 << 10)))
        .collect();
    w.write("a.pak", quake(&members));
    // These limits belong to the new user namespace alone.
    w.write(
        "limited",
        "echo 0 >/proc/sys/user/max_mnt_namespaces
        unshare --mount true && exit 1
        for round in 0 1 2 3 4 5 6 7 8 9; do
            pakfs mount a.pak m; cat m/0[0-$round]* >/dev/null; umount m
        done
        pakfs mount a.pak m; cat m/0[0-5]* >/dev/null
        until fincore -nr -o PAGES m/06* | grep -q '^[1-9]'; do ((SECONDS < 120)); done
        pakfs unmount m",
    );
    run(
        &w,
        "chown root .; unshare --map-root-user --mount bash -e limited",
    )
    .ok();
}
