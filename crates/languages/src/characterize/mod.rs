//! Reads a function into the [`Callable`] that a characterization test is planned from.
//!
//! The facts give its names, its parameters and its owner. The file's shape gives the tokens of
//! annotations and literals. A language adds its [`Rules`] and its [`TestWriter`].

mod effects;
mod literals;
mod mutations;
pub mod tokens;

use std::rc::Rc;

use recut_index::facts::{Decl, Expr, Flags, Kind, ScopeKind, Space};
use recut_index::testing::{BY_HAND, Callable, Case, Owner, Parameter, TestWriter, Type, Value};
use recut_index::{DeclRef, Program, RefRef, Typing, paths};
use recut_model::{Refusal, Span, Status};

use crate::shape::{Class, Shape};
pub use effects::{Code, Harm, Leads};
pub use literals::{joined, literal, quoted};
pub use mutations::swapped;
use tokens::{code_of, constant, marked, node_at, nodes_in};

/// The kind of a name that is exported by an assignment.
pub const ASSIGNED: Kind = Kind::Other("export");
/// How many files are read for existing calls.
const MAX_CALLERS: usize = 40;
/// How many aliases are followed, of values and of types.
const MAX_HOPS: usize = 8;
const MAX_TYPE_HOPS: usize = 4;

/// Gives the input type of a part of an annotation.
pub type Inner<'a> = &'a dyn Fn(&Shape) -> Option<Type>;

/// Where a language differs in how a function is read.
pub trait Rules {
    fn names(&self) -> Names;

    /// The type that a parameter or a field is declared with.
    fn annotation<'c>(&self, code: &'c Shape, decl: &Decl) -> Option<&'c Shape> {
        let rest = Span::new(decl.span.end, decl.extent.end);
        let mark = tokens::from(code, rest.start).first();
        let start = mark.filter(|it| it.label == "?").map(|it| it.span.end);
        marked(code, Span::new(start.unwrap_or(rest.start), rest.end), ":")
    }

    /// `None` for the name of an alias, and for a type that no input can be made up for.
    fn input_type(&self, node: &Shape, inner: Inner) -> Option<Type>;

    /// The input type of an alias of this one.
    fn aliased(&self, of: Type) -> Option<Type> {
        Some(of)
    }

    /// The type of all that a rest parameter takes.
    fn gathered(&self, declared: Type) -> Type {
        Type::list(declared)
    }

    /// The parameters that a call can be given. The error says why one that it needs can't be made up.
    fn parameters(&self, function: &Function, of: DeclRef) -> Result<Vec<Parameter>, String> {
        let all = function.declared_parameters(of);
        let usable = all.map_while(|it| match function.parameter(it) {
            Err(_) if function.program.decl(it).is(Flags::OPTIONAL | Flags::REST) => None,
            parameter => Some(parameter),
        });
        usable.collect()
    }

    /// The value of an argument, if it is a constant.
    fn argument(&self, node: &Shape, source: &str) -> Option<Value> {
        constant(node, source)
    }

    /// What `code` runs or loads without naming it.
    fn leads(&self, code: &Code) -> Result<Leads, Harm>;

    /// An outside name as the library descriptions spell it.
    fn described_as(&self, path: String) -> String {
        path
    }
}

/// The names that mean something to a language or to its standard library.
pub struct Names {
    /// The member that makes an instance.
    pub constructor: Option<&'static str>,
    /// Operators and functions that are easily mistaken for each other, beyond those of C.
    pub lookalikes: &'static [(&'static str, &'static str)],
    /// The functions and members that give a length.
    pub lengths: &'static [&'static str],
}

/// The function to pin.
pub struct Function<'p> {
    pub program: &'p Program<'p>,
    /// The declaration that names it.
    pub target: DeclRef,
    /// The one that holds its code, which differs where a variable is set to a function.
    pub definition: DeclRef,
    pub code: Rc<Shape>,
    pub name: String,
    pub owner: Option<Owner>,
    /// Those that make the owner's instance.
    pub built: Vec<Parameter>,
    /// The owner's declaration, if making an instance runs its code.
    pub class: Option<DeclRef>,
    pub rules: &'static dyn Rules,
}

