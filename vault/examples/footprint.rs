//! Measures what two databases cost a process on Linux: time to commit and open, memory, wake-ups.
//!
//! Run `footprint DIR 1000` to fill them with that many entries, then `footprint DIR` to open them.

#![expect(clippy::print_stdout, reason = "the figures are this program's output")]

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use ferrule_vault::BoxError;
use ferrule_vault::disk::Database;

const VALUE_BYTES: usize = 500;
const IDLE: Duration = Duration::from_secs(5);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), BoxError> {
    let mut arguments = env::args().skip(1);
    let dir = PathBuf::from(arguments.next().ok_or("usage: footprint DIR [ENTRIES]")?);
    let entries: u32 = arguments.next().map_or(Ok(0), |count| count.parse())?;
    println!("before opening: {} KiB resident", resident()?);

    let mut databases = Vec::new();
    for name in ["first", "second"] {
        let start = Instant::now();
        let database = Database::open(&dir.join(name), 1).await?;
        println!("open: {:.1?}", start.elapsed());

        let start = Instant::now();
        for number in 0..entries {
            let change = (number.to_be_bytes().into(), Some(vec![0; VALUE_BYTES]));
            database.commit(vec![change]).await?;
        }
        if let Some(mean) = start.elapsed().checked_div(entries) {
            println!("commit: {mean:.1?}");
        }
        databases.push(database);
    }

    let before = wake_ups()?;
    thread::sleep(IDLE);
    println!("idle: {} KiB resident, {} wake-ups in {IDLE:?}", resident()?, wake_ups()? - before);
    Ok(())
}

fn resident() -> Result<u64, BoxError> {
    status(Path::new("/proc/self"), "VmRSS:")
}

fn wake_ups() -> Result<u64, BoxError> {
    let threads = fs::read_dir("/proc/self/task")?;
    threads.map(|thread| status(&thread?.path(), "voluntary_ctxt_switches:")).sum()
}

fn status(task: &Path, field: &str) -> Result<u64, BoxError> {
    let text = fs::read_to_string(task.join("status"))?;
    let value = text.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next());
    Ok(value.ok_or("no such field")?.parse()?)
}
