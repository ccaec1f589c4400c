//! What an editor is shown of a grant, how it saves, and the edges of the graph.

use ferrule_connector_core::grants::Reason;
use ferrule_connector_core::{
    Agent, Approval, Audience, Clock, Error, Fate, GrantEdit, GridEdit, Identity, Pattern, Plan,
    Subject, Verdict, WithTools,
};

use crate::support::*;

fn editing(subject: impl Into<Subject>, steps: impl Into<Vec<GrantEdit>>) -> GridEdit {
    GridEdit { connector: FIXTURE.into(), subject: subject.into(), steps: steps.into() }
}

impl World {
    /// An edit as it is saved, with the revision that it starts from now.
    fn prepare(&self, edit: GridEdit) -> (GridEdit, String) {
        let revision = self.grid(&edit, &[], &WithTools::Always).unwrap().revision;
        (edit, revision)
    }

    async fn member(&self, name: &str, audience: Audience, teams: &[&'static str]) {
        let agent = Agent::new(name.to_owned(), audience);
        self.add_agent(teams.iter().fold(agent, |it, team| it.in_team(*team))).await.unwrap();
    }

    fn verdict(&self, agent: &'static str, tool: &str) -> Verdict {
        let identity = Identity::Registered(agent.into());
        self.explain(&identity, FIXTURE, tool).unwrap().explanation.decision
    }

    /// The effects of `plan`, with a `!` before each that widens.
    fn effects(&self, plan: &Plan) -> Vec<String> {
        let effects = self.preview(FIXTURE, plan).unwrap().effects.into_iter();
        effects.map(|it| format!("{}{}", if it.widens { "!" } else { "" }, it.text)).collect()
    }

    fn fate(&self, edit: &GridEdit, others: &[GridEdit], tool: &str) -> (Fate, String) {
        let grid = self.grid(edit, others, &WithTools::Always).unwrap();
        let cell = grid.rows().find(|it| it.tool.name == tool).unwrap().cell;
        (cell.fate, cell.because.clone())
    }

    fn badges(&self) -> Vec<(Subject, Vec<Reason>)> {
        let shares = self.shares().into_iter();
        shares.map(|share| (share.subject, share.badges.into_iter().collect())).collect()
    }
}

#[tokio::test]
async fn a_grid_brings_its_tools_again_only_once_they_have_changed() {
    let world = World::granting(auto(Audience::TEAM, &["b"])).await;
    let edit = editing(Audience::TEAM, []);
    let whole = world.grid(&edit, &[], &WithTools::Always).unwrap();
    let again = || world.grid(&edit, &[], &WithTools::Unless(whole.tools_id.clone())).unwrap();
    let lean = again();
    assert_eq!((lean.tools.len(), lean.cells.len(), &lean.cell_of), (0, 2, &whole.cell_of));

    world.describe_a("Changed.").await;
    assert_eq!(again().row(0).unwrap().tool.description.as_deref(), Some("Changed."));
    assert_ne!(again().revision, whole.revision);
}

#[tokio::test]
async fn a_grid_shows_unsaved_steps_and_changes_nothing_until_it_is_saved() {
    let world = World::granting(auto(Audience::TEAM, &["b"])).await;
    let run = world.run(Audience::TEAM);
    let steps = [allow("a"), GrantEdit::ToolMode("a".into(), Some(Approval::Ask))];
    let grid =
        world.grid(&editing(Audience::TEAM, steps.clone()), &[], &WithTools::Always).unwrap();
    let rows = grid.rows().filter(|row| row.cell.granted);
    let rows: Vec<_> = rows.map(|row| (&*row.tool.name, row.cell.explanation.decision)).collect();
    assert_eq!((grid.changed, rows), (true, vec![("a", Verdict::Ask), ("b", Verdict::Allow)]));
    assert_eq!(names(&run), ["mcp__fixture__b"]);

    world.save_grids(&[(editing(Audience::TEAM, steps), grid.revision)]).await.unwrap();
    assert_eq!(names(&run), ["mcp__fixture__a", "mcp__fixture__b"]);
}

#[tokio::test]
async fn a_change_made_elsewhere_stops_the_whole_save() {
    let world = World::granting(auto(Audience::TEAM, &["b"])).await;
    let both =
        || [Audience::PERSONAL, Audience::TEAM].map(|it| world.prepare(editing(it, [allow("a")])));
    let edits = both();
    world.edit(Audience::TEAM, GrantEdit::Mode(Approval::Ask)).await;
    let before = world.grants(FIXTURE).unwrap();
    assert!(matches!(world.save_grids(&edits).await, Err(Error::ChangedElsewhere { .. })));
    assert_eq!(world.grants(FIXTURE).unwrap(), before);

    // Saving would pin a description that nobody has seen.
    let edits = both();
    world.describe_a("Now it does something else.").await;
    assert!(matches!(world.save_grids(&edits).await, Err(Error::ChangedElsewhere { .. })));
    world.save_grids(&both()).await.unwrap();
}

#[tokio::test]
async fn steps_that_cancel_out_make_no_grant_and_accept_no_drift() {
    let world = World::granting(auto(Audience::TEAM, &["a"])).await;
    world.add_agent(bot()).await.unwrap();
    world.describe_a("Changed.").await;
    let off_and_on = [GrantEdit::Withdraw(Pattern::exact("a")), allow("a")];
    let edits = [Subject::agent("bot"), Audience::TEAM.into()]
        .map(|subject| world.prepare(editing(subject, off_and_on.clone())));
    let grid = world.grid(&edits[0].0, &[], &WithTools::Always).unwrap();
    assert_eq!((grid.changed, grid.decided_by), (false, Some(Audience::TEAM.into())));
    world.save_grids(&edits).await.unwrap();
    assert_eq!(world.badges(), [(Audience::TEAM.into(), vec![Reason::Drift])]);
}

#[tokio::test]
async fn badges_are_the_decision_s_and_the_owner_has_no_edge() {
    let clock = TestClock::new();
    let world = World::granting_with(team(Approval::Auto), |hub| hub.clock(clock.clone())).await;
    world.edit(Audience::TEAM, GrantEdit::Expires(Some(clock.now() + HOUR))).await;
    world.edit(Audience::PUBLIC, GrantEdit::Suspend).await;
    let [public, team] = [Audience::PUBLIC, Audience::TEAM].map(Subject::from);
    assert_eq!(world.badges(), [(public, vec![Reason::Suspended]), (team.clone(), vec![])]);
    assert_eq!(world.shares()[1].tools, world.connector(FIXTURE).unwrap().tools);
    clock.skip(2 * HOUR);
    assert_eq!((&world.badges()[1], world.shares()[1].tools), (&(team, vec![Reason::Expired]), 0));
}

#[tokio::test]
async fn stopping_a_share_never_leaves_an_agent_with_a_wider_grant() {
    let world = World::granting(team(Approval::Auto)).await;
    world.add_agent(bot()).await.unwrap();
    let (own, run) = (Subject::agent("bot"), world.run(bot()));
    world.grant(auto(own.clone(), &["a"])).await.unwrap();
    assert!(world.stop_sharing(FIXTURE, &own).await.unwrap());
    assert!(names(&run).is_empty());

    assert!(!world.stop_sharing(FIXTURE, &Audience::TEAM.into()).await.unwrap());
    assert_eq!(world.badges(), [(own, vec![Reason::Revoked])]);
}

#[tokio::test]
async fn stopping_a_share_keeps_its_denials_and_names_who_keeps_the_connector() {
    for denial in [
        GrantEdit::Deny(Pattern::exact("b")),
        GrantEdit::ToolMode("b".into(), Some(Approval::Deny)),
    ] {
        let world = World::granting(auto(Audience::TEAM, &["a"])).await;
        world.member("alice", Audience::TEAM, &[]).await;
        world.grant(auto(Subject::agent("alice"), &["a", "b"])).await.unwrap();
        world.edit(Audience::TEAM, denial).await;
        assert_eq!(
            world.effects(&Plan::StopSharing(Audience::TEAM.into())),
            ["audience team will lose a", "alice will keep a, by the grant for agent alice"]
        );
        assert!(world.stop_sharing(FIXTURE, &Audience::TEAM.into()).await.unwrap());
        assert_eq!(world.verdict("alice", "b"), Verdict::Deny);
        let removal = Plan::Remove(Audience::TEAM.into());
        assert_eq!(world.effects(&removal), ["!alice will gain b (allow)"]);
    }
}

#[tokio::test]
async fn a_stop_that_leaves_an_agent_to_a_laxer_team_says_so() {
    let world = World::granting(auto(Subject::team("ops"), &["a"])).await;
    world.member("carol", Audience::TEAM, &["eng", "ops"]).await;
    world.grant(auto(Subject::team("eng"), &["a"]).approval(Approval::Ask)).await.unwrap();
    assert_eq!(
        world.effects(&Plan::StopSharing(Subject::team("eng"))),
        ["!For carol, a will go from ask to allow", "carol will keep a, by the grant for team ops"]
    );
    assert_eq!(world.verdict("carol", "a"), Verdict::Ask);
}

#[tokio::test]
async fn a_grid_is_laid_out_with_the_unsaved_edits_of_other_subjects() {
    let denying = auto(Audience::TEAM, &["a"]).approval_for("a", Approval::Deny);
    let world = World::granting(denying).await;
    world.member("alice", Audience::TEAM, &[]).await;
    world.member("bob", Audience::TEAM, &[]).await;
    world.grant(auto(Subject::agent("alice"), &["a"])).await.unwrap();
    let asks = GrantEdit::ToolMode("a".into(), Some(Approval::Ask));
    let edits = [
        editing(Subject::agent("alice"), [allow("b")]),
        editing(Subject::agent("bob"), [GrantEdit::Mode(Approval::Propose)]),
        editing(Audience::TEAM, [asks, allow("b")]),
    ];
    assert_eq!(world.fate(&edits[0], &[], "a").0, Fate::Deny);
    assert_eq!(world.fate(&edits[0], &edits, "a").0, Fate::Allow);
    assert_eq!(world.fate(&edits[1], &edits, "b").0, Fate::Propose);
    let effects = world.effects(&Plan::Save(edits.to_vec()));
    assert!(effects.contains(&"!alice will gain a and b (allow)".to_owned()), "{effects:?}");

    world.save_grids(&edits.map(|edit| world.prepare(edit))).await.unwrap();
    let verdicts = [world.verdict("alice", "a"), world.verdict("bob", "b")];
    assert_eq!(verdicts, [Verdict::Allow, Verdict::Propose]);
}

#[tokio::test]
async fn a_team_s_grid_and_preview_are_those_of_its_members() {
    let world = World::granting(auto(Audience::TEAM, &["a", "b"])).await;
    world.member("bob", Audience::TEAM, &["eng"]).await;
    world.member("guest", Audience::PUBLIC, &["qa"]).await;
    let [eng, qa] = ["eng", "qa"].map(|team| editing(Subject::team(team), [allow("a")]));
    assert_eq!(
        world.effects(&Plan::Save(vec![eng.clone()])),
        ["bob will lose b", "For bob, a will go from allow to ask"]
    );
    let (fate, because) = world.fate(&editing(eng.subject, []), &[], "b");
    assert!(fate == Fate::Allow && because.ends_with("(the grant for audience team)"));
    assert_eq!(world.fate(&qa, &[], "a").0, Fate::Deny);
    world.member("tess", Audience::TEAM, &["qa"]).await;
    assert_eq!(world.fate(&qa, &[], "a").0, Fate::Varies);
}

#[tokio::test]
async fn an_untick_that_becomes_a_denial_names_whom_else_it_cuts_off() {
    let world = World::granting(team(Approval::Auto)).await;
    world.member("alice", Audience::TEAM, &[]).await;
    world.grant(auto(Subject::agent("alice"), &["a"])).await.unwrap();
    let untick = editing(Audience::TEAM, [GrantEdit::Withdraw(Pattern::exact("a"))]);
    let preview = world.grid(&untick, &[], &WithTools::Always).unwrap().preview;
    assert!(preview.reaches_further);
    assert_eq!(preview.effects[0].text, "alice and audience team will lose a");
    let (_, because) = world.fate(&editing(Subject::agent("alice"), []), &[untick], "a");
    assert!(because.ends_with("(the grant for audience team)"), "{because}");
}

#[tokio::test]
async fn a_preview_of_many_agents_stays_short() {
    let world = World::granting(auto(Audience::TEAM, &["a"])).await;
    for number in 0..50 {
        world.member(&format!("w{number:02}"), Audience::TEAM, &[]).await;
    }
    let effects = world.effects(&Plan::StopSharing(Audience::TEAM.into()));
    assert_eq!(effects, ["w00, w01, w02, w03 and 47 more will lose a"]);
}

#[tokio::test]
async fn a_rule_and_a_drift_are_not_called_denials() {
    let ruled = auto(Audience::TEAM, &["a"]).rule("a /path under /tmp".parse().unwrap());
    let world = World::granting(ruled).await;
    let summary =
        || world.grid(&editing(Audience::TEAM, []), &[], &WithTools::Always).unwrap().summary;
    assert_eq!(summary(), ["1 tool will depend on a rule for arguments."]);
    let freeing = Plan::Save(vec![editing(Audience::TEAM, [GrantEdit::ClearRules])]);
    assert_eq!(
        world.effects(&freeing),
        ["!For audience team, a will go from allow under a rule to allow"]
    );
    assert!(world.drifted().is_empty());
    world.describe_a("Changed.").await;
    assert_eq!(summary(), ["1 tool will be held for review."]);
    assert_eq!(world.drifted()[0].as_str(), FIXTURE);
}

#[tokio::test]
async fn an_agent_holds_what_its_most_specific_group_gives() {
    let world = World::granting(auto(Audience::TEAM, &["a"])).await;
    world.member("bob", Audience::TEAM, &["eng"]).await;
    world.grant(auto(Subject::team("eng"), &["a", "b"])).await.unwrap();
    let held = || {
        let it = world.holdings().remove(0);
        (it.through, it.tools, Vec::from_iter(it.badges))
    };
    world.edit(Audience::TEAM, GrantEdit::Suspend).await;
    assert_eq!(held(), (vec![Subject::team("eng")], 2, vec![]));
    world.edit(Audience::TEAM, GrantEdit::Resume).await;
    world.stop_sharing(FIXTURE, &Subject::team("eng")).await.unwrap();
    assert_eq!(held(), (vec![Subject::team("eng")], 0, vec![Reason::Revoked]));
}

#[tokio::test]
async fn a_preview_of_too_many_pairs_says_whom_it_has_not_checked() {
    let world = World::new().await;
    let tools: Vec<_> = (0..5000).map(|n| tool(&format!("t{n}"))).collect();
    world.add(world.fixture_offering(&tools.into())).await.unwrap();
    world.grant(auto(Subject::Everyone, &["t0"])).await.unwrap();
    for number in 0..51 {
        let name = format!("w{number}");
        world.member(&name, Audience::TEAM, &[]).await;
        world.grant(auto(Subject::agent(name.as_str()), &["t0"])).await.unwrap();
    }
    let denial = editing(Subject::Everyone, [GrantEdit::Deny(Pattern::exact("t0"))]);
    assert_says(&world.effects(&Plan::Save(vec![denial]))[0], "too many to check");
}
