//! The files that tell a desktop about pakfs. Their text is in `files/`.

use super::actions::ACTIONS;
use crate::base::text::shell_word;

/// `files/mime-types.xml` says which files have these types.
pub const MIME_TYPES: [&str; 3] = [
    "application/x-pak",
    "application/x-pk3",
    "application/x-unreal-iostore",
];
pub const APPLICATION_ID: &str = "pakfs.desktop";

pub struct Entry {
    /// The path under a data folder such as `/usr/share`.
    pub path: String,
    pub text: String,
    pub is_executable: bool,
}

/// The entries for one user's `~/.local/share`, which run `program`.
pub fn for_user(program: &str) -> Vec<Entry> {
    let mut entries = for_everyone(program);
    for action in &ACTIONS {
        let script = action.fill(include_str!("files/nautilus-script.sh"));
        let script = script.replace("@PROGRAM@", &shell_word(program));
        entries.push(entry(&format!("nautilus/scripts/{}", action.label), script));
    }
    entries
}

/// The entries for `/usr/share`. Thunar's actions and Nautilus's scripts belong to one user, so a
/// package reaches those two menus in other ways.
pub fn for_package() -> Vec<Entry> {
    let mut entries = for_everyone("pakfs");
    let send_to = include_str!("files/thunar-send-to.desktop");
    entries.extend(for_actions("Thunar/sendto", send_to, "pakfs"));
    let extension = include_str!("files/nautilus-extension.py").into();
    entries.push(entry("nautilus-python/extensions/pakfs.py", extension));
    entries
}

fn for_everyone(program: &str) -> Vec<Entry> {
    let application = fill(include_str!("files/pakfs.desktop"), program);
    let start = fill(include_str!("files/pakfs-start.desktop"), program);
    let types = include_str!("files/mime-types.xml").into();
    let unmount = fill(include_str!("files/dolphin-unmount.desktop"), program);
    let mut entries = vec![
        entry("applications/pakfs.desktop", application),
        entry("applications/pakfs-start.desktop", start),
        entry("mime/packages/pakfs.xml", types),
        entry("kio/servicemenus/pakfs-unmount.desktop", unmount),
    ];
    let service = include_str!("files/dolphin-action.desktop");
    entries.extend(for_actions("kio/servicemenus", service, program));
    entries
}

/// Nautilus runs a script, and Dolphin trusts a user's service menu, only if it is executable.
fn entry(path: &str, text: String) -> Entry {
    Entry {
        path: path.to_owned(),
        text,
        is_executable: path.starts_with("nautilus/scripts/") || path.starts_with("kio/"),
    }
}

/// A `.desktop` file in `folder` for each action.
fn for_actions(folder: &str, template: &str, program: &str) -> [Entry; ACTIONS.len()] {
    ACTIONS.map(|action| {
        let types = match action.is_for_archives {
            true => "inode/directory;@MIME_TYPES@",
            false => "inode/directory;",
        };
        let text = fill(&action.fill(template).replace("@TYPES@", types), program);
        entry(&format!("{folder}/pakfs-{}.desktop", action.id), text)
    })
}

/// Completes the template of a `.desktop` file.
fn fill(template: &str, program: &str) -> String {
    let types = MIME_TYPES.join(";") + ";";
    template
        .replace("@MIME_TYPES@", &types)
        .replace("@PROGRAM@", &quote_for_exec(program))
}

/// Quotes a word for `Exec`, whose value is unescaped once as a string and again as a command.
fn quote_for_exec(word: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "/._-".contains(letter);
    if word.chars().all(is_plain) {
        return word.to_owned();
    }
    let mut escaped = String::new();
    for letter in word.chars() {
        match letter {
            '"' | '`' | '$' => escaped += &format!(r"\\{letter}"),
            '\\' => escaped += r"\\\\",
            '\n' => escaped += r"\n",
            '%' => escaped += "%%",
            _ => escaped.push(letter),
        }
    }
    // GLib looks for the first word on disk before it has undone `%%`.
    let launcher = if word.contains('%') { "env " } else { "" };
    format!("{launcher}\"{escaped}\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_programs_path_stays_one_word() {
        assert_eq!(quote_for_exec("/usr/bin/pakfs"), "/usr/bin/pakfs");
        assert_eq!(quote_for_exec(r"/a $b\c"), r#""/a \\$b\\\\c""#);
        assert_eq!(quote_for_exec("/5%"), r#"env "/5%%""#);
        assert_eq!(shell_word("/it's"), r#""/it's""#);
    }
}
