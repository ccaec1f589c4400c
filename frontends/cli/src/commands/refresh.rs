//! `ferrule catalog refresh`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use clap::Args;
use ferrule_connector_core::catalog::snapshot::{Diff, Snapshot};
use ferrule_connector_core::vault::disk;
use ferrule_gateway::Fault;
use ferrule_gateway::operations::SetSnapshot;
use ferrule_registry_ingest::registry::{
    self, Api, ClientBuilder, Ingested, LeftOut, Progress, Reason,
};
use serde_json::json;

use super::Context;
use crate::error::{Error, Result};
use crate::ui;

/// How many entries of each kind of change are shown to a person.
const SHOWN: usize = 10;

#[derive(Args)]
pub(crate) struct Refresh {
    /// A registry's URL, or a file with its rows, a server.json or a snapshot
    #[arg(long, value_name = "FILE|URL", default_value = registry::OFFICIAL)]
    from: PathBuf,
    /// Keep only the N most recently updated
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Write the snapshot to this file, and leave the catalog as it is
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Refresh {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        // Before the reading, which may take minutes.
        let replaced = self.output.as_deref().map(snapshot_at).transpose()?;
        let ingested = self.read()?;
        let (counts, kept) = (ingested.counts(), ingested.snapshot.as_entries().len());
        let Ingested { snapshot, rows, left_out, notes, .. } = ingested;
        let snapshot = Arc::new(snapshot);

        let dry_run = self.dry_run;
        let diff = match self.output.as_deref().zip(replaced) {
            _ if kept == 0 => None,
            Some((file, replaced)) => {
                if !dry_run {
                    disk::replace_file(file, snapshot.to_text().as_bytes())
                        .map_err(Error::doing(format!("write {}", file.display())))?;
                }
                Some(snapshot.diff(&replaced))
            }
            None => Some(cx.ask(&SetSnapshot { snapshot: snapshot.clone(), dry_run })?),
        };

        let digest = diff.is_some().then(|| snapshot.digest());
        let report = cx.json.then(|| {
            json!({
                "rows": rows, "kept": kept, "digest": digest, "saved": diff.is_some() && !dry_run,
                "counts": counts, "diff": diff, "left_out": left_out, "notes": notes,
            })
        });
        cx.report(&report, || {
            let reasons =
                counts.iter().map(|(why, count)| ["", why, &count.to_string()].map(String::from));
            let mut parts = vec![format!("Kept {kept} of {}.", ui::count(rows, "row"))];
            parts.extend((kept < rows).then(|| format!("Left out:\n{}", ui::table(reasons))));
            parts.extend(digest.map(|digest| format!("Digest: {digest}")));
            parts.extend(diff.as_ref().map(changes));
            parts.join("\n")
        })?;
        if diff.is_none() {
            return Err(nothing_kept(&left_out).into());
        }
        cx.hint(&match &self.output {
            _ if dry_run => "\nThis was a dry run: nothing was changed.".to_owned(),
            Some(file) => format!("\nWrote {}. The catalog is as it was.", file.display()),
            None => "\nNobody has checked these. To find one:\n  ferrule catalog search WORDS"
                .to_owned(),
        });
        Ok(())
    }

    fn read(&self) -> Result<Ingested> {
        let limit = self.limit.map(NonZeroUsize::get);
        match self.from.to_str().filter(|from| from.contains("://")) {
            Some(url) => fetch(url, limit),
            None => registry::ingest_file(&self.from, limit).map_err(|error| {
                let cause = format!("cannot read {}: {error}", self.from.display());
                let fix = match error {
                    registry::Error::Io(_) => {
                        "give `--from` a file, or a URL that starts with https://"
                    }
                    registry::Error::Snapshot(_) => {
                        "make it again with `ferrule catalog refresh --output FILE`"
                    }
                    _ => "nothing was changed; mend the file, or give `--from` another",
                };
                Fault::new(ui::line(&cause)).fix(fix).into()
            }),
        }
    }
}

fn fetch(url: &str, limit: Option<usize>) -> Result<Ingested> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(Error::doing("read the registry"))?;
    let spinner = ui::working("Reading the registry".to_owned());
    let show = |progress| {
        spinner.set_message(match progress {
            Progress::Read(rows) => format!("Reading the registry: {}", ui::count(rows, "row")),
            Progress::Retrying(wait) => format!("Reading the registry: trying again in {wait:.0?}"),
        });
    };
    let read = async { Api::new(url, ClientBuilder::new())?.ingest(limit, show).await };
    runtime.block_on(read).map_err(|error| {
        let fault = Fault::new(ui::line(&format!("cannot read the registry: {error}")));
        fault.fix("nothing was changed; try again, or give `--from` another URL or a file").into()
    })
}

/// What writing to `file` would replace. A damaged snapshot counts as an empty one.
fn snapshot_at(file: &Path) -> Result<Snapshot> {
    let text = match fs::metadata(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Snapshot::default()),
        Ok(metadata) if !metadata.is_file() => None,
        _ => fs::read_to_string(file).ok(),
    };
    let Some(text) = text.filter(|text| text.is_empty() || Snapshot::is_claimed_by(text)) else {
        let fault =
            Fault::new(format!("{} is not a snapshot, so it is not replaced", file.display()));
        return Err(fault.fix("give `--output` another file").into());
    };
    Ok(Snapshot::parse(&text).unwrap_or_default())
}

fn nothing_kept(left_out: &[LeftOut]) -> Fault {
    let is_telling =
        |it: &&LeftOut| !matches!(it.reason, Reason::Superseded(_) | Reason::Duplicate);
    let why = match left_out.iter().find(is_telling) {
        Some(LeftOut { row, reason, .. }) => format!("row {row} is left out since {reason}"),
        None => "there are no rows".to_owned(),
    };
    Fault::new(ui::line(&format!("nothing could be kept, so nothing was changed; {why}")))
        .fix("check what `--from` names; `--json` gives each row's reason")
}

fn changes(Diff { added, removed, changed, unchanged, .. }: &Diff) -> String {
    let mut lines = vec![format!(
        "{} added, {} removed, {} changed, {unchanged} unchanged.",
        added.len(),
        removed.len(),
        changed.len()
    )];
    let changed = changed.iter().map(ToString::to_string).collect();
    for (sign, items) in [('+', added), ('-', removed), ('~', &changed)] {
        lines.extend(items.iter().take(SHOWN).map(|item| format!("  {sign} {}", ui::line(item))));
        if items.len() > SHOWN {
            lines.push(format!("  {sign} and {} more, which `--json` lists", items.len() - SHOWN));
        }
    }
    lines.join("\n")
}
