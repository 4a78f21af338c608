//! C#'s implicit conversions, its better function, and its access rules.

use recut_index::facts::{Expr, ExprId, Flags, Kind};
use recut_index::{DeclRef, FileId, Program, Query, RefRef, Signature, Type, Value};

use super::{CSharp, names, namespaces, values};
use crate::overloads::choice::{self, Form, Phase};
use crate::overloads::types::{self, Fit};
use crate::overloads::{
    ARRAY, Dialect, PROTECTED, declared_type, enclosing_types, has_mark, params,
};

pub fn widens(from: &str, to: &str) -> bool {
    let next: &[&str] = match from {
        "SByte" => &["Int16"],
        "Byte" => &["Int16", "UInt16"],
        "Char" => &["UInt16"],
        "Int16" => &["Int32"],
        "UInt16" => &["Int32", "UInt32"],
        "Int32" => &["Int64", "IntPtr"],
        "UInt32" => &["Int64", "UInt64", "UIntPtr"],
        "Int64" | "UInt64" => &["Single", "Decimal"],
        "Single" => &["Double"],
        _ => &[],
    };
    from == to || next.iter().any(|wider| widens(wider, to))
}

fn subtype(program: &Program, value: &Value, of: &Value) -> Fit {
    types::subtype(program, value, of, &|generic, given, wanted| {
        let varies = types::is_interface(program, generic)
            || has_mark(program, generic, "delegate")
            || program.decl(generic).name == ARRAY;
        let is_struct = |of: &Type| of.any(|value| values::is_struct(program, value));
        let is_vague =
            |of: &Type| of.has_unknown() || *of == types::foreign() || of.values().len() != 1;
        if wanted.has_unknown() || types::same(program, given, wanted, false) {
            Fit::Yes
        } else if is_vague(given)
            || types::has_unknown_part(given)
            || types::has_unknown_part(wanted)
        {
            Fit::Maybe
        } else if !varies || is_struct(given) || is_struct(wanted) {
            Fit::No
        } else {
            let narrows = |a, b| choice::fit(&CSharp, program, a, b, Phase::Strict);
            let is_covariant = matches!(
                &*program.decl(generic).name,
                ARRAY | "IEnumerable" | "IReadOnlyList" | "IReadOnlyCollection"
            );
            match is_covariant {
                true => narrows(given, wanted),
                false => narrows(given, wanted)
                    .max(narrows(wanted, given))
                    .min(Fit::Maybe),
            }
        }
    })
}

/// Whether a conversion that isn't a subtype's may exist: a constant's, or an operator's.
fn may_convert(program: &Program, argument: &Value, param: &Value) -> bool {
    let declares = |value: &Value| match value {
        Value::Instance(decl, _) => {
            let ancestry = program.ancestry(*decl);
            ancestry
                .types
                .iter()
                .any(|one| has_mark(program, one.decl, "implicit"))
        }
        _ => false,
    };
    let is_enum =
        matches!(param, Value::Instance(decl, _) if program.decl(*decl).kind == Kind::Enum);
    let (from, to) = (
        types::builtin_name(program, argument),
        types::builtin_name(program, param),
    );
    let narrows = matches!(
        to,
        Some("Byte" | "SByte" | "Int16" | "UInt16" | "UInt32" | "UInt64")
    );
    declares(argument)
        || declares(param)
        || (from == Some("Int32") && (narrows || is_enum))
        || (from.is_some() && matches!(param, Value::Outside(_)))
}

/// The declaration that a method overrides in the end, which is where overload resolution sees it.
fn first_declarer(program: &Program, method: DeclRef) -> Option<DeclRef> {
    let owner = program.owner_type(method)?;
    if !program.decl(method).is(Flags::OVERRIDE) {
        return Some(owner);
    }
    let family = program.inherited_family(owner, method).decls.into_iter();
    let owners = family.filter_map(|(member, _)| program.owner_type(member));
    owners
        .rev()
        .find(|&owner| !types::is_interface(program, owner))
}

impl CSharp {
    /// Whether an argument's conversion to `ours` is at least as good as that to `theirs`.
    fn is_as_good(&self, program: &Program, argument: &Type, ours: &Type, theirs: &Type) -> bool {
        let same = |a, b| types::same(program, a, b, false);
        let name = |of: &Type| {
            of.values()
                .first()
                .and_then(|v| types::builtin_name(program, v))
        };
        let is_signed_choice = matches!(name(ours), Some("Int16" | "Int32" | "Int64"))
            && matches!(name(theirs), Some("UInt16" | "UInt32" | "UInt64"))
            && choice::fit(self, program, theirs, ours, Phase::Strict) != Fit::Yes
            && !matches!(name(argument), None | Some("Int32"));
        let converts = || choice::fit(self, program, ours, theirs, Phase::Only) == Fit::Yes;
        same(ours, theirs)
            || same(argument, ours)
            || (!same(argument, theirs) && (is_signed_choice || converts()))
    }
}

