//! Which failures are worth another attempt, and how long to go on trying.

use std::io;
use std::time::{Duration, Instant};

use super::link::{Link, SILENCE};
use crate::base::error::{Error, Kind, Result, fail};
use crate::base::text::counted;

/// A CDN may ignore a range while its cache is cold. A server that goes on doing so always will.
const MAX_IGNORED_RANGES: u32 = 3;
/// A request's timeouts do not count while other requests receive bytes, for at most this long.
const LONGEST_STARVATION: Duration = Duration::from_secs(600);

/// Why one attempt failed.
#[derive(Debug)]
pub enum Failure {
    /// The next attempt may well succeed.
    Transient {
        cause: String,
        retry_after: Option<Duration>,
    },
    TimedOut,
    /// The server began to send the whole file.
    RangeIgnored,
    Final(Error),
}

impl Failure {
    pub fn fatal(cause: impl ToString) -> Self {
        Self::Final(Error::new(Kind::Io, cause.to_string()))
    }

    pub fn transient(cause: impl ToString) -> Self {
        Self::Transient {
            cause: cause.to_string(),
            retry_after: None,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Final(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        ureq::Error::from(error).into()
    }
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        use ureq::Error::{
            BodyStalled, ConnectProxyFailed, ConnectionFailed, HostNotFound, Io, Protocol, Timeout,
        };
        if let Some(cause) = tls_error(&error) {
            return Self::fatal(format!(
                "no secure connection: {cause}; to trust another authority's certificate, set SSL_CERT_FILE"
            ));
        }
        match error {
            Io(cause) => Self::transient(format!("the connection failed: {cause}")),
            Timeout(_) | BodyStalled => Self::TimedOut,
            HostNotFound | ConnectionFailed | ConnectProxyFailed(_) | Protocol(_) => {
                Self::transient(error)
            }
            // The text of some of the others has the URL in it, with its secrets.
            _ => Self::fatal("the request could not be made; check the URL and the proxy settings"),
        }
    }
}

fn tls_error(error: &ureq::Error) -> Option<&rustls::Error> {
    match error {
        ureq::Error::Io(cause) => cause.get_ref()?.downcast_ref(),
        ureq::Error::Rustls(cause) => Some(cause),
        _ => None,
    }
}

/// How hard to try.
#[derive(Clone, Copy)]
pub struct Patience {
    attempts: u32,
    time: Duration,
    /// Whether the request is part of an attempt that has retries of its own.
    is_nested: bool,
}

impl Patience {
    pub const FULL: Self = Self {
        attempts: 6,
        time: Duration::from_secs(60),
        is_nested: false,
    };
    /// This is for a request whose caller has another way to go on.
    pub const BRIEF: Self = Self {
        attempts: 2,
        time: Duration::from_secs(10),
        ..Self::FULL
    };
    pub const NESTED: Self = Self {
        is_nested: true,
        ..Self::BRIEF
    };
}

/// Counts the failures of a request since it last made progress.
pub struct Retries<'a> {
    patience: Patience,
    link: &'a Link,
    last_progress: Instant,
    failures: u32,
    ignored_ranges: u32,
    /// The time spent in pauses and in silence, which `patience` limits.
    lost: Duration,
}

impl<'a> Retries<'a> {
    pub fn new(patience: Patience, link: &'a Link) -> Self {
        Self {
            patience,
            link,
            last_progress: Instant::now(),
            failures: 0,
            ignored_ranges: 0,
            lost: Duration::ZERO,
        }
    }

    /// Repeats `attempt` until it succeeds, or is not worth repeating.
    pub fn run<T>(mut self, attempt: impl Fn() -> Result<T, Failure>) -> Result<T> {
        loop {
            match attempt() {
                Ok(value) => return Ok(value),
                Err(failure) => self.wait(failure)?,
            }
        }
    }

    pub fn note_progress(&mut self) {
        *self = Self::new(self.patience, self.link);
    }

    /// Sleeps until the next attempt is due, or gives up.
    pub fn wait(&mut self, failure: Failure) -> Result<()> {
        std::thread::sleep(self.pause_after(failure)?);
        Ok(())
    }

