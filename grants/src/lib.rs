//! One pure decision: may this agent use this tool.
