//! Requests, and the redirects that they follow.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::OnceLock;

use ureq::http::StatusCode;
use ureq::{Agent, Body};

use super::link::Link;
use super::marks::Marks;
use super::reply::ReplyHead;
use super::retry::{Failure, Patience, Retries};
use super::{Address, proxy, transport};
use crate::base::error::{Error, Result, error};
use crate::base::text;

const MAX_REDIRECTS: usize = 10;

/// What a first request learns about a file.
pub struct Probe {
    /// Where the redirects led.
    pub from: Address,
    pub marks: Marks,
    pub is_web_page: bool,
}

/// A reply that holds the range that was asked for, or a first part of it.
pub struct RangeReply {
    /// Where the redirects led.
    pub from: Address,
    pub marks: Marks,
    /// The place in the file at which `body` ends.
    pub end: u64,
    pub body: Box<dyn Read>,
}

#[derive(Default)]
pub struct Client {
    /// The agent is made at the first request, so that local archives do not pay for it.
    agent: OnceLock<Agent>,
    pub link: Link,
}

impl Client {
    /// One attempt to learn a file's version. It is a ranged GET, since presigned URLs refuse HEAD.
    pub fn probe(&self, address: &Address) -> Result<Probe, Failure> {
        let first_byte = 0..1;
        let (head, body) = self.get(address, Some(&first_byte))?;
        if head.status == StatusCode::OK && head.is_web_page() {
            return Err(web_page().into());
        }
        let is_empty =
            head.status == StatusCode::RANGE_NOT_SATISFIABLE || head.content_length() == Some(0);
        let mut file_len = 0;
        if !is_empty {
            file_len = head.check_range(&first_byte)?.file_len;
            // Only a connection that was read to its end is used again.
            io::copy(&mut body.into_reader().take(2), &mut io::sink())?;
        }
        Ok(Probe {
            marks: head.marks(file_len),
            is_web_page: head.is_web_page(),
            from: head.from,
        })
    }

    /// Downloads a text file, and gives the address that references in it are relative to.
    pub fn get_text(&self, address: &Address, patience: Patience) -> Result<(Address, Vec<u8>)> {
        Retries::new(patience, &self.link).run(|| {
            let (head, body) = self.get(address, None)?;
            if head.status != StatusCode::OK {
                return Err(Failure::fatal(format!(
                    "the server answered {}",
                    head.status
                )));
            }
            let text = text::read_bounded(self.link.watch(body.into_reader()))?;
            // A redirect to a signed address is good for that one file, and not for its neighbours.
            if head.from.has_query() {
                return Ok((address.clone(), text));
            }
            Ok((head.from, text))
        })
    }

    /// One attempt to get `range` of a file that agrees with the `pinned` marks.
    pub fn get_range(
        &self,
        address: &Address,
        range: &Range<u64>,
        pinned: &Marks,
    ) -> Result<RangeReply, Failure> {
        let (head, body) = self.get(address, Some(range))?;
        if head.status == StatusCode::RANGE_NOT_SATISFIABLE {
            return Err(changed());
        }
        let sent = head.check_range(range)?;
        let marks = head.marks(sent.file_len);
        if !pinned.agrees_with(&marks) {
            return Err(changed());
        }
        Ok(RangeReply {
            from: head.from,
            marks,
            end: sent.range.end,
            body: self.body_of_length(body, sent.range.end - sent.range.start)?,
        })
    }

    /// Gives out no byte of `body` before it is known to have `len` of them.
    fn body_of_length(&self, body: Body, len: u64) -> Result<Box<dyn Read>, Failure> {
        let wrong_length = || {
            Failure::fatal(format!(
                "the server sent a body of another length than the {len} bytes that it announced"
            ))
        };
        let stated = body.content_length();
        let reader = self.link.watch(body.into_reader());
        match stated {
            Some(stated) if stated == len => return Ok(reader),
            Some(_) => return Err(wrong_length()),
            None => {}
        }
        let mut bytes = Vec::new();
        let received = reader.take(len + 1).read_to_end(&mut bytes)? as u64;
        if received < len {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        if received > len {
            return Err(wrong_length());
        }
        Ok(Box::new(io::Cursor::new(bytes)))
    }

    fn get(
        &self,
        address: &Address,
        range: Option<&Range<u64>>,
    ) -> Result<(ReplyHead, Body), Failure> {
        let mut address = address.clone();
        for _ in 0..=MAX_REDIRECTS {
            let (head, body) = self.send(address, range)?;
            let Some(location) = head.redirect() else {
                head.check_status()?;
                return Ok((head, body));
            };
            address = head.from.join(location)?;
            if head.from.is_secure() && !address.is_secure() {
                return Err(Failure::fatal(
                    "the server redirects from https to http, which is not safe to follow",
                ));
            }
        }
        Err(Failure::fatal(format!(
            "the server redirects in a loop, or more than {MAX_REDIRECTS} times"
        )))
    }

    fn send(
        &self,
        address: Address,
        range: Option<&Range<u64>>,
    ) -> Result<(ReplyHead, Body), Failure> {
        let agent = self.agent.get_or_init(|| transport::agent(&self.link));
        let mut request = agent.get(address.target());
        if let Some(range) = range {
            let last = range.end - 1;
            request = request.header("range", format!("bytes={}-{last}", range.start));
        }
        if let Some(credentials) = address.authorization() {
            request = request.header("authorization", credentials);
        }
        let proxy = proxy::for_address(&address)?;
        // Inside the tunnel of an https request, the header would reach the server instead.
        if !address.is_secure()
            && let Some(credentials) = proxy.as_ref().and_then(proxy::authorization)
        {
            request = request.header("proxy-authorization", credentials);
        }
        log::debug!("GET {address} {range:?}");
        let (reply, body) = request.config().proxy(proxy).build().call()?.into_parts();
        let head = ReplyHead {
            from: address,
            status: reply.status,
            headers: reply.headers,
        };
        Ok((head, body))
    }
}

pub fn changed() -> Failure {
    Failure::fatal("the archive has changed on the server since it was opened; mount it again")
}

pub fn web_page() -> Error {
    error!(
        NotFound,
        "the server sends a web page, not a file; use a link that downloads it directly"
    )
}
