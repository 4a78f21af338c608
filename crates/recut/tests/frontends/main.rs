//! The command line and the MCP server, driven from outside the binary.
#![cfg(feature = "write")]

mod agents;
mod architecture;
#[cfg(feature = "token-budgets")]
mod budgets;
mod build_settings;
mod characterize;
mod characterize_forms;
mod cli;
mod client;
mod copies;
mod detect;
mod false_passes;
mod folder_moves;
mod gates;
mod hard_files;
mod held_modules;
mod improve;
mod init;
mod interruptions;
mod mcp;
#[cfg(target_os = "linux")]
mod memory_cap;
mod moves;
mod planted;
mod project;
mod queries;
mod recovery;
mod rename;
mod runners;
mod settling;
mod stacks;
mod stale_tokens;
mod text_edits;
mod unattended;
mod undoing;
mod unseen_files;
mod verdicts;
mod verified_writes;
mod weavatrix;
