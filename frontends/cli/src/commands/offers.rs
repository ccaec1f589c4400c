//! `ferrule offers`.

use std::sync::Arc;

use clap::Args;
use ferrule_connector_core::catalog::Readiness;
use ferrule_connector_core::{Listing, Offer};
use ferrule_gateway::operations;
use serde_json::json;

use super::catalog::connect_command;
use super::{Context, search_path};
use crate::args::describe;
use crate::error::Result;
use crate::ui::{self, row};

#[derive(Args)]
pub(crate) struct Offers {
    /// Throw this card away
    #[arg(long, value_name = "ID")]
    dismiss: Option<String>,
}

impl Offers {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        if let Some(id) = self.dismiss {
            cx.ask(&operations::DismissOffer { id: id.clone() })?;
            return cx
                .report(&json!({ "id": id, "dismissed": true }), || format!("Dismissed {id}."));
        }
        let cards = cx.ask(&operations::Offers { path: search_path() })?;
        let view = |(offer, listing): &(Arc<Offer>, Listing)| {
            let Offer { id, entry, reason, agent, run, asked, .. } = &**offer;
            json!({
                "id": id, "entry": entry, "reason": reason, "run": run, "asked": asked,
                "agent": agent.as_ref().map(|it| &it.name), "audience": agent.as_ref().map(|it| &it.audience),
                "verb": listing.verb_on_card(), "next_command": connect_command(&listing.entry),
            })
        };
        let text = |(offer, listing): &(Arc<Offer>, Listing)| {
            let (who, title) = (describe(offer.agent.as_ref()), ui::line(&listing.entry.title));
            let command = match listing.readiness {
                Readiness::Blocked(_) => format!("ferrule catalog show {}", ui::word(&offer.entry)),
                _ => connect_command(&listing.entry),
            };
            let rows = [row("It says", &offer.reason), row(listing.verb_on_card(), command)];
            format!("{}  {who} asks for {title}\n{}", offer.id, ui::table(rows))
        };
        let empty = "No agent is asking for a connector.";
        cx.report_each(&cards, view, || ui::joined(cards.iter().map(text), "\n\n", empty))
    }
}
