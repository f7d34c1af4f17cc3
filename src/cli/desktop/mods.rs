//! The file manager's **Install the mod** and **Save the mod as**.

use std::path::Path;

use anyhow::{Context, Result};

use crate::base::draft;
use crate::cli::reading::Reading;
use crate::cli::{asking, output, pack as command, recorded};
use crate::desktop::Urgency;
use crate::desktop::dialog::Dialog;
use crate::desktop::progress::ProgressDialog;
use crate::pack::{self, Progress, Report, Request};

pub fn install(path: &Path) -> Result<()> {
    let report = run(request_for(path)?, "Installing the mod", pack::install)?;
    let advice = command::how_to_remove(&report);
    tell("The mod is installed", &report, Some(&advice));
    Ok(())
}

pub fn save(path: &Path) -> Result<()> {
    let suggestion = run(request_for(path)?, "Opening the game", |it, _| {
        pack::suggest(it)
    })?;
    let mut request = suggestion.request;
    let answer = Dialog::Save(&request.destination).show("Save the mod as", "");
    let Some(path) = answer.given() else {
        return Ok(());
    };
    request.destination = path.into();
    // The dialog has asked whether to replace a file.
    request.overwrites = true;
    let report = run(request, "Saving the mod", pack::pack)?;
    tell("The mod is saved", &report, None);
    Ok(())
}

fn request_for(path: &Path) -> Result<Request> {
    let (folder, game) = recorded::around(path)?.with_context(|| {
        format!(
            "{}: this folder is no mod; choose \"Edit as a mod\" on a game or an archive first",
            path.display()
        )
    })?;
    let mut reading = Reading::default();
    let base = recorded::apply(game, &mut reading);
    draft::remove_on_interrupt()?;
    command::request(folder, &base, &reading)
}

/// Does `work` behind a dialog that can cancel it, and again if the user then gives a missing key.
fn run<T>(
    mut request: Request,
    title: &str,
    work: impl Fn(&Request, Progress) -> pack::Result<T>,
) -> Result<T> {
    asking::until_readable(&mut request.options.clone(), |options| {
        request.options = options.clone();
        let dialog = ProgressDialog::show(title);
        let progress = |done, total: u64| dialog.set(done as f64 / total.max(1) as f64);
        work(&request, &progress).map_err(command::report_failure)
    })
}

fn tell(title: &str, report: &Report, advice: Option<&str>) {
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
    lines.extend(advice.map(output::presentable));
    asking::tell(urgency, title, &lines);
}
