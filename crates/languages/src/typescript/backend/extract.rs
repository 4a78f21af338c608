//! Writes an extracted function: at the top level, as a method if it uses `this`, or beside its
//! call where it must see the variables around it.

use recut_index::facts::{Flags, Kind, RefKind, ScopeKind, Space};
use recut_index::linking::Loading;
use recut_index::syntax::{
    Extracted, Extraction, Form, Fragment, Node, Operand, Tags, Tie, Tree, Variable, Varying,
};
use recut_index::{Code, DeclRef, FileId, Query, RefRef, code};
use recut_model::{Refusal, Span};

use super::outcomes::Outcomes;
use super::{is_typescript, shipping, types};
use crate::exit_protocol::{Protocol, Shape};
use crate::new_method::is_sought;
use crate::parsed::has_word;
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
    extraction: &'a Extraction<'a>,
    first: &'a Fragment<'a>,
    tree: &'a Tree<'a>,
    is_typed: bool,
}

pub fn extract(extraction: &Extraction) -> Result<Extracted, Refusal> {
    let (first, tree) = (extraction.first(), extraction.first().tree);
    let writer = Writer {
        extraction,
        first,
        tree,
        is_typed: is_typescript(tree.program.path(tree.file)),
    };
    match writer
        .place()
        .and_then(|place| Ok((place, writer.parameters()?)))
    {
        Ok((place, parameters)) => writer.write(place, parameters),
        Err(_) if extraction.fragments.len() == 1 && !first.has(&Form::Yield) => {
            writer.write(Place::Beside, Vec::new())
        }
        Err(why) => {
            Err((tree.program).unproven(tree.file, first.span.start, &why, tree.operation.advice))
        }
    }
}

/// Awaiting the new function pauses once more, at its end. Other tasks can tell if the statements
/// may not have paused at all, or if they change something after their last pause.
pub fn added_pause(fragment: &Fragment) -> Option<(Span, &'static str, String)> {
    fn always_pauses(node: &Node) -> bool {
        let mut sure = node
            .children
            .iter()
            .enumerate()
            .filter(|(at, _)| node.always_runs(*at) || node.is_try());
        node.form == Form::Await || sure.any(|(_, it)| always_pauses(it))
    }
    let pause = fragment.nodes().find(|it| it.form == Form::Await)?;
    let last = fragment.statements.iter().rposition(always_pauses);
    let stores = |at: usize| {
        fragment.statements[at + 1..]
            .iter()
            .any(|it| it.has(&Form::Store))
    };
    let reason = "the new function's end is one more pause, at which another task may run and see a change half made";
    (!fragment.ends_function() && last.is_none_or(stores))
        .then(|| (pause.span, "added_pause", reason.to_owned()))
}

/// The member of a class in which `this` is what it is in the fragment.
fn enclosing_member(fragment: &Fragment) -> Option<DeclRef> {
    let (tree, program) = (fragment.tree, fragment.tree.program);
    let owner = fragment
        .path
        .iter()
        .rfind(|it| it.form == Form::Function && !it.is(Tags::ARROW))?
        .span;
    let is_class =
        |class| tree.decl(class).kind == Kind::Class && tree.decl(class).extent.covers(owner);
    let mut all = tree
        .source()
        .facts
        .decl_ids()
        .map(|id| DeclRef::new(tree.file, id));
    all.find(|&it| {
        tree.decl(it).extent.end == owner.end
            && program.scope_kind(it) == ScopeKind::Members
            && program.owner(it).is_some_and(is_class)
    })
}

