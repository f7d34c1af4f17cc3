//! What a server says about a file, and what follows from two such statements.

use serde::{Deserialize, Serialize};

/// The marks by which a reply tells its file from others. HTTP calls the ETag and the date
/// *validators*. The fields' names are part of the cache's format.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Marks {
    /// A hash of the path that redirects led to.
    #[serde(rename = "place")]
    pub path_hash: String,
    pub len: u64,
    pub etag: Option<String>,
    pub last_modified: Option<String>,
}

impl Marks {
    pub fn has_validator(&self) -> bool {
        self.etag.is_some() || self.last_modified.is_some()
    }

    pub fn has_validators_of(&self, other: &Self) -> bool {
        self.etag == other.etag && self.last_modified == other.last_modified
    }

    /// Whether `reply` may be the same file: the length agrees, and so does the ETag or the date.
    ///
    /// No more can be asked, since mirrors differ in their dates, and a CDN's edges in their ETags.
    pub fn agrees_with(&self, reply: &Self) -> bool {
        if self.len != reply.len {
            return false;
        }
        if !self.has_validator() {
            return true;
        }
        let has_same_tag = self.tag().is_some() && self.tag() == reply.tag();
        match (&self.last_modified, &reply.last_modified) {
            (Some(date), Some(other_date)) if date == other_date => true,
            // A weak ETag may outlast a change of the bytes, so it does not outweigh a new date.
            (Some(_), Some(_)) => has_same_tag && !(self.is_weak() && reply.is_weak()),
            _ => has_same_tag,
        }
    }

    /// Whether the two differ at most in that one of them calls the ETag weak.
    pub fn is_weakly_equal(&self, other: &Self) -> bool {
        self.is_compatible(other)
            && self.tag() == other.tag()
            && self.last_modified == other.last_modified
    }

    /// Whether the two differ at most in the ETag's weakness, and in a validator that one lacks.
    pub fn is_compatible(&self, other: &Self) -> bool {
        let differ = |a: Option<&str>, b: Option<&str>| a.zip(b).is_some_and(|(a, b)| a != b);
        self.path_hash == other.path_hash
            && self.len == other.len
            && !differ(self.tag(), other.tag())
            && !differ(
                self.last_modified.as_deref(),
                other.last_modified.as_deref(),
            )
    }

    /// The ETag without the `W/` that marks it as weak.
    fn tag(&self) -> Option<&str> {
        let etag = self.etag.as_deref()?;
        Some(etag.strip_prefix("W/").unwrap_or(etag))
    }

    fn is_weak(&self) -> bool {
        self.tag() != self.etag.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An empty text stands for a missing header.
    fn marks(etag: &str, date: &str) -> Marks {
        let header = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        Marks {
            path_hash: String::new(),
            len: 9,
            etag: header(etag),
            last_modified: header(date),
        }
    }

    #[test]
    fn one_validator_that_agrees_is_enough() {
        for (pinned, reply) in [
            (marks("a", "Monday"), marks("b", "Monday")),
            (marks("a", "Monday"), marks("a", "Friday")),
            (marks("a", "Monday"), marks("W/a", "Friday")),
            (marks("a", "Monday"), marks("", "Monday")),
            (marks("a", ""), marks("W/a", "")),
            (marks("W/a", ""), marks("W/a", "Monday")),
            (marks("", ""), marks("a", "Monday")),
        ] {
            assert!(pinned.agrees_with(&reply), "{pinned:?} {reply:?}");
        }
    }

    #[test]
    fn without_one_it_is_another_file() {
        for (pinned, reply) in [
            (marks("a", "Monday"), marks("b", "Friday")),
            (marks("a", ""), marks("b", "")),
            (marks("a", ""), marks("", "")),
            (marks("", "Monday"), marks("", "Friday")),
            (marks("W/a", "Monday"), marks("W/a", "Friday")),
        ] {
            assert!(!pinned.agrees_with(&reply), "{pinned:?} {reply:?}");
        }
    }

    #[test]
    fn the_length_must_always_agree() {
        for pinned in [marks("a", "Monday"), marks("", "")] {
            let mut longer = pinned.clone();
            longer.len += 1;
            assert!(!pinned.agrees_with(&longer));
        }
    }
}
