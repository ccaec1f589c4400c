//! The offer to move a client's servers over: to grant what it had, and take its own entries out.
//!
//! An entry goes only if the agent can then use all of it, and only where the client could.

use std::collections::BTreeMap;
use std::mem;
use std::path::Path;

use ferrule_connector_core::{AgentName, ConnectorName, Identity, Status, Subject, ToolInfo};
use ferrule_gateway::operations;
use ferrule_registry_ingest::clients::{Caveat, Filter, Listed, Settings};
use serde::Serialize;

use super::share::Share;
use crate::commands::Context;
use crate::commands::import::caveat;
use crate::commands::import::ledger::{Imported, Ledger};
use crate::error::Result;
use crate::ui;

pub(super) struct Offer<'a> {
    pub(super) agent: &'a AgentName,
    /// The entries that Ferrule can stand in for.
    pub(super) moved: Vec<Moved<'a>>,
    pub(super) left: Vec<Left>,
    /// The grants to make. One that the agent has already is never touched.
    pub(super) grants: BTreeMap<ConnectorName, Share>,
}

pub(super) struct Moved<'a> {
    pub(super) listed: Listed<'a>,
    connector: ConnectorName,
    share: Share,
    has_private_home: bool,
    /// What it loses, and how to mend that.
    loss: Option<[String; 2]>,
}

/// An entry that stays in the file.
#[derive(Serialize)]
pub(super) struct Left {
    pub(super) name: String,
    pub(super) why: String,
}

/// A value, or why an entry stays.
type OrStays<T> = std::result::Result<T, String>;

impl<'a> Offer<'a> {
    /// `ferrules` are the client's rules for Ferrule's entry, if it would start that.
    pub(super) fn of(
        cx: &mut Context,
        settings: &'a Settings,
        agent: &'a AgentName,
        ferrules: Option<&Filter>,
    ) -> Result<Self> {
        let (ledger, place) = (Ledger::open(cx)?, settings.location());
        let mut offer =
            Self { agent, moved: Vec::new(), left: Vec::new(), grants: BTreeMap::new() };
        for listed in settings.servers().into_iter().filter(|listed| !listed.is_ferrule()) {
            let name = listed.label();
            let imported = stand_in(&listed, ledger.find(cx, place, &listed)?, &place.path);
            let added = match (imported, ferrules) {
                (Err(why), _) => Err(why),
                (_, None) => Err("the client would not start Ferrule".to_owned()),
                (Ok(it), Some(ferrules)) => offer.add(cx, listed, &it, ferrules, &place.path)?,
            };
            offer.left.extend(added.err().map(|why| Left { name, why }));
        }
        Ok(offer)
    }

    /// All that a yes would do.
    pub(super) fn terms(&self) -> String {
        let mut rows = Vec::new();
        for Moved { listed, connector, loss, .. } in &self.moved {
            let kept = || "keeps the grant that it has, as it is".to_owned();
            let gets = self.grants.get(connector).map_or_else(kept, Share::terms);
            rows.push([String::new(), listed.label(), format!("of {connector}, the agent {gets}")]);
            rows.extend(
                loss.iter().flatten().map(|line| [String::new(), String::new(), line.clone()]),
            );
        }
        let home = self.moved.iter().any(|it| it.has_private_home).then_some(caveat::PRIVATE_HOME);
        [ui::table(rows).as_str()].into_iter().chain(home).collect::<Vec<_>>().join("\n")
    }

    /// A warning for each entry whose data stays behind.
    pub(super) fn losses(&self) -> impl Iterator<Item = String> {
        self.moved.iter().filter_map(|Moved { connector, loss, .. }| {
            Some(ui::line(&format!("{connector} {}", loss.as_ref()?.join("; "))))
        })
    }

