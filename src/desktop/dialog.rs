//! Asking for a line of text, with zenity or kdialog.
//!
//! The answer comes back through a pipe, so it is never on a command line.

use std::env;
use std::process::{Command, Stdio};

use quick_xml::escape::partial_escape;

use super::programs::{escape_backslashes, silent};

pub enum Answer {
    Text(String),
    Cancelled,
    /// Neither zenity nor kdialog could ask.
    NoProgram,
}

/// Asks `question`, which is shown as plain text.
pub fn ask(title: &str, question: &str) -> Answer {
    const CANCELLED: i32 = 1;

    let question = wrapped(question);
    let mut programs = [zenity(title, &question), kdialog(title, &question)];
    if env::var("XDG_CURRENT_DESKTOP").is_ok_and(|desktop| desktop.contains("KDE")) {
        programs.reverse();
    }
    for mut program in programs {
        let Ok(output) = program
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .output()
        else {
            continue;
        };
        if output.status.success() {
            return Answer::Text(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        // zenity exits as if cancelled where it finds no display, but then it prints an error.
        let could_not_show = !has_display() && !output.stderr.is_empty();
        if output.status.code() == Some(CANCELLED) && !could_not_show {
            return Answer::Cancelled;
        }
    }
    Answer::NoProgram
}

fn has_display() -> bool {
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

fn zenity(title: &str, question: &str) -> Command {
    // zenity reads no markup here, but a lone underscore would mark a shortcut.
    let text = escape_backslashes(question).replace('_', "__");
    let mut command = silent("zenity");
    command.args(["--entry", "--width=640"]);
    command.arg(format!("--title={title}"));
    command.arg(format!("--text={text}"));
    command
}

fn kdialog(title: &str, question: &str) -> Command {
    // Qt guesses whether a label is HTML, so make sure that it is.
    let html = partial_escape(question).replace('\n', "<br>");
    let text = format!("<qt>{}</qt>", escape_backslashes(&html));
    let mut command = silent("kdialog");
    command.args(["--title", title, "--inputbox", &text]);
    command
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
        assert_eq!(text(zenity("", question)), "--text=<i>a\\\\n__P.pak\nKey:");
        assert_eq!(
            text(kdialog("", question)),
            "<qt>&lt;i&gt;a\\\\n_P.pak<br>Key:</qt>"
        );
    }
}
