//! The command line's grammar. Each group of commands keeps its own options beside its code.

use clap::{Args, Parser, Subcommand};
use ferrule_connector_core::{Audience, Identity, Subject};

use crate::commands::{add, agents, call, daemon, grants, secrets, serve};

/// Use MCP servers safely: grants, a vault and an audit log between agents and their tools.
#[derive(Parser)]
#[command(
    name = "ferrule",
    version,
    after_help = "State lives in $FERRULE_HOME, or else in the platform's state folder."
)]
pub(crate) struct Cli {
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// Answer yes to any question
    #[arg(long, global = true)]
    pub(crate) yes: bool,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Add an MCP server, connect to it and list its tools
    Add(add::Add),
    /// List the connectors
    List,
    /// Show a connector's definition, with its secrets hidden
    Get(Named),
    /// Show a connector's recent output
    Logs(Named),
    /// Switch a connector on, and connect to it
    Enable(Named),
    /// Switch a connector off, keeping its grants and secrets
    Disable(Named),
    /// Remove a connector with its grants, secrets and private home
    Remove(Named),
    /// Show or change which tools are granted
    Tools(grants::Tools),
    /// Set what happens when a granted tool is called
    Policy(grants::Policy),
    /// Show the decision for a call and the rule behind it, running nothing
    Explain(call::Explain),
    /// Call a tool, as the owner unless told otherwise
    Call(call::Call),
    /// Serve the granted tools to an MCP client on stdio
    Serve(serve::Serve),
    /// Manage agents
    #[command(subcommand)]
    Agent(agents::Agents),
    /// Manage secrets
    #[command(subcommand)]
    Secrets(secrets::Secrets),
    /// Show the daemon, the vault and each connector
    Status,
    /// Manage the daemon, which other commands start when they need it
    #[command(subcommand)]
    Daemon(daemon::Daemon),
    /// Print a completion script
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub(crate) struct Named {
    /// The connector
    pub(crate) name: String,
}

/// `--audience` or `--agent`. A command that needs one marks the group `who` as required.
#[derive(Args)]
#[group(id = "who", multiple = false)]
pub(crate) struct Who {
    /// An audience: personal, team or public
    #[arg(long, value_name = "A")]
    audience: Option<Audience>,
    /// An agent from `ferrule agent add`
    #[arg(long, value_name = "G")]
    agent: Option<String>,
}

impl Who {
    /// The owner, if neither is given.
    pub(crate) fn identity(&self) -> Identity {
        match (&self.audience, &self.agent) {
            (Some(audience), _) => audience.clone().into(),
            (_, Some(agent)) => Identity::Registered(agent.as_str().into()),
            _ => Identity::Owner,
        }
    }

    pub(crate) fn subject(&self) -> Option<Subject> {
        self.audience
            .clone()
            .map(Subject::from)
            .or_else(|| self.agent.as_deref().map(Subject::agent))
    }
}

/// The options that name `subject` in a command.
pub(crate) fn flags_for(subject: &Subject) -> String {
    match subject {
        Subject::Owner | Subject::Everyone => format!("--{subject}"),
        Subject::Agent(name) => format!("--agent {name}"),
        Subject::Team(name) => format!("--team {name}"),
        Subject::Audience(name) => format!("--audience {name}"),
    }
}
