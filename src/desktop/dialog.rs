//! Dialogs, through zenity or kdialog.
//!
//! An answer comes back through a pipe, so a key is never on a command line. Both programs read
//! markup and escapes in a text, each in its own way, and here every text stays plain.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use quick_xml::escape::partial_escape;

use super::notification::Urgency;
use super::programs::{escape_backslashes, silent};

#[derive(Clone, Copy)]
pub enum Dialog<'a> {
    /// Asks for a line of text.
    Text,
    /// Has a button with this label, and one to cancel.
    Question {
        yes: &'static str,
    },
    Message(Urgency),
    /// The answer is the number of the chosen label, from 0.
    List(&'a [String]),
    /// Asks for a file that exists.
    Open,
    /// Asks for a folder that exists.
    Folder,
    /// Asks for a file to write, starting from this one, and whether to replace one that exists.
    Save(&'a Path),
}

pub enum Answer {
    Given(String),
    Cancelled,
    /// Neither zenity nor kdialog could ask.
    NoProgram,
}

impl Answer {
    pub fn given(self) -> Option<String> {
        match self {
            Self::Given(text) => Some(text),
            _ => None,
        }
    }
}

impl Dialog<'_> {
    /// Waits for the answer. `title` must be one of our own, and `text` may hold any name.
    pub fn show(self, title: &str, text: &str) -> Answer {
        const CANCELLED: i32 = 1;

        let text = wrapped(text);
        let mut programs = [self.zenity(title, &text), self.kdialog(title, &text)];
        if env::var("XDG_CURRENT_DESKTOP").is_ok_and(|desktop| desktop.contains("KDE")) {
            programs.reverse();
        }
        for mut program in programs {
            program.stdout(Stdio::piped()).stderr(Stdio::piped());
            let Ok(output) = program.output() else {
                continue;
            };
            if output.status.success() {
                let answer = String::from_utf8_lossy(&output.stdout);
                return Answer::Given(answer.trim_end_matches('\n').to_owned());
            }
            // zenity exits as if cancelled where it finds no display, but then it prints an error.
            let could_not_show = !has_display() && !output.stderr.is_empty();
            if output.status.code() == Some(CANCELLED) && !could_not_show {
                return Answer::Cancelled;
            }
        }
        Answer::NoProgram
    }

    fn zenity(self, title: &str, text: &str) -> Command {
        let mut command = silent("zenity");
        command.arg(format!("--title={title}"));
        let markup = format!("--text={}", escape_backslashes(&partial_escape(text)));
        match self {
            // This kind reads no markup, but a lone underscore would mark a shortcut.
            Self::Text => {
                let text = escape_backslashes(text).replace('_', "__");
                command.args(["--entry", "--width=640", &format!("--text={text}")])
            }
            Self::Question { yes } => {
                command.args(["--question", "--no-wrap", "--cancel-label=Cancel"]);
                command.args([format!("--ok-label={yes}"), markup])
            }
            Self::Message(Urgency::Success) => command.args(["--info", "--no-wrap", &markup]),
            Self::Message(Urgency::Warning) => command.args(["--warning", "--no-wrap", &markup]),
            Self::Message(Urgency::Failure) => command.args(["--error", "--no-wrap", &markup]),
            Self::List(labels) => {
                command.args(["--list", "--width=560", "--height=440", &markup]);
                command.args([
                    "--column=Number",
                    "--column=Choice",
                    "--hide-column=1",
                    "--hide-header",
                ]);
                command.args(numbered(labels))
            }
            Self::Open => command.arg("--file-selection"),
            Self::Folder => command.args(["--file-selection", "--directory"]),
            Self::Save(path) => {
                let mut start = OsString::from("--filename=");
                start.push(path);
                command
                    .args(["--file-selection", "--save", "--confirm-overwrite"])
                    .arg(start)
            }
        };
        command
    }

    fn kdialog(self, title: &str, text: &str) -> Command {
        // Qt guesses whether a label is HTML, so make sure that it is.
        let html = partial_escape(text).replace('\n', "<br>");
        let text = format!("<qt>{}</qt>", escape_backslashes(&html));
        let mut command = silent("kdialog");
        command.args(["--title", title]);
        match self {
            Self::Text => command.args(["--inputbox", &text]),
            Self::Question { yes } => {
                command.args(["--yes-label", yes, "--no-label", "Cancel", "--yesno", &text])
            }
            Self::Message(Urgency::Success) => command.args(["--msgbox", &text]),
            Self::Message(Urgency::Warning) => command.args(["--sorry", &text]),
            Self::Message(Urgency::Failure) => command.args(["--error", &text]),
            Self::List(labels) => command.args(["--menu", &text]).args(numbered(labels)),
            Self::Open => command.arg("--getopenfilename"),
            Self::Folder => command.arg("--getexistingdirectory"),
            Self::Save(path) => command.arg("--getsavefilename").arg(path),
        };
        command
    }
}

/// Each label after its number. No label may start with a hyphen, as an option does.
fn numbered(labels: &[String]) -> impl Iterator<Item = String> {
    let labels = labels.iter().enumerate();
    labels.flat_map(|(number, label)| [number.to_string(), label.clone()])
}

pub fn has_display() -> bool {
    env::var_os("DISPLAY").is_some() || env::var_os("WAYLAND_DISPLAY").is_some()
}

/// Neither program breaks a line, and a game's path would make the dialog wider than the screen.
fn wrapped(text: &str) -> String {
    const WIDTH: usize = 90;
    let mut wrapped = String::new();
    let mut column = 0;
    for word in text.split_inclusive([' ', '/', '\n']) {
        let width = word.chars().count();
        if column > 0 && column + width > WIDTH {
            wrapped.push('\n');
            column = 0;
        }
        wrapped.push_str(word);
        column = if word.ends_with('\n') {
            0
        } else {
            column + width
        };
    }
    wrapped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_path_is_broken_after_a_slash() {
        let line = "folder-09/".repeat(9);
        assert_eq!(
            wrapped(&format!("{line}a.pak\n{line}")),
            format!("{line}\na.pak\n{line}")
        );
    }

    #[test]
    fn a_name_in_the_question_stays_text() {
        let text = |command: Command| command.get_args().last().unwrap().to_owned();
        let question = "<i>a\\n_P.pak\nKey:";
        assert_eq!(
            text(Dialog::Text.zenity("", question)),
            "--text=<i>a\\\\n__P.pak\nKey:"
        );
        assert_eq!(
            text(Dialog::Text.kdialog("", question)),
            "<qt>&lt;i&gt;a\\\\n_P.pak<br>Key:</qt>"
        );
    }
}
