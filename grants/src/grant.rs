//! What one subject may do with one connector.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Approval, Kind, Level, Pattern, Selection, State, Subject, Target, Timestamp};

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
    pub approval: Option<Approval>,
    /// Modes for single tools.
    pub overrides: BTreeMap<String, Approval>,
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

    /// The mode that this grant itself sets for `target`, if any.
    pub fn mode_for(&self, target: &Target<'_>) -> Option<Approval> {
        let overridden = self.overrides.get(target.name).filter(|_| target.kind == Kind::Tool);
        overridden.copied().or(self.approval)
    }

    pub(crate) fn covers(&self, target: &Target<'_>) -> bool {
        match target.kind {
            Kind::Sampling => self.sampling,
            Kind::Roots => self.roots,
            kind => self.selection(kind).is_some_and(|selection| selection.covers(target.name)),
        }
    }

    pub(crate) fn denies(&self, target: &Target<'_>) -> bool {
        self.selection(target.kind).is_some_and(|selection| selection.denies(target.name))
    }

    pub(crate) fn has_expired(&self, now: Timestamp) -> bool {
        self.expires.is_some_and(|end| end <= now)
    }

    fn selection(&self, kind: Kind) -> Option<&Selection> {
        match kind {
            Kind::Tool => Some(&self.tools),
            Kind::Resource => Some(&self.resources),
            Kind::Prompt => Some(&self.prompts),
            Kind::Sampling | Kind::Roots => None,
        }
    }

    /// Covers what either grant covers, under the stricter of each of their limits.
    pub(crate) fn merge(mut self, other: &Self, default: Approval) -> Self {
        let mode = |grant: &Self, tool: &str| {
            grant.mode_for(&Target::tool(tool, Level::Read)).unwrap_or(default)
        };
        let overridden = self.overrides.keys().chain(other.overrides.keys());
        self.overrides = overridden
            .map(|tool| (tool.clone(), mode(&self, tool).max(mode(other, tool))))
            .collect();
        if self.approval != other.approval {
            self.approval =
                Some(self.approval.unwrap_or(default).max(other.approval.unwrap_or(default)));
        }
        self.tools.merge(&other.tools);
        self.resources.merge(&other.resources);
        self.prompts.merge(&other.prompts);
        self.sampling |= other.sampling;
        self.roots |= other.roots;
        self.level = self.level.min(other.level);
        self.state = self.state.max(other.state);
        self.expires = self.expires.into_iter().chain(other.expires).min();
        self
    }
}
