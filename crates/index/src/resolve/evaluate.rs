//! From an expression to the values that it may have.

use super::*;
use crate::facts::{Expr, Flags, Kind, implicit};

impl Program<'_> {
    pub fn eval(&self, file: FileId, expr: ExprId) -> Type {
        match expr {
            ExprId::UNKNOWN => Type::unknown(),
            ExprId::NOTHING => Type::default(),
            _ => {
                let evaluate = || {
                    let own = (self.assumed_string(file, expr))
                        .or_else(|| self.language(file).evaluate(self, file, expr));
                    own.unwrap_or_else(|| self.common_evaluate(file, expr))
                };
                self.exprs
                    .get(InFile::new(file, expr), evaluate)
                    .unwrap_or_else(Type::unknown)
            }
        }
    }

    pub fn common_evaluate(&self, file: FileId, expr: ExprId) -> Type {
        let eval = |expr: &ExprId| self.eval(file, *expr);
        match &self.facts(file)[expr] {
            Expr::Unknown | Expr::Custom(..) => Type::unknown(),
            Expr::Nothing => Type::default(),
            Expr::Ref(id) => self.type_of(&self.find(InFile::new(file, *id))),
            Expr::Decl(id) => self.type_of_decl(InFile::new(file, *id)),
            Expr::Prelude(name) => self.type_of(&self.common_global(Query::implied(name, file))),
            Expr::Module(import) => self.module(file, *import),
            Expr::Member(of, name) => self.implied_member(&eval(of), name, file),
            Expr::Instance(of, args) => {
                self.instantiate(&eval(of), &args.iter().map(eval).collect::<Vec<_>>())
            }
            Expr::This(id) => self.this(InFile::new(file, *id)),
            Expr::Super(id) => Value::Super(InFile::new(file, *id)).into(),
            Expr::Call(call) => self.call_result(file, *call),
            Expr::Expected(call, position) => self.expected_argument(file, *call, *position),
            Expr::Parameter(of, position) => self.parameter_type(&eval(of), *position, file),
            Expr::Result(of) => self.declared_result(&eval(of), file),
            Expr::Union(parts) => parts.iter().map(eval).collect(),
            Expr::Tuple(parts) => Value::Tuple(parts.iter().map(eval).collect()).into(),
            Expr::Nth(of, position) => eval(of).map(|value| match value {
                Value::Tuple(parts) => parts
                    .get(*position as usize)
                    .cloned()
                    .unwrap_or_else(Type::unknown),
                other => self.element(&other.clone().into(), file),
            }),
            Expr::Element(of) => self.element(&eval(of), file),
        }
    }

    fn this(&self, decl: DeclRef) -> Type {
        let facts = self.decl(decl);
        match facts.kind {
            Kind::Extension => self.eval(decl.file, facts.value),
            _ => Value::Param(decl).into(),
        }
    }

    pub fn element(&self, collection: &Type, file: FileId) -> Type {
        collection.map(|value| match value {
            Value::Tuple(parts) => parts.iter().cloned().collect(),
            other => self.implied_member(&other.clone().into(), implicit::ELEMENT, file),
        })
    }

    /// The type of a member that isn't written, as seen from `file`.
    pub fn implied_member(&self, receiver: &Type, name: &str, file: FileId) -> Type {
        if receiver.is_empty() {
            return Type::default();
        }
        self.type_of(&self.member(receiver, Query::implied(name, file)))
    }

    /// The values of whatever a lookup found.
    pub fn type_of(&self, found: &Found) -> Type {
        let mut union = found.values.clone();
        let flagged = |flag| found.declarations().any(|decl| self.decl(decl).is(flag));
        let has_signatures = found.decls.len() > 1 && flagged(Flags::IMPLEMENTATION);
        let has_declared_type = flagged(Flags::TYPED);
        for (decl, bindings) in &found.decls {
            let facts = self.decl(*decl);
            let is_variable = matches!(facts.kind, Kind::Variable | Kind::Field | Kind::Parameter);
            let only_assigned = has_declared_type && is_variable && !facts.is(Flags::TYPED);
            let same_place = |(other, _): &(DeclRef, Bindings)| {
                let other_facts = self.decl(*other);
                other.file == decl.file
                    && other_facts.scope == facts.scope
                    && other_facts.is(Flags::TYPED)
            };
            if (has_signatures && facts.is(Flags::IMPLEMENTATION))
                || (only_assigned && found.decls.iter().any(same_place))
            {
                continue;
            }
            if facts.kind.is_function() {
                union.add(Value::Function {
                    decl: *decl,
                    bindings: bindings.clone(),
                    unbound: found.unbound,
                });
            } else {
                union.join(self.substitute(&self.type_of_decl(*decl), bindings));
            }
        }
        if !found.exists() || found.doubt == Some(Doubt::Unresolved) {
            union.add(Value::Unknown);
        }
        union
    }

    /// The value that a declaration's name has.
    pub fn type_of_decl(&self, decl: DeclRef) -> Type {
        match self.decl(decl).kind {
            Kind::Function | Kind::Method => Type::from(Value::Function {
                decl,
                bindings: Bindings::default(),
                unbound: false,
            }),
            Kind::Literal => Value::Instance(decl, Bindings::default()).into(),
            Kind::Namespace | Kind::TypeAlias | Kind::TypeParameter => Value::Type(decl).into(),
            kind if kind.is_type() => Value::Type(decl).into(),
            _ => self
                .variables
                .get(decl, || self.variable(decl))
                .unwrap_or_else(Type::unknown),
        }
    }

    fn variable(&self, decl: DeclRef) -> Type {
        let (facts, own) = (self.facts(decl.file), self.decl(decl));
        let assumed = (self.assumed_parameter(decl)).or_else(|| self.overridden_parameter(decl));
        let mut union = assumed.unwrap_or_else(|| self.eval(decl.file, own.value));
        if own.is(Flags::TYPED) {
            return union;
        }
        for &(target, value) in &facts.assignments {
            let assigns_it = || {
                self.find(decl.with(target))
                    .decls
                    .iter()
                    .any(|(d, _)| *d == decl)
            };
            if facts[target].name == own.name && assigns_it() {
                union.join(self.eval(decl.file, value));
            }
        }
        union
    }

    /// An override is called in place of its base's method, so it is given what that declares.
    fn overridden_parameter(&self, param: DeclRef) -> Option<Type> {
        let own = self.decl(param);
        let is_untyped = own.kind == Kind::Parameter && own.value == ExprId::UNKNOWN;
        (is_untyped && !own.is(Flags::TYPED | Flags::REST | Flags::RECEIVER)).then_some(())?;
        let function = self.owner(param)?;
        let method = self.decl(function);
        let constructors = self.linker(param.file)?.conventions().constructors;
        let is_plain =
            |it: &Decl| it.kind == Kind::Method && !it.is(Flags::DECORATED | Flags::STATIC);
        (is_plain(method) && !constructors.contains(&method.name.as_str())).then_some(())?;
        let position = method.params.iter().position(|&it| it == param.id)?;
        let query = Query::implied(&method.name, param.file);
        let ancestry = self.ancestry(self.owner(function)?);
        let mut inherited = ancestry
            .types
            .iter()
            .skip(1)
            .map(|it| self.members_named(it.decl, query));
        let [base] = inherited.find(|it| !it.is_empty())?[..] else {
            return None;
        };
        let twin = base.with(*self.decl(base).params.get(position)?);
        let is_declared = self.decl(twin).is(Flags::TYPED) && !self.decl(twin).is(Flags::REST);
        let is_same =
            is_plain(self.decl(base)) && self.decl(base).params.len() == method.params.len();
        let declared = (is_declared && is_same).then(|| self.type_of_decl(twin))?;
        let is_class = |it: &Value| matches!(it, Value::Instance(of, _) if self.sources.in_repository(of.file));
        declared.values().iter().all(is_class).then_some(declared)
    }

    /// What is known of an instance of a type parameter.
    pub fn bound(&self, param: DeclRef) -> Type {
        let resolve = || {
            self.eval(param.file, self.decl(param).value)
                .map(|value| match value {
                    Value::Param(outer) if !self.decl(*outer).kind.is_type() => self.bound(*outer),
                    other => other.clone().into(),
                })
        };
        self.variables
            .get(param, resolve)
            .unwrap_or_else(Type::unknown)
    }

    /// The instances of the types among `of`.
    pub fn instantiate(&self, of: &Type, args: &[Type]) -> Type {
        // A name may be both a type and a value, and then the type is meant.
        let is_namespace = |decl: &DeclRef| self.decl(*decl).kind == Kind::Namespace;
        let names_type = |value: &Value| matches!(value, Value::Type(decl) if !is_namespace(decl));
        let has_type = of.any(names_type);
        of.map(|value| match value {
            Value::Type(decl) if names_type(value) => self.instantiate_decl(*decl, args),
            Value::Outside(outside) => {
                let wraps = args.iter().any(|arg| self.mentions_repository(arg));
                let kind = if wraps {
                    OutsideKind::Proxy
                } else {
                    OutsideKind::Instance
                };
                Type::outside(kind, &outside.name)
            }
            Value::Unknown => Type::unknown(),
            _ if has_type => Type::default(),
            Value::Param(_) => value.clone().into(),
            _ => Type::unknown(),
        })
    }

    fn instantiate_decl(&self, decl: DeclRef, args: &[Type]) -> Type {
        let facts = self.decl(decl);
        match facts.kind {
            Kind::TypeParameter => Value::Param(decl).into(),
            Kind::TypeAlias => {
                self.substitute(&self.eval(decl.file, facts.value), &self.bind(decl, args))
            }
            _ => Value::Instance(decl, self.bind(decl, args)).into(),
        }
    }

    /// Whether a type is, holds or may hold one that the repository declares.
    pub fn mentions_repository(&self, of: &Type) -> bool {
        of.any(|value| match value {
            Value::Outside(outside) => outside.kind == OutsideKind::Proxy,
            Value::Instance(decl, bindings) => {
                self.sources.in_repository(decl.file)
                    || bindings
                        .iter()
                        .any(|(_, arg)| self.mentions_repository(arg))
            }
            Value::Tuple(parts) => parts.iter().any(|part| self.mentions_repository(part)),
            _ => true,
        })
    }
}
