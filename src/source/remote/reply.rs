//! The status and headers of a reply, and the checks that it is the one that was asked for.

use std::ops::Range;
use std::time::{Duration, SystemTime};

use ureq::http::{HeaderMap, StatusCode};

use super::Address;
use super::marks::Marks;
use super::retry::Failure;
use crate::base::error::error;

/// Values of `Content-Encoding` that leave the bytes as they are. S3 and its likes keep
/// `aws-chunked` from the upload, or an empty value where they have removed it.
const PLAIN_ENCODINGS: [&str; 3] = ["", "identity", "aws-chunked"];

pub struct ReplyHead {
    /// The address that answered, after any redirects.
    pub from: Address,
    pub status: StatusCode,
    pub headers: HeaderMap,
}

/// Which bytes a reply holds.
#[derive(Debug, PartialEq, Eq)]
pub struct ContentRange {
    pub range: Range<u64>,
    pub file_len: u64,
}

impl ReplyHead {
    pub fn redirect(&self) -> Option<&str> {
        let is_redirect = matches!(self.status.as_u16(), 301..=303 | 307 | 308);
        self.header("location").filter(|_| is_redirect)
    }

    /// Passes a reply that has the file's own bytes, or says that the range is past its end.
    pub fn check_status(&self) -> Result<(), Failure> {
        let cause = || format!("the server answered {}", self.status);
        let error = match self.status.as_u16() {
            200 | 206 => return self.check_encoding(),
            416 => return Ok(()),
            408 | 429 | 500..=599 => {
                return Err(Failure::Transient {
                    cause: cause(),
                    retry_after: self.retry_after(),
                });
            }
            407 => error!(
                Io,
                "the proxy wants a name and a password; give them in its variable"
            ),
            // Object stores answer 403 for a file that they do not have, and others 400 or 401.
            400..=499 => error!(NotFound, "{}; check the URL", cause()),
            _ => error!(Io, "{}; check the URL", cause()),
        };
        Err(error.into())
    }

    fn check_encoding(&self) -> Result<(), Failure> {
        for value in self.headers.get_all("content-encoding") {
            let value = String::from_utf8_lossy(value.as_bytes()).to_ascii_lowercase();
            let mut codings = value.split(',').map(str::trim);
            if let Some(coding) = codings.find(|coding| !PLAIN_ENCODINGS.contains(coding)) {
                return Err(Failure::fatal(format!(
                    "the server compresses the file with {coding}; it must send it as it is"
                )));
            }
        }
        Ok(())
    }

    /// Checks that the reply holds `wanted`, or a first part of it, and says how much.
    pub fn check_range(&self, wanted: &Range<u64>) -> Result<ContentRange, Failure> {
        if self.status == StatusCode::OK {
            // The whole file is a fair answer only where all of it was asked for.
            if wanted.start != 0 || self.content_length() != Some(wanted.end) {
                return Err(Failure::RangeIgnored);
            }
            return Ok(ContentRange {
                range: wanted.clone(),
                file_len: wanted.end,
            });
        }
        let stated = self.header("content-range").unwrap_or_default();
        match parse_content_range(stated) {
            Some(sent) if sent.range.start == wanted.start && sent.range.end <= wanted.end => {
                Ok(sent)
            }
            _ => Err(Failure::fatal(format!(
                "the server sent a wrong Content-Range, \"{stated}\", for bytes {}-{}",
                wanted.start,
                wanted.end - 1
            ))),
        }
    }

    pub fn marks(&self, file_len: u64) -> Marks {
        let validator = |name| {
            let value = self.header(name).filter(|value| !value.is_empty());
            value.map(str::to_owned)
        };
        Marks {
            path_hash: self.from.path_hash(),
            len: file_len,
            etag: validator("etag"),
            last_modified: validator("last-modified"),
        }
    }

    pub fn content_length(&self) -> Option<u64> {
        self.header("content-length")?.parse().ok()
    }

    pub fn is_web_page(&self) -> bool {
        self.header("content-type")
            .is_some_and(|kind| kind.starts_with("text/html"))
    }

    fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?;
        if let Ok(seconds) = value.parse() {
            return Some(Duration::from_secs(seconds));
        }
        let date = httpdate::parse_http_date(value).ok()?;
        date.duration_since(SystemTime::now()).ok()
    }

    fn header(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }
}

/// Reads `bytes FIRST-LAST/LENGTH`.
fn parse_content_range(text: &str) -> Option<ContentRange> {
    let (unit, rest) = text.split_once(' ')?;
    let (range, file_len) = rest.split_once('/')?;
    let (first, last) = range.split_once('-')?;
    let first: u64 = first.parse().ok()?;
    let last: u64 = last.parse().ok()?;
    let file_len: u64 = file_len.parse().ok()?;
    let fits_a_file = i64::try_from(file_len).is_ok();
    let is_sound = unit.eq_ignore_ascii_case("bytes") && first <= last && last < file_len;
    (is_sound && fits_a_file).then(|| ContentRange {
        range: first..last + 1,
        file_len,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn head(status: u16, name: &'static str, value: &str) -> ReplyHead {
        let mut headers = HeaderMap::new();
        headers.insert(name, value.parse().unwrap());
        ReplyHead {
            from: Address::parse("http://example.com/a.pak").unwrap(),
            status: StatusCode::from_u16(status).unwrap(),
            headers,
        }
    }

    #[test]
    fn a_range_may_end_early_but_not_start_or_end_elsewhere() {
        let sent = |stated| {
            let checked = head(206, "content-range", stated).check_range(&(10..20));
            checked.ok().map(|sent| sent.range)
        };
        assert_eq!(sent("bytes 10-19/50"), Some(10..20));
        assert_eq!(sent("Bytes 10-10/50"), Some(10..11));
        for wrong in [
            "bytes 11-19/50",
            "bytes 10-20/50",
            "bytes 10-9/50",
            "bytes 10-19/19",
            "bytes 10-19/*",
            "bytes 10-19/18446744073709551615",
            "bytes 10-18446744073709551615/50",
            "pages 10-19/50",
            "",
        ] {
            assert_eq!(sent(wrong), None, "{wrong}");
        }
    }

    #[test]
    fn the_whole_file_answers_only_a_request_for_all_of_it() {
        let whole = head(200, "content-length", "50");
        assert_eq!(whole.check_range(&(0..50)).unwrap().range, 0..50);
        for wanted in [0..10, 10..50] {
            let checked = whole.check_range(&wanted);
            assert!(matches!(checked, Err(Failure::RangeIgnored)));
        }
    }

    #[test]
    fn only_an_encoding_that_changes_the_bytes_is_refused() {
        let passes = |value| head(206, "content-encoding", value).check_status().is_ok();
        assert!(passes("") && passes("Identity") && passes("aws-chunked"));
        assert!(!passes("gzip") && !passes("aws-chunked, br"));
    }
}
