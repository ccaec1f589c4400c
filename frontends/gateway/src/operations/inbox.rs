//! All that waits for a person, in the form in which it is shown.

use std::sync::Arc;

use ferrule_connector_core::grants::{Pin, Standing};
use ferrule_connector_core::wire::Canonical;
use ferrule_connector_core::{
    Answer, ConnectorName, Drift, Hub, Json, Listing, Offer, Question, QuestionState, RunInfo,
};
use ferrule_staff::{Brief, Desk};
use serde::{Deserialize, Serialize};

use super::Access::{self, Anyone, Operator};
use crate::{Fault, display};

operations! { |hub, _progress|
    /// Gives all that waits for a person.
    Inbox { path: Option<String> } -> Waiting, Anyone => waiting(hub, path.as_deref());
    /// Says what has drifted.
    Review { connector: String } -> Vec<Changed>, Anyone => changes(hub, &connector).await?;
    /// Accepts what was reviewed.
    Accept { connector: String, pins: Vec<Pin> } -> (), Operator => hub.accept(&connector, &pins).await?;
    /// Lists the approvals and proposals.
    Questions {} -> Vec<Arc<Question>>, Anyone => hub.questions();
    /// Answers one.
    Settle { id: String, answer: Answer } -> Arc<Question>, Access::to_give(answer) => hub.answer(&id, answer).await?;
    /// Lists the standing rules.
    StandingRules {} -> Vec<(ConnectorName, Standing)>, Anyone => hub.standing_rules();
    /// Removes one.
    RemoveStandingRule { id: String } -> (), Operator => hub.remove_standing_rule(&id).await?;
    /// Lists the open runs.
    Runs {} -> Vec<RunInfo>, Anyone => hub.runs();
    /// Resets one.
    ResetRun { id: String } -> (), Operator => hub.reset_run(&id).await?;
}

/// All that waits for a person.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Waiting {
    /// The unanswered approvals and proposals, oldest first.
    pub questions: Vec<Asked>,
    /// The connectors that agents have asked for.
    pub offers: Vec<Card>,
    /// The connectors that have something to review.
    pub drifted: Vec<ConnectorName>,
}

/// An approval or a proposal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Asked {
    /// The question.
    pub question: Arc<Question>,
    /// Its arguments as indented text, since a browser's parser would round long numbers.
    pub arguments: String,
    /// Why a person is needed, in words.
    pub because: String,
    /// See [`Question::approvals`].
    pub approvals: Vec<Answer>,
    /// The task that it is the result of.
    pub task: Option<Brief>,
}

/// An agent's request for a connector.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Card {
    /// The request.
    pub offer: Arc<Offer>,
    /// The catalog's entry.
    pub listing: Listing,
    /// What its button says.
    pub verb: String,
}

/// A drift, and the lines that differ.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Changed {
    /// The drift.
    #[serde(flatten)]
    pub drift: Drift,
    /// Lines that start with `-`, `+` or a space, with nothing left invisible.
    pub diff: String,
}

fn waiting(hub: &Hub, path: Option<&str>) -> Waiting {
    let pending = hub.questions().into_iter().filter(|it| it.state == QuestionState::Pending);
    let asked = |question: Arc<Question>| Asked {
        arguments: indented(&question.arguments),
        task: Desk::of(hub).answered_by(&question),
        because: question.because(),
        approvals: question.approvals(),
        question,
    };
    let card = |(offer, listing): (_, Listing)| Card {
        verb: listing.verb_on_card().into(),
        offer,
        listing,
    };
    Waiting {
        questions: pending.map(asked).collect(),
        offers: hub.offers(path).into_iter().map(card).collect(),
        drifted: hub.drifted(),
    }
}

pub(super) fn indented(arguments: &Json) -> String {
    Canonical::of(arguments).map_or_else(|_| arguments.to_string(), |it| format!("{it:#}"))
}

async fn changes(hub: &Hub, connector: &str) -> Result<Vec<Changed>, Fault> {
    let drifts = hub.review(connector)?.into_iter().map(|drift| Changed {
        diff: display::diff(drift.before.as_deref().unwrap_or_default(), &drift.after),
        drift,
    });
    // Comparing long texts would hold up every call.
    let compared = tokio::task::spawn_blocking(|| drifts.collect()).await;
    compared.map_err(|error| Fault::new(error.to_string()))
}
