//! The text that is parsed. The standard macros whose input is expressions are disguised as
//! expressions of the same length: `print!(…)` as a call, and `vec![…]` as a negated array.

use tree_sitter::{Node, Tree};

use crate::parsed::{Parsed, is_listed};
use crate::rust::tokens::{Token, lex};
use crate::syntax;

pub const PANICKING: &str = "panic unreachable unimplemented todo";
const FORMATTING: &str = "print println eprint eprintln format format_args write writeln assert \
    assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne";

pub fn parse(text: &str) -> Option<Tree> {
    // A macro of the file's own hides the standard one from its definition on.
    let own: Vec<_> = text
        .match_indices("macro_rules! ")
        .filter_map(|(at, head)| Some((at, text[at + head.len()..].split(' ').next()?)))
        .collect();
    let (mut view, mut disguises) = (text.as_bytes().to_vec(), Vec::new());
    let mut lists = vec![&lex(text, 0).0[..]]
        .into_iter()
        .map(<[Token]>::to_vec)
        .collect::<Vec<_>>();
    while let Some(tokens) = lists.pop() {
        for window in tokens.windows(3).filter(|window| window[1].is(text, "!")) {
            let (name, input) = (window[0].span.of(text), &window[2]);
            let (start, bang) = (window[0].span.start as usize, window[1].span.start as usize);
            let is_formatting = is_listed(FORMATTING, name) || is_listed(PANICKING, name);
            let is_list = name == "vec" && input.is_group(b'[') && !text[..start].ends_with(':');
            if !((is_formatting && input.is_group(b'(')) || is_list)
                || own
                    .iter()
                    .any(|&(at, defined)| defined == name && at < start)
            {
                continue;
            }
            view[bang] = b' ';
            disguises.push((start..bang + 1, input.span.end as usize));
            if is_list {
                view[start..start + 3].copy_from_slice(b"-  ");
            }
        }
        lists.extend(
            tokens
                .iter()
                .filter_map(Token::group)
                .map(<[Token]>::to_vec),
        );
    }
    let read = |view: &[u8]| {
        syntax::parse_leniently(crate::rust::grammar(), str::from_utf8(view).ok()?).ok()
    };
    let disguised = read(&view)?;
    if !disguised.root_node().has_error() {
        return Some(disguised);
    }
    // An input that isn't expressions after all goes back to being tokens.
    for (name, end) in disguises {
        let around = disguised
            .root_node()
            .descendant_for_byte_range(name.start, end);
        if around.is_none_or(|node| node.has_error() || node.end_byte() != end) {
            view[name.clone()].copy_from_slice(&text.as_bytes()[name]);
        }
    }
    read(&view)
}

/// The name of the macro that a call stands for, if it stands for one.
pub fn macro_name<'a>(at: &Parsed<'a>, call: Node) -> Option<&'a str> {
    let callee = call.child_by_field_name("function")?;
    // The `!` is blanked out of the tree, and follows the name or a comment.
    let before = std::iter::successors(Some(callee), Node::next_sibling);
    let mut before = before.take_while(|it| it.kind() != "arguments");
    let is_macro = before.any(|it| at.text[it.end_byte()..].trim_start().starts_with('!'));
    at.source(callee).rsplit("::").next().filter(|_| is_macro)
}

pub fn is_vector(at: &Parsed, node: Node) -> bool {
    node.kind() == "unary_expression" && at.source(node).starts_with("vec")
}
