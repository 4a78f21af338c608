//! Writes imports in the groups and the form that the file has.

use std::collections::BTreeMap;

use recut_index::linking::{
    Addition, Entry, ImportChanges, ImportEdits, Imported, Link, Nesting, PlannedFile, TopLevel,
};
use recut_index::{File, Program, word_offsets};
use recut_model::Span;

use super::specifiers;
use crate::import_editor::{self, Editor};
use crate::python::library::is_standard;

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
        // A block for type checkers has no sections.
        let section = |link: &Link| if link.is_type { 0 } else { self.key(link).0 };
        let place = |it: &&Entry| (it.statement, section(&it.link), self.key(&it.link));
        match peers.last().filter(|_| goes_last).map(place) {
            Some((last, own, _)) => {
                editor.insert(&[(last, 0, ())], u8::from(own != section(link)), (), line)
            }
            None => editor.insert(
                &Vec::from_iter(peers.iter().map(place)),
                section(link),
                key,
                line,
            ),
        }
    }
}

impl Writer<'_> {
    /// The `if TYPE_CHECKING:` block, if it holds only imports and loses them all.
    fn emptied_block(&self, source: &File, groups: &[Vec<Addition>]) -> Option<Span> {
        let types = self.leading(true);
        let (first, last) = (types.first()?.statement, types.last()?.statement);
        let start = source.text[..first.start as usize].rfind("\nif ")? as u32 + 1;
        let block = Span::new(start, last.end);
        let is_in_use = self.kept().any(|it| block.covers(it.span))
            || groups.iter().any(|it| it[0].link.is_type);
        let holds_more = self
            .top
            .items
            .iter()
            .any(|it| it.span.start < block.end && block.start < it.span.end);
        (!is_in_use && !holds_more).then_some(block)
    }

    /// The import that serves only the test of that block.
    fn lone_guard_import(&self, source: &File) -> Option<usize> {
        self.top.entries.iter().position(|it| {
            let is_guard = it.link.local == CHECKING
                || (it.link.imported == Imported::Module && it.link.specifier == "typing");
            let uses = source
                .facts
                .refs
                .iter()
                .filter(|one| one.name == it.link.local && !it.span.covers(one.span));
            is_guard
                && !it.is_pinned
                && uses.count() == 1
                && word_offsets(&source.text, CHECKING).count() <= 2
        })
    }
}

fn fill_emptied_blocks(
    source: &File,
    statements: &BTreeMap<Span, Vec<usize>>,
    editor: &mut Editor,
) {
    for &statement in statements.keys() {
        if editor.is_gone(statement)
            && is_whole_block(
                source,
                statement,
                &statements
                    .keys()
                    .copied()
                    .filter(|it| editor.is_gone(*it))
                    .collect::<Vec<_>>(),
            )
        {
            editor.below(statement, "pass".to_owned());
        }
    }
}

/// Whether an indented statement is the first of a block that holds only statements that go.
fn is_whole_block(source: &File, statement: Span, gone: &[Span]) -> bool {
    let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let above = source.text[..source.line_start(statement.start) as usize]
        .lines()
        .rfind(is_code);
    let margin = source.indentation(statement.start);
    let mut end = statement.end;
    for next in gone.iter().filter(|it| it.start > statement.start) {
        if Span::new(end, next.start)
            .of(&source.text)
            .lines()
            .all(|it| !is_code(&it))
        {
            end = next.end;
        }
    }
    let below = source.text[end as usize..].lines().skip(1).find(is_code);
    let opens = |line: &str| !line.starts_with(margin);
    !margin.is_empty() && above.is_some_and(opens) && below.is_none_or(opens)
}

const WIDTH: usize = 88;

pub fn name(link: &Link) -> String {
    let own = match &link.imported {
        Imported::Name(name) | Imported::Submodule(name) => name,
        Imported::Everything => return "*".to_owned(),
        Imported::Module | Imported::Nothing => &link.specifier,
    };
    match *own == link.local && link.attributes != crate::python::imports::RESTATED {
        true => own.to_string(),
        false => format!("{own} as {}", link.local),
    }
}

fn is_from(link: &Link) -> bool {
    !matches!(link.imported, Imported::Module | Imported::Nothing)
}

fn is_listed(link: &Link) -> bool {
    matches!(link.imported, Imported::Name(_) | Imported::Submodule(_))
}

fn statement(group: &[Addition], unit: &str) -> String {
    let first = &group[0].link;
    let mut names: Vec<_> = group.iter().map(|it| name(&it.link)).collect();
    names.sort_by_key(|it| it.to_lowercase());
    names.dedup();
    let line = match is_from(first) {
        true => format!("from {} import {}", first.specifier, names.join(", ")),
        false => format!("import {}", names[0]),
    };
    match line.len() > WIDTH && is_listed(first) {
        true => format!(
            "from {} import (\n{unit}{},\n)",
            first.specifier,
            names.join(&format!(",\n{unit}"))
        ),
        false => line,
    }
}

pub fn line(link: &Link) -> String {
    match is_from(link) {
        true => format!("from {} import {}", link.specifier, name(link)),
        false => format!("import {}", name(link)),
    }
}
