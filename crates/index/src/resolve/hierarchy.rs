//! Supertypes, subtypes, and the members that they make one family.

use super::*;
use crate::facts::{Expr, Flags, Kind};

#[derive(Clone, Debug)]
pub struct Ancestor {
    pub decl: DeclRef,
    /// Its type parameters, in terms of those of the type whose ancestor it is.
    pub bindings: Bindings,
}

#[derive(Clone, Debug, Default)]
pub struct Ancestry {
    /// The type itself, then its supertypes in the order that members are looked for.
    pub types: Vec<Ancestor>,
    /// Bases that are declared outside the repository, and that nothing describes.
    pub outside: Vec<InFile<ExprId>>,
    /// Bases that couldn't be resolved.
    pub unknown: Vec<InFile<ExprId>>,
}

impl Ancestry {
    pub fn includes(&self, decl: DeclRef) -> bool {
        self.types.iter().any(|ancestor| ancestor.decl == decl)
    }
}

impl Program<'_> {
    /// Every declaration that gives a type members, itself included.
    pub fn parts(&self, of: DeclRef) -> Rc<[DeclRef]> {
        let find = || {
            let own = self.language(of.file).parts(self, of);
            own.unwrap_or_else(|| self.common_parts(of)).into()
        };
        self.parts.get(of, find).unwrap_or_else(|| Rc::new([of]))
    }

    pub fn common_parts(&self, of: DeclRef) -> Vec<DeclRef> {
        let has_members = |part: &DeclRef| {
            let kind = self.decl(*part).kind;
            *part == of || kind.is_type() || kind == Kind::Namespace
        };
        self.merged_with(of)
            .into_iter()
            .filter(has_members)
            .collect()
    }

    pub fn ancestry(&self, of: DeclRef) -> Rc<Ancestry> {
        let alone = || Ancestry {
            types: vec![Ancestor {
                decl: of,
                bindings: self.own_bindings(of),
            }],
            ..Ancestry::default()
        };
        let collect = || {
            let mut ancestry = alone();
            for &part in self.parts(of).iter() {
                let in_part = self.part_bindings(part, of, &self.own_bindings(of));
                for &base in &self.decl(part).bases {
                    let bases = self.substitute(&self.eval(part.file, base), &in_part);
                    self.inherit(&mut ancestry, part.with(base), &bases);
                }
            }
            Rc::new(ancestry)
        };
        self.ancestries
            .get(of, collect)
            .unwrap_or_else(|| Rc::new(alone()))
    }

    fn inherit(&self, ancestry: &mut Ancestry, written: InFile<ExprId>, bases: &Type) {
        let own = ancestry.types[0].decl;
        for base in bases.values() {
            let (decl, bindings) = match base {
                Value::Instance(decl, bindings) => (*decl, bindings.clone()),
                Value::Param(decl) if self.decl(*decl).kind.is_type() => {
                    (*decl, self.own_bindings(*decl))
                }
                Value::Outside(outside) if outside.kind != OutsideKind::Proxy => {
                    ancestry.outside.push(written);
                    continue;
                }
                Value::Function { .. } | Value::Tuple(_) => continue,
                _ => {
                    ancestry.unknown.push(written);
                    continue;
                }
            };
            let inherited = self.ancestry(decl);
            for ancestor in inherited
                .types
                .iter()
                .filter(|ancestor| ancestor.decl != own)
            {
                // In a diamond the shared base comes after everything that extends it.
                ancestry.types.retain(|known| known.decl != ancestor.decl);
                ancestry.types.push(Ancestor {
                    decl: ancestor.decl,
                    bindings: self.substitute_all(&ancestor.bindings, &bindings),
                });
            }
            ancestry.outside.extend(&inherited.outside);
            ancestry.unknown.extend(&inherited.unknown);
        }
        for written in [&mut ancestry.outside, &mut ancestry.unknown] {
            written.sort();
            written.dedup();
        }
    }

    pub fn has_unlisted_members(&self, ancestry: &Ancestry) -> bool {
        let partly_listed = |ancestor: &Ancestor| self.decl(ancestor.decl).is(Flags::PARTLY_LISTED);
        !ancestry.outside.is_empty() || ancestry.types.iter().any(partly_listed)
    }

    /// The types that a member belongs to: its owner, or what the owner extends.
    pub fn owner_types(&self, member: DeclRef) -> Vec<DeclRef> {
        let Some(owner) = self
            .owner(member)
            .filter(|&owner| self.decl(owner).kind.is_type())
        else {
            return Vec::new();
        };
        match self.decl(owner).kind {
            Kind::Extension => self.instance_decls(&self.eval(owner.file, self.decl(owner).value)),
            _ => vec![owner],
        }
    }

    /// The types of which the alternatives are instances.
    pub fn instance_decls(&self, of: &Type) -> Vec<DeclRef> {
        let decls = |value: &Value| match value {
            Value::Param(decl) if !self.decl(*decl).kind.is_type() => {
                self.instance_decls(&self.bound(*decl))
            }
            Value::Instance(decl, _) | Value::Param(decl) => vec![*decl],
            _ => Vec::new(),
        };
        of.values().iter().flat_map(decls).collect()
    }

    /// The repository's types that inherit from `of`, at any distance. It searches the text for the
    /// type's name, then for each name that turns out to be a subtype or an alias.
    pub fn subtypes(&self, of: DeclRef) -> Rc<[DeclRef]> {
        self.subtypes
            .get(of, || self.search_subtypes(of).into())
            .unwrap_or_default()
    }

    fn search_subtypes(&self, of: DeclRef) -> Vec<DeclRef> {
        let language = self.language(of.file);
        let parts = self.parts(of);
        let mut subtypes = Vec::new();
        let mut words = vec![self.decl(of).name.clone()];
        let mut files = vec![of.file];
        let (mut searched, mut read) = (0, 0);
        while searched < words.len() {
            let fresh = Words::new(&words[searched..], language.descriptor().ignores_case);
            searched = words.len();
            let found = self.sources.with_words(Some(language), &fresh);
            self.sources.preload(&found);
            files.extend(
                found
                    .iter()
                    .filter(|file| !files[..].contains(file))
                    .collect::<Vec<_>>(),
            );
            let mut heirs = Vec::new();
            for &file in &files[read..] {
                let facts = self.facts(file);
                let derived = facts.decl_ids().filter(|&id| !facts[id].bases.is_empty());
                let derived = derived.filter(|&id| facts[id].kind != Kind::Literal);
                let types = derived.flat_map(|id| self.extended(DeclRef::new(file, id)));
                let inherits =
                    |decl: &DeclRef| parts.iter().any(|&p| self.ancestry(*decl).includes(p));
                heirs.extend(types.filter(|decl| !parts.contains(decl) && inherits(decl)));
            }
            read = files.len();
            let mut names: Vec<Name> = heirs
                .iter()
                .map(|&heir| self.decl(heir).name.clone())
                .collect();
            subtypes.extend(heirs);
            for &file in &files {
                names.extend(
                    self.aliases_in(file, |name| words.iter().chain(&names).any(|w| w == name)),
                );
            }
            for name in names {
                if !name.is_empty() && !words.contains(&name) {
                    words.push(name);
                }
            }
        }
        subtypes.sort();
        subtypes.dedup();
        subtypes
    }

    /// The type that a declaration is, or is an extension of.
    fn extended(&self, decl: DeclRef) -> Vec<DeclRef> {
        match self.decl(decl).kind {
            Kind::Extension => self.instance_decls(&self.eval(decl.file, self.decl(decl).value)),
            _ => vec![decl],
        }
    }

    /// The words under which a file passes on a type that it knows by another name.
    fn aliases_in(&self, file: FileId, is_known: impl Fn(&str) -> bool) -> Vec<Name> {
        let facts = self.facts(file);
        let named = |expr: ExprId| match facts[expr] {
            Expr::Decl(id) => Some(&facts[id].name),
            _ => facts.head(expr).map(|id| &facts[id].name),
        };
        let aliases = facts.decls.iter().filter(|decl| {
            let names_type =
                decl.kind == Kind::TypeAlias || !matches!(facts[decl.value], Expr::Instance(..));
            matches!(decl.kind, Kind::Import | Kind::TypeAlias | Kind::Variable)
                && facts[decl.scope].kind == ScopeKind::Module
                && names_type
                && named(decl.value).is_some_and(|name| *name != decl.name && is_known(name))
        });
        // An export with no name of its own is imported under any name, but by its module's.
        let word = |decl: &Decl| match decl.span.is_empty() {
            true => self.language(file).module_word(self.path(file)).into(),
            false => decl.name.clone(),
        };
        aliases.map(word).collect()
    }

    /// Every member of this name that an instance of `of` has or overrides, as one family with `like`.
    pub fn inherited_family(&self, of: DeclRef, like: DeclRef) -> Found {
        let own = self.decl(like);
        let query = Query {
            space: own.space,
            ..Query::implied(&own.name, like.file)
        };
        let language = self.language(like.file);
        let ancestry = self.ancestry(of);
        let members = ancestry
            .types
            .iter()
            .flat_map(|a| self.members_named(a.decl, query));
        Found::of(members.filter(|&member| {
            !self.decl(member).is(Flags::PRIVATE) && language.overrides(self, like, member)
        }))
    }

    /// A test of whether a declaration is part of the same symbol as `target`.
    pub fn kin_of(&self, target: DeclRef) -> impl Fn(DeclRef) -> bool {
        let family = self.related(target).decls;
        move |decl| (self.related(decl).decls.iter()).any(|it| family.contains(it))
    }

    /// The symbol that a declaration is part of: what it merges with, overrides or re-exports.
    pub fn related(&self, decl: DeclRef) -> Meaning {
        let own = self.language(decl.file).related(self, decl);
        let native = own.unwrap_or_else(|| self.common_related(decl));
        self.answered_related(decl, native)
    }

    pub fn common_related(&self, decl: DeclRef) -> Meaning {
        let facts = self.decl(decl);
        let mut found = Found::of(self.merged_with(decl));
        if facts.kind == Kind::Parameter && facts.is(Flags::NAMED) {
            found.join(self.namesakes_in_family(decl));
        }
        if facts.is(Flags::PRIVATE) {
            return self.follow(&found);
        }
        for owner in self.owner_types(decl) {
            let inherited = self.inherited_family(owner, decl);
            let overrides_nothing = inherited
                .decls
                .iter()
                .all(|known| found.decls.contains(known));
            found.outside |= facts.is(Flags::OVERRIDE) && overrides_nothing;
            found.join(inherited);
            if self.decl(owner).kind == Kind::Literal {
                found.join(self.expected_member(owner, &facts.name));
            }
        }
        self.follow(&found)
    }

    /// The member that a literal's key fills, in the type that the literal's context expects.
    fn expected_member(&self, literal: DeclRef, name: &str) -> Found {
        let expected = self.eval(literal.file, self.decl(literal).value);
        let mut found = self.member(&expected, Query::implied(name, literal.file));
        found.doubt = found.doubt.filter(|&doubt| {
            doubt == Doubt::Unresolved || (doubt == Doubt::NoSuchMember && found.outside)
        });
        // A spread of something unknown may be a copy of the target's owner, with this key replaced.
        if !self.ancestry(literal).unknown.is_empty() && found.decls.is_empty() {
            found.doubt = Some(Doubt::Unresolved);
        }
        found.outside &= found.doubt.is_none() && found.decls.is_empty();
        found.misses.clear();
        found
    }

    /// A keyword argument may reach any member of a function's family, so their parameters agree.
    fn namesakes_in_family(&self, param: DeclRef) -> Found {
        let Some(function) = self.owner(param).filter(|&f| !self.decl(f).name.is_empty()) else {
            return Found::default();
        };
        let name = &self.decl(param).name;
        let params = |member: DeclRef| {
            self.decl(member)
                .params
                .iter()
                .map(move |&id| member.with(id))
        };
        let all = self.related(function).decls.into_iter().flat_map(params);
        Found::of(all.filter(|&other| self.decl(other).name == *name))
    }
}
