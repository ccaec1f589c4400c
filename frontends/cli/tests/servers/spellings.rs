//! The ways in which `npx` and `uvx` are told what to install and run.

use serde_json::json;

use crate::user::User;

#[test]
fn npx_installs_and_runs_what_it_is_told() {
    let user = User::new();
    let two = |first: &str| json!({ "bin": { first: "server.mjs", "extra": "other.mjs" } });
    user.publish_npm("tool", "1.0.0", &json!({ "bin": { "renamed": "server.mjs" } }));
    user.publish_npm("tool", "2.0.0", &two("tool"));
    user.publish_npm("vague", "1.0.0", &two("first"));
    let cases = [
        ("tool@1 -y --flag", "tool@1.0.0", "server.mjs", json!(["-y", "--flag"])),
        ("--yes tool@latest -- word", "tool@2.0.0", "server.mjs", json!(["--", "word"])),
        (
            "-y -p vague --package=tool@1 extra word",
            "tool@1.0.0 vague@1.0.0",
            "other.mjs",
            json!(["word"]),
        ),
        ("-y ./made/tool-1.0.0.tgz", "tool@1.0.0", "server.mjs", json!([])),
        ("-y ~/made/tool-2.0.0", "tool@2.0.0", "server.mjs", json!([])),
    ];
    for (place, (words, package, file, args)) in cases.into_iter().enumerate() {
        let name = format!("case{place}");
        user.ok(&format!("add {name} -- npx {words}"));
        let about = user.about(&name);
        assert_eq!((user.shown(&name, "Package"), &about["args"]), (vec![package.into()], &args));
        assert!(about["file"].as_str().unwrap().ends_with(file), "{words}: {about}");
    }
    user.fails("add vague -- npx -y vague", "it has: extra, first");
}

#[test]
fn uvx_installs_and_runs_what_it_is_told() {
    let user = User::new();
    user.publish_wheel("tool", "1.0", "");
    user.publish_wheel(
        "tool",
        "2.0",
        "Provides-Extra: all\nRequires-Dist: plugin; extra == 'all'\n",
    );
    user.publish_wheel("plugin", "1.0", "");
    let cases = [
        ("uvx tool==1.0", "tool@1.0", json!(["tool"])),
        ("uvx -q tool@latest", "tool@2.0", json!(["tool"])),
        ("uvx tool[all]", "tool@2.0", json!(["plugin", "tool"])),
        ("uvx --with plugin --python 3 tool@1.0", "tool@1.0", json!(["plugin", "tool"])),
        ("uvx --from 'tool<2' tool-too", "tool@1.0", json!(["tool"])),
        ("uvx --from tool python -m tool", "tool@2.0", json!(["tool"])),
        ("uvx --from made/tool-1.0-py3-none-any.whl tool", "tool@1.0", json!(["tool"])),
        ("uvx --from ./made/tool-2.0 tool", "tool@2.0", json!(["tool"])),
        ("uv tool run tool", "tool@2.0", json!(["tool"])),
    ];
    for (place, (command, package, installed)) in cases.into_iter().enumerate() {
        let name = format!("case{place}");
        user.ok(&format!("add {name} -- {command} --with word"));
        let about = user.about(&name);
        assert_eq!(user.shown(&name, "Package"), [package]);
        assert_eq!((&about["packages"], &about["args"]), (&installed, &json!(["--with", "word"])));
    }
    user.fails("add wrong -- uvx --from tool absent", "it has: tool, tool-too");
}

#[test]
fn a_command_with_an_unknown_option_runs_as_typed_under_its_own_network_rules() {
    let user = User::new();
    user.publish_npm("tool", "1.0.0", &json!({}));
    let host = &user.registry.address;
    user.ok(&format!("add tool --host {host} -- npx -y --no-update-notifier --no-audit tool word"));
    assert_eq!(
        (user.shown("tool", "Package"), &user.about("tool")["args"]),
        (vec![], &json!(["word"]))
    );
}
