//! The loads that a server is put under, and the figures that each yields.

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::payload::Payload;

pub(crate) const SMALL: usize = 64;
const MEDIUM: usize = 64 << 10;
const LARGE: usize = 1 << 20;
const IN_FLIGHT: usize = 16;

/// Which workloads to run, and for how long.
#[derive(Args)]
pub(crate) struct Plan {
    /// Run only these workloads.
    #[arg(long = "workload", value_name = "NAME", value_delimiter = ',')]
    workloads: Vec<Workload>,
    /// How long each measurement lasts.
    #[arg(long = "seconds", value_name = "SECONDS", default_value = "1", value_parser = seconds)]
    pub(crate) duration: Duration,
}

impl Plan {
    pub(crate) fn workloads(&self) -> Vec<Workload> {
        chosen_or_all(&self.workloads)
    }
}

/// The variants that an option names, or every one if it names none.
pub(crate) fn chosen_or_all<T: ValueEnum + PartialEq>(chosen: &[T]) -> Vec<T> {
    let all = T::value_variants().iter();
    all.filter(|variant| chosen.is_empty() || chosen.contains(variant)).cloned().collect()
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Workload {
    /// Calls with 64 B of ASCII, one at a time.
    Small,
    /// Calls with 64 KiB of ASCII.
    Medium,
    /// Calls with 1 MiB of ASCII.
    Large,
    /// Calls with 64 B of ASCII, 16 in flight.
    Throughput,
    /// Listing the tools.
    List,
    /// Resident memory after one list and one call.
    Idle,
    /// Calls with 64 KiB of non-ASCII text.
    NonAscii,
    /// Calls with the same text in `\u` escapes.
    Escaped,
    /// Calls with 1 MiB of base64.
    Base64,
    /// Calls with 64 KiB of nested JSON.
    Structured,
    /// Calls with 64 KiB of JSON that is nested 100 deep.
    Deep,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Metric {
    P50Micros,
    P99Micros,
    CallsPerSecond,
    /// The memory of the process that carries the calls.
    RssMib,
    /// The memory of `ferrule serve`, which only hands its stdio to the daemon.
    ServeRssMib,
}

pub(crate) type Figures = BTreeMap<Metric, f64>;

/// What puts a load on the echo server, and verifies each reply.
pub(crate) trait Driver {
    /// Times one listing of the tools.
    fn list(&mut self) -> Result<Duration>;

    /// Times one call.
    fn call(&mut self, payload: &Payload) -> Result<Duration>;

    /// Keeps `in_flight` calls outstanding until `end`, and returns how many completed.
    fn flood(&mut self, payload: &Payload, in_flight: usize, end: Instant) -> Result<u32>;
}

impl Workload {
    /// Measures the server behind `client`, which runs as process `pid`.
    pub(crate) fn run(
        self,
        client: &mut impl Driver,
        pid: u32,
        duration: Duration,
    ) -> Result<Figures> {
        // A gateway may start its server only on the first call.
        client.call(&Payload::ascii(SMALL))?;
        let payload = match self {
            Self::Throughput => return warmed_up(duration, |end| throughput(client, end)),
            Self::List => return warmed_up(duration, |end| latency(end, || client.list())),
            Self::Idle => return Ok([(Metric::RssMib, rss_mib(pid)?)].into()),
            Self::Small => Payload::ascii(SMALL),
            Self::Medium => Payload::ascii(MEDIUM),
            Self::Large => Payload::ascii(LARGE),
            Self::NonAscii => Payload::non_ascii(MEDIUM),
            Self::Escaped => Payload::escaped(MEDIUM),
            Self::Deep => Payload::deep(MEDIUM),
            Self::Base64 => Payload::base64(LARGE),
            Self::Structured => Payload::structured(MEDIUM),
        };
        warmed_up(duration, |end| latency(end, || client.call(&payload)))
    }
}

/// Measures for `duration`, after a tenth of that whose figures are dropped.
fn warmed_up(
    duration: Duration,
    mut measure_until: impl FnMut(Instant) -> Result<Figures>,
) -> Result<Figures> {
    measure_until(Instant::now() + duration / 10)?;
    measure_until(Instant::now() + duration)
}

fn latency(end: Instant, mut request: impl FnMut() -> Result<Duration>) -> Result<Figures> {
    let mut times = vec![request()?];
    while Instant::now() < end {
        times.push(request()?);
    }
    times.sort_unstable();
    let figures = [(Metric::P50Micros, 50), (Metric::P99Micros, 99)];
    Ok(figures.map(|(metric, percent)| (metric, percentile(&times, percent))).into())
}

/// In microseconds.
pub(crate) fn percentile(sorted: &[Duration], percent: usize) -> f64 {
    sorted.get(sorted.len() * percent / 100).map_or(f64::NAN, |time| time.as_secs_f64() * 1e6)
}

fn throughput(client: &mut impl Driver, end: Instant) -> Result<Figures> {
    let payload = Payload::ascii(SMALL);
    let start = Instant::now();
    let calls = client.flood(&payload, IN_FLIGHT, end)?;
    Ok([(Metric::CallsPerSecond, f64::from(calls) / start.elapsed().as_secs_f64())].into())
}

/// A process's own resident memory, without its children's. Linux only.
pub(crate) fn rss_mib(pid: u32) -> Result<f64> {
    let path = format!("/proc/{pid}/status");
    let status = fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
    Ok(kib.with_context(|| format!("no VmRSS in {path}"))?.trim().parse::<f64>()? / 1024.0)
}
