//! Functions whose text is run somewhere else, such as a browser page or a worker, where nothing
//! around them exists.

use recut_index::facts::Kind;
use recut_index::syntax::Node;
use recut_index::{FileId, Program, word_offsets};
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

fn is_sent(program: &Program, file: FileId, span: Span) -> bool {
    let facts = program.facts(file);
    let mut calls = facts.calls.iter().filter(|call| {
        let callee = facts.head(call.callee);
        callee.is_some_and(|id| SENDERS.contains(&facts[id].name.as_str()))
    });
    calls.any(|call| call.args.iter().any(|it| it.span.covers(span)))
}

fn is_made_text(text: &str, span: Span) -> bool {
    let (before, after) = (&text[..span.start as usize], &text[span.end as usize..]);
    let is_whole = after.starts_with([')', '}']);
    after.starts_with(".toString()")
        || (before.ends_with('(') && after.starts_with(").toString()") && !is_call(before))
        || (is_whole && (before.ends_with("${") || before.ends_with("String(")))
}

/// Whether the parenthesis that ends the text opens arguments.
fn is_call(before: &str) -> bool {
    before[..before.len() - 1].ends_with(|c: char| c.is_alphanumeric() || "_$)]>".contains(c))
}

pub fn is_shipped(program: &Program, file: FileId, function: &Node) -> bool {
    let source = program.file(file);
    let leaves =
        |file, span| is_made_text(program.sources.text(file), span) || is_sent(program, file, span);
    let decls = source.facts.decls.iter();
    let mut named = decls.filter(|it| {
        !matches!(it.kind, Kind::Method | Kind::Parameter | Kind::Class)
            && !it.name.is_empty()
            && it.extent.covers(function.span)
            && matches!(
                Span::new(function.span.end, it.extent.end).of(&source.text),
                "" | ";"
            )
    });
    leaves(file, function.span)
        || named.any(|decl| {
            let name = decl.name.as_str();
            program.files_with(&TypeScript, name).iter().any(|&other| {
                let text = program.sources.text(other);
                let may_send = SENDERS.iter().any(|it| text.contains(it));
                word_offsets(text, name).any(|at| {
                    let end = at + name.len();
                    let span = Span::new(at as u32, end as u32);
                    let is_value = !text[..at].ends_with('.') && !text[end..].starts_with('(');
                    is_value
                        && (is_made_text(text, span) || (may_send && is_sent(program, other, span)))
                })
            })
        })
}
