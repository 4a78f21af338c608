//! What a call returns and what it expects of its arguments, through generics and lambdas.

use recut_index::facts::{CallId, Expr, ExprId, Flags, implicit};
use recut_index::{Bindings, DeclRef, FileId, OutsideKind, Program, Signature, Type, Value};

use super::choice::Invocation;
use super::{Dialect, declared_type, notes, types};

const MAX_DEPTH: usize = 6;

/// Evaluates the expressions that depend on which function is called.
pub fn evaluate(
    dialect: &dyn Dialect,
    program: &Program,
    file: FileId,
    expr: ExprId,
) -> Option<Type> {
    let site = |call| Site {
        dialect,
        program,
        file,
        call,
    };
    let of_lambda = |of: ExprId, pick: &dyn Fn(&Signature) -> Option<DeclRef>| {
        program.eval(file, of).map(|value| {
            let signature = dialect.functional(program, value);
            let picked = signature.and_then(|one| Some((pick(&one)?, one.bindings)));
            picked.map_or_else(Type::unknown, |(decl, bindings)| {
                program.substitute(&declared_type(program, decl), &bindings)
            })
        })
    };
    Some(match program.facts(file)[expr] {
        Expr::Call(call) => site(call).result(),
        Expr::Expected(call, position) => site(call).expected(position as usize),
        Expr::Parameter(of, position) => {
            of_lambda(of, &|one| one.params.get(position as usize).copied())
        }
        Expr::Result(of) => of_lambda(of, &|one| Some(one.function)),
        _ => return None,
    })
}

/// What these functions return, whatever they are given.
pub fn referred_result(program: &Program, functions: &Type) -> Type {
    functions.map(|value| match value {
        Value::Function { decl, bindings, .. } => {
            let all = program.bind(*decl, &[]).and(bindings.iter().cloned());
            program.substitute(&declared_type(program, *decl), &all)
        }
        _ => Type::unknown(),
    })
}

/// The types of the arguments that a lambda of this type is given, if they are known.
pub fn lambda_arguments(dialect: &dyn Dialect, program: &Program, of: &Type) -> Option<Vec<Type>> {
    let [only] = of.values() else { return None };
    let signature = dialect.functional(program, only)?;
    let each = signature.params.iter();
    let bound = |&param| program.substitute(&declared_type(program, param), &signature.bindings);
    Some(each.map(bound).collect())
}

struct Site<'a> {
    dialect: &'a dyn Dialect,
    program: &'a Program<'a>,
    file: FileId,
    call: CallId,
}

/// One function that the call may run.
struct Callee {
    function: DeclRef,
    bindings: Bindings,
    invocation: Invocation,
    /// The declared type for each argument.
    declared: Vec<Type>,
}

/// Type parameters being inferred, with what has been seen of each.
type Seen = Vec<(DeclRef, Type)>;

