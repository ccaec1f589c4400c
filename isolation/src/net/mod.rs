//! Host rules: the only way out of a sandbox whose network is not open.
//!
//! ```text
//! program ── DNS ──────> names       one stand-in address for each allowed name
//!         ── TCP ──────> gate ─────> the checked address, or the operator's proxy
//!         ── refused ──> tripwire    says where it wanted to go
//! ```
//!
//! Without a network namespace, the gate is reached as an HTTP proxy instead: see `front`.

mod address;
mod denial;
mod dial;
mod front;
mod gate;
mod greeting;
mod host;
mod names;
mod passage;
mod pattern;
mod proxy;
mod relay;
mod request;
mod rules;
mod tripwire;
mod uplink;

pub use denial::{Denial, Denials, Refusal};
pub(crate) use front::Front;
pub(crate) use gate::{Gate, Posts};
pub(crate) use host::{Host, Url};
pub use pattern::{HostPattern, PatternError};
pub(crate) use proxy::{Proxies, is_proxy_variable};
pub(crate) use rules::Rules;
pub use uplink::{SystemUplink, Uplink};
