//! A plan as a profile for macOS's `sandbox-exec`, in which the last rule that fits decides.

use std::path::Path;

use super::disk::Kind;
use super::places::JOURNAL_SUFFIXES;
use super::{Egress, Plan};
use crate::Access;

const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-sem)
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.trustd.agent"))
(allow file-read-metadata)
(allow file-read* (literal "/"))
(allow file-read* file-write-data (subpath "/dev/fd"))"#;

const OPEN_NETWORK: &str = r#"(allow network-outbound (remote ip))
(allow network-bind network-inbound (local ip))
(allow network-outbound (literal "/private/var/run/mDNSResponder"))"#;

impl Plan {
    /// The plan as a Seatbelt profile. Host rules go through a proxy on loopback's `proxy_port`.
    ///
    /// No profile has ever been run on macOS.
    pub fn seatbelt_profile(&self, proxy_port: u16) -> String {
        let mut lines = vec![BASE.to_owned()];
        // A path sorts before all that is below it.
        for (path, place) in &self.files.places.all {
            let below = format!("(subpath {})", quoted(path));
            let is_narrower =
                place.access < path.parent().and_then(|up| self.files.places.access(up));
            lines.extend(is_narrower.then(|| format!("(deny file-read* file-write* {below})")));
            lines.extend(place.access.map(|access| match (place.kind, access) {
                (Some(Kind::Socket), _) => format!("(allow network-outbound {below})"),
                (_, Access::Read) => format!("(allow file-read* file-map-executable {below})"),
                (_, Access::Write) => {
                    format!("(allow file-read* file-map-executable file-write* {below})")
                }
            }));
        }
        lines.extend(
            self.fixed_folders()
                .map(|folder| format!("(deny file-write-unlink (literal {}))", quoted(folder))),
        );
        lines.extend(self.files.places.data_files.iter().map(|file| data_file(file)));
        match &self.egress {
            Egress::Closed | Egress::Gate(_) => {}
            Egress::Proxy(rules) => {
                lines.extend([proxy_port].into_iter().chain(rules.local_ports()).map(|port| {
                    format!("(allow network-outbound (remote tcp \"localhost:{port}\"))")
                }));
            }
            Egress::Open => lines.push(OPEN_NETWORK.to_owned()),
        }
        lines.join("\n") + "\n"
    }

    /// The writable folders that must not be renamed, since something narrower is below them.
    fn fixed_folders(&self) -> impl Iterator<Item = &Path> {
        let places = &self.files.places;
        let narrower = places.all.iter().filter(|(_, place)| place.access < Some(Access::Write));
        let above = narrower.flat_map(|(path, _)| path.ancestors().skip(1));
        let writable = above.filter(|folder| places.access(folder) == Some(Access::Write));
        writable.collect::<std::collections::BTreeSet<_>>().into_iter()
    }
}

fn data_file(file: &Path) -> String {
    let literal = |text: &str| -> String {
        let escape =
            |c: char| if r"\.+*?()|[]{}^$".contains(c) { format!("\\{c}") } else { c.into() };
        text.chars().map(escape).collect()
    };
    let suffixes = JOURNAL_SUFFIXES.map(literal).join("|");
    let pattern = format!(r"^{}({suffixes}|\.[^/]*\.tmp)?$", literal(&file.to_string_lossy()));
    format!("(allow file-read* file-write* (regex {}))", quoted(Path::new(&pattern)))
}

/// A string of the profile's Scheme.
fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', r"\\").replace('"', "\\\""))
}
