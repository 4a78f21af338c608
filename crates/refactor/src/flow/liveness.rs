//! Which variables' values may still be read, worked out backwards through loops and handlers.

use std::cell::RefCell;

use recut_index::DeclRef;
use recut_index::facts::Name;
use recut_index::syntax::{Access, ExitKind, Form, Node, Tree};

/// A set of the variables being followed, by their positions.
pub type Set = u128;

/// What is live wherever a jump from here can lead.
#[derive(Clone, Default)]
pub struct Targets {
    /// Innermost last.
    jumps: Vec<Jump>,
    pub on_throw: Set,
    on_return: Set,
}

#[derive(Clone)]
struct Jump {
    label: Option<Name>,
    takes_plain_break: bool,
    on_break: Set,
    on_continue: Option<Set>,
}

impl Targets {
    /// `None` if no enclosing statement takes the jump.
    fn inner(&self, exit: &ExitKind) -> Option<Set> {
        let mut jumps = self.jumps.iter().rev();
        match exit {
            ExitKind::Return | ExitKind::Propagate => None,
            ExitKind::Break(None) => jumps
                .find(|jump| jump.takes_plain_break)
                .map(|jump| jump.on_break),
            ExitKind::Break(label) => jumps
                .find(|jump| jump.label == *label)
                .map(|jump| jump.on_break),
            ExitKind::Continue(label) => jumps
                .filter(|jump| label.is_none() || jump.label == *label)
                .find_map(|jump| jump.on_continue),
        }
    }

    pub fn of(&self, exit: &ExitKind) -> Set {
        self.inner(exit).unwrap_or(self.on_return)
    }

    fn within(&self, jump: Jump) -> Self {
        let mut inner = self.clone();
        inner.jumps.push(jump);
        inner
    }
}

pub struct Liveness<'a> {
    tree: &'a Tree<'a>,
    variables: &'a [DeclRef],
    /// The statement at whose end the state is wanted, and the state found there.
    watched: Option<&'a Node>,
    seen: RefCell<(Set, Targets)>,
    /// What is live after each jump that leaves the statements analysed.
    exits: &'a [(&'a Node, Set)],
    /// Every jump that no enclosing statement took.
    escaped: RefCell<Vec<(ExitKind, &'a Node)>>,
}

impl<'a> Liveness<'a> {
    fn new(tree: &'a Tree<'a>, variables: &'a [DeclRef]) -> Self {
        Self {
            tree,
            variables,
            watched: None,
            seen: RefCell::default(),
            exits: &[],
            escaped: RefCell::default(),
        }
    }

    /// What is live at the end of `statement`, which is in `body`, and where jumps from it lead.
    pub fn after(
        tree: &'a Tree<'a>,
        variables: &'a [DeclRef],
        body: &'a Node,
        statement: &'a Node,
    ) -> (Set, Targets) {
        let analysis = Self {
            watched: Some(statement),
            ..Self::new(tree, variables)
        };
        analysis.before(body, 0, &Targets::default());
        analysis.seen.into_inner()
    }

