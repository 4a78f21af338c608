//! The ways in which text may spell a path or a module's name.

use recut_index::facts::Call;
use recut_index::{Program, Sources, is_word_char, paths, word_offsets};
use recut_model::Span;

use super::line_around;

/// What an alias starts with: `@/a`, `$lib/a`, `~/a`, `#a`.
const SIGILS: [char; 4] = ['@', '$', '~', '#'];

/// What stands before a path that is put together from parts.
const JOINERS: [&str; 8] = [
    "oin(", "oinpath(", "resolve(", "Path(", "Path::", " / ", " + ", "dir",
];

fn ends_with_parts(path: &str, tail: &str) -> bool {
    !tail.is_empty()
        && (path.strip_suffix(tail)).is_some_and(|it| it.is_empty() || it.ends_with('/'))
}

/// The path that is written around a word.
fn token_at(text: &str, word: Span) -> Span {
    let is_part = |c| is_word_char(c) || matches!(c, '/' | '.' | '-');
    let (before, after) = (&text[..word.start as usize], &text[word.end as usize..]);
    let rest = &after[..after.len() - after.trim_start_matches(is_part).len()];
    (before.trim_end_matches(is_part).len()..word.end as usize + rest.trim_end_matches('.').len())
        .into()
}

/// A file or a folder, at the place that it leaves.
pub struct OldPath<'a> {
    program: &'a Program<'a>,
    sources: &'a Sources,
    path: &'a str,
    is_folder: bool,
    /// No other file has its name.
    is_unique: bool,
}

impl<'a> OldPath<'a> {
    pub fn new(program: &'a Program<'a>, path: &'a str) -> Self {
        let sources = program.sources;
        let names = sources.ids().map(|it| paths::file_name(sources.path(it)));
        Self {
            program,
            sources,
            path,
            is_folder: sources.find(path).is_none(),
            is_unique: names.filter(|it| *it == paths::file_name(path)).count() == 1,
        }
    }

    /// A path without what a specifier may leave out.
    fn bare<'p>(&self, path: &'p str) -> &'p str {
        let bare = paths::without_extension(path);
        let bare = bare.strip_suffix(".d").unwrap_or(bare);
        let is_index =
            (self.sources.languages()).lists(|it| it.index_stems, paths::file_name(bare));
        if is_index && bare.contains('/') {
            paths::folder(bare)
        } else {
            bare
        }
    }

    /// Every spelling of it holds one of these.
    pub fn words(&self) -> Vec<String> {
        let mut words = match self.is_folder {
            true => vec![self.path],
            false => vec![paths::without_extension(self.path), self.bare(self.path)],
        };
        words.dedup();
        words
            .into_iter()
            .map(|it| paths::file_name(it).to_owned())
            .collect()
    }

    /// The paths in a text that have one of its words.
    pub fn tokens_in(&self, text: &str) -> Vec<Span> {
        let mut spans = Vec::new();
        for word in self.words() {
            let hits = word_offsets(text, &word).map(|at| Span::from(at..at + word.len()));
            spans.extend(hits.map(|hit| token_at(text, hit)));
        }
        spans.sort();
        spans.dedup();
        spans
    }

    /// Where the text of the file at `holder` may spell it.
    pub fn spellings_in(&self, holder: &str, text: &str) -> Vec<Span> {
        let mut spans = self.tokens_in(text);
        spans.retain(|&span| {
            self.is_spelled(holder, span.of(text), &self.lead_in(holder, text, span))
        });
        spans
    }

    /// What comes before a token: on its line, or in the call that it is given to if that is more.
    pub fn lead_in(&self, holder: &str, text: &str, token: Span) -> String {
        let line = line_around(text, token.start as usize).0;
        let in_call = self.sources.find(holder).and_then(|file| {
            let is_given = |it: &&Call| {
                it.args
                    .iter()
                    .any(|it| it.span.covers(token) && it.span.start + 2 >= token.start)
            };
            let call = self.program.facts(file).calls.iter().find(is_given)?;
            let before = Span::new(call.span.start, token.start);
            (before.len() as usize > line.len()).then(|| self.program.compact(file, before))
        });
        in_call.unwrap_or(line.to_owned())
    }

    fn is_at(&self, full: &str, token: &str) -> bool {
        match self.is_folder {
            true => paths::is_within(full, self.path),
            false => {
                let may_be_short = token.contains('/') && self.sources.find(full).is_none();
                full == self.path
                    || (may_be_short && [full, self.bare(full)].contains(&self.bare(self.path)))
            }
        }
    }

    /// `before` is the token's [lead-in](Self::lead_in).
    pub fn is_spelled(&self, holder: &str, token: &str, before: &str) -> bool {
        let moves_along = self.is_folder && paths::is_within(holder, self.path);
        let [near, from_root] =
            [paths::folder(holder), ""].map(|it| paths::join(it, token.trim_start_matches('/')));
        let is_joined = JOINERS.iter().any(|it| before.contains(it));
        let is_code = self
            .sources
            .find(holder)
            .is_some_and(|it| self.sources.language(it).is_some());
        let is_mere_word = !token.contains(['/', '.']) && !is_joined;
        let is_at = |full: &Option<String>| full.as_ref().is_some_and(|it| self.is_at(it, token));
        if is_at(&near) && moves_along {
            return false;
        }
        if is_at(&near) || (is_at(&from_root) && !token.starts_with("..")) {
            return !(self.is_folder && is_code && is_mere_word);
        }
        let is_file = |full: &Option<String>| {
            full.as_ref()
                .is_some_and(|it| self.sources.find(it).is_some())
        };
        if is_file(&near) || is_file(&from_root) {
            return false;
        }
        let name = paths::file_name(token);
        let is_built = (self.sources.languages())
            .lists(|it| it.project.export_maps, paths::file_name(holder))
            && token.contains('/');
        let is_named = (name == paths::file_name(self.path) && name.contains('.'))
            || (is_built
                && paths::file_name(self.bare(token)) == paths::file_name(self.bare(self.path)));
        if is_named && (self.is_unique || (is_joined && name == token)) {
            return true;
        }
        // The last two of the parts that are joined.
        let earlier = before.trim_end_matches(['"', '\'', ',', '/', ' ']);
        let parent = paths::file_name(paths::folder(self.path));
        if is_joined
            && !parent.is_empty()
            && earlier.ends_with(parent)
            && self.ends_with(&format!("{parent}/{token}"), true)
        {
            return true;
        }
        let is_aliased = before.ends_with(SIGILS);
        let tail = token.trim_start_matches('/');
        let past_alias = token.split_once('/').filter(|_| is_aliased).map(|it| it.1);
        let mut tails = [tail].into_iter().chain(past_alias);
        !token.starts_with('.')
            && tails.any(|it| self.ends_with(it, is_aliased || (is_joined && self.is_folder)))
    }

    /// Whether a path from an unknown folder may lead here. A lone name needs `is_surely_a_path`.
    pub fn ends_with(&self, tail: &str, is_surely_a_path: bool) -> bool {
        let tail = tail.trim_end_matches('/');
        if !self.is_folder {
            let mut forms = [tail, self.bare(tail)]
                .into_iter()
                .filter(|it| is_surely_a_path || it.contains('/'));
            return (ends_with_parts(self.path, tail) && tail.contains('/'))
                || forms.any(|it| ends_with_parts(self.bare(self.path), it));
        }
        let ends = tail.match_indices('/').map(|it| it.0).chain([tail.len()]);
        ends.map(|at| tail.split_at(at)).any(|(head, rest)| {
            let inner = format!("{}{rest}", self.path);
            let mut files = self
                .sources
                .under(self.path)
                .map(|it| self.sources.path(it));
            ends_with_parts(self.path, head)
                && match rest.is_empty() {
                    true => is_surely_a_path || head.contains('/'),
                    false => files.any(|it| {
                        paths::is_within(it, &inner) || self.bare(it) == self.bare(&inner)
                    }),
                }
        })
    }
}

