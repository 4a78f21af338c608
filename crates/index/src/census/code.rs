//! Hits that are declarations and references.

use recut_model::Provenance;

use super::{Bound, Class, Classifier, Site, Unknown, flows};
use crate::facts::{Kind, RefKind};
use crate::{DeclRef, Doubt, Meaning, Query, Reach, Typing, Value};

impl Classifier<'_> {
    pub(super) fn classify_bound(&self, bound: &Bound) -> Class {
        let meaning = &bound.meaning;
        let provenance = if meaning.from_server {
            Provenance::ExactLsp
        } else {
            Provenance::Resolved
        };
        let is_target = self.is_target(&meaning.decls);
        let unknown =
            |kind, reason: &str| Class::Unknown(Unknown::for_server(kind, reason.to_owned()));
        let reference = match bound.at.site {
            Site::Decl(_) if is_target => return Class::Target(provenance),
            Site::Decl(id) => {
                return self.classify_other_decl(DeclRef::new(bound.at.file, id), meaning);
            }
            Site::Ref(id) => &self.program.facts(bound.at.file)[id],
        };
        if is_target {
            let all_target = meaning.decls.iter().all(|&decl| self.is_target(&[decl]));
            return match meaning.doubt {
                None if !meaning.outside => Class::Target(provenance),
                Some(Doubt::Ambiguous) if all_target && !meaning.outside => {
                    Class::Target(provenance)
                }
                _ => unknown("ambiguous", "this may mean the target, or something else"),
            };
        }
        if !self.is_in_doubt(meaning) {
            return Class::Other;
        }
        match reference.kind {
            RefKind::Member(_) if self.may_be_anywhere() => {
                unknown("untyped_receiver", "the type of the receiver isn't known")
            }
            RefKind::Keyword(_) if self.may_be_keyword() => unknown(
                "unknown_callee",
                "it isn't known which parameter this argument goes to",
            ),
            RefKind::Name | RefKind::Custom(_)
                if self.reach != Reach::Calls || bound.at.file == self.target.file =>
            {
                unknown(
                    "unresolved_name",
                    "it isn't known where this name comes from",
                )
            }
            _ => Class::Other,
        }
    }

    /// Whether a meaning that isn't the target is doubted in a way that could make it so.
    pub(super) fn is_in_doubt(&self, meaning: &Meaning) -> bool {
        match meaning.doubt {
            None | Some(Doubt::Ambiguous) => false,
            Some(Doubt::OutsideObject) => {
                // `this` in an unrelated type is never the owner, whatever it inherits.
                self.related.has_outside_base
                    && self.language.typing() == Typing::Dynamic
                    && meaning.misses.is_empty()
            }
            Some(Doubt::NoSuchMember) => {
                self.is_member()
                    && (meaning.misses.is_empty()
                        || meaning.misses.iter().any(|miss| !miss.on_this))
            }
            Some(Doubt::Unresolved) => {
                let on_objects = !meaning.misses.is_empty();
                !on_objects || self.is_member()
            }
        }
    }

    fn may_be_keyword(&self) -> bool {
        let is_field = |decl: &DeclRef| self.program.decl(*decl).kind == Kind::Field;
        self.reach == Reach::Calls || self.family.iter().any(is_field)
    }

    fn classify_other_decl(&self, decl: DeclRef, meaning: &Meaning) -> Class {
        let program = self.program;
        if self.related.flows.twins.contains(&decl) {
            let reason = "its type is shaped like the target's, and a value of unknown type may pass between them";
            return Class::Unknown(Unknown::at_name("same_shape", reason.to_owned()));
        }
        let has_unknown_base = |owner: &DeclRef| {
            program.decl(*owner).kind == Kind::Class && !program.ancestry(*owner).unknown.is_empty()
        };
        if self.is_member()
            && self.language.typing() == Typing::Dynamic
            && program.owner_types(decl).iter().any(has_unknown_base)
        {
            let reason = "its class has a base that isn't known, so it may override the target";
            return Class::Unknown(Unknown::at_name("unknown_base", reason.to_owned()));
        }
        let literal = program
            .owner(decl)
            .filter(|&owner| program.decl(owner).kind == Kind::Literal);
        let (kind, reason) = match literal {
            _ if meaning.doubt < Some(Doubt::NoSuchMember) => return Class::Other,
            Some(literal) if self.resembles_owner(literal) => (
                "untyped_literal",
                "it isn't known which type this object is used as",
            ),
            None if program.decl(decl).kind == Kind::Import
                && self.reach == Reach::Project
                && self.is_in_doubt(meaning) =>
            {
                (
                    "unresolved_name",
                    "it isn't known where this name comes from",
                )
            }
            _ => return Class::Other,
        };
        Class::Unknown(Unknown::for_server(kind, reason.to_owned()))
    }

    /// Whether an object literal could be an owner of the target, or part of one.
    fn resembles_owner(&self, literal: DeclRef) -> bool {
        let program = self.program;
        self.related.owners.iter().any(|&owner| {
            let instance = Value::Instance(owner, Default::default());
            let has = |&key: &DeclRef| {
                program
                    .member_of(&instance, Query::implied(&program.decl(key).name, key.file))
                    .exists()
            };
            program.members(literal).iter().all(has) || flows::fits(program, literal, owner)
        })
    }
}
