//! People's own servers, started as they are in MCP clients' settings.

use serde_json::json;

use crate::made::{NODE_SERVER, PYTHON_SERVER};
use crate::user::User;

#[test]
fn a_node_project_starts_in_the_usual_ways_and_is_only_read() {
    let mut user = User::new();
    user.publish_npm("tool", "1.0.0", &json!({}));
    let manifest =
        json!({ "main": "src/main.mjs", "scripts": { "start": "node .", "src": "tool" } });
    user.write("app/package.json", &manifest.to_string());
    user.write("app/src/main.mjs", "import 'tool/server.mjs';");
    user.write("app/run.sh", "#!/bin/sh\ncd \"$(dirname \"$0\")\" && exec node .\n");
    user.write(".npmrc", "update-notifier=false\naudit=false\n");
    user.shell("cd app; npm install tool");

    let from_home = [
        "node ~/app/src/main.mjs",
        "node app",
        "~/app/run.sh",
        "sh -c 'cd app && MODE=src exec node src/main.mjs 2>/dev/null'",
        "npm --silent start --prefix ~/app",
    ];
    assert_only_reads(&user, &from_home);
    user.folder.push("app");
    assert_only_reads(&user, &["npx tool", "npm run -s src", "env A=b node ."]);
}

#[test]
fn a_python_project_starts_in_the_usual_ways_and_is_only_read() {
    let mut user = uv_project();
    user.shell("uv sync -q --directory app");
    let from_home = [
        "uv --directory ~/app run main.py",
        "uv run --directory app python -m server",
        "uv run --project app app/main.py",
        "app/.venv/bin/python app/main.py",
        "bash -c 'source app/.venv/bin/activate && python app/main.py'",
    ];
    assert_only_reads(&user, &from_home);
    user.folder.push("app");
    assert_only_reads(&user, &["uv run main.py", "uv run tool", ".venv/bin/python -u -m server"]);
}

#[test]
fn a_uv_project_can_be_written_only_while_it_has_no_environment() {
    let user = uv_project();
    user.ok(&format!(
        "add app --host {} -- uv --directory ~/app run main.py",
        user.registry.address
    ));
    assert_eq!(user.about("app")["packages"], json!(["tool"]));
    assert_eq!(user.shown("app", "Write"), ["~/app"]);
    user.ok("add app --replace -- uv --directory ~/app run main.py");
    assert_eq!(user.shown("app", "Write"), [""; 0]);
}

#[test]
fn a_script_in_the_home_folder_does_not_get_that_folder() {
    let user = User::new();
    user.write("package.json", "{}");
    let [script, diary] = [("server.mjs", NODE_SERVER), ("diary", "canary")]
        .map(|(path, text)| user.write(path, text).display().to_string());
    user.ok("add script -- node server.mjs");
    assert_eq!(user.inside("script", &format!("cat {script} {diary}")), NODE_SERVER.trim());
}

#[test]
fn a_module_without_a_project_is_found_in_its_folder() {
    let mut user = User::new();
    user.write("loose/server/__main__.py", PYTHON_SERVER);
    user.folder.push("loose");
    user.ok("add module -- python3 -m server word");
    assert_eq!(user.about("module")["args"], json!(["word"]));
}

fn uv_project() -> User {
    let user = User::new();
    user.publish_wheel("tool", "1.0", "");
    let manifest = "[project]\nname = 'app'\nversion = '1'\ndependencies = ['tool']\n";
    user.write("app/pyproject.toml", manifest);
    for file in ["app/main.py", "app/server/__main__.py"] {
        user.write(file, "import tool\ntool.main()\n");
    }
    user
}

#[track_caller]
fn assert_only_reads(user: &User, commands: &[&str]) {
    for command in commands {
        user.ok(&format!("add app --network none -- {command}"));
        let mut read = user.shown("app", "Read");
        read.retain(|path| path.starts_with('~'));
        assert_eq!((read, user.shown("app", "Write")), (vec!["~/app".into()], vec![]), "{command}");
        user.ok("remove app --yes");
    }
}
