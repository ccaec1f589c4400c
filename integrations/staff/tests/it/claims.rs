//! Who gets a task, and for how long.

use std::collections::BTreeSet;
use std::time::Duration;

use ferrule_connector_core::{Agent, Audience};
use ferrule_staff::{NewTask, State, limits, next_tasks};
use ferrule_testkit::promptly;
use futures::future::join_all;
use serde_json::json;

use crate::office::{Clerk, Office, hello, refused};

#[tokio::test(flavor = "multi_thread")]
async fn of_agents_that_race_for_a_task_one_wins() {
    let office = Office::new().await;
    // The last shares the first one's connector, and so its token.
    let rivals = [office.staff("ann").await, office.staff("bob").await, office.clerk("bob", "ann")];
    for _ in 0..20 {
        let task = office.dispatch("echo").await;
        let claims = join_all(rivals.iter().map(|rival| rival.ack(&task))).await;
        assert_eq!(claims.iter().flatten().count(), 1, "{claims:?}");
        for (rival, claim) in rivals.iter().zip(claims) {
            assert_eq!(rival.tasks().await.contains(&task), claim.is_ok());
            let results =
                join_all([rival.submit(&task, hello()), rival.submit(&task, hello())]).await;
            assert_eq!(results.iter().flatten().count(), usize::from(claim.is_ok()), "{results:?}");
        }
    }
    assert_eq!(office.hub.questions().len(), 20);
}

#[tokio::test]
async fn agents_without_names_are_rivals_too() {
    let office = Office::new().await;
    office.staff("ann").await;
    let [first, second] = [(); 2]
        .map(|()| Clerk(office.hub.run(Agent::anonymous(Audience::TEAM)).only("ann").unwrap()));
    let task = office.dispatch("echo").await;
    first.ack(&task).await.unwrap();
    refused(second.submit(&task, hello()).await, "you do not hold");
    first.submit(&task, hello()).await.unwrap();
}

#[tokio::test]
async fn a_lapsed_lease_returns_the_task() {
    let office = Office::new().await;
    let (ann, bob, task) =
        (office.staff("ann").await, office.staff("bob").await, office.dispatch("echo").await);
    ann.ack(&task).await.unwrap();
    office.pass(limits::LEASE.saturating_sub(Duration::from_secs(1)));
    refused(ann.ack(&task).await, "you have claimed the task already");
    refused(bob.ack(&task).await, "the task is claimed");

    office.pass(Duration::from_secs(1));
    refused(ann.submit(&task, hello()).await, "your lease has lapsed");
    assert_eq!(bob.call("get_tasks", json!({})).await.unwrap()["data"][0]["retryCount"], 1);
    bob.ack(&task).await.unwrap();
    refused(
        ann.call("task_error", json!({ "taskId": task, "message": "Late" })).await,
        "you do not hold",
    );
    bob.submit(&task, hello()).await.unwrap();
}

#[tokio::test]
async fn a_task_expires_can_be_retried_and_is_forgotten_in_the_end() {
    let office = Office::new().await;
    let (ann, task) = (office.staff("ann").await, office.dispatch("echo").await);
    refused(office.desk.retry(&task).await, "the task is open");
    office.pass(limits::LIFETIME);
    assert!(ann.tasks().await.is_empty());
    refused(ann.ack(&task).await, "the task is expired");

    office.desk.retry(&task).await.unwrap();
    ann.ack(&task).await.unwrap();
    ann.call("task_error", json!({ "taskId": task, "message": "No such order" })).await.unwrap();
    let failed = office.desk.task(&task).unwrap();
    assert_eq!((failed.state, failed.said.as_deref()), (State::Failed, Some("No such order")));
    office.pass(limits::KEPT);
    assert!(office.desk.tasks().unwrap().is_empty());
}

