//! A pull request's text: the evidence, and the way back.

use recut_improve::{Report, markdown_code as code};

/// GitHub refuses a body of over 65,536 characters.
const MAX_EVIDENCE_BYTES: usize = 60_000;

/// `approvals` are each a sensitive file, and who approved changing it.
pub fn of(report: &Report, commit: &str, approvals: &[(&str, &str)]) -> String {
    let mut body = String::new();
    if report.needs_review() {
        body += "This is a draft because the verdict is `REVIEW`: a person must check the findings below.\n\n";
    }
    let evidence = report.markdown();
    let kept = &evidence[..evidence.floor_char_boundary(MAX_EVIDENCE_BYTES)];
    match kept
        .rsplit_once("\n\n#")
        .filter(|_| kept.len() < evidence.len())
    {
        // Cut between sections, so that no block of code is left open.
        Some((sections, _)) => body += &format!("{sections}\n\nThe rest is too long to show.\n"),
        None => body += kept,
    }
    if !approvals.is_empty() {
        body += "\n## Approvals\n\n";
        for (path, approver) in approvals {
            body += &format!("- {}: approved by {}\n", code(path), code(approver));
        }
    }
    body + &format!(
        "\n## Rollback\n\n\
         Before the merge, close this pull request. recut won't propose the same change again.\n\n\
         After it, revert the change on a new branch, run the gates, and merge that branch:\n\n\
         ```sh\ngit revert --no-edit {commit}\nrecut gate --base HEAD~\n```\n\n\
         After a squash or a rebase, revert the commit that the merge made instead.\n"
    )
}
