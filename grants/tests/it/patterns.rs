use ferrule_grants::{Pattern, PatternError, Selection};
use proptest::prelude::*;

fn pattern(text: &str) -> Pattern {
    text.parse().unwrap()
}

fn naive(pattern: &[u8], name: &[u8]) -> bool {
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

proptest! {
    #![proptest_config(crate::seeded(2000))]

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
}
