//! Writes an extracted function: at the top level, as a method if it uses `self` or `cls`, or
//! beside its call where it must work on the variables around it.

use recut_index::facts::{Flags, ScopeKind};
use recut_index::libraries::GLOBAL;
use recut_index::syntax::{
    ATOM, Access, Exit, ExitKind, Extracted, Extraction, Form, Fragment, Node, Operand, Tags, Tree,
    Variable,
};
use recut_index::{Code, DeclRef, Query, Type, code};
use recut_model::{Refusal, Span, Status};

use super::annotations::Annotations;
use super::tree::expressions::LAMBDA;
use super::{has_mangled_name, is_in_class_body};
use crate::exit_protocol::{Edits, Protocol, Shape, Unpacked};
use crate::new_method::is_sought;
use crate::python::Python;
use crate::python::notes::{Notes, is_test_file};

const LINE_WIDTH: usize = 88;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    TopLevel,
    /// After this method, whose receiver it shares.
    Method(DeclRef),
    Beside,
}

struct Writer<'a> {
    extraction: &'a Extraction<'a>,
    first: &'a Fragment<'a>,
    tree: &'a Tree<'a>,
    place: Place,
}

pub fn extract(extraction: &Extraction) -> Result<Extracted, Refusal> {
    let (first, name) = (extraction.first(), extraction.name);
    if name.starts_with("test") && is_test_file(first.tree.program.path(first.tree.file)) {
        let reason = format!("pytest would run `{name}` as a test");
        return Err(Refusal::new(
            Status::InvalidNewName,
            reason,
            "Choose another name.",
        ));
    }
    for fragment in &extraction.fragments {
        hazard(extraction, fragment).map_or(Ok(()), |it| Err(fragment.refuse(it)))?;
    }
    let place = place(extraction).map_err(|it| first.refuse(it))?;
    Writer {
        extraction,
        first,
        tree: first.tree,
        place,
    }
    .write()
}

fn hazard(extraction: &Extraction, fragment: &Fragment) -> Option<&'static str> {
    let (function, yields, tree) = (
        fragment.function(),
        fragment.has(&Form::Yield),
        fragment.tree,
    );
    let is_sharing = |it: &&Node| it.is(Tags::SHARING);
    let mut echoes = Notes::of(tree.program, tree.file).echoes.iter();
    Some(if is_in_class_body(&fragment.path) {
        "these lines are a class's own body, and define its attributes"
    } else if function.is_none()
        && fragment
            .nodes()
            .any(|it| it.is(Tags::IMPORT | Tags::DEFINITION | Tags::CLASS))
    {
        "these lines define or import names of the module"
    } else if yields && function.is_some_and(|it| it.is(Tags::ASYNC)) {
        "an async generator can't hand its work to another"
    } else if yields && fragment.around().any(|it| it.is(Tags::CATCHES_ALL)) {
        "a `StopIteration` that is caught around these lines couldn't leave a generator"
    } else if fragment.nodes().any(|it| drops_temporary(fragment, it)) {
        "a temporary file or an object with a `__del__` that these lines make would go when the new function returns"
    } else if fragment.nodes().filter(is_sharing).count()
        > fragment.statements.iter().filter(is_sharing).count()
    {
        "a `global` among these lines holds for their whole function"
    } else if extraction.fragments.len() > 1 && echoes.any(|it| fragment.span.covers(it.text)) {
        "an f-string here prints its own source"
    } else {
        return None;
    })
}

/// Whether a statement keeps an object that cleans up in a variable that isn't handed back.
fn drops_temporary(fragment: &Fragment, statement: &Node) -> bool {
    let Some((call, target)) = statement.value().zip(statement.target()) else {
        return false;
    };
    let is_dropped =
        |it: &&Variable| !it.is_output && it.uses.iter().any(|(at, _)| *at == target.span);
    let mut dropped = fragment.variables.iter().filter(is_dropped);
    dropped.any(|it| cleans_up(fragment.tree, call, it.decl))
}

/// Whether a variable's value makes a temporary file, or an object with a `__del__`.
pub fn cleans_up(tree: &Tree, value: &Node, variable: DeclRef) -> bool {
    makes_finalised(tree, value, &tree.program.type_of_decl(variable))
}

