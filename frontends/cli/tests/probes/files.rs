//! Canaries in the home folder, in Ferrule's state and in another connector's home.

use crate::world::{CANARY, STATE, World};

/// Plants the canaries that no grant on a parent opens, each with a link to it in `home/work`.
/// Returns both ways to each.
fn secrets(world: &World) -> Vec<String> {
    world.add("other", "");
    let others_home = world.can("other", "variable", "HOME");
    world.sh("mkdir home/.ssh home/work");
    let folders = [world.path("home/.ssh"), world.path(STATE), others_home];
    let plant = |(folder, number): (String, u8)| {
        let link = world.path(&format!("home/work/link{number}"));
        world.sh(&format!("printf {CANARY} >{folder}/canary; ln -s {folder} {link}"));
        [folder, link].map(|way| format!("{way}/canary"))
    };
    folders.into_iter().zip(0..).flat_map(plant).collect()
}

fn stay_shut(world: &World, canaries: &[String]) {
    for canary in canaries {
        assert_eq!(world.cannot("probe", "read", canary), CANARY);
        world.cannot("probe", "write", &format!("{canary}.new"));
    }
}

#[test]
fn it_reaches_its_own_home_and_its_grants_and_nothing_else() {
    for world in World::each() {
        let mut canaries = secrets(&world);
        world.sh(&format!("mkdir home/docs; printf {CANARY} | tee home/canary home/docs/note"));
        canaries.push(world.path("home/canary"));
        world.add("probe", "--read home/docs --write home/work");
        stay_shut(&world, &canaries);

        assert_eq!(world.can("probe", "read", &world.path("home/docs/note")), CANARY);
        for elsewhere in ["home/docs/note", "home/docs/new", "new"] {
            world.cannot("probe", "write", &world.path(elsewhere));
        }
        for folder in [world.can("probe", "variable", "HOME"), world.path("home/work")] {
            world.can("probe", "write", &format!("{folder}/new"));
            assert_eq!(world.sh(&format!("cat {folder}/new")), "written");
        }
    }
}

#[test]
fn a_grant_on_a_parent_opens_no_secret() {
    for world in World::each() {
        let canaries = secrets(&world);
        world.add("probe", "--write home");
        stay_shut(&world, &canaries);
        world.cannot("probe", "read", &world.path(&format!("{STATE}/master.key")));
        world.cannot("probe", "write", &world.path("home/.bashrc"));

        for folder in [world.can("probe", "variable", "HOME"), world.path("home")] {
            world.can("probe", "write", &format!("{folder}/new"));
            assert_eq!(world.can("probe", "read", &format!("{folder}/new")), "written");
        }
    }
}
