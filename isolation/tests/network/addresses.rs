//! Where an allowed name may lead. The addresses here are only ever a made-up resolver's answers.

use std::time::{Duration, Instant};

use ferrule_isolation::{Network, Refusal};

use crate::outside::{DOWN, OWN, PUBLIC, SILENT};
use crate::sandbox::{Sandbox, patterns};
use crate::servers::Server;

#[rustfmt::skip]
const FAR: &[&str] = &[
    PUBLIC, "172.32.0.1", "100.128.0.1", "2001:db8::1", "::ffff:203.0.113.7", "64:ff9b::203.0.113.7",
];
#[rustfmt::skip]
const PRIVATE: &[&str] = &[
    "10.0.0.5", "172.31.0.5", "192.168.0.5", "100.64.0.5", "198.19.0.5", "fd00::5",
    "::ffff:10.0.0.5", "64:ff9b::10.0.0.5", "2002:a00:5::1", "203.0.113.7 10.0.0.5",
];
#[rustfmt::skip]
const HERE: &[&str] = &[
    "127.0.0.1", "127.8.8.8", "0.0.0.0", "::1", "::", OWN, "::ffff:127.0.0.1", "64:ff9b::127.0.0.1",
    "::1 203.0.113.7",
];
#[rustfmt::skip]
const SPECIAL: &[&str] = &[
    "169.254.169.254", "100.100.100.200", "168.63.129.16", "fd00:ec2::254", "fd20:ce::254",
    "fe80::1", "224.0.0.1", "255.255.255.255", "ff02::1", "2001::1", "::10.0.0.5",
    "::ffff:169.254.169.254", "64:ff9b::169.254.169.254", "203.0.113.7 169.254.169.254",
];

/// Asks for one name for each of `answers`, all of which must fare the same.
async fn assert_fare(network: &Network, answers: &[&str], refusal: Option<Refusal>) {
    let server = Server::polite();
    let sandbox = Sandbox::new(network.clone(), &server);
    let mut targets = Vec::new();
    for (number, answer) in answers.iter().enumerate() {
        let name = format!("h{number}.cdn.test");
        sandbox.outside.point(&name, &answer.split(' ').collect::<Vec<_>>());
        targets.push(name + ":443");
    }
    let outcome = sandbox.ask(&targets.iter().map(String::as_str).collect::<Vec<_>>()).await;

    let answer = if refusal.is_some() { "reset" } else { "heard" };
    assert_eq!(outcome.lines, vec![answer; answers.len()], "{answers:?}");
    assert_eq!(sandbox.outside.dialled().is_empty(), refusal.is_some());
    let refusals: Vec<_> = outcome.denials.into_iter().map(|denial| denial.refusal).collect();
    assert_eq!(refusals, refusal.map_or(Vec::new(), |refusal| vec![refusal; answers.len()]));
}

#[tokio::test]
async fn a_wildcard_leads_only_to_public_addresses() {
    for network in [Network::Public(Vec::new()), Network::Listed(patterns(&["*.cdn.test"]))] {
        assert_fare(&network, FAR, None).await;
        assert_fare(&network, &[PRIVATE, HERE].concat(), Some(Refusal::NotPublic)).await;
        assert_fare(&network, SPECIAL, Some(Refusal::Special)).await;
    }
}

#[tokio::test]
async fn offsite_leads_to_private_addresses_too_but_not_to_this_machine() {
    let network = Network::Offsite(Vec::new());
    assert_fare(&network, &[FAR, PRIVATE].concat(), None).await;
    assert_fare(&network, HERE, Some(Refusal::NotPublic)).await;
    assert_fare(&network, SPECIAL, Some(Refusal::Special)).await;
}

#[tokio::test]
async fn a_listed_name_leads_anywhere_but_to_link_local_and_metadata_addresses() {
    let names = (0..32).map(|number| format!("h{number}.cdn.test").parse().unwrap());
    let network = Network::Listed(names.collect());
    assert_fare(&network, &[FAR, PRIVATE, HERE].concat(), None).await;
    assert_fare(&network, SPECIAL, Some(Refusal::Special)).await;
}

#[tokio::test]
async fn a_name_is_resolved_once_and_that_address_is_dialled() {
    let server = Server::polite();
    let sandbox = Sandbox::new(Network::Public(Vec::new()), &server);
    sandbox.outside.point("api.test", &["192.0.2.44"]);
    assert_eq!(sandbox.ask(&["api.test:443"]).await.lines, ["heard"]);
    assert_eq!(sandbox.outside.resolved(), ["api.test"]);
    assert_eq!(sandbox.outside.dialled(), ["192.0.2.44:443"]);
}

#[tokio::test]
async fn a_stand_in_address_without_a_name_is_not_dialled() {
    let server = Server::polite();
    let sandbox = Sandbox::new(Network::Public(Vec::new()), &server);
    let code = "
        address = socket.gethostbyname('api.test')
        ask(address, 443)
        ask(address + '0', 443)";
    assert_eq!(sandbox.python(code).await.lines, ["heard", "reset"]);
    assert_eq!(sandbox.outside.dialled(), [format!("{PUBLIC}:443")]);
}

#[tokio::test]
async fn an_address_that_does_not_answer_gives_way_to_the_next() {
    let server = Server::polite();
    let sandbox = Sandbox::listing(&["api.test"], &server);
    sandbox.outside.point("api.test", &[SILENT, PUBLIC]);
    assert_eq!(sandbox.ask(&["api.test:443"]).await.lines, ["heard"]);
}

#[tokio::test]
async fn addresses_that_refuse_are_not_waited_for() {
    let server = Server::polite();
    let sandbox = Sandbox::listing(&["api.test"], &server);
    sandbox.outside.point("api.test", &[&[DOWN; 7][..], &[PUBLIC]].concat());
    let start = Instant::now();
    assert_eq!(sandbox.ask(&["api.test:443"; 10]).await.lines, ["heard"; 10]);
    // A head start for each would come to more than 17 seconds.
    assert!(start.elapsed() < Duration::from_secs(15));
}
