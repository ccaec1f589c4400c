use ferrule_grants::ArgumentRule;
use serde_json::json;

/// Asserts that `rule` holds for just the cases in `kept`, once each is made into arguments.
#[track_caller]
fn sift(rule: &str, kept: &[&str], broken: &[&str], arguments: fn(&str) -> String) {
    let rule: ArgumentRule = rule.parse().unwrap();
    let cases = kept.iter().chain(broken).copied();
    let held: Vec<_> = cases.filter(|case| rule.holds(arguments(case).as_bytes())).collect();
    assert_eq!(held, kept, "{rule}");
}

#[track_caller]
fn check(rule: &str, kept: &[&str], broken: &[&str]) {
    sift(rule, kept, broken, str::to_owned);
}

#[track_caller]
fn values(test: &str, kept: &[&str], broken: &[&str]) {
    sift(&format!("* /v {test}"), kept, broken, |value| format!(r#"{{"v": {value} }}"#));
}

#[track_caller]
fn strings(test: &str, kept: &[&str], broken: &[&str]) {
    sift(&format!("* /v {test}"), kept, broken, |text| json!({ "v": text }).to_string());
}

#[test]
fn equals_compares_type_and_value() {
    values("equals main", &[r#""main""#, r#""m\u0061in""#], &[r#""Main""#, r#"["main"]"#, "null"]);
    values("= 1", &["1", "1.0", "10e-1", "0.1E+1"], &[r#""1""#, "true", "-1", "10"]);
    values(r#"== "1""#, &[r#""1""#], &["1"]);
    values("equals false", &["false"], &["true", "null", "0", r#""false""#]);
    values("equals null", &["null"], &["false", "{}"]);
    strings("equals 007", &["007"], &["7"]);
    strings("equals two words ", &["two words"], &["two"]);
}

#[test]
fn one_of_takes_a_list_or_an_array() {
    values("one-of api, web ,3", &[r#""api""#, r#""web""#, "3"], &[r#""api, web""#, r#""3""#]);
    values(r#"one-of ["a,b", null]"#, &[r#""a,b""#, "null"], &[r#""a""#]);
}

#[test]
fn glob_fits_whole_strings_that_do_not_climb() {
    strings("glob docs/*.md", &["docs/a.md", "docs/a/b.md"], &["docs/a.mdx", "docs/../a.md"]);
    strings(r#"glob " a*""#, &[" ab"], &["ab"]);
    values("glob *", &[r#""""#], &["1", "null", "[]"]);
}

#[test]
fn range_includes_its_ends() {
    values(
        "range -1.5..10",
        &["-1.5", "-1", "-0", "0.001", "1e1"],
        &["-1.51", "-2", "10.01", r#""5""#],
    );
    values("range 0..", &["0", "-0.0", "0e9", "1e999"], &["-1e-999", "null"]);
    values("range .. 0.05", &["-1e999", "0.049", "5e-2"], &["0.051", "0.5"]);
    values("range 5..5", &["5"], &["4", "6", "50", "0.5"]);
}

#[test]
fn long_numbers_are_compared_exactly() {
    values("equals 9007199254740993", &["9007199254740993"], &["9007199254740992"]);
    values("range ..100", &["99.99999999999999999999"], &["100.00000000000000000001"]);
    values("range 0..", &["1e9223372036854775807"], &["1e9223372036854775808"]);
}

#[test]
fn under_compares_whole_segments() {
    strings(
        "under /srv/docs/",
        &["/srv/docs", "/srv//docs/./a", "/srv/docs/a..b", "/srv/docs/..."],
        &["/srv", "/srv/docs2", "/SRV/docs", "srv/docs/a", ""],
    );
    strings("under docs", &["docs/a", "./docs"], &["/docs/a", "a/docs"]);
    strings("under /", &["/", "/etc"], &["etc"]);
    strings(r#"under "/my docs""#, &["/my docs/a"], &["/my"]);
    values("under /", &[], &["1", r#"["/a"]"#]);
}

#[test]
fn no_spelling_of_dot_dot_is_under_a_folder() {
    let climbing = [
        "/srv/..",
        "/srv/a/../b",
        r"/srv/a\..\..\etc",
        "/srv/%2E%2e/etc",
        "/srv/..%2Fetc",
        "/srv/..%5cetc",
        "/srv/.. /etc",
        "/srv/.\t./etc",
        "/srv/..?a",
        "/srv/..#a",
        "/srv/..\0a",
        "/srv/..%00a",
    ];
    strings("under /srv", &["/srv/100%"], &climbing);
}

#[test]
fn a_missing_value_fails() {
    let broken = ["{}", r#"{"a": {}}"#, r#"{"a": 1}"#, r#"{"a": {"B": 1}}"#, "[]", "null", ""];
    check("* /a/b equals 1", &[r#"{"b": 2, "a": {"b": 1}}"#], &broken);
}

#[test]
fn arguments_that_are_not_json_fail() {
    check("* /a equals 1", &[r#" {"a": 1} "#], &[r#"{"a": 1"#, r#"{"a": 1} {"a": 2}"#]);
}

#[test]
fn a_key_that_could_be_read_twice_fails() {
    let broken = [
        r#"{"ask": {"n": 1}, "ask": {"n": 1}}"#,
        r#"{"ask": {"n": 2, "n": 1}}"#,
        r#"{"ask": {"n": 1}, "\u0061sk": 2}"#,
        r#"{"ASK": 2, "ask": {"n": 1}}"#,
        r#"{"ask": {"n": 1}, "a\u017f\u212a": 2}"#,
    ];
    check("* /ask/n equals 1", &[r#"{"ask": {"n": 1}, "b": 1, "b": 2}"#], &broken);
}

#[test]
fn a_pointer_steps_through_arrays_and_escapes() {
    check(
        "* /a/* range 1..2",
        &[r#"{"a": [1, 2]}"#],
        &[r#"{"a": [1, 3]}"#, r#"{"a": []}"#, r#"{"a": 1}"#],
    );
    check("* /a/1 equals 2", &[r#"{"a": [1, 2]}"#, r#"{"a": {"1": 2}}"#], &[r#"{"a": [2]}"#]);
    check("* /a~1b/~01 equals 1", &[r#"{"a/b": {"~1": 1}}"#], &[r#"{"a/b": {"/": 1}}"#]);
    check(r#""my tool" "/a b" equals 1"#, &[r#"{"a b": 1}"#], &[r#"{"a": 1}"#]);
}

#[test]
fn a_pointer_has_at_most_sixteen_steps() {
    let parse = |steps| format!("* {} equals 1", "/a".repeat(steps)).parse::<ArgumentRule>();
    assert!(parse(16).is_ok());
    assert_eq!(parse(17).unwrap_err().position, 3);
}

#[test]
fn a_malformed_rule_is_refused_with_its_position() {
    // `^` marks the position, and is no part of the rule.
    for (marked, expected) in [
        ("^", "a pattern"),
        ("^/path under /srv", "a tool's name"),
        ("  ré^? /a equals 1", "no other wildcard"),
        ("é ^a equals 1", "a JSON pointer"),
        ("t /a~0^~2 equals 1", "`~0`"),
        ("t /a^", "equals, one-of"),
        ("t /a  ^is 1", "equals, one-of"),
        ("t /a equals^", "a word"),
        ("t /a equals ^\"open", "a word"),
        ("t /a equals ^'a'", "a word"),
        ("t /a equals ^{}", "a word"),
        ("t /a one-of a,^,b", "a word"),
        ("t /a one-of ^[]", "a JSON array"),
        ("t /a one-of ^[1, [2]]", "a JSON array"),
        ("t /a glob ab^\\", "a character after"),
        ("t /a glob \"ab^[c]\"", "no other wildcard"),
        ("t /a range ^5", "a range"),
        ("t /a range ^..", "a number on at least"),
        ("t /a range 1.. ^true", "a number"),
        ("t /a range ^01..2", "a number"),
        ("t /a range ^2..1", "the lower end"),
        ("t /a under^", "a folder"),
        ("t /a under ^.", "a folder"),
        ("t /a under ^~/docs", "a folder"),
        ("t /a under ^/srv/*", "a folder"),
        ("t /a under ^/srv/../etc", "a folder"),
    ] {
        let error = marked.replace('^', "").parse::<ArgumentRule>().unwrap_err();
        let position = marked.chars().position(|c| c == '^').unwrap() + 1;
        assert_eq!(error.position, position, "{marked}");
        assert!(error.expected.starts_with(expected), "{marked}: {error}");
    }
}

#[test]
fn a_decoy_for_an_argument_that_the_tool_does_not_take_fails() {
    use ferrule_grants::*;
    let grant = Grant::to(Subject::Owner).on("files").tools(["read"]).approval(Approval::Auto);
    let grants = Grants::from_iter([grant.rule("* /path under /pub".parse().unwrap())]);
    let reason = |parameter: &str| {
        let parameters = [parameter.to_owned()];
        let mut request =
            Request::new(Caller::Owner, Target::tool("read", Level::Read), Timestamp::MIN);
        request.target.parameters = Some(&parameters);
        request.arguments = br#"{"path": "/pub/a", "paths": ["/private/b"]}"#;
        decide_grant(&grants, &request).reason
    };
    assert_eq!([reason("path"), reason("paths")], [Reason::ModeAuto, Reason::ArgumentRule]);
}
