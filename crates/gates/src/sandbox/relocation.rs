//! Makes the paths in a variable or a file lead into the copy. Otherwise an editable
//! install would load the user's own code, and a `DATABASE_URL` would open the user's own file.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::layout::Layout;

#[derive(Clone, Default)]
pub struct Relocation {
    /// Each original, with its copy.
    moves: Vec<(String, String)>,
    /// What has no copy.
    left_out: Vec<PathBuf>,
}

impl Relocation {
    pub fn of(layout: &Layout) -> Self {
        let moves = layout.roots.iter().map(|it| (it, layout.in_copy(it)));
        let mut relocation = Self {
            moves: Vec::new(),
            left_out: layout.left_out.clone(),
        };
        moves.for_each(|(from, to)| relocation.add(from, &to));
        relocation
    }

    pub fn add(&mut self, from: &Path, to: &Path) {
        let moved = from.to_str().zip(to.to_str());
        (self.moves).extend(moved.map(|(from, to)| (from.to_owned(), to.to_owned())));
    }

    pub fn apply(&self, text: &str) -> String {
        let (mut moved, mut done) = (String::new(), 0);
        for (at, _) in text.match_indices('/') {
            if at < done || text[..at].ends_with(is_name_char) {
                continue;
            }
            let rest = &text[at..];
            if let Some((from, to)) = self.moves.iter().find(|it| self.leads_into(rest, &it.0)) {
                moved.extend([&text[done..at], to]);
                done = at + from.len();
            }
        }
        moved + &text[done..]
    }

    /// The same for a tracked file, which hardly ever holds such a path.
    pub fn in_source<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let roots = || self.moves.iter().map(|it| &it.0).filter(|it| is_deep(it));
        match str::from_utf8(bytes) {
            Ok(text) if roots().any(|it| text.contains(it)) => self.apply(text).into_bytes().into(),
            _ => bytes.into(),
        }
    }

    /// Whether `text` starts with a path in `root` that has a copy.
    fn leads_into(&self, text: &str, root: &str) -> bool {
        let Some(rest) = text.strip_prefix(root) else {
            return false;
        };
        let inner = rest.trim_start_matches(|it| it == '/' || is_name_char(it));
        let path = Path::new(&text[..text.len() - inner.len()]);
        let is_path = is_deep(root) || path.exists();
        !rest.starts_with(is_name_char)
            && is_path
            && !self.left_out.iter().any(|it| path.starts_with(it))
    }
}

/// Under a root such as `/app`, most texts that look like paths are routes.
fn is_deep(root: &str) -> bool {
    root.matches('/').count() > 1
}

fn is_name_char(character: char) -> bool {
    character.is_alphanumeric() || "._-@+~".contains(character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paths_into_a_root_move() {
        let mut relocation = Relocation::default();
        relocation.add("/home/a b/shop".as_ref(), "/copy".as_ref());
        relocation.left_out.push("/home/a b/shop/data".into());
        for (text, moved) in [
            ("/home/a b/shop", "/copy"),
            (
                "/bin:/home/a b/shop/bin:/home/a b/shop",
                "/bin:/copy/bin:/copy",
            ),
            ("sqlite:////home/a b/shop/db", "sqlite:////copy/db"),
            (
                "/home/a b/shop2 /old/home/a b/shop",
                "/home/a b/shop2 /old/home/a b/shop",
            ),
            ("/home/a b/shop/data/x", "/home/a b/shop/data/x"),
        ] {
            assert_eq!(relocation.apply(text), moved);
        }
    }
}
