//! Writes `use` and `mod` declarations.

use recut_index::facts::{Kind, Name, ScopeId};
use recut_index::linking::{
    Addition, ImportChanges, ImportEdits, Imported, Link, Nesting, PlannedFile, Relinking, TopLevel,
};
use recut_index::{File, FileId, Program};
use recut_model::Span;
use tree_sitter::Node;

use super::top_level::with_attributes;
use super::tree;
use crate::import_editor::{self, Editor};
use crate::rust::notes::MACRO_RULES;
use crate::syntax::{named_children, span};

const WIDTH: usize = 80;

/// The standard library, other crates, then this one.
fn section(link: &Link) -> u8 {
    match link.specifier.split("::").next() {
        Some("std" | "core" | "alloc") => 0,
        Some("crate") => 2,
        _ => 1,
    }
}

fn statement(group: &[&Addition]) -> String {
    let name = |it: &&Addition| match &it.link.imported {
        Imported::Name(name) if *name != it.link.local => format!("{name} as {}", it.link.local),
        Imported::Everything => "*".to_owned(),
        _ => it.link.local.to_string(),
    };
    let mut names: Vec<_> = group.iter().map(name).collect();
    names.sort_by_key(|it| (!it.starts_with(char::is_lowercase), it.clone()));
    names.dedup();
    let link = &group[0].link;
    let public = if link.exports && !link.attributes.contains("pub") {
        "pub "
    } else {
        ""
    };
    let (head, path) = (format!("{}{public}use", link.attributes), &link.specifier);
    match &names[..] {
        [only] if link.imported == Imported::Module && only == path => format!("{head} {path};"),
        [only] if link.imported == Imported::Module => format!("{head} {path} as {only};"),
        [only] => format!("{head} {path}::{only};"),
        _ if path.len() + names.join(", ").len() + 10 <= WIDTH => {
            format!("{head} {path}::{{{}}};", names.join(", "))
        }
        _ => format!("{head} {path}::{{\n    {},\n}};", names.join(",\n    ")),
    }
}

pub fn rewrite(program: &Program, home: &PlannedFile, wanted: &ImportChanges) -> ImportEdits {
    let top = home.top_level(program);
    let inner = |it: &Addition| {
        it.beside
            .map(|it| &top.entries[it])
            .filter(|it| it.nesting != Nesting::Top)
            .map(|it| it.statement)
    };
    let key = |it: &Addition| {
        (
            inner(it),
            section(&it.link),
            it.link.specifier.clone(),
            it.link.attributes.clone(),
            it.link.exports,
            it.link.imported == Imported::Module,
        )
    };
    let passes_on = |it: &Addition| {
        wanted.added.iter().any(|other| {
            other.link.exports
                && !it.link.exports
                && other.link.local == it.link.local
                && inner(it).is_none()
        })
    };
    let mut added: Vec<_> = wanted.added.iter().filter(|it| !passes_on(it)).collect();
    added.sort_by_cached_key(|it| key(it));
    let mut groups: Vec<_> = added.chunk_by(|a, b| key(a) == key(b)).collect();
    let block = |groups: &[&[&Addition]]| {
        let lines = |groups: &[&[&Addition]]| {
            groups
                .iter()
                .map(|it| statement(it))
                .collect::<Vec<_>>()
                .join("\n")
        };
        groups
            .chunk_by(|a, b| section(&a[0].link) == section(&b[0].link))
            .map(lines)
            .collect::<Vec<_>>()
            .join("\n\n")
    };
    let Some(file) = home.file else {
        return import_editor::fresh(block(&groups));
    };
    let source = program.file(file);
    let mut editor = Editor::new(source);
    remove(program, file, &top, wanted, &mut editor);
    groups.retain(|group| !place(&top, group, &mut editor));
    if !groups.is_empty() {
        let is_head = |it: &&recut_index::linking::Item| {
            it.obstacle.is_some() && it.span.of(&source.text).ends_with(';')
        };
        let heads = top.items.iter().take_while(is_head).last();
        editor.open(
            heads.map_or(top.header_end, |it| source.with_comments(it.span).end),
            &block(&groups),
            "\n\n",
        );
    }
    editor.finish()
}

