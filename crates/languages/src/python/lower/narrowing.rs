//! What is known of a variable at one point: from a type test, or from its last assignment.

use recut_index::facts::{ExprId, Name};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Stmt};

use super::Lowerer;
use crate::python::notes::op;

/// Keeps a very long block from taking quadratic time.
const MAX_KNOWN: usize = 256;

#[derive(Clone)]
struct Narrowing {
    /// Emptied when it no longer holds.
    path: Name,
    op: u32,
    operand: ExprId,
}

#[derive(Default)]
pub struct Narrowings(Vec<Narrowing>);

/// What a test shows when it passes, and when it fails.
#[derive(Default)]
pub struct Test {
    pub value: Option<ExprId>,
    passed: Vec<Narrowing>,
    failed: Vec<Narrowing>,
}

impl Narrowings {
    pub fn mark(&self) -> usize {
        self.0.len()
    }

    pub fn restore(&mut self, mark: usize) {
        self.0.truncate(mark);
    }

    pub fn learn(&mut self, path: Name, op: u32, operand: ExprId) {
        if self.0.len() < MAX_KNOWN {
            self.0.push(Narrowing { path, op, operand });
        }
    }

    pub fn assume(&mut self, test: &Test, passed: bool) {
        for one in if passed { &test.passed } else { &test.failed } {
            self.learn(one.path.clone(), one.op, one.operand);
        }
    }

    pub fn forget(&mut self, path: &str) {
        for known in &mut self.0 {
            let rest = known.path.strip_prefix(path);
            if rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.')) {
                known.path.clear();
            }
        }
    }

    /// A loop's later turns see what its body assigns.
    pub fn forget_assigned_in(&mut self, statement: &Stmt) {
        if !self.0.is_empty() {
            self.visit_stmt(statement);
        }
    }
}

impl Visitor<'_> for Narrowings {
    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::FunctionDef(ast::StmtFunctionDef { name, .. })
            | Stmt::ClassDef(ast::StmtClassDef { name, .. }) => self.forget(name),
            Stmt::Match(_) | Stmt::Import(_) | Stmt::ImportFrom(_) => {
                self.0.iter_mut().for_each(|known| known.path.clear());
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expr: &ast::Expr) {
        match expr {
            ast::Expr::Name(ast::ExprName { ctx, .. })
            | ast::Expr::Attribute(ast::ExprAttribute { ctx, .. })
                if ctx.is_store() =>
            {
                Lowerer::written_path(expr).inspect(|path| self.forget(path));
            }
            _ => visitor::walk_expr(self, expr),
        }
    }
}

impl Lowerer<'_> {
    /// `value`, which `expr` was lowered to, as it is known to be here.
    pub(super) fn narrowed(&mut self, expr: &ast::Expr, mut value: ExprId) -> ExprId {
        let path = (!self.narrowings.0.is_empty()).then(|| Self::written_path(expr));
        let Some(Some(path)) = path else {
            return value;
        };
        for index in 0..self.narrowings.0.len() {
            let known = &self.narrowings.0[index];
            if known.path == path {
                value = self.custom(known.op, &[value, known.operand]);
            }
        }
        value
    }

    pub(super) fn condition(&mut self, expr: &ast::Expr) -> Test {
        if !self.b.descend() {
            return Test::default();
        }
        let test = match expr {
            ast::Expr::UnaryOp(not) if not.op == ast::UnaryOp::Not => {
                let inner = self.condition(&not.operand);
                Test {
                    value: Some(self.b.builtin("bool", &[])),
                    passed: inner.failed,
                    failed: inner.passed,
                }
            }
            ast::Expr::BoolOp(chain) => self.boolean_chain(chain),
            ast::Expr::Call(call) if self.path(&call.func) == "isinstance" => self.type_test(call),
            _ => Test {
                value: Some(self.value(expr)),
                ..Test::default()
            },
        };
        self.b.ascend();
        test
    }

    pub(super) fn boolean_chain(&mut self, chain: &ast::ExprBoolOp) -> Test {
        let is_and = chain.op == ast::BoolOp::And;
        let (mark, mut values) = (self.narrowings.mark(), Vec::new());
        for operand in &chain.values {
            let test = self.condition(operand);
            self.narrowings.assume(&test, is_and);
            values.extend(test.value);
        }
        let mut learnt = self.narrowings.0.split_off(mark);
        learnt.retain(|known| known.op != op::LATEST);
        let (passed, failed) = match is_and {
            true => (learnt, Vec::new()),
            false => (Vec::new(), learnt),
        };
        Test {
            value: Some(self.b.union(values)),
            passed,
            failed,
        }
    }

    fn type_test(&mut self, call: &ast::ExprCall) -> Test {
        let (value, id) = self.call(call);
        let mut test = Test {
            value: Some(value),
            ..Test::default()
        };
        if let [subject, _] = &call.arguments.args[..]
            && let Some(path) = Self::written_path(subject)
        {
            let operand = self.custom(op::INSTANCES, &[self.b[id].args[1].value]);
            let narrowing = |op| Narrowing {
                path: path.clone(),
                op,
                operand,
            };
            test.passed.push(narrowing(op::NARROW));
            test.failed.push(narrowing(op::EXCLUDE));
        }
        test
    }
}
