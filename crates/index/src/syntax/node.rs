//! The nodes of the syntax tree.

use recut_model::Span;

use crate::facts::Name;

/// The binding power of something that never needs brackets.
pub const ATOM: u8 = u8::MAX;

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub form: Form,
    /// A statement's includes its terminator.
    pub span: Span,
    /// In the order that they run, which needn't be the order of the text.
    pub children: Vec<Node>,
    pub tags: Tags,
    /// The type that is written for a declared name, or for a function's result.
    pub annotation: Option<Span>,
    /// How tightly the expression holds together, on the language's own scale.
    pub binds: u8,
    /// How tightly an expression in this position must hold together to go without brackets.
    pub needs: u8,
    /// On the test of an `if`: why that must stay whole even if the test is constant. On a
    /// declaration: why it can't be removed.
    pub pinned: Option<&'static str>,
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
    /// Means something else in another function.
    Tied(Tie),
    /// Syntax whose flow isn't known, such as `goto`, and any that its language doesn't list. No
    /// function that holds it is taken apart.
    Unmodelled(&'static str),
}

/// What ties a piece of syntax to the function that it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    /// It reads the function's arguments by position.
    Arguments,
    /// It runs when the function returns.
    Deferral,
    /// An attribute, which stays with its statement.
    Attribute,
    Namespace,
    /// Something of the function that its arrow functions see too, by its name.
    Inherited(&'static str),
    Other(&'static str),
}

impl std::fmt::Display for Tie {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Arguments => "`arguments`",
            Self::Deferral => "`defer`",
            Self::Attribute => "an attribute",
            Self::Namespace => "a namespace",
            Self::Inherited(what) | Self::Other(what) => what,
        })
    }
}

