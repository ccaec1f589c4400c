//! The host's side of a [`keeper`](crate::keeper).

use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use async_trait::async_trait;
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::Process;
use crate::keeper::Report;

/// A program under a keeper. The host sends no signal itself, so it cannot hit a reused id.
#[derive(Debug)]
pub(crate) struct KeptProcess {
    id: u32,
    /// Dropping this shuts the socket down, which tells the keeper to stop the tree.
    lifeline: Option<OwnedWriteHalf>,
    /// The program's status. The channel closes once the keeper has been reaped.
    status: watch::Receiver<Option<ExitStatus>>,
}

impl KeptProcess {
    /// `gate` runs for as long as the tree does.
    pub(crate) fn new(
        keeper: tokio::process::Child,
        mut lifeline: std::os::unix::net::UnixStream,
        gate: JoinSet<()>,
    ) -> io::Result<Self> {
        // This does not block: the id is reported before `spawn` can return.
        let mut id = Report::default();
        lifeline.read_exact(&mut id)?;
        lifeline.set_nonblocking(true)?;
        let (reports, lifeline) = UnixStream::from_std(lifeline)?.into_split();

        let (publish, status) = watch::channel(None);
        tokio::spawn(async move {
            follow(keeper, reports, publish).await;
            drop(gate);
        });
        Ok(Self { id: u32::from_ne_bytes(id), lifeline: Some(lifeline), status })
    }
}

#[async_trait]
impl Process for KeptProcess {
    fn id(&self) -> Option<u32> {
        let keeper_is_alive = self.status.has_changed().is_ok();
        (keeper_is_alive && self.status.borrow().is_none()).then_some(self.id)
    }

    async fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.status.wait_for(Option::is_some).await.ok().and_then(|status| *status);
        status.ok_or_else(|| io::Error::other("the program's keeper ended without its status"))
    }

    async fn stop(&mut self) {
        self.lifeline = None;
        while self.status.changed().await.is_ok() {}
    }
}

/// Publishes the program's status and reaps the keeper, whether or not the handle is still held.
async fn follow(
    mut keeper: tokio::process::Child,
    mut reports: OwnedReadHalf,
    publish: watch::Sender<Option<ExitStatus>>,
) {
    let mut status = Report::default();
    if reports.read_exact(&mut status).await.is_ok() {
        publish.send_replace(Some(ExitStatus::from_raw(i32::from_ne_bytes(status))));
    }
    match keeper.wait().await {
        Ok(status) if status.success() => {}
        Ok(status) => tracing::warn!(%status, "a process or container may have been left running"),
        Err(error) => tracing::warn!(%error, "cannot wait for a program's keeper"),
    }
}
