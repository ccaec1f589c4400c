//! Pins: making them, noticing when a connector no longer matches them, and accepting that.

use std::collections::{BTreeMap, BTreeSet};

use ferrule_grants::{Grant, Pin, Pins, State, Subject};
use serde::{Deserialize, Serialize};

use super::Tenant;
use super::edit::Edit;
use crate::Error;
use crate::audit::Change;
use crate::inventory::Tool;
use crate::state::{Entry, Key, Record};

/// Something that is held back because it is not what was granted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Drift {
    /// The tool, or `None` for the command, which holds back everything.
    pub tool: Option<String>,
    /// What was granted, in canonical form. A new tool has none.
    pub before: Option<String>,
    /// What it is now.
    pub after: String,
    /// Of `after`: what [`Tenant::accept`] takes.
    pub pin: Pin,
    /// Whose grants hold it back.
    pub subjects: BTreeSet<Subject>,
}

impl Tenant {
    /// What has drifted: the command first, then tools in order of name. Where grants pinned
    /// different versions of one, each version has its own entry.
    pub fn review(&self, connector: &str) -> Result<Vec<Drift>, Error> {
        let snapshot = self.snapshot();
        let entry = snapshot.connector(connector)?;
        let mut found = BTreeMap::new();
        let mut note = |tool: Option<&Tool>, was: Option<Pin>, subject: &Subject| {
            let name = tool.map(|tool| tool.own.name().to_owned());
            let drift = found.entry((name.clone(), was)).or_insert_with(|| Drift {
                tool: name,
                before: was.and_then(|pin| entry.superseded.get(&pin).cloned()),
                after: tool.map_or_else(|| entry.launch_text(), |tool| tool.own.canonical()),
                pin: tool.map_or(entry.launch, |tool| tool.pin),
                subjects: BTreeSet::new(),
            });
            drift.subjects.insert(subject.clone());
        };
        for tool in entry.tools().iter().take_while(|_| entry.held() > 0) {
            for (grant, pins) in
                entry.holding(tool).filter_map(|grant| Some((grant, grant.pins.as_ref()?)))
            {
                if pins.launch != entry.launch {
                    note(None, Some(pins.launch), &grant.subject);
                }
                let was = pins.tools.get(tool.own.name()).copied();
                if was != Some(tool.pin) {
                    note(Some(tool), was, &grant.subject);
                }
            }
        }
        for (grant, launch) in holding_the_rest(entry) {
            note(None, Some(launch), &grant.subject);
        }
        Ok(found.into_values().collect())
    }

    /// Pins what was reviewed, in every grant that covers it. Since it goes by pins, a tool that
    /// has changed again in the meantime is an error, and nothing is accepted.
    pub async fn accept(&self, connector: &str, reviewed: &[Pin]) -> Result<(), Error> {
        self.edit(|edit| {
            let entry = edit.entry(connector)?;
            let reviewed: BTreeSet<_> = reviewed.iter().collect();
            let tools: Vec<_> =
                entry.tools().iter().filter(|tool| reviewed.contains(&tool.pin)).collect();
            let launch = reviewed.contains(&entry.launch);
            if tools.len() + usize::from(launch) != reviewed.len() {
                return Err(Error::DriftedAgain(entry.name().clone()));
            }
            for grant in entry.grants.iter() {
                repin(edit, &entry, grant, &tools, launch);
            }
            let tools = tools.iter().map(|tool| tool.own.name().to_owned()).collect();
            edit.audit(Change::DriftAccepted { connector: entry.name().clone(), tools, launch });
            keep_superseded(edit, &entry)
        })
        .await
    }
}

/// The grants that hold back resources, prompts, sampling or roots, and the launch that each pinned.
pub(super) fn holding_the_rest(entry: &Entry) -> impl Iterator<Item = (&Grant, Pin)> {
    let grants = entry
        .grants
        .iter()
        .filter(|grant| grant.state != State::Revoked && grant.allows_more_than_tools());
    grants
        .filter_map(|grant| Some((grant, grant.pins.as_ref()?.launch)))
        .filter(|(_, launch)| *launch != entry.launch)
}

