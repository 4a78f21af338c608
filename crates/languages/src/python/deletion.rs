//! What may depend on a Python declaration that nothing names, and the statement that makes it.

use recut_index::facts::{Decl, Flags, Kind, ScopeId, ScopeKind};
use recut_index::{DeclRef, Obstacle, Program, Role};
use recut_model::Span;
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;

use super::library;
use super::notes::{FIXTURE, is_test_file};
use crate::paths;

pub fn role(program: &Program, decl: DeclRef) -> Option<Role> {
    let own = program.decl(decl);
    let name = own.name.as_str();
    let is_local = program.scope_kind(decl) == ScopeKind::Local;
    if !is_local && is_test(program, decl) {
        Some(Role::Test)
    } else if own.scope == ScopeId::FILE && !name.starts_with('_') && is_settings(program, decl) {
        Some(Role::EntryPoint)
    } else if is_looked_for(own) {
        Some(Role::Protocol)
    } else if own.is(Flags::DECORATED) || is_known_to_base(program, decl) {
        Some(Role::Registered)
    } else {
        (!is_local && !name.starts_with('_')).then_some(Role::Public)
    }
}

/// Besides dunders: enums, ctypes and notebooks look for `_name_`, and tracebacks for marks such
/// as `__unittest` and `__tracebackhide__`.
fn is_looked_for(own: &Decl) -> bool {
    let name = own.name.as_str();
    (name.len() > 2 && name.starts_with('_') && name.ends_with('_'))
        || (own.kind == Kind::Variable && name.starts_with("__"))
}

/// A tool runs these files and reads the names that they leave.
fn is_settings(program: &Program, decl: DeclRef) -> bool {
    let file = paths::file_name(program.path(decl.file));
    file == "conf.py" || file.ends_with("settings.py")
}

fn is_test(program: &Program, decl: DeclRef) -> bool {
    let own = program.decl(decl);
    let is_found = match own.kind {
        Kind::Class => own.name.starts_with("Test") || !own.bases.is_empty(),
        _ => ["test", "pytest_", "setUp", "tearDown"]
            .iter()
            .any(|prefix| own.name.starts_with(prefix)),
    };
    own.is(FIXTURE) || (is_found && is_test_file(program.path(decl.file)))
}

/// A base sees its subclasses through a metaclass, `__init_subclass__` or `__subclasses__()`.
fn is_known_to_base(program: &Program, class: DeclRef) -> bool {
    let own = program.decl(class);
    if own.kind != Kind::Class || own.bases.is_empty() {
        return false;
    }
    let ancestry = program.ancestry(class);
    let mut bases = ancestry.types.iter().skip(1);
    !ancestry.outside.is_empty()
        || !ancestry.unknown.is_empty()
        || bases.any(|base| program.sources.in_repository(base.decl.file))
        || library::descends_from(program, class, "unittest_TestCase")
}

pub fn removal(program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
    // A local variable may keep an object alive, or be read from its frame.
    if program.scope_kind(decl) == ScopeKind::Local && program.decl(decl).kind == Kind::Variable {
        return Err(Obstacle::NoRule);
    }
    let text = &program.file(decl.file).text;
    let parsed = ruff_python_parser::parse_module(text).map_err(|_| Obstacle::Entangled)?;
    let at = program.decl(decl).span.start;
    let statement = declaring(parsed.suite(), at).ok_or(Obstacle::Entangled)?;
    is_inert(statement)
        .then(|| span(statement))
        .ok_or(Obstacle::Effects)
}

fn span(node: &impl Ranged) -> Span {
    Span::new(node.start().into(), node.end().into())
}

/// It doesn't look inside `try`, where a statement may be there to see whether it raises.
fn declaring(body: &[Stmt], at: u32) -> Option<&Stmt> {
    let statement = body.iter().find(|it| span(*it).contains(at))?;
    let is_name = |target: &Expr| target.is_name_expr() && span(target).start == at;
    match statement {
        Stmt::FunctionDef(it) if span(&it.name).start == at => Some(statement),
        Stmt::ClassDef(it) if span(&it.name).start == at => Some(statement),
        Stmt::Assign(it) if matches!(&it.targets[..], [only] if is_name(only)) => Some(statement),
        Stmt::AnnAssign(it) if is_name(&it.target) => Some(statement),
        Stmt::TypeAlias(it) if is_name(&it.name) => Some(statement),
        Stmt::FunctionDef(it) => declaring(&it.body, at),
        Stmt::ClassDef(it) => declaring(&it.body, at),
        Stmt::If(it) => {
            let mut others = it.elif_else_clauses.iter();
            declaring(&it.body, at).or_else(|| others.find_map(|it| declaring(&it.body, at)))
        }
        _ => None,
    }
}

fn is_inert(statement: &Stmt) -> bool {
    match statement {
        Stmt::FunctionDef(it) => {
            it.decorator_list.iter().all(is_descriptor)
                && has_inert_parameters(&it.parameters)
                && it.returns.as_deref().is_none_or(is_type)
        }
        Stmt::ClassDef(it) => {
            let has_plain_bases =
                |it: &ast::Arguments| it.keywords.is_empty() && it.args.iter().all(is_type);
            it.decorator_list.is_empty()
                && it.arguments.as_deref().is_none_or(has_plain_bases)
                && it.body.iter().all(is_inert)
        }
        Stmt::Assign(it) => it.targets.iter().all(Expr::is_name_expr) && is_value(&it.value),
        Stmt::AnnAssign(it) => {
            it.target.is_name_expr()
                && is_type(&it.annotation)
                && it.value.as_deref().is_none_or(is_value)
        }
        Stmt::Expr(it) => it.value.is_literal_expr(),
        Stmt::Pass(_) | Stmt::TypeAlias(_) => true,
        _ => false,
    }
}

fn is_descriptor(decorator: &ast::Decorator) -> bool {
    let name = decorator.expression.as_name_expr();
    name.is_some_and(|it| matches!(it.id.as_str(), "property" | "classmethod" | "staticmethod"))
}

fn has_inert_parameters(parameters: &ast::Parameters) -> bool {
    parameters
        .iter()
        .all(|it| it.default().is_none_or(is_value) && it.annotation().is_none_or(is_type))
}

/// Whether evaluating it runs none of the program's code.
fn is_value(value: &Expr) -> bool {
    match value {
        Expr::Name(_) => true,
        Expr::Tuple(it) => it.elts.iter().all(is_value),
        Expr::List(it) => it.elts.iter().all(is_value),
        Expr::Set(it) => it.elts.iter().all(is_value),
        Expr::Dict(it) => (it.items.iter())
            .all(|item| item.key.as_ref().is_some_and(is_value) && is_value(&item.value)),
        Expr::Lambda(it) => it.parameters.as_deref().is_none_or(has_inert_parameters),
        _ => is_constant(value),
    }
}

fn is_constant(value: &Expr) -> bool {
    match value {
        Expr::UnaryOp(it) => is_constant(&it.operand),
        Expr::BinOp(it) => is_constant(&it.left) && is_constant(&it.right),
        _ => value.is_literal_expr(),
    }
}

fn is_type(annotation: &Expr) -> bool {
    match annotation {
        Expr::Attribute(it) => is_type(&it.value),
        Expr::Subscript(it) => is_type(&it.value) && is_type(&it.slice),
        Expr::BinOp(it) => is_type(&it.left) && is_type(&it.right),
        Expr::Tuple(it) => it.elts.iter().all(is_type),
        Expr::List(it) => it.elts.iter().all(is_type),
        _ => is_value(annotation),
    }
}
