//! Language servers, from outside. This binary is also the scripted server that most tests use.

mod fake;
mod project;
mod real;
mod scripted;
mod setup;

use std::env;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

/// Lists a module's tests by name.
#[macro_export]
macro_rules! tests {
    ($($test:ident),+ $(,)?) => {
        pub const TESTS: &[(&str, fn())] = &[$((concat!(module_path!(), "::", stringify!($test)), $test)),+];
    };
}

fn main() -> ExitCode {
    let words: Vec<_> = env::args().skip(1).collect();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--serve", folder] => return fake::serve(folder.as_ref()),
        ["--ask-and-wait", root] => scripted::ask_and_wait(root.as_ref()),
        _ => {}
    }
    // `scripts/test` sets this. Under it nothing is skipped, and a missing server is a failure.
    let full = env::var_os("RECUT_FULL_SUITE").is_some_and(|value| value == "1");
    let trial = |&(name, test): &(&str, fn())| {
        Trial::test(name.trim_start_matches("servers::"), move || {
            test();
            Ok(())
        })
    };
    let plain = scripted::TESTS.iter().chain(setup::TESTS).map(trial);
    let real = real::TESTS
        .iter()
        .map(|test| trial(test).with_ignored_flag(!full));
    libtest_mimic::run(&Arguments::from_args(), plain.chain(real).collect()).exit_code()
}
