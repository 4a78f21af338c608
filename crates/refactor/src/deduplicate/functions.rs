//! Whole functions that are copies: one stays, and the others' callers go to it.

use recut_index::facts::{CallId, Flags, ScopeKind};
use recut_index::linking::Loading;
use recut_index::syntax::{Form, Node, Quote, Tree};
use recut_index::{DeclRef, FileId, Program, Role};
use recut_model::{Refusal, Span, Status};

use super::matching::{self, Stretch};
use super::naming;
use crate::flow::function_of;
use crate::uses::Uses;
use crate::{Changes, Wiring};

pub struct Function<'a> {
    pub tree: &'a Tree<'a>,
    decl: DeclRef,
    definition: &'a Node,
    body: &'a Node,
}

impl<'a> Function<'a> {
    /// The function that a range is exactly, if it is one.
    pub fn at(tree: &'a Tree<'a>, range: Span) -> Option<Self> {
        let (program, range) = (tree.program, tree.uncommented(range));
        let is_it = |decl: &DeclRef| {
            let own = program.decl(*decl);
            !own.name.is_empty()
                && range.covers(own.span)
                && own.extent.start <= range.start
                && tree.line(own.extent.end) == tree.line(range.end)
        };
        let mut decls = tree
            .facts()
            .decl_ids()
            .map(|id| DeclRef::new(tree.file, id))
            .filter(is_it);
        decls.find_map(|decl| {
            let definition = tree.definition(function_of(program, decl)?)?;
            Some(Self {
                tree,
                decl,
                definition,
                body: definition.body().filter(|body| !body.children.is_empty())?,
            })
        })
    }

    pub fn name(&self) -> &'a str {
        &self.tree.decl(self.decl).name
    }

    /// Its statements.
    pub fn inside(&self) -> Span {
        let own =
            crate::inline::with_own_comments(self.tree, self.definition, self.body.statements());
        own.unwrap_or(self.body.span)
    }

    fn stretch(&self) -> Stretch<'a> {
        let own_name = Some(self.tree.decl(self.decl).span);
        let span = Span::new(
            self.definition.children[0]
                .span
                .start
                .min(self.body.span.start),
            self.definition.span.end,
        );
        Stretch {
            tree: self.tree,
            span,
            nodes: &self.definition.children,
            own_name,
        }
    }

    /// What stands before the parameters and changes what a call does, such as `async` or a bound.
    fn modifiers(&self) -> Vec<Quote<'a>> {
        let (tree, start) = (self.tree, self.definition.span.start);
        let head = tree.tokens(Span::new(start, self.stretch().span.start.max(start)), &[]);
        let words = head
            .iter()
            .filter(|it| it.span != tree.decl(self.decl).span);
        words.map(|it| tree.quote(it.span)).collect()
    }

    fn is_plain(&self) -> bool {
        let program = self.tree.program;
        program.scope_kind(self.decl) == ScopeKind::Module
            && !program.decl(self.decl).is(Flags::DECORATED)
            && program.merged_with(self.decl).len() == 1
            && !self.keeps_state_on_itself()
    }

    fn keeps_state_on_itself(&self) -> bool {
        let is_itself = |node: &Node| {
            self.tree
                .variable(node)
                .is_some_and(|(decl, _)| decl == self.decl)
        };
        self.body
            .all()
            .any(|node| node.form != Form::Call && node.children.iter().any(is_itself))
    }

    /// Code that runs while the file loads, once this is defined and before `later` is.
    fn may_run_before(&self, later: &Function) -> Option<Span> {
        let outline = self.tree.program.top_level(self.tree.file);
        let is_in_order = matches!(outline.loading, Loading::Copying | Loading::Live);
        (is_in_order && self.tree.file == later.tree.file).then_some(())?;
        let between = self.definition.span.end..later.definition.span.start;
        let mut running = outline.items.iter().filter(|it| it.runs).map(|it| it.span);
        running.find(|it| between.contains(&it.start))
    }

    /// A default that is made once, such as a list, is state that two functions can't share.
    fn owns_a_default(&self) -> bool {
        let parameters = self.definition.children[0].children.iter();
        let mut parts = parameters.flat_map(|parameter| &parameter.children);
        self.tree.semantics.evaluates_defaults_once
            && parts.any(|part| !matches!(part.form, Form::Name(_) | Form::Literal(_) | Form::Load))
    }

    /// Whether the two do the same with the same arguments and, if so, whether their defaults agree.
    fn equals(&self, other: &Function<'a>) -> Option<bool> {
        (self.is_plain() && other.is_plain() && self.modifiers() == other.modifiers())
            .then_some(())?;
        let literals = matching::literals(&self.stretch(), &other.stretch()).ok()?;
        let differing: Vec<_> = literals
            .iter()
            .filter(|(a, b)| self.tree.quote(a.span) != other.tree.quote(b.span))
            .collect();
        differing
            .iter()
            .all(|(a, _)| !self.body.span.covers(a.span))
            .then_some(differing.is_empty() && !self.owns_a_default())
    }
}

