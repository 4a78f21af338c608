//! Declared dependencies that float, that the lock file contradicts, or that are retired.

use recut_index::project::Version;
use recut_index::{FileId, Sources};

use super::Signal;

/// The error says why a manifest couldn't be read.
pub fn signals(sources: &Sources, id: FileId, retired: &[String]) -> Result<Vec<Signal>, String> {
    let path = sources.path(id);
    let Some(read) = sources
        .languages()
        .manifest(path)
        .and_then(|it| it.dependencies)
    else {
        return Ok(Vec::new());
    };
    let lines: Vec<_> = sources
        .text(id)
        .trim_start_matches('\u{feff}')
        .lines()
        .collect();
    let mut signals = Vec::new();
    for dependency in read(sources, id)? {
        let (line, locked) = (dependency.line, &dependency.locked);
        let written = lines.get(line as usize - 1);
        let written = written.map_or(&*dependency.name, |it| it.trim().trim_end_matches(','));
        if retired.iter().any(|it| dependency.is_called(it)) {
            signals.push(Signal::new("eol_hint", path, line, written));
        }
        match &dependency.version {
            Version::Range => signals.push(Signal::new("version_range", path, line, written)),
            Version::Pinned(pin)
                if !locked.is_empty() && !locked.iter().any(|it| is_same_version(it, pin)) =>
            {
                let snippet = format!("{written} (lock: {})", locked.join(", "));
                signals.push(Signal::new("pin_drift", path, line, &snippet));
            }
            _ => {}
        }
    }
    Ok(signals)
}

/// `1.2` is `1.2.0`, and a build's label doesn't count.
fn is_same_version(one: &str, other: &str) -> bool {
    let core = |version: &str| {
        version
            .split('+')
            .next()
            .unwrap_or(version)
            .trim_end_matches(".0")
            .to_owned()
    };
    core(one) == core(other)
}
