//! JavaScript's and TypeScript's canary, and how their functions are read for a characterization test.

mod exports;
mod writer;

use recut_index::facts::{DeclId, Kind, Ref, ScopeId, Space, implicit};
use recut_index::testing::{Callable, Canary, Testing, Type};
use recut_index::{DeclRef, Facts, Program, RefRef, paths};
use recut_model::Refusal;

use super::TypeScript;
use crate::characterize::tokens::{last_word, operands};
use crate::characterize::{
    ASSIGNED, Code, Function, Harm, Inner, Leads, Names, Rules, exactly, quoted, union, value_of,
};
use crate::pattern;
use crate::shape::{Class, Shape};

impl Testing for TypeScript {
    /// Where there is no `fs`, as in a browser, the mark goes to the output.
    fn canary(&self, canary: Canary) -> String {
        let name = canary.halves(" + ");
        let statement = match canary.mark.map(quoted) {
            Some(mark) => format!(
                "try {{ process.getBuiltinModule(\"fs\").writeFileSync({mark}, \"\") }} catch (_) {{ console.info({name}) }}"
            ),
            None => format!("if (Date) throw new Error({name});"),
        };
        let unseen = "/* eslint-disable */\n// prettier-ignore\n// @ts-ignore";
        format!("{unseen}\n{statement}\n/* eslint-enable */")
    }

    fn prologue(&self, path: &str, text: &str) -> Option<usize> {
        let prologue = match paths::extension(path) {
            "vue" | "svelte" => pattern!(r#"<script\b(?:"[^"]*"|[^">])*>"#),
            _ => pattern!(r#"\A(?:#!.*)?(?:\s+|//.*|/\*(?s:.)*?\*/|['"]use [\w ]+['"];?)*"#),
        };
        Some(prologue.find(text).map_or(0, |it| it.end()))
    }

    fn only_declares(&self, path: &str, facts: Option<&Facts>) -> bool {
        let has_only_types = |facts: &Facts| {
            let kinds = || facts.decls_in(ScopeId::FILE).map(|id| facts[id].kind);
            let is_type = |kind| matches!(kind, Kind::Interface | Kind::TypeAlias);
            facts.calls.is_empty()
                && facts.imports.iter().all(|it| it.type_only)
                && kinds().any(is_type)
                && kinds().all(|it| is_type(it) || matches!(it, Kind::Import | Kind::Shape))
        };
        path.ends_with(".d.ts") || facts.is_some_and(has_only_types)
    }

    fn initialisers(&self) -> Option<&'static [&'static str]> {
        Some(&[])
    }

    fn unnamed_function(&self, program: &Program, symbol: &str) -> Option<DeclRef> {
        exports::main_function(program, symbol)
    }

    fn callable(&self, program: &Program, target: DeclRef) -> Result<Callable, Refusal> {
        let mut function = Function::read(program, target, &TypeScript)?;
        if function.name.is_empty() {
            function.name = exports::module_name(program.path(target.file));
        }
        if exports::keys_of(program, function.target).is_none() {
            function.find_class()?;
        }
        let writer = writer::Writer::new(&function);
        function.finish(writer)
    }
}

impl Rules for TypeScript {
    fn names(&self) -> Names {
        Names {
            constructor: Some(implicit::CONSTRUCT),
            lookalikes: &[
                ("===", "!=="),
                ("??", "&&"),
                ("some", "every"),
                ("startsWith", "endsWith"),
                ("includes", "startsWith"),
            ],
            lengths: &["length"],
        }
    }

