//! The commands that are timed. Each group runs in order, and can run again.

pub(super) struct Group {
    pub(super) label: &'static str,
    pub(super) kind: Kind,
    /// `NEW` is a name and `MODE` a mode that differ from the last round's, `QUESTION` is the id of a
    /// call that waits, and `<` gives the command a line of input.
    pub(super) commands: &'static [&'static str],
}

#[derive(PartialEq)]
pub(super) enum Kind {
    /// It has the target.
    Everyday,
    /// Its answer, or its change, is as large as the state.
    Bulk,
    /// It starts a process, stretches a passphrase or reads a whole file.
    Rare,
}

const fn group(label: &'static str, kind: Kind, commands: &'static [&'static str]) -> Group {
    Group { label, kind, commands }
}

pub(super) const GROUPS: &[Group] = &[
    group(
        "Overviews",
        Kind::Everyday,
        &[
            "list",
            "status",
            "agent list",
            "approvals",
            "offers",
            "runs",
            "task list",
            "isolation",
            "daemon status",
            "--help",
            "completions bash",
        ],
    ),
    group(
        "One connector",
        Kind::Everyday,
        &[
            "get server-0",
            "logs server-0",
            "tools server-0",
            "grant list server-0",
            "secrets list server-0",
            "mark server-0",
            "review server-0",
            "resources server-0",
            "prompts server-0",
        ],
    ),
    group(
        "Calls",
        Kind::Everyday,
        &[
            r#"call server-0 echo {"text":"é"}"#,
            "explain server-0 echo --agent agent-0",
            "serve --audience personal",
        ],
    ),
    group(
        "The same, of the largest connector",
        Kind::Everyday,
        &[
            "get big",
            "review big",
            "mark big --tool echo",
            r#"call big echo {"text":"é"}"#,
            "explain big echo --audience team",
        ],
    ),
    group(
        "The catalog",
        Kind::Everyday,
        &["catalog search", "catalog search postgres", "catalog show github"],
    ),
    group("The latest records", Kind::Everyday, &["audit", "audit --connector server-0"]),
    group(
        "Changes, synced to disk",
        Kind::Everyday,
        &[
            "agent add NEW --audience team",
            "agent edit NEW --team staff",
            "agent rotate NEW",
            "tools server-0 --agent NEW --revoke echo",
            "grant add server-0 --agent NEW --tools echo",
            "grant suspend server-0 --agent NEW",
            "agent remove NEW",
            "policy server-0 --audience team --mode MODE",
            "deny QUESTION",
            "approve QUESTION",
        ],
    ),
    group("Every secret", Kind::Bulk, &["secrets list"]),
    group(
        "Every tool or grant",
        Kind::Bulk,
        &["tools big", "--json tools big", "tools big --audience team", "grant list"],
    ),
    group(
        "Changes to the largest grant",
        Kind::Bulk,
        &[
            "policy big --audience team --mode MODE",
            "grant suspend big --audience team",
            "grant resume big --audience team",
        ],
    ),
    group(
        "Searches of the whole log",
        Kind::Bulk,
        &["audit --outcome cancelled", "audit --until 2000-01-01"],
    ),
    group(
        "Starting and stopping a server",
        Kind::Rare,
        &[
            "add NEW -- YARDSTICK serve",
            "disable NEW",
            "enable NEW",
            "allow NEW --host example.com",
            "secrets set NEW API_KEY <",
            "secrets remove NEW API_KEY",
            "remove NEW",
        ],
    ),
    group("Checks of everything", Kind::Rare, &["audit verify", "doctor"]),
    group(
        "Passphrases",
        Kind::Rare,
        &["lock <", "unlock --passphrase-file input", "backup NEW <", "restore NEW --replace <"],
    ),
    group("The daemon", Kind::Rare, &["daemon stop", "daemon start"]),
];