    /// Makes the grants, and leaves in each entry of which other rules deny something. Returns a
    /// warning for each whose calls they only slow.
    pub(super) fn grant(&mut self, cx: &mut Context) -> Result<Vec<String>> {
        for (name, share) in &self.grants {
            let (connector, subjects) =
                (name.to_string(), vec![Subject::Agent(self.agent.clone())]);
            cx.ask(&operations::EditGrants { connector, subjects, steps: share.steps() })?;
        }
        let mut warnings = Vec::new();
        for moved in mem::take(&mut self.moved) {
            let (name, decided) = (&moved.connector, self.decided(cx, &moved.connector)?);
            if let Some(why) = self.shortfall(name, &moved.share, &decided) {
                self.left.push(Left { name: moved.listed.label(), why });
                continue;
            }
            let slowed = moved.share.slowed(&decided);
            warnings.extend((slowed > 0).then(|| {
                let (held, see) = (ui::count(slowed, "tool"), self.tools_command(name));
                format!("Your other rules make {held} of {name} wait for you: {see}")
            }));
            self.moved.push(moved);
        }
        Ok(warnings)
    }

    fn add(
        &mut self,
        cx: &mut Context,
        listed: Listed<'a>,
        Imported { info, caveat, .. }: &Imported<'_>,
        ferrules: &Filter,
        file: &Path,
    ) -> Result<OrStays<()>> {
        let (name, connector) = (&info.name, info.name.to_string());
        let grantees = cx.ask(&operations::Grantees { connector: connector.clone() })?;
        let all = cx.ask(&operations::Tools { connector, identity: Identity::Owner })?;
        let share = match Share::of(&all, &listed.filter().unwrap_or_default(), ferrules) {
            Ok(share) => share,
            Err(why) => return Ok(Err(why)),
        };
        let subject = Subject::Agent(self.agent.clone());
        if !grantees.contains(&subject) {
            self.grants.entry(name.clone()).or_default().merge(&share);
        } else if let Some(why) = self.shortfall(name, &share, &self.decided(cx, name)?) {
            return Ok(Err(why));
        }
        self.moved.push(Moved {
            listed,
            connector: name.clone(),
            share,
            has_private_home: caveat::has_private_home(info),
            loss: caveat.map(|it| caveat::lines(it, name, file)),
        });
        Ok(Ok(()))
    }

    fn decided(&self, cx: &mut Context, name: &ConnectorName) -> Result<Vec<ToolInfo>> {
        let identity = Identity::Registered(self.agent.clone());
        cx.ask(&operations::Tools { connector: name.to_string(), identity })
    }

    fn shortfall(
        &self,
        name: &ConnectorName,
        share: &Share,
        decided: &[ToolInfo],
    ) -> Option<String> {
        Some(format!("{}; see `{}`", share.shortfall(decided)?, self.tools_command(name)))
    }

    fn tools_command(&self, name: &ConnectorName) -> String {
        format!("ferrule tools {name} --agent {}", self.agent)
    }
}

/// The connector that can take the place of an entry of `file`.
fn stand_in<'a>(
    listed: &Listed<'_>,
    imported: Option<Imported<'a>>,
    file: &Path,
) -> OrStays<Imported<'a>> {
    if let Some(project) = listed.depends_on_project() {
        return Err(format!(
            "{project} has its own setting for it, and this file's agent serves every project"
        ));
    }
    let imported = imported.ok_or("it has not been imported; see `ferrule import`")?;
    let Imported { info, is_unchanged, caveat } = imported;
    let name = &info.name;
    Err(match (info.status, caveat) {
        _ if !listed.is_enabled().unwrap_or(false) => "it is disabled".to_owned(),
        _ if !is_unchanged => "it has changed since it was imported".to_owned(),
        (_, Some(lack @ Caveat::NoPath { .. })) => {
            format!("it {}", caveat::lines(lack, name, file).join("; "))
        }
        (Status::Connected | Status::Idle, _) => return Ok(imported),
        (status, _) => match &info.next_command {
            Some(command) => {
                format!("{name} needs a credential; run `{command}`, and install again")
            }
            None => format!("{name} is {status}; see `ferrule get {name}`, and install again"),
        },
    })
}
