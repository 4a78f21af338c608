//! Finds the uses of many symbols, without the census's search of the whole tree for each.

use recut_index::facts::{DeclId, Expr, Kind, RefKind, ScopeKind};
use recut_index::{DeclRef, Doubt, FileId, Language, Meaning, Program, Query, Reach, RefRef};
use recut_model::Span;
use rustc_hash::FxHashMap;

use crate::symbol_tree::source_files;

/// After this many searches of the text, lowering every file once is the cheaper way.
const SEARCHES: usize = 40;

type ByName<'s> = FxHashMap<&'s str, Vec<RefRef>>;

pub struct Uses<'p, 's> {
    program: &'p Program<'s>,
    searches: usize,
    /// By language id.
    tables: FxHashMap<&'static str, ByName<'s>>,
    /// By language id, name, and the file if the name can't leave it.
    resolved: FxHashMap<(&'static str, &'s str, Option<FileId>), Resolved>,
}

/// The references of one name.
#[derive(Default)]
struct Resolved {
    by_meaning: FxHashMap<DeclRef, Vec<RefRef>>,
    open_members: Vec<RefRef>,
    open_names: Vec<RefRef>,
}

#[derive(Default)]
pub struct Users {
    pub known: Vec<RefRef>,
    /// Uses of the name that can't be resolved, and may be of this symbol. Each is given once.
    pub possible: Vec<RefRef>,
}

impl<'p, 's> Uses<'p, 's> {
    pub fn new(program: &'p Program<'s>) -> Self {
        Self {
            program,
            searches: 0,
            tables: FxHashMap::default(),
            resolved: FxHashMap::default(),
        }
    }