    fn pause_after(&mut self, failure: Failure) -> Result<Duration> {
        match failure {
            Failure::Final(error) => Err(error),
            Failure::Transient { cause, retry_after } => {
                self.count(&cause, retry_after.unwrap_or_default(), Duration::ZERO)
            }
            Failure::TimedOut if self.is_crowded_out() => Ok(backoff(0)),
            Failure::TimedOut => {
                let cause = "the server stalled, and the request timed out";
                self.count(cause, Duration::ZERO, SILENCE)
            }
            Failure::RangeIgnored if self.ignored_ranges < MAX_IGNORED_RANGES => {
                self.ignored_ranges += 1;
                Ok(backoff(self.ignored_ranges - 1))
            }
            Failure::RangeIgnored => fail!(
                Io,
                "the server does not support range requests; download the archive, or host it elsewhere"
            ),
        }
    }

    /// Whether the link is merely busy with other requests.
    fn is_crowded_out(&self) -> bool {
        self.link.is_flowing() && self.last_progress.elapsed() < LONGEST_STARVATION
    }

    /// Counts a failed attempt that lost `silence`, and gives the pause before the next.
    fn count(&mut self, cause: &str, retry_after: Duration, silence: Duration) -> Result<Duration> {
        let pause = retry_after.saturating_add(backoff(self.failures));
        self.failures += 1;
        self.lost = self.lost.saturating_add(silence).saturating_add(pause);
        // The next attempt may take as long as this one did.
        let is_out_of_time = self.lost.saturating_add(silence) >= self.patience.time;
        if is_out_of_time || self.failures >= self.patience.attempts {
            if self.patience.is_nested {
                fail!(Unreachable, "{cause}");
            }
            let attempts = counted(self.failures, "attempt");
            fail!(Unreachable, "{cause} (gave up after {attempts})");
        }
        log::info!("{cause}; trying again in {pause:.1?}");
        Ok(pause)
    }
}

/// The pause doubles with each failure. It is random, so that many readers do not all return at once.
fn backoff(earlier_failures: u32) -> Duration {
    Duration::from_millis(fastrand::u64(100..200) << earlier_failures)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of such failures in a row are followed by another attempt, up to 100.
    fn tolerated(retries: &mut Retries, failure: impl Fn() -> Failure) -> usize {
        let is_tolerated = |_: &u32| retries.pause_after(failure()).is_ok();
        (0..100).take_while(is_tolerated).count()
    }

    #[test]
    fn each_kind_of_failure_has_an_end() {
        let link = Link::default();
        let full = || Retries::new(Patience::FULL, &link);
        assert_eq!(tolerated(&mut full(), || Failure::transient("cut")), 5);
        assert_eq!(tolerated(&mut full(), || Failure::TimedOut), 4);
        assert_eq!(tolerated(&mut full(), || Failure::RangeIgnored), 3);
        assert_eq!(tolerated(&mut full(), || Failure::fatal("no")), 0);
        let mut brief = Retries::new(Patience::BRIEF, &link);
        assert_eq!(tolerated(&mut brief, || Failure::TimedOut), 0);
    }

    #[test]
    fn progress_starts_the_count_afresh() {
        let link = Link::default();
        let mut retries = Retries::new(Patience::FULL, &link);
        tolerated(&mut retries, || Failure::transient("cut"));
        retries.note_progress();
        assert_eq!(tolerated(&mut retries, || Failure::transient("cut")), 5);
    }

    #[test]
    fn bytes_on_another_connection_excuse_a_timeout_but_no_refusal() {
        let link = Link::default();
        link.note_bytes();
        let mut retries = Retries::new(Patience::FULL, &link);
        assert_eq!(tolerated(&mut retries, || Failure::TimedOut), 100);
        assert_eq!(tolerated(&mut retries, || Failure::transient("503")), 5);
    }

    #[test]
    fn an_endless_retry_after_is_not_waited_for() {
        let link = Link::default();
        let failure = || Failure::Transient {
            cause: "503".into(),
            retry_after: Some(Duration::MAX),
        };
        let mut retries = Retries::new(Patience::FULL, &link);
        assert_eq!(tolerated(&mut retries, failure), 0);
    }
}
