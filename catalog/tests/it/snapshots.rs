//! Snapshots of the registry, and the vetting of their entries.

use ferrule_catalog::snapshot::{Error, Hazard};
use ferrule_catalog::{Entry, Snapshot};
use serde_json::{Value, json};

/// A sound entry with these fields of its own, and these of its package's.
fn entry(own: &Value, package: &Value) -> Entry {
    let mut entry = json!({
        "id": "com.example/notes", "name": "notes", "title": "Notes", "description": "", "band": "community",
        "recipe": { "package": { "runner": "npx", "name": "notes", "version": "1.0.0" } },
    });
    for (place, fields) in [("/recipe/package", package), ("", own)] {
        let object = entry.pointer_mut(place).unwrap().as_object_mut().unwrap();
        object.extend(fields.as_object().unwrap().clone());
    }
    serde_json::from_value(entry).unwrap()
}

fn vet(package: &Value) -> Result<(), Hazard> {
    let inputs = json!([{ "name": "dir", "kind": "path" }, { "name": "text", "kind": "text" }]);
    entry(&json!({ "inputs": inputs }), package).vet()
}

/// Each of the words in `good` passes, and each of those in `bad` is that hazard.
#[track_caller]
fn sorts(
    good: &str,
    bad: &str,
    hazard: fn(String) -> Hazard,
    vet: impl Fn(&str) -> Result<(), Hazard>,
) {
    for word in good.split_whitespace() {
        assert_eq!(vet(word), Ok(()), "{word}");
    }
    for word in bad.split_whitespace() {
        assert_eq!(vet(word), Err(hazard(word.to_owned())));
    }
}

#[test]
fn a_name_is_only_a_name() {
    let never =
        "-y --from=x . ../x /x ~/x file:x https://example.com/x git+ssh://example.com/x a@b {text}";
    for (runner, good, bad) in [
        ("npx", "notes @ada/notes.js", "ada/notes github:ada/notes x.tgz @ada/../x @ada/-x"),
        (
            "uvx",
            "Notes_2 notes[cli,db] python-notes",
            "x.whl x.tar.gz x.whl[a] python3.12 a>1 a[-b]",
        ),
        (
            "docker",
            "notes ada/notes images.example:5000/a/b",
            "localhost/a 10.0.0.1:5000/a a:b Ada/x a//b",
        ),
    ] {
        let vet = |name: &str| vet(&json!({ "runner": runner, "name": name }));
        sorts(good, &format!("{never} {bad}"), Hazard::PackageName, vet);
    }
    let program = |program: &str| vet(&json!({ "program": program }));
    sorts("notes-mcp", "sh node -mcp ./mcp /bin/mcp", Hazard::Program, program);
}

#[test]
fn a_version_is_exact() {
    let never = "latest * ^1.0.0 >=1.0.0 1.x 1.0.* 1.0.0,2.0.0 file:x -1 {text}";
    let digest = format!("1.2.3 v1.2.3-rc1 sha256:{}", "0".repeat(64));
    for (runner, good, bad) in [
        ("npx", "1.2.3 1.0.0-beta.1+5", "1 1.2 1.0.0-a.tgz npm:other@1.0.0"),
        (
            "uvx",
            "1 2025.1.2 1!2.0 1.0a3 1.0-beta.9 1.0rc1.post2.dev3 1.0-1",
            "1. 1.0x 1.0.dev1a1 1.0;a",
        ),
        ("docker", &digest, "main 1 1.2 1.2.x 1.2.3-latest sha256:00"),
    ] {
        let vet = |version: &str| vet(&json!({ "runner": runner, "version": version }));
        sorts(good, &format!("{never} {bad}"), Hazard::Unpinned, vet);
    }
}

