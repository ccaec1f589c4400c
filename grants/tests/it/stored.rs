//! The forms in which hosts keep grants. A change here is a change of the store's format.

use std::fmt::Debug;

use ferrule_grants::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json, to_value};

use crate::support::*;

/// Also asserts that no field may be left out, since its absence might lift a limit.
#[track_caller]
fn assert_stored<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T, stored: &Value) {
    assert_eq!(&to_value(value).unwrap(), stored);
    assert_eq!(&from_value::<T>(stored.clone()).unwrap(), value);
    for field in stored.as_object().unwrap().keys() {
        let mut partial = stored.clone();
        partial.as_object_mut().unwrap().remove(field);
        assert!(from_value::<T>(partial).is_err(), "{field}");
    }
}

fn pin(byte: &str) -> Value {
    json!(format!("v1:{}", byte.repeat(32)))
}

fn stored_grant() -> Value {
    json!({
        "subject": { "team": "blue" },
        "connector": "notes",
        "state": "active",
        "expires": "2027-01-15T08:00:00Z",
        "tools": { "allowed": ["edit", "get_*"], "denied": [r"get_\*"] },
        "resources": { "allowed": [], "denied": [] },
        "prompts": { "allowed": [], "denied": [] },
        "sampling": false,
        "roots": false,
        "level": "admin",
        "approval": "auto",
        "overrides": { "edit": "ask-writes" },
        "rules": ["edit /path under /srv"],
        "ceiling": { "calls": 10, "window": "PT1H" },
        "parent": { "name": "lead", "audience": "personal", "teams": [] },
        "pins": { "launch": pin("00"), "tools": { "edit": pin("ab") } },
    })
}

#[test]
fn patterns_are_stored_in_order_and_escaped() {
    let mut tools = Selection::default();
    for text in ["b", "a*", r"a\*", "a", "*z", r"c\[0\]"] {
        tools.allow(text.parse().unwrap());
    }
    let stored = serde_json::to_value(&tools).unwrap();
    assert_eq!(stored["allowed"], json!(["*z", "a", "a*", r"a\*", "b", r"c\[0\]"]));
    assert_eq!(serde_json::from_value::<Selection>(stored).unwrap(), tools);
}

#[test]
fn a_grant() {
    let grant = with_pins(auto(Subject::team("blue")), 0, &[("edit", 0xab)])
        .tools_matching("get_*".parse().unwrap())
        .deny_tools(Pattern::exact("get_*"))
        .until(NOW)
        .approval_for("edit", Approval::AskWrites)
        .rule(" edit /path under /srv ".parse().unwrap())
        .ceiling("10/1h".parse().unwrap())
        .delegated_by(lead());
    assert_stored(&grant, &stored_grant());
    assert_stored(&lead(), &stored_grant()["parent"]);
}

#[test]
fn a_grant_with_a_limit_that_is_not_understood_is_refused() {
    for (field, value) in [
        ("hours", json!("9-17")),
        ("rules", json!(["edit /path near /srv"])),
        ("tools", json!({ "allowed": ["*"], "denied": ["get_?"] })),
        ("pins", json!({ "launch": { "v2": "00" }, "tools": {} })),
    ] {
        let mut stored = stored_grant();
        stored[field] = value;
        assert!(from_value::<Grant>(stored).is_err(), "{field}");
    }
}

#[test]
fn pins_are_written_in_order() {
    let tools = ["a", "b", "c", "d", "e", "f", "g", "h"].map(|name| (name, 0));
    let text = serde_json::to_string(&with_pins(auto(Subject::Owner), 0, &tools).pins).unwrap();
    assert!(tools.map(|(name, _)| text.find(&format!("\"{name}\"")).unwrap()).is_sorted());
}

#[test]
fn a_standing_rule() {
    let rule = Standing { pinned: Some(pinned(0, 1)), expires: NOW, ..standing(None, true) };
    let stored = json!({
        "id": "rule",
        "agent": null,
        "tool": "edit",
        "pinned": { "launch": pin("00"), "tool": pin("01") },
        "kind": "tool",
        "allows": true,
        "expires": "2027-01-15T08:00:00Z",
    });
    assert_stored(&rule, &stored);
}

#[test]
fn what_a_ceiling_and_a_run_have_seen() {
    let usage = Usage { since: NOW, calls: 3 };
    assert_stored(&usage, &json!({ "since": "2027-01-15T08:00:00Z", "calls": 3 }));

    let mut exposure = Exposure::default();
    exposure.absorb("notes", &edit());
    let stored = json!({
        "private_data": true,
        "untrusted_content": true,
        "stated": false,
        "connectors": ["notes"],
    });
    assert_stored(&exposure, &stored);
}
