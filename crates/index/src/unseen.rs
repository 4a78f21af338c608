//! Files that belong to the repository, but that recut doesn't list and so can't edit. Each cause
//! is one unknown, and only where such a file may matter.

use recut_model::Span;

use crate::{FileId, Language, Program, Risk, word_offsets};

/// What unseen files are searched for.
pub struct Sought<'a> {
    /// Ignored files count only if they are in it.
    pub language: Option<&'static dyn Language>,
    /// A file that holds none of them doesn't matter.
    pub words: &'a [String],
    /// A file at or under one of these matters, whatever it holds.
    pub paths: &'a [&'a str],
    /// How it matters, after "may": "use `total`".
    pub risk: &'a str,
    /// Whether code in another repository, such as a submodule, could depend on it.
    pub is_public: bool,
    /// Where a file with this path and text depends on it.
    pub place: &'a dyn Fn(&str, &str) -> Option<Span>,
    /// Where to report, if there is no room for another file.
    pub home: FileId,
}

impl Program<'_> {
    /// The unseen files that may take `name` from the module of `home`.
    pub fn unseen_importers(&self, home: FileId, name: &str) -> Vec<Risk> {
        let language = self.language(home);
        let module = language.module_word(self.path(home));
        let place = |path: &str, text: &str| {
            let at = word_offsets(text, name)
                .next()
                .filter(|_| language.claims(path))?;
            word_offsets(text, &module)
                .next()
                .map(|_| Span::at(at as u32))
        };
        self.unseen(&Sought {
            language: Some(language),
            words: &[name.to_owned()],
            paths: &[],
            risk: &format!("use `{name}`"),
            is_public: false,
            place: &place,
            home,
        })
    }

    pub fn unseen(&self, sought: &Sought) -> Vec<Risk> {
        let (sources, checkout) = (self.sources, self.sources.checkout());
        let mut found = Vec::new();
        let mut report = |kind, files: &[(String, Option<String>)], why: &str| {
            let mut placed = files.iter().filter_map(|(path, text)| match text {
                Some(text) => Some((path, text.as_str(), (sought.place)(path, text)?)),
                None => Some((path, "", Span::default())),
            });
            let Some((path, text, span)) = placed.next() else {
                return;
            };
            let others = match placed.count() {
                0 => String::new(),
                count => format!(" and {count} more"),
            };
            let place = sources.unseen_file(path, text).map(|file| (file, span));
            let (file, span) = place.unwrap_or((sought.home, Span::default()));
            let reason = format!("{path}{others} may {}, but {why}", sought.risk);
            found.push(Risk::new(file, span, kind, reason));
        };
        if let Some(language) = sought.language {
            let why = "recut doesn't edit what git ignores";
            let ignored = self.memo(language.id(), || sources.ignored_sources(language));
            report("ignored_file", &ignored.unwrap_or_default(), why);
        }
        if let Some(absent) = &checkout.absent {
            let mut sparse = absent.outside_checkout(sought.words, sought.paths);
            sparse.retain(|(path, _)| sources.find(path).is_none());
            let why =
                "the sparse checkout leaves that out; widen it with `git sparse-checkout add`";
            report("sparse_checkout", &sparse, why);
            let submodules = absent.submodules().iter().filter(|_| sought.is_public);
            let empty = submodules.filter(|it| checkout.is_empty_folder(it));
            let why = "the submodule isn't checked out; run `git submodule update --init`";
            report(
                "submodule",
                &empty.map(|it| (it.clone(), None)).collect::<Vec<_>>(),
                why,
            );
            if let Some(complaint) = absent.refusal() {
                let file = sources.unseen_file(".git", "").unwrap_or(sought.home);
                let reason = format!(
                    "files that only git knows of may {}, and git refuses this repository: {complaint}",
                    sought.risk
                );
                found.push(Risk::new(file, Span::default(), "git_refused", reason));
            }
        }
        found
    }
}
