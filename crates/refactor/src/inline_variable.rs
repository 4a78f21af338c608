//! Replaces every use of a variable by its value, and removes the declaration.
//!
//! ```text
//! const total = net + tax;
//! return { total, each: total / n };    =>    return { total: net + tax, each: (net + tax) / n };
//! ```
//!
//! The variable is assigned once and only read, so each use sees that one value. Evaluating it at
//! the use instead is the same if nothing can tell when, or how often, that happens.
//!
//! - A *fixed* value has no effect and reads only constants. It can stand anywhere.
//! - Any other value *passes* the code that may run between the declaration and the use. Neither
//!   may change what the other reads, and they mustn't both act.
//! - A value that acts must still run exactly once, and one that makes an object at most once.

use std::collections::{BTreeMap, BTreeSet};

use recut_index::facts::{Flags, Kind, ScopeId, ScopeKind, TextKind};
use recut_index::syntax::{
    ATOM, Access, Checking, Effect, Form, Node, Operation, Tags, Tie, Tree, Use,
};
use recut_index::{Code, DeclRef, FileId, Obstacle, Program, Role, Typing};
use recut_model::{Proposal, Refusal, Span};

use crate::flow::function_of;
use crate::rewrites::Rewrites;
use crate::uses::Uses;
use crate::{Changes, Promise, Wiring};

const OPERATION: Operation = Operation {
    name: "inline_variable",
    advice: "Keep the variable.",
};

/// The kind of what a compiler evaluates.
const CONSTANT: Kind = Kind::Other("constant");

/// Variables that are defined by other variables are followed this far.
const MAX_STEPS: usize = 6;

/// Whether `inline` means this refactoring. A variable that holds a function which is only called
/// is inlined as that function.
pub fn applies_to(program: &Program, symbol: &str) -> bool {
    let is_only_called = |decl| {
        function_of(program, decl).is_some()
            && Uses::of(program, decl).is_ok_and(|it| it.values.is_empty())
    };
    let located = program.locate(symbol);
    located.is_ok_and(|decl| is_variable(program, decl) && !is_only_called(decl))
}

fn is_variable(program: &Program, decl: DeclRef) -> bool {
    matches!(program.decl(decl).kind, Kind::Variable | CONSTANT)
        && program.scope_kind(decl) != ScopeKind::Members
}

pub fn inline_variable<'a>(
    program: &'a Program<'a>,
    symbol: &str,
) -> Result<(Proposal, Promise), Refusal> {
    let decl = program.locate(symbol)?;
    let home = &Tree::open(program, decl.file, OPERATION)?;
    let variable = Variable::of(home, decl)?;
    let (mut changes, mut wiring) = (Changes::new(program), Wiring::new(program));
    let mut uses = variable.uses(&mut changes)?;
    let count: usize = uses.values().map(BTreeSet::len).sum();
    let own = uses.remove(&home.file).unwrap_or_default().into_iter();
    let own = own.map(|at| variable.path_to_use(home, at));
    let own = own.collect::<Result<Vec<_>, _>>()?;

    let mut rewrites = variable.substituted(home, &own, &[])?;
    variable.require_same_outcome(&own, count, &mut changes)?;
    variable.remove(&own, &mut rewrites, &mut changes)?;
    rewrites.write(&mut changes);
    for (file, spans) in uses {
        let user = &home.other(file)?;
        if let Some(node) = home.file_bound(std::slice::from_ref(variable.value)) {
            return Err(variable.refuse(node, "would mean something else in another file"));
        }
        let paths = spans.into_iter().map(|at| variable.path_to_use(user, at));
        let paths = paths.collect::<Result<Vec<_>, _>>()?;
        let respellings = wiring.carry(home.file, variable.value.span, file)?;
        (variable.substituted(user, &paths, &respellings)?).write(&mut changes);
    }
    if !home.is_local(decl) {
        wiring.forget(decl);
    }
    wiring.finish(&mut changes);
    let noun = if count == 1 { "use" } else { "uses" };
    let summary = format!("inline {} at {count} {noun}", home.decl(decl).name);
    changes.finish_checked(OPERATION.name, summary, home.semantics.checking)
}

/// The nodes around a use, from its file inwards to the use itself.
type Path<'a> = Vec<&'a Node>;

