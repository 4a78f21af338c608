//! Which of the functions of one name a call means.
//!
//! A candidate is dropped when an argument can't fit it, or when another candidate is sure to apply
//! whenever it does and would be preferred. If several are left the call is ambiguous.

use recut_index::facts::{CallId, Expr, ExprId, Flags, Name, RefKind};
use recut_index::{Bindings, DeclRef, Doubt, FileId, Found, Program, Type, Value};

use super::types::{self, Fit};
use super::{ANY_ARITY, Dialect, declared_type, has_mark, notes, params};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Without boxing.
    Strict,
    Loose,
    /// With the last arguments gathered into one.
    Expanded,
    /// For a language that has just one.
    Only,
}

#[derive(Clone)]
pub struct Arg {
    pub value: ExprId,
    /// Its type, where no expression stands for it.
    pub known: Option<Type>,
    pub keyword: Option<Name>,
    pub contextual: bool,
    /// Whether it is written with `ref` or `out`, where that is known.
    by_reference: Option<bool>,
}

/// The arguments of a call, or those that a delegate would pass.
pub struct Invocation {
    pub file: FileId,
    pub args: Vec<Arg>,
    pub type_args: Vec<Type>,
}

/// One way to pass the arguments to one function.
pub struct Form {
    pub function: DeclRef,
    /// The parameter that each argument goes to.
    pub params: Vec<DeclRef>,
    /// The type that each argument must fit, where the function's type parameters are their bounds.
    pub types: Vec<Type>,
    pub is_expanded: bool,
    phase: Phase,
    fits: Vec<Fit>,
}

impl Invocation {
    /// With `passes_receiver`, as for an extension method, the receiver is the first argument.
    pub fn of(program: &Program, file: FileId, call: CallId, passes_receiver: bool) -> Self {
        let facts = program.facts(file);
        let call = &facts[call];
        let callee = facts.head(call.callee).filter(|_| passes_receiver);
        let receiver = callee.map(|callee| Arg {
            value: match facts[callee].kind {
                RefKind::Member(receiver) => receiver,
                _ => ExprId::UNKNOWN,
            },
            known: None,
            keyword: None,
            by_reference: None,
            contextual: false,
        });
        let written = call.args.iter().map(|arg| Arg {
            value: arg.value,
            known: None,
            keyword: arg.keyword.clone(),
            contextual: arg.contextual,
            by_reference: notes(program, file).map(|notes| notes.by_reference.contains(&arg.span)),
        });
        let type_args = call.type_args.iter();
        Self {
            file,
            args: receiver.into_iter().chain(written).collect(),
            type_args: type_args.map(|&arg| program.eval(file, arg)).collect(),
        }
    }

    pub fn with_types(file: FileId, types: &[Type]) -> Self {
        let arg = |known: &Type| Arg {
            value: ExprId::UNKNOWN,
            known: Some(known.clone()),
            by_reference: None,
            keyword: None,
            contextual: false,
        };
        Self {
            file,
            args: types.iter().map(arg).collect(),
            type_args: Vec::new(),
        }
    }

    /// The parameter for each argument, if their number and names suit the function.
    pub fn assign(
        &self,
        program: &Program,
        function: DeclRef,
        is_expanded: bool,
    ) -> Option<Vec<DeclRef>> {
        let all = params(program, function);
        let rest = all.last().filter(|&&p| program.decl(p).is(Flags::REST));
        let rest = if is_expanded { Some(*rest?) } else { None };
        let each = self.args.iter().enumerate();
        let each = each.map(|(position, arg)| match &arg.keyword {
            Some(name) => all.iter().copied().find(|&p| program.decl(p).name == *name),
            None => all.get(position).copied().or(rest),
        });
        let assigned: Vec<_> = each.collect::<Option<_>>()?;
        let is_given = |param: &DeclRef| {
            assigned.contains(param)
                || rest == Some(*param)
                || program.decl(*param).is(Flags::OPTIONAL)
        };
        let passes = |(arg, &param): (&Arg, &DeclRef)| {
            arg.by_reference
                .is_none_or(|is| is == has_mark(program, param, "ref"))
        };
        (all.iter().all(is_given) && self.args.iter().zip(&assigned).all(passes))
            .then_some(assigned)
    }

    pub fn suits(&self, program: &Program, function: DeclRef) -> bool {
        [false, true]
            .iter()
            .any(|&is_expanded| self.assign(program, function, is_expanded).is_some())
    }

    /// As much of an argument's type as can be had without knowing which function is called.
    pub fn argument_type(&self, dialect: &dyn Dialect, program: &Program, arg: &Arg) -> Type {
        let (file, facts) = (self.file, program.facts(self.file));
        let own = || dialect.argument_type(program, file, arg.value);
        if let Some(known) = arg.known.clone().or_else(own) {
            return known;
        }
        match facts[arg.value] {
            // Its lambdas or its type arguments may come from the call that is being resolved.
            Expr::Call(call)
                if dialect.erases() || facts[call].args.iter().any(|arg| arg.contextual) =>
            {
                let callee = program.eval(file, facts[call].callee);
                let result = super::inference::referred_result(program, &callee);
                match result.has_unknown() {
                    true => program.eval(file, arg.value),
                    false => result,
                }
            }
            _ => program.eval(file, arg.value),
        }
    }
}

