//! `ferrule secrets`.

use clap::Subcommand;
use ferrule_connector_core::vault::MASTER_KEY_VARIABLE;
use ferrule_gateway::operations;
use serde_json::json;

use super::{Context, confinement};
use crate::error::Result;
use crate::ui;

#[derive(Subcommand)]
pub(crate) enum Secrets {
    /// List the names of secrets. Values are never shown
    List {
        /// Only this connector's, or with @NAME that integration's
        connector: Option<String>,
    },
    /// Set a secret from a hidden prompt or standard input. A new name becomes a variable, or a header
    Set {
        /// The connector, or @NAME for what an integration's connectors share
        connector: String,
        /// The secret's name
        name: String,
    },
    /// Remove a secret
    Remove {
        /// The connector, or @NAME
        connector: String,
        /// The secret's name
        name: String,
    },
    /// Seal every secret under a new master key
    ///
    /// A key in the keychain or a file is replaced for you. For one that comes from the
    /// environment, you give the new key at a prompt or on standard input.
    RotateKey,
}

impl Secrets {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        match self {
            Self::List { connector } => list(cx, connector),
            Self::Set { connector, name } if is_shared(&connector) => share(cx, &connector, &name),
            Self::Set { connector, name } => {
                // Before anyone types a secret for nothing.
                let get = operations::Get { connector: connector.clone() };
                let before = cx.ask(&get)?;
                let value = ui::read_secret("The value")?;
                cx.ask(&operations::SetSecret {
                    connector: connector.clone(),
                    name: name.clone(),
                    value,
                })?;
                let more = confinement::difference(&before, &cx.ask(&get)?);
                let text =
                    || format!("Set {name}. {connector} has it from its next call on.{more}");
                cx.report(&json!({ "connector": connector, "name": name }), text)
            }
            Self::Remove { connector, name } => {
                cx.ask(&operations::RemoveSecret {
                    connector: connector.clone(),
                    name: name.clone(),
                })?;
                let text = || format!("Removed {name} from {connector}.");
                cx.report(&json!({ "connector": connector, "name": name, "removed": true }), text)
            }
            Self::RotateKey => rotate_key(cx),
        }
    }
}

fn is_shared(holder: &str) -> bool {
    holder.starts_with('@')
}

fn share(cx: &mut Context, holder: &str, name: &str) -> Result {
    // Before anyone types a secret for nothing.
    cx.ask(&operations::SecretNames { connector: holder.into() })?;
    let value = ui::read_secret("The value")?;
    let set = operations::SetSecret { connector: holder.into(), name: name.into(), value };
    cx.ask_while(&set, "Checking it")?;
    let text = || format!("Set {name}. Each connector of {holder} has it from its next call on.");
    cx.report(&json!({ "connector": holder, "name": name }), text)
}

fn list(cx: &mut Context, only: Option<String>) -> Result {
    let mut rows = Vec::new();
    let holders = match only {
        Some(holder) if is_shared(&holder) => vec![holder],
        Some(_) => cx.connector_names(only)?,
        None => {
            let shared = cx.ask(&operations::Integrations {})?.into_iter().map(|it| it.holder);
            shared.chain(cx.connector_names(None)?).collect()
        }
    };
    for connector in holders {
        let names = cx.ask(&operations::SecretNames { connector: connector.clone() })?;
        rows.extend(names.into_iter().map(|name| [connector.clone(), name]));
    }
    let view = |[connector, name]: &[String; 2]| json!({ "connector": connector, "name": name });
    cx.report_each(&rows, view, || ui::headed(["Connector", "Name"], rows.clone(), "No secrets."))
}

fn rotate_key(cx: &mut Context) -> Result {
    let key_source = cx.ask(&operations::KeySource {})?;
    // The operator must hold the new key before the old one stops working.
    let given = key_source == "environment";
    let key = given
        .then(|| ui::read_secret("The new master key (from `openssl rand -hex 32`)"))
        .transpose()?;
    let secrets = cx.ask(&operations::RotateKey { key })?;
    cx.report(&json!({ "secrets": secrets, "key_source": key_source }), || {
        let next = if given {
            format!(" Set {MASTER_KEY_VARIABLE} to it before the daemon next starts.")
        } else {
            String::new()
        };
        format!("Sealed {} under the new key.{next}", ui::count(secrets, "secret"))
    })
}
