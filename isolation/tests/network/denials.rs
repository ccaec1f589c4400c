//! What the host learns of connections that did not get through.

use ferrule_isolation::{Denial, Network};
use tokio::io::AsyncWriteExt;

use crate::outside::DOWN;
use crate::sandbox::{Sandbox, finish, patterns};
use crate::servers::Server;
use crate::wait::{read_line, soon};

#[tokio::test]
async fn a_denials_fix_lets_the_same_attempt_through() {
    let server = Server::polite();
    for (attempt, denied, fix) in [
        ("ask('New.test', 443)", "New.test NotListed", "New.test"),
        ("ask('api.test', 8443)", "api.test:8443 NotListed", "api.test:8443"),
        ("ask('a.cdn.test', 22)", "a.cdn.test:22 NotListed", "a.cdn.test:22"),
        ("ask('localhost', 5432)", "127.0.0.1:5432 NotListed", "localhost:5432"),
        ("ask('192.0.2.5', 5432)", "192.0.2.5:5432 NotListed", "192.0.2.5:5432"),
        ("ask('2001:db8::5', 443)", "[2001:db8::5]:443 NotListed", "[2001:db8::5]"),
        ("ask('lan.cdn.test', 80)", "lan.cdn.test:80 NotPublic", "lan.cdn.test"),
        ("ask('api.test', 443, hello('b.test'))", "b.test:443 OtherName", "b.test"),
    ] {
        let mut hosts = vec!["api.test", "*.cdn.test"];
        let mut sandbox = Sandbox::listing(&hosts, &server);
        sandbox.outside.point("lan.cdn.test", &["10.0.0.5"]);
        let before = sandbox.python(attempt).await;
        assert_ne!(before.lines, ["heard"], "{attempt}");
        assert_eq!(before.denied(), [denied]);
        assert_eq!(before.denials[0].fix().unwrap().to_string(), fix);

        hosts.push(fix);
        sandbox.network = Network::Listed(patterns(&hosts));
        let after = sandbox.python(attempt).await;
        assert_eq!(after.lines, ["heard"], "{attempt}");
        assert_eq!(after.denials, []);
    }
}

#[tokio::test]
async fn what_no_pattern_would_help_says_why_and_has_no_fix() {
    let server = Server::polite();
    let sandbox = Sandbox::new(Network::Public(Vec::new()), &server);
    sandbox.outside.point("down.test", &[DOWN]);
    sandbox.outside.point("gone.test", &[]);
    sandbox.outside.point("link.test", &["fe80::1"]);
    let outcome = sandbox.ask(&["down.test:443", "gone.test:443", "link.test:443"]).await;
    assert_eq!(outcome.lines, ["reset"; 3]);
    assert_eq!(
        outcome.denials.iter().map(Denial::to_string).collect::<Vec<_>>(),
        [
            "down.test:443: it could not be reached: connection refused",
            "gone.test:443: it could not be reached: no such name",
            "link.test:443: it leads to a link-local or metadata address",
        ]
    );
    assert!(outcome.denials.iter().all(|denial| denial.fix().is_none()));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_denial_can_be_taken_as_soon_as_the_program_has_felt_it() {
    let server = Server::polite();
    let sandbox = Sandbox::listing(&["api.test", "*.cdn.test:22"], &server);
    let code = "for line in sys.stdin: ask(*line.split())";
    let mut child = sandbox.start_python(code).await;
    let kinds =
        [("api.test 81", "api.test:81"), ("b.test 80", "b.test"), ("api.test 22", "api.test:22")];
    for (attempt, target) in kinds.iter().cycle().take(600) {
        child.stdin.write_all(format!("{attempt}\n").as_bytes()).await.unwrap();
        read_line(&mut child).await;
        assert_eq!(child.denials.take().iter().map(Denial::target).collect::<Vec<_>>(), [*target]);
    }
}

#[tokio::test]
async fn a_denial_wakes_whoever_waits_for_one() {
    let server = Server::polite();
    let sandbox = Sandbox::new(Network::None, &server);
    let child = sandbox.start_python("ask('127.0.0.1', 5432); sys.stdin.read()").await;
    soon(child.denials.changed()).await;
    assert_eq!(finish(child).await.denied(), ["127.0.0.1:5432 NotListed"]);
}

#[tokio::test]
async fn a_flood_leaves_a_few_denials_and_among_them_the_latest() {
    let server = Server::polite();
    let code = "
        for number in range(1, 2000):
            ask('127.0.0.1', number)
            ask(f'h{number}.test', 443)
        ask('last.test', 443)
        ask('api.test', 8443)";
    let outcome = Sandbox::listing(&["api.test:8443"], &server).python(code).await;
    assert_eq!(outcome.lines.last().unwrap(), "heard");
    assert_eq!(outcome.denials.len(), 64);
    assert!(outcome.denied().contains(&"last.test NotListed".to_owned()));
}
