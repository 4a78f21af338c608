//! Runs every `*.txtar` under `cases/` through the built binary. `cases/README.md` has the format.

mod case;
mod client;
mod fuzz;
mod judge;
mod table;
mod tree;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};

use case::Case;

fn main() -> ExitCode {
    // `scripts/test` sets this. Under it nothing is skipped, and a missing tool is a failure.
    let full = env::var_os("RECUT_FULL_SUITE").is_some_and(|value| value == "1");
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../cases");
    let mut files = Vec::new();
    find(&folder, &mut files);
    files.sort();
    assert!(!files.is_empty(), "{} holds no case", folder.display());

    let trial = |file: &PathBuf| {
        let name = file.strip_prefix(&folder).unwrap().with_extension("");
        let case = Case::read(file);
        let needs_tools = case.as_ref().is_ok_and(|case| case.header.server);
        let run = move || judge::judge(&case?, full).map_err(Failed::from);
        Trial::test(name.display().to_string(), run).with_ignored_flag(needs_tools && !full)
    };
    let mut trials: Vec<_> = files.iter().map(trial).collect();
    trials.extend(fuzz::trials(&files));
    let page = folder.join("../docs/languages.md");
    trials.push(Trial::test("language table", move || {
        table::is_current(&page, &files)
    }));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn find(folder: &Path, files: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).expect("the cases folder is readable") {
        let path = entry.unwrap().path();
        if path.is_dir() {
            find(&path, files);
        } else if path
            .extension()
            .is_some_and(|extension| extension == "txtar")
        {
            files.push(path);
        }
    }
}
