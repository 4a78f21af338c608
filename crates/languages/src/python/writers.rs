//! An untyped variable or member is also whatever other code makes it: a subclass, or an
//! assignment in another file. This finds those files without lowering the rest.

use recut_index::{FileId, Program};

use super::Python;

/// The name that a line defines, assigns or fills, unless it is plainly a local's.
fn written_by(line: &str) -> Option<&str> {
    let code = line.trim_ascii_start();
    let defined = code
        .strip_prefix("def ")
        .or(code.strip_prefix("async def "));
    let rest = defined.unwrap_or(code);
    let is_path = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | 128..);
    let (path, after) = rest.split_at(rest.bytes().take_while(is_path).count());
    let (owner, name) = path.rsplit_once('.').unwrap_or(("", path));
    let is_shared = !owner.is_empty() || line.len() - code.len() <= 4;
    match after.as_bytes() {
        _ if defined.is_some() => Some(name),
        [b' ', b'=', ..] | [b' ', b'+', b'=', ..] | [b':', b' ', ..] if is_shared => Some(name),
        [b'[', ..] if after.contains("] = ") => Some(name),
        [b'(', ..]
            if matches!(
                name,
                "append" | "add" | "extend" | "insert" | "setdefault" | "update"
            ) =>
        {
            owner.rsplit('.').next()
        }
        _ => None,
    }
}

/// `home`, and the other files that seem to write to something called `name`.
pub fn files_writing(program: &Program, home: FileId, name: &str) -> Vec<FileId> {
    let others = program.files_listing(&Python, name, &(), |text, ()| {
        text.lines().filter_map(written_by).collect()
    });
    let others = others.into_iter();
    let files: Vec<_> = others.filter(|&file| file != home).chain([home]).collect();
    program.sources.preload(&files);
    files
}
