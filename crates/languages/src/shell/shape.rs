//! What counts in a file besides its formatting.

use crate::shape::{Class, Comment, Rules, Shape, Shapes, of_tree};

pub const SHAPES: Shapes = Shapes {
    read,
    statements: "*statement test_command",
    ..Shapes::DEFAULT
};

/// Nodes whose children may stand any distance apart.
const LAYOUT: &str = "program compound_statement do_group if_statement elif_clause \
    else_clause while_statement for_statement list pipeline function_definition case_statement \
    case_item subshell redirected_statement file_redirect";

const RULES: Rules = Rules {
    separated: "program compound_statement do_group if_statement el*_clause while_statement \
        for_statement list pipeline function_definition subshell redirected_statement file_redirect",
    texts: "expansion",
    spaced_except: Some(LAYOUT),
    drops_comma: |_, _, _| false,
    class: |node, parent, _| match node.kind() {
        "function_definition" if parent.kind() == "program" => Some(Class::Defined),
        kind => (kind == "command").then_some(Class::Call),
    },
    ..Rules::DEFAULT
};

fn read(path: &str, text: &str) -> Option<Shape> {
    let tree = super::lower::grammar::parse(path, text).ok()?;
    // A script may print its own header as help.
    let reads_itself = text.lines().any(|line| {
        let reads = ["grep ", "sed ", "awk ", "head "];
        (line.contains("$0") || line.contains("BASH_SOURCE"))
            && reads.iter().any(|command| line.contains(command))
    });
    Some(of_tree(&tree, text, &RULES, &|it| {
        is_read(it) || reads_itself
    }))
}

fn is_read(comment: &mut Comment) -> bool {
    comment.in_block |= comment.has(&["BEGIN INIT INFO"]);
    comment.in_block || comment.starts(&["#SBATCH", "#PBS", "#BSUB", "#$ ", "#compdef", "# bats "])
}
