//! From Go's syntax to facts: the file and its declarations.

mod expressions;
mod statements;
mod types;

use recut_index::Unreadable;
use recut_index::facts::{
    Builder, DeclId, Expr, ExprId, Facts, Flags, Kind, RefKind, ScopeId, ScopeKind, TextKind,
};
use recut_model::Span;
use tree_sitter::Node;

use super::notes::*;
use crate::syntax::{self, field_children, span};

struct Lowering<'t> {
    text: &'t str,
    facts: Builder,
    notes: Notes,
    function: Function,
    /// Inside a type assertion, a type switch's case or a constraint.
    is_testing_type: bool,
    is_in_body: bool,
    imports_reflect: bool,
}

/// The function whose body is being lowered.
#[derive(Default)]
struct Function {
    scope: Option<ScopeId>,
    results: Vec<ExprId>,
    named_results: Vec<DeclId>,
}

pub fn lower(text: &str) -> Result<Facts, Unreadable> {
    // The grammar wants a line end after some final declarations.
    let tree = match text.ends_with('\n') {
        true => syntax::parse(crate::go::grammar(), text)?,
        false => syntax::parse(crate::go::grammar(), &format!("{text}\n"))?,
    };
    let mut lowering = Lowering {
        text,
        facts: Builder::default(),
        notes: Notes::default(),
        function: Function::default(),
        is_testing_type: false,
        is_in_body: false,
        imports_reflect: false,
    };
    lowering.statements(tree.root_node());
    lowering.comments(tree.root_node());
    lowering.facts.extra = Some(Box::new(lowering.notes));
    lowering.facts.finish()
}

/// A node's named children, less comments.
fn parts(node: Node) -> Vec<Node> {
    let mut parts = syntax::named_children(node);
    parts.retain(|part| !part.is_extra());
    parts
}

fn named_fields<'t>(node: Node<'t>, field: &str) -> Vec<Node<'t>> {
    let mut found = field_children(node, field);
    found.retain(|part| part.is_named() && !part.is_extra());
    found
}

/// The expressions of the list in a field.
fn listed<'t>(node: Node<'t>, field: &str) -> Vec<Node<'t>> {
    node.child_by_field_name(field).map_or(Vec::new(), parts)
}

/// The name that a package conventionally has: `yaml` for `gopkg.in/yaml.v3`.
fn conventional_name(path: &str) -> &str {
    let is_version = |part: &&str| {
        part.strip_prefix('v')
            .is_some_and(|n| n.parse::<u32>().is_ok_and(|n| n > 1))
    };
    let last = path.rsplit('/').find(|part| !is_version(part));
    let last = last.unwrap_or(path).trim_start_matches("go-");
    last.split(['.', '-']).next().unwrap_or(last)
}

