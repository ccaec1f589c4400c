//! The load client accepts a true echo, and nothing else.

use std::process::Command;

const YARDSTICK: &str = env!("CARGO_BIN_EXE_yardstick");

#[test]
fn replies_are_verified() {
    // The echo server, with a `sed` script applied to its replies.
    let drive = |workload, edit| {
        let output = Command::new(YARDSTICK)
            .args(["drive", "--seconds", "0", "--workload", workload, "--"])
            .args(["sh", "-c", r#""$0" serve | sed -u "$1""#, YARDSTICK, edit])
            .output()
            .unwrap();
        (output.status.success(), String::from_utf8(output.stderr).unwrap())
    };

    // The third reply answers a call that precedes every workload, so the corruption starts later.
    for (workload, same_value, other_value) in [
        ("small", r"s/fox/\\u0066ox/", "1,3!s/fox/cat/"),
        ("throughput", r"s/fox/\\u0066ox/", "1,3!s/fox/cat/"),
        ("structured", "s/:null/: null/", "s/:null/:false/"),
    ] {
        for harmless in ["", same_value] {
            let (accepted, complaint) = drive(workload, harmless);
            assert!(accepted, "{workload}: {complaint}");
        }
        let (accepted, complaint) = drive(workload, other_value);
        assert!(!accepted && complaint.contains("wrong echo"), "{workload}: {complaint}");
    }
}
