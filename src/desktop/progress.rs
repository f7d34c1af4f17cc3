//! A dialog that stays while work goes on. Its button ends the process as Ctrl-C would.

use std::cell::Cell;
use std::io::{self, PipeWriter, Write};
use std::process::Child;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::dialog::has_display;
use super::programs::silent;

/// Where no dialog can be shown, it does nothing.
pub struct ProgressDialog {
    /// zenity reads percentages from this pipe.
    percentages: Option<PipeWriter>,
    shown_percentage: Cell<Option<u8>>,
    /// Dropping the sender tells the thread to close the dialog.
    watcher: Option<(Sender<()>, JoinHandle<()>)>,
}

impl ProgressDialog {
    /// `title` must be one of our own.
    pub fn show(title: &str) -> Self {
        let mut dialog = Self {
            percentages: None,
            shown_percentage: Cell::new(None),
            watcher: None,
        };
        if has_display()
            && let Ok((program, percentages)) = start(title)
        {
            let (sender, receiver) = mpsc::channel();
            let watcher = thread::spawn(move || watch(program, &receiver));
            dialog.percentages = Some(percentages);
            dialog.watcher = Some((sender, watcher));
        }
        dialog
    }

    /// Shows that a share, from 0 to 1, of the work is done.
    pub fn set(&self, share: f64) {
        // At 100, zenity would no longer offer to cancel.
        let percentage = (share * 100.0).min(99.0) as u8;
        if self.shown_percentage.replace(Some(percentage)) != Some(percentage)
            && let Some(mut pipe) = self.percentages.as_ref()
        {
            // A dialog that has gone is the watcher's business.
            let _ = writeln!(pipe, "pulsate:false\n{percentage}");
        }
    }
}

impl Drop for ProgressDialog {
    fn drop(&mut self) {
        if let Some((sender, watcher)) = self.watcher.take() {
            drop(sender);
            let _ = watcher.join();
        }
    }
}

fn start(title: &str) -> io::Result<(Child, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    let mut zenity = silent("zenity");
    zenity.args(["--progress", "--pulsate", "--width=420"]);
    zenity.args([format!("--title={title}"), format!("--text={title}…")]);
    // kdialog's own bar is driven over D-Bus, so it only says that work is going on.
    let mut kdialog = silent("kdialog");
    kdialog.args([
        "--title",
        title,
        "--ok-label",
        "Cancel",
        "--msgbox",
        &format!("{title}…"),
    ]);
    let program = zenity.stdin(reader).spawn().or_else(|_| kdialog.spawn())?;
    Ok((program, writer))
}

/// Either button of a dialog cancels. A dialog that crashes does not.
fn watch(mut program: Child, work: &mpsc::Receiver<()>) {
    const INTERVAL: Duration = Duration::from_millis(50);
    while work.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
        if let Ok(Some(status)) = program.try_wait() {
            if matches!(status.code(), Some(0 | 1)) {
                let _ = kill(Pid::this(), Signal::SIGTERM);
            }
            return;
        }
    }
    let _ = program.kill();
    let _ = program.wait();
}
