//! Writes an extracted function: at the top level, as a method if it uses `this`, or beside its
//! call where it must see the variables around it.

mod writing;

use recut_index::facts::{Flags, Kind, ScopeKind, Space};
use recut_index::syntax::{Extracted, Extraction, Form, Fragment, Node, Variable};
use recut_index::{Code, DeclRef, FileId, Program, Query, RefRef, code, word_offsets};
use recut_model::Refusal;

use super::expressions::ASSIGNMENT;
use super::{is_typescript, shipping, types};
use crate::new_method::is_sought;
use crate::typescript::TypeScript;
use crate::typescript::consequences::IMPLICIT_MEMBERS;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    TopLevel,
    /// After this member of its class.
    Method(DeclRef),
    Beside,
}

struct Writer<'a> {
    program: &'a Program<'a>,
    extraction: &'a Extraction<'a>,
    first: &'a Fragment<'a>,
    is_typescript: bool,
}

/// The member of a class in which `this` is what it is in the fragment.
fn enclosing_member(program: &Program, fragment: &Fragment) -> Option<DeclRef> {
    let owner = fragment
        .path
        .iter()
        .rev()
        .find(|node| node.form == Form::Function && node.binds != ASSIGNMENT)?;
    let facts = program.facts(fragment.file);
    let members = facts.decl_ids().map(|id| DeclRef::new(fragment.file, id));
    let is_in_class = |member: &DeclRef| {
        program.owner(*member).is_some_and(|class| {
            program.decl(class).kind == Kind::Class && program.decl(class).extent.covers(owner.span)
        })
    };
    members
        .filter(|member| {
            program.decl(*member).extent.end == owner.span.end
                && program.scope_kind(*member) == ScopeKind::Members
        })
        .find(is_in_class)
}

fn is_global(program: &Program, variable: &Variable) -> bool {
    program.scope_kind(variable.decl) != ScopeKind::Local && !variable.is_declared_here
}

pub fn extract<'a>(
    program: &'a Program<'a>,
    extraction: &'a Extraction<'a>,
) -> Result<Extracted, Refusal> {
    let first = &extraction.fragments[0];
    let writer = Writer {
        program,
        extraction,
        first,
        is_typescript: is_typescript(program.path(first.file)),
    };
    let obstacle = match writer
        .place()
        .and_then(|place| Ok((place, writer.parameters()?)))
    {
        Ok((place, parameters)) => return writer.write(place, parameters),
        Err(obstacle) => obstacle,
    };
    if extraction.fragments.len() > 1 || first.has(&Form::Yield) {
        return Err(program.unproven(
            first.file,
            first.span.start,
            &obstacle,
            "Choose other lines.",
        ));
    }
    writer.write(Place::Beside, Vec::new())
}

