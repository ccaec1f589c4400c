use ferrule_grants::*;

use crate::support::*;

fn ceiling(text: &str) -> Ceiling {
    text.parse().unwrap()
}

fn after(seconds: i64) -> Timestamp {
    NOW + SignedDuration::from_secs(seconds)
}

#[test]
fn a_window_opens_with_its_first_call_and_holds_just_so_many() {
    let charge = |usage, now| ceiling("2/1m").charge(usage, now);
    let first = charge(Usage::NONE, NOW).unwrap();
    let second = charge(first, after(30)).unwrap();
    assert_eq!(second, Usage { since: NOW, calls: 2 });
    assert_eq!(charge(second, after(59)), None);
    assert_eq!(charge(second, after(60)), Some(Usage { since: after(60), calls: 1 }));
    assert_eq!(charge(Usage { since: after(-1), calls: 0 }, NOW), Some(first));
}

#[test]
fn setting_the_clock_back_opens_no_window() {
    assert_eq!(ceiling("1/1m").charge(Usage { since: NOW, calls: 1 }, after(-3600)), None);
}

#[test]
fn a_ceiling_without_calls_or_time_allows_nothing() {
    for ceiling in [ceiling("0/1h"), Ceiling { calls: 5, window: SignedDuration::ZERO }] {
        assert_eq!(ceiling.charge(Usage::NONE, NOW), None);
    }
}

#[test]
fn a_ceiling_denies_when_its_usage_is_unknown() {
    assert_eq!(reason(&[auto(Subject::Everyone).ceiling(ceiling("9/1h"))]), Reason::RateLimit);
}

#[test]
fn a_ceiling_is_read_and_written() {
    for (text, written) in [("10/hour", "10/1h"), (" 3 / 90s ", "3/1m 30s"), ("1/7d", "1/168h")] {
        assert_eq!(ceiling(text).to_string(), written);
        assert_eq!(ceiling(written), ceiling(text));
    }
}

#[test]
fn a_malformed_ceiling_is_refused_with_its_position() {
    for (text, position) in [
        ("", 1),
        ("-1/1h", 1),
        ("4294967296/1h", 1),
        ("10", 3),
        ("10/", 4),
        ("10/0s", 4),
        ("10/-1h", 4),
        ("10/.5h", 4),
        ("100/ 1 month", 6),
    ] {
        let error = text.parse::<Ceiling>().unwrap_err().to_string();
        assert!(error.contains(&format!("at position {position};")), "{text}: {error}");
    }
}
