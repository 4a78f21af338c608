//! Functions whose text is run somewhere else, such as a browser page or a worker, where nothing
//! around them exists.

use recut_index::FileId;
use recut_index::facts::{Decl, Kind, RefKind};
use recut_index::syntax::{Form, Node, Tags, Tree};
use recut_model::Span;

use crate::typescript::TypeScript;

pub const SHIPPED: &str = "the function is turned into text, and may run without what is around it";

/// Calls of Playwright, Puppeteer, WebDriver and browser extensions that send a function's text.
const SENDERS: &[&str] = &[
    "$$eval",
    "$eval",
    "addInitScript",
    "evaluate",
    "evaluateAll",
    "evaluateHandle",
    "evaluateOnNewDocument",
    "executeAsyncScript",
    "executeScript",
    "waitForFunction",
];

/// Whether the value at `span` is sent away, or made a string.
fn leaves(tree: &Tree, span: Span) -> bool {
    let path = tree.path_to(span);
    let is_in = |call: &Node, names: &[&str]| {
        call.callee().is_some_and(|it| {
            !it.span.covers(span) && tree.last_name(it).is_some_and(|it| names.contains(&it))
        })
    };
    let user = path
        .iter()
        .rfind(|it| it.span != span && !it.is(Tags::BRACKETED));
    let makes_text = |it: &&Node| match it.form {
        Form::Load => it.is(Tags::INTERPOLATED) || tree.last_name(it) == Some("toString"),
        _ => is_in(it, &["String"]),
    };
    user.is_some_and(makes_text) || path.iter().any(|it| is_in(it, SENDERS))
}

pub fn is_shipped(tree: &Tree, function: &Node) -> bool {
    let is_its_name = |it: &&Decl| {
        !matches!(it.kind, Kind::Method | Kind::Parameter | Kind::Class)
            && !it.name.is_empty()
            && it.extent.covers(function.span)
            && tree.next_start(function.span.end) >= it.extent.end
    };
    let leaves_from = |file: FileId, name: &str| {
        let refs = tree.program.facts(file).refs.iter();
        let mut values =
            refs.filter(|it| it.name == name && it.kind == RefKind::Name && it.call.is_none());
        values.any(|it| tree.other(file).is_ok_and(|tree| leaves(&tree, it.span)))
    };
    let mut names = tree
        .source()
        .facts
        .decls
        .iter()
        .filter(is_its_name)
        .map(|it| &it.name);
    leaves(tree, function.span)
        || names.any(|name| {
            tree.program
                .files_with(&TypeScript, name)
                .iter()
                .any(|&file| leaves_from(file, name))
        })
}
