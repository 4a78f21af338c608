//! The declarations of an oversized file that belong together, and could have a file of their own.

use recut_index::paths::file_name;
use recut_refactor::Refactoring;
use recut_refactor::naming::{Words, is_verb, joined, words};
use std::cmp::Reverse;
use std::collections::BTreeSet;

use recut_index::facts::{Kind, RefKind, ScopeId};
use recut_index::linking::{Loading, PlannedFile};
use recut_index::{FileId, Program, RefRef};
use recut_model::Span;

use super::Alternative;

/// In lines. A smaller group isn't worth a file, and a larger one would be oversized itself.
const SMALLEST: u32 = 50;
const LARGEST: u32 = 400;
const MOST_MEMBERS: usize = 8;

/// A top-level name, with its overloads and the methods that are declared for it.
struct Member<'a> {
    name: &'a str,
    spans: Vec<Span>,
    lines: u32,
    is_type: bool,
    is_movable: bool,
    /// The members that it uses.
    needs: BTreeSet<usize>,
}

struct Layout<'a> {
    members: Vec<Member<'a>>,
    /// Whether two files of a package may use each other with no cycle of imports.
    is_open: bool,
    lines: u32,
}

type Group = BTreeSet<usize>;

pub fn alternatives(program: &Program, path: &str) -> Result<Vec<Alternative>, String> {
    let id = program.readable_file(path).map_err(|it| it.reason)?;
    let language = program.language(id).id();
    let linker =
        (program.linker(id)).ok_or_else(|| format!("recut doesn't move symbols in {language}"))?;
    let unit = |path: &str| {
        let (path, like) = (path.to_owned(), id);
        linker.unit(
            program,
            &PlannedFile {
                path,
                file: None,
                like,
            },
        )
    };
    let is_open = program.top_level(id).loading == Loading::Never
        || unit(path) == unit(&destination(program, id, "other"));
    let layout = Layout::of(program, id, is_open);
    let mut ranked: Vec<_> = (0..layout.members.len())
        .filter_map(|seed| Some((seed, layout.around(seed)?)))
        .collect();
    ranked
        .sort_by_key(|(seed, group)| (!layout.members[*seed].is_type, Reverse(layout.size(group))));
    let alternative = |(seed, group): (usize, Group)| {
        let name = layout.members[seed].name;
        let to = destination(program, id, name);
        let is_free =
            program.sources.find(&to).is_none() && !program.sources.root().join(&to).exists();
        let step = |name| Refactoring::MoveSymbol {
            symbol: format!("{path}#{name}"),
            to_file: to.clone(),
        };
        is_free.then(|| Alternative {
            title: format!("Move {name} to {}", file_name(&to)),
            steps: layout.in_order(&group).into_iter().map(step).collect(),
        })
    };
    let alternatives: Vec<_> = ranked.into_iter().filter_map(alternative).collect();
    match alternatives.is_empty() {
        true => Err(format!(
            "no group of {SMALLEST} to {LARGEST} lines stands apart from the rest"
        )),
        false => Ok(alternatives),
    }
}

/// A file beside this one, named as its neighbours are.
fn destination(program: &Program, id: FileId, symbol: &str) -> String {
    let name = &words(symbol)[..];
    let path = program.path(id);
    let own = file_name(path);
    let (folder, extension) = (
        &path[..path.len() - own.len()],
        own.rsplit('.').next().unwrap_or_default(),
    );
    let neighbours = program
        .sources
        .under(folder.trim_end_matches('/'))
        .map(|it| file_name(program.path(it)));
    let stems: Vec<_> = neighbours
        .filter_map(|it| it.strip_suffix(extension))
        .collect();
    let count = |test: &dyn Fn(&str) -> bool| stems.iter().filter(|it| test(it)).count();
    let humped = count(&|it| it.contains(char::is_uppercase));
    let (language, hyphened) = (
        program.language(id).descriptor(),
        count(&|it| it.contains('-')),
    );
    let is_snake_case =
        !language.has_free_file_names || count(&|it| it.contains('_')) > humped.max(hyphened);
    // A module with no mark is published, and would hide a function of its own name.
    let is_private =
        own.starts_with(language.private_mark) || !symbol.starts_with(char::is_uppercase);
    let stem = match own.starts_with(char::is_uppercase) {
        _ if is_snake_case && is_private => format!("{}{}", language.private_mark, name.join("_")),
        _ if is_snake_case => name.join("_"),
        _ if humped <= hyphened => name.join("-"),
        true => joined(&[&[String::new()], name].concat(), false),
        false => joined(name, false),
    };
    format!("{folder}{stem}.{extension}")
}

