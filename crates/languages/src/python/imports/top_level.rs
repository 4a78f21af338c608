//! A module's imports and other top-level statements.

use recut_index::facts::{CallId, Facts, Ref, RefKind};
use recut_index::linking::{
    AnchoredTo, Entry, Imported, Item, Link, Loading, Mutation, MutationKind, Nesting, TopLevel,
};
use recut_index::{FileId, Program, Query, Value};
use recut_model::Span;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;

use crate::import_editor::opening_comments_end;
use crate::paths;
use crate::python::notes::{FIXTURE, Notes, is_test_file};
use crate::python::{is_among, modules};

pub fn of(program: &Program, file: FileId) -> TopLevel {
    let (source, name) = (program.file(file), paths::file_name(program.path(file)));
    let Ok(parsed) = ruff_python_parser::parse_module(&source.text) else {
        return TopLevel::default();
    };
    let (text, facts) = (&*source.text, &source.facts);
    let uses = |words| facts.refs.iter().any(|it| is_among(words, &it.name));
    let postpones = |it: &Stmt| matches!(it, Stmt::ImportFrom(it) if it.module.as_deref() == Some("__future__") && it.names.iter().any(|it| it.name.id == "annotations"));
    let mut reader = Reader {
        program,
        file,
        text,
        top: TopLevel::default(),
        nesting: Nesting::Top,
        is_type: false,
        runs: false,
        is_deferring: false,
        keeps_all: name.starts_with("__init__.") || name == "conftest.py",
        defers_annotations: parsed.suite().iter().any(postpones) || name.ends_with(".pyi"),
        reads_annotations: uses("get_type_hints BaseModel singledispatch singledispatchmethod")
            || facts
                .specifiers()
                .any(|it| is_among("fastapi typer", it.split('.').next().unwrap_or(it))),
    };
    let suite = &parsed.suite()[..];
    let has_docstring =
        matches!(suite.first(), Some(Stmt::Expr(it)) if it.value.is_string_literal_expr());
    let (docstring, body) = suite.split_at(usize::from(has_docstring));
    body.iter().for_each(|it| reader.statement(it));
    let mut top = reader.top;
    let first = body.first().map_or(text.len() as u32, |it| span(it).start);
    top.header_end = docstring
        .first()
        .map_or_else(|| opening_comments_end(source, first), |it| span(it).end);
    for &id in Notes::of(program, file).all.iter().flat_map(|it| &it.names) {
        let own = &source.facts[id];
        let quoted = Span::new(own.span.start.saturating_sub(1), own.span.end + 1);
        let statement = top.item_at(own.span).map(|it| it.span);
        let is_alone =
            quoted.of(text).starts_with(['"', '\'']) && quoted.of(text).ends_with(['"', '\'']);
        top.entries
            .extend(statement.filter(|_| is_alone).map(|statement| Entry {
                file,
                statement,
                span: quoted,
                link: Link {
                    imported: Imported::Name(own.name.clone()),
                    local: own.name.clone(),
                    exports: true,
                    ..Link::default()
                },
                nesting: Nesting::Conditional,
                is_pinned: true,
            }));
    }
    top.entries.sort_by_key(|it| it.span);
    for it in &facts.refs {
        anchoring(facts, it)
            .into_iter()
            .for_each(|to| top.anchor(it.span, &it.name, to));
    }
    top.has_computed_import = uses("import_module __import__");
    top.extends_module_path =  facts.refs.iter().any(|it| matches!(it.kind, RefKind::Member(of) if it.name == "path" && facts.head_name(of) == "sys"));
    top.loading = Loading::Copying;
    top.is_entry = name.starts_with("__init__.");
    top
}

struct Reader<'a> {
    program: &'a Program<'a>,
    file: FileId,
    text: &'a str,
    top: TopLevel,
    nesting: Nesting,
    /// Under `if TYPE_CHECKING:`.
    is_type: bool,
    runs: bool,
    is_deferring: bool,
    /// The file's imports are there for others.
    keeps_all: bool,
    defers_annotations: bool,
    /// A library evaluates the file's annotations at run time.
    reads_annotations: bool,
}