bitflags::bitflags! {
    /// Bits 48 and up are each language's own.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Tags: u64 {
        // Functions.
        const ASYNC = 1;
        const GENERATOR = 1 << 1;
        /// It has no `this` of its own.
        const ARROW = 1 << 2;
        /// A body whose directive puts it in strict mode.
        const STRICT = 1 << 3;

        // Parameters and arguments.
        /// It takes its argument apart.
        const PATTERN = 1 << 4;
        /// It runs its argument's iterator.
        const ITERATES = 1 << 5;
        /// A marker: the parameters after it can only be named.
        const NAMES_FOLLOW = 1 << 6;
        /// A marker: the parameters before it can't be named.
        const POSITIONS_END = 1 << 7;
        /// It gathers, or spreads, named arguments.
        const KEYWORDS = 1 << 8;
        /// It spreads its one child.
        const SPREAD = 1 << 9;

        // Statements.
        /// A block whose span has its braces.
        const BRACED = 1 << 10;
        /// An `if` whose keyword has the `else` in it.
        const CHAINED = 1 << 11;
        /// A string that would be a docstring or a directive at the start of a body.
        const PROLOGUE = 1 << 12;
        const IMPORT = 1 << 13;
        /// It defines a named function.
        const DEFINITION = 1 << 14;
        const CLASS = 1 << 15;
        /// It says that names are those of an outer scope.
        const SHARING = 1 << 16;
        /// An `if` that stands where any expression can, or a block that holds only its value.
        const VALUE = 1 << 17;
        /// It declares for the whole function, wherever it stands.
        const HOISTED = 1 << 18;
        /// A `Try` whose handlers may catch more than errors.
        const CATCHES_ALL = 1 << 19;

        // What an expression is.
        /// Only its one child, in round brackets.
        const BRACKETED = 1 << 20;
        /// It shows each child, as soon as that is evaluated, in a string or in markup.
        const INTERPOLATED = 1 << 21;
        /// It makes a new object each time that it is evaluated.
        const ALLOCATES = 1 << 22;
        /// It has a brace outside any brackets.
        const HAS_BRACE = 1 << 23;
        /// It denotes a member, and not only that member's value.
        const MEMBER = 1 << 24;
        /// It denotes a variable, and not only that variable's value.
        const VARIABLE = 1 << 25;
        /// It is a name that nothing declares.
        const UNDECLARED = 1 << 26;
        const LITERAL = 1 << 27;
        /// The program has one for each place where it is written: a static, a line number.
        const SINGLETON = 1 << 28;
        /// It means something else in another file.
        const FILE_BOUND = 1 << 29;

        // Where an expression stands.
        /// It is read and then written, so no variable can hold it instead.
        const UPDATED = 1 << 30;
        /// A brace here would open the statement's block.
        const IN_HEADER = 1 << 31;
        /// The place would act on a member itself, as a call or `delete` does.
        const TAKES_MEMBER = 1 << 32;
        const TAKES_VARIABLE = 1 << 33;
        const TAKES_UNDECLARED = 1 << 34;
        /// It raises an error for some operands, as a division or an index does.
        const MAY_FAIL = 1 << 40;
        const _ = !0;
    }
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
            tags: Tags::empty(),
            annotation: None,
            binds: ATOM,
            needs: 0,
            pinned: None,
        }
    }

    pub fn leaf(form: Form, span: Span) -> Self {
        Self::new(form, span, Vec::new())
    }

    pub fn plain(span: Span, children: Vec<Node>) -> Self {
        Self::new(Form::Plain, span, children)
    }

    /// Stands for a part that is absent.
    pub fn empty(at: u32) -> Self {
        Self::leaf(Form::Plain, Span::at(at))
    }

    pub fn binding(self, binds: u8) -> Self {
        Self { binds, ..self }
    }

    pub fn needing(self, needs: u8) -> Self {
        Self { needs, ..self }
    }

    pub fn tagged(self, tags: Tags) -> Self {
        self.tagged_if(true, tags)
    }

    pub fn tagged_if(mut self, holds: bool, tags: Tags) -> Self {
        self.tags |= if holds { tags } else { Tags::empty() };
        self
    }

    /// Whether it has any of the tags.
    pub fn is(&self, tags: Tags) -> bool {
        self.tags.intersects(tags)
    }

    /// Whether it is this very node, and not an equal one.
    pub fn same(&self, other: &Node) -> bool {
        std::ptr::eq(self, other)
    }

    pub fn position_of(&self, child: &Node) -> Option<usize> {
        self.children.iter().position(|one| one.same(child))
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

    /// Whether something of this form runs as part of it.
    pub fn has(&self, form: &Form) -> bool {
        self.own().any(|node| node.form == *form)
    }

    pub fn is_name(&self) -> bool {
        matches!(self.form, Form::Name(_))
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.form, Form::Literal(_))
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.form, Form::Loop { .. })
    }

    pub fn is_try(&self) -> bool {
        matches!(self.form, Form::Try { .. })
    }

    /// Whether it would mean something else in another function, or may.
    pub fn is_tied(&self) -> bool {
        matches!(self.form, Form::Tied(_) | Form::Unmodelled(_))
    }

    /// Whether the child at a position runs exactly once when this does, unless something jumps.
    pub fn always_runs(&self, position: usize) -> bool {
        match self.form {
            Form::Function | Form::Parameters | Form::Parameter { .. } | Form::Try { .. } => false,
            Form::If | Form::Choice { .. } | Form::And | Form::Or | Form::Loop { .. } => {
                position == 0
            }
            _ => true,
        }
    }

    // Roles. Each is `None` for a node of another form.

    fn role(&self, form: &Form, position: usize) -> Option<&Node> {
        self.children.get(position).filter(|_| self.form == *form)
    }

    /// A function's parameters, with any markers among them.
    pub fn parameters(&self) -> &[Node] {
        self.role(&Form::Function, 0)
            .map_or(&[], |list| &list.children)
    }

    /// A function's body.
    pub fn body(&self) -> Option<&Node> {
        self.role(&Form::Function, 1)
    }

    /// A parameter's default.
    pub fn default(&self) -> Option<&Node> {
        self.role(&Form::Parameter { has_default: true }, 0)
    }

    pub fn condition(&self) -> Option<&Node> {
        self.role(&Form::If, 0)
    }

    pub fn then(&self) -> Option<&Node> {
        self.role(&Form::If, 1)
    }

    /// The `else` of an `if`: a block, or the next `if` of a chain.
    pub fn otherwise(&self) -> Option<&Node> {
        self.role(&Form::If, 2)
    }

    /// What is assigned or returned.
    pub fn value(&self) -> Option<&Node> {
        self.role(&Form::Assign, 0).or(self.role(&Form::Return, 0))
    }

    /// What is assigned to.
    pub fn target(&self) -> Option<&Node> {
        self.role(&Form::Assign, 1)
    }

    pub fn callee(&self) -> Option<&Node> {
        self.role(&Form::Call, 0)
    }

    /// A block's statements, or anything else as the only one.
    pub fn statements(&self) -> &[Node] {
        match self.form {
            Form::Block => &self.children,
            _ => std::slice::from_ref(self),
        }
    }
}
