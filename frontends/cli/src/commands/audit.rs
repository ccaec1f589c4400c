//! `ferrule audit`.

use std::thread;
use std::time::Duration;

use clap::{Args, Subcommand};
use ferrule_connector_core::audit::{Filter, Start, events};
use ferrule_connector_core::wire::Object;
use ferrule_connector_core::{Cause, Json};
use ferrule_gateway::{Fault, operations};
use jiff::Timestamp;
use serde_json::json;

use super::Context;
use crate::error::Result;
use crate::{time, ui};

const FOLLOW_POLL: Duration = Duration::from_millis(200);
const FOLLOW_PAGE: usize = 5000;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Audit {
    #[command(subcommand)]
    verify: Option<Verify>,
    /// Keep printing new records. With --json, one on each line
    #[arg(long, short)]
    follow: bool,
    /// How many of the latest records to show
    #[arg(long, short = 'n', value_name = "N", default_value = "50", value_parser = clap::value_parser!(u32).range(..=100_000))]
    limit: u32,
    /// From this time on: 2h, 7d, 2027-03-01
    #[arg(long, value_name = "WHEN", value_parser = time::past)]
    since: Option<Timestamp>,
    /// Up to this time
    #[arg(long, value_name = "WHEN", value_parser = time::past)]
    until: Option<Timestamp>,
    /// Records of this kind
    #[arg(long, value_parser = events().collect::<Vec<_>>())]
    event: Option<String>,
    /// This connector's
    #[arg(long, value_name = "NAME")]
    connector: Option<String>,
    /// This tool's or prompt's, by its server's name for it, or this URI's
    #[arg(long, value_name = "T")]
    tool: Option<String>,
    /// This agent's calls
    #[arg(long, value_name = "G")]
    agent: Option<String>,
    /// This audience's calls
    #[arg(long, value_name = "A")]
    audience: Option<String>,
    /// This run's calls
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Calls that ended so
    #[arg(long, value_parser = ["ok", "error", "denied", "approval-required", "proposed", "declined", "not-sent", "unknown", "cancelled"])]
    outcome: Option<String>,
    /// Calls that were decided so, such as no-grant or data-flow
    #[arg(long, value_parser = reason)]
    reason: Option<String>,
}

fn reason(text: &str) -> std::result::Result<String, &'static str> {
    let known = Json::string(text).decode::<Cause>();
    known
        .map(|_| text.to_owned())
        .map_err(|_| "expected a reason as `explain --json` gives it, such as no-grant")
}

#[derive(Subcommand)]
enum Verify {
    /// Check that no record was edited, removed or reordered, and that the end is not cut off
    Verify,
}

impl Audit {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        let Self {
            verify: None,
            follow,
            limit,
            since,
            until,
            event,
            connector,
            tool,
            agent,
            audience,
            run,
            outcome,
            reason,
        } = self
        else {
            return verify(cx);
        };
        let filter = Filter {
            tenant: None,
            event,
            connector,
            tool,
            agent,
            audience,
            run,
            outcome,
            reason,
            since,
            until,
        };
        let mut read =
            operations::ReadAudit { filter, start: Start::Latest, limit: limit as usize };
        let mut page = cx.ask(&read)?;
        if !follow {
            let lines = page.records.iter().map(line);
            return cx.report(&page.records, || ui::joined(lines, "\n", "No record fits."));
        }
        loop {
            for record in &page.records {
                if cx.json { ui::print_json_line(record) } else { ui::print(&line(record)) }?;
            }
            if page.records.len() < FOLLOW_PAGE {
                thread::sleep(FOLLOW_POLL);
            }
            (read.start, read.limit) = (Start::After(page.cursor), FOLLOW_PAGE);
            page = cx.ask(&read)?;
        }
    }
}

fn verify(cx: &mut Context) -> Result {
    let own = cx.ask_while(&operations::VerifyAudit {}, "Verifying")?;
    let replicas = cx.ask_while(&operations::VerifyReplicas {}, "Verifying")?;
    let logs = replicas.iter().map(|(id, log)| (format!("What replica {id} has shipped"), log));
    let logs: Vec<_> = [("The log".to_owned(), &own)].into_iter().chain(logs).collect();
    let mut report = json!(own);
    if let Some(report) = report.as_object_mut().filter(|_| !replicas.is_empty()) {
        report
            .insert("replicas".into(), replicas.iter().map(|(id, log)| (id, json!(log))).collect());
    }
    cx.report(&report, || {
        let lines = logs.iter().map(|(name, log)| match log.problems.as_slice() {
            [] => format!("{name} is intact: {} records.", log.records),
            all => all
                .iter()
                .fold(format!("{name} is not intact:"), |text, it| format!("{text}\n  {it}")),
        });
        lines.collect::<Vec<_>>().join("\n")
    })?;
    if logs.iter().all(|(_, log)| log.problems.is_empty()) {
        Ok(())
    } else {
        Err(Fault::new("the audit log is not as it was written").into())
    }
}

/// The time and the event, then each other field that tells a person something.
fn line(record: &Json) -> String {
    const HIDDEN: [&str; 7] = ["time", "event", "tenant", "seq", "mac", "call", "micros"];
    let Ok(fields) = Object::parse(record) else { return ui::line(&record.to_string()) };
    let head = [fields.field("time").map(time::show), fields.field("event")].into_iter().flatten();
    let shown =
        fields.iter().filter(|(name, value)| !HIDDEN.contains(name) && value.as_bytes() != b"null");
    let rest = shown.map(|(name, value)| {
        format!("{name}={:.300}", value.decode().unwrap_or_else(|_| value.to_string()))
    });
    ui::line(&head.chain(rest).collect::<Vec<String>>().join("  "))
}
