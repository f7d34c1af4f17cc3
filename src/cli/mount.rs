//! `pakfs mount`

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::mount_options::{self, MountOptions};
use super::reading::Archives;
use super::{Usage, output, secrets};
use crate::mount::background::{self, Log};
use crate::mount::{self, Request, Reuse};

const EXAMPLES: &str = "\
Examples:
  pakfs mount texture.pak
  pakfs mount pak0.pak pak1.pak ~/quake
  pakfs mount ~/Games/Foo --key-file Crypto.json
  pakfs mount ~/Games/Foo --changes mymod --convert
  pakfs mount Mine_P.pak --replace
  pakfs mount @https://example.com/game/paks.txt";

pub const DAEMON_LOG: Log = Log {
    warnings: output::warnings,
    leave_terminal: output::switch_to_syslog,
};

/// Mount archives as a folder, and print where
///
/// The last of several arguments is the mount point if it is an empty folder, a pakfs mount, or a
/// missing path that does not end like an archive's name. The default is ~/Paks/<the first
/// archive's name>. The folder is read-only, unless you give --changes.
#[derive(clap::Args)]
#[command(
    override_usage = "pakfs mount [OPTIONS] <ARCHIVE>... [MOUNTPOINT]",
    after_help = EXAMPLES
)]
pub struct Args {
    /// Stay in the foreground, and log to standard error
    #[arg(short, long)]
    foreground: bool,
    /// uid=N, gid=N, umask=OCTAL, fmask=OCTAL, dmask=OCTAL, allow_other, noexec, nosymfollow,
    /// verify, or a reading option but key
    #[arg(short = 'o', value_name = "OPT,...")]
    options: Vec<String>,
    /// Check each member's stored hash before serving its first byte
    #[arg(long)]
    verify: bool,
    /// Set by the form without a command, in which the mount point need not be empty.
    #[arg(long, hide = true)]
    last_is_mountpoint: bool,
    #[command(flatten)]
    editing: Editing,
    #[command(flatten)]
    archives: Archives,
}

// The flags that `mount` shares with `open`. clap would take a doc comment for their help.
#[derive(clap::Args, Default)]
pub struct Editing {
    /// Let programs save in the mount, and keep what they save in DIR
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    pub changes: Option<PathBuf>,
    /// Swap the mount of these archives for a fresh one at the same place
    #[arg(long)]
    replace: bool,
}

impl Args {
    pub fn run(mut self) -> Result<()> {
        let mountpoint = self.take_mountpoint()?;
        let mut options = mount_options::parse(&self.options, &mut self.archives.reading)?;
        options.verify |= self.verify;
        // mount(8) adds `rw` by itself, so from fstab it says nothing of what the user wants.
        if options.asks_to_write && !self.last_is_mountpoint && self.editing.changes.is_none() {
            log::warn!("-o rw: the mount is read-only; --changes DIR lets programs save in it");
        }

        let mut request = request(&self.archives, &self.editing, &options)?;
        request.mountpoint = mountpoint;
        let outcome = if self.foreground {
            mount::run(&request, announce)
        } else {
            let started = background::start(&request, DAEMON_LOG);
            started.outcome.and_then(|point| announce(&point))
        };
        if outcome.is_err() && request.mountpoint.is_none() {
            self.warn_of_second_folder();
        }
        outcome
    }

    /// After a game's folder, another is no surprise unless mounting fails: it holds the mods.
    fn warn_of_second_folder(&self) {
        if let [first, .., last] = &self.archives.arguments[..]
            && Path::new(first).is_dir()
        {
            warn_of_full_folder(Path::new(last));
        }
    }

    /// Removes the mount point from the arguments, if there is one.
    fn take_mountpoint(&mut self) -> Result<Option<PathBuf>> {
        let arguments = &mut self.archives.arguments;
        for argument in arguments.iter() {
            // It would otherwise become the mount point, for all to see.
            if secrets::is_stray_key(&argument.to_string_lossy()) {
                bail!(Usage(
                    "an argument looks like a key; put --key before each key".into()
                ));
            }
        }
        let [first, .., last] = &arguments[..] else {
            if self.last_is_mountpoint {
                bail!(Usage(
                    "a command is missing, as in `pakfs mount ARCHIVE`".into()
                ));
            }
            return Ok(None);
        };
        let path = PathBuf::from(last);
        if self.last_is_mountpoint {
            mount_options::refuse_premounted(&path)?;
        } else if mount::is_mountpoint_argument(last)? {
            warn_of_possible_typo(&path);
        } else {
            if !Path::new(first).is_dir() {
                warn_of_full_folder(&path);
            }
            return Ok(None);
        }
        arguments.pop();
        Ok(Some(path))
    }
}

fn warn_of_possible_typo(mountpoint: &Path) {
    let is_missing = mountpoint.try_exists().is_ok_and(|exists| !exists);
    if is_missing && mountpoint.extension().is_some() {
        log::warn!(
            "{}: there is no such archive, so it is taken for the mount point",
            mountpoint.display()
        );
    }
}

fn warn_of_full_folder(last: &Path) {
    if last.is_dir() {
        log::warn!(
            "{}: a mount point must be empty, so this is taken for a folder of archives",
            last.display()
        );
    }
}

/// The mount stands whether or not this can be printed, so the command must not fail.
fn announce(point: &Path) -> Result<()> {
    if let Err(cause) = output::print_path(point)
        && cause.kind() != io::ErrorKind::BrokenPipe
    {
        log::warn!(
            "mounted at {}, but standard output cannot be written: {cause}",
            point.display()
        );
    }
    Ok(())
}

/// A request for the default mount point.
pub fn request(archives: &Archives, editing: &Editing, options: &MountOptions) -> Result<Request> {
    let mut volume = archives.reading.options()?;
    volume.read.check_unused_parts = options.verify;
    let reuse = if editing.replace {
        Reuse::Replace
    } else {
        Reuse::SameOptions
    };
    Ok(Request {
        arguments: archives.parsed()?,
        mountpoint: None,
        changes: editing.changes.clone(),
        key_files: archives.reading.key_file.clone(),
        mappings: archives.reading.mappings.clone(),
        volume,
        fuse: options.fuse,
        verify: options.verify,
        reuse,
    })
}
