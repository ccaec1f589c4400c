//! The decision.

use crate::{
    Approval, Decision, Grant, Grants, Kind, Level, Outcome, Reason, Request, State, Target,
};

/// Proof that [`decide_grant`] allowed one use of one target. Nothing else can make or copy one.
#[derive(Debug)]
pub struct Permit<'a> {
    grant: &'a Grant,
    target: Target<'a>,
}

impl<'a> Permit<'a> {
    /// The connector that may be used.
    pub fn connector(&self) -> &'a str {
        &self.grant.connector
    }

    /// The sort of thing that may be used.
    pub fn kind(&self) -> Kind {
        self.target.kind
    }

    /// The server's own name for it.
    pub fn name(&self) -> &'a str {
        self.target.name
    }
}

/// Decides `request` against one connector's grants.
///
/// The most specific subject with a grant decides, with no fall-through. Among several teams, one
/// that grants the target is enough, and the strictest mode of those applies. An explicit denial
/// in any grant that covers the caller holds, whatever that grant's state.
pub fn decide_grant<'a>(grants: &'a Grants, request: &Request<'a>) -> Decision<'a> {
    let mut covering = grants.covering(request.caller);
    let Some(first) = covering.next() else {
        return Decision { outcome: Outcome::Deny, reason: Reason::NoGrant, grant: None };
    };
    let mut ruling = Ruling { reason: judge(first, request), grant: first };
    let mut veto = explicit_denial(first, &request.target);
    for grant in covering {
        if grant.subject.ranks_with(&first.subject) {
            ruling = ruling.or_teammate(Ruling { reason: judge(grant, request), grant });
        }
        if let Some(denial) = explicit_denial(grant, &request.target) {
            veto = Some(veto.map_or(denial, |veto| veto.or_earlier(denial)));
        }
    }
    let Ruling { reason, grant } = veto.map_or(ruling, |veto| ruling.or_earlier(veto));
    let outcome = match reason {
        Reason::ModeAuto | Reason::ReadOnly => {
            Outcome::Allow(Permit { grant, target: request.target })
        }
        Reason::ModeAsk => Outcome::Ask,
        Reason::ModePropose => Outcome::Propose,
        _ => Outcome::Deny,
    };
    Decision { outcome, reason, grant: Some(grant) }
}

/// What one grant says, and that grant.
#[derive(Clone, Copy)]
struct Ruling<'a> {
    reason: Reason,
    grant: &'a Grant,
}

impl Ruling<'_> {
    /// The rule that is tried first, which is also the stricter one.
    fn or_earlier(self, other: Self) -> Self {
        if other.reason < self.reason { other } else { self }
    }

    /// The stricter of two that grant; otherwise the one that came nearer to granting.
    fn or_teammate(self, other: Self) -> Self {
        if self.reason.denies() || other.reason.denies() {
            if other.reason > self.reason { other } else { self }
        } else {
            self.or_earlier(other)
        }
    }
}

/// The first rule of `grant` that settles `request`.
fn judge(grant: &Grant, request: &Request<'_>) -> Reason {
    let target = &request.target;
    match grant.state {
        State::Revoked => return Reason::Revoked,
        State::Suspended => return Reason::Suspended,
        State::Active => {}
    }
    if grant.has_expired(request.now) {
        return Reason::Expired;
    }
    if !grant.covers(target) {
        return Reason::OutOfScope;
    }
    if target.level > grant.level {
        return Reason::LevelTooLow;
    }
    match grant.mode_for(target).unwrap_or_else(|| request.caller.audience().default_approval()) {
        Approval::Deny => Reason::ModeDeny,
        Approval::Propose => Reason::ModePropose,
        Approval::AskWrites if target.level == Level::Read => Reason::ReadOnly,
        Approval::Ask | Approval::AskWrites => Reason::ModeAsk,
        Approval::Auto => Reason::ModeAuto,
    }
}

/// A denial that someone wrote into `grant`, unlike the `deny` that an audience has by default.
fn explicit_denial<'a>(grant: &'a Grant, target: &Target<'_>) -> Option<Ruling<'a>> {
    let reason = if grant.denies(target) {
        Reason::DeniedPattern
    } else if grant.mode_for(target) == Some(Approval::Deny) {
        Reason::ModeDeny
    } else {
        return None;
    };
    Some(Ruling { reason, grant })
}
