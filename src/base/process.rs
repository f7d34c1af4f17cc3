//! What `/proc` tells of processes, and the upkeep of this one.

use std::os::fd::RawFd;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::{fs, io};

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use procfs::ProcResult;
use procfs::process::{FDTarget, MMapPath, Process, all_processes};

/// The calling thread's open file descriptors. `procfs` lists only those of a whole process, and
/// a thread may have its own.
pub fn open_descriptors() -> io::Result<Vec<RawFd>> {
    let folder = Path::new("/proc/thread-self/fd");
    let mut descriptors = Vec::new();
    for entry in fs::read_dir(folder)? {
        descriptors.extend(entry?.file_name().to_string_lossy().parse::<RawFd>());
    }
    // The listing had a descriptor of its own, which is closed by now.
    descriptors.retain(|descriptor| folder.join(descriptor.to_string()).is_symlink());
    Ok(descriptors)
}

/// A game may have thousands of archives, and each stays open.
pub fn raise_limit_on_open_files() {
    if let Ok((_, hard_limit)) = getrlimit(Resource::RLIMIT_NOFILE) {
        // If this fails and it matters, opening a file says so.
        let _ = setrlimit(Resource::RLIMIT_NOFILE, hard_limit, hard_limit);
    }
}

fn find(pid: u32) -> ProcResult<Process> {
    Process::new(pid as i32)
}

/// Whether a process exists and has not exited.
pub fn is_running(pid: u32) -> bool {
    const ZOMBIE: char = 'Z';
    const DEAD: char = 'X';
    let stat = find(pid).and_then(|process| process.stat());
    stat.is_ok_and(|stat| !matches!(stat.state, ZOMBIE | DEAD))
}

/// Describes the other processes that have something under `folder` open, mapped, or as their
/// working folder.
pub fn users_of(folder: &Path) -> Vec<String> {
    let mut users = Vec::new();
    // Processes end meanwhile, and those of other users cannot be looked into.
    for process in all_processes().into_iter().flatten().flatten() {
        if process.pid as u32 != std::process::id()
            && uses(&process, folder)
            && let Ok(stat) = process.stat()
        {
            users.push(format!("{} (pid {})", stat.comm, process.pid));
        }
    }
    users
}

fn uses(process: &Process, folder: &Path) -> bool {
    let mut paths = Vec::new();
    paths.extend(process.cwd());
    paths.extend(process.root());
    for descriptor in process.fd().into_iter().flatten().flatten() {
        if let FDTarget::Path(path) = descriptor.target {
            paths.push(path);
        }
    }
    for mapping in process.maps().into_iter().flatten() {
        if let MMapPath::Path(path) = mapping.pathname {
            paths.push(path);
        }
    }
    paths.iter().any(|path| path.starts_with(folder))
}

/// Overwrites each of `secrets` in the command line that `ps` shows to every user.
pub fn hide_from_ps(secrets: &[Vec<u8>]) -> io::Result<()> {
    let stat = Process::myself().and_then(|process| process.stat());
    let address = stat.map_err(io::Error::other)?.arg_start;
    let address = address.ok_or(io::ErrorKind::NotFound)?;
    // As bytes, since it has to go back at just the same length.
    let mut line = fs::read("/proc/self/cmdline")?;
    for secret in secrets {
        overwrite(&mut line, secret);
    }
    let memory = fs::File::options().write(true).open("/proc/self/mem")?;
    memory.write_all_at(&line, address)
}

fn overwrite(line: &mut [u8], secret: &[u8]) {
    for start in 0..line.len() {
        if line[start..].starts_with(secret) {
            line[start..start + secret.len()].fill(b'*');
        }
    }
}

/// Gives the memory that parsing used back to the system, and from now on every large buffer.
///
/// glibc would otherwise learn to keep such buffers, in an arena for each of many threads.
pub fn release_free_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: the calls have no preconditions.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
        libc::malloc_trim(0);
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_process_is_seen_from_its_start_to_its_kill() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path().canonicalize().unwrap();
        let mut command = Command::new("sleep");
        let mut child = command.arg("600").current_dir(&folder).spawn().unwrap();
        let pid = child.id();
        let users = users_of(&folder);
        let was_running = is_running(pid);
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(was_running && !is_running(pid));
        assert!(users[0].ends_with(&format!(" (pid {pid})")), "{users:?}");
    }

    #[test]
    fn each_copy_of_a_secret_is_overwritten() {
        let mut line = *b"--key\0abc\0abc";
        overwrite(&mut line, b"abc");
        overwrite(&mut line, b"");
        assert_eq!(&line, b"--key\0***\0***");
    }
}