struct Variable<'a> {
    tree: &'a Tree<'a>,
    decl: DeclRef,
    value: &'a Node,
    assignment: &'a Node,
    /// From the file to the block that holds the declaration.
    around: Path<'a>,
    /// From that block's statement to the assignment.
    statement: Path<'a>,
}

impl<'a> Variable<'a> {
    fn of(tree: &'a Tree<'a>, decl: DeclRef) -> Result<Self, Refusal> {
        let (program, own, is_local) = (tree.program, tree.decl(decl), tree.is_local(decl));
        let because =
            |why: &str| tree.blocked(own.span, format!("`{}` can't be inlined: {why}", own.name));
        if !is_variable(program, decl) {
            let why = "it isn't a local or a module's variable";
            return Err(because(why).next("Name a variable or a constant."));
        } else if program.merged_with(decl).len() > 1 || tree.is_reassigned(decl) {
            return Err(because("it is changed, or its address is taken"));
        } else if !is_local && !tree.backend.is_constant(program, decl, decl) {
            let why = "other code may give it another value";
            return Err(because(why).next("Make it a constant first."));
        }
        let mut around = tree.path_to(own.span);
        let is_own = |it: &&Node| it.target().is_some_and(|it| it.span == own.span);
        let at = around.iter().position(is_own);
        let at = at.ok_or_else(|| because("it isn't declared with one fixed value of its own"))?;
        around.truncate(at + 1);
        let assignment = around[at];
        let block = around.iter().rposition(|it| it.form == Form::Block);
        let statement = around.split_off(block.unwrap_or(0) + 1);
        // Something tied beside the assignment, or around a local's, makes it do more than assign.
        let only_wraps = |pair: &[&Node]| match pair[0].form {
            Form::Plain => !pair[1].same(assignment) || !pair[0].children.iter().any(Node::is_tied),
            _ => pair[0].form == Form::Tied(Tie::Attribute) && !is_local,
        };
        if let Some(why) = assignment.pinned {
            return Err(because(why));
        } else if !statement.windows(2).all(only_wraps) {
            return Err(because("its declaration is part of another statement"));
        }
        let is_dynamic = program.language(tree.file).typing() == Typing::Dynamic;
        let scope = tree.function_around(own.span);
        let scope = scope.or(is_dynamic.then(|| tree.root()));
        for node in scope.into_iter().flat_map(Node::all) {
            if let Form::Unmodelled(what) = node.form {
                let reason = format!("recut can't follow `{}` through {what}", own.name);
                return Err(tree.blocked(node.span, reason));
            }
        }
        Ok(Self {
            tree,
            decl,
            value: &assignment.children[0],
            assignment,
            around,
            statement,
        })
    }

