//! What passes from the host's environment.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;

use ferrule_isolation::Environment;
use tempfile::{TempDir, tempdir};

fn inherit<'a>(vars: impl IntoIterator<Item = (&'a str, &'a str)>) -> Environment {
    Environment::inherit(vars.into_iter().map(|(name, value)| (name.into(), value.into())))
}

fn home_with(files: &[&str]) -> TempDir {
    let home = tempdir().unwrap();
    for file in files.iter().map(|file| home.path().join(file)) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "").unwrap();
    }
    home
}

fn inside(home: &TempDir, path: &str) -> String {
    home.path().join(path).to_str().unwrap().to_owned()
}

#[test]
fn what_programs_need_passes() {
    let names = "PATH LANG LC_ALL TZ USER HTTPS_PROXY https_proxy no_proxy SSL_CERT_FILE \
        NODE_EXTRA_CA_CERTS npm_config_registry PIP_INDEX_URL UV_DEFAULT_INDEX DOCKER_HOST \
        VOLTA_HOME";
    for name in names.split(' ') {
        assert_eq!(inherit([(name, "value")]).iter().collect::<Vec<_>>(), [(name, "value")]);
    }
}

#[test]
fn credentials_caches_and_code_loaders_do_not() {
    let names = "HOME OPENAI_API_KEY AWS_SECRET_ACCESS_KEY GOOGLE_APPLICATION_CREDENTIALS \
        SSH_AUTH_SOCK FERRULE_MASTER_KEY LD_PRELOAD NODE_OPTIONS npm_config_node_options \
        PYTHONPATH NPM_TOKEN npm_config__authToken UV_PUBLISH_TOKEN DOCKER_AUTH_CONFIG \
        MISE_GITHUB_TOKEN LC_TOKEN npm_config_cache UV_CACHE_DIR XDG_CACHE_HOME XDG_DATA_HOME path";
    assert_eq!(inherit(names.split(' ').map(|name| (name, "value"))).iter().next(), None);
}

#[test]
fn what_exists_in_the_real_home_is_filled_in() {
    let home = home_with(&[".pyenv/version", ".config/uv/uv.toml", ".npm/x", ".cache/uv/x"]);
    let environment = inherit([("HOME", &*inside(&home, ""))]);
    assert_eq!(
        environment.iter().collect::<Vec<_>>(),
        [
            ("PYENV_ROOT", &*inside(&home, ".pyenv")),
            ("UV_CONFIG_FILE", &*inside(&home, ".config/uv/uv.toml")),
        ]
    );
}

#[test]
fn a_variable_that_is_set_is_not_filled_in() {
    let home = home_with(&[".volta/x", ".npmrc"]);
    let vars = [("VOLTA_HOME", "/opt/volta"), ("npm_config_userconfig", "/etc/npmrc")];
    let environment = inherit([("HOME", &*inside(&home, ""))].into_iter().chain(vars));
    assert_eq!(environment.get("VOLTA_HOME"), Some("/opt/volta"));
    assert_eq!(environment.get("NPM_CONFIG_USERCONFIG"), None);
}

#[test]
fn moved_xdg_folders_are_followed() {
    let home = home_with(&["data/mise/x", ".local/share/mise/x"]);
    let (root, data) = (inside(&home, ""), inside(&home, "data"));
    let environment = inherit([("HOME", &*root), ("XDG_DATA_HOME", &data)]);
    assert_eq!(environment.get("MISE_DATA_DIR"), Some(&*inside(&home, "data/mise")));
}

#[test]
fn the_real_npmrc_cannot_name_a_shared_cache() {
    let home = home_with(&[".npmrc"]);
    let environment = inherit([("HOME", &*inside(&home, "")), ("NPM_CONFIG_CACHE", "/shared")]);
    assert_eq!(environment.get("NPM_CONFIG_USERCONFIG"), Some(&*inside(&home, ".npmrc")));
    assert_eq!(environment.get("NPM_CONFIG_CACHE"), Some("~/.npm"));
}

#[test]
fn inheriting_twice_changes_nothing() {
    let home = home_with(&[".npmrc", ".docker/config.json"]);
    let once = inherit([("HOME", &*inside(&home, "")), ("PATH", "/bin")]);
    assert_eq!(inherit(once.iter()).iter().collect::<Vec<_>>(), once.iter().collect::<Vec<_>>());
}

#[test]
fn a_value_that_is_not_utf8_is_left_out() {
    let environment = Environment::inherit([("LANG".into(), OsString::from_vec(vec![0xff]))]);
    assert_eq!(environment.iter().next(), None);
}

#[test]
fn debug_shows_names_only() {
    let environment = inherit([("HTTPS_PROXY", "http://user:hunter2@proxy.example")]);
    assert_eq!(format!("{environment:?}"), r#"Environment(["HTTPS_PROXY"])"#);
}
