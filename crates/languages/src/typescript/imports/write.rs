//! Writes imports and exports as the file writes them.

use recut_index::linking::{
    Addition, Entry, ImportChanges, ImportEdits, Imported, Link, Loading, Nesting, PlannedFile,
    TopLevel,
};
use recut_index::{Code, Program};
use recut_model::Span;

use super::specifiers::is_relative;
use crate::import_editor::{self, Editor};

const WIDTH: usize = 100;

struct Style {
    quote: char,
    semicolon: &'static str,
    /// Inside braces.
    pad: &'static str,
    unit: String,
    is_commonjs: bool,
    /// `exports.`, where each export is assigned by itself.
    assigns: Option<&'static str>,
}

impl Style {
    fn of(program: &Program, home: &PlannedFile) -> Self {
        let written = |file| {
            let text = &*program.file(file).text;
            let top = program.top_level(file);
            top.entries
                .iter()
                .filter(|it| it.nesting == Nesting::Top)
                .map(|it| it.statement.of(text))
                .collect::<Vec<_>>()
        };
        let statements: Vec<_> = home.models().flat_map(written).collect();
        let mut texts = home.models().map(|file| &*program.file(file).text);
        let text = texts
            .find(|it| it.contains(['"', '\'']))
            .unwrap_or(&program.file(home.like).text);
        let commoner = if text.matches('\'').count() > text.matches('"').count() {
            '\''
        } else {
            '"'
        };
        let has_semicolons = statements
            .first()
            .map_or(text.lines().any(|it| it.ends_with(';')), |it| {
                it.ends_with(';')
            });
        let braces = statements
            .iter()
            .filter(|it| !it.contains('\n'))
            .find_map(|it| it.split_once('{'));
        let own = home
            .file
            .filter(|&it| !program.file(it).text.trim().is_empty())
            .unwrap_or(home.like);
        let own_text = &program.file(own).text;
        let assigns = match own_text.contains("module.exports.")
            || (home.file.is_some() && own_text.contains("module.exports"))
        {
            true => Some("module.exports."),
            false => Some("exports.")
                .filter(|_| own_text.contains("exports.") && !own_text.contains("module.exports")),
        };
        Self {
            quote: statements
                .iter()
                .find_map(|it| it.chars().find(|c| matches!(c, '"' | '\'')))
                .unwrap_or(commoner),
            semicolon: if has_semicolons { ";" } else { "" },
            pad: if braces.is_some_and(|(_, rest)| !rest.starts_with(' ')) {
                ""
            } else {
                " "
            },
            unit: home
                .models()
                .find_map(|it| program.file(it).indent_unit())
                .unwrap_or("  ")
                .to_owned(),
            is_commonjs: program.top_level(own).loading == Loading::Copying,
            assigns,
        }
    }

    fn name(&self, link: &Link, in_type_statement: bool) -> String {
        let Imported::Name(name) = &link.imported else {
            return link.local.to_string();
        };
        let modifier = if link.is_type && !in_type_statement {
            "type "
        } else {
            ""
        };
        match (self.is_commonjs, link.exports) {
            _ if *name == link.local => format!("{modifier}{name}"),
            (true, true) => format!("{}: {name}", link.local),
            (true, false) => format!("{name}: {}", link.local),
            (false, _) => format!("{modifier}{name} as {}", link.local),
        }
    }

    fn braces(&self, links: &[&Link]) -> String {
        let is_type = links.iter().all(|it| it.is_type);
        let names: Vec<_> = links.iter().map(|it| self.name(it, is_type)).collect();
        let (line, pad, unit) = (names.join(", "), self.pad, &self.unit);
        match names.len() > 1 && line.len() + links[0].specifier.len() + 20 > WIDTH {
            true => format!("{{\n{unit}{},\n}}", names.join(&format!(",\n{unit}"))),
            false => format!("{{{pad}{line}{pad}}}"),
        }
    }