fn is_import(statement: &Stmt) -> bool {
    matches!(statement, Stmt::Import(_) | Stmt::ImportFrom(_))
}

fn names_in(target: &Expr, item: &mut Item) {
    match target {
        Expr::Name(name) => item.names.push(name.id.as_str().into()),
        Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
            elts.iter().for_each(|it| names_in(it, item));
        }
        _ => {}
    }
}

impl<'a> Reader<'a> {
    fn statement(&mut self, statement: &Stmt) {
        let mut item = Item {
            span: span(statement),
            ..Item::default()
        };
        (self.runs, self.nesting) = (false, Nesting::Top);
        match statement {
            _ if is_import(statement) => return self.visit_stmt(statement),
            Stmt::If(it)
                if last_name(&it.test) == "TYPE_CHECKING" && it.elif_else_clauses.is_empty() =>
            {
                self.visit_stmt(statement);
                if it.body.iter().all(is_import) {
                    return;
                }
                return self.top.items.push(item);
            }
            Stmt::If(it) if is_main_test(&it.test) => {
                let source = self.program.file(self.file);
                self.top.trailer = Some(source.with_comments(item.span).start);
                self.nesting = Nesting::Conditional;
                // It runs only when the file is the program, which nothing then imports.
                self.visit_stmt(statement);
                item.runs = true;
                self.top.as_program = Some(item.span);
                return self.top.items.push(item);
            }
            Stmt::FunctionDef(ast::StmtFunctionDef { name, .. })
            | Stmt::ClassDef(ast::StmtClassDef { name, .. }) => {
                item.names.push(name.as_str().into());
            }
            Stmt::Assign(it) => it.targets.iter().for_each(|it| names_in(it, &mut item)),
            Stmt::AnnAssign(it) => names_in(&it.target, &mut item),
            Stmt::TypeAlias(it) => names_in(&it.name, &mut item),
            _ => {}
        }
        if item
            .names
            .iter()
            .any(|it| crate::python::notes::is_dunder(it))
        {
            item.obstacle = Some("Python looks it up in its own module");
        }
        self.nesting = Nesting::Conditional;
        self.visit_stmt(statement);
        item.runs = self.runs;
        self.top.items.push(item);
    }

    fn entry(&mut self, statement: Span, alias: &ast::Alias, specifier: &str, imported: Imported) {
        let local = alias.asname.as_ref().unwrap_or(&alias.name).as_str();
        let source = self.program.file(self.file);
        let line = |offset| {
            source
                .lines()
                .line_span(self.text, source.line(offset))
                .unwrap_or_default()
                .of(self.text)
        };
        let is_excused = |line: &str| {
            let after = line.split_once("noqa").map(|(_, rest)| rest);
            after.is_some_and(|rest| !rest.starts_with(':') || rest.contains("F401"))
                || line.contains("unused-import")
        };
        let is_restated = alias
            .asname
            .as_ref()
            .is_some_and(|it| it.id == alias.name.id);
        let is_pinned = self.keeps_all
            || specifier == "__future__"
            || is_restated
            || [statement.start, span(alias).start]
                .into_iter()
                .any(|at| is_excused(line(at)))
            || line(statement.start)
                .split('#')
                .next()
                .is_some_and(|code| code.contains(';'))
            || self.is_fixture(specifier, &imported);
        self.top.entries.push(Entry {
            file: self.file,
            statement,
            span: span(alias),
            link: Link {
                specifier: specifier.into(),
                local: if local == "*" { "" } else { local }.into(),
                imported,
                is_type: self.is_type,
                attributes: if is_restated { super::RESTATED } else { "" }.into(),
                ..Link::default()
            },
            nesting: self.nesting,
            is_pinned,
        });
    }

