//! Writes imports in the groups and the form that the file has.

mod blocks;
mod spelling;

use recut_index::linking::{
    Addition, Entry, ImportChanges, ImportEdits, Imported, Link, Nesting, PlannedFile, TopLevel,
};
use recut_index::{File, Program};
use recut_model::Span;

use super::specifiers;
use crate::import_editor::{self, Editor};
use crate::python::library::is_standard;
use blocks::fill_emptied_blocks;
use spelling::{is_from, is_listed, statement};
pub use spelling::{line, name};

const CHECKING: &str = "TYPE_CHECKING";

/// An import that only loads the module.
fn loading(specifier: &str) -> String {
    match specifiers::split(specifier).filter(|_| specifier.starts_with('.')) {
        Some((package, name)) => format!("from {package} import {name}  # noqa: F401"),
        None => format!("import {specifier}  # noqa: F401"),
    }
}

struct Writer<'a> {
    program: &'a Program<'a>,
    home: &'a PlannedFile,
    top: &'a TopLevel,
    wanted: &'a ImportChanges,
    unit: &'a str,
    /// The project gives each imported name a statement of its own.
    is_one_per_line: bool,
}

pub fn rewrite(program: &Program, home: &PlannedFile, wanted: &ImportChanges) -> ImportEdits {
    let repeats = |file| {
        let top = program.top_level(file);
        let listed: Vec<_> = top
            .entries
            .iter()
            .filter(|it| is_listed(&it.link) && !it.link.exports)
            .collect();
        let pairs = listed.windows(2).filter(|it| {
            it[0].link.specifier == it[1].link.specifier && it[0].link.is_type == it[1].link.is_type
        });
        pairs
            .map(|it| it[0].statement != it[1].statement)
            .reduce(|all, one| all && one)
    };
    let writer = Writer {
        program,
        home,
        top: &home.top_level(program),
        wanted,
        unit: home
            .models()
            .find_map(|it| program.file(it).indent_unit())
            .unwrap_or("    "),
        is_one_per_line: home.models().find_map(repeats).unwrap_or(false),
    };
    let mut added = wanted.added.clone();
    let guard = writer.guard(&mut added);
    let groups = writer.grouped(added);
    match home.file {
        Some(file) => writer.edit(program.file(file), groups, &guard),
        None => import_editor::fresh(writer.block(groups, &guard)),
    }
}

