//! What each kind of machine makes of a policy.

use ferrule_isolation::Shortfall::{
    Files, HostRules, MemoryLimit, Metadata, ProcessLimit, ProcessList, ProtectedPaths, Truncation,
    Untested,
};
use ferrule_isolation::{Access, Kernel, Machine, Network, Plan, PlanError, Policy, Shortfall};

use super::disk::{HOME, Memory, kernel, linux, policy};

#[test]
fn each_reports_its_own_shortfalls() {
    let root = |own_pid_max| Machine::Linux(Kernel { root: true, own_pid_max, ..kernel(4, true) });
    let bare = |more: &[Shortfall]| [&[Metadata, ProcessList, ProcessLimit], more].concat();
    // The second list is added by host rules.
    for (machine, always, with_hosts) in [
        (linux(9, true), vec![], None),
        (linux(1, true), vec![], None),
        (root(true), vec![], None),
        (root(false), vec![ProcessLimit], None),
        (linux(0, true), vec![ProtectedPaths], None),
        (linux(4, false), bare(&[]), Some(HostRules)),
        (linux(3, false), bare(&[]), Some(Shortfall::Network)),
        (linux(2, false), bare(&[Truncation]), Some(Shortfall::Network)),
        (linux(0, false), bare(&[Files]), Some(Shortfall::Network)),
        (Machine::MacOs, vec![ProcessLimit, MemoryLimit, Untested], Some(HostRules)),
    ] {
        let public = Network::Public(Vec::new());
        for (network, more) in [(Network::None, None), (Network::Open, None), (public, with_hosts)]
        {
            let mut policy = Policy::default();
            policy.network = network;
            let expected = always.iter().copied().chain(more).collect();
            assert_eq!(
                *Memory::with(&[]).plan(&policy, machine).shortfalls(),
                expected,
                "{machine}"
            );
        }
    }
}

#[test]
fn a_socket_is_granted_only_where_the_others_can_be_kept_out() {
    let disk = Memory::with(&["/run/db="]);
    for (machine, network, is_granted) in [
        (linux(9, false), Network::Open, true),
        (linux(8, false), Network::None, false),
        (linux(4, true), Network::None, true),
        (linux(5, true), Network::Open, false),
        (linux(6, true), Network::Open, true),
    ] {
        let mut policy = policy(&[("/run/db", Access::Read)], &[]);
        policy.network = network;
        assert_eq!(disk.plan(&policy, machine).ignored().is_empty(), is_granted, "{machine}");
    }
}

#[test]
fn holding_a_machine_never_adds_to_it() {
    assert_eq!(linux(4, false).held_to(9, true), linux(4, false));
    assert_eq!(linux(9, true).held_to(4, false), linux(4, false));
}

#[test]
fn an_unsupported_one_has_no_plan() {
    let (home, disk) = (HOME.as_ref(), Memory::with(&[]));
    let planned = Plan::new(&Policy::default(), home, home, Machine::Unsupported, &disk);
    assert_eq!(planned.unwrap_err(), PlanError::Unsupported);
}

#[test]
fn too_many_hosts_have_no_plan() {
    let (home, disk, mut policy) = (HOME.as_ref(), Memory::with(&[]), Policy::default());
    let hosts = (0..=1024).map(|number| format!("h{number}.test:1").parse().unwrap());
    policy.network = Network::Listed(hosts.collect());
    let planned = Plan::new(&policy, home, home, linux(9, true), &disk);
    assert_eq!(planned.unwrap_err(), PlanError::TooManyHosts);
}
