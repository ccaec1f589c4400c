use ferrule_grants::{Pattern, PatternError, Selection};
use proptest::prelude::*;

use crate::support::seeded;

fn pattern(text: &str) -> Pattern {
    text.parse().unwrap()
}

pub(crate) fn naive(pattern: &[u8], name: &[u8]) -> bool {
    match pattern.split_first() {
        None => name.is_empty(),
        Some((b'*', rest)) => (0..=name.len()).any(|skip| naive(rest, &name[skip..])),
        Some((first, rest)) => name.first() == Some(first) && naive(rest, &name[1..]),
    }
}

#[test]
fn malformed_patterns_are_refused_with_their_position() {
    assert_eq!("".parse::<Pattern>(), Err(PatternError::Empty));
    assert_eq!("é\\".parse::<Pattern>(), Err(PatternError::DanglingEscape { position: 2 }));
    let error = "get_[ab]".parse::<Pattern>().unwrap_err();
    assert_eq!(error, PatternError::Reserved { found: '[', position: 5 });
}

#[test]
fn withdrawing_denies_only_what_a_wildcard_would_still_cover() {
    let mut selection = Selection::default();
    selection.allow(pattern("get_*"));
    selection.allow(pattern("put"));
    selection.withdraw(pattern("put"));
    assert!(!selection.covers("put") && selection.denied().is_empty());

    selection.withdraw(pattern("get_key"));
    assert!(selection.denies("get_key") && selection.covers("get_note"));
    selection.allow(pattern("get_key"));
    assert!(selection.covers("get_key"));

    selection.withdraw(Pattern::any());
    assert_eq!(selection, Selection::default());
}

fn denials_after(allowed: &str, withdrawn: &str) -> usize {
    let mut selection = Selection::default();
    selection.allow(pattern(allowed));
    selection.withdraw(pattern(withdrawn));
    selection.denied().len()
}

#[test]
fn withdrawing_a_wildcard_denies_it_only_if_it_overlaps_what_stays() {
    for (allowed, withdrawn) in [("e*", "pid*"), ("*_a", "*_b"), ("a*x", "a*y"), ("ab*", "a*")] {
        assert_eq!(denials_after(allowed, withdrawn), 0, "{allowed} less {withdrawn}");
    }
    for (allowed, withdrawn) in [("e*", "ed*"), ("e*", "*t"), ("ab*", "a*z"), ("*yz", "a*z")] {
        assert_eq!(denials_after(allowed, withdrawn), 1, "{allowed} less {withdrawn}");
    }
}

#[test]
fn withdrawing_tells_a_literal_star_from_a_wildcard() {
    assert_eq!(denials_after(r"a\**", r"a\**"), 0);
    assert_eq!(denials_after("a*", r"a\**"), 1);
    assert_eq!(denials_after("a*", "a\0*"), 1);
}

#[test]
fn a_selection_tells_its_names_from_its_wildcards() {
    let mut selection = Selection::default();
    selection.allow(pattern("get_*"));
    selection.allow(pattern("put"));
    selection.deny(pattern("drop"));
    selection.allow(Pattern::exact(""));
    assert_eq!(
        ["put", "drop", "get_a", ""].map(|name| selection.mentions(name)),
        [true, true, false, false]
    );

    selection.allow_nothing();
    assert_eq!((selection.allowed(), selection.denied()), ([].into(), [pattern("drop")].into()));
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn matching_agrees_with_backtracking(text in "[ab*]{1,6}", name in "[ab]{0,8}") {
        prop_assert_eq!(pattern(&text).matches(&name), naive(text.as_bytes(), name.as_bytes()));
    }

    #[test]
    fn any_name_survives_being_written_as_a_pattern(name in r"[a*?\\\[{é ]{1,8}") {
        let exact = Pattern::exact(&name);
        prop_assert_eq!(pattern(&exact.to_string()), exact);
    }

    #[test]
    fn nothing_withdrawn_stays_covered(
        allowed in prop::collection::vec("[ab*]{1,4}", 0..4),
        withdrawn in "[ab*]{1,4}",
        name in "[ab]{1,5}",
    ) {
        let mut selection = Selection::default();
        for text in &allowed {
            selection.allow(pattern(text));
        }
        let before = selection.covers(&name);
        selection.withdraw(pattern(&withdrawn));
        prop_assert_eq!(selection.covers(&name), before && !pattern(&withdrawn).matches(&name));
    }

    #[test]
    fn a_withdrawal_leaves_a_denial_only_where_it_needs_one(
        allowed in "[ab*]{1,3}",
        withdrawn in "[ab*]{1,3}",
    ) {
        // Long enough to hold the letters of both patterns, with one that neither has.
        let names = (0..4).fold(vec![String::new()], |shorter, _| {
            let longer = shorter.iter().flat_map(|name| ["a", "b", "c"].map(|c| name.clone() + c));
            longer.chain([String::new()]).collect()
        });
        let fitting = names.iter().filter(|name| naive(allowed.as_bytes(), name.as_bytes()));
        let (gone, kept): (Vec<_>, Vec<_>) =
            fitting.partition(|name| naive(withdrawn.as_bytes(), name.as_bytes()));
        let is_needed = !gone.is_empty() && !kept.is_empty();
        prop_assert_eq!(denials_after(&allowed, &withdrawn), usize::from(is_needed));
    }
}
