//! Writes the archive of today's format, with the real binary.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use ferrule_connector_core::store::FORMAT;
use ferrule_connector_core::vault::{KeyFile, SledSecrets};
use ferrule_connector_core::{Agent, Audience, Definition, Hub};
use ferrule_testkit::{Composio, Database};
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::{
    OTHER_TENANT, PASSPHRASE, Seen, archive, private_home, put_servers, run, secrets, waiting,
};
use crate::home::{Home, finish};
use crate::protected::Protected;
use crate::replicas::replica;

/// Each fails, since it has no server yet, and is kept.
const LOCAL: [&str; 3] = [
    r#"add fx --env REGION=north-by-northwest --read /usr/share --write /var/tmp --host example.com:443
       --max-memory 2048 --call-timeout 60
       -- /bin/sh -c 'exec "$HOME/server" --tools-file "$HOME/tools"' --token=test-Zq81xK3mP9"#,
    r#"add notes --network none --process-per connector --stop-when-idle -- /bin/sh -c 'exec "$HOME/server"'"#,
    "add bare --no-sandbox --process-per run -- /bin/sh -c 'exit 1'",
];

const GRANTS: &str = "\
    agent add helper --audience personal
    agent add visitor --audience public --team red
    mark fx --reach private
    mark fx --tool crash --red-line --level admin
    mark notes --accept-annotations
    grant add fx --agent bot --tools echo,env,pid,blob,extra,crash,sleep --mode auto --expires 30d
    grant add fx --agent bot --ceiling 10/1h --rule 'blob /bytes range 1..9'
    policy fx --agent bot --tool echo --mode propose
    policy fx --agent bot --tool pid --mode ask
    policy fx --agent bot --tool sleep --mode ask
    grant delegate fx --from bot --to helper --tools env
    grant add fx --team blue --tools 'e*' --deny endless --level write
    grant add fx --team red --tools echo
    grant suspend fx --team red
    grant add fx --audience public --tools echo
    grant revoke fx --audience public
    grant add fx --everyone --tools pid --mode ask-writes
    grant add notes --agent bot --resource 'note://open/*' --deny-resource note://open/b --prompt greet
    grant add notes --agent bot --sampling --roots --mode ask
    tools gmail --audience personal --grant GMAIL_FETCH_EMAILS
    tools staff --agent bot --grant '*'
    policy staff --agent bot --mode auto
    call fx env --agent helper
    disable bare";

const SHOWN: &str = "\
    get fx; get notes; get bare; get web; get keyed; get gmail; get staff; grant list; agent list;
    secrets list; approvals --all; approvals --standing; review fx; mark fx; tools fx --agent bot;
    tools notes --owner; offers; task list --all; task token list; catalog show zoom";

#[test]
#[ignore = "it writes into the checkout, once for each format"]
fn freeze_this_format() {
    assert!(!archive(FORMAT).exists(), "this format is frozen already");
    let (mut world, apps) = (Protected::new(), Composio::start());
    world.home.env.push(("FERRULE_COMPOSIO_URL", apps.url().into()));
    let home = &world.home;
    let token = home.json("agent add bot --audience personal --team blue")["token"].take();
    add_local(home);
    add_others(&world, &apps);
    GRANTS.lines().for_each(|line| drop(home.ok(line)));
    fill_the_queue(home);
    set_extra_tool(home, "After.");
    home.ok("daemon stop");
    home.ok("enable fx");
    add_what_is_the_machine_s(home);
    Runtime::new().unwrap().block_on(add_tenant(home));

    let mut shown =
        SHOWN.split(';').map(|it| (it.trim().into(), home.json(it))).collect::<Vec<_>>();
    for (_, json) in &mut shown {
        leave_out_the_machine(json);
    }
    let scratch = home.scratch.path();
    fs::write(scratch.join("passphrase"), PASSPHRASE).unwrap();
    for line in ["lock", "--passphrase-file passphrase backup backup"] {
        assert_eq!(home.pipe(PASSPHRASE, line).status, 0, "{line}");
    }
    let records = home.json("audit verify")["records"].as_u64().unwrap();
    home.ok("daemon stop");
    let secrets = Runtime::new().unwrap().block_on(async {
        let store = SledSecrets::open(home.state.join("vault")).await.unwrap();
        secrets(Arc::new(store), Arc::new(KeyFile::new(home.state.join("master.key")))).await
    });
    let (token, shown) = (token.as_str().unwrap().into(), shown.into_iter().collect());
    let seen = Seen { now: Timestamp::now(), token, shown, secrets, records };
    fs::write(scratch.join("seen.json"), serde_json::to_vec_pretty(&seen).unwrap()).unwrap();
    fs::write(scratch.join("postgres.sql"), dump(home)).unwrap();
    pack(home);
}

