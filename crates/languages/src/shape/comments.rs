//! Which comments a compiler, a bundler, a test runner or the program itself reads.

/// Derives that leave doc comments alone. Any other may turn them into help or error text.
const DEAF_DERIVES: &str = "Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd Serialize \
    Deserialize serde Error thiserror";

const SCRIPT_MARKS: &[&str] = &[
    "<reference",
    "<amd-",
    "@ts-",
    "@jsx",
    "@flow",
    "@internal",
    "@refresh",
    "@vite",
    "@jest-",
    "@ngInject",
    "__PURE__",
    "__NO_SIDE_EFFECTS__",
    "__INLINE__",
    "__NOINLINE__",
    "sourceMappingURL",
    "webpack",
    "#if",
    "#else",
    "#endif",
];

/// Reads one file's comments, in order.
pub struct Comments<'t> {
    language: &'t str,
    text: &'t str,
    /// The file has comments that a tool reads and that no mark tells from the rest.
    keeps_all: bool,
    /// The end of the last comment, if it belongs to a block that is read whole.
    open_block: Option<usize>,
}

impl<'t> Comments<'t> {
    pub fn new(language: &'t str, text: &'t str) -> Self {
        let keeps_all = match language {
            "go" => text.lines().any(|line| line.trim_end().ends_with("\"C\"")),
            "python" => text.contains("# /// "),
            "rust" => derives_from_docs(text),
            // A script that prints its own header as help.
            "shell" => text.lines().any(|line| {
                let reads = ["grep ", "sed ", "awk ", "head "];
                (line.contains("$0") || line.contains("BASH_SOURCE"))
                    && reads.iter().any(|command| line.contains(command))
            }),
            _ => false,
        };
        Self {
            language,
            text,
            keeps_all,
            open_block: None,
        }
    }

    /// What must stay of the comment in `range`, if anything.
    pub fn directive(&mut self, range: std::ops::Range<usize>) -> Option<&'t str> {
        let (before, comment) = (self.text.get(..range.start)?, self.text.get(range.clone())?);
        if comment.starts_with("#!") && before.trim_start_matches('\u{feff}').is_empty() {
            // A byte order mark before it, or a carriage return after it, spoils it.
            return Some(&self.text[..range.end]);
        }
        let follows = |end: usize| before.get(end..).is_some_and(|gap| gap.trim().is_empty());
        let in_block = self.open_block.take().is_some_and(follows);
        let starts = |marks: &[&str]| marks.iter().any(|mark| comment.starts_with(mark));
        let has = |marks: &[&str]| marks.iter().any(|mark| comment.contains(mark));
        let (is_read, block_goes_on) = match self.language {
            "go" => {
                let output = in_block || has(&["Output:", "output:"]);
                let word = comment.get(2..).and_then(|it| it.split_once(':'));
                let is_pragma = word.is_some_and(|(word, _)| {
                    word != "nolint" && word.bytes().all(|c| c.is_ascii_lowercase())
                });
                let marks = [
                    "//export ",
                    "//extern ",
                    "//line ",
                    "/*line ",
                    "// +",
                    "//+",
                ];
                (output || is_pragma || starts(&marks), output)
            }
            "rust" if starts(&["///", "//!"]) => {
                let is_fence = has(&["```", "~~~"]);
                let is_indented = comment[3..].starts_with("    ");
                (
                    self.keeps_all || in_block || is_fence || is_indented,
                    in_block != is_fence,
                )
            }
            "rust" => {
                self.open_block = in_block.then_some(range.end);
                let is_read = starts(&["/**", "/*!"]) && (self.keeps_all || has(&["```"]));
                return is_read.then_some(comment.trim_end());
            }
            "typescript" => (has(SCRIPT_MARKS), false),
            "python" => {
                let is_early = before.bytes().filter(|&c| c == b'\n').nth(1).is_none();
                let is_coding = is_early && has(&["coding:", "coding="]);
                (is_coding || has(&["cython:", "distutils:"]), false)
            }
            "shell" => {
                let block = in_block || has(&["BEGIN INIT INFO"]);
                let marks = ["#SBATCH", "#PBS", "#BSUB", "#$ ", "#compdef", "# bats "];
                (block || starts(&marks), block)
            }
            // The compiler decodes escapes before it finds the comments.
            "java" => (has(&["\\u"]), false),
            "sql" => {
                let rest = comment.get(2..).unwrap_or_default().trim_start();
                let first = rest.split_whitespace().next().unwrap_or_default();
                let words = ["changeset", "rollback", "liquibase", "up", "down"];
                let is_marked = first.starts_with(['+', '!', ':', '@']) || first.contains(':');
                let is_word = words.iter().any(|it| it.eq_ignore_ascii_case(first));
                (is_marked || is_word || has(&["{"]), false)
            }
            _ => (false, false),
        };
        self.open_block = block_goes_on.then_some(range.end);
        (is_read || self.keeps_all).then_some(comment.trim_end())
    }
}

fn derives_from_docs(text: &str) -> bool {
    let lists = text.split("derive(").skip(1);
    let mut words = lists
        .filter_map(|rest| Some(rest.split_once(')')?.0))
        .flat_map(|list| list.split(|c| !recut_index::is_word_char(c)));
    words.any(|word| !word.is_empty() && !crate::parsed::is_listed(DEAF_DERIVES, word))
        || text.contains("#[py")
}