#[test]
fn no_variable_steers_what_runs() {
    let bad = "PATH Path HOME LD_PRELOAD DYLD_INSERT_LIBRARIES NODE_OPTIONS node_path PYTHONSTARTUP \
        npm_config_registry npm-config-call UV_INDEX PIP_INDEX_URL DOCKER_HOST https_proxy NO_PROXY \
        SSL_CERT_FILE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS BASH_ENV GIT_SSH_COMMAND GIT_CONFIG_COUNT \
        JAVA_TOOL_OPTIONS XDG_CONFIG_HOME FERRULE_HOME --privileged";
    for runner in ["npx", "docker"] {
        let vet = |name: &str| vet(&json!({ "runner": runner, "env": { name: "x" } }));
        sorts("API_KEY NODE_ENV GIT_TOKEN DB_PATH x-api-key", bad, Hazard::Variable, vet);
    }
}

#[test]
fn a_runner_takes_few_options() {
    let docker = |words: &[&str]| vet(&json!({ "runner": "docker", "runner_args": [words] }));
    assert_eq!(docker(&["-v", "{dir}:/data:ro"]), Ok(()));
    for bad in [
        "--privileged",
        "--network host",
        "--network {text}",
        "-e PATH=/x",
        "--init --privileged",
        "-w",
        "-v /:/data",
        "-v {text}:/data",
        "-v {other}:/data",
        "-v {dir}/..:/data",
        "-v {dir}:/data:rshared",
    ] {
        assert_eq!(
            docker(&bad.split(' ').collect::<Vec<_>>()),
            Err(Hazard::RunnerArgument(bad.into()))
        );
    }
    let npx = |word: &str| vet(&json!({ "runner_args": [word] }));
    sorts("--quiet", "--package=other --registry=x other --init", Hazard::RunnerArgument, npx);
}

#[test]
fn a_url_leads_to_a_public_name() {
    let inputs = json!([
        { "name": "host", "kind": "text" },
        { "name": "preset", "kind": "text", "default": "localhost" },
        { "name": "pick", "kind": "text", "choices": ["example.com", "10.0.0.1"] },
        { "name": "maybe", "kind": "text", "optional": true },
    ]);
    let remote = |remote| {
        entry(&json!({ "inputs": inputs, "recipe": { "remote": remote } }), &json!({})).vet()
    };
    sorts(
        "https://example.com https://a.example.com:8443/x?y https://{host}/mcp https://example.com:{host}",
        r"http://example.com {host}/mcp https://localhost https://a.LOCALHOST https://db.internal https://db
          https://localhost./ https://127.0.0.1 https://0x7f.1 https://192.168.0.1 https://[::1]
          https://example.com@localhost https://localhost\.example.com https://%6cocalhost.x
          https://{preset} https://{pick} https://{maybe}localhost.example https://{unknown}.example.com",
        Hazard::Url,
        |url| remote(json!({ "url": url })),
    );
    let header =
        |name: &str| remote(json!({ "url": "https://example.com", "headers": { name: "x" } }));
    sorts("Authorization", "Host Mcp-Session-Id content-length", Hazard::Header, header);
}

#[test]
fn an_entry_claims_and_hides_nothing() {
    let none = json!({});
    let input = |kind| json!({ "inputs": [{ "name": "x", "kind": kind, "default": "/" }] });
    for (own, package, hazard) in [
        (json!({ "band": "popular" }), none.clone(), Hazard::Claims),
        (json!({ "check": { "started": { "pins": {} } } }), none.clone(), Hazard::Claims),
        (
            json!({ "tools": [{ "level": "read", "reach": [], "names": ["x"] }] }),
            none.clone(),
            Hazard::Claims,
        ),
        (none.clone(), json!({ "sandbox": {} }), Hazard::Claims),
        (json!({ "id": "filesystem" }), none.clone(), Hazard::Id),
        (json!({ "title": "a\u{202e}b" }), none.clone(), Hazard::HiddenText),
        (none.clone(), json!({ "args": ["a\u{200b}"] }), Hazard::HiddenText),
        (none.clone(), json!({ "env": { "A": "1\n2" } }), Hazard::HiddenText),
        (none.clone(), json!({ "args": vec!["x"; 257] }), Hazard::Size),
        (json!({ "description": "x".repeat(2049) }), none.clone(), Hazard::Size),
        (input("path"), none.clone(), Hazard::Input("x".into())),
        (input("key"), none.clone(), Hazard::Input("x".into())),
    ] {
        assert_eq!(entry(&own, &package).vet(), Err(hazard), "{own} {package}");
    }
}

