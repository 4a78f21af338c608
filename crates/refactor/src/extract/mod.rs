//! Makes statements a function.
//!
//! ```text
//! def steps(values):                    def steps(values):
//!     previous = 0                          previous = 0
//!     for value in values:                  for value in values:
//!         print(value - previous)   =>          previous = show_step(value, previous)
//!         previous = value
//! ```
//!
//! The statements run as they did, once and at the same moment, so only their ties to the function
//! around them can change anything. Liveness finds the variables that go in and come back. One that
//! a closure, a pointer or a handler also sees is shared and not copied. A jump out is handed back
//! and made by the caller. Anything else that is tied to its function is a refusal.

mod selection;
mod sharing;
mod variables;

use recut_index::facts::ScopeId;
use recut_index::syntax::{Extraction, Form, Fragment, Node, Operation, Tree, Variable, Varying};
use recut_index::{Program, Query, ScopeRef};
use recut_model::{Proposal, Refusal, Span, Status};

use crate::wiring::namesakes::NewName;
use crate::{Changes, Promise, Wiring};
pub use selection::Lines;
pub(crate) use selection::{select, span_of};

const OPERATION: Operation = Operation {
    name: "extract_function",
    advice: "Choose other lines.",
};

pub fn extract_function<'a>(
    program: &'a Program<'a>,
    lines: &Lines,
    name: &str,
) -> Result<(Proposal, Promise), Refusal> {
    let tree = Tree::open(program, program.readable_file(&lines.file)?, OPERATION)?;
    let fragment = select(&tree, span_of(&tree, lines)?)?;
    let changes = extract(program, vec![fragment], Vec::new(), name)?;
    let Lines {
        file,
        start_line,
        end_line,
    } = lines;
    let summary = format!("extract lines {start_line}-{end_line} of {file} as {name}");
    changes.finish_checked(OPERATION.name, summary, tree.semantics.checking)
}

/// Makes one function of the first fragment, and calls it in place of each.
pub(crate) fn extract<'a, 's>(
    program: &'a Program<'a>,
    mut fragments: Vec<Fragment<'s>>,
    varying: Vec<Varying<'s>>,
    name: &'s str,
) -> Result<Changes<'a>, Refusal> {
    let (home, first) = (fragments[0].tree, fragments[0].span);
    for fragment in &fragments {
        require_free_name(fragment.tree, name)?;
        selection::require_movable(fragment)?;
    }
    variables::analyse(&mut fragments)?;
    let extraction = Extraction {
        name,
        fragments,
        varying,
    };
    require_same_types(&extraction)?;
    let extracted = home.backend.extract(&extraction)?;
    let (mut changes, mut wiring) = (Changes::new(program), Wiring::new(program));
    if extracted.is_top_level {
        let newcomer = newcomer(home, name, extraction.is_shared());
        newcomer.require_no_namesake(program)?;
        newcomer.report_listings(program, &mut changes);
    }
    changes.replace_unindented(home.file, Span::at(extracted.at), extracted.definition);
    for (index, mut call) in extracted.calls.into_iter().enumerate() {
        let fragment = &extraction.fragments[index];
        let file = fragment.tree.file;
        let name = &wiring.reach_new(name, extracted.is_top_level, home.file, file)?;
        if file != home.file {
            wiring.doubt_patches(file, fragment.span);
            wiring.doubt_patches(home.file, first);
        }
        if name != extraction.name {
            let (fragments, varying) = (extraction.fragments.clone(), extraction.varying.clone());
            let qualified = home.backend.extract(&Extraction {
                name,
                fragments,
                varying,
            });
            call = qualified?.calls.swap_remove(index);
        }
        changes.replace(file, fragment.span, call);
        if let Some((at, kind, reason)) = home.backend.risk_of_extracting(fragment) {
            changes.doubt(file, at, kind, reason);
        }
        for variable in &fragment.variables {
            changes.redirect(variable.decl, None);
        }
    }
    wiring.finish(&mut changes);
    Ok(changes)
}

