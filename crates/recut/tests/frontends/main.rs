//! The command line and the MCP server, driven from outside the binary.
#![cfg(feature = "write")]

mod cli;
mod client;
mod interruptions;
mod mcp;
mod project;