    /// pytest finds fixtures and tests among a test module's names.
    fn is_fixture(&self, specifier: &str, imported: &Imported) -> bool {
        let (Imported::Name(name), true) = (imported, is_test_file(self.program.path(self.file)))
        else {
            return false;
        };
        let module = modules::resolve(self.program, self.file, specifier);
        let meaning = self.program.follow(
            &self
                .program
                .member(&module, Query::implied(name, self.file)),
        );
        meaning
            .decls
            .iter()
            .any(|&it| self.program.decl(it).is(FIXTURE) || name.to_lowercase().starts_with("test"))
    }

    fn imported(&self, specifier: &str, name: &str) -> Imported {
        let module = modules::resolve(self.program, self.file, specifier);
        let is_submodule = |value: &Value| {
            let Value::Module(package) = value else {
                return false;
            };
            let query = Query::implied(name, self.file);
            let is_import = |(decl, _): &(_, _)| {
                let (own, facts) = (self.program.decl(*decl), self.program.facts(decl.file));
                let origin = facts.head(own.value).map(|it| facts[it].kind);
                matches!(origin, Some(recut_index::facts::RefKind::Member(of))
                    if matches!(self.program.eval(decl.file, of).values(), [Value::Module(it)] if it.key == package.key))
            };
            modules::submodule(self.program, package, name).is_some()
                && self
                    .program
                    .common_member(value, query)
                    .decls
                    .iter()
                    .all(is_import)
        };
        match name {
            "*" => Imported::Everything,
            _ if module.any(is_submodule) => Imported::Submodule(name.into()),
            _ => Imported::Name(name.into()),
        }
    }

    fn mutation(&mut self, mut at: &Expr, kind: MutationKind) {
        while let Expr::Attribute(ast::ExprAttribute { value, .. })
        | Expr::Subscript(ast::ExprSubscript { value, .. }) = at
        {
            at = value;
        }
        let root = match at {
            Expr::Name(name) if name.id == "__all__" => return,
            Expr::Name(_) => span(at),
            _ => Span::at(span(at).start),
        };
        self.top.mutations.push(Mutation { root, kind });
    }

    fn deferring(&mut self, body: Span, visit: impl FnOnce(&mut Self)) {
        self.top.deferred.push(body);
        let was = (
            std::mem::replace(&mut self.nesting, Nesting::Inner),
            std::mem::replace(&mut self.is_deferring, true),
        );
        visit(self);
        (self.nesting, self.is_deferring) = was;
    }

    fn function(&mut self, it: &ast::StmtFunctionDef) {
        it.decorator_list
            .iter()
            .for_each(|it| self.visit_decorator(it));
        self.visit_parameters(&it.parameters);
        it.returns.iter().for_each(|it| self.visit_annotation(it));
        let start = it.body.first().map_or(span(it).end, |it| span(it).start);
        self.deferring(Span::new(start, span(it).end), |reader| {
            reader.visit_body(&it.body)
        });
    }
}

