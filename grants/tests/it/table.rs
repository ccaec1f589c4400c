use std::collections::BTreeSet;

use ferrule_grants::*;

use crate::support::*;

#[test]
fn each_subject_has_one_grant_until_it_is_removed() {
    let subjects = [
        Subject::Owner,
        Subject::agent("team"),
        Subject::team("team"),
        Audience::TEAM.into(),
        Subject::Everyone,
    ];
    let mut grants: Grants = subjects.iter().cloned().map(auto).collect();
    for (index, subject) in subjects.iter().enumerate() {
        let replacement = auto(subject.clone()).level(Level::Read);
        grants.insert(replacement.clone());
        assert_eq!(grants.get(subject), Some(&replacement));
        let left: BTreeSet<_> = grants.iter().map(|grant| &grant.subject).collect();
        assert!(left.into_iter().eq(&subjects[index..]));

        grants.remove(subject);
        assert_eq!(grants.get(subject), None);
    }
}

#[test]
fn a_standing_rule_is_replaced_and_removed_by_its_id() {
    let other = Standing { id: "other".into(), ..standing(Some(bot()), true) };
    let mut grants = Grants::default();
    for rule in [standing(None, true), other.clone(), standing(Some(bot()), false)] {
        grants.insert_standing(rule);
    }
    assert!(grants.standing().eq([&other, &standing(Some(bot()), false)]));

    grants.remove_standing("rule");
    assert!(grants.standing().eq([&other]));
}