/// The same for a value whose type is `made`.
pub fn makes_finalised(tree: &Tree, value: &Node, made: &Type) -> bool {
    let program = tree.program;
    let has_finaliser = || {
        let found = program.member(made, Query::implied("__del__", tree.file));
        (found.decls.iter()).any(|it| program.sources.in_repository(it.0.file))
    };
    let is_temporary = tree
        .last_name(value)
        .is_some_and(|it| it.contains("Temporary"));
    value.form == Form::Call && (is_temporary || has_finaliser())
}

/// A library's object goes with its last name, and may take along what was read from it: the path
/// of a temporary folder, say, or the number of an open file.
pub fn freed_sooner(fragment: &Fragment) -> Option<(Span, &'static str, String)> {
    let (tree, program) = (fragment.tree, fragment.tree.program);
    let is_foreign = |it: &Variable| {
        let api = program.api_of(tree.file, tree.decl(it.decl).value);
        api.is_some_and(|it| {
            !program.libraries(&Python).is_standard(&it.path) && !it.path.starts_with(GLOBAL)
        })
    };
    let loads = || {
        fragment
            .statements
            .iter()
            .flat_map(Node::all)
            .filter(|it| it.form == Form::Load)
    };
    let is_read_from = |it: &Variable| {
        loads()
            .filter_map(|load| tree.variable(load.children.first()?))
            .any(|(decl, _)| decl == it.decl)
    };
    let hands_back = fragment.variables.iter().any(|it| it.is_output);
    let is_dropped =
        |it: &&Variable| hands_back && !it.is_output && !it.is_input && it.decl.file == tree.file;
    let variable = fragment
        .variables
        .iter()
        .filter(is_dropped)
        .find(|it| is_foreign(it) && is_read_from(it))?;
    let reason = format!(
        "`{}` is freed when the new function returns, and a library's object may then release what was read from it",
        variable.name
    );
    Some((variable.uses.first()?.0, "freed_sooner", reason))
}

/// Whether the new function reaches a variable as the module's, and not as a parameter or a result.
fn is_global(extraction: &Extraction, position: usize) -> bool {
    extraction.fragments.iter().any(|fragment| {
        let variable = &fragment.variables[position];
        !fragment.tree.is_local(variable.decl)
            && (fragment.function().is_some() || variable.must_share.is_some())
    })
}

/// The method that a fragment is directly in, and its receiver.
fn method(fragment: &Fragment) -> Option<(DeclRef, DeclRef)> {
    let (tree, program) = (fragment.tree, fragment.tree.program);
    let (receiver, _) =
        tree.variable(fragment.function()?.parameters().first()?.children.last()?)?;
    let is_fixed =
        tree.decl(receiver).is(Flags::RECEIVER) && program.merged_with(receiver).len() == 1;
    Some((program.owner(receiver).filter(|_| is_fixed)?, receiver))
}

/// A method of the new name would override, be overridden, or be found by a test runner.
fn is_free_as_method(tree: &Tree, (method, receiver): (DeclRef, DeclRef), name: &str) -> bool {
    let program = tree.program;
    let inherited = program.member(
        &program.type_of_decl(receiver),
        Query::implied(name, tree.file),
    );
    let is_member = |decl: &DeclRef| program.scope_kind(*decl) == ScopeKind::Members;
    inherited.decls.is_empty()
        && (!inherited.outside || name.starts_with('_'))
        && !name.starts_with("test")
        && !program
            .owner(method)
            .is_some_and(|class| is_sought(program, class, name))
        && !program.declarations_of(&Python, name).iter().any(is_member)
        && tree.source().facts.named("__getattribute__").is_empty()
}

fn place(extraction: &Extraction) -> Result<Place, String> {
    let (first, all, tree) = (
        extraction.first(),
        &extraction.fragments,
        extraction.first().tree,
    );
    let can_nest = all.len() == 1 && first.function().is_some() && !first.uses_this();
    let own = first
        .variables
        .iter()
        .enumerate()
        .filter(|(at, _)| !is_global(extraction, *at));
    if let Some((name, why)) = own
        .filter_map(|(_, it)| Some((&it.name, it.must_share?)))
        .next()
    {
        return can_nest
            .then_some(Place::Beside)
            .ok_or(format!("`{name}` can't be passed as a copy: {why}"));
    }
    let needs_class = first.uses_this() || has_mangled_name(tree, first.span);
    let side = |fragment: &Fragment| {
        let (method, receiver) = method(fragment)?;
        let position = fragment.variables.iter().position(|it| it.decl == receiver);
        Some((
            tree.program.owner(method),
            tree.decl(method).is(Flags::STATIC),
            position,
        ))
    };
    let wants_method = side(first).is_some_and(|it| needs_class || it.2.is_some())
        && all.iter().all(|it| side(it) == side(first));
    match method(first).filter(|&it| wants_method && is_free_as_method(tree, it, extraction.name)) {
        Some((method, _)) => Ok(Place::Method(method)),
        None if !needs_class => Ok(Place::TopLevel),
        None if can_nest => Ok(Place::Beside),
        None => Err("the lines use `super()` or a private name, and can't be a method of that name in their class".into()),
    }
}