impl Writer<'_> {
    /// The variables that aren't the module's, with their positions.
    fn variables(&self) -> impl Iterator<Item = (usize, &Variable)> {
        let all = self.first.variables.iter().enumerate();
        all.filter(|(_, it)| self.tree.is_local(it.decl) || it.is_declared_here)
    }

    /// Where it can go other than beside its call, or why there is no such place.
    fn place(&self) -> Result<Place, String> {
        let (tree, first) = (self.tree, self.first);
        if let Some((name, why)) = self
            .variables()
            .find_map(|(_, it)| Some((&it.name, it.must_share?)))
        {
            return Err(format!("`{name}` can't be passed as a copy: {why}"));
        }
        self.reason_to_stay().map_or(Ok(()), Err)?;
        let mut refs = tree.source().facts.refs.iter();
        if !first.uses_this()
            && !refs.any(|it| it.name.starts_with('#') && first.span.covers(it.span))
        {
            return Ok(Place::TopLevel);
        }
        let side = |&it: &DeclRef| (tree.program.owner(it), tree.decl(it).is(Flags::STATIC));
        let members: Option<Vec<_>> = self
            .extraction
            .fragments
            .iter()
            .map(enclosing_member)
            .collect();
        let members = members.filter(|all| all.iter().all(|it| side(it) == side(&all[0])));
        let members =
            members.ok_or("the lines use `this`, and aren't all in methods of one class")?;
        members
            .iter()
            .find_map(|&it| self.obstacle_to_method(it))
            .map_or(Ok(Place::Method(members[0])), Err)
    }

    /// Why the lines must stay inside their function, if they must.
    fn reason_to_stay(&self) -> Option<&'static str> {
        let (tree, first, facts) = (self.tree, self.first, &self.tree.source().facts);
        let is_local = |(decl, _): (DeclRef, _)| {
            tree.is_local(decl)
                && tree.decl(decl).kind != Kind::TypeParameter
                && !tree.is_declared_in(decl, first.span)
        };
        let types = facts
            .ref_ids()
            .filter(|&id| first.span.covers(facts[id].span) && facts[id].space == Space::TYPE);
        let is_in = |fragment: &Fragment, test: &dyn Fn(&Node) -> bool| {
            fragment
                .path
                .iter()
                .any(|it| it.form == Form::Function && test(it))
        };
        // Outside strict mode, `arguments[0]` and the first parameter are one variable.
        let assigns_alias = |fragment: &Fragment| {
            (fragment.variables.iter())
                .any(|it| tree.decl(it.decl).kind == Kind::Parameter && it.is_changed())
                && is_in(fragment, &|it| {
                    it.all().any(|it| it.form == Form::Tied(Tie::Arguments))
                })
        };
        let is_shipped = |one: &Fragment| is_in(one, &|it| shipping::is_shipped(one.tree, it));
        Some(
            if types
                .flat_map(|id| tree.program.find(RefRef::new(tree.file, id)).decls)
                .any(is_local)
            {
                "the lines name a type that is local to their function"
            } else if first
                .path
                .iter()
                .filter_map(|it| it.children.first())
                .any(|it| it.form == Form::Tied(Tie::Namespace))
            {
                "the lines are inside a namespace"
            } else if self.extraction.fragments.iter().any(assigns_alias) {
                "the lines assign a parameter, which `arguments` may follow"
            } else if self.extraction.fragments.iter().any(is_shipped) {
                shipping::SHIPPED
            } else if first.path.iter().any(|it| it.is(Tags::STRICT)) {
                "their function is in strict mode, and the file may not be"
            } else {
                return None;
            },
        )
    }

    /// Why `this.name()` in `caller` might not reach a new method, or might displace another.
    fn obstacle_to_method(&self, caller: DeclRef) -> Option<String> {
        let (program, name) = (self.tree.program, self.extraction.name);
        let (class, own) = (program.owner(caller)?, &program.decl(caller).name);
        let (ancestry, heirs) = (program.ancestry(class), program.subtypes(class));
        let mut family = heirs
            .iter()
            .chain([&class])
            .flat_map(|&it| program.ancestry(it).types.clone());
        let is_implicit = IMPLICIT_MEMBERS.contains(&name)
            || matches!(name, "constructor" | "prototype" | "__proto__");
        let lends = |&file: &FileId| {
            let facts = program.facts(file);
            let is_prototype = |of| {
                facts
                    .head(of)
                    .is_some_and(|id| facts[id].name == "prototype")
            };
            (facts.refs.iter()).any(|it| {
                it.name == *own && matches!(it.kind, RefKind::Member(of) if is_prototype(of))
            })
        };
        Some(
            if family.any(|it| {
                !program
                    .members_named(it.decl, Query::implied(name, caller.file))
                    .is_empty()
            }) {
                format!("a base class or a subclass has its own `{name}`")
            } else if is_implicit || is_sought(program, class, name) {
                format!("other code may look for a method named `{name}`")
            } else if !(self.is_typed
                || (ancestry.outside.is_empty() && ancestry.unknown.is_empty()))
            {
                // In TypeScript the method is private, so the compiler rejects such an override.
                format!("a base class that isn't known may have a `{name}`")
            } else if program.files_with(&TypeScript, own).iter().any(lends) {
                format!("`{own}` may be borrowed by an object that lacks `{name}`")
            } else {
                return None;
            },
        )
    }

    fn parameters(&self) -> Result<Vec<Code>, String> {
        let typed = |(_, it): (usize, &Variable)| {
            let unknown = || format!("the type of `{}` isn't known", it.name);
            let written = self
                .is_typed
                .then(|| types::of_variable(self.tree, it).ok_or_else(unknown));
            Ok(types::annotated(&it.name, written.transpose()?))
        };
        // Every type is asked for before any is found missing, so that one round of questions does.
        let inputs: Vec<_> = self
            .variables()
            .filter(|it| it.1.is_input)
            .map(typed)
            .collect();
        let literal = |it: &Varying| {
            Ok(types::annotated(
                &it.name,
                self.is_typed
                    .then(|| types::of_literals(self.extraction, it)),
            ))
        };
        inputs
            .into_iter()
            .chain(self.extraction.varying.iter().map(literal))
            .collect()
    }

    fn outcomes(&self, place: Place) -> Result<Outcomes<'_>, Refusal> {
        let first = self.first;
        let outputs = self
            .variables()
            .filter(|(_, it)| it.is_output && (it.is_declared_here || place != Place::Beside));
        let protocol = Protocol::of(&self.extraction.fragments, outputs.map(|it| it.0).collect());
        if protocol.shape == Shape::Tail
            && first.has(&Form::Await)
            && first.around().any(Node::is_try)
        {
            let reason = "a promise that these lines return would be awaited inside the `try`";
            return Err(first
                .refuse(reason)
                .next("Leave the `return` out of the range."));
        }
        if let Some(&at) = protocol
            .outputs
            .iter()
            .find(|&&at| protocol.is_carried(at) && !first.variables[at].is_input)
        {
            let reason = format!(
                "`{}` is set here for the code that a jump leads to",
                first.variables[at].name
            );
            return Err(first
                .refuse(reason)
                .next("Leave the jump out of the range."));
        }
        // An async generator may hand its work to another.
        let awaits = first.has(&Form::Await)
            || (first.has(&Form::Yield) && first.function().is_some_and(|it| it.is(Tags::ASYNC)));
        Ok(Outcomes {
            protocol,
            first,
            awaits,
        })
    }

    fn result_type(
        &self,
        place: Place,
        Outcomes {
            protocol, awaits, ..
        }: &Outcomes,
    ) -> Option<Code> {
        let (tree, first) = (self.tree, self.first);
        if protocol.shape == Shape::Values && protocol.outputs.is_empty() {
            let can_assert =
                self.is_typed && place != Place::Beside && !awaits && !first.has(&Form::Yield);
            return can_assert.then(|| types::assertion(first))?;
        }
        // That of the function that the lines are in gives its `return`s their types.
        let function = first.function().filter(|_| protocol.shape == Shape::Tail)?;
        let text = tree.text(function.annotation?);
        let is_promised = function.is(Tags::ASYNC) || text.starts_with("Promise<");
        let is_portable =
            !types::is_predicate(text) && !function.is(Tags::GENERATOR) && is_promised == *awaits;
        is_portable.then_some(tree.copy(function.annotation?, &[]))
    }

    fn write(&self, place: Place, parameters: Vec<Code>) -> Result<Extracted, Refusal> {
        let (extraction, first, tree, name) =
            (self.extraction, self.first, self.tree, self.extraction.name);
        let (print, outcomes) = (tree.printer(), self.outcomes(place)?);
        let passed = || {
            self.variables()
                .filter(|(_, it)| place != Place::Beside && !it.is_declared_here)
        };
        // What the lines assign and aren't given, they declare for themselves.
        let locals = passed()
            .filter(|it| !it.1.is_input)
            .map(|it| print.statement(code!["let ", types::as_declared(tree, it.1)]));
        let assertions = types::non_null_assertions(first)
            .into_iter()
            .filter(|_| self.is_typed);
        let body = outcomes.body(assertions.chain(extraction.substitutions()).collect())?;
        let (body, result) = (
            Code::lines(locals.chain([body])),
            types::annotated("", self.result_type(place, &outcomes)),
        );
        let parameters = Code::join(parameters, ", ");
        let (generics, type_arguments) =
            self.generics(place, &parameters, &code![&body, " ", &result]);
        let (signature, block) = (
            code![generics, "(", parameters, ")", result],
            print.block(body),
        );
        let (prefix, operator) = if outcomes.awaits {
            ("async ", "await ")
        } else {
            ("", "")
        };
        let (star, operator) = if first.has(&Form::Yield) {
            ("*", "yield* ")
        } else {
            ("", operator)
        };
        let (at, definition, receiver) = match place {
            Place::TopLevel => {
                let exports = extraction.is_shared()
                    && tree.program.top_level(tree.file).loading == Loading::Live;
                let head = code![
                    "\n\n",
                    if exports { "export " } else { "" },
                    prefix,
                    "function",
                    star,
                    " ",
                    name
                ];
                (
                    first
                        .path
                        .get(1)
                        .map_or(first.span, |it| tree.commented(it.span))
                        .end,
                    code![head, signature, block],
                    "",
                )
            }
            Place::Method(member) => {
                let own = tree.decl(member);
                let private = if self.is_typed { "private " } else { "" };
                let head = code![
                    "\n\n",
                    private,
                    if own.is(Flags::STATIC) { "static " } else { "" },
                    prefix,
                    star,
                    name
                ];
                (
                    tree.commented(own.extent).end,
                    code![head, signature, block]
                        .indented(tree.source().indentation(own.extent.start)),
                    "this.",
                )
            }
            Place::Beside => {
                let closure = print.declare(
                    name,
                    false,
                    Operand::atom(code![prefix, signature, " =>", block]),
                );
                (
                    first.span.start,
                    closure
                        .then("\n")
                        .indented(tree.source().indentation(first.span.start)),
                    "",
                )
            }
        };
        let call = |(index, fragment): (usize, &Fragment)| {
            let inputs = passed()
                .filter(|it| it.1.is_input)
                .map(|it| fragment.variables[it.0].name.as_str().into());
            let call = code![operator, receiver, name, &type_arguments]
                .called(extraction.arguments(index, inputs));
            outcomes.protocol.call(fragment, call, true, |call| {
                Ok(outcomes.unpack(fragment, call))
            })
        };
        let calls = extraction
            .fragments
            .iter()
            .enumerate()
            .map(call)
            .collect::<Result<_, _>>()?;
        Ok(Extracted {
            at,
            definition,
            calls,
            is_top_level: place == Place::TopLevel,
        })
    }

    /// The type parameters that it needs, and the type arguments where a call can't infer them.
    fn generics(&self, place: Place, parameters: &Code, rest: &Code) -> (Code, String) {
        let (tree, listed) = (self.tree, parameters.text());
        let outermost = match place {
            Place::TopLevel => tree.root().span,
            Place::Method(member) => tree.decl(member).extent,
            Place::Beside => Span::default(),
        };
        let mentioned = format!("{listed} {}", rest.text());
        let named = types::parameters_named(
            tree.program,
            tree.file,
            self.first.span,
            outermost,
            mentioned,
        );
        let names: Vec<_> = named
            .iter()
            .map(|&it| tree.decl(it).name.as_str())
            .collect();
        let declarations = Code::join(
            named.iter().map(|&it| tree.copy(tree.decl(it).extent, &[])),
            ", ",
        );
        match names.iter().all(|name| has_word(&listed, name)) {
            _ if names.is_empty() => Default::default(),
            true => (code!["<", declarations, ">"], String::new()),
            false => (
                code!["<", declarations, ">"],
                format!("<{}>", names.join(", ")),
            ),
        }
    }
}
