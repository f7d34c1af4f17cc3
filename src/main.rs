// Rust would take the unwinder from libgcc_s. With it linked in, the program needs only glibc.
#[cfg(target_env = "gnu")]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

fn main() -> std::process::ExitCode {
    pakfs::run()
}