/// The function, class or object that a variable, a property or an export is set to.
pub fn value_of(program: &Program, decl: DeclRef) -> DeclRef {
    let next = |&decl: &DeclRef| {
        let about = program.decl(decl);
        let is_alias = [Kind::Variable, Kind::Field, Kind::Import, ASSIGNED].contains(&about.kind);
        match program.facts(decl.file)[about.value] {
            Expr::Decl(id) if is_alias => Some(decl.with(id)),
            Expr::Ref(id) if is_alias => {
                let found = program.find(decl.with(id));
                let mut decls = found.decls.iter().map(|it| it.0);
                decls.rfind(|it| it.file == decl.file && is_value(program, *it))
            }
            _ => None,
        }
    };
    let hops = std::iter::successors(Some(decl), next);
    hops.take(MAX_HOPS).last().unwrap_or(decl)
}

pub fn is_value(program: &Program, decl: DeclRef) -> bool {
    program.decl(decl).space.contains(Space::VALUE)
}

/// The declaration itself, or the function that it is set to.
fn definition_of(program: &Program, decl: DeclRef) -> Option<DeclRef> {
    let value = match program.facts(decl.file)[program.decl(decl).value] {
        Expr::Decl(id) => decl.with(id),
        _ => decl,
    };
    let mut both = [decl, value].into_iter();
    both.find(|it| program.decl(*it).kind.is_function())
}

/// The declaration that names a function's code, and the one that holds it.
pub fn locate(program: &Program, mut target: DeclRef) -> Result<(DeclRef, DeclRef), Refusal> {
    // In `exports.a = b` the code is elsewhere.
    let value = value_of(program, target);
    if definition_of(program, target).is_none() && program.decl(value).kind.is_function() {
        target = value;
    }
    // Overload signatures come before the body.
    let mut merged = program.merged_with(target).into_iter();
    let target = merged.rfind(|it| it.file == target.file).unwrap_or(target);
    let (name, word) = (&program.decl(target).name, program.word(target));
    let reason = format!("`{name}` is a {word}, not a function");
    let refusal = Refusal::new(Status::NotSupported, reason, BY_HAND);
    Ok((target, definition_of(program, target).ok_or(refusal)?))
}

pub fn parsed(program: &Program, decl: DeclRef) -> Result<Rc<Shape>, Refusal> {
    let (reason, next) = ("this file has syntax errors", "Mend them, then try again.");
    code_of(program, decl.file).ok_or_else(|| program.blocked(decl.file, 0, reason, next))
}

impl<'p> Function<'p> {
    pub fn read(
        program: &'p Program,
        target: DeclRef,
        rules: &'static dyn Rules,
    ) -> Result<Self, Refusal> {
        let (target, definition) = locate(program, target)?;
        Ok(Self {
            code: parsed(program, target)?,
            name: program.decl(target).name.to_string(),
            owner: None,
            built: Vec::new(),
            class: None,
            program,
            target,
            definition,
            rules,
        })
    }

    pub fn node(&self) -> &Shape {
        node_at(&self.code, self.program.decl(self.definition).extent)
    }

    /// Whether its result is of the type with this name, as that of an `async` function is.
    pub fn returns(&self, name: &str) -> bool {
        let facts = self.program.facts(self.target.file);
        let Expr::Instance(of, _) = facts[facts[self.definition.id].value] else {
            return false;
        };
        matches!(facts[of], Expr::Prelude(it) if it == name)
            || facts.head(of).is_some_and(|it| facts[it].name == name)
    }

    pub fn decline(&self, why: impl std::fmt::Display) -> Refusal {
        let reason = format!("`{}` can't be called from a new test: {why}", self.name);
        let offset = self.program.decl(self.target).span.start;
        let place = (self.program).place(self.target.file, offset, "declared here");
        Refusal::new(Status::Blocked, reason, BY_HAND).at(place)
    }

    /// The declaration whose member it is, or `None` if it stands at the top of its file.
    pub fn holder(&self) -> Result<Option<DeclRef>, Refusal> {
        let program = self.program;
        match (program.owner(self.target), program.scope_kind(self.target)) {
            (None, ScopeKind::Module | ScopeKind::Members) => Ok(None),
            (holder, ScopeKind::Members) => Ok(holder),
            _ => Err(self.decline("it is local to another function")),
        }
    }

