use std::time::{Duration, Instant};

use ferrule_catalog::credential::find;

/// Labels and texts, with each credential between `«` and `»`.
const CASES: &[(&str, &str)] = &[
    ("-c", "exec ./w --api-key «fake» --no-auth --port 80"),
    ("-c", "TOKEN=«hunter2hunter2» exec server"),
    ("-c", "TOKEN='«a b»' OTHER_TOKEN=$TOKEN exec server"),
    ("-c", "curl -u admin:«fake» -H 'Authorization: Bearer «fake»' h"),
    ("-e", "PASSWORD=«a b»"),
    ("-e", "THING=«Fake0Fake1Fake2Fake3Fake4»"),
    ("--user", "admin:«fake»"),
    ("--user", "1000:1000"),
    ("", "--env=TOKEN=«aa@rest»"),
    ("", "https://«FAKE123»@host/x ssh://git@host postgres://app@db https://alice@host"),
    ("", "https://app:«fake»@auth:8080/x?mail=a@b&token=«fake»"),
    ("DSN", "root:«fake»@tcp(localhost:3306)/db"),
    ("", "{'apiKey':'«x»'}"),
    ("", r#"{"auth":{"password":"«a\"b\\»","key":"Enter","token":null}}"#),
    ("", r#"{"body":"{\"token\":\"«a\\\"b»\",\"n\":1}"}"#),
    ("", r#"{"args":["--token","«fake»"],"text":"é\n«ghp_FAKEFAKEFAKEFAKEFAKE»"}"#),
    ("", r#"{"password":"«cut of»"#),
    ("", r#"{"url":"postgres://app:«cut»"#),
    ("API_KEY_2", "«fake»"),
    ("TOKEN_PROD", "«fake»"),
    ("AWS_SECRET_ACCESS_KEY_OLD", "«fake»"),
    ("VENDOR_KEY", "«fake0123456789»"),
    ("THING", "«Fake0Fake1Fake2Fake3Fake4»"),
    ("HOOK_URL", "https://hooks.example.com/«services/T000/B000/FAKEFAKE»"),
    ("", "https://example.com/api/webhooks/«1234/FAKEFAKEFAKE»?wait=true"),
    ("", "-----BEGIN RSA PRIVATE KEY-----\n«FAKE\nFAKE==»\n-----END RSA PRIVATE KEY-----"),
    ("", "-----BEGIN CERTIFICATE-----\nFAKE\n-----END CERTIFICATE-----"),
];

fn marked(label: &str, text: &str) -> String {
    let mut marked = text.to_owned();
    for range in find(label, text).into_iter().rev() {
        marked.insert(range.end, '»');
        marked.insert(range.start, '«');
    }
    marked
}

#[test]
fn credentials_are_found_and_nothing_around_them() {
    for (label, expected) in CASES {
        assert_eq!(marked(label, &expected.replace(['«', '»'], "")), *expected);
    }
}

#[test]
fn text_may_be_cut_anywhere() {
    for (label, text) in CASES {
        for (at, _) in text.char_indices() {
            let (cut, _) = text.split_at(at);
            assert!(find(label, cut).into_iter().all(|range| cut.get(range).is_some()));
        }
    }
}

#[test]
fn settings_are_not_credentials() {
    let settings = [
        ("REGION", "us-east-1"),
        ("TENANT", "123e4567-e89b-12d3-a456-426614174000"),
        ("REVISION", "0123456789abcdef0123456789abcdef01234567"),
        ("SHEET_ID", "Fake0Fake1Fake2Fake3Fake4"),
        ("STACK", "MyProjectName2024Production"),
        ("PWD", "/Users/Bob/Projects/app2"),
        ("SORT_KEY", "created_at"),
        ("PROJECT_KEY", "PLATFORM2024"),
        ("GROUP_KEY", "customer"),
        ("TOKEN_LIMIT", "4096"),
        ("AUTH_MODE", "oauth"),
        ("AUTH_STRATEGY", "oauth2"),
        ("TOKEN_URL", "https://example.com/token"),
        ("API_KEY_FILE", "key.txt"),
    ];
    for (name, value) in settings {
        assert_eq!(marked(name, value), value);
        assert_eq!(find("", &format!("{name}={value}")), []);
    }
}

#[test]
fn repetition_does_not_make_the_search_quadratic() {
    for unit in ["A=", "key=", "token=/", "-", "-u ", "://", "@tcp(", "\\", "\":", "-----BEGIN "] {
        let text = unit.repeat(128 * 1024 / unit.len());
        let start = Instant::now();
        find("", &text);
        assert!(start.elapsed() < Duration::from_secs(10), "{unit}");
    }
}
