//! Writes imports as gofmt would leave them.

use recut_index::Program;
use recut_index::linking::{ImportChanges, ImportEdits, Imported, Link, PlannedFile};

use crate::go::packages::is_standard;
use crate::import_editor::{self, Editor};

fn spec(link: &Link) -> String {
    let name = match link.imported {
        Imported::Nothing => "_ ".to_owned(),
        Imported::Everything => ". ".to_owned(),
        _ if link.local == link.attributes => String::new(),
        _ => format!("{} ", link.local),
    };
    format!("{name}\"{}\"", link.specifier)
}

fn declaration(mut links: Vec<(&Link, bool)>) -> String {
    links.sort_by_key(|(link, is_standard)| (!is_standard, &link.specifier));
    let lines = |group: &[(&Link, bool)]| {
        group
            .iter()
            .map(|it| format!("\t{}\n", spec(it.0)))
            .collect::<String>()
    };
    match links[..] {
        [] => String::new(),
        [(only, _)] => format!("import {}", spec(only)),
        _ => format!(
            "import (\n{})",
            links
                .chunk_by(|a, b| a.1 == b.1)
                .map(lines)
                .collect::<Vec<_>>()
                .join("\n")
        ),
    }
}

pub fn rewrite(program: &Program, home: &PlannedFile, wanted: &ImportChanges) -> ImportEdits {
    let module = super::module_of(program, &home.path).map_or("", |(_, name)| name);
    let is_standard = |link: &Link| {
        is_standard(&link.specifier) && (module.is_empty() || !link.specifier.starts_with(module))
    };
    let mut added: Vec<_> = wanted
        .added
        .iter()
        .map(|it| (&it.link, is_standard(&it.link)))
        .collect();
    added.sort_by_key(|(link, _)| &link.specifier);
    let Some(file) = home.file else {
        return import_editor::fresh(declaration(added));
    };
    let (source, top) = (program.file(file), program.top_level(file));
    let mut editor = Editor::new(source);
    for (statement, indexes) in import_editor::statements(&top).into_iter().rev() {
        let link_of = |index: usize| match wanted.removed.get(&index) {
            None => Some(top.entries[index].link.clone()),
            Some(must_load) => must_load.then(|| Link {
                specifier: top.entries[index].link.specifier.clone(),
                ..Link::default()
            }),
        };
        let kept: Vec<_> = indexes
            .iter()
            .filter_map(|&it| Some((top.entries[it].span, link_of(it)?)))
            .collect();
        let is_changed = indexes.iter().any(|it| wanted.removed.contains_key(it));
        if kept.iter().any(|(_, link)| link.specifier == "C") || (added.is_empty() && !is_changed) {
            continue;
        }
        let added = std::mem::take(&mut added);
        if kept.is_empty() || !statement.of(&source.text).contains('\n') {
            let all = kept
                .iter()
                .map(|(_, link)| (link, is_standard(link)))
                .chain(added);
            match declaration(all.collect()) {
                none if none.is_empty() => editor.delete(statement),
                text => editor.replace(statement, text),
            }
            continue;
        }
        for index in indexes
            .into_iter()
            .filter(|it| wanted.removed.contains_key(it))
        {
            let span = top.entries[index].span;
            match link_of(index) {
                Some(blank) => editor.replace(span, spec(&blank)),
                None => editor.delete(span),
            }
        }
        let peers = kept
            .iter()
            .map(|(span, it)| (*span, u8::from(!is_standard(it)), &it.specifier));
        let peers: Vec<_> = peers.collect();
        for (link, is_standard) in added {
            editor.insert(&peers, u8::from(!is_standard), &link.specifier, spec(link));
        }
    }
    if !added.is_empty() {
        editor.open(top.header_end, &declaration(added), "\n\n");
    }
    editor.finish()
}
