//! Small packages around the servers in `programs`.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::user::User;

pub(crate) const NODE_SERVER: &str = include_str!("programs/server.mjs");
pub(crate) const PYTHON_SERVER: &str = include_str!("programs/server.py");

const PYPROJECT: &str =
    "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n";

impl User {
    /// Makes the folder and the archive `made/NAME-VERSION[.tgz]`, and publishes the archive.
    /// `more` is added to the manifest.
    pub(crate) fn publish_npm(&self, name: &str, version: &str, more: &Value) {
        let mut manifest =
            json!({ "name": name, "version": version, "bin": { name: "server.mjs" } });
        manifest.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let stem = format!("made/{name}-{version}");
        for file in ["server.mjs", "other.mjs"] {
            self.write(&format!("{stem}/{file}"), NODE_SERVER);
        }
        self.write(&format!("{stem}/package.json"), &manifest.to_string());
        self.write(&format!("{stem}.json"), &manifest.to_string());
        self.shell(&format!("tar -czf ~/{stem}.tgz -C ~/{stem} ."));
        self.registry.publish(&self.home.join(format!("{stem}.tgz")));
    }

    /// Its commands are `NAME` and `NAME-too`. `more` is added to its metadata.
    pub(crate) fn publish_wheel(&self, name: &str, version: &str, more: &str) {
        let source = self.python_source(name, version, more, "");
        self.shell(&format!(
            r#"cd {}; python3 -Bc 'import backend; backend.build_wheel("..")'"#,
            source.display()
        ));
        self.registry.publish(&source.with_file_name(format!("{name}-{version}-py3-none-any.whl")));
    }

    /// Publishes only its source, whose build runs `script`.
    pub(crate) fn publish_source(&self, name: &str, script: &str) {
        let source = self.python_source(name, "1.0", "", script);
        self.shell(&format!("cd ~/made; tar -czf {name}-1.0.tar.gz {name}-1.0"));
        self.registry.publish(&source.with_added_extension("tar.gz"));
    }

    /// What a made server says of how it was started.
    #[track_caller]
    pub(crate) fn about(&self, connector: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("call {connector} about"))).unwrap()
    }

    /// What a line of shell prints in a made Node server's sandbox.
    #[track_caller]
    pub(crate) fn inside(&self, connector: &str, line: &str) -> String {
        self.call(&format!("{connector} shell"), &json!({ "line": line })).trim().to_owned()
    }

    fn python_source(&self, name: &str, version: &str, more: &str, script: &str) -> PathBuf {
        let info = format!("wheel/{name}-{version}.dist-info");
        let metadata = format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{more}");
        let commands =
            format!("[console_scripts]\n{name} = {name}:main\n{name}-too = {name}:main\n");
        let files = [
            ("pyproject.toml", PYPROJECT),
            ("backend.py", include_str!("programs/backend.py")),
            ("build.sh", script),
            (&format!("wheel/{name}.py"), PYTHON_SERVER),
            (&format!("{info}/METADATA"), &metadata),
            (&format!("{info}/WHEEL"), "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"),
            (&format!("{info}/RECORD"), ""),
            (&format!("{info}/entry_points.txt"), &commands),
        ];
        for (path, text) in files {
            self.write(&format!("made/{name}-{version}/{path}"), text);
        }
        self.home.join(format!("made/{name}-{version}"))
    }
}
