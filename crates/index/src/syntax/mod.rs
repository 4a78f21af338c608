//! A file's statements and expressions, reduced to what flow and effect analysis needs, and the
//! [`Backend`] through which a language writes code. A syntax tree is made only for a file that a
//! refactoring works inside.

mod backend;
mod extraction;

use recut_model::Span;

use crate::facts::Name;
pub use backend::{
    Backend, Checking, Inlining, Landing, Limits, NewParameter, Operand, Replacements, Semantics,
    SignatureChange,
};
pub use extraction::{Exit, ExitKind, Extracted, Extraction, Fragment, Variable, Varying};

/// The precedence of something that never needs brackets.
pub const ATOM: u8 = u8::MAX;

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub form: Form,
    /// A statement's includes its terminator.
    pub span: Span,
    /// In the order that they run, which needn't be the order of the text.
    pub children: Vec<Node>,
    /// How tightly the expression holds together, on the language's own scale.
    pub binds: u8,
    /// How tightly an expression in this position must hold together to go without brackets.
    pub needs: u8,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// Statements, one for each child, between which others can be put. A file is one.
    Block,
    /// Runs each child once and has no effect of its own: an operator, a literal collection.
    Plain,
    /// A statement that evaluates its one child and drops the result.
    Discard,
    /// `[value, target]`, where the target gets exactly that value.
    Assign,
    /// The statement `[test, then, else?]`.
    If,
    /// Runs the first child, then at most one of the others: a conditional expression, a `match`.
    Choice {
        exhaustive: bool,
    },
    /// `[left, right]`, of which the right runs only if the left is true, or for `Or`, false.
    And,
    Or,
    Not,
    /// `[left, right]`. True for the outcomes that it lists.
    Compare {
        less: bool,
        equal: bool,
        greater: bool,
    },
    /// `[before, test, body, step]`, each an empty `Plain` if there is none. A loop over a
    /// collection writes its variable at the start of `body`. An endless one ends only by a jump.
    Loop {
        label: Option<Name>,
        endless: bool,
    },
    /// What a `break` can leave besides a loop. Without `takes_plain_break`, only by its label.
    Breakable {
        label: Option<Name>,
        takes_plain_break: bool,
    },
    /// `[body, handlers…, finally?]`.
    Try {
        has_finally: bool,
    },
    /// `[value?]`. For a function's final expression, it has the span of that expression.
    Return,
    Break(Option<Name>),
    Continue(Option<Name>),
    Throw,
    /// May return from the function, as Rust's `?` does.
    Propagate,
    /// `[Parameters, body?]`: code that runs later, if at all. The body is a `Block`, or a `Return`.
    Function,
    /// Its span is what lies between the brackets. Each child is a `Parameter`.
    Parameters,
    /// `[default?, names…]`. Markers such as Python's `*` are parameters with no children.
    Parameter {
        has_default: bool,
    },
    /// A plain name, at the span of its declaration or reference in the facts.
    Name(Access),
    /// A constant, in a place where a variable could stand instead.
    Literal(Constant),
    This,
    Await,
    Yield,
    /// `[callee, arguments…]`. It may do anything.
    Call,
    /// Reads through its first child: a member, an element, a pointer's target.
    Load,
    /// Writes through a child: a member, an element, a pointer's target.
    Store,
    /// Means something else in another function, such as `defer` or `arguments`.
    Tied(&'static str),
    /// Syntax whose flow isn't modelled, such as `goto`. No function that holds it is taken apart.
    Unmodelled(&'static str),
    /// Stands before the test of an `if` that must stay whole even if the test is constant, and
    /// says why. See [`Node::pinned`].
    Pinned(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Gives it a whole new value, in a declaration or an assignment.
    Write,
    /// Reads, then writes.
    Update,
    /// Declares it with no value.
    Declare,
    /// Changes part of a value that the variable holds itself, rather than refers to.
    Mutate,
    /// Takes an address that may outlive the statement.
    Alias,
    /// Takes the value away.
    Move,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    Boolean(bool),
    Number(f64),
    Text { is_empty: bool },
    Null,
}

impl Constant {
    /// Whether a test takes it for true, where zero, the empty string and null are false.
    pub fn is_truthy(self) -> bool {
        match self {
            Self::Boolean(truth) => truth,
            Self::Number(number) => number != 0.0,
            Self::Text { is_empty } => !is_empty,
            Self::Null => false,
        }
    }
}

impl Access {
    pub fn reads(self) -> bool {
        !matches!(self, Self::Write | Self::Declare)
    }

    pub fn assigns(self) -> bool {
        matches!(self, Self::Write | Self::Update)
    }

    pub fn changes(self) -> bool {
        !matches!(self, Self::Read | Self::Declare | Self::Move)
    }
}

impl Node {
    pub fn new(form: Form, span: Span, children: Vec<Node>) -> Self {
        Self {
            form,
            span,
            children,
            binds: ATOM,
            needs: 0,
        }
    }

    pub fn leaf(form: Form, span: Span) -> Self {
        Self::new(form, span, Vec::new())
    }

    pub fn binding(mut self, binds: u8) -> Self {
        self.binds = binds;
        self
    }

    pub fn needing(mut self, needs: u8) -> Self {
        self.needs = needs;
        self
    }

    /// This test, marked as one whose `if` can't lose a branch.
    pub fn pinned(self, reason: &'static str) -> Self {
        let mark = Self::leaf(Form::Pinned(reason), Span::at(self.span.start));
        Self::new(Form::Plain, self.span, vec![mark, self])
    }

    /// Itself and everything in it, parents first.
    pub fn all(&self) -> impl Iterator<Item = &Node> {
        self.walk(true)
    }

    /// Like [`Node::all`], but it doesn't enter the functions inside.
    pub fn own(&self) -> impl Iterator<Item = &Node> {
        self.walk(false)
    }

    fn walk(&self, enters_functions: bool) -> impl Iterator<Item = &Node> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let node = stack.pop()?;
            if enters_functions || node.form != Form::Function {
                stack.extend(node.children.iter().rev());
            }
            Some(node)
        })
    }

    /// The nodes that cover `span`, from this one inwards.
    pub fn path_to(&self, span: Span) -> Vec<&Node> {
        let inner = |node: &&'_ Node| node.span.covers(span);
        let mut path = vec![self];
        while let Some(child) = path[path.len() - 1].children.iter().rev().find(inner) {
            path.push(child);
        }
        path
    }

    /// A function's body.
    pub fn body(&self) -> Option<&Node> {
        self.children.get(1).filter(|_| self.form == Form::Function)
    }

    /// A block's statements, or anything else as the only one.
    pub fn statements(&self) -> &[Node] {
        if self.form == Form::Block {
            &self.children
        } else {
            std::slice::from_ref(self)
        }
    }
}
