//! `pakfs open`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::mount::{DAEMON_LOG, Editing};
use super::mount_options::MountOptions;
use super::reading::{Archives, Reading};
use super::{asking, output, recorded};
use crate::base::places;
use crate::desktop::{self, Urgency};
use crate::mount::{self, Request, Reuse, Status, background};
use crate::volume::Options;

const EXAMPLES: &str = "\
Examples:
  pakfs open geometry.pak texture.pak
  pakfs open steam:Palworld";

/// Mount archives with --convert, and show them in the file manager
///
/// This is what a double click runs. Without a terminal, a dialog asks for a missing key, and a
/// failure or any warnings become one notification. A game that is being edited is shown with its
/// changes.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    editing: Editing,
    #[command(flatten)]
    archives: Archives,
}

impl Args {
    pub fn run(mut self) -> Result<()> {
        self.archives.reading.convert = true;
        let mut request = request(&self.archives, &self.editing)?;
        show(&mount(&mut request)?)?;
        notify_of_warnings();
        Ok(())
    }
}

pub fn request(archives: &Archives, editing: &Editing) -> Result<Request> {
    let without_options = Reading {
        convert: true,
        ..Reading::default()
    };
    let mut request = super::mount::request(archives, editing, &MountOptions::default())?;
    if request.reuse == Reuse::SameOptions && archives.reading == without_options {
        request.reuse = Reuse::AnyWithViews;
    }
    Ok(request)
}

/// Mounts unless that is done already, and gives the mount point.
pub fn mount(request: &mut Request) -> Result<PathBuf> {
    match being_edited(request)? {
        Some(mount) => warn_if_outdated(&mount, request).map(|()| mount.point),
        None => start(request),
    }
}

pub fn show(point: &Path) -> Result<()> {
    // A double click may leave nobody at the other end.
    let _ = output::print_path(point);
    desktop::show(point)
        .with_context(|| format!("{} is mounted, but cannot be shown", point.display()))
}

/// The writable mount of the same game, if there is one.
pub fn being_edited(request: &Request) -> Result<Option<Status>> {
    if request.reuse == Reuse::Replace || request.volume.no_merge {
        return Ok(None);
    }
    let arguments = Vec::from_iter(request.arguments.iter().map(|it| it.location.absolute()));
    let wanted = request.changes.as_deref().map(places::resolve);
    let is_it = |mount: &Status| {
        let has_changes = mount.changes.is_some() && (wanted.is_none() || wanted == mount.changes);
        has_changes && mount.is_alive && mount.arguments == arguments
    };
    Ok(mount::statuses()?.into_iter().rfind(is_it))
}

/// Editors may be using the mount, so it is not replaced unasked.
fn warn_if_outdated(mount: &Status, request: &Request) -> Result<()> {
    let game = mount
        .changes
        .as_deref()
        .map(recorded::game_of)
        .transpose()?;
    let mappings = game.flatten().and_then(|game| game.mappings);
    let wanted = request.mappings.as_deref().map(places::resolve);
    if mount.is_stale || (wanted.is_some() && wanted != mappings.map(PathBuf::from)) {
        log::warn!(
            "{}: the game or its mappings have changed since this was mounted; unmount it first, or add --replace",
            mount.point.display()
        );
    }
    Ok(())
}

fn start(request: &mut Request) -> Result<PathBuf> {
    let mut options = request.volume.clone();
    let mut warnings = Vec::new();
    let mut attempt = |options: &Options| {
        request.volume = options.clone();
        let started = background::start(request, DAEMON_LOG);
        warnings = started.warnings;
        started.outcome
    };
    let outcome = match asking::lacks_terminal() {
        true => asking::until_readable(&mut options, attempt),
        false => attempt(&options),
    };
    // The daemon has printed these, and a notification may still want them.
    for warning in &warnings {
        output::keep_warning(warning);
    }
    outcome
}

/// Tells a user who has no terminal of all warnings, in one notification.
pub fn notify_of_warnings() {
    let warnings = output::warnings();
    if asking::lacks_terminal() && !warnings.is_empty() {
        desktop::notify(Urgency::Warning, "Opened with warnings", &warnings);
    }
}
