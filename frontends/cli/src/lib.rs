//! Use MCP servers safely: grants, a vault and an audit log between agents and their tools.
