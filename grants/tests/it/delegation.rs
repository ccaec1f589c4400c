use ferrule_grants::*;

use crate::support::*;

fn limited(grant: Grant) -> Grant {
    grant.ceiling("5/1h".parse().unwrap())
}

/// Whose ceilings `bot`'s call counts against.
fn charged(rows: impl IntoIterator<Item = Grant>) -> Vec<Subject> {
    let (grants, agent) = (Grants::from_iter(rows), bot());
    let mut request = Request::new(Caller::Agent(&agent), edit(), NOW);
    request.ledger = &|_| Some(Usage::NONE);
    let Outcome::Allow(permit) = decide_grant(&grants, &request).outcome else { panic!("denied") };
    permit.charges().map(|(subject, _)| subject.clone()).collect()
}

#[test]
fn a_child_spends_its_own_ceiling_and_its_parents() {
    let [child, parent] = ["bot", "lead"].map(Subject::agent);
    let rows = [auto(child.clone()).delegated_by(lead()), auto(parent.clone())];
    assert_eq!(charged(rows.map(limited)), [child, parent]);
}

#[test]
fn of_several_teams_only_the_first_is_charged() {
    let [blue, red] = ["blue", "red"].map(Subject::team);
    assert_eq!(charged([auto(red), auto(blue.clone())].map(limited)), [blue]);
}

#[test]
fn a_parent_inside_the_team_that_it_delegates_to_charges_it_once() {
    let [blue, leads] = ["blue", "leads"].map(Subject::team);
    let parent = lead().in_team("blue").in_team("leads");
    let rows = [auto(blue.clone()).delegated_by(parent), auto(leads.clone())];
    assert_eq!(charged(rows.map(limited)), [blue, leads]);
}

#[test]
fn a_chain_is_bounded() {
    let agent = |link: usize| Agent::new(link.to_string(), Audience::TEAM);
    let own = |link: usize| auto(Subject::agent(link.to_string()));
    let of_length = |length| {
        let children = (0..length).map(|link| own(link).delegated_by(agent(link + 1)));
        let rows: Vec<_> = children.chain([own(length)]).collect();
        reason_for(Caller::Agent(&agent(0)), edit(), &rows)
    };
    assert_eq!(of_length(MAX_DELEGATIONS), Reason::ModeAuto);
    assert_eq!(of_length(MAX_DELEGATIONS + 1), Reason::NoGrant);
}

#[test]
fn a_cycle_grants_nothing() {
    let child = auto(Subject::agent("bot")).delegated_by(lead());
    assert_eq!(reason(&[child, auto(Subject::agent("lead")).delegated_by(bot())]), Reason::NoGrant);
}

#[test]
fn a_child_keeps_a_mode_that_is_stricter_than_its_parents() {
    let child = auto(Subject::agent("bot")).approval(Approval::Ask).delegated_by(lead());
    assert_eq!(reason(&[child, auto(Subject::agent("lead"))]), Reason::ModeAsk);
}

#[test]
fn a_pattern_denied_to_one_teams_parent_leaves_the_other_teams_grant_alone() {
    let mut rows = vec![
        auto(Subject::team("blue")).delegated_by(lead()),
        auto(Subject::agent("lead")),
        Grant::to(Audience::PERSONAL).on("notes").deny_tools(Pattern::any()),
    ];
    assert_eq!(reason(&rows), Reason::DeniedPattern);
    rows.push(auto(Subject::team("red")));
    assert_eq!(reason(&rows), Reason::ModeAuto);
}
