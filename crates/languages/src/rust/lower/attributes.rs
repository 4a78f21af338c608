//! Attributes, and the code that they hold as tokens or in strings.

use recut_index::facts::{Expr, ExprId, Name, RefKind, Space, TextKind};
use recut_model::Span;
use tree_sitter::Node;

use super::{Lowerer, child_of_kind};
use crate::rust::notes::{Attribute, MACRO, PATH, Role, listed, op};
use crate::rust::tokens::{Shape, Token, extent, phrases};

/// Attributes whose words are the compiler's own.
pub const BUILT_IN: &str = "cfg cfg_attr allow warn deny forbid expect doc inline cold must_use \
    deprecated repr non_exhaustive test ignore should_panic bench path feature no_std no_main \
    macro_export track_caller target_feature link link_section used default recursion_limit \
    crate_type crate_name skip automatically_derived global_allocator panic_handler no_mangle \
    export_name link_name derive";
/// Keys whose strings are paths of functions or modules.
const NAMES_VALUE: &str = "default serialize_with deserialize_with skip_serializing_if getter";
const NAMES_TYPE: &str = "with from try_from into remote";
/// Keys whose strings are data.
const NAMES_NOTHING: &str = "rename rename_all rename_all_fields alias tag content serialize \
    deserialize long short name about help env default_value value_name expecting";

impl Lowerer<'_> {
    pub(super) fn attribute(&mut self, node: Node) {
        if let Some(inner) = child_of_kind(node, "attribute") {
            self.meta(&self.tokens(self.span(inner)), None);
        }
    }

    fn meta(&mut self, tokens: &[Token], condition: Option<Span>) {
        let is_path = |token: &&Token| {
            matches!(token.shape, Shape::Word | Shape::Metavariable) || token.is(self.text, "::")
        };
        let (path, rest) = tokens.split_at(tokens.iter().take_while(is_path).count());
        let Some(last) = path.last() else { return };
        let name = last.span.of(self.text);
        let input = rest.first().and_then(Token::group).unwrap_or_default();
        let arguments = phrases(self.text, input);
        match (name, &arguments[..]) {
            ("unsafe", [inner]) => return self.meta(inner, condition),
            ("cfg_attr", [predicate, inner @ ..]) => {
                self.b.text(
                    Span::new(last.span.start, extent(predicate).end),
                    TextKind::Inert,
                );
                return inner
                    .iter()
                    .for_each(|one| self.meta(one, Some(extent(predicate))));
            }
            _ => {}
        }
        let mut entries: Vec<_> = arguments.iter().filter_map(|one| self.entry(one)).collect();
        let value = rest.get(1).and_then(Token::string);
        entries.extend(value.map(|value| (Name::default(), Some(value.of(self.text).to_owned()))));
        self.pending.push(Attribute {
            name: name.into(),
            span: extent(tokens),
            condition,
            entries,
        });
        match name {
            "derive" | "macro_use" => {
                self.b.text(last.span, TextKind::Inert);
                arguments.iter().for_each(|path| self.macro_path(path));
            }
            "link_name" | "export_name" => value
                .into_iter()
                .for_each(|value| self.b.text(value, TextKind::Code)),
            "doc" if value.is_some() => value
                .into_iter()
                .for_each(|value| self.doc_attribute(value)),
            "doc" | "deprecated" | "should_panic" | "must_use" | "ignore" => {
                self.inert_words(tokens)
            }
            _ if listed(BUILT_IN, name) => self.b.text(extent(tokens), TextKind::Inert),
            _ => {
                self.macro_path(path);
                arguments
                    .iter()
                    .for_each(|argument| self.setting(name, argument));
            }
        }
    }

    fn inert_words(&mut self, tokens: &[Token]) {
        for token in tokens {
            match &token.shape {
                Shape::Word => self.b.text(token.span, TextKind::Inert),
                Shape::Group(_, inner) => self.inert_words(inner),
                _ => {}
            }
        }
    }

    fn entry(&self, argument: &[Token]) -> Option<(Name, Option<String>)> {
        let words = argument
            .iter()
            .take_while(|token| token.shape == Shape::Word || token.is(self.text, "::"));
        let key = words.last()?.span.of(self.text);
        let value = argument.get(2).and_then(Token::string);
        Some((
            key.into(),
            value.map(|value| value.of(self.text).to_owned()),
        ))
    }

    /// The name of a derive, of an attribute macro or of a derive's helper.
    fn macro_path(&mut self, path: &[Token]) {
        let mut prefix = None;
        for token in path.iter().filter(|token| !token.is(self.text, "::")) {
            let space = if token.span.end == extent(path).end {
                MACRO
            } else {
                Space::TYPE
            };
            prefix = Some(self.segment(token.span, prefix, space, None));
        }
    }

    /// One argument of an attribute that a macro reads.
    fn setting(&mut self, attribute: &str, argument: &[Token]) {
        let Some(key) = self.key_of(argument) else {
            return match argument {
                [word]
                    if word.shape == Shape::Word
                        && !word.span.of(self.text).starts_with(char::is_uppercase)
                        && listed(
                            "serde arg command clap value structopt strum error",
                            attribute,
                        ) =>
                {
                    self.b.text(word.span, TextKind::Inert)
                }
                [word, group]
                    if word.shape == Shape::Word
                        && group.is_group(b'(')
                        && attribute == "serde" =>
                {
                    self.b.text(word.span, TextKind::Inert);
                    let inner = phrases(self.text, group.group().unwrap_or_default());
                    let owner = if word.is(self.text, "bound") {
                        "bound"
                    } else {
                        attribute
                    };
                    inner.iter().for_each(|one| self.setting(owner, one));
                }
                [message]
                    if message.string().is_some() && matches!(attribute, "error" | "display") => {}
                _ => self.words(argument, Role::Token),
            };
        };
        self.b.text(key.span, TextKind::Inert);
        let key = key.span.of(self.text);
        let Some(content) = argument[2].string() else {
            if listed("arg command clap value structopt", attribute) {
                self.phrase(&argument[2..]);
            } else {
                self.words(&argument[2..], Role::Token);
            }
            return;
        };
        let is_read = match key {
            _ if attribute == "serde" && listed(NAMES_VALUE, key) => {
                self.expression_in(content).is_some()
            }
            _ if attribute == "serde" && listed(NAMES_TYPE, key) => self.type_in(content).is_some(),
            _ => listed(NAMES_NOTHING, key) && attribute != "bound",
        };
        if !is_read {
            self.b.text(content, TextKind::Code);
        }
    }

    /// One segment of a path that is read from tokens or from text.
    pub(super) fn segment(
        &mut self,
        span: Span,
        prefix: Option<ExprId>,
        space: Space,
        role: Option<Role>,
    ) -> ExprId {
        let id = match (span.of(self.text), prefix) {
            ("super", Some(prefix)) => return self.custom(op::SUPER, &[prefix]),
            ("crate" | "$crate" | "self" | "super" | "Self", None) => {
                return self.path_head(span, Space::TYPE);
            }
            (_, Some(prefix)) => self.refer(span, RefKind::Member(prefix), space | PATH, role),
            (_, None) => self.refer(span, RefKind::Name, space, role),
        };
        let named = self.b.expr(Expr::Ref(id));
        self.b.instance(named, &[])
    }
}
