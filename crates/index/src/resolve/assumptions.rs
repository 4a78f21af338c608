//! Second looks at a tree, for what the resolver leaves unknown. Each costs a search or a fresh
//! evaluation, so it is taken only where a plan would otherwise have an unknown.

use rustc_hash::FxHashMap;

use super::*;
use crate::facts::{Expr, Kind};

/// Where only its text matters, a string is a module by one of these names. So it flows as the
/// repository's own values do, through overrides and other files' assignments.
const FITS: &str = "a string that may be the name";
const DIFFERS: &str = "another string";

/// For each parameter, every argument that is ever passed for it.
pub type Arguments = FxHashMap<DeclRef, Vec<(FileId, ExprId)>>;

#[derive(Default)]
pub(super) enum Assumptions {
    #[default]
    None,
    /// With the untyped parameters that were needed, and aren't among them.
    Arguments(Arguments, RefCell<BTreeSet<DeclRef>>),
    /// A written string evaluates to whether it fits this name.
    Spelling(Name),
}

impl<'s> Program<'s> {
    /// The same tree, in which these parameters have the values of their arguments.
    pub fn with_arguments(&self, arguments: Arguments) -> Self {
        self.assuming(Assumptions::Arguments(arguments, RefCell::default()))
    }

    /// The untyped parameters whose arguments would have told more.
    pub fn parameters_wanted(&self) -> Vec<DeclRef> {
        match &self.assumptions {
            Assumptions::Arguments(_, wanted) => wanted.borrow().iter().copied().collect(),
            _ => Vec::new(),
        }
    }

    /// The same tree, for asking [`Self::may_spell`].
    pub(crate) fn spelling(&self, name: &str) -> Self {
        self.assuming(Assumptions::Spelling(name.into()))
    }

    /// Whether a string may be the name. `None` unless every string that it may be is written down.
    pub(crate) fn may_spell(&self, file: FileId, string: ExprId) -> Option<bool> {
        let fits = |value: &Value| match value {
            Value::Module(it) if it.key == FITS || it.key == DIFFERS => Some(it.key == FITS),
            _ => None,
        };
        let each: Option<Vec<_>> = self.eval(file, string).values().iter().map(fits).collect();
        each?.into_iter().max()
    }

    fn assuming(&self, assumptions: Assumptions) -> Self {
        Self {
            assumptions,
            ..Self::new(self.sources, self.answers)
        }
    }

    pub(super) fn assumed_string(&self, file: FileId, expr: ExprId) -> Option<Type> {
        let Assumptions::Spelling(name) = &self.assumptions else {
            return None;
        };
        let facts = self.facts(file);
        // An override may return another string, and a prelude's strings only stand for their type.
        if matches!(facts[expr], Expr::Call(_)) {
            return Some(Type::unknown());
        }
        let spelling = (facts.spellings.get(&expr)).filter(|_| self.sources.in_repository(file))?;
        Some(self.module_of(if spelling.fits(name) { FITS } else { DIFFERS }, &[]))
    }

    pub(super) fn assumed_parameter(&self, decl: DeclRef) -> Option<Type> {
        let Assumptions::Arguments(arguments, wanted) = &self.assumptions else {
            return None;
        };
        let own = self.decl(decl);
        if own.kind != Kind::Parameter || self.facts(decl.file)[own.value] != Expr::Unknown {
            return None;
        }
        let Some(given) = arguments.get(&decl) else {
            wanted.borrow_mut().insert(decl);
            return None;
        };
        Some(
            given
                .iter()
                .map(|&(file, it)| self.eval(file, it))
                .collect(),
        )
    }
}
