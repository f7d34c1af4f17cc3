//! A picture as a PNG, of which a read decodes only the rows that it needs.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{LazyLock, Mutex};
use std::thread;

use bytes::Bytes;

use super::{Kept, ModelImage, View, overlap};
use crate::base::error::Result;
use crate::base::memory;
use crate::base::threads::{self, lock};
use crate::formats::Files;
use crate::media::png::Checksums;
use crate::media::{Image, Png};

/// A program that only looks at the start of a picture reads no further than these.
const FIRST_BANDS: u32 = 2;
/// What one thread makes at a time. Neighbouring bands come from one compressed block, so threads
/// that took them in turns would wait for each other.
const RUN_BYTES: u64 = 2 << 20;
const MAX_RUNS: usize = 8;
/// A band this far behind a reader is dropped, since using its memory again is quicker than
/// getting more.
const BANDS_BEHIND: u32 = 4;

/// Pixels that are still in a game's own format.
pub trait Picture: Send + Sync {
    fn width(&self) -> u32;

    fn height(&self) -> u32;

    /// The height of a block or a tile. Rows are asked for from a multiple of it.
    fn row_step(&self) -> u32 {
        1
    }

    /// Red, green, blue and alpha of each pixel in these rows, which count from the top.
    fn rows(&self, files: &dyn Files, rows: Range<u32>) -> Result<Vec<u8>>;

    fn decode(&self, files: &dyn Files) -> Result<Image> {
        Ok(Image {
            width: self.width(),
            height: self.height(),
            rgba: self.rows(files, 0..self.height())?,
        })
    }
}

pub struct PngView {
    picture: Box<dyn Picture>,
    png: Png,
    bands: Kept,
    /// The checksums of each band that was ever made, so that the trailer does not decode it again.
    checksums: Mutex<HashMap<u32, Checksums>>,
}

impl PngView {
    /// Refuses a picture that is empty, or past the limit on a view's size.
    pub fn new(picture: impl Picture + 'static) -> Result<Self> {
        Ok(Self {
            png: Png::new(picture.width(), picture.height(), picture.row_step())?,
            picture: Box::new(picture),
            bands: Kept::new(),
            checksums: Mutex::default(),
        })
    }

    fn band(&self, files: &dyn Files, band: u32) -> Result<Bytes> {
        let place = self.png.place_of(band);
        let make = || {
            let rgba = self.picture.rows(files, self.png.rows_of(band))?;
            let (bytes, checksums) = self.png.band(band, &rgba)?;
            lock(&self.checksums).insert(band, checksums);
            Ok(bytes)
        };
        let size = place.end - place.start;
        self.bands.get_or_make(band.into(), size, make)
    }

    fn was_made(&self, band: u32) -> bool {
        lock(&self.checksums).contains_key(&band)
    }

    /// For a reader that goes straight through, makes `band` and the next few on all cores.
    fn make_ahead(&self, files: &dyn Files, band: u32) {
        /// One picture at a time, since several readers keep the cores busy by themselves.
        static SPREADING: Mutex<()> = Mutex::new(());
        static CORES: LazyLock<usize> = LazyLock::new(threads::cores);

        let goes_through = band >= FIRST_BANDS && self.was_made(band - 1) && !self.was_made(band);
        // Other threads might wait for the memory that this one holds, while it waits for them.
        if !goes_through || *CORES == 1 || memory::is_held_by_this_thread() {
            return;
        }
        let Ok(_turn) = SPREADING.try_lock() else {
            return;
        };
        let place = self.png.place_of(band);
        let run = RUN_BYTES.div_ceil(place.end - place.start) as u32;
        let starts = (band..self.png.bands()).step_by(run as usize);
        thread::scope(|scope| {
            for start in starts.take(MAX_RUNS.min(*CORES)).skip(1) {
                let work = move || self.make_run(files, start, run);
                // Without the thread, these bands are made when they are read.
                let _ = thread::Builder::new().spawn_scoped(scope, work);
            }
            self.make_run(files, band, run);
        });
    }

    /// An error is reported to whoever reads that band.
    fn make_run(&self, files: &dyn Files, start: u32, count: u32) {
        for band in (start..self.png.bands()).take(count as usize) {
            if self.band(files, band).is_err() {
                return;
            }
        }
    }

