//! The search indexes that a tenant keeps. Each is of exactly the tools that some caller sees, so
//! that no other tool has a part in a ranking.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use ferrule_catalog::ConnectorName;
use ferrule_catalog::search::{Document, Index};
use ferrule_grants::Pin;
use ferrule_wire::{Json, Object, ToolDefinition};
use parking_lot::Mutex;
use tokio::task::spawn_blocking;

use crate::limits;
use crate::run::sight::Seen;

/// The one that was last used comes first.
#[derive(Default)]
pub(in crate::run) struct Indexes(Mutex<VecDeque<Arc<Indexed>>>);

struct Indexed {
    tools: Vec<(ConnectorName, Pin, ToolDefinition)>,
    index: OnceLock<Index>,
}

impl Indexes {
    /// The places in `seen` of the tools that fit `query`, best first.
    pub(super) async fn rank(&self, seen: &[Seen<'_>], query: String) -> Vec<usize> {
        let indexed = self.of(seen);
        // Indexing thousands of tools would hold up the other calls on this thread.
        let ranked =
            spawn_blocking(move || indexed.index.get_or_init(|| indexed.build()).any(&query));
        ranked.await.unwrap_or_default()
    }

    fn of(&self, seen: &[Seen<'_>]) -> Arc<Indexed> {
        let keys = || seen.iter().map(|seen| (seen.entry.name(), &seen.tool.pin));
        let mut kept = self.0.lock();
        let place =
            kept.iter().position(|it| it.tools.iter().map(|(name, pin, _)| (name, pin)).eq(keys()));
        let indexed = place.and_then(|place| kept.remove(place)).unwrap_or_else(|| {
            let tools = seen
                .iter()
                .map(|Seen { entry, tool, .. }| (entry.name().clone(), tool.pin, tool.own.clone()));
            Arc::new(Indexed { tools: tools.collect(), index: OnceLock::new() })
        });
        kept.push_front(indexed.clone());
        kept.truncate(limits::INDEXES);
        indexed
    }
}

impl Indexed {
    fn build(&self) -> Index {
        let texts: Vec<_> = self
            .tools
            .iter()
            .map(|(.., tool)| (tool.title().unwrap_or_default(), text(tool)))
            .collect();
        Index::new(self.tools.iter().zip(&texts).map(|((connector, _, tool), (title, text))| {
            Document { names: vec![tool.name(), title], keywords: vec![connector.as_str()], text }
        }))
    }
}

/// Its description, and then what its schema says of each parameter.
fn text(tool: &ToolDefinition) -> String {
    let member = |json: &Json, key| Object::parse(json).ok()?.remove(key);
    let properties = member(tool.json(), "inputSchema").and_then(|it| member(&it, "properties"));
    let properties = properties.and_then(|it| Object::parse(&it).ok()).unwrap_or_default();
    let mut parts = Vec::from_iter(tool.description());
    for (name, schema) in properties.iter() {
        let schema = Object::parse(schema).unwrap_or_default();
        parts.push(name.to_owned());
        parts.extend(schema.field::<String>("description"));
        parts.extend(schema.field::<Vec<String>>("enum").unwrap_or_default());
    }
    parts.join(" ")
}
