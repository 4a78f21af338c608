//! From oxc's syntax tree to a syntax tree. Each node is built as the walk leaves it.

pub mod expressions;
mod loops;
pub mod tags;

use oxc_ast::AstKind as K;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use recut_index::syntax::{Access, Form, Node, Tags, Tie};
use recut_model::Span;

use expressions::{ASSIGNMENT, CONDITIONAL, FRAGILE, expression};
use loops::repetition;
use tags::DEFINED;

pub struct Builder {
    /// The children found so far of each node being walked.
    stack: Vec<Vec<Node>>,
    is_typescript: bool,
    loops: usize,
    in_type_declaration: bool,
}

pub fn span(node: &impl GetSpan) -> Span {
    Span::new(node.span().start, node.span().end)
}

/// Takes out the children that lie within a part of the syntax, as one node.
pub fn take(children: &mut Vec<Node>, part: Option<Span>) -> Node {
    let part = part.unwrap_or_default();
    let mut taken: Vec<_> = children
        .extract_if(.., |child| !part.is_empty() && part.covers(child.span))
        .collect();
    if taken.len() == 1 {
        taken.remove(0)
    } else {
        Node::plain(part, taken)
    }
}

fn tied(what: Tie, at: Span, mut children: Vec<Node>) -> Node {
    children.insert(0, Node::leaf(Form::Tied(what), Span::at(at.start)));
    Node::plain(at, children)
}

/// A default in a pattern, which runs only if that part is missing.
fn fallback(default: Node) -> Node {
    let at = default.span;
    Node::new(
        Form::And,
        at,
        vec![Node::empty(at.start), default.needing(ASSIGNMENT)],
    )
}

fn annotation(
    written: &Option<oxc_allocator::Box<oxc_ast::ast::TSTypeAnnotation>>,
) -> Option<Span> {
    written.as_ref().map(|it| span(&it.type_annotation))
}

fn declares_type(kind: K) -> bool {
    matches!(
        kind,
        K::TSInterfaceDeclaration(_) | K::TSTypeAliasDeclaration(_)
    )
}

impl Builder {
    pub fn parse(program: &Program) -> Option<Node> {
        let is_typescript = program.source_type.is_typescript();
        let mut builder = Self {
            stack: vec![Vec::new()],
            is_typescript,
            loops: 0,
            in_type_declaration: false,
        };
        builder.visit_program(program);
        builder.stack.pop()?.pop()
    }

    fn last(&mut self) -> Option<&mut Node> {
        self.stack.last_mut()?.last_mut()
    }

    /// Makes the expression that was just walked the target of an assignment.
    fn assigned(node: &mut Node) {
        match node.form {
            Form::Name(_) => node.form = Form::Name(Access::Write),
            Form::Load => node.form = Form::Store,
            _ => node.children.iter_mut().for_each(Self::assigned),
        }
    }