impl Site<'_> {
    fn callees(&self) -> Type {
        let callee = self.program.facts(self.file)[self.call].callee;
        self.program.eval(self.file, callee)
    }

    fn callee(&self, value: &Value) -> Option<Callee> {
        let program = self.program;
        let (function, bindings, passes_receiver) = match value {
            Value::Function {
                decl,
                bindings,
                unbound,
            } => (*decl, bindings.clone(), *unbound),
            _ => {
                let signature = self.dialect.functional(program, value)?;
                (signature.function, signature.bindings, false)
            }
        };
        let invocation = Invocation::of(program, self.file, self.call, passes_receiver);
        let normal = invocation.assign(program, function, false);
        let normal = normal.filter(|params| !self.gathers(&invocation, params));
        let is_expanded = normal.is_none();
        let params = normal.or_else(|| invocation.assign(program, function, true));
        let declared = params.into_iter().flatten().map(|param| {
            let declared = declared_type(program, param);
            match is_expanded && program.decl(param).is(Flags::REST) {
                true => types::element(program, &declared),
                false => declared,
            }
        });
        Some(Callee {
            function,
            bindings,
            declared: declared.collect(),
            invocation,
        })
    }

    /// Whether the last argument is one element of a variadic parameter, and not all of it.
    fn gathers(&self, invocation: &Invocation, params: &[DeclRef]) -> bool {
        let program = self.program;
        let (Some(&param), Some(arg)) = (params.last(), invocation.args.last()) else {
            return false;
        };
        program.decl(param).is(Flags::REST) && {
            let given = invocation.argument_type(self.dialect, program, arg);
            !types::is_builtin(program, &given, super::ARRAY)
        }
    }

    fn result(&self) -> Type {
        let program = self.program;
        self.callees().map(|value| match self.callee(value) {
            Some(callee) => {
                let declared = declared_type(program, callee.function);
                program.substitute(&declared, &self.bindings(&callee, &declared, None))
            }
            None if self.stays_outside(value) => types::foreign(),
            None => Type::unknown(),
        })
    }

    /// A library can return one of the repository's types only if it was told of one.
    fn stays_outside(&self, callee: &Value) -> bool {
        let call = &self.program.facts(self.file)[self.call];
        let values = call.args.iter().map(|arg| &arg.value);
        let mut given = values.chain(&call.type_args);
        let tells = |&expr| {
            let given = self.program.eval(self.file, expr);
            self.program.mentions_repository(&given)
        };
        matches!(callee, Value::Outside(outside) if outside.kind != OutsideKind::Proxy)
            && !given.any(tells)
    }

    fn expected(&self, position: usize) -> Type {
        let written = self.program.facts(self.file)[self.call].args.len();
        self.callees().map(|value| {
            let expected = self.callee(value).and_then(|callee| {
                let position = position + callee.invocation.args.len() - written;
                let declared = callee.declared.get(position)?;
                let bindings = self.bindings(&callee, declared, Some(position));
                Some(self.program.substitute(declared, &bindings))
            });
            expected.unwrap_or_else(Type::unknown)
        })
    }

    /// The function's type parameters and, where a constructor isn't told them, its type's.
    fn free(&self, callee: &Callee) -> Vec<DeclRef> {
        let own = self.program.decl(callee.function);
        let mut free: Vec<_> = (own.type_params.iter())
            .map(|&id| callee.function.with(id))
            .collect();
        if own.name == implicit::CONSTRUCT {
            let untold = callee.bindings.iter().filter(|(_, arg)| arg.has_unknown());
            free.extend(untold.map(|(param, _)| *param));
        }
        free
    }

    /// Bindings for `wanted`. The argument at `asking` wants to know them, so it can't be asked.
    fn bindings(&self, callee: &Callee, wanted: &Type, asking: Option<usize>) -> Bindings {
        let (program, invocation) = (self.program, &callee.invocation);
        let free = self.free(callee);
        if !invocation.type_args.is_empty() || !types::mentions(wanted, &free) {
            let told = program.bind(callee.function, &invocation.type_args);
            return told.and(callee.bindings.iter().cloned());
        }
        let mut seen: Seen = free.iter().map(|&param| (param, Type::default())).collect();
        let pairs = invocation.args.iter().zip(&callee.declared).enumerate();
        for (position, (arg, declared)) in pairs {
            let waits =
                asking.is_some_and(|at| position == at || (arg.contextual && position > at));
            if !waits && types::mentions(declared, &free) {
                self.infer(declared, &program.eval(self.file, arg.value), &mut seen, 0);
            }
        }
        // A bare type parameter isn't worth the risk of asking a call that is being resolved.
        let is_wrapped = !matches!(wanted.values(), [Value::Param(_)]);
        if asking.is_some() || (self.dialect.erases() && is_wrapped) {
            self.infer_from_target(callee, &mut seen);
        }
        let settled = seen.into_iter().map(|(param, seen)| match seen.is_empty() {
            true => (param, Type::unknown()),
            false => (param, seen),
        });
        Bindings::from_iter(settled).and(callee.bindings.iter().cloned())
    }

    /// In `sort(comparing(p -> p.age))`, only the outer call says what `p` is.
    fn infer_from_target(&self, callee: &Callee, seen: &mut Seen) {
        let program = self.program;
        let target = notes(program, self.file).and_then(|notes| notes.targets.get(&self.call));
        let mut open = seen.clone();
        open.retain(|(_, seen)| seen.is_empty());
        let Some(&target) = target.filter(|_| !open.is_empty()) else {
            return;
        };
        let result = declared_type(program, callee.function);
        self.infer(&result, &program.eval(self.file, target), &mut open, 0);
        seen.retain(|(_, seen)| !seen.is_empty());
        let known = |value: &Value| match value {
            Value::Unknown => Type::default(),
            _ => value.clone().into(),
        };
        seen.extend(
            open.into_iter()
                .map(|(param, seen)| (param, seen.map(known))),
        );
    }

    fn infer(&self, declared: &Type, actual: &Type, seen: &mut Seen, depth: usize) {
        let [wanted] = declared.values() else { return };
        for value in actual.values() {
            if let Some((_, seen)) = (seen.iter_mut()).find(|(p, _)| *wanted == Value::Param(*p)) {
                seen.add(self.dialect.boxed(self.program, value));
            } else if let Some(pairs) = self.matched(wanted, value).filter(|_| depth < MAX_DEPTH) {
                for (declared, actual) in pairs {
                    self.infer(&declared, &actual, seen, depth + 1);
                }
            } else {
                let hidden = (seen.iter_mut()).filter(|(p, _)| types::mentions(declared, &[*p]));
                hidden.for_each(|(_, seen)| seen.add(Value::Unknown));
            }
        }
    }

    /// The parts of a declared type, each with the part of a value that it stands for.
    fn matched(&self, declared: &Value, actual: &Value) -> Option<Vec<(Type, Type)>> {
        let program = self.program;
        let (ours, theirs) = match (declared, actual) {
            (Value::Tuple(ours), Value::Tuple(theirs)) => (ours.to_vec(), theirs.to_vec()),
            (Value::Instance(..), Value::Function { .. }) => {
                let signature = self.dialect.functional(program, declared)?;
                let result = declared_type(program, signature.function);
                let given = referred_result(program, &actual.clone().into());
                (
                    vec![program.substitute(&result, &signature.bindings)],
                    vec![given],
                )
            }
            (Value::Instance(decl, bindings), _) => (
                program.type_args(*decl, bindings),
                types::arguments_as(program, actual, *decl)?,
            ),
            _ => return None,
        };
        Some(ours.into_iter().zip(theirs).collect())
    }
}
