//! Reads a server's tools, page by page.

use foldhash::HashSet;
use rmcp::model::ErrorCode;

use super::{Client, ClientError};
use crate::protocol::LIST_TOOLS;
use crate::{Json, MalformedTool, Object, ToolDefinition, limits};

/// What a server lists.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ToolList {
    /// The usable tools, in the server's order.
    pub tools: Vec<ToolDefinition>,
    /// The rest, and anything that a limit cut off.
    pub malformed: Vec<MalformedTool>,
}

impl Client {
    /// Lists the server's tools. One malformed tool costs only itself, and a server that does not
    /// know the method has none.
    pub async fn list_tools(&self) -> Result<ToolList, ClientError> {
        let mut list = ToolList::default();
        let (mut params, mut cursors, mut bytes) = (Object::default(), HashSet::default(), 0);
        // A server that ignores cursors sends a page again before its cursor is seen to repeat.
        let mut seen = HashSet::default();
        for _ in 0..limits::PAGES {
            let reply = self.connection.ask(LIST_TOOLS, params, &self.agreement.meta)?;
            let page = match reply.within(self.options.call_idle, self.options.call_total).await {
                Err(ClientError::Rpc(error)) if error.code() == ErrorCode::METHOD_NOT_FOUND => {
                    return Ok(list);
                }
                page => page?,
            };
            let tools = page.get("tools").and_then(|tools| tools.elements().ok());
            let tools =
                tools.ok_or_else(|| ClientError::Malformed("it has no array of tools".into()))?;
            for json in tools.filter(|json| seen.insert(json.clone())) {
                bytes += json.as_bytes().len();
                if list.tools.len() + list.malformed.len() == limits::TOOLS {
                    return Ok(list.cut_off(limits::TOOLS, "tools"));
                }
                if bytes > limits::TOOL_LIST_BYTES {
                    return Ok(list.cut_off(limits::TOOL_LIST_BYTES, "bytes"));
                }
                match ToolDefinition::parse(&json) {
                    Ok(tool) => list.tools.push(tool),
                    Err(malformed) => list.malformed.push(malformed),
                }
            }
            match page.field::<String>("nextCursor") {
                Some(cursor) if cursors.insert(cursor.clone()) => {
                    bytes += cursor.len();
                    params = Object::default().with("cursor", Json::string(&cursor));
                }
                _ => return Ok(list),
            }
        }
        Ok(list.cut_off(limits::PAGES, "pages"))
    }
}

impl ToolList {
    fn cut_off(mut self, limit: usize, unit: &str) -> Self {
        let reason = format!("the list goes on past the limit of {limit} {unit}");
        self.malformed.push(MalformedTool { name: None, reason });
        self
    }
}
