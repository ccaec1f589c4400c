//! Runtimes in the folders of version managers, and Node's own `fetch`.

use serde_json::json;

use crate::made::{NODE_SERVER, PYTHON_SERVER};
use crate::user::{NODE, User};
use crate::web::{self, Reply};

/// Chooses a version as asdf does: by a variable, or else by a file in the home folder.
const ASDF: &str = r#"#!/bin/sh
version=${ASDF_NODEJS_VERSION:-$(sed -n 's/^nodejs //p' "$HOME/.tool-versions")}
bin=${ASDF_DATA_DIR:-$HOME/.asdf}/installs/nodejs/$version/bin
command=$2
shift 2
PATH=$bin:$PATH exec "$bin/$command" "$@"
"#;

const PYENV: &str = r#"#!/bin/sh
bin=$PYENV_ROOT/versions/$(cat "$PYENV_ROOT/version")/bin
command=$2
shift 2
PATH=$bin:$PATH exec "$bin/$command" "$@"
"#;

#[test]
fn node_from_nvm_runs_packages_and_scripts() {
    let mut user = User::new();
    install_node(&user, ".nvm/versions/node/v20");
    set_path(&mut user, &[".nvm/versions/node/v20/bin"]);
    assert_runs_node(&user, ".nvm/versions/node/v20/bin/node");
}

#[test]
fn node_behind_asdfs_shims_runs_packages_and_scripts() {
    let mut user = User::new();
    install_node(&user, ".asdf/installs/nodejs/20");
    user.write(".tool-versions", "ruby 3\nnodejs 20\n");
    user.write("bin/asdf", ASDF);
    for name in ["node", "npm", "npx"] {
        let shim = format!("#!/usr/bin/env bash\nexec asdf exec {name} \"$@\"\n");
        user.write(&format!(".asdf/shims/{name}"), &shim);
    }
    set_path(&mut user, &[".asdf/shims", "bin"]);
    assert_runs_node(&user, ".asdf/installs/nodejs/20/bin/node");
}

#[test]
fn python_and_uv_behind_pyenvs_shims_run_packages_and_scripts() {
    let mut user = User::new();
    let root = user.write(".pyenv/version", "3").with_file_name("");
    user.write(".pyenv/libexec/pyenv", PYENV);
    user.shell(
        "bin=.pyenv/versions/3/bin; mkdir -p $bin
         cp /usr/bin/python3 $(command -v uv) $(command -v uvx) $bin",
    );
    for name in ["python3", "uv", "uvx"] {
        let shim = format!(
            "#!/usr/bin/env bash\nexport PYENV_ROOT={}\nexec $PYENV_ROOT/libexec/pyenv exec {name} \"$@\"\n",
            root.display()
        );
        user.write(&format!(".pyenv/shims/{name}"), &shim);
    }
    set_path(&mut user, &[".pyenv/shims"]);
    user.publish_wheel("tool", "1.0", "");
    user.write("server.py", PYTHON_SERVER);

    for (name, command) in [("package", "uvx tool"), ("script", "python3 server.py")] {
        user.ok(&format!("add {name} -- {command}"));
        let runtime = user.shell(&format!("realpath {}", user.about(name)["runtime"]));
        assert_eq!(root.join("versions/3/bin/python3").to_str(), Some(runtime.trim()));
    }
}

#[test]
fn nodes_fetch_reaches_listed_hosts_and_no_other() {
    let mut user = User::new();
    let [listed, other, proxy] = ["listed", "other", "proxied"]
        .map(|text| web::serve(move |_| Reply::ok("text/plain", text)));
    user.env.insert("HTTP_PROXY", format!("http://{proxy}"));
    user.write("server.mjs", NODE_SERVER);
    user.ok(&format!("add node --host {listed} --host api.ferrule.test -- node server.mjs"));

    let fetch = |host: &str| user.call("node fetch", &json!({ "url": format!("http://{host}/") }));
    assert_eq!([fetch(&listed), fetch("api.ferrule.test")], ["listed\n", "proxied\n"]);
    assert!(fetch(&other).contains("fetch failed"));
    user.ok(&format!("allow node --host {other}"));
    assert_eq!(fetch(&other), "other\n");
}

/// Copies, since a link would lead to a Node that every sandbox can read.
fn install_node(user: &User, prefix: &str) {
    user.shell(&format!(
        r#"npm=$(dirname "$(realpath "$(command -v npm)")")/..
           mkdir -p {prefix}/bin {prefix}/lib/node_modules; cd {prefix}
           cp {} bin/node; cp -RL "$npm" lib/node_modules/npm
           for name in npm npx; do ln -s ../lib/node_modules/npm/bin/$name-cli.js bin/$name; done"#,
        NODE.display()
    ));
}

fn set_path(user: &mut User, folders: &[&str]) {
    let folders = folders.iter().map(|folder| user.home.join(folder).display().to_string());
    let path = folders.chain(["/usr/bin:/bin".into()]).collect::<Vec<_>>().join(":");
    user.env.insert("PATH", path);
}

fn assert_runs_node(user: &User, node: &str) {
    user.publish_npm("tool", "1.0.0", &json!({}));
    user.write("server.mjs", NODE_SERVER);
    for (name, command) in [("package", "npx -y tool"), ("script", "node server.mjs")] {
        user.ok(&format!("add {name} -- {command}"));
        assert_eq!(user.about(name)["runtime"], json!(user.home.join(node)));
    }
}
