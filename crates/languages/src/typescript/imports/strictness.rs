//! Code that strict mode changes can't pass between a file that is in it and one that isn't.

use std::sync::LazyLock;

use recut_index::facts::TextKind;
use recut_index::linking::{Home, Loading};
use recut_index::{FileId, Program};
use recut_model::{Refusal, Span};
use regex::Regex;

use super::settings;

/// A write that may fail, which only strict code throws on, and the words whose meaning differs.
static SENSITIVE: LazyLock<Regex> = LazyLock::new(|| {
    let write = r"(?:\.[\w$]+|\])\s*(?:[-+*/%|&^?]*=[^=>]|\+\+|--)";
    Regex::new(&format!(r"{write}|\b(?:this|arguments|delete|eval|with)\b"))
        .expect("the pattern is valid")
});

fn is_strict(program: &Program, file: FileId) -> bool {
    let (outline, path) = (program.outline(file), program.path(file));
    let header = Span::new(0, outline.header_end).of(&program.file(file).text);
    outline.loading == Loading::Live
        || settings::is_typescript(path)
        || settings::is_in_module_package(program, path)
        || header.contains("use strict")
}

pub fn require_same(program: &Program, file: FileId, span: Span, to: &Home) -> Result<(), Refusal> {
    let source = program.file(file);
    let text = span.of(&source.text);
    let is_class = text.trim_start().starts_with("class ");
    if is_class || (to.file).is_none_or(|it| is_strict(program, it) == is_strict(program, file)) {
        return Ok(());
    }
    let mut hits = SENSITIVE
        .find_iter(text)
        .map(|it| span.start + it.start() as u32);
    let is_code = |&at: &u32| (source.facts.text_at(at)).is_none_or(|it| it.kind == TextKind::Code);
    hits.find(is_code).map_or(Ok(()), |at| {
        let reason = format!(
            "only one of {} and {} is in strict mode, which changes what this does",
            program.path(file),
            to.path
        );
        Err(program.blocked(
            file,
            at,
            reason,
            "Put `\"use strict\"` in both, then try again.",
        ))
    })
}
