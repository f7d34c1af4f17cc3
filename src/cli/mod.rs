//! The command line: a file for each command, and what they share.

mod actors;
mod asking;
mod cache;
mod cat;
mod comparing;
mod conflicts;
mod deps;
mod desktop;
mod diff;
mod edit;
mod extract;
mod fetch;
mod games;
mod include;
mod info;
mod list;
mod mount;
mod mount_options;
mod open;
mod output;
mod pack;
mod package_files;
mod reading;
mod recorded;
mod remedy;
mod remembered_keys;
mod secrets;
mod status;
mod unmount;
mod usage;
mod verify;

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgAction, CommandFactory, Parser, Subcommand};

use crate::base::process;
use crate::desktop::notify;
use asking::{Teller, lacks_terminal, tell};
use secrets::SECRETS;

/// Mount game .pak archives as folders, and make mods of what you change there
///
/// It opens Unreal Engine 4 and 5 games, Quake I to III, Half-Life, Doom 3, Baldur's Gate 3,
/// Divinity 2, Kingdom Come, Crysis, Starbound, Plants vs. Zombies, Age of Sail II, Privateer's
/// Bounty, and Chromium's resource packs.
///
/// An ARCHIVE is a file, a game's folder, steam:NAME, an http(s) URL, or @LIST: a text file or URL
/// that names one archive a line.
/// Several archives merge into one tree, in which the later one wins.
#[derive(Parser)]
#[command(name = "pakfs", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print only results and errors
    #[arg(short, long, global = true, display_order = 100)]
    quiet: bool,
    /// Say more about what is going on; twice for more still
    #[arg(short, long, global = true, action = ArgAction::Count, display_order = 100)]
    verbose: u8,
}

const EXAMPLES: &str = "\
Examples:
  pakfs edit steam:Palworld               the game as a folder in which editors can save
  pakfs pack ~/Mods/Palworld --install    the mod, where the game loads it
  pakfs mount texture.pak                 browse it under ~/Paks/texture
  pakfs mount ~/Games/Foo --key 0x1A2B... a whole game, with its patches and mods
  pakfs open geometry.pak texture.pak     in the file manager, with PNG and GLB views
  pakfs conflicts ~/Games/Foo             which mod overrides which
  pakfs unmount texture.pak";

#[derive(Subcommand)]
enum Command {
    Mount(mount::Args),
    #[command(visible_alias = "umount")]
    Unmount(unmount::Args),
    Status(status::Args),
    Open(open::Args),
    Edit(edit::Args),
    Games(games::Args),
    List(list::Args),
    Info(info::Args),
    Cat(cat::Args),
    Conflicts(conflicts::Args),
    Diff(diff::Args),
    Extract(extract::Args),
    Verify(verify::Args),
    Pack(pack::Args),
    Deps(deps::Args),
    Actors(actors::Args),
    Fetch(fetch::Args),
    Cache(cache::Args),
    Desktop(desktop::Args),
}

impl Command {
    /// Under which title, and how, a failure is shown if the command comes from the desktop.
    fn failure_on_desktop(&self) -> Option<(&'static str, Teller)> {
        match self {
            Self::Open(_) if lacks_terminal() => Some(("Cannot open the archive", notify)),
            Self::Unmount(args) if args.notify => Some(("Cannot unmount", notify)),
            Self::Edit(_) if lacks_terminal() => Some(("Cannot edit the game", tell)),
            Self::Desktop(args) => Some((args.title_of_failure()?, tell)),
            _ => None,
        }
    }
}

/// A mistake in the command line that clap cannot see. The exit status is 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

const USAGE_STATUS: u8 = 2;

/// Runs the command on the command line, as the `pakfs` program does.
///
/// Mounting forks the process, so this must be called before any other thread exists.
pub fn run() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    if let [_, flag, folder] = arguments.as_slice()
        && flag == package_files::FLAG
    {
        output::init(false, 0);
        return finish(package_files::write(Path::new(folder)));
    }
    match Cli::try_parse_from(with_implied_command(arguments)) {
        Ok(cli) => {
            output::init(cli.quiet, cli.verbose);
            let on_desktop = cli.command.failure_on_desktop();
            let outcome = execute(cli.command);
            if let (Err(error), Some((title, teller))) = (&outcome, on_desktop) {
                asking::tell_of_failure(error, title, teller);
            }
            finish(outcome)
        }
        Err(error) => usage::report(error),
    }
}

