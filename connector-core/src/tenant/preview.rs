//! What an edit would do to everyone whom it reaches, and not only to the subject that it names.

use std::collections::BTreeMap;
use std::ptr;

use ferrule_grants::{
    Agent, Caller, Grant, Grants, Reason, Request, Subject, Target, Usage, decide_grant,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Tenant;
use super::edit::Edit;
use super::fate::{Fate, count};
use super::peers::peers;
use crate::state::Entry;
use crate::{Error, GridEdit, Verdict, limits};

/// Edits to one connector's grants that are made together.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Plan {
    /// [`Tenant::save_grids`], which is also how a connector is shared.
    Save(Vec<GridEdit>),
    /// [`Tenant::stop_sharing`].
    StopSharing(Subject),
    /// [`Tenant::remove_grant`].
    Remove(Subject),
}

/// What a [`Plan`] does to the tools of each registered agent and each audience.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Preview {
    /// Those that widen come first.
    pub effects: Vec<Effect>,
    /// Whether it changes anything for someone who follows none of the grants that it names.
    pub reaches_further: bool,
}

/// One thing that happens alike to some callers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Effect {
    /// Whether it leaves them, or may leave them, with more than they have.
    pub widens: bool,
    /// Who, which tools, and what. Tools' names are a server's text.
    pub text: String,
}

/// A caller's use of one tool: its mode, and whether a rule on arguments comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Use {
    fate: Fate,
    is_free: bool,
}

/// The order is that in which they are told.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Shift<'a> {
    Wider(Use, Use),
    Lost,
    Narrower(Use, Use),
    Kept(Vec<&'a Subject>),
}

/// One side of the comparison.
struct Side<'a> {
    grants: &'a Grants,
    /// The same without rules on arguments, which hide the mode from a call that has none.
    unruled: Grants,
    now: Timestamp,
}

impl Tenant {
    /// Makes `plan`'s edits as a save would, reports what they come to, and changes nothing.
    pub fn preview(&self, connector: &str, plan: &Plan) -> Result<Preview, Error> {
        let edit = &mut self.rehearsal();
        let before = edit.entry(connector)?;
        let named = match plan {
            Plan::Save(edits) => {
                self.apply_grids(edit, edits.iter())
                    .into_iter()
                    .try_for_each(|it| it.1.map(drop))?;
                edits.iter().map(|it| &it.subject).collect()
            }
            Plan::StopSharing(subject) => {
                self.unshare(edit, connector, subject).map(|_| vec![subject])?
            }
            Plan::Remove(subject) => {
                super::grants::remove(edit, connector, subject).map(|()| vec![subject])?
            }
        };
        self.compare(&before, edit, &named, matches!(plan, Plan::StopSharing(_)))
    }

    /// How `edit`, which names the grants of `named`, has changed `before`.
    pub(super) fn compare(
        &self,
        before: &Entry,
        edit: &Edit,
        named: &[&Subject],
        tells_kept: bool,
    ) -> Result<Preview, Error> {
        let (after, now) = (edit.entry(before.name().as_str())?, self.now());
        let (old, new) = (Side::of(&before.grants, now), Side::of(&after.grants, now));
        let targets: Vec<_> = before.tools().iter().map(|tool| before.target(tool)).collect();
        let audiences: Vec<_> = self.audiences().into_iter().map(Agent::anonymous).collect();
        let agents = edit.agents.values().map(|record| &record.agent).chain(&audiences);
        let reached = agents.filter(|agent| may_differ(old.grants, new.grants, agent));
        let mut groups = peers(reached, &[old.grants, new.grants]);
        // The largest first, so that the fewest are left out.
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        let judged = limits::PREVIEW_PAIRS / targets.len().max(1);

        let (mut found, mut reaches_further) = (BTreeMap::<_, Vec<&Agent>>::new(), false);
        for group in groups.iter().take(judged) {
            let Some(caller) = group.first().copied().map(Caller::Agent) else { continue };
            let deciding: Vec<_> = new.grants.deciding(caller).map(|it| &it.subject).collect();
            let mut shifts = BTreeMap::<_, Vec<_>>::new();
            let mut kept = Vec::new();
            for target in &targets {
                let (was, is) = (old.use_of(caller, target), new.use_of(caller, target));
                if was != is {
                    shifts.entry(Shift::between(was, is)).or_default().push(target.name);
                }
                kept.extend((tells_kept && is != Use::NONE).then_some(target.name));
            }
            reaches_further |= !shifts.is_empty() && !deciding.iter().any(|it| named.contains(it));
            let through = deciding.into_iter().filter(|it| !named.contains(it)).collect();
            shifts.extend((!kept.is_empty()).then_some((Shift::Kept(through), kept)));
            for shift in shifts {
                found.entry(shift).or_default().extend(group);
            }
        }
        let unjudged: usize = groups.iter().skip(judged).map(Vec::len).sum();
        Ok(Preview {
            effects: told(&found, unjudged),
            reaches_further: reaches_further || unjudged > 0,
        })
    }
}

