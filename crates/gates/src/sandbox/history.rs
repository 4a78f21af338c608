//! Gives the copy a repository of its own, for tests and builds that ask git for the top folder or
//! a version. It borrows the user's objects, and has no remote, hook or credential.

use std::fs;
use std::path::Path;
use std::time::Duration;

use recut_toolchain::{Ending, Host, Job};

const TIMEOUT: Duration = Duration::from_secs(60);

/// Where this fails, a gate that needs git fails on both sides.
pub fn share(host: &Host, origin: &Path, copy: &Path) -> Option<()> {
    let git = |folder: &Path, arguments: &[&str]| {
        let arguments = ["-c", "core.fsmonitor=false"].iter().chain(arguments);
        let job = Job {
            program: "git".into(),
            arguments: arguments.map(|&it| it.to_owned()).collect(),
            folder: folder.to_owned(),
            timeout: TIMEOUT,
            errors_apart: true,
            ..Job::default()
        };
        let finished = host.run(&job, &|| false);
        (finished.ending == Ending::Succeeded).then_some(finished.output)
    };
    origin.join(".git").exists().then_some(())?;
    let about = git(
        origin,
        &["rev-parse", "--git-common-dir", "--show-object-format"],
    )?;
    let (common, format) = about.trim_end().rsplit_once('\n')?;
    let (common, format) = (origin.join(common), format!("--object-format={format}"));
    git(copy, &["init", "--quiet", "--template=", &format])?;
    let own = copy.join(".git");
    let objects = common.join("objects");
    fs::write(own.join("objects/info/alternates"), objects.to_str()?).ok()?;
    let _ = fs::copy(common.join("shallow"), own.join("shallow"));
    let refs = git(origin, &["show-ref", "--head", "--tags"])?;
    let (head, tags) = refs.split_once(" HEAD\n")?;
    fs::write(own.join("HEAD"), format!("{head}\n")).ok()?;
    fs::write(own.join("packed-refs"), tags).ok()?;
    git(copy, &["read-tree", "HEAD"]).map(drop)
}
