//! Judges a draft: the net, the gates and the verdict. The user's files are only read.

use recut_architecture::package_of;
use recut_gates::{ChangedFile, Net, Outcome, Report};
use recut_model::{Progress, Refusal};
use recut_verify::{
    Code, Decision, Diff, Finding, Gates, Options, Policy, Structure, Tier, Verdict, verify,
};
use recut_workflow::Planner;

use crate::draft::Draft;
use crate::job::Scope;
use crate::targets::Task;

use crate::{Job, characterization};

pub struct Evaluator<'a> {
    pub planner: &'a Planner,
    pub job: &'a Job,
    pub scope: &'a Scope,
    pub progress: &'a dyn Progress,
}

pub struct Evaluation {
    /// With the tests that were added.
    pub draft: Draft,
    pub tests_added: Vec<String>,
    pub verdict: Verdict,
    pub rejection: Option<Rejection>,
}

pub struct Rejection {
    pub kind: Cause,
    pub reason: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// Nothing is known to be wrong, and nothing would show it. Another draft wouldn't help.
    NoNet,
    Regression,
    /// It changes behaviour, or files that aren't its own.
    ScopeCreep,
    Rejected,
}

impl Evaluator<'_> {
    /// A new file beside the target belongs to it, unless the policy says otherwise.
    pub fn out_of_scope<'d>(&self, task: &Task, draft: &'d Draft) -> Vec<&'d str> {
        let is_beside = |path| (task.target.files()).any(|it| package_of(it) == package_of(path));
        let files = draft.files.iter().filter(|(path, versions)| {
            let is_own = versions.before.is_none() && is_beside(path) && self.scope.permits(path);
            !is_own && !self.scope.admits(path)
        });
        files.map(|(path, _)| path.as_str()).collect()
    }

    /// `tier` is the draft's, where that is known before the verdict.
    pub fn evaluate(
        &self,
        task: &Task,
        mut draft: Draft,
        tier: Tier,
    ) -> Result<Evaluation, Refusal> {
        let out_of_scope: Vec<_> = (self
            .out_of_scope(task, &draft)
            .into_iter()
            .map(str::to_owned))
        .collect();
        let (mut tests_added, mut untested, mut gates) = (Vec::new(), None, None);
        if out_of_scope.is_empty() {
            let mut report = self.gates(&draft)?;
            let is_thin = report.net == Net::None || (report.net == Net::Weak && tier > Tier::O1);
            if is_thin && report.outcome != Outcome::Failed {
                match characterization::add_tests(self, &draft)? {
                    Ok(characterized) => {
                        let again = self.gates(&characterized.draft)?;
                        if again.net > report.net || again.outcome == Outcome::Failed {
                            (report, draft, tests_added) =
                                (again, characterized.draft, characterized.tests);
                        } else {
                            untested = Some(format!("even with one, {}", again.net_reason));
                        }
                    }
                    Err(why) => untested = Some(why),
                }
            }
            if let Some(why) = untested {
                report.net_reason += &format!(", and no characterization test was added: {why}");
            }
            gates = Some(report);
        }
        let mut verdict = self.verdict(&draft, gates)?;
        flag_scope_creep(&mut verdict, &out_of_scope);
        Ok(Evaluation {
            rejection: rejection(&verdict),
            draft,
            tests_added,
            verdict,
        })
    }

    fn gates(&self, draft: &Draft) -> Result<Report, Refusal> {
        let sources = self.planner.sources();
        let changes = ChangedFile::staged(sources.root(), &draft.changes());
        recut_gates::run(sources.root(), &changes, self.progress)
    }

    fn verdict(&self, draft: &Draft, gates: Option<Report>) -> Result<Verdict, Refusal> {
        let policy = Policy {
            max_tier: self.job.policy.max_tier.min(Tier::O2),
            ..self.job.policy.clone()
        };
        let options = Options {
            gates: gates.map_or(Gates::Skip, |it| Gates::Ran(Box::new(it))),
            allow_commands: true,
        };
        // The base is the tree as it is, which no commit need hold.
        let diff = Diff::of(self.planner.sources().root(), String::new(), draft.blobs());
        verify(&diff, &policy, options, self.progress)
    }
}

fn flag_scope_creep(verdict: &mut Verdict, out_of_scope: &[String]) {
    for path in out_of_scope {
        for (code, message) in [
            (Code::OutOfScope, "it is outside the task's scope"),
            (Code::UndocumentedBehavior, "nobody asked for a change here"),
        ] {
            if !(verdict.findings.iter()).any(|it| it.code == code && it.file == *path) {
                let finding = Finding {
                    code,
                    file: path.clone(),
                    line: None,
                    message: message.to_owned(),
                    effect: Decision::Reject,
                };
                verdict.findings.insert(0, finding);
            }
        }
        verdict.decision = Decision::Reject;
    }
}

pub fn spelled(finding: &Finding) -> String {
    let line = finding.line.map(|it| format!(":{it}")).unwrap_or_default();
    match finding.file.as_str() {
        "" => format!("{}: {}", finding.code, finding.message),
        file => format!("{} at {file}{line}: {}", finding.code, finding.message),
    }
}

fn rejection(verdict: &Verdict) -> Option<Rejection> {
    let first = |wanted: &dyn Fn(&Finding) -> bool, kind| {
        let reason = spelled(verdict.findings.iter().find(|it| wanted(it))?);
        Some(Rejection { kind, reason })
    };
    first(&|it| it.code == Code::GateFailed, Cause::Regression)
        .or_else(|| first(&|it| it.code == Code::OutOfScope, Cause::ScopeCreep))
        .or_else(|| {
            first(
                &|it| it.code == Code::UndocumentedBehavior,
                Cause::ScopeCreep,
            )
        })
        .or_else(|| first(&|it| it.effect == Decision::Reject, Cause::Rejected))
        .or_else(|| {
            let reason = lack_of_net(verdict, verdict.gates.as_ref()?)?;
            let kind = Cause::NoNet;
            Some(Rejection { kind, reason })
        })
}

fn lack_of_net(verdict: &Verdict, gates: &Report) -> Option<String> {
    let why = &gates.net_reason;
    if gates.net == Net::Unsupported || gates.outcome == Outcome::NoGates {
        Some(format!("no gate checks the change: {why}"))
    } else if let Some(doubt) = gates.doubt() {
        Some(doubt)
    } else if verdict.tier > Tier::O1 && gates.net != Net::Strong {
        Some(format!("an O2 change needs a strong net, and {why}"))
    } else if verdict.structure != Structure::Conserved && gates.net == Net::None {
        Some(format!(
            "the change isn't proven to be a refactoring, and {why}"
        ))
    } else {
        None
    }
}
