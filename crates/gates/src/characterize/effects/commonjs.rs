//! A JavaScript module's ways to its own exports: `exports.name` and `this.name`.

use recut_index::facts::Kind;
use recut_index::{DeclRef, RefRef};

use super::Walk;
use crate::characterize::exports::{ASSIGNED, value_of};
use crate::characterize::subject::Tongue;
use crate::pattern;

impl Walk<'_, '_> {
    /// Whether `reference` starts `exports.name` or `module.exports.name`, with a name that the
    /// module is seen to set.
    pub(super) fn reach_own_export(&mut self, reference: RefRef) -> bool {
        let (program, file) = (self.program, reference.file);
        let (about, facts) = (program.reference(reference), program.facts(file));
        let rest = &program.file(file).text[about.span.start as usize..];
        let path = pattern!(r"^(?:module\.)?exports\.([\w$]+)").captures(rest);
        let Some(path) = path.filter(|_| self.tongue == Tongue::JavaScript) else {
            return false;
        };
        let is_declared = |it: &(DeclRef, _)| it.0.file == file;
        if program.find(reference).decls.iter().any(is_declared) {
            return false;
        }
        let namesakes = facts.named(&path[1]).iter();
        let namesakes = namesakes.map(|&id| DeclRef::new(file, id));
        let is_export = |it: &DeclRef| {
            let is_object = |it| program.decl(it).kind == Kind::Literal;
            Some(program.decl(*it).scope) == facts.exports
                || program.owner(*it).is_some_and(is_object)
        };
        let set: Vec<_> = namesakes.filter(is_export).collect();
        set.iter().for_each(|&it| self.reach(it));
        !set.is_empty()
    }

    /// Outside a class, `this` may be the module or any of its objects.
    pub(super) fn reach_this(&mut self, decl: DeclRef) {
        let (program, facts) = (self.program, self.program.facts(decl.file));
        let is_class = |it| program.decl(it).kind == Kind::Class;
        let code = self.code_of(decl).of(&program.file(decl.file).text);
        if self.tongue != Tongue::JavaScript
            || is_class(decl)
            || program.owner(decl).is_some_and(is_class)
            || !pattern!(r"\bthis\b").is_match(code)
        {
            return;
        }
        for id in facts.decl_ids() {
            let other = decl.with(id);
            if matches!(facts[id].kind, ASSIGNED | Kind::Literal) {
                self.reach(other);
            } else if Some(facts[id].scope) == facts.exports {
                self.reach(value_of(program, other));
            }
        }
    }
}
