//! The importer and the sandbox each have a list of other clients' files, and the two must agree.

use std::fs;

use ferrule_connector_core::isolation::{Access, Environment, Machine, Plan, Policy, SystemDisk};
use ferrule_registry_ingest::clients::{Client, Surroundings};

use crate::clients::MOVING;

#[test]
fn every_file_that_can_be_imported_is_hidden_under_a_granted_folder() {
    for moving in [&[], &MOVING[..]] {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        let place = |name: &&str| ((*name).to_owned(), top.join(name).display().to_string());
        let variables: Vec<_> = moving.iter().chain(&["HOME"]).map(place).collect();
        let project = top.join("project");
        let around = Surroundings::new(top.join("HOME"), &project).variables(variables.clone());
        let files: Vec<_> = Client::ALL.iter().flat_map(|client| client.files(&around)).collect();
        for file in &files {
            fs::create_dir_all(file.path.parent().unwrap()).unwrap();
            fs::write(&file.path, "").unwrap();
        }

        let shell = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        let mut policy = Policy::default();
        policy.protected.clone_from(Environment::inherit(shell).protected());
        policy.allow(&top, Access::Write).unwrap();
        policy.allow(&project, Access::Write).unwrap();
        let plan = Plan::new(&policy, &top.join("own"), &top, Machine::probe(), &SystemDisk);
        let plan = plan.unwrap();

        assert_eq!(plan.access(&project.join("notes"), &SystemDisk), Some(Access::Write));
        let open = files.iter().filter(|file| plan.access(&file.path, &SystemDisk).is_some());
        assert_eq!(open.map(|file| file.path.display().to_string()).collect::<Vec<_>>(), [""; 0]);
    }
}
