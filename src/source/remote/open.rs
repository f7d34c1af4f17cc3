//! Opens a remote file: learns its version, and finds what the cache has of that.

use std::sync::Arc;

use super::http::{Probe, web_page};
use super::network::{Answer, Network};
use super::pin::Pin;
use super::retry::{Failure, Patience, Retries};
use super::{Address, RemoteFile};
use crate::base::error::{Kind, Result};

impl RemoteFile {
    pub fn open(network: &Arc<Network>, address: &Address) -> Result<Self> {
        Self::open_with(network, address, || network.client.probe(address))
    }

    /// Opens another file by its path from this one's folder, or gives `None` if there is none.
    pub fn sibling(&self, relative_name: &str) -> Result<Option<Self>> {
        let address = self.address().sibling(relative_name);
        let error = match self.open_sibling(&address) {
            Ok(sibling) => return Ok(sibling),
            Err(error) => error,
        };
        match error.kind {
            Kind::NotCached => {}
            Kind::NotFound => self.network.cache.remove_note(&note_key(&address)),
            // A fetch must be complete, so it cannot go on without the file.
            Kind::Unreachable if self.network.settings.keep => return Err(error.about(address)),
            // Some servers answer a name that they do not know with an error of their own.
            Kind::Unreachable | Kind::Io => log::warn!("{address}: {error}; going on without it"),
            _ => return Err(error.about(address)),
        }
        Ok(None)
    }

    /// Notes the blocks read so far as the archive's table, by which the guard knows the file.
    pub fn table_was_read(&self) {
        if let Some(pin) = self.guard.table_was_read(&self.pin)
            && !self.is_recalled
        {
            let key = note_key(self.address());
            self.network.cache.store_note(&key, pin.to_note());
        }
    }

    fn open_sibling(&self, address: &Address) -> Result<Option<Self>> {
        let network = &self.network;
        let sibling = if self.is_recalled {
            // The server was not there a moment ago, so it is not waited for again.
            Self::from_note(network, address, &network.recall(&note_key(address))?)?
        } else {
            Self::open_with(network, address, || probe_sibling(network, address))?
        };
        // A file host may go by the token in a link, and serve this same file under any name.
        let is_this_file = address != self.address()
            && self.len() > 0
            && self.pin.marks.agrees_with(&sibling.pin.marks)
            && self.blocks(0..1)? == sibling.blocks(0..1)?;
        Ok((!is_this_file).then_some(sibling))
    }

    fn open_with(
        network: &Arc<Network>,
        address: &Address,
        probe: impl Fn() -> Result<Probe, Failure>,
    ) -> Result<Self> {
        let key = note_key(address);
        let ask = |patience: Patience| {
            let retries = Retries::new(patience, &network.client.link);
            retries.run(|| Self::from_probe(network, address, &probe()?))
        };
        match network.ask_or_recall(address, &key, ask)? {
            Answer::Server(file) => {
                network.cache.store_note(&key, file.pin.to_note());
                Ok(file)
            }
            Answer::Cache(note) => Self::from_note(network, address, &note),
        }
    }

    fn from_note(network: &Arc<Network>, address: &Address, note: &[u8]) -> Result<Self> {
        let mut file = Self::new(network, address, address, Pin::parse(note)?);
        file.is_recalled = true;
        Ok(file)
    }

    /// Goes on with a cached version if the server still has that file, and else starts a new one.
    fn from_probe(
        network: &Arc<Network>,
        address: &Address,
        probe: &Probe,
    ) -> Result<Self, Failure> {
        let with_pin = |pin| Self::new(network, address, &probe.from, pin);
        let marks = &probe.marks;
        if !marks.has_validator() {
            log::warn!(
                "{address}: the server sends neither ETag nor Last-Modified, so earlier downloads \
                 are not reused, and a change is noticed only by the length"
            );
            return Ok(with_pin(Pin::unique(marks.clone())));
        }
        let mut fresh = Pin::new(address, marks.clone());
        for pin in cached_pins(network, address) {
            let is_comparable = pin.table.is_some() && pin.marks.has_validator();
            let may_be_same =
                pin.marks == *marks || (is_comparable && pin.marks.agrees_with(marks));
            if !may_be_same {
                continue;
            }
            let cached = with_pin(pin);
            if cached.is_same_file(marks, &probe.from)? {
                return Ok(with_pin(cached.pin.with_proven_marks(marks)));
            }
            // The file has changed under the same marks, so it must not get the old one's blocks.
            if cached.pin.id == fresh.id {
                fresh = Pin::unique(marks.clone());
            }
        }
        Ok(with_pin(fresh))
    }
}

fn note_key(address: &Address) -> String {
    format!("{}.version", address.cache_key())
}

/// The version that was last fetched and the one that was last seen.
fn cached_pins(network: &Network, address: &Address) -> Vec<Pin> {
    let notes = network.cache.notes(&note_key(address));
    let mut pins: Vec<Pin> = notes.iter().flat_map(|note| Pin::parse(note)).collect();
    // Of two notes on the same blocks, the later one knows more about the table.
    if let [fetched, seen] = pins.as_slice()
        && fetched.id == seen.id
    {
        pins.remove(0);
    }
    pins
}

/// Some sites answer every name that they do not know with their front page.
fn probe_sibling(network: &Network, address: &Address) -> Result<Probe, Failure> {
    let probe = network.client.probe(address)?;
    if probe.is_web_page {
        return Err(web_page().into());
    }
    Ok(probe)
}
