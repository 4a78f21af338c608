//! The command line and the MCP server, driven from outside the binary.

mod cli;
mod client;
mod interruptions;
mod mcp;
mod project;
