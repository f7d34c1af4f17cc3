//! Load, for a moment. `scripts/stress` runs the same for much longer, on more data.

mod archives;
mod assets;
mod cycles;
mod editors;
mod games;
mod readers;

/// For `ulimit -d`, in KiB. A program that asks for more aborts.
const MEMORY_CAP: u64 = 500_000;

/// What `scripts/stress` has put in `variable`, or else `short`.
fn amount(variable: &str, short: u64) -> u64 {
    std::env::var(variable).map_or(short, |value| value.parse().unwrap())
}
