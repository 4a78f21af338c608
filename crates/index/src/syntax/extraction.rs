//! Statements that are to become a function: what the analysis found, for a [`super::Backend`] to write.

use recut_model::Span;

use super::{Access, Node};
use crate::facts::Name;
use crate::{Code, DeclRef, FileId};

/// One function, to be made from the first of `fragments` and called from all of them.
pub struct Extraction<'a> {
    pub name: &'a str,
    /// Their variables and exits correspond by position.
    pub fragments: Vec<Fragment<'a>>,
    /// Literals that differ between the fragments, each a further parameter.
    pub varying: Vec<Varying<'a>>,
}

/// One run of statements, in its place.
pub struct Fragment<'a> {
    pub file: FileId,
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
    pub must_share: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExitKind {
    Return,
    /// Rust's `?`.
    Propagate,
    Break(Option<Name>),
    Continue(Option<Name>),
}

/// A jump out of the statements.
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

impl Extraction<'_> {
    /// Whether a file other than the function's own calls it.
    pub fn is_shared(&self) -> bool {
        self.fragments
            .iter()
            .any(|one| one.file != self.fragments[0].file)
    }
    /// The replacements that put parameters in the place of the differing literals.
    pub fn substitutions(&self) -> Vec<(Span, Code)> {
        let each = self.varying.iter().flat_map(|one| {
            one.places
                .iter()
                .map(|&place| (place, one.name.as_str().into()))
        });
        each.collect()
    }
}

impl<'a> Fragment<'a> {
    /// The function that the statements are in.
    pub fn function(&self) -> Option<&'a Node> {
        self.path
            .iter()
            .rev()
            .find(|node| node.form == super::Form::Function)
            .copied()
    }

    /// Whether anything of this form runs as part of the statements.
    pub fn has(&self, form: &super::Form) -> bool {
        self.statements
            .iter()
            .flat_map(Node::own)
            .any(|node| node.form == *form)
    }

    pub fn uses_this(&self) -> bool {
        self.statements
            .iter()
            .flat_map(Node::all)
            .any(|node| node.form == super::Form::This)
    }
}

impl Variable {
    pub fn is_assigned(&self) -> bool {
        self.uses.iter().any(|(_, access)| access.assigns())
    }

    pub fn has(&self, wanted: Access) -> bool {
        self.uses.iter().any(|(_, access)| *access == wanted)
    }
}
