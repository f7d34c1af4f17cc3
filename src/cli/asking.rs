//! Asks a user who has no terminal for what only they can give, and tells them of a failure.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::Result;

use super::reading::view_options;
use super::{output, remedy, remembered_keys};
use crate::base::error::{Error, Kind, Origin};
use crate::desktop::dialog::{Answer, Dialog};
use crate::desktop::{self, Urgency};
use crate::formats::unreal::keys;
use crate::volume::{Options, Volume};

/// Marks a failure that its user has seen in a dialog, and has chosen not to mend.
#[derive(Debug, thiserror::Error)]
#[error("cancelled")]
struct Cancelled;

/// Runs `attempt` until it works, asking for a key or for leave to skip a bad archive in between.
pub fn until_readable<T>(
    options: &mut Options,
    mut attempt: impl FnMut(&Options) -> Result<T>,
) -> Result<T> {
    let may_ask_for_key = options.read.keys.is_empty() && options.read.shortened_keys.is_empty();
    let mut keys_tried = Vec::new();
    loop {
        let error = match attempt(options) {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        let Some(cause) = error.chain().find_map(|it| it.downcast_ref::<Error>()) else {
            return Err(error);
        };
        let answer = match (cause.kind, cause.origin) {
            (Kind::KeyMissing | Kind::WrongKey, _) if may_ask_for_key => {
                add_key(cause, options, &mut keys_tried)
            }
            (Kind::KeyMissing | Kind::WrongKey, _) => Answer::NoProgram,
            (_, Some(Origin::GameFolder)) if !options.skips_unreadable => {
                offer_to_skip(cause, options)
            }
            _ => Answer::NoProgram,
        };
        match answer {
            Answer::Given(_) => {}
            Answer::Cancelled => return Err(error.context(Cancelled)),
            Answer::NoProgram => return Err(error),
        }
    }
}

fn add_key(locked: &Error, options: &mut Options, tried: &mut Vec<String>) -> Answer {
    let mut problem = locked.to_string();
    loop {
        let question = format!(
            "{}\n\nPaste the game's AES key:",
            output::presentable(&problem)
        );
        let text = match Dialog::Text.show("Encrypted archive", &question) {
            Answer::Given(text) => text,
            Answer::Cancelled => return Answer::Cancelled,
            Answer::NoProgram => {
                log::warn!("no dialog could ask for the key; that takes zenity or kdialog");
                return Answer::NoProgram;
            }
        };
        // The same key would fail again.
        if tried.contains(&text) {
            return Answer::NoProgram;
        }
        tried.push(text.clone());
        match keys::parse(&text) {
            Ok(keys) => {
                options.read.keys.extend(keys.whole);
                options.read.shortened_keys.extend(keys.shortened);
                options.on_open = Some(remembered_keys::remember);
                return Answer::Given(text);
            }
            Err(cause) => problem = format!("That was no use: {cause}"),
        }
    }
}

fn offer_to_skip(fault: &Error, options: &mut Options) -> Answer {
    let question = format!(
        "{}\n\nGo on without the archives that cannot be read?",
        output::presentable(&fault.to_string())
    );
    let answer = Dialog::Question { yes: "Go on" }.show("Damaged archive", &question);
    options.skips_unreadable = matches!(answer, Answer::Given(_));
    answer
}

/// Where a game's properties cannot be shown without mappings, asks for a file, and gives its path.
pub fn for_mappings(volume: &Volume, options: &mut Options) -> Option<PathBuf> {
    const TITLE: &str = "Mappings";
    let mut problem = volume.need_for_mappings()?;
    loop {
        let question = format!(
            "{}\n\nWithout them, textures, sounds and models can still be opened.",
            output::presentable(&problem)
        );
        Dialog::Question {
            yes: "Choose a .usmap file",
        }
        .show(TITLE, &question)
        .given()?;
        let path = PathBuf::from(Dialog::Open.show(TITLE, "").given()?);
        match view_options(Some(&path)) {
            Ok(views) => {
                options.views = views;
                return Some(path);
            }
            Err(cause) => problem = format!("That was no use: {cause:#}"),
        }
    }
}

/// Whether the user sees no standard error, as after a click in a file manager.
pub fn lacks_terminal() -> bool {
    !io::stderr().is_terminal()
}

/// Shows a failure with all that was printed before it, unless its user has seen it in a dialog.
pub fn tell_of_failure(error: &anyhow::Error, title: &str, teller: Teller) {
    if !error.is::<Cancelled>() {
        let mut lines = output::errors();
        lines.push(output::presentable(&remedy::explain(error)));
        lines.extend(output::warnings());
        teller(Urgency::Failure, title, &lines);
    }
}

/// Either [`tell`], or [`desktop::notify`], which does not wait for the user.
pub type Teller = fn(Urgency, &str, &[String]);

/// Shows a dialog, or a notification where there can be none.
pub fn tell(urgency: Urgency, title: &str, lines: &[String]) {
    if let Answer::NoProgram = Dialog::Message(urgency).show(title, &lines.join("\n\n")) {
        desktop::notify(urgency, title, lines);
    }
}
