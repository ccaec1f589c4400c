use std::num::NonZeroU32;

use ferrule_catalog::{Definition, Error, Network, Sandbox};

fn on(network: Network) -> Sandbox {
    Sandbox::default().network(network)
}

fn host() -> Sandbox {
    Sandbox::default().host("a.example")
}

fn extended(mut sandbox: Sandbox, more: Sandbox) -> Sandbox {
    sandbox.extend(more);
    assert_eq!(sandbox.check(), Ok(()));
    sandbox
}

#[test]
fn unless_it_is_stated_the_network_is_the_listed_hosts_or_else_public() {
    let modes = [Sandbox::default(), host(), host().network(Network::Public)].map(|one| one.mode());
    assert_eq!(modes, [Network::Public, Network::Listed, Network::Public]);
}

#[test]
fn contradictions_are_refused() {
    let both = Sandbox::default().read("/a").write("/a");
    assert_eq!(both.check(), Err(Error::ReadAndWrite("/a".into())));
    for network in [Network::None, Network::Open] {
        assert_eq!(host().network(network).check(), Err(Error::HostsWith(network)));
    }
    assert_eq!(Sandbox::default().read("/a").write("/a/b").check(), Ok(()));
}

#[test]
fn only_a_confined_command_takes_options() {
    let unconfined = Definition::command("a", "sh", [""; 0]).unconfined();
    for draft in [unconfined, Definition::hosted("a")] {
        assert!(draft.clone().finish().is_ok());
        assert_eq!(draft.sandbox(host()).finish().unwrap_err(), Error::NoSandbox);
    }
}

#[test]
fn a_stored_command_that_says_nothing_of_a_sandbox_does_not_read_as_unconfined() {
    let (definition, _) = Definition::command("a", "sh", [""; 0]).finish().unwrap();
    let mut stored = serde_json::to_value(&definition).unwrap();
    assert_eq!(serde_json::from_value::<Definition>(stored.clone()).unwrap(), definition);

    stored["launch"]["command"].as_object_mut().unwrap().remove("sandbox").unwrap();
    assert!(serde_json::from_value::<Definition>(stored).is_err());
}

#[test]
fn an_added_host_changes_no_network_but_none() {
    let cases = [
        (Sandbox::default(), Network::Public, 1),
        (on(Network::Listed), Network::Listed, 1),
        (on(Network::None), Network::Listed, 1),
        (on(Network::Open), Network::Open, 0),
    ];
    for (before, mode, hosts) in cases {
        let after = extended(before, host());
        assert_eq!((after.mode(), after.hosts.len()), (mode, hosts));
    }
}

#[test]
fn a_network_with_no_list_drops_the_hosts() {
    for network in [Network::None, Network::Open] {
        assert_eq!(extended(host(), on(network)), on(network));
    }
}

#[test]
fn the_later_word_on_a_path_or_a_limit_holds_and_the_rest_is_kept() {
    let mut before = on(Network::None).read("/a").write("/b").read("/c");
    (before.memory_mib, before.processes) = (NonZeroU32::new(1), NonZeroU32::new(2));
    let mut more = Sandbox::default().write("/a").read("/b");
    more.processes = NonZeroU32::new(3);

    let mut expected = on(Network::None).write("/a").read("/b").read("/c");
    (expected.memory_mib, expected.processes) = (NonZeroU32::new(1), NonZeroU32::new(3));
    assert_eq!(extended(before, more), expected);
}