/// Keeps the first of the functions that the others can reach. `None` unless all are equal.
pub fn merge<'a>(
    program: &'a Program<'a>,
    functions: &[Function],
) -> Option<Result<(Changes<'a>, String), Refusal>> {
    let agreements: Vec<_> = functions[1..]
        .iter()
        .map(|other| functions[0].equals(other))
        .collect::<Option<_>>()?;
    let has_same_defaults = agreements.into_iter().all(|agree| agree);
    let mut attempts = functions.iter().map(|kept| {
        Ok((
            keep(program, kept, functions, has_same_defaults)?,
            kept.name().to_owned(),
        ))
    });
    let first = attempts.next()?;
    Some(first.or_else(|refusal| attempts.find(Result::is_ok).unwrap_or(Err(refusal))))
}

fn keep<'a>(
    program: &'a Program<'a>,
    kept: &Function,
    all: &[Function],
    has_same_defaults: bool,
) -> Result<Changes<'a>, Refusal> {
    let own_uses = Uses::of(program, kept.decl).ok();
    if let Some(place) = own_uses.and_then(|it| it.replacement(program)) {
        let reason = format!(
            "`{}` may be replaced, and the other copies' callers would then get the replacement",
            kept.name()
        );
        let next = "Merge the statements inside instead.";
        return Err(Refusal::new(Status::Blocked, reason, next).at(place));
    }
    let (mut changes, mut wiring) = (Changes::new(program), Wiring::new(program));
    for other in all.iter().filter(|other| other.decl != kept.decl) {
        let file = other.tree.file;
        if file != kept.tree.file {
            wiring.doubt_patches(file, other.definition.span);
            wiring.doubt_patches(kept.tree.file, kept.definition.span);
        }
        if let Some(at) = other.may_run_before(kept) {
            let (name, later) = (other.name(), kept.name());
            let reason = format!("this may call `{name}` before `{later}` is defined");
            return Err(other
                .tree
                .blocked(at, reason)
                .next("Keep the earlier copy."));
        }
        let Some(uses) = Uses::of(program, other.decl)
            .ok()
            .filter(|uses| has_same_defaults && can_redirect(program, uses))
        else {
            let alias = naming::joined(other.tree, "shared", kept.name());
            let callee = wiring.reach_or_alias(kept.decl, file, &alias)?;
            let function = function_of(program, other.decl).unwrap_or(other.decl);
            changes.replace(
                file,
                other.inside(),
                other.tree.backend.delegate(other.tree, function, callee)?,
            );
            continue;
        };
        if program.language(file).role(program, other.decl) == Some(Role::Public) {
            changes.evidence.warnings.push(format!(
                "code outside the repository may import `{}` from {}",
                other.name(),
                program.path(file)
            ));
        }
        let whole = other.tree.whole_of(other.decl);
        wiring.forget(other.decl);
        changes.delete(file, whole);
        for &(caller, call) in &uses.calls {
            let facts = program.facts(caller);
            let name = facts
                .head(facts[call].callee)
                .map_or(facts[call].span, |name| facts[name].span);
            if caller != file || !whole.covers(name) {
                changes.replace(
                    caller,
                    Span::new(facts[call].span.start, name.end),
                    wiring.reach(kept.decl, caller)?,
                );
            }
        }
    }
    wiring.finish(&mut changes);
    Ok(changes)
}

/// Whether every use is a call that another function, with other parameter names, can take.
fn can_redirect(program: &Program, uses: &Uses) -> bool {
    let is_positional = |&(file, call): &(FileId, CallId)| {
        let call = &program.facts(file)[call];
        !call.constructs && (call.args.iter()).all(|it| it.keyword.is_none() && !it.spread)
    };
    !uses.is_public
        && uses.values.is_empty()
        && uses.evidence.uncertain_references.is_empty()
        && uses.calls.iter().all(is_positional)
}