/// Where text that isn't parsed may name a module, or something in it.
pub fn module_spellings(name: &str, text: &str) -> Vec<Span> {
    let span = |at: usize, word: &str| Span::from(at..at + word.len());
    let is_named = |&at: &usize| {
        let (before, line) = line_around(text, at);
        let after = line.get(name.len()..).unwrap_or_default();
        let is_whole = !before.ends_with(['.', '/', '-']) && !after.starts_with('-');
        let is_entry_point = after
            .strip_prefix(':')
            .is_some_and(|it| it.starts_with(char::is_alphabetic));
        let is_listed =
            before.contains("import ") && before.ends_with(", ") && !before.contains("from ");
        let is_imported = match before.strip_suffix("import ") {
            Some(start) => !start.contains("from ") && !after.starts_with(" from"),
            None => is_listed || (before.ends_with("from ") && after.contains(" import")),
        };
        let is_run = ["-m ", ":: ", "::: "].iter().any(|it| before.ends_with(it));
        is_whole && (name.contains(['.', '/']) || is_entry_point || is_imported || is_run)
    };
    let mut spans: Vec<_> = word_offsets(text, name)
        .filter(is_named)
        .map(|at| span(at, name))
        .collect();
    if let Some((package, last)) = name.rsplit_once('.') {
        let statement = format!("from {package} import ");
        let taken = word_offsets(text, last).filter(|&at| {
            let before = line_around(text, at).0;
            before.contains(&statement)
                || before.starts_with("from . import ")
                || before == "from ."
        });
        spans.extend(taken.map(|at| span(at, last)));
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_word_names_a_module_only_where_one_is_expected() {
        for text in [
            "from stats import mean",
            "import os, stats",
            "python -m stats",
            "run = stats:main",
        ] {
            assert_eq!(module_spellings("stats", text).len(), 1, "{text}");
        }
        for text in [
            "stats: true",
            "from scipy import stats",
            "import stats from 'x'",
            "far from stats",
        ] {
            assert_eq!(module_spellings("stats", text), [], "{text}");
        }
    }

    #[test]
    fn a_dotted_name_counts_whole_or_split_by_an_import() {
        let count = |text| module_spellings("shop.caps", text).len();
        assert_eq!(
            ["shop.caps.label", "from shop import a, caps"].map(count),
            [1, 1]
        );
        assert_eq!(
            ["other.shop.caps", "shop.capsule", "from cafe import caps"].map(count),
            [0, 0, 0]
        );
    }
}
