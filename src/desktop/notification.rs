//! Messages for a user who has no terminal.

use quick_xml::escape::partial_escape;

use super::programs::{escape_backslashes, silent};

/// A notification has room for this many lines.
const MAX_LINES: usize = 5;

#[derive(Clone, Copy)]
pub enum Urgency {
    Success,
    Warning,
    Failure,
}

/// Shows one notification, in which `lines` stay plain text.
pub fn notify(urgency: Urgency, summary: &str, lines: &[String]) {
    let icon = match urgency {
        Urgency::Success => "dialog-information",
        Urgency::Warning => "dialog-warning",
        Urgency::Failure => "dialog-error",
    };
    let body = body(lines);
    let sent = silent("notify-send")
        .arg("--app-name=pakfs")
        .arg(format!("--icon={icon}"))
        .args(["--", summary, &body])
        .status();
    if sent.is_err() {
        notify_through_gdbus(icon, summary, &body);
    }
}

/// Notification servers read the body as markup, and both programs read backslashes in it.
fn body(lines: &[String]) -> String {
    let mut text = lines[..lines.len().min(MAX_LINES)].join("\n");
    if lines.len() > MAX_LINES {
        text += "\nThere is more; run pakfs in a terminal to see it all.";
    }
    escape_backslashes(&partial_escape(&text))
}

fn notify_through_gdbus(icon: &str, summary: &str, body: &str) {
    const REPLACES_NONE: &str = "0";
    const NO_ACTIONS: &str = "[]";
    const NO_HINTS: &str = "{}";
    const DEFAULT_TIMEOUT: &str = "-1";

    let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\\\""));
    let _ = silent("gdbus")
        .args(["call", "--session"])
        .args(["--dest", "org.freedesktop.Notifications"])
        .args(["--object-path", "/org/freedesktop/Notifications"])
        .args(["--method", "org.freedesktop.Notifications.Notify"])
        .args(["--", "pakfs", REPLACES_NONE, icon])
        .args([quoted(summary), quoted(body)])
        .args([NO_ACTIONS, NO_HINTS, DEFAULT_TIMEOUT])
        .status();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_is_cut_and_names_stay_text() {
        let body = body(&vec![r"<b>\n".to_owned(); MAX_LINES + 3]);
        let lines: Vec<&str> = body.lines().collect();
        assert_eq!(lines[..MAX_LINES], [r"&lt;b&gt;\\n"; MAX_LINES]);
        assert_eq!(lines.len(), MAX_LINES + 1);
    }
}
