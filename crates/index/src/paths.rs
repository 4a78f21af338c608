//! Paths as the index spells them: relative to the root, with `/`, and "" for the root itself.

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Without the dot, or "" if there is none.
pub fn extension(path: &str) -> &str {
    file_name(path)
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension)
}

/// The folders that hold `path`, innermost first, ending with the root.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder(path)), |at| {
        (!at.is_empty()).then(|| folder(at))
    })
}

/// `relative` from `folder`, without `.` and `..`. `None` if it leaves the repository.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    (!relative.starts_with('/')).then(|| parts.join("/"))
}

/// The way from a folder to a path, with `..` where it must go up. Empty if they are the same.
pub fn relative(from: &str, to: &str) -> String {
    let parts = |path| str::split(path, '/').filter(|part| !part.is_empty());
    let shared = parts(from)
        .zip(parts(to))
        .take_while(|(a, b)| a == b)
        .count();
    let up = parts(from).skip(shared).map(|_| "..");
    up.chain(parts(to).skip(shared))
        .collect::<Vec<_>>()
        .join("/")
}

/// A name that only starts with a dot has no extension.
pub fn without_extension(path: &str) -> &str {
    let stem = file_name(path)
        .rsplit_once('.')
        .filter(|it| !it.0.is_empty());
    stem.map_or(path, |(_, extension)| {
        &path[..path.len() - extension.len() - 1]
    })
}

/// Whether `path` is `outer`, or is at any depth under it.
pub fn is_within(path: &str, outer: &str) -> bool {
    let rest = path.strip_prefix(outer);
    outer.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
