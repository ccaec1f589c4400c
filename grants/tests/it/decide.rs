use ferrule_grants::*;

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

type Lift = fn(Grant) -> Grant;

fn bot() -> Agent {
    Agent::new("bot", Audience::TEAM).in_team("blue").in_team("red")
}

fn auto(subject: impl Into<Subject>) -> Grant {
    Grant::to(subject).on("notes").tools(["edit"]).approval(Approval::Auto)
}

fn in_state(mut grant: Grant, state: State) -> Grant {
    grant.state = state;
    grant
}

fn reason_for(caller: Caller<'_>, target: Target<'_>, rows: &[Grant]) -> Reason {
    let grants: Grants = rows.iter().cloned().collect();
    let decision = decide_grant(&grants, &Request::new(caller, target, NOW));
    assert_eq!(matches!(decision.outcome, Outcome::Deny), decision.reason.denies());
    decision.reason
}

fn reason(rows: &[Grant]) -> Reason {
    reason_for(Caller::Agent(&bot()), Target::tool("edit", Level::Write), rows)
}

#[test]
fn a_permit_names_what_was_allowed() {
    let (grants, agent) = (Grants::from_iter([auto(Subject::Everyone)]), bot());
    let request = Request::new(Caller::Agent(&agent), Target::tool("edit", Level::Write), NOW);
    let Outcome::Allow(permit) = decide_grant(&grants, &request).outcome else { panic!("denied") };
    assert_eq!((permit.connector(), permit.kind(), permit.name()), ("notes", Kind::Tool, "edit"));
}

#[test]
fn the_owner_and_agents_share_no_grant() {
    assert_eq!(reason(&[auto(Subject::Owner)]), Reason::NoGrant);
    let target = Target::tool("edit", Level::Write);
    let shared = [auto(Subject::Everyone), auto(Audience::PERSONAL)];
    assert_eq!(reason_for(Caller::Owner, target, &shared), Reason::NoGrant);
    assert_eq!(reason_for(Caller::Owner, target, &[auto(Subject::Owner)]), Reason::ModeAuto);
}

#[test]
fn rules_are_tried_in_order() {
    let mut grant = Grant::to(Audience::TEAM).on("notes").level(Level::Read).until(NOW);
    grant = in_state(grant.approval(Approval::Deny), State::Revoked);
    let steps: [(Reason, Lift); _] = [
        (Reason::Revoked, |grant| in_state(grant, State::Suspended)),
        (Reason::Suspended, |grant| in_state(grant, State::Active)),
        (Reason::Expired, |grant| grant.until(Timestamp::MAX)),
        (Reason::OutOfScope, |grant| grant.tools(["edit"])),
        (Reason::LevelTooLow, |grant| grant.level(Level::Write)),
        (Reason::ModeDeny, |grant| grant.approval(Approval::Propose)),
        (Reason::ModePropose, |grant| grant.approval(Approval::AskWrites)),
        (Reason::ModeAsk, |grant| grant.approval_for("edit", Approval::Auto)),
    ];
    for (expected, lift) in steps {
        assert_eq!(reason(&[grant.clone()]), expected);
        grant = lift(grant);
    }
    assert_eq!(reason(&[grant]), Reason::ModeAuto);
}

#[test]
fn the_most_specific_subject_decides_without_falling_through() {
    let subjects =
        [Subject::agent("bot"), Subject::team("red"), Audience::TEAM.into(), Subject::Everyone];
    for (index, specific) in subjects.iter().enumerate() {
        for general in &subjects[index + 1..] {
            let revoked = |subject: &Subject| in_state(auto(subject.clone()), State::Revoked);
            assert_eq!(reason(&[revoked(specific), auto(general.clone())]), Reason::Revoked);
            assert_eq!(reason(&[auto(specific.clone()), revoked(general)]), Reason::ModeAuto);
        }
    }
}

