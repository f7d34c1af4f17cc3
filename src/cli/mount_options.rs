//! `-o`, the only way in which fstab can pass options.

use std::path::Path;

use nix::unistd::{getgid, getuid};

use super::Usage;
use super::reading::{Reading, parse_encoding, parse_size};
use crate::fuse;

/// What fstab and mount(8) pass along, and makes no difference to a mount that is always
/// `nosuid,nodev` and keeps no access times.
const IGNORED: &str = "_netdev async atime auto comment default_permissions defaults dev diratime \
    dirsync group helper iversion lazytime loud mand noatime noauto nodev nodiratime nofail \
    noiversion nolazytime nomand nonempty norelatime nostrictatime nosuid nouser owner relatime \
    silent strictatime suid sync uhelper user users";

const NEEDS_PRIVILEGES: &str =
    "pakfs has to make its own mount; leave the option out, or use setuid=USER";

pub struct MountOptions {
    pub fuse: fuse::Options,
    pub verify: bool,
    /// Whether `rw` was given, and no `ro` after it.
    pub asks_to_write: bool,
}

impl Default for MountOptions {
    fn default() -> Self {
        // The benchmark measures what these gain by switching them off.
        let switched_off = std::env::var("PAKFS_BENCH_OFF").unwrap_or_default();
        let fuse = fuse::Options {
            uid: getuid().as_raw(),
            gid: getgid().as_raw(),
            file_mode: 0o644,
            folder_mode: 0o755,
            allow_other: false,
            no_exec: false,
            no_follow: false,
            read_ahead: !switched_off.contains("read-ahead"),
            detach: !switched_off.contains("namespaces"),
            prefetch: !switched_off.contains("prefetch"),
        };
        Self {
            fuse,
            verify: false,
            asks_to_write: false,
        }
    }
}

/// Options that are about reading archives go into `reading`. Of two that contradict each other,
/// the later wins.
pub fn parse(lists: &[String], reading: &mut Reading) -> Result<MountOptions, Usage> {
    let mut options = MountOptions::default();
    for option in lists.iter().flat_map(|list| list.split(',')) {
        let (name, value) = match option.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (option, None),
        };
        if !is_ignored(name) {
            options
                .set(name, value, reading)
                .map_err(|cause| Usage(format!("-o {name}: {cause}")))?;
        }
    }
    Ok(options)
}

fn is_ignored(name: &str) -> bool {
    let is_for_other_programs = name.starts_with("x-") || name.starts_with("X-");
    name.is_empty() || is_for_other_programs || IGNORED.split(' ').any(|known| known == name)
}

impl MountOptions {
    fn set(
        &mut self,
        name: &str,
        value: Option<&str>,
        reading: &mut Reading,
    ) -> Result<(), String> {
        let fuse = &mut self.fuse;
        match (name.replace('_', "-").as_str(), value) {
            ("uid", Some(id)) => fuse.uid = parse_id(id)?,
            ("gid", Some(id)) => fuse.gid = parse_id(id)?,
            ("fmask", Some(mask)) => fuse.file_mode = mode_from_mask(mask)?,
            ("dmask", Some(mask)) => fuse.folder_mode = mode_from_mask(mask)?,
            ("umask", Some(mask)) => {
                fuse.file_mode = mode_from_mask(mask)?;
                fuse.folder_mode = fuse.file_mode;
            }
            ("allow-other", None) => fuse.allow_other = true,
            ("noexec", None) => fuse.no_exec = true,
            ("exec", None) => fuse.no_exec = false,
            ("nosymfollow", None) => fuse.no_follow = true,
            ("symfollow", None) => fuse.no_follow = false,
            ("rw", _) => self.asks_to_write = true,
            ("ro", _) => self.asks_to_write = false,
            ("verify", None) => self.verify = true,

            ("encoding", Some(label)) => reading.encoding = Some(parse_encoding(label)?),
            ("key-file", Some(file)) => reading.key_file.push(file.into()),
            ("convert", None) => reading.convert = true,
            ("mappings", Some(file)) => reading.mappings = Some(file.into()),
            ("no-merge", None) => reading.no_merge = true,
            ("salvage", None) => reading.salvage = true,
            ("offline", None) => reading.offline = true,
            ("cache-size", Some(size)) => reading.cache_size = Some(parse_size(size)?),

            (name, _) => return Err(why_refused(name).into()),
        }
        Ok(())
    }
}

fn why_refused(name: &str) -> &'static str {
    match name {
        "key" => "every user can read mount options; use -o key-file=FILE",
        "context" | "fscontext" | "defcontext" | "rootcontext" => {
            "pakfs cannot set SELinux labels; leave the option out"
        }
        "drop-privileges" => NEEDS_PRIVILEGES,
        "remount" => "a mount cannot be changed; use `pakfs mount --replace`",
        _ => {
            "unknown option, or a wrong use of `=`; `pakfs mount --help` lists uid, fmask and the rest"
        }
    }
}

/// For `drop_privileges`, mount.fuse3 mounts by itself, and passes only this trace of it on.
pub fn refuse_premounted(mountpoint: &Path) -> Result<(), Usage> {
    if mountpoint.parent() == Some(Path::new("/dev/fd")) {
        return Err(Usage(format!("-o drop_privileges: {NEEDS_PRIVILEGES}")));
    }
    Ok(())
}

fn parse_id(text: &str) -> Result<u32, &'static str> {
    // The kernel takes the largest number for "nobody at all".
    match text.parse() {
        Ok(id) if id != u32::MAX => Ok(id),
        _ => Err("not a number"),
    }
}

fn mode_from_mask(text: &str) -> Result<u16, &'static str> {
    match u16::from_str_radix(text, 8) {
        Ok(mask @ ..=0o777) => Ok(0o777 & !mask),
        _ => Err("not an octal mask, such as 022"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(list: &str) -> Result<MountOptions, Usage> {
        parse(&[list.into()], &mut Reading::default())
    }

    #[test]
    fn the_later_option_wins() {
        let options = parsed("rw,umask=027,fmask=137,noexec,nosymfollow,symfollow,ro").unwrap();
        assert_eq!(options.fuse.file_mode, 0o640);
        assert_eq!(options.fuse.folder_mode, 0o750);
        assert!(options.fuse.no_exec && !options.fuse.no_follow && !options.asks_to_write);
        assert!(!parsed("noexec,exec").unwrap().fuse.no_exec);
    }

    #[test]
    fn what_mount_passes_is_accepted_or_refused_by_name() {
        parsed("defaults,_netdev,user=ann,nofail,x-systemd.automount,,uhelper=udisks2").unwrap();
        for (list, start) in [
            ("context=\"a:b:c:s0:c1,c2\"", "-o context: pakfs cannot"),
            ("drop_privileges", "-o drop_privileges: pakfs has to"),
            ("umask=888", "-o umask: not an octal"),
            ("uid=4294967295", "-o uid: not a number"),
            ("noexec=1", "-o noexec: unknown option"),
        ] {
            let message = parsed(list).err().unwrap().to_string();
            assert!(message.starts_with(start), "{message}");
        }
        assert!(refuse_premounted(Path::new("/dev/fd/3")).is_err());
    }
}
