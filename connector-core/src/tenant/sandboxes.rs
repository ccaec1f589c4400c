//! Deciding, widening and narrowing what a connector's sandbox allows.

use std::path::Path;
use std::sync::Arc;

use ferrule_catalog::{Command, ConnectorName, Definition, Launch, Sandbox, Secrets};
use ferrule_isolation::{Installed, Needs};

use super::{Tenant, drift};
use crate::audit::Change;
use crate::sandbox::{self, Footprint, Request};
use crate::state::{Entry, Record};
use crate::{Error, SandboxError, folders};

impl Tenant {
    /// Adds `more` to a connector's sandbox: see [`Sandbox::extend`]. Its processes are stopped, and
    /// start again on their next use. Relative paths start in the hub's working folder.
    pub async fn allow(&self, connector: &str, more: Sandbox) -> Result<(), Error> {
        let request = Request::check(more, self.parts().working_dir.as_deref(), self.parts())?;
        self.change_sandbox(connector, |sandbox, footprint| {
            let more = request.settle(footprint);
            footprint.widen(sandbox, more);
            Ok(())
        })
        .await
    }

    /// Takes the paths and hosts of `less` back, whether they were stated or read from the command.
    pub async fn disallow(&self, connector: &str, less: &Sandbox) -> Result<(), Error> {
        let folder = self.parts().working_dir.as_deref();
        self.change_sandbox(connector, |sandbox, footprint| {
            footprint.take_back(sandbox, less, folder)
        })
        .await
    }

    /// Settles the sandbox of a connector that is being added, or is taking the place of `old`.
    pub(super) async fn survey(
        &self,
        definition: &mut Definition,
        secrets: &Secrets,
        old: Option<&Entry>,
    ) -> Result<Footprint, Error> {
        let parts = self.parts();
        let Launch::Command(command) = &mut definition.launch else {
            return Ok(Footprint::default());
        };
        let Some(asked) = command.sandbox.take() else { return Ok(Footprint::default()) };
        if let Some(engine) = sandbox::container_engine(command) {
            let is_plain = asked == Sandbox::default();
            return is_plain.then(Footprint::default).ok_or(SandboxError::Container(engine).into());
        }
        let before = old.and_then(|old| Some((sandbox::of(&old.definition)?.1, &*old.footprint)));
        let mut footprint = before.map(|(_, footprint)| footprint.clone()).unwrap_or_default();
        let asked =
            Request::check(asked, command.working_dir.as_deref(), parts)?.settle(&mut footprint);
        let mut sandbox =
            before.map_or_else(|| Sandbox::default().network(asked.mode()), |(old, _)| old.clone());
        sandbox.extend(asked);
        command.sandbox = Some(sandbox);

        // Without a working folder it starts in its home, where a relative path needs no grant.
        let spec = sandbox::spec(command, secrets, Path::new("/nonexistent/home"))?;
        footprint.needs = Needs::of(&spec, parts.environment.home(), &parts.protected);
        for folder in &footprint.needs.missing {
            folders::create(folder).await?;
        }
        footprint.package = footprint.package.filter(|_| footprint.needs.package);
        footprint.outdated = true;
        Ok(footprint)
    }

    /// Records what `launch` has installed, unless the connector has another command by now.
    pub(crate) async fn installed(
        &self,
        connector: &ConnectorName,
        launch: &Launch,
        package: Installed,
    ) -> Result<bool, Error> {
        self.edit(|edit| {
            let before = edit.entry(connector.as_str())?;
            if before.definition.launch != *launch {
                return Ok(false);
            }
            let (mut record, version) = (before.record(), package.version.clone());
            let footprint = Arc::make_mut(&mut record.footprint);
            (footprint.package, footprint.outdated) = (Some(package), false);
            edit.put(Record::Connector(record))
                .audit(Change::PackageInstalled { connector: connector.clone(), version });
            drift::follow(edit, &before).map(|()| true)
        })
        .await
    }

    async fn change_sandbox(
        &self,
        connector: &str,
        change: impl FnOnce(&mut Sandbox, &mut Footprint) -> Result<(), SandboxError>,
    ) -> Result<(), Error> {
        let _provisioning = self.0.provisioning.lock().await;
        let changed = self.edit(|edit| {
            let entry = edit.entry(connector)?;
            let (mut record, connector) = (entry.record(), entry.name().clone());
            let Launch::Command(Command { sandbox: Some(sandbox), .. }) =
                &mut Arc::make_mut(&mut record.definition).launch
            else {
                return Err(SandboxError::NotSandboxed(connector).into());
            };
            change(sandbox, Arc::make_mut(&mut record.footprint))?;
            let change = Change::SandboxChanged { connector, sandbox: sandbox.clone() };
            edit.put(Record::Connector(record)).audit(change);
            // No call that is decided under the new sandbox may reach a process of the old one.
            edit.once_stored(move || entry.supervisor.dismiss());
            Ok(())
        });
        let changed = changed.await;
        if matches!(changed, Ok(()) | Err(Error::Audit(_))) {
            self.snapshot().connector(connector)?.supervisor.stop().await;
        }
        changed
    }
}
