//! Compresses files on all cores, and hands the blocks back in order.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use libdeflater::{CompressionLvl, Compressor};

use super::InputFile;
use crate::base::error::{Result, error};
use crate::base::threads;

/// Each block is a zlib stream of this many bytes of its file, or of the rest of it.
pub const BLOCK: u64 = 64 << 10;
/// The highest level that takes each match as it comes. On cooked assets, the slower search of
/// the default level saves only 1%.
const LEVEL: i32 = 4;
/// Enough that one long piece among short ones leaves no core idle.
const PIECES_AHEAD_PER_CORE: usize = 32;
/// Bounds the memory on a machine with many cores.
const MOST_PIECES_AHEAD: usize = 256;

type Blocks = Vec<Vec<u8>>;

struct Task<'a> {
    file: &'a InputFile<'a>,
    range: Range<u64>,
    reply: Sender<Result<Blocks>>,
}

/// The compressed pieces of all files, in the order of [`InputFile::pieces`].
pub struct Pieces<'a> {
    waiting: Box<dyn Iterator<Item = (&'a InputFile<'a>, Range<u64>)> + 'a>,
    tasks: Sender<Task<'a>>,
    under_way: VecDeque<Receiver<Result<Blocks>>>,
    most_under_way: usize,
}

/// Runs `consume` while other threads compress `files` ahead of it.
pub fn with_pieces<'a, T>(
    files: &'a [&'a InputFile<'a>],
    consume: impl FnOnce(&mut Pieces) -> Result<T>,
) -> Result<T> {
    let (tasks, queue) = mpsc::channel();
    let queue = Mutex::new(queue);
    let pieces_of = |&file: &&'a InputFile| file.pieces().map(move |range| (file, range));
    thread::scope(|scope| {
        // The threads end when this is dropped.
        let mut pieces = Pieces {
            waiting: Box::new(files.iter().flat_map(pieces_of)),
            tasks,
            under_way: VecDeque::new(),
            most_under_way: MOST_PIECES_AHEAD.min(PIECES_AHEAD_PER_CORE * threads::cores()),
        };
        for _ in 0..threads::cores() {
            thread::Builder::new().spawn_scoped(scope, || work(&queue))?;
        }
        consume(&mut pieces)
    })
}

impl Pieces<'_> {
    /// Waits for the blocks of the next piece.
    pub fn take(&mut self) -> Result<Blocks> {
        let room = self.most_under_way - self.under_way.len();
        for (file, range) in self.waiting.by_ref().take(room) {
            let (reply, outcome) = mpsc::channel();
            self.under_way.push_back(outcome);
            // A task that is lost drops its `reply`, which is noticed below.
            let _ = self.tasks.send(Task { file, range, reply });
        }
        let outcome = self.under_way.pop_front().and_then(|next| next.recv().ok());
        outcome.unwrap_or_else(|| Err(error!(Io, "a thread that was compressing has stopped")))
    }
}

fn work(queue: &Mutex<Receiver<Task>>) {
    let mut compressor = Compressor::new(CompressionLvl::new(LEVEL).unwrap_or_default());
    loop {
        let Ok(task) = threads::lock(queue).recv() else {
            return;
        };
        let bytes = task.file.read(task.range);
        let blocks = bytes.and_then(|bytes| compress(&mut compressor, &bytes));
        // Nobody listens if an earlier piece has failed.
        let _ = task.reply.send(blocks);
    }
}

fn compress(compressor: &mut Compressor, bytes: &[u8]) -> Result<Blocks> {
    let mut blocks = Vec::new();
    for plain in bytes.chunks(BLOCK as usize) {
        let mut block = vec![0; compressor.zlib_compress_bound(plain.len())];
        let len = compressor.zlib_compress(plain, &mut block);
        block.truncate(len.map_err(io::Error::other)?);
        blocks.push(block);
    }
    Ok(blocks)
}
