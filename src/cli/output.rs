//! Where everything is printed: results, messages, progress bars, and the daemon's log.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixDatagram;
use std::panic::PanicHookInfo;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use log::{Level, LevelFilter, Log, Metadata, Record};

use super::{SECRETS, remedy};
use crate::base::error::REMEDIES;
use crate::base::text::printable;
use crate::base::threads::lock;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
static USES_SYSLOG: AtomicBool = AtomicBool::new(false);
static ERRORS: Mutex<Vec<String>> = Mutex::new(Vec::new());
static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Holds env_logger for its reading of `RUST_LOG`.
struct Logger(env_logger::Logger);

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        // The HTTP client's own log has whole URLs and raw headers in it.
        !metadata.target().starts_with("ureq") && self.0.enabled(metadata)
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            emit(record.level(), &record.args().to_string());
        }
    }

    fn flush(&self) {}
}

pub fn init(quiet: bool, verbosity: u8) {
    let filter = match (quiet, verbosity) {
        (true, _) => "pakfs=error",
        (_, 0) => "pakfs=warn",
        (_, 1) => "pakfs=info",
        _ => "pakfs=debug,fuser=warn",
    };
    let environment = env_logger::Env::new().default_filter_or(filter);
    let logger = env_logger::Builder::from_env(environment).build();
    log::set_max_level(logger.filter());
    let _ = log::set_logger(Box::leak(Box::new(Logger(logger))));
    if quiet {
        BARS.set_draw_target(ProgressDrawTarget::hidden());
    }
    let _ = REMEDIES.set(remedy::for_cause);
    std::panic::set_hook(Box::new(log_panic));
}

fn log_panic(panic: &PanicHookInfo) {
    let file = panic.location().map_or("", |location| location.file());
    if file.contains("oozextract") {
        // That decoder's way to refuse bad input, which is reported as damage.
        log::debug!("{panic}");
    } else {
        log::error!("a bug in pakfs: {panic}");
    }
}

pub fn switch_to_syslog() {
    USES_SYSLOG.store(true, Relaxed);
}

/// The first warnings that were printed, for a user who could not see them.
pub fn warnings() -> Vec<String> {
    lock(&WARNINGS).clone()
}

/// The first failures that were printed before the one that ends the command.
pub fn errors() -> Vec<String> {
    lock(&ERRORS).clone()
}

pub fn keep_warning(message: &str) {
    keep(&WARNINGS, message);
}

fn keep(messages: &Mutex<Vec<String>>, message: &str) {
    const MAX_KEPT: usize = 16;
    let mut messages = lock(messages);
    if messages.len() < MAX_KEPT && !messages.iter().any(|kept| kept == message) {
        messages.push(message.to_owned());
    }
}

/// Says what to do next, unless the user wants quiet.
pub fn advise(message: &str) {
    if log::log_enabled!(Level::Warn) {
        emit(Level::Info, message);
    }
}

/// Does `work` with the log switched off.
pub fn silently<T>(work: impl FnOnce() -> T) -> T {
    let level = log::max_level();
    log::set_max_level(LevelFilter::Off);
    let outcome = work();
    log::set_max_level(level);
    outcome
}

/// Prints a failure, whatever the log's filter is.
pub fn report(error: &anyhow::Error) {
    emit(Level::Error, &remedy::explain(error));
}

/// A message without secrets or control characters, and of a few lines at most, whatever name is in it.
pub fn presentable(message: &str) -> String {
    printable(&shortened(&SECRETS.redact(message))).into_owned()
}

fn shortened(message: &str) -> String {
    const KEPT_AT_EACH_END: usize = 600;
    let head_end = message.floor_char_boundary(KEPT_AT_EACH_END);
    let tail_start = message.floor_char_boundary(message.len().saturating_sub(KEPT_AT_EACH_END));
    if tail_start <= head_end {
        return message.to_owned();
    }
    format!("{}...{}", &message[..head_end], &message[tail_start..])
}