#[tokio::test]
async fn a_task_for_one_agent_does_not_exist_for_another() {
    let office = Office::new().await;
    let (ann, bob) = (office.staff("ann").await, office.staff("bob").await);
    let mut new = NewTask::new("shop", "echo", "For Ann.");
    new.assignee = Some("ann".into());
    let task = office.desk.dispatch(new).await.unwrap().id;

    assert_eq!((ann.tasks().await, bob.tasks().await), (vec![task.clone()], vec![]));
    refused(bob.ack(&task).await, "there is no task");
    refused(bob.query("task.view", json!({ "taskId": task })).await, "there is no task");
    assert!(ferrule_staff::Desk::of(&office.hub.tenant("other")).tasks().unwrap().is_empty());
}

#[tokio::test]
async fn a_task_that_could_never_be_done_is_refused() {
    let office = Office::new().await;
    let with = |change: fn(&mut NewTask)| {
        let mut new = NewTask::new("shop", "echo", "Say hello.");
        change(&mut new);
        office.desk.dispatch(new)
    };
    refused(with(|it| it.tool = "ecko".into()).await, "did you mean `echo`");
    refused(with(|it| it.connector = "shoq".into()).await, "did you mean `shop`");
    refused(with(|it| it.assignee = Some("cat".into())).await, "no agent named");
    refused(with(|it| it.instructions = " ".into()).await, "give instructions");
    refused(with(|it| it.instructions = "x".repeat(limits::TEXT + 1)).await, "10000 characters");
    refused(
        with(|it| it.params = json!({ "a": "x".repeat(limits::PARAMS_BYTES) }).into()).await,
        "128 KiB",
    );
    refused(with(|it| it.params = "[]".parse().unwrap()).await, "must be a JSON object");
    refused(with(|it| it.params = r#"{"a":1,"a":2}"#.parse().unwrap()).await, "ambiguous");
    assert!(office.desk.tasks().unwrap().is_empty());
}

#[tokio::test]
async fn a_watcher_gets_each_turn_of_each_task_at_once() {
    let office = Office::new().await;
    let ann = office.staff("ann").await;
    let next = async |seen: &BTreeSet<String>| {
        let tasks = next_tasks(&office.hub, "ann", seen, Duration::from_hours(1));
        promptly("a task arrives", tasks)
            .await
            .unwrap()
            .into_iter()
            .map(|it| it.turn)
            .collect::<BTreeSet<_>>()
    };
    let (seen, first) =
        tokio::join!(async { next(&BTreeSet::new()).await }, office.dispatch("echo"));
    assert_eq!(seen, [format!("{first} 0")].into());

    ann.ack(&first).await.unwrap();
    office.pass(limits::LEASE);
    for _ in 0..limits::PAGE {
        office.dispatch("echo").await;
    }
    let all = next(&seen).await;
    assert!(all.len() == limits::PAGE + 1 && all.contains(&format!("{first} 1")));
    refused(next_tasks(&office.hub, "shop", &seen, Duration::ZERO).await, "is not a staff desk");
}

#[tokio::test]
async fn a_desk_holds_only_so_many_tasks_and_tokens() {
    let office = Office::new().await;
    let issue = || office.desk.issue(ferrule_staff::NewToken::staff("ann"));
    let (task, token) = (office.dispatch("echo").await, issue().await.unwrap().0.id);
    // Copies fill the desk in one commit.
    let copying = office.hub.edit_documents(|edit| {
        let documents = edit.documents().clone();
        for (id, limit) in [(&task, limits::TASKS), (&token, limits::TOKENS)] {
            let (key, value) = documents.under("").find(|(key, _)| key.ends_with(id)).unwrap();
            (1..limit).try_for_each(|copy| edit.put(&format!("{key}{copy}"), value, None))?;
        }
        Ok::<_, ferrule_connector_core::Error>(())
    });
    copying.await.unwrap();
    refused(office.desk.dispatch(NewTask::new("shop", "echo", "More.")).await, "10000 tasks");
    refused(issue().await, "1000 tokens");
}
