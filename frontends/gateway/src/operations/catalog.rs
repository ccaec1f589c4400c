//! Finding servers, and connecting them.

use std::sync::Arc;

use ferrule_connector_core::catalog::snapshot::Diff;
use ferrule_connector_core::catalog::{Query, Snapshot};
use ferrule_connector_core::{ConnectorInfo, Listing, Offer, Setup, Shelves};

use super::Access::{Anyone, Operator};

operations! { |hub, _progress|
    /// Lists or searches the catalog. The path is the `PATH` in which to look for runners.
    SearchCatalog { query: Query, path: Option<String> } -> Shelves, Anyone => hub.browse(&query, path.as_deref()).await?;
    /// Describes one of its entries.
    GetListing { entry: String, path: Option<String> } -> Listing, Anyone => hub.listing(&entry, path.as_deref()).await?;
    /// Saves what an entry asks for, and connects it.
    ConnectEntry { entry: String, setup: Setup } -> ConnectorInfo, Operator => hub.connect_entry(&entry, setup).await?;
    /// Replaces the community band, unless it is a dry run, and says what changes.
    SetSnapshot { snapshot: Arc<Snapshot>, dry_run: bool } -> Diff, if dry_run { Anyone } else { Operator } => {
        let diff = hub.compare_snapshot(snapshot.clone()).await?;
        if !dry_run {
            hub.set_snapshot(snapshot).await?;
        }
        diff
    };
    /// Lists the cards by which agents have asked for connectors.
    Offers { path: Option<String> } -> Vec<(Arc<Offer>, Listing)>, Anyone => hub.offers(path.as_deref());
    /// Throws one away.
    DismissOffer { id: String } -> (), Anyone => hub.dismiss_offer(&id).await?;
}
