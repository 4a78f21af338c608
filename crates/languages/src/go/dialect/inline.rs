//! What Go asks of inlining beyond the common rules: implicit conversions are written out, and
//! whatever might stop compiling is refused.

use recut_index::facts::{Kind, RefKind};
use recut_index::outline::{ATOM, Expansion, Form, Node, Operand};
use recut_index::{DeclRef, FileId, Program, code};
use recut_model::Refusal;
use tree_sitter::Node as Syntax;

use super::outline::names_in;
use super::types::{self, Ty, basic};
use super::{FUNCTIONS, is_hidden, require, typing};
use crate::go::{notes::is_exported, packages};
use crate::parsed::{
    Parsed, ancestors, contains, descendants, enclosing, field, is_listed, parts, parts_in,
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

pub fn check(program: &Program, expansion: &Expansion) -> Result<(), Refusal> {
    let home = &require(program, expansion.function.file)?;
    let at = &require(program, expansion.file)?;
    let function = home.at(expansion.definition.span);
    let site = Site {
        home,
        at,
        function,
        body: field(function, "body").unwrap_or(function),
        call: at.at(program.facts(at.file)[expansion.call].span),
        definition: expansion.definition,
    };
    let obstacles = [
        Site::in_body,
        Site::in_place,
        Site::in_receiver,
        Site::in_arguments,
        Site::in_results,
    ];
    match obstacles.iter().find_map(|obstacle| obstacle(&site)) {
        Some(reason) => Err(at.blocked(span(site.call), reason, KEEP)),
        None => Ok(()),
    }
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
        let named_results = names_in(self.function, "result");
        let is_bare = |node: &&Node| node.span.len() == "return".len() as u32;
        let is_type_parameter =
            |(_, decl): &(_, DeclRef)| program.decl(*decl).kind == Kind::TypeParameter;
        Some(
            if contains(
                self.body,
                &[
                    "labeled_statement",
                    "type_declaration",
                    "type_switch_statement",
                ],
            ) {
                "the body declares a label, a type or a type switch's variable"
            } else if named_results
                .iter()
                .any(|&name| !self.uses_of(name).is_empty())
                || (!named_results.is_empty() && self.returns().iter().any(is_bare))
            {
                "the body uses its named results"
            } else if home
                .mentions(span(self.function))
                .iter()
                .any(is_type_parameter)
            {
                "the function is generic"
            } else if !packages::same_package(program, home.file, self.at.file)
                && members.any(is_private)
            {
                "the body uses a field or a method that this package can't see"
            } else {
                return None;
            },
        )
    }

    fn in_place(&self) -> Option<&'static str> {
        let parent = self.call.parent()?;
        let holder = parent.parent().map_or("", |one| one.kind());
        let has_goto =
            enclosing(self.call, FUNCTIONS).is_some_and(|one| contains(one, &["goto_statement"]));
        let is_simple = self.definition.body()?.children.len() == 1
            && parts_in(self.call, "arguments")
                .iter()
                .all(|one| one.named_child_count() == 0);
        let has_literal = contains(self.body, &["composite_literal"])
            || contains(self.call, &["composite_literal"]);
        Some(match parent.kind() {
            "go_statement" | "defer_statement" => "`go` and `defer` need a call",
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
        if names.len() != arguments.len() {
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

    fn in_results(&self) -> Option<&'static str> {
        let (home, at) = (self.home, self.at);
        let Some(wanted) = types::results(home, self.function) else {
            return Some("the function's result types aren't known");
        };
        let (returns, last) = (self.returns(), self.definition.body()?.children.last()?);
        if returns.iter().any(|one| !std::ptr::eq(*one, last)) {
            let own = enclosing(self.call, FUNCTIONS).and_then(|caller| types::results(at, caller));
            let is_returned = ancestors(self.call)
                .nth(2)
                .is_some_and(|one| one.kind() == "return_statement");
            return (is_returned && own != Some(wanted))
                .then_some("the caller's results have other types than the function's");
        }
        let values = returns.first().map_or(Vec::new(), |one| {
            parts(home.at(one.span))
                .into_iter()
                .flat_map(parts)
                .collect()
        });
        let given: Vec<_> = values
            .iter()
            .map(|&one| typing::of(home, one).map(Ty::defaulted))
            .collect();
        match &wanted[..] {
            [] => None,
            [only] if given.first().is_some_and(|own| own.as_ref() == Some(only)) => None,
            [only] => {
                let spelled = only
                    .spell(at)
                    .filter(|text| Some(text) == only.spell(home).as_ref());
                spelled
                    .is_none_or(|text| is_hidden(at, span(self.call), &text))
                    .then_some("the result needs a conversion to a type that can't be named here")
            }
            all => {
                let list = self
                    .call
                    .parent()
                    .filter(|list| list.kind() == "expression_list" && parts(*list).len() == 1);
                let is_same = given == [Some(Ty::Tuple(all.to_vec()))]
                    || given.iter().map(Option::as_ref).eq(all.iter().map(Some));
                (list.is_none() || !is_same)
                    .then_some("the function's several results can't stand here as they are")
            }
        }
    }
}

/// Writes out the conversion that passing or returning a value implies.
pub fn convert(
    program: &Program,
    to: DeclRef,
    file: FileId,
    node: &Node,
    value: Operand,
) -> Result<Operand, Refusal> {
    let (home, at, own) = (
        require(program, to.file)?,
        require(program, file)?,
        program.decl(to),
    );
    let declaration = home.at(own.extent);
    let wanted = match own.kind {
        Kind::Parameter => enclosing(declaration, &["parameter_declaration"])
            .and_then(|one| types::parameter(&home, one)),
        _ => match types::results(&home, declaration) {
            Some(all) if all.len() > 1 => return Ok(value),
            all => all.and_then(|mut all| all.pop()),
        },
    };
    let given = typing::of(&at, at.at(node.span));
    // Beside `2.0`, an untyped `5` would become a float.
    let may_widen = own.kind == Kind::Parameter
        && matches!(given, Some(Ty::Untyped("int" | "rune")))
        && enclosing(declaration, FUNCTIONS)
            .is_some_and(|one| contains(one, &["float_literal", "rune_literal"]));
    if wanted.is_some() && given.map(Ty::defaulted) == wanted && !may_widen {
        return Ok(value);
    }
    let spelled = wanted
        .and_then(|wanted| wanted.spell(&at))
        .filter(|text| !is_hidden(&at, node.span, text));
    let reason = "this value needs a conversion to a type that can't be named here";
    let spelled = spelled.ok_or_else(|| at.blocked(node.span, reason, KEEP))?;
    let needs_brackets = spelled.starts_with(['*', '<']) || spelled.contains("func(");
    let spelled = if needs_brackets {
        format!("({spelled})")
    } else {
        spelled
    };
    Ok(Operand {
        code: code![spelled, "(", value.code, ")"],
        binds: ATOM,
    })
}