fn emit(level: Level, message: &str) {
    let (label, severity) = match level {
        Level::Error => ("error: ", libc::LOG_ERR),
        Level::Warn => ("warning: ", libc::LOG_WARNING),
        Level::Info => ("", libc::LOG_INFO),
        Level::Debug | Level::Trace => ("debug: ", libc::LOG_DEBUG),
    };
    let message = presentable(message);
    match level {
        Level::Error => keep(&ERRORS, &message),
        Level::Warn => keep(&WARNINGS, &message),
        _ => {}
    }
    // There is nobody to tell if either of these fails.
    if USES_SYSLOG.load(Relaxed) {
        let _ = send_to_syslog(severity, &message);
    } else {
        let line = format!("pakfs: {label}{message}\n");
        let _ = BARS.suspend(|| io::stderr().write_all(line.as_bytes()));
    }
}

fn send_to_syslog(severity: libc::c_int, message: &str) -> io::Result<()> {
    let priority = libc::LOG_USER | severity;
    let line = format!("<{priority}>pakfs[{}]: {message}", std::process::id());
    let socket = UnixDatagram::unbound()?;
    // A log that is full must not hold up a read.
    socket.set_nonblocking(true)?;
    socket.send_to(line.as_bytes(), "/dev/log")?;
    Ok(())
}

/// A bar for `bytes` of work, which shows only on a terminal.
pub fn progress(verb: &'static str, bytes: u64) -> ProgressBar {
    let template = "{prefix} {wide_bar} {bytes}/{total_bytes} {bytes_per_sec}, {eta} left";
    let style = ProgressStyle::with_template(template).expect("the template is a constant");
    let bar = ProgressBar::new(bytes)
        .with_style(style)
        .with_prefix(verb)
        .with_finish(ProgressFinish::AndClear);
    BARS.add(bar)
}

/// The sum of sizes that an archive states, which may be absurd.
pub fn total(sizes: impl IntoIterator<Item = u64>) -> u64 {
    sizes.into_iter().fold(0, u64::saturating_add)
}

/// Standard output. Its errors are seen only by flushing it.
pub fn results() -> impl Write {
    BufWriter::new(io::stdout())
}

/// Prints a path for a script to use, byte for byte, and for a person to read only as text.
pub fn print_path(path: &Path) -> io::Result<()> {
    let mut out = results();
    if io::stdout().is_terminal() {
        write!(out, "{}", printable(&path.to_string_lossy()))?;
    } else {
        out.write_all(path.as_os_str().as_bytes())?;
    }
    writeln!(out)?;
    out.flush()
}

/// Prints one object on a line. JSON escapes only the C0 controls, and terminals obey the others too.
pub fn write_json(out: &mut impl Write, object: &impl serde::Serialize) -> io::Result<()> {
    let text = serde_json::to_string(object)?;
    if !text.contains(char::is_control) {
        return writeln!(out, "{text}");
    }
    for c in text.chars() {
        if c.is_control() {
            write!(out, "\\u{:04x}", u32::from(c))?;
        } else {
            write!(out, "{c}")?;
        }
    }
    writeln!(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_has_no_control_character_and_keeps_its_meaning() {
        let name = "a\u{1b}\u{7f}\u{9b}é";
        let mut line = Vec::new();
        write_json(&mut line, &name).unwrap();
        assert_eq!(line, "\"a\\u001b\\u007f\\u009bé\"\n".as_bytes());
        assert_eq!(serde_json::from_slice::<String>(&line).unwrap(), name);
    }

    #[test]
    fn a_long_message_keeps_both_ends() {
        let short = shortened(&format!("a.pak: {} is bad", "é".repeat(9000)));
        assert!(short.starts_with("a.pak: é") && short.ends_with("é is bad"));
        assert!(short.len() < 1300);
        assert_eq!(shortened("a.pak is bad"), "a.pak is bad");
    }
}