    /// Gives the children back if `kind` isn't a statement.
    fn statement(&mut self, kind: K, at: Span, mut children: Vec<Node>) -> Result<Node, Vec<Node>> {
        let label = |label: &Option<LabelIdentifier>| {
            label.as_ref().map(|label| label.name.as_str().into())
        };
        let is_assignment = children
            .first()
            .is_some_and(|only| only.form == Form::Assign);
        let form = match kind {
            K::Program(_) | K::BlockStatement(_) | K::FunctionBody(_) | K::TSModuleBlock(_) => {
                Form::Block
            }
            K::StaticBlock(_) => {
                return Ok(function(
                    at,
                    Vec::new(),
                    Some(Node::new(Form::Block, at, children)),
                ));
            }
            K::ExpressionStatement(_) if is_assignment => {
                return Ok(Node {
                    span: at,
                    ..children.remove(0)
                });
            }
            K::ExpressionStatement(_) => Form::Discard,
            K::IfStatement(_) => Form::If,
            K::ReturnStatement(_) => Form::Return,
            K::ThrowStatement(_) => Form::Throw,
            K::BreakStatement(it) => Form::Break(label(&it.label)),
            K::ContinueStatement(it) => Form::Continue(label(&it.label)),
            K::TryStatement(it) => Form::Try {
                has_finally: it.finalizer.is_some(),
            },
            K::WhileStatement(_)
            | K::DoWhileStatement(_)
            | K::ForStatement(_)
            | K::ForInStatement(_)
            | K::ForOfStatement(_) => return repetition(kind, at, children),
            K::SwitchStatement(_) => Form::Breakable {
                label: None,
                takes_plain_break: true,
            },
            // A case may be skipped, or be fallen into from the one above.
            K::SwitchCase(it) => return Ok(case(it.test.as_ref().map(span), at, children)),
            K::LabeledStatement(it) => match children.first_mut().map(|body| &mut body.form) {
                Some(Form::Loop { label, .. }) => {
                    *label = Some(it.label.name.as_str().into());
                    Form::Plain
                }
                _ => Form::Breakable {
                    label: Some(it.label.name.as_str().into()),
                    takes_plain_break: false,
                },
            },
            K::WithStatement(_) => Form::Unmodelled("`with`"),
            K::VariableDeclaration(it) if it.kind.is_using() => {
                return Ok(tied(Tie::Other("`using`"), at, children));
            }
            K::ImportDeclaration(_)
            | K::TSImportEqualsDeclaration(_)
            | K::TSExportAssignment(_) => return Ok(tied(Tie::Other("an import"), at, Vec::new())),
            _ if let Some(what) = tie(kind) => return Ok(tied(what, at, children)),
            K::VariableDeclaration(_)
            | K::EmptyStatement(_)
            | K::DebuggerStatement(_)
            | K::CatchClause(_) => Form::Plain,
            K::TSEnumDeclaration(_) => Form::Plain,
            K::Decorator(_) => Form::Call,
            K::TSInterfaceDeclaration(_) | K::TSTypeAliasDeclaration(_) => {
                children.retain(|child| child.form == Form::Function || child.form == Form::Plain);
                Form::Plain
            }
            // A pattern looks inside its value, and its one name isn't that value.
            K::ObjectPattern(_)
            | K::ArrayPattern(_)
            | K::ObjectAssignmentTarget(_)
            | K::ArrayAssignmentTarget(_) => {
                children.insert(0, Node::leaf(Form::Load, Span::at(at.start)));
                Form::Plain
            }
            K::AssignmentPattern(_) | K::AssignmentTargetWithDefault(_) => {
                let default = children.pop().map(fallback);
                children.splice(..0, default);
                return Err(children);
            }
            K::VariableDeclarator(it) => return Ok(self.declarator(it, at, children)),
            K::V8IntrinsicExpression(_) => Form::Unmodelled("an intrinsic"),
            _ => return Err(children),
        };
        Ok(Node::new(form, at, children))
    }

    fn declarator(&self, it: &VariableDeclarator, at: Span, mut children: Vec<Node>) -> Node {
        let mut target = take(&mut children, Some(span(&it.id)));
        target.annotation = annotation(&it.type_annotation);
        let Some(init) = &it.init else {
            // In a loop's later turns, `var x;` leaves the value that it had.
            if target.is_name() && (self.is_typescript || self.loops > 0) {
                target.form = Form::Name(if self.is_typescript {
                    Access::Declare
                } else {
                    Access::Update
                });
            }
            return Node::plain(at, vec![target]);
        };
        let value = take(&mut children, Some(span(init))).needing(ASSIGNMENT);
        let mut assignment = Node::new(Form::Assign, at, vec![value, target]);
        if !children.is_empty() {
            children.push(assignment);
            assignment = Node::plain(at, children);
        }
        assignment
    }

