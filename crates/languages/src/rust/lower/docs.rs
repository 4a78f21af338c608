//! Documentation: its tests are code, and its links are paths.

use recut_index::facts::{DeclId, ExprId, Kind, ScopeKind, Space, TextKind};
use recut_model::Span;

use super::Lowerer;
use crate::rust::notes::{FIELD, ITEMS, MACRO, Role, listed};
use crate::syntax::is_identifier;

/// Whether rustdoc compiles a fenced block with this info string.
pub fn is_compiled(info: &str) -> bool {
    let mut words = info
        .split([',', ' ', '\t', '\r'])
        .filter(|word| !word.is_empty());
    words.all(|word| {
        listed(
            "rust no_run should_panic compile_fail test_harness standalone_crate",
            word,
        ) || ["edition", "E0", "ignore-"]
            .iter()
            .any(|start| word.starts_with(start))
    })
}

/// The info string, if the line opens or closes a fenced block.
pub fn fence(line: &str) -> Option<&str> {
    let line = line.trim_start();
    (line.starts_with("```") || line.starts_with("~~~"))
        .then(|| line.trim_start_matches(['`', '~']))
}

/// The span of `part`, which is a slice of `text`.
fn span_in(text: &str, part: &str) -> Span {
    let start = part.as_ptr() as usize - text.as_ptr() as usize;
    (start..start + part.len()).into()
}

impl Lowerer<'_> {
    /// Lowers the doc comments of the item whose first declaration is `item`.
    pub(super) fn docs(&mut self, comments: &[Span], item: DeclId) {
        if comments.is_empty() || self.context.in_doc_test {
            return;
        }
        let text = self.text;
        let is_inner = |comment: &Span| comment.of(text).get(2..3) == Some("!");
        let outer = self.context;
        match self
            .b
            .decls
            .get(item.0 as usize)
            .map(|decl| (decl.kind, decl.value))
        {
            Some((Kind::Class | Kind::Enum | Kind::Extension, value)) => {
                self.context.self_type = value
            }
            Some((Kind::Interface, _)) => self.context.self_type = self.own_type(item),
            _ => {}
        }
        for run in comments.chunk_by(|one, next| is_inner(one) == is_inner(next)) {
            let lines = run.iter().flat_map(|comment| {
                let is_block = comment.of(text).starts_with("/*");
                let inside = comment.of(text).get(3..).unwrap_or_default();
                let lines = inside
                    .strip_suffix("*/")
                    .filter(|_| is_block)
                    .unwrap_or(inside)
                    .split_inclusive('\n');
                lines.map(move |line| {
                    line.trim_start()
                        .strip_prefix("* ")
                        .filter(|_| is_block)
                        .unwrap_or(line)
                })
            });
            self.markdown(lines.map(|line| span_in(text, line.trim_end())).collect());
        }
        self.context = outer;
    }

    /// Code in `#[doc = "..."]` is escaped and comes in pieces, so it isn't read.
    pub(super) fn doc_attribute(&mut self, content: Span) {
        if content.of(self.text).contains("```") {
            self.b.text(content, TextKind::Code);
        }
    }

    fn markdown(&mut self, lines: Vec<Span>) {
        let mut open: Option<(usize, bool)> = None;
        for (index, &line) in lines.iter().enumerate() {
            match (fence(line.of(self.text)), open) {
                (Some(info), None) => open = Some((index + 1, is_compiled(info))),
                (Some(_), Some((first, is_test))) => {
                    open = None;
                    if is_test {
                        self.doc_test(&lines[first..index]);
                    }
                }
                (None, None) => self.links(line),
                (None, Some(_)) => {}
            }
        }
        if let Some((first, true)) = open {
            self.doc_test(&lines[first..]);
        }
    }

    /// A test is a crate of its own, which sees nothing of the file around it.
    fn doc_test(&mut self, lines: &[Span]) {
        let Some((first, last)) = lines.first().zip(lines.last()) else {
            return;
        };
        let mut source = String::new();
        for line in lines {
            let written = line.of(self.text).trim_start();
            let is_hidden =
                written == "#" || written.starts_with("# ") || written.starts_with("##");
            let code = &written[usize::from(is_hidden)..];
            let gap = (line.end - first.start) as usize - code.len() - source.len();
            source.extend((0..gap).map(|at| if at == 0 { '\n' } else { ' ' }));
            source.push_str(code);
        }
        let own = self.b.new_scope(ScopeKind::Module, None, None);
        let outer = (std::mem::replace(&mut self.b.scope, own), self.context);
        (self.context.in_doc_test, self.context.is_conditional) = (true, false);
        (self.context.self_type, self.context.result) = (ExprId::UNKNOWN, ExprId::NOTHING);
        if self.statements_in(&source, first.start).is_none() {
            let whole = Span::new(first.start, last.end);
            self.b.text(whole, TextKind::Code);
            lines
                .iter()
                .for_each(|&line| self.b.text(line, TextKind::Code));
        }
        (self.b.scope, self.context) = outer;
    }

    fn links(&mut self, line: Span) {
        let source = line.of(self.text);
        let mut rest = source;
        while let Some((before, after)) = rest.split_once('[') {
            let Some((label, tail)) = after.split_once(']') else {
                return;
            };
            rest = tail;
            let passed = &source[..span_in(source, before).end as usize];
            if passed.matches('`').count() % 2 == 1 {
                continue;
            }
            let target = match tail.as_bytes().first() {
                Some(b'(') => tail[1..].split(')').next().unwrap_or_default(),
                Some(b':') if passed.trim().is_empty() => tail[1..].trim(),
                Some(b'[') => continue,
                _ if self.text.contains(&format!("[{label}]: ")) => continue,
                _ => label,
            };
            self.link(target.trim_matches('`'));
        }
    }

    fn link(&mut self, target: &str) {
        let (kind, path) = target.split_once('@').unwrap_or(("", target));
        let space = match kind {
            _ if path.ends_with('!') || kind == "macro" => MACRO,
            _ if path.ends_with("()") || listed("fn function method const static value", kind) => {
                Space::VALUE
            }
            "field" => FIELD,
            "" => ITEMS | FIELD,
            _ => Space::TYPE,
        };
        let path = path.split(['(', '!', '<', '#']).next().unwrap_or_default();
        if !path.split("::").all(|segment| is_identifier(segment, &[])) {
            return;
        }
        let mut prefix = None;
        for segment in path.split("::") {
            let span = span_in(self.text, segment);
            let is_last = span.end == span_in(self.text, path).end;
            prefix = Some(self.segment(
                span,
                prefix,
                if is_last { space } else { Space::TYPE },
                Some(Role::Link),
            ));
        }
    }
}
