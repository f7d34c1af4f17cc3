//! Keeps keys, and the passwords and queries of URLs, out of `ps` and out of quoted arguments.

use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use crate::base::process;
use crate::formats::unreal::keys;
use crate::source::remote::Address;

/// The keys and passwords on this process's command line.
pub static SECRETS: LazyLock<Secrets> =
    LazyLock::new(|| Secrets::of(&Vec::from_iter(std::env::args_os())));

const HEX_KEY_LEN: usize = 64;
const BASE64_KEY_LEN: usize = 44;
/// Hiding a shorter key would hide a message's own words too.
const SHORTEST_HIDDEN_KEY: usize = 8;

/// The parts of the arguments that must not be shown.
#[derive(Default)]
pub struct Secrets {
    keys: Vec<String>,
    /// Each is a URL's `//user:password@`.
    credentials: Vec<String>,
    /// Each is a URL's `?query`.
    queries: Vec<String>,
}

impl Secrets {
    fn of(arguments: &[OsString]) -> Self {
        let mut secrets = Self::default();
        for pair in arguments.windows(2) {
            let previous = pair[0].to_string_lossy();
            let word = pair[1].to_string_lossy();
            secrets.add_keys(&previous, &word);
            let archive = word.strip_prefix("--base=").unwrap_or(&word);
            secrets.add_url(archive.strip_prefix('@').unwrap_or(archive));
        }
        secrets
    }

    fn add_keys(&mut self, previous: &str, word: &str) {
        // A key in the wrong place, such as after --key-file, is as secret as any.
        let value = word.strip_prefix("--key-file=").unwrap_or(word);
        if previous == "--key" || is_stray_key(value) {
            self.keys.push(value.to_owned());
        }
        if previous == "-o" || word.starts_with('-') {
            let stuck_to_options = word.split(',').filter_map(key_at_end);
            self.keys.extend(stuck_to_options.map(str::to_owned));
        }
        if let Some(key) = word.strip_prefix("--key=") {
            self.keys.push(key.to_owned());
        }
    }

    /// Goes by the text, since a URL that does not parse has secrets too.
    fn add_url(&mut self, word: &str) {
        let Some((_, rest)) = word.split_once(':').filter(|_| Address::is_url(word)) else {
            return;
        };
        let after_slashes = rest.trim_start_matches('/');
        let slashes = rest.len() - after_slashes.len();
        let authority = after_slashes.split(['/', '?', '#']).next();
        if let Some(at) = authority.and_then(|authority| authority.rfind('@')) {
            self.credentials.push(rest[..=slashes + at].to_owned());
        }
        if let Some((_, query)) = rest.split_once('?')
            && !query.is_empty()
        {
            self.queries.push(format!("?{query}"));
        }
    }

    pub fn redact(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for credentials in &self.credentials {
            text = text.replace(credentials, "//***@");
        }
        for query in &self.queries {
            text = text.replace(query, "***");
        }
        for key in &self.keys {
            if key.len() >= SHORTEST_HIDDEN_KEY {
                text = text.replace(key, "***");
            }
        }
        text
    }

    pub fn hide_from_ps(&self) {
        let mut secrets: Vec<Vec<u8>> = Vec::new();
        for credentials in &self.credentials {
            secrets.push(credentials.trim_start_matches('/').into());
        }
        for secret in self.queries.iter().chain(&self.keys) {
            secrets.push(secret.as_str().into());
        }
        if !secrets.is_empty()
            && let Err(cause) = process::hide_from_ps(&secrets)
        {
            log::warn!("cannot hide keys and passwords from ps: {cause}");
        }
    }
}

/// Whether a word that stands for a path is really a key.
pub fn is_stray_key(word: &str) -> bool {
    // 43 letters, digits and slashes are base64 too, but more likely a path.
    let is_unlike_a_path = word.len() >= HEX_KEY_LEN || word.ends_with('=');
    is_unlike_a_path && keys::encoded(word).is_some() && !Path::new(word).exists()
}

/// A key that is stuck to an option, less its padding, at which a message may cut it.
fn key_at_end(option: &str) -> Option<&str> {
    let last = |len: usize| option.get(option.len().checked_sub(len)?..);
    let mut ends = [HEX_KEY_LEN, BASE64_KEY_LEN].into_iter().filter_map(last);
    let key = ends.find(|end| is_stray_key(end))?;
    Some(key.trim_end_matches('='))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redacted(line: &str) -> String {
        let words: Vec<OsString> = line.split(' ').map(OsString::from).collect();
        Secrets::of(&words).redact(line)
    }

    #[test]
    fn a_key_is_hidden_wherever_it_was_put() {
        let key = "0123456789abcdef".repeat(4);
        for place in [
            "--key ",
            "--key=",
            "--key-file ",
            "--key-file=",
            "-k",
            "-o ro,key=",
            "",
        ] {
            let line = format!("pakfs {place}{key} a.pak");
            assert_eq!(redacted(&line), format!("pakfs {place}*** a.pak"));
        }
    }

    #[test]
    fn a_url_loses_its_credentials_and_its_query() {
        assert_eq!(
            redacted("pakfs @https://me:p@ss@example.com/a@b?token=1"),
            "pakfs @https://***@example.com/a@b***"
        );
        assert_eq!(
            redacted("pakfs --base=https://me:pw@example.com/a"),
            "pakfs --base=https://***@example.com/a"
        );
        let harmless = "pakfs list me@home/what?.pak --key a";
        assert_eq!(redacted(harmless), harmless);
    }
}
