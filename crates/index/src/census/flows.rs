//! Where values fit types by their members alone, a member is tied to the one that it stands in
//! for. This follows the written flows of values (arguments, initialisers, results) to find those.

use super::Survey;
use super::family::RelatedTypes;
use crate::facts::{CallId, Flags, Kind};
use crate::{DeclRef, FileId, Program, Query, Type, Value};

/// How far into type arguments, fields and callbacks a flow is followed.
const MAX_DEPTH: usize = 3;

#[derive(Default)]
pub struct Flows {
    /// Members of types shaped like an owner, where a value of unknown type may carry one to the other.
    pub twins: Vec<DeclRef>,
    /// Files in which an owner is used as an outside type that has the member.
    pub outside: Vec<(FileId, u32)>,
}

struct Tracer<'a> {
    program: &'a Program<'a>,
    survey: &'a mut Survey,
    target: DeclRef,
    /// Twins whose values fit an owner, and twins that an owner's values fit.
    givers: Vec<DeclRef>,
    takers: Vec<DeclRef>,
    meets_outside: bool,
    flows: Flows,
}

/// Whether `value` has every member that `expected` needs. Only names and arity are compared.
pub fn fits(program: &Program, value: DeclRef, expected: DeclRef) -> bool {
    let instance = Value::Instance(value, Default::default());
    let required = |member: DeclRef| {
        let params = program
            .decl(member)
            .params
            .iter()
            .map(|&id| program.decl(member.with(id)));
        params
            .filter(|p| !p.is(Flags::OPTIONAL | Flags::REST | Flags::RECEIVER))
            .count()
    };
    let has = |needed: DeclRef| {
        let own = program.decl(needed);
        let found = program.member_of(&instance, Query::implied(&own.name, needed.file));
        let takes_enough = |&(given, _): &(DeclRef, _)| {
            !own.kind.is_function()
                || required(given) <= own.params.len()
                || own
                    .params
                    .iter()
                    .any(|&id| program.decl(needed.with(id)).is(Flags::REST))
        };
        match found.decls.is_empty() {
            true => found.outside || found.doubt == Some(crate::Doubt::Unresolved),
            false => !own.is(Flags::PRIVATE) && found.decls.iter().any(takes_enough),
        }
    };
    let ancestry = program.ancestry(expected);
    let members = ancestry
        .types
        .iter()
        .flat_map(|ancestor| program.members(ancestor.decl));
    let is_needed = |&member: &DeclRef| {
        let own = program.decl(member);
        !own.is(Flags::OPTIONAL | Flags::STATIC) && !own.span.is_empty()
    };
    members.filter(is_needed).all(has)
}

fn is_outside(member: &crate::Meaning) -> bool {
    member.outside && member.doubt.is_none()
}

impl Flows {
    pub fn trace(
        program: &Program,
        survey: &mut Survey,
        target: DeclRef,
        related: &RelatedTypes,
    ) -> Self {
        let language = program.language(target.file);
        let symbol = survey.symbol(target);
        let others = survey
            .declarations()
            .filter(|&decl| survey.symbol(decl) != symbol);
        let others: Vec<_> = others
            .flat_map(|d| Some((d, *program.owner_types(d).first()?)))
            .collect();
        let stands_in = |value: DeclRef, expected: DeclRef| {
            program.decl(expected).is(Flags::STRUCTURAL) && fits(program, value, expected)
        };
        // A literal whose context gives it a type goes no further as itself.
        let is_free = |of: DeclRef| {
            let own = program.decl(of);
            own.kind != Kind::Literal || program.eval(of.file, own.value).is_empty()
        };
        let twins = |test: &dyn Fn(DeclRef, DeclRef) -> bool| -> Vec<DeclRef> {
            let passes = |twin| related.owners.iter().any(|&owner| test(twin, owner));
            others
                .iter()
                .filter(|(_, of)| passes(*of))
                .map(|(member, _)| *member)
                .collect()
        };
        let mut tracer = Tracer {
            program,
            givers: twins(&|twin, owner| is_free(twin) && stands_in(twin, owner)),
            takers: twins(&|twin, owner| is_free(owner) && stands_in(owner, twin)),
            survey,
            target,
            meets_outside: false,
            flows: Self::default(),
        };
        // Twins may meet in a file that names neither.
        let files = match tracer.givers.is_empty() && tracer.takers.is_empty() {
            true => related.files.clone(),
            false => program.sources.search(Some(language), |_| true),
        };
        program.sources.preload(&files);
        files.into_iter().for_each(|file| tracer.trace_file(file));
        tracer.flows
    }
}

