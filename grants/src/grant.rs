//! What one subject may do with one connector.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::path::{could_mean, stays_put};
use crate::{
    Agent, Approval, ArgumentRule, Ceiling, Kind, Level, Pattern, Pinned, Pins, Selection, State,
    Subject, Target, Timestamp,
};

/// What one subject may do with one connector. A new grant covers nothing.
///
/// ```
/// use ferrule_grants::{Approval, Audience, Grant};
///
/// let grant = Grant::to(Audience::TEAM)
///     .on("github")
///     .tools_matching("get_*".parse()?)
///     .tools(["create_issue"])
///     .approval(Approval::Auto)
///     .approval_for("create_issue", Approval::Ask);
/// assert!(grant.tools.covers("get_issue"));
/// # Ok::<(), ferrule_grants::PatternError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Grant {
    /// Whom it is for.
    pub subject: Subject,
    /// The connector's name.
    pub connector: String,
    /// Whether it is in force.
    pub state: State,
    /// The first moment at which it no longer allows.
    #[serde(deserialize_with = "Option::deserialize")]
    pub expires: Option<Timestamp>,
    /// Tools, by the server's own names.
    pub tools: Selection,
    /// Resources, by URI.
    pub resources: Selection,
    /// Prompts, by name.
    pub prompts: Selection,
    /// Whether the server may ask the caller's model for a completion.
    pub sampling: bool,
    /// Whether the server may ask for the caller's roots.
    pub roots: bool,
    /// The most that a covered tool may need.
    pub level: Level,
    /// The mode for whatever has no override. Without one, the default of the caller's audience.
    #[serde(deserialize_with = "Option::deserialize")]
    pub approval: Option<Approval>,
    /// Modes for single tools.
    pub overrides: BTreeMap<String, Approval>,
    /// Rules on arguments. A call must keep each that applies to its tool.
    pub rules: Vec<ArgumentRule>,
    /// How often it may be used, by all whom it covers together.
    #[serde(deserialize_with = "Option::deserialize")]
    pub ceiling: Option<Ceiling>,
    /// The agent that it was delegated from. It never gives more than that agent has at the time.
    #[serde(deserialize_with = "Option::deserialize")]
    pub parent: Option<Agent>,
    /// What it was made for. Without them, it covers no tool that has a pin.
    #[serde(deserialize_with = "Option::deserialize")]
    pub pins: Option<Pins>,
}

/// A grant that still needs its connector.
#[derive(Debug)]
#[must_use]
pub struct GrantTo(Subject);

impl GrantTo {
    /// Names the connector.
    pub fn on(self, connector: impl Into<String>) -> Grant {
        Grant {
            subject: self.0,
            connector: connector.into(),
            state: State::Active,
            expires: None,
            tools: Selection::default(),
            resources: Selection::default(),
            prompts: Selection::default(),
            sampling: false,
            roots: false,
            level: Level::Admin,
            approval: None,
            overrides: BTreeMap::new(),
            rules: Vec::new(),
            ceiling: None,
            parent: None,
            pins: None,
        }
    }
}

impl Grant {
    /// Starts a grant for `subject`.
    pub fn to(subject: impl Into<Subject>) -> GrantTo {
        GrantTo(subject.into())
    }

    /// Allows tools by their exact names.
    #[must_use]
    pub fn tools(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        names.into_iter().for_each(|name| self.tools.allow(Pattern::exact(name)));
        self
    }

    /// Allows the tools that fit `pattern`.
    #[must_use]
    pub fn tools_matching(mut self, pattern: Pattern) -> Self {
        self.tools.allow(pattern);
        self
    }

    /// Denies the tools that fit `pattern` to every agent that the subject covers.
    #[must_use]
    pub fn deny_tools(mut self, pattern: Pattern) -> Self {
        self.tools.deny(pattern);
        self
    }

    /// Allows the resources whose URIs fit `pattern`, and the templates whose text does.
    #[must_use]
    pub fn resources(mut self, pattern: Pattern) -> Self {
        self.resources.allow(pattern);
        self
    }

    /// Allows the prompts that fit `pattern`.
    #[must_use]
    pub fn prompts(mut self, pattern: Pattern) -> Self {
        self.prompts.allow(pattern);
        self
    }