    /// What is live at the start of `statements`, given what is at their end and after each exit.
    pub fn at_start(
        tree: &'a Tree<'a>,
        variables: &'a [DeclRef],
        statements: &'a [Node],
        end: Set,
        exits: &'a [(&'a Node, Set)],
    ) -> Set {
        Self {
            exits,
            ..Self::new(tree, variables)
        }
        .sequence(statements, end, &Targets::default())
    }

    /// The jumps that leave `statements`, in the order of the text.
    pub fn exits(tree: &'a Tree<'a>, statements: &'a [Node]) -> Vec<(ExitKind, &'a Node)> {
        let analysis = Self::new(tree, &[]);
        analysis.sequence(statements, 0, &Targets::default());
        let mut exits = analysis.escaped.into_inner();
        exits.sort_by_key(|(_, node)| node.span);
        exits.dedup_by_key(|(_, node)| std::ptr::from_ref(*node));
        exits
    }

    fn bit(&self, node: &Node) -> Set {
        let variable = (!self.variables.is_empty())
            .then(|| self.tree.variable(node))
            .flatten();
        let position =
            variable.and_then(|(decl, _)| self.variables.iter().position(|known| *known == decl));
        position.map_or(0, |position| 1 << position)
    }

    fn sequence(&self, nodes: &'a [Node], end: Set, targets: &Targets) -> Set {
        nodes
            .iter()
            .rev()
            .fold(end, |live, node| self.before(node, live, targets))
    }

    fn jump(&self, node: &'a Node, exit: ExitKind, targets: &Targets) -> Set {
        targets.inner(&exit).unwrap_or_else(|| {
            self.escaped.borrow_mut().push((exit, node));
            let given = self
                .exits
                .iter()
                .find(|(exit, _)| std::ptr::eq(*exit, node));
            targets.on_return | given.map_or(0, |(_, live)| *live)
        })
    }

    fn before(&self, node: &'a Node, live: Set, targets: &Targets) -> Set {
        if self
            .watched
            .is_some_and(|watched| std::ptr::eq(watched, node))
        {
            let mut seen = self.seen.borrow_mut();
            *seen = (seen.0 | live, targets.clone());
        }
        let children = &node.children[..];
        let then = |live| self.sequence(children, live, targets);
        match &node.form {
            Form::Name(Access::Write | Access::Declare) => live & !self.bit(node),
            Form::Name(_) => live | self.bit(node),
            Form::Function => {
                let reads = node
                    .all()
                    .filter(|inner| matches!(inner.form, Form::Name(access) if access.reads()));
                reads.fold(live, |live, name| live | self.bit(name))
            }
            Form::If => self.choice(children, children.len() == 3, live, targets),
            Form::Choice { exhaustive } => self.choice(children, *exhaustive, live, targets),
            Form::And | Form::Or => self.choice(children, false, live, targets),
            Form::Loop { label, endless } => self.repeat(children, label, *endless, live, targets),
            Form::Breakable {
                label,
                takes_plain_break,
            } => {
                let jump = Jump {
                    label: label.clone(),
                    takes_plain_break: *takes_plain_break,
                    on_break: live,
                    on_continue: None,
                };
                self.sequence(children, live, &targets.within(jump))
            }
            Form::Try { has_finally } => self.attempt(children, *has_finally, live, targets),
            Form::Return => then(self.jump(node, ExitKind::Return, targets)),
            Form::Propagate => then(live | self.jump(node, ExitKind::Propagate, targets)),
            Form::Break(label) => then(self.jump(node, ExitKind::Break(label.clone()), targets)),
            Form::Continue(label) => {
                then(self.jump(node, ExitKind::Continue(label.clone()), targets))
            }
            Form::Throw => then(targets.on_throw),
            // Almost anything may throw, if only through an operator.
            _ => {
                then(
                    live | if children.is_empty() {
                        0
                    } else {
                        targets.on_throw
                    },
                ) | targets.on_throw
            }
        }
    }

    fn choice(&self, children: &'a [Node], exhaustive: bool, live: Set, targets: &Targets) -> Set {
        let Some((test, branches)) = children.split_first() else {
            return live;
        };
        let taken = branches
            .iter()
            .map(|branch| self.before(branch, live, targets));
        self.before(
            test,
            taken.fold(if exhaustive { 0 } else { live }, |all, one| all | one),
            targets,
        )
    }

    fn repeat(
        &self,
        children: &'a [Node],
        label: &Option<Name>,
        endless: bool,
        live: Set,
        targets: &Targets,
    ) -> Set {
        let [before, test, body, step] = children else {
            return self.sequence(children, live, targets);
        };
        let mut at_test = 0;
        loop {
            let at_step = self.before(step, at_test, targets);
            let jump = Jump {
                label: label.clone(),
                takes_plain_break: true,
                on_break: live,
                on_continue: Some(at_step),
            };
            let at_body = self.before(body, at_step, &targets.within(jump));
            let wider =
                at_test | self.before(test, at_body | if endless { 0 } else { live }, targets);
            if wider == at_test {
                return self.before(before, at_test, targets);
            }
            at_test = wider;
        }
    }

    fn attempt(
        &self,
        children: &'a [Node],
        has_finally: bool,
        live: Set,
        targets: &Targets,
    ) -> Set {
        let (parts, finally) =
            children.split_at(children.len() - usize::from(has_finally && !children.is_empty()));
        let Some((body, handlers)) = parts.split_first() else {
            return self.sequence(finally, live, targets);
        };
        // Every way out runs the `finally` first.
        let cleanup = self.sequence(finally, 0, targets);
        let mut inner = targets.clone();
        (inner.on_throw, inner.on_return) = (inner.on_throw | cleanup, inner.on_return | cleanup);
        for jump in &mut inner.jumps {
            jump.on_break |= cleanup;
            jump.on_continue = jump.on_continue.map(|live| live | cleanup);
        }
        let everything_after = inner
            .jumps
            .iter()
            .fold(live | inner.on_throw | inner.on_return, |all, jump| {
                all | jump.on_break | jump.on_continue.unwrap_or(0)
            });
        self.sequence(finally, everything_after, targets);
        let end = live | cleanup;
        inner.on_throw |= handlers
            .iter()
            .fold(0, |all, handler| all | self.before(handler, end, &inner));
        self.before(body, end, &inner)
    }
}
