//! One pure decision: may this caller use this tool?
//!
//! [`decide_grant`] reads a connector's [`Grants`] and a [`Request`], and names its [`Reason`]. It
//! does no I/O, reads no clock and cannot fail. Only an allowing decision holds a [`Permit`], so
//! code that takes one cannot be reached without a decision.
//!
//! ```
//! use ferrule_grants::*;
//!
//! let grants = Grants::from_iter([Grant::to(Audience::TEAM)
//!     .on("notes")
//!     .tools(["search"])
//!     .approval(Approval::Auto)]);
//! let agent = Agent::new("helper", Audience::TEAM);
//! let request = |tool| {
//!     Request::new(Caller::Agent(&agent), Target::tool(tool, Level::Read), Timestamp::UNIX_EPOCH)
//! };
//!
//! let decision = decide_grant(&grants, &request("search"));
//! assert!(matches!(decision.outcome, Outcome::Allow(permit) if permit.name() == "search"));
//! assert_eq!(decide_grant(&grants, &request("delete")).reason, Reason::OutOfScope);
//! ```

mod decide;
mod decision;
mod grant;
mod mode;
mod pattern;
mod request;
mod selection;
mod subject;
mod table;

pub use decide::{Permit, decide_grant};
pub use decision::{Decision, Outcome, Reason};
pub use grant::{Grant, GrantTo};
pub use jiff::Timestamp;
pub use mode::{Approval, Level, State, UnknownWord};
pub use pattern::{Pattern, PatternError};
pub use request::{Kind, Reach, Request, Target};
pub use selection::Selection;
pub use subject::{Agent, AgentName, Audience, Caller, Subject, TeamName};
pub use table::Grants;
