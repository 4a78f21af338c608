//! Python's canary, and how its functions are read for a characterization test.

mod writer;

use recut_index::facts::Flags;
use recut_index::testing::{Callable, Canary, Parameter, Testing, Type};
use recut_index::{DeclRef, Facts, Program, paths};
use recut_model::Refusal;

use super::Python;
use crate::characterize::tokens::{before, code_of, last_word, operands};
use crate::characterize::{
    Code, Function, Harm, Inner, Leads, Names, Rules, exactly, quoted, union,
};
use crate::pattern;
use crate::shape::{Class, Shape};

impl Testing for Python {
    fn canary(&self, canary: Canary) -> String {
        let name = canary.halves(" + ");
        match canary.mark.map(quoted) {
            Some(mark) => format!("__import__('os').makedirs({mark}, exist_ok=True)  # noqa"),
            None => format!("if __name__: raise RuntimeError({name})  # noqa"),
        }
    }

    /// Comments, the docstring and `__future__` imports.
    fn prologue(&self, _: &str, text: &str) -> Option<usize> {
        let prologue = pattern!(
            r#"\A(?:\s+|#.*|[rRuU]?(?:"""(?s:\\.|.)*?"""|'''(?s:\\.|.)*?'''|".*"|'.*')|from\s+__future__\s+import\s*(?:\([^)]*\)|.*))*"#
        );
        prologue.find(text).map(|it| it.end())
    }

    fn only_declares(&self, path: &str, _: Option<&Facts>) -> bool {
        paths::extension(path) == "pyi"
    }

    fn initialisers(&self) -> Option<&'static [&'static str]> {
        Some(&[])
    }

    fn callable(&self, program: &Program, target: DeclRef) -> Result<Callable, Refusal> {
        let mut function = Function::read(program, target, &Python)?;
        function.find_class()?;
        let is_async = function.returns("Awaitable");
        function.finish(Ok(writer::Writer { is_async }))
    }
}

impl Rules for Python {
    fn names(&self) -> Names {
        Names {
            constructor: Some("__init__"),
            lookalikes: &[
                ("//", "*"),
                ("and", "or"),
                ("is", "is not"),
                ("not", ""),
                ("True", "False"),
                ("any", "all"),
                ("sum", "len"),
                ("sorted", "list"),
                ("reversed", "list"),
                ("startswith", "endswith"),
            ],
            lengths: &["len"],
        }
    }

    fn input_type(&self, node: &Shape, inner: Inner) -> Option<Type> {
        Some(match (&*node.label, &node.children[..]) {
            ("ExprBinOp", [left, _, right]) => union([left, right], inner)?,
            ("ExprAttribute", [.., name]) => inner(name)?,
            ("ExprSubscript", [generic, _, arguments, _]) => applied(generic, arguments, inner)?,
            ("int", _) => Type::INTEGER,
            ("float", _) => Type::Float,
            ("bool", _) => Type::Bool,
            ("str", _) => Type::Text,
            ("bytes", _) => Type::Bytes,
            ("list", _) => Type::list(Type::Any),
            ("None", _) => Type::Null,
            ("Any" | "any" | "object", _) => Type::Any,
            (text, _) if node.class == Class::Literal => {
                let code = text.strip_prefix('"')?.strip_suffix('"')?;
                let file = (super::shape::SHAPES.read)("", code)?;
                inner(file.children.first()?.children.first()?)?
            }
            _ => return None,
        })
    }

    /// What follows `*`, or a parameter that is left out, is given by keyword.
    fn parameters(&self, function: &Function, of: DeclRef) -> Result<Vec<Parameter>, String> {
        let (mut all, mut by_keyword) = (Vec::new(), false);
        let code = code_of(function.program, of.file);
        for decl in function.declared_parameters(of) {
            let about = function.program.decl(decl);
            let mark = code.as_ref().and_then(|it| before(it, about.span.start));
            by_keyword |= mark.is_some_and(|it| it.label == "*");
            match function.parameter(decl) {
                _ if mark.is_some_and(|it| it.label == "**") => {}
                Ok(parameter) => all.push(Parameter {
                    by_keyword: by_keyword && !parameter.is_rest,
                    ..parameter
                }),
                Err(_) if about.is(Flags::OPTIONAL | Flags::REST) => by_keyword = true,
                Err(why) => return Err(why),
            }
        }
        Ok(all)
    }

    fn leads(&self, code: &Code) -> Result<Leads, Harm> {
        code.require_body(self.only_declares(code.program.path(code.decl.file), None))?;
        let open = pattern!(r"^__(globals|builtins|subclasses|import|loader|code|getattribute)__$");
        code.forbid(|_, name| open.is_match(name))?;
        Ok(Leads::default())
    }
}

fn applied(generic: &Shape, arguments: &Shape, inner: Inner) -> Option<Type> {
    let arguments = match &*arguments.label {
        "ExprTuple" => operands(arguments),
        _ => vec![arguments],
    };
    Some(match (last_word(generic), &arguments[..]) {
        ("list" | "List" | "Sequence" | "Iterable" | "Collection", [it]) => Type::list(inner(it)?),
        ("dict" | "Dict" | "Mapping", [key, it]) if key.label == "str" => Type::map(inner(it)?),
        ("Optional", [some]) => Type::Union(vec![inner(some)?, Type::Null]),
        ("Union", _) => union(arguments, inner)?,
        ("Literal", _) => Type::Union(arguments.into_iter().map(exactly).collect::<Option<_>>()?),
        _ => return None,
    })
}
