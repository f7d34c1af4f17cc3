//! Chooses the thread on which a call to a writable mount is answered.

use std::ffi::OsStr;
use std::sync::Arc;

use fuser::{INodeNo, ReplyEmpty, ReplyEntry, Request};
use nix::errno::Errno;

use super::kernel_cache::KernelCache;
use super::references::References;
use super::replies::{self, Replies};
use crate::base::names;
use crate::changes::{Changes, Failure, Listed, New, Number, Place};
use crate::fuse::adapter::Adapter;
use crate::fuse::metadata::DOTS;
use crate::fuse::read_ahead::{Delay, refresh};
use crate::tree::Id;
use crate::volume::Item;

pub struct Writable {
    /// Serves the files that were not changed, and has the threads for slow work.
    pub(super) game: Adapter,
    pub(super) changes: Arc<Changes>,
    pub(super) replies: Arc<Replies>,
}

/// Where a call that changes nothing is answered.
pub enum Pace {
    InPlace,
    OnAnotherThread(Option<Delay>),
}

impl Writable {
    pub fn new(game: Adapter, changes: Arc<Changes>, cache: Arc<KernelCache>) -> Self {
        let replies = Replies {
            cache,
            references: References::new(game.volume.tree.len()),
            options: game.options,
        };
        Self {
            game,
            changes,
            replies: Arc::new(replies),
        }
    }

    /// A view's attributes take reading its original, and a folder's may have to wait until the
    /// kernel has dropped its stale names.
    pub(super) fn pace_of_attributes(&self, is_view: bool) -> Pace {
        if is_view || !self.replies.cache.is_settled() {
            Pace::OnAnotherThread(None)
        } else {
            Pace::InPlace
        }
    }

    /// Answers a call that changes nothing.
    pub(super) fn look<Reply: Send + 'static, T: 'static>(
        &self,
        request: &Request,
        pace: Pace,
        reply: Reply,
        work: impl FnOnce(&Changes, &KernelCache) -> T + Send + 'static,
        send: impl FnOnce(&Replies, Reply, T) + Send + 'static,
    ) {
        let Pace::OnAnotherThread(delay) = pace else {
            let result = work(&self.changes, &self.replies.cache);
            return send(&self.replies, reply, result);
        };
        let changes = Arc::clone(&self.changes);
        let cache = Arc::clone(&self.replies.cache);
        let replies = Arc::clone(&self.replies);
        let work = move || work(&changes, &cache);
        let send = move |reply, result| send(&replies, reply, result);
        self.game
            .slow_requests
            .answer(request, delay, work, reply, send);
    }

    /// Answers a call that changes something. It is carried through even if its program is killed,
    /// since the kernel would take a failure to mean that nothing has changed.
    pub(super) fn change<T>(
        &self,
        request: &Request,
        work: impl FnOnce(&Changes) -> Result<T, Failure> + Send + 'static,
        send: impl FnOnce(&Replies, Result<T, Failure>) + Send + 'static,
    ) {
        let changes = Arc::clone(&self.changes);
        let replies = Arc::clone(&self.replies);
        let caller = request.pid();
        self.game.slow_requests.carry_through(move || {
            let result = work(&changes);
            let reply = || send(&replies, result);
            replies.cache.reply_and_settle(&changes, caller, reply);
        });
    }

    pub(super) fn add(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        new: New,
        reply: ReplyEntry,
    ) {
        let place = place(parent, name);
        let asked = name.to_string_lossy().into_owned();
        self.change(
            request,
            move |changes| changes.create(&place?, &new),
            move |replies, created| replies.entry(reply, &asked, created),
        );
    }

    pub(super) fn sync(&self, request: &Request, number: INodeNo, reply: ReplyEmpty) {
        self.change(
            request,
            move |changes| changes.sync(number.0),
            |_, outcome| replies::empty(reply, outcome),
        );
    }

    /// Has `send` reply with up to `most` names that follow `position` in a folder.
    pub(super) fn list<Reply: Send + 'static>(
        &self,
        request: &Request,
        folder: INodeNo,
        position: u64,
        most: usize,
        reply: Reply,
        send: fn(&Replies, Reply, Result<Vec<Listed>, Failure>),
    ) {
        if let Some(first) = refresh::file_at(position) {
            return send(
                &self.replies,
                reply,
                self.list_members(folder.0, first, most),
            );
        }
        let merged = self.changes.merged(folder.0);
        let read_ahead = &self.game.read_ahead;
        let delay = merged.and_then(|it| read_ahead.note_listing(it, position, request.pid()));
        let pace = if delay.is_some() || self.game.volume.has_views() {
            Pace::OnAnotherThread(delay)
        } else {
            Pace::InPlace
        };
        let work =
            move |changes: &Changes, _: &_| list_with_dots(changes, folder.0, position, most);
        self.look(request, pace, reply, work, send);
    }

    /// Lists what a folder shows under the names of the game's files from `first` on.
    fn list_members(&self, folder: Number, first: Id, most: usize) -> Result<Vec<Listed>, Failure> {
        let tree = &self.game.volume.tree;
        let mut listed = Vec::new();
        let Some(Item::Node(merged)) = self.changes.merged(folder) else {
            return Ok(listed);
        };
        let children = tree.children(merged);
        for id in (first.max(children.start)..children.end).take(most) {
            if let Some((name, stat)) = self.changes.lookup(folder, tree.name(id))? {
                let next = refresh::position_of(id + 1);
                listed.push(Listed { name, stat, next });
            }
        }
        Ok(listed)
    }
}

/// Refuses a name that no archive could hold.
pub fn place(parent: INodeNo, name: &OsStr) -> Result<Place, Failure> {
    if name.len() > names::LONGEST {
        return Err(Errno::ENAMETOOLONG.into());
    }
    Ok(Place::new(parent.0, name.to_str().ok_or(Errno::EILSEQ)?))
}

fn list_with_dots(
    changes: &Changes,
    folder: Number,
    position: u64,
    most: usize,
) -> Result<Vec<Listed>, Failure> {
    let children = changes.list(folder, position.saturating_sub(DOTS), most)?;
    let mut listed = Vec::with_capacity(children.len() + DOTS as usize);
    for (next, name) in [(1, "."), (2, "..")] {
        if position < next {
            let number = if name == "." {
                folder
            } else {
                changes.parent(folder)?
            };
            let (name, stat) = (name.to_owned(), changes.stat(number)?);
            listed.push(Listed { name, stat, next });
        }
    }
    for mut child in children {
        child.next += DOTS;
        listed.push(child);
    }
    Ok(listed)
}
