//! The telling part of a job's log, and what it suggests.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use serde::Serialize;

const MAX_CHARS: usize = 4_000;
const MAX_LINE_CHARS: usize = 300;
/// The lines that lead up to the error.
const LEAD_LINES: usize = 25;
/// Earlier lines of the same step that report a fault.
const FAULT_LINES: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FailureType {
    /// The runner, the network or a service.
    Infra,
    /// A secret, a permission or a tool that the job lacks.
    Env,
    Flake,
    /// Anything else: presumably the code.
    Regression,
}

impl FailureType {
    pub fn word(self) -> &'static str {
        match self {
            Self::Infra => "infra",
            Self::Env => "env",
            Self::Flake => "flake",
            Self::Regression => "regression",
        }
    }
}

fn pattern(alternatives: &[&str]) -> Regex {
    let mut builder = RegexBuilder::new(&alternatives.join("|"));
    builder
        .case_insensitive(true)
        .build()
        .expect("the pattern is valid")
}

static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"(?m)^\x{feff}?[0-9-]{10}T[0-9:.]+Z ?",
        r"\x1b\[[0-9;?]*[a-z]",
        r"\r",
    ])
});

static FAULT: LazyLock<Regex> =
    LazyLock::new(|| pattern(&[r"\b(error|fatal|fail|failed|panic|panicked|exception|flaky)\b"]));

static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"\bgh[pousr]_[a-z0-9_]{20,}",
        r"\bgithub_pat_[a-z0-9_]{20,}",
        r"(?-i:\bA[KS]IA[A-Z0-9]{16}\b)",
        r"(?-i:\beyJ)[a-z0-9_-]+\.[a-z0-9_-]+\.[a-z0-9_-]+",
        r"-----BEGIN [a-z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [a-z ]*-----|\z)",
        r"(?<header>\b(?:bearer|authorization: *(?:basic|token)) +)[a-z0-9._~+/=-]{8,}",
        r#"(?<key>(?:password|secret|token|api[_-]?key|access[_-]?key)["']?(?:=|: *)["']?)[^\s"']{8,}"#,
        r"(?<user>://[^\s/:@]+:)[^\s/@]+(?<at>@)",
    ])
});

/// In order of precedence.
static CAUSES: LazyLock<[(FailureType, Regex); 3]> = LazyLock::new(|| {
    let infra = pattern(&[
        r"\btimed out\b|\b(i/o|handshake|gateway|connection) timeout\b|exceeded the maximum execution time",
        r"out of memory|\boom(-?kill(ed|er)?)?\b|exit code 137\b|no space left on device",
        r"\b(http|status|code|error)\S*[ :=]+(429|50[234])\b|bad gateway|service unavailable",
        r"rate limit (exceeded|reached)|toomanyrequests|too many requests",
        r"could not resolve host|temporary failure in name resolution|connection reset by peer",
        r"\b(econnreset|etimedout|eai_again)\b|network is unreachable",
        r"runner .*(shutdown signal|lost communication|offline)|no runners? (is |are )?(available|online|found)",
        r"waiting for a runner|not acquired by runner",
    ]);
    let secret = r"(secret|credential|api[_ -]?key|_token\b|environment variable)";
    let lacking = r"(missing|not set|not found|not defined|invalid|expired|required|is empty)";
    let env = pattern(&[
        &format!(r"{secret}.{{0,60}}\b{lacking}"),
        &format!(r"\b({lacking}|unable to locate|could not load).{{0,40}}{secret}"),
        r"bad credentials|resource not accessible by|input required and not supplied",
        r"authentication (failed|required)|permission denied \(publickey|command not found",
    ]);
    let flake =
        pattern(&[r"\b(flaky|flake|flakiness|intermittent(ly)?|retrying|passed on retry)\b"]);
    [
        (FailureType::Infra, infra),
        (FailureType::Env, env),
        (FailureType::Flake, flake),
    ]
});

/// A line that shows a test's own verdict. Its words are about the code, whatever they are.
static VERDICT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"\bassert|\b(passed|ok)\s*(\[.*\])?$",
        r"^\s*(✓|ok\b|pass\b)",
    ])
});

pub fn classify(excerpt: &str) -> FailureType {
    let lines: Vec<_> = excerpt
        .lines()
        .filter(|line| !VERDICT.is_match(line))
        .collect();
    let shows = |cause: &Regex| lines.iter().any(|line| cause.is_match(line));
    let cause = CAUSES.iter().find(|(_, cause)| shows(cause));
    cause.map_or(FailureType::Regression, |(kind, _)| *kind)
}

/// The failed step's faults and last lines, without times, colours or what looks like a secret.
pub fn excerpt(log: &str) -> String {
    let plain = DECORATION.replace_all(log, "");
    let plain = SECRET.replace_all(&plain, "${header}${key}${user}[REDACTED]${at}");
    let lines: Vec<_> = plain
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    let is_error = |line: &&str| line.starts_with("##[error]");
    let cleanup = || {
        lines
            .iter()
            .position(|line| line.starts_with("Post job cleanup"))
    };
    let end = lines.iter().rposition(is_error).map(|at| at + 1);
    let lines = &lines[..end.or_else(cleanup).unwrap_or(lines.len())];
    // A step opens with a group that echoes its script and variables.
    let first_error = lines.iter().position(is_error).unwrap_or(lines.len());
    let step = lines[..first_error]
        .iter()
        .rposition(|it| it.starts_with("##[group]Run "));
    let lines = &lines[step.unwrap_or(0)..];
    let echo = step.and_then(|_| lines.iter().position(|it| it.starts_with("##[endgroup]")));
    let lines = &lines[echo.map_or(0, |at| at + 1)..];
    let (earlier, lead) = lines.split_at(lines.len().saturating_sub(LEAD_LINES));
    let faults = earlier
        .iter()
        .filter(|line| FAULT.is_match(line))
        .take(FAULT_LINES);
    let clipped = |line: &&str| line.chars().take(MAX_LINE_CHARS).collect::<String>();
    let text = faults
        .chain(lead)
        .map(clipped)
        .collect::<Vec<_>>()
        .join("\n");
    let excess = text.chars().count().saturating_sub(MAX_CHARS);
    text.chars().skip(excess).collect()
}