/// Pins a grant that takes the place of `before`. What that covered keeps its pin, so that no edit
/// accepts drift in passing; what is newly covered is pinned as it is now, and is returned.
pub(super) fn pin<'a>(
    grant: &mut Grant,
    before: Option<&Grant>,
    entry: &'a Entry,
) -> Vec<&'a Tool> {
    if entry.inventory.is_none() {
        grant.pins = None;
        return Vec::new();
    }
    let before = before
        .filter(|before| before.state != State::Revoked)
        .and_then(|before| Some((before, before.pins.as_ref()?)));
    let mut pins = before.map_or_else(
        || Pins { launch: entry.launch, tools: foldhash::HashMap::default() },
        |(_, pins)| pins.clone(),
    );
    pins.tools.retain(|name, _| grant.tools.covers(name));
    let had_more = before.is_some_and(|(before, _)| before.allows_more_than_tools());
    if pins.tools.is_empty() && !(had_more && grant.allows_more_than_tools()) {
        pins.launch = entry.launch;
    }
    let is_new = |name| {
        grant.tools.covers(name) && !before.is_some_and(|(before, _)| before.tools.covers(name))
    };
    let new: Vec<_> = entry.tools().iter().filter(|tool| is_new(tool.own.name())).collect();
    pins.tools.extend(new.iter().map(|tool| (tool.own.name().to_owned(), tool.pin)));
    grant.pins = Some(pins);
    new
}

/// Pins those of `tools` that `grant` covers as they are now, and the launch too if asked.
pub(super) fn repin(edit: &mut Edit, entry: &Entry, grant: &Grant, tools: &[&Tool], launch: bool) {
    let mut repinned = grant.clone();
    if let Some(pins) = &mut repinned.pins {
        let covered = tools.iter().filter(|tool| grant.tools.covers(tool.own.name()));
        pins.tools.extend(covered.map(|tool| (tool.own.name().to_owned(), tool.pin)));
        if launch {
            pins.launch = entry.launch;
        }
    }
    if repinned != *grant {
        edit.put(Record::Grant(entry.name().clone(), repinned.into()));
    }
}

/// Follows up a change to the tools or the command of the connector that was `before`.
pub(super) fn follow(edit: &mut Edit, before: &Entry) -> Result<(), Error> {
    let entry = edit.entry(before.name().as_str())?;
    if before.inventory.is_none() {
        // A grant made before the first discovery pins what that finds.
        for mut grant in entry.grants.iter().cloned() {
            pin(&mut grant, None, &entry);
            edit.put(Record::Grant(entry.name().clone(), grant.into()));
        }
        return Ok(());
    }
    let was_there = |tool: &Tool| {
        before.launch == entry.launch
            && before.tool_named(tool.own.name()).is_some_and(|old| old.pin == tool.pin)
    };
    let held = entry
        .tools()
        .iter()
        .filter(|tool| !was_there(tool) && entry.holding(tool).next().is_some());
    let tools: Vec<_> = held.map(|tool| tool.own.name().to_owned()).collect();
    let holds_the_rest = before.launch != entry.launch && holding_the_rest(&entry).next().is_some();
    if holds_the_rest || !tools.is_empty() {
        edit.audit(Change::Drifted { connector: entry.name().clone(), tools });
    }
    keep_superseded(edit, before)
}

/// Keeps the text behind each pin that some grant has and the connector no longer does.
fn keep_superseded(edit: &mut Edit, before: &Entry) -> Result<(), Error> {
    let entry = edit.entry(before.name().as_str())?;
    let pins = entry.grants.iter().filter_map(|grant| grant.pins.as_ref());
    let mut wanted: BTreeSet<_> =
        pins.flat_map(|pins| pins.tools.values().chain([&pins.launch])).copied().collect();
    for current in entry.tools().iter().map(|tool| tool.pin).chain([entry.launch]) {
        wanted.remove(&current);
    }
    let tools = before
        .tools()
        .iter()
        .filter(|tool| wanted.contains(&tool.pin))
        .map(|tool| (tool.pin, tool.own.canonical()));
    let known = before
        .superseded
        .as_ref()
        .clone()
        .into_iter()
        .chain(tools)
        .chain([(before.launch, before.launch_text())]);
    let texts: BTreeMap<_, _> = known.filter(|(pin, _)| wanted.contains(pin)).collect();
    if texts == *entry.superseded {
        return Ok(());
    }
    let connector = entry.name().clone();
    if texts.is_empty() {
        edit.delete(Key::Superseded(connector));
    } else {
        edit.put(Record::Superseded(connector, texts.into_iter().collect()));
    }
    Ok(())
}
