//! What the repository's calls pass for a parameter that has no type of its own. Other callers may
//! exist, so this serves only to find more places to doubt, never to prove one.

use super::*;
use crate::facts::{Call, Expr, Kind};

/// How many helpers deep a value is followed.
const MAX_CALLERS: usize = 3;

impl Program<'_> {
    /// The expression's values, with those that callers are seen to give it.
    pub fn eval_with_callers(&self, file: FileId, expr: ExprId) -> Type {
        self.with_callers(file, expr, None, MAX_CALLERS)
    }

    /// The same, for calls in these files alone, so that no other is parsed.
    pub(crate) fn eval_with_callers_in(
        &self,
        file: FileId,
        expr: ExprId,
        files: &[FileId],
    ) -> Type {
        self.with_callers(file, expr, Some(files), MAX_CALLERS)
    }

    fn with_callers(
        &self,
        file: FileId,
        expr: ExprId,
        among: Option<&[FileId]>,
        depth: usize,
    ) -> Type {
        let mut all = self.eval(file, expr);
        let is_generic = |value: &Value| matches!(value, Value::Param(decl) if self.decl(*decl).kind == Kind::TypeParameter);
        if depth == 0 || !(all.has_unknown() || all.any(is_generic)) {
            return all;
        }
        let type_parameters = all.values().iter().filter_map(|value| match value {
            Value::Param(decl) if is_generic(value) => Some(*decl),
            _ => None,
        });
        let named = self
            .facts(file)
            .head(expr)
            .map_or(Vec::new(), |name| self.find(InFile::new(file, name)).decls);
        let parameters = named
            .into_iter()
            .map(|(decl, _)| decl)
            .filter(|&decl| self.decl(decl).kind == Kind::Parameter);
        for parameter in parameters.chain(type_parameters).collect::<Vec<_>>() {
            for (caller, given) in self.given_for(parameter, among) {
                all.join(self.with_callers(caller, given, among, depth - 1));
            }
        }
        all
    }

    /// The arguments, or type arguments, that calls give for a parameter.
    fn given_for(&self, parameter: DeclRef, among: Option<&[FileId]>) -> Vec<(FileId, ExprId)> {
        let Some(function) = self
            .owner(parameter)
            .filter(|_| self.sources.in_repository(parameter.file))
        else {
            return Vec::new();
        };
        let (facts, own) = (self.facts(function.file), self.decl(function));
        // A lambda goes by the name of the variable that holds it.
        let holder = || {
            facts
                .decls
                .iter()
                .find(|decl| facts[decl.value] == Expr::Decl(function.id))
        };
        let Some(name) = Some(own)
            .filter(|own| !own.span.is_empty())
            .or_else(holder)
            .map(|decl| &decl.name)
        else {
            return Vec::new();
        };
        let in_call = |file: FileId, call: &Call| {
            let callee = self.eval(file, call.callee);
            let mut signatures = callee
                .values()
                .iter()
                .filter_map(|value| self.signatures(value, file))
                .flatten();
            let signature = signatures.find(|signature| signature.function == function)?;
            let position = (0..call.args.len())
                .find(|&at| self.parameter_for(&signature, call, at) == Some(parameter));
            let explicit = own
                .type_params
                .iter()
                .zip(&call.type_args)
                .find(|(id, _)| **id == parameter.id);
            Some((
                file,
                position
                    .map(|at| call.args[at].value)
                    .or(explicit.map(|(_, given)| *given))?,
            ))
        };
        let (mut given, sources) = (Vec::new(), self.sources);
        let callers = match among {
            None => self.files_with(self.language(function.file), name).to_vec(),
            Some(files) => {
                (self.sources).filter(files, |it| sources.text(it).contains(name.as_str()))
            }
        };
        self.sources.preload(&callers);
        for file in callers {
            let facts = self.facts(file);
            let calls = facts
                .refs
                .iter()
                .filter(|reference| reference.name == *name)
                .filter_map(|reference| reference.call);
            given.extend(calls.filter_map(|call| in_call(file, &facts[call])));
        }
        given
    }
}
