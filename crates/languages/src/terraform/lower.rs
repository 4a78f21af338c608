//! From HCL to facts, for configuration, variable and test files.

use recut_index::Unreadable;
use recut_index::facts::{
    Builder, DeclId, Facts, Kind, Name, RefKind, ScopeId, ScopeKind, Space, TextKind,
};
use recut_model::Span;
use tree_sitter::Node;

use super::notes::*;
use super::traversal::{Step, steps};
use crate::syntax::{self, named_children, span};

struct Lowering<'t> {
    text: &'t str,
    facts: Builder,
    notes: Notes,
    is_test: bool,
    /// Inside an argument that holds addresses rather than values, such as `depends_on`.
    is_address: bool,
}

/// A block, taken apart.
struct Block<'n, 't> {
    node: Node<'n>,
    kind: &'t str,
    labels: Vec<Span>,
    items: Vec<Node<'n>>,
}

pub fn lower(path: &str, text: &str) -> Result<Facts, Unreadable> {
    let tree = syntax::parse(tree_sitter_hcl::LANGUAGE, text)?;
    let mut lowering = Lowering {
        text,
        facts: Builder::default(),
        notes: Notes::default(),
        is_test: path.ends_with(".hcl"),
        is_address: false,
    };
    lowering.texts(tree.root_node());
    for item in items(tree.root_node()) {
        match item.kind() {
            "block" => lowering.top_level(item),
            _ => lowering.input(item, Vec::new()),
        }
    }
    lowering.facts.extra = Some(Box::new(lowering.notes));
    lowering.facts.finish()
}

fn children_of_kind<'n>(node: Node<'n>, kind: &str) -> Vec<Node<'n>> {
    let mut all = named_children(node);
    all.retain(|child| child.kind() == kind);
    all
}

/// The attributes and blocks in a file's or a block's body.
fn items(node: Node) -> Vec<Node> {
    let all = children_of_kind(node, "body")
        .into_iter()
        .flat_map(named_children);
    all.filter(|item| item.kind() != "comment").collect()
}

/// An attribute's name.
fn key(attribute: Node) -> Span {
    attribute.named_child(0).map(span).unwrap_or_default()
}

fn value(attribute: Node) -> Option<Node> {
    children_of_kind(attribute, "expression").pop()
}

impl<'t> Lowering<'t> {
    /// Identifiers that no declaration or reference goes on to claim are the provider's or data's.
    fn texts(&mut self, node: Node) {
        match node.kind() {
            "comment" => self.facts.text(span(node), TextKind::Comment),
            "identifier" | "heredoc_identifier" => self.facts.text(span(node), TextKind::Inert),
            "string_lit" | "quoted_template" | "heredoc_template" => {
                self.facts.text(span(node), TextKind::Shown)
            }
            _ => {}
        }
        named_children(node)
            .into_iter()
            .for_each(|child| self.texts(child));
    }

    fn unquoted(&self, node: Node) -> Span {
        let whole = span(node);
        match whole.of(self.text).starts_with('"') {
            true => Span::new(whole.start + 1, whole.end - 1),
            false => whole,
        }
    }

