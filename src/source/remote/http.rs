//! Requests: redirects, retries, and the checks that a reply is the one that was asked for.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};
use ureq::http::{Response, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::Address;
use crate::base::error::{Error, Result, error};
use crate::base::text;

const MOST_REDIRECTS: usize = 10;
/// How long a server may send nothing before the connection counts as broken.
const SILENCE: Duration = Duration::from_secs(10);

/// What a server says about the file behind an address. The cache stores it as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Version {
    pub len: u64,
    pub etag: Option<String>,
    pub last_modified: Option<String>,
}

impl Version {
    /// The header that tells this version from others. A weak ETag is the last resort.
    pub fn validator(&self) -> Option<&str> {
        let strong = self.etag.as_deref().filter(|etag| !etag.starts_with("W/"));
        strong.or(self.last_modified.as_deref()).or(self.etag.as_deref())
    }

    fn is_repeated_by(&self, reply: &Self) -> bool {
        let headers = [reply.etag.as_deref(), reply.last_modified.as_deref()];
        self.len == reply.len && self.validator().is_none_or(|pinned| headers.contains(&Some(pinned)))
    }
}

/// Why one attempt failed.
pub enum Failure {
    Passing { cause: String, retry_after: Option<Duration> },
    Final(Error),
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
            BodyStalled, ConnectProxyFailed, ConnectionFailed, HostNotFound, Io, Protocol, Rustls, Timeout,
        };
        let tls = match &error {
            Io(error) => error.get_ref().and_then(|inner| inner.downcast_ref::<rustls::Error>()),
            Rustls(error) => Some(error),
            _ => None,
        };
        if let Some(tls) = tls {
            return error!(
                Io,
                "no secure connection: {tls}; to trust another authority's certificate, set SSL_CERT_FILE"
            )
            .into();
        }
        let cause = match error {
            Io(error) => format!("the connection failed: {error}"),
            Timeout(_) | BodyStalled => "the server stalled, and the request timed out".into(),
            HostNotFound | ConnectionFailed | ConnectProxyFailed(_) | Protocol(_) => error.to_string(),
            // The text of some of the others has the URL in it.
            _ => return error!(Io, "the request could not be made; check the URL and the proxy settings").into(),
        };
        Self::Passing { cause, retry_after: None }
    }
}

#[derive(Clone, Copy)]
pub enum Patience {
    Full,
    /// For a question that the cache can answer too.
    Brief,
}

/// The attempts and the time that a request has left.
pub struct Retries {
    deadline: Instant,
    allowed: u32,
    used: u32,
}

impl Retries {
    pub fn new(patience: Patience) -> Self {
        let (allowed, seconds) = match patience {
            Patience::Full => (5, 60),
            Patience::Brief => (1, 10),
        };
        Self { deadline: Instant::now() + Duration::from_secs(seconds), allowed, used: 0 }
    }

    /// Sleeps until the next attempt is due, or gives up.
    pub fn wait(&mut self, failure: Failure) -> Result<()> {
        let (cause, retry_after) = match failure {
            Failure::Final(error) => return Err(error),
            Failure::Passing { cause, retry_after } => (cause, retry_after),
        };
        let backoff = Duration::from_millis(fastrand::u64(100..200) << self.used);
        let pause = retry_after.unwrap_or_default().saturating_add(backoff);
        self.used += 1;
        if self.used > self.allowed || pause >= self.time_left() {
            return Err(error!(Offline, "{cause} (gave up after {})", text::counted(self.used, "attempt")));
        }
        log::info!("{cause}; trying again in {pause:.1?}");
        std::thread::sleep(pause);
        Ok(())
    }

    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    fn run<T>(mut self, attempt: impl Fn(&Self) -> Result<T, Failure>) -> Result<T> {
        loop {
            match attempt(&self) {
                Ok(value) => return Ok(value),
                Err(failure) => self.wait(failure)?,
            }
        }
    }
}

/// A reply whose headers fit the request.
pub struct Part {
    /// Where the redirects led.
    pub from: Address,
    pub body: Box<dyn Read>,
}

#[derive(Default)]
pub struct Client(OnceLock<Agent>);

impl Client {
    /// Learns a file's version with a ranged GET, since presigned URLs refuse HEAD.
    pub fn probe(&self, address: &Address, patience: Patience) -> Result<Version> {
        Retries::new(patience).run(|retries| {
            let (_, mut reply) = self.get(address, Some(&(0..1)), retries)?;
            if reply.status() == StatusCode::RANGE_NOT_SATISFIABLE || header(&reply, "content-length") == Some("0") {
                return Ok(version_of(&reply, 0));
            }
            let version = check_range(&reply, &(0..1))?;
            // Only a connection that was read to its end is used again.
            io::copy(&mut reply.body_mut().as_reader().take(2), &mut io::sink())?;
            Ok(version)
        })
    }

    /// Downloads a text file, and gives the address that references in it are relative to.
    pub fn whole(&self, address: &Address, patience: Patience) -> Result<(Address, Vec<u8>)> {
        Retries::new(patience).run(|retries| {
            let (from, reply) = self.get(address, None, retries)?;
            if reply.status() != StatusCode::OK {
                return Err(error!(Io, "the server answered {}", reply.status()).into());
            }
            // A redirect to a signed address is good for that one file, and not for its neighbours.
            let base = if from.has_query() { address.clone() } else { from };
            Ok((base, text::read_bounded(reply.into_body().into_reader())?))
        })
    }

