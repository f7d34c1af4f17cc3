//! Has ready what a program is about to ask for: the next files or folders, and what an asset needs.
//!
//! Reading many small files is slow in FUSE because each one waits for a round trip to the daemon.
//! So the adapter tells [`ReadAhead`] of each read and listing, and these parts take that wait away:
//!
//! - `sequential` notices a program that goes through the tree in order, and picks its next batch.
//! - `lookups` notices a folder whose files are opened by name, in any order.
//! - `thread` asks the kernel for that batch through our own mount. The kernel then reads it from
//!   us in the usual way, with every check, and has it in its cache when the program gets there.
//! - `own_mount` gives that thread a way into the mount which does not make the mount busy.
//! - `refresh` gives the kernel back the attributes that it drops in a writable mount.
//!
//! Files on a server are only downloaded into our own cache, and do not go through the kernel.

mod lookups;
mod own_mount;
pub mod refresh;
mod sequential;
mod thread;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::options::Options;
use crate::tree::Id;
use crate::volume::{Item, ViewId, Volume};
use lookups::Lookups;
pub use own_mount::OwnMount;
use refresh::Refresh;
use sequential::{SequentialReaders, Upcoming};
pub use thread::Delay;
use thread::{AheadThread, Task};

/// The kernel keeps about this much memory for each name that it has listed.
const BYTES_PER_NAME: u64 = 1 << 10;
/// How many folders and empty files may lie between two files that count as neighbours.
const LONGEST_GAP: usize = 4096;

pub struct ReadAhead {
    volume: Arc<Volume>,
    mount: Arc<OwnMount>,
    options: Options,
    is_writable: bool,
    local_readers: SequentialReaders,
    remote_readers: SequentialReaders,
    view_readers: SequentialReaders,
    listers: SequentialReaders,
    lookups: Lookups,
    thread: OnceLock<AheadThread>,
}

impl ReadAhead {
    pub fn new(
        volume: Arc<Volume>,
        mount: Arc<OwnMount>,
        options: Options,
        is_writable: bool,
    ) -> Self {
        Self {
            volume,
            mount,
            options,
            is_writable,
            local_readers: SequentialReaders::new(3),
            // A wrong guess costs more over a network.
            remote_readers: SequentialReaders::new(8),
            view_readers: SequentialReaders::new(3),
            listers: SequentialReaders::new(4),
            lookups: Lookups::default(),
            thread: OnceLock::new(),
        }
    }

    pub fn note_read(&self, item: Item, offset: u64, thread_id: u32) -> Option<Delay> {
        let file = match item {
            Item::Node(file) => file,
            Item::View(view) if offset == 0 && self.is_watching(thread_id) => {
                return self.read_views_after(view);
            }
            Item::View(_) => return None,
        };
        if self.options.prefetch {
            self.volume.prefetch_dependencies(file);
        }
        // Within a file, the kernel reads ahead by itself.
        if offset != 0 || !self.is_watching(thread_id) {
            return None;
        }
        if self.volume.archive(file).is_remote() {
            self.download_files_after(file);
            return None;
        }
        self.read_files_after(file)
    }

    pub fn note_listing(&self, folder: Item, position: u64, thread_id: u32) -> Option<Delay> {
        // Listing a folder's views would read its assets.
        if position != 0 || !self.is_watching(thread_id) || self.volume.has_views() {
            return None;
        }
        let tree = &self.volume.tree;
        let position = tree.position_of_folder(folder.id());
        let batch = self
            .listers
            .note(position, |after| self.folders_after(after));
        let mut tasks = Vec::new();
        for folder in batch
            .rest
            .into_iter()
            .filter_map(|position| tree.folder_at(position))
        {
            tasks.push(Task::List {
                folder: self.path(folder),
            });
        }
        self.send(tasks)
    }

    pub fn note_lookup(&self, folder: Item, thread_id: u32) -> Option<Delay> {
        if !self.is_watching(thread_id) || self.volume.has_views() {
            return None;
        }
        let names = self.volume.tree.children(folder.id()).len();
        if !self.lookups.is_worth_listing(folder.id(), names) {
            return None;
        }
        let folder = self.path(folder.id());
        self.send(vec![Task::List { folder }])
    }

    /// Remote files go only into our own cache, so the first read of each still reaches us.
    fn download_files_after(&self, file: Id) {
        let batch = self
            .remote_readers
            .note(file.into(), |after| self.files_after(after, true));
        let positions = batch.trigger.into_iter().chain(batch.rest);
        self.volume
            .prefetch_files(positions.map(|position| position as Id));
    }

