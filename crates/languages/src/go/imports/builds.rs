//! Which builds a file is part of, by its name and its `//go:build` line.

use recut_index::{FileId, Program};

use crate::paths;

const SYSTEMS: &str = "aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd \
    openbsd plan9 solaris wasip1 windows zos";
const PROCESSORS: &str = "386 amd64 amd64p32 arm armbe arm64 arm64be loong64 mips mipsle mips64 \
    mips64le mips64p32 mips64p32le ppc ppc64 ppc64le riscv riscv64 s390 s390x sparc sparc64 wasm";

/// The conditions that a path puts on its file.
pub fn of_name(path: &str) -> Vec<&str> {
    let is_hidden = |part: &str| part.starts_with(['_', '.']) || part == "testdata";
    let mut all = Vec::from_iter(path.split('/').any(is_hidden).then_some("ignored"));
    let mut stem = paths::file_name(path).split('.').next().unwrap_or_default();
    for words in ["test", PROCESSORS, SYSTEMS] {
        let suffix = stem
            .rsplit_once('_')
            .filter(|(_, last)| words.split_ascii_whitespace().any(|it| it == *last));
        if let Some((rest, last)) = suffix {
            all.push(last);
            stem = rest;
        }
    }
    all
}

pub fn line(text: &str) -> Option<&str> {
    let header = text.lines().take_while(|it| !it.starts_with("package "));
    header
        .map(str::trim)
        .find(|it| it.starts_with("//go:build "))
}

/// Whether `file` is part of every build that `user` is.
pub fn is_built_with(program: &Program, file: FileId, user: FileId) -> bool {
    let conditions = |file| {
        let named = of_name(program.path(file)).into_iter();
        named.chain(line(&program.file(file).text))
    };
    conditions(file).all(|one| conditions(user).any(|it| it == one))
}

/// Says how the builds of two paths differ, if they do.
pub fn difference(from: &str, to: &str) -> Option<String> {
    let describe = |path| match of_name(path) {
        none if none.is_empty() => "every build".to_owned(),
        some if some.contains(&"ignored") => "no build".to_owned(),
        some => format!("`{}` builds", some.join(" ")),
    };
    let (old, new) = (describe(from), describe(to));
    (old != new).then(|| format!("by its name, {from} is in {old}, and {to} would be in {new}"))
}
