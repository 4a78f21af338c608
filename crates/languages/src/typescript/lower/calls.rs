//! Calls, and the library functions that use names as data.

use oxc_ast::ast::*;
use recut_index::facts::{Argument as Given, CallId, Expr, ExprId, LookupKind, TextKind};

use super::expressions::plain_string;
use super::{Lower, span};

/// Functions whose second argument names a member of their first.
const TAKES_A_KEY: [&str; 14] = [
    "defineProperty",
    "deleteProperty",
    "get",
    "getOwnPropertyDescriptor",
    "has",
    "hasOwn",
    "invoke",
    "method",
    "replaceProperty",
    "result",
    "set",
    "spy",
    "spyOn",
    "stub",
];

/// What a callee does with its arguments, where its name says so.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Ordinary,
    Prints,
    /// Its strings are messages.
    Titles,
    Serialises,
    Parses,
    Enumerates,
    /// Reads the values but not the names.
    Iterates,
    TakesKey {
        reflective: bool,
    },
    Evaluates,
    /// Makes an object that inherits from its argument.
    Derives,
}

fn use_of(callee: &Expression) -> Use {
    let (object, name) = match callee {
        Expression::Identifier(id) => ("", id.name.as_str()),
        Expression::StaticMemberExpression(it) => (
            it.object
                .get_identifier_reference()
                .map_or("?", |id| id.name.as_str()),
            it.property.name.as_str(),
        ),
        _ => return Use::Ordinary,
    };
    match (object, name) {
        ("console", _) | ("util", "inspect") => Use::Prints,
        ("", "describe" | "it" | "test") => Use::Titles,
        ("", _) if name.ends_with("Error") => Use::Titles,
        ("JSON", "stringify") => Use::Serialises,
        ("JSON", "parse") => Use::Parses,
        ("Object", "keys" | "entries" | "getOwnPropertyNames") | ("Reflect", "ownKeys") => {
            Use::Enumerates
        }
        ("Object", "values") => Use::Iterates,
        ("Object", "create") => Use::Derives,
        ("", "eval") => Use::Evaluates,
        ("Reflect" | "Object", _) if TAKES_A_KEY.contains(&name) => Use::TakesKey {
            reflective: name != "defineProperty",
        },
        ("" | "_" | "jest" | "mock" | "sandbox" | "sinon" | "vi", _)
            if TAKES_A_KEY.contains(&name) =>
        {
            Use::TakesKey { reflective: false }
        }
        _ => Use::Ordinary,
    }
}

fn takes_type_from_context(argument: &Expression) -> bool {
    use Expression as E;
    match argument {
        E::ArrayExpression(it) => it
            .elements
            .iter()
            .filter_map(|e| e.as_expression())
            .any(takes_type_from_context),
        E::ArrowFunctionExpression(_)
        | E::FunctionExpression(_)
        | E::ObjectExpression(_)
        | E::StringLiteral(_) => true,
        E::ConditionalExpression(it) => {
            takes_type_from_context(&it.consequent) || takes_type_from_context(&it.alternate)
        }
        _ => false,
    }
}

