//! Ferrule's own tools. They need no grant, are audited, reveal nothing that is not granted, and
//! are listed only where their feature is in use.

mod finding;
mod indexes;
mod proposal;
mod request;
mod search;

use std::fmt;

use ferrule_wire::{Call, Json, ToolDefinition, ToolResult};
use serde::de::DeserializeOwned;

pub(super) use self::indexes::Indexes;
pub(super) use self::proposal::proposals;
pub(super) use self::search::unknown;
use super::route::Action;
use super::sight::{Seen, Sight};
use super::trail::Trail;
use super::{CallError, Cause, Run, broker};
use crate::limits;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Builtin {
    Find,
    Describe,
    Call,
    Request,
    Outcome,
}

/// Why a builtin did not do as it was asked.
enum Refusal {
    /// What the model can correct.
    Misuse(String),
    Failed(CallError),
}

impl Run {
    /// The listed builtin of this name. It hides a connector's tool that has the same.
    pub(super) fn builtin(&self, name: &str) -> Option<Builtin> {
        let builtin = Builtin::ALL.into_iter().find(|builtin| builtin.name() == name)?;
        let snapshot = self.tenant().snapshot();
        let sight = self.sight(&snapshot)?;
        builtin.is_listed(sight, sight.tools()).then_some(builtin)
    }
}

impl Builtin {
    const ALL: [Self; 5] = [Self::Find, Self::Describe, Self::Call, Self::Request, Self::Outcome];

    /// Those that are listed for a caller that has `tools`.
    pub(super) fn listed(sight: Sight<'_>, tools: &[Seen<'_>]) -> Vec<ToolDefinition> {
        let listed = Self::ALL.into_iter().filter(|it| it.is_listed(sight, tools.iter().copied()));
        listed.filter_map(|builtin| builtin.definition(sight)).collect()
    }

    pub(super) async fn call(self, run: &Run, call: Call) -> Result<ToolResult, CallError> {
        match self {
            Self::Find => {
                self.audit(run, &call, async |sight| finding::find(sight, &call).await).await
            }
            Self::Describe => {
                self.audit(run, &call, async |sight| search::describe(sight, &call)).await
            }
            Self::Request => {
                self.audit(run, &call, async |sight| request::make(sight, &call).await).await
            }
            Self::Outcome => {
                self.audit(run, &call, async |sight| Ok(proposal::look_up(sight, &call))).await
            }
            // The inner call has the one record, and can reach no builtin.
            Self::Call => match search::unwrap(&call) {
                Ok((name, inner)) => {
                    Ok(broker::call(run, Action::TOOL, &name, inner, broker::Purpose::Use)
                        .await?
                        .result)
                }
                Err(refusal) => self.audit(run, &call, async |_| Err(refusal)).await,
            },
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Find => "ferrule_find_tools",
            Self::Describe => "ferrule_describe_tool",
            Self::Call => "ferrule_call_tool",
            Self::Request => "request_connector",
            Self::Outcome => "ferrule_proposal_outcome",
        }
    }

    fn is_listed<'a>(self, sight: Sight<'_>, mut tools: impl Iterator<Item = Seen<'a>>) -> bool {
        match self {
            Self::Find | Self::Describe | Self::Call => sight.run.searches,
            Self::Request => sight.may_request(),
            Self::Outcome => {
                proposals(sight.run, sight.snapshot).next().is_some()
                    || tools.any(|tool| tool.is_proposed)
            }
        }
    }

    fn definition(self, sight: Sight<'_>) -> Option<ToolDefinition> {
        let mut definition = match self {
            Self::Find => finding::definition(),
            Self::Describe => search::describe_definition(),
            Self::Call => search::call_definition(),
            Self::Request => request::definition(sight),
            Self::Outcome => proposal::definition(),
        };
        definition.as_object_mut()?.insert("name".to_owned(), self.name().into());
        ToolDefinition::parse(&Json::from(definition)).ok()
    }

    /// Gives `work` what the broker gives a connector's call: a record, and the leak guard.
    async fn audit(
        self,
        run: &Run,
        call: &Call,
        work: impl AsyncFnOnce(Sight<'_>) -> Result<ToolResult, Refusal>,
    ) -> Result<ToolResult, CallError> {
        let (guard, snapshot) = (run.tenant().leak_guard(), run.tenant().snapshot());
        let preview = guard.preview(call.arguments(), &guard.find(call.payloads()));
        let mut trail = Trail::new(run, preview);
        self.name().clone_into(&mut trail.record.tool);
        if let Err(error) = trail.check_readiness() {
            return trail.end(Err(error)).await;
        }
        let Some(sight) = run.sight(&snapshot) else {
            trail.record.reason = Cause::UnknownAgent;
            return trail.end(Err(CallError::UnknownTool(self.to_string()))).await;
        };
        trail.made_by(sight.caller);
        trail.record.reason = Cause::Builtin;
        let result = match work(sight).await {
            Ok(result) => run.publish().await.map(|()| guard.mask_result(result)),
            // It may quote its arguments, so it is masked before it is cut.
            Err(Refusal::Misuse(text)) => Ok(ToolResult::error(format!(
                "{:.1$}",
                guard.mask_text(&text),
                2 * limits::PREVIEW_BYTES
            ))),
            Err(Refusal::Failed(error)) => Err(error),
        };
        trail.end(result).await
    }
}

impl fmt::Display for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A builtin's arguments, which look like `example`. `T` refuses a key that is repeated or unknown.
fn arguments<T: DeserializeOwned>(call: &Call, example: &str) -> Result<T, Refusal> {
    call.arguments().decode().map_err(|error| {
        Refusal::Misuse(format!("Nothing was done. Give arguments like {example}: {error}."))
    })
}
