//! Which arguments stand in for their parameters, and how the others are bound.

mod binding;

use recut_index::syntax::Operand;

use super::*;

/// Whether an argument is a variant with no fields, which is a constant.
fn is_variant(at: &Parsed, argument: Syntax) -> bool {
    let name = field(argument, "name").filter(|_| argument.kind() == "scoped_identifier");
    let decl = name.and_then(|name| crate::rust::backend::types::meaning(at, name));
    decl.is_some_and(|decl| at.program.decl(decl).kind == Kind::EnumMember)
}

impl<'a> Site<'a> {
    pub(super) fn passed(&self) -> Result<Vec<Passed<'a>>, Refusal> {
        let (home, function) = (self.home, self.inlining.function);
        let object = field(self.call, "function").and_then(|callee| field(callee, "value"));
        let arguments: Vec<_> = object
            .into_iter()
            .chain(parts_in(self.call, "arguments"))
            .collect();
        let parameters = parts_in(self.function, "parameters");
        let params = &home.program.decl(function).params;
        if parameters.len() != arguments.len() || params.len() != arguments.len() {
            return Err(self.refuse("the arguments don't match the parameters one to one"));
        }
        let one = |((parameter, argument), &id): ((Syntax<'a>, Syntax<'a>), _)| {
            let pattern = field(parameter, "pattern").filter(|one| one.kind() == "identifier");
            let decl = pattern
                .and_then(|name| home.variable(name))
                .or(Some(function.with(id)).filter(|_| parameter.kind() == "self_parameter"));
            let decl = decl.ok_or_else(|| self.refuse("a parameter is a pattern"))?;
            Ok(Passed {
                parameter,
                decl,
                uses: inference::uses(home, decl),
                wanted: typing::of_variable(home, decl),
                argument,
                is_object: Some(argument) == object,
            })
        };
        parameters
            .into_iter()
            .zip(arguments)
            .zip(params)
            .map(one)
            .collect()
    }

    /// What can stand for a parameter at each of its uses, if anything can.
    pub(super) fn substitute(&self, one: &Passed<'a>, all: &[Passed]) -> Option<Operand> {
        let (home, at, program) = (self.home, self.at, self.at.program);
        let names: Vec<_> = descendants(one.argument)
            .filter(|name| is_listed("identifier self", name.kind()))
            .map(|name| at.source(name))
            .collect();
        if self.needs_variable(one, &names) {
            return None;
        }
        let others = || all.iter().filter(|other| other.decl != one.decl);
        let is_disturbed = others().any(|other| {
            let may_change = matches!(other.wanted, Ty::Ref(true, ..))
                || other.wanted.is_copy(program) != Some(true)
                || contains(other.argument, EFFECTS);
            may_change
                && names
                    .iter()
                    .any(|name| has_word(at.source(other.argument), name))
        });
        let given = typing::of(at, one.argument);
        if let Some(place) = self.borrowed(one, all, is_disturbed) {
            return Some(self.operand(place));
        }

        let is_borrowed = one.uses.iter().any(|&used| {
            ancestors(used)
                .take(3)
                .any(|outer| outer.kind() == "reference_expression")
        }) && self.result().borrows(program, false);
        if matches!(given, Ty::Number(_))
            && one.argument.kind().ends_with("_literal")
            && one.wanted.is(SCALARS)
            && !is_borrowed
        {
            let (digits, suffix) = (at.source(one.argument), &one.wanted.named()?.name);
            return (!digits.ends_with('.')).then(|| Operand::atom(code![digits, suffix]));
        }
        // A parameter or a field of the same type gives the argument its type as the call did.
        let gives_type = |&used: &Syntax| {
            let place = match used.parent().map(|outer| outer.kind()) {
                Some("arguments") => inference::expected(home, used),
                _ => typing::of_initialised(home, used),
            };
            place.is_some_and(|own| own.equals(&one.wanted))
        };
        let is_typed = given.equals(&one.wanted)
            || (!one.is_object && !one.uses.is_empty() && one.uses.iter().all(gives_type));
        (is_typed && !is_disturbed && !is_borrowed).then_some(())?;
        if is_variant(at, one.argument)
            && one.uses.len() == 1
            && modes::of(home, one.uses[0]) != Mode::Unknown
            && !one
                .wanted
                .named()
                .is_some_and(|own| drops::implements(program, "Drop", Some(&own.name)))
        {
            return Some(self.operand(one.argument));
        }
        let can_stand = self.can_stand(one, all);
        (can_stand
            && !(contains(one.argument, &["struct_expression"])
                && one.uses.iter().any(|&used| is_in_header(used))))
        .then(|| self.operand(one.argument))
    }

    /// `names` are those in the argument.
    fn needs_variable(&self, one: &Passed, names: &[&str]) -> bool {
        let (home, program) = (self.home, self.at.program);
        let is_capture = |used: &Syntax| {
            used.kind().contains("string")
                || used
                    .parent()
                    .is_some_and(|outer| outer.kind() == "token_tree")
        };
        let in_closure = one
            .uses
            .iter()
            .any(|&used| enclosing(used, &["closure_expression"]).is_some());
        let declared_here = |name: &str| {
            program
                .facts(home.file)
                .named(name)
                .iter()
                .any(|&id| span(self.body).covers(program.facts(home.file)[id].span))
        };
        let is_rebound = crate::rust::backend::is_mutable(home, one.decl)
            || names.iter().any(|name| declared_here(name));
        is_rebound
            || in_closure
            || (one.uses.iter().any(is_capture)
                && !is_listed("identifier self", one.argument.kind()))
    }

    /// Whether evaluating the argument at each use does what evaluating it first did.
    fn can_stand(&self, one: &Passed<'a>, all: &[Passed]) -> bool {
        let (home, at) = (self.home, self.at);
        let others = || all.iter().filter(|other| other.decl != one.decl);
        let is_local = at.variable(one.argument).is_some();
        let is_copy = one.wanted.is_copy(at.program) == Some(true);
        let is_fixed = one.argument.kind().ends_with("_literal")
            || (one.argument.named_child_count() == 0 && is_local);
        let is_pure = |node: Syntax| {
            !descendants(node)
                .skip(1)
                .any(|inner| EFFECTS.contains(&inner.kind()))
                && (node.kind() == "block" || !EFFECTS.contains(&node.kind()))
        };
        let is_sole = match one.uses[..] {
            [only] => {
                self.comes_first(only)
                    && others().all(|other| {
                        is_pure(other.argument)
                            && (is_pure(one.argument)
                                || other.argument.named_child_count() == 0
                                || is_variant(at, other.argument))
                    })
            }
            _ => false,
        };
        let is_quiet = is_pure(one.argument)
            && is_pure(self.body)
            && others().all(|other| is_pure(other.argument));
        let is_taken_whole = || {
            one.uses.iter().all(|&used| {
                modes::of(home, used) == Mode::Move
                    && used
                        .parent()
                        .is_some_and(|outer| outer.kind() != "field_expression")
            })
        };
        match is_copy {
            true => {
                is_fixed || is_sole || (is_quiet && (one.uses.len() == 1 || is_place(one.argument)))
            }
            false => is_sole && is_taken_whole(),
        }
    }

    /// Whether a use is evaluated exactly once, before anything that acts or reads memory.
    pub(super) fn comes_first(&self, used: Syntax) -> bool {
        let mut around = ancestors(used).take_while(|one| *one != self.body);
        let is_straight = around.all(|one| {
            let is_lazy = is_listed("&& ||", self.home.source_in(one, "operator"))
                || crate::rust::backend::view::macro_name(self.home, one)
                    .is_some_and(|name| name.contains("assert"));
            !is_lazy && !is_listed("block match_arm while_expression", one.kind())
        });
        let is_before = |one: &Syntax| {
            one.end_byte() <= used.start_byte()
                || ancestors(used).any(|outer| {
                    outer.kind().contains("assignment")
                        && field(outer, "left").is_some_and(|left| span(left).covers(span(used)))
                })
        };
        is_straight
            && !descendants(self.body).filter(is_before).any(|one| {
                EFFECTS.contains(&one.kind())
                    || is_listed(
                        "field_expression index_expression unary_expression",
                        one.kind(),
                    )
            })
    }

    /// The edits to the body, and the `let`s that go before it.
    pub(super) fn pass(&self) -> Result<(Edits, Vec<Code>), Refusal> {
        let (home, all) = (self.home, self.passed()?);
        let (mut edits, mut lets) = (self.inlining.respellings.to_vec(), Vec::new());
        let values: Vec<_> = all.iter().map(|one| self.substitute(one, &all)).collect();
        let call = self.at.copy(span(self.call), self.inlining.inner).text();
        let is_risky = [" / ", " % ", " - ", "<<", ">>", "["]
            .iter()
            .any(|sign| home.source(self.body).contains(sign))
            && contains(self.body, &["if_expression", "match_expression"]);
        let is_zero_divisor = |one: &Passed| {
            let mut around = one.uses.iter().filter_map(|it| it.parent());
            self.at.source(one.argument) == "0"
                && around.any(|it| is_listed("/ %", home.source_in(it, "operator")))
        };
        for (position, (one, value)) in all.iter().zip(values.iter().cloned()).enumerate() {
            if is_risky && one.argument.kind() == "integer_literal" {
                return Err(self.refuse("with a constant for this argument, the compiler might reject a branch of the body"));
            }
            if is_zero_divisor(one) {
                return Err(self.refuse("the compiler rejects a division by a constant zero"));
            }
            let is_moved_in = ancestors(self.call)
                .any(|it| it.kind() == "closure_expression" && has_child(it, "move"));
            let owner = typing::of(self.at, receivers::lent(one.argument));
            if is_moved_in
                && !matches!(owner, Ty::Ref(..))
                && !drops::is_silent(home.program, &owner)
            {
                return Err(self.refuse("the `move` closure might capture only part of this argument, and drop the rest later"));
            }
            let is_exclusive = matches!(one.wanted, Ty::Ref(true, ..));
            let root = self
                .at
                .source(one.argument)
                .split('.')
                .next()
                .unwrap_or_default();
            if value.is_none()
                && is_exclusive
                && all[position + 1..]
                    .iter()
                    .any(|later| has_word(self.at.source(later.argument), root))
            {
                return Err(self.refuse("a later argument uses what this call borrows exclusively"));
            }
            let place = receivers::lent(one.argument);
            let is_referent = matches!(one.wanted, Ty::Ref(..))
                && !matches!(typing::of(self.at, place), Ty::Ref(..))
                && value
                    .as_ref()
                    .is_some_and(|value| value.code == self.operand(place).code)
                && (one.is_object || place != one.argument);
            let value = match value {
                Some(value) => value,
                None => {
                    let own = home.program.decl(one.decl).name.as_str();
                    let is_needed = |name: &str| {
                        all.iter()
                            .zip(&values)
                            .enumerate()
                            .any(|(other, (passed, value))| {
                                (other > position || value.is_some())
                                    && has_word(self.at.source(passed.argument), name)
                            })
                    };
                    let is_taken = |name: &str| {
                        is_needed(name)
                            || (name != own
                                && (has_word(home.source(self.function), name)
                                    || has_word(&call, name)))
                    };
                    let name = fresh(if own == "self" { "this" } else { own }, "_", is_taken);
                    let line = self.bind(one, &name)?;
                    let is_idle = line.text() == format!("let {name} = {name};")
                        && drops::is_silent(home.program, &one.wanted);
                    lets.extend((!is_idle).then_some(line));
                    Operand::atom(name)
                }
            };
            edits.extend(self.replace_uses(one, &value, is_referent));
        }
        let selves = descendants(self.body).filter(|one| {
            one.child_count() == 0 && home.source(*one) == "Self" && !self.shares_self()
        });
        for one in selves {
            edits.push((span(one), self.spell(&written(home, one))?.into()));
        }
        Ok((edits, lets))
    }

    /// `is_referent` says that the value is what the parameter refers to.
    fn replace_uses(&self, one: &Passed, value: &Operand, is_referent: bool) -> Edits {
        let (home, mut edits) = (self.home, Vec::new());
        for &used in &one.uses {
            if let Some(whole) = receivers::dereference(home, used).filter(|_| is_referent) {
                edits.push((
                    span(whole),
                    Operand::bracketed(value.clone(), needs(home, whole)),
                ));
                continue;
            }
            let entry = used
                .parent()
                .filter(|outer| outer.kind() == "field_initializer");
            if let Some(entry) =
                entry.filter(|&entry| home.source_in(entry, "field") == value.code.text())
            {
                edits.push((span(entry), value.code.clone()));
                continue;
            }
            let mentions = home.mentions(span(used));
            let is_shorthand = used
                .parent()
                .is_some_and(|outer| outer.kind() == "shorthand_field_initializer")
                && value.code.text() != home.source(used);
            let key = if is_shorthand {
                format!("{}: ", home.source(used))
            } else {
                String::new()
            };
            let spans = mentions.into_iter().filter(|(_, decl)| *decl == one.decl);
            edits.extend(spans.map(|(name, _)| {
                (
                    name,
                    code![&key, Operand::bracketed(value.clone(), needs(home, used))],
                )
            }));
        }
        edits
    }
}
