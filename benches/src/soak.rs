//! Shows whether latency or memory grows over a million calls to the HTTP face.

use std::env;
use std::io::Write;

use anyhow::Result;

use crate::client::Client;
use crate::compare::{Upstream, echo_server};
use crate::drive::Server;
use crate::ferrule::{Face, Ferrule};
use crate::payload::Payload;
use crate::workload::{Driver, SMALL, percentile, rss_mib};

const CALLS: usize = 1_000_000;
const PARTS: usize = 10;

pub(crate) fn run(out: &mut impl Write) -> Result<()> {
    let yardstick = env::current_exe()?;
    let program = yardstick.with_file_name("ferrule");
    let ferrule = Ferrule::new(&program)?;
    let upstream = Upstream::Command(echo_server(&yardstick, 1));
    let outcome = ferrule.add(&upstream, 1, None).and_then(|()| {
        let Server { process, wire } = ferrule.start(Face::Http)?;
        let (mut client, payload) = (Client::connect(wire)?, Payload::ascii(SMALL));
        writeln!(out, "| Calls | p50 | p99 | Memory |\n| ---: | ---: | ---: | ---: |")?;
        for part in 1..=PARTS {
            let times = (0..CALLS / PARTS).map(|_| client.call(&payload));
            let mut times = times.collect::<Result<Vec<_>>>()?;
            times.sort_unstable();
            let [p50, p99] = [50, 99].map(|percent| percentile(&times, percent));
            let (calls, rss) = (part * CALLS / PARTS, rss_mib(process.id())?);
            writeln!(out, "| {calls} | {p50:.1} µs | {p99:.1} µs | {rss:.1} MiB |")?;
        }
        Ok(())
    });
    outcome.and(ferrule.run("daemon stop").map(drop))
}