    /// One statement for links that [`shares_statement`] joins.
    fn statement(&self, links: &[&Link]) -> String {
        let (first, quote, semicolon) = (links[0], self.quote, self.semicolon);
        let source = format!("{quote}{}{quote}{}", first.specifier, first.attributes);
        let keyword = if first.exports { "export" } else { "import" };
        let keyword = format!("{keyword}{}", if first.is_type { " type" } else { "" });
        let local = &first.local;
        let text = match (&first.imported, self.is_commonjs) {
            (Imported::Nothing, true) => format!("require({source})"),
            (Imported::Nothing, false) => format!("import {source}"),
            (Imported::Name(name), true) if first.exports => {
                match (self.assigns, first.specifier.is_empty()) {
                    (assigns, false) => format!(
                        "{}{local} = require({source}).{name}",
                        assigns.unwrap_or("exports.")
                    ),
                    (None, true) => format!("module.exports = {}", self.braces(links)),
                    (Some(exports), true) => {
                        let each = links
                            .iter()
                            .map(|it| format!("{exports}{0} = {0}", it.local));
                        each.collect::<Vec<_>>().join(&format!("{semicolon}\n"))
                    }
                }
            }
            (Imported::Name(_), true) => {
                format!("const {} = require({source})", self.braces(links))
            }
            (_, true) => format!("const {local} = require({source})"),
            (Imported::Name(_), _) if is_default(first) => {
                format!("{keyword} {local} from {source}")
            }
            (Imported::Name(_), _) if first.specifier.is_empty() => {
                format!("{keyword} {}", self.braces(links))
            }
            (Imported::Name(_), _) => format!("{keyword} {} from {source}", self.braces(links)),
            (Imported::Everything, _) => format!("{keyword} * from {source}"),
            _ => format!("{keyword} * as {local} from {source}"),
        };
        text + semicolon
    }
}

fn is_default(link: &Link) -> bool {
    !link.exports && matches!(&link.imported, Imported::Name(name) if name == "default")
}

fn is_listed(link: &Link) -> bool {
    matches!(link.imported, Imported::Name(_)) && !is_default(link)
}

fn shares_statement(one: &Link, other: &Link) -> bool {
    is_listed(one)
        && is_listed(other)
        && (&one.specifier, one.exports, one.is_type)
            == (&other.specifier, other.exports, other.is_type)
}

fn grouped<'a>(added: impl Iterator<Item = &'a Addition>) -> Vec<Vec<&'a Addition>> {
    let mut groups: Vec<Vec<&Addition>> = Vec::new();
    for addition in added {
        match groups
            .iter_mut()
            .find(|it| shares_statement(&it[0].link, &addition.link))
        {
            Some(group) if group.iter().any(|it| it.link == addition.link) => {}
            Some(group) => group.push(addition),
            None => groups.push(vec![addition]),
        }
    }
    groups
}

fn links<'a>(group: &[&'a Addition]) -> Vec<&'a Link> {
    group.iter().map(|it| &it.link).collect()
}

pub fn rewrite(program: &Program, home: &PlannedFile, wanted: &ImportChanges) -> ImportEdits {
    let style = Style::of(program, home);
    let top = home.top_level(program);
    let mut groups = grouped(wanted.added.iter());
    let source = home.file.map(|file| program.file(file));
    let mut editor = source.map(Editor::new);
    if let Some((editor, source)) = editor.as_mut().zip(source) {
        for (statement, indexes) in import_editor::statements(&top) {
            let written = Written {
                statement,
                text: &source.text,
                entries: indexes
                    .iter()
                    .map(|it| (&top.entries[*it], wanted.removed.get(it).copied()))
                    .collect(),
            };
            written.edit(editor, &style, &mut groups, &indexes);
        }
    }
    let (mut opening, mut trailer) = (Vec::new(), Vec::new());
    for group in groups {
        let line = style.statement(&links(&group));
        match (editor.as_mut(), anchor(&top, &group)) {
            (Some(editor), Some((statement, true))) => editor.below(statement, line),
            (Some(editor), Some((statement, false))) => editor.above(statement, line),
            _ if group[0].link.exports => trailer.push(line),
            _ => opening.push(line),
        }
    }
    let mut rewrite = match editor {
        Some(mut editor) => {
            if !opening.is_empty() {
                editor.open(top.header_end, &opening.join("\n"), "\n\n");
            }
            editor.finish()
        }
        None => import_editor::fresh(opening.join("\n")),
    };
    rewrite.trailer = Code::join(trailer, "\n");
    rewrite
}

/// The statement that new links go next to, and whether they go below it.
fn anchor(top: &TopLevel, group: &[&Addition]) -> Option<(Span, bool)> {
    if let Some(index) = group.iter().find_map(|it| it.beside) {
        return Some((top.entries[index].statement, true));
    }
    let link = &group[0].link;
    let is_peer = |it: &&Entry| {
        it.nesting == Nesting::Top
            && it.link.exports == link.exports
            && (link.exports || import_editor::is_leading(top, it))
    };
    let peers: Vec<_> = top.entries.iter().filter(is_peer).collect();
    let last = (peers.last()?.statement, true);
    if link.exports || group.iter().any(|it| it.goes_last) {
        return Some(last);
    }
    let alike: Vec<_> = peers
        .iter()
        .filter(|it| is_relative(&it.link.specifier) == is_relative(&link.specifier))
        .collect();
    let key = |link: &Link| link.specifier.to_lowercase();
    let is_sorted = alike.is_sorted_by_key(|it| key(&it.link));
    let later = alike
        .iter()
        .find(|it| is_sorted && it.link.imported != Imported::Nothing && key(&it.link) > key(link));
    Some(match (later, alike.last()) {
        (Some(later), _) => (later.statement, false),
        (None, Some(alike)) => (alike.statement, true),
        (None, None)
            if is_relative(&link.specifier) || peers[0].link.imported == Imported::Nothing =>
        {
            last
        }
        (None, None) => (peers[0].statement, false),
    })
}

