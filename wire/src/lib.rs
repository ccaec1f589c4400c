//! MCP transports and lifecycle, with payloads kept as bytes.
