//! What people read and type.

use std::collections::BTreeSet;

use ferrule_grants::*;

use crate::manual;
use crate::support::*;

#[test]
fn each_reason_has_words_of_its_own() {
    let sentences: BTreeSet<_> = manual::order().iter().map(Reason::to_string).collect();
    assert_eq!(sentences.len(), manual::order().len());
}

#[test]
fn a_mode_is_read_as_it_is_written_in_any_case() {
    for mode in Approval::ALL {
        assert_eq!(mode.to_string().to_uppercase().parse(), Ok(*mode));
    }
    let error = "root".parse::<Level>().unwrap_err();
    assert_eq!(error.to_string(), "`root` is not one of: read, write, admin");
}

#[test]
fn subjects_pins_and_rules_are_shown_in_full() {
    assert_eq!(Subject::team("blue").to_string(), "team blue");
    assert_eq!(pinned(0, 0xab).tool.to_string(), format!("v1:{}", "ab".repeat(32)));
    assert_eq!("* /a = 1".parse::<ArgumentRule>().unwrap().to_string(), "* /a = 1");
}

#[test]
fn a_logged_request_shows_no_arguments() {
    let mut request = Request::new(Caller::Owner, edit(), NOW);
    request.arguments = br#"{"token": "hunter2"}"#;
    let logged = format!("{request:?}");
    assert!(logged.contains("edit") && !logged.contains("arguments"), "{logged}");
}