    fn block<'n>(&self, node: Node<'n>) -> Block<'n, 't> {
        let words = named_children(node).into_iter();
        let words = words.filter(|word| matches!(word.kind(), "identifier" | "string_lit"));
        let mut words = words.map(|word| self.unquoted(word));
        Block {
            node,
            kind: words.next().unwrap_or_default().of(self.text),
            labels: words.collect(),
            items: items(node),
        }
    }

    fn attribute<'n>(&self, block: &Block<'n, '_>, name: &str) -> Option<Node<'n>> {
        let is_it = |item: &&Node| item.kind() == "attribute" && key(**item).of(self.text) == name;
        value(*block.items.iter().find(is_it)?)
    }

    fn declare(&mut self, at: Span, extent: Node, word: &'static str, sort: Sort) {
        let id = self
            .facts
            .declare_in(ScopeId::FILE, at.of(self.text), at, Kind::Other(word));
        (self.facts[id].extent, self.facts[id].space) = (span(extent), Space::TYPE);
        self.notes.sorts.insert(id, sort);
    }

    fn refer(&mut self, at: Span, through: &[Name], sort: Sort, if_repeated: Option<bool>) {
        let kind = RefKind::Custom(self.notes.addresses.len() as u32);
        let through = through.to_vec();
        self.notes.addresses.push(Address {
            through,
            sort,
            if_repeated,
        });
        self.facts
            .reference(at.of(self.text), at, kind, Space::TYPE);
    }

    fn top_level(&mut self, node: Node) {
        let block = self.block(node);
        let name = |label: Span| Name::from(label.of(self.text));
        match (block.kind, &block.labels[..]) {
            ("variable", &[at]) => self.declare(at, node, "variable", Sort::Variable),
            ("output", &[at]) => self.declare(at, node, "output", Sort::Output),
            ("resource", &[of, at]) => self.declare(at, node, "resource", Sort::Resource(name(of))),
            ("data", &[of, at]) => {
                self.declare(at, node, "data source", Sort::Other("data", name(of)))
            }
            ("ephemeral", &[of, at]) => self.declare(
                at,
                node,
                "ephemeral resource",
                Sort::Other("ephemeral", name(of)),
            ),
            ("module", &[at]) => return self.module_call(&block, at),
            ("locals", _) => {
                for &item in &block.items {
                    self.declare(key(item), item, "local value", Sort::Local);
                }
            }
            // They record history, which a rename adds to and must leave as it is.
            ("moved" | "removed", _) => {
                return self
                    .notes
                    .vacated
                    .extend(self.attribute(&block, "from").map(span));
            }
            ("variables", _) if self.is_test => return self.visit(node),
            ("run", _)
                if block
                    .items
                    .iter()
                    .any(|&item| self.block(item).kind == "module") =>
            {
                return self.foreign(node);
            }
            _ => {}
        }
        for &item in &block.items {
            match (block.kind, item.kind()) {
                // A `check` block may hold a data source.
                ("check", "block") => self.top_level(item),
                _ => self.visit(item),
            }
        }
    }

    /// A test of another module than the file's own.
    fn foreign(&mut self, node: Node) {
        let whole = span(node);
        self.facts
            .texts
            .retain(|text| text.kind != TextKind::Inert || !whole.covers(text.span));
        self.facts.text(whole, TextKind::Code);
    }

    fn module_call(&mut self, block: &Block, at: Span) {
        self.declare(at, block.node, "module", Sort::Module);
        let name = Name::from(at.of(self.text));
        let source = self.attribute(block, "source");
        self.notes.calls.push(ModuleCall {
            name: name.clone(),
            source: source.map(|source| self.unquoted(source).of(self.text).into()),
            is_repeated: ["count", "for_each"]
                .iter()
                .any(|meta| self.attribute(block, meta).is_some()),
        });
        for &item in &block.items {
            match META_ARGUMENTS.contains(&key(item).of(self.text)) {
                true => self.visit(item),
                false => self.input(item, vec![name.clone()]),
            }
        }
    }

    /// An attribute that sets a module's variable.
    fn input(&mut self, attribute: Node, through: Vec<Name>) {
        if attribute.kind() == "attribute" {
            self.refer(key(attribute), &through, Sort::Variable, None);
        }
        self.visit(attribute);
    }

    fn visit_all(&mut self, nodes: Vec<Node>) {
        nodes.into_iter().for_each(|node| self.visit(node));
    }

    fn visit(&mut self, node: Node) {
        match node.kind() {
            "variable_expr" => self.traversal(span(node)),
            "for_tuple_expr" | "for_object_expr" | "template_for" => self.for_loop(node),
            "block" => {
                let block = self.block(node);
                match (block.kind, &block.labels[..]) {
                    ("dynamic", &[label]) => self.dynamic(&block, label),
                    ("variables", _) if self.is_test => block
                        .items
                        .into_iter()
                        .for_each(|item| self.input(item, Vec::new())),
                    _ => self.visit_all(block.items),
                }
            }
            "attribute" => {
                let name = key(node).of(self.text);
                self.is_address =
                    matches!(name, "depends_on" | "to" | "target" | "expect_failures");
                self.visit_all(named_children(node));
                self.is_address = false;
            }
            "object_elem" => {
                // A bare name as a key is a string.
                let is_bare = |key: &Node| syntax::is_identifier(span(*key).of(self.text), &['-']);
                let bare = node.child_by_field_name("key").filter(is_bare);
                let mut parts = named_children(node);
                parts.retain(|&part| Some(part) != bare);
                self.visit_all(parts);
            }
            _ => self.visit_all(named_children(node)),
        }
    }

    fn loop_variable(&mut self, at: Span) -> DeclId {
        let id = self.facts.declare(at.of(self.text), at, Kind::Variable);
        self.facts[id].space = Space::VALUE;
        id
    }

    fn for_loop(&mut self, node: Node) {
        let (heads, body): (Vec<_>, Vec<_>) = named_children(node)
            .into_iter()
            .partition(|part| matches!(part.kind(), "for_intro" | "template_for_start"));
        for &head in &heads {
            self.visit_all(children_of_kind(head, "expression"));
        }
        let outer = self.facts.enter(ScopeKind::Local, None);
        for name in heads
            .into_iter()
            .flat_map(|head| children_of_kind(head, "identifier"))
        {
            self.loop_variable(span(name));
        }
        self.visit_all(body);
        self.facts.scope = outer;
    }

    fn dynamic(&mut self, block: &Block, label: Span) {
        self.visit_all(Vec::from_iter(self.attribute(block, "for_each")));
        let outer = self.facts.enter(ScopeKind::Local, None);
        let iterator = self.attribute(block, "iterator").map(span);
        let id = self.loop_variable(iterator.unwrap_or(label));
        self.notes.labels.extend(iterator.is_none().then_some(id));
        let mut rest = block.items.clone();
        rest.retain(|&item| !matches!(key(item).of(self.text), "for_each" | "iterator"));
        self.visit_all(rest);
        self.facts.scope = outer;
    }

    fn traversal(&mut self, root: Span) {
        let name = root.of(self.text);
        self.facts
            .reference(name, root, RefKind::Name, Space::VALUE);
        let mut loops = self
            .facts
            .scope_chain(self.facts.scope)
            .filter(|&scope| scope != ScopeId::FILE);
        let is_loop_variable = loops.any(|scope| self.facts.named_in(scope, name).next().is_some());
        drop(loops);
        if !is_loop_variable {
            let all = [vec![Step::Attribute(root)], steps(self.text, root.end)].concat();
            self.address(&all, Vec::new());
        }
    }

    fn address(&mut self, steps: &[Step], through: Vec<Name>) {
        let [Step::Attribute(root), Step::Attribute(first), rest @ ..] = steps else {
            return;
        };
        let of = Name::from(first.of(self.text));
        let (at, sort) = match (root.of(self.text), rest) {
            ("var", _) => (*first, Sort::Variable),
            ("local", _) => (*first, Sort::Local),
            ("output", _) if self.is_test => (*first, Sort::Output),
            ("run", [Step::Attribute(at), ..]) if self.is_test => (*at, Sort::Output),
            ("data", [Step::Attribute(at), ..]) => (*at, Sort::Other("data", of)),
            ("ephemeral", [Step::Attribute(at), ..]) => (*at, Sort::Other("ephemeral", of)),
            ("resource", [Step::Attribute(at), ..]) => (*at, Sort::Resource(of)),
            ("module", _) => {
                self.refer(*first, &through, Sort::Module, None);
                return self.inside_module(*first, rest, [through, vec![of]].concat());
            }
            (root, _) => (*first, Sort::Resource(root.into())),
        };
        self.refer(at, &through, sort, None);
    }

    fn inside_module(&mut self, call: Span, rest: &[Step], through: Vec<Name>) {
        let is_indexed = matches!(rest.first(), Some(Step::Index(_)));
        let after_index = &rest[usize::from(is_indexed)..];
        if self.is_address && after_index.len() > 1 {
            return self.address(after_index, through);
        }
        if let [Step::Index(Some(key)), ..] = rest {
            self.refer(*key, &through, Sort::Output, Some(false));
        }
        match after_index {
            [Step::Attribute(at) | Step::Index(Some(at)), ..] => {
                let is_splat = Span::new(call.end, at.start).of(self.text).contains('*');
                self.refer(
                    *at,
                    &through,
                    Sort::Output,
                    (is_indexed && !is_splat).then_some(true),
                );
            }
            _ if self.is_address => {}
            _ => {
                let has_key = matches!(rest, [Step::Index(Some(_)), ..]);
                self.notes
                    .whole_uses
                    .push((call.of(self.text).into(), call, has_key));
            }
        }
    }
}
