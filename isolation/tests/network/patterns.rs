//! How host patterns are read and written.

use std::net::{Ipv4Addr, Ipv6Addr};

use ferrule_isolation::{HostPattern, PatternError};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

#[test]
fn a_pattern_is_shown_in_one_spelling() {
    for (written, shown) in [
        (" API.Example.COM. ", "api.example.com"),
        ("*.Example.com.:8443", "*.example.com:8443"),
        ("*:22", "*:22"),
        ("my_db:05432", "my_db:5432"),
        ("fd00:0::5", "[fd00::5]"),
        ("[FD00::5]:5432", "[fd00::5]:5432"),
        ("[::ffff:10.0.0.5]:80", "10.0.0.5:80"),
    ] {
        assert_eq!(written.parse::<HostPattern>().unwrap().to_string(), shown);
    }
}

#[test]
fn a_text_that_is_no_pattern_is_refused_with_its_reason() {
    let long = ["a"; 128].join(".");
    let hosts = [
        "",
        ".",
        ":80",
        "a..b",
        "-rf",
        "a b",
        "$(id)",
        "bücher.test",
        "127.1",
        "0x7f.1",
        "10.0.0.0X1",
        "10.0.0.256",
        "**",
        "*.",
        "*a.test",
        "a.*.test",
        "*.*.test",
        "*.10.0.0.5",
        "[a.test]",
        "a:1:2",
        &long,
    ];
    for (texts, error) in [
        (&["https://a.test", "a.test/", "me:pw@a.test", "10.0.0.0/8"][..], PatternError::Url),
        (&["a:", "a:0", "a:65536", "a:80-90", "a:+80", "a:*", "[::1]:x"], PatternError::Port),
        (&hosts, PatternError::Host),
    ] {
        for text in texts {
            assert_eq!(text.parse::<HostPattern>(), Err(error), "{text}");
        }
    }
}

#[test]
fn stored_patterns_are_checked_as_typed_ones_are() {
    let pattern: HostPattern = serde_json::from_str(r#""*.A.test:81""#).unwrap();
    assert_eq!(serde_json::to_string(&pattern).unwrap(), r#""*.a.test:81""#);
    assert!(serde_json::from_str::<HostPattern>(r#""a.test/""#).is_err());
}

fn hosts() -> impl Strategy<Value = String> {
    prop_oneof![
        r"(\*\.)?([a-zA-Z0-9][a-z0-9_-]{0,8}\.){0,3}[a-zA-Z]{1,6}\.?",
        Just("*".to_owned()),
        any::<u32>().prop_map(|bits| Ipv4Addr::from(bits).to_string()),
        any::<u128>().prop_map(|bits| format!("[{}]", Ipv6Addr::from(bits))),
    ]
}

proptest! {
    #![proptest_config(Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_pattern_reads_back_as_itself(host in hosts(), port in prop::option::of(1..=u16::MAX)) {
        let text = port.map_or(host.clone(), |port| format!("{host}:{port}"));
        let pattern: HostPattern = text.parse()?;
        prop_assert_eq!(pattern.to_string().parse(), Ok(pattern));
    }

    #[test]
    fn whatever_is_accepted_reads_back_and_is_plain(text in r"[a1f:.*\[\] _$é-]{0,8}") {
        if let Ok(pattern) = text.parse::<HostPattern>() {
            let shown = pattern.to_string();
            prop_assert!(!shown.contains([' ', '$', 'é']) && !shown.starts_with('-'));
            prop_assert_eq!(shown.parse(), Ok(pattern));
        }
    }
}
