//! When a person is needed, and what each answer settles.

use ferrule_grants::*;

use crate::support::*;

const PRIVATE: Reach = Reach { private_data: true, ..Reach::NONE };
const UNTRUSTED: Reach = Reach { untrusted_content: true, ..Reach::NONE };
const SENDS: Reach = Reach { sends_out: true, ..Reach::NONE };

fn in_mode(mode: Approval) -> Grants {
    [Subject::Owner, Subject::Everyone].map(|all| auto(all).approval(mode)).into_iter().collect()
}

fn exposed_to(targets: &[Target<'_>]) -> Exposure {
    let mut exposure = Exposure::default();
    for target in targets {
        exposure.absorb("notes", target);
    }
    exposure
}

fn is_guarded(earlier: &[Target<'_>], target: Target<'_>) -> bool {
    let (grants, agent, exposure) = (in_mode(Approval::Auto), bot(), exposed_to(earlier));
    let mut request = Request::new(Caller::Agent(&agent), target, NOW);
    request.exposure = &exposure;
    decide_grant(&grants, &request).reason == Reason::DataFlow
}

#[test]
fn the_guard_needs_private_data_untrusted_content_and_a_way_out() {
    let [private, untrusted, sends] =
        [PRIVATE, UNTRUSTED, SENDS].map(|reach| edit().reaching(reach));
    assert!(is_guarded(&[private, untrusted], sends));
    assert!(is_guarded(&[untrusted, private, private, untrusted], sends));
    assert!(!is_guarded(&[private, private], sends));
    assert!(!is_guarded(&[untrusted], sends));
    assert!(!is_guarded(&[private, untrusted], private));
}

#[test]
fn one_connector_is_spared_only_while_all_is_assumed() {
    assert!(!is_guarded(&[edit(), edit().reaching(SENDS)], edit()));
    assert!(is_guarded(&[edit()], edit().reaching(SENDS)));
    assert!(is_guarded(&[edit().reaching(PRIVATE), edit()], edit()));
    assert!(is_guarded(&[edit(), edit().reaching(UNTRUSTED)], edit()));
}

#[test]
fn the_owner_meets_no_red_line_and_no_guard() {
    let (grants, exposure) = (in_mode(Approval::Auto), exposed_to(&[edit().reaching(Reach::ALL)]));
    let mut request = Request::new(Caller::Owner, edit(), NOW);
    (request.exposure, request.target.red_line) = (&exposure, true);
    assert_eq!(decide_grant(&grants, &request).reason, Reason::ModeAuto);
}

#[test]
fn each_consent_answers_its_own_question() {
    let (grants, agent) = (in_mode(Approval::Ask), bot());
    let exposure = exposed_to(&[edit().reaching(Reach::ALL)]);
    for (call, tool, flow, expected) in [
        (None, true, false, Reason::DataFlow),
        (None, false, true, Reason::ModeAsk),
        (None, true, true, Reason::Approved),
        (Some(Reason::RedLine), false, false, Reason::Approved),
        (Some(Reason::DataFlow), false, false, Reason::Approved),
        (Some(Reason::ModeAsk), false, false, Reason::DataFlow),
        (Some(Reason::RateLimit), false, false, Reason::DataFlow),
    ] {
        let mut request = Request::new(Caller::Agent(&agent), edit(), NOW);
        (request.exposure, request.consent) = (&exposure, Consent { call, tool, flow });
        assert_eq!(decide_grant(&grants, &request).reason, expected, "{:?}", request.consent);
    }
}

/// Whether `rule` settles the call as an allowance, and whether it does as a denial.
fn settles(rule: &Standing, caller: Option<&Agent>, target: Target<'_>) -> [bool; 2] {
    [(true, Reason::StandingAllow), (false, Reason::StandingDeny)].map(|(allows, reason)| {
        let mut grants = in_mode(Approval::Ask);
        grants.insert_standing(Standing { allows, ..rule.clone() });
        let request = Request::new(caller.map_or(Caller::Owner, Caller::Agent), target, NOW);
        decide_grant(&grants, &request).reason == reason
    })
}

#[test]
fn a_standing_rule_is_for_one_caller() {
    let anonymous = |audience| Some(Agent::anonymous(audience));
    for (asked, caller, expected) in [
        (None, None, [true, true]),
        (None, anonymous(Audience::PERSONAL), [false, false]),
        (anonymous(Audience::PERSONAL), None, [false, false]),
        (anonymous(Audience::TEAM), anonymous(Audience::TEAM), [true, true]),
        (anonymous(Audience::TEAM), anonymous(Audience::PUBLIC), [false, false]),
        (Some(bot()), Some(Agent::new("bot", Audience::TEAM)), [true, true]),
        (Some(bot()), Some(Agent::new("bot", Audience::PUBLIC)), [false, true]),
        (Some(bot()), Some(Agent::new("other", Audience::TEAM)), [false, false]),
    ] {
        let rule = standing(asked, true);
        assert_eq!(settles(&rule, caller.as_ref(), edit()), expected, "{rule:?} for {caller:?}");
    }
}

#[test]
fn a_standing_rule_is_for_one_tool_until_it_expires() {
    let rule = || standing(None, true);
    let of = |rule| settles(&rule, None, edit());
    assert_eq!(of(Standing { tool: "read".into(), ..rule() }), [false, false]);
    assert_eq!(of(Standing { expires: NOW, ..rule() }), [false, false]);
    assert_eq!(of(Standing { pinned: Some(pinned(0, 0)), ..rule() }), [false, true]);
}