/// A statement with its entries. One that goes says whether its module must still be loaded.
struct Written<'a> {
    statement: Span,
    text: &'a str,
    entries: Vec<(&'a Entry, Option<bool>)>,
}

impl Written<'_> {
    fn edit(
        &self,
        editor: &mut Editor,
        style: &Style,
        groups: &mut Vec<Vec<&Addition>>,
        indexes: &[usize],
    ) {
        let text = self.statement.of(self.text);
        let first = &self.entries[0].0.link;
        let brace = text.find('{').map(|at| self.statement.start + at as u32);
        let (listed, others): (Vec<_>, Vec<_>) = self
            .entries
            .iter()
            .copied()
            .partition(|(it, _)| brace.is_some_and(|at| at < it.span.start));
        let is_type = text.split_whitespace().nth(1) == Some("type") && first.is_type;
        let stays =
            |part: &[(&Entry, Option<bool>)]| part.iter().any(|(_, removal)| removal.is_none());
        let bare = || {
            let (specifier, attributes) = (first.specifier.clone(), first.attributes.clone());
            style.statement(&[&Link {
                specifier,
                attributes,
                ..Link::default()
            }])
        };
        if self
            .entries
            .iter()
            .any(|(_, removal)| *removal == Some(true))
        {
            editor.above(self.statement, bare());
        } else if !stays(&self.entries) && self.is_redirected(editor, groups, indexes) {
            return;
        }
        let joins = |group: &mut Vec<&Addition>| {
            let link = &group[0].link;
            let has_inline_types = listed.iter().any(|(it, _)| it.link.is_type);
            is_listed(link)
                && (&link.specifier, link.exports) == (&first.specifier, first.exports)
                && (link.is_type == is_type || (link.is_type && has_inline_types))
        };
        if stays(&listed) {
            let joined = groups.extract_if(.., joins).flatten();
            let added: Vec<_> = joined.map(|it| style.name(&it.link, is_type)).collect();
            let list: Vec<_> = listed
                .iter()
                .map(|(it, removal)| (it.span, removal.is_some()))
                .collect();
            editor.list(&list, &added);
            if let (Some((default, Some(_))), Some(brace)) = (others.first(), brace) {
                editor.replace(Span::new(default.span.start, brace), "");
            }
        } else if self.entries.iter().any(|(_, removal)| removal.is_some()) {
            editor.delete(self.statement);
            for (entry, _) in others.iter().filter(|(_, removal)| removal.is_none()) {
                editor.below(self.statement, style.statement(&[&entry.link]));
            }
            if text.starts_with("module.exports =") {
                let exports = groups
                    .extract_if(.., |it| {
                        it[0].link.exports && it[0].link.specifier.is_empty()
                    })
                    .flatten();
                let exports: Vec<_> = exports.map(|it| &it.link).collect();
                if !exports.is_empty() {
                    editor.below(
                        self.statement,
                        format!(
                            "module.exports = {}{}",
                            style.braces(&exports),
                            style.semicolon
                        ),
                    );
                }
            }
        }
    }

    /// Where all its names go to one new module, only its specifier changes.
    fn is_redirected(
        &self,
        editor: &mut Editor,
        groups: &mut Vec<Vec<&Addition>>,
        indexes: &[usize],
    ) -> bool {
        let old = &self.entries[0].0.link;
        let text = self.statement.of(self.text);
        let is_heir = |group: &Vec<&Addition>| {
            let is_same = |(new, (old, _)): (&&Addition, &(&Entry, _))| {
                (&new.link.imported, &new.link.local) == (&old.link.imported, &old.link.local)
            };
            group.len() == indexes.len()
                && group[0].beside == indexes.first().copied()
                && group.iter().zip(&self.entries).all(is_same)
        };
        let at = text
            .rfind(old.specifier.as_str())
            .filter(|_| !old.specifier.is_empty());
        let (Some(heir), Some(at)) = (groups.iter().position(is_heir), at) else {
            return false;
        };
        let specifier = &groups[heir][0].link.specifier;
        let quoted = |quote| format!("{quote}{specifier}{quote}");
        if self.text.contains(&quoted('"')) || self.text.contains(&quoted('\'')) {
            return false;
        }
        let start = self.statement.start + at as u32;
        editor.replace(
            Span::new(start, start + old.specifier.len() as u32),
            specifier.as_str(),
        );
        groups.remove(heir);
        true
    }
}
