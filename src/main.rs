fn main() -> std::process::ExitCode {
    pakfs::run()
}