impl Tracer<'_> {
    fn trace_file(&mut self, file: FileId) {
        let program = self.program;
        let facts = program.facts(file);
        for flow in &facts.flows {
            let value = program.eval(file, flow.value);
            if self.is_of_interest(&value) {
                self.link(&value, &program.eval(file, flow.expected), 0);
                self.note_outside(
                    file,
                    facts
                        .head(flow.expected)
                        .map_or(0, |id| facts[id].span.start),
                );
            }
        }
        for (id, call) in (0..).map(CallId).zip(&facts.calls) {
            for (position, argument) in (0..).zip(&call.args) {
                let value = program.eval(file, argument.value);
                if argument.spread || !self.is_of_interest(&value) {
                    continue;
                }
                self.link(&value, &program.expected_argument(file, id, position), 0);
                self.link(&value, &program.required_bound(file, id, position), 0);
                self.note_outside(file, argument.span.start);
            }
        }
    }

    fn note_outside(&mut self, file: FileId, offset: u32) {
        if std::mem::take(&mut self.meets_outside) {
            self.flows.outside.push((file, offset));
        }
    }

    fn is_of_interest(&self, value: &Type) -> bool {
        let has_twins = !self.givers.is_empty() || !self.takers.is_empty();
        let is_known = |value: &Value| !matches!(value, Value::Unknown | Value::Outside(_));
        let is_builtin_with_namesake =
            |value: &Value| is_known(value) && is_outside(&self.members(value));
        has_twins
            || (value.any(is_known) && self.program.mentions_repository(value))
            || value.any(is_builtin_with_namesake)
    }

    fn members(&self, of: &Value) -> crate::Meaning {
        let query = Query::implied(&self.program.decl(self.target).name, self.target.file);
        self.program.follow(&self.program.member_of(of, query))
    }

    fn is_target(&self, decls: &[DeclRef]) -> bool {
        decls
            .iter()
            .any(|&decl| self.survey.symbol(decl) == self.survey.symbol(self.target))
    }

    fn link(&mut self, value: &Type, expected: &Type, depth: usize) {
        if depth > MAX_DEPTH {
            return;
        }
        for given in value.values() {
            if *given == Value::Unknown {
                expected
                    .values()
                    .iter()
                    .for_each(|taken| self.doubt_twins(taken, depth));
                continue;
            }
            if self.link_as_declared(given, expected, depth) {
                continue;
            }
            for taken in expected.values() {
                // A built-in value may be meant for another alternative that isn't understood.
                let is_only_pair = value.values().len() == 1
                    && (expected.values().len() == 1 || self.program.mentions_repository(value));
                self.link_by_shape(given, taken, is_only_pair, depth);
            }
        }
    }

    /// An unknown value may be of any twin's type.
    fn doubt_twins(&mut self, taken: &Value, depth: usize) {
        let members = self.members(taken).decls;
        let suspects = match self.is_target(&members) {
            true => self.givers.clone(),
            false => members
                .into_iter()
                .filter(|member| self.takers.contains(member))
                .collect(),
        };
        for twin in suspects {
            if !self.flows.twins.contains(&twin) {
                self.flows.twins.push(twin);
            }
        }
        if let Value::Instance(decl, bindings) = taken {
            for argument in self.program.type_args(*decl, bindings) {
                self.link(&Type::unknown(), &argument, depth + 1);
            }
        }
    }

    /// Where the value is declared to be of an expected type, only their type arguments can differ.
    fn link_as_declared(&mut self, given: &Value, expected: &Type, depth: usize) -> bool {
        let program = self.program;
        let mut is_declared = expected.values().contains(given);
        for taken in expected.values().iter().filter(|&taken| taken != given) {
            let Value::Instance(decl, own) = taken else {
                continue;
            };
            let Some(seen) = program.viewed_as(given, *decl) else {
                continue;
            };
            is_declared = true;
            for (given, taken) in program
                .type_args(*decl, &seen)
                .iter()
                .zip(program.type_args(*decl, own))
            {
                self.link(given, &taken, depth + 1);
            }
        }
        is_declared
    }

    fn link_by_shape(&mut self, given: &Value, taken: &Value, is_only_pair: bool, depth: usize) {
        let program = self.program;
        let file = self.target.file;
        let (one, other) = (Type::from(given.clone()), Type::from(taken.clone()));
        match (given, taken) {
            (_, Value::Unknown | Value::Outside(_)) => {}
            (Value::Function { decl, .. }, Value::Function { .. }) => {
                self.link(
                    &program.declared_result(&one, file),
                    &program.declared_result(&other, file),
                    depth + 1,
                );
                for position in 0..program.decl(*decl).params.len() as u32 {
                    let parameter = |of| program.parameter_type(of, position, file);
                    if !parameter(&other).has_unknown() {
                        self.link(&parameter(&other), &parameter(&one), depth + 1);
                    }
                }
            }
            (Value::Tuple(given), Value::Tuple(taken)) => {
                given
                    .iter()
                    .zip(taken.iter())
                    .for_each(|(a, b)| self.link(a, b, depth + 1));
            }
            (Value::Tuple(_), _) | (_, Value::Tuple(_)) => {
                if is_only_pair {
                    self.link_members(given, taken);
                }
                self.link(
                    &program.element(&one, file),
                    &program.element(&other, file),
                    depth + 1,
                );
            }
            _ => {
                let (values, expecteds) =
                    (program.instance_decls(&one), program.instance_decls(&other));
                // One alternative of a union may have been ruled out by a test that isn't followed.
                let could_fit = values
                    .iter()
                    .any(|&v| expecteds.iter().any(|&e| fits(program, v, e)));
                if is_only_pair || could_fit {
                    self.link_members(given, taken);
                }
                for &expected in expecteds.iter().filter(|_| could_fit) {
                    self.link_fields(&one, &other, expected, depth);
                }
            }
        }
    }

    fn link_members(&mut self, given: &Value, taken: &Value) {
        let (mut given, taken) = (self.members(given), self.members(taken));
        self.meets_outside |= (is_outside(&taken) && self.is_target(&given.decls))
            || (is_outside(&given) && self.is_target(&taken.decls));
        if !given.decls.is_empty() && !taken.decls.is_empty() {
            given.decls.extend(taken.decls);
            if self.is_target(&given.decls) {
                self.survey.join(&given.decls);
            }
        }
    }

    fn link_fields(&mut self, given: &Type, taken: &Type, expected: DeclRef, depth: usize) {
        let program = self.program;
        if !program.sources.in_repository(expected.file) {
            return;
        }
        for member in program.members(expected) {
            let field = |of| program.implied_member(of, &program.decl(member).name, member.file);
            if !field(given).has_unknown() {
                self.link(&field(given), &field(taken), depth + 1);
            }
        }
    }
}
