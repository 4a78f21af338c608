//! Writes an extracted function: at the top level, as a method if it uses `self` or `cls`, or
//! beside its call where it must work on the variables around it.

mod writing;

use recut_index::facts::{Flags, Kind, ScopeKind};
use recut_index::syntax::{Access, Extracted, Extraction, Fragment, Node, Variable};
use recut_index::{Code, DeclRef, Program, Query, code, word_offsets};
use recut_model::{Refusal, Span, Status};

use super::obstacles::{self, is_surely_read};
use super::statements::{DEFINITION, SHARING};
use super::{has_mangled_name, text};
use crate::new_method::is_sought;
use crate::python::Python;
use crate::python::notes::is_test_file;

/// The one reason to share a variable that [`is_surely_read`] can answer.
const MAY_BE_UNSET: &str = "it may have no value yet";

#[derive(Clone, Copy, PartialEq)]
enum Place {
    TopLevel,
    /// After this method, whose receiver it shares.
    Method(DeclRef),
    Beside,
}

struct Writer<'a> {
    program: &'a Program<'a>,
    extraction: &'a Extraction<'a>,
    first: &'a Fragment<'a>,
}

pub fn extract<'a>(
    program: &'a Program<'a>,
    extraction: &'a Extraction<'a>,
) -> Result<Extracted, Refusal> {
    let writer = Writer {
        program,
        extraction,
        first: &extraction.fragments[0],
    };
    let refuse = |fragment: &Fragment, reason: String| {
        program.blocked(
            fragment.file,
            fragment.span.start,
            reason,
            "Choose other lines.",
        )
    };
    if extraction.name.starts_with("test") && is_test_file(program.path(writer.first.file)) {
        return Err(Refusal::new(
            Status::InvalidNewName,
            format!("pytest would run `{}` as a test", extraction.name),
            "Choose another name.",
        ));
    }
    for fragment in &extraction.fragments {
        obstacles::of(program, extraction, fragment)
            .map_or(Ok(()), |reason| Err(refuse(fragment, reason.to_owned())))?;
    }
    let place = writer
        .place()
        .map_err(|reason| refuse(writer.first, reason))?;
    let shared = writer
        .shared(place)
        .map_err(|reason| refuse(writer.first, reason))?;
    writer.write(place, shared)
}

impl<'a> Writer<'a> {
    fn is_local(&self, variable: &Variable) -> bool {
        self.program.scope_kind(variable.decl) == ScopeKind::Local
    }

    /// Whether the new function reaches it as the module's, rather than having it passed or returned.
    fn is_global(&self, position: usize) -> bool {
        self.extraction.fragments.iter().any(|fragment| {
            let variable = &fragment.variables[position];
            !self.is_local(variable)
                && (fragment.function().is_some() || variable.must_share.is_some())
        })
    }

    /// The method that a fragment is directly in, with the position of its receiver if it is used.
    fn method(&self, fragment: &Fragment) -> Option<(DeclRef, Option<usize>)> {
        let (program, function) = (self.program, fragment.function()?);
        let facts = program.facts(fragment.file);
        let id = facts.decl_ids().find(|&id| {
            facts[id].body.is_some()
                && facts[id].extent.end == function.span.end
                && function.span.covers(facts[id].span)
                && facts[id].span < function.children[0].span
        })?;
        let receiver = facts[id]
            .params
            .first()
            .filter(|&&it| facts[it].is(Flags::RECEIVER))?;
        let receiver = DeclRef::new(fragment.file, *receiver);
        (program.merged_with(receiver).len() == 1).then(|| {
            (
                DeclRef::new(fragment.file, id),
                fragment.variables.iter().position(|it| it.decl == receiver),
            )
        })
    }

    /// A method of the new name would override, be overridden, or be found by a test runner.
    fn is_free_as_method(&self, method: DeclRef) -> bool {
        let (program, name) = (self.program, self.extraction.name);
        let receiver = program.type_of_decl(method.with(program.decl(method).params[0]));
        let inherited = program.member(&receiver, Query::implied(name, method.file));
        let is_member = |decl: &DeclRef| program.scope_kind(*decl) == ScopeKind::Members;
        inherited.decls.is_empty()
            && (!inherited.outside || name.starts_with('_'))
            && !name.starts_with("test")
            && !program
                .owner(method)
                .is_some_and(|class| is_sought(program, class, name))
            && !program.declarations_of(&Python, name).iter().any(is_member)
            && program
                .facts(method.file)
                .named("__getattribute__")
                .is_empty()
    }

    fn place(&self) -> Result<Place, String> {
        let (program, first, all) = (self.program, self.first, &self.extraction.fragments);
        let unshared = |(position, variable): (usize, &Variable)| {
            let is_passable =
                variable.must_share? == MAY_BE_UNSET && is_surely_read(first, variable);
            (!is_passable && !self.is_global(position)).then(|| {
                format!(
                    "`{}` can't be passed as a copy: {}",
                    variable.name,
                    variable.must_share.unwrap_or_default()
                )
            })
        };
        if let Some(reason) = first.variables.iter().enumerate().find_map(unshared) {
            let can_nest = all.len() == 1 && first.function().is_some() && !first.uses_this();
            return if can_nest {
                Ok(Place::Beside)
            } else {
                Err(reason)
            };
        }
        let needs_class = first.uses_this() || has_mangled_name(program, first.file, first.span);
        let side = |(method, position): (DeclRef, Option<usize>)| {
            (
                program.owner(method),
                program.decl(method).is(Flags::STATIC),
                position,
            )
        };
        match self.method(first) {
            Some(own @ (method, position))
                if (needs_class || position.is_some())
                    && all.iter().all(|it| self.method(it).map(side) == Some(side(own)))
                    && self.is_free_as_method(method) => Ok(Place::Method(method)),
            _ if !needs_class => Ok(Place::TopLevel),
            _ if all.len() == 1 && !first.uses_this() && first.function().is_some() => Ok(Place::Beside),
            _ => Err("the lines use `super()` or a private name, and can't be a method of that name in their class".to_owned()),
        }
    }

