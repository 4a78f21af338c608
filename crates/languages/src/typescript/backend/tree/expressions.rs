//! The syntax tree of expressions, with their precedence.

use oxc_ast::AstKind as K;
use oxc_ast::ast::*;
use oxc_span::GetSpan;
use recut_index::syntax::{ATOM, Access, Constant, Form, Node, Tags, Tie};
use recut_model::Span;

use super::{span, take};

/// Precedence, loosest first. Binary operators lie between `CONDITIONAL` and `UNARY`.
pub const ASSIGNMENT: u8 = 2;
const SEQUENCE: u8 = 1;
pub const CONDITIONAL: u8 = 3;
pub const UNARY: u8 = 20;
/// What can't be a member's object without brackets: `function`, `class`, `1`.
pub const FRAGILE: u8 = 21;
const CALL: u8 = 22;

fn needing(children: Vec<Node>, needs: &[u8]) -> Vec<Node> {
    let each = needs
        .iter()
        .chain(std::iter::repeat(&needs[needs.len() - 1]));
    children
        .into_iter()
        .zip(each)
        .map(|(child, &needs)| child.needing(needs))
        .collect()
}

fn precedence(operator: BinaryOperator) -> u8 {
    use BinaryOperator::*;
    match operator {
        BitwiseOR => 7,
        BitwiseXOR => 8,
        BitwiseAnd => 9,
        Equality | Inequality | StrictEquality | StrictInequality => 10,
        LessThan | LessEqualThan | GreaterThan | GreaterEqualThan | In | Instanceof => 11,
        ShiftLeft | ShiftRight | ShiftRightZeroFill => 12,
        Addition | Subtraction => 13,
        Multiplication | Division | Remainder => 14,
        Exponential => 15,
    }
}

fn binary(operator: BinaryOperator, at: Span, children: Vec<Node>) -> Node {
    let text = operator.as_str();
    let form = match operator.is_compare() || operator.is_equality() {
        true if text.starts_with('!') => Form::Compare {
            less: true,
            equal: false,
            greater: true,
        },
        true => Form::Compare {
            less: text.starts_with('<'),
            equal: text.ends_with('='),
            greater: text.starts_with('>'),
        },
        // These two look inside an object.
        false if operator.is_relational() => Form::Load,
        false => Form::Plain,
    };
    let binds = precedence(operator);
    let needs = if operator == BinaryOperator::Exponential {
        [FRAGILE, binds]
    } else {
        [binds, binds + 1]
    };
    Node::new(form, at, needing(children, &needs)).binding(binds)
}

fn updated(mut target: Node) -> Node {
    match target.form {
        Form::Name(_) => target.form = Form::Name(Access::Update),
        Form::Plain => target.children = target.children.into_iter().map(updated).collect(),
        _ => target.tags |= Tags::UPDATED,
    }
    target
}

/// `new` would take the arguments of a call anywhere on the way to its class.
fn as_constructor(callee: &mut Node) {
    callee.needs = ATOM;
    if callee.form == Form::Load {
        callee.children.iter_mut().take(1).for_each(as_constructor);
    }
}

