//! How a client of each era introduces itself, and what it is told.

use rmcp::model::{
    DiscoverResult, ErrorData, InitializeResult, ProtocolVersion, ServerCapabilities,
    ToolsCapability,
};

use crate::protocol::{CAPABILITIES, VERSION, identity};
use crate::{Era, Json, Object, RpcError};

/// The era of a request, from its own `_meta` or else from an earlier `initialize`.
pub(super) fn era_of(meta: &Object, initialized: bool) -> Result<Era, RpcError> {
    let Some(version) = meta.field::<ProtocolVersion>(VERSION) else {
        let cause = || {
            RpcError::invalid_params(format!("Send `initialize` first, or `{VERSION}` in `_meta`"))
        };
        return initialized.then_some(Era::Legacy).ok_or_else(cause);
    };
    if !ProtocolVersion::KNOWN_VERSIONS.contains(&version) {
        return Err(ErrorData::unsupported_protocol_version(
            version,
            ProtocolVersion::KNOWN_VERSIONS,
        )
        .into());
    }
    if version.has_initialize() {
        return Ok(Era::Legacy);
    }
    if !meta.get(CAPABILITIES).is_some_and(Json::is_object) {
        return Err(RpcError::invalid_params(format!("`_meta` needs `{CAPABILITIES}`")));
    }
    Ok(Era::Modern)
}

/// Agrees to the client's version if it is a known one, and otherwise offers the latest.
pub(super) fn initialize(params: &Object) -> Object {
    let version = params
        .field::<ProtocolVersion>("protocolVersion")
        .filter(|version| {
            ProtocolVersion::known_up_to(&ProtocolVersion::LATEST_WITH_INITIALIZE).contains(version)
        })
        .unwrap_or(ProtocolVersion::LATEST_WITH_INITIALIZE);
    Object::model(
        &InitializeResult::new(capabilities())
            .with_server_info(identity())
            .with_protocol_version(version),
    )
}

pub(super) fn discover() -> Object {
    let versions = ProtocolVersion::KNOWN_VERSIONS.to_vec();
    Object::model(&DiscoverResult::new(versions, capabilities()).with_server_info(identity()))
}

pub(super) fn capabilities() -> ServerCapabilities {
    let mut tools = ToolsCapability::default();
    tools.list_changed = Some(true);
    let mut capabilities = ServerCapabilities::default();
    capabilities.tools = Some(tools);
    capabilities
}
