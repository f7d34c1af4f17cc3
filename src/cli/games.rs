//! `pakfs games`

use std::io::Write;

use anyhow::Result;

use super::output;
use crate::base::text::printable;
use crate::volume::games;

/// List the installed Steam games whose archives pakfs reads
///
/// Any command takes one as steam:NAME or steam:ID. NAME may be any part that fits only one game.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pakfs games\n  pakfs games --json")]
pub struct Args {
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct Json {
    name: String,
    id: u32,
    folder: String,
    format: &'static str,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let games = games::installed();
        if games.is_empty() {
            log::warn!("Steam has installed no game whose archives pakfs reads");
        }
        let mut out = output::results();
        for game in games {
            let row = Json {
                name: game.app.name,
                id: game.app.id,
                folder: game.app.folder.display().to_string(),
                format: game.format.name(),
            };
            if self.json {
                output::write_json(&mut out, &row)?;
            } else {
                let (id, name) = (row.id, printable(&row.name));
                writeln!(out, "steam:{id:<8}  {:<9}  {name}", row.format)?;
            }
        }
        Ok(out.flush()?)
    }
}