    /// Lets the server ask the caller's model for completions.
    #[must_use]
    pub fn sampling(self) -> Self {
        Self { sampling: true, ..self }
    }

    /// Lets the server ask for the caller's roots.
    #[must_use]
    pub fn roots(self) -> Self {
        Self { roots: true, ..self }
    }

    /// Limits the grant to tools that need no more than `level`.
    #[must_use]
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Sets the mode for whatever has no override.
    #[must_use]
    pub fn approval(self, mode: Approval) -> Self {
        Self { approval: Some(mode), ..self }
    }

    /// Overrides the mode for one tool.
    #[must_use]
    pub fn approval_for(mut self, tool: impl Into<String>, mode: Approval) -> Self {
        self.overrides.insert(tool.into(), mode);
        self
    }

    /// Ends the grant at `moment`.
    #[must_use]
    pub fn until(self, moment: Timestamp) -> Self {
        Self { expires: Some(moment), ..self }
    }

    /// Adds a rule on arguments.
    #[must_use]
    pub fn rule(mut self, rule: ArgumentRule) -> Self {
        if !self.rules.contains(&rule) {
            self.rules.push(rule);
        }
        self
    }

    /// Limits how often it may be used.
    #[must_use]
    pub fn ceiling(self, ceiling: Ceiling) -> Self {
        Self { ceiling: Some(ceiling), ..self }
    }

    /// Makes it a scope within what `parent` has. Unless it sets a mode, the parent's applies.
    #[must_use]
    pub fn delegated_by(self, parent: Agent) -> Self {
        Self { parent: Some(parent), approval: self.approval.or(Some(Approval::Auto)), ..self }
    }

    /// Covers nothing any more. Its denials and limits stay.
    pub fn allow_nothing(&mut self) {
        self.tools.allow_nothing();
        self.allow_only_tools();
    }

    pub(crate) fn allow_only_tools(&mut self) {
        self.resources.allow_nothing();
        self.prompts.allow_nothing();
        (self.sampling, self.roots) = (false, false);
    }

    /// Whether it allows resources, prompts, sampling or roots, for which only the launch is pinned.
    pub fn allows_more_than_tools(&self) -> bool {
        self.sampling
            || self.roots
            || !(self.resources.allows_nothing() && self.prompts.allows_nothing())
    }

    /// Whether the tool `name`, which is now `pinned`, is not what this grant was made for.
    pub fn has_drifted(&self, name: &str, pinned: Option<Pinned>) -> bool {
        match &self.pins {
            Some(pins) => pinned.is_none() || pins.of(name) != pinned,
            None => pinned.is_some(),
        }
    }

    /// The mode that this grant itself sets for `target`, if any.
    pub(crate) fn mode_for(&self, target: &Target<'_>) -> Option<Approval> {
        let overridden = self.overrides.get(target.name).filter(|_| target.kind == Kind::Tool);
        overridden.copied().or(self.approval)
    }

    pub(crate) fn covers(&self, target: &Target<'_>) -> bool {
        match target.kind {
            kind if target.is_any => self.selection(kind).is_some_and(|all| !all.allows_nothing()),
            Kind::Tool => self.tools.covers(target.name),
            // With `..`, a URI could leave an allowed pattern or enter a denied one.
            Kind::Resource => self.resources.covers(target.name) && stays_put(target.name),
            Kind::Prompt => self.prompts.covers(target.name),
            Kind::Sampling => self.sampling,
            Kind::Roots => self.roots,
        }
    }

    pub(crate) fn denies(&self, target: &Target<'_>) -> bool {
        self.selection(target.kind).is_some_and(|selection| match target.kind {
            _ if target.is_any => selection.denied().contains(&Pattern::any()),
            Kind::Resource => {
                selection.denied().iter().any(|denial| could_mean(denial, target.name))
            }
            _ => selection.denies(target.name),
        })
    }

    /// What it allows and denies of a kind that has names.
    pub fn selection(&self, kind: Kind) -> Option<&Selection> {
        match kind {
            Kind::Tool => Some(&self.tools),
            Kind::Resource => Some(&self.resources),
            Kind::Prompt => Some(&self.prompts),
            Kind::Sampling | Kind::Roots => None,
        }
    }

    /// Whether its time is up at `now`.
    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires.is_some_and(|end| end <= now)
    }
}