#[test]
fn an_explicit_denial_holds_from_any_covering_subject() {
    let own = auto(Subject::agent("bot"));
    let general = Grant::to(Subject::Everyone).on("notes");
    let by_pattern = in_state(general.clone().deny_tools(Pattern::any()), State::Suspended);
    assert_eq!(reason(&[own.clone(), by_pattern]), Reason::DeniedPattern);
    assert_eq!(
        reason(&[own.clone(), general.approval_for("edit", Approval::Deny)]),
        Reason::ModeDeny
    );
    let elsewhere = Grant::to(Audience::PUBLIC).on("notes").deny_tools(Pattern::any());
    assert_eq!(reason(&[own, elsewhere]), Reason::ModeAuto);
}

#[test]
fn one_granting_team_is_enough_and_the_strictest_mode_applies() {
    let (blue, red) = (auto(Subject::team("blue")), auto(Subject::team("red")));
    let unrelated = Grant::to(Subject::team("blue")).on("notes").approval(Approval::Propose);
    assert_eq!(reason(&[unrelated, red.clone()]), Reason::ModeAuto);
    assert_eq!(reason(&[blue.clone(), red.clone().until(NOW)]), Reason::ModeAuto);
    assert_eq!(reason(&[blue, red.approval(Approval::Ask)]), Reason::ModeAsk);
}

#[test]
fn a_grant_without_a_mode_takes_the_audience_default() {
    let rows = [Grant::to(Subject::Everyone).on("notes").tools(["edit"])];
    let target = Target::tool("edit", Level::Read);
    let of = |audience| reason_for(Caller::Agent(&Agent::anonymous(audience)), target, &rows);
    assert_eq!(Audience::BUILT_IN.map(of), [Reason::ModeAsk, Reason::ModeAsk, Reason::ModeDeny]);
}

#[test]
fn tools_resources_prompts_sampling_and_roots_are_granted_apart() {
    let allow: [(_, fn(&mut Grant)); _] = [
        (Kind::Tool, |grant| grant.tools.allow(Pattern::any())),
        (Kind::Resource, |grant| grant.resources.allow(Pattern::any())),
        (Kind::Prompt, |grant| grant.prompts.allow(Pattern::any())),
        (Kind::Sampling, |grant| grant.sampling = true),
        (Kind::Roots, |grant| grant.roots = true),
    ];
    for (granted, edit) in allow {
        let mut grant = Grant::to(Subject::Owner).on("notes").approval(Approval::AskWrites);
        edit(&mut grant);
        for (asked, _) in allow {
            let expected = if asked == granted { Reason::ReadOnly } else { Reason::OutOfScope };
            assert_eq!(
                reason_for(Caller::Owner, Target::reading(asked, "x"), &[grant.clone()]),
                expected
            );
        }
    }
}

#[test]
fn a_first_edit_starts_from_the_teams_in_force_under_their_strictest_limits() {
    let blue = auto(Subject::team("blue")).level(Level::Write);
    let red = Grant::to(Subject::team("red")).on("notes").tools(["read"]).until(Timestamp::MAX);
    let gone = Grant::to(Subject::team("gone")).on("notes").tools(["drop"]).until(NOW);
    let grants = Grants::from_iter([blue, red, gone, auto(Audience::TEAM).tools(["other"])]);
    let start = grants.applying(Caller::Agent(&bot().in_team("gone")), NOW).unwrap();
    assert_eq!(start.tools.allowed(), [Pattern::exact("edit"), Pattern::exact("read")].into());
    assert_eq!((start.level, start.approval), (Level::Write, Some(Approval::Ask)));
    assert_eq!(start.expires, Some(Timestamp::MAX));
}

#[test]
fn a_stored_grant_with_a_missing_limit_is_refused() {
    let stored = serde_json::to_value(auto(Audience::TEAM).until(NOW)).unwrap();
    assert_eq!(
        serde_json::from_value::<Grant>(stored.clone()).unwrap(),
        auto(Audience::TEAM).until(NOW)
    );
    for field in ["state", "expires", "level", "tools", "overrides"] {
        let mut partial = stored.clone();
        partial.as_object_mut().unwrap().remove(field);
        assert!(serde_json::from_value::<Grant>(partial).is_err(), "{field}");
    }
}
