//! Where JavaScript takes a variable or a member itself rather than its value, and which imports
//! can be assigned from outside.

use oxc_allocator::Allocator;
use oxc_ast::ast::{Expression, Statement};
use recut_index::facts::Kind;
use recut_index::linking::Loading;
use recut_index::syntax::{Form, Node};
use recut_index::{DeclRef, FileId, Program};
use recut_model::Span;

use crate::typescript::{TypeScript, lower};

/// An import that is passed on more often than this is taken to be a cycle.
const MAX_HOPS: usize = 32;

/// Whether a node gives the reference that its one child is: `(a.b)`, `a.b!`, `a.b as T`.
fn is_transparent(text: &str, node: &Node) -> bool {
    let (Form::Plain, [inner]) = (&node.form, &node.children[..]) else {
        return false;
    };
    let before = Span::new(node.span.start, inner.span.start.max(node.span.start)).of(text);
    let is_update = node.span.of(text).ends_with(['+', '-']);
    before.starts_with(['(', '<']) || (before.is_empty() && !is_update)
}

pub fn takes_as_reference(program: &Program, file: FileId, path: &[&Node], value: &str) -> bool {
    let text = &program.file(file).text;
    let mut pairs = path.windows(2).rev();
    let Some(&[parent, child]) = pairs.find(|pair| !is_transparent(text, pair[0])) else {
        return false;
    };
    let operator = Span::new(parent.span.start, child.span.start.max(parent.span.start))
        .of(text)
        .trim();
    let is_called = parent.form == Form::Call && operator.is_empty();
    if !is_called && !matches!(operator, "delete" | "typeof") {
        return false;
    }
    let (allocator, source) = (Allocator::default(), format!("({value})"));
    let parsed = lower::parse_with(&allocator, program.path(file), &source, true);
    let Some(Statement::ExpressionStatement(statement)) = parsed.program.body.first() else {
        return true;
    };
    match statement.expression.get_inner_expression() {
        // `typeof` forgives a name that nothing declares.
        Expression::Identifier(name) if operator == "typeof" => {
            program.declarations_of(&TypeScript, &name.name).is_empty()
        }
        Expression::Identifier(_) => !is_called,
        Expression::ChainExpression(_) => operator != "typeof",
        other => other.is_member_expression() && operator != "typeof",
    }
}

/// Only an ES import of an ES export follows the variable itself.
pub fn may_be_rebound(program: &Program, import: DeclRef) -> Option<&'static str> {
    let mut current = import;
    for _ in 0..MAX_HOPS {
        let own = program.decl(current);
        let statement = program.top_level(current.file);
        let entry = statement
            .entry_at(own.span)
            .map(|index| &statement.entries[index]);
        let is_required = entry.is_some_and(|entry| {
            let written = entry.statement.of(&program.file(current.file).text);
            !written.starts_with("import") && !written.starts_with("export")
        });
        if is_required || statement.loading != Loading::Live {
            return Some("comes through CommonJS, whose exports any module can assign");
        }
        let Some(origin) = own.same_as.filter(|_| own.kind == Kind::Import) else {
            break;
        };
        current = program.find(current.with(origin)).decls.first()?.0;
    }
    let files = program.files_with(&TypeScript, &program.decl(current).name);
    let mocks = |&file: &FileId| {
        let text = &program.file(file).text;
        [".mock(", ".doMock(", "mockModule(", "mock.module("]
            .iter()
            .any(|call| text.contains(call))
    };
    files
        .iter()
        .any(mocks)
        .then_some("is named by a test that replaces modules")
}
