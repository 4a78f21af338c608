//! Seeded mutation fuzzing, with the cases as its corpus. `cases/README.md` says how to run it longer.

mod calls;
mod documents;
mod lowering;
mod mutate;

use std::env;

use std::sync::Arc;

use fastrand::Rng;
use libtest_mimic::{Failed, Trial};
use serde_json::Value;

use crate::case::Case;
use crate::client::Client;

type Round = fn(&mut Rng, &[Arc<Case>]) -> Result<(), String>;

/// Each with the rounds that it gets by default.
const TARGETS: [(&str, Round, u64); 5] = [
    ("lowering", lowering::round, 1_000),
    ("calls", calls::round, 15),
    ("rule-files", documents::rule_files, 3),
    ("plans", documents::plans, 3),
    ("stored-state", documents::stored_state, 10),
];

pub fn setting(name: &str) -> Option<u64> {
    Some(env::var(name).ok()?.parse().expect("a whole number"))
}

pub fn trials(cases: &[Arc<Case>]) -> Vec<Trial> {
    let trial = |(name, round, rounds): (&str, Round, u64)| {
        let corpus = cases.to_vec();
        let first = setting("RECUT_FUZZ_SEED").unwrap_or(0);
        let seeds = first..first + setting("RECUT_FUZZ_ROUNDS").unwrap_or(rounds);
        Trial::test(format!("fuzz/{name}"), move || {
            let failures = seeds.filter_map(|seed| {
                let problem = round(&mut Rng::with_seed(seed), &corpus).err()?;
                Some(format!("seed {seed}: {problem}"))
            });
            let failures: Vec<_> = failures.take(40).collect();
            match failures.is_empty() {
                true => Ok(()),
                false => Err(Failed::from(failures.join("\n\n"))),
            }
        })
    };
    TARGETS.into_iter().map(trial).collect()
}

fn pick<'a, T>(rng: &mut Rng, items: &'a [T]) -> &'a T {
    &items[rng.usize(..items.len())]
}

/// Any reply will do, a refusal too, but for the one that a panic gives.
fn survive(client: &mut Client, tool: &str, arguments: &Value) -> Result<Value, String> {
    let failed = |problem| format!("{tool} {arguments}: {problem}");
    let reply = client.call(tool, arguments).map_err(failed)?;
    match reply["status"] == "INTERNAL_ERROR" {
        true => Err(failed(reply["reason"].to_string())),
        false => Ok(reply),
    }
}
