//! The one thread that owns the session and runs calls, in the order they came.

use std::any::Any;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::Duration;

use recut_model::{Progress, Refusal, Status};
use recut_workflow::{Asked, Intent, STACK_BYTES, Session};

use crate::call::{Call, Origin};
use crate::reply::Answer;
use crate::tool::{Effect, Outcome, Run};

/// A client that is still there this long after its first answer is taken to be staying.
const IDLE: Duration = Duration::from_millis(50);

pub struct Job {
    pub effect: Effect,
    /// Even a call with bad arguments is an entry point, and so recovers.
    pub request: Result<(Box<dyn Run>, Intent), Refusal>,
    /// The call as a [`Request`](crate::request::Request), if a token should keep it.
    pub repeatable: Option<serde_json::Value>,
    pub origin: Origin,
    pub progress: Box<dyn Progress + Send>,
    pub deliver: Box<dyn FnOnce(Answer) + Send>,
}

/// Dropping every clone ends the thread, which shuts the language servers down.
#[derive(Clone)]
pub struct Worker(mpsc::Sender<Job>);

/// Tells when the thread has ended.
pub struct Ended(mpsc::Receiver<()>);

impl Worker {
    pub fn start(session: Session) -> io::Result<(Self, Ended)> {
        let (sender, jobs) = mpsc::channel();
        let (alive, ended) = mpsc::channel();
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.name("call".into()).spawn(move || {
            let mut session = session;
            serve(&mut session, &jobs);
            session.planner().leak_facts();
            drop(session);
            drop(alive);
        })?;
        Ok((Self(sender), Ended(ended)))
    }

    pub fn submit(&self, job: Job) {
        if let Err(mpsc::SendError(job)) = self.0.send(job) {
            (job.deliver)(Answer::refused(internal_error("the worker thread ended")));
        }
    }
}

impl Ended {
    pub fn wait(&self, at_most: Duration) {
        _ = self.0.recv_timeout(at_most);
    }
}

fn serve(session: &mut Session, jobs: &mpsc::Receiver<Job>) {
    let Ok(first) = jobs.recv() else { return };
    answer(session, first);
    // Watching every folder pays only if another call comes. Until one does, there is time for it.
    let second = match jobs.recv_timeout(IDLE) {
        Err(mpsc::RecvTimeoutError::Disconnected) => return,
        received => received.ok(),
    };
    if second.is_none() {
        session.watch();
        session.planner().sources();
    }
    for job in second.into_iter().chain(jobs) {
        session.watch();
        answer(session, job);
    }
}

fn answer(session: &mut Session, job: Job) {
    let mut notices = Vec::new();
    let outcome = catch_unwind(AssertUnwindSafe(|| -> Outcome {
        if job.progress.cancelled() {
            return Err(recut_workflow::cancelled());
        }
        match session.recover() {
            // Whoever undoes after a crash means the write that crashed, and not the one before it.
            Ok(Some(recovered)) if job.effect == Effect::Restores => {
                let reason = format!("{recovered}. Nothing else was undone or redone");
                let next = "See `recut log`, and repeat the request if you still want it.";
                return Err(Refusal::new(Status::NoChange, reason, next));
            }
            Ok(recovered) => notices.extend(recovered),
            // A torn tree can be read, but no change can be planned on it.
            Err(pending) if job.effect == Effect::Reads => {
                notices.push(format!("{}. {}", pending.reason, pending.next))
            }
            Err(pending) => return Err(pending),
        }
        let (arguments, intent) = job.request?;
        arguments.run(&Call {
            session,
            progress: &*job.progress,
            intent,
            origin: job.origin,
            asked: Asked {
                request: job.repeatable,
                ..Asked::default()
            },
        })
    }));
    let outcome = outcome.unwrap_or_else(|panic| {
        session.reset();
        Err(internal_error(message(&*panic)))
    });
    drop(job.progress);
    (job.deliver)(Answer::new(outcome, notices));
}

fn message(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    (formatted.or(panic.downcast_ref::<&str>().copied())).unwrap_or("a panic")
}

pub fn internal_error(cause: &str) -> Refusal {
    Refusal::new(
        Status::InternalError,
        format!("recut failed: {cause}"),
        "Report this, with the request. The next call recovers any write that was under way.",
    )
}

#[cfg(test)]
mod tests {
    use recut_model::Silent;
    use recut_workflow::Gates;

    use super::*;

    struct Panics;

    impl Run for Panics {
        fn run(self: Box<Self>, _: &Call) -> Outcome {
            panic!("index {} is out of range", 7)
        }
    }

    struct Refuses;

    impl Run for Refuses {
        fn run(self: Box<Self>, _: &Call) -> Outcome {
            Err(Refusal::new(Status::NoChange, "it ran", "Nothing."))
        }
    }

    struct Cancelled;

    impl Progress for Cancelled {
        fn stage(&self, _: &str) {}

        fn cancelled(&self) -> bool {
            true
        }
    }

    fn answers(calls: Vec<(Box<dyn Run>, Box<dyn Progress + Send>)>) -> Vec<serde_json::Value> {
        let root = tempfile::tempdir().unwrap();
        let session = Session::open(root.path(), Gates::default()).unwrap();
        let (worker, _) = Worker::start(session).unwrap();
        let (sender, received) = mpsc::channel();
        for (arguments, progress) in calls {
            let sender = sender.clone();
            worker.submit(Job {
                effect: Effect::Reads,
                request: Ok((arguments, Intent::Preview)),
                repeatable: None,
                origin: Origin::Mcp,
                progress,
                deliver: Box::new(move |answer| sender.send(answer.json()).unwrap()),
            });
        }
        drop(sender);
        received.iter().collect()
    }

    #[test]
    fn a_panic_is_an_error_reply_and_the_next_call_runs() {
        let answers = answers(vec![
            (Box::new(Panics), Box::new(Silent)),
            (Box::new(Refuses), Box::new(Silent)),
        ]);
        assert_eq!(answers[0]["status"], "INTERNAL_ERROR");
        assert_eq!(
            answers[0]["reason"],
            "recut failed: index 7 is out of range"
        );
        assert_eq!(answers[1]["reason"], "it ran");
    }

    #[test]
    fn a_call_cancelled_in_the_queue_never_starts() {
        let answers = answers(vec![(Box::new(Panics), Box::new(Cancelled))]);
        assert_eq!(answers[0]["status"], "CANCELLED");
    }
}
