//! Values that the repository doesn't build, used as a type that it declares by members alone.
//! Their members keep the names that their maker gave them.

use recut_model::Span;

use super::Classifier;
use crate::facts::{Argument, Call, CallId, Expr, ExprId, Flags, Kind, RefId, RefKind};
use crate::{DeclRef, FileId, Hit, RefRef, Risk, Type, Value};

/// How far a value is followed to its source, and a type into its parts.
const MAX_DEPTH: usize = 6;

impl Classifier<'_> {
    pub(super) fn foreign_values(&self, files: &[FileId]) -> Vec<Hit> {
        if !self
            .related
            .owners
            .iter()
            .any(|&it| self.is_only_a_shape(it))
        {
            return Vec::new();
        }
        let program = self.program;
        let mut places = Vec::new();
        for &file in files {
            let facts = program.facts(file);
            for flow in &facts.flows {
                if let Some(span) = self.foreign_part(file, flow.value)
                    && self.needs_target(&program.eval(file, flow.expected), 0)
                {
                    places.push((file, span));
                }
            }
            for (id, call) in (0..).map(CallId).zip(&facts.calls) {
                if self.is_asked_for_target(file, call) && self.is_foreign_result(file, id, 0) {
                    places.push((file, call.span));
                }
                for (position, argument) in (0..).zip(&call.args) {
                    if let Some(span) = self.foreign_part(file, argument.value)
                        && self.needs_target(&program.expected_argument(file, id, position), 0)
                    {
                        places.push((file, span));
                    }
                }
            }
        }
        places.sort();
        places.dedup();
        let reason = format!(
            "this value is made elsewhere, and is expected to have `{}`",
            self.name
        );
        let doubt = |(file, span)| Risk::new(file, span, "foreign_value", &reason).into_hit();
        places.into_iter().map(doubt).collect()
    }

    /// Whether a call says that its callee will supply the shape: to a callback, or for a key, a
    /// query or an address, as in `get<User>(url)`.
    fn is_asked_for_target(&self, file: FileId, call: &Call) -> bool {
        let program = self.program;
        let given = |argument: &Argument| program.eval(file, argument.value);
        let takes_it = |value: &Value| {
            let Value::Function { decl, .. } = value else {
                return false;
            };
            let mut params = program.decl(*decl).params.iter().map(|&id| decl.with(id));
            params.any(|it| {
                program.decl(it).is(Flags::TYPED) && self.needs_target(&program.type_of_decl(it), 0)
            })
        };
        let names_it = |&written: &ExprId| self.needs_target(&program.eval(file, written), 0);
        let fetches = !call.constructs && !call.args.is_empty();
        (fetches && call.type_args.iter().any(names_it) && !given(&call.args[0]).is_empty())
            || (call.args.iter()).any(|it| given(it).any(takes_it))
    }

    /// Whether it is a type that nothing constructs: an interface, a type literal, a protocol.
    fn is_only_a_shape(&self, of: DeclRef) -> bool {
        let own = self.program.decl(of);
        let may_be_built =
            own.kind == Kind::Class && self.language.is_type_checked(self.program.path(of.file));
        own.is(Flags::STRUCTURAL) && !may_be_built && self.program.sources.in_repository(of.file)
    }

    /// Whether a shape with the target is among these types, their elements or their shapes' fields.
    fn needs_target(&self, expected: &Type, depth: usize) -> bool {
        let program = self.program;
        let inside = |part: &Type| depth < MAX_DEPTH / 2 && self.needs_target(part, depth + 1);
        expected.any(|value| match value {
            Value::Tuple(parts) => parts.iter().any(inside),
            Value::Instance(decl, _) if self.is_only_a_shape(*decl) => {
                let own = Type::from(value.clone());
                let field = |member: DeclRef| {
                    program.implied_member(&own, &program.decl(member).name, member.file)
                };
                self.has_target(&own)
                    || (program.members(*decl).into_iter()).any(|member| inside(&field(member)))
            }
            Value::Instance(decl, bindings) if !program.sources.in_repository(decl.file) => {
                program.type_args(*decl, bindings).iter().any(inside)
            }
            _ => false,
        })
    }

    /// The part of an expression that gives it a foreign value.
    fn foreign_part(&self, file: FileId, expr: ExprId) -> Option<Span> {
        let is_opaque = |value: &Value| matches!(value, Value::Unknown | Value::Outside(_));
        (self.program.eval(file, expr).any(is_opaque)).then_some(())?;
        self.foreign_source(file, expr, 0)
    }

    fn foreign_source(&self, file: FileId, expr: ExprId, depth: usize) -> Option<Span> {
        let facts = self.program.facts(file);
        if depth > MAX_DEPTH {
            return None;
        }
        let inner = |&part: &ExprId| self.foreign_source(file, part, depth + 1);
        match &facts[expr] {
            Expr::Union(parts) | Expr::Custom(_, parts) => parts.iter().find_map(inner),
            Expr::Element(of) | Expr::Nth(of, _) | Expr::Member(of, _) => inner(of),
            &Expr::Ref(id) => (self.is_foreign_name(file, expr, id, depth)).then(|| facts[id].span),
            &Expr::Call(id) => (self.is_foreign_result(file, id, depth)).then(|| facts[id].span),
            _ => None,
        }
    }

    fn is_foreign_name(&self, file: FileId, expr: ExprId, id: RefId, depth: usize) -> bool {
        let program = self.program;
        let meaning = program.meaning(RefRef::new(file, id));
        let is_outside = |value: &Value| matches!(value, Value::Outside(_));
        program.eval(file, expr).any(is_outside)
            || meaning
                .decls
                .iter()
                .any(|&it| self.gives_foreign(it, depth))
            || matches!(program.facts(file)[id].kind, RefKind::Member(of)
                if self.foreign_source(file, of, depth + 1).is_some())
    }

    fn is_foreign_result(&self, file: FileId, id: CallId, depth: usize) -> bool {
        let program = self.program;
        let call = &program.facts(file)[id];
        // What is handed an owner may hand it back. Whether it uses the name is another doubt.
        let mut arguments = call.args.iter().map(|it| program.eval(file, it.value));
        if arguments.any(|given| self.holds_deeply(&given, &mut Vec::new(), 0)) {
            return false;
        }
        let returns_foreign = |callee: &Value| matches!(callee, Value::Function { decl, .. } if self.gives_foreign(*decl, depth));
        let callees = program.eval(file, call.callee);
        callees.any(returns_foreign) || self.foreign_source(file, call.callee, depth + 1).is_some()
    }

    /// Whether a variable's value, or a function's result, is foreign. What is declared to be
    /// anything at all may be parsed data, which has fields but no methods.
    fn gives_foreign(&self, decl: DeclRef, depth: usize) -> bool {
        let own = self.program.decl(decl);
        let holds_anything = || {
            matches!(&self.program.facts(decl.file)[own.value],
                Expr::Instance(_, arguments) if arguments.contains(&ExprId::UNKNOWN))
        };
        match own.is(Flags::TYPED) {
            true => (own.value == ExprId::UNKNOWN || holds_anything()) && self.is_field(),
            false => (self.foreign_source(decl.file, own.value, depth + 1)).is_some(),
        }
    }
}
