//! Reads a plan, and checks all that can be checked without the tree.

use recut_model::{Action, Completeness, FilePlan, Plan, Refusal, Schema};
use serde_json::Value;

use crate::paths::spelling_fault;
use crate::{edits, invalid};

const MAX_FILES: usize = 100_000;

/// Reads a plan from any producer. Fields that recut doesn't know are dropped.
pub fn parse_plan(value: &Value) -> Result<Plan, Refusal> {
    if !value.is_object() {
        return Err(invalid(
            "a plan is a JSON object with `schemaVersion`, `operation` and `files`",
        ));
    }
    let mut plan: Plan = serde_path_to_error::deserialize(value).map_err(|error| {
        let field = match error.path().iter().next() {
            Some(_) => error.path().to_string(),
            None => "plan".to_owned(),
        };
        invalid(format!("{field}: {}", error.inner()))
    })?;
    // Dropping a producer's list of unknowns must not make its plan look complete.
    let unknowns = value["uncertainReferences"].as_array();
    if unknowns.is_some_and(|unknowns| !unknowns.is_empty()) {
        plan.completeness = Some(Completeness::Partial);
    }
    check_shape(&plan)?;
    Ok(plan)
}

pub(crate) fn check_shape(plan: &Plan) -> Result<(), Refusal> {
    if plan.operation.trim().is_empty() {
        return Err(invalid("operation: is empty"));
    }
    let count = plan.files.len();
    if !(1..=MAX_FILES).contains(&count) {
        let reason = format!("files: has {count} entries; a plan has 1 to {MAX_FILES}");
        return Err(invalid(reason));
    }
    for (index, file) in plan.files.iter().enumerate() {
        check_paths(file)
            .and_then(|()| check_action(file, plan.schema_version).map_err(String::from))
            .and_then(|()| edits::check_ranges(&file.edits))
            .map_err(|fault| invalid(format!("files[{index}].{fault}")))?;
    }
    Ok(())
}

fn check_paths(file: &FilePlan) -> Result<(), String> {
    for (field, path) in [("path", Some(&file.path)), ("to", file.to.as_ref())] {
        if let Some(path) = path
            && let Some(fault) = spelling_fault(path)
        {
            return Err(format!("{field}: {path:?} {fault}"));
        }
    }
    Ok(())
}

fn check_action(file: &FilePlan, schema: Schema) -> Result<(), &'static str> {
    let (creates, moves) = (file.action == Action::Create, file.action == Action::Move);
    let is_folder = file.action == Action::MoveFolder;
    let is_hash = |hash: &str| {
        hash.len() == 64 && hash.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f'))
    };
    let rules = [
        (
            file.action == Action::Edit || schema == Schema::RecutV1,
            "action: only a recut.edit-plan.v1 can create, move or delete files",
        ),
        (
            creates || is_folder || file.sha256.as_deref().is_some_and(is_hash),
            "sha256: must be the file's hash, as 64 lower-case hexadecimal digits",
        ),
        (
            !(creates || is_folder) || file.sha256.is_none(),
            "sha256: a created file has none, and nor has a folder",
        ),
        (
            creates == file.content.is_some(),
            "content: a created file needs it, and no other file has it",
        ),
        (
            (moves || is_folder) == file.to.is_some(),
            "to: a moved file needs it, and no other file has it",
        ),
        (
            file.edits.is_empty() || matches!(file.action, Action::Edit | Action::Move),
            "edits: a created or deleted file has none, and nor has a folder",
        ),
    ];
    let broken = rules.into_iter().find(|(holds, _)| !holds);
    broken.map_or(Ok(()), |(_, fault)| Err(fault))
}
