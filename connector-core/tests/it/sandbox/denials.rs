//! A denied host, in the logs, in the audit log and in the call's error.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use async_trait::async_trait;
use ferrule_connector_core::catalog::Sharing;
use ferrule_connector_core::isolation::Uplink;
use ferrule_connector_core::{CallError, Denied, Network, limits};
use ferrule_testkit::local_service;
use tokio::net::TcpStream;

use super::*;

/// Every name but `down.example` leads to this machine, and nothing else can be dialled.
#[derive(Debug)]
struct Loopback;

#[async_trait]
impl Uplink for Loopback {
    async fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        match name {
            "down.example" => Err(io::Error::other("the office's resolver is down")),
            _ => Ok(vec![Ipv4Addr::LOCALHOST.into()]),
        }
    }

    async fn connect(&self, address: SocketAddr) -> io::Result<TcpStream> {
        assert!(address.ip().is_loopback());
        TcpStream::connect(address).await
    }

    fn is_own(&self, _: IpAddr) -> bool {
        false
    }
}

async fn offline(draft: Draft) -> (World, Run) {
    let world =
        World::with(|hub| hub.launcher(Arc::new(launcher().with_uplink(Arc::new(Loopback)))));
    let world = world.await;
    let run = share(&world, draft).await;
    (world, run)
}

fn on(network: Network) -> Draft {
    reaching(Sandbox::default().network(network))
}

fn logged(world: &World) -> Vec<Denied> {
    world.logs(FIXTURE).unwrap().into_iter().flat_map(|output| output.denials).collect()
}

fn fix(host: &str) -> String {
    format!("ferrule allow {FIXTURE} --host {host}")
}

#[tokio::test]
async fn a_denied_host_shows_in_all_three_with_a_fix_that_works() {
    let local = local_service();
    let named = local.replace("localhost", "db.example");
    for (network, host) in
        [(Network::Public, &local), (Network::None, &local), (Network::Public, &named)]
    {
        let (world, run) = offline(on(network)).await;

        assert_says(&failure(&run, "dial", host).await, &format!("`{}`", fix(host)));
        // A program looks `localhost` up by itself.
        let target = host.replace("localhost", "127.0.0.1");
        assert_like!(logged(&world)[..], [one] if one.target == target && one.fix == Some(fix(host)));
        let record = world.audited("host-denied").remove(0);
        assert_eq!(
            [&record["connector"], &record["host"], &record["fix"]],
            [FIXTURE, &target, &fix(host)]
        );

        world.allow(FIXTURE, Sandbox::default().host(host)).await.unwrap();
        assert_eq!(attempt(&run, "dial", host).await.unwrap(), "answered");
    }
}

#[tokio::test]
async fn a_name_that_is_refused_at_its_lookup_shows_too() {
    let (world, run) = offline(on(Network::Listed)).await;

    assert_says(
        &failure(&run, "dial", "api.example:443").await,
        &format!("`{}`", fix("api.example")),
    );
    assert_eq!(world.audited("host-denied")[0]["host"], "api.example");
}

#[tokio::test]
async fn a_protocol_error_has_the_fix_as_well() {
    let ((_world, run), service) = (offline(on(Network::Public)).await, local_service());

    let error = call(&run, "dial", json!({"target": service, "rpc": true})).await.unwrap_err();
    assert_like!(error, CallError::Server(error) if error.code().0 == -32602);
    assert_says(&error, &fix(&service));
}

#[tokio::test]
async fn a_repeated_denial_is_told_each_time_and_recorded_once() {
    let ((world, run), service) = (offline(on(Network::Public)).await, local_service());

    for _ in 0..3 {
        assert_says(&failure(&run, "dial", &service).await, &fix(&service));
    }
    assert_eq!((logged(&world).len(), world.audited("host-denied").len()), (1, 1));
    assert_eq!(failure(&run, "fail", "no such customer").await, "no such customer");
}

#[tokio::test]
async fn an_allowed_host_that_is_down_is_no_denial() {
    let (world, run) = offline(reaching(Sandbox::default().host("down.example"))).await;

    let error = failure(&run, "dial", "down.example:80").await;
    assert_says(&error, "could not be reached");
    assert!(!error.contains(&fix("down.example")) && world.audited("host-denied").is_empty());
}

#[tokio::test]
async fn a_secret_in_a_denied_name_is_masked_everywhere_in_any_case() {
    for name in ["API_KEY", "UNREMARKABLE"] {
        let (world, run) = offline(on(Network::Listed).env(name, "Hunter2-Canary")).await;

        let error = failure(&run, "dial", "HUNTER2-CANARY.out.example:443").await;
        assert_says(&error, "***.out.example");
        assert_eq!(logged(&world)[0].fix, None);
        let shown = format!("{error} {:?} {:?}", logged(&world), world.audited("host-denied"));
        assert!(!shown.to_lowercase().contains("hunter2"), "{shown}");
    }
}

#[tokio::test]
async fn a_host_that_a_variable_sets_is_still_named() {
    let service = local_service();
    let (_world, run) = offline(on(Network::Public).env("PGHOST", "localhost")).await;

    assert_says(&failure(&run, "dial", &service).await, &fix(&service));
}

#[tokio::test]
async fn a_start_that_a_denial_ends_names_the_host_to_personal_agents_only() {
    let (world, service) = (World::new().await, local_service());
    let error = world.add(fixture(FIXTURE, &["--dial", &service])).await.unwrap_err();
    assert_says(&error, &fix(&service));
    world.grant(auto(Subject::Everyone, &["pid"])).await.unwrap();

    assert_says(&refusal(&world.run(Audience::PERSONAL), "pid").await, &fix(&service));
    let public = refusal(&world.run(Audience::PUBLIC), "pid").await.to_string();
    let port = service.trim_start_matches("localhost");
    assert!(public.contains("is sandboxed") && !public.contains(port), "{public}");

    world.allow(FIXTURE, Sandbox::default().host(service)).await.unwrap();
    pid(&world.run(Audience::PUBLIC)).await;
}

#[tokio::test]
async fn other_audiences_are_told_the_fix_and_nothing_of_the_operator_s_network() {
    let (world, personal) = offline(on(Network::Public)).await;
    let team = world.run(Audience::TEAM);

    for (host, detail) in [("wiki.example:80", "private network"), ("down.example:80", "resolver")]
    {
        assert_says(&failure(&personal, "dial", host).await, detail);
        let told = failure(&team, "dial", host).await;
        assert!(told.contains("is sandboxed") && !told.contains(detail), "{told}");
    }
    assert_says(&failure(&team, "dial", "wiki.example:80").await, &fix("wiki.example"));
}

#[tokio::test]
async fn a_process_that_all_share_tells_other_audiences_of_no_host() {
    let (world, personal) = offline(on(Network::Listed).sharing(Sharing::All)).await;
    assert_says(&failure(&personal, "dial", "a.example:80").await, "a.example");

    let told = failure(&world.run(Audience::PUBLIC), "dial", "b.example:80").await;
    assert!(told.contains("is sandboxed") && !told.contains(".example"), "{told}");
    assert_eq!(world.audited("host-denied").len(), 2);
}

#[tokio::test]
async fn only_so_many_denials_are_kept_and_audited() {
    let (world, run) = offline(on(Network::None)).await;

    for n in 0..=limits::AUDITED_DENIALS {
        failure(&run, "dial", &format!("h{n}.example:80")).await;
    }
    assert_eq!(logged(&world).len(), limits::DENIALS);
    assert_eq!(world.audited("host-denied").len(), limits::AUDITED_DENIALS);
}