/// The statements that `span` holds, with what goes in and out of them.
pub fn fragment<'a>(tree: &'a Tree<'a>, span: Span) -> Option<Fragment<'a>> {
    select(tree, span).ok().map(analysed)
}

/// As far as the analysis gets. What stops it is for the extraction itself to refuse.
pub(crate) fn analysed(mut fragment: Fragment) -> Fragment {
    _ = variables::analyse(std::slice::from_mut(&mut fragment));
    fragment
}

/// Why a tied node can't go to `destination`.
pub(crate) fn why_tied(node: &Node, destination: &str) -> String {
    match node.form {
        Form::Tied(what) => format!("{what} would mean something else in {destination}"),
        Form::Unmodelled(what) => format!("recut doesn't follow the flow of {what}"),
        _ => format!("this would suspend or leave {destination} instead"),
    }
}

/// Refuses a name that the language doesn't allow for `what`.
pub(crate) fn require_valid_name(tree: &Tree, name: &str, what: &str) -> Result<(), Refusal> {
    let Some(why) = tree.backend.reject_function_name(name) else {
        return Ok(());
    };
    let reason = format!("`{name}` can't name a {what}: {why}");
    Err(Refusal::new(
        Status::InvalidNewName,
        reason,
        "Choose another name.",
    ))
}

pub(crate) fn require_free_name(tree: &Tree, name: &str) -> Result<(), Refusal> {
    require_valid_name(tree, name, "function")?;
    let (program, facts) = (tree.program, tree.facts());
    let declared = facts.named(name).iter().map(|&id| facts[id].span);
    let written = declared
        .chain(tree.mentions(name))
        .min()
        .map(|at| (tree.file, at));
    // A name that the file doesn't write may still be one of its package's, or come in by a glob.
    let scope = ScopeRef::new(tree.file, ScopeId::FILE);
    let visible = program.lookup(scope, u32::MAX, Query::implied(name, tree.file));
    let visible = program
        .follow(&visible)
        .decls
        .pop()
        .map(|it| (it.file, tree.decl(it).span));
    let Some((file, at)) = written.or(visible) else {
        return Ok(());
    };
    let reason = format!("`{name}` already means something here");
    let refusal = Refusal::new(Status::Conflict, reason, "Choose another name.");
    Err(refusal.at(program.place(file, at.start, "the other use of the name")))
}

/// `is_shared` says that other files are to call the function.
pub(crate) fn newcomer<'n>(tree: &Tree, name: &'n str, is_shared: bool) -> NewName<'n> {
    let linker = tree.program.linker(tree.file);
    NewName {
        name,
        home: tree.file,
        is_exported: is_shared || linker.is_some_and(|it| it.conventions().shares_imports),
        is_itself: &|_| false,
    }
}

/// Equal text that works on other types isn't a copy.
fn require_same_types(extraction: &Extraction) -> Result<(), Refusal> {
    let written = |tree: &Tree, variable: &Variable| {
        let at = variable
            .uses
            .first()
            .map_or(tree.decl(variable.decl).span, |it| it.0);
        tree.backend.written_type(tree, variable.decl, at)
    };
    let first = extraction.first();
    for other in &extraction.fragments[1..] {
        let pairs = first.variables.iter().zip(&other.variables);
        for (one, two) in pairs.filter(|(one, _)| one.is_input || one.is_output) {
            let types = written(first.tree, one)?.zip(written(other.tree, two)?);
            if let Some((ours, theirs)) = types.filter(|(ours, theirs)| ours != theirs) {
                let (one, two) = (&one.name, &two.name);
                let reason = format!(
                    "they aren't copies: `{one}` is of type {ours}, and `{two}` of type {theirs}"
                );
                return Err(other
                    .refuse(reason)
                    .next("Keep both, or write a generic function by hand."));
            }
        }
    }
    Ok(())
}
