//! What Go asks of inlining beyond the common rules: whatever might stop compiling is refused.

use recut_index::facts::{Kind, RefKind};
use recut_index::syntax::{Form, Inlining, Limits, Node};
use recut_index::{DeclRef, Program};
use recut_model::Refusal;
use tree_sitter::Node as Syntax;

use super::tree::names_in;
use super::types::{self, Ty, basic};
use super::{FUNCTIONS, is_hidden, require, typing};
use crate::go::{notes::is_exported, packages};
use crate::parsed::{
    Parsed, ancestors, contains, descendants, enclosing, field, has_word, is_listed, parts,
    parts_in,
};
use crate::syntax::span;

const KEEP: &str = "Keep the function.";

struct Site<'a> {
    home: &'a Parsed<'a>,
    at: &'a Parsed<'a>,
    function: Syntax<'a>,
    body: Syntax<'a>,
    call: Syntax<'a>,
    definition: &'a Node,
}

fn with_site<T>(
    program: &Program,
    inlining: &Inlining,
    ask: impl FnOnce(&Site) -> T,
) -> Result<T, Refusal> {
    let home = &require(program, inlining.function.file)?;
    let at = &require(program, inlining.file)?;
    let function = home.at(inlining.definition.span);
    Ok(ask(&Site {
        home,
        at,
        function,
        body: field(function, "body").unwrap_or(function),
        call: at.at(program.facts(at.file)[inlining.call].span),
        definition: inlining.definition,
    }))
}

pub fn check(program: &Program, inlining: &Inlining) -> Result<(), Refusal> {
    with_site(program, inlining, |site| {
        let reason = site
            .in_body()
            .or_else(|| site.in_receiver())
            .or_else(|| site.in_arguments());
        reason.map_or(Ok(()), |reason| {
            Err(site.at.blocked(span(site.call), reason, KEEP))
        })
    })?
}

pub fn limits(program: &Program, inlining: &Inlining) -> Result<Limits, Refusal> {
    with_site(program, inlining, |site| {
        let wanted = types::results(site.home, site.function);
        let own =
            enclosing(site.call, FUNCTIONS).and_then(|caller| types::results(site.at, caller));
        Limits {
            needs_literal: site
                .in_declarations()
                .or_else(|| site.in_place())
                .or_else(|| site.in_result(wanted.as_deref())),
            needs_variables: wanted
                .as_ref()
                .is_some_and(|all| all.len() > 1 && !site.results_can_stand(all)),
            retypes_returns: own != wanted,
        }
    })
}

/// Whether a composite literal here would be taken for the start of a block.
fn is_in_header(node: Syntax) -> bool {
    let mut around = ancestors(node).take_while(|one| one.kind() != "statement_list");
    around.any(|one| {
        is_listed(
            "if_statement for_statement expression_switch_statement type_switch_statement",
            one.kind(),
        )
    })
}

