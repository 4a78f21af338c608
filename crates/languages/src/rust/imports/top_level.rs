//! A file's `use` declarations, with each path made absolute, and its other items.

use recut_index::facts::{Kind, ScopeId};
use recut_index::linking::{AnchoredTo, Entry, Imported, Item, Link, Nesting, TopLevel};
use recut_index::{FileId, Program};
use recut_model::Span;
use tree_sitter::Node;

use super::tree::{self, ModulePath};
use crate::syntax::{named_children, span};

/// The macros whose result depends on where they are called.
const ANCHORS: [(&str, AnchoredTo); 5] = [
    ("module_path", AnchoredTo::Module),
    ("file", AnchoredTo::Module),
    ("include", AnchoredTo::Folder),
    ("include_str", AnchoredTo::Folder),
    ("include_bytes", AnchoredTo::Folder),
];

pub fn of(program: &Program, file: FileId) -> TopLevel {
    let (mut top, text) = (TopLevel::default(), &*program.file(file).text);
    let Some(syntax) = tree::syntax_tree(program, file) else {
        return top;
    };
    for node in named_children(syntax.root_node()) {
        let written = span(node).of(text);
        match node.kind() {
            "inner_attribute_item" => top.header_end = span(node).end,
            _ if written.starts_with("//!") || written.starts_with("/*!") => {
                top.header_end = span(node).start + written.trim_end().len() as u32
            }
            "attribute_item" | "use_declaration" | "empty_statement" => {}
            _ if node.is_extra() => {}
            _ => top.items.push(item(node, text)),
        }
    }
    let tests = top
        .items
        .iter()
        .filter(|it| it.names == ["tests"])
        .find(|it| {
            let code = program.compact(file, it.span);
            code.starts_with("#[cfg(") && code.ends_with('}')
        });
    top.trailer = tests.map(|it| program.file(file).with_comments(it.span).start);
    for (name, to) in ANCHORS {
        for at in recut_index::word_offsets(text, name) {
            let word = syntax
                .root_node()
                .descendant_for_byte_range(at, at + name.len());
            let next = word.and_then(|it| it.next_sibling().or(it.parent()?.next_sibling()));
            if next.is_some_and(|it| it.kind() == "!")
                && program.facts(file).text_at(at as u32).is_none()
            {
                top.anchor((at..at + name.len()).into(), &format!("{name}!"), to);
            }
        }
    }
    let mut reader = Reader {
        program,
        file,
        text,
        entries: Vec::new(),
    };
    reader.walk(syntax.root_node(), tree::of_file(program, file).as_ref());
    top.entries = reader.entries;
    top
}

/// With its attributes, and the comments among them.
pub fn with_attributes(node: Node) -> Span {
    let before = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
    let heads = before.take_while(|it| it.kind() == "attribute_item" || it.is_extra());
    let first = heads.filter(|it| !it.is_extra()).last().unwrap_or(node);
    Span::new(span(first).start, span(node).end)
}

fn item(node: Node, text: &str) -> Item {
    let field = |name| node.child_by_field_name(name).map(|it| span(it).of(text));
    let extended = field("type")
        .filter(|_| node.kind() == "impl_item")
        .map(|it| {
            let path = it.split('<').next().unwrap_or(it);
            path.rsplit([' ', '&']).next().unwrap_or(path)
        });
    Item {
        span: with_attributes(node),
        names: Vec::from_iter(field("name").map(Into::into)),
        extends: extended.map(Into::into),
        obstacle: match node.kind() {
            "macro_definition" => Some("a macro is seen only by the text that follows it"),
            "mod_item" | "extern_crate_declaration" => Some("a module or a crate moves as a file"),
            _ if field("name") == Some("main") => Some("it is where the program starts"),
            _ => None,
        },
        ..Item::default()
    }
}

struct Reader<'a> {
    program: &'a Program<'a>,
    file: FileId,
    text: &'a str,
    entries: Vec<Entry>,
}

