//! Reading at any offset of one long compressed stream.
//!
//! A stream can only be decoded from its start. So the decoder leaves copies of itself along its
//! way, called checkpoints, and a read starts from the nearest one before it. The first jump far
//! ahead costs the whole way there, and a later one at most the way between two checkpoints.
//!
//! What is decoded is cut into pieces of one size, and those are cached. A jump caches the last
//! few pieces on its way as well. They are what a reader who goes backwards wants next, and what
//! the kernel wants when its reads overtake each other.

mod checkpoints;
mod decoder;
mod deflate;
mod input;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use bytes::Bytes;

use super::contents::Contents;
use super::member::{Stream, block_numbers, range_in_block};
use crate::base::error::{Result, fail};
use crate::base::memory::Cache;
use crate::base::threads::lock;
use checkpoints::{Checkpoints, MAX_SPACED, Role};
use decoder::Decoder;
use input::Input;

/// Spaced checkpoints lie at least this many pieces apart, and a jump caches this many.
const MIN_SPACING: u64 = 8;
/// The most that is decoded at a time, which is a whole number of pieces. Deflate is a tenth slower
/// in single pieces.
const STRIDE: u64 = 1 << 20;

/// The streams of one archive that have been read from.
#[derive(Default)]
pub struct OpenStreams(Mutex<HashMap<Stream, Arc<OpenStream>>>);

struct OpenStream {
    stream: Stream,
    piece_size: u64,
    pieces: Cache,
    checkpoints: Checkpoints,
    /// One thread decodes at a time, so that two readers who jump do not both go the whole way.
    is_decoding: Mutex<bool>,
    turn_ended: Condvar,
}

/// The right to decode a stream. Whoever waits for it looks into the cache at the end of each turn,
/// and so is not held up by a thread that takes one turn after the other.
struct Turn<'a>(&'a OpenStream);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *lock(&self.0.is_decoding) = false;
        self.0.turn_ended.notify_all();
    }
}

impl OpenStreams {
    /// Reads `range` of the content that starts `skip` bytes into what `stream` decodes to.
    pub fn read(
        &self,
        contents: &Contents,
        stream: Stream,
        range: Range<u64>,
        skip: u64,
    ) -> Result<Vec<Bytes>> {
        if range.end.saturating_add(skip) > stream.size {
            fail!(Damaged, "it runs past the end of its stream");
        }
        contents.part(stream.extent.part)?.check_unchanged()?;
        let open = self.open(contents, stream)?;
        let numbers = block_numbers(&range, open.piece_size, skip);
        let pieces = open.pieces(contents, numbers.clone())?;
        let wanted_part = |(number, piece): (u64, Bytes)| {
            let wanted = range_in_block(&range, number, open.piece_size, skip);
            piece.slice(wanted.start as usize..wanted.end as usize)
        };
        Ok(numbers.zip(pieces).map(wanted_part).collect())
    }

    fn open(&self, contents: &Contents, stream: Stream) -> Result<Arc<OpenStream>> {
        if let Some(open) = lock(&self.0).get(&stream) {
            return Ok(Arc::clone(open));
        }
        // This may wait for a disk or a server, so the map is not locked meanwhile.
        let decoder = Decoder::at_start(&stream.codec, &Input::new(contents, &stream))?;
        let open = OpenStream {
            stream: stream.clone(),
            piece_size: decoder.piece_size(),
            pieces: Cache::default(),
            checkpoints: Checkpoints::new(),
            is_decoding: Mutex::default(),
            turn_ended: Condvar::new(),
        };
        let mut streams = lock(&self.0);
        Ok(Arc::clone(streams.entry(stream).or_insert(open.into())))
    }
}

impl OpenStream {
    fn pieces(&self, contents: &Contents, numbers: Range<u64>) -> Result<Vec<Bytes>> {
        let mut pieces = Vec::new();
        let mut is_decoding = lock(&self.is_decoding);
        let mut missing = self.take_cached(numbers, &mut pieces);
        while *is_decoding && !missing.is_empty() {
            let waited = self.turn_ended.wait(is_decoding);
            is_decoding = waited.unwrap_or_else(PoisonError::into_inner);
            missing = self.take_cached(missing, &mut pieces);
        }
        if !missing.is_empty() {
            *is_decoding = true;
            drop(is_decoding);
            let _turn = Turn(self);
            pieces.extend(self.decode(&Input::new(contents, &self.stream), missing)?);
        }
        Ok(pieces)
    }

