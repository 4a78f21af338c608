//! Runs every `*.txtar` under `cases/`. `cases/README.md` has the format.

/// Fails the enclosing check with a message.
macro_rules! require {
    ($holds:expr, $($problem:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($problem)+));
        }
    };
}

mod case;
mod client;
mod fuzz;
mod judge;
mod noise;
mod outcome;
mod table;
mod tree;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::{env, fs, thread};

use libtest_mimic::{Arguments, Failed, Trial};

use case::{Case, Expect};
use outcome::Outcome;

fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| value == "1")
}

fn main() -> ExitCode {
    // SAFETY: no other thread has started.
    #[allow(unsafe_code)]
    unsafe {
        env::set_var("RECUT_SERVERS", "off");
    }
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../cases");
    let mut files = Vec::new();
    find(&folder, &mut files);
    files.sort();
    assert!(!files.is_empty(), "{} holds no case", folder.display());

    let (mut trials, mut cases) = (Vec::new(), Vec::new());
    for file in &files {
        let name = file.strip_prefix(&folder).unwrap().with_extension("");
        let name = name.display().to_string();
        match Case::read(&name, file) {
            Ok(case) => cases.push(Arc::new(case)),
            Err(flaw) => trials.push(Trial::test(name, || Err(flaw.into()))),
        }
    }
    let is_case = |name: &&String| {
        cases
            .iter()
            .any(|it| it.name == **name && it.request().is_some())
    };
    for name in noise::KNOWN_FAULTS.iter().filter(|it| !is_case(it)) {
        let fail = || Err("cases/noise-faults.txt lists it, but it gets no noise".into());
        trials.push(Trial::test(format!("noise/{name}"), fail));
    }
    let mut sampled = HashSet::new();
    for case in &cases {
        let kind = (&case.header.tool, case.header.expect);
        let is_sample = case.request().is_some() && sampled.insert(kind);
        trials.extend(trials_of(case, is_sample));
    }
    trials.extend(fuzz::trials(&cases));
    let page = folder.join("../docs/languages.md");
    trials.push(Trial::test("language table", move || {
        table::is_current(&page, &files)
    }));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// A sample is run end to end as well as in process.
fn trials_of(case: &Arc<Case>, is_sample: bool) -> Vec<Trial> {
    // `scripts/test` sets this. Under it nothing is skipped, and a missing tool is a failure.
    let lacks_tools = !is_set("RECUT_FULL_SUITE");
    let header = &case.header;
    let mut all =
        vec![trial("plan", case, planned).with_ignored_flag(header.server && lacks_tools)];
    if is_sample {
        let check = |case: &Case| judge::judge(case, &outcome::end_to_end(case)?);
        all.push(trial("end-to-end", case, check));
    }
    if case.request().is_some() {
        all.push(trial("noise", case, noise::check));
    }
    if case.with("naive").is_some() {
        let check = |case: &Case| judge::doubt(case, &case.with("naive").unwrap());
        all.push(trial("naive", case, check));
    }
    // For a trap, `run` tests the case and not recut, and compilers are slow.
    let has_trap = case.with("naive").is_some() && is_set("RECUT_CHECK_TRAPS");
    if header.run.is_some() && (header.expect == Expect::Apply || has_trap) {
        all.push(trial("run", case, behaves).with_ignored_flag(lacks_tools));
    }
    all
}

/// The test `kind/case`, on a stack as deep as the binary's.
fn trial(kind: &str, case: &Arc<Case>, check: fn(&Case) -> Result<(), String>) -> Trial {
    let case = case.clone();
    Trial::test(format!("{kind}/{}", case.name), move || {
        let worker = thread::Builder::new().stack_size(recut_index::STACK_BYTES);
        let about = case.header.about.clone();
        let checked = worker.spawn(move || check(&case))?.join();
        let checked = checked.unwrap_or(Err("it panicked".into()));
        checked.map_err(|problem| Failed::from(format!("{about}\n{problem}")))
    })
}

fn outcome_of(case: &Case) -> Result<Outcome, String> {
    match case.request() {
        Some(request) => Ok(outcome::in_process(&case.input(), &request)),
        None => outcome::end_to_end(case),
    }
}

fn planned(case: &Case) -> Result<(), String> {
    let outcome = outcome_of(case)?;
    let judged = judge::judge(case, &outcome);
    let is_updatable = case.header.expect == Expect::Apply && case.is_exact();
    if judged.is_err() && is_updatable && is_set("RECUT_UPDATE_CASES") {
        return (case.update(judge::applied(&outcome)?)).map_err(|error| error.to_string());
    }
    judged
}

/// The result prints what the input did, and the careless result doesn't.
fn behaves(case: &Case) -> Result<(), String> {
    let command = case.header.run.as_deref().unwrap();
    if case.header.expect == Expect::Apply {
        return judge::behaves_alike(case, command, judge::applied(&outcome_of(case)?)?)?;
    }
    let alike = judge::behaves_alike(case, command, &case.with("naive").unwrap())?;
    require!(
        alike.is_err(),
        "naive/ behaves the same, so the case has no trap"
    );
    Ok(())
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
