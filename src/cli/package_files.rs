//! The files that a package installs beside the program, made from the command definitions.

use std::fs;
use std::path::Path;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::desktop::entries;

/// Not a command, which would show in the completions that it writes.
pub const FLAG: &str = "--write-package-files";

/// Writes them as they lie under `/usr/share`.
pub fn write(share: &Path) -> Result<()> {
    let folder = |path: &Path| fs::create_dir_all(share.join(path)).map(|()| share.join(path));
    clap_mangen::generate_to(Cli::command(), folder("man/man1".as_ref())?)?;
    let completions = [
        (Shell::Bash, "bash-completion/completions/pakfs"),
        (Shell::Zsh, "zsh/vendor-completions/_pakfs"),
        (Shell::Fish, "fish/vendor_completions.d/pakfs.fish"),
    ];
    let completions = completions.map(|(shell, path)| {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), "pakfs", &mut script);
        (path.to_owned(), script)
    });
    for (path, bytes) in
        completions.into_iter().chain(entries::all("pakfs").map(|entry| (entry.path, entry.text.into())))
    {
        folder(Path::new(&path).parent().unwrap_or(share))?;
        fs::write(share.join(path), bytes)?;
    }
    Ok(())
}