    /// Adds to `pieces` until one is not in the cache, and gives the numbers that are left.
    fn take_cached(&self, mut numbers: Range<u64>, pieces: &mut Vec<Bytes>) -> Range<u64> {
        while !numbers.is_empty()
            && let Some(piece) = self.pieces.bytes((0, numbers.start))
        {
            pieces.push(piece);
            numbers.start += 1;
        }
        numbers
    }

    /// Decodes from the nearest checkpoint to the end of the `wanted` pieces, and gives those.
    fn decode(&self, input: &Input, wanted: Range<u64>) -> Result<Vec<Bytes>> {
        let mut decoder = match self.checkpoints.resume(wanted.start * self.piece_size)? {
            Some(decoder) => decoder,
            None => Decoder::at_start(&self.stream.codec, input)?,
        };
        let first_to_cache = (wanted.start + 1).saturating_sub(MIN_SPACING);
        let end = self
            .stream
            .size
            .min(wanted.end.saturating_mul(self.piece_size));

        let mut pieces = Vec::new();
        let mut stride = Vec::new();
        while decoder.offset() < end {
            let start = decoder.offset();
            let next_checkpoint = (start + 1).next_multiple_of(self.spacing());
            let len = STRIDE.min(next_checkpoint.min(end) - start);
            stride.resize(len as usize, 0);
            self.advance(&mut decoder, input, &mut stride)?;

            let numbered = (start / self.piece_size..).zip(stride.chunks(self.piece_size as usize));
            for (number, piece) in numbered.filter(|(number, _)| *number >= first_to_cache) {
                let piece = Bytes::copy_from_slice(piece);
                self.pieces.keep_bytes((0, number), piece.clone());
                if wanted.contains(&number) {
                    pieces.push(piece);
                }
            }
        }
        if decoder.offset() < self.stream.size {
            self.checkpoints.keep(decoder, Role::Recent);
        }
        Ok(pieces)
    }

    /// Fills `output`, and leaves a checkpoint if one belongs where that ends.
    fn advance(&self, decoder: &mut Decoder, input: &Input, output: &mut [u8]) -> Result<()> {
        decoder.fill(input, output)?;
        if decoder.offset() == self.stream.size {
            return decoder.check_end(input);
        }
        if decoder.offset().is_multiple_of(self.spacing()) {
            self.checkpoints.keep(decoder.try_clone()?, Role::Spaced);
        }
        Ok(())
    }

