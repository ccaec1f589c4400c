//! Who the console lets in, and what it never gives out.
#![cfg(test)]

use std::collections::BTreeMap;
use std::time::Duration;

use ferrule_connector_core::{Definition, Hub};
use ferrule_console::Console;
use ferrule_gateway::operations::OpenConsole;
use ferrule_gateway::{ConsoleHost, Controller};
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, Response, StatusCode, Url};
use serde_json::{Value, json};
use tempfile::TempDir;

struct Site {
    hub: Hub,
    console: Console,
    _state: TempDir,
}

/// One that has followed a link.
struct Browser {
    link: Url,
    cookie: String,
    key: String,
}

fn client() -> Client {
    Client::builder().no_proxy().redirect(Policy::none()).build().unwrap()
}

async fn get(url: Url) -> Response {
    client().get(url).send().await.unwrap()
}

fn header(response: &Response, name: &str) -> String {
    response.headers()[name].to_str().unwrap().to_owned()
}

async fn skip(time: Duration) {
    tokio::time::pause();
    tokio::time::advance(time).await;
    tokio::time::resume();
}

impl Site {
    async fn new() -> Self {
        let state = TempDir::new().unwrap();
        let hub = Hub::builder(&state).open().await.unwrap();
        Self { hub, console: Console::default(), _state: state }
    }

    async fn link(&self) -> Url {
        let request = OpenConsole { port: None, shell: BTreeMap::new(), folder: None };
        let link = self.console.link(Controller::new(self.hub.clone()), request).await;
        link.unwrap().parse().unwrap()
    }

    async fn browser(&self) -> Browser {
        let link = self.link().await;
        let opened = get(link.clone()).await;
        let cookie = header(&opened, "set-cookie");
        assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite=Strict"), "{cookie}");
        let key = header(&opened, "location").replace("/#key=", "");
        Browser { link, cookie: cookie.split(';').next().unwrap().to_owned(), key }
    }
}

impl Browser {
    fn bare(&self, operation: &str) -> RequestBuilder {
        client().post(self.link.join(&format!("/api/{operation}")).unwrap()).body("{}")
    }

    fn request(&self, operation: &str) -> RequestBuilder {
        self.bare(operation).header("cookie", &self.cookie).header("ferrule-key", &self.key)
    }

    async fn ask(&self, operation: &str, input: Value) -> Value {
        let response = self.request(operation).body(input.to_string()).send().await.unwrap();
        serde_json::from_str(&response.text().await.unwrap()).unwrap()
    }
}

async fn status(request: RequestBuilder) -> StatusCode {
    request.send().await.unwrap().status()
}

#[tokio::test]
async fn a_link_works_once_and_not_for_long_and_a_session_ends() {
    let site = Site::new().await;
    let (browser, unused) = (site.browser().await, site.link().await);
    assert_eq!(get(browser.link.clone()).await.status(), StatusCode::GONE);
    skip(Duration::from_mins(6)).await;
    assert_eq!(get(unused).await.status(), StatusCode::GONE);
    assert_eq!(browser.ask("List", json!({})).await, json!({ "done": [] }));
    skip(Duration::from_hours(12)).await;
    assert_eq!(status(browser.request("List")).await, StatusCode::UNAUTHORIZED);
}

#[tokio::test]
async fn the_console_needs_its_cookie_and_its_key_from_its_own_origin() {
    let site = Site::new().await;
    let (browser, other) = (site.browser().await, site.browser().await);
    let with_cookie = || browser.bare("List").header("cookie", &browser.cookie);
    for request in [
        with_cookie(),
        with_cookie().header("ferrule-key", &other.key),
        browser.bare("List").header("ferrule-key", &browser.key),
        client().get(browser.link.join("/api/live").unwrap()).header("cookie", &browser.cookie),
    ] {
        assert_eq!(status(request).await, StatusCode::UNAUTHORIZED);
    }
    for (name, value) in
        [("origin", "http://127.0.0.1:1"), ("origin", "null"), ("host", "evil.example")]
    {
        assert_eq!(
            status(browser.request("List").header(name, value)).await,
            StatusCode::FORBIDDEN
        );
    }
    let own = browser.link.origin().ascii_serialization();
    assert_eq!(status(browser.request("List").header("origin", own)).await, StatusCode::OK);
}

#[tokio::test]
async fn every_answer_has_the_strict_policy() {
    let site = Site::new().await;
    let start = site.link().await;
    for (path, status) in [
        ("/connectors/a", 200),
        ("/static/app.js", 200),
        ("/static/none.js", 404),
        ("/api/live", 401),
    ] {
        let response = get(start.join(path).unwrap()).await;
        let policy = header(&response, "content-security-policy");
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
        assert_eq!(response.status().as_u16(), status, "{path}");
    }
}

#[tokio::test]
async fn no_secret_goes_to_the_browser() {
    let site = Site::new().await;
    let browser = site.browser().await;
    let secret = "correct-horse-battery";
    let script = "echo $API_KEY $0 >&2";
    let draft = Definition::command("db", "/bin/sh", ["-c", script, &format!("--token={secret}")]);
    site.hub.add(draft.env("API_KEY", secret)).await.unwrap_err();
    let db = json!({ "connector": "db" });
    let log = json!({ "filter": {}, "start": "latest", "limit": 100 });
    for (operation, input) in
        [("List", &db), ("Get", &db), ("Logs", &db), ("Enable", &db), ("ReadAudit", &log)]
    {
        let answer = browser.ask(operation, input.clone()).await.to_string();
        assert!(answer.contains("db") || answer.contains("***"), "{answer}");
        assert!(!answer.contains(secret), "{answer}");
    }

    let agent = json!({ "name": "bot", "audience": "team", "teams": [] });
    assert_eq!(browser.ask("AddAgent", agent).await, json!({ "done": null }));
    for operation in ["RotateToken", "IssueStaffToken", "Call", "KeyedDigest", "OpenConsole"] {
        let answer = browser.ask(operation, json!({ "name": "bot" })).await;
        assert_eq!(answer["failed"]["message"], "the console has no such operation");
    }
}

#[tokio::test]
async fn a_passphrase_holds_for_an_open_session_too() {
    let site = Site::new().await;
    let (browser, other) = (site.browser().await, site.browser().await);
    site.hub.lock(&"correct horse".into()).await.unwrap();
    let agent = json!({ "name": "bot", "audience": "team", "teams": [] });
    assert_eq!(browser.ask("AddAgent", agent.clone()).await["failed"]["locked"], true);
    browser.ask("Authorize", json!({ "passphrase": "correct horse" })).await;
    assert_eq!(other.ask("AddAgent", agent.clone()).await["failed"]["locked"], true);
    assert_eq!(browser.ask("AddAgent", agent).await, json!({ "done": null }));
}

#[tokio::test]
async fn a_request_s_size_and_the_number_of_sessions_are_bounded() {
    let site = Site::new().await;
    let browser = site.browser().await;
    let large = browser.request("List").body(" ".repeat((8 << 20) + 1));
    assert_eq!(status(large).await, StatusCode::PAYLOAD_TOO_LARGE);
    for _ in 0..64 {
        site.link().await;
    }
    assert_eq!(status(browser.request("List")).await, StatusCode::UNAUTHORIZED);
}
