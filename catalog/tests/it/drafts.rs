use ferrule_catalog::{Definition, Error, Launch, Level, Traits};
use secrecy::ExposeSecret;

/// The arguments as they are shown, after checking that they can be put together again.
fn shown(args: &[&str]) -> String {
    let (definition, secrets) =
        Definition::command("x", "server", args.iter().copied()).finish().unwrap();
    let Launch::Command(command) = definition.launch else { panic!("not a command") };
    for (template, typed) in command.args.iter().zip(args) {
        assert_eq!(template.fill(&secrets).unwrap().expose_secret(), *typed);
    }
    command.args.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

#[test]
fn credentials_in_arguments_become_secrets() {
    let cases: &[(&[&str], &str)] = &[
        (&["--api-key", "abc", "--port", "80"], "--api-key *** --port 80"),
        (&["--accessToken=a&b c"], "--accessToken=***"),
        (&["-e", "PGPASSWORD=p;w"], "-e PGPASSWORD=***"),
        (&["--header", "Authorization: Bearer abc"], "--header Authorization: Bearer ***"),
        (&["--header=X-Api-Key:abc"], "--header=X-Api-Key:***"),
        (&["postgres://app:p@ss/w#rd@db:5432/app"], "postgres://app:***@db:5432/app"),
        (
            &["https://h/mcp?a=1&api_key=abc&b=2&token=d"],
            "https://h/mcp?a=1&api_key=***&b=2&token=***",
        ),
        (&["https://x-access-token:abc@h/repo"], "https://x-access-token:***@h/repo"),
        (&["Server=db;Password=abc;User=app"], "Server=db;Password=***;User=app"),
        (&[r#"{"exaApiKey": "a b", "n": 1}"#], r#"{"exaApiKey": "***", "n": 1}"#),
        (&["ghp_0123456789abcdefghijklmnopqrstuvwxyz"], "***"),
    ];
    for (args, expected) in cases {
        assert_eq!(shown(args), *expected);
    }
}

#[test]
fn ordinary_arguments_stay_as_they_are() {
    let cases: &[&[&str]] = &[
        &["-y", "@modelcontextprotocol/server-memory@2026.8.31"],
        &["--max-tokens", "100", "--monkey", "x", "--keyboard=us"],
        &["--no-auth", "--port", "80"],
        &["--ssh-key", "/home/me/.ssh/id", "--token-file=/run/t"],
        &["http://localhost:8080/@me", "ssh://git@h/repo", "sk-learn", "", "é=ü"],
    ];
    for args in cases {
        assert_eq!(shown(args), args.join(" "));
    }
}

#[test]
fn no_secret_is_in_a_definition_or_in_debug_output() {
    let draft = Definition::command("x", "server", ["--token", "canary-1"])
        .env("REGION", "canary-2")
        .added_from([("HTTPS_PROXY", "http://me:canary-3@proxy:3128"), ("PATH", "/bin")], None);
    assert!(!format!("{draft:?}").contains("canary"));

    let (definition, secrets) = draft.finish().unwrap();
    let stored = serde_json::to_string(&definition).unwrap();
    assert!(!format!("{stored} {definition:?} {secrets:?}").contains("canary"));
    assert_eq!(secrets.keys().collect::<Vec<_>>(), ["REGION", "arg:2", "shell:HTTPS_PROXY"]);
    assert_eq!(serde_json::from_str::<Definition>(&stored).unwrap(), definition);
}

#[test]
fn what_no_program_could_be_given_is_refused() {
    let error = |draft: ferrule_catalog::Draft| draft.finish().unwrap_err();
    assert_eq!(error(Definition::command("x", " ", [""; 0])), Error::NoProgram);
    assert_eq!(
        error(Definition::command("x", "p", ["a\0"])),
        Error::Nul { place: "argument 1".into() }
    );
    assert_eq!(error(Definition::command("x", "p", [""; 0]).env("A B", "v")), Error::VariableName);
}

#[test]
fn a_tools_own_traits_come_before_the_connectors() {
    let level = |level| Traits { level: Some(level), ..Traits::default() };
    let draft =
        Definition::hosted("x").traits(level(Level::Read)).tool("drop", level(Level::Admin));
    let (definition, _) = draft.finish().unwrap();
    assert_eq!(definition.traits_of("drop").level, Some(Level::Admin));
    assert_eq!(definition.traits_of("find").level, Some(Level::Read));
}

#[test]
fn a_variable_in_the_programs_place_is_refused_without_its_value() {
    let error = Definition::command("x", "API_KEY=hunter2", ["server"]).finish().unwrap_err();
    assert!(error.to_string().contains("`--env API_KEY=...`"));
    assert!(!format!("{error} {error:?}").contains("hunter2"));
    assert!(Definition::command("x", "./a=b/server", [""; 0]).finish().is_ok());
}

#[test]
fn a_value_too_long_for_linux_is_refused() {
    let finish = |size| Definition::command("x", "p", [""; 0]).env("V", "v".repeat(size)).finish();
    assert!(finish(127 * 1024).is_ok());
    assert_eq!(finish(128 * 1024).unwrap_err(), Error::ValueTooLong { name: "V".parse().unwrap() });
}
