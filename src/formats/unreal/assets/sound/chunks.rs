//! Cutting a new stream into chunks, as the cooker does.

use super::framing::SEEK_MARK;
use crate::base::error::{Result, fail};

/// A stream, in the parts that no chunk may split.
pub struct Stream {
    /// The first chunk, which stays in the export.
    pub head: Vec<u8>,
    pub body: Body,
}

pub enum Body {
    /// Bytes that may be cut into chunks anywhere.
    Bytes(Vec<u8>),
    Frames(Vec<Vec<u8>>),
    /// Each chunk begins with a block for seeking among its entries, which last `samples` each.
    Entries {
        entries: Vec<Vec<u8>>,
        samples: u16,
    },
}

pub struct NewChunk {
    pub bytes: Vec<u8>,
    /// Only a chunk with a seek block states this.
    pub first_sample: Option<u32>,
}

/// The bytes of a seek block without its list.
const SEEK_FIELDS: usize = SEEK_MARK.len() + 10;

impl Stream {
    pub fn into_whole(self) -> Vec<u8> {
        match self.body {
            Body::Bytes(bytes) => [self.head, bytes].concat(),
            Body::Frames(parts) | Body::Entries { entries: parts, .. } => {
                [self.head, parts.concat()].concat()
            }
        }
    }

    pub fn into_chunks(self, limit: usize) -> Result<Vec<NewChunk>> {
        let plain = |bytes: Vec<u8>| NewChunk {
            bytes,
            first_sample: None,
        };
        let mut chunks = vec![plain(self.head)];
        match &self.body {
            Body::Bytes(bytes) => chunks.extend(bytes.chunks(limit).map(|it| plain(it.into()))),
            Body::Frames(frames) => {
                let groups = group(frames, limit - 1, 0);
                chunks.extend(groups.into_iter().map(|it| plain(it.concat())));
            }
            Body::Entries { entries, samples } => {
                let mut first_sample = 0;
                for entries in group(entries, limit - SEEK_FIELDS, size_of::<u16>()) {
                    chunks.push(with_seek_block(entries, *samples, first_sample)?);
                    first_sample += entries.len() * usize::from(*samples);
                }
            }
        }
        Ok(chunks)
    }
}

/// Each group has as many `parts` as fit into `room`, and at least one.
fn group(mut parts: &[Vec<u8>], room: usize, overhead: usize) -> Vec<&[Vec<u8>]> {
    let mut groups = Vec::new();
    while !parts.is_empty() {
        let mut size = 0;
        let fitting = parts.iter().take_while(|part| {
            size += part.len() + overhead;
            size <= room
        });
        let (group, rest) = parts.split_at(fitting.count().max(1));
        groups.push(group);
        parts = rest;
    }
    groups
}

fn with_seek_block(entries: &[Vec<u8>], samples: u16, first_sample: usize) -> Result<NewChunk> {
    let first_sample: u32 = narrow(first_sample)?;
    let stated_samples = if entries.len() == 1 {
        u16::MAX
    } else {
        samples
    };
    let mut bytes = SEEK_MARK.to_vec();
    bytes.extend(stated_samples.to_le_bytes());
    bytes.extend(first_sample.to_le_bytes());
    bytes.extend((entries.len() as u32).to_le_bytes());
    // The list has the distance of each entry from the one before.
    let mut distance: u16 = 0;
    for entry in entries {
        bytes.extend(distance.to_le_bytes());
        distance = narrow(entry.len())?;
    }
    bytes.extend(entries.concat());
    Ok(NewChunk {
        bytes,
        first_sample: Some(first_sample),
    })
}

/// Fits a number into a field of the tables for seeking.
pub fn narrow<T: TryFrom<usize>>(number: usize) -> Result<T> {
    match T::try_from(number) {
        Ok(number) => Ok(number),
        Err(_) => fail!(
            Unsupported,
            "the sound is too long for the engine's tables; shorten it"
        ),
    }
}