    fn trailer(&self, files: &dyn Files) -> Result<Bytes> {
        let mut all = Vec::new();
        for band in 0..self.png.bands() {
            if !self.was_made(band) {
                self.make_ahead(files, band);
                self.band(files, band)?;
            }
            all.push(lock(&self.checksums)[&band]);
        }
        Ok(self.png.trailer(&all).into())
    }
}

impl From<PngView> for ModelImage {
    fn from(png: PngView) -> Self {
        Self {
            media_type: "image/png",
            view: Box::new(png),
        }
    }
}

impl View for PngView {
    fn size(&self) -> u64 {
        self.png.size()
    }

    fn read(&self, files: &dyn Files, range: Range<u64>) -> Result<Vec<Bytes>> {
        let mut pieces = Vec::new();
        if let Some(wanted) = overlap(&range, &(0..Png::HEADER)) {
            pieces.extend(Bytes::from(self.png.header()).read(files, wanted)?);
        }
        for band in self.png.bands_in(&range) {
            if let Some(wanted) = overlap(&range, &self.png.place_of(band)) {
                if let Some(behind) = band.checked_sub(BANDS_BEHIND) {
                    self.bands.forget(behind.into());
                }
                self.make_ahead(files, band);
                pieces.extend(self.band(files, band)?.read(files, wanted)?);
            }
        }
        let trailer = self.size() - Png::TRAILER..self.size();
        if let Some(wanted) = overlap(&range, &trailer) {
            pieces.extend(self.trailer(files)?.read(files, wanted)?);
        }
        Ok(pieces)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;
    use crate::formats::MemoryFiles;
    use crate::samples::pictures::decode_png;

    /// Every byte of a row is that row's number. It counts the rows that it decodes.
    struct Stripes {
        height: u32,
        decoded: Arc<AtomicUsize>,
    }

    fn stripes(height: u32) -> (PngView, Arc<AtomicUsize>) {
        let decoded = Arc::default();
        let picture = Stripes {
            height,
            decoded: Arc::clone(&decoded),
        };
        (PngView::new(picture).unwrap(), decoded)
    }

    fn assert_shows_stripes(file: &[u8], height: u32) {
        let rows: Vec<_> = (0..height).map(|row| vec![row as u8; 4 * 4096]).collect();
        assert!(decode_png(file).2 == rows.concat());
    }

    impl Picture for Stripes {
        fn width(&self) -> u32 {
            4096
        }

        fn height(&self) -> u32 {
            self.height
        }

        fn rows(&self, _: &dyn Files, rows: Range<u32>) -> Result<Vec<u8>> {
            self.decoded.fetch_add(rows.len(), Relaxed);
            let rows: Vec<_> = rows.map(|row| vec![row as u8; 4 * 4096]).collect();
            Ok(rows.concat())
        }
    }

    #[test]
    fn a_range_decodes_only_its_own_band_and_the_end_may_come_first() {
        let files = MemoryFiles::new(&[("a", "")]);
        let (view, decoded) = stripes(50);
        let read = |range| view.read(&files, range).unwrap().concat();
        let start = read(0..1 << 16);
        assert_eq!(decoded.load(Relaxed), 16);
        let end = read(view.size() - 18..view.size());
        assert_eq!(decoded.load(Relaxed), 50);
        let file = [start, read(1 << 16..view.size() - 18), end].concat();
        assert_shows_stripes(&file, 50);
    }

    #[test]
    fn a_reader_that_goes_straight_through_gets_every_band_and_leaves_none_behind() {
        let files = MemoryFiles::new(&[("a", "")]);
        let (view, decoded) = stripes(333);
        let read = |range| view.read(&files, range).unwrap().concat();
        let mut file = Vec::new();
        for start in (0..view.size()).step_by(100_000) {
            file.extend(read(start..view.size().min(start + 100_000)));
        }
        assert_shows_stripes(&file, 333);

        let before = decoded.load(Relaxed);
        assert_eq!(read(0..100), file[..100]);
        assert_eq!(decoded.load(Relaxed), before + 16);
    }
}
