//! Rust's canary, and how its functions are read for a characterization test.

mod writer;

use recut_index::facts::{Kind, RefKind};
use recut_index::testing::{Callable, Canary, Condition, Parameter, Testing, Type};
use recut_index::{DeclRef, Program};
use recut_model::{Refusal, Span};
use tree_sitter::Node;

use super::Rust;
use super::notes::FOREIGN;
use crate::characterize::tokens::operands;
use crate::characterize::{Code, Function, Harm, Inner, Leads, Names, Rules, integer, sequence};
use crate::shape::Shape;
use crate::syntax::{self, named_children, span};

impl Testing for Rust {
    fn canary(&self, canary: Canary) -> String {
        format!("compile_error!(\"{}\");", canary.name)
    }

    /// The canary goes at the end of the file, under all the predicates around the code.
    fn conditions(&self, text: &str) -> Vec<Condition> {
        let (all, at) = (under_cfg(text), text.len());
        let condition = |&(span, _): &(Span, _)| {
            let around = all.iter().filter(|it| it.0.covers(span));
            let guard = String::from_iter(around.map(|it| format!("#[cfg{}] ", it.1.of(text))));
            Condition { span, at, guard }
        };
        all.iter().map(condition).collect()
    }

    fn callable(&self, program: &Program, target: DeclRef) -> Result<Callable, Refusal> {
        let mut function = Function::read(program, target, &Rust)?;
        function.find_class()?;
        let built = constructor_parameters(&function);
        let writer = writer::Writer::new(&function, built.is_some());
        function.built = built.unwrap_or_default();
        function.finish(writer)
    }
}

/// Those of the type's `new`, if it gives an instance from inputs that can be made up. Without one,
/// the test uses `default`.
fn constructor_parameters(function: &Function) -> Option<Vec<Parameter>> {
    let (program, class) = (function.program, function.class?);
    let builds = |it: &DeclRef| {
        let result = program.eval(it.file, program.decl(*it).value);
        program.owner_types(*it) == [class] && program.instance_decls(&result) == [class]
    };
    let new = program
        .declarations_of(&Rust, "new")
        .into_iter()
        .find(builds);
    let is_needed = function.owner.as_ref()?.needs_instance;
    Rust.parameters(function, new.filter(|_| is_needed)?).ok()
}

impl Rules for Rust {
    fn names(&self) -> Names {
        Names {
            constructor: None,
            lookalikes: &[
                ("any", "all"),
                ("starts_with", "ends_with"),
                ("contains", "starts_with"),
                ("to_uppercase", "to_lowercase"),
            ],
            lengths: &["len", "count"],
        }
    }

    fn input_type(&self, node: &Shape, inner: Inner) -> Option<Type> {
        Some(match (&*node.label, &operands(node)[..]) {
            ("reference_type", [.., mode, _]) if mode.label == "mut" => return None,
            ("reference_type", [.., borrowed]) => inner(borrowed)?,
            ("array_type", [each]) => sequence(inner(each)?),
            ("generic_type", [of, given]) => match (&*of.label, &operands(given)[..]) {
                ("Vec", [each]) => sequence(inner(each)?),
                ("Option", [some]) => Type::Union(vec![inner(some)?, Type::Null]),
                _ => return None,
            },
            ("f32" | "f64", _) => Type::Float,
            ("bool", _) => Type::Bool,
            ("str" | "String", _) => Type::Text,
            ("char", _) => Type::Char,
            (name, _) => match name.split_at_checked(1)? {
                (sign @ ("i" | "u"), bits) if !bits.is_empty() => integer(sign == "i", bits)?,
                _ => return None,
            },
        })
    }

    /// A value is printed by its parameter's annotation, so only a scalar's may be an alias.
    fn aliased(&self, of: Type) -> Option<Type> {
        let is_scalar = matches!(
            of,
            Type::Integer(..) | Type::Float | Type::Bool | Type::Char
        );
        is_scalar.then_some(of)
    }

    fn leads(&self, code: &Code) -> Result<Leads, Harm> {
        let program = code.program;
        code.require_body(program.decl(code.decl).is(FOREIGN))?;
        let kind =
            |it: DeclRef| (program.sources.in_repository(it.file)).then(|| program.decl(it).kind);
        let mut reached = Vec::new();
        for &(id, name) in &code.refs {
            let mut methods = program.meaning(id).decls;
            methods.retain(|&it| kind(it) == Some(Kind::Method));
            // A trait may give any type a method.
            if methods.is_empty() && matches!(name.kind, RefKind::Member(_)) {
                let mut namesakes = program.declarations_of(&Rust, &name.name);
                namesakes.retain(|&it| program.owner(it).and_then(kind) == Some(Kind::Interface));
                reached.extend(namesakes);
            }
            // A trait's method may be any of its implementations.
            reached.extend(methods.into_iter().flat_map(|it| program.related(it).decls));
        }
        let runs_nothing = |it: &&Shape| it.label.ends_with("attribute_item") || it.label == "self";
        let inert = Vec::from_iter(code.nodes().filter(runs_nothing).map(|it| it.span));
        Ok(Leads { reached, inert })
    }

    fn described_as(&self, path: String) -> String {
        match path.split_once('.') {
            Some(("core" | "alloc", rest)) => format!("std.{rest}"),
            _ => path,
        }
    }
}

/// Each stretch that stands under `#[cfg]`, with its predicate in the attribute's brackets.
fn under_cfg(text: &str) -> Vec<(Span, Span)> {
    let Ok(tree) = syntax::parse_leniently(crate::rust::grammar(), text) else {
        return Vec::new();
    };
    let (mut found, mut queue) = (Vec::new(), vec![tree.root_node()]);
    while let Some(node) = queue.pop() {
        let children = named_children(node);
        for (at, child) in children.iter().enumerate() {
            let is_code = |it: &&Node| it.kind() != "attribute_item" && !it.is_extra();
            // An arm's or a field initialiser's attribute is a part of it.
            let is_inner = child.kind() == "inner_attribute_item"
                || matches!(node.kind(), "match_arm" | "field_initializer");
            let governed = match is_inner {
                true => Some(&node),
                false => children[at + 1..].iter().find(is_code),
            };
            if let Some(predicate) = predicate(*child, text) {
                found.extend(governed.map(|it| (span(*it), predicate)));
            }
        }
        queue.extend(children);
    }
    found
}

fn predicate(item: Node, text: &str) -> Option<Span> {
    let attribute = (item.named_child(0)).filter(|it| it.kind() == "attribute")?;
    (span(attribute.named_child(0)?).of(text) == "cfg").then_some(())?;
    attribute.child_by_field_name("arguments").map(span)
}
