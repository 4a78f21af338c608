//! What may depend on a JavaScript declaration that nothing names, and the statement that makes it.

use oxc_allocator::Allocator;
use oxc_ast::ast::*;
use recut_index::facts::{Flags, Kind, ScopeId, ScopeKind};
use recut_index::{DeclRef, Obstacle, Program, Reach, Role};
use recut_model::Span;

use super::lower::span;
use super::{census, lower};
use crate::deletion::modifiers;

pub fn role(program: &Program, decl: DeclRef) -> Option<Role> {
    let own = program.decl(decl);
    let is_member = program.scope_kind(decl) == ScopeKind::Members;
    // A decorated class may have a template, which can name its members.
    let in_decorated = program
        .owner(decl)
        .is_some_and(|owner| is_member && program.decl(owner).is(Flags::DECORATED));

    let is_private = census::reach(program, decl) == Reach::File
        || (is_member && modifiers(program, decl).any(|word| word == "private"));
    // A declaration file exports even what isn't marked.
    let is_ambient = own.scope == ScopeId::FILE && program.path(decl.file).contains(".d.");
    let is_implicit = matches!(
        own.name.as_str(),
        "then" | "toJSON" | "toString" | "valueOf"
    );
    if own.is(Flags::DECORATED) || in_decorated {
        Some(Role::Registered)
    } else if own.kind == Kind::Method && is_implicit {
        Some(Role::Protocol)
    } else {
        (own.is(Flags::EXPORTED) || is_ambient || !is_private).then_some(Role::Public)
    }
}

pub fn removal(program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
    let (allocator, text) = (Allocator::default(), &program.file(decl.file).text);
    let parsed = lower::parse(&allocator, program.path(decl.file), text);
    let at = program.decl(decl).span.start;
    let (whole, is_inert) = declaring(&parsed.program.body, at).ok_or(Obstacle::Entangled)?;
    is_inert.then_some(whole).ok_or(Obstacle::Effects)
}

/// The statement or class member that declares the name at `at`, and whether it is inert.
fn declaring(body: &[Statement], at: u32) -> Option<(Span, bool)> {
    let index = body.iter().position(|it| span(it).contains(at))?;
    let statement = &body[index];
    let is_named = |id: &BindingIdentifier| id.span.start == at;
    let declaration = match statement {
        Statement::ExportDeclaration(it) => &it.declaration,
        Statement::ExportDefaultDeclaration(it) => {
            return match &it.declaration {
                ExportDefaultDeclarationKind::ClassDeclaration(it) => in_class(it, at),
                ExportDefaultDeclarationKind::FunctionDeclaration(it) => in_function(it, at),
                _ => None,
            };
        }
        _ => statement.as_declaration()?,
    };
    let is_inert = match declaration {
        Declaration::FunctionDeclaration(it) if it.id.as_ref().is_some_and(is_named) => true,
        Declaration::FunctionDeclaration(it) => return in_function(it, at),
        Declaration::ClassDeclaration(it) if it.id.as_ref().is_some_and(is_named) => {
            is_inert_class(it)
        }
        Declaration::ClassDeclaration(it) => return in_class(it, at),
        Declaration::VariableDeclaration(it) => {
            let [only] = &it.declarations[..] else {
                return None;
            };
            let id = only.id.get_binding_identifier();
            id.filter(|id| is_named(id) && only.id.is_binding_identifier())?;
            !it.kind.is_using() && only.init.as_ref().is_none_or(is_value)
        }
        Declaration::TSEnumDeclaration(it) if is_named(&it.id) => {
            (it.body.members.iter()).all(|it| it.initializer.as_ref().is_none_or(is_value))
        }
        Declaration::TSInterfaceDeclaration(it) if is_named(&it.id) => true,
        Declaration::TSTypeAliasDeclaration(it) if is_named(&it.id) => true,
        _ => return None,
    };
    Some((span(statement), is_inert))
}

fn in_function(function: &Function, at: u32) -> Option<(Span, bool)> {
    declaring(&function.body.as_ref()?.statements, at)
}

fn in_class(class: &Class, at: u32) -> Option<(Span, bool)> {
    let member = class.body.body.iter().find(|it| span(*it).contains(at))?;
    match member {
        ClassElement::MethodDefinition(it) if span(&it.key).contains(at) => {
            Some((span(member), !it.computed))
        }
        ClassElement::MethodDefinition(it) => in_function(&it.value, at),
        _ => None,
    }
}

fn is_inert_class(class: &Class) -> bool {
    let is_inert = |member: &ClassElement| match member {
        ClassElement::MethodDefinition(it) => {
            let mut parameters = it.value.params.items.iter();
            !it.computed
                && it.decorators.is_empty()
                && parameters.all(|it| it.decorators.is_empty())
        }
        ClassElement::PropertyDefinition(it) => {
            !it.computed
                && it.decorators.is_empty()
                && (!it.r#static || it.value.as_ref().is_none_or(is_value))
        }
        ClassElement::TSIndexSignature(_) => true,
        ClassElement::StaticBlock(_) | ClassElement::AccessorProperty(_) => false,
    };
    class.decorators.is_empty()
        && (class.heritage.as_ref()).is_none_or(|it| is_value(&it.expression))
        && class.body.body.iter().all(is_inert)
}

/// Whether evaluating it runs none of the program's code.
fn is_value(value: &Expression) -> bool {
    match value.get_inner_expression() {
        Expression::Identifier(_)
        | Expression::ArrowFunctionExpression(_)
        | Expression::FunctionExpression(_) => true,
        Expression::ClassExpression(it) => is_inert_class(it),
        Expression::ArrayExpression(it) => {
            (it.elements.iter()).all(|it| it.as_expression().is_some_and(is_value))
        }
        Expression::ObjectExpression(it) => it.properties.iter().all(|it| {
            matches!(it, ObjectPropertyKind::ObjectProperty(it) if !it.computed && is_value(&it.value))
        }),
        other => is_constant(other),
    }
}

fn is_constant(value: &Expression) -> bool {
    match value {
        Expression::UnaryExpression(it) => is_constant(&it.argument),
        Expression::BinaryExpression(it) => is_constant(&it.left) && is_constant(&it.right),
        Expression::TemplateLiteral(it) => it.expressions.iter().all(is_constant),
        _ => value.is_literal(),
    }
}
