//! An edit, read back.

use std::collections::BTreeMap;
use std::fs;

use ferrule_registry_ingest::clients::{Client, Gateway, Listed, Settings};
use secrecy::ExposeSecret;

use crate::outline::{self, Outline};

/// Where an allowlist may be given Ferrule's name.
const LISTS: [&str; 3] = ["allowed", "tools", "permission"];

pub fn check(settings: &Settings, text: &str, bits: u8) {
    let (location, servers) = (settings.location(), settings.servers());
    let gateway = Gateway {
        program: "/a \"b\"\\/ferrule".into(),
        agent: "me".into(),
        options: Vec::new(),
        variables: vec![("FERRULE_HOME".into(), "/é".into())],
    };
    let chosen =
        servers.iter().zip(0..8).filter(|(it, bit)| bits >> bit & 1 == 1 && !it.is_ferrule());
    let removed: Vec<_> = chosen.map(|(listed, _)| listed.clone()).collect();
    // An edit may be refused, but one that is written must be right.
    let Ok(revision) = settings.revise(&gateway, &removed) else { return };
    revision.write(&location.path.with_file_name("backups")).unwrap();
    let (edited, next) =
        (fs::read_to_string(&location.path).unwrap(), Settings::open(location.clone()).unwrap());

    let own = revision.name();
    let mut expected = contents(&servers, own);
    expected.retain(|label, _| removed.iter().all(|listed| listed.label() != *label));
    assert_eq!(contents(&next.servers(), own), expected, "{edited}");
    assert!(next.servers().iter().any(|it| it.label() == own && it.is_ferrule()), "{edited}");
    assert!(!next.revise(&gateway, &[]).unwrap().is_change(), "{edited}");

    let is_toml = location.client == Client::Codex;
    let touched: Vec<_> = removed.iter().map(Listed::name).chain([own]).chain(LISTS).collect();
    let [before, after] = [text, &edited].map(|text| Outline::of(text, is_toml, &touched));
    assert_eq!(before, after, "{edited}");
    assert!(
        is_toml || !outline::is_strict_json(text) || outline::is_strict_json(&edited),
        "{edited}"
    );
    if is_toml && servers.iter().all(|listed| !touched.contains(&listed.name())) {
        assert_eq!(text.matches('#').count(), edited.matches('#').count(), "{edited}");
    }
}

/// Each entry but `own`, by its label.
fn contents(servers: &[Listed<'_>], own: &str) -> BTreeMap<String, String> {
    let others = servers.iter().filter(|listed| listed.label() != own);
    others.map(|listed| (listed.label(), listed.content().expose_secret().to_owned())).collect()
}