    fn read_files_after(&self, file: Id) -> Option<Delay> {
        let tree = &self.volume.tree;
        let batch = self
            .local_readers
            .note(file.into(), |after| self.files_after(after, false));
        let mut files: Vec<Id> = batch
            .rest
            .into_iter()
            .map(|position| position as Id)
            .collect();
        // Reading an asset starts downloading all that it needs, which is too much for a guess.
        files.retain(|&file| !(self.volume.is_remote && self.volume.is_asset(file)));

        let name_and_size = |&file: &Id| (tree.name(file).to_owned(), self.volume.size(file));
        let mut reads = Vec::new();
        let mut refreshes = Vec::new();
        for siblings in files.chunk_by(|&a, &b| tree.parent(a) == tree.parent(b)) {
            let (first, last) = (siblings[0], siblings[siblings.len() - 1]);
            let folder = self.path(tree.parent(first));
            if self.is_writable {
                let (last_name, last_size) = name_and_size(&last);
                refreshes.push(Task::Refresh(Refresh {
                    folder: folder.clone(),
                    files: first..=last,
                    last_name,
                    last_size,
                }));
            }
            let files = siblings.iter().map(name_and_size).collect();
            reads.push(Task::Read { folder, files });
        }
        reads.extend(refreshes);
        self.send(reads)
    }

    /// For a search through many texts. Only views that a listing has made already are read, so a
    /// wrong guess converts nothing.
    fn read_views_after(&self, view: ViewId) -> Option<Delay> {
        /// The other files of a package lie between two originals.
        const LONGEST_GAP: usize = 16;
        let volume = &*self.volume;
        volume.size_if_made(view)?;
        let made = move |original: Id| {
            let view = volume.view_like(view, original)?;
            Some((view, volume.size_if_made(view)?))
        };
        let next = move |after: u64| {
            let mut following = (after as Id + 1..volume.tree.len()).take(LONGEST_GAP);
            let (view, bytes) = following.find_map(made)?;
            let position = view.original.into();
            Some(Upcoming { position, bytes })
        };
        let views_after = |after| std::iter::successors(next(after), move |it| next(it.position));
        let batch = self.view_readers.note(view.original.into(), views_after);

        let views = Vec::from_iter(batch.rest.into_iter().filter_map(|it| made(it as Id)));
        let folder_of = |(view, _): &(ViewId, u64)| volume.tree.parent(view.original);
        let name_and_size =
            |&(view, size): &(ViewId, u64)| (volume.name(Item::View(view)).into_owned(), size);
        let mut reads = Vec::new();
        for siblings in views.chunk_by(|a, b| folder_of(a) == folder_of(b)) {
            reads.push(Task::Read {
                folder: self.path(folder_of(&siblings[0])),
                files: siblings.iter().map(name_and_size).collect(),
            });
        }
        self.send(reads)
    }

    /// Gives either the remote or the local files that follow `position`, which is a file's id.
    fn files_after(&self, position: u64, remote: bool) -> impl Iterator<Item = Upcoming> {
        let following = (position as Id + 1..self.volume.tree.len()).take(LONGEST_GAP);
        following.filter_map(move |id| {
            let bytes = self.volume.size(id);
            let is_wanted = bytes > 0 && self.volume.archive(id).is_remote() == remote;
            is_wanted.then_some(Upcoming {
                position: id.into(),
                bytes,
            })
        })
    }

    fn folders_after(&self, position: u64) -> impl Iterator<Item = Upcoming> {
        let tree = &self.volume.tree;
        (position + 1..).map_while(|position| {
            let names = tree.children(tree.folder_at(position)?).len() as u64;
            Some(Upcoming {
                position,
                bytes: names * BYTES_PER_NAME,
            })
        })
    }

    /// Whether a request from this thread may start reading ahead. Those of our own thread may not.
    fn is_watching(&self, thread_id: u32) -> bool {
        let is_own = self
            .thread
            .get()
            .is_some_and(|thread| thread.has_id(thread_id));
        self.options.read_ahead && !is_own
    }

    fn path(&self, folder: Id) -> PathBuf {
        Path::new(".").join(self.volume.tree.path(folder))
    }

    fn send(&self, tasks: Vec<Task>) -> Option<Delay> {
        if tasks.is_empty() {
            return None;
        }
        let thread = self
            .thread
            .get_or_init(|| AheadThread::start(Arc::clone(&self.mount)));
        thread.send(tasks)
    }
}
