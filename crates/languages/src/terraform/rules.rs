//! What a rename means for state, for a module's users, and for the commands that run it.

use recut_index::facts::RefKind;
use recut_index::{
    Class, Consequence, DeclRef, FileId, Hit, Occurrence, Program, Renaming, Site, Unknown,
};
use recut_model::{Edit, Provenance, Span, Status};

use super::Terraform;
use super::modules::{self, Callee};
use super::notes::{Sort, notes};
use crate::{consequence, paths};

pub fn sort_of<'s>(program: &Program<'s>, decl: DeclRef) -> Option<&'s Sort> {
    notes(program, decl.file).sorts.get(&decl.id)
}

fn refuse(status: Status, reason: String, at: Vec<(FileId, u32)>, next: &str) -> Vec<Consequence> {
    let next = next.to_owned();
    vec![Consequence::Refuse {
        status,
        reason,
        at,
        next,
    }]
}

pub fn consequences(program: &Program, renaming: &Renaming) -> Vec<Consequence> {
    let target = renaming.census.target;
    let name = &program.decl(target).name;
    let folder = paths::folder(program.path(target.file));
    let warn = |what: &str| {
        Consequence::Warn(format!(
            "`{name}` is {what}: anything outside the repository that uses it will need the new name"
        ))
    };
    match sort_of(program, target) {
        Some(Sort::Resource(of)) => moved(program, renaming, of),
        Some(Sort::Module) => {
            let init = Consequence::Warn(
                "run `init` again, so that the module is installed under its new name".to_owned(),
            );
            [moved(program, renaming, "module"), vec![init]].concat()
        }
        Some(Sort::Variable) => vec![warn("an input of its module")],
        Some(Sort::Output) => {
            let reason = format!(
                "the module's outputs are used as one object here, in which `{name}` is a key"
            );
            let unknown =
                |(file, span)| consequence::unknown(file, span, "enumerated", reason.clone());
            let whole = whole_uses(program, folder).into_iter().map(unknown);
            whole.chain([warn("an output of its module")]).collect()
        }
        None if notes(program, target.file).labels.contains(&target.id) => refuse(
            Status::Blocked,
            format!("`{name}` is also the type of the blocks that `dynamic` makes"),
            Vec::new(),
            "Give the block an `iterator` argument, and rename that.",
        ),
        _ => Vec::new(),
    }
}

/// Without a `moved` block, the next plan would destroy the object and create another.
fn moved(program: &Program, renaming: &Renaming, prefix: &str) -> Vec<Consequence> {
    let census = renaming.census;
    let is_original =
        |decl: &&DeclRef| !paths::file_name(program.path(decl.file)).contains("override.");
    let decl = *census
        .family
        .iter()
        .find(is_original)
        .unwrap_or(&census.target);
    let (own, text) = (program.decl(decl), &program.file(decl.file).text);
    let (from, to) = (
        format!("{prefix}.{}", own.name),
        format!("{prefix}.{}", renaming.new_name),
    );
    for file in modules::files(program, paths::folder(program.path(decl.file))) {
        let is_it = |span: &&Span| span.of(&program.file(file).text).split('[').next() == Some(&to);
        if let Some(span) = notes(program, file).vacated.iter().find(is_it) {
            let reason = format!("a `moved` or `removed` block says that {to} is gone");
            let next =
                "Choose another name, or delete that block once every state has followed it.";
            return refuse(Status::Conflict, reason, vec![(file, span.start)], next);
        }
    }
    let after = &text[own.extent.end as usize..];
    let end = own.extent.end + after.find(['\r', '\n']).unwrap_or(after.len()) as u32;
    let block = format!("\n\nmoved {{\n  from = {from}\n  to   = {to}\n}}");
    let edit = Edit {
        span: Span::at(end),
        text: block.replace('\n', if text.contains("\r\n") { "\r\n" } else { "\n" }),
        provenance: Provenance::Resolved,
    };
    vec![Consequence::Edit(decl.file, edit)]
}

fn is_called(program: &Program, folder: &str) -> bool {
    program
        .files_with(&Terraform, "module")
        .iter()
        .any(|&file| {
            let home = paths::folder(program.path(file));
            let mut callees = notes(program, file)
                .calls
                .iter()
                .map(|call| modules::callee(program, home, &call.name));
            // An example that calls its parent doesn't stop that being a root.
            !paths::ancestors(program.path(file)).any(|outer| outer == folder)
&& callees.any(|callee| matches!(callee, Callee::Local { folder: called, .. } if called == folder))
        })
}

