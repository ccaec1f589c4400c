//! Waves of clients that come and go, beside servers that crash and clients that never read.

use std::collections::BTreeMap;
use std::fs;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use ferrule_testkit::{PATIENCE, promptly};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::clients::Client;
use super::{processes, report, seeded, setting};
use crate::home::{Home, call, fixture, said};

/// One connector in so many is made to crash.
const CRASHING: usize = 10;
const AGENTS: usize = 4;
/// How many calls a client sends before it reads. Every client uses the same ids.
const BURST: u64 = 8;
/// What the daemon may come to hold beyond its first memory, however many waves there are, for each
/// client of one: its servers keep a buffer as large as their largest reply.
const MEMORY_SLACK_KIB: usize = 200;
const LEAST_SLACK_KIB: usize = 8 << 10;

struct Soak {
    home: Home,
    daemon: u32,
    address: SocketAddr,
    tokens: Vec<String>,
    connectors: usize,
    tally: Mutex<Tally>,
}

#[derive(Debug, Default)]
struct Tally {
    visits: u64,
    right: u64,
    crashes: u64,
    /// Calls that met a crashed server.
    failed: u64,
    slowest_burst: Duration,
}

/// What the daemon holds.
#[derive(Debug, Clone, Copy)]
struct Holdings {
    descriptors: usize,
    processes: usize,
    memory_kib: usize,
}

#[tokio::test]
async fn every_reply_is_the_callers_own_and_the_daemon_does_not_grow() {
    let home = Home::new();
    let (mut daemon, address) = home.listen("");
    let soak = Arc::new(Soak::new(home, address));
    let mut rng = seeded();
    let first = soak.at_rest(None).await;
    report(&format!("at first: {first:?}"));
    for wave in 1..=setting("WAVES", 4) {
        soak.wave(clients(), &mut rng).await;
        let now = soak.at_rest(Some(first)).await;
        report(&format!("wave {wave}: {now:?}, {:?}", soak.tally.lock()));
    }
    soak.home.ok("audit verify");
    soak.home.ok("daemon stop");
    assert!(daemon.wait().unwrap().success());
}

impl Soak {
    fn new(home: Home, address: SocketAddr) -> Self {
        let connectors = setting("CONNECTORS", 3);
        for n in 0..connectors {
            home.ok(&format!("add c{n} --grant-all --env NUMBER={n} {}", fixture()));
            home.ok(&format!("policy c{n} --audience personal --mode auto"));
            home.ok(&format!("mark c{n} --reach none"));
        }
        let register = |n| home.json(&format!("agent add bot{n} --audience personal"));
        let tokens = (0..AGENTS).map(|n| register(n)["token"].as_str().unwrap().into()).collect();
        Self { daemon: home.daemon(), home, address, tokens, connectors, tally: Mutex::default() }
    }

    async fn wave(self: &Arc<Self>, clients: usize, rng: &mut Rng) {
        // They ask a server that the others use too, for more than a pipe holds.
        let mut deaf = [self.client(0).await, self.client(2).await];
        for client in &mut deaf {
            for id in 0..4 {
                client
                    .send(call(id, "mcp__c1__blob", &json!({ "bytes": clients * (32 << 10) })))
                    .await;
            }
        }
        let mut visitors = JoinSet::new();
        for number in 0..clients {
            let (soak, mut rng) = (self.clone(), rng.fork());
            visitors.spawn(async move {
                for _ in 0..2 {
                    soak.visit(number, &mut rng).await;
                }
            });
        }
        self.crash_servers().await;
        visitors.join_all().await;
        for client in deaf {
            client.leave().await;
        }
    }

    /// A third of them are on stdio, a third in an HTTP session, and a third stateless.
    async fn client(&self, number: usize) -> Client {
        let agent = number % AGENTS;
        let greeted = async {
            match number % 3 {
                0 => Client::stdio(&self.home, &format!("bot{agent}")).await,
                face => Client::http(self.address, &self.tokens[agent], face == 1).await,
            }
        };
        promptly("a client is greeted", greeted).await
    }

