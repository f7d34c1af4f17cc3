//! Runs the daemon in a child process, and waits until its mount is usable or has failed.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, PipeWriter, Write};
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use nix::sys::wait::waitpid;
use nix::unistd::{ForkResult, close, dup2_stderr, dup2_stdin, dup2_stdout, fork, setsid};
use serde::{Deserialize, Serialize};

use super::daemon::run;
use super::refusal::Refusal;
use super::request::Request;
use crate::base::error::{Error, Kind};
use crate::base::process;

/// What the daemon needs from the program's log.
#[derive(Clone, Copy)]
pub struct Log {
    /// Gives the warnings that this process has logged so far.
    pub warnings: fn() -> Vec<String>,
    /// Is called when the daemon lets go of the terminal.
    pub leave_terminal: fn(),
}

pub struct Started {
    /// The mount point, or why there is no mount.
    pub outcome: Result<PathBuf>,
    /// The daemon has written these to standard error already.
    pub warnings: Vec<String>,
}

/// The one message from the daemon to the process that started it.
#[derive(Serialize, Deserialize)]
struct Report {
    outcome: Result<OsString, Failure>,
    warnings: Vec<String>,
}

/// Why there is no mount, in a form that passes through the pipe.
#[derive(Serialize, Deserialize)]
enum Failure {
    Refused(Refusal),
    Other(Error),
}

impl From<Failure> for anyhow::Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(refusal) => refusal.into(),
            Failure::Other(error) => error.into(),
        }
    }
}

/// Starts the daemon, and waits for its report. This forks, so it must be called before any thread is started.
pub fn start(request: &Request, log: Log) -> Started {
    match fork_and_wait(request, log) {
        Ok(report) => Started {
            outcome: report.outcome.map(PathBuf::from).map_err(Into::into),
            warnings: report.warnings,
        },
        Err(error) => Started {
            outcome: Err(error),
            warnings: Vec::new(),
        },
    }
}

fn fork_and_wait(request: &Request, log: Log) -> Result<Report> {
    let inherited = process::open_descriptors().unwrap_or_default();
    let (reader, writer) = io::pipe()?;
    // SAFETY: the process has one thread, so the child inherits no lock that is held.
    let forked = unsafe { fork() }.context("cannot start the daemon")?;
    let ForkResult::Parent { child } = forked else {
        drop(reader);
        std::process::exit(be_daemon(request, writer, &inherited, log));
    };
    drop(writer);

    let json = io::read_to_string(reader)?;
    let Ok(report) = serde_json::from_str::<Report>(&json) else {
        let status = waitpid(child, None)?;
        bail!("the daemon ended before the mount was ready: {status:?}");
    };
    if report.outcome.is_err() {
        let _ = waitpid(child, None);
    }
    Ok(report)
}

/// Runs in the child until the mount has ended, and gives the exit status.
fn be_daemon(request: &Request, pipe: PipeWriter, inherited: &[RawFd], log: Log) -> i32 {
    let mut pipe = Some(pipe);
    // Until the mount is ready, the daemon shares the terminal, so that its warnings show and Ctrl-C stops it.
    let ready = |point: &Path| {
        leave_caller(inherited)?;
        (log.leave_terminal)();
        if let Some(pipe) = pipe.take() {
            report(pipe, Ok(point.into()), log)?;
        }
        Ok(())
    };
    let Err(error) = run(request, ready) else {
        return 0;
    };
    match pipe {
        Some(pipe) => drop(report(pipe, Err(flatten(&error)), log)),
        None => log::error!("{error:#}"),
    }
    1
}

fn report(mut pipe: PipeWriter, outcome: Result<OsString, Failure>, log: Log) -> io::Result<()> {
    let report = Report {
        outcome,
        warnings: (log.warnings)(),
    };
    pipe.write_all(&serde_json::to_vec(&report)?)
}

/// Makes one error with the whole message of a chain, and the kind of its cause.
fn flatten(error: &anyhow::Error) -> Failure {
    if let Some(refusal) = error.downcast_ref::<Refusal>() {
        return Failure::Refused(refusal.reason.with(format!("{error:#}")));
    }
    let mut flat = Error::new(Kind::Io, format!("{error:#}"));
    if let Some(cause) = error
        .chain()
        .find_map(|cause| cause.downcast_ref::<Error>())
    {
        flat.kind = cause.kind;
        flat.origin = cause.origin;
    }
    Failure::Other(flat)
}

/// Lets go of the caller's terminal, pipes and working folder.
fn leave_caller(inherited: &[RawFd]) -> io::Result<()> {
    setsid()?;
    std::env::set_current_dir("/")?;
    let null = File::options().read(true).write(true).open("/dev/null")?;
    dup2_stdin(&null)?;
    dup2_stdout(&null)?;
    dup2_stderr(&null)?;
    for &descriptor in inherited {
        if descriptor > libc::STDERR_FILENO {
            let _ = close(descriptor);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::error::{Origin, error};

    #[test]
    fn an_error_keeps_its_cause_through_the_pipe() {
        let cause = error!(KeyMissing, "encrypted").with_origin(Origin::GameFolder);
        let chain = anyhow::Error::from(cause).context("a.pak");
        let json = serde_json::to_string(&flatten(&chain)).unwrap();
        let failure: Failure = serde_json::from_str(&json).unwrap();
        let received: Error = anyhow::Error::from(failure).downcast().unwrap();
        assert_eq!(received.to_string(), "a.pak: encrypted");
        assert_eq!(received.kind, Kind::KeyMissing);
        assert_eq!(received.origin, Some(Origin::GameFolder));
    }
}
