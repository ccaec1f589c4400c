//! Why a confined program may not start.

use std::env;

use ferrule_isolation::Access::{Read, Write};
use ferrule_isolation::{LaunchError, Launcher, PlanError, Shortfall, Spec};

use super::site::{FULL, NO_NAMESPACES, Site};

#[tokio::test]
async fn a_program_that_is_not_granted_is_named() {
    let program = env::current_exe().unwrap();
    for mut site in Site::each("") {
        let spec = |site: &Site| Spec {
            program: program.clone(),
            args: vec!["--list".into()],
            ..site.spec("")
        };
        let error = site.launcher().launch(&spec(&site)).await.unwrap_err();
        let words = format!("{} or its interpreter is missing from the sandbox", program.display());
        assert_eq!(error.to_string(), words);

        site.grant(&program, Read);
        site.launcher().launch(&spec(&site)).await.unwrap();
    }
}

#[tokio::test]
async fn each_shortfall_must_be_accepted() {
    let mut site = Site::new(NO_NAMESPACES, "");
    let expected = [Shortfall::Metadata, Shortfall::ProcessList, Shortfall::ProcessLimit];
    assert_eq!(site.launch("true").await.shortfalls, expected.into());

    site.policy.accepted.remove(&Shortfall::ProcessList);
    assert_eq!(
        site.launcher().launch(&site.spec("true")).await.unwrap_err().to_string(),
        "this machine cannot enforce all of its sandbox (it can see other processes' command lines)"
    );
}

#[tokio::test]
async fn a_home_that_the_program_has_swapped_for_a_link_is_refused() {
    let mut site = Site::new(FULL, "work/a keys/id");
    site.grant("work", Write).ok("ln -s ../keys work/home").await;
    let spec = Spec { home: site.root.join("work/home"), ..site.spec("true") };
    let error = site.launcher().launch(&spec).await.unwrap_err();
    assert!(matches!(error, LaunchError::Plan(PlanError::HomeBehindLink)), "{error:?}");
}
