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

/// Whether a path is where tests conventionally are.
pub fn is_test_path(path: &str) -> bool {
    let (folders, file) = path.rsplit_once('/').unwrap_or(("", path));
    let is_word = |word: &str| matches!(word, "test" | "tests" | "spec" | "conftest" | "bats");
    let stem = file.split('.').next().unwrap_or(file);
    let parts: Vec<_> = folders.split('/').collect();
    // `test` deeper down is often a library for tests, except in a Maven layout.
    let is_test_folder = |(depth, folder): (usize, &&str)| match *folder {
        "test" | "spec" => depth == 0 || parts[depth - 1] == "src" || parts[0] == "packages",
        other => matches!(other, "tests" | "__tests__") || other.ends_with(".Tests"),
    };
    parts.iter().enumerate().any(is_test_folder)
        || file.split('.').skip(1).any(is_word)
        || matches!(stem, "tests" | "conftest")
        || stem.starts_with("test_")
        || file.ends_with(".t.sol")
        || ["_test", "-test", "-spec", "Test", "Tests"]
            .iter()
            .any(|end| stem.ends_with(end))
}
