//! Places that may use the target's name without writing it.

use super::{Classifier, Unknown};
use crate::facts::{
    DeclId, Expr, ExprId, Flags, Kind, Lookup, LookupKind, LookupLimit, Ref, RefId, RefKind,
    ScopeId, ScopeKind,
};
use crate::{
    DeclRef, FileId, Meaning, Program, Query, Reach, RefRef, ScopeRef, Type, Value, contains_any,
    word_offsets,
};

/// How far into fields and type arguments a printed or serialised value is followed.
const MAX_DEPTH: usize = 4;

/// Whether the word ends an argument somewhere, by the look of the text.
fn is_argument(text: &str, word: &str) -> bool {
    word_offsets(text, word).any(|at| {
        let line = text[..at].rsplit('\n').next().unwrap_or_default();
        text[at + word.len()..].starts_with([',', ')']) && !line.contains("import ")
    })
}

/// Whether a string starts with a start of `name` or ends with an end of it, as in `"get_%s"`.
fn may_build(text: &str, name: &str) -> bool {
    let (text, name) = (text.as_bytes(), name.as_bytes());
    memchr::memchr3_iter(b'"', b'\'', b'`', text).any(|quote| {
        let (before, after) = (&text[..quote], &text[quote + 1..]);
        let start = after.iter().zip(name).take_while(|(a, b)| a == b).count();
        let ends = before.iter().rev().zip(name.iter().rev());
        let end = ends.take_while(|(a, b)| a == b).count();
        let (next, previous) = (after.get(start), &before[..quote - end]);
        (start > 0 && matches!(next, Some(b'"' | b'\'' | b'`' | b'%' | b'{' | b'$')))
            || (end > 0
                && matches!(
                    previous,
                    [.., b'"' | b'\'' | b'`' | b'}' | b'%'] | [.., b'%', b's']
                ))
    })
}

