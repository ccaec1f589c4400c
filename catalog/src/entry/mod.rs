//! Something that can be connected, once a person has given what it asks for.

mod draft;
mod input;
mod recipe;
mod sentences;
mod text;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Not;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use self::input::{Answers, Input, InputKind};
pub use self::recipe::{Endpoint, Hosting, Package, Recipe, Runner};
pub use self::text::{Argument, Text};
use crate::{ConnectorName, Level, Reach, Traits};

/// A server that the catalog lists. [`Entry::draft`] makes a connector of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// A curated entry's slug, or a community entry's name in the registry.
    pub id: String,
    /// What its connector is called, unless a person chooses otherwise.
    pub name: ConnectorName,
    /// What people call it.
    pub title: String,
    /// What it is for, in a sentence or two.
    pub description: String,
    /// Other words that find it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keywords: Vec<String>,
    /// Where it is listed.
    pub band: Band,
    /// Its documentation or its source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub homepage: Option<String>,
    /// When the registry last saw it change, in RFC 3339 and UTC, so that it sorts as text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub updated: Option<String>,
    /// How it is started or reached.
    pub recipe: Recipe,
    /// What a person is asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<Input>,
    /// What its tools can do. Of any other tool, the worst is assumed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<ToolGroup>,
    /// How far it has been checked.
    #[serde(default, skip_serializing_if = "Check::is_none")]
    pub check: Check,
}

impl Entry {
    /// Names this very entry. A confirmation quotes it, so that what is added is what was shown.
    pub fn fingerprint(&self) -> String {
        hex::encode(Sha256::digest(serde_json::to_vec(self).unwrap_or_default()))
    }

    /// Whether a tool with this pin is not what was recorded when the entry was started.
    pub fn differs(&self, tool: &str, pin: &str) -> bool {
        let Check::Started { pins } = &self.check else { return false };
        let varies = |group: &ToolGroup| group.varies && group.names.iter().any(|it| it == tool);
        pins.get(tool).is_none_or(|recorded| recorded != pin && !self.tools.iter().any(varies))
    }

    /// What is stated about each tool that it names.
    pub fn tool_traits(&self) -> impl Iterator<Item = (&str, Traits)> {
        self.tools.iter().flat_map(|group| {
            let red_line = group.stakes.contains(&Stake::Money).then_some(true);
            let traits = Traits { level: Some(group.level), reach: Some(group.reach()), red_line };
            group.names.iter().map(move |name| (name.as_str(), traits))
        })
    }
}

/// A part of the catalog. Bands are counted apart, since they are not checked alike.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Band {
    /// Curated, and widely known.
    Popular,
    /// Curated.
    More,
    /// Reached through an integration, whose vendor may list hundreds.
    Apps,
    /// From the registry. Nobody has checked these.
    Community,
}

impl Band {
    /// In the order in which they are shown.
    pub const ALL: [Self; 4] = [Self::Popular, Self::More, Self::Apps, Self::Community];
}

impl fmt::Display for Band {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Popular => "Popular",
            Self::More => "More",
            Self::Apps => "Apps",
            Self::Community => "From the community",
        })
    }
}

/// Tools that can do the same.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolGroup {
    /// How much they can change.
    pub level: Level,
    /// Every way in which they can move data.
    pub reach: Vec<Way>,
    /// The server's names for them. With none, it stands for each unnamed tool that only reads, or
    /// for each that does more, by the server's annotations.
    pub names: Vec<String>,
    /// What they put at stake besides data.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stakes: Vec<Stake>,
    /// Their definitions depend on the machine or the answers, so their pins do too.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub varies: bool,
}

impl ToolGroup {
    fn reach(&self) -> Reach {
        Reach {
            private_data: self.reach.contains(&Way::Private),
            untrusted_content: self.reach.contains(&Way::Untrusted),
            sends_out: self.reach.contains(&Way::Sends),
        }
    }
}

/// What a tool puts at stake besides data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stake {
    /// It spends money, which makes it a red line.
    Money,
    /// It issues a credential, and returns that to its caller.
    Token,
}

/// One of the three parts of a [`Reach`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Way {
    /// [`Reach::private_data`].
    Private,
    /// [`Reach::untrusted_content`].
    Untrusted,
    /// [`Reach::sends_out`].
    Sends,
}

/// How far an entry has been checked.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Check {
    /// Not at all.
    #[default]
    None,
    /// Its tools are described from its vendor's docs or source, but it was never started.
    Described {
        /// Why not, as a sentence.
        why: String,
    },
    /// A script started it confined.
    Started {
        /// The pin of each tool that it listed, by name.
        pins: BTreeMap<String, String>,
    },
}

impl Check {
    fn is_none(&self) -> bool {
        *self == Self::None
    }
}
