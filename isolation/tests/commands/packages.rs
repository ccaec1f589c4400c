//! Which commands are packages, and where the server's own arguments begin.

use ferrule_isolation::Package;

use crate::home::Home;

#[test]
fn npx_and_uvx_with_known_options_are_packages() {
    let home = Home::with("file");
    for line in [
        "npx server",
        "/opt/node/bin/npx -y --registry=http://r.test @scope/server@latest --unknown",
        "npx -p one --package=two -- server",
        "uvx --from git+https://git.test/a -w b --python=3.12 server",
        "uvx --from server python -m server",
        "uv tool run server",
    ] {
        assert!(home.needs(line).package, "{line}");
    }
}

#[test]
fn other_commands_are_not() {
    let home = Home::with("file");
    for line in [
        "npx",
        "npx -y",
        "npx -p",
        "npx --unknown server",
        "npx -c server",
        "uvx --with-editable . server",
        "uvx --with mcp python server.py",
        "uv run server",
        "node npx server",
    ] {
        assert!(Package::parse(&home.spec(line)).is_none(), "{line}");
    }
}

#[test]
fn what_is_for_the_installer_is_not_granted_to_the_server() {
    Home::with("source/ server/ notes/").grants(&[
        ("npx -y --registry http://r.test:1 server notes", "write ~/notes"),
        ("uvx --from ./source --index http://r.test:1 server http://api.test", "host api.test:80"),
    ]);
}

#[test]
fn a_projects_own_tool_is_not_downloaded() {
    let home = Home::with(
        "node_modules/.bin/stray app/package.json app/src/ app/node_modules/.bin/tool \
         app/node_modules/@scope/server/package.json",
    )
    .cd("app/src");
    for (line, is_own) in [
        ("npx tool", true),
        ("npx -y @scope/server", true),
        ("npx --no-install tool", true),
        ("npx tool@2", false),
        ("npx stray", false),
    ] {
        assert_eq!(home.needs(line).package, !is_own, "{line}");
        home.grants(&[(line, if is_own { "read ~/app" } else { "" })]);
    }
}
