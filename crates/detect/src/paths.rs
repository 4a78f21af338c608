//! Paths from the root, with `/`.

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn has_extension(path: &str, extensions: &[&str]) -> bool {
    let own = file_name(path).rsplit_once('.');
    own.is_some_and(|(_, own)| extensions.iter().any(|it| it.eq_ignore_ascii_case(own)))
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
    let mut parts = Vec::new();
    for part in folder.split('/').chain(link.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
