//! The staff desk.

use std::collections::BTreeSet;
use std::time::Duration;

use ferrule_connector_core::Hub;
use ferrule_staff::{Desk, NewTask, NewToken, Page, Task, Token, ensure_desk};
use serde::{Deserialize, Serialize};

use super::Access::{Anyone, Operator};
use super::Secret;
use super::inbox::indented;
use crate::Fault;

operations! { |hub, _progress|
    /// Lists the desk's tasks.
    Tasks {} -> Vec<Task>, Anyone => Desk::of(hub).tasks()?;
    /// Describes one.
    GetTask { id: String } -> Task, Anyone => Desk::of(hub).task(&id)?;
    /// Gives some of them in brief, unless the desk has neither a task nor a connector.
    TaskPage { only_under_way: bool, skip: usize, take: usize } -> Option<DeskView>, Anyone =>
        view(hub, TaskPage { only_under_way, skip, take }).await?;
    /// Describes one, and gives its arguments as text, since a browser's parser would round long numbers.
    ShowTask { id: String } -> (String, Task), Anyone => {
        let task = Desk::of(hub).task(&id)?;
        (indented(&task.asked.params), task)
    };
    /// Puts one on the desk.
    DispatchTask { task: NewTask } -> Task, Operator => Desk::of(hub).dispatch(task).await?;
    /// Deletes one.
    CancelTask { id: String } -> (), Anyone => Desk::of(hub).cancel(&id).await?;
    /// Opens one that has ended again.
    RetryTask { id: String } -> Task, Operator => Desk::of(hub).retry(&id).await?;
    /// Waits until a staff connector lists a task that has not been seen. Closing the connection ends it.
    NextTasks { connector: String, seen: BTreeSet<String>, every: Duration } -> Vec<ferrule_staff::Waiting>, Operator =>
        ferrule_staff::next_tasks(hub, &connector, &seen, every).await?;

    /// Lists the desk's tokens.
    StaffTokens {} -> Vec<Token>, Anyone => Desk::of(hub).tokens()?;
    /// Issues one, and gives its secret.
    IssueStaffToken { terms: NewToken } -> (Token, Secret), Operator => {
        let (token, secret) = Desk::of(hub).issue(terms).await?;
        (token, Secret(secret))
    };
    /// Revokes one.
    RevokeStaffToken { id: String } -> (), Anyone => Desk::of(hub).revoke(&id).await?;
}

/// A desk that is in use.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DeskView {
    /// Its tasks.
    pub page: Page,
    /// Whether a connector lets agents reach it.
    pub has_connector: bool,
    /// Whether it has issued a token.
    pub has_token: bool,
}

async fn view(hub: &Hub, wanted: TaskPage) -> Result<Option<DeskView>, Fault> {
    let (desk, has_connector) =
        (Desk::of(hub), hub.connectors().iter().any(|it| ensure_desk(it).is_ok()));
    let has_token = !desk.tokens()?.is_empty();
    // Reading a full desk would hold up every call.
    let read = move || desk.page(wanted.only_under_way, wanted.skip, wanted.take);
    let read = tokio::task::spawn_blocking(read).await;
    let page = read.map_err(|error| Fault::new(error.to_string()))??;
    Ok((has_connector || page.all > 0).then_some(DeskView { page, has_connector, has_token }))
}
