//! Every declaration and reference of one name, grouped into symbols.

use recut_model::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::{DeclId, RefId, RefKind, ScopeKind};
use crate::{DeclRef, Doubt, FileId, Meaning, Program, RefRef};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    Decl(DeclId),
    Ref(RefId),
}

/// A name in code. Several may share a span: `{ total }` is a key and a use of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Occurrence {
    pub file: FileId,
    pub site: Site,
}

impl Occurrence {
    pub fn decl(self) -> Option<DeclRef> {
        match self.site {
            Site::Decl(id) => Some(DeclRef::new(self.file, id)),
            Site::Ref(_) => None,
        }
    }

    pub fn reference(self) -> Option<RefRef> {
        match self.site {
            Site::Ref(id) => Some(RefRef::new(self.file, id)),
            Site::Decl(_) => None,
        }
    }

    /// Whether it names a member or a parameter, and so is the key where it is in a shorthand.
    pub fn is_key(self, program: &Program) -> bool {
        let facts = program.facts(self.file);
        match self.site {
            Site::Decl(id) => facts[facts[id].scope].kind == ScopeKind::Members,
            Site::Ref(id) => facts[id].kind != RefKind::Name,
        }
    }
}

/// An occurrence, and what it means.
#[derive(Clone, Debug)]
pub struct Bound {
    pub at: Occurrence,
    pub span: Span,
    pub meaning: Meaning,
}

#[derive(Default)]
pub struct Survey {
    pub bound: Vec<Bound>,
    /// A forest in which the declarations of one symbol share a root.
    parents: FxHashMap<DeclRef, DeclRef>,
}

impl Survey {
    /// Resolves every occurrence of `name` in `files`.
    pub fn take(program: &Program, name: &str, files: &[FileId]) -> Self {
        let mut survey = Self::default();
        for &file in files {
            let facts = program.facts(file);
            let decls = facts
                .named(name)
                .iter()
                .map(|&id| (Site::Decl(id), facts[id].span));
            let refs = facts.ref_ids().filter(|&id| facts[id].name == name);
            let sites = decls.chain(refs.map(|id| (Site::Ref(id), facts[id].span)));
            for (site, span) in sites {
                let meaning = match site {
                    Site::Decl(id) => program.related(DeclRef::new(file, id)),
                    Site::Ref(id) => program.meaning(RefRef::new(file, id)),
                };
                // A doubted use proves no link between the declarations that it may mean.
                if matches!(site, Site::Decl(_)) || meaning.doubt < Some(Doubt::Ambiguous) {
                    survey.join(&meaning.decls);
                }
                let at = Occurrence { file, site };
                survey.bound.push(Bound { at, span, meaning });
            }
        }
        survey
    }

    /// Adds another survey, which may overlap this one.
    pub fn absorb(&mut self, other: Survey) {
        let known: FxHashSet<_> = self.bound.iter().map(|bound| bound.at).collect();
        self.bound.extend(
            other
                .bound
                .into_iter()
                .filter(|bound| !known.contains(&bound.at)),
        );
        for (decl, parent) in other.parents {
            self.join(&[decl, parent]);
        }
    }

    /// The declaration that stands for `decl`'s symbol.
    pub fn symbol(&self, decl: DeclRef) -> DeclRef {
        let chain = std::iter::successors(Some(decl), |at| self.parents.get(at).copied());
        chain.last().unwrap_or(decl)
    }

    /// Makes the declarations one symbol. Returns whether they weren't already.
    pub fn join(&mut self, decls: &[DeclRef]) -> bool {
        let roots: Vec<_> = decls.iter().map(|&decl| self.symbol(decl)).collect();
        let Some(&root) = roots.iter().min() else {
            return false;
        };
        let known = self.parents.len();
        let others = decls.iter().chain(&roots).filter(|&&other| other != root);
        self.parents.extend(others.map(|&other| (other, root)));
        self.parents.len() > known
    }

    /// Every declaration that stands for itself, as opposed to importing another.
    pub fn declarations(&self) -> impl Iterator<Item = DeclRef> {
        let own = |bound: &Bound| {
            bound
                .at
                .decl()
                .filter(|decl| bound.meaning.decls.contains(decl))
        };
        self.bound.iter().filter_map(own)
    }

    pub fn family_of(&self, decl: DeclRef) -> Vec<DeclRef> {
        let symbol = self.symbol(decl);
        let mut family: Vec<_> = self
            .declarations()
            .filter(|&d| self.symbol(d) == symbol)
            .collect();
        if !family.contains(&decl) {
            family.push(decl);
        }
        family
    }
}