impl<'a> Site<'a> {
    fn uses_of(&self, name: Syntax) -> Vec<Syntax<'a>> {
        let (home, wanted) = (self.home, self.home.decl(name));
        let mentions = home.mentions(span(self.body)).into_iter();
        mentions
            .filter(|(_, decl)| Some(*decl) == wanted)
            .map(|(at, _)| home.at(at))
            .collect()
    }

    fn returns(&self) -> Vec<&'a Node> {
        let all = self.definition.body().into_iter().flat_map(Node::own);
        all.filter(|node| node.form == Form::Return).collect()
    }

    fn in_body(&self) -> Option<&'static str> {
        let (home, program) = (self.home, self.home.program);
        let facts = program.facts(home.file);
        let mut members = facts
            .refs
            .iter()
            .filter(|one| span(self.body).covers(one.span));
        let is_private = |one: &recut_index::facts::Ref| {
            let is_field = || {
                home.decl_at(one.span.start)
                    .is_some_and(|decl| program.decl(decl).kind == Kind::Field)
            };
            !is_exported(&one.name) && (matches!(one.kind, RefKind::Member(_)) || is_field())
        };
        let is_type_parameter =
            |(_, decl): &(_, DeclRef)| program.decl(*decl).kind == Kind::TypeParameter;
        Some(
            if home
                .mentions(span(self.function))
                .iter()
                .any(is_type_parameter)
            {
                "the function is generic"
            } else if !packages::same_package(program, home.file, self.at.file)
                && members.any(is_private)
            {
                "the body uses a field or a method that this package can't see"
            } else if is_listed("go_statement defer_statement", self.call.parent()?.kind()) {
                "`go` and `defer` need a call"
            } else {
                return None;
            },
        )
    }

    fn in_declarations(&self) -> Option<&'static str> {
        let named_results = names_in(self.function, "result");
        let is_bare = |node: &&Node| node.span.len() == "return".len() as u32;
        let statement = ancestors(self.call)
            .take_while(|one| one.kind() != "statement_list")
            .last()?;
        // A type switch's variable can't be renamed, so nothing that comes inside may have its name.
        let would_hide = |switch: Syntax| {
            let name = self.home.source_in(switch, "alias");
            !name.is_empty()
                && (has_word(self.at.source(statement), name)
                    || ["result", "ok", "err"]
                        .iter()
                        .any(|own| name.starts_with(own)))
        };
        Some(
            if contains(self.body, &["labeled_statement", "type_declaration"])
                || descendants(self.body).any(would_hide)
            {
                "the body declares a label, a type or a type switch's variable"
            } else if named_results
                .iter()
                .any(|&name| !self.uses_of(name).is_empty())
                || (!named_results.is_empty() && self.returns().iter().any(is_bare))
            {
                "the body uses its named results"
            } else {
                return None;
            },
        )
    }

    fn in_place(&self) -> Option<&'static str> {
        let parent = self.call.parent()?;
        let holder = parent.parent().map_or("", |one| one.kind());
        // Only a label further down the call's own block has a scope that new variables could enter.
        let later = enclosing(self.call, &["statement_list"]).map_or(Vec::new(), parts);
        let has_goto = enclosing(self.call, FUNCTIONS)
            .is_some_and(|one| contains(one, &["goto_statement"]))
            && later.iter().any(|one| {
                one.kind() == "labeled_statement" && one.end_byte() > self.call.end_byte()
            });
        let is_simple = self.definition.body()?.children.len() == 1
            && parts_in(self.call, "arguments")
                .iter()
                .all(|one| one.named_child_count() == 0);
        let results = self.returns().into_iter().map(|one| self.home.at(one.span));
        let has_literal = results
            .chain([self.call])
            .any(|one| contains(one, &["composite_literal"]));
        Some(match parent.kind() {
            "expression_statement" if holder != "statement_list" => {
                "this place takes only one simple statement"
            }
            _ if has_goto && !is_simple => "a `goto` may not jump over a new variable",
            _ if has_literal && is_in_header(self.call) => {
                "a composite literal can't stand in this statement's header"
            }
            _ if holder == "expression_case" => {
                "a case's value might become a constant that another case has"
            }
            _ => return None,
        })
    }

    fn in_receiver(&self) -> Option<&'static str> {
        let (at, program) = (self.at, self.at.program);
        let declared = *parts_in(self.function, "receiver").first()?;
        let object = field(self.call, "function").and_then(|callee| field(callee, "operand"));
        let Some(given) = object.and_then(|object| typing::of(at, object)) else {
            return Some("the type of this call's receiver isn't known");
        };
        let nodes = || self.definition.all();
        let is_changed = |node: &Node| {
            node.form == Form::This
                && node
                    .all()
                    .any(|name| matches!(name.form, Form::Name(access) if access.changes()))
        };
        if nodes().any(is_changed) {
            return Some("the method changes its own copy of the receiver");
        }
        let wanted = types::parameter(self.home, declared);
        let uses = field(declared, "name").map_or(Vec::new(), |name| self.uses_of(name));
        let only_selects = uses.iter().all(|one| {
            one.parent()
                .is_some_and(|outer| outer.kind() == "selector_expression")
        });
        let only_reads = !nodes()
            .skip(1)
            .any(|node| matches!(node.form, Form::Call | Form::Store | Form::Function))
            && !self.home.source(self.body).contains('&')
            && !contains(self.body, &["slice_expression"]);
        let is_shared = given.refers(program) && matches!(wanted, Some(Ty::Pointer(_)));
        let is_same = wanted == Some(given) || uses.is_empty();
        (!is_same && !(only_selects && (only_reads || is_shared)))
            .then_some("this call takes its receiver's address, or copies what it points to")
    }

    fn in_arguments(&self) -> Option<&'static str> {
        let (names, arguments) = (
            names_in(self.function, "parameters"),
            parts_in(self.call, "arguments"),
        );
        let is_variadic = parts_in(self.function, "parameters")
            .last()
            .is_some_and(|last| last.kind().starts_with("variadic"));
        let gives_several = |one: &Syntax| {
            one.kind() == "call_expression"
                && typing::of(self.at, *one).is_none_or(|own| matches!(own, Ty::Tuple(_)))
        };
        let is_matched = match &arguments[..] {
            [only] if is_variadic && gives_several(only) => false,
            all => all.len() == names.len() || (is_variadic && all.len() + 1 >= names.len()),
        };
        if !is_matched {
            return Some("the arguments don't match the parameters one to one");
        }
        for (name, argument) in names.into_iter().zip(arguments) {
            let uses = self.uses_of(name);
            if contains(argument, &["composite_literal"])
                && uses.iter().any(|&one| is_in_header(one))
            {
                return Some("a composite literal can't stand where the body uses this argument");
            }
            let is_constant = !descendants(argument).any(|one| self.at.variable(one).is_some())
                && typing::of(self.at, argument).is_none_or(|own| !own.refers(self.at.program));
            if is_constant && uses.iter().any(|&one| self.may_not_compile(one, argument)) {
                return Some(
                    "with a constant for this argument, the compiler might reject the body",
                );
            }
        }
        None
    }

    /// A constant expression mustn't overflow, divide by zero or be out of range.
    fn may_not_compile(&self, used: Syntax, argument: Syntax) -> bool {
        let home = self.home;
        let is_small = self
            .at
            .source(argument)
            .parse::<f64>()
            .is_ok_and(|n| (1.0..100.0).contains(&n));
        let is_constant = |node: Syntax| {
            let is_parameter = |decl| home.program.decl(decl).kind == Kind::Parameter;
            let mut names = descendants(node).filter_map(|one| home.variable(one));
            names.all(is_parameter) && !contains(node, &["selector_expression", "index_expression"])
        };
        let is_wide = typing::of(home, used).is_some_and(|own| {
            ["int", "int64", "float64", "string", "bool"]
                .map(basic)
                .contains(&own)
        });
        let mut inner = used;
        for outer in ancestors(used).skip(1) {
            let operator = home.source_in(outer, "operator");
            let is_plain = is_small && inner == used;
            match outer.kind() {
                "parenthesized_expression" => {}
                "binary_expression" | "unary_expression"
                    if is_listed("== != < <= > >= && || !", operator) =>
                {
                    return false;
                }
                "binary_expression"
                    if is_listed("/ % << >>", operator)
                        && field(outer, "right") == Some(inner)
                        && !is_plain =>
                {
                    return true;
                }
                "binary_expression" | "unary_expression" if !is_constant(outer) => return false,
                "binary_expression" | "unary_expression" if is_wide => {}
                "binary_expression" | "unary_expression" | "index_expression"
                | "slice_expression" => return true,
                "expression_list" => {
                    let holder = outer.parent().unwrap_or(outer);
                    return holder.kind() == "expression_case"
                        || (is_listed("/= %=", home.source_in(holder, "operator")) && !is_plain);
                }
                "literal_element" => {
                    return outer.next_sibling().is_some_and(|next| next.kind() == ":");
                }
                "argument_list" => {
                    let callee = outer.parent().and_then(|call| field(call, "function"));
                    let is_checked =
                        |one| home.source(one) == "make" || types::written(home, one).is_some();
                    return callee.is_some_and(is_checked) && !is_plain;
                }
                _ => return false,
            }
            inner = outer;
        }
        false
    }

    /// The types of what the last `return` lists.
    fn given(&self) -> Vec<Option<Ty>> {
        let last = self.returns().pop().map(|one| self.home.at(one.span));
        let values = last.into_iter().flat_map(parts).flat_map(parts);
        values
            .map(|one| typing::of(self.home, one).map(Ty::defaulted))
            .collect()
    }

    fn in_result(&self, wanted: Option<&[Ty]>) -> Option<&'static str> {
        let (home, at) = (self.home, self.at);
        match wanted {
            None => Some("the function's result types aren't known"),
            Some([only]) if self.returns().len() == 1 && self.given() != [Some(only.clone())] => {
                let spelled = only
                    .spell(at)
                    .filter(|text| Some(text) == only.spell(home).as_ref());
                spelled
                    .is_none_or(|text| is_hidden(at, span(self.call), &text))
                    .then_some("the result needs a conversion to a type that can't be named here")
            }
            Some(_) => None,
        }
    }

    /// Whether several results have their types already, and the call's place takes a list.
    fn results_can_stand(&self, wanted: &[Ty]) -> bool {
        let given = self.given();
        let is_same = given == [Some(Ty::Tuple(wanted.to_vec()))]
            || given.iter().map(Option::as_ref).eq(wanted.iter().map(Some));
        is_same
            && self
                .call
                .parent()
                .is_some_and(|list| list.kind() == "expression_list" && parts(list).len() == 1)
    }
}
