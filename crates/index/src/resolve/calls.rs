//! Calls: what they return, and which parameter an argument goes to.

use super::generics::settled;
use super::*;
use crate::facts::{Argument, Call, CallId, Flags, Kind, implicit};

/// One function that a call may run.
#[derive(Clone, Debug)]
pub struct Signature {
    pub function: DeclRef,
    pub bindings: Bindings,
    /// Those that the call's arguments go to: without a receiver that is already bound.
    pub params: Vec<DeclRef>,
    /// The type of which it is a constructor.
    pub constructs: Option<DeclRef>,
}

impl Program<'_> {
    /// The functions that calling a value may run. `None` when some aren't known.
    pub fn signatures(&self, callee: &Value, file: FileId) -> Option<Vec<Signature>> {
        let functions = |of: Type| -> Option<Vec<Signature>> {
            let each = of.values().iter().map(|value| self.signature(value));
            each.collect()
        };
        let member = |name| self.implied_member(&callee.clone().into(), name, file);
        match callee {
            Value::Function { .. } => functions(callee.clone().into()),
            Value::Type(decl) => {
                let own = Value::Instance(*decl, self.own_bindings(*decl));
                let mut signatures =
                    functions(self.implied_member(&own.into(), implicit::CONSTRUCT, file))?;
                signatures
                    .iter_mut()
                    .for_each(|one| one.constructs = Some(*decl));
                Some(signatures)
            }
            Value::Instance(..) | Value::Param(_) => {
                functions(member(implicit::CALL)).or_else(|| functions(member(implicit::CONSTRUCT)))
            }
            _ => None,
        }
    }

    fn signature(&self, value: &Value) -> Option<Signature> {
        let Value::Function {
            decl,
            bindings,
            unbound,
        } = value
        else {
            return None;
        };
        let facts = self.decl(*decl);
        let passes_receiver = *unbound && !facts.is(Flags::STATIC);
        let params = facts.params.iter().map(|&id| decl.with(id));
        let params = params.filter(|&p| passes_receiver || !self.decl(p).is(Flags::RECEIVER));
        Some(Signature {
            function: *decl,
            bindings: bindings.clone(),
            params: params.collect(),
            constructs: None,
        })
    }

    /// The signatures of a call whose callee is `callee`, less those that its arguments rule out.
    fn applicable(&self, callee: &Type, file: FileId, call: &Call) -> (Vec<Signature>, bool) {
        let mut all = Vec::new();
        let mut is_known = !callee.is_empty();
        for value in callee.values() {
            match self.signatures(value, file) {
                Some(signatures) => all.extend(signatures),
                None => is_known = false,
            }
        }
        if all.len() > 1 && all.iter().any(|one| self.takes(one, call)) {
            all.retain(|one| self.takes(one, call));
        }
        (all, is_known)
    }

    /// Whether the number of a call's arguments suits a signature.
    pub fn takes(&self, signature: &Signature, call: &Call) -> bool {
        let params = || signature.params.iter().map(|&param| self.decl(param));
        let required = params()
            .filter(|p| !p.is(Flags::OPTIONAL | Flags::REST))
            .count();
        let has_room = call.args.len() <= params().count() || params().any(|p| p.is(Flags::REST));
        call.args.iter().any(|arg| arg.spread) || (required <= call.args.len() && has_room)
    }

    /// The parameter that the argument at `position` goes to.
    pub fn parameter_for(
        &self,
        signature: &Signature,
        call: &Call,
        position: usize,
    ) -> Option<DeclRef> {
        if let Some(keyword) = &call.args.get(position)?.keyword {
            return signature
                .params
                .iter()
                .copied()
                .find(|&p| self.decl(p).name == *keyword);
        }
        let after_spread = call.args[..=position].iter().any(|arg| arg.spread);
        self.parameter_at(signature, position)
            .filter(|&p| !after_spread || self.decl(p).is(Flags::REST))
    }

    fn parameter_at(&self, signature: &Signature, position: usize) -> Option<DeclRef> {
        let mut up_to = signature.params.iter().copied().take(position + 1);
        let rest = up_to.find(|&param| self.decl(param).is(Flags::REST));
        rest.or_else(|| signature.params.get(position).copied())
    }

    /// The type of one argument for `param`, before type parameters are bound.
    fn argument_type(&self, param: DeclRef) -> Type {
        let facts = self.decl(param);
        let declared = self.eval(param.file, facts.value);
        if facts.is(Flags::REST) {
            self.element(&declared, param.file)
        } else {
            declared
        }
    }

    /// The signature's bindings, with its own type parameters read off the chosen arguments.
    fn call_bindings(
        &self,
        signature: &Signature,
        file: FileId,
        call: &Call,
        counts: impl Fn(&Argument) -> bool,
    ) -> Bindings {
        let generic = signature.constructs.unwrap_or(signature.function);
        let mut inferred = self.free_parameters(generic);
        if inferred.is_empty() {
            return signature.bindings.clone();
        }
        for ((_, seen), &explicit) in inferred.iter_mut().zip(&call.type_args) {
            *seen = self.eval(file, explicit);
        }
        let arguments = call
            .args
            .iter()
            .enumerate()
            .filter(|_| call.type_args.is_empty());
        for (position, argument) in arguments.filter(|(_, argument)| counts(argument)) {
            if let Some(param) = self.parameter_for(signature, call, position) {
                let declared = self.substitute(&self.argument_type(param), &signature.bindings);
                let mut actual = self.eval(file, argument.value);
                if argument.spread {
                    actual = self.element(&actual, file);
                }
                self.infer(&declared, &actual, &mut inferred, 0);
            }
        }
        let own: Bindings = settled(inferred).collect();
        self.substitute_all(&signature.bindings, &own)
    }

    pub(super) fn call_result(&self, file: FileId, id: CallId) -> Type {
        let call = &self.facts(file)[id];
        let language = self.language(file);
        let callee = self.eval(file, call.callee);
        let mut result = Type::default();
        let mut functions = Type::default();
        for value in callee.values() {
            match language.call(self, value, file, id) {
                Some(own) => result.join(own),
                None => functions.add(value.clone()),
            }
        }
        if !functions.is_empty() || callee.is_empty() {
            result.join(self.common_call(&functions, file, id));
        }
        result
    }

    pub fn common_call(&self, callee: &Type, file: FileId, id: CallId) -> Type {
        let call = &self.facts(file)[id];
        let mut result = Type::default();
        let mut functions = Type::default();
        for value in callee.values() {
            match value {
                // A namespace or an interface can share its name with what is really called.
                Value::Type(decl)
                    if matches!(self.decl(*decl).kind, Kind::Namespace | Kind::Interface)
                        && callee.values().len() > 1 => {}
                Value::Type(decl) => result.join(self.construct(*decl, file, call)),
                Value::Outside(_) if call.constructs => {
                    let args = call
                        .type_args
                        .iter()
                        .chain(call.args.iter().map(|arg| &arg.value));
                    let args: Vec<_> = args.map(|&arg| self.eval(file, arg)).collect();
                    result.join(self.instantiate(&value.clone().into(), &args));
                }
                other => functions.add(other.clone()),
            }
        }
        if functions.is_empty() && !result.is_empty() {
            return result;
        }
        let (signatures, is_known) = self.applicable(&functions, file, call);
        for signature in signatures {
            let declared = self.eval(signature.function.file, self.decl(signature.function).value);
            let bindings = self.call_bindings(&signature, file, call, |_| true);
            result.join(self.substitute(&declared, &bindings));
        }
        if !is_known {
            result.add(Value::Unknown);
        }
        result
    }

    fn construct(&self, decl: DeclRef, file: FileId, call: &Call) -> Type {
        let callee = Type::from(Value::Type(decl));
        let mut args: Vec<_> = call
            .type_args
            .iter()
            .map(|&arg| self.eval(file, arg))
            .collect();
        if args.is_empty()
            && !self.decl(decl).type_params.is_empty()
            && let [signature] = &self.applicable(&callee, file, call).0[..]
        {
            args = self.type_args(decl, &self.call_bindings(signature, file, call, |_| true));
        }
        self.instantiate(&callee, &args)
    }

    /// The type that a call expects of one argument.
    pub fn expected_argument(&self, file: FileId, id: CallId, position: u32) -> Type {
        let call = &self.facts(file)[id];
        let (signatures, is_known) = self.applicable(&self.eval(file, call.callee), file, call);
        let mut expected = if is_known {
            Type::default()
        } else {
            Type::unknown()
        };
        for signature in signatures {
            // A lambda or a literal would otherwise be asked for the type that it is asking for.
            let bindings = self.call_bindings(&signature, file, call, |arg| !arg.contextual);
            let bindings = self.with_bounds(&signature, &bindings);
            expected.join(
                match self.parameter_for(&signature, call, position as usize) {
                    Some(param) => self.substitute(&self.argument_type(param), &bindings),
                    None => Type::unknown(),
                },
            );
        }
        expected
    }

    /// What a call requires of an argument whose parameter is a bare type parameter.
    pub fn required_bound(&self, file: FileId, id: CallId, position: u32) -> Type {
        let call = &self.facts(file)[id];
        let (signatures, _) = self.applicable(&self.eval(file, call.callee), file, call);
        let params = signatures
            .iter()
            .filter_map(|signature| self.parameter_for(signature, call, position as usize));
        params
            .map(|param| self.argument_type(param))
            .collect::<Type>()
            .map(|value| match value {
                Value::Param(decl) if self.decl(*decl).kind == Kind::TypeParameter => {
                    self.bound(*decl)
                }
                _ => Type::default(),
            })
    }

    /// Adds its bound to each of the signature's type parameters that the arguments left unknown.
    fn with_bounds(&self, signature: &Signature, bindings: &Bindings) -> Bindings {
        let own = self.free_parameters(signature.function);
        let bounded = |(param, seen): &(DeclRef, Type)| {
            let mut seen = seen.clone();
            if seen.has_unknown() && own.iter().any(|(free, _)| free == param) {
                seen.join(self.substitute(&self.bound(*param), bindings));
            }
            (*param, seen)
        };
        bindings.iter().map(bounded).collect()
    }

    /// Applies `each` to the signatures among `of`, passing over alternatives that aren't functions.
    fn of_signatures(&self, of: &Type, file: FileId, each: impl Fn(&Signature) -> Type) -> Type {
        let one = |value: &Value| match self.signatures(value, file) {
            Some(signatures) => signatures
                .iter()
                .map(|signature| {
                    let unbound = self.bind(signature.function, &[]);
                    self.substitute(
                        &each(signature),
                        &signature.bindings.and(unbound.iter().cloned()),
                    )
                })
                .collect(),
            None if matches!(value, Value::Instance(..)) && of.values().len() > 1 => {
                Type::default()
            }
            None => Type::unknown(),
        };
        if of.is_empty() {
            Type::unknown()
        } else {
            of.map(one)
        }
    }

    pub fn parameter_type(&self, function: &Type, position: u32, file: FileId) -> Type {
        self.of_signatures(function, file, |signature| {
            let param = self.parameter_at(signature, position as usize);
            param.map_or_else(Type::unknown, |param| self.argument_type(param))
        })
    }

    pub fn declared_result(&self, function: &Type, file: FileId) -> Type {
        if let [Value::Type(_)] = function.values() {
            return self.instantiate(function, &[]);
        }
        self.of_signatures(function, file, |signature| {
            self.eval(signature.function.file, self.decl(signature.function).value)
        })
    }

    /// The parameter that a keyword argument names.
    pub fn keyword_parameter(&self, file: FileId, call: CallId, name: &str) -> Found {
        let mut found = Found::default();
        let callee = self.eval(file, self.facts(file)[call].callee);
        for value in callee.values() {
            let signatures = match (value, self.signatures(value, file)) {
                (Value::Outside(_), _) => {
                    found.outside = true;
                    continue;
                }
                (_, None) => return Found::doubtful(Doubt::Unresolved),
                (_, Some(signatures)) => signatures,
            };
            for signature in signatures {
                let is_it = |&param: &DeclRef| {
                    self.decl(param).name == name && self.decl(param).is(Flags::NAMED)
                };
                found.join(match signature.params.iter().copied().find(is_it) {
                    Some(param) => Found::of([param]),
                    None if !self.sources.in_repository(signature.function.file) => {
                        Found::outside(Type::unknown())
                    }
                    // It may be gathered, and passed on to anything.
                    None => Found::doubtful(Doubt::Unresolved),
                });
            }
        }
        if callee.is_empty() {
            Found::doubtful(Doubt::Unresolved)
        } else {
            found
        }
    }
}
