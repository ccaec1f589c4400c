//! Where a subject's first edit starts.

use ferrule_grants::*;

use crate::support::*;

fn blue() -> Grant {
    auto(Subject::team("blue"))
}

fn red() -> Grant {
    Grant::to(Subject::team("red")).on("notes").tools(["read"])
}

/// The start for `bot`, which must not depend on which team comes first.
fn start(mut one: Grant, mut other: Grant) -> Option<Grant> {
    let of = |one: &Grant, other: &Grant| {
        Grants::from_iter([one.clone(), other.clone()]).applying(Caller::Agent(&bot()), NOW)
    };
    let start = of(&one, &other);
    std::mem::swap(&mut one.subject, &mut other.subject);
    assert_eq!(of(&one, &other), start);
    start
}

#[test]
fn only_the_teams_in_force_count() {
    let gone = red().until(NOW);
    let suspended = in_state(auto(Subject::team("idle")).tools(["drop"]), State::Suspended);
    let grants = Grants::from_iter([blue(), gone.clone(), suspended, auto(Audience::TEAM)]);
    let of = |agent| grants.applying(Caller::Agent(&agent), NOW);
    assert_eq!(of(bot().in_team("idle")), Some(blue()));
    assert_eq!(of(lead().in_team("red")), Some(gone));
    assert_eq!(of(lead()), None);
}

#[test]
fn it_covers_what_either_team_does() {
    let mut wide = red().deny_tools(Pattern::exact("drop"));
    wide.resources.allow(Pattern::any());
    wide.prompts.allow(Pattern::any());
    (wide.sampling, wide.roots) = (true, true);
    let expected = wide.clone().tools(["edit"]);
    let start = start(blue(), wide).unwrap();
    assert_eq!((start.tools, start.sampling, start.roots), (expected.tools, true, true));
    assert_eq!((start.resources, start.prompts), (expected.resources, expected.prompts));
}

#[test]
fn what_both_teams_may_do_stays_allowed() {
    let [blue, red] = [blue(), red()].map(|mut grant| {
        (grant.sampling, grant.roots) = (true, true);
        grant
    });
    assert!(start(blue, red).is_some_and(|start| start.sampling && start.roots));
}

#[test]
fn it_has_the_strictest_of_each_limit() {
    let rule: ArgumentRule = "* /path under /srv".parse().unwrap();
    let blue = blue().level(Level::Write).until(Timestamp::MAX).ceiling("5/1m".parse().unwrap());
    let soon = NOW + SignedDuration::from_secs(1);
    let red = red().until(soon).ceiling("9/1h".parse().unwrap()).rule(rule.clone());
    let start = start(blue.rule(rule.clone()), red).unwrap();
    assert_eq!((start.level, start.expires, start.rules), (Level::Write, Some(soon), vec![rule]));
    assert_eq!(start.ceiling, "5/1h".parse().ok());
}

#[test]
fn it_has_the_strictest_mode_for_each_tool() {
    let blue = blue().approval_for("edit", Approval::Propose).approval_for("read", Approval::Auto);
    let start = start(blue, red()).unwrap();
    assert_eq!(start.approval, Some(Approval::Ask));
    assert!(start.overrides.into_values().eq([Approval::Propose, Approval::Ask]));
}

#[test]
fn it_stays_under_either_teams_parent() {
    let under_lead = blue().delegated_by(lead());
    for red in [red(), red().delegated_by(lead())] {
        assert_eq!(start(under_lead.clone(), red).unwrap().parent, Some(lead()));
    }
    assert_eq!(start(under_lead, red().delegated_by(Agent::new("other", Audience::TEAM))), None);
}

#[test]
fn it_takes_each_pin_from_a_team_that_covers_the_tool() {
    let blue = with_pins(blue(), 0, &[("edit", 1), ("read", 1)]);
    let pins = |red| start(blue.clone(), red).unwrap().pins;
    let just = |tools| with_pins(red(), 0, tools).pins;
    assert_eq!(
        pins(with_pins(red(), 0, &[("edit", 2), ("read", 2)])),
        just(&[("edit", 1), ("read", 2)])
    );
    assert_eq!(pins(red()), just(&[("edit", 1)]));
}

#[test]
fn it_takes_no_pin_that_was_made_for_another_launch() {
    let blue = with_pins(blue(), 0, &[("edit", 1)]);
    let grants = Grants::from_iter([blue.clone(), with_pins(red(), 9, &[("read", 2)])]);
    assert_eq!(grants.applying(Caller::Agent(&bot()), NOW).unwrap().pins, blue.pins);
}
