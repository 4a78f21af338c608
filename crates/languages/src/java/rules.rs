//! Java's conversions, access and overriding.

use recut_index::facts::{Flags, Kind, implicit};
use recut_index::{DeclRef, Meaning, Program, Query, Signature, Type, Value};

use super::{Java, PRIMITIVES, names};
use crate::overloads::choice::{self, Form, Phase};
use crate::overloads::types::{self, Fit};
use crate::overloads::{
    ABSTRACT, ARRAY, Dialect, PROTECTED, container, enclosing_types, families, params,
};

/// In the order of [`PRIMITIVES`].
const BOXES: [&str; 8] = [
    "Byte",
    "Short",
    "Integer",
    "Long",
    "Float",
    "Double",
    "Character",
    "Boolean",
];

pub fn primitive(program: &Program, value: &Value) -> Option<&'static str> {
    let name = types::builtin_name(program, value)?;
    PRIMITIVES.into_iter().find(|&known| known == name)
}

pub fn unboxed(program: &Program, value: &Value) -> Option<&'static str> {
    let name = types::builtin_name(program, value)?;
    let position = BOXES.iter().position(|&known| known == name);
    position
        .map(|at| PRIMITIVES[at])
        .or(primitive(program, value))
}

pub fn widens(from: &str, to: &str) -> bool {
    let rank = |name| PRIMITIVES[..6].iter().position(|&known| known == name);
    let least = if from == "char" {
        rank("int")
    } else {
        rank(from)
    };
    from == to || (least.is_some() && least <= rank(to))
}

fn subtype(program: &Program, value: &Value, of: &Value) -> Fit {
    types::subtype(program, value, of, &|generic, given, wanted| {
        let is_array = program.decl(generic).name == ARRAY;
        let has_primitive = |of: &Type| of.any(|v| primitive(program, v).is_some());
        if types::same(program, given, wanted, false) {
            Fit::Yes
        } else if given.has_unknown() && is_array {
            Fit::Maybe
        } else if has_primitive(given) || has_primitive(wanted) {
            Fit::No
        } else if wanted.has_unknown() || given.has_unknown() {
            Fit::Yes
        } else {
            let narrows = |a, b| choice::fit(&Java, program, a, b, Phase::Strict);
            // Either may have been a wildcard's bound.
            let either = || narrows(given, wanted).max(narrows(wanted, given));
            match is_array {
                true => narrows(given, wanted),
                false => either().min(Fit::Maybe),
            }
        }
    })
}

/// The one method that a lambda of an interface implements.
struct SoleMethod(Option<(DeclRef, DeclRef)>);

fn sole_method(program: &Program, interface: DeclRef) -> SoleMethod {
    let mut concrete: Vec<DeclRef> = Vec::new();
    for ancestor in &program.ancestry(interface).types {
        for member in program.members(ancestor.decl) {
            let own = program.decl(member);
            let is_done = |&other: &DeclRef| {
                program.decl(other).name == own.name
                    && families::same_signature(&Java, program, other, member, interface)
            };
            let is_objects = matches!(
                (own.name.as_str(), own.params.len()),
                ("equals", 1) | ("hashCode" | "toString", 0)
            );
            if own.is(ABSTRACT) && !is_objects && !concrete.iter().any(is_done) {
                return SoleMethod(Some((ancestor.decl, member)));
            }
            concrete.push(member);
        }
    }
    SoleMethod(None)
}