    async fn visit(&self, number: usize, rng: &mut Rng) {
        let mut client = self.client(number).await;
        for _ in 0..rng.u8(1..4) {
            promptly("a burst is answered", self.burst(&mut client, rng)).await;
        }
        if rng.bool() {
            let tool = format!("mcp__c{}__sleep", rng.usize(..self.connectors));
            client.send(call(0, &tool, &json!({ "ms": 200 }))).await;
            sleep(Duration::from_millis(rng.u64(..20))).await;
        }
        promptly("a client has left", client.leave()).await;
        self.tally.lock().visits += 1;
    }

    /// `echo` shows whose call a reply answers, and `env` which server gave it.
    async fn burst(&self, client: &mut Client, rng: &mut Rng) {
        let (mut awaited, started) = (BTreeMap::new(), Instant::now());
        for id in 1..=BURST {
            let n = rng.usize(..self.connectors);
            let unique = json!({ "nonce": rng.u64(..), "pad": "é".repeat(rng.usize(..1000)) });
            let (tool, text, arguments) = if rng.bool() {
                ("echo", unique.to_string(), unique)
            } else {
                ("env", n.to_string(), json!({ "name": "NUMBER" }))
            };
            client.send(call(id, &format!("mcp__c{n}__{tool}"), &arguments)).await;
            awaited.insert(id, (n, text));
        }
        while !awaited.is_empty() {
            let reply = client.reply().await;
            let (n, text) = awaited.remove(&reply["id"].as_u64().unwrap()).unwrap();
            if n % CRASHING == 0 && has_failed(&reply) {
                assert!(said(&reply).contains("exited"), "{reply}");
                self.tally.lock().failed += 1;
            } else {
                assert_eq!(said(&reply), text);
                self.tally.lock().right += 1;
            }
        }
        let mut tally = self.tally.lock();
        tally.slowest_burst = tally.slowest_burst.max(started.elapsed());
    }

    /// Each crashes twice. More would leave it down for the rest of the wave.
    async fn crash_servers(&self) {
        let mut client = self.client(0).await;
        for n in (0..self.connectors).step_by(CRASHING).flat_map(|n| [n, n]) {
            client.send(call(1, &format!("mcp__c{n}__crash"), &json!({}))).await;
            assert!(has_failed(&promptly("a crash is reported", client.reply()).await));
            self.tally.lock().crashes += 1;
        }
        client.leave().await;
    }

    /// With every server up and no client, once it holds no more than it did at `first`.
    async fn at_rest(&self, first: Option<Holdings>) -> Holdings {
        for n in (0..self.connectors).step_by(CRASHING) {
            self.home.ok(&format!("enable c{n}"));
        }
        let started = Instant::now();
        loop {
            sleep(Duration::from_millis(50)).await;
            let now = Holdings::of(self.daemon);
            if first.is_none_or(|first| now.is_within(first)) {
                return now;
            }
            assert!(started.elapsed() < PATIENCE, "it grew from {first:?} to {now:?}");
        }
    }
}

impl Holdings {
    fn is_within(self, first: Self) -> bool {
        self.descriptors <= first.descriptors
            && self.processes <= first.processes
            && self.memory_kib <= first.memory_kib + LEAST_SLACK_KIB + clients() * MEMORY_SLACK_KIB
    }

    fn of(daemon: u32) -> Self {
        let all: BTreeMap<_, _> = processes("status").collect();
        let field = |pid: u32, name: &str| -> Option<usize> {
            all.get(&pid)?.split_once(name)?.1.split_whitespace().next()?.parse().ok()
        };
        let parent = |pid: &u32| field(*pid, "PPid:")?.try_into().ok();
        let is_its = |pid: &&u32| std::iter::successors(parent(pid), parent).any(|it| it == daemon);
        Self {
            descriptors: fs::read_dir(format!("/proc/{daemon}/fd")).unwrap().count(),
            processes: all.keys().filter(is_its).count(),
            memory_kib: field(daemon, "RssAnon:").unwrap(),
        }
    }
}

fn clients() -> usize {
    setting("CLIENTS", 9)
}

fn has_failed(reply: &Value) -> bool {
    reply["result"]["isError"] == true
}
