//! The two states, each made as an operator would make it.

use std::time::Duration;
use std::{env, fs, iter};

use anyhow::{Context, Result, ensure};

use crate::catalog::rows;
use crate::drive;
use crate::ferrule::Ferrule;
use crate::workload::Workload;

/// A file in the working folder, with a line that serves as a secret or a passphrase.
pub(super) const INPUT: &str = "input";

pub(super) struct Size {
    /// Besides `big`. Each has 20 tools.
    connectors: usize,
    /// Of each of those.
    secrets: usize,
    /// Of `big`.
    tools: usize,
    /// Each has a grant of its own on two connectors.
    agents: usize,
    waiting: usize,
    registry_names: usize,
    audit_bytes: u64,
}

pub(super) const SMALL: Size = Size {
    connectors: 2,
    secrets: 1,
    tools: 20,
    agents: 1,
    waiting: 1,
    registry_names: 0,
    audit_bytes: 0,
};
pub(super) const LARGE: Size = Size {
    connectors: 50,
    secrets: 10,
    tools: 10_000,
    agents: 500,
    waiting: 30,
    registry_names: 25_000,
    audit_bytes: 64 << 20,
};

pub(super) fn fill(ferrule: &Ferrule<'_>, size: &Size) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut secret = || iter::repeat_with(|| random.alphanumeric()).take(40).collect::<String>();
    fs::write(ferrule.working_folder().join(INPUT), secret())?;
    let server = format!("{} serve --non-ascii --tools", env::current_exe()?.display());
    for number in 0..size.connectors {
        let variables: Vec<_> =
            (0..size.secrets).map(|key| format!("--env API_KEY_{key}={}", secret())).collect();
        ferrule.run(&format!(
            "add server-{number} --grant-all {} -- {server} 20",
            variables.join(" ")
        ))?;
    }
    ferrule.run("policy server-0 --audience personal --mode auto")?;
    while ferrule.audit_bytes()? < size.audit_bytes {
        let serve = ferrule.command("serve --audience personal --only server-0");
        drive::run(
            drive::Server::on_stdio(serve)?,
            Workload::Throughput,
            Duration::from_millis(250),
        )?
        .finish();
    }
    ferrule.run(&format!("add big --grant-all -- {server} {}", size.tools))?;
    for agent in 0..size.agents {
        ferrule.run(&format!("agent add agent-{agent} --audience team"))?;
        for connector in [agent, agent + 1].map(|it| it % size.connectors) {
            ferrule
                .run(&format!("grant add server-{connector} --agent agent-{agent} --tools *"))?;
        }
    }
    if size.registry_names > 0 {
        let rows = rows::generate(size.registry_names, size.registry_names)?;
        fs::write(ferrule.working_folder().join("rows.json"), rows)?;
        ferrule.run("catalog refresh --from rows.json --limit 20000")?;
    }
    (0..size.waiting).try_for_each(|call| ask(ferrule, &call.to_string()).map(drop))
}

/// Makes a call that needs approval, and gives the id of its question.
pub(super) fn ask(ferrule: &Ferrule<'_>, text: &str) -> Result<String> {
    let call = format!(r#"call server-1 echo {{"text":"{text}"}} --audience team"#);
    ensure!(ferrule.run(&call).is_err(), "a call ran unasked");
    let questions = ferrule.json("approvals", "")?;
    let mut questions = questions.as_array().into_iter().flatten();
    let asked = questions.find(|it| it.pointer("/arguments/text").is_some_and(|it| it == text));
    Ok(asked.and_then(|it| it.get("id")?.as_str()).context("no question waits")?.to_owned())
}
