//! Running the desktop's own programs.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

/// Opens a folder in the user's file manager.
pub fn show(folder: &Path) -> Result<()> {
    // The opener may run for as long as the window is open, so only an early failure is seen.
    const EARLY: Duration = Duration::from_millis(500);

    let opener = launch("xdg-open", &[], folder).or_else(|_| launch("gio", &["open"], folder));
    let Ok(mut opener) = opener else {
        bail!("xdg-open is missing; install xdg-utils");
    };
    let deadline = Instant::now() + EARLY;
    while Instant::now() < deadline {
        match opener.try_wait()? {
            Some(status) if status.success() => break,
            Some(status) => bail!("xdg-open found no file manager ({status})"),
            None => thread::sleep(Duration::from_millis(10)),
        }
    }
    Ok(())
}

/// Starts a program that outlives this one, and holds nothing of it.
fn launch(program: &str, arguments: &[&str], folder: &Path) -> io::Result<Child> {
    silent(program)
        .args(arguments)
        .arg(folder)
        .current_dir("/")
        .process_group(0)
        .spawn()
}

/// A command that neither reads from our terminal nor writes to it.
pub fn silent(program: &str) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::null());
    command.stdout(Stdio::null());
    command.stderr(Stdio::null());
    command
}

/// Keeps a program from reading `\n` and the like in its argument.
pub fn escape_backslashes(text: &str) -> String {
    text.replace('\\', "\\\\")
}
