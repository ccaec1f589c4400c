//! Fills a hub, and has `console.mjs` time each page of its console in Chromium.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::catalog::rows;
use crate::ferrule::Ferrule;

const ENTRIES: usize = 20_000;
const CONNECTORS: usize = 50;
const AGENTS: usize = 100;
/// Of each connector but the first, which has the second number.
const TOOLS: [usize; 2] = [20, 1000];
/// Of one more, which only the audiences have.
const MOST_TOOLS: usize = 10_000;
const AUDIENCES: [&str; 3] = ["personal", "team", "public"];
/// The calls that wait in the inbox.
const WAITING: usize = 30;

#[derive(Args)]
pub(crate) struct Options {
    /// How many connectors each agent has a grant of its own on.
    #[arg(long, default_value_t = 10)]
    shares: usize,
    /// How many times to open each page.
    #[arg(long, default_value_t = 9)]
    rounds: usize,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let program = env::current_exe()?.with_file_name("ferrule");
    let ferrule = Ferrule::new(&program)?;
    let outcome = fill(&ferrule, options.shares).and_then(|()| {
        let link = ferrule.json("console", "/url")?;
        let mut node = Command::new("node");
        node.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("console.mjs"));
        node.args([link.as_str().context("no link")?, &options.rounds.to_string()]);
        ensure!(node.status().context("cannot run node")?.success(), "the pages were not timed");
        Ok(())
    });
    outcome.and(ferrule.run("daemon stop").map(drop))
}

fn fill(ferrule: &Ferrule<'_>, shares: usize) -> Result<()> {
    // Some of the rows are left out.
    let names = ENTRIES * 5 / 4;
    fs::write(ferrule.working_folder().join("rows.json"), rows::generate(names, names)?)?;
    ferrule.run(&format!("catalog refresh --from rows.json --limit {ENTRIES}"))?;
    ensure!(ferrule.json("catalog search", "/3/size")? == ENTRIES, "the catalog is too small");

    let [few, many] = TOOLS;
    for connector in 0..CONNECTORS {
        let (echo, tools) = (env::current_exe()?, if connector == 0 { many } else { few });
        let echo = echo.display();
        ferrule
            .run(&format!("add server-{connector} --grant-all -- {echo} serve --tools {tools}"))?;
    }
    let echo = env::current_exe()?;
    ferrule.run(&format!(
        "add big --grant-all -- {} serve --non-ascii --tools {MOST_TOOLS}",
        echo.display()
    ))?;
    for (agent, audience) in (0..AGENTS).zip(AUDIENCES.iter().cycle()) {
        ferrule.run(&format!("agent add agent-{agent} --audience {audience}"))?;
        for connector in (agent * 7..).take(shares).map(|it| it % CONNECTORS) {
            ferrule
                .run(&format!("grant add server-{connector} --agent agent-{agent} --tools *"))?;
        }
    }
    for call in 0..WAITING {
        let asked =
            ferrule.run(&format!(r#"call server-1 echo {{"text":"{call}"}} --audience team"#));
        ensure!(asked.is_err(), "a call ran unasked");
    }
    Ok(())
}
