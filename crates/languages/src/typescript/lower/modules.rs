//! Imports, exports and namespaces. A name that passes through unchanged is an [`Kind::Import`]
//! declaration that is the same as its source; an alias is a symbol of its own.

use oxc_ast::ast::*;
use recut_index::facts::{DeclId, Expr, ExprId, Flags, Kind, ScopeId, ScopeKind, Space, TextKind};
use recut_model::Span;

use super::expressions::plain_string;
use super::{ASSIGNED_EXPORT, Lower, span, unquoted};

fn name_span(name: &ModuleExportName) -> Span {
    match name {
        ModuleExportName::StringLiteral(it) => unquoted(it),
        other => span(other),
    }
}

impl Lower<'_> {
    pub(super) fn module(
        &mut self,
        specifier: &str,
        at: Span,
        type_only: bool,
        lazy: bool,
    ) -> ExprId {
        self.facts.text(at, TextKind::Inert);
        let import = self.facts.import(specifier, at);
        (self.facts[import].type_only, self.facts[import].lazy) = (type_only, lazy);
        self.facts.expr(Expr::Module(import))
    }

    fn source(
        &mut self,
        source: &StringLiteral,
        kind: ImportOrExportKind,
        with: Option<&WithClause>,
    ) -> ExprId {
        with.iter()
            .for_each(|with| self.facts.text(span(*with), TextKind::Inert));
        self.module(&source.value, unquoted(source), kind.is_type(), false)
    }

    /// Binds `name` to `value`. Where both are the one word in the text, they change together.
    pub(super) fn alias(&mut self, scope: ScopeId, name: &str, at: Span, value: ExprId) -> DeclId {
        let decl = self.facts.declare_in(scope, name, at, Kind::Import);
        self.facts[decl].value = value;
        if scope == self.exports && self.is_module(value) {
            self.extra.loose_modules.push(value);
        }
        if let Expr::Ref(source) = self.facts[value]
            && self.facts[source].span == at
        {
            self.facts[decl].same_as = Some(source);
        }
        decl
    }

    pub(super) fn module_declaration(&mut self, it: &ModuleDeclaration) {
        self.extra.is_script &= self.facts.scope != ScopeId::FILE;
        match it {
            ModuleDeclaration::ImportDeclaration(it) => self.import(it),
            ModuleDeclaration::ExportDeclaration(export) => {
                for decl in self.declaration(&export.declaration) {
                    self.export_declared(decl, span(it));
                }
            }
            ModuleDeclaration::ExportNamedDeclaration(it) => {
                self.export_specifiers(&it.specifiers, None)
            }
            ModuleDeclaration::ExportFromDeclaration(it) => {
                let only_types = it.specifiers.iter().all(|one| one.export_kind.is_type())
                    && !it.specifiers.is_empty();
                let kind = if only_types {
                    ImportOrExportKind::Type
                } else {
                    it.export_kind
                };
                let module = self.source(&it.source, kind, it.with_clause.as_deref());
                self.export_specifiers(&it.specifiers, Some(module));
            }
            ModuleDeclaration::ExportAllDeclaration(it) => {
                let module = self.source(&it.source, it.export_kind, it.with_clause.as_deref());
                match &it.exported {
                    Some(name) => {
                        _ = self.alias(self.exports, &name.name(), name_span(name), module)
                    }
                    None => self.facts[self.exports].globs.push(module),
                }
            }
            ModuleDeclaration::ExportDefaultDeclaration(it) => self.export_default(it),
            ModuleDeclaration::TSExportAssignment(it) => {
                let value = self.exported_value(&it.expression);
                self.export_whole(value, span(&**it));
            }
            ModuleDeclaration::TSNamespaceExportDeclaration(it) => {
                self.facts.text(span(&it.id), TextKind::Inert)
            }
        }
    }

    fn import(&mut self, it: &ImportDeclaration) {
        use ImportDeclarationSpecifier as Specifier;
        let specifiers = it
            .specifiers
            .as_ref()
            .map_or(&[][..], |specifiers| specifiers);
        let is_type = |one: &Specifier| matches!(one, Specifier::ImportSpecifier(one) if one.import_kind.is_type());
        let only_types = !specifiers.is_empty() && specifiers.iter().all(is_type);
        let kind = if only_types {
            ImportOrExportKind::Type
        } else {
            it.import_kind
        };
        let module = self.source(&it.source, kind, it.with_clause.as_deref());
        for specifier in specifiers {
            let value = match specifier {
                Specifier::ImportSpecifier(one) => {
                    self.member(module, &one.imported.name(), name_span(&one.imported))
                }
                Specifier::ImportDefaultSpecifier(_) => {
                    self.facts.expr(Expr::Member(module, "default".into()))
                }
                Specifier::ImportNamespaceSpecifier(one) => {
                    self.namespaces.push(one.local.name.as_str().into());
                    module
                }
            };
            let local = specifier.local();
            let decl = self.alias(self.facts.scope, &local.name, span(local), value);
            self.facts[decl].extent = span(specifier);
        }
    }

    fn export_declared(&mut self, decl: DeclId, statement: Span) {
        let facts = &mut self.facts[decl];
        facts.flags |= Flags::EXPORTED;
        if facts.extent.end >= statement.end.saturating_sub(1) {
            facts.extent.start = facts.extent.start.min(statement.start);
        }
        let (name, at, space) = (facts.name.clone(), facts.span, facts.space);
        let value = self.name(&name, at, space);
        let export = self.alias(self.exports, &name, at, value);
        self.facts[export].space = space;
        self.facts[export].flags |= Flags::STATIC;
    }

    fn export_specifiers(&mut self, specifiers: &[ExportSpecifier], module: Option<ExprId>) {
        for specifier in specifiers {
            let (name, at) = (specifier.local.name(), name_span(&specifier.local));
            let value = match module {
                Some(module) => self.member(module, &name, at),
                None => self.name(&name, at, Space::ANY),
            };
            let decl = self.alias(
                self.exports,
                &specifier.exported.name(),
                name_span(&specifier.exported),
                value,
            );
            self.facts[decl].extent = span(specifier);
        }
    }

    /// `export default Name` exports a type as well as a value.
    fn exported_value(&mut self, value: &Expression) -> ExprId {
        match value {
            Expression::Identifier(id) => self.name(&id.name, span(&**id), Space::ANY),
            other => self.value(other),
        }
    }

    fn export_default(&mut self, it: &ExportDefaultDeclaration) {
        use ExportDefaultDeclarationKind as Exported;
        let declared = match &it.declaration {
            Exported::FunctionDeclaration(function) => Ok(self.function_declaration(function)),
            Exported::ClassDeclaration(class) => Ok(self.class(class)),
            Exported::TSInterfaceDeclaration(interface) => Ok(self.interface(interface)),
            value => Err(self.exported_value(value.to_expression())),
        };
        let value = declared.map_or_else(
            |value| value,
            |decl| {
                self.facts[decl].flags |= Flags::EXPORTED;
                self.facts[decl].extent.start = self.facts[decl].extent.start.min(it.span.start);
                self.facts.expr(Expr::Decl(decl))
            },
        );
        self.alias(self.exports, "default", Span::at(it.span.start), value);
    }

    /// Makes `value` the module itself.
    pub(super) fn export_whole(&mut self, value: ExprId, statement: Span) {
        self.alias(
            self.exports,
            ASSIGNED_EXPORT,
            Span::at(statement.start),
            value,
        );
        self.facts[self.exports].globs.push(value);
    }

    pub(super) fn dynamic_import(&mut self, it: &ImportExpression) -> ExprId {
        it.options
            .iter()
            .for_each(|options| _ = self.value(options));
        let module = match plain_string(&it.source) {
            Some((specifier, at)) => self.module(specifier, at, false, true),
            None => {
                self.shown(&it.source);
                ExprId::UNKNOWN
            }
        };
        self.extra.loose_modules.push(module);
        self.facts.builtin("Promise", &[module])
    }

    pub(super) fn imported_type(&mut self, it: &TSImportType) -> ExprId {
        let module = self.source(&it.source, ImportOrExportKind::Type, None);
        it.options
            .iter()
            .for_each(|options| self.facts.text(span(&**options), TextKind::Inert));
        let mut names = Vec::new();
        let mut rest = it.qualifier.as_ref();
        while let Some(qualifier) = rest {
            let (name, left) = match qualifier {
                TSImportTypeQualifier::Identifier(id) => (&**id, None),
                TSImportTypeQualifier::QualifiedName(it) => (&it.right, Some(&it.left)),
            };
            names.push(name);
            rest = left;
        }
        names
            .into_iter()
            .rev()
            .fold(module, |left, id| self.member(left, &id.name, span(id)))
    }

    pub(super) fn import_equals(&mut self, it: &TSImportEqualsDeclaration) {
        let value = match &it.module_reference {
            TSModuleReference::ExternalModuleReference(module) => {
                self.extra.is_script = false;
                self.source(&module.expression, it.import_kind, None)
            }
            TSModuleReference::IdentifierReference(id) => {
                self.name(&id.name, span(&**id), Space::ANY)
            }
            TSModuleReference::QualifiedName(name) => self.qualified_name(name, Space::ANY),
        };
        self.alias(self.facts.scope, &it.id.name, span(&it.id), value);
    }

    /// Lowers a namespace-like body, whose `export`s go to `exports`. Returns its own scope.
    fn module_block(
        &mut self,
        block: &TSModuleBlock,
        kind: ScopeKind,
        exports: ScopeId,
        sees: Option<ExprId>,
    ) -> ScopeId {
        let outer = self.facts.enter(kind, None);
        let scope = self.facts.scope;
        self.facts[scope].globs.extend(sees);
        let around = (
            std::mem::replace(&mut self.exports, exports),
            std::mem::replace(&mut self.frame.variables, scope),
        );
        self.directives(&block.directives);
        self.statements(&block.body);
        (self.exports, self.frame.variables) = around;
        self.facts.scope = outer;
        scope
    }

    pub(super) fn namespace(&mut self, it: &TSNamespaceDeclaration, is_ambient: bool) {
        let decl = self.declare(self.facts.scope, &it.id.name, span(&it.id), Kind::Namespace);
        self.facts[decl].extent = span(it);
        let members = self
            .facts
            .new_scope(ScopeKind::Members, Some(self.facts.scope), Some(decl));
        let is_ambient = is_ambient || self.is_ambient;
        let was_ambient = std::mem::replace(&mut self.is_ambient, is_ambient);
        let (scope, exports_all) = match &it.body {
            TSNamespaceDeclarationBody::TSModuleBlock(block) => {
                // What the namespace's other blocks export is visible here too.
                let itself = self.facts.expr(Expr::Decl(decl));
                (
                    self.module_block(block, ScopeKind::Module, members, Some(itself)),
                    is_ambient,
                )
            }
            TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => {
                let outer = self.facts.enter(ScopeKind::Module, None);
                self.nested((), |lower| lower.namespace(inner, is_ambient));
                (std::mem::replace(&mut self.facts.scope, outer), true)
            }
        };
        self.facts[scope].owner = Some(decl);
        self.is_ambient = was_ambient;
        let outer = (self.facts.scope, self.exports);
        (self.facts.scope, self.exports) = (scope, members);
        for inner in self
            .named_since(decl, scope)
            .into_iter()
            .filter(|_| exports_all)
        {
            if !self.facts[inner].is(Flags::EXPORTED) {
                self.export_declared(inner, self.facts[inner].extent);
            }
        }
        (self.facts.scope, self.exports) = outer;
    }

    /// The named declarations in `scope`, none of which is older than `first`.
    fn named_since(&self, first: DeclId, scope: ScopeId) -> Vec<DeclId> {
        let all = (first.0..self.facts.decls.len() as u32).map(DeclId);
        all.filter(|&id| self.facts[id].scope == scope && !self.facts[id].name.is_empty())
            .collect()
    }

    fn ambient_block(&mut self, block: &TSModuleBlock, sees: Option<ExprId>) -> ScopeId {
        let unused_exports = self.facts.new_scope(ScopeKind::Module, None, None);
        let was_ambient = std::mem::replace(&mut self.is_ambient, true);
        let scope = self.module_block(block, ScopeKind::Module, unused_exports, sees);
        self.is_ambient = was_ambient;
        scope
    }

    pub(super) fn global_block(&mut self, it: &TSGlobalDeclaration) {
        let scope = self.ambient_block(&it.body, None);
        self.extra.global_scopes.push(scope);
    }

    /// What `declare module "x"` declares is the same as what that module exports under the name.
    pub(super) fn augmentation(&mut self, it: &TSExternalModuleDeclaration) {
        let module = self.source(&it.id, ImportOrExportKind::Type, None);
        let Some(block) = &it.body else { return };
        let first = DeclId(self.facts.decls.len() as u32);
        let scope = self.ambient_block(block, Some(module));
        for decl in self.named_since(first, scope) {
            if self.facts[decl].kind != Kind::Import {
                let (name, at) = (
                    self.facts[decl].name.clone(),
                    Span::at(self.facts[decl].span.start),
                );
                let exported = self.member(module, &name, at);
                self.facts[decl].same_as = self.facts.head(exported);
            }
        }
        self.extra.augmentations.push(scope);
    }
}