impl Classifier<'_> {
    /// An importer may reach the target through any module that passes it on.
    fn exporters(&self) -> Vec<FileId> {
        let program = self.program;
        let bound = self.survey.bound.iter();
        let exporters = bound.filter(|bound| self.is_target(&bound.meaning.decls));
        let mut files: Vec<_> = exporters
            .filter_map(|bound| bound.at.decl())
            .filter(|decl| program.facts(decl.file).exports_scope() == program.decl(*decl).scope)
            .map(|decl| decl.file)
            .collect();
        files.dedup();
        files
    }

    pub(super) fn module_words(&self) -> Vec<String> {
        let paths = self.exporters().into_iter().map(|it| self.program.path(it));
        let mut words: Vec<_> = paths.map(|it| self.language.module_word(it)).collect();
        words.sort();
        words.dedup();
        words
    }

    /// Whether an expression can evaluate to something that has the target. Most modules are only
    /// ever named before a dot, and knowing so spares the evaluation of every lookup's receiver.
    fn holder_is_a_value(&self) -> bool {
        let program = self.program;
        *self.holder_is_a_value.get_or_init(|| {
            let is_top_level = |&decl: &DeclRef| {
                let (facts, scope) = (program.facts(decl.file), program.decl(decl).scope);
                scope == ScopeId::FILE || scope == facts.exports_scope()
            };
            let mut modules = self.exporters();
            modules.extend(self.family.iter().map(|it| it.file));
            modules.sort();
            modules.dedup();
            self.reach != Reach::Project
                || self.is_member()
                || !self.family.iter().all(is_top_level)
                || modules
                    .into_iter()
                    .any(|it| self.language.module_is_held(program, it))
        })
    }

    /// The files that are likeliest to hand the target's owner, or its module, to a helper.
    fn passers(&self) -> &[FileId] {
        self.passers.get_or_init(|| {
            if self.is_member() {
                return self.related.files.clone();
            }
            let (sources, words) = (self.program.sources, self.module_words());
            sources.search_for(Some(self.language), &words, |text, words| {
                words.iter().any(|word| is_argument(text, word))
            })
        })
    }

    /// The files that may look into the module called `word` or, with none, into any object.
    fn reflecting(&self, word: Option<&str>) -> Vec<FileId> {
        let (sources, language) = (self.program.sources, self.language);
        sources.search_for(
            Some(language),
            &(language, word),
            |text, (language, word)| language.may_reflect(text, *word),
        )
    }

    /// The files that may hold a lookup that reaches the target.
    pub(super) fn files_with_lookups(&self, hit_files: &[FileId]) -> Vec<FileId> {
        let (program, language) = (self.program, self.language);
        let mut files = hit_files.to_vec();
        if self.reach == Reach::Project {
            if self.is_member() {
                files.extend(self.reflecting(None));
            }
            for word in self.module_words() {
                let (sources, naming) = (program.sources, self.reflecting(Some(&word)));
                let globs = language
                    .linker()
                    .map_or(&[][..], |it| it.conventions().glob_marks);
                files.extend(match self.holder_is_a_value() {
                    true => naming,
                    false => {
                        sources.search_among_for(&naming, None, &(self.name, globs), |text, it| {
                            contains_any(text, it.1) || may_build(text, it.0)
                        })
                    }
                });
            }
        }
        files.extend(&self.related.files);
        files.retain(|&file| program.sources.is_in(file, language));
        files.sort();
        files.dedup();
        program.sources.preload(&files);
        files
    }

    pub(super) fn classify_lookup(&self, file: FileId, lookup: &Lookup) -> Option<Unknown> {
        let receiver = || self.program.eval(file, lookup.receiver);
        let passed_nearby =
            || (self.program).eval_with_callers_in(file, lookup.receiver, self.passers());
        let passed = || match self.is_member() {
            true => self.program.eval_with_callers(file, lookup.receiver),
            false => passed_nearby(),
        };
        let is_field = || self.is_field();
        let has_pattern = matches!(&lookup.kind, LookupKind::Computed { prefix, suffix, .. }
            if !prefix.is_empty() || !suffix.is_empty());
        let needs_holder = !has_pattern && !matches!(lookup.kind, LookupKind::Scope(_));
        if needs_holder && !self.holder_is_a_value() {
            return None;
        }
        let name = self.name;
        let is_omitted = self.program.omits(file, lookup.receiver, name);
        let shows = |value: &Type| match is_omitted {
            true => self.parts_hold(value, &mut Vec::new(), 0),
            false => self.holds_deeply(value, &mut Vec::new(), 0),
        };
        let (kind, reason) = match &lookup.kind {
            LookupKind::Computed { .. } | LookupKind::Enumerated | LookupKind::Iterated
                if is_omitted =>
            {
                return None;
            }
            LookupKind::Computed {
                prefix,
                suffix,
                reflective,
            } => {
                let rest = name.strip_prefix(prefix.as_str())?;
                rest.strip_suffix(suffix.as_str())?;
                let may_be_owner = (has_pattern || (*reflective && self.is_near(file)))
                    && receiver().has_unknown()
                    && self.may_be_anywhere();
                let reached = if *reflective {
                    passed_nearby()
                } else {
                    receiver()
                };
                (self.may_hold(&reached) || may_be_owner).then_some(())?;
                self.key_may_fit(file, lookup, has_pattern).then_some(())?;
                (
                    "computed_name",
                    format!("a name computed at run time may be `{name}`"),
                )
            }
            LookupKind::Enumerated => {
                ((is_field() || !self.is_member()) && self.may_hold(&passed())).then_some(())?;
                ("enumerated", format!("the name `{name}` becomes data here"))
            }
            LookupKind::Iterated => {
                (is_field() && self.may_hold(&passed())).then_some(())?;
                let reason = format!("`{name}` is among the values that are taken here");
                (Unknown::ITERATED, reason)
            }
            LookupKind::Printed => {
                (is_field() && shows(&passed())).then_some(())?;
                (
                    "printed",
                    format!("the name `{name}` is part of what is printed here"),
                )
            }
            LookupKind::Serialised => {
                (is_field() && shows(&passed())).then_some(())?;
                let reason =
                    format!("`{name}` is a key of the data that is serialised or parsed here");
                return Some(Unknown {
                    blocks: true,
                    ..Unknown::beside("serialised_key", reason)
                });
            }
            LookupKind::Scope(scope) => {
                let is_local = self.program.scope_kind(self.target) != ScopeKind::Module;
                let sees_file =
                    *scope == ScopeId::FILE || lookup.limit != Some(LookupLimit::OnlyLocals);
                (is_local || sees_file).then_some(())?;
                let scope = ScopeRef::new(file, *scope);
                let found =
                    self.program
                        .lookup(scope, lookup.span.start, Query::implied(name, file));
                self.is_target(&self.program.follow(&found).decls)
                    .then_some(())?;
                (
                    "computed_name",
                    format!("code or names built at run time can see `{name}` here"),
                )
            }
        };
        Some(Unknown::beside(kind, reason))
    }

    /// Whether the file's code names the target or an owner. A comment doesn't bring one there.
    fn is_near(&self, file: FileId) -> bool {
        let (program, facts) = (self.program, self.program.facts(file));
        // What is marked as internal isn't among the names that its owner's users choose from.
        let is_offered = !self.name.starts_with('_');
        let is_owner =
            |name: &str| (self.related.types.iter()).any(|&it| program.decl(it).name == name);
        let is_related = |name: &str| name == self.name || (is_offered && is_owner(name));
        self.related.files.contains(&file)
            && (self.related.types.iter().any(|it| it.file == file)
                || facts.refs.iter().any(|it| is_related(&it.name)))
    }

    fn key_may_fit(&self, file: FileId, lookup: &Lookup, has_pattern: bool) -> bool {
        let program = self.program;
        let spelling = self.spelling.get_or_init(|| program.spelling(self.name));
        // To replace a method, a write needs its name from a string or a keyword, and those are hits.
        let is_plain_method = |it: &DeclRef| {
            program.decl(*it).kind == Kind::Method && !program.decl(*it).is(Flags::DECORATED)
        };
        let is_keyword = |it: &super::Bound| {
            (it.at.reference())
                .is_some_and(|it| matches!(program.reference(it).kind, RefKind::Keyword(_)))
        };
        spelling.may_spell(file, lookup.key).unwrap_or_else(|| {
            has_pattern
                || lookup.limit != Some(LookupLimit::OnlyWrites)
                || !self.family.iter().all(is_plain_method)
                || self.survey.bound.iter().any(is_keyword)
        })
    }

    pub(super) fn is_field(&self) -> bool {
        self.family.iter().any(|&decl| self.is_data(decl))
    }

    /// Whether the declaration is stored in each instance, under its name.
    fn is_data(&self, decl: DeclRef) -> bool {
        let own = self.program.decl(decl);
        let in_literal = self
            .program
            .owner(decl)
            .is_some_and(|o| self.program.decl(o).kind == Kind::Literal);
        self.program.scope_kind(decl) == ScopeKind::Members
            && (in_literal || matches!(own.kind, Kind::Field | Kind::EnumMember))
            && (!own.is(Flags::STATIC) || own.kind == Kind::EnumMember)
    }

    fn namesake_on(&self, receiver: &Type) -> Meaning {
        let query = Query::implied(self.name, self.target.file);
        self.program.follow(&self.program.member(receiver, query))
    }

    pub(super) fn has_target(&self, receiver: &Type) -> bool {
        self.is_target(&self.namesake_on(receiver).decls)
    }

    /// Whether a value of this type, or of a subtype, may have the target as a member.
    pub(super) fn may_hold(&self, receiver: &Type) -> bool {
        let meaning = self.namesake_on(receiver);
        self.is_target(&meaning.decls)
            || meaning
                .misses
                .iter()
                .any(|miss| self.related.types.contains(&miss.receiver))
    }

    pub(super) fn holds_deeply(&self, value: &Type, seen: &mut Vec<Value>, depth: usize) -> bool {
        let is_held = |one: &Value| self.may_hold(&one.clone().into());
        depth <= MAX_DEPTH && (value.any(is_held) || self.parts_hold(value, seen, depth))
    }

    /// The same of its elements and its fields' values alone.
    fn parts_hold(&self, value: &Type, seen: &mut Vec<Value>, depth: usize) -> bool {
        let program = self.program;
        value.any(|one| {
            if seen.contains(one) {
                return false;
            }
            seen.push(one.clone());
            let own = Type::from(one.clone());
            let mut inner = match one {
                Value::Tuple(parts) => parts.to_vec(),
                Value::Instance(decl, bindings) => program.type_args(*decl, bindings),
                _ => Vec::new(),
            };
            for decl in program.instance_decls(&own) {
                let ancestry = program.ancestry(decl);
                let members = ancestry.types.iter().flat_map(|a| program.members(a.decl));
                let fields =
                    members.filter(|&m| program.sources.in_repository(m.file) && self.is_data(m));
                inner.extend(
                    fields.map(|m| program.implied_member(&own, &program.decl(m).name, m.file)),
                );
            }
            inner
                .iter()
                .any(|part| self.holds_deeply(part, seen, depth + 1))
        })
    }

    /// Whether some reflection in the repository could be handed any string and any module.
    pub(super) fn has_open_reflection(&self) -> bool {
        let program = self.program;
        *self.open_reflection.get_or_init(|| {
            self.reflecting(None).into_iter().any(|file| {
                program.facts(file).lookups.iter().any(|lookup| {
                    matches!(&lookup.kind, LookupKind::Computed { prefix, suffix, reflective: true }
                        if prefix.is_empty() && suffix.is_empty())
                        && program.eval(file, lookup.receiver).has_unknown()
                })
            })
        })
    }
}

