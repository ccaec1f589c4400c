//! Profiles for macOS, against checked-in copies. `UPDATE_SNAPSHOTS=1` writes those anew.

use std::path::Path;
use std::{env, fs};

use ferrule_isolation::Access::{Read, Write};
use ferrule_isolation::{Machine, Network, Policy};

use super::disk::{Memory, policy};

#[track_caller]
fn check(name: &str, entries: &[&str], policy: &Policy) {
    let profile = Memory::with(entries).plan(policy, Machine::MacOs).seatbelt_profile(3128);
    let snapshot = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/seatbelt/{name}.sb"));
    if env::var_os("UPDATE_SNAPSHOTS").is_some() {
        fs::write(&snapshot, &profile).unwrap();
    }
    assert_eq!(profile, fs::read_to_string(snapshot).unwrap());
}

#[test]
fn files_go_from_wide_to_narrow() {
    let entries = ["/Users/me/keys/known", "/Users/me/app/code/", "/data/", "/run/db="];
    let paths = [
        ("/Users/me", Write),
        ("/Users/me/app/code", Read),
        ("/Users/me/keys/known", Read),
        ("/data/notes.db", Write),
        ("/run/db", Read),
    ];
    check("files", &entries, &policy(&paths, &["/Users/me/keys", "/Users/me/config/cloud"]));
}

#[test]
fn odd_paths_cannot_end_a_string_or_widen_a_pattern() {
    let (folder, file) = (r#"/a")) (allow default) ;\"#, r#"/d/(.*)|[x]$ "é"\.db"#);
    let policy = policy(&[(folder, Read), (file, Write)], &[]);
    check("odd-paths", &[&format!("{folder}/"), file], &policy);
}

#[test]
fn host_rules_open_the_proxy_and_listed_local_ports() {
    let mut policy = Policy::default();
    let hosts = ["api.example.com", "localhost:5432"].map(|host| host.parse().unwrap());
    policy.network = Network::Listed(hosts.into());
    check("listed-hosts", &[], &policy);
}

#[test]
fn an_open_network_opens_no_socket_but_the_resolvers() {
    let mut policy = Policy::default();
    policy.network = Network::Open;
    check("open-network", &[], &policy);
}
