use ferrule_grants::*;

use crate::support::*;

fn reason_of(grant: &Grant, name: &str, pinned: Option<Pinned>) -> Reason {
    let mut target = Target::tool(name, Level::Write);
    target.pinned = pinned;
    reason_for(Caller::Owner, target, std::slice::from_ref(grant))
}

fn grant() -> Grant {
    let grant = auto(Subject::Owner).tools_matching("get_*".parse().unwrap());
    with_pins(grant, 0, &[("edit", 1), ("get_a", 2)])
}

#[test]
fn a_changed_tool_is_held_and_the_others_keep_working() {
    assert_eq!(reason_of(&grant(), "edit", Some(pinned(0, 9))), Reason::Drift);
    assert_eq!(reason_of(&grant(), "get_a", Some(pinned(0, 2))), Reason::ModeAuto);
}

#[test]
fn a_changed_launch_holds_an_unchanged_tool() {
    assert_eq!(reason_of(&grant(), "edit", Some(pinned(9, 1))), Reason::Drift);
}

#[test]
fn a_new_tool_has_drifted_only_if_a_wildcard_covers_it() {
    assert_eq!(reason_of(&grant(), "get_b", Some(pinned(0, 2))), Reason::Drift);
    assert_eq!(reason_of(&grant(), "drop", Some(pinned(0, 2))), Reason::OutOfScope);
}

#[test]
fn a_pin_on_one_side_alone_is_drift() {
    assert_eq!(reason_of(&grant(), "edit", None), Reason::Drift);
    assert_eq!(reason_of(&grant(), "get_b", None), Reason::Drift);
    assert_eq!(reason_of(&auto(Subject::Owner), "edit", Some(pinned(0, 1))), Reason::Drift);
}