impl Form {
    fn new(
        program: &Program,
        (function, bindings): &(DeclRef, Bindings),
        invocation: &Invocation,
        is_expanded: bool,
    ) -> Option<Self> {
        let params = invocation.assign(program, *function, is_expanded)?;
        let own = program.bind(*function, &invocation.type_args);
        let all = own.and(bindings.iter().cloned());
        let type_of = |&param: &DeclRef| {
            let mut declared = declared_type(program, param);
            if is_expanded && program.decl(param).is(Flags::REST) {
                declared = types::element(program, &declared);
            }
            if let [Value::Param(free)] = declared.values()
                && own.get(*free).is_some_and(Type::has_unknown)
            {
                declared = program.bound(*free);
            }
            program.substitute(&declared, &all)
        };
        Some(Self {
            function: *function,
            types: params.iter().map(type_of).collect(),
            params,
            is_expanded,
            phase: Phase::Only,
            fits: Vec::new(),
        })
    }

    /// The form in the first phase that it may apply in.
    fn applied(mut self, dialect: &dyn Dialect, program: &Program, args: &[Type]) -> Option<Self> {
        for &phase in dialect.phases() {
            if phase != Phase::Only && self.is_expanded != (phase == Phase::Expanded) {
                continue;
            }
            let pairs = args.iter().zip(&self.types);
            let fits = pairs.map(|(arg, param)| fit(dialect, program, arg, param, phase));
            (self.phase, self.fits) = (phase, fits.collect());
            if !self.fits.contains(&Fit::No) {
                self.doubt_constraints(program);
                return Some(self);
            }
        }
        None
    }

    /// Constraints such as `where T : struct` aren't modelled, so they may rule the form out.
    fn doubt_constraints(&mut self, program: &Program) {
        let generic = program
            .decl(self.function)
            .type_params
            .iter()
            .map(|&id| self.function.with(id));
        let constrained: Vec<_> = generic
            .filter(|&param| has_mark(program, param, "constrained"))
            .collect();
        for (fit, &param) in self.fits.iter_mut().zip(&self.params) {
            if types::mentions(&declared_type(program, param), &constrained) {
                *fit = Fit::Maybe;
            }
        }
    }

    fn applies_with(&self, program: &Program, other: &Self) -> bool {
        (0..self.fits.len()).all(|at| {
            self.fits[at] == Fit::Yes
                || types::same(program, &self.types[at], &other.types[at], false)
        })
    }
}

pub fn fit(
    dialect: &dyn Dialect,
    program: &Program,
    argument: &Type,
    param: &Type,
    phase: Phase,
) -> Fit {
    Fit::agreed(param.values().iter().map(|param| match argument.values() {
        [] => dialect.fit(program, None, param, phase),
        values => Fit::agreed(values.iter().map(|value| {
            let own = dialect.fit(program, Some(value), param, phase);
            match value {
                Value::Function { decl, .. } => own.min(lambda_fit(dialect, program, *decl, param)),
                _ => own,
            }
        })),
    }))
}

fn lambda_fit(dialect: &dyn Dialect, program: &Program, lambda: DeclRef, param: &Value) -> Fit {
    let lambda = program.decl(lambda);
    let is_counted = lambda.name.is_empty() && !lambda.is(ANY_ARITY);
    match dialect.functional(program, param) {
        Some(wanted) if is_counted && wanted.params.len() != lambda.params.len() => Fit::No,
        _ => Fit::Maybe,
    }
}

/// The functions that an invocation may mean, and whether any is sure to apply.
pub fn applicable(
    dialect: &dyn Dialect,
    program: &Program,
    candidates: &[(DeclRef, Bindings)],
    invocation: &Invocation,
) -> (Vec<DeclRef>, bool) {
    let forms = candidates.iter().flat_map(|candidate| {
        [false, true].map(|is_expanded| Form::new(program, candidate, invocation, is_expanded))
    });
    let forms: Vec<_> = forms.flatten().collect();
    let args = invocation.args.iter().filter(|_| !forms.is_empty());
    let args = args.map(|arg| invocation.argument_type(dialect, program, arg));
    let args: Vec<_> = args.collect();
    let applied = |form: Form| form.applied(dialect, program, &args);
    let forms: Vec<_> = forms.into_iter().filter_map(applied).collect();
    let is_beaten = |form: &Form| {
        forms.iter().any(|rival| {
            rival.function != form.function
                && rival.applies_with(program, form)
                && (rival.phase < form.phase
                    || (rival.phase == form.phase && dialect.beats(program, rival, form, &args)))
        })
    };
    let left = forms.iter().filter(|form| !is_beaten(form));
    let mut functions: Vec<_> = left.map(|form| form.function).collect();
    functions.dedup();
    let is_sure = forms.iter().any(|form| !form.fits.contains(&Fit::Maybe));
    (functions, is_sure)
}

/// Narrows what a lookup found to what the invocation means.
pub fn choose(
    dialect: &dyn Dialect,
    program: &Program,
    mut found: Found,
    invocation: &Invocation,
) -> Found {
    let is_function = |(decl, _): &(DeclRef, Bindings)| program.decl(*decl).kind.is_function();
    if !found.decls.iter().all(is_function) {
        return found;
    }
    let suits = |(decl, _): &(DeclRef, Bindings)| invocation.suits(program, *decl);
    if found.decls.iter().any(suits) {
        found.decls.retain(suits);
    }
    if found.decls.len() > 1 {
        let (functions, _) = applicable(dialect, program, &found.decls, invocation);
        keep(&mut found, &functions);
    }
    settled(found)
}

/// Keeps only these declarations, unless there are none.
pub fn keep(found: &mut Found, decls: &[DeclRef]) {
    if !decls.is_empty() {
        found.decls.retain(|(decl, _)| decls.contains(decl));
    }
}

/// Marks a lookup that is left with several declarations.
pub fn settled(mut found: Found) -> Found {
    let first = found.declarations().next();
    if found.declarations().any(|other| Some(other) != first) {
        found.doubt = found.doubt.max(Some(Doubt::Ambiguous));
    }
    found
}
