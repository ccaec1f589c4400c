//! What is counted. No label holds what a caller or a server has chosen, so there are never many.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use ferrule_connector_core::audit::{Event, Record};
use ferrule_connector_core::{ConnectorName, Health, Hub, Observer, QuestionState};
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Labels<const N: usize> = [(&'static str, String); N];

#[derive(Debug)]
pub(super) struct Metrics {
    calls: Family<Labels<2>, Counter>,
    durations: Family<Labels<1>, Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        // From 100 µs to 105 s.
        let histogram: fn() -> _ = || Histogram::new(exponential_buckets(1e-4, 4.0, 11));
        Self { calls: Family::default(), durations: Family::new_with_constructor(histogram) }
    }
}

impl Observer for Metrics {
    fn observe(&self, record: &Record<'_>) {
        let Event::Call(call) = record.event else { return };
        let name = call.attempt.connector.as_ref().map_or("", ConnectorName::as_str);
        let connector = || ("connector", name.to_owned());
        let took = Duration::from_micros(call.micros);
        self.durations.get_or_create(&[connector()]).observe(took.as_secs_f64());
        self.calls.get_or_create(&[connector(), ("outcome", call.outcome.to_string())]).inc();
    }
}

impl Metrics {
    pub(super) fn text(&self, hub: &Hub, is_ready: bool) -> String {
        let mut registry = Registry::with_prefix("ferrule");
        registry.register("calls", "The calls that have ended", self.calls.clone());
        registry.register(
            "call_seconds",
            "How long they took, with any wait for a person",
            self.durations.clone(),
        );
        let connectors = Family::<Labels<1>, Gauge>::default();
        for info in hub.connectors() {
            connectors.get_or_create(&[("status", info.status.to_string())]).inc();
        }
        registry.register("connectors", "The default tenant's connectors", connectors);

        let Health { calls, replica, .. } = hub.health();
        let pending =
            hub.questions().iter().filter(|it| it.state == QuestionState::Pending).count();
        let mut gauge = |name: &str, help: &str, value: f64| {
            let gauge = Gauge::<f64, AtomicU64>::default();
            gauge.set(value);
            registry.register(name, help, gauge);
        };
        gauge("ready", "Whether /readyz succeeds", f64::from(is_ready));
        gauge("calls_in_flight", "The calls that have begun and not ended", float(calls));
        gauge(
            "questions_pending",
            "The default tenant's unanswered approvals and proposals",
            float(pending),
        );
        if let Some(replica) = replica {
            let age = replica.confirmed.map_or(f64::INFINITY, |age| age.as_secs_f64());
            gauge("snapshot_age_seconds", "How long ago the shared state was confirmed", age);
            gauge(
                "audit_unshipped_records",
                "The audit records that are only in the spool",
                float(replica.unshipped),
            );
        }
        let mut text = String::new();
        let _a_string_takes_all = encode(&mut text, &registry);
        text
    }
}

fn float(count: impl TryInto<u32>) -> f64 {
    count.try_into().unwrap_or(u32::MAX).into()
}