    /// One attempt to get `range` of the `pinned` version.
    pub fn part(
        &self,
        address: &Address,
        range: Range<u64>,
        pinned: &Version,
        retries: &Retries,
    ) -> Result<Part, Failure> {
        let (from, reply) = self.get(address, Some(&range), retries)?;
        let has_shrunk = reply.status() == StatusCode::RANGE_NOT_SATISFIABLE
            || content_range(&reply).is_some_and(|(_, total)| total != pinned.len);
        if has_shrunk || !pinned.is_repeated_by(&check_range(&reply, &range)?) {
            return Err(error!(Io, "the archive has changed on the server since it was opened; mount it again").into());
        }
        let (len, stated) = (range.end - range.start, reply.body().content_length());
        let mut body: Box<dyn Read> = Box::new(reply.into_body().into_reader());
        let sent = match stated {
            Some(stated) => stated,
            None => {
                // Nothing of such a body may be used before its length is known to be right.
                let mut bytes = Vec::new();
                let sent = body.take(len + 1).read_to_end(&mut bytes)? as u64;
                if sent < len {
                    return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
                }
                body = Box::new(io::Cursor::new(bytes));
                sent
            }
        };
        if sent != len {
            return Err(error!(Io, "the server sent a body of another length than the {len} bytes asked for").into());
        }
        Ok(Part { from, body })
    }

    fn get(
        &self,
        address: &Address,
        range: Option<&Range<u64>>,
        retries: &Retries,
    ) -> Result<(Address, Response<Body>), Failure> {
        let mut address = address.clone();
        for _ in 0..=MOST_REDIRECTS {
            let mut request = self.0.get_or_init(agent).get(address.target());
            if let Some(range) = range {
                request = request.header("range", format!("bytes={}-{}", range.start, range.end - 1));
            }
            if let Some(credentials) = address.authorization() {
                request = request.header("authorization", credentials);
            }
            log::debug!("GET {address} {range:?}");
            let reply = request.config().timeout_global(Some(retries.time_left())).build().call()?;
            match (reply.status().as_u16(), header(&reply, "location")) {
                (301..=303 | 307 | 308, Some(location)) => address = redirect(&address, location)?,
                _ => return check_status(&reply).map(|()| (address, reply)),
            }
        }
        Err(error!(Io, "the server redirects in a loop, or more than {MOST_REDIRECTS} times").into())
    }
}

fn agent() -> Agent {
    Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .user_agent(concat!("pakfs/", env!("CARGO_PKG_VERSION")))
        .accept_encoding("identity")
        .http_status_as_error(false)
        .max_redirects(0)
        .max_idle_connections(64)
        .max_idle_connections_per_host(48)
        .timeout_connect(Some(SILENCE))
        .timeout_per_read(Some(SILENCE))
        .build()
        .into()
}

fn redirect(from: &Address, location: &str) -> Result<Address> {
    let to = from.join(location)?;
    if from.is_secure() && !to.is_secure() {
        return Err(error!(Io, "the server redirects from https to http, which is not safe to follow"));
    }
    Ok(to)
}

fn check_status(reply: &Response<Body>) -> Result<(), Failure> {
    let cause = || format!("the server answered {}", reply.status());
    match (reply.status().as_u16(), header(reply, "content-encoding")) {
        (200 | 206, Some(coding)) if !coding.eq_ignore_ascii_case("identity") => {
            Err(error!(Io, "the server compresses the file with {coding}; it must send it as it is").into())
        }
        (200 | 206 | 416, _) => Ok(()),
        (408 | 429 | 500..=599, _) => Err(Failure::Passing { cause: cause(), retry_after: retry_after(reply) }),
        _ => Err(error!(Io, "{}; check the URL", cause()).into()),
    }
}

/// Checks that the reply holds `wanted`, and gives the version that it is from.
fn check_range(reply: &Response<Body>, wanted: &Range<u64>) -> Result<Version> {
    if reply.status() == StatusCode::OK {
        // The whole file is a fair answer only where all of it was asked for.
        if wanted.start == 0 && reply.body().content_length() == Some(wanted.end) {
            return Ok(version_of(reply, wanted.end));
        }
        return Err(error!(
            Io,
            "the server does not support range requests; download the archive, or host it elsewhere"
        ));
    }
    match content_range(reply) {
        Some((range, total)) if range == *wanted && range.end <= total => Ok(version_of(reply, total)),
        _ => Err(error!(
            Io,
            "the server sent a wrong Content-Range, \"{}\", for bytes {}-{}",
            header(reply, "content-range").unwrap_or_default(),
            wanted.start,
            wanted.end - 1
        )),
    }
}

fn content_range(reply: &Response<Body>) -> Option<(Range<u64>, u64)> {
    let (unit, rest) = header(reply, "content-range")?.split_once(' ')?;
    let (range, total) = rest.split_once('/')?;
    let (first, last) = range.split_once('-')?;
    let range = first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?;
    let total = u64::try_from(total.parse::<i64>().ok()?).ok()?;
    unit.eq_ignore_ascii_case("bytes").then_some((range, total))
}

fn retry_after(reply: &Response<Body>) -> Option<Duration> {
    let value = header(reply, "retry-after")?;
    match value.parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok(),
    }
}

fn version_of(reply: &Response<Body>, len: u64) -> Version {
    let text = |name| header(reply, name).map(str::to_owned);
    Version { len, etag: text("etag"), last_modified: text("last-modified") }
}

fn header<'a>(reply: &'a Response<Body>, name: &str) -> Option<&'a str> {
    str::from_utf8(reply.headers().get(name)?.as_bytes()).ok()
}