impl Dialect for Java {
    fn phases(&self) -> &'static [Phase] {
        &[Phase::Strict, Phase::Loose, Phase::Expanded]
    }

    fn fit(&self, program: &Program, argument: Option<&Value>, param: &Value, phase: Phase) -> Fit {
        let wanted = primitive(program, param);
        let Some(argument) = argument else {
            return Fit::of(wanted.is_none());
        };
        let boxes = phase != Phase::Strict;
        match (argument, primitive(program, argument), wanted) {
            (Value::Function { .. }, ..) => match param {
                Value::Instance(decl, _) => Fit::of(types::is_interface(program, *decl)),
                _ => Fit::Maybe,
            },
            (Value::Unknown, ..) => Fit::Maybe,
            (Value::Outside(outside), ..) if outside.name.is_empty() => {
                subtype(program, argument, param).min(Fit::Maybe)
            }
            (_, Some(from), Some(to)) => Fit::of(widens(from, to)),
            (_, Some(_), None) if boxes => subtype(program, &self.boxed(program, argument), param),
            (Value::Param(_), None, Some(_)) if boxes => Fit::Maybe,
            (_, None, Some(to)) if boxes => {
                Fit::of(unboxed(program, argument).is_some_and(|from| widens(from, to)))
            }
            (_, None, None) => subtype(program, argument, param),
            _ => Fit::No,
        }
    }

    fn beats(&self, program: &Program, one: &Form, other: &Form, _: &[Type]) -> bool {
        let types = |form: &Form| {
            let mut types = form.types.clone();
            // Variadic parameters are compared even when nothing is passed for them.
            let rest = params(program, form.function)
                .pop()
                .filter(|_| form.is_expanded);
            let rest = rest.map(|rest| crate::overloads::declared_type(program, rest));
            types.extend(rest.map(|rest| types::element(program, &rest)));
            types
        };
        let narrows = |ours: &[Type], theirs: &[Type]| {
            let mut pairs = ours.iter().zip(theirs);
            pairs.all(|(a, b)| choice::fit(self, program, a, b, Phase::Strict) == Fit::Yes)
        };
        let (ours, theirs) = (types(one), types(other));
        narrows(&ours, &theirs) && !narrows(&theirs, &ours)
    }

    fn functional(&self, program: &Program, of: &Value) -> Option<Signature> {
        let Value::Instance(interface, _) = of else {
            return None;
        };
        types::is_interface(program, *interface).then_some(())?;
        let key = format!("{interface:?}");
        let (owner, function) = program.memo(&key, || sole_method(program, *interface))?.0?;
        Some(Signature {
            function,
            bindings: program.bind(owner, &types::arguments_as(program, of, owner)?),
            params: params(program, function),
            constructs: None,
        })
    }

    fn boxed(&self, program: &Program, value: &Value) -> Value {
        let position = |name| PRIMITIVES.iter().position(|&known| known == name);
        let name = primitive(program, value).and_then(|name| BOXES.get(position(name)?));
        let boxed = name.and_then(|name| names::builtin(program, name).values().first().cloned());
        boxed.unwrap_or_else(|| value.clone())
    }

    fn sees(&self, program: &Program, member: DeclRef, through: DeclRef, query: Query) -> bool {
        let own = program.decl(member);
        let Some(owner) = program.owner_type(member) else {
            return true;
        };
        let is_interface_static = own.kind == Kind::Method
            && own.is(Flags::STATIC)
            && types::is_interface(program, owner);
        if owner != through && (own.is(Flags::PRIVATE) || is_interface_static) {
            return false;
        }
        if own.is(Flags::EXPORTED) || query.reference.is_none() {
            return true;
        }
        let around = enclosing_types(program, query);
        if own.is(Flags::PRIVATE) {
            return member.file == query.file;
        }
        let is_heir = |&heir: &DeclRef| types::inherits(program, heir, owner);
        names::package(program, member.file) == names::package(program, query.file)
            || (own.is(PROTECTED)
                && (own.name == implicit::CONSTRUCT || around.iter().any(is_heir)))
    }

    fn erases(&self) -> bool {
        true
    }
}

pub fn overrides(program: &Program, one: DeclRef, other: DeclRef) -> bool {
    let (ours, theirs) = (program.decl(one), program.decl(other));
    if one == other {
        return true;
    }
    if ours.kind != Kind::Method
        || theirs.kind != Kind::Method
        || ours.params.len() != theirs.params.len()
        || (ours.is(Flags::STATIC) && theirs.is(Flags::STATIC))
    {
        return false;
    }
    families::meeting_points(program, one, other)
        .into_iter()
        .any(|heir| {
            let is_inherited = |member: DeclRef| {
                let (own, owner) = (program.decl(member), program.owner_type(member));
                let is_near =
                    names::package(program, member.file) == names::package(program, heir.file);
                let is_interface_static =
                    own.is(Flags::STATIC) && owner.is_some_and(|o| types::is_interface(program, o));
                owner == Some(heir)
                    || ((own.is(Flags::EXPORTED | PROTECTED) || is_near)
                        && !own.is(Flags::PRIVATE)
                        && !is_interface_static)
            };
            is_inherited(one)
                && is_inherited(other)
                && families::same_signature(&Java, program, one, other, heir)
        })
}

pub fn related(program: &Program, decl: DeclRef) -> Meaning {
    let own = program.decl(decl);
    let owner = program.owner_type(decl);
    let mut meaning = families::related(program, decl, |other| match (own.kind, owner) {
        (Kind::Method, Some(owner)) => families::same_signature(&Java, program, decl, other, owner),
        _ => own.name != "_",
    });
    let mut forbidden = Vec::new();
    if own.kind.is_type() {
        let facts = program.facts(decl.file);
        let around = facts
            .scope_chain(own.scope)
            .filter_map(|id| facts[id].owner);
        let around = around.filter(|&id| facts[id].kind.is_type() && facts[id].name == own.name);
        forbidden.extend(around.map(|id| decl.with(id)));
    }
    if let Some(package) = container(program, decl) {
        let twins = names::in_package(program, package, &own.name)
            .decls
            .into_iter();
        let is_beside = |other: &DeclRef| names::are_built_together(program, decl.file, other.file);
        forbidden.extend(twins.map(|(other, _)| other).filter(is_beside));
    } else if own.name != "_" {
        let is_method = |function| program.decl(function).kind == Kind::Method;
        forbidden.extend(families::shadowed(program, decl, is_method));
    }
    meaning.join(families::meaning_of(program, forbidden));
    meaning
}
