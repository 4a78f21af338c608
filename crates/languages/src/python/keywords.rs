//! Which parameter or field a keyword argument names.

use recut_index::facts::{CallId, Expr, Flags, Kind, RefKind};
use recut_index::{DeclRef, Doubt, Found, InFile, Program, Query, Type, Value};

use super::library;
use super::names::is_constructor;
use super::notes::{ASSIGNED, Notes, RECORD};

pub fn parameter(program: &Program, call: InFile<CallId>, name: &str) -> Found {
    let open = Vec::new();
    Search {
        program,
        name,
        open,
    }
    .call(call)
}

struct Search<'a> {
    program: &'a Program<'a>,
    name: &'a str,
    /// The functions whose `**kwargs` have been followed.
    open: Vec<DeclRef>,
}

fn unresolved() -> Found {
    Found::doubtful(Doubt::Unresolved)
}

impl Search<'_> {
    fn call(&mut self, call: InFile<CallId>) -> Found {
        let (program, facts) = (self.program, self.program.facts(call.file));
        let callee = facts[call.id].callee;
        let reference = facts.head(callee).map(|id| call.with(id));
        if let Some(own) = reference.map(|it| program.reference(it))
            && let (RefKind::Member(on), true) = (own.kind, is_constructor(&own.name))
        {
            return self.base_constructor(&program.eval(call.file, on), call);
        }
        // A class held in a variable, such as `cls`, may be any of its subclasses.
        let is_exact = matches!(facts[callee], Expr::Ref(_))
            && reference.is_some_and(|it| {
                let found = program.find(it);
                let is_held = |kind| matches!(kind, Kind::Parameter | Kind::Field);
                !found
                    .declarations()
                    .any(|decl| is_held(program.decl(decl).kind))
            });
        let is_builtin = |it| {
            let meaning = program.meaning(it);
            meaning.outside && meaning.doubt.is_none() && meaning.decls.is_empty()
        };
        let callees = program.eval(call.file, callee);
        if callees.values() == [Value::Unknown] && reference.is_some_and(is_builtin) {
            return self.outside(call);
        }
        let mut found = if callees.is_empty() {
            unresolved()
        } else {
            Found::default()
        };
        for value in callees.values() {
            found.join(self.callee(value, call));
            if let (Value::Type(class), false) = (value, is_exact)
                && program.sources.in_repository(class.file)
            {
                for &subclass in program.subtypes(*class).iter() {
                    let own = self.constructor(subclass, 0, call);
                    found.decls.extend(own.decls);
                }
            }
        }
        found
    }

    fn callee(&mut self, callee: &Value, call: InFile<CallId>) -> Found {
        match callee {
            Value::Outside(_) => self.outside(call),
            Value::Type(class) if self.program.decl(*class).kind.is_type() => {
                self.constructor(*class, 0, call)
            }
            _ => {
                let Some(signatures) = self.program.signatures(callee, call.file) else {
                    return unresolved();
                };
                let mut found = Found::default();
                for signature in signatures {
                    found.join(self.function(signature.function, call));
                }
                found
            }
        }
    }

    /// `super().__init__(...)` or `Base.__init__(self, ...)`.
    fn base_constructor(&mut self, receiver: &Type, call: InFile<CallId>) -> Found {
        match receiver.values() {
            [Value::Super(class)] => {
                let found = self.constructor(*class, 1, call);
                if found.exists() { found } else { unresolved() }
            }
            [value @ (Value::Type(_) | Value::Outside(_))] => self.callee(value, call),
            _ => unresolved(),
        }
    }

    /// A library that is handed a function may pass the keyword on to it.
    fn outside(&self, call: InFile<CallId>) -> Found {
        let program = self.program;
        let takes_it = |value: &Value| {
            let is_own = matches!(value, Value::Function { decl, .. } | Value::Type(decl)
                if program.sources.in_repository(decl.file));
            let signatures = is_own
                .then(|| program.signatures(value, call.file))
                .flatten();
            let mut params = signatures.iter().flatten().flat_map(|it| &it.params);
            params.any(|&param| program.decl(param).name == self.name)
        };
        let mut args = program.facts(call.file)[call.id].args.iter();
        match args.any(|arg| program.eval(call.file, arg.value).any(takes_it)) {
            true => unresolved(),
            false => Found::outside(Type::unknown()),
        }
    }

    fn constructor(&mut self, class: DeclRef, skip: usize, call: InFile<CallId>) -> Found {
        let program = self.program;
        let ancestry = program.ancestry(class);
        let ancestors: Vec<_> = ancestry.types.iter().skip(skip).map(|it| it.decl).collect();
        let named = |of, name| program.members_named(of, Query::implied(name, call.file));
        let mut fields: Vec<_> = ancestors
            .iter()
            .flat_map(|&it| named(it, self.name))
            .collect();
        fields.retain(|&it| program.decl(it).kind == Kind::Field && !program.decl(it).is(ASSIGNED));
        fields.retain(|it| program.sources.in_repository(it.file));
        for &ancestor in &ancestors {
            let own = [named(ancestor, "__init__"), named(ancestor, "__new__")].concat();
            let in_repository = program.sources.in_repository(ancestor.file);
            if in_repository && !own.is_empty() {
                let mut found = Found::default();
                own.into_iter()
                    .for_each(|it| found.join(self.function(it, call)));
                return found;
            }
            if program.decl(ancestor).is(RECORD) && !fields.is_empty() {
                return Found::of(fields);
            }
            if !in_repository && !own.is_empty() && program.decl(ancestor).name != "object" {
                return self.outside(call);
            }
        }
        // A decorator or a library's base may make a constructor from the fields.
        if !fields.is_empty() || !ancestry.unknown.is_empty() {
            return unresolved();
        }
        let has_library_base = library::has_opaque_base(program, class)
            || ancestors.iter().any(|&it| {
                !program.sources.in_repository(it.file) && program.decl(it).name != "object"
            });
        if has_library_base {
            self.outside(call)
        } else {
            unresolved()
        }
    }

    fn function(&mut self, function: DeclRef, call: InFile<CallId>) -> Found {
        let program = self.program;
        if !program.sources.in_repository(function.file) {
            return self.outside(call);
        }
        // Overload signatures may leave out what the function behind them takes.
        let mut merged = program.merged_with(function).into_iter();
        let implementation = merged.find(|&it| program.decl(it).is(Flags::IMPLEMENTATION));
        let function = implementation.unwrap_or(function);
        let params = program.decl(function).params.iter();
        let mut params = params.map(|&id| function.with(id));
        let is_it =
            |&it: &DeclRef| program.decl(it).name == self.name && program.decl(it).is(Flags::NAMED);
        if let Some(param) = params.find(is_it) {
            let mut found = Found::of([param]);
            found.doubt = self.wrapper_takes_it(function).then_some(Doubt::Unresolved);
            return found;
        }
        let gathered = Notes::of(program, function.file).gathered.get(&function.id);
        let Some(gathered) = gathered.filter(|it| it.other_uses <= 0) else {
            return unresolved();
        };
        let mut found = Found::default();
        if !self.open.contains(&function) {
            self.open.push(function);
            for &forward in &gathered.forwards {
                found.join(self.call(function.with(forward)));
            }
        }
        // An override may take what this method ignores.
        let is_read = gathered.keys.iter().any(|key| key == self.name);
        let is_open =
            program.owner_type(function).is_some() && !is_constructor(&program.decl(function).name);
        if is_open && !is_read && !found.exists() {
            found.doubt = Some(Doubt::Unresolved);
        }
        found
    }

    /// Whether a decorator has its own parameter of the name, which the keyword may go to instead.
    fn wrapper_takes_it(&self, function: DeclRef) -> bool {
        let program = self.program;
        let mut decorators = Notes::of(program, function.file).decorators_of(function.id);
        let has_it = |value: &Value| {
            let Value::Function { decl, .. } = value else {
                return false;
            };
            let facts = program.facts(decl.file);
            facts.named(self.name).iter().any(|&id| {
                facts[id].kind == Kind::Parameter
                    && facts[decl.id].extent.covers(facts[id].span)
                    && Some(facts[id].scope) != facts[decl.id].body
            })
        };
        decorators.any(|it| program.eval(function.file, it.callee).any(has_it))
    }
}
