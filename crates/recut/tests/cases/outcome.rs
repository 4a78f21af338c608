//! What a case's call came to, and the two ways to make that call.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use recut_index::Sources;
use recut_model::{Refusal, Silent, Status};
use recut_workflow::refactor::{Refactoring, overlay};
use recut_workflow::{Planned, Planner};
use serde_json::{Value, json};

use crate::case::Case;
use crate::client::Client;
use crate::tree::{self, Tree};

pub struct Outcome {
    /// The preview or the refusal, with the fields of the JSON reply that are judged.
    pub reply: Value,
    /// The tree after the plan's edits. End to end, only a `COMPLETE` plan is written.
    pub result: Option<Tree>,
}

impl Outcome {
    /// The unknowns, as `file:line`.
    pub fn unknowns(&self) -> BTreeSet<String> {
        let rows = self.reply["uncertainReferences"].as_array();
        let place = |row: &Value| format!("{}:{}", row["file"].as_str().unwrap(), row["line"]);
        rows.into_iter().flatten().map(place).collect()
    }
}

/// A tree with no files. Trees that are laid over it share what is known of the preludes.
static EMPTY: LazyLock<Sources> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("empty");
    std::fs::create_dir_all(&root).unwrap();
    open(&root)
});

fn open(root: &Path) -> Sources {
    let root = root.canonicalize().unwrap();
    Sources::open(&root, recut_languages::ALL, Arc::default(), Vec::new)
}

/// Plans in this process, with no language server.
pub fn in_process(input: &Tree, request: &Refactoring) -> Outcome {
    let refused = |refusal: Refusal| Outcome {
        reply: json!(refusal),
        result: None,
    };
    // The resolver of JavaScript's imports reads manifests from the disk.
    let has_manifest = input.keys().any(|it| it.ends_with(".json"));
    let folder = has_manifest.then(|| tree::write(input));
    let text = |bytes| Some(String::from_utf8_lossy(bytes).into());
    let files = input.iter().map(|(path, it)| (path.clone(), text(it)));
    let sources = match &folder {
        Some(folder) => open(folder.path()),
        None => EMPTY.with_overlay(&files.collect()),
    };
    let Planned { proposal, folders } = match Planner::in_memory(sources).refactor(request, &Silent)
    {
        Ok(it) if it.proposal.files.is_empty() && it.folders.is_empty() => {
            return refused(Refusal::new(
                Status::NoChange,
                it.proposal.summary,
                "Nothing to do.",
            ));
        }
        Ok(planned) => planned,
        Err(refusal) => return refused(refusal),
    };
    let (edited, mut result) = (overlay(&proposal.files), Tree::new());
    for (path, bytes) in input {
        if !edited.iter().any(|(it, _)| it == path) {
            let carried = folders.iter().find_map(|it| it.applied_to(path));
            result.insert(carried.unwrap_or(path.clone()), bytes.clone());
        }
    }
    let written = |(path, text): (_, Option<Arc<str>>)| Some((path, text?.as_bytes().to_vec()));
    result.extend(edited.into_iter().filter_map(written));
    let mut reply = json!(proposal.evidence);
    reply["status"] = json!("PREVIEW_OK");
    reply["completeness"] = json!(proposal.evidence.completeness());
    let result = Some(result);
    Outcome { reply, result }
}

/// Calls the built binary over MCP, in a new repository. A `COMPLETE` plan is applied, and a
/// rollback must then restore every byte.
pub fn end_to_end(case: &Case) -> Result<Outcome, String> {
    let (header, input) = (&case.header, case.input());
    let folder = tree::write(&input);
    let root = folder.path();
    tree::commit(root)?;
    let mut client = Client::start(root, header.server)?;
    let mut reply = client.call(&header.tool, &header.args)?;
    tree::same(&input, &tree::read(root), "the preview changed the tree")?;
    let mut result = None;
    if reply["completeness"] == "COMPLETE" {
        let applied = client.confirm(&header.tool, &header.args, &reply)?;
        require!(applied["status"] == "APPLIED", "not applied: {applied:#}");
        result = Some(tree::read(root));
        let undone = client.call("rollback_last_apply", &json!({}))?;
        require!(undone["status"] == "ROLLED_BACK", "not undone: {undone:#}");
        tree::same(&input, &tree::read(root), "the rollback left changes")?;
    }
    if let Some(fields) = reply.as_object_mut() {
        fields.retain(|name, _| !["plan", "confirmToken", "expiresAt"].contains(&name.as_str()));
    }
    Ok(Outcome { reply, result })
}
