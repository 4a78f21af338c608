//! Terraform and OpenTofu: the names of a module, and those that its callers use.

mod deletion;
mod lower;
mod modules;
mod notes;
mod rules;
mod traversal;

use recut_index::facts::Facts;
use recut_index::{
    Class, Consequence, DeclRef, Found, Hit, Language, Meaning, Obstacle, Program, RefRef,
    Renaming, Role, Typing, Unreadable,
};
use recut_model::Span;

use crate::{paths, syntax};
use notes::{META_ARGUMENTS, Sort};

pub struct Terraform;

impl Language for Terraform {
    fn id(&self) -> &'static str {
        "terraform"
    }

    fn typing(&self) -> Typing {
        Typing::Static
    }

    fn claims(&self, path: &str) -> bool {
        let others = [".tfvars", ".tftest.hcl", ".tofutest.hcl"];
        notes::is_configuration(path) || others.iter().any(|ending| path.ends_with(ending))
    }

    fn lower(&self, path: &str, text: &str) -> Result<Facts, Unreadable> {
        lower::lower(path, text)
    }

    fn reject_name(&self, program: &Program, decl: DeclRef, name: &str) -> Option<String> {
        let why = match rules::sort_of(program, decl) {
            _ if name.starts_with('-') || !syntax::is_identifier(name, &['-']) => {
                "it isn't an identifier"
            }
            Some(Sort::Variable) if META_ARGUMENTS.contains(&name) => "`module` blocks reserve it",
            None if self.is_keyword(name) => "it is a keyword",
            _ => return None,
        };
        Some(why.to_owned())
    }

    fn is_keyword(&self, word: &str) -> bool {
        matches!(
            word,
            "for" | "in" | "if" | "else" | "endif" | "endfor" | "true" | "false" | "null"
        )
    }

    fn other_spellings(&self, name: &str) -> Vec<String> {
        vec![format!("TF_VAR_{name}")]
    }

    fn resolve(&self, program: &Program, reference: RefRef) -> Option<Found> {
        modules::resolve(program, reference)
    }

    fn related(&self, program: &Program, decl: DeclRef) -> Option<Meaning> {
        let (sort, name) = (rules::sort_of(program, decl)?, &program.decl(decl).name);
        let mut all =
            modules::declared(program, paths::folder(program.path(decl.file)), sort, name);
        all.push(decl);
        Some(program.follow(&Found::of(all)))
    }

    fn classify(&self, program: &Program, target: DeclRef, hit: &Hit) -> Option<Class> {
        rules::classify(program, target, hit)
    }

    fn consequences(&self, program: &Program, renaming: &Renaming) -> Vec<Consequence> {
        rules::consequences(program, renaming)
    }

    fn role(&self, program: &Program, decl: DeclRef) -> Option<Role> {
        deletion::role(program, decl)
    }

    fn removal(&self, program: &Program, decl: DeclRef) -> Result<Span, Obstacle> {
        deletion::removal(program, decl)
    }
}
