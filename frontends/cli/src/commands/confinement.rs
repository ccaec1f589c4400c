//! What confines a connector, as rows of a table.

use std::path::PathBuf;

use ferrule_connector_core::isolation::Machine;
use ferrule_connector_core::{ConnectorInfo, Isolation, MachineInfo, Network, SandboxInfo};

use crate::ui::{self, row};

/// Where a connector starts that was `added_in` a folder.
pub(super) fn folder_row(info: &ConnectorInfo, added_in: Option<&PathBuf>) -> Option<[String; 2]> {
    match &info.isolation {
        Isolation::Sandbox(sandbox) if sandbox.folder.is_none() => {
            Some(row("Folder", "its private home"))
        }
        _ => added_in.map(|folder| row("Folder", folder.display().to_string())),
    }
}

/// What confines a connector: what was asked, and then what is enforced.
pub(super) fn rows(info: &ConnectorInfo) -> Vec<[String; 2]> {
    let stranded = info.stranded.iter().map(|file| {
        row("Old data", format!("{}; it stays there, unused by this command", file.display()))
    });
    isolation_rows(info.name.as_str(), &info.isolation).into_iter().chain(stranded).collect()
}

fn isolation_rows(name: &str, isolation: &Isolation) -> Vec<[String; 2]> {
    let summary = match isolation {
        Isolation::Sandbox(sandbox) => return sandbox_rows(name, sandbox),
        Isolation::Container { engine } => {
            &format!("{engine} confines it, not Ferrule; its container stops with the connector")
        }
        Isolation::Off => {
            "no sandbox: it has its own environment and home, and can reach all that you can"
        }
        Isolation::Remote => return Vec::new(),
        Isolation::InProcess => "none: it runs inside the host",
    };
    vec![row("Isolation", summary)]
}

fn sandbox_rows(name: &str, sandbox: &SandboxInfo) -> Vec<[String; 2]> {
    let SandboxInfo { read, write, withheld, network, hosts, memory_mib, processes, .. } = sandbox;
    let mut rows: Vec<_> = sandbox.package.iter().map(|package| row("Package", package)).collect();
    rows.push(row("Isolation", "sandbox, with a private home and the system's folders to read"));
    rows.extend(read.iter().map(|path| row("Read", path.display().to_string())));
    rows.extend(write.iter().map(|path| row("Write", path.display().to_string())));
    rows.extend(
        sandbox.hidden.iter().flatten().map(|path| row("Hidden", path.display().to_string())),
    );
    rows.extend(withheld.iter().map(|path| {
        let path = path.to_string_lossy();
        row(
            "Not granted",
            format!("{path}; if it needs that: ferrule allow {name} --read {}", ui::word(&path)),
        )
    }));
    let meaning = match network {
        Network::None => "no host at all",
        Network::Listed => "only the listed hosts",
        Network::Public => "public hosts on ports 80 and 443, and those listed",
        Network::Open => "any host, this machine and private networks included",
    };
    rows.push(row("Network", format!("{network}: {meaning}")));
    rows.extend(hosts.iter().map(|host| row("Host", host.to_string())));
    rows.push(row(
        "Limits",
        format!("{memory_mib} MiB for each process, {processes} processes and threads"),
    ));
    rows.extend(enforcement(&sandbox.enforced));
    rows
}

pub(super) fn enforcement(
    MachineInfo { machine, shortfalls, accepted, .. }: &MachineInfo,
) -> Vec<[String; 2]> {
    let all =
        if shortfalls.is_empty() && *machine != Machine::Unsupported { "all, by " } else { "by " };
    let mut rows = vec![row("Enforced", format!("{all}{machine}"))];
    rows.extend(shortfalls.iter().map(|shortfall| row("Shortfall", shortfall.to_string())));
    if !shortfalls.is_empty() {
        let no = "no, so nothing starts with these. To accept: ferrule isolation --accept";
        rows.push(row("Accepted", if *accepted { "yes" } else { no }));
    }
    rows
}

/// The rows by which a connector's sandbox differs from what it was `before`, as a paragraph.
pub(super) fn difference(before: &ConnectorInfo, after: &ConnectorInfo) -> String {
    let (old, new) = (rows(before), rows(after));
    let only = |sign, these: &[[String; 2]], those: &[[String; 2]]| -> Vec<_> {
        let only = these.iter().filter(|row| !those.contains(row));
        only.map(|[label, value]| row(&format!("{sign} {label}"), value)).collect()
    };
    let changed = [only('-', &old, &new), only('+', &new, &old)].concat();
    if changed.is_empty() {
        return String::new();
    }
    format!(" Its sandbox follows:\n\n{}", ui::table(changed))
}
