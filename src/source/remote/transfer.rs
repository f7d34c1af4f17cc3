//! Downloads blocks through as many requests as it takes.
//!
//! A transfer asks for a whole run of neighbouring blocks at once. When a reply is short or breaks
//! off, the next request goes on from the last byte that arrived.

use std::io::{self, Read};
use std::ops::Range;

use super::http::RangeReply;
use super::retry::{Failure, Retries};
use crate::base::error::Result;

pub struct Transfer<'a, Request> {
    /// This makes one attempt to get a range.
    request: Request,
    /// The bytes of the file that have not arrived yet.
    rest: Range<u64>,
    reply: Option<RangeReply>,
    retries: Retries<'a>,
}

impl<'a, Request: FnMut(&Range<u64>) -> Result<RangeReply, Failure>> Transfer<'a, Request> {
    pub fn new(range: Range<u64>, retries: Retries<'a>, request: Request) -> Self {
        Self {
            request,
            rest: range,
            reply: None,
            retries,
        }
    }

    /// The next `len` bytes of the range.
    pub fn next(&mut self, len: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        let mut filled = 0;
        while filled < len {
            match self.receive(&mut bytes[filled..]) {
                Ok(received) => {
                    filled += received;
                    self.retries.note_progress();
                }
                Err(failure) => self.retries.wait(failure)?,
            }
        }
        Ok(bytes)
    }

    /// Receives one byte or more. A reply that fails is dropped.
    fn receive(&mut self, buffer: &mut [u8]) -> Result<usize, Failure> {
        let mut reply = match self.reply.take() {
            Some(reply) => reply,
            None => (self.request)(&self.rest)?,
        };
        let received = reply.body.read(buffer)?;
        if received == 0 {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        self.rest.start += received as u64;
        if self.rest.start < reply.end {
            self.reply = Some(reply);
        } else {
            // Meeting the end of the body hands the connection back for the next request.
            let _ = reply.body.read(&mut [0]);
        }
        Ok(received)
    }
}
