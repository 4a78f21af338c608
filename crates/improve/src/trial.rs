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
use crate::workshop::Workshop;
use crate::{Job, net};

pub struct Trial<'a> {
    pub planner: &'a Planner,
    pub job: &'a Job,
    pub scope: &'a Scope,
    pub progress: &'a dyn Progress,
}

pub struct Judged {
    /// With the tests that were added.
    pub draft: Draft,
    pub tests_added: Vec<String>,
    pub verdict: Verdict,
    pub objection: Option<Objection>,
}

pub struct Objection {
    pub kind: Fault,
    pub reason: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// Nothing is known to be wrong, and nothing would show it. Another draft wouldn't help.
    NoNet,
    Regression,
    /// It changes behaviour, or files that aren't its own.
    ScopeCreep,
    Rejected,
}

impl Trial<'_> {
    /// A new file beside the target belongs to it, unless the policy says otherwise.
    pub fn strays<'d>(&self, task: &Task, draft: &'d Draft) -> Vec<&'d str> {
        let is_beside = |path| (task.target.files()).any(|it| package_of(it) == package_of(path));
        let files = draft.files.iter().filter(|(path, versions)| {
            let is_own = versions.before.is_none() && is_beside(path) && self.scope.permits(path);
            !is_own && !self.scope.admits(path)
        });
        files.map(|(path, _)| path.as_str()).collect()
    }

    /// `tier` is the draft's, where that is known before the verdict.
    pub fn judge(&self, task: &Task, mut draft: Draft, tier: Tier) -> Result<Judged, Refusal> {
        let strays: Vec<_> = (self.strays(task, &draft).into_iter().map(str::to_owned)).collect();
        let (mut tests_added, mut unsecured, mut gates) = (Vec::new(), None, None);
        if strays.is_empty() {
            let mut report = self.gates(&draft)?;
            let is_thin = report.net == Net::None || (report.net == Net::Weak && tier > Tier::O1);
            if is_thin && report.outcome != Outcome::Failed {
                match net::secure(self, &draft)? {
                    Ok(secured) => {
                        let again = self.gates(&secured.draft)?;
                        if again.net > report.net || again.outcome == Outcome::Failed {
                            (report, draft, tests_added) = (again, secured.draft, secured.tests);
                        } else {
                            unsecured = Some(format!("even with one, {}", again.net_reason));
                        }
                    }
                    Err(why) => unsecured = Some(why),
                }
            }
            if let Some(why) = unsecured {
                report.net_reason += &format!(", and no characterization test was added: {why}");
            }
            gates = Some(report);
        }
        let mut verdict = self.verdict(&draft, gates)?;
        flag_scope_creep(&mut verdict, &strays);
        Ok(Judged {
            objection: objection(&verdict),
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
        self.progress.stage("copying the tree");
        let workshop = Workshop::open(&self.planner.sources(), draft)?;
        let policy = Policy {
            max_tier: self.job.policy.max_tier.min(Tier::O2),
            ..self.job.policy.clone()
        };
        let options = Options {
            gates: gates.map_or(Gates::Skip, |it| Gates::Ran(Box::new(it))),
            allow_commands: true,
        };
        let diff = Diff::open(workshop.root(), Some(workshop.commit()))?;
        if let Some(unseen) = (draft.files.keys()).find(|it| !diff.paths().any(|path| path == *it))
        {
            let reason = format!("git ignores {unseen}, so a change to it can't be verified");
            let next = "Leave that folder out of the paths, or stop ignoring it.";
            return Err(Refusal::new(recut_model::Status::Unproven, reason, next));
        }
        let mut verdict = verify(&diff, &policy, options, self.progress)?;
        // The workshop's commit is in nobody's history.
        verdict.base.clear();
        Ok(verdict)
    }
}

fn flag_scope_creep(verdict: &mut Verdict, strays: &[String]) {
    for path in strays {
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

fn objection(verdict: &Verdict) -> Option<Objection> {
    let first = |wanted: &dyn Fn(&Finding) -> bool, kind| {
        let reason = spelled(verdict.findings.iter().find(|it| wanted(it))?);
        Some(Objection { kind, reason })
    };
    first(&|it| it.code == Code::GateFailed, Fault::Regression)
        .or_else(|| first(&|it| it.code == Code::OutOfScope, Fault::ScopeCreep))
        .or_else(|| {
            first(
                &|it| it.code == Code::UndocumentedBehavior,
                Fault::ScopeCreep,
            )
        })
        .or_else(|| first(&|it| it.effect == Decision::Reject, Fault::Rejected))
        .or_else(|| {
            let reason = lack_of_net(verdict, verdict.gates.as_ref()?)?;
            let kind = Fault::NoNet;
            Some(Objection { kind, reason })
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