/// Reports a command's failure, and gives its exit status.
fn finish(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else {
        return ExitCode::SUCCESS;
    };
    // The reader of our output has all that it wants, as with `pakfs list | head`.
    let io_error = error.downcast_ref::<io::Error>();
    if io_error.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    output::report(&error);
    if error.is::<Usage>() {
        ExitCode::from(USAGE_STATUS)
    } else {
        ExitCode::FAILURE
    }
}

fn execute(command: Command) -> Result<()> {
    SECRETS.hide_from_ps();
    process::raise_limit_on_open_files();
    match command {
        Command::Mount(args) => args.run(),
        Command::Unmount(args) => args.run(),
        Command::Status(args) => args.run(),
        Command::Open(args) => args.run(),
        Command::Edit(args) => args.run(),
        Command::Games(args) => args.run(),
        Command::List(args) => args.run(),
        Command::Info(args) => args.run(),
        Command::Cat(args) => args.run(),
        Command::Conflicts(args) => args.run(),
        Command::Diff(args) => args.run(),
        Command::Extract(args) => args.run(),
        Command::Verify(args) => args.run(),
        Command::Pack(args) => args.run(),
        Command::Deps(args) => args.run(),
        Command::Actors(args) => args.run(),
        Command::Fetch(args) => args.run(),
        Command::Cache(args) => args.run(),
        Command::Desktop(args) => args.run(),
    }
}

/// `mount.fuse3` runs `pakfs ARCHIVE MOUNTPOINT -o ...` for a line in fstab.
fn with_implied_command(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let Some(first) = arguments.get(1) else {
        return arguments;
    };
    let word = first.to_string_lossy();
    let is_command = word == "help" || Cli::command().find_subcommand(&*word).is_some();
    let names_archive = word.contains('/') || word.starts_with('@') || Path::new(first).exists();
    if names_archive && !is_command && !word.starts_with('-') {
        arguments.splice(1..1, ["mount".into(), "--last-is-mountpoint".into()]);
    }
    arguments
}

/// Does `each` for every item, reporting each failure, and fails at the end if any did.
fn try_all<T>(
    items: impl IntoIterator<Item = T>,
    mut each: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let mut outcome = Ok(());
    for item in items {
        let Err(error) = each(item) else {
            continue;
        };
        // The output has failed, and would fail for the other items too.
        if error.is::<io::Error>() {
            return outcome.and(Err(error));
        }
        // The last failure is left for the caller to report.
        if let Err(earlier) = outcome {
            output::report(&earlier);
        }
        outcome = Err(error);
    }
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_definitions_are_consistent() {
        Cli::command().debug_assert();
    }

    #[test]
    fn every_command_has_an_example_of_itself() {
        let top = Cli::command();
        let mut commands = vec![("pakfs".to_owned(), &top)];
        while let Some((typed, command)) = commands.pop() {
            let examples = command.get_after_help().expect(&typed).to_string();
            assert!(examples.contains(&format!("\n  {typed}")), "{typed}");
            for inner in command.get_subcommands() {
                commands.push((format!("{typed} {}", inner.get_name()), inner));
            }
        }
    }

    #[test]
    fn a_closed_pipe_does_not_hide_an_earlier_failure() {
        let closed = io::Error::from(io::ErrorKind::BrokenPipe);
        let outcome = try_all([anyhow::anyhow!("damaged"), closed.into()], Err);
        assert_eq!(outcome.unwrap_err().to_string(), "damaged");
    }

    #[test]
    fn an_archive_in_place_of_a_command_implies_mount() {
        let second =
            |first: &str| with_implied_command(vec!["pakfs".into(), first.into()]).remove(1);
        for archive in ["/srv/a.pak", "@list", "https://example.com/a.pak"] {
            assert_eq!(second(archive), "mount");
        }
        for other in ["list", "help", "lsit", "--key-file=/a"] {
            assert_eq!(second(other), other);
        }
    }
}
