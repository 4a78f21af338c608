//! Go's canary, and how its functions are read for a characterization test.

mod writer;

use recut_index::facts::{Decl, Expr, Kind};
use recut_index::testing::{Callable, Canary, Owner, Parameter, Testing, Type, Value};
use recut_index::{DeclRef, Program};
use recut_model::Refusal;

use super::Go;
use super::notes::{BODILESS, EMBEDDED};
use crate::characterize::tokens::{constant, node_at, operands, written};
use crate::characterize::{Code, Function, Harm, Inner, Leads, Names, Rules, integer, sequence};
use crate::shape::Shape;

/// A receiver's other fields keep their zero values.
const MAX_FIELDS: usize = 6;

impl Testing for Go {
    fn canary(&self, canary: Canary) -> String {
        format!("var _ = {}", canary.name)
    }

    fn initialisers(&self) -> Option<&'static [&'static str]> {
        Some(&["init"])
    }

    fn callable(&self, program: &Program, target: DeclRef) -> Result<Callable, Refusal> {
        let mut function = Function::read(program, target, &Go)?;
        if let Some(holder) = function.holder()? {
            let (name, built) = receiver(&function, holder).map_err(|it| function.decline(it))?;
            let needs_instance = true;
            function.owner = Some(Owner {
                name,
                needs_instance,
            });
            function.built = built;
        }
        let writer = writer::Writer::new(&function);
        function.finish(writer)
    }
}

/// A method's type, and what its receiver is made of: a struct's plain fields, by keyword, or else
/// one value.
fn receiver(function: &Function, holder: DeclRef) -> Result<(String, Vec<Parameter>), String> {
    let (program, method) = (function.program, function.program.decl(holder));
    if method.kind != Kind::Extension {
        return Err("it is an interface's method".into());
    }
    if !method.type_params.is_empty() {
        return Err("its receiver is generic".into());
    }
    let named = program.facts(holder.file).head(method.value);
    let of = named.and_then(|it| program.meaning(holder.with(it)).decls.first().copied());
    let of = of.ok_or("its receiver's type isn't declared in the package")?;
    let (facts, name) = (program.facts(of.file), program.decl(of).name.to_string());
    if let Expr::Instance(definition, _) = facts[facts[of.id].value]
        && let Expr::Decl(structure) = facts[definition]
    {
        let fields = facts[structure].params.iter().map(|&it| of.with(it));
        let fields =
            fields.filter(|it| !facts[it.id].name.is_empty() && !facts[it.id].is(EMBEDDED));
        let mut plain = Vec::from_iter(fields.filter_map(|it| function.parameter(it).ok()));
        plain.iter_mut().for_each(|it| it.by_keyword = true);
        plain.sort_by_key(|field| function.node().tokens().all(|it| it.label != field.name));
        plain.truncate(MAX_FIELDS);
        return Ok((name, plain));
    }
    Ok((name, vec![function.parameter(of)?]))
}

impl Rules for Go {
    fn names(&self) -> Names {
        Names {
            constructor: None,
            lookalikes: &[
                ("Floor", "Ceil"),
                ("Min", "Max"),
                ("HasPrefix", "HasSuffix"),
                ("Contains", "HasPrefix"),
            ],
            lengths: &["len"],
        }
    }

    /// In `a, b int` the two share a declaration, which ends with the type or with a field's tag.
    fn annotation<'c>(&self, code: &'c Shape, decl: &Decl) -> Option<&'c Shape> {
        let mut parts = node_at(code, decl.extent).children.iter();
        parts.rfind(|it| !it.label.ends_with("string_literal"))
    }

    fn input_type(&self, node: &Shape, inner: Inner) -> Option<Type> {
        Some(match (&*node.label, &operands(node)[..]) {
            ("slice_type", [each]) => sequence(inner(each)?),
            ("map_type", [_, key, value]) if key.label == "string" => Type::map(inner(value)?),
            ("interface_type", _) if written(node.tokens()) == "interface{}" => Type::Any,
            ("any", _) => Type::Any,
            ("float32" | "float64", _) => Type::Float,
            ("bool", _) => Type::Bool,
            ("string", _) => Type::Text,
            ("rune", _) => Type::Char,
            ("byte", _) => integer(false, "8")?,
            (name, _) => match name.split_once("int")? {
                (sign @ ("" | "u"), bits) => integer(sign.is_empty(), bits)?,
                _ => return None,
            },
        })
    }

    fn argument(&self, node: &Shape, source: &str) -> Option<Value> {
        match operands(node)[..] {
            [of, text] if written(of.tokens()) == "[]byte" => constant(text, source),
            _ => constant(node, source),
        }
    }

    fn leads(&self, code: &Code) -> Result<Leads, Harm> {
        let (program, about) = (code.program, code.program.decl(code.decl));
        let owner = program.owner(code.decl).map(|it| program.decl(it).kind);
        code.require_body(about.is(BODILESS) && owner != Some(Kind::Interface))?;
        Ok(Leads::default())
    }
}
