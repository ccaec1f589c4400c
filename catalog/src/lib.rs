//! Definitions of MCP connectors.
