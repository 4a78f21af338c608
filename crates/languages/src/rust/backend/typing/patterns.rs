//! The types of the variables that a pattern binds.

use recut_index::DeclRef;
use tree_sitter::Node;

use super::{Typer, field_named};
use crate::parsed::{enclosing, field, has_child};
use crate::rust::backend::types::{Ty, meaning, written};
use crate::rust::backend::{methods, open};

impl<'a> Typer<'a> {
    /// The type of what a pattern is matched against.
    pub(super) fn pattern(self, node: Node) -> Option<Ty> {
        let (at, parent) = (self.at, node.parent()?);
        let siblings: Vec<_> = parent.children(&mut parent.walk()).collect();
        let before = || siblings.iter().take_while(|one| **one != node);
        let position = || {
            before()
                .all(|one| one.kind() != "remaining_field_pattern")
                .then(|| before().filter(|one| one.kind() == ",").count())
        };
        // Matching through a reference binds by reference.
        let part = |whole: Ty, take: &dyn Fn(&Ty) -> Option<Ty>| {
            let inner = take(whole.referent())?;
            Some(match whole {
                Ty::Ref(is_mutable, _, to) => Ty::Ref(
                    is_mutable && !matches!(*to, Ty::Ref(false, ..)),
                    String::new(),
                    inner.into(),
                ),
                _ => inner,
            })
        };
        let by_reference = |holder, of: Ty| {
            Ty::Ref(
                has_child(holder, "mutable_specifier") || has_child(holder, "mut_pattern"),
                String::new(),
                of.into(),
            )
        };
        match parent.kind() {
            "let_declaration" | "parameter" | "let_condition" => match field(parent, "type") {
                Some(declared) => Some(written(at, declared)),
                None => self.expression(field(parent, "value")?),
            },
            "for_expression" => methods::item(self, field(parent, "value")?),
            "match_pattern" => {
                self.expression(field(enclosing(parent, &["match_expression"])?, "value")?)
            }
            "mut_pattern" | "or_pattern" => self.pattern(parent),
            "ref_pattern" => Some(by_reference(parent, self.pattern(parent)?)),
            "reference_pattern" => match self.pattern(parent)? {
                Ty::Ref(.., to) => Some(*to),
                _ => None,
            },
            "tuple_pattern" if has_child(parent, ",") => {
                part(self.pattern(parent)?, &|whole| match whole {
                    Ty::Tuple(all) => all.get(position()?).cloned(),
                    _ => None,
                })
            }
            "tuple_struct_pattern" => part(self.pattern(parent)?, &|whole| {
                let path = field(parent, "type")?;
                match at.source(path) {
                    "Some" | "Ok" if whole.is("Option Result") => Some(whole.argument(0)),
                    "Err" if whole.is("Result") => Some(whole.argument(1)),
                    _ => self.positional(
                        meaning(at, field(path, "name").unwrap_or(path))?,
                        position()?,
                        whole,
                    ),
                }
            }),
            "field_pattern" => {
                let key = field_named(at, field(parent, "name")?)?;
                let own = part(self.pattern(parent.parent()?)?, &|whole| {
                    self.member(key, whole)
                })?;
                Some(if has_child(parent, "ref") {
                    by_reference(parent, own)
                } else {
                    own
                })
            }
            _ => None,
        }
    }

    pub(super) fn positional(self, holder: DeclRef, position: usize, whole: &Ty) -> Option<Ty> {
        let home = open(self.at.program, holder.file)?;
        let body = field(home.at(self.at.program.decl(holder).extent), "body")?;
        let declared = *crate::syntax::field_children(body, "type").get(position)?;
        Some(self.seen_from(&home, declared, whole))
    }
}