impl Program<'_> {
    /// Whether a value lacks a key that its type has: `rest` after `{ key, ...rest } = props`, or a
    /// literal that gets its other keys only from such values.
    pub(super) fn omits(&self, file: FileId, expr: ExprId, key: &str) -> bool {
        let facts = self.facts(file);
        let is_rest = |id: DeclId| {
            let is_it = |used: RefId| facts[used].name == facts[id].name;
            let is_put_back = |it: &Ref| {
                it.name == key
                    && matches!(it.kind, RefKind::Member(of) if facts.head(of).is_some_and(is_it) && it.span.start > facts[id].span.end)
            };
            facts.omissions.contains(&(id, key.into()))
                && !facts.assignments.iter().any(|it| is_it(it.0))
                && !facts.refs.iter().any(is_put_back)
        };
        match facts[expr] {
            _ if facts.omissions.is_empty() => false,
            Expr::Ref(id) => {
                matches!(self.find(RefRef::new(file, id)).decls[..], [(it, _)] if it.file == file && is_rest(it.id))
            }
            Expr::Decl(id) if facts[id].kind == Kind::Literal => {
                let (own, spreads) = (facts[id].body, &facts[id].bases);
                own.is_some_and(|body| facts.named_in(body, key).next().is_none())
                    && !spreads.is_empty()
                    && spreads.iter().all(|&it| self.omits(file, it, key))
            }
            _ => false,
        }
    }
}