/// A rehearsal shares each grant that it has not touched. A delegated one follows its parent's.
fn may_differ(old: &Grants, new: &Grants, agent: &Agent) -> bool {
    let caller = Caller::Agent(agent);
    !old.covering(caller).map(ptr::from_ref).eq(new.covering(caller).map(ptr::from_ref))
        || new.deciding(caller).any(|grant| grant.parent.is_some())
}

fn told(found: &BTreeMap<(Shift<'_>, Vec<&str>), Vec<&Agent>>, unjudged: usize) -> Vec<Effect> {
    let mut effects = Vec::from_iter((unjudged > 0).then(|| Effect {
        widens: true,
        text: format!(
            "It may also change things for {}, too many to check",
            count(unjudged, "agent")
        ),
    }));
    let mut rest = found.iter();
    effects.extend(rest.by_ref().take(limits::PREVIEW_EFFECTS).map(|((shift, tools), agents)| {
        let names = agents.iter().map(|agent| match &agent.name {
            Some(name) => name.to_string(),
            None => Subject::Audience(agent.audience.clone()).to_string(),
        });
        let text = shift.told(&listed(names), &listed(tools.iter().map(ToString::to_string)));
        Effect { widens: shift.widens(), text }
    }));
    if rest.len() > 0 {
        let text = format!("And {}", count(rest.len(), "more change"));
        effects.push(Effect { widens: rest.any(|((shift, _), _)| shift.widens()), text });
    }
    effects
}

fn listed(names: impl ExactSizeIterator<Item = String>) -> String {
    let more = names.len().saturating_sub(limits::PREVIEW_NAMES);
    let mut names: Vec<_> = names.take(limits::PREVIEW_NAMES).collect();
    let last = if more > 0 { format!("{more} more") } else { names.pop().unwrap_or_default() };
    if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
}

impl Use {
    const NONE: Self = Self { fate: Fate::Deny, is_free: false };

    fn told(self) -> String {
        let rule = if self.is_free { "" } else { " under a rule" };
        format!("{}{rule}", self.fate)
    }
}

impl Shift<'_> {
    fn between(was: Use, is: Use) -> Self {
        let widens = is.fate > was.fate || (is.is_free && !was.is_free);
        match is {
            Use::NONE => Self::Lost,
            _ if widens => Self::Wider(was, is),
            _ => Self::Narrower(was, is),
        }
    }

    fn widens(&self) -> bool {
        matches!(self, Self::Wider(..))
    }

    fn told(&self, who: &str, tools: &str) -> String {
        match self {
            Self::Wider(Use::NONE, is) => format!("{who} will gain {tools} ({})", is.told()),
            Self::Lost => format!("{who} will lose {tools}"),
            Self::Wider(was, is) | Self::Narrower(was, is) => {
                format!("For {who}, {tools} will go from {} to {}", was.told(), is.told())
            }
            Self::Kept(through) => {
                let through = listed(through.iter().map(ToString::to_string));
                format!("{who} will keep {tools}, by the grant for {through}")
            }
        }
    }
}

fn without_rules(grants: &Grants) -> Grants {
    let mut unruled = grants.clone();
    for mut grant in grants.iter().filter(|it| !it.rules.is_empty()).map(Grant::clone) {
        grant.rules.clear();
        unruled.insert(grant);
    }
    unruled
}

impl<'a> Side<'a> {
    fn of(grants: &'a Grants, now: Timestamp) -> Self {
        Self { grants, unruled: without_rules(grants), now }
    }

    fn use_of(&self, caller: Caller<'_>, target: &Target<'_>) -> Use {
        // A ceiling that is used up for now takes no tool away.
        let ledger = |_: &Subject| Some(Usage::NONE);
        let mut request = Request::new(caller, *target, self.now);
        request.ledger = &ledger;
        let mut decision = decide_grant(self.grants, &request);
        let is_free = decision.reason != Reason::ArgumentRule;
        if !is_free {
            decision = decide_grant(&self.unruled, &request);
        }
        match Verdict::from(&decision.outcome) {
            Verdict::Deny => Use::NONE,
            verdict => Use { fate: verdict.into(), is_free },
        }
    }
}