impl<'t> Lowering<'t> {
    fn source(&self, node: Node) -> &'t str {
        span(node).of(self.text)
    }

    fn declare(&mut self, name: Node, kind: Kind, extent: Node) -> DeclId {
        let text = Some(self.source(name)).filter(|&text| text != "_");
        let id = self.facts.declare(text.unwrap_or(""), span(name), kind);
        let decl = &mut self.facts[id];
        decl.extent = span(extent);
        decl.space = match kind {
            Kind::Field | Kind::Method => MEMBERS,
            _ => NAMES,
        };
        decl.flags = Flags::TYPED;
        if is_exported(&decl.name) && (decl.scope == ScopeId::FILE || decl.space == MEMBERS) {
            decl.flags |= Flags::EXPORTED;
        }
        id
    }

    fn scoped<T>(&mut self, owner: Option<DeclId>, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.facts.enter(ScopeKind::Local, owner);
        let result = lower(self);
        self.facts.scope = outer;
        result
    }

    fn custom(&mut self, op: u32, operands: &[ExprId]) -> ExprId {
        self.facts.expr(Expr::Custom(op, operands.into()))
    }

    fn package_clause(&mut self, node: Node) {
        for name in parts(node) {
            let id = self.declare(name, Kind::Other("package"), node);
            self.facts[id].space = PACKAGE_CLAUSE;
        }
    }

    fn import(&mut self, node: Node) {
        let Some(quoted) = node.child_by_field_name("path") else {
            return;
        };
        let inner = self.string(quoted, TextKind::Inert);
        let path = inner.of(self.text);
        self.imports_reflect |= path == "reflect";
        let import = self.facts.import(path, inner);
        let module = self.facts.expr(Expr::Module(import));
        let id = match node.child_by_field_name("name") {
            Some(dot) if dot.kind() == "dot" => {
                return self.facts[ScopeId::FILE].globs.push(module);
            }
            Some(name) => self.declare(name, Kind::Import, node),
            None => {
                let unwritten = Span::at(span(quoted).start);
                self.facts
                    .declare(conventional_name(path), unwritten, Kind::Import)
            }
        };
        self.facts[id].space = NAMES;
        self.facts[id].value = module;
    }

    /// Records a string literal, and returns the span between its quotes.
    fn string(&mut self, node: Node, kind: TextKind) -> Span {
        let inner = Span::new(span(node).start + 1, span(node).end - 1);
        self.facts.text(inner, kind);
        inner
    }

    fn function_declaration(&mut self, node: Node) {
        if let Some(name) = node.child_by_field_name("name") {
            let id = self.declare(name, Kind::Function, node);
            self.function(id, node, None);
        }
    }

    fn method_declaration(&mut self, node: Node) {
        let (Some(name), Some(&receiver)) = (
            node.child_by_field_name("name"),
            listed(node, "receiver").first(),
        ) else {
            return;
        };
        let extension = self.facts.anonymous(span(node), Kind::Extension);
        let outer = self.facts.enter(ScopeKind::Members, Some(extension));
        let id = self.declare(name, Kind::Method, node);
        self.function(id, node, Some((extension, receiver)));
        self.facts.scope = outer;
    }

    /// Lowers the signature and any body of a function, a method or a function type.
    fn function(&mut self, id: DeclId, node: Node, receiver: Option<(DeclId, Node)>) {
        let outer_function = std::mem::take(&mut self.function);
        self.scoped(Some(id), |this| {
            this.function.scope = Some(this.facts.scope);
            // Parameters are in scope in the body only, so `url *url.URL` means the package.
            let body = node.child_by_field_name("body");
            let visible_from = body.map_or(span(node).end, |body| span(body).start);
            if let Some((extension, receiver)) = receiver {
                this.receiver(extension, receiver, visible_from);
            }
            this.type_parameters(id, node);
            this.facts[id].params = this.parameters(listed(node, "parameters"), visible_from);
            this.results(id, node, visible_from);
            match body {
                Some(body) => {
                    let was_in_body = std::mem::replace(&mut this.is_in_body, true);
                    this.statements(body);
                    this.is_in_body = was_in_body;
                }
                None => this.facts[id].flags |= BODILESS,
            }
        });
        self.function = outer_function;
    }

    fn receiver(&mut self, extension: DeclId, node: Node, visible_from: u32) {
        let Some(mut written) = node.child_by_field_name("type") else {
            return;
        };
        let mut is_pointer = false;
        while matches!(written.kind(), "pointer_type" | "parenthesized_type")
            && let Some(&inner) = parts(written).first()
        {
            is_pointer |= written.kind() == "pointer_type";
            written = inner;
        }
        let mut args = Vec::new();
        for name in listed(written, "type_arguments") {
            let param = self.declare(name, Kind::TypeParameter, name);
            self.facts[extension].type_params.push(param);
            let named = self.facts.expr(Expr::Decl(param));
            args.push(self.facts.instance(named, &[]));
        }
        // The receiver's type is named outside the scope of its own parameters.
        let inner = std::mem::replace(&mut self.facts.scope, ScopeId::FILE);
        let named = self.value(written.child_by_field_name("type").unwrap_or(written));
        self.facts.scope = inner;
        let instance = self.facts.instance(named, &args);
        self.facts[extension].value = instance;
        for name in named_fields(node, "name") {
            let id = self.declare(name, Kind::Parameter, node);
            self.facts[id].visible_from = visible_from;
            self.facts[id].value = match is_pointer {
                true => self.facts.builtin("Pointer", &[instance]),
                false => instance,
            };
        }
    }

    fn parameters(&mut self, declarations: Vec<Node>, visible_from: u32) -> Vec<DeclId> {
        let mut all = Vec::new();
        for node in declarations {
            let mut value = self.type_in(node, "type");
            let mut flags = Flags::TYPED;
            if node.kind() == "variadic_parameter_declaration" {
                value = self.facts.builtin("Slice", &[value]);
                flags |= Flags::REST;
            }
            let names = named_fields(node, "name").into_iter();
            let mut ids: Vec<_> = names
                .map(|name| self.declare(name, Kind::Parameter, node))
                .collect();
            if ids.is_empty() {
                ids.push(self.facts.anonymous(span(node), Kind::Parameter));
            }
            for &id in &ids {
                let decl = &mut self.facts[id];
                (decl.value, decl.flags, decl.visible_from) = (value, flags, visible_from);
            }
            all.extend(ids);
        }
        all
    }

    fn results(&mut self, id: DeclId, node: Node, visible_from: u32) {
        match node.child_by_field_name("result") {
            Some(list) if list.kind() == "parameter_list" => {
                let mut results = self.parameters(parts(list), visible_from);
                self.function.results = results.iter().map(|&r| self.facts[r].value).collect();
                results.retain(|&result| !self.facts[result].name.is_empty());
                self.function.named_results = results;
            }
            Some(only) => self.function.results = vec![self.type_of(only)],
            None => {}
        }
        self.facts[id].value = match self.function.results[..] {
            [only] => only,
            ref all => self.facts.expr(Expr::Tuple(all.into())),
        };
    }

    /// Comments may stand between any two tokens, so they are found by their openers.
    fn comments(&mut self, root: Node) {
        let mut covered = 0;
        for at in memchr::memchr_iter(b'/', self.text.as_bytes()) {
            if at < covered || !matches!(self.text.as_bytes().get(at + 1), Some(b'/' | b'*')) {
                continue;
            }
            let node = root.descendant_for_byte_range(at, at + 1);
            if let Some(comment) = node.filter(|node| node.kind() == "comment") {
                covered = comment.end_byte();
                self.comment(comment);
            }
        }
    }

    fn comment(&mut self, node: Node) {
        let text = self.source(node);
        let is_command = text.starts_with("//go:generate ") || text.starts_with("//go:linkname ");
        let kind = match is_command {
            true => TextKind::Code,
            false => TextKind::Comment,
        };
        self.facts.text(span(node), kind);
        let words: Vec<_> = text.split_whitespace().take(4).collect();
        match words[..] {
            ["//export" | "//go:linkname", name] => {
                self.notes.offered.push((name.into(), span(node).start));
            }
            ["//go:linkname", local, remote] => self.link_name(local, remote),
            _ => {}
        }
    }

    /// Both words are slices of the file's text.
    fn link_name(&mut self, local: &str, remote: &str) {
        let base = self.text.as_ptr().addr();
        let at = |word: &str| {
            let start = word.as_ptr().addr() - base;
            Span::from(start..start + word.len())
        };
        self.facts.reference(local, at(local), RefKind::Name, NAMES);
        if let Some((path, name)) = remote.rsplit_once('.')
            && !crate::paths::file_name(path).contains('.')
        {
            let import = self.facts.import(path, at(path));
            self.facts[import].lazy = true;
            let package = RefKind::Member(self.facts.expr(Expr::Module(import)));
            self.facts.reference(name, at(name), package, LINKED);
        }
    }
}
