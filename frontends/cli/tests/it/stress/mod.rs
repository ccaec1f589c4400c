//! The daemon when it is killed, out of space, or overworked. `docs/reliability.md` has the full sizes.

mod clients;
mod full_disk;
mod kills;
mod lanes;
mod model;
mod questions;
mod soak;

use std::io::{Write, stderr};
use std::{env, fs};

use fastrand::Rng;

/// The number in the variable `STRESS_{name}`, or else the one for the suite.
fn setting(name: &str, default: usize) -> usize {
    env::var(format!("STRESS_{name}")).map_or(default, |text| text.parse().unwrap())
}

fn seeded() -> Rng {
    Rng::with_seed(setting("SEED", 1) as u64)
}

/// Shows figures when a size was asked for.
fn report(line: &str) {
    if env::vars_os().any(|(name, _)| name.as_encoded_bytes().starts_with(b"STRESS_")) {
        writeln!(stderr(), "{line}").unwrap();
    }
}

/// Each process's id, with the file `name` of its folder in `/proc`.
fn processes(name: &str) -> impl Iterator<Item = (u32, String)> {
    fs::read_dir("/proc").unwrap().flatten().filter_map(move |entry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        Some((pid, fs::read_to_string(entry.path().join(name)).ok()?))
    })
}
