//! The command line's grammar. Each group of commands keeps its own options beside its code.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use ferrule_connector_core::{Agent, Audience, Identity, Subject};

use crate::commands::{
    add, agents, approvals, audit, auth, backup, call, catalog, connect, console, daemon, grant,
    import, install, mark, offers, reading, review, runs, sandbox, secrets, serve, task, tools,
};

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
    /// Read the operator's passphrase from this file, and not from the terminal
    #[arg(long, global = true, value_name = "PATH")]
    pub(crate) passphrase_file: Option<PathBuf>,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Find a server in the catalog
    #[command(subcommand)]
    Catalog(catalog::Catalog),
    /// Connect a server from the catalog, asking for what it needs
    Connect(connect::Connect),
    /// Add an MCP server, connect to it and list its tools
    Add(Box<add::Add>),
    /// Bring in the servers of other MCP clients
    Import(import::Import),
    /// Point an MCP client at Ferrule
    Install(install::Install),
    /// List the connectors
    List,
    /// Show a connector's definition, with its secrets hidden
    Get(Named),
    /// Show a connector's recent output, and what its sandbox denied
    Logs(Named),
    /// Switch a connector on, and connect to it
    Enable(Named),
    /// Switch a connector off, keeping its grants and secrets
    Disable(Named),
    /// Remove a connector with its grants, secrets and private home
    Remove(Named),
    /// Sign a remote connector in, or out
    Auth(auth::SignIn),
    /// Let a connector reach more files or hosts
    Allow(sandbox::Allow),
    /// Show what this machine can enforce of a sandbox
    Isolation(sandbox::ShowMachine),
    /// See and change what agents can reach, in the terminal
    Permissions,
    /// The same in a browser, with the catalog and the activity
    Console(console::Console),
    /// Show or change which tools are granted
    Tools(tools::Tools),
    /// Set what happens when a granted tool is called
    Policy(tools::Policy),
    /// Manage grants in full: resources, prompts, level, expiry, ceiling, argument rules, delegation
    #[command(subcommand)]
    Grant(Box<grant::Grants>),
    /// Declare what tools can do: their level, their reach, red lines
    Mark(mark::MarkTools),
    /// Show what has changed since it was granted, and accept it
    Review(review::Review),
    /// Show the calls that wait for a person
    Approvals(approvals::Approvals),
    /// Approve a call or a proposal
    Approve(approvals::Reply),
    /// Refuse a call or a proposal
    Deny(approvals::Reply),
    /// Show the connectors that agents have asked for
    Offers(offers::Offers),
    /// Dispatch tasks to agents, which answer with proposals
    #[command(subcommand)]
    Task(task::Tasks),
    /// Show the open runs and what each has taken in
    Runs(runs::Runs),
    /// Show the decision for a call and the rule behind it, running nothing
    Explain(call::Explain),
    /// Call a tool, as the owner unless told otherwise
    Call(call::Call),
    /// List a connector's resources, or read one
    Resources(reading::Resources),
    /// List a connector's prompts, or get one
    Prompts(reading::Prompts),
    /// Serve the granted tools to an MCP client on stdio
    Serve(serve::Serve),
    /// Manage agents
    #[command(subcommand)]
    Agent(agents::Agents),
    /// Manage secrets
    #[command(subcommand)]
    Secrets(secrets::Secrets),
    /// Show or verify the audit log
    Audit(audit::Audit),
    /// Set a passphrase, needed for approvals, owner calls and whatever widens access
    Lock,
    /// Remove the passphrase
    Unlock,
    /// Show the daemon, the vault and each connector
    Status,
    /// Check the runtimes, the store, the sandbox and each connector, and say what would mend each
    Doctor,
    /// Manage the daemon, which other commands start when they need it
    #[command(subcommand)]
    Daemon(daemon::Daemon),
    /// Write connectors, grants, agents and secrets to one sealed file
    Backup(backup::Backup),
    /// Take them from such a file, into this store and under this master key
    Restore(backup::Restore),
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
        self.subject().as_ref().map_or(Identity::Owner, Identity::covered_by)
    }

    pub(crate) fn subject(&self) -> Option<Subject> {
        self.audience
            .clone()
            .map(Subject::from)
            .or_else(|| self.agent.as_deref().map(Subject::agent))
    }
}

/// Whose grant: as [`Who`], or a subject that no caller is.
#[derive(Args)]
#[group(id = "who", multiple = false)]
pub(crate) struct Whose {
    /// An audience: personal, team or public
    #[arg(long, value_name = "A")]
    audience: Option<Audience>,
    /// An agent from `ferrule agent add`
    #[arg(long, value_name = "G")]
    agent: Option<String>,
    /// Every agent of a team
    #[arg(long, value_name = "T")]
    team: Option<String>,
    /// Every agent that no other grant covers
    #[arg(long)]
    everyone: bool,
    /// The operator's own calls
    #[arg(long)]
    owner: bool,
}

impl Whose {
    pub(crate) fn subject(&self) -> Option<Subject> {
        let named = Who { audience: self.audience.clone(), agent: self.agent.clone() }.subject();
        let flagged =
            self.everyone.then_some(Subject::Everyone).or(self.owner.then_some(Subject::Owner));
        named.or(self.team.as_deref().map(Subject::team)).or(flagged)
    }
}

/// The most specific subject that covers `agent`.
pub(crate) fn subject_of(agent: &Agent) -> Subject {
    agent.name.clone().map_or_else(|| agent.audience.clone().into(), Subject::Agent)
}

/// An agent, in a few words.
pub(crate) fn describe(agent: Option<&Agent>) -> String {
    agent.map_or(Subject::Owner, subject_of).to_string()
}