    /// The `global` and `nonlocal` statements for the variables that it assigns in place.
    fn shared(&self, place: Place) -> Result<Vec<Code>, String> {
        let (program, first) = (self.program, self.first);
        let (mut globals, mut nonlocals) = (Vec::new(), Vec::new());
        for (position, variable) in first
            .variables
            .iter()
            .enumerate()
            .filter(|(_, it)| it.is_assigned() || it.has(Access::Declare))
        {
            let is_global = self.is_global(position);
            if !is_global && (place != Place::Beside || variable.is_declared_here) {
                continue;
            }
            let mut others = self
                .extraction
                .fragments
                .iter()
                .map(|it| &it.variables[position]);
            if others.any(|other| other.decl != variable.decl) {
                return Err(format!(
                    "`{}` is a global, and another copy assigns another variable",
                    variable.name
                ));
            }
            let mut decls = program
                .merged_with(variable.decl)
                .into_iter()
                .map(|it| program.decl(it));
            let is_annotated =
                |at: Span| program.file(first.file).text[at.end as usize..].starts_with(": ");
            if decls.any(|it| {
                first.span.covers(it.span) && it.kind == Kind::Variable && is_annotated(it.span)
            }) {
                return Err(format!(
                    "`{}` is annotated here, so another function can't assign it",
                    variable.name
                ));
            }
            let is_listed = self.own_globals(first).any(|it| {
                word_offsets(text(program, first.file, it.span), &variable.name)
                    .next()
                    .is_some()
            });
            if is_global {
                &mut globals
            } else {
                &mut nonlocals
            }
            .extend((!is_listed).then_some(variable.name.as_str()));
        }
        let lists = [("global ", globals), ("nonlocal ", nonlocals)].into_iter();
        Ok(lists
            .filter(|(_, names)| !names.is_empty())
            .map(|(word, names)| code![word, names.join(", ")])
            .collect())
    }

    fn own_globals(&self, fragment: &Fragment<'a>) -> impl Iterator<Item = &'a Node> + use<'a> {
        fragment
            .statements
            .iter()
            .filter(|node| node.binds == SHARING)
    }

    /// The `global` statements among the lines that the rest of their function still needs.
    fn kept_globals(&self, fragment: &Fragment<'a>) -> Vec<Code> {
        let (program, file) = (self.program, fragment.file);
        let end = fragment
            .function()
            .map_or(fragment.span.end, |it| it.span.end.max(fragment.span.end));
        let rest = text(program, file, Span::new(fragment.span.end, end));
        let is_needed = |node: &&Node| {
            let mut names = text(program, file, node.span)["global".len()..].split(',');
            names.any(|name| {
                word_offsets(
                    rest,
                    name.trim_matches(|c: char| c == '\\' || c.is_whitespace()),
                )
                .next()
                .is_some()
            })
        };
        self.own_globals(fragment)
            .filter(is_needed)
            .map(|node| Code::copied(program, file, node.span, &[]))
            .collect()
    }

    /// Where the definition goes. At the top level that is above its first use, which may run at once.
    fn offset(&self, place: Place) -> u32 {
        let (program, first) = (self.program, self.first);
        let source = program.file(first.file);
        match place {
            Place::Beside => first.span.start,
            Place::Method(method) => {
                let namesakes = program
                    .merged_with(method)
                    .into_iter()
                    .filter(|it| it.file == first.file)
                    .map(|it| program.decl(it));
                let last = namesakes
                    .filter(|it| it.body.is_some())
                    .map(|it| it.extent)
                    .max()
                    .unwrap_or(program.decl(method).extent);
                let own = program.decl(method).extent;
                let is_sibling = source.indentation(last.start) == source.indentation(own.start);
                source
                    .with_comments(if is_sibling { last } else { own })
                    .end
            }
            Place::TopLevel => {
                let here = self
                    .extraction
                    .fragments
                    .iter()
                    .filter(|it| it.file == first.file);
                let earliest = here.min_by_key(|it| it.span).unwrap_or(first);
                let Some(statement) = earliest.path.get(1) else {
                    return earliest
                        .span
                        .start
                        .min(source.with_comments(earliest.statements[0].span).start);
                };
                // Overloads stay next to their implementation.
                let name = |node: &Node| {
                    node.children
                        .last()
                        .filter(|_| node.binds == DEFINITION)
                        .map(|it| text(program, first.file, it.span))
                };
                let before = earliest.path[0]
                    .children
                    .iter()
                    .rev()
                    .skip_while(|it| it.span > statement.span);
                let top = before
                    .take_while(|it| name(it).is_some() && name(it) == name(statement))
                    .last();
                source.with_comments(top.unwrap_or(statement).span).start
            }
        }
    }
}