/// The places where a call of the module in `folder` is used without naming an output.
fn whole_uses(program: &Program, folder: &str) -> Vec<(FileId, Span)> {
    let files = program.files_with(&Terraform, "module");
    program.sources.preload(&files);
    let mut all = Vec::new();
    for &file in files.iter() {
        let home = modules::home(program, file).unwrap_or_default();
        for (call, span, has_key) in &notes(program, file).whole_uses {
            if let Callee::Local {
                folder: called,
                is_repeated,
            } = modules::callee(program, home, call)
                && called == folder
                && (is_repeated || !has_key)
            {
                all.push((file, *span));
            }
        }
    }
    all
}

fn unknown(kind: &'static str, reason: &str) -> Option<Class> {
    Some(Class::Unknown(Unknown::at_name(kind, reason.to_owned())))
}

pub fn classify(program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
    let sort = sort_of(program, target)?;

    let folder = paths::folder(program.path(target.file));
    if let Some(at) = hit.occurrence {
        return classify_in_code(program, sort, folder, at);
    }
    let (path, text) = (program.path(hit.file), &program.file(hit.file).text);
    // A command may go on over several lines.
    let before = &text[..hit.span.start as usize];
    let start = before
        .rmatch_indices('\n')
        .find(|it| !before[..it.0].trim_end_matches('\r').ends_with('\\'));
    let before = &before[start.map_or(0, |it| it.0 + 1)..];
    if matches!(hit.class, Class::Prose("comment"))
        || matches!(paths::extension(path), "md" | "rst")
    {
        return None;
    }
    if program.sources.is_in(hit.file, &Terraform) && !hit.span.of(text).starts_with("TF_VAR_") {
        let is_key = before.ends_with('.') || before.ends_with('"');
        let is_remote = before.ends_with(".outputs.") || before.ends_with(".outputs[\"");
        let is_read_whole = || {
            let home = modules::home(program, hit.file);
            whole_uses(program, folder)
                .iter()
                .any(|&(file, _)| modules::home(program, file) == home)
        };
        return match sort {
            Sort::Output if is_remote => unknown(
                "untyped_receiver",
                "this may read the output from the module's state",
            ),
            Sort::Output if is_key && is_read_whole() => unknown(
                "untyped_receiver",
                "this may read the output from the module's object",
            ),
            _ => None,
        };
    }
    let is_terraform =
        path.ends_with(".tf.json") || path.ends_with(".hcl") || path.ends_with(".tfvars.json");
    let is_named = match sort {
        // Commands set the variables, and read the outputs, of a root module only.
        Sort::Variable | Sort::Output if is_called(program, folder) => false,
        Sort::Variable => hit.span.of(text).starts_with("TF_VAR_") || before.contains("-var"),
        Sort::Output => {
            before.contains("output") || (before.ends_with('.') && text.contains("output -json"))
        }
        Sort::Resource(of) | Sort::Other(_, of) => before.ends_with(&format!("{of}.")),
        Sort::Module => before.ends_with("module."),
        Sort::Local => false,
    };
    match &hit.class {
        Class::Unknown(problem) if problem.kind == "unreadable_file" => None,
        _ if path.contains(".tfstate") => Some(Class::Prose("document")),
        // The word isn't the name alone, so including it can't be an edit.
        _ if is_named && hit.span.of(text).starts_with("TF_VAR_") => {
            Some(Class::Unknown(Unknown::beside(
                "environment",
                "this environment variable sets an input by its name".to_owned(),
            )))
        }
        _ if is_named || is_terraform => unknown(
            "unparsed_file",
            "a command or a file that recut doesn't parse may use the name here",
        ),
        Class::Unknown(_) => Some(Class::Prose("document")),
        _ => None,
    }
}

fn classify_in_code(program: &Program, sort: &Sort, folder: &str, at: Occurrence) -> Option<Class> {
    let Site::Ref(id) = at.site else {
        return None;
    };
    let RefKind::Custom(index) = program.facts(at.file)[id].kind else {
        return None;
    };
    let address = &notes(program, at.file).addresses[index as usize];
    let callee = || {
        Some(modules::callee(
            program,
            modules::home(program, at.file)?,
            address.through.first()?,
        ))
    };
    match callee() {
        _ if address.sort != *sort => Some(Class::Other),
        Some(Callee::Remote(source))
            if source.split('?').next()?.ends_with(&format!("//{folder}")) =>
        {
            unknown(
                "unresolved_name",
                "this call may fetch the same module from the repository's remote",
            )
        }
        _ => None,
    }
}