    /// The number of bytes between two spaced checkpoints. It grows with the stream, so that one
    /// stream leaves an eighth of the room for checkpoints to the others.
    fn spacing(&self) -> u64 {
        let pieces = self.stream.size.div_ceil(self.piece_size);
        let max_checkpoints = MAX_SPACED as u64 * 7 / 8;
        pieces.div_ceil(max_checkpoints).max(MIN_SPACING) * self.piece_size
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::archive::{Description, Member, Table};
    use crate::codec::Codec;
    use crate::samples::larian::{lz4_frame, zlib};
    use crate::samples::noise;
    use crate::samples::other_paks::gzip;
    use crate::samples::zip::deflate;
    use crate::source::Source;

    struct Reader {
        contents: Contents,
        stream: Stream,
        streams: OpenStreams,
    }

    impl Reader {
        fn new(codec: &Codec, stored: &[u8], size: usize) -> Self {
            let source = Source::memory("a", &[b"abc", stored, b"def"].concat());
            Self {
                contents: Table::new(Description::default(), &source, false).contents,
                stream: Stream {
                    extent: Member::stored(3_u64, stored.len() as u64).extent(),
                    codec: codec.clone(),
                    size: size as u64,
                },
                streams: OpenStreams::default(),
            }
        }

        fn read(&self, range: Range<usize>) -> Result<Vec<u8>> {
            let range = range.start as u64..range.end as u64;
            let stream = self.stream.clone();
            Ok(self
                .streams
                .read(&self.contents, stream, range, 0)?
                .concat())
        }

        fn error_at(&self, offset: usize) -> String {
            self.read(offset..offset + 1).unwrap_err().to_string()
        }
    }

    /// It repeats itself at a distance, so that a checkpoint without its window would show.
    fn content(len: usize) -> Vec<u8> {
        let runs = (0..).map(|seed| noise(seed, 25_001).repeat(9));
        let mut content = runs.take(len / 225_000 + 1).collect::<Vec<_>>().concat();
        content.truncate(len);
        content
    }

    fn in_each_codec(content: &[u8]) -> [(Codec, Vec<u8>); 5] {
        [
            (Codec::Deflate, deflate(content)),
            (Codec::Zlib, zlib(content)),
            (Codec::Gzip, gzip(content)),
            (Codec::Lz4, lz4_frame(content, 50_000)),
            (Codec::Lz4, lz4_frame(content, 1_500_000)),
        ]
    }

    #[test]
    fn any_range_is_read_in_any_order() {
        // The second ends just where a piece does.
        for len in [2_300_000, 1 << 20] {
            let content = content(len);
            for (codec, stored) in in_each_codec(&content) {
                let reader = Reader::new(&codec, &stored, len);
                let mut random = fastrand::Rng::with_seed(1);
                for _ in 0..20 {
                    let start = random.usize(..len);
                    let range = start..len.min(start + random.usize(1..200_000));
                    assert!(reader.read(range.clone()).unwrap() == content[range]);
                }
                assert!(reader.read(0..len).unwrap() == content, "{codec:?}");
            }
        }
    }

    #[test]
    fn a_second_jump_starts_from_a_checkpoint() {
        let content = content(2_000_000);
        let stored = deflate(&content);
        let mut reader = Reader::new(&Codec::Deflate, &stored, content.len());
        reader.read(1_900_000..1_900_001).unwrap();
        let without_start = [&[0xFF; 1000], &stored[1000..]].concat();
        reader.contents = Reader::new(&Codec::Deflate, &without_start, 0).contents;
        assert!(reader.read(700_000..800_000).unwrap() == content[700_000..800_000]);
        assert!(reader.error_at(0).contains("damaged"));
    }

    #[test]
    fn a_false_size_or_a_cut_fails_at_the_end() {
        let content = content(300_000);
        for (codec, stored) in in_each_codec(&content) {
            let error = |stored, size| Reader::new(&codec, stored, size).error_at(size - 1);
            assert!(error(&stored, 299_999).contains("more than its stated size"));
            assert!(error(&stored, 300_001).contains("less than its stated size"));
            assert!(error(&stored[..stored.len() - 2], 300_000).contains("cut short"));
        }
    }

    #[test]
    fn a_wrong_checksum_fails_at_the_end() {
        let content = content(300_000);
        let mut stored = zlib(&content);
        *stored.last_mut().unwrap() ^= 1;
        let reader = Reader::new(&Codec::Zlib, &stored, content.len());
        assert!(reader.error_at(299_999).contains("check"));
    }

    #[test]
    fn what_lies_just_before_a_jump_is_not_decoded_again() {
        let content = content(2_000_000);
        for (codec, stored) in in_each_codec(&content) {
            let mut reader = Reader::new(&codec, &stored, content.len());
            reader.read(1_900_000..1_900_001).unwrap();
            reader.contents = Reader::new(&codec, &vec![0xFF; stored.len()], 0).contents;
            let before = 1_500_000..1_900_000;
            assert!(reader.read(before.clone()).unwrap() == content[before]);
        }
    }

    #[test]
    fn pieces_and_checkpoints_are_freed_with_their_streams() {
        let content = content(2_000_000);
        let reader = Reader::new(&Codec::Deflate, &deflate(&content), content.len());
        let open = reader.streams.open(&reader.contents, reader.stream.clone());
        let open = open.unwrap();
        let piece = open.pieces(&reader.contents, 20..21).unwrap().remove(0);
        let checkpoint = open.checkpoints.nearest(600_000).unwrap();
        assert!(Arc::strong_count(&checkpoint) > 1);
        drop((open, reader));
        assert!(piece.is_unique());
        assert_eq!(Arc::strong_count(&checkpoint), 1);
    }
}