/// `head(items)tail`, with an item on each line if one line is too short for them.
fn listed(tree: &Tree, head: Code, items: Vec<Code>, tail: &str, margin: usize) -> Code {
    let line = head.clone().called(&items).then(tail);
    match margin + line.text().len() <= LINE_WIDTH || items.is_empty() {
        true => line,
        false => code![
            head,
            "(",
            Code::join(items, ",\n")
                .then(",")
                .nested(tree.printer().indent),
            "\n)",
            tail
        ],
    }
}

/// The `global` statements among a fragment's own, each with whether it has a name that passes `test`.
fn globals<'a>(
    fragment: &Fragment<'a>,
    test: impl Fn(&str) -> bool,
) -> impl Iterator<Item = &'a Node> {
    let (tree, sharing) = (
        fragment.tree,
        fragment.statements.iter().filter(|it| it.is(Tags::SHARING)),
    );
    sharing.filter(move |it| it.children.iter().any(|name| test(tree.text(name.span))))
}

impl Writer<'_> {
    /// The `global` and `nonlocal` statements for the variables that it assigns in place.
    fn shared(&self) -> Result<Vec<Code>, String> {
        let (tree, first, mut lists) = (self.tree, self.first, [Vec::new(), Vec::new()]);
        for (position, variable) in first.variables.iter().enumerate() {
            let (is_global, name) = (is_global(self.extraction, position), variable.name.as_str());
            if self.is_own(position) || !(variable.is_assigned() || variable.has(Access::Declare)) {
                continue;
            } else if self
                .extraction
                .fragments
                .iter()
                .any(|it| it.variables[position].decl != variable.decl)
            {
                return Err(format!(
                    "`{name}` is a global, and another copy assigns another variable"
                ));
            } else if first
                .nodes()
                .any(|it| it.annotation.is_some() && tree.name(it) == Some(name))
            {
                return Err(format!(
                    "`{name}` is annotated here, so another function can't assign it"
                ));
            } else if globals(first, |it| it == name).next().is_none() {
                lists[usize::from(!is_global)].push(name);
            }
        }
        let statements = ["global ", "nonlocal "]
            .into_iter()
            .zip(lists)
            .filter(|it| !it.1.is_empty());
        Ok(statements
            .map(|(word, names)| code![word, names.join(", ")])
            .collect())
    }

    /// Whether a variable is the new function's own, and not one that it sees around itself.
    fn is_own(&self, position: usize) -> bool {
        !is_global(self.extraction, position)
            && (self.place != Place::Beside || self.first.variables[position].is_declared_here)
    }

    /// Where the definition goes. At the top level that is above its first use, which may run at once.
    fn offset(&self, place: Place) -> u32 {
        let (tree, source) = (self.tree, self.tree.source());
        if let Place::Method(method) = place {
            let namesakes = tree
                .program
                .merged_with(method)
                .into_iter()
                .filter(|it| it.file == tree.file);
            let own = tree.decl(method).extent;
            let last = namesakes
                .map(|it| tree.decl(it))
                .filter(|it| it.body.is_some())
                .map(|it| it.extent)
                .max();
            let last =
                last.filter(|it| source.indentation(it.start) == source.indentation(own.start));
            return tree.commented(last.unwrap_or(own)).end;
        }
        let here = self
            .extraction
            .fragments
            .iter()
            .filter(|it| it.tree.file == tree.file);
        let earliest = here.min_by_key(|it| it.span).unwrap_or(self.first);
        let Some(statement) = earliest.path.get(1).filter(|_| place == Place::TopLevel) else {
            let commented = tree.commented(earliest.statements[0].span).start;
            return if place == Place::Beside {
                earliest.span.start
            } else {
                earliest.span.start.min(commented)
            };
        };
        // Overloads stay next to their implementation.
        let name = |it: &Node| tree.name(it.children.last().filter(|_| it.is(Tags::DEFINITION))?);
        let before = tree
            .root()
            .children
            .iter()
            .rev()
            .skip_while(|it| it.span > statement.span);
        let top = before
            .take_while(|it| name(it).is_some() && name(it) == name(statement))
            .last();
        tree.commented(top.unwrap_or(statement).span).start
    }

    fn receiver(&self, fragment: &Fragment) -> Option<DeclRef> {
        let is_method = matches!(self.place, Place::Method(_));
        method(fragment).filter(|_| is_method).map(|it| it.1)
    }

    fn write(&self) -> Result<Extracted, Refusal> {
        let (extraction, first) = (self.extraction, self.first);
        let shared = self.shared().map_err(|it| first.refuse(it))?;
        let own = || {
            first
                .variables
                .iter()
                .enumerate()
                .filter(|(at, _)| self.is_own(*at))
        };
        let inputs = own().filter(|(_, it)| it.is_input && self.receiver(first) != Some(it.decl));
        let inputs: Vec<_> = inputs.map(|(at, _)| at).collect();
        let outputs = own().filter(|(_, it)| it.is_output).map(|(at, _)| at);
        let protocol = Protocol::of(&extraction.fragments, outputs.collect());
        let is_cleanup = |it: &Node| {
            it.form == Form::Try { has_finally: true }
                && it.children.last().is_some_and(|it| !it.span.is_empty())
        };
        if protocol.outputs.iter().any(|&it| protocol.is_carried(it))
            && first.nodes().any(is_cleanup)
        {
            return Err(
                first.refuse("a `finally` may change a variable after a jump has handed it back")
            );
        }
        let body = protocol.body(extraction.substitutions(), |exit, edits| {
            Ok(self.pack(&protocol, exit, edits))
        })?;
        let body = Code::lines(shared.into_iter().chain([body]));
        let call = |(index, fragment): (usize, &Fragment)| {
            let rest = Span::new(
                fragment.span.end,
                fragment.body().span.end.max(fragment.span.end),
            );
            let kept = globals(fragment, |name| fragment.tree.is_mentioned(name, rest));
            let unpack = |call| Ok(unpack(&protocol, fragment, call));
            // As an operand, a `yield from` needs brackets.
            let is_operand = (protocol.shape == Shape::Tail && protocol.has_value)
                || (protocol.shape == Shape::Flag && fragment.completes);
            let call = self.call(index, &inputs).bracketed(u8::from(is_operand));
            let call = protocol.call(fragment, call, protocol.has_value, unpack)?;
            Ok(Code::lines(
                kept.map(|it| fragment.tree.copy(it.span, &[]))
                    .chain([call]),
            ))
        };
        let calls = extraction
            .fragments
            .iter()
            .enumerate()
            .map(call)
            .collect::<Result<_, Refusal>>()?;
        let (at, is_top_level) = (self.offset(self.place), self.place == Place::TopLevel);
        Ok(Extracted {
            at,
            definition: self.definition(&protocol, &inputs, body),
            calls,
            is_top_level,
        })
    }

    /// The function, with the blank lines that PEP 8 puts around it.
    fn definition(&self, protocol: &Protocol, inputs: &[usize], body: Code) -> Code {
        let (extraction, first, tree, source) =
            (self.extraction, self.first, self.tree, self.tree.source());
        let (at, types) = (
            self.offset(self.place),
            Annotations::of(extraction, self.offset(Place::TopLevel)),
        );
        let typed = |name: &str, written: Option<String>| {
            code![
                name,
                written.map(|it| format!(": {it}")).unwrap_or_default()
            ]
        };
        let receiver = self
            .receiver(first)
            .map(|it| typed(&tree.decl(it).name, None));
        let inputs = inputs.iter().map(|&at| {
            typed(
                &first.variables[at].name,
                types.as_ref().and_then(|it| it.variable(at)),
            )
        });
        let literals = extraction
            .varying
            .iter()
            .map(|one| typed(&one.name, types.as_ref().and_then(|it| it.literal(one))));
        let parameters = receiver.into_iter().chain(inputs).chain(literals).collect();
        let result = types
            .as_ref()
            .filter(|_| !first.has(&Form::Yield))
            .and_then(|it| it.result(protocol));
        let tail = result.map_or(":".to_owned(), |it| format!(" -> {it}:"));
        let head = code![
            if first.has(&Form::Await) {
                "async def "
            } else {
                "def "
            },
            extraction.name
        ];
        let (before, margin, after) = match self.place {
            Place::Method(method) => {
                let own = tree.decl(method);
                (
                    if own.is(Flags::STATIC) {
                        "\n\n@classmethod\n"
                    } else {
                        "\n\n"
                    },
                    source.indentation(own.extent.start),
                    "",
                )
            }
            Place::Beside => (
                "",
                source.indentation(first.statements[0].span.start),
                "\n\n",
            ),
            Place::TopLevel => {
                let above = tree.trimmed(Span::new(0, at));
                let breaks = tree.text(Span::new(above.end, at)).matches('\n').count();
                (
                    if breaks == 0 {
                        ""
                    } else {
                        &"\n\n\n"[breaks.min(3)..]
                    },
                    "",
                    "\n\n\n",
                )
            }
        };
        let head = listed(tree, head, parameters, &tail, margin.len());
        code![before, head, body.nested(tree.printer().indent), after].indented(margin)
    }

    fn call(&self, index: usize, inputs: &[usize]) -> Operand {
        let fragment = &self.extraction.fragments[index];
        let (operator, binds) = match (fragment.has(&Form::Yield), fragment.has(&Form::Await)) {
            (true, _) => ("yield from ", 0),
            (_, true) => ("await ", ATOM),
            _ => ("", ATOM),
        };
        let receiver = self
            .receiver(fragment)
            .map(|it| format!("{}.", self.tree.decl(it).name));
        let head = code![operator, receiver.unwrap_or_default(), self.extraction.name];
        let variables = inputs
            .iter()
            .map(|&it| fragment.variables[it].name.as_str().into());
        let margin = fragment
            .tree
            .source()
            .indentation(fragment.span.start)
            .len();
        Operand::new(
            listed(
                fragment.tree,
                head,
                self.extraction.arguments(index, variables),
                "",
                margin + 16,
            ),
            binds,
        )
    }

    /// An outcome is a tuple: the signal, the value, then the variables.
    fn pack(&self, protocol: &Protocol, exit: Option<&Exit>, edits: &Edits) -> Code {
        let signal = protocol
            .has_signal()
            .then(|| match (exit, protocol.jumps.len()) {
                (_, 1) => self.tree.printer().truth(exit.is_some()).into(),
                (Some(exit), _) => tag(self.tree, &exit.kind),
                (None, _) => "None".into(),
            });
        let value = exit
            .and_then(|it| it.node.value())
            .map(|it| self.tree.operand(it, edits).bracketed(LAMBDA));
        let value = protocol.has_value.then(|| value.unwrap_or("None".into()));
        let variables = protocol.outputs.iter().map(|&at| {
            // A variable that only a jump carries may have no value at the end.
            let is_set =
                |it: &Fragment| it.variables[at].is_input || it.variables[at].is_needed_after;
            let is_given = exit.map_or(self.extraction.fragments.iter().any(is_set), |it| {
                it.carries.contains(&at)
            });
            if is_given {
                self.first.variables[at].name.as_str()
            } else {
                "None"
            }
            .into()
        });
        Code::join(signal.into_iter().chain(value).chain(variables), ", ")
    }
}