impl<'a> Layout<'a> {
    fn of(program: &Program<'a>, id: FileId, is_open: bool) -> Self {
        let (file, outline) = (program.file(id), program.top_level(id));
        let facts = &file.facts;
        let mut members: Vec<Member> = Vec::new();
        for item in &outline.items {
            let owner = item.extends.iter().chain(&item.names).next();
            let Some(decl) = owner.and_then(|it| facts.named_in(ScopeId::FILE, it).next()) else {
                continue;
            };
            let (decl, whole) = (&facts[decl], file.with_comments(item.span));
            let at = (members.iter().position(|it| it.name == decl.name)).unwrap_or_else(|| {
                members.push(Member {
                    name: &decl.name,
                    spans: Vec::new(),
                    lines: 0,
                    is_type: decl.kind.is_type() || decl.kind == Kind::TypeAlias,
                    is_movable: true,
                    needs: BTreeSet::new(),
                });
                members.len() - 1
            });
            members[at].spans.push(item.span);
            members[at].lines += file.line(whole.end) + 2 - file.line(whole.start);
            let is_alone =
                item.extends.is_some() || (item.names.len() == 1 && item.opener.is_empty());
            members[at].is_movable &= item.obstacle.is_none() && is_alone;
        }
        let holder = |members: &[Member], span| {
            (members.iter()).position(|it| it.spans.iter().any(|own| own.covers(span)))
        };
        for reference in facts
            .ref_ids()
            .filter(|&it| !matches!(facts[it].kind, RefKind::Member(_)))
        {
            if facts
                .named_in(ScopeId::FILE, &facts[reference].name)
                .next()
                .is_none()
            {
                continue;
            }
            let found = program.find(RefRef::new(id, reference)).decls;
            let top = found
                .iter()
                .map(|it| it.0)
                .find(|it| it.file == id && facts[it.id].scope == ScopeId::FILE);
            let used = top.and_then(|it| holder(&members, facts[it.id].span));
            if let Some((user, used)) = holder(&members, facts[reference].span)
                .zip(used)
                .filter(|it| it.0 != it.1)
            {
                members[user].needs.insert(used);
            }
        }
        Self {
            members,
            is_open,
            lines: file.text.lines().count() as u32,
        }
    }

    fn size(&self, group: &Group) -> u32 {
        group.iter().map(|&it| self.members[it].lines).sum()
    }

    fn users(&self, member: usize) -> impl Iterator<Item = usize> {
        (0..self.members.len()).filter(move |&it| self.members[it].needs.contains(&member))
    }

    /// A member, those that are named after it, and the helpers that only they use.
    fn around(&self, seed: usize) -> Option<Group> {
        let theme = words(self.members[seed].name);
        let is_namesake =
            |name: &Words| !theme.is_empty() && name.windows(theme.len()).any(|it| it == theme);
        let mut group = Group::from([seed]);
        while let Some(next) = (0..self.members.len()).find(|at| {
            let member = &self.members[*at];
            let is_needed = self.users(*at).any(|it| group.contains(&it));
            let is_linked = is_needed || !member.needs.is_disjoint(&group);
            let is_helper = is_needed && self.users(*at).all(|it| group.contains(&it));
            let is_related = is_linked && is_namesake(&words(member.name));
            !group.contains(at) && (is_related || (is_helper && !self.is_peer(*at, seed)))
        }) {
            group.insert(next);
        }
        let members = || group.iter().map(|&it| &self.members[it]);
        let stands_apart = self.is_open || members().all(|it| it.needs.is_subset(&group));
        let size = self.size(&group);
        // One function is no theme for a file, and an action is no name for one.
        let has_theme = self.members[seed].is_type
            || (group.len() > 2 && theme.first().is_some_and(|it| !is_verb(it)));
        let fits =
            (SMALLEST..=LARGEST.min(self.lines / 2)).contains(&size) && group.len() <= MOST_MEMBERS;
        (fits && has_theme && stands_apart && members().all(|it| it.is_movable)).then_some(group)
    }

    /// Whether it is too much in its own right to be the seed's helper.
    fn is_peer(&self, member: usize, seed: usize) -> bool {
        self.members[member].lines > self.members[seed].lines.max(SMALLEST)
    }

    /// As the file has them, unless each must follow what it needs to keep a cycle from forming.
    fn in_order(&self, group: &Group) -> Vec<String> {
        let (mut left, mut names) = (group.clone(), Vec::new());
        let is_ready =
            |at: usize, left: &Group| self.is_open || self.members[at].needs.is_disjoint(left);
        while let Some(&next) = left
            .iter()
            .find(|&&at| is_ready(at, &left))
            .or(left.first())
        {
            left.remove(&next);
            names.push(self.members[next].name.to_owned());
        }
        names
    }
}
