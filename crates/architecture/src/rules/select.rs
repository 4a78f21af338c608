//! Which files a pattern, a layer or one side of a rule stands for.

use std::rc::Rc;

use globset::{GlobBuilder, GlobMatcher};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// A file, a folder with all that is in it, or a glob of either.
#[derive(Clone)]
pub struct Pattern {
    pub written: String,
    path: String,
    glob: Option<GlobMatcher>,
}

pub fn glob(pattern: &str, is_path: bool) -> Result<GlobMatcher, String> {
    let built = GlobBuilder::new(pattern).literal_separator(is_path).build();
    let mistake = |error: globset::Error| format!("`{pattern}` is not a pattern: {}", error.kind());
    Ok(built.map_err(mistake)?.compile_matcher())
}

impl Pattern {
    pub fn new(written: &str) -> Result<Self, String> {
        let parts = written.split(['/', '\\']);
        let parts: Vec<_> = parts.filter(|part| !matches!(*part, "" | ".")).collect();
        if written.is_empty() || parts.contains(&"..") {
            return Err(format!("`{written}` is not a path inside the repository"));
        }
        let path = parts.join("/");
        // As in .gitignore, a glob with no slash matches at any depth.
        let anchored = match written.contains(['/', '\\']) {
            true => path.clone(),
            false => format!("**/{path}"),
        };
        let glob = path.contains(WILDCARDS).then(|| glob(&anchored, true));
        Ok(Self {
            written: written.to_owned(),
            glob: glob.transpose()?,
            path,
        })
    }

    /// Whether a word that names no layer was meant as a path.
    pub fn is_spelled(word: &str) -> bool {
        word.contains(WILDCARDS) || word.contains(['/', '\\', '.'])
    }

    pub fn matches(&self, file: &str) -> bool {
        let folders = file.match_indices('/').map(|(end, _)| &file[..end]);
        // `app/[id]` is a folder in some frameworks, so even a glob is tried as it is written.
        let is_it = |path: &str| {
            path == self.path || self.glob.as_ref().is_some_and(|glob| glob.is_match(path))
        };
        self.path.is_empty() || folders.chain([file]).any(is_it)
    }

    fn precision(&self) -> usize {
        self.path.replace(WILDCARDS, "").len()
    }
}

/// The layers of one rule file, which share no source file.
#[derive(Default)]
pub struct Layers(pub Vec<(String, Vec<Pattern>)>);

impl Layers {
    /// The layer whose pattern spells out the most of the file's path.
    pub fn of(&self, file: &str) -> Option<&str> {
        let matches = self.0.iter().flat_map(|(name, patterns)| {
            let matching = patterns.iter().filter(|pattern| pattern.matches(file));
            matching.map(move |pattern| (pattern.precision(), name.as_str()))
        });
        matches.max().map(|(_, name)| name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(own, _)| own == name)
    }
}

/// A set of files with a name.
#[derive(Clone)]
pub enum Group {
    Layer(String, Rc<Layers>),
    Paths(Pattern),
}

impl Group {
    pub fn name(&self) -> &str {
        match self {
            Self::Layer(name, _) => name,
            Self::Paths(pattern) => &pattern.written,
        }
    }

    pub fn holds(&self, file: &str) -> bool {
        match self {
            Self::Layer(name, layers) => layers.of(file) == Some(name),
            Self::Paths(pattern) => pattern.matches(file),
        }
    }
}

#[derive(Clone, Default)]
pub struct Side(pub Vec<Group>);

impl Side {
    pub fn group_of(&self, file: &str) -> Option<&Group> {
        self.0.iter().find(|group| group.holds(file))
    }

    /// With no group it sets no limit.
    pub fn admits(&self, file: &str) -> bool {
        self.0.is_empty() || self.group_of(file).is_some()
    }

    pub fn names(&self) -> String {
        let names: Vec<_> = self.0.iter().map(Group::name).collect();
        names.join(", ")
    }
}