fn tag(tree: &Tree, jump: &ExitKind) -> Code {
    code!["\"", tree.printer().jump(jump, Code::default()), "\""]
}

fn unpack(protocol: &Protocol, fragment: &Fragment, call: Code) -> Unpacked {
    let (tree, is_lone) = (fragment.tree, protocol.jumps.len() == 1);
    let outermost = fragment
        .path
        .iter()
        .find(|it| it.form == Form::Function)
        .unwrap_or(&fragment.path[0]);
    let fresh = |wanted| tree.fresh(wanted, |it| tree.is_mentioned(it, outermost.span));
    let signal = protocol
        .has_signal()
        .then(|| fresh(if is_lone { "done" } else { "action" }));
    let value = protocol.has_value.then(|| fresh("result"));
    let variables = protocol
        .outputs
        .iter()
        .map(|&it| fragment.variables[it].name.as_str());
    let targets: Vec<_> = signal
        .as_deref()
        .into_iter()
        .chain(value.as_deref())
        .chain(variables)
        .collect();
    let before = vec![code![targets.join(", "), " = ", call]];
    let signal = signal.unwrap_or_default();
    let test = |jump| {
        if is_lone {
            Code::from(&signal)
        } else {
            code![&signal, " == ", tag(tree, jump)]
        }
    };
    let tests = protocol.jumps.iter().copied().map(test).collect();
    Unpacked {
        before,
        tests,
        value: value.unwrap_or_default().into(),
        after: Vec::new(),
    }
}
