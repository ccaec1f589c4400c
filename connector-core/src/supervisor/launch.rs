//! One attempt to run a connector: from its definition to a transport, and back to nothing.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ferrule_catalog::{Command, Definition, Launch, Secrets};
use ferrule_isolation::{Process, Spec};
use ferrule_wire::{Lines, Transport};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::Failure;
use super::output::Recorder;
use crate::{Connector, Context, Tenant, folders};

/// How long a process that has closed its output gets to exit, and its standard error to end.
const LAST_BREATH: Duration = Duration::from_millis(250);

/// What there is to stop. A hosted connector has nothing.
#[derive(Default)]
pub(super) struct Launched(Option<Child>);

struct Child {
    process: Box<dyn Process>,
    draining: AbortOnDropHandle<()>,
}

pub(super) struct Plan<'a> {
    pub(super) definition: &'a Definition,
    pub(super) secrets: &'a Secrets,
    pub(super) home: &'a Path,
    pub(super) hosted: Option<Arc<dyn Connector>>,
    pub(super) recorder: &'a Arc<Recorder>,
}

impl Launched {
    /// Starts the connector. From then on [`Launched::stop`] ends it, also if this is dropped.
    pub(super) async fn start(
        &mut self,
        tenant: &Tenant,
        plan: Plan<'_>,
    ) -> Result<Box<dyn Transport>, Failure> {
        let Plan { definition, secrets, home, hosted, recorder } = plan;
        let Launch::Command(command) = &definition.launch else {
            let hosted = hosted.ok_or_else(|| Failure::new("the host has not attached it"))?;
            let context = Context { tenant: tenant.id(), connector: &definition.name, secrets };
            return hosted.connect(context).await.map_err(|error| Failure::from_error(&*error));
        };
        // It may be the working folder too, which a launcher does not make.
        folders::create(home).await?;
        let child = tenant.parts().launcher.launch(&spec(command, secrets, home)?).await?;
        let draining = AbortOnDropHandle::new(tokio::spawn(recorder.clone().drain(child.stderr)));
        self.0 = Some(Child { process: child.process, draining });
        Ok(Box::new(Lines::new(child.stdout, child.stdin).max_message(tenant.max_message())))
    }

    pub(super) fn pid(&self) -> Option<u32> {
        self.0.as_ref()?.process.id()
    }

    /// How the process ended, if it does so promptly.
    pub(super) async fn exit(&mut self) -> Option<String> {
        let status = timeout(LAST_BREATH, self.0.as_mut()?.process.wait()).await.ok()?.ok()?;
        Some(status.code().map_or_else(
            || format!("it was killed by {status}"),
            |code| format!("it exited with status {code}"),
        ))
    }

    /// Ends the whole tree, and reads the last of its standard error.
    pub(super) async fn stop(self) {
        if let Some(Child { mut process, draining }) = self.0 {
            process.stop().await;
            let _held_open = timeout(LAST_BREATH, draining).await;
        }
    }
}

fn spec(command: &Command, secrets: &Secrets, home: &Path) -> Result<Spec, ferrule_catalog::Error> {
    let variables: BTreeMap<_, _> = command.inherited.iter().chain(&command.env).collect();
    let env =
        variables.into_iter().map(|(name, value)| Ok((name.to_string(), value.fill(secrets)?)));
    let working_dir = command.working_dir.as_deref().unwrap_or(home);
    Ok(Spec {
        program: command.program.clone(),
        args: command.args.iter().map(|arg| arg.fill(secrets)).collect::<Result<_, _>>()?,
        env: env.collect::<Result<_, _>>()?,
        working_dir: working_dir.to_owned(),
        home: home.to_owned(),
    })
}
