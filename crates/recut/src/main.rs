//! The command line and the MCP server. Both derive from the tools declared in [`tools`].

mod allocator;
mod call;
mod cli;
mod mcp;
mod page;
mod reply;
mod request;
mod settling;
mod stop;
mod tool;
mod tools;
mod worker;

fn main() -> std::process::ExitCode {
    cli::main()
}
