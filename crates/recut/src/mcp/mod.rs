//! `recut mcp`: the tools, served over standard input and output.

mod arguments;
mod catalogue;

use std::path::{Path, PathBuf};

use recut_model::{Progress, Refusal, Status};
use recut_workflow::{Gates, Session};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::oneshot;

use crate::call::Origin;
use crate::reply::Answer;
use crate::request::Request;
use crate::stop;
use crate::tool::Profile;
use crate::worker::{Job, Worker, internal_error};
use arguments::Format;

/// A request can hold a plan for thousands of files.
const MAX_MESSAGE_BYTES: usize = 256 << 20;

/// Serve the tools to a coding agent, over MCP on standard input and output
///
/// Previews always work. Apply and rollback need RECUT_ALLOW_SOURCE_EDITS=1 in the server's
/// environment.
#[derive(clap::Args)]
pub struct Options {
    /// The project's root [default: the repository around the current folder]
    dir: Option<PathBuf>,
    /// Which tools to offer
    #[arg(long, value_enum, default_value_t)]
    profile: Profile,
}

/// Serves until standard input closes or a signal comes. Returns the exit status.
pub fn serve(directory: Option<&Path>, options: Options) -> Result<u8, Refusal> {
    let mut gates = Gates::from_environment();
    // Recovery writes too, and this profile promises that nothing does.
    gates.write &= options.profile != Profile::Read;
    let session = match (directory, options.dir) {
        (None, None) => Session::discover(Path::new("."), gates),
        (Some(root), None) => Session::open(root, gates),
        (base, Some(root)) => Session::open(&base.unwrap_or(Path::new("")).join(root), gates),
    }?;
    let failed = |error: std::io::Error| internal_error(&error.to_string());
    let (worker, ended) = Worker::start(session).map_err(failed)?;
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().build().map_err(failed)?;
    stop::listen();
    let server = Server {
        profile: options.profile,
        allows_commands: gates.commands,
        worker,
    };
    let status = runtime.block_on(async {
        tokio::select! {
            served = server.run() => served.map(|()| 0),
            status = signalled() => Ok(status),
        }
    });
    // The thread that reads standard input may block for ever.
    runtime.shutdown_background();
    recut_workflow::end_writes();
    ended.wait(stop::GRACE);
    status
}

async fn signalled() -> u8 {
    loop {
        match stop::requested() {
            Some(status) => return status,
            None => tokio::time::sleep(stop::POLL).await,
        }
    }
}

struct Server {
    profile: Profile,
    allows_commands: bool,
    worker: Worker,
}

impl Server {
    async fn run(self) -> Result<(), Refusal> {
        let (input, output) = rmcp::transport::stdio();
        let transport = AsyncRwTransport::new_server(input, output);
        match self
            .serve(transport.with_max_line_length(MAX_MESSAGE_BYTES))
            .await
        {
            Ok(running) => match running.waiting().await {
                Ok(_) => Ok(()),
                Err(error) => Err(internal_error(&error.to_string())),
            },
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Refusal::new(
                Status::Blocked,
                format!("the MCP handshake failed: {error}"),
                "Start `recut mcp` from an MCP client.",
            )),
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("recut", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(catalogue::list(
            self.profile,
            self.allows_commands,
        )))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (declared, tool) = catalogue::find(&request.name, self.profile)
            .map_err(|reason| ErrorData::invalid_params(reason, None))?;
        let given = request.arguments.unwrap_or_default();
        let format = Format::asked(&given);
        let (sender, result) = oneshot::channel();
        self.worker.submit(Job {
            effect: declared.effect,
            repeatable: Request::over_mcp(declared, tool.name, &given),
            request: arguments::parse(declared.effect, tool, given),
            origin: Origin::Mcp,
            progress: Box::new(Cancellation(context)),
            deliver: Box::new(move |answer| _ = sender.send(render(&answer, format))),
        });
        let lost = |_| ErrorData::internal_error("the call ended without an answer", None);
        Ok(result.await.map_err(lost)?.into())
    }
}

fn render(answer: &Answer, format: Format) -> CallToolResult {
    let mut result = match format {
        Format::Json => CallToolResult::structured(answer.json()),
        Format::Text => {
            CallToolResult::success(vec![ContentBlock::text(answer.text(None).trim_end())])
        }
    };
    result.is_error = Some(answer.is_error());
    result
}

struct Cancellation(RequestContext<RoleServer>);

impl Progress for Cancellation {
    fn stage(&self, _: &str) {}

    fn cancelled(&self) -> bool {
        self.0.ct.is_cancelled() || stop::requested().is_some()
    }
}
