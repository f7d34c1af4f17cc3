//! Compresses files on all cores, and hands the pieces back in order.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use super::InputFile;
use crate::base::error::{Result, error};
use crate::base::threads;

/// Enough that one long piece among short ones leaves no core idle.
const PIECES_AHEAD_PER_CORE: usize = 32;
/// Bounds the memory on a machine with many cores.
const MAX_PIECES_AHEAD: usize = 256;

/// Compresses pieces of files. Each thread has one of its own.
pub trait Coder: Default {
    type Piece: Send;

    /// `is_last` tells whether `bytes` are the end of their file.
    fn compress(&mut self, bytes: &[u8], is_last: bool) -> Result<Self::Piece>;
}

struct Task<'a, C: Coder> {
    file: &'a InputFile<'a>,
    range: Range<u64>,
    reply: Sender<Result<C::Piece>>,
}

/// The compressed pieces of all files, in the order of [`InputFile::pieces`].
pub struct Pieces<'a, C: Coder> {
    waiting: Box<dyn Iterator<Item = (&'a InputFile<'a>, Range<u64>)> + 'a>,
    tasks: Sender<Task<'a, C>>,
    under_way: VecDeque<Receiver<Result<C::Piece>>>,
    most_under_way: usize,
}

/// Runs `consume` while other threads compress `files` ahead of it.
pub fn with_pieces<'a, C: Coder, T>(
    files: &'a [&'a InputFile<'a>],
    consume: impl FnOnce(&mut Pieces<C>) -> Result<T>,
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
            most_under_way: MAX_PIECES_AHEAD.min(PIECES_AHEAD_PER_CORE * threads::cores()),
        };
        for _ in 0..threads::cores() {
            thread::Builder::new().spawn_scoped(scope, || work(&queue))?;
        }
        consume(&mut pieces)
    })
}

impl<C: Coder> Pieces<'_, C> {
    /// Waits for the next piece.
    pub fn take(&mut self) -> Result<C::Piece> {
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

fn work<C: Coder>(queue: &Mutex<Receiver<Task<C>>>) {
    let mut coder = C::default();
    loop {
        let Ok(task) = threads::lock(queue).recv() else {
            return;
        };
        let is_last = task.range.end == task.file.size();
        let bytes = task.file.read(task.range);
        let piece = bytes.and_then(|bytes| coder.compress(&bytes, is_last));
        // Nobody listens if an earlier piece has failed.
        let _ = task.reply.send(piece);
    }
}
