//! The hub that governs an agent's calls to MCP servers.
