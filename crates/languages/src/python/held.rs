//! Whether any code gets a module as a value, rather than only naming its members.

use recut_index::facts::{Expr, ExprId, Kind, RefKind};
use recut_index::{FileId, Program, RefRef, Type, Value, is_word_char, word_offsets};

use super::Python;

/// Whether a file with this text could hold a module called `word`.
fn may_hold(text: &str, word: &str) -> bool {
    let (mut bare, mut is_imported) = (0, false);
    for at in word_offsets(text, word) {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        let line = before.rsplit('\n').next().unwrap_or_default();
        // `import shop.cart` binds `shop`.
        let is_bound = line.contains("import") && !before.ends_with('.');
        let is_qualifier = after.starts_with('.') && !after.starts_with(".__") && !is_bound;
        if is_qualifier || after.starts_with(" import") {
            continue;
        }
        if before.trim_end().ends_with(['.', '"', '\'']) {
            return true;
        }
        let may_continue_import = line
            .chars()
            .all(|it| is_word_char(it) || " \t,".contains(it))
            && line
                .split(',')
                .next_back()
                .is_none_or(|it| it.trim().is_empty());
        let in_import = line.contains("import") || may_continue_import;
        if in_import && after.trim_start().starts_with("as") {
            return true;
        }
        is_imported |= in_import;
        bare += 1;
    }
    (is_imported && bare > 1) || (bare > 0 && text.contains("import *"))
}

fn holds(program: &Program, file: FileId, module: FileId, word: &str) -> bool {
    let (facts, text) = (program.facts(file), program.sources.text(file));
    let is_module = |values: Type| {
        let mut all = values.values().iter();
        all.any(
            |it| matches!(it, Value::Module(it) if it.scopes.iter().any(|it| it.file == module)),
        )
    };
    let names_it = |dotted: &str| dotted.rsplit('.').next() == Some(word);
    let mut imports = facts.imports.iter();
    if imports
        .any(|it| names_it(&it.specifier) && text[..it.span.start as usize].ends_with(['"', '\'']))
    {
        return true;
    }
    let mut exprs = (0..).map(ExprId).zip(&facts.exprs);
    let is_implied = |expr: &Expr| matches!(expr, Expr::Member(_, name) if name == word);
    if exprs.any(|(id, expr)| is_implied(expr) && is_module(program.eval(file, id))) {
        return true;
    }
    let mut origins = Vec::new();
    for import in facts.decls.iter().filter(|it| it.kind == Kind::Import) {
        let origin = match facts[import.value] {
            Expr::Module(id) => &facts[id].specifier,
            Expr::Ref(id) => &facts[id].name,
            _ => continue,
        };
        // Under another name it can't be followed by this one.
        if names_it(origin) && import.name != word && is_module(program.eval(file, import.value)) {
            return true;
        }
        origins.extend(facts.head(import.value));
    }
    let introspected = facts.refs.iter().filter_map(|it| match it.kind {
        RefKind::Member(of) if it.name.starts_with("__") => facts.head(of),
        _ => None,
    });
    let named = introspected.filter(|&id| facts[id].name == word);
    let mut uses = facts
        .bare_refs(word)
        .chain(named)
        .filter(|id| !origins.contains(id));
    uses.any(|id| {
        let found = program.find(RefRef::new(file, id));
        // A variable's value came from some other use.
        let is_variable = |(decl, _): &(_, _)| program.decl(*decl).kind != Kind::Import;
        (found.decls.is_empty() || !found.decls.iter().all(is_variable))
            && is_module(program.type_of(&found))
    })
}

pub fn module_is_held(program: &Program, module: FileId) -> bool {
    let looks_into_itself =
        (program.facts(module).imports.iter()).any(|it| it.specifier.is_empty());
    let word = program.module_word(module);
    // A package at the root is imported by a name that no path shows.
    if looks_into_itself || word.is_empty() {
        return true;
    }
    let files = program
        .sources
        .search_for(Some(&Python), word.as_str(), may_hold);
    program.sources.preload(&files);
    files
        .into_iter()
        .any(|file| holds(program, file, module, &word))
}