    /// Works out how to get at a method through its class.
    pub fn find_class(&mut self) -> Result<(), Refusal> {
        let (program, Some(holder)) = (self.program, self.holder()?) else {
            return Ok(());
        };
        if program.decl(holder).kind == Kind::Literal {
            let path = program.path(holder.file);
            return Err(self.decline(format!("{path} doesn't export its object")));
        }
        let is_plain = |it: &DeclRef| {
            program.owner(*it).is_none()
                && program.sources.in_repository(it.file)
                && [Kind::Class, Kind::Enum, Kind::TypeAlias].contains(&program.decl(*it).kind)
        };
        let Some(class) = program.owner_types(self.target).into_iter().find(is_plain) else {
            return Err(self.decline(format!("it is a member of a {}", program.word(holder))));
        };
        let name = program.decl(class).name.to_string();
        let needs_instance = !program.decl(self.target).is(Flags::STATIC);
        let is_constructor = |it: &DeclRef| {
            needs_instance && Some(&*program.decl(*it).name) == self.rules.names().constructor
        };
        if is_constructor(&self.target) {
            return Err(self.decline("it is a constructor; characterize a method"));
        }
        let constructor = program.members(class).into_iter().rfind(is_constructor);
        if let Some(constructor) = constructor {
            let built = self.rules.parameters(self, constructor);
            self.built =
                built.map_err(|why| self.decline(format!("it needs a {name}, and {why}")))?;
        }
        self.owner = Some(Owner {
            name,
            needs_instance,
        });
        self.class = Some(class);
        Ok(())
    }

    pub fn declared_parameters(&self, of: DeclRef) -> impl Iterator<Item = DeclRef> {
        let params = self.program.decl(of).params.iter();
        let all = params.map(move |&it| of.with(it));
        all.filter(|&it| !self.program.decl(it).is(Flags::RECEIVER))
    }

    /// A parameter or a field as something to make inputs up for.
    pub fn parameter(&self, decl: DeclRef) -> Result<Parameter, String> {
        let (about, source) = (self.program.decl(decl), &self.program.file(decl.file).text);
        let unknown = format!("no input can be made up for `{}`", about.extent.of(source));
        let code = code_of(self.program, decl.file).ok_or(&unknown)?;
        let annotation = self.rules.annotation(&code, about);
        let default = marked(&code, Span::new(about.span.end, about.extent.end), "=");
        let of = match (annotation, default.and_then(|it| constant(it, source))) {
            (Some(annotation), _) => self.input_type(annotation, 0).ok_or(unknown)?,
            // It is a pattern.
            _ if about.name.is_empty() => return Err(unknown),
            (_, Some(Value::Bool(_))) => Type::Bool,
            (_, Some(Value::Integer(_))) => Type::INTEGER,
            (_, Some(Value::Float(_))) => Type::Float,
            (_, Some(Value::Text(_))) => Type::Text,
            _ => Type::Any,
        };
        let is_rest = about.is(Flags::REST);
        Ok(Parameter {
            name: about.name.to_string(),
            written: tokens::written(annotation.into_iter().flat_map(Shape::tokens)),
            of: if is_rest { self.rules.gathered(of) } else { of },
            is_optional: is_rest || about.is(Flags::OPTIONAL),
            by_keyword: false,
            is_rest,
        })
    }

    fn input_type(&self, node: &Shape, hops: usize) -> Option<Type> {
        let (program, file) = (self.program, self.target.file);
        let known = self.rules.input_type(node, &|it| self.input_type(it, hops));
        if known.is_some() || node.class != Class::Name || hops == MAX_TYPE_HOPS {
            return known;
        }
        let (language, name) = (program.language(file), &*node.label);
        // A type variable is named by one capital, and only a compiler would hold it to a bound.
        if language.typing() == Typing::Dynamic && crate::pattern!(r"^_?[A-Z]$").is_match(name) {
            return Some(Type::Any);
        }
        let is_alias = |it: &DeclRef| {
            paths::folder(program.path(it.file)) == paths::folder(program.path(file))
                && matches!(program.decl(*it).kind, Kind::TypeAlias | Kind::Shape)
        };
        let declared = program.declarations_of(language, name);
        let alias = declared.into_iter().find(is_alias)?;
        let code = code_of(program, alias.file)?;
        let definition = *tokens::operands(node_at(&code, program.decl(alias).extent)).last()?;
        self.rules.aliased(self.input_type(definition, hops + 1)?)
    }

