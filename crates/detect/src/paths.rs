//! Paths from the root, with `/`.

use recut_languages::paths::{extension, join};
pub use recut_languages::paths::{file_name, folder};

pub fn has_extension(path: &str, extensions: &[&str]) -> bool {
    extensions
        .iter()
        .any(|it| it.eq_ignore_ascii_case(extension(path)))
}

pub fn is_markdown(path: &str) -> bool {
    has_extension(path, &["md", "mdx", "markdown"])
}

pub fn is_doc(path: &str) -> bool {
    is_markdown(path) || has_extension(path, &["rst", "adoc"])
}

/// Where a link leads from a folder. `None` if it leaves the repository.
pub fn resolve(folder: &str, link: &str) -> Option<String> {
    let folder = if link.starts_with('/') { "" } else { folder };
    join(folder, link.trim_start_matches('/'))
}
