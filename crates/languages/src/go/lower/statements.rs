//! Statements, and the scopes that they open.

use super::*;

impl Lowering<'_> {
    pub(super) fn statements(&mut self, node: Node) {
        parts(node).into_iter().for_each(|one| self.statement(one));
    }

    fn statement(&mut self, node: Node) {
        match node.kind() {
            "package_clause" => self.package_clause(node),
            "import_spec" => self.import(node),
            "function_declaration" => self.function_declaration(node),
            "method_declaration" => self.method_declaration(node),
            "type_spec" | "type_alias" => self.type_declaration(node),
            "var_spec" => _ = self.variables(node, Kind::Variable, &[]),
            "const_declaration" => self.constants(node),
            "short_var_declaration" | "assignment_statement" | "receive_statement" => {
                let values = self.values_for(node, "right", listed(node, "left").len());
                self.assign(node, &values);
            }
            "range_clause" => {
                let collection = self.value_in(node, "right");
                let each = [op::RANGE_FIRST, op::RANGE_SECOND];
                let values = each.map(|op| self.custom(op, &[collection]));
                self.assign(node, &values);
            }
            "send_statement" => {
                let channel = self.value_in(node, "channel");
                let value = self.value_in(node, "value");
                let element = self.custom(op::RECEIVE, &[channel]);
                self.facts.flow(value, element);
            }
            "return_statement" => self.return_statement(node),
            "type_switch_statement" => self.scoped(None, |this| this.type_switch(node)),
            "label_name" => _ = self.mention(node, RefKind::Name, LABELS),
            "labeled_statement" => self.labeled(node),
            "block"
            | "if_statement"
            | "for_statement"
            | "expression_switch_statement"
            | "expression_case"
            | "default_case"
            | "communication_case" => {
                self.scoped(None, |this| this.statements(node));
            }
            "statement_list" | "import_declaration" | "import_spec_list" | "type_declaration"
            | "var_declaration" | "var_spec_list" | "for_clause" | "expression_list" => {
                self.statements(node);
            }
            kind if kind.ends_with("_statement") => self.statements(node),
            _ => _ = self.value(node),
        }
    }

    /// What each of `count` names gets from the expressions in a field.
    fn values_for(&mut self, node: Node, field: &str, count: usize) -> Vec<ExprId> {
        let written = match node.child_by_field_name(field) {
            Some(list) if list.kind() == "expression_list" => parts(list),
            other => other.into_iter().collect(),
        };
        self.spread(&written, count)
    }

    fn spread(&mut self, written: &[Node], count: usize) -> Vec<ExprId> {
        let values: Vec<_> = written.iter().map(|&one| self.value(one)).collect();
        match values[..] {
            [only] if count > 1 => (0..count as u32)
                .map(|position| self.facts.expr(Expr::Nth(only, position)))
                .collect(),
            _ => values,
        }
    }

    /// A constant with no value repeats the one before it.
    fn constants(&mut self, node: Node) {
        let mut previous = Vec::new();
        for spec in parts(node) {
            previous = self.variables(spec, Kind::Other("constant"), &previous);
        }
    }

    fn variables(&mut self, node: Node, kind: Kind, repeated: &[ExprId]) -> Vec<ExprId> {
        let names = named_fields(node, "name");
        let mut values = self.values_for(node, "value", names.len());
        if let Some(declared) = node.child_by_field_name("type") {
            let declared = self.type_of(declared);
            values.iter().for_each(|&v| self.facts.flow(v, declared));
            values = vec![declared; names.len()];
        } else if values.is_empty() {
            values = repeated.to_vec();
        }
        for (position, name) in names.into_iter().enumerate() {
            self.variable(name, kind, node, values.get(position));
        }
        values
    }

    fn variable(&mut self, name: Node, kind: Kind, statement: Node, value: Option<&ExprId>) {
        let id = self.declare(name, kind, statement);
        self.facts[id].value = value.copied().unwrap_or(ExprId::UNKNOWN);
        if self.facts.scope != ScopeId::FILE {
            self.facts[id].visible_from = span(statement).end;
        }
    }

    /// `:=` declares the names that its own scope lacks, and assigns to the others.
    fn assign(&mut self, node: Node, values: &[ExprId]) {
        let declares = node.children(&mut node.walk()).any(|n| n.kind() == ":=");
        for (position, target) in listed(node, "left").into_iter().enumerate() {
            let value = values.get(position);
            let is_new = || {
                // Scopes are numbered as they open, which ends the search early.
                let latest_first = self.facts.named(self.source(target)).iter().rev();
                let variables = latest_first
                    .map(|&id| &self.facts[id])
                    .filter(|decl| decl.space == NAMES);
                let mut recent = variables.take_while(|decl| decl.scope >= self.facts.scope);
                recent.all(|decl| decl.scope != self.facts.scope)
            };
            if declares && is_new() {
                self.variable(target, Kind::Variable, node, value);
            } else {
                let expected = self.value(target);
                value
                    .into_iter()
                    .for_each(|&v| self.facts.flow(v, expected));
            }
        }
    }

    fn return_statement(&mut self, node: Node) {
        let written: Vec<_> = parts(node).into_iter().flat_map(parts).collect();
        if written.is_empty() && !self.function.named_results.is_empty() {
            self.notes.bare_returns.push(BareReturn {
                offset: span(node).start,
                scope: self.facts.scope,
                results: self.function.named_results.clone(),
            });
        }
        let values = self.spread(&written, self.function.results.len());
        for (value, &expected) in values.into_iter().zip(&self.function.results) {
            self.facts.flow(value, expected);
        }
    }

    fn labeled(&mut self, node: Node) {
        let scope = self.function.scope.unwrap_or(self.facts.scope);
        for part in parts(node) {
            if part.kind() == "label_name" {
                let (name, kind) = (self.source(part), Kind::Other("label"));
                let id = self.facts.declare_in(scope, name, span(part), kind);
                self.facts[id].space = LABELS;
            } else {
                self.statement(part);
            }
        }
    }

    fn type_switch(&mut self, node: Node) {
        if let Some(initializer) = node.child_by_field_name("initializer") {
            self.statement(initializer);
        }
        let subject = self.value_in(node, "value");
        let alias = listed(node, "alias").first().copied();
        // Only the clauses see the variable, each through a declaration of its own.
        let origin = alias.map(|name| {
            self.scoped(None, |this| {
                this.declare(name, Kind::Variable, name);
                let (text, unwritten) = (this.source(name), Span::at(span(name).end));
                this.facts.reference(text, unwritten, RefKind::Name, NAMES)
            })
        });
        let is_clause = |part: &Node| matches!(part.kind(), "type_case" | "default_case");
        for clause in parts(node).into_iter().filter(is_clause) {
            let types = named_fields(clause, "type").into_iter();
            let types: Vec<_> = types.map(|one| self.asserted_type(one)).collect();
            self.scoped(None, |this| {
                if let Some(name) = alias {
                    let (name, unwritten) = (this.source(name), Span::at(span(clause).start));
                    let id = this.facts.declare(name, unwritten, Kind::Import);
                    let is_nil = this.source(clause).starts_with("case nil");
                    let decl = &mut this.facts[id];
                    (decl.space, decl.same_as, decl.flags) = (NAMES, origin, Flags::TYPED);
                    decl.value = match types[..] {
                        [only] if !is_nil => only,
                        _ => subject,
                    };
                }
                let body = parts(clause).pop();
                let body = body.filter(|part| part.kind() == "statement_list");
                body.into_iter().for_each(|body| this.statements(body));
            });
        }
    }
}
