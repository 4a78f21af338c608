//! Secures the net: pins what the changed functions do today, where too few tests reach them.

use recut_gates::{Subject, characterize};
use recut_index::facts::ScopeKind;
use recut_index::{Answers, DeclRef, Program};
use recut_languages::is_test_path;
use recut_model::{Provenance, Refusal, Status};

use crate::draft::Draft;
use crate::evaluation::Evaluator;

/// Each takes several runs of a test.
const MOST_FUNCTIONS: usize = 3;

pub struct Characterized {
    pub draft: Draft,
    /// The files that gained a test.
    pub tests: Vec<String>,
}

/// The draft with characterization tests, or why none could be written. They are recorded on the
/// tree as it is, so the draft has to pass them.
pub fn add_tests(
    evaluator: &Evaluator,
    draft: &Draft,
) -> Result<Result<Characterized, String>, Refusal> {
    let (planner, progress) = (evaluator.planner, evaluator.progress);
    let (old, answers) = (planner.sources(), Answers::default());
    let new = old.with_overlay(&draft.overlay());
    let (before, after) = (Program::new(&old, &answers), Program::new(&new, &answers));
    let mut characterized = Characterized {
        draft: draft.clone(),
        tests: Vec::new(),
    };
    let mut obstacle = None;
    for symbol in changed_functions(&before, &after, draft)
        .iter()
        .take(MOST_FUNCTIONS)
    {
        let subject = planner.read(progress, |program| Subject::study(program, symbol));
        let added = match subject.and_then(|it| characterize(old.root(), &it, progress)) {
            Err(refusal) if refusal.status == Status::Cancelled => return Err(refusal),
            Err(refusal) => Err(refusal.reason.into()),
            Ok(test) => add(evaluator, &mut characterized, &test.proposal.files[0]),
        };
        obstacle = obstacle.or(added.err());
    }
    Ok(match characterized.tests.is_empty() {
        true => Err(obstacle.unwrap_or("no function that stays can be pinned".into())),
        false => Ok(characterized),
    })
}

/// A test is a new file, or text at the end of an old one.
fn add(
    evaluator: &Evaluator,
    characterized: &mut Characterized,
    test: &recut_model::FileProposal,
) -> Result<(), String> {
    let (path, files) = (&test.path, &characterized.draft.files);
    let is_full = (evaluator.job.policy.max_files).is_some_and(|most| files.len() >= most);
    if !evaluator.scope.permits(path) || (is_full && !files.contains_key(path)) {
        return Err(format!("the policy has no room for {path}"));
    }
    let text = match files.get(path) {
        Some(_) if test.before.is_none() => return Err(format!("{path} is taken")),
        Some(own) => {
            let added: String = test.edits.iter().map(|it| it.text.as_str()).collect();
            format!("{}{added}", own.after.as_deref().unwrap_or_default())
        }
        None => test.after(),
    };
    (characterized.draft).put(path.clone(), test.before.clone(), Some(text.into()));
    if !characterized.tests.contains(path) {
        characterized.tests.push(path.clone());
    }
    Ok(())
}

/// The functions that the draft edits and that a test could still call afterwards, by symbol id.
fn changed_functions(before: &Program, after: &Program, draft: &Draft) -> Vec<String> {
    let mut all = Vec::new();
    for (path, versions) in draft.files.iter().filter(|(path, _)| !is_test_path(path)) {
        let Some((old, new)) = before.sources.find(path).zip(after.sources.find(path)) else {
            continue;
        };
        if before.sources.language(old).is_none() {
            continue;
        }
        let edits = versions.edits(Provenance::Extracted);
        let is_subject = |decl: &DeclRef| {
            let own = before.decl(*decl);
            let inside = |it: &recut_model::Edit| {
                own.extent.start < it.span.end && it.span.start < own.extent.end
            };
            !own.name.is_empty()
                && recut_refactor::function_of(before, *decl).is_some()
                && before.scope_kind(*decl) != ScopeKind::Local
                && edits.iter().any(inside)
                && !after.facts(new).named(&own.name).is_empty()
        };
        let decls = before.facts(old).decl_ids().map(|it| DeclRef::new(old, it));
        all.extend(decls.filter(is_subject).map(|it| before.symbol_id(it)));
    }
    all
}