fn place(top: &TopLevel, group: &[&Addition], editor: &mut Editor) -> bool {
    let (link, line) = (&group[0].link, statement(group));
    if let Some(beside) = group.iter().find_map(|it| it.beside) {
        editor.below(top.entries[beside].statement, line);
        return true;
    }
    let peers = top.entries.iter().filter(|it| it.nesting == Nesting::Top);
    let peers = peers.map(|it| (it.statement, section(&it.link), &it.link.specifier));
    editor.insert(&Vec::from_iter(peers), section(link), &link.specifier, line)
}

fn remove(
    program: &Program,
    file: FileId,
    top: &TopLevel,
    wanted: &ImportChanges,
    editor: &mut Editor,
) {
    let Some(syntax) = tree::syntax_tree(program, file) else {
        return;
    };
    let is_gone = |at: Span| {
        let mut inside = top
            .entries
            .iter()
            .enumerate()
            .filter(|(_, it)| at.covers(it.span))
            .peekable();
        inside.peek().is_some() && inside.all(|(index, _)| wanted.removed.contains_key(&index))
    };
    for (statement, indexes) in import_editor::statements(top) {
        if is_gone(statement) {
            editor.delete(statement);
        } else if indexes.iter().any(|it| wanted.removed.contains_key(it)) {
            let end = statement.end as usize;
            let node = syntax
                .root_node()
                .named_descendant_for_byte_range(end - 1, end);
            node.into_iter()
                .for_each(|node| prune(node, program.file(file), &is_gone, editor));
        }
    }
}

fn prune(node: Node, source: &File, is_gone: &dyn Fn(Span) -> bool, editor: &mut Editor) {
    let mut parts = named_children(node);
    parts.retain(|it| !it.is_extra());
    let list: Vec<_> = parts
        .iter()
        .map(|it| (span(*it), node.kind() == "use_list" && is_gone(span(*it))))
        .collect();
    let kept: Vec<_> = parts
        .iter()
        .zip(&list)
        .filter(|(_, it)| !it.1)
        .map(|(it, _)| *it)
        .collect();
    match kept[..] {
        _ if kept.len() == parts.len() => {}
        [only]
            if !span(only).of(&source.text).starts_with("self")
                && !span(only).of(&source.text).contains('\n') =>
        {
            editor.replace(Span::new(span(node).start, span(only).start), "");
            editor.replace(Span::new(span(only).end, span(node).end), "");
        }
        _ => editor.list(&list, &[]),
    }
    kept.into_iter()
        .for_each(|it| prune(it, source, is_gone, editor));
}

/// The statement of a `mod` item, with its attributes.
pub fn module_statement(program: &Program, file: FileId, name: Span) -> Option<Span> {
    let syntax = tree::syntax_tree(program, file)?;
    let node = syntax
        .root_node()
        .named_descendant_for_byte_range(name.start as usize, name.end as usize)?;
    Some(with_attributes(node.parent()?))
}

/// The `mod` item that a new one goes next to, and whether it goes below: in order among the others,
/// and after any that bring macros.
pub fn module_neighbour(program: &Program, file: FileId, name: &str) -> Option<(Span, bool)> {
    let (text, facts) = (program.sources.text(file), program.facts(file));
    let all = facts.decls_in(ScopeId::FILE).map(|id| &facts[id]);
    let modules = all.filter(|it| it.kind == Kind::Namespace && it.body.is_none());
    let modules =
        modules.filter_map(|it| Some((&it.name, module_statement(program, file, it.span)?)));
    let modules: Vec<_> = modules.collect();
    let is_earlier =
        |it: &&(&Name, Span)| it.0.as_str() < name || it.1.of(text).contains("macro_use");
    let earlier = modules.iter().rfind(is_earlier).map(|it| (it.1, true));
    earlier.or(modules.first().map(|it| (it.1, false)))
}

/// Adds a `mod` line to a file. The first goes after the file's macros.
pub fn declare_module(
    program: &Program,
    file: FileId,
    name: &str,
    line: String,
    relinking: &mut Relinking,
) {
    let (mut editor, facts) = (Editor::new(program.file(file)), program.facts(file));
    match module_neighbour(program, file, name) {
        Some((earlier, true)) => editor.below(earlier, line),
        Some((first, false)) => editor.above(first, line),
        None => {
            let macros = facts
                .decls_in(ScopeId::FILE)
                .filter(|&id| facts[id].kind == MACRO_RULES);
            let end = macros.map(|id| facts[id].extent.end).max();
            editor.open(
                end.unwrap_or(program.top_level(file).header_end),
                &line,
                "\n\n",
            );
        }
    }
    editor.finish_into(file, relinking);
}