impl Lower<'_> {
    pub(super) fn call_expression(&mut self, it: &CallExpression) -> ExprId {
        if let Some(value) = self.require_call(it).or_else(|| self.module_mock(it)) {
            return value;
        }
        let callee = match &it.callee {
            Expression::Super(_) => self.super_constructor(),
            Expression::ComputedMemberExpression(_) => {
                self.member_expression(it.callee.to_member_expression(), true)
            }
            other => self.value(other),
        };
        let call = self.facts.call(span(it), callee);
        self.facts[call].type_args = self.type_arguments(it.type_arguments.as_deref());
        let usage = use_of(&it.callee);
        // A computed `require`, or a bundler's import of a whole folder, may give any module.
        let callee_text = span(&it.callee).of(self.text);
        if [
            "require",
            "require.context",
            "import.meta.glob",
            "createRequire",
            "module.createRequire",
        ]
        .contains(&callee_text)
        {
            self.extra.loose_modules.push(ExprId::UNKNOWN);
        }
        self.arguments(call, &it.arguments, usage);
        self.prototype_call(it, call);
        self.filled_collection(it, call);
        if usage == Use::Derives {
            return self.derived_object(it, call);
        }
        let reads_json = it.arguments.is_empty() && it.callee_name() == Some("json");
        if usage == Use::Parses || reads_json {
            // Its type is whatever it is cast or assigned to, which `note_parsed` ties to this place.
            self.parsed.push(span(it));
        }
        self.facts.expr(Expr::Call(call))
    }

    pub(super) fn new_expression(&mut self, it: &NewExpression) -> ExprId {
        let callee = self.value(&it.callee);
        let call = self.facts.call(span(it), callee);
        self.facts[call].constructs = true;
        self.facts[call].type_args = self.type_arguments(it.type_arguments.as_deref());
        self.arguments(call, &it.arguments, use_of(&it.callee));
        self.facts.expr(Expr::Call(call))
    }

    fn arguments(&mut self, call: CallId, arguments: &[Argument], usage: Use) {
        for (position, argument) in (0..).zip(arguments) {
            let (expression, spread) = match argument {
                Argument::SpreadElement(it) => (&it.argument, true),
                other => (other.to_expression(), false),
            };
            let value = self.argument(call, position, expression, usage);
            self.facts[call].args.push(Given {
                spread,
                contextual: takes_type_from_context(expression),
                ..Given::positional(span(argument), value)
            });
        }
    }

    fn argument(
        &mut self,
        call: CallId,
        position: u32,
        argument: &Expression,
        usage: Use,
    ) -> ExprId {
        let is_text = matches!(
            argument,
            Expression::StringLiteral(_) | Expression::TemplateLiteral(_)
        );
        let first = self.facts[call].args.first().map(|first| first.value);
        match (usage, first) {
            (Use::Prints | Use::Titles, _) if is_text => return self.shown(argument),
            (Use::Evaluates, None) => {
                if plain_string(argument).is_none() {
                    self.facts.lookup(
                        span(argument),
                        ExprId::NOTHING,
                        LookupKind::Scope(self.facts.scope),
                    );
                }
                return self.as_text(argument, TextKind::Code);
            }
            (Use::TakesKey { reflective }, Some(object)) if position == 1 => {
                if plain_string(argument).is_none() {
                    self.computed_lookup(object, argument, reflective);
                }
                return self.as_text(argument, TextKind::Key(object));
            }
            _ => {}
        }
        let expected = self.facts.expr(Expr::Expected(call, position));
        let value = self.expr(argument, expected);
        let is_module = self.is_module(value);
        let kind = match usage {
            Use::Serialises if position == 0 => LookupKind::Serialised,
            Use::Enumerates => LookupKind::Enumerated,
            // A module's values come in the order of their names.
            Use::Ordinary | Use::Prints | Use::Titles | Use::Iterates if is_module => {
                LookupKind::Enumerated
            }
            Use::Iterates => LookupKind::Iterated,
            Use::Prints => LookupKind::Printed,
            _ => return value,
        };
        self.facts.lookup(span(argument), value, kind);
        value
    }

    /// In JavaScript nothing keeps `items.push(x)` to the type that the array started with.
    fn filled_collection(&mut self, it: &CallExpression, call: CallId) {
        let Expression::StaticMemberExpression(callee) = &it.callee else {
            return;
        };
        let Expr::Ref(method) = self.facts[self.facts[call].callee] else {
            return;
        };
        let recut_index::facts::RefKind::Member(receiver) = self.facts[method].kind else {
            return;
        };
        if self.is_typescript || !matches!(callee.property.name.as_str(), "push" | "unshift") {
            return;
        }
        let added = self.facts[call].args.iter().map(|given| {
            if given.spread {
                ExprId::UNKNOWN
            } else {
                given.value
            }
        });
        let element = added.collect();
        let element = self.facts.union(element);
        let array = self.facts.builtin("Array", &[element]);
        if let Expr::Ref(variable) = self.facts[receiver] {
            self.facts.assignments.push((variable, array));
        }
    }

    /// Marks the declared types that parsed JSON is taken to have.
    pub(super) fn note_parsed(&mut self) {
        for index in 0..self.facts.flows.len() {
            let flow = self.facts.flows[index];
            let mut values = vec![flow.value];
            while let Some(value) = values.pop() {
                match &self.facts[value] {
                    Expr::Custom(_, parts) | Expr::Union(parts) => values.extend(parts),
                    &Expr::Call(call) if self.parsed.contains(&self.facts[call].span) => {
                        let at = self.facts[call].span;
                        self.facts.lookup(at, flow.expected, LookupKind::Serialised);
                    }
                    _ => {}
                }
            }
        }
    }
}
