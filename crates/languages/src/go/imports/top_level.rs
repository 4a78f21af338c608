//! A file's imports and other top-level declarations.

use recut_index::facts::{RefKind, ScopeId, TextKind};
use recut_index::linking::{
    AnchoredTo, Entry, Imported, Item, Link, Loading, Mutation, MutationKind, Nesting, TopLevel,
};
use recut_index::{FileId, Program, RefRef, Value};
use recut_model::Span;
use tree_sitter::Node;

use crate::go::packages;
use crate::syntax::{self, field_children, named_children, span};

pub fn of(program: &Program, file: FileId) -> TopLevel {
    let text = &*program.file(file).text;
    let mut top = TopLevel {
        loading: Loading::Acyclic,
        is_test_only: program.path(file).ends_with("_test.go"),
        ..TopLevel::default()
    };
    let facts = program.facts(file);
    for comment in facts.texts.iter().filter(|it| it.kind == TextKind::Comment) {
        let word = comment.span.of(text).split(' ').next().unwrap_or_default();
        match word {
            "//go:embed" => top.anchor(comment.span, word, AnchoredTo::Folder),
            "//go:linkname" | "//go:generate" | "//export" => {
                top.anchor(comment.span, word, AnchoredTo::Neighbours)
            }
            _ => {}
        }
        top.directives
            .extend(word.starts_with("//go:").then_some(comment.span));
    }
    for main in facts.named_in(ScopeId::FILE, "main") {
        top.anchor(facts[main].span, "main", AnchoredTo::Neighbours);
    }
    let Ok(tree) = syntax::parse(crate::go::grammar(), &format!("{text}\n")) else {
        return top;
    };
    for node in named_children(tree.root_node()) {
        match node.kind() {
            "comment" => {}
            "package_clause" => top.header_end = program.file(file).with_comments(span(node)).end,
            "import_declaration" => {
                let entries = specs(node)
                    .into_iter()
                    .filter_map(|spec| entry(program, file, node, spec));
                top.entries.extend(entries);
            }
            _ => {
                items(node, text, &mut top);
                walk(node, text, &mut top);
            }
        }
    }
    top
}

fn specs(node: Node) -> Vec<Node> {
    let inner =
        named_children(node)
            .into_iter()
            .flat_map(|it| match it.kind().ends_with("_list") {
                true => named_children(it),
                false => vec![it],
            });
    inner.filter(|it| !it.is_extra()).collect()
}

fn entry(program: &Program, file: FileId, statement: Node, spec: Node) -> Option<Entry> {
    let source = program.file(file);
    let path = span(spec.child_by_field_name("path")?)
        .of(&source.text)
        .trim_matches(['"', '`']);
    let written = spec
        .child_by_field_name("name")
        .map(|it| span(it).of(&source.text));
    let (own, is_guessed) = match packages::resolve(program, file, path).values() {
        [Value::Module(package)] => (packages::split(&package.key).1.to_owned(), false),
        _ => {
            let declared = source
                .facts
                .decls
                .iter()
                .find(|it| span(spec).covers(it.span));
            (
                declared.map_or(String::new(), |it| it.name.to_string()),
                !packages::is_standard(path),
            )
        }
    };
    let is_unresolved = |id: recut_index::facts::RefId| {
        source.facts[id].kind == RefKind::Name && !program.find(RefRef::new(file, id)).exists()
    };
    let (imported, local) = match written {
        Some("_") => (Imported::Nothing, ""),
        Some(".") => (Imported::Everything, ""),
        _ => (Imported::Module, written.unwrap_or(&own)),
    };
    Some(Entry {
        file,
        statement: span(statement),
        span: span(spec),
        link: Link {
            specifier: path.into(),
            imported,
            local: local.into(),
            // The name that the package goes by where none is written.
            attributes: if written.is_none() { local } else { "" }.into(),
            ..Link::default()
        },
        nesting: Nesting::Top,
        is_pinned: path == "C"
            || (written.is_none() && is_guessed && source.facts.ref_ids().any(is_unresolved)),
    })
}