    /// Gives the children back if `kind` isn't a function or a part of one.
    fn callable(&self, kind: K, at: Span, mut children: Vec<Node>) -> Result<Node, Vec<Node>> {
        let list = children
            .iter()
            .position(|child| child.form == Form::Parameters);
        Ok(match (kind, list) {
            (K::FormalParameter(it), _) => {
                let name = children
                    .iter_mut()
                    .find(|name| name.span == span(&it.pattern));
                name.into_iter().for_each(|name| {
                    name.annotation = annotation(&it.type_annotation).filter(|_| !it.optional)
                });
                let default = it
                    .initializer
                    .as_ref()
                    .map(|default| take(&mut children, Some(span(&**default))).needing(ASSIGNMENT));
                Node::new(
                    Form::Parameter {
                        has_default: default.is_some(),
                    },
                    at,
                    default.into_iter().chain(children).collect(),
                )
            }
            (K::FormalParameterRest(it), _) => {
                children
                    .iter_mut()
                    .for_each(|name| name.annotation = annotation(&it.type_annotation));
                Node::new(Form::Parameter { has_default: false }, at, children)
            }
            (K::TSThisParameter(_), _) => {
                Node::new(Form::Parameter { has_default: false }, at, children)
            }
            (K::FormalParameters(it), _) => {
                let is_bare = it.items.first().is_some_and(|only| only.span == it.span);
                Node::new(
                    Form::Parameters,
                    if is_bare || at.len() < 2 {
                        at
                    } else {
                        Span::new(at.start + 1, at.end - 1)
                    },
                    children,
                )
            }
            (K::ArrowFunctionExpression(it), Some(list)) => arrow(it, list, at, children),
            (K::Function(_) | K::TSMethodSignature(_) | K::TSFunctionType(_), Some(list)) => {
                let mut parameters = children.remove(list);
                let this =
                    children.extract_if(.., |child| matches!(child.form, Form::Parameter { .. }));
                parameters.children.splice(..0, this);
                let body = children.pop_if(|last| last.form == Form::Block);
                let mut function = Node::new(
                    Form::Function,
                    at,
                    [parameters].into_iter().chain(body).collect(),
                );
                if let K::Function(it) = kind {
                    function.annotation = annotation(&it.return_type);
                    function = function
                        .tagged_if(it.r#async, Tags::ASYNC)
                        .tagged_if(it.generator, Tags::GENERATOR);
                }
                let is_declaration = matches!(kind, K::Function(it) if it.is_declaration());
                children.retain(|name| is_declaration && name.is_name());
                children.push(function.binding(FRAGILE));
                if is_declaration {
                    Node::plain(at, children)
                } else {
                    children.remove(0)
                }
            }
            // A field's initialiser runs with each instance.
            (K::PropertyDefinition(_) | K::AccessorProperty(_), _) => {
                function(at, Vec::new(), Some(Node::new(Form::Return, at, children)))
            }
            (K::Class(_), _) => Node::plain(at, children).binding(FRAGILE),
            _ => return Err(children),
        })
    }
}

fn case(test: Option<Span>, at: Span, mut children: Vec<Node>) -> Node {
    let test = take(&mut children, test);
    let inside = Span::new(
        children.first().map_or(at.end, |first| first.span.start),
        at.end,
    );
    Node::new(
        Form::Choice { exhaustive: false },
        at,
        vec![test, Node::new(Form::Block, inside, children)],
    )
}

/// What a statement is called, if it belongs to the top of a file.
fn tie(kind: K) -> Option<Tie> {
    Some(match kind {
        K::ExportDeclaration(_)
        | K::ExportNamedDeclaration(_)
        | K::ExportFromDeclaration(_)
        | K::ExportAllDeclaration(_)
        | K::ExportDefaultDeclaration(_) => Tie::Other("an export"),
        K::TSNamespaceDeclaration(_)
        | K::TSExternalModuleDeclaration(_)
        | K::TSGlobalDeclaration(_) => Tie::Namespace,
        _ => return None,
    })
}

/// `list` is the position of its parameters among the children.
fn arrow(
    it: &oxc_ast::ast::ArrowFunctionExpression,
    list: usize,
    at: Span,
    mut children: Vec<Node>,
) -> Node {
    let body = take(&mut children, Some(span(&it.body)));
    let body = match body.form {
        Form::Block => body,
        // An object literal, which binds like an assignment, needs brackets here.
        _ => Node::new(Form::Return, body.span, vec![body.needing(CONDITIONAL)]),
    };
    let mut arrow =
        Node::new(Form::Function, at, vec![children.remove(list), body]).binding(ASSIGNMENT);
    arrow.annotation = annotation(&it.return_type);
    let arrow = arrow
        .tagged(Tags::ARROW | DEFINED)
        .tagged_if(it.r#async, Tags::ASYNC);
    let inherited = arrow
        .children
        .iter()
        .flat_map(Node::own)
        .find_map(|node| match node.form {
            Form::Tied(what @ (Tie::Arguments | Tie::Inherited(_))) => Some(what),
            _ => None,
        });
    match inherited {
        Some(what) => tied(what, at, vec![arrow]).binding(ASSIGNMENT),
        None => arrow,
    }
}

fn function(at: Span, parameters: Vec<Node>, body: Option<Node>) -> Node {
    let list = Node::new(Form::Parameters, Span::at(at.start), parameters);
    Node::new(Form::Function, at, [list].into_iter().chain(body).collect()).binding(FRAGILE)
}

impl<'a> Visit<'a> for Builder {
    fn enter_node(&mut self, kind: K<'a>) {
        self.loops += usize::from(kind.is_iteration_statement());
        self.in_type_declaration |= declares_type(kind);
        self.stack.push(Vec::new());
    }

    fn leave_node(&mut self, kind: K<'a>) {
        self.loops -= usize::from(kind.is_iteration_statement());
        self.in_type_declaration &= !declares_type(kind);
        let (at, children) = (span(&kind), self.stack.pop().unwrap_or_default());
        let node = self.statement(kind, at, children);
        let node = node.or_else(|children| self.callable(kind, at, children));
        let nodes = node
            .or_else(|children| expression(kind, at, children))
            .map_or_else(|children| children, |node| vec![tags::complete(kind, node)]);
        if let Some(parent) = self.stack.last_mut() {
            parent.extend(nodes);
        }
    }

    fn visit_simple_assignment_target(&mut self, it: &SimpleAssignmentTarget<'a>) {
        walk::walk_simple_assignment_target(self, it);
        self.last().into_iter().for_each(Self::assigned);
    }

    fn visit_assignment_target_property_identifier(
        &mut self,
        it: &AssignmentTargetPropertyIdentifier<'a>,
    ) {
        if let Some(default) = &it.init {
            self.visit_expression(default);
            if let Some(node) = self.last() {
                *node = fallback(node.clone());
            }
        }
        self.visit_identifier_reference(&it.binding);
        self.last().into_iter().for_each(Self::assigned);
    }

    /// A key that is written out isn't a value.
    fn visit_property_key(&mut self, it: &PropertyKey<'a>) {
        if it.static_name().is_none() {
            walk::walk_property_key(self, it);
        }
    }

    fn visit_jsx_attribute_value(&mut self, it: &JSXAttributeValue<'a>) {
        if !matches!(it, JSXAttributeValue::StringLiteral(_)) {
            walk::walk_jsx_attribute_value(self, it);
        }
    }

    fn visit_directive(&mut self, _: &Directive<'a>) {}

    /// Of a type, only its signatures matter, as their parameters can be changed.
    fn visit_ts_type(&mut self, it: &TSType<'a>) {
        if self.in_type_declaration
            && matches!(it, TSType::TSFunctionType(_) | TSType::TSTypeLiteral(_))
        {
            walk::walk_ts_type(self, it);
        }
    }

    fn visit_ts_type_parameter_declaration(&mut self, _: &TSTypeParameterDeclaration<'a>) {}

    fn visit_ts_type_name(&mut self, _: &TSTypeName<'a>) {}
}