    fn name(&self) -> &'a str {
        &self.tree.decl(self.decl).name
    }

    /// A refusal that says something of a node of the variable's own file.
    fn refuse(&self, node: &Node, why: &str) -> Refusal {
        let (name, quote) = (self.name(), self.tree.quote(node.span));
        let reason = format!("`{name}` can't be inlined: `{quote}` {why}");
        self.tree.blocked(node.span, reason)
    }

    /// Where it is named in code, apart from imports and exports.
    fn uses(&self, changes: &mut Changes) -> Result<BTreeMap<FileId, BTreeSet<Span>>, Refusal> {
        let (tree, program, name) = (self.tree, self.tree.program, self.name());
        let (own, uses) = (tree.decl(self.decl), Uses::of_variable(program, self.decl)?);
        let role = program.language(tree.file).role(program, self.decl);
        let is_found = matches!(role, Some(Role::Protocol | Role::Registered));
        if uses.family.len() > 1 || (is_found && !tree.is_local(self.decl)) {
            let reason = format!("`{name}` is also declared, or found by its name, elsewhere");
            return Err(tree.blocked(own.span, reason));
        }
        changes.evidence = uses.evidence;
        if uses.is_public {
            let warning = format!("`{name}` is public, and code outside the repository loses it");
            changes.evidence.warnings.push(warning);
        }
        let callees = uses.calls.iter().filter_map(|&(file, call)| {
            let mut references = program.facts(file).refs.iter();
            Some((file, references.find(|it| it.call == Some(call))?.span))
        });
        let mut all = BTreeMap::<_, BTreeSet<_>>::new();
        for (file, at) in callees.chain(uses.values) {
            let text = program.facts(file).text_at(at.start);
            if text.is_some_and(|it| it.kind == TextKind::Comment) {
                let (path, line) = (program.path(file), program.file(file).line(at.start));
                if file != tree.file || !tree.whole_of(self.decl).covers(at) {
                    let reason = format!("the documentation at {path}:{line} names `{name}`");
                    changes.doubt(file, at, "documentation", reason);
                }
            } else if (file, at) != (tree.file, own.span) {
                all.entry(file).or_default().insert(at);
            }
        }
        let unused = || tree.blocked(own.span, format!("nothing reads `{name}` by its name"));
        match all.is_empty() {
            true => Err(unused()),
            false => Ok(all),
        }
    }

    /// It ends in the name or, where that is a module's member, in the whole qualified name.
    fn path_to_use<'t>(&self, user: &'t Tree, at: Span) -> Result<Path<'t>, Refusal> {
        let (program, path) = (user.program, user.path_to(at));
        let node = path[path.len() - 1];
        let is_same = |(seen_as, _)| {
            seen_as == self.decl
                || (user.backend.is_constant(program, self.decl, seen_as)
                    && !user.is_reassigned(seen_as))
        };
        let is_read = match node.form {
            Form::Name(Access::Read | Access::Move) => user.variable(node).is_none_or(is_same),
            Form::Load => {
                let is_qualifier = |it: &Node| it.is_name() || it.form == Form::Load;
                !self.tree.is_local(self.decl) && node.all().all(is_qualifier)
            }
            _ => false,
        };
        if is_read && node.span.end == at.end && !node.is(Tags::UPDATED) {
            return Ok(path);
        }
        let reason = format!(
            "`{}` isn't simply read here: it may be assigned, or be in a type, a pattern or a string",
            self.name()
        );
        Err(user.blocked(at, reason))
    }

    fn substituted<'t>(
        &self,
        user: &'t Tree<'t>,
        paths: &[Path],
        respellings: &[(Span, Code)],
    ) -> Result<Rewrites<'t>, Refusal> {
        let (value, mut rewrites) = ((self.tree, self.value), Rewrites::new(user, Vec::new()));
        for &place in paths.iter().filter_map(|it| it.last()) {
            let operand = self.tree.operand(self.value, respellings);
            let operand = (user.backend).convert(self.decl, value, Some((user, place)), operand)?;
            rewrites.substitute(place, operand).ok_or_else(|| {
                let quote = self.tree.quote(self.value.span);
                let reason = format!("`{quote}` would be more than its value here, as a method is");
                user.blocked(place.span, reason)
            })?;
        }
        Ok(rewrites)
    }

    /// `paths` lead to the uses in its own file, and `count` has those in others too.
    fn require_same_outcome(
        &self,
        paths: &[Path<'a>],
        count: usize,
        changes: &mut Changes,
    ) -> Result<(), Refusal> {
        let (tree, value) = (self.tree, self.value);
        if let Some(node) = self.assignment.all().find(|it| it.is(Tags::SINGLETON)) {
            return Err(self.refuse(node, "depends on where it is written"));
        }
        let (is_local, is_compiled) = (
            tree.is_local(self.decl),
            tree.decl(self.decl).kind == CONSTANT,
        );
        let effect = match is_compiled && !value.has(&Form::Call) {
            true => Effect::Constant,
            false => self.effect(),
        };
        let allocations = value.own().filter(|it| allocates(it)).count();
        let is_fixed = effect == Effect::Constant && allocations == 0;
        let (mut keepers, mut is_sure) = (count - paths.len(), false);
        if keepers > 0 && !is_fixed {
            return Err(self.refuse(value, "would be evaluated again in each file that uses it"));
        }
        for path in paths {
            let (used, parent) = (path[path.len() - 1], path[path.len() - 2]);
            let is_deferred = path.iter().any(|it| it.form == Form::Function);
            if !is_local && (is_deferred || is_compiled) && is_fixed {
                continue;
            }
            let route = self.route(path)?;
            let is_flat =
                allocations == usize::from(allocates(value) && value.form != Form::Function);
            let is_kept = !is_flat
                || parent.is(Tags::ALLOCATES)
                || !parent.children.iter().any(is_inspection);
            keepers += usize::from(is_kept) * (1 + usize::from(route.is_repeated));
            let is_once = count == 1 && !route.is_repeated && !route.is_conditional;
            if effect >= Effect::Acts && !is_once {
                return Err(self.refuse(value, "may have an effect, and wouldn't run exactly once"));
            } else if effect >= Effect::Acts && route.follows_shown {
                return Err(
                    self.refuse(value, "would run after its string has shown another value")
                );
            } else if route.is_in_handler && (effect >= Effect::Memory || self.may_fail()) {
                return Err(self.refuse(used, "is under a handler that would see the value fail"));
            } else if !route.functions.is_empty() {
                self.require_same_later(used, &route, effect)?;
            }
            if let Some(node) = route.passed.iter().find(|it| self.conflicts(effect, it)) {
                let shown = tree
                    .path_to(node.span)
                    .into_iter()
                    .rfind(|it| !it.span.is_empty());
                let why = match tree.variable(node) {
                    Some((_, access)) if access.changes() => {
                        "may change between the declaration and a use"
                    }
                    _ => "would run before the value does, and either may change the other",
                };
                return Err(self.refuse(shown.unwrap_or(node), why));
            }
            let acts = |it: &&Node| !it.is_name() && own_effect(tree, it) >= Effect::Acts;
            is_sure |= !route.is_conditional && !route.passed.iter().any(acts);
            if effect >= Effect::Acts
                && route.is_asserted
                && !tree
                    .program
                    .sources
                    .languages()
                    .is_test_path(tree.program.path(tree.file))
            {
                let reason = "the value wouldn't be evaluated where assertions are off".to_owned();
                changes.doubt(tree.file, used.span, "asserted", reason);
            }
        }
        let may_allocate = allocations > 0
            || (value.own().any(is_inspection) && !is_immutable(tree, value, MAX_STEPS));
        if may_allocate && count.max(keepers) > 1 && keepers > usize::from(allocations == 0) {
            return Err(self.refuse(value, "may make an object, and the uses wouldn't share it"));
        } else if !is_fixed && !is_sure && effect < Effect::Acts && self.may_fail() {
            let reason = format!(
                "if `{}` fails, it would now do so later, or not at all",
                tree.quote(value.span)
            );
            changes.doubt(tree.file, value.span, "later_failure", reason);
        }
        Ok(())
    }

    /// The variables that the value names, apart from those that it declares for itself.
    fn inputs(&self) -> impl Iterator<Item = (DeclRef, Access)> {
        let named = self.value.all().filter_map(|it| self.tree.variable(it));
        named.filter(|(decl, _)| !self.is_inner(*decl))
    }

    fn is_inner(&self, decl: DeclRef) -> bool {
        let (tree, span) = (self.tree, self.value.span);
        tree.is_declared_in(decl, span) && tree.uses(decl).iter().all(|it| span.covers(it.span))
    }

    fn effect(&self) -> Effect {
        let tree = self.tree;
        let home = |at| tree.function_around(at).map(|it| it.span);
        // An outer function goes on while this one waits.
        let is_outer = |decl| {
            tree.is_local(decl)
                && home(tree.decl(decl).span) != home(self.assignment.span)
                && !self.is_settled(decl)
        };
        let of = |node: &Node| match tree.variable(node) {
            Some((decl, _)) if self.is_inner(decl) => Effect::Constant,
            Some((decl, Access::Read)) if is_outer(decl) => Effect::Memory,
            _ if self.may_be_replaced(node) => {
                own_effect(tree, node).clamp(Effect::Memory, Effect::Acts)
            }
            _ => own_effect(tree, node).min(Effect::Acts),
        };
        self.value.own().map(of).fold(Effect::Constant, Effect::max)
    }

    /// In a dynamic language even a function, a method or a built-in can be replaced, and a
    /// variable is how the old one is kept.
    fn may_be_replaced(&self, node: &Node) -> bool {
        let (tree, program) = (self.tree, self.tree.program);
        let is_rebound = |(decl, _): (DeclRef, _)| {
            let is_later =
                tree.semantics.declares_by_assignment && tree.decl(decl).span > node.span;
            !tree.is_local(decl) && (decl.file != tree.file || is_later || tree.is_reassigned(decl))
        };
        program.language(tree.file).typing() == Typing::Dynamic
            && match tree.name(node) {
                Some(name) if tree.semantics.fixed_members.contains(&name) => false,
                Some(_) => tree.variable(node).is_none_or(is_rebound),
                None => {
                    node.form == Form::Load && !node.is(Tags::INTERPOLATED) && !is_inspection(node)
                }
            }
    }

    /// Whether a local has one value by the time of the declaration, for as long as it exists.
    fn is_settled(&self, decl: DeclRef) -> bool {
        let (tree, at) = (self.tree, self.tree.decl(decl).span);
        let path = tree.path_to(at);
        let start = path.iter().rposition(|it| it.form == Form::Function);
        let path = &path[start.unwrap_or(0)..];
        // The turns of a loop may share its own variable, and any that belongs to the function.
        let holder = path
            .iter()
            .rfind(|it| it.is_loop() || it.form == Form::Block);
        let is_per_turn = holder.is_none_or(|it| !it.is_loop())
            && !tree.semantics.declares_by_assignment
            && !path.iter().any(|it| it.is(Tags::HOISTED));
        let is_unset = |it: &Use| it.access == Access::Declare && it.span >= at;
        !tree.is_reassigned(decl)
            && !tree.uses(decl).iter().any(is_unset)
            && at < self.assignment.span
            && (is_per_turn || !path.iter().any(|it| it.is_loop()))
    }

    /// A function may run at any later time, and may have a `this` of its own.
    fn require_same_later(
        &self,
        used: &Node,
        route: &Route,
        effect: Effect,
    ) -> Result<(), Refusal> {
        let may_change = |(decl, _)| self.tree.is_local(decl) && !self.is_settled(decl);
        let is_this = |it: &Node| it.form == Form::This && it.children.is_empty();
        let has_own_this = route.functions.iter().any(|it| !it.is(Tags::ARROW));
        // Such a function can be called above the declaration, and find no value.
        let is_hoisted = self.statement.iter().any(|it| it.is(Tags::HOISTED));
        let why = if effect >= Effect::Memory || is_hoisted || self.inputs().any(may_change) {
            "is in a function that runs at another time, when the value may differ"
        } else if has_own_this && self.value.all().any(is_this) {
            "is in a function that has a receiver of its own"
        } else {
            return Ok(());
        };
        Err(self.refuse(used, why))
    }

    /// Whether it matters which runs first: the value, or one node's own work.
    fn conflicts(&self, effect: Effect, node: &Node) -> bool {
        let tree = self.tree;
        let is_input = |it: &Node| {
            (tree.variable(it)).is_some_and(|(decl, _)| self.inputs().any(|it| it.0 == decl))
        };
        let Some((decl, access)) = tree.variable(node) else {
            // What a macro does with its input isn't known.
            let is_opaque =
                matches!(node.form, Form::Tied(Tie::Other(_))) && node.all().any(is_input);
            // A jump only makes the use conditional.
            let commutes =
                jumps(node) || effect.commutes_with(own_effect(tree, node).min(Effect::Acts));
            return is_opaque || self.changes_operand(node) || !commutes;
        };
        let clashes = |(input, own): (DeclRef, Access)| {
            input == decl && (own.changes() || !matches!(access, Access::Read | Access::Move))
        };
        if decl == self.decl || self.inputs().any(clashes) {
            return decl != self.decl;
        } else if matches!(access, Access::Read | Access::Move) {
            return !effect.commutes_with(tree.own_effect(node));
        }
        // Another variable is assigned. The value may see that through a pointer or a closure, and
        // if the value throws, so may a handler.
        let (uses, here) = (
            tree.uses(decl),
            tree.function_around(node.span).map(|it| it.span),
        );
        let is_aliased = !tree.is_local(decl) || uses.iter().any(|it| it.access == Access::Alias);
        let is_seen = uses.iter().any(|it| it.function != here) || self.is_guarded();
        (effect >= Effect::Memory && is_aliased) || (effect >= Effect::Acts && is_seen)
    }

    /// Where any object can be an operand, as in `"" + list`, its contents are an input too.
    fn changes_operand(&self, node: &Node) -> bool {
        let tree = self.tree;
        let object = match node.form {
            _ if !tree.semantics.has_truthiness => None,
            Form::Store => node.children.first(),
            _ => node.callee().and_then(|it| it.children.first()),
        };
        let Some((object, _)) = object.and_then(|it| tree.variable(it)) else {
            return false;
        };
        let converts = |it: &&Node| match it.form {
            Form::Compare { less, greater, .. } => less != greater,
            _ => it.form == Form::Plain && it.binds != ATOM && it.children.len() == 2,
        };
        let mut operands = self
            .value
            .own()
            .filter(converts)
            .flat_map(|it| &it.children);
        operands.any(|it| {
            tree.variable(it).is_some_and(|it| it.0 == object) && !is_immutable(tree, it, MAX_STEPS)
        })
    }

    fn is_guarded(&self) -> bool {
        let own = self.around.iter().rev();
        (own.take_while(|it| it.form != Form::Function)).any(|it| it.is_try())
    }

    /// Whether the value may raise an error that a working program relies on.
    fn may_fail(&self) -> bool {
        let tree = self.tree;
        let is_unchecked = tree.semantics.checking == Checking::Never || self.is_guarded();
        let is_receiver = |it: &Node| {
            let is_flagged = |(decl, _)| tree.decl(decl).is(Flags::RECEIVER);
            it.form == Form::This || tree.variable(it).is_some_and(is_flagged)
        };
        self.value.own().any(|it| {
            let loads = it.form == Form::Load && !it.is(Tags::INTERPOLATED) && is_unchecked;
            let may_lack = it.children.first().is_some_and(|it| !is_receiver(it));
            it.is(Tags::MAY_FAIL) || (loads && may_lack)
        })
    }

    /// What lies between the declaration and a use.
    fn route(&self, path: &[&'a Node]) -> Result<Route<'a>, Refusal> {
        let (depth, used) = (self.around.len() - 1, path[path.len() - 1]);
        let block = self.around[depth];
        if !path.get(depth).is_some_and(|it| it.same(block))
            || used.span.start < self.assignment.span.end
        {
            return Err(self.refuse(used, "may be read when the declaration hasn't run"));
        }
        let (mut route, mut earlier) = (Route::default(), Vec::new());
        for pair in path[depth..].windows(2) {
            let (parent, position) = (pair[0], pair[0].position_of(pair[1]).unwrap_or(0));
            let is_turn = parent.is_loop() && position > 0;
            route.is_repeated |= is_turn || parent.form == Form::Function;
            route.is_in_handler |= parent.is_try();
            route.follows_shown |= parent.is(Tags::INTERPOLATED)
                && !(parent.children[..position].iter())
                    .all(|it| is_immutable(self.tree, it, MAX_STEPS));
            route
                .functions
                .extend((parent.form == Form::Function).then_some(parent));
            route.is_conditional |= match parent.form {
                Form::Breakable { .. } => position > 0,
                // An optional chain always evaluates what it starts with.
                Form::Choice { exhaustive: false } if parent.span.start == used.span.start => false,
                _ => !parent.always_runs(position),
            };
            route.is_asserted |= parent.form == Form::Choice { exhaustive: false }
                && parent
                    .children
                    .last()
                    .is_some_and(|it| it.form == Form::Throw);
            match parent.form {
                _ if !route.functions.is_empty() => {}
                _ if is_turn => earlier.push(parent),
                Form::If => earlier.extend(&parent.children[..position.min(1)]),
                // Looking up the method that is about to be called reads only its object.
                Form::Call if position > 0 && parent.children[0].form == Form::Load => {
                    earlier.extend(&parent.children[0].children);
                    earlier.extend(&parent.children[1..position]);
                }
                _ => earlier.extend(&parent.children[..position]),
            }
        }
        // A branch that leaves the function is on the way to no use, unless a handler stops it.
        let has_handler = block.own().any(Node::is_try);
        let leaves = |node: &Node| {
            let ends = |it: &Node| {
                let inner = it.children.first().filter(|_| it.form == Form::Discard);
                matches!(inner.unwrap_or(it).form, Form::Return | Form::Throw)
            };
            let is_local_jump = |it: &Node| matches!(it.form, Form::Break(_) | Form::Continue(_));
            node.statements().last().is_some_and(ends) && !node.own().any(is_local_jump)
        };
        while let Some(node) = earlier.pop() {
            if node.span.start < self.assignment.span.end
                && node.span.end <= self.assignment.span.end
            {
                continue;
            }
            let is_left = !has_handler && leaves(node);
            route.is_conditional |= is_left || jumps(node);
            if !is_left {
                route.passed.push(node);
                earlier.extend(node.children.iter().filter(|_| node.form != Form::Function));
            }
        }
        if self.tree.semantics.orders_only_calls && route.functions.is_empty() {
            route.passed.extend(self.unordered(path));
        }
        route.passed.sort_by_key(|it| it.span.end);
        Ok(route)
    }

    /// The later parts of a use's statement that may run before it all the same.
    fn unordered(&self, path: &[&'a Node]) -> Vec<&'a Node> {
        let (used, is_call) = (path[path.len() - 1], self.value.form == Form::Call);
        let block = path.iter().rposition(|it| it.form == Form::Block);
        let (mut found, mut rest) = (Vec::new(), vec![path[block.unwrap_or(0) + 1]]);
        while let Some(node) = rest.pop() {
            let is_ordered = node.span.covers(used.span)
                || node.span < used.span
                || (is_call && node.form == Form::Call)
                || matches!(node.form, Form::Name(Access::Write));
            found.extend((!is_ordered).then_some(node));
            let parts = node.children.iter();
            rest.extend(parts.filter(|it| !matches!(it.form, Form::Block | Form::Function)));
        }
        found
    }

    /// Removes the declaration. A local's comments go to its first use.
    fn remove(
        &self,
        paths: &[Path],
        rewrites: &mut Rewrites,
        changes: &mut Changes,
    ) -> Result<(), Refusal> {
        let (tree, span) = (self.tree, self.declaration()?);
        let mut comments = tree.comments(span);
        comments.retain(|it| !self.value.span.covers(*it));
        let first = paths.first().filter(|_| tree.is_local(self.decl));
        let statements = first.into_iter().flat_map(|it| it.windows(2));
        let statements = statements.filter(|pair| pair[0].form == Form::Block);
        let mut starts = statements.map(|pair| pair[1].span.start);
        let kept = Code::lines(comments.iter().map(|&it| tree.copy(it, &[])));
        match starts.rfind(|&at| at >= span.end && tree.starts_line(at)) {
            _ if comments.is_empty() => {}
            Some(at) => rewrites.replace(Span::at(at), kept.then("\n")),
            None => {
                let warning = format!("the comment on `{}` goes with it", self.name());
                changes.evidence.warnings.push(warning);
            }
        }
        rewrites.replace(span, Code::default());
        Ok(())
    }

    /// The text that declares it and nothing else, with its comments.
    fn declaration(&self) -> Result<Span, Refusal> {
        let (tree, program, own) = (self.tree, self.tree.program, self.assignment.span);
        let is_local = tree.is_local(self.decl);
        let removal = (!is_local).then(|| program.language(tree.file).removal(program, self.decl));
        let mut lists = self.statement.iter().filter(|it| it.span != own);
        let is_other = |it: &&Node| !it.is_tied() && !it.span.covers(own);
        let list = lists.rfind(|it| it.children.iter().any(|it| is_other(&it)));
        let others = || {
            list.into_iter()
                .flat_map(|it| &it.children)
                .filter(is_other)
        };
        let is_entangled = !is_local
            && (tree.decl(self.decl).scope != ScopeId::FILE
                || (list.is_none() && removal == Some(Err(Obstacle::Entangled))));
        if let Some(Ok(span)) = removal {
            return Ok(tree.commented(span));
        } else if is_entangled || others().any(|it| it.children.is_empty()) {
            return Err(self.refuse(self.assignment, "can't be taken out of its statement"));
        }
        let is_apart = |gap: &Span| !tree.tokens(*gap, &[]).is_empty();
        let after = others()
            .find(|it| it.span > own)
            .map(|it| Span::new(own.end, it.span.start));
        let before = others()
            .rfind(|it| it.span < own)
            .map(|it| Span::new(it.span.end, own.start));
        let whole = self.statement[0].span;
        let next = tree.next_start(whole.end);
        Ok(match (after.filter(is_apart), before.filter(is_apart)) {
            (Some(gap), _) => Span::new(own.start, gap.end),
            (_, Some(gap)) => Span::new(gap.start, own.end),
            _ if list.is_some() => tree.commented(own),
            // The `;` between two statements may belong to neither.
            _ if is_apart(&Span::new(whole.end, next)) && !tree.starts_line(next) => {
                Span::new(whole.start, next)
            }
            _ => tree.commented(whole),
        })
    }
}

/// How a use is reached from the declaration.
#[derive(Default)]
struct Route<'a> {
    /// The nodes whose own work may be done in between.
    passed: Vec<&'a Node>,
    /// The functions that hold the use and not the declaration.
    functions: Vec<&'a Node>,
    is_conditional: bool,
    is_repeated: bool,
    is_in_handler: bool,
    /// A string has shown an object by the time that it reaches the use.
    follows_shown: bool,
    is_asserted: bool,
}

fn jumps(node: &Node) -> bool {
    use Form::{Break, Continue, Propagate, Return, Throw};
    matches!(
        node.form,
        Return | Throw | Propagate | Break(_) | Continue(_)
    )
}

/// Whether each evaluation gives an object that can be told from the last. A string can't be.
fn allocates(node: &Node) -> bool {
    let is_string = node.is(Tags::INTERPOLATED) && node.form != Form::Call;
    node.form == Form::Function || (node.is(Tags::ALLOCATES) && !is_string)
}

/// The step at which an operator looks inside its operands.
fn is_inspection(node: &Node) -> bool {
    node.form == Form::Load && node.span.is_empty()
}

/// [`Tree::own_effect`], for a node that is passed or moved.
fn own_effect(tree: &Tree, node: &Node) -> Effect {
    let is_immutable = |it: &Node| is_immutable(tree, it, MAX_STEPS);
    match node.form {
        // The parent stands for it, as only that has the operands.
        _ if is_inspection(node) => Effect::Constant,
        // Going through a collection may run a generator.
        Form::Loop { endless: false, .. } if node.children[1].span.is_empty() => Effect::Acts,

        Form::Call if tree.only_reads(node) => Effect::Memory,
        _ if node.is(Tags::KEYWORDS) || tests_contents(tree, node) => {
            tree.own_effect(node).max(Effect::Memory)
        }
        Form::Load if node.is(Tags::INTERPOLATED) && is_immutable(node) => Effect::Constant,
        _ if node.children.iter().any(is_inspection) && !is_immutable(node) => Effect::Memory,
        _ => tree.own_effect(node),
    }
}

/// Whether it is a number, a string or the like, and is made only of those.
fn is_immutable(tree: &Tree, node: &Node, steps: usize) -> bool {
    let holds_one = |(decl, _): (DeclRef, _)| {
        let at = tree.decl(decl).span;
        let mut path = tree.path_to(at).into_iter();
        let assignment = path.find(|it| it.target().is_some_and(|it| it.span == at));
        let is_given = |it: &Node| steps > 0 && is_immutable(tree, &it.children[0], steps - 1);
        let is_once = match tree.is_local(decl) {
            true => !tree.is_reassigned(decl),
            false => tree.backend.is_constant(tree.program, decl, decl),
        };
        decl.file == tree.file
            && (tree.has_immutable_type(decl) || (is_once && assignment.is_some_and(is_given)))
    };
    let is_part = |it: &Node| is_inspection(it) || is_immutable(tree, it, steps);
    match node.form {
        Form::Literal(_) => true,
        Form::Name(_) => tree.variable(node).is_some_and(holds_one),
        Form::Load if !node.is(Tags::INTERPOLATED) => false,
        Form::Plain | Form::Not | Form::Compare { .. } | Form::Load => {
            !allocates(node) && node.children.iter().all(is_part)
        }
        _ => false,
    }
}

/// Whether a node takes an object for true or false by what it holds.
fn tests_contents(tree: &Tree, node: &Node) -> bool {
    let test = match node.form {
        Form::If | Form::Choice { .. } | Form::And | Form::Or => node.children.first(),
        Form::Loop { .. } => node.children.get(1),
        _ => None,
    };
    let may_be_object = |it: &Node| it.is_name() && !is_immutable(tree, it, MAX_STEPS);
    tree.semantics.tests_contents && test.is_some_and(may_be_object)
}