impl Reader<'_> {
    fn walk(&mut self, node: Node, module: Option<&ModulePath>) {
        for child in named_children(node)
            .into_iter()
            .filter(|it| span(*it).of(self.text).contains("use"))
        {
            match (
                child.kind(),
                child.child_by_field_name("argument"),
                child.child_by_field_name("name"),
            ) {
                ("use_declaration", Some(argument), _) => {
                    self.leaves(child, argument, Vec::new(), module)
                }
                ("mod_item", _, Some(name)) => self.walk(
                    child,
                    module
                        .map(|it| it.clone().child(span(name).of(self.text)))
                        .as_ref(),
                ),
                _ => self.walk(child, module),
            }
        }
    }

    fn leaves(
        &mut self,
        statement: Node,
        node: Node,
        mut path: Vec<String>,
        module: Option<&ModulePath>,
    ) {
        let (program, file) = (self.program, self.file);
        let words = |node: Node| {
            Vec::from_iter(
                program
                    .compact(file, span(node))
                    .split("::")
                    .map(str::to_owned),
            )
        };
        match node.kind() {
            "use_list" => {
                for one in named_children(node).into_iter().filter(|it| !it.is_extra()) {
                    self.leaves(statement, one, path.clone(), module);
                }
            }
            "scoped_use_list" => {
                path.extend(node.child_by_field_name("path").into_iter().flat_map(words));
                node.child_by_field_name("list")
                    .into_iter()
                    .for_each(|list| self.leaves(statement, list, path.clone(), module));
            }
            _ => {
                let alias = node.child_by_field_name("alias");
                path.extend(words(
                    alias.and(node.child_by_field_name("path")).unwrap_or(node),
                ));
                if path.len() > 1 && path.last().is_some_and(|it| it == "self") {
                    path.pop();
                }
                let alias = alias.map(|it| span(it).of(self.text));
                self.entry(
                    statement,
                    node,
                    self.absolute(path, module, statement),
                    alias,
                );
            }
        }
    }

    fn absolute(
        &self,
        path: Vec<String>,
        module: Option<&ModulePath>,
        statement: Node,
    ) -> Vec<String> {
        let facts = self.program.facts(self.file);
        let supers = path
            .iter()
            .take_while(|it| matches!(it.as_str(), "self" | "super"))
            .count();
        let first = path[0].clone();
        let mut named = facts.named_in(ScopeId::FILE, &first).map(|id| &facts[id]);
        let local = named.find(|it| !span(statement).covers(it.span) && !it.kind.is_function());
        let is_top =
            module.is_some_and(|it| Some(it) == tree::of_file(self.program, self.file).as_ref());
        let imported = self.entries.iter().find(|it| {
            is_top && supers == 0 && it.nesting == Nesting::Top && it.link.local == path[0]
        });
        let start = match (
            module,
            imported.map(|it| (&it.link.specifier, &it.link.imported)),
        ) {
            (_, Some((specifier, Imported::Name(name)))) => {
                return specifier
                    .split("::")
                    .chain([name.as_str()])
                    .map(str::to_owned)
                    .chain(path.into_iter().skip(1))
                    .collect();
            }
            (Some(module), _)
                if supers > 0 || (is_top && local.is_some_and(|it| it.kind != Kind::Import)) =>
            {
                module.up(path[..supers].iter().filter(|it| *it == "super").count())
            }
            _ => return path,
        };
        ["crate".to_owned()]
            .into_iter()
            .chain(start.names)
            .chain(path.into_iter().skip(supers))
            .collect()
    }

    fn entry(&mut self, statement: Node, leaf: Node, mut path: Vec<String>, alias: Option<&str>) {
        let whole = with_attributes(statement);
        let keyword = statement
            .children(&mut statement.walk())
            .find(|it| it.kind() == "use");
        let head = Span::new(whole.start, span(keyword.unwrap_or(statement)).start).of(self.text);
        let head = head
            .split('\n')
            .map(str::trim_start)
            .filter(|it| !it.starts_with("//"))
            .collect::<Vec<_>>()
            .join("\n")
            .replace('\r', "");
        let is_public = named_children(statement)
            .iter()
            .any(|it| it.kind() == "visibility_modifier");
        let last = if path.len() > 1 { path.pop() } else { None };
        let specifier = path.join("::");
        let (imported, name) = match last.as_deref() {
            Some("*") => (Imported::Everything, ""),
            Some(name) => (Imported::Name(name.into()), name),
            None => (Imported::Module, specifier.as_str()),
        };
        self.entries.push(Entry {
            file: self.file,
            statement: whole,
            span: span(leaf),
            is_pinned: is_public || head.contains("unused"),
            nesting: if statement
                .parent()
                .is_some_and(|it| it.kind() == "source_file")
            {
                Nesting::Top
            } else {
                Nesting::Inner
            },
            link: Link {
                specifier: specifier.as_str().into(),
                exports: is_public && imported == Imported::Everything,
                imported,
                local: alias.unwrap_or(name).into(),
                is_type: false,
                attributes: head.into(),
            },
        });
    }
}
