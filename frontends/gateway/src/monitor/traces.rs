//! A span for each call, made of its audit record.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use ferrule_connector_core::Observer;
use ferrule_connector_core::audit::{Call, Ending, Event, Record};
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{Span, SpanKind, Status, Tracer, TracerProvider};
use opentelemetry::{Context, KeyValue};
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider};
use serde_json::json;

use crate::Fault;

/// Gives each call a span, below the `traceparent` in its `_meta`. None holds an argument or a result.
/// Dropping it sends the spans that are left.
#[derive(Debug)]
pub struct Traces(SdkTracer);

impl Traces {
    /// Makes spans with a host's own provider.
    pub fn new(provider: &SdkTracerProvider) -> Self {
        Self(provider.tracer("ferrule"))
    }

    /// Exports over OTLP and HTTP from a thread of its own, as the process's `OTEL_` variables say.
    pub fn from_environment() -> Result<Self, Fault> {
        let exporter = SpanExporter::builder().with_http().build().map_err(|error| {
            Fault::new(format!("cannot export traces: {error}"))
                .fix("mend or unset OTEL_EXPORTER_OTLP_ENDPOINT")
        })?;
        let name = std::env::var("OTEL_SERVICE_NAME").unwrap_or_else(|_| "ferrule".into());
        let provider = SdkTracerProvider::builder()
            .with_resource(Resource::builder().with_service_name(name).build());
        Ok(Self::new(&provider.with_batch_exporter(exporter).build()))
    }
}

impl Observer for Traces {
    fn observe(&self, record: &Record<'_>) {
        let Event::Call(Call { attempt: call, outcome, micros, .. }) = record.event else { return };
        let carrier: HashMap<_, _> =
            call.traceparent.iter().map(|it| ("traceparent".to_owned(), it.clone())).collect();
        let parent = TraceContextPropagator::new().extract_with_context(&Context::new(), &carrier);
        let method = call.method.unwrap_or("tools/call");
        let end = SystemTime::UNIX_EPOCH
            + Duration::from_micros(record.time.as_microsecond().unsigned_abs());
        let took = Duration::from_micros(*micros);
        let attributes = [
            ("mcp.method.name", Some(method.to_owned())),
            ("gen_ai.tool.name", call.method.is_none().then(|| call.tool.clone())),
            ("ferrule.tenant", Some(record.tenant.to_owned()).filter(|id| !id.is_empty())),
            ("ferrule.connector", call.connector.as_ref().map(ToString::to_string)),
            ("ferrule.agent", call.agent.as_ref().map(ToString::to_string)),
            ("ferrule.run", Some(call.run.to_string())),
            ("ferrule.reason", json!(call.reason).as_str().map(str::to_owned)),
            ("ferrule.outcome", Some(outcome.to_string())),
        ];
        // Backends index spans by name, and a tool's may be whatever its caller made up.
        let name = call
            .connector
            .as_ref()
            .map_or_else(|| method.to_owned(), |it| format!("{method} {it}"));
        let span =
            self.0.span_builder(name).with_kind(SpanKind::Server).with_start_time(end - took);
        let attributes =
            attributes.into_iter().filter_map(|(key, value)| Some(KeyValue::new(key, value?)));
        let mut span = span.with_attributes(attributes).start_with_context(&self.0, &parent);
        if matches!(outcome, Ending::Error | Ending::NotSent | Ending::Unknown) {
            span.set_status(Status::error(outcome.to_string()));
        }
        span.end_with_timestamp(end);
    }
}
