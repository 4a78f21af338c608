//! Imports, and `__all__`.

use recut_index::facts::{Expr, ExprId, Kind, Name, RefKind, ScopeId, TextKind};
use recut_model::Span;
use ruff_python_ast as ast;

use super::Lowerer;
use crate::python::notes::{ANNOTATION, ATTRIBUTE, MODULE_NAME};

impl Lowerer<'_> {
    pub(super) fn module(&mut self, specifier: &str, span: Span) -> ExprId {
        let import = self.b.import(specifier, span);
        self.b[import].lazy = self.closure_scope() != ScopeId::FILE;
        self.b.expr(Expr::Module(import))
    }

    fn note_import(&mut self, name: &str, origin: &str) {
        let origin = origin.replacen("typing_extensions", "typing", 1);
        self.is_test |= origin.starts_with("pytest");
        self.imported.insert(name.into(), origin.into());
    }

    pub(super) fn import(&mut self, import: &ast::StmtImport) {
        for alias in &import.names {
            let (dotted, span) = (alias.name.as_str(), self.span(&alias.name));
            self.b.text(span, TextKind::Inert);
            let mut value = self.module(dotted, span);
            let first = dotted.split('.').next().unwrap_or(dotted);
            let (name, at, origin) = match &alias.asname {
                Some(name) => (name.as_str(), self.span(name), dotted),
                None => {
                    // The parser normalises names, so the written one may have another length.
                    let written = span.of(self.text).split('.').next().unwrap_or_default();
                    let at = Span::new(span.start, span.start + written.trim_end().len() as u32);
                    if first != dotted {
                        value = self.module(first, at);
                    }
                    (first, at, first)
                }
            };
            self.note_import(name, origin);
            let id = self.bind(name, at, Kind::Import, self.span(import));
            self.b[id].value = value;
            self.b[id].flags.set(MODULE_NAME, alias.asname.is_none());
        }
    }

    pub(super) fn import_from(&mut self, import: &ast::StmtImportFrom) {
        let extent = self.span(import);
        let mut specifier = Name::from(".".repeat(import.level as usize));
        let mut span = Span::at(extent.start);
        if let Some(module) = &import.module {
            specifier.push_str(module);
            span = self.span(module);
            self.b.text(span, TextKind::Inert);
        }
        let module = self.module(&specifier, span);
        for alias in &import.names {
            if alias.name.as_str() == "*" {
                self.b[ScopeId::FILE].globs.push(module);
                continue;
            }
            let (span, kind) = (self.span(&alias.name), RefKind::Member(module));
            let origin = self.b.reference(&alias.name, span, kind, ATTRIBUTE);
            let local = alias.asname.as_ref().unwrap_or(&alias.name);
            self.note_import(local, &format!("{specifier}.{}", alias.name));
            let id = self.bind(local, self.span(local), Kind::Import, extent);
            self.b[id].value = self.b.expr(Expr::Ref(origin));
            self.b[id].same_as = (local.id == alias.name.id).then_some(origin);
        }
    }

    pub(super) fn is_all(&self, target: &ast::Expr) -> bool {
        let is_named = matches!(target, ast::Expr::Name(name) if name.id == "__all__");
        is_named && self.b.scope == ScopeId::FILE
    }

    /// Reads `__all__.append(...)` and the like, if that is what this is.
    pub(super) fn extends_all(&mut self, expr: &ast::Expr) -> bool {
        let ast::Expr::Call(call) = expr else {
            return false;
        };
        let is_method = matches!(&*call.func, ast::Expr::Attribute(at) if self.is_all(&at.value));
        if !is_method || !call.arguments.keywords.is_empty() {
            return false;
        }
        self.value(&call.func);
        (call.arguments.args.iter()).for_each(|names| self.exported(names));
        true
    }

    /// Reads a value that is, or is added to, `__all__`.
    pub(super) fn exported(&mut self, expr: &ast::Expr) {
        if !self.b.descend() {
            return;
        }
        self.notes.all.get_or_insert_default();
        match expr {
            ast::Expr::List(ast::ExprList { elts, .. })
            | ast::Expr::Tuple(ast::ExprTuple { elts, .. })
            | ast::Expr::Set(ast::ExprSet { elts, .. }) => {
                elts.iter().for_each(|name| self.exported(name));
            }
            ast::Expr::Starred(starred) => self.exported(&starred.value),
            ast::Expr::BinOp(sum) => {
                self.exported(&sum.left);
                self.exported(&sum.right);
            }
            ast::Expr::StringLiteral(_) => {
                for (name, span) in self.words_in(expr) {
                    let id = self.name_ref(&name, span, ANNOTATION);
                    self.notes.all.get_or_insert_default().names.push(id);
                }
            }
            ast::Expr::Call(call) => self.exported_by_call(call),
            _ => {
                self.value(expr);
                self.notes.all.get_or_insert_default().is_open |= !self.is_all(expr);
            }
        }
        self.b.ascend();
    }

    fn exported_by_call(&mut self, call: &ast::ExprCall) {
        match (&*call.func, &call.arguments.args[..]) {
            _ if !call.arguments.keywords.is_empty() => {}
            (ast::Expr::Attribute(method), [] | [ast::Expr::StringLiteral(_)])
                if method.attr.as_str() == "split" =>
            {
                self.b.text(self.span(&method.attr), TextKind::Inert);
                return self.exported(&method.value);
            }
            (ast::Expr::Name(name), [names])
                if matches!(name.id.as_str(), "sorted" | "list" | "tuple") =>
            {
                self.value(&call.func);
                return self.exported(names);
            }
            _ => {}
        }
        self.call(call);
        self.notes.all.get_or_insert_default().is_open = true;
    }
}
