//! Questions for the `git` program, asked so that nothing in the repository's settings runs.

use std::path::Path;
use std::process::Stdio;

use crate::Host;

/// The paths in git's index, from `root`. Empty where there is no git or no repository.
pub fn tracked_files(root: &Path) -> Vec<String> {
    let host = Host::new(root, false);
    let listing = host.programs("git").next().and_then(|git| {
        let mut command = host.command(&git);
        command.args(["-c", "core.fsmonitor=false", "--no-optional-locks", "-C"]);
        command.arg(root).args(["ls-files", "-z", "--cached"]);
        command.stdin(Stdio::null()).output().ok()
    });
    let bytes = listing.map(|output| output.stdout).unwrap_or_default();
    let paths = bytes
        .split(|&byte| byte == 0)
        .filter(|path| !path.is_empty());
    paths
        .filter_map(|path| Some(str::from_utf8(path).ok()?.to_owned()))
        .collect()
}
