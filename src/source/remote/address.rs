//! A URL that keeps its password and query out of every message.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use crate::base::error::{Result, fail};
use crate::base::text::fingerprint;

#[derive(Clone, PartialEq, Eq)]
pub struct Address(Url);

impl Address {
    /// Whether `text` is a URL of any scheme, and so must not be shown as it is.
    pub fn is_url(text: &str) -> bool {
        let Some((scheme, rest)) = text.split_once(":/") else {
            return false;
        };
        // A typing error, or joining it to a path, may leave a web address with a single slash.
        if scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https") {
            return true;
        }
        rest.starts_with('/') && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric())
    }

    pub fn parse(text: &str) -> Result<Self> {
        Self::checked(Url::parse(text))
    }

    /// Resolves a reference. Credentials go along only to the same scheme, host and port.
    pub fn join(&self, reference: &str) -> Result<Self> {
        let Self(mut url) = Self::checked(self.0.join(reference))?;
        let has_own_credentials = !url.username().is_empty() || url.password().is_some();
        if url.origin() == self.0.origin() && !has_own_credentials {
            // These fail only on URLs without a host.
            let _ = url.set_username(self.0.username());
            let _ = url.set_password(self.0.password());
        }
        Ok(Self(url))
    }

    /// The address of another file, by its path from this one's folder.
    ///
    /// The query goes along, since it may be a token for the whole folder.
    pub(super) fn sibling(&self, relative_name: &str) -> Self {
        let mut url = self.0.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop();
            for name in relative_name.split('/') {
                match name {
                    ".." => segments.pop(),
                    name => segments.push(name),
                };
            }
        }
        if self.is_signed_for_one_file() {
            url.set_query(None);
        }
        Self(url)
    }

    /// Whether the query has a signature of S3 or Google Cloud Storage, which covers the path.
    fn is_signed_for_one_file(&self) -> bool {
        const MARKS: [&str; 4] = [
            "X-Amz-Signature",
            "X-Goog-Signature",
            "AWSAccessKeyId",
            "GoogleAccessId",
        ];
        let is_mark = |name: &str| MARKS.iter().any(|mark| mark.eq_ignore_ascii_case(name));
        self.0.query_pairs().any(|(name, _)| is_mark(&name))
    }

    fn checked(parsed: Result<Url, url::ParseError>) -> Result<Self> {
        match parsed {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Self(url)),
            Ok(url) => fail!(
                Unsupported,
                "only http and https URLs can be read, not {}:",
                url.scheme()
            ),
            Err(cause) => fail!(Unsupported, "a URL is not valid: {cause}"),
        }
    }

    /// The last part of the path, decoded.
    pub fn file_name(&self) -> String {
        let last = self.0.path().rsplit('/').find(|name| !name.is_empty());
        let name = percent_decode_str(last.unwrap_or(self.host()));
        name.decode_utf8_lossy().into_owned()
    }

    /// The host in lower case, and in brackets if it is an IPv6 address.
    pub(super) fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }

    pub(super) fn is_secure(&self) -> bool {
        self.0.scheme() == "https"
    }

    pub(super) fn has_query(&self) -> bool {
        self.0.query().is_some()
    }

    /// What to ask the server for. It has the query, so it must not be shown.
    pub(super) fn target(&self) -> String {
        let query = &self.0[Position::AfterPath..Position::AfterQuery];
        format!("{self}{query}")
    }

    /// The address's name in the cache. It covers the query, since on some servers it chooses the file.
    pub(super) fn cache_key(&self) -> String {
        fingerprint(self.target())
    }

    /// The hash covers the path alone, so it stays the same on another host or under a new signature.
    pub(super) fn path_hash(&self) -> String {
        fingerprint(self.0.path())
    }

    /// The value of `Authorization`, if the address has credentials.
    pub(super) fn authorization(&self) -> Option<String> {
        let user = self.0.username();
        let password = self.0.password().unwrap_or_default();
        if user.is_empty() && password.is_empty() {
            return None;
        }
        let pair: Vec<u8> = percent_decode_str(&format!("{user}:{password}")).collect();
        Some(basic_authorization(&pair))
    }
}

/// `pair` is a name, a colon and a password.
pub(super) fn basic_authorization(pair: &[u8]) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(pair))
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let host_and_path = &self.0[Position::BeforeHost..Position::AfterPath];
        write!(out, "{}://{host_and_path}", self.0.scheme())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(text: &str) -> Address {
        Address::parse(text).unwrap()
    }

    #[test]
    fn secrets_are_sent_but_not_shown() {
        let url = address("https://me:hush@example.com:8443/My%20Game.pak?token=hush#part");
        assert_eq!(url.to_string(), "https://example.com:8443/My%20Game.pak");
        assert_eq!(url.target(), format!("{url}?token=hush"));
        assert_eq!(url.authorization().unwrap(), "Basic bWU6aHVzaA==");
        assert_eq!(url.file_name(), "My Game.pak");
    }

    #[test]
    fn credentials_follow_a_reference_only_to_the_same_origin() {
        let list = address("https://me:hush@example.com/game/list");
        let has_credentials = |to| list.join(to).unwrap().authorization().is_some();
        assert!(has_credentials("a.pak") && has_credentials("https://example.com/a.pak"));
        assert!(!has_credentials("//example.org/a.pak"));
        assert!(!has_credentials("http://example.com/a.pak"));
    }

    #[test]
    fn a_sibling_keeps_credentials_and_a_token_but_no_signature_for_one_file() {
        let sibling = address("https://me:hush@example.com/g/a.pak?t=1").sibling("b/#2 5%?.utoc");
        assert_eq!(
            sibling.target(),
            "https://example.com/g/b/%232%205%25%3F.utoc?t=1"
        );
        assert!(sibling.authorization().is_some());
        let signed = address("https://example.com/a.pak?X-Amz-Date=1&X-Amz-Signature=2");
        assert_eq!(signed.sibling("b").target(), "https://example.com/b");
    }

    #[test]
    fn a_url_is_told_from_a_path() {
        for url in ["http://a/b", "HTTPS:/a/b", "ftp://me:hush@a/b"] {
            assert!(Address::is_url(url), "{url}");
        }
        for path in ["a.pak", "C:/game/a.pak", "my files/x://a.pak"] {
            assert!(!Address::is_url(path), "{path}");
        }
    }
}
