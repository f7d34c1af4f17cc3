//! Downloads members before they are read: an asset's dependencies, and a reader's next files.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Volume;
use super::prefetch_state::Pass;
use crate::base::threads::lock;
use crate::source::remote::{RemoteFile, in_background};
use crate::tree::Id;

/// Members that are closer than this share a request.
const GAP: u64 = 64 << 10;

impl Volume {
    /// If `file` is an asset, starts to download everything that it needs, in the background.
    pub fn prefetch_dependencies(self: &Arc<Self>, file: Id) {
        if !self.is_remote || !self.is_asset(file) || self.is_offline() {
            return;
        }
        let mut pass = lock(&self.prefetch.pass);
        if pass.has_failed.load(Relaxed) {
            *pass = Arc::default();
        }
        self.start_on_asset(file, &pass);
    }

    /// Starts on files that a reader is about to ask for.
    pub fn prefetch_files(&self, files: impl Iterator<Item = Id>) {
        for (remote, range) in self.remote_ranges(files) {
            remote.fetch_ahead(range);
        }
    }

    /// Where on their servers `files` are, with neighbours joined.
    pub fn remote_ranges(
        &self,
        files: impl Iterator<Item = Id>,
    ) -> Vec<(&Arc<RemoteFile>, Range<u64>)> {
        let mut extents = Vec::new();
        for file in files {
            if let Some(member) = self.tree.member(file)
                && self.archive(file).is_remote()
            {
                let of_file = self.archive(file).extents(member).into_iter();
                extents.extend(of_file.map(|extent| (self.tree.archive(file), extent)));
            }
        }
        extents.sort_by_key(|&(archive, extent)| (archive, extent.part, extent.offset));

        let mut ranges: Vec<(&Arc<RemoteFile>, Range<u64>)> = Vec::new();
        for (archive, extent) in extents {
            let part = self.archives[archive as usize].contents.part(extent.part);
            let Some(remote) = part.ok().and_then(|part| part.remote()) else {
                continue;
            };
            let next = extent.offset..extent.range().end.min(remote.len());
            if let Some((last_remote, last)) = ranges.last_mut()
                && Arc::ptr_eq(last_remote, remote)
                && next.start <= last.end.saturating_add(GAP)
            {
                last.end = last.end.max(next.end);
            } else if !next.is_empty() {
                ranges.push((remote, next));
            }
        }
        ranges
    }

    fn start_on_asset(self: &Arc<Self>, asset: Id, pass: &Arc<Pass>) {
        if lock(&pass.started).insert(asset) {
            let volume = Arc::clone(self);
            let pass = Arc::clone(pass);
            self.prefetch
                .pool
                .run(move || volume.download_asset(asset, &pass));
        }
    }

    fn download_asset(self: &Arc<Self>, asset: Id, pass: &Arc<Pass>) {
        // Whatever hides the parts hides the needs too, and is reported below.
        let mut files = in_background(|| self.parts_of(asset)).unwrap_or_default();
        files.push(asset);
        for (remote, range) in self.remote_ranges(files.into_iter()) {
            let pass = Arc::clone(pass);
            remote.fetch_behind(range, move || pass.has_failed.store(true, Relaxed));
        }
        match in_background(|| self.needs(asset)) {
            Ok(needs) => {
                for needed in needs.iter().filter_map(|need| need.asset) {
                    self.start_on_asset(needed, pass);
                }
            }
            Err(error) => {
                log::info!("{error}; its dependencies are not downloaded ahead");
                pass.has_failed.fetch_or(!error.is_permanent(), Relaxed);
            }
        }
    }
}