impl Visitor<'_> for Reader<'_> {
    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Import(it) => it
                .names
                .iter()
                .for_each(|one| self.entry(span(it), one, &one.name, Imported::Module)),
            Stmt::ImportFrom(it) => {
                let specifier =
                    ".".repeat(it.level as usize) + it.module.as_ref().map_or("", |it| it.as_str());
                for one in &it.names {
                    self.entry(
                        span(it),
                        one,
                        &specifier,
                        self.imported(&specifier, &one.name),
                    );
                }
            }
            Stmt::FunctionDef(it) => self.function(it),
            Stmt::If(it) if last_name(&it.test) == "TYPE_CHECKING" => {
                self.top.deferred.extend(it.body.iter().map(span));
                let was = std::mem::replace(&mut self.is_type, true);
                self.visit_body(&it.body);
                self.is_type = was;
                it.elif_else_clauses
                    .iter()
                    .for_each(|it| self.visit_elif_else_clause(it));
            }
            _ => {
                match statement {
                    Stmt::ClassDef(it) => self.runs |= it.arguments.is_some() && !self.is_deferring,
                    Stmt::Expr(ast::StmtExpr { value, .. }) => match value.as_call_expr() {
                        Some(call)
                            if call.func.is_name_expr() && last_name(&call.func) == "setattr" =>
                        {
                            call.arguments
                                .args
                                .first()
                                .into_iter()
                                .for_each(|it| self.mutation(it, MutationKind::Changes));
                        }
                        Some(call) if call.func.is_name_expr() => {
                            self.mutation(&call.func, MutationKind::Calls)
                        }
                        Some(call) if !is_of_super(&call.func) => {
                            self.mutation(&call.func, MutationKind::Changes)
                        }
                        _ => {}
                    },
                    _ => {}
                }
                visitor::walk_stmt(self, statement);
            }
        }
    }

    fn visit_decorator(&mut self, decorator: &ast::Decorator) {
        self.runs |= !self.is_deferring;
        visitor::walk_decorator(self, decorator);
    }

    fn visit_annotation(&mut self, annotation: &Expr) {
        let is_late = self.defers_annotations || annotation.is_string_literal_expr();
        match (is_late, self.reads_annotations) {
            (true, false) => self.top.erased.push(span(annotation)),
            (true, true) => self.top.deferred.push(span(annotation)),
            (false, _) => visitor::walk_annotation(self, annotation),
        }
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Lambda(it) => {
                return self.deferring(span(&*it.body), |reader| visitor::walk_expr(reader, expr));
            }
            Expr::Call(_) => self.runs |= !self.is_deferring,
            Expr::Name(it) if !it.ctx.is_load() => self.mutation(expr, MutationKind::Rebinds),
            Expr::Attribute(it) if !it.ctx.is_load() => {
                self.mutation(&it.value, MutationKind::Sets(span(&it.attr)))
            }
            Expr::Subscript(it) if !it.ctx.is_load() => {
                self.mutation(&it.value, MutationKind::Changes)
            }
            Expr::StringLiteral(_) if !self.reads_annotations => self.top.erased.push(span(expr)),
            _ => {}
        }
        visitor::walk_expr(self, expr);
    }
}

/// What a name's meaning depends on, if that is where its code is.
fn anchoring(facts: &Facts, name: &Ref) -> Option<AnchoredTo> {
    const READERS: &str = "Flask files get_data resource_filename resource_stream resource_string";
    let reads_own_resources = |call: CallId| match facts[call].args.first() {
        Some(first) => facts.head_name(first.value) == "__name__",
        None => name.name == "files" && facts.specifiers().any(|it| it.starts_with("importlib")),
    };
    match (name.kind, name.name.as_str()) {
        (RefKind::Name, "__name__" | "__spec__" | "__doc__" | "globals") => {
            Some(AnchoredTo::Module)
        }
        (RefKind::Name, "__file__") => Some(AnchoredTo::Path),
        (RefKind::Name, "__package__") => Some(AnchoredTo::Folder),
        (_, word) => (is_among(READERS, word) && name.call.is_some_and(reads_own_resources))
            .then_some(AnchoredTo::Folder),
    }
}

fn is_main_test(test: &Expr) -> bool {
    let Some(it) = test
        .as_compare_expr()
        .filter(|it| *it.ops == [ast::CmpOp::Eq])
    else {
        return false;
    };
    let sides = [&*it.left, &it.comparators[0]];
    let is_main = |it: &&Expr| {
        it.as_string_literal_expr()
            .is_some_and(|it| it.value == *"__main__")
    };
    sides.iter().any(|it| last_name(it) == "__name__") && sides.iter().any(is_main)
}

/// `b`, of `b` or `a.b`.
fn last_name(expr: &Expr) -> &str {
    match expr {
        Expr::Name(it) => &it.id,
        Expr::Attribute(it) => &it.attr,
        _ => "",
    }
}

fn is_of_super(callee: &Expr) -> bool {
    let receiver = callee
        .as_attribute_expr()
        .and_then(|it| it.value.as_call_expr());
    receiver.is_some_and(|it| last_name(&it.func) == "super")
}

fn span(node: &impl Ranged) -> Span {
    Span::new(node.start().to_u32(), node.end().to_u32())
}