impl Writer<'_> {
    fn kept(&self) -> impl Iterator<Item = &Entry> {
        let entries = self.top.entries.iter().enumerate();
        entries
            .filter(|(index, it)| {
                it.nesting == Nesting::Top && !self.wanted.removed.contains_key(index)
            })
            .map(|(_, it)| it)
    }

    /// The test of a new block of imports for type checkers. Its own import is added if need be.
    fn guard(&self, added: &mut Vec<Addition>) -> String {
        let has_block = self
            .top
            .entries
            .iter()
            .any(|it| it.link.is_type && it.nesting == Nesting::Top);
        if has_block
            || !added
                .iter()
                .any(|it| it.link.is_type && it.beside.is_none())
        {
            return String::new();
        }
        let links = self
            .kept()
            .map(|it| &it.link)
            .chain(added.iter().map(|it| &it.link));
        let spelled = |link: &Link| match &link.imported {
            _ if link.specifier != "typing" || link.is_type => None,
            Imported::Module => Some(format!("{}.{CHECKING}", link.local)),
            Imported::Name(name) if name == CHECKING => Some(link.local.to_string()),
            _ => None,
        };
        let known = links.filter_map(spelled).next();
        known.unwrap_or_else(|| {
            let link = Link {
                specifier: "typing".into(),
                imported: Imported::Name(CHECKING.into()),
                local: CHECKING.into(),
                ..Link::default()
            };
            added.push(Addition {
                link,
                beside: None,
                goes_last: false,
                is_own: false,
            });
            CHECKING.to_owned()
        })
    }

    /// The statement of a function or a condition that an addition must stay beside.
    fn tied_to(&self, addition: &Addition) -> Option<Span> {
        let entry = &self.top.entries[addition.beside?];
        (entry.nesting != Nesting::Top).then_some(entry.statement)
    }

    fn grouped(&self, added: Vec<Addition>) -> Vec<Vec<Addition>> {
        let mut groups: Vec<Vec<Addition>> = Vec::new();
        for one in added {
            let shares = |group: &&mut Vec<Addition>| {
                let (first, link) = (&group[0].link, &one.link);
                self.tied_to(&group[0]) == self.tied_to(&one)
                    && (first == link
                        || (!self.is_one_per_line
                            && is_listed(first)
                            && is_listed(link)
                            && (&first.specifier, first.is_type)
                                == (&link.specifier, link.is_type)))
            };
            match groups.iter_mut().find(shares) {
                Some(group) => group.push(one),
                None => groups.push(vec![one]),
            }
        }
        groups.sort_by_cached_key(|it| {
            (
                it[0].goes_last,
                (!it[0].goes_last).then(|| self.key(&it[0].link)),
            )
        });
        groups
    }

    /// Its section, and its place there as isort has it.
    fn key(&self, link: &Link) -> (u8, bool, String, String) {
        let specifier = link.specifier.as_str();
        let is_own = || {
            let first = specifier.split('.').next().unwrap_or_default();
            let known = self
                .home
                .models()
                .any(|it| specifiers::key(self.program, it, first).is_some());
            known
                || self
                    .wanted
                    .added
                    .iter()
                    .any(|it| it.link.specifier == specifier && it.is_own)
        };
        let section = match specifier {
            "__future__" => 0,
            _ if specifier.starts_with('.') => 4,
            _ if is_own() => 3,
            _ if is_standard(specifier) => 1,
            _ => 2,
        };
        (
            section,
            is_from(link),
            specifier.to_lowercase(),
            name(link).to_lowercase(),
        )
    }

    /// All the imports of a file that has none.
    fn block(&self, groups: Vec<Vec<Addition>>, guard: &str) -> String {
        let (types, values): (Vec<_>, Vec<_>) =
            groups.into_iter().partition(|it| it[0].link.is_type);
        let section = |group: &Vec<Addition>| self.key(&group[0].link).0;
        let lines = |groups: &[Vec<Addition>]| {
            groups
                .iter()
                .map(|it| statement(it, self.unit))
                .collect::<Vec<_>>()
                .join("\n")
        };
        let mut parts: Vec<_> = values
            .chunk_by(|a, b| section(a) == section(b))
            .map(lines)
            .collect();
        if !types.is_empty() {
            parts.push(
                format!("if {guard}:\n{}", lines(&types))
                    .replace('\n', &format!("\n{}", self.unit)),
            );
        }
        parts.join("\n\n")
    }

    fn edit(&self, source: &File, mut groups: Vec<Vec<Addition>>, guard: &str) -> ImportEdits {
        let mut editor = Editor::new(source);
        let emptied = self.emptied_block(source, &groups);
        let guard_import = emptied.and_then(|_| self.lone_guard_import(source));
        let statements = import_editor::statements(self.top);
        for (&statement, indexes) in statements
            .iter()
            .filter(|(at, _)| !emptied.is_some_and(|it| it.covers(**at)))
        {
            let is_removed = |index: usize| {
                self.wanted.removed.contains_key(&index) || guard_import == Some(index)
            };
            let list: Vec<_> = indexes
                .iter()
                .map(|&it| (self.top.entries[it].span, is_removed(it)))
                .collect();
            let first = &self.top.entries[indexes[0]];
            if indexes
                .iter()
                .any(|it| self.wanted.removed.get(it) == Some(&true))
            {
                editor.above(statement, loading(&first.link.specifier));
            }
            let joins = |group: &mut Vec<Addition>| {
                let link = &group[0].link;
                let is_there = self.tied_to(&group[0]).map_or(
                    first.nesting == Nesting::Top && import_editor::is_leading(self.top, first),
                    |it| it == statement,
                );
                is_there
                    && !self.is_one_per_line
                    && is_listed(link)
                    && is_listed(&first.link)
                    && (&link.specifier, link.is_type)
                        == (&first.link.specifier, first.link.is_type)
            };
            if list.iter().any(|(_, is_removed)| !is_removed) {
                let added: Vec<_> = groups
                    .extract_if(.., joins)
                    .flatten()
                    .map(|it| name(&it.link))
                    .collect();
                editor.list(&list, &added);
            } else if first.link.exports {
                let end = list[list.len() - 1].0.end;
                editor.replace(
                    Span::new(
                        list[0].0.start,
                        end + u32::from(source.text[end as usize..].starts_with(',')),
                    ),
                    "",
                );
            } else {
                editor.delete(statement);
            }
        }
        groups.retain(|group| !self.place(&mut editor, group));
        let last = self.leading(false).last().map(|it| it.statement);
        match (last, groups.is_empty()) {
            (_, true) => {}
            (Some(last), _) => editor.below(last, format!("\n{}", self.block(groups, guard))),
            (None, _) => editor.open(
                self.top.header_end,
                &self.block(groups, guard),
                self.gap_before_code(source),
            ),
        }
        emptied.into_iter().for_each(|block| editor.delete(block));
        fill_emptied_blocks(source, &statements, &mut editor);
        editor.finish()
    }

    fn gap_before_code(&self, source: &File) -> &'static str {
        let first = self
            .top
            .items
            .first()
            .map_or("", |it| it.span.of(&source.text));
        match ["def ", "async ", "class ", "@"]
            .iter()
            .any(|it| first.starts_with(it))
        {
            true => "\n\n\n",
            false => "\n\n",
        }
    }

    fn leading(&self, is_type: bool) -> Vec<&Entry> {
        let is_peer = |it: &&Entry| {
            it.nesting == Nesting::Top
                && it.link.is_type == is_type
                && (is_type || self.opens_file(it))
        };
        self.top.entries.iter().filter(is_peer).collect()
    }

    /// Whether only `__all__` and its like come before the entry.
    fn opens_file(&self, entry: &Entry) -> bool {
        let mut before = self
            .top
            .items
            .iter()
            .take_while(|it| it.span.start < entry.span.start);
        before.all(|it| it.obstacle.is_some())
    }

    /// Puts a new statement among the others. False if there are none to put it among.
    fn place(&self, editor: &mut Editor, group: &[Addition]) -> bool {
        let (line, link) = (statement(group, self.unit), &group[0].link);
        let peers = self.leading(link.is_type);
        let goes_last = group.iter().any(|it| it.goes_last);
        let beside = group
            .iter()
            .find_map(|it| it.beside)
            .map(|it| &self.top.entries[it]);
        let key = self.key(link);
        let is_sorted = peers.is_sorted_by_key(|it| {
            (
                self.key(&it.link).0,
                self.key(&it.link).1,
                self.key(&it.link).2,
            )
        });
        let stays_beside = |it: &&Entry| {
            goes_last
                || !is_sorted
                || it.link.imported == Imported::Everything
                || !peers.iter().any(|peer| peer.span == it.span)
        };
        if let Some(entry) = beside.filter(stays_beside) {
            editor.below(entry.statement, line);
            return true;
        }
        let earlier = peers
            .iter()
            .rfind(|it| goes_last || self.key(&it.link) <= key);
        let later = peers
            .iter()
            .find(|it| !goes_last && self.key(&it.link) > key);
        let is_alike = |it: &Entry| self.key(&it.link).0 == key.0 || link.is_type;
        match (earlier, later) {
            (Some(earlier), _) if is_alike(earlier) => editor.below(earlier.statement, line),
            (_, Some(later)) if is_alike(later) => editor.above(later.statement, line),
            (Some(earlier), _) => editor.below_apart(earlier.statement, line),
            (None, Some(later)) => editor.above_apart(later.statement, line),
            (None, None) => return false,
        }
        true
    }
}