fn named(name: &str, package: &Value) -> Entry {
    entry(&json!({ "id": format!("com.example/{name}") }), package)
}

#[test]
fn the_format_is_frozen() {
    let text = concat!(
        r#"{"ferrule_snapshot":1,"digest":"sha256:c0cc9da1814b15d242407d89cd181db5f7cd806c0c82b59959c39259e4524d31","entries":["#,
        "\n",
        r#"{"id":"com.example/a","name":"notes","title":"Notes","description":"","band":"community","#,
        r#""recipe":{"package":{"runner":"npx","name":"notes","version":"1.0.0"}}}"#,
        "\n]}\n",
    );
    assert_eq!(Snapshot::new(vec![named("a", &json!({}))]).unwrap().to_text(), text);
    assert_eq!(Snapshot::parse(&Snapshot::default().to_text()).unwrap(), Snapshot::default());
}

#[test]
fn a_snapshot_is_checked_however_it_is_read() {
    let [one, two] = ["a", "b"].map(|name| named(name, &json!({})));
    assert!(matches!(
        Snapshot::new(vec![one.clone(), two.clone(), one.clone()]),
        Err(Error::Twice(_))
    ));
    let snapshot = Snapshot::new(vec![two, one]).unwrap();
    assert_eq!(serde_json::from_value::<Snapshot>(json!(snapshot)).unwrap(), snapshot);
    for (old, new, said) in [
        ("1.0.0", "1.0.1", "digest"),
        ("1.0.0", "latest", "not an exact version"),
        (r#"snapshot":1"#, r#"snapshot":2"#, "format 2"),
    ] {
        let text = snapshot.to_text().replace(old, new);
        assert!(Snapshot::parse(&text).unwrap_err().to_string().contains(said));
        assert!(serde_json::from_str::<Snapshot>(&text).unwrap_err().to_string().contains(said));
    }
}

#[test]
fn a_diff_says_what_changed() {
    let old = ["asks", "gone", "newer", "other", "same", "worded"].map(|it| named(it, &json!({})));
    let asks = json!({ "id": "com.example/asks", "inputs": [{ "name": "pin", "kind": "key" }] });
    let new = vec![
        entry(&asks, &json!({ "env": { "PIN": "{pin}" } })),
        named("fresh", &json!({})),
        named("newer", &json!({ "version": "1.1.0" })),
        named("other", &json!({ "name": "other" })),
        named("same", &json!({})),
        entry(&json!({ "id": "com.example/worded", "title": "New" }), &json!({})),
    ];
    let diff = Snapshot::new(new).unwrap().diff(&Snapshot::new(old.into()).unwrap());
    assert_eq!(
        (diff.added.concat(), diff.removed.concat()),
        ("com.example/fresh".into(), "com.example/gone".into())
    );
    assert_eq!(diff.unchanged, 1);
    assert_eq!(
        diff.changed.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "com.example/asks: settings PIN; inputs pin",
            "com.example/newer: version 1.0.0 to 1.1.0",
            "com.example/other: `npx -y notes@1.0.0` to `npx -y other@1.0.0`",
            "com.example/worded: details",
        ]
    );
}

#[test]
fn a_snapshot_holds_only_so_many_entries() {
    let entries = vec![entry(&json!({}), &json!({})); Snapshot::MAX_ENTRIES + 1];
    assert!(matches!(Snapshot::new(entries), Err(Error::TooMany)));
}
