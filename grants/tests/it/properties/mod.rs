//! What holds of every decision.

mod generate;
mod model;
mod world;

use std::cell::RefCell;
use std::collections::BTreeMap;

use ferrule_grants::*;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;

use self::generate::world;
use self::world::{Row, World};
use crate::manual;
use crate::support::*;

const RESTRICTIONS: &[fn(&mut Row)] = &[
    |row| row.state = State::Suspended,
    |row| row.state = State::Revoked,
    |row| row.expires = Some(0),
    |row| row.allowed.retain(|pattern| *pattern != "*"),
    |row| row.denied.push("e*"),
    |row| row.sampling_and_roots = false,
    |row| row.level = Level::Read,
    |row| row.mode = row.mode.map(|mode| mode.max(Approval::Ask)),
    |row| row.edit_mode = Some(Approval::Deny),
    |row| row.max_n = Some(0),
    |row| row.ceiling = Some(row.ceiling.unwrap_or(1).min(1)),
    |row| row.parent = row.parent.take().or_else(|| Some(lead())),
];

fn deciding(world: &World) -> Vec<Subject> {
    let rows = model::deciding(world, world.call.agent.as_ref());
    rows.into_iter().map(|(subject, _)| subject.clone()).collect()
}

#[test]
fn the_decision_agrees_with_the_model_and_every_reason_is_reached() {
    let seen = RefCell::new(BTreeMap::<_, usize>::new());
    let result = TestRunner::new(seeded(4000)).run(&world(), |world| {
        let verdict = world.decide();
        *seen.borrow_mut().entry(verdict.reason).or_default() += 1;
        prop_assert_eq!(verdict, model::decide(&world));
        Ok(())
    });
    result.unwrap();
    let seen = seen.into_inner();
    assert!(manual::order().iter().all(|reason| seen.get(reason) >= Some(&20)), "{seen:?}");
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn no_grant_never_allows(mut world in world()) {
        while let Some(subject) = deciding(&world).pop() {
            world.rows.remove(&subject);
        }
        let verdict = world.decide();
        prop_assert_eq!((verdict.outcome, verdict.reason), ("deny", Reason::NoGrant));
    }

    #[test]
    fn the_order_of_rows_does_not_matter(mut world in world(), swaps: [Index; 11]) {
        let (before, mut rows) = (world.decide(), world.grants());
        for (index, other) in (0..rows.len()).zip(swaps) {
            rows.swap(index, other.index(index + 1));
        }
        world.standing.reverse();
        prop_assert_eq!(world.decide_with(rows), before);
    }

    /// A team that stops granting a tool takes its mode with it. So where several teams decide,
    /// the result is within what the caller had, or else within what one of them alone gave it.
    #[test]
    fn a_restriction_never_widens(mut world in world(), restrict in select(RESTRICTIONS)) {
        // A parent's teams would bring the same exception in at one remove.
        for parent in world.rows.values_mut().filter_map(|row| row.parent.as_mut()) {
            parent.teams.clear();
        }
        let (before, teams) = (world.decide(), deciding(&world));
        for subject in world.rows.keys() {
            let mut narrowed = world.clone();
            restrict(narrowed.rows.get_mut(subject).unwrap());
            let after = narrowed.decide();
            let alone = |team: &Subject| {
                let mut world = world.clone();
                world.rows.retain(|other, _| other == team || !teams.contains(other));
                world.decide()
            };
            let is_one_teams = || teams.iter().any(|team| after.is_within(&alone(team)));
            prop_assert!(after.is_within(&before) || is_one_teams(), "{subject}: {after:?}");
        }
    }

    #[test]
    fn a_child_never_exceeds_its_parent(world in world()) {
        let mut world = world.unapproved();
        let parent = world.call.agent.get_or_insert_with(bot).clone();
        let of_parent = world.decide();
        world.call.agent = Some(Agent::new("child", Audience::TEAM));
        let rows = world.grants();
        for scope in rows.clone() {
            let mut child = scope.delegated_by(parent.clone());
            child.subject = Subject::agent("child");
            let of_child = world.decide_with([rows.clone(), vec![child]].concat());
            prop_assert!(of_child.is_within(&of_parent), "{of_child:?} under {of_parent:?}");
        }
    }

    #[test]
    fn no_answer_lifts_a_denial(world in world()) {
        let mut world = world.unapproved();
        let before = world.decide();
        let always = standing(world.call.agent.clone(), true);
        let (tool, pinned) = (world.call.name.into(), world.call.pinned());
        world.standing.push(Standing { tool, pinned, ..always });
        for asked in [Reason::NoGrant, before.reason, Reason::RedLine, Reason::ModeAsk] {
            world.consent = Consent { call: Some(asked), tool: true, flow: true };
            let after = world.decide();
            prop_assert!(before.is_within(&after), "an answer took something away");
            prop_assert!(before.outcome != "deny" || after == before, "{after:?} from {before:?}");
        }
    }

    #[test]
    fn a_red_line_runs_only_when_approved_as_one(mut world in world()) {
        world.call.agent.get_or_insert_with(bot);
        world.call.red_line = true;
        let is_approved = world.consent.call == Some(Reason::RedLine);
        let unless_denied = if is_approved { "allow" } else { "propose" };
        prop_assert!(["deny", unless_denied].contains(&world.decide().outcome));
    }

    #[test]
    fn what_is_listed_is_what_a_fitting_call_could_reach(mut world in world()) {
        let verdict = world.decide();
        prop_assert!(verdict.listed || verdict.outcome == "deny");

        (world.call.n, world.used) = (Some(0), Some((0, 0)));
        for row in world.rows.values_mut() {
            row.ceiling = row.ceiling.max(Some(1));
        }
        prop_assert_eq!(verdict.listed, world.decide().outcome != "deny");
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn a_first_edit_starts_from_no_more_than_the_caller_had(mut world in world()) {
        world.call.agent.get_or_insert_with(bot).name = Some("newcomer".into());
        let mut rows = world.grants();
        let start = Grants::from_iter(rows.clone()).applying(world.call.caller(), NOW);
        let mut start = start.unwrap_or_else(|| Grant::to(Subject::Everyone).on("notes"));
        start.subject = Subject::agent("newcomer");
        rows.push(start);
        let (before, after) = (world.decide(), world.decide_with(rows));
        prop_assert!(after.is_within(&before), "{after:?} from {before:?}");
    }
}
