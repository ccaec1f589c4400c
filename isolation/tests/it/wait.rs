//! Waiting for a program, but not for ever.

use std::time::Duration;

use ferrule_isolation::Child;
use tokio::io::AsyncReadExt;
use tokio::time::{sleep, timeout};

/// How long anything may take. The scripts sleep for longer, so none ends by itself within it.
const PATIENCE: Duration = Duration::from_secs(45);

pub(crate) async fn soon<T>(future: impl Future<Output = T>) -> T {
    timeout(PATIENCE, future).await.expect("it should have happened by now")
}

/// Whether `condition` comes true.
#[must_use]
pub(crate) async fn eventually(condition: impl Fn() -> bool) -> bool {
    let poll = async {
        while !condition() {
            sleep(Duration::from_millis(5)).await;
        }
    };
    timeout(PATIENCE, poll).await.is_ok()
}

pub(crate) async fn read_line(child: &mut Child) -> String {
    let mut line = String::new();
    loop {
        match soon(child.stdout.read_u8()).await.unwrap() {
            b'\n' => return line,
            byte => line.push(byte.into()),
        }
    }
}

/// Closes stdin, and gives the output of a program that succeeds or all that one that fails said.
pub(crate) async fn run_out(mut child: Child) -> Result<String, String> {
    drop(child.stdin);
    let (mut output, mut complaint) = (String::new(), String::new());
    let (stdout, stderr) =
        (child.stdout.read_to_string(&mut output), child.stderr.read_to_string(&mut complaint));
    soon(async { tokio::try_join!(stdout, stderr) }).await.unwrap();
    let status = soon(child.process.wait()).await.unwrap();
    soon(child.process.stop()).await;
    if status.success() { Ok(output) } else { Err(format!("{status}\n{output}\n{complaint}")) }
}