    fn input_type(&self, node: &Shape, inner: Inner) -> Option<Type> {
        Some(match (&*node.label, &operands(node)[..]) {
            ("TSNumberKeyword", _) => Type::Union(vec![Type::INTEGER, Type::Float]),
            ("TSBooleanKeyword", _) => Type::Bool,
            ("TSStringKeyword" | "String", _) => Type::Text,
            ("TSNullKeyword", _) => Type::Null,
            ("TSAnyKeyword" | "TSUnknownKeyword", _) => Type::Any,
            ("TSLiteralType", [text]) => exactly(text)?,
            ("TSUnionType", parts) => union(parts.iter().copied(), inner)?,
            ("TSArrayType", [each]) => Type::list(inner(each)?),
            ("TSTypeOperator", [word, list]) if word.label == "readonly" => inner(list)?,
            ("TSTypeReference" | "TSParenthesizedType", [only]) => inner(only)?,
            ("TSTypeReference", [of, given]) => match (last_word(of), &operands(given)[..]) {
                ("Array" | "ReadonlyArray" | "ArrayLike" | "Iterable", [each]) => {
                    Type::list(inner(each)?)
                }
                ("Record", [key, each]) if key.label == "TSStringKeyword" => {
                    Type::map(inner(each)?)
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    /// A rest parameter is declared with the type of the whole list.
    fn gathered(&self, declared: Type) -> Type {
        match declared {
            list @ Type::List(_) => list,
            each => Type::list(each),
        }
    }

    fn leads(&self, code: &Code) -> Result<Leads, Harm> {
        let (program, facts) = (code.program, code.program.facts(code.decl.file));
        let mut first = code.nodes().filter(|it| it.is_token()).take(2);
        let is_ambient = first.any(|it| it.class == Class::Keyword && it.label == "declare");
        code.require_body(is_ambient || program.path(code.decl.file).ends_with(".d.ts"))?;
        code.forbid(|id, name| name == "constructor" && code.members_after(id) != ["name"])?;
        for load in facts.imports.iter().filter(|it| code.span.covers(it.span)) {
            if !load.type_only && !code.is_pure(&load.specifier) {
                return Err((load.span.start, format!("loads `{}`", load.specifier)));
            }
        }
        if let Some(load) = code.nodes().find(|it| it.label == "ImportExpression") {
            return Err((load.span.start, "loads code at run time".into()));
        }
        let (mut reached, mut inert) = (reached_by_this(code), Vec::new());
        for &(id, name) in &code.refs {
            let exports = own_exports(code, id, name);
            inert.extend((name.space == Space::TYPE || !exports.is_empty()).then_some(name.span));
            reached.extend(exports);
        }
        Ok(Leads { reached, inert })
    }
}

/// What the module sets `name` to, if the reference starts `exports.name` or `module.exports.name`.
fn own_exports(code: &Code, id: RefRef, first: &Ref) -> Vec<DeclRef> {
    let (program, facts) = (code.program, code.program.facts(id.file));
    let is_declared = || program.find(id).decls.iter().any(|it| it.0.file == id.file);
    if !matches!(&*first.name, "exports" | "module") || is_declared() {
        return Vec::new();
    }
    let around = code.shape.path_to(first.span).into_iter();
    let mut paths = around.filter(|it| it.span.start == first.span.start);
    let name = paths.find_map(
        |it| match Vec::from_iter(it.tokens().map(|it| &*it.label))[..] {
            ["exports", ".", name] | ["module", ".", "exports", ".", name] => Some(name),
            _ => None,
        },
    );
    let is_export = |it: &DeclRef| {
        let is_object = |it| program.decl(it).kind == Kind::Literal;
        Some(program.decl(*it).scope) == facts.exports || program.owner(*it).is_some_and(is_object)
    };
    let namesakes = facts.named(name.unwrap_or_default()).iter();
    namesakes.map(|&it| id.with(it)).filter(is_export).collect()
}

/// Outside a class, `this` may be the module or any of its objects.
fn reached_by_this(code: &Code) -> Vec<DeclRef> {
    let (program, decl, facts) = (code.program, code.decl, code.program.facts(code.decl.file));
    let is_class = |it| program.decl(it).kind == Kind::Class;
    let is_in_class = is_class(decl) || program.owner(decl).is_some_and(is_class);
    if is_in_class || code.nodes().all(|it| it.label != "this") {
        return Vec::new();
    }
    let reached = |id: DeclId| match facts[id].kind {
        ASSIGNED | Kind::Literal => Some(decl.with(id)),
        _ => (Some(facts[id].scope) == facts.exports).then(|| value_of(program, decl.with(id))),
    };
    facts.decl_ids().filter_map(reached).collect()
}
