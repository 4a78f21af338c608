use recut_architecture::{EdgeKind, Granularity, ModuleGraph, is_within};
use recut_model::{Refusal, Status};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::{Call, Origin};
use crate::reply::map::{Format, Map, Route};
use crate::tool::{Effect, Outcome, Profile, Run, Tool};

pub const TOOLS: &[Tool] = &[
    Tool::new(Effect::Reads)
        .command::<ModuleMap>("map")
        .mcp::<ModuleMap>("module_map", &[Profile::Read]),
    Tool::new(Effect::Reads)
        .command::<ShortestPath>("path")
        .mcp::<ShortestPath>("shortest_path", &[Profile::Read]),
];

/// Show packages, their dependencies and import cycles
#[derive(clap::Args, Deserialize, JsonSchema)]
struct ModuleMap {
    /// A folder or file to look into
    path: Option<String>,
    /// Levels of folders to show
    ///
    /// By default the largest folders are opened, for as long as the map stays readable.
    #[arg(long, value_name = "N", conflicts_with = "files")]
    depth: Option<usize>,
    /// Show files, not folders
    #[arg(long)]
    #[serde(default)]
    files: bool,
    /// Rows in each list
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// What to print; the HTML page holds the whole graph, and needs no network
    #[arg(long, value_enum, default_value_t)]
    #[serde(skip)]
    format: Format,
    /// Answer with a Mermaid chart
    #[arg(skip)]
    #[serde(default)]
    mermaid: bool,
}

/// Show the shortest chain of imports from one file or folder to another
#[derive(clap::Args, Deserialize, JsonSchema)]
struct ShortestPath {
    /// A file, a folder, or a symbol for its file
    from: String,
    /// The same; FROM again asks for a loop
    #[schemars(description = "")]
    to: String,
    /// Follow only imports made at load time
    #[arg(long)]
    #[serde(default)]
    runtime: bool,
}

/// A file or folder, relative to the root, which is `.`.
fn place(call: &Call, given: &str) -> String {
    let folder = match &call.origin {
        Origin::Shell { folder, .. } => folder,
        Origin::Mcp => call.session.root(),
    };
    // `.`, `..` and the root itself have no name that `Call::path` could keep.
    let real = folder
        .join(given)
        .canonicalize()
        .ok()
        .filter(|real| real.is_dir());
    let inside = real
        .as_ref()
        .and_then(|real| real.strip_prefix(call.session.root()).ok()?.to_str());
    let path = inside.map_or_else(|| call.path(given), str::to_owned);
    let parts: Vec<_> = (path.split('/').filter(|part| !matches!(*part, "" | "."))).collect();
    match parts.is_empty() {
        true => ".".to_owned(),
        false => parts.join("/"),
    }
}

fn holds(graph: &ModuleGraph, place: &str) -> bool {
    graph
        .files()
        .iter()
        .any(|file| is_within(&file.path, place))
}

fn no_sources(place: &str) -> Refusal {
    let reason = format!("there is no source file that recut reads at or under `{place}`");
    let next = "Give a path relative to the root; the map without a path lists the folders.";
    Refusal::new(Status::NotFound, reason, next)
}

impl Run for ModuleMap {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let focus = (self.path.as_deref()).map_or(".".to_owned(), |given| place(call, given));
        let graph = call.read(|program| Ok(ModuleGraph::alone(program.sources)))?;
        if focus != "." && !holds(&graph, &focus) {
            return Err(no_sources(&focus));
        }
        let project = call.session.root().file_name().unwrap_or_default();
        Ok(Box::new(Map {
            graph,
            focus,
            project: project.to_string_lossy().into_owned(),
            granularity: match self.depth {
                _ if self.files => Granularity::Files,
                Some(depth) => Granularity::Depth(depth),
                None => Granularity::Fitting,
            },
            limit: self.limit,
            format: if self.mermaid {
                Format::Mermaid
            } else {
                self.format
            },
        }))
    }
}

impl Run for ShortestPath {
    fn run(self: Box<Self>, call: &Call) -> Outcome {
        let route = call.read(|program| {
            let graph = ModuleGraph::of(program);
            let end = |given: &str| match place(call, given) {
                path if holds(&graph, &path) => Ok(path),
                path if path.contains('/') && !path.contains(['#', ':']) => Err(no_sources(&path)),
                _ => Ok(program
                    .path(program.locate(&call.symbol(given))?.file)
                    .to_owned()),
            };
            let (from, to) = (end(&self.from)?, end(&self.to)?);
            // Of two folders that nest, the inner one's files are its own.
            let is_only_in = |path: &str, place: &str, other: &str| {
                let is_nested = other != place && is_within(other, place);
                is_within(path, place) && !(is_nested && is_within(path, other))
            };
            let steps = graph.shortest_path(
                |path| is_only_in(path, &from, &to),
                |path| is_only_in(path, &to, &from),
                |edge| !self.runtime || edge.kind == EdgeKind::Runtime,
            );
            Ok(Route {
                status: Status::Ok,
                found: steps.is_some(),
                steps: steps.into_iter().flatten().cloned().collect(),
                unknowns: graph.unresolved().len() + graph.unreadable().len(),
                from,
                to,
            })
        })?;
        Ok(Box::new(route))
    }
}
