//! How an entry's server is started or reached.

use std::collections::BTreeMap;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::{Argument, Text};
use crate::{Sandbox, VariableName};

/// How an entry's server is started or reached.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Recipe {
    /// It runs on this machine.
    Package(Package),
    /// It runs elsewhere.
    Remote(Endpoint),
    /// It is code of the host's.
    Hosted(Hosting),
}

/// One of the services of an integration.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hosting {
    /// The integration's name.
    pub integration: String,
    /// Which of its services it is, if there are several.
    pub service: String,
    /// Where it runs and who holds what, in sentences that a person reads before connecting it.
    pub whereabouts: String,
    /// Its settings. One is left out if an input of its has no answer.
    pub settings: BTreeMap<VariableName, Text>,
    /// The inputs whose answers belong to the integration, and so are given once for all its services.
    pub shared: Vec<String>,
    /// It asks for a sign-in.
    pub sign_in: bool,
}

impl Recipe {
    /// Whether it is known to ask for a sign-in.
    pub fn signs_in(&self) -> bool {
        matches!(
            self,
            Self::Remote(Endpoint { sign_in: true, .. })
                | Self::Hosted(Hosting { sign_in: true, .. })
        )
    }
}

/// One version of a package, and all that it is given.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Package {
    /// What downloads and starts it.
    pub runner: Runner,
    /// Its name, or an image's repository.
    pub name: String,
    /// An exact version, or an image's tag or `sha256:` digest.
    pub version: String,
    /// The package's program, if its name does not tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
    /// The runner's own options.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runner_args: Vec<Argument>,
    /// The server's arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<Argument>,
    /// Its variables. One is left out if an input of its has no answer.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<VariableName, Text>,
    /// Its hosts and limits, if they are not the defaults.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<Box<Sandbox>>,
    /// It keeps no state in memory.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub stateless: bool,
}

/// What downloads and starts a package.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Runner {
    /// For npm.
    #[default]
    Npx,
    /// For Python's packages.
    Uvx,
    /// For OCI images.
    Docker,
}

impl Runner {
    /// Each of them.
    pub const ALL: [Self; 3] = [Self::Npx, Self::Uvx, Self::Docker];

    /// The program's name.
    pub fn program(self) -> &'static str {
        match self {
            Self::Npx => "npx",
            Self::Uvx => "uvx",
            Self::Docker => "docker",
        }
    }

    /// What to install in order to have it.
    pub(crate) fn comes_with(self) -> &'static str {
        match self {
            Self::Npx => "Node.js",
            Self::Uvx => "uv",
            Self::Docker => "Docker",
        }
    }
}

impl Package {
    /// Its name and version, as its runner takes them.
    pub fn pinned(&self) -> String {
        let Self { runner, name, version, .. } = self;
        let mark = match runner {
            Runner::Uvx => "==",
            Runner::Docker if !version.contains(':') => ":",
            Runner::Npx | Runner::Docker => "@",
        };
        [name, mark, version].concat()
    }

    /// The runner's arguments. `expand` gives the words of each [`Argument`], and `variables` are
    /// those that are set, which a container gets only by name.
    pub(super) fn words<'a>(
        &self,
        expand: impl Fn(&Argument) -> Vec<String>,
        variables: impl Iterator<Item = &'a VariableName>,
    ) -> Vec<String> {
        let (start, from): (&[&str], _) = match self.runner {
            Runner::Npx => (&["-y"], "--package"),
            Runner::Uvx => (&[], "--from"),
            Runner::Docker => (&["run", "-i", "--rm"], "--entrypoint"),
        };
        let mut words: Vec<_> = start.iter().map(ToString::to_string).collect();
        words.extend(self.runner_args.iter().flat_map(&expand));
        if self.runner == Runner::Docker {
            words.extend(variables.flat_map(|name| ["-e".to_owned(), name.to_string()]));
        }
        words.extend(match (self.program.clone(), self.runner) {
            (None, _) => vec![self.pinned()],
            (Some(program), Runner::Docker) => vec![from.to_owned(), program, self.pinned()],
            (Some(program), _) => vec![from.to_owned(), self.pinned(), program],
        });
        words.extend(self.args.iter().flat_map(expand));
        words
    }
}

/// A server's URL, and what goes with each request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    /// The MCP endpoint.
    pub url: Text,
    /// It speaks only the older HTTP+SSE.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub sse: bool,
    /// Its headers. One is left out if an input of its has no answer.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<VariableName, Text>,
    /// It is known to ask for a sign-in.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub sign_in: bool,
}
