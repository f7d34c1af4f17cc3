//! A volume for unit tests.

use std::sync::Arc;

use super::inputs::Input;
use super::{Options, Sources, Volume};
use crate::source::Source;
use crate::source::remote::Network;

impl Volume {
    /// Opens archives that are given by their names and bytes. Later ones win.
    pub fn in_memory(
        archives: impl IntoIterator<Item = (String, Vec<u8>)>,
        options: &Options,
    ) -> Self {
        let open = |(name, bytes): (String, Vec<u8>)| {
            let source = Source::memory(&name, &bytes);
            let input = Input {
                location: source.location.clone(),
                game_folder: None,
            };
            (input, source)
        };
        let sources = Sources {
            files: archives.into_iter().map(open).collect(),
            network: Arc::new(Network::new(options.network)),
        };
        Self::open(sources, options).unwrap()
    }
}
