//! Runs the tables of `docs/grants.md`.

use std::collections::BTreeSet;

use ferrule_grants::*;
use serde_json::json;

use crate::support::*;

const MANUAL: &str = include_str!("../../../docs/grants.md");

/// The cells of the first table under `heading`, without its head.
fn table<const COLUMNS: usize>(heading: &str) -> impl Iterator<Item = [&'static str; COLUMNS]> {
    let section = MANUAL.split_once(&format!("## {heading}\n")).unwrap().1;
    let is_row = |line: &&str| line.starts_with('|');
    let rows = section.lines().skip_while(move |line| !is_row(line)).take_while(is_row).skip(2);
    rows.map(|row| {
        let cells: Vec<_> = row.trim_matches('|').split('|').map(str::trim).collect();
        cells.try_into().unwrap()
    })
}

/// Each of a cell's clauses as its words and its value, which is in backticks.
fn clauses(cell: &str) -> impl Iterator<Item = (&str, &str)> {
    cell.split_terminator(", ")
        .map(|clause| clause.trim_end_matches('`').split_once(" `").unwrap_or((clause, "")))
}

fn reason_named(name: &str) -> Reason {
    serde_json::from_value(json!(name.trim_matches('`'))).unwrap()
}

/// Every reason, in the manual's order.
pub(crate) fn order() -> Vec<Reason> {
    table("Order").map(|[reason, _, _]| reason_named(reason)).collect()
}

fn grant(text: &str) -> Grant {
    let (subject, terms) = text.split_once(": ").unwrap();
    let subject =
        subject.split_once(' ').map_or(json!(subject), |(kind, name)| json!({ kind: name }));
    let new = Grant::to(serde_json::from_value::<Subject>(subject).unwrap()).on("notes");
    clauses(terms).fold(with_pins(new, 0, &[("edit", 0)]), |grant, clause| match clause {
        ("allow", pattern) => grant.tools_matching(pattern.parse().unwrap()),
        ("deny", pattern) => grant.deny_tools(pattern.parse().unwrap()),
        ("mode", mode) => grant.approval(mode.parse().unwrap()),
        ("level", level) => grant.level(level.parse().unwrap()),
        ("state", state) => in_state(grant, state.parse().unwrap()),
        ("expired", "") => grant.until(NOW),
        ("rule", rule) => grant.rule(rule.parse().unwrap()),
        ("ceiling", ceiling) => grant.ceiling(ceiling.parse().unwrap()),
        ("parent", "lead") => grant.delegated_by(lead()),
        unknown => panic!("{unknown:?} is no part of a grant"),
    })
}

/// The outcome, the reason, and whether the tool is listed.
fn decide(grants: &str, circumstances: &str) -> (&'static str, Reason, bool) {
    let mut grants: Grants = grants.split("; ").map(grant).collect();
    let (mut agent, mut target, mut exposure) = (bot(), edit(), Exposure::default());
    let (mut arguments, mut calls, mut approved) = (String::new(), 0, None);
    target.pinned = Some(pinned(0, 0));
    for clause in clauses(circumstances) {
        match clause {
            ("audience", name) => agent.audience = name.into(),
            ("needs", level) => target.level = level.parse().unwrap(),
            ("changed", "") => target.pinned = Some(pinned(0, 1)),
            ("red line", "") => target.red_line = true,
            ("path", path) => arguments = json!({ "path": path }).to_string(),
            ("used", count) => calls = count.parse().unwrap(),
            ("after", connector) => exposure.absorb(connector, &edit()),
            ("approved", question) => approved = Some(reason_named(question)),
            (answer @ ("always" | "never"), "") => grants.insert_standing(Standing {
                pinned: target.pinned,
                ..standing(Some(bot()), answer == "always")
            }),
            unknown => panic!("{unknown:?} is no circumstance"),
        }
    }
    let ledger = |_: &Subject| Some(Usage { since: NOW, calls });
    let mut request = Request::new(Caller::Agent(&agent), target, NOW);
    request.arguments = arguments.as_bytes();
    request.ledger = &ledger;
    request.exposure = &exposure;
    request.consent.call = approved;
    let decision = decide_grant(&grants, &request);
    (word(&decision.outcome), decision.reason, decision.listed)
}

#[test]
fn the_worked_decisions_hold_and_show_every_reason() {
    let mut shown = BTreeSet::new();
    for row @ [grants, circumstances, outcome, reason, listed] in table("Worked decisions") {
        let reason = reason_named(reason);
        assert_eq!(decide(grants, circumstances), (outcome, reason, listed == "yes"), "{row:?}");
        shown.insert(reason);
    }
    assert_eq!(Vec::from_iter(shown), order());
}

#[test]
fn the_order_says_which_reasons_deny() {
    for [reason, _, outcome] in table("Order") {
        assert_eq!(reason_named(reason).denies(), outcome == "deny", "{reason}");
    }
}

#[test]
fn the_example_rules_parse() {
    let examples = table("Argument rules").map(|[_, example, _]| example.trim_matches('`'));
    let rules: Result<Vec<ArgumentRule>, _> = examples.map(str::parse).collect();
    assert_eq!(rules.unwrap().len(), 5);
}
