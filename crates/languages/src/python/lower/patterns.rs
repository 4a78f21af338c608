//! The `match` statement.

use recut_index::facts::{ExprId, RefKind};
use ruff_python_ast::{self as ast, Pattern};

use super::Lowerer;
use crate::python::notes::{ATTRIBUTE, op};

impl Lowerer<'_> {
    pub(super) fn match_statement(&mut self, statement: &ast::StmtMatch) {
        let subject = self.value(&statement.subject);
        for case in &statement.cases {
            let mark = self.narrowings.mark();
            let matched = self.pattern(&case.pattern, subject);
            if let Some(path) = Self::written_path(&statement.subject)
                && matched != subject
            {
                self.narrowings.learn(path, op::NARROW, matched);
            }
            if let Some(guard) = &case.guard {
                let test = self.condition(guard);
                self.narrowings.assume(&test, true);
            }
            self.body(&case.body);
            self.narrowings.restore(mark);
        }
    }

    /// Returns what the subject is when it matches.
    fn pattern(&mut self, pattern: &Pattern, subject: ExprId) -> ExprId {
        if !self.b.descend() {
            return subject;
        }
        let mut matched = subject;
        match pattern {
            Pattern::MatchValue(constant) => _ = self.value(&constant.value),
            Pattern::MatchSingleton(_) => {}
            Pattern::MatchSequence(sequence) => {
                let element = self.element(subject);
                for inner in &sequence.patterns {
                    self.pattern(inner, element);
                }
            }
            Pattern::MatchMapping(mapping) => {
                for (key, inner) in mapping.keys.iter().zip(&mapping.patterns) {
                    let value = self.item(subject, key);
                    self.pattern(inner, value);
                }
                (mapping.rest.iter()).for_each(|rest| self.capture(rest, ExprId::UNKNOWN));
            }
            Pattern::MatchClass(class) => matched = self.class_pattern(class, subject),
            Pattern::MatchStar(star) => {
                let rest = self.b.builtin("list", &[subject]);
                star.name.iter().for_each(|name| self.capture(name, rest));
            }
            Pattern::MatchAs(named) => {
                if let Some(inner) = &named.pattern {
                    matched = self.pattern(inner, subject);
                }
                (named.name.iter()).for_each(|name| self.capture(name, matched));
            }
            Pattern::MatchOr(choices) => {
                let each = choices.patterns.iter();
                let each = each.map(|choice| self.pattern(choice, subject)).collect();
                matched = self.b.union(each);
            }
        }
        self.b.ascend();
        matched
    }

    fn class_pattern(&mut self, pattern: &ast::PatternMatchClass, subject: ExprId) -> ExprId {
        let class = self.value(&pattern.cls);
        let instance = self.b.instance(class, &[]);
        let matched = self.custom(op::NARROW, &[subject, instance]);
        for inner in &pattern.arguments.patterns {
            self.pattern(inner, ExprId::UNKNOWN);
        }
        for keyword in &pattern.arguments.keywords {
            let (span, kind) = (self.span(&keyword.attr), RefKind::Member(matched));
            let field = self.b.mention(&keyword.attr, span, kind, ATTRIBUTE);
            self.pattern(&keyword.pattern, field);
        }
        matched
    }
}
