//! Terraform and OpenTofu: the names of a module, and those that its callers use.

mod deletion;
mod lower;
mod modules;
mod notes;
mod project;
mod rules;
mod shape;
mod sketch;
mod traversal;

use recut_index::facts::Facts;
use recut_index::{
    Class, Consequence, DeclRef, Descriptor, Found, Hit, Language, Meaning, Obstacle, Program,
    RefRef, Renaming, Role, Unreadable,
};
use recut_model::Span;

use crate::{paths, syntax};
use notes::{META_ARGUMENTS, Sort};

pub struct Terraform;

static DESCRIPTOR: Descriptor = Descriptor {
    id: "terraform",
    extensions: &["tf", "tofu", "tfvars", "tftest.hcl", "tofutest.hcl"],
    keywords: &["for in if else endif endfor true false null"],
    lexicon: Some(&sketch::LEXICON),
    shapes: shape::SHAPES,
    project: project::PROJECT,
    tools: project::TOOLS,
    ..Descriptor::DEFAULT
};

impl Language for Terraform {
    fn descriptor(&self) -> &'static Descriptor {
        &DESCRIPTOR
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
            None if DESCRIPTOR.is_keyword(name) => "it is a keyword",
            _ => return None,
        };
        Some(why.to_owned())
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