/// Starts a command in a shell that has nothing of this machine's to record.
fn start(home: &Home, input: &str, line: &str) -> Child {
    let usual = home.command(line);
    let own = usual.get_envs().filter_map(|(name, value)| Some((name, value?)));
    let mut command = Command::new(usual.get_program());
    command.args(usual.get_args()).current_dir("/").env_clear().envs(own);
    command.env("PATH", "/usr/bin:/bin").env("HOME", home.scratch.path().join("user"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let _may_not_read = child.stdin.take().unwrap().write_all(input.as_bytes());
    child
}

#[track_caller]
fn succeed(child: Child) {
    let ran = finish(child);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
}

fn add_local(home: &Home) {
    for line in LOCAL {
        let ran = finish(start(home, "", line));
        assert!(ran.stderr.contains("could not connect"), "{}", ran.stderr);
    }
    put_servers(home);
    set_extra_tool(home, "Before.");
    home.ok("enable fx");
    home.ok("enable notes");
}

fn set_extra_tool(home: &Home, description: &str) {
    let tool =
        json!({ "name": "extra", "description": description, "inputSchema": { "type": "object" } });
    fs::write(private_home(home, "fx").join("tools"), json!([tool]).to_string()).unwrap();
}

fn add_others(world: &Protected, apps: &Composio) {
    let (home, url) = (&world.home, world.server.url());
    succeed(start(home, "", &format!("add web {url}")));
    world.sign_in("web", "ada");
    world.server.require("x-api-key", "test-Hd72mQ9xL4");
    succeed(start(home, "", &format!("add keyed {url} --header 'X-Api-Key: test-Hd72mQ9xL4'")));

    let mut child = start(home, Composio::KEY, "connect gmail --input key --no-browser");
    let said = BufReader::new(child.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
    let mut links = said.filter(|line| line.trim().starts_with("http://"));
    apps.consent(links.next().unwrap().trim());
    succeed(child);

    let token = home.json("task token add bot --scope 'fx/*'");
    succeed(start(home, token["token"].as_str().unwrap(), "connect staff --input token"));
}

fn fill_the_queue(home: &Home) {
    for (asking, about, answer) in [
        (r#"call fx echo '{"when": "earlier"}'"#, "echo", Some("approve")),
        (r#"call fx echo '{"n": 123456789012345678901234567890}'"#, "echo", None),
        ("call fx pid", "pid", None),
        ("call fx sleep", "sleep", Some("deny --for always")),
        ("resources notes note://open/a", "note://open/a", Some("approve --for always")),
    ] {
        home.pipe("", &format!("{asking} --agent bot"));
        let id = waiting(home, about);
        if let Some(answer) = answer {
            home.ok(&format!("{answer} {id}"));
        }
    }
    home.ok("task add fx echo 'For anyone'");
    let task = home.json(r#"task add fx env 'For bot' --params '{"name": "REGION"}' --for bot"#);
    let mut bot = home.serve("--agent bot --offers");
    let mut call = |tool, arguments| {
        let reply = bot.call(tool, &arguments);
        assert_ne!(reply["result"]["isError"], true, "{reply}");
    };
    call("request_connector", json!({ "connector": "github", "reason": "To read an issue." }));
    call("mcp__staff__ack_task", json!({ "taskId": task["id"] }));
}

/// What is in the folder alone, and in no backup.
fn add_what_is_the_machine_s(home: &Home) {
    let package = json!({ "registryType": "npm", "identifier": "one", "version": "1.0.0" });
    let row = json!({ "server": { "name": "com.example/one", "packages": [package] } });
    fs::write(home.scratch.path().join("rows"), json!({ "servers": [row] }).to_string()).unwrap();
    home.ok("catalog refresh --from rows");
    home.ok("daemon stop");
    run(home.command("isolation --accept --yes").env("FERRULE_NAMESPACES", "0"));
    home.ok("daemon stop");
}

/// The command has only the default tenant.
async fn add_tenant(home: &Home) {
    let hub = Hub::builder(&home.state).open().await.unwrap();
    let tenant = hub.tenant(OTHER_TENANT);
    tenant.add_agent(Agent::new("bot", Audience::TEAM)).await.unwrap();
    tenant.register(Definition::hosted("own")).await.unwrap();
    tenant.set_secret("own", "TOKEN", &"test-Vb54nR8kT2".into()).await.unwrap();
    hub.shutdown().await;
}

/// These say what the machine has, and not what the state holds.
fn leave_out_the_machine(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(leave_out_the_machine),
        Value::Object(members) => {
            members
                .retain(|key, _| !["enforced", "readiness", "refusal", "verb"].contains(&&**key));
            members.values_mut().for_each(leave_out_the_machine);
        }
        _ => {}
    }
}

fn dump(home: &Home) -> String {
    let database = Database::start();
    let (replica, backup) = (replica(&database), home.scratch.path().join("backup"));
    let ran = replica.pipe(PASSPHRASE, &format!("restore {}", backup.display()));
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    replica.ok("daemon stop");
    database.dump()
}

fn pack(home: &Home) {
    let scratch = home.scratch.path();
    for connector in ["fx", "notes"] {
        fs::remove_file(private_home(home, connector).join("server")).unwrap();
    }
    fs::remove_file(home.state.join("daemon.log")).unwrap();
    let seen = (scratch.join("seen.json"), fs::read(scratch.join("seen.json")).unwrap());
    for (file, bytes) in home.files().into_iter().chain([seen]) {
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains(scratch.to_str().unwrap()), "{} has a path", file.display());
    }
    let mut tar = Command::new("tar");
    tar.args(["--owner=0", "--group=0", "--numeric-owner", "-czf"]).arg(archive(FORMAT));
    run(tar.current_dir(scratch).args(["state", "backup", "postgres.sql", "seen.json"]));
}