fn holds(node: Node, kind: &str) -> bool {
    node.kind() == kind
        || (node.kind() != "func_literal"
            && named_children(node).into_iter().any(|it| holds(it, kind)))
}

fn items(node: Node, text: &str, top: &mut TopLevel) {
    let names_of = |node: Node| {
        let names = field_children(node, "name")
            .into_iter()
            .filter(Node::is_named);
        names.map(|it| span(it).of(text).into()).collect::<Vec<_>>()
    };
    let mut item = Item {
        span: span(node),
        ..Item::default()
    };
    match node.kind() {
        "function_declaration" => {
            item.names = names_of(node);
            item.runs = item.names == ["init"];
            item.obstacle = item
                .runs
                .then_some("`init` functions run in the order of their files");
        }
        "method_declaration" => {
            let mut named = node.child_by_field_name("receiver");
            while let Some(outer) = named.filter(|it| it.kind() != "type_identifier") {
                let first = named_children(outer).into_iter().find(|it| !it.is_extra());
                named = outer.child_by_field_name("type").or(first);
            }
            item.extends = named.map(|it| span(it).of(text).into());
        }
        kind => {
            let specs = specs(node);
            // Constants that count, or repeat the one above, only mean something together.
            let counts = kind == "const_declaration"
                && specs
                    .iter()
                    .any(|it| holds(*it, "iota") || it.child_by_field_name("value").is_none());
            if specs.len() > 1 && !counts {
                let opener = match kind {
                    "const_declaration" => "const ",
                    "var_declaration" => "var ",
                    _ => "type ",
                };
                return top.items.extend(specs.into_iter().map(|spec| Item {
                    span: span(spec),
                    names: names_of(spec),
                    opener,
                    runs: kind == "var_declaration" && holds(spec, "call_expression"),
                    ..Item::default()
                }));
            }
            item.names = specs
                .into_iter()
                .flat_map(names_of)
                .filter(|it| it != "_")
                .collect();
            item.runs = kind == "var_declaration" && holds(node, "call_expression");
        }
    }
    top.items.push(item);
}

fn mutation(mut at: Node, kind: MutationKind, top: &mut TopLevel) {
    while let Some(inner) = at.child_by_field_name("operand") {
        at = inner;
    }
    let root = if at.kind() == "identifier" {
        span(at)
    } else {
        Span::at(span(at).start)
    };
    top.mutations.push(Mutation { root, kind });
}

fn walk(node: Node, text: &str, top: &mut TopLevel) {
    let field = |name| node.child_by_field_name(name);
    let mut assigned = |target: Node| {
        let kind = match (target.kind(), target.child_by_field_name("field")) {
            ("identifier", _) if span(target).of(text) == "_" => return,
            ("identifier", _) => MutationKind::Rebinds,
            (_, Some(field)) => MutationKind::Sets(span(field)),
            _ => MutationKind::Changes,
        };
        mutation(target, kind, top);
    };
    match node.kind() {
        "assignment_statement" => field("left")
            .into_iter()
            .flat_map(named_children)
            .for_each(assigned),
        "inc_statement" | "dec_statement" | "send_statement" => {
            node.named_child(0).into_iter().for_each(&mut assigned)
        }
        "expression_statement" | "go_statement" => {
            if let Some(callee) = node
                .named_child(0)
                .and_then(|it| it.child_by_field_name("function"))
            {
                let kind = if callee.kind() == "identifier" {
                    MutationKind::Calls
                } else {
                    MutationKind::Changes
                };
                if span(callee).of(text) != "panic" {
                    mutation(callee, kind, top);
                }
            }
        }
        "function_declaration" if field("name").is_some_and(|it| span(it).of(text) == "init") => {}
        "func_literal"
            if node
                .parent()
                .is_some_and(|it| it.kind() == "call_expression") => {}
        "function_declaration"
        | "method_declaration"
        | "func_literal"
        | "type_declaration"
        | "const_declaration" => top.deferred.push(span(node)),
        _ => {}
    }
    named_children(node)
        .into_iter()
        .for_each(|it| walk(it, text, top));
}
