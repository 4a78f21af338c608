//! The tags of each kind of syntax.

use oxc_ast::AstKind as K;
use oxc_ast::ast::{BindingPattern, Expression, UnaryOperator};
use recut_index::syntax::{Form, Node, Tags};

/// An expression that is never `undefined`.
pub const DEFINED: Tags = Tags::from_bits_retain(1 << 48);
/// A call or a member after `?.`.
pub const OPTIONAL: Tags = Tags::from_bits_retain(1 << 49);
pub const TAGGED_TEMPLATE: Tags = Tags::from_bits_retain(1 << 50);
/// Brackets or a cast, which denote what their one child does.
const TRANSPARENT: Tags = Tags::from_bits_retain(1 << 51);
const FILE_BOUND: [&str; 3] = ["exports", "module", "require"];

/// The node for `kind` with its tags, and its children with those of their places.
pub fn complete(kind: K, mut node: Node) -> Node {
    let only = |holds: bool, tags| if holds { tags } else { Tags::empty() };
    let of_child = node.children.first().map_or(Tags::empty(), |it| it.tags);
    let denoted = TRANSPARENT | (of_child & (Tags::MEMBER | Tags::VARIABLE | DEFINED));
    node.tags |= match kind {
        K::BlockStatement(_) | K::TSModuleBlock(_) => Tags::BRACED,
        K::FunctionBody(it) => Tags::BRACED | only(it.has_use_strict_directive(), Tags::STRICT),
        K::ExpressionStatement(it) => only(
            matches!(it.expression, Expression::StringLiteral(_)),
            Tags::PROLOGUE,
        ),
        K::VariableDeclaration(it) => only(it.kind.is_var(), Tags::HOISTED),
        K::FormalParameter(it) => pattern(&it.pattern),
        K::FormalParameterRest(it) => pattern(&it.rest.argument),
        K::IdentifierReference(it) if it.name == "undefined" => Tags::empty(),
        K::IdentifierReference(it) => {
            Tags::VARIABLE
                | only(
                    it.name.starts_with("__") || FILE_BOUND.contains(&it.name.as_str()),
                    Tags::FILE_BOUND,
                )
        }
        K::ImportMeta(_) | K::ImportExpression(_) => Tags::FILE_BOUND,
        K::StaticMemberExpression(it) => Tags::MEMBER | only(it.optional, OPTIONAL),
        K::ComputedMemberExpression(it) => Tags::MEMBER | only(it.optional, OPTIONAL),
        K::PrivateFieldExpression(it) => Tags::MEMBER | only(it.optional, OPTIONAL),
        K::ChainExpression(_) => Tags::MEMBER,
        K::CallExpression(it) => only(it.optional, OPTIONAL),
        K::TaggedTemplateExpression(_) => TAGGED_TEMPLATE,
        K::ParenthesizedExpression(_) => denoted | Tags::BRACKETED,
        K::TSAsExpression(_)
        | K::TSSatisfiesExpression(_)
        | K::TSTypeAssertion(_)
        | K::TSNonNullExpression(_)
        | K::TSInstantiationExpression(_) => denoted,
        K::SpreadElement(_) => Tags::SPREAD | Tags::ALLOCATES,
        K::TemplateLiteral(_) | K::JSXElement(_) | K::JSXFragment(_) => {
            Tags::INTERPOLATED | Tags::ALLOCATES | DEFINED
        }
        K::ObjectExpression(_)
        | K::ArrayExpression(_)
        | K::RegExpLiteral(_)
        | K::Class(_)
        | K::Function(_)
        | K::NewExpression(_) => Tags::ALLOCATES | DEFINED,
        K::UnaryExpression(it) => only(it.operator != UnaryOperator::Void, DEFINED),
        K::BinaryExpression(_) | K::UpdateExpression(_) | K::BigIntLiteral(_) => DEFINED,
        _ => only(node.is_literal(), DEFINED),
    };
    let taken = match kind {
        K::CallExpression(_) | K::TaggedTemplateExpression(_) => Tags::TAKES_MEMBER,
        K::UnaryExpression(it) if it.operator == UnaryOperator::Delete => {
            Tags::TAKES_MEMBER | Tags::TAKES_VARIABLE
        }
        // `typeof` forgives a name that nothing declares.
        K::UnaryExpression(it) if it.operator == UnaryOperator::Typeof => Tags::TAKES_UNDECLARED,
        _ => return node,
    };
    let mut next = node.children.first_mut();
    while let Some(operand) = next {
        operand.tags |= taken;
        let goes_on = operand.is(TRANSPARENT) && operand.form == Form::Plain;
        next = operand.children.first_mut().filter(|_| goes_on);
    }
    node
}

fn pattern(pattern: &BindingPattern) -> Tags {
    match pattern {
        BindingPattern::BindingIdentifier(_) => Tags::empty(),
        BindingPattern::ObjectPattern(it) => {
            (it.properties.iter()).fold(Tags::PATTERN, |all, it| all | self::pattern(&it.value))
        }
        BindingPattern::ArrayPattern(_) => Tags::PATTERN | Tags::ITERATES,
        BindingPattern::AssignmentPattern(it) => self::pattern(&it.left),
    }
}
