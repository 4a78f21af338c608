//! Statements that are to become a function: what the analysis found, for a backend to write.

use recut_model::{Refusal, Span};

use super::{Access, Form, Node, Tree};
use crate::facts::Name;
use crate::{Code, DeclRef};

/// One function, to be made from the first of `fragments` and called from all of them.
pub struct Extraction<'a> {
    pub name: &'a str,
    /// Their variables and exits correspond by position.
    pub fragments: Vec<Fragment<'a>>,
    /// Literals that differ between the fragments, each a further parameter.
    pub varying: Vec<Varying<'a>>,
}

/// One run of statements, in its place.
#[derive(Clone)]
pub struct Fragment<'a> {
    pub tree: &'a Tree<'a>,
    /// The statements, with the comments among them that the user selected.
    pub span: Span,
    pub statements: &'a [Node],
    /// The nodes around the statements, from the file inwards to their block.
    pub path: Vec<&'a Node>,
    /// Its function's variables that it touches, in order of first use.
    pub variables: Vec<Variable>,
    pub exits: Vec<Exit<'a>>,
    /// Whether control can run off its end.
    pub completes: bool,
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// Its first declaration.
    pub decl: DeclRef,
    pub name: Name,
    /// Within the statements.
    pub uses: Vec<(Span, Access)>,
    /// The value that it has beforehand is needed. That is so of every fragment or none.
    pub is_input: bool,
    /// It is assigned, and the new value is needed afterwards in some fragment.
    pub is_output: bool,
    /// This fragment's later code reads the value that it has at the end.
    pub is_needed_after: bool,
    /// Its declaration is among the statements, and leaves with them.
    pub is_declared_here: bool,
    /// Later code assigns it or changes it in place.
    pub is_changed_after: bool,
    /// Why the function must work on the variable itself rather than on a copy, if it must.
    pub must_share: Option<Sharing>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExitKind {
    Return,
    /// A failure that is passed on, as by `?`.
    Propagate,
    Break(Option<Name>),
    Continue(Option<Name>),
}

/// A jump out of the statements.
#[derive(Clone)]
pub struct Exit<'a> {
    pub kind: ExitKind,
    pub node: &'a Node,
    /// The positions of the variables whose new values are needed where it leads.
    pub carries: Vec<usize>,
}

#[derive(Clone)]
pub struct Varying<'a> {
    pub name: Name,
    /// Where it stands in the first fragment.
    pub places: Vec<Span>,
    /// Its literal in each fragment.
    pub values: Vec<&'a Node>,
}

/// Why a copy of a variable won't do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Global,
    Enclosing,
    CapturedElsewhere,
    CapturedHere,
    ReadByHandler,
    MayBeUnset,
}

impl std::fmt::Display for Sharing {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Global => "it is a global",
            Self::Enclosing => "it belongs to an enclosing function, and changes",
            Self::CapturedElsewhere => "a closure or a pointer elsewhere uses it too",
            Self::CapturedHere => "a closure or a pointer that these lines make keeps using it",
            Self::ReadByHandler => "a handler reads what these lines had assigned when they threw",
            Self::MayBeUnset => "it may have no value yet",
        })
    }
}

pub struct Extracted {
    /// Where in the first fragment's file the definition goes. It is inserted as it is, so it
    /// carries its own blank lines and indentation.
    pub at: u32,
    pub definition: Code,
    /// What replaces each fragment's span.
    pub calls: Vec<Code>,
    /// It is a top-level function, which other files can import.
    pub is_top_level: bool,
}

impl<'a> Extraction<'a> {
    pub fn first(&self) -> &Fragment<'a> {
        &self.fragments[0]
    }

    /// Whether a file other than the function's own calls it.
    pub fn is_shared(&self) -> bool {
        let home = self.first().tree.file;
        self.fragments.iter().any(|one| one.tree.file != home)
    }

    /// The replacements that put parameters in the place of the differing literals.
    pub fn substitutions(&self) -> Vec<(Span, Code)> {
        let places = |one: &Varying| {
            one.places
                .iter()
                .map(|&at| (at, one.name.as_str().into()))
                .collect::<Vec<_>>()
        };
        self.varying.iter().flat_map(places).collect()
    }

    /// The arguments of the call for the fragment at `index`: `variables`, then its own literals.
    pub fn arguments(&self, index: usize, variables: impl Iterator<Item = Code>) -> Vec<Code> {
        let literal = |one: &Varying| self.fragments[index].tree.copy(one.values[index].span, &[]);
        variables.chain(self.varying.iter().map(literal)).collect()
    }
}

impl<'a> Fragment<'a> {
    /// The function that the statements are in.
    pub fn function(&self) -> Option<&'a Node> {
        self.path
            .iter()
            .copied()
            .rfind(|it| it.form == Form::Function)
    }

    /// The body of that function, or else the file.
    pub fn body(&self) -> &'a Node {
        self.function().and_then(Node::body).unwrap_or(self.path[0])
    }

    pub fn block(&self) -> &'a Node {
        self.path[self.path.len() - 1]
    }

    /// The nodes around the statements within their function, innermost first.
    pub fn around(&self) -> impl Iterator<Item = &'a Node> {
        let outwards = self.path.iter().rev().copied();
        outwards.take_while(|it| it.form != Form::Function)
    }

    /// What runs as part of the statements.
    pub fn nodes(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.statements.iter().flat_map(Node::own)
    }

    pub fn has(&self, form: &Form) -> bool {
        self.nodes().any(|node| node.form == *form)
    }

    pub fn uses_this(&self) -> bool {
        let mut all = self.statements.iter().flat_map(Node::all);
        all.any(|node| node.form == Form::This)
    }

    /// Whether nothing of their function follows the statements.
    pub fn ends_function(&self) -> bool {
        let last = self
            .function()
            .and_then(Node::body)
            .and_then(|it| it.children.last());
        last.is_some_and(|last| self.statements.iter().any(|it| it.same(last)))
    }

    pub fn refuse(&self, reason: impl Into<String>) -> Refusal {
        self.tree.blocked(self.span, reason)
    }
}

impl Variable {
    pub fn is_assigned(&self) -> bool {
        self.uses.iter().any(|(_, access)| access.assigns())
    }

    pub fn is_changed(&self) -> bool {
        self.uses.iter().any(|(_, access)| access.changes())
    }

    pub fn has(&self, wanted: Access) -> bool {
        self.uses.iter().any(|(_, access)| *access == wanted)
    }
}
