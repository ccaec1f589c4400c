//! Reads a server's lists, page by page.

use foldhash::{HashMap, HashSet};
use rmcp::model::ErrorCode;

use super::{Client, ClientError};
use crate::protocol::LIST_TOOLS;
use crate::{Era, Json, Listing, MalformedTool, Object, ToolDefinition, limits};

/// What a server lists.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ToolList {
    /// The usable tools, in the server's order.
    pub tools: Vec<ToolDefinition>,
    /// The rest, and anything that a limit cut off.
    pub malformed: Vec<MalformedTool>,
}

/// A list's entries, and the limit that cut it off if one did.
type Entries = (Vec<Json>, Option<(usize, &'static str)>);

impl Client {
    /// Lists the server's tools. One malformed tool costs only itself, and a server that does not
    /// know the method has none.
    pub async fn list_tools(&self) -> Result<ToolList, ClientError> {
        let (entries, cut) = self.pages(LIST_TOOLS, "tools").await?;
        let (mut list, mut mirrors) = (ToolList::default(), HashMap::default());
        let heeds_marks = self.connection.has_headers && self.era() == Era::Modern;
        for tool in entries.iter().map(ToolDefinition::parse) {
            match tool.as_ref().map(|tool| (tool, tool.mirrors())) {
                Ok((tool, Err(reason))) if heeds_marks => {
                    list.malformed.push(MalformedTool {
                        name: Some(tool.name().to_owned()),
                        reason: reason.to_owned(),
                    });
                }
                Ok((tool, marks)) => {
                    mirrors.extend(
                        marks
                            .ok()
                            .filter(|marks| !marks.is_empty())
                            .map(|marks| (tool.name().to_owned(), marks.to_vec())),
                    );
                    list.tools.push(tool.clone());
                }
                Err(malformed) => list.malformed.push(malformed.clone()),
            }
        }
        *self.mirrors.lock() = mirrors;
        list.malformed.extend(cut.map(|(limit, unit)| MalformedTool {
            name: None,
            reason: format!("the list goes on past the limit of {limit} {unit}"),
        }));
        Ok(list)
    }

    /// Reads another list, without the entries that are malformed or past a limit.
    pub async fn list(&self, listing: Listing) -> Result<Vec<Object>, ClientError> {
        if !self.offers(if listing == Listing::Prompts { "prompts" } else { "resources" }) {
            return Ok(Vec::new());
        }
        let (entries, _cut) = self.pages(listing.method(), listing.member()).await?;
        Ok(entries
            .iter()
            .filter(|entry| listing.accepts(entry))
            .filter_map(|entry| Object::parse(entry).ok())
            .collect())
    }

    async fn pages(&self, method: &'static str, member: &str) -> Result<Entries, ClientError> {
        let (mut entries, mut params, mut bytes) = (Vec::new(), Object::default(), 0);
        // A server that ignores cursors sends a page again before its cursor is seen to repeat.
        let (mut seen, mut cursors) = (HashSet::default(), HashSet::default());
        for _ in 0..limits::PAGES {
            let reply = self.connection.ask(method, params, &self.agreement.meta)?;
            let page = match reply.within(self.options.call_idle, self.options.call_total).await {
                Err(ClientError::Rpc(error)) if error.code() == ErrorCode::METHOD_NOT_FOUND => {
                    return Ok((entries, None));
                }
                page => page?,
            };
            let listed = page.get(member).and_then(|listed| listed.elements().ok());
            let listed = listed
                .ok_or_else(|| ClientError::Malformed(format!("it has no array of {member}")))?;
            // Copies, or one small entry would keep its whole page in memory.
            for json in listed.map(|json| json.detached()).filter(|json| seen.insert(json.clone()))
            {
                bytes += json.as_bytes().len();
                if entries.len() == limits::TOOLS {
                    return Ok((entries, Some((limits::TOOLS, "tools"))));
                }
                if bytes > limits::TOOL_LIST_BYTES {
                    return Ok((entries, Some((limits::TOOL_LIST_BYTES, "bytes"))));
                }
                entries.push(json);
            }
            match page.field::<String>("nextCursor") {
                Some(cursor) if cursors.insert(cursor.clone()) => {
                    bytes += cursor.len();
                    params = Object::default().with("cursor", Json::string(&cursor));
                }
                _ => return Ok((entries, None)),
            }
        }
        Ok((entries, Some((limits::PAGES, "pages"))))
    }
}
