//! Namespaces, `using` directives and projects.

use recut_index::facts::{Flags, Kind, ScopeId};
use recut_index::{
    DeclRef, Doubt, FileId, Found, Program, Query, Type, Value, has_word, word_offsets,
};

use super::CSharp;
use super::lower::{Unit, Using};
use crate::overloads::declared::{self, Heading};
use crate::overloads::{container, has_mark, members, own_notes, params, qualified};
use crate::paths;

const TYPES: [Heading; 6] = [
    ("class", 1),
    ("struct", 1),
    ("interface", 1),
    ("enum", 1),
    ("record", 1),
    ("delegate", 12),
];

const STANDARD: &str = include_str!("standard.txt");

/// What `<ImplicitUsings>` imports, of the namespaces in [`STANDARD`].
const IMPLICIT: &str =
    "System System.IO System.Linq System.Net.Http System.Threading System.Threading.Tasks";

const NAMESPACES: [Heading; 1] = [("namespace", 12)];

pub fn unit<'s>(program: &Program<'s>, file: FileId) -> Option<&'s Unit> {
    own_notes(program, file)
}

/// What is known of the whole tree.
#[derive(Default)]
struct Solution {
    /// The folders that hold a project file.
    projects: Vec<String>,
    /// What project files import with `<Using Include="...">`.
    includes: Vec<String>,
    has_implicit_usings: bool,
    with_global_usings: Vec<FileId>,
    with_extensions: Vec<FileId>,
}

fn solution(program: &Program) -> std::rc::Rc<Solution> {
    let survey = || {
        let mut solution = Solution::default();
        for file in program.sources.ids() {
            let path = program.path(file);
            if paths::extension(path) == "csproj" {
                solution.projects.push(paths::folder(path).to_owned());
            }
            if matches!(paths::extension(path), "csproj" | "props" | "targets") {
                solution.has_implicit_usings |= program
                    .sources
                    .text(file)
                    .contains("<ImplicitUsings>enable");
                let rest = program
                    .sources
                    .text(file)
                    .split("<Using Include=\"")
                    .skip(1);
                let names = rest.filter_map(|rest| rest.split('"').next());
                solution.includes.extend(names.map(str::to_owned));
            }
        }
        let with = |keyword: &str, test: fn(&str) -> bool| {
            program.sources.search(Some(&CSharp), |text| {
                word_offsets(text, keyword).any(|at| test(text[at + keyword.len()..].trim_start()))
            })
        };
        solution.with_global_usings = with("global", |rest| rest.starts_with("using"));
        solution.with_extensions = with("this", |rest| {
            rest.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '(' | '@'))
        });
        solution
    };
    program.memo("", survey).unwrap_or_default()
}

pub fn are_built_together(program: &Program, one: FileId, other: FileId) -> bool {
    let solution = solution(program);
    let project = |file| {
        let mut folders = paths::ancestors(program.path(file));
        folders.find(|folder| solution.projects.iter().any(|known| known == folder))
    };
    one == other || project(one) == project(other)
}

/// The full name of a namespace.
pub fn namespace_of(program: &Program, value: &Value) -> Option<String> {
    match value {
        Value::Type(decl) if program.decl(*decl).kind == Kind::Namespace => Some(qualified(
            container(program, *decl)?,
            &program.decl(*decl).name,
        )),
        _ => None,
    }
}

/// The declaration that stands for all those of a namespace.
pub fn namespace(program: &Program, within: &str, name: &str) -> Option<DeclRef> {
    let is_namespace = |decl: &DeclRef| program.decl(*decl).kind == Kind::Namespace;
    let files = declared::files(program, &CSharp, &NAMESPACES, name).into_iter();
    let mut files = [program.sources.prelude(&CSharp)].into_iter().chain(files);
    files.find_map(|file| declared::in_file(program, file, within, name).find(is_namespace))
}

/// The types of this name in a namespace. Where projects have one each, a file means its own.
pub fn types_in(program: &Program, within: &str, query: Query) -> Found {
    let mut found = declared::in_container(program, &CSharp, &TYPES, (within, query.name));
    found.decls.retain(|(decl, _)| {
        program.decl(*decl).kind != Kind::Namespace
            && (decl.file == query.file || !has_mark(program, *decl, "file"))
    });
    let all: Vec<_> = found.declarations().collect();
    let is_near = |decl: DeclRef| are_built_together(program, decl.file, query.file);
    let arity = |decl: DeclRef| program.decl(decl).type_params.len();
    if all.len() > 1 {
        let has_nearer = |decl| {
            all.iter()
                .any(|&other| is_near(other) && arity(other) == arity(decl))
        };
        found
            .decls
            .retain(|(decl, _)| is_near(*decl) || !has_nearer(*decl));
    }
    found
}

pub fn member(program: &Program, within: &str, query: Query) -> Found {
    let mut found = types_in(program, within, query);
    found.join(Found::of(namespace(program, within, query.name)));
    found
}

/// A namespace around a use, with what the directives at that level bring in.
struct Level {
    namespace: String,
    aliases: Vec<DeclRef>,
    imported: Type,
    /// The imported namespaces, as they are written.
    written: Vec<String>,
}

