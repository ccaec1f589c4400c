//! A host's own calls, with nothing between it and the echo server but a library.

use std::cell::Cell;
use std::ffi::OsString;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ferrule_connector_core::{Approval, Audience, Definition, Grant, Hub, Run, ToolResult};
use futures::future::try_join_all;
use rmcp::model::{CallToolRequestParams, CallToolResult, JsonObject};
use rmcp::transport::TokioChildProcess;
use rmcp::{Peer, RoleClient, ServiceExt};
use serde::Serialize;
use tokio::process::Command;
use tokio::runtime::{Builder, Runtime};

use crate::payload::Payload;
use crate::workload::{Driver, Figures, Workload};
use crate::{echo, secrets};

/// Measures a hub with every protection on, and that many `secrets` in its vault.
pub(crate) fn hub(
    server: &[OsString],
    secrets: usize,
    workload: Workload,
    duration: Duration,
) -> Result<Figures> {
    let (state, runtime) = (tempfile::tempdir()?, runtime()?);
    let (program, arguments) = server.split_first().context("no program")?;
    let draft =
        Definition::command("echo", program, arguments.iter().map(|it| it.to_string_lossy()));
    let draft =
        secrets::variables(secrets).fold(draft, |draft, (name, value)| draft.env(name, value));
    let hub = runtime.block_on(async {
        let hub = Hub::builder(&state).open().await?;
        hub.add(draft).await?;
        let grant = Grant::to(Audience::PERSONAL).on("echo").tools_matching("*".parse()?);
        hub.grant(grant.approval(Approval::Auto)).await?;
        anyhow::Ok(hub)
    })?;
    let figures = measure(&runtime, hub.run(Audience::PERSONAL), workload, duration);
    runtime.block_on(hub.shutdown());
    figures
}

/// Measures rmcp's client, which governs nothing.
pub(crate) fn rmcp(server: &[OsString], workload: Workload, duration: Duration) -> Result<Figures> {
    let runtime = runtime()?;
    let (program, arguments) = server.split_first().context("no program")?;
    let mut command = Command::new(program);
    command.args(arguments);
    let client = runtime
        .block_on(async { anyhow::Ok(().serve(TokioChildProcess::new(command)?).await?) })?;
    let figures = measure(&runtime, client.peer().clone(), workload, duration);
    runtime.block_on(client.cancel())?;
    figures
}

fn runtime() -> Result<Runtime> {
    Ok(Builder::new_current_thread().enable_all().build()?)
}

fn measure(
    runtime: &Runtime,
    library: impl Library,
    workload: Workload,
    duration: Duration,
) -> Result<Figures> {
    workload.run(
        &mut Host { runtime, library, last_id: Cell::new(0) },
        std::process::id(),
        duration,
    )
}

/// Both are given their arguments as a host has them, in `serde_json`'s values.
trait Library {
    type Reply: Serialize;

    async fn count_tools(&self) -> Result<usize>;

    async fn echo(&self, arguments: JsonObject) -> Result<Self::Reply>;
}

impl Library for Run {
    type Reply = ToolResult;

    async fn count_tools(&self) -> Result<usize> {
        Ok(self.tools().len())
    }

    async fn echo(&self, arguments: JsonObject) -> Result<ToolResult> {
        Ok(self.call("mcp__echo__echo", serde_json::Value::from(arguments)).await?)
    }
}

impl Library for Peer<RoleClient> {
    type Reply = CallToolResult;

    async fn count_tools(&self) -> Result<usize> {
        Ok(self.list_all_tools().await?.len())
    }

    async fn echo(&self, arguments: JsonObject) -> Result<CallToolResult> {
        Ok(self.call_tool(CallToolRequestParams::new(echo::TOOL).with_arguments(arguments)).await?)
    }
}

struct Host<'a, L> {
    runtime: &'a Runtime,
    library: L,
    last_id: Cell<u64>,
}

impl<L: Library> Host<'_, L> {
    async fn echo(&self, payload: &Payload) -> Result<Duration> {
        let id = self.last_id.replace(self.last_id.get() + 1);
        let arguments = serde_json::from_str(&payload.arguments(id))?;
        let start = Instant::now();
        let reply = self.library.echo(arguments).await?;
        let time = start.elapsed();
        payload.verify(id, &serde_json::from_str(&serde_json::to_string(&reply)?)?)?;
        Ok(time)
    }
}

impl<L: Library> Driver for Host<'_, L> {
    fn list(&mut self) -> Result<Duration> {
        let start = Instant::now();
        ensure!(self.runtime.block_on(self.library.count_tools())? > 1, "no tools are listed");
        Ok(start.elapsed())
    }

    fn call(&mut self, payload: &Payload) -> Result<Duration> {
        self.runtime.block_on(self.echo(payload))
    }

    fn flood(&mut self, payload: &Payload, in_flight: usize, end: Instant) -> Result<u32> {
        let lane = async |_| {
            let mut completed = 0;
            while Instant::now() < end {
                self.echo(payload).await?;
                completed += 1;
            }
            anyhow::Ok(completed)
        };
        Ok(self.runtime.block_on(try_join_all((0..in_flight).map(lane)))?.into_iter().sum())
    }
}