/// Gives the children back if `kind` isn't an expression.
pub fn expression(kind: K, at: Span, children: Vec<Node>) -> Result<Node, Vec<Node>> {
    let node = |form, children, needs: &[u8], binds| {
        Node::new(form, at, needing(children, needs)).binding(binds)
    };
    Ok(match kind {
        _ if let Some(leaf) = leaf(kind, at) => leaf,
        K::BinaryExpression(it) => binary(it.operator, at, children),
        // `??` can't be mixed with the other two, so neither goes unbracketed inside the other.
        K::LogicalExpression(it) => match it.operator {
            LogicalOperator::And => node(Form::And, children, &[6], 6),
            LogicalOperator::Or => node(Form::Or, children, &[5], 5),
            LogicalOperator::Coalesce => {
                node(Form::Choice { exhaustive: false }, children, &[7], 4)
            }
        },
        K::ConditionalExpression(_) => node(
            Form::Choice { exhaustive: true },
            children,
            &[4, ASSIGNMENT],
            CONDITIONAL,
        ),
        K::UnaryExpression(it) => match it.operator {
            UnaryOperator::LogicalNot => node(Form::Not, children, &[UNARY], UNARY),
            UnaryOperator::Delete => node(Form::Store, children, &[FRAGILE], UNARY),
            _ => node(Form::Plain, children, &[FRAGILE], UNARY),
        },
        K::UpdateExpression(_) => node(
            Form::Plain,
            children.into_iter().map(updated).collect(),
            &[CALL],
            UNARY,
        ),
        K::AssignmentExpression(it) => assignment(it, at, children),
        K::NewExpression(it) => {
            let has_arguments = it.span.end != it.callee.span().end;
            let binds = if has_arguments { CALL } else { FRAGILE };
            let mut made = node(Form::Call, children, &[CALL, ASSIGNMENT], binds);
            made.children.iter_mut().take(1).for_each(as_constructor);
            made
        }
        // It reads the contents of whatever it shows.
        K::TemplateLiteral(_) if !children.is_empty() => Node::new(Form::Load, at, children),
        K::CallExpression(_) | K::TaggedTemplateExpression(_) => {
            node(Form::Call, children, &[CALL, ASSIGNMENT], CALL)
        }
        K::ImportExpression(_) | K::JSXElement(_) | K::JSXFragment(_) => {
            node(Form::Call, children, &[ASSIGNMENT], CALL)
        }
        K::StaticMemberExpression(_)
        | K::ComputedMemberExpression(_)
        | K::PrivateFieldExpression(_) => node(Form::Load, children, &[CALL, SEQUENCE], CALL),
        K::ChainExpression(_) => node(
            Form::Choice { exhaustive: false },
            [Node::leaf(Form::Plain, Span::at(at.start))]
                .into_iter()
                .chain(children)
                .collect(),
            &[0],
            FRAGILE,
        ),
        K::AwaitExpression(_) => node(Form::Await, children, &[UNARY], UNARY),
        K::YieldExpression(_) => node(Form::Yield, children, &[ASSIGNMENT], ASSIGNMENT),
        K::SequenceExpression(_) => node(Form::Plain, children, &[ASSIGNMENT], SEQUENCE),
        K::TSAsExpression(_) | K::TSSatisfiesExpression(_) | K::PrivateInExpression(_) => {
            node(Form::Plain, children, &[12], 11)
        }
        K::TSTypeAssertion(_) => node(Form::Plain, children, &[UNARY], UNARY),
        K::TSNonNullExpression(_) | K::TSInstantiationExpression(_) => {
            node(Form::Plain, children, &[CALL], CALL)
        }
        K::ObjectExpression(_) => node(Form::Plain, children, &[ASSIGNMENT], ASSIGNMENT),
        K::SpreadElement(_) => node(Form::Load, children, &[ASSIGNMENT], ASSIGNMENT),
        K::ArrayExpression(_)
        | K::TemplateLiteral(_)
        | K::RegExpLiteral(_)
        | K::BigIntLiteral(_)
        | K::ImportMeta(_) => Node::plain(at, needing(children, &[ASSIGNMENT])),
        K::ParenthesizedExpression(_) => Node::plain(at, children),
        _ => return Err(children),
    })
}

fn leaf(kind: K, at: Span) -> Option<Node> {
    let literal = |constant| Node::leaf(Form::Literal(constant), at);
    Some(match kind {
        K::IdentifierReference(it) if it.name == "arguments" => {
            Node::leaf(Form::Tied(Tie::Arguments), at)
        }
        K::IdentifierReference(it) if it.name == "eval" => {
            Node::leaf(Form::Unmodelled("`eval`"), at)
        }
        K::IdentifierReference(it) if it.name == "undefined" => literal(Constant::Null),
        K::IdentifierReference(_) => Node::leaf(Form::Name(Access::Read), at),
        K::BindingIdentifier(_) => Node::leaf(Form::Name(Access::Write), at),
        K::Super(_) => Node::leaf(Form::Tied(Tie::Inherited("`super`")), at),
        K::NewTarget(_) => Node::leaf(Form::Tied(Tie::Inherited("`new.target`")), at),
        K::ThisExpression(_) => Node::leaf(Form::This, at),
        K::NullLiteral(_) => literal(Constant::Null),
        K::BooleanLiteral(it) => literal(Constant::Boolean(it.value)),
        K::NumericLiteral(it) => literal(Constant::Number(it.value)).binding(FRAGILE),
        K::StringLiteral(it) => literal(Constant::Text {
            is_empty: it.value.is_empty(),
        }),
        _ => return None,
    })
}

fn assignment(it: &AssignmentExpression, at: Span, mut children: Vec<Node>) -> Node {
    let node = |form, children, needs: &[u8], binds| {
        Node::new(form, at, needing(children, needs)).binding(binds)
    };
    let (value, target) = (
        take(&mut children, Some(span(&it.right))),
        take(&mut children, Some(span(&it.left))),
    );
    match it.operator {
        AssignmentOperator::Assign if target.form != Form::Store => {
            node(Form::Assign, vec![value, target], &[ASSIGNMENT], ASSIGNMENT)
        }
        // The object is evaluated before the value, and the store comes after both.
        AssignmentOperator::Assign => node(
            Form::Store,
            target
                .children
                .into_iter()
                .chain([value.needing(ASSIGNMENT)])
                .collect::<Vec<_>>(),
            &[CALL, ASSIGNMENT],
            ASSIGNMENT,
        ),
        operator if operator.is_logical() => node(
            Form::Choice { exhaustive: false },
            vec![updated(target), value],
            &[ASSIGNMENT],
            ASSIGNMENT,
        ),
        _ => node(
            Form::Plain,
            vec![updated(target), value],
            &[ASSIGNMENT],
            ASSIGNMENT,
        ),
    }
}
