//! The file manager's **Install the mod** and **Save the mod as**.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::draft;
use crate::cli::reading::Reading;
use crate::cli::{asking, output, pack as command, recorded};
use crate::desktop::Urgency;
use crate::desktop::dialog::Dialog;
use crate::desktop::progress::ProgressDialog;
use crate::formats::packing::Settings;
use crate::pack::{self, Progress, Report, Request};
use crate::volume::{Argument, Options};

pub fn install(path: &Path) -> Result<()> {
    let install = |mut request: Request| {
        let report = run(&mut request, "Installing the mod", pack::install)?;
        tell(
            "The mod is installed",
            &report,
            &[command::how_to_remove(&report)],
        );
        Ok(())
    };
    asking::telling_of_failure(
        "Cannot install the mod",
        request_for(path).and_then(install),
    )
}

pub fn save(path: &Path) -> Result<()> {
    let save = |mut request: Request| {
        let mut request = run(&mut request, "Opening the game", |it, _| {
            pack::suggest_destination(it)
        })?;
        let Some(path) = Dialog::Save(&request.destination)
            .show("Save the mod as", "")
            .given()
        else {
            return Ok(());
        };
        request.destination = path.into();
        // The dialog has asked.
        request.overwrites = true;
        let report = run(&mut request, "Saving the mod", pack::pack)?;
        tell("The mod is saved", &report, &[]);
        Ok(())
    };
    asking::telling_of_failure("Cannot save the mod", request_for(path).and_then(save))
}

fn request_for(path: &Path) -> Result<Request> {
    let no_mod = || {
        format!(
            "{}: this folder is no mod; choose \"Edit as a mod\" on a game or an archive first",
            path.display()
        )
    };
    let folder = recorded::around(path)?.with_context(no_mod)?;
    let game = recorded::game_of(&folder)?.with_context(no_mod)?;
    let mut reading = Reading::default();
    let base = recorded::apply(game, &mut reading);
    draft::remove_on_interrupt()?;
    Ok(Request {
        folder,
        base: base
            .iter()
            .map(|it| Argument::parse(it))
            .collect::<Result<_, _>>()?,
        options: reading.options()?,
        writer: None,
        destination: PathBuf::new(),
        is_whole: false,
        overwrites: false,
        settings: Settings {
            encoding: reading.encoding,
            ..Settings::default()
        },
    })
}

/// Does `work` behind a dialog that can cancel it, and again if the user then gives a missing key.
fn run<T>(
    request: &mut Request,
    title: &str,
    work: impl Fn(&Request, &dyn Progress) -> pack::Result<T>,
) -> Result<T> {
    let mut options = request.options.clone();
    let outcome = asking::until_readable(&mut options, |options: &Options| {
        request.options = options.clone();
        let progress = Share {
            dialog: ProgressDialog::show(title),
            done: Cell::new(0),
            total: Cell::new(0),
        };
        work(request, &progress).map_err(command::with_remedy)
    });
    request.options = options;
    outcome
}

fn tell(title: &str, report: &Report, advice: &[String]) {
    command::print(report);
    let written = report
        .written
        .iter()
        .map(|path| output::presentable(&path.to_string_lossy()));
    let mut lines = vec![format!("{title}:\n{}", Vec::from_iter(written).join("\n"))];
    let warnings = output::warnings();
    let urgency = if warnings.is_empty() {
        Urgency::Success
    } else {
        Urgency::Warning
    };
    lines.extend(warnings);
    lines.extend(advice.iter().map(|line| output::presentable(line)));
    asking::tell(urgency, title, &lines);
}

/// Shows which share of the bytes has been written.
struct Share {
    dialog: ProgressDialog,
    done: Cell<u64>,
    total: Cell<u64>,
}

impl Progress for Share {
    fn start(&self, bytes: u64) {
        self.total.set(bytes);
    }

    fn advance(&self, bytes: u64) {
        self.done.update(|done| done.saturating_add(bytes));
        self.dialog
            .set(self.done.get() as f64 / self.total.get().max(1) as f64);
    }
}