/// From the innermost namespace outwards.
fn levels<'a>(program: &'a Program, query: Query<'a>) -> impl Iterator<Item = Level> + 'a {
    let (file, facts) = (query.file, program.facts(query.file));
    let start = query
        .reference
        .map_or(ScopeId::FILE, |at| program.reference(at).scope);
    facts.scope_chain(start).filter_map(move |scope| {
        let own = unit(program, file)?;
        let mut level = Level {
            namespace: own.namespaces.get(&scope)?.to_string(),
            aliases: Vec::new(),
            imported: Type::default(),
            written: Vec::new(),
        };
        let mut add = |file, using: &Using| match using.alias {
            Some(alias) => level.aliases.push(DeclRef::new(file, alias)),
            None => {
                level.imported.join(program.eval(file, using.target));
                level
                    .written
                    .push(using.written.of(&program.file(file).text).to_owned());
            }
        };
        own.usings
            .iter()
            .filter(|using| using.scope == scope)
            .for_each(|using| add(file, using));
        if scope == ScopeId::FILE && program.sources.in_repository(file) {
            let solution = solution(program);
            for &other in &solution.with_global_usings {
                let shares = other != file && are_built_together(program, file, other);
                let usings = unit(program, other)
                    .filter(|_| shares)
                    .into_iter()
                    .flat_map(|u| &u.usings);
                usings
                    .filter(|using| using.is_global)
                    .for_each(|using| add(other, using));
            }
            if solution.has_implicit_usings {
                level.written.extend(IMPLICIT.split(' ').map(str::to_owned));
            }
            for name in &solution.includes {
                level.imported.join(by_full_name(program, name, file));
            }
        }
        Some(level)
    })
}

fn by_full_name(program: &Program, name: &str, file: FileId) -> Type {
    let (within, last) = name.rsplit_once('.').unwrap_or(("", name));
    let found = member(program, within, Query::implied(last, file));
    if found.exists() {
        program.type_of(&found)
    } else {
        Type::default()
    }
}

fn imported(program: &Program, source: &Value, query: Query) -> Found {
    if let Some(namespace) = namespace_of(program, source) {
        return types_in(program, &namespace, query);
    }
    let (Value::Type(decl) | Value::Instance(decl, _)) = source else {
        return Found::default();
    };
    let mut found = members::of_type(&CSharp, program, *decl, &program.bind(*decl, &[]), query);
    found.decls.retain(|(member, _)| {
        let own = program.decl(*member);
        (own.kind.is_type() || own.is(Flags::STATIC)) && !is_extension(program, *member)
    });
    found
}

/// A plain name that no block or type around it has.
pub fn lookup(program: &Program, query: Query, admits: &dyn Fn(DeclRef) -> bool) -> Found {
    let admitted = |mut found: Found| {
        found.decls.retain(|(decl, _)| admits(*decl));
        found
    };
    if program.sources.in_repository(query.file) {
        for level in levels(program, query) {
            let mut found = member(program, &level.namespace, query);
            let aliases = level.aliases.into_iter();
            found.join(Found::of(
                aliases.filter(|&alias| program.decl(alias).name == query.name),
            ));
            found = admitted(found);
            if !found.exists() {
                for source in level.imported.values() {
                    found.join(admitted(imported(program, source, query)));
                }
                let is_ours = |(decl, _): &(DeclRef, _)| {
                    program.sources.in_repository(decl.file)
                        && program.decl(*decl).kind.is_type()
                        && program.decl(*decl).type_params.is_empty()
                };
                let is_standard = |namespace: &String| {
                    declared::is_listed(STANDARD, namespace, query.name)
                        && types_in(program, namespace, query)
                            .decls
                            .iter()
                            .all(|one| !is_ours(one))
                };
                if found.decls.iter().any(is_ours) && level.written.iter().any(is_standard) {
                    (found.outside, found.doubt) = (true, Some(Doubt::Ambiguous));
                }
            }
            if found.exists() || found.doubt.is_some() {
                return found;
            }
        }
    }
    // A project's SDK imports the common namespaces without a word in its files.
    let prelude = program.sources.prelude(&CSharp);
    let named = program.facts(prelude).named(query.name).iter();
    let named = named.map(|&id| DeclRef::new(prelude, id));
    admitted(Found::of(named.filter(|&decl| {
        program.decl(decl).kind.is_type() && container(program, decl).is_some()
    })))
}

pub fn is_extension(program: &Program, method: DeclRef) -> bool {
    let first = params(program, method).first().copied();
    first.is_some_and(|first| program.decl(first).is(Flags::RECEIVER))
}

/// The extension methods of this name that a use can see, in groups from the nearest outwards.
pub fn extensions(program: &Program, query: Query) -> Vec<Vec<DeclRef>> {
    let declared_in = |&file: &FileId| {
        let mentions = has_word(program.sources.text(file), query.name);
        let named = mentions.then(|| program.facts(file).named(query.name));
        let named = named
            .into_iter()
            .flatten()
            .map(move |&id| DeclRef::new(file, id));
        named.filter(|&decl| is_extension(program, decl))
    };
    let all = program.memo(query.name, || {
        let files = [
            &solution(program).with_extensions[..],
            &[program.sources.prelude(&CSharp)],
        ]
        .concat();
        Extensions(files.iter().flat_map(declared_in).collect())
    });
    let Some(all) = all.filter(|all| !all.0.is_empty()) else {
        return Vec::new();
    };
    let group = |level: Level| {
        let is_seen = |&method: &DeclRef| {
            let Some(class) = program.owner_type(method) else {
                return false;
            };
            let home = container(program, class);
            let brings = |source: &Value| {
                *source == Value::Type(class)
                    || (home.is_some() && namespace_of(program, source).as_deref() == home)
            };
            let is_implicit =
                level.namespace.is_empty() && !program.sources.in_repository(method.file);
            home == Some(&level.namespace) || is_implicit || level.imported.any(brings)
        };
        let is_own = |method: &DeclRef| {
            program
                .owner_type(*method)
                .and_then(|class| container(program, class))
                == Some(&level.namespace)
        };
        let (own, imported) = all.0.iter().copied().filter(is_seen).partition(is_own);
        [own, imported]
    };
    levels(program, query).flat_map(group).collect()
}

struct Extensions(Vec<DeclRef>);