impl Writer<'_> {
    fn inputs(&self) -> impl Iterator<Item = (usize, &Variable)> {
        self.first
            .variables
            .iter()
            .enumerate()
            .filter(|(_, variable)| variable.is_input && !is_global(self.program, variable))
    }

    /// Where it can go other than beside its call, or why there is no such place.
    fn place(&self) -> Result<Place, String> {
        let (program, first) = (self.program, self.first);
        let facts = program.facts(first.file);
        self.require_able_to_leave()?;
        let members: Vec<_> = self
            .extraction
            .fragments
            .iter()
            .map(|fragment| enclosing_member(program, fragment))
            .collect();
        let side = |member: DeclRef| {
            (
                program.owner(member),
                program.decl(member).is(Flags::STATIC),
            )
        };
        let uses_private_name = facts
            .refs
            .iter()
            .any(|name| name.name.starts_with('#') && first.span.covers(name.span));
        match members[0] {
            _ if !first.uses_this() && !uses_private_name => Ok(Place::TopLevel),
            Some(member)
                if members
                    .iter()
                    .all(|other| other.map(side) == Some(side(member))) =>
            {
                let mut callers = members.iter().flatten();
                match callers.find_map(|&caller| self.obstacle_to_method(caller)) {
                    Some(obstacle) => Err(obstacle),
                    None => Ok(Place::Method(member)),
                }
            }
            _ => Err("the lines use `this`, and aren't all in methods of one class".to_owned()),
        }
    }

    /// Otherwise it says why the lines must stay inside their function.
    fn require_able_to_leave(&self) -> Result<(), String> {
        let (program, first) = (self.program, self.first);
        let mut variables = first
            .variables
            .iter()
            .filter(|variable| !is_global(program, variable));
        if let Some((name, reason)) =
            variables.find_map(|variable| Some((&variable.name, variable.must_share?)))
        {
            return Err(format!("`{name}` can't be passed as a copy: {reason}"));
        }
        let facts = program.facts(first.file);
        let is_local_type = |id: &_| {
            let decls = program.find(RefRef::new(first.file, *id)).decls;
            decls.iter().any(|(decl, _)| {
                let own = program.decl(*decl);
                program.scope_kind(*decl) == ScopeKind::Local
                    && own.kind != Kind::TypeParameter
                    && !first.span.covers(own.span)
            })
        };
        if facts
            .ref_ids()
            .filter(|&id| first.span.covers(facts[id].span) && facts[id].space == Space::TYPE)
            .any(|id| is_local_type(&id))
        {
            return Err("the lines name a type that is local to their function".to_owned());
        }
        if first.path.iter().any(|node| {
            node.children
                .first()
                .is_some_and(|mark| mark.form == Form::Tied("a namespace"))
        }) {
            return Err("the lines are inside a namespace".to_owned());
        }
        let opens_strictly = |function: &&Node| {
            let body = function
                .body()
                .map_or("", |body| body.span.of(&program.file(first.file).text));
            body.contains("\"use strict\"") || body.contains("'use strict'")
        };
        if self.assigns_aliased_parameter() {
            return Err("the lines assign a parameter, which `arguments` may follow".to_owned());
        }
        let is_shipped = |fragment: &Fragment| {
            let mut functions = fragment.path.iter().filter(|it| it.form == Form::Function);
            functions.any(|it| shipping::is_shipped(program, fragment.file, it))
        };
        if self.extraction.fragments.iter().any(is_shipped) {
            return Err(shipping::SHIPPED.to_owned());
        }
        if first.path.iter().any(opens_strictly) {
            return Err("their function is in strict mode, and the file may not be".to_owned());
        }
        Ok(())
    }

    /// Outside strict mode, `arguments[0]` and the first parameter are one variable.
    fn assigns_aliased_parameter(&self) -> bool {
        let is_assigned_parameter = |variable: &Variable| {
            self.program.decl(variable.decl).kind == Kind::Parameter
                && variable.uses.iter().any(|(_, access)| access.changes())
        };
        self.extraction.fragments.iter().any(|fragment| {
            let mut functions = fragment.path.iter().filter(|it| it.form == Form::Function);
            fragment.variables.iter().any(is_assigned_parameter)
                && functions.any(|it| it.all().any(|it| it.form == Form::Tied("`arguments`")))
        })
    }

    /// Why `this.name()` in `caller` might not reach a new method, or might displace another.
    fn obstacle_to_method(&self, caller: DeclRef) -> Option<String> {
        let (program, name) = (self.program, self.extraction.name);
        let class = program.owner(caller)?;
        let query = Query::implied(name, caller.file);
        let heirs = program.subtypes(class);
        let has_name = heirs.iter().chain([&class]).any(|&heir| {
            let mut types = program.ancestry(heir).types.clone().into_iter();
            types.any(|ancestor| !program.members_named(ancestor.decl, query).is_empty())
        });
        if has_name {
            return Some(format!("a base class or a subclass has its own `{name}`"));
        }
        if IMPLICIT_MEMBERS.contains(&name)
            || matches!(name, "constructor" | "prototype" | "__proto__")
            || is_sought(program, class, name)
        {
            return Some(format!("other code may look for a method named `{name}`"));
        }
        // In TypeScript the method is private, so the compiler rejects such an override.
        let ancestry = program.ancestry(class);
        let is_known = ancestry.outside.is_empty() && ancestry.unknown.is_empty();
        if !self.is_typescript && !is_known {
            return Some(format!("a base class that isn't known may have a `{name}`"));
        }
        let own = &program.decl(caller).name;
        let borrowed = format!("prototype.{own}");
        let lends = |&file: &FileId| {
            let mut hits = word_offsets(program.sources.text(file), &borrowed);
            hits.next().is_some()
        };
        let is_lent = program.files_with(&TypeScript, own).iter().any(lends);
        is_lent.then(|| format!("`{own}` may be borrowed by an object that lacks `{name}`"))
    }

    fn parameters(&self) -> Result<Vec<Code>, String> {
        let typed = |(_, variable): (usize, &Variable)| match self.is_typescript {
            true => Some(code![
                variable.name.as_str(),
                ": ",
                types::of_variable(self.program, variable)?
            ]),
            false => Some(variable.name.as_str().into()),
        };
        // Every type is asked for before any is found missing, so that one round of questions does.
        let inputs: Vec<_> = self
            .inputs()
            .map(|input| {
                typed(input).ok_or_else(|| format!("the type of `{}` isn't known", input.1.name))
            })
            .collect();
        let varying = self.extraction.varying.iter().map(|one| {
            let text_of = |index: usize| {
                one.values[index]
                    .span
                    .of(&self
                        .program
                        .file(self.extraction.fragments[index].file)
                        .text)
                    .to_owned()
            };
            let written = if self.is_typescript {
                format!(": {}", types::of_literals(&one.values, text_of))
            } else {
                String::new()
            };
            Ok(code![one.name.as_str(), written])
        });
        inputs.into_iter().chain(varying).collect()
    }

    /// Variables that the lines assign but that are declared before them, and aren't passed in.
    fn locals(&self, end: &str) -> Vec<Code> {
        let is_unpassed = |variable: &&Variable| {
            !variable.is_input && !variable.is_declared_here && !is_global(self.program, variable)
        };
        let declare = |variable: &Variable| {
            let written = types::annotation_after(
                self.program,
                self.first.file,
                self.program.decl(variable.decl).span.end,
            );
            let written = written
                .map(|span| code![": ", Code::copied(self.program, self.first.file, span, &[])]);
            code![
                "let ",
                variable.name.as_str(),
                written.unwrap_or_default(),
                end
            ]
        };
        self.first
            .variables
            .iter()
            .filter(is_unpassed)
            .map(declare)
            .collect()
    }

    /// The result type of the function that the lines are in, which gives its `return`s their types.
    fn declared_result(&self) -> Option<Code> {
        let function = self.first.function()?;
        let close = function.children.first()?.span.end + 1;
        let written = types::annotation_after(self.program, self.first.file, close)?;
        let text = written.of(&self.program.file(self.first.file).text);
        let is_async = function
            .span
            .of(&self.program.file(self.first.file).text)
            .starts_with("async")
            || text.starts_with("Promise<");
        let is_portable = !text.contains(" is ")
            && !text.starts_with("asserts")
            && !text.contains("Generator")
            && is_async == self.first.has(&Form::Await);
        is_portable.then(|| {
            code![
                ": ",
                Code::copied(self.program, self.first.file, written, &[])
            ]
        })
    }
}