impl Dialect for CSharp {
    /// [`Phase::Strict`] leaves out numeric and user-defined conversions.
    fn fit(&self, program: &Program, argument: Option<&Value>, param: &Value, phase: Phase) -> Fit {
        let inner = values::argument_as(program, param, "Nullable");
        let Some(argument) = argument else {
            return match param {
                Value::Instance(..) => {
                    Fit::of(inner.is_some() || !values::is_struct(program, param))
                }
                _ => Fit::Maybe,
            };
        };
        let (from, to) = (
            types::builtin_name(program, argument),
            types::builtin_name(program, param),
        );
        match (
            types::unnamed(program, argument),
            types::unnamed(program, param),
            inner,
        ) {
            _ if from == Some("dynamic") || *argument == Value::Unknown => Fit::Maybe,
            _ if to == Some("dynamic") => Fit::Yes,
            (Value::Function { .. }, Value::Instance(..), _) => {
                let takes_any = matches!(to, Some("Object" | "Delegate" | "Expression"));
                Fit::of(takes_any || self.functional(program, param).is_some())
            }
            (Value::Tuple(given), Value::Tuple(wanted), _) => {
                let pairs = given.iter().zip(wanted.iter());
                let each = pairs.map(|(a, b)| choice::fit(self, program, a, b, phase));
                each.fold(Fit::of(given.len() == wanted.len()), Fit::min)
            }
            (.., Some(inner)) if phase != Phase::Strict => {
                let given = values::argument_as(program, argument, "Nullable");
                choice::fit(
                    self,
                    program,
                    &given.unwrap_or_else(|| argument.clone().into()),
                    &inner,
                    phase,
                )
            }
            _ if phase == Phase::Strict => subtype(program, argument, param),
            _ if from
                .zip(to)
                .is_some_and(|(from, to)| from != to && widens(from, to)) =>
            {
                Fit::Yes
            }
            _ => match subtype(program, argument, param) {
                Fit::No if may_convert(program, argument, param) => Fit::Maybe,
                fit => fit,
            },
        }
    }

    fn beats(&self, program: &Program, one: &Form, other: &Form, arguments: &[Type]) -> bool {
        let declarers =
            first_declarer(program, one.function).zip(first_declarer(program, other.function));
        match declarers.filter(|&(ours, theirs)| !types::is_one_type(program, ours, theirs)) {
            Some((ours, theirs)) if types::inherits(program, ours, theirs) => return true,
            Some((ours, theirs)) if types::inherits(program, theirs, ours) => return false,
            _ => {}
        }
        let is_generic = |form: &Form| !program.decl(form.function).type_params.is_empty();
        // An inferred type parameter is exactly the argument's type.
        let wanted = |form: &Form, at: usize| {
            let declared = declared_type(program, form.params[at]);
            let is_inferred = matches!(declared.values(), [Value::Param(param)] if program.owner(*param) == Some(form.function));
            if is_inferred {
                arguments[at].clone()
            } else {
                form.types[at].clone()
            }
        };
        let is_as_good = |a: &Form, b: &Form| {
            (0..arguments.len())
                .all(|at| self.is_as_good(program, &arguments[at], &wanted(a, at), &wanted(b, at)))
        };
        let rank = |form: &Form| {
            let omits = params(program, form.function).len() > arguments.len();
            (is_generic(form), form.is_expanded, omits)
        };
        is_as_good(one, other) && (!is_as_good(other, one) || rank(one) < rank(other))
    }

    fn argument_type(&self, program: &Program, file: FileId, expr: ExprId) -> Option<Type> {
        let Expr::Ref(id) = program.facts(file)[expr] else {
            return None;
        };
        let found = names::candidates(program, RefRef::new(file, id));
        let is_group = found.decls.len() > 1 && program.decl(found.decls[0].0).kind.is_function();
        is_group.then(|| program.type_of(&found))
    }

    fn functional(&self, program: &Program, of: &Value) -> Option<Signature> {
        let Value::Instance(decl, bindings) = of else {
            return None;
        };
        if types::builtin_name(program, of) == Some("Expression") {
            return self.functional(program, bindings.iter().next()?.1.values().first()?);
        }
        has_mark(program, *decl, "delegate").then_some(())?;
        let function = program
            .members_named(*decl, Query::implied("Invoke", decl.file))
            .pop()?;
        Some(Signature {
            function,
            bindings: bindings.clone(),
            params: params(program, function),
            constructs: None,
        })
    }

    fn sees(&self, program: &Program, member: DeclRef, _: DeclRef, query: Query) -> bool {
        let own = program.decl(member);
        let unit = namespaces::unit(program, member.file);
        if unit.is_some_and(|unit| unit.explicit.contains_key(&member.id)) {
            return false;
        }
        let is_open = !own.is(Flags::PRIVATE | PROTECTED) || has_mark(program, member, "internal");
        let Some(owner) = program
            .owner_type(member)
            .filter(|_| !is_open && query.reference.is_some())
        else {
            return true;
        };
        enclosing_types(program, query).into_iter().any(|around| {
            types::is_one_type(program, around, owner)
                || (own.is(PROTECTED) && types::inherits(program, around, owner))
        })
    }
}
