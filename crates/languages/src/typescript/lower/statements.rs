use oxc_ast::ast::*;
use recut_index::facts::{DeclId, Expr, ExprId, Flags, Kind, LookupKind, Name, TextKind};

use super::patterns::Binding;
use super::{Lower, span};

fn constant_name(left: &ForStatementLeft) -> Option<Name> {
    let ForStatementLeft::VariableDeclaration(it) = left else {
        return None;
    };
    let id = it.declarations.first()?.id.get_binding_identifier()?;
    it.kind.is_const().then(|| id.name.as_str().into())
}

impl Lower<'_> {
    pub(super) fn directives(&mut self, directives: &[Directive]) {
        for directive in directives {
            self.facts.text(span(directive), TextKind::Inert);
        }
    }

    pub(super) fn statements(&mut self, statements: &[Statement]) {
        statements
            .iter()
            .for_each(|statement| self.statement(statement));
    }

    fn block(&mut self, block: &BlockStatement) {
        self.in_block(|lower| lower.statements(&block.body));
    }

    fn label(&mut self, label: Option<&LabelIdentifier>) {
        if let Some(label) = label {
            self.facts.text(span(label), TextKind::Inert);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        self.nested((), |lower| lower.lower_statement(statement));
    }

    fn lower_statement(&mut self, statement: &Statement) {
        match statement {
            Statement::BlockStatement(block) => self.block(block),
            Statement::BreakStatement(it) => self.label(it.label.as_ref()),
            Statement::ContinueStatement(it) => self.label(it.label.as_ref()),
            Statement::DebuggerStatement(_) | Statement::EmptyStatement(_) => {}
            Statement::ExpressionStatement(it) => _ = self.value(&it.expression),
            Statement::DoWhileStatement(it) => self.guarded(&it.test, &it.body),
            Statement::WhileStatement(it) => self.guarded(&it.test, &it.body),
            Statement::IfStatement(it) => {
                self.guarded(&it.test, &it.consequent);
                it.alternate.iter().for_each(|other| self.statement(other));
            }
            Statement::ForStatement(it) => self.in_block(|lower| lower.for_loop(it)),
            Statement::ForInStatement(it) => self.in_block(|lower| {
                let object = lower.value(&it.right);
                lower
                    .facts
                    .lookup(span(&it.right), object, LookupKind::Enumerated);
                let key = lower.facts.builtin("String", &[]);
                let outer = lower.enumerations.len();
                let object = span(it.right.get_inner_expression()).of(lower.text);
                (lower.enumerations).extend(constant_name(&it.left).map(|key| (key, object)));
                lower.for_each(&it.left, key, &it.body);
                lower.enumerations.truncate(outer);
            }),
            Statement::ForOfStatement(it) => self.in_block(|lower| {
                let collection = lower.value(&it.right);
                let element = lower.facts.expr(Expr::Element(collection));
                let element = if it.r#await {
                    lower.awaited(element)
                } else {
                    element
                };
                lower.for_each(&it.left, element, &it.body);
            }),
            Statement::LabeledStatement(it) => {
                self.label(Some(&it.label));
                self.statement(&it.body);
            }
            Statement::ReturnStatement(it) => {
                it.argument.iter().for_each(|value| self.give_back(value))
            }
            Statement::SwitchStatement(it) => {
                self.value(&it.discriminant);
                self.in_block(|lower| {
                    for case in &it.cases {
                        case.test.iter().for_each(|test| _ = lower.value(test));
                        lower.statements(&case.consequent);
                    }
                });
            }
            Statement::ThrowStatement(it) => _ = self.shown(&it.argument),
            Statement::TryStatement(it) => self.try_statement(it),
            Statement::WithStatement(it) => {
                self.value(&it.object);
                self.in_block(|lower| {
                    let scope = lower.facts.scope;
                    lower.facts[scope].globs.push(ExprId::UNKNOWN);
                    lower.statement(&it.body);
                });
            }
            other => match other.as_declaration() {
                Some(declaration) => _ = self.declaration(declaration),
                None => self.module_declaration(other.to_module_declaration()),
            },
        }
    }

    fn guarded(&mut self, test: &Expression, body: &Statement) {
        self.value(test);
        self.statement(body);
    }

    pub(super) fn give_back(&mut self, value: &Expression) {
        let expected = self.frame.result;
        let value = self.expr(value, expected);
        let awaited = self.awaited(value);
        self.facts.flow(awaited, expected);
        self.facts.flow(value, expected);
        self.frame.returned.push(value);
    }

    fn for_loop(&mut self, it: &ForStatement) {
        match &it.init {
            Some(ForStatementInit::VariableDeclaration(variables)) => {
                self.variables(variables, None)
            }
            Some(init) => _ = self.value(init.to_expression()),
            None => {}
        }
        it.test
            .iter()
            .chain(&it.update)
            .for_each(|part| _ = self.value(part));
        self.statement(&it.body);
    }

    fn for_each(&mut self, left: &ForStatementLeft, element: ExprId, body: &Statement) {
        match left {
            ForStatementLeft::VariableDeclaration(variables) => {
                self.variables(variables, Some(element))
            }
            target => self.assign(target.to_assignment_target(), element),
        }
        self.statement(body);
    }

    fn try_statement(&mut self, it: &TryStatement) {
        self.block(&it.block);
        if let Some(handler) = &it.handler {
            self.in_block(|lower| {
                if let Some(param) = &handler.param {
                    lower.annotation(param.type_annotation.as_deref());
                    let mut binding = Binding::new(lower.facts.scope, Kind::Variable, span(param));
                    // It is `unknown`, whether or not that is written.
                    binding.flags = Flags::TYPED;
                    lower.bind(&param.pattern, ExprId::UNKNOWN, binding);
                }
                lower.block(&handler.body);
            });
        }
        it.finalizer.iter().for_each(|block| self.block(block));
    }

    /// Lowers a declaration, and returns the names that it declares.
    pub(super) fn declaration(&mut self, declaration: &Declaration) -> Vec<DeclId> {
        let (scope, first) = (self.facts.scope, self.facts.decls.len() as u32);
        match declaration {
            Declaration::VariableDeclaration(it) => self.variables(it, None),
            Declaration::FunctionDeclaration(it) => _ = self.function_declaration(it),
            Declaration::ClassDeclaration(it) => _ = self.class(it),
            Declaration::TSTypeAliasDeclaration(it) => self.type_alias(it),
            Declaration::TSInterfaceDeclaration(it) => _ = self.interface(it),
            Declaration::TSEnumDeclaration(it) => self.enumeration(it),
            Declaration::TSNamespaceDeclaration(it) => self.namespace(it, it.declare),
            Declaration::TSExternalModuleDeclaration(it) => self.augmentation(it),
            Declaration::TSGlobalDeclaration(it) => self.global_block(it),
            Declaration::TSImportEqualsDeclaration(it) => self.import_equals(it),
        }
        let new = (first..self.facts.decls.len() as u32).map(DeclId);
        let is_bound_here = |&id: &DeclId| {
            let decl = &self.facts[id];
            (decl.scope == scope || decl.scope == self.frame.variables) && !decl.name.is_empty()
        };
        new.filter(is_bound_here).collect()
    }

    fn variables(&mut self, it: &VariableDeclaration, element: Option<ExprId>) {
        let scope = if it.kind.is_var() {
            self.frame.variables
        } else {
            self.facts.scope
        };
        for declarator in &it.declarations {
            let extent = if it.declarations.len() == 1 {
                span(it)
            } else {
                span(declarator)
            };
            let mut binding = Binding::new(scope, Kind::Variable, extent);
            let declared = self.annotation(declarator.type_annotation.as_deref());
            let value = match &declarator.init {
                Some(init)
                    if declared.is_none() && self.required(&declarator.id, init, binding) =>
                {
                    continue;
                }
                Some(init) => {
                    self.initialiser(&declarator.id, init, declared.unwrap_or(ExprId::NOTHING))
                }
                None if it.declare => ExprId::UNKNOWN,
                None => element.unwrap_or(ExprId::NOTHING),
            };
            if let Some(declared) = declared {
                self.facts.flow(value, declared);
                binding.flags = Flags::TYPED;
            }
            binding
                .flags
                .set(Flags::CONSTANT, it.kind.is_const() && !it.declare);
            self.bind(&declarator.id, declared.unwrap_or(value), binding);
        }
    }

    fn initialiser(
        &mut self,
        pattern: &BindingPattern,
        init: &Expression,
        expected: ExprId,
    ) -> ExprId {
        match (pattern, init) {
            // Taken apart at once, each element keeps its own type.
            (BindingPattern::ArrayPattern(_), Expression::ArrayExpression(array))
                if array.elements.iter().all(|element| element.is_expression()) =>
            {
                let elements = self.elements(array, expected);
                self.facts.expr(Expr::Tuple(elements.into()))
            }
            _ => self.expr(init, expected),
        }
    }
}
