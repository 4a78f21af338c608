//! C#'s canary, and the branches of `#if` that need one of their own.

use recut_index::testing::{Canary, Condition, Testing};

use crate::pattern;

impl Testing for super::CSharp {
    fn canary(&self, canary: Canary) -> String {
        format!("#error {}", canary.name)
    }

    /// The canary goes first in the branch.
    fn conditions(&self, text: &str) -> Vec<Condition> {
        let directive = pattern!(r"(?m)^\x{feff}?[ \t]*#[ \t]*(if|elif|else|endif)\b.*\n?");
        let (mut open, mut found) = (Vec::new(), Vec::new());
        for line in directive.captures_iter(text) {
            let (word, line) = (&line[1], line.get_match());
            let closed = (word != "if").then(|| open.pop()).flatten();
            let closed = closed.filter(|&at| at < line.start());
            found.extend(closed.map(|at| Condition {
                span: (at..line.start()).into(),
                at,
                guard: String::new(),
            }));
            open.extend((word != "endif").then_some(line.end()));
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_branch_is_a_condition() {
        let text = "#if A\na\n  #if B\nb\n  #endif\n#else // not A\r\nc\n#endif";
        let all = crate::csharp::CSharp.conditions(text);
        let code = all.iter().map(|it| &text[it.at..it.span.end as usize]);
        assert_eq!(
            Vec::from_iter(code),
            ["b\n", "a\n  #if B\nb\n  #endif\n", "c\n"]
        );
    }
}