    /// Refuses unless all the code that it reaches only computes. `writer` may give a reason to decline.
    pub fn finish(
        self,
        writer: Result<impl TestWriter + 'static, String>,
    ) -> Result<Callable, Refusal> {
        let (program, target) = (self.program, self.target);
        let reached = effects::require_pure(&self)?;
        let own = self.rules.parameters(&self, self.definition);
        let own = own.map_err(|why| self.decline(why))?;
        let parameters = [&self.built[..], &own].concat();
        let read = |node: &Shape, source: &str| self.rules.argument(node, source);
        Ok(Callable {
            writer: Box::new(writer.map_err(|why| self.decline(why))?),
            path: program.path(target.file).to_owned(),
            constants: constants(program, &reached),
            calls: existing_calls(program, target, &parameters, self.built.len(), read),
            mutations: mutations::of(&self, &own),
            name: self.name,
            owner: self.owner,
            first_own: self.built.len(),
            parameters,
        })
    }
}

/// The numbers and the plain strings in these declarations.
pub fn constants(program: &Program, reached: &[DeclRef]) -> Vec<Value> {
    let is_plain = |value: &Value| match value {
        Value::Text(it) => it.len() < 2 || !it.contains(['$', '{', '%']),
        other => matches!(other, Value::Integer(0..) | Value::Float(0.0..)),
    };
    let of = |&decl: &DeclRef| {
        let (code, source) = (code_of(program, decl.file)?, &program.file(decl.file).text);
        let nodes = nodes_in(&code, program.decl(decl).extent);
        Some(Vec::from_iter(nodes.filter_map(|it| constant(it, source))))
    };
    let all = reached.iter().filter_map(of).flatten();
    all.filter(is_plain).collect()
}

/// The arguments that `read` knows the value of. `first` is the position of the function's own first parameter.
pub fn existing_calls(
    program: &Program,
    target: DeclRef,
    parameters: &[Parameter],
    first: usize,
    read: impl Fn(&Shape, &str) -> Option<Value>,
) -> Vec<Case> {
    let name = &program.decl(target).name;
    let files = (!name.is_empty()).then(|| program.files_with(program.language(target.file), name));
    let mut cases = Vec::new();
    for &file in files.iter().flat_map(|it| it.iter()).take(MAX_CALLERS) {
        let (facts, source) = (program.facts(file), &program.file(file).text);
        for id in facts.ref_ids().filter(|&id| facts[id].name == *name) {
            let meaning = program.meaning(RefRef::new(file, id));
            let call = facts[id].call.filter(|_| meaning.decls.contains(&target));
            let Some((call, code)) = call.zip(code_of(program, file)) else {
                continue;
            };
            let mut case = vec![None; parameters.len()];
            for (at, argument) in facts[call].args.iter().enumerate() {
                let node = match &node_at(&code, argument.span).children[..] {
                    [_, sign, value] if sign.label == "=" => value,
                    _ => node_at(&code, argument.span),
                };
                let named = |name| parameters.iter().rposition(|it| it.name == name);
                let at = (argument.keyword.as_deref()).map_or(Some(first + at), named);
                if let Some(slot) = at.and_then(|at| case.get_mut(at)) {
                    *slot = read(node, source);
                }
            }
            cases.push(case);
        }
    }
    cases
}

// What the languages' input types share.

/// The parts of a union that inputs can be made up for, if there are any.
pub fn union<'c>(parts: impl IntoIterator<Item = &'c Shape>, inner: Inner) -> Option<Type> {
    let known: Vec<_> = parts.into_iter().filter_map(inner).collect();
    (!known.is_empty()).then_some(Type::Union(known))
}

/// The type that admits only the string that a token is.
pub fn exactly(token: &Shape) -> Option<Type> {
    let text = token.label.strip_prefix('"')?.strip_suffix('"')?;
    Some(Type::Exactly(text.to_owned()))
}

/// An integer type, by the end of its name. Wider ones get the inputs of 32 bits.
pub fn integer(is_signed: bool, bits: &str) -> Option<Type> {
    let limit = match (bits, is_signed) {
        ("8" | "16", _) => 1 << (bits.parse::<u8>().ok()? - u8::from(is_signed)),
        ("32" | "64" | "128" | "size" | "", _) => 1 << 31,
        _ => return None,
    };
    Some(Type::Integer(if is_signed { -limit } else { 0 }, limit - 1))
}

/// A list, or bytes if that is what it holds.
pub fn sequence(each: Type) -> Type {
    match each {
        Type::Integer(0, 255) => Type::Bytes,
        each => Type::list(each),
    }
}
