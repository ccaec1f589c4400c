//! Host patterns, and the hosts that they fit.

use crate::host::Host;
use crate::pattern::HostPattern;

/// `text` is a pattern and a host, with a space between them.
pub fn check(text: &str) {
    let (pattern, host) = text.split_once(' ').unwrap_or((text, text));
    let (pattern, host) = (pattern.parse::<HostPattern>().ok(), Host::parse(host));
    if let Some(pattern) = &pattern {
        assert_eq!(pattern.to_string().parse().as_ref(), Ok(pattern));
    }
    let Some(host) = host else { return };
    let shown = host.to_string();
    assert_eq!(Host::parse(&shown).as_ref(), Some(&host));
    assert!(shown.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:[]".contains(&byte)));
    // A proxy is given a name as it is, and must not find an address in it.
    if let (Host::Name(_), Ok(other_reading)) = (&host, url::Host::parse(&shown)) {
        assert_eq!(other_reading, url::Host::Domain(shown.to_ascii_lowercase()));
    }

    let Some(pattern) = pattern else { return };
    let (written, shown) = (pattern.to_string(), shown.to_ascii_lowercase());
    let hosts = pattern.port.and(written.rsplit_once(':')).map_or(&*written, |(hosts, _)| hosts);
    let is_here = |host| ["localhost", "127.0.0.1", "[::1]", "0.0.0.0", "[::]"].contains(&host);
    let fits = match hosts.strip_prefix('*') {
        Some("") => !is_here(&shown) && !shown.ends_with(".localhost"),
        Some(domain) => matches!(host, Host::Name(_)) && shown.ends_with(domain),
        None => hosts == shown || (is_here(hosts) && is_here(&shown)),
    };
    assert_eq!(pattern.fits(&host), fits);
}
