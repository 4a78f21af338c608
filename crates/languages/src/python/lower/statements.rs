//! Statements, and the blocks that they open.

use recut_index::facts::{ExprId, ScopeId, Space};
use ruff_python_ast::{self as ast, Stmt};

use super::Lowerer;
use crate::python::notes::{ANNOTATION, op};

/// Whether control never reaches the end of these statements.
fn leaves(body: &[Stmt]) -> bool {
    matches!(
        body.last(),
        Some(Stmt::Return(_) | Stmt::Raise(_) | Stmt::Continue(_) | Stmt::Break(_))
    )
}

impl Lowerer<'_> {
    pub(super) fn body(&mut self, body: &[Stmt]) {
        for statement in body {
            if self.b.descend() {
                self.statement(statement);
                self.b.ascend();
            }
        }
    }

    /// Statements that may not run.
    pub(super) fn block(&mut self, body: &[Stmt]) {
        let mark = self.narrowings.mark();
        self.body(body);
        self.narrowings.restore(mark);
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::FunctionDef(function) => self.function(function),
            Stmt::ClassDef(class) => self.class(class),
            Stmt::Return(statement) => self.return_statement(statement),
            Stmt::Delete(delete) => delete.targets.iter().for_each(|one| self.delete(one)),
            Stmt::TypeAlias(alias) => self.type_statement(alias),
            Stmt::Assign(assign) => self.assignment(assign),
            Stmt::AugAssign(assign) => self.augmented_assignment(assign),
            Stmt::AnnAssign(assign) => self.annotated_assignment(assign),
            Stmt::For(each) => self.for_loop(each),
            Stmt::While(repeat) => {
                self.narrowings.forget_assigned_in(statement);
                let mark = self.narrowings.mark();
                let test = self.condition(&repeat.test);
                self.narrowings.assume(&test, true);
                self.body(&repeat.body);
                self.narrowings.restore(mark);
                self.block(&repeat.orelse);
            }
            Stmt::If(branches) => self.if_statement(branches),
            Stmt::With(with) => self.with_statement(with),
            Stmt::Match(cases) => self.match_statement(cases),
            Stmt::Raise(raise) => {
                raise.exc.iter().for_each(|error| self.raised(error));
                self.optional(raise.cause.as_deref());
            }
            Stmt::Try(attempt) => self.try_statement(attempt),
            Stmt::Assert(assert) => {
                let test = self.condition(&assert.test);
                assert.msg.iter().for_each(|text| _ = self.shown(text));
                self.narrowings.assume(&test, true);
            }
            Stmt::Import(import) => self.import(import),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::Global(global) => {
                for name in &global.names {
                    self.globals.push((self.b.scope, name.as_str().into()));
                    self.name_ref(name, self.span(name), ANNOTATION);
                }
            }
            Stmt::Nonlocal(nonlocal) => {
                for name in &nonlocal.names {
                    self.nonlocals.push((self.b.scope, name.as_str().into()));
                    self.name_ref(name, self.span(name), Space::VALUE);
                }
            }
            Stmt::Expr(statement) => match &*statement.value {
                ast::Expr::StringLiteral(text) => self.docstring(text),
                value if self.extends_all(value) => {}
                value => _ = self.value(value),
            },
            Stmt::Pass(_) | Stmt::Break(_) | Stmt::Continue(_) | Stmt::IpyEscapeCommand(_) => {}
        }
    }

    fn return_statement(&mut self, statement: &ast::StmtReturn) {
        let Some(value) = &statement.value else {
            return;
        };
        let value = match self.frame.declared_result {
            Some(declared) => self.value_as(value, declared),
            None => self.value(value),
        };
        self.frame.returns.push(value);
    }

    fn for_loop(&mut self, each: &ast::StmtFor) {
        let iterable = self.value(&each.iter);
        let element = self.element(iterable);
        for statement in &each.body {
            self.narrowings.forget_assigned_in(statement);
        }
        let mark = self.narrowings.mark();
        self.assign(&each.target, element, self.span(&*each.target));
        self.body(&each.body);
        self.narrowings.restore(mark);
        self.block(&each.orelse);
    }

    fn if_statement(&mut self, statement: &ast::StmtIf) {
        let first = (Some(&*statement.test), &statement.body[..]);
        let clauses = statement.elif_else_clauses.iter();
        let rest = clauses.map(|clause| (clause.test.as_ref(), &clause.body[..]));
        // What is learnt from branches that leave still holds after the statement.
        let mut after = None;
        for (test, body) in std::iter::once(first).chain(rest) {
            let is_for_checkers = test.is_some_and(is_type_checking);
            let first_import = self.b.imports.len();
            let test = test.map(|test| self.condition(test)).unwrap_or_default();
            let mark = self.narrowings.mark();
            self.narrowings.assume(&test, true);
            self.body(body);
            for import in &mut self.b.imports[first_import..] {
                import.type_only |= is_for_checkers;
            }
            self.narrowings.restore(mark);
            if !leaves(body) {
                after.get_or_insert(mark);
            }
            self.narrowings.assume(&test, false);
        }
        if let Some(mark) = after {
            self.narrowings.restore(mark);
        }
    }

    fn with_statement(&mut self, with: &ast::StmtWith) {
        for item in &with.items {
            let manager = self.value(&item.context_expr);
            let Some(target) = &item.optional_vars else {
                continue;
            };
            let value = if with.is_async {
                let entering = self.implied_call(manager, "__aenter__");
                self.awaited(entering)
            } else {
                self.implied_call(manager, "__enter__")
            };
            self.assign(target, value, self.span(item));
        }
        self.block(&with.body);
    }

    fn try_statement(&mut self, attempt: &ast::StmtTry) {
        self.block(&attempt.body);
        for ast::ExceptHandler::ExceptHandler(handler) in &attempt.handlers {
            let mark = self.narrowings.mark();
            if self.b.scope == ScopeId::FILE {
                self.notes.handlers.push(self.span(handler));
            }
            let classes = self.optional(handler.type_.as_deref());
            if let Some(name) = &handler.name {
                let error = match attempt.is_star {
                    true => ExprId::UNKNOWN,
                    false => self.custom(op::INSTANCES, &[classes]),
                };
                self.capture(name, error);
            }
            self.body(&handler.body);
            self.narrowings.restore(mark);
        }
        self.block(&attempt.orelse);
        self.block(&attempt.finalbody);
    }
}

fn is_type_checking(test: &ast::Expr) -> bool {
    match test {
        ast::Expr::Name(name) => name.id == "TYPE_CHECKING",
        ast::Expr::Attribute(it) => it.attr.as_str() == "TYPE_CHECKING",
        _ => false,
    }
}