    /// Every reference in a language's code, by name.
    pub fn table(&mut self, language: &'static dyn Language) -> &ByName<'s> {
        let program = self.program;
        self.tables.entry(language.id()).or_insert_with(|| {
            let views = program.code_in(language, &source_files(program, ""));
            program.sources.preload(&views);
            let mut table = ByName::default();
            for file in views {
                let facts = program.facts(file);
                for id in facts.ref_ids() {
                    let named = table.entry(facts[id].name.as_str()).or_default();
                    named.push(RefRef::new(file, id));
                }
            }
            table
        })
    }

    /// The references that have the declaration's name, and are within its reach.
    fn namesakes(&mut self, decl: DeclRef) -> Vec<RefRef> {
        let (program, name) = (self.program, self.program.decl(decl).name.as_str());
        let language = program.language(decl.file);
        let reach = language.reach(program, decl);
        self.searches += usize::from(reach != Reach::File);
        if reach != Reach::File && self.searches > SEARCHES {
            return self.table(language).get(name).cloned().unwrap_or_default();
        }
        let files = program.code_in(language, &program.files_reaching(decl.file, reach, name));
        let in_file = |file: FileId| {
            let facts = program.facts(file);
            let named = facts.ref_ids().filter(move |&id| facts[id].name == name);
            named.map(move |id| RefRef::new(file, id))
        };
        files.into_iter().flat_map(in_file).collect()
    }

    /// The uses of a declaration, of what it overrides, and of its aliases.
    pub fn of(&mut self, decl: DeclRef) -> Users {
        let mut users = self.under_own_name(decl);
        let mut family = self.program.related(decl).decls;
        family.push(decl);
        let aliased = self.through_aliases(&family, &users.known);
        users.known.extend(aliased);
        users
    }

    fn under_own_name(&mut self, decl: DeclRef) -> Users {
        let program = self.program;
        let mut family = program.related(decl).decls;
        family.push(decl);
        let is_declaration = |reference: &RefRef| {
            let mut here = family.iter().filter(|it| it.file == reference.file);
            here.any(|&it| program.decl(it).span == span_of(program, *reference))
        };
        let resolved = self.resolved(decl);
        let meant = family.iter().filter_map(|it| resolved.by_meaning.get(it));
        let mut known: Vec<_> = meant
            .flatten()
            .copied()
            .filter(|it| !is_declaration(it))
            .collect();
        known.sort();
        known.dedup();
        let possible = match program.scope_kind(decl) {
            ScopeKind::Members => std::mem::take(&mut resolved.open_members),
            _ => std::mem::take(&mut resolved.open_names),
        };
        let possible = possible
            .into_iter()
            .filter(|it| known.binary_search(it).is_err());
        Users {
            possible: possible.collect(),
            known,
        }
    }

    /// Many symbols share a name, and its references are resolved once for all of them.
    fn resolved(&mut self, decl: DeclRef) -> &mut Resolved {
        let (program, language) = (self.program, self.program.language(decl.file));
        let home = (language.reach(program, decl) == Reach::File).then_some(decl.file);
        let key = (language.id(), program.decl(decl).name.as_str(), home);
        let fresh = match self.resolved.contains_key(&key) {
            true => Vec::new(),
            false => self.namesakes(decl),
        };
        let resolved = self.resolved.entry(key).or_default();
        for reference in fresh {
            let (meaning, own) = (program.meaning(reference), program.reference(reference));
            if own.span.is_empty() {
                continue;
            }
            match own.kind {
                _ if !is_open(&meaning) => {}
                RefKind::Member(_) => resolved.open_members.push(reference),
                RefKind::Name | RefKind::Custom(_) => resolved.open_names.push(reference),
                RefKind::Keyword(_) => {}
            }
            for meant in meaning.decls {
                resolved
                    .by_meaning
                    .entry(meant)
                    .or_default()
                    .push(reference);
            }
        }
        resolved
    }

    /// Uses under other names, given the symbol's declarations and its uses under its own.
    pub fn through_aliases(&mut self, family: &[DeclRef], named: &[RefRef]) -> Vec<RefRef> {
        let mut aliases = aliases(self.program, family, named);
        let (mut uses, mut next) = (Vec::new(), 0);
        while let Some(&alias) = aliases.get(next) {
            next += 1;
            let found = self.under_own_name(alias).known;
            let further = self::aliases(self.program, &[alias], &found).into_iter();
            for other in further.chain(unnamed_importers(self.program, alias)) {
                if !aliases.contains(&other) {
                    aliases.push(other);
                }
            }
            uses.extend(found);
        }
        uses
    }
}

/// Whether a reference may mean something that it wasn't resolved to.
pub fn is_open(meaning: &Meaning) -> bool {
    match meaning.doubt {
        Some(Doubt::Unresolved | Doubt::NoSuchMember) => true,
        Some(Doubt::Ambiguous | Doubt::OutsideObject) | None => false,
    }
}

/// The imports and exports in a file that bind a name of their own choosing.
fn renaming_imports<'s>(
    program: &Program<'s>,
    file: FileId,
) -> impl Iterator<Item = (DeclRef, &'s Expr)> + use<'s> {
    let facts = program.facts(file);
    let renames = move |&id: &DeclId| {
        let own = &facts[id];
        own.kind == Kind::Import && own.same_as.is_none() && !own.name.is_empty()
    };
    (facts.decl_ids().filter(renames))
        .map(move |id| (DeclRef::new(file, id), &facts[facts[id].value]))
}

/// As in `import { a as b }` and `export default function a() {}`.
fn aliases(program: &Program, family: &[DeclRef], uses: &[RefRef]) -> Vec<DeclRef> {
    let files = family.iter().map(|it| it.file);
    let mut files: Vec<_> = files.chain(uses.iter().map(|it| it.file)).collect();
    files.sort();
    files.dedup();
    let imports = files
        .into_iter()
        .flat_map(|it| renaming_imports(program, it));
    let stands_for_it = |(alias, value): &(DeclRef, &Expr)| match **value {
        Expr::Ref(id) => uses.contains(&alias.with(id)),
        Expr::Decl(id) => family.contains(&alias.with(id)),
        _ => false,
    };
    (imports.filter(stands_for_it).map(|(alias, _)| alias)).collect()
}

/// The imports of an export whose name isn't written, such as a default one.
fn unnamed_importers(program: &Program, export: DeclRef) -> Vec<DeclRef> {
    let own = program.decl(export);
    if program.facts(export.file).exports != Some(own.scope) {
        return Vec::new();
    }
    let language = program.language(export.file);
    let files = program.files_with(language, &language.module_word(program.path(export.file)));
    program.sources.preload(&files);
    let imports = files.iter().flat_map(|&it| renaming_imports(program, it));
    let takes_it = |(import, value): &(DeclRef, &Expr)| {
        matches!(value, Expr::Member(module, name) if *name == own.name && {
            let module = program.eval(import.file, *module);
            let found = program.member(&module, Query::implied(name, import.file));
            program.follow(&found).decls.contains(&export)
        })
    };
    imports.filter(takes_it).map(|(import, _)| import).collect()
}

pub fn span_of(program: &Program, reference: RefRef) -> Span {
    program.reference(reference).span
}
