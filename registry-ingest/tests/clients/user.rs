//! Someone with a home folder and a project in it.

use std::fs;
use std::path::PathBuf;

use ferrule_catalog::{Catalog, Command, Definition, Launch, Remote, Secrets, Template};
use ferrule_registry_ingest::clients::{Client, Platform, Problem, Server, Settings, Surroundings};
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) struct User {
    pub(crate) home: TempDir,
    pub(crate) around: Surroundings,
}

/// A server as a hub would store it.
pub(crate) struct Stored {
    pub(crate) definition: Definition,
    pub(crate) secrets: Secrets,
}

impl User {
    pub(crate) fn new() -> Self {
        let home = TempDir::new().unwrap();
        let project = home.path().join("project");
        fs::create_dir(&project).unwrap();
        let variables = [
            ("API_TOKEN", "hunter2"),
            ("DB_PASSWORD", r#"hun\ter"2"#),
            ("REGION", "north"),
            ("EMPTY", ""),
        ];
        let around = Surroundings::new(home.path(), project).variables(variables);
        Self { home, around: around.platform(Platform::Linux) }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    /// The client's own file, with this text.
    pub(crate) fn settings(&self, client: Client, text: &str) -> Settings {
        let location = client.main_file(&self.around);
        self.write(location.path.to_str().unwrap(), text);
        Settings::open(location).unwrap()
    }

    pub(crate) fn resolve(&self, settings: &Settings) -> Vec<Result<Server, Problem>> {
        let (servers, catalog) = (settings.servers(), Catalog::curated());
        servers.iter().map(|it| it.resolve(&self.around, &catalog, &mut |_| None)).collect()
    }

    /// The one server of a JSON client's file.
    pub(crate) fn server(&self, client: Client, entry: &Value) -> Result<Server, Problem> {
        let root = match client {
            Client::VsCode => "servers",
            Client::Zed => "context_servers",
            Client::Opencode => "mcp",
            _ => "mcpServers",
        };
        let text = json!({ root: { "one": entry } }).to_string();
        self.resolve(&self.settings(client, &text)).remove(0)
    }

    #[track_caller]
    pub(crate) fn stored(&self, client: Client, entry: &Value) -> Stored {
        Stored::of(&self.server(client, entry).unwrap())
    }

    /// Why an entry gives no server. That must come with a fix.
    #[track_caller]
    pub(crate) fn problem(&self, client: Client, entry: &Value) -> String {
        let problem = self.server(client, entry).unwrap_err();
        assert!(problem.fix().is_some(), "{problem}");
        problem.to_string()
    }
}

impl Stored {
    pub(crate) fn of(server: &Server) -> Self {
        let (definition, secrets) = server.draft("one", []).finish().unwrap();
        Self { definition, secrets }
    }

    pub(crate) fn command(&self) -> &Command {
        let Launch::Command(command) = &self.definition.launch else { panic!("it is remote") };
        command
    }

    pub(crate) fn remote(&self) -> &Remote {
        let Launch::Remote(remote) = &self.definition.launch else { panic!("it is local") };
        remote
    }

    /// What runs, with its secrets in place.
    pub(crate) fn words(&self) -> Vec<String> {
        let Command { program, args, .. } = self.command();
        let args = args.iter().map(|word| self.filled(word));
        [program.display().to_string()].into_iter().chain(args).collect()
    }

    pub(crate) fn filled(&self, text: &Template) -> String {
        text.fill(&self.secrets).unwrap().expose_secret().to_owned()
    }

    /// A variable's or a header's value.
    pub(crate) fn secret(&self, name: &str) -> &str {
        self.secrets[name].expose_secret()
    }
}
