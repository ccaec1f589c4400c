//! Who calls, and whom a grant is for.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::{fmt, mem};

use serde::{Deserialize, Serialize};

use crate::Approval;

macro_rules! name {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(Cow<'static, str>);

        impl $name {
            /// The name as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<String> for $name {
            fn from(name: String) -> Self {
                Self(name.into())
            }
        }

        impl From<&str> for $name {
            fn from(name: &str) -> Self {
                name.to_owned().into()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

name! {
    /// The name of an agent.
    AgentName
}

name! {
    /// The name of a group of agents.
    TeamName
}

name! {
    /// Who can talk to an agent, and so steer it. Hosts may add audiences of their own.
    Audience
}

impl Audience {
    /// Only the operator.
    pub const PERSONAL: Self = Self(Cow::Borrowed("personal"));
    /// People whom the operator knows.
    pub const TEAM: Self = Self(Cow::Borrowed("team"));
    /// Anyone.
    pub const PUBLIC: Self = Self(Cow::Borrowed("public"));
    /// The audiences that every hub has.
    pub const BUILT_IN: [Self; 3] = [Self::PERSONAL, Self::TEAM, Self::PUBLIC];

    /// The mode for this audience's agents under a grant that sets none.
    pub fn default_approval(&self) -> Approval {
        if *self == Self::PUBLIC { Approval::Deny } else { Approval::Ask }
    }
}

/// An agent, as the decision sees it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Agent {
    /// Without a name, no agent's own grant applies.
    #[serde(deserialize_with = "Option::deserialize")]
    pub name: Option<AgentName>,
    /// Who can talk to it.
    pub audience: Audience,
    /// The teams that it belongs to.
    pub teams: BTreeSet<TeamName>,
}

impl Agent {
    /// A named agent that is in no team.
    pub fn new(name: impl Into<AgentName>, audience: Audience) -> Self {
        Self { name: Some(name.into()), ..Self::anonymous(audience) }
    }

    /// An agent of which only the audience is known.
    pub fn anonymous(audience: Audience) -> Self {
        Self { name: None, audience, teams: BTreeSet::new() }
    }

    /// Adds the agent to a team.
    #[must_use]
    pub fn in_team(mut self, team: impl Into<TeamName>) -> Self {
        self.teams.insert(team.into());
        self
    }
}

/// Who makes a request.
#[derive(Debug, Clone, Copy)]
pub enum Caller<'a> {
    /// The operator in person. Only the owner grant applies.
    Owner,
    /// An agent. The owner grant never applies.
    Agent(&'a Agent),
}

impl<'a> Caller<'a> {
    /// The agent, unless it is the owner.
    pub fn agent(self) -> Option<&'a Agent> {
        match self {
            Self::Owner => None,
            Self::Agent(agent) => Some(agent),
        }
    }

    /// The caller's audience. The owner counts as personal.
    pub fn audience(self) -> &'a Audience {
        self.agent().map_or(&Audience::PERSONAL, |agent| &agent.audience)
    }
}

/// Whom a grant is for. After the owner, the variants go from most to least specific.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Subject {
    /// The operator's own calls.
    Owner,
    /// One agent.
    Agent(AgentName),
    /// Every agent of a team.
    Team(TeamName),
    /// Every agent of an audience.
    Audience(Audience),
    /// Every agent.
    Everyone,
}

impl Subject {
    /// One agent, by name.
    pub fn agent(name: impl Into<AgentName>) -> Self {
        Self::Agent(name.into())
    }

    /// One team, by name.
    pub fn team(name: impl Into<TeamName>) -> Self {
        Self::Team(name.into())
    }

    /// Whether the two are equally specific.
    pub(crate) fn ranks_with(&self, other: &Self) -> bool {
        mem::discriminant(self) == mem::discriminant(other)
    }
}

impl From<Audience> for Subject {
    fn from(audience: Audience) -> Self {
        Self::Audience(audience)
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Owner => f.write_str("owner"),
            Self::Agent(name) => write!(f, "agent {name}"),
            Self::Team(name) => write!(f, "team {name}"),
            Self::Audience(name) => write!(f, "audience {name}"),
            Self::Everyone => f.write_str("everyone"),
        }
    }
}
