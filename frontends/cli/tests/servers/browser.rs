//! Playwright's server, with the system's Chromium.

use serde_json::json;

use crate::user::User;
use crate::web::{self, Reply};

/// These only keep Chromium from trying other hosts.
#[rustfmt::skip]
const QUIET: &[&str] = &[
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
];

/// Chromium's own sandbox needs namespaces of its own, which a confined program cannot make.
#[test]
fn playwright_opens_a_local_page_in_chromium() {
    let user = User::new();
    let site = web::serve(|_| Reply::page("Words on loopback"));
    user.write(
        "quiet.json",
        &json!({ "browser": { "launchOptions": { "args": QUIET } } }).to_string(),
    );
    let chromium = user.shell("command -v chromium");
    user.ok(&format!(
        "add browser --host {site} -- npx @playwright/mcp@latest --headless --no-sandbox \
         --config quiet.json --executable-path {chromium}"
    ));

    user.call("browser browser_navigate", &json!({ "url": format!("http://{site}/") }));
    let page = user.ok("call browser browser_snapshot");
    assert!(page.contains("Words on loopback"), "{page}");
}
