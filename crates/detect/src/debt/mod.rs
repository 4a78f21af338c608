//! The tech-debt detector: markers, loose dependencies, neglected docs and churn. It only reports.

mod dependencies;
mod links;
mod markers;

use std::cmp::Reverse;
use std::time::SystemTime;

use rayon::prelude::*;
use recut_index::{FileId, Sources};
use recut_toolchain::History;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::axis::{self, Axis, Globs, is_generated};
use crate::report::Notes;
use crate::settings::Settings;
use crate::{Error, Report, Request, Scope, paths};

const SECONDS_PER_DAY: i64 = 86_400;
const SNIPPET_CHARS: usize = 200;

#[derive(Debug, Default, Serialize)]
pub struct Debt {
    pub commit_range: String,
    /// In order of path and line.
    pub signals: Vec<Signal>,
    /// Busiest first.
    pub hotspots: Vec<Hotspot>,
}

#[derive(Debug, Serialize)]
pub struct Signal {
    pub kind: &'static str,
    pub path: String,
    pub line: u32,
    pub snippet: String,
}

#[derive(Debug, Serialize)]
pub struct Hotspot {
    pub path: String,
    pub metric: &'static str,
    /// How many commits touched it.
    pub value: u32,
    pub window: String,
}

impl Signal {
    fn new(kind: &'static str, path: &str, line: u32, snippet: &str) -> Self {
        Self {
            kind,
            path: path.to_owned(),
            line,
            snippet: snippet.trim().chars().take(SNIPPET_CHARS).collect(),
        }
    }
}

pub fn tech_debt(sources: &Sources, request: &Request) -> Result<Report<Debt>, Error> {
    let (mut notes, file) = (Notes::default(), Settings::read(sources)?.tech_debt);
    if request.scope == Scope::Staged {
        axis::warn_of_no_op(&mut notes, "tech-debt", "history to survey");
        return Ok(notes.report(request, true, Debt::default()));
    }
    let number = |name, set: Option<u32>, default| {
        Ok::<_, Error>(request.number(name)?.or(set).unwrap_or(default))
    };
    let stale_days = number("TECH_DEBT_STALE_DAYS", file.stale_days, 365)?;
    let churn_min = number("TECH_DEBT_CHURN_MIN", file.churn_min, 5)?;
    let churn_top = number("TECH_DEBT_CHURN_TOP", file.churn_top, 20)?;
    let max_signals = number("TECH_DEBT_MAX_SIGNALS", file.max_signals, 500)?;
    let window = request.text("TECH_DEBT_CHURN_WINDOW").or(file.churn_window);
    let window = window.unwrap_or("90.days".to_owned());
    let start = window_start(&window)?;
    let retired = request
        .list("TECH_DEBT_EOL_MODULES")
        .or(file.eol_modules)
        .unwrap_or_default();
    let globs = request
        .list("TECH_DEBT_SCAN_GLOBS")
        .or(file.scan_globs)
        .unwrap_or_default();

    let axis = Axis::open(sources, request, &mut notes)?;
    let (mut files, is_kept) = (
        axis.universe(&Globs::new("TECH_DEBT_SCAN_GLOBS", &globs)?),
        axis.cursor(),
    );
    files.retain(|&id| is_kept(sources.path(id)));
    let sense = |&id: &FileId| signals_in(sources, id, &retired);
    let mut debt = Debt {
        commit_range: axis.label(),
        ..Debt::default()
    };
    for (signals, warning) in files.par_iter().map(sense).collect::<Vec<_>>() {
        debt.signals.extend(signals);
        warning.into_iter().for_each(|it| notes.warn(it));
    }
    measure_history(
        sources,
        &files,
        (stale_days, &window, &start),
        &mut debt,
        &mut notes,
    )?;
    debt.hotspots.retain(|it| it.value >= churn_min);
    notes.cap(
        &mut debt.hotspots,
        "hotspots",
        "TECH_DEBT_CHURN_TOP",
        churn_top,
    );
    // The kinds take turns, so that the cap leaves room for each.
    let mut turns: FxHashMap<_, u32> = FxHashMap::default();
    debt.signals
        .sort_by_cached_key(|it| *turns.entry(it.kind).and_modify(|it| *it += 1).or_default());
    notes.cap(
        &mut debt.signals,
        "signals",
        "TECH_DEBT_MAX_SIGNALS",
        max_signals,
    );
    debt.signals
        .sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    let skip = debt.signals.is_empty() && debt.hotspots.is_empty();
    Ok(notes.report(request, skip, debt))
}

/// A file's signals, and a warning if its dependencies can't be read.
fn signals_in(sources: &Sources, id: FileId, retired: &[String]) -> (Vec<Signal>, Option<String>) {
    let (path, text) = (sources.path(id), sources.text(id));
    if is_generated(text) || sources.problem(id) == Some(&recut_index::Unreadable::Linked) {
        return (Vec::new(), None);
    }
    let mut signals = markers::find(sources, id);
    signals.extend(links::broken(sources, id));
    let declared = dependencies::signals(sources, id, retired);
    let warning = declared.map(|it| signals.extend(it)).err();
    (
        signals,
        warning.map(|why| format!("the dependencies in {path} weren't read: {why}.")),
    )
}

/// Adds the stale docs and the hotspots.
fn measure_history(
    sources: &Sources,
    files: &[FileId],
    (stale_days, window, start): (u32, &str, &str),
    debt: &mut Debt,
    notes: &mut Notes,
) -> Result<(), Error> {
    let files: Vec<_> = files.iter().map(|&id| sources.path(id)).collect();
    match History::open(sources.root())
        .ok()
        .filter(|it| it.commit("HEAD").is_some())
    {
        Some(history) => {
            if history.is_shallow() {
                notes.warn("this clone is shallow, so stale docs and churn may be missed.");
            }
            debt.signals
                .extend(stale_docs(&history, &files, stale_days).map_err(Error::git)?);
            debt.hotspots = hotspots(&history, &files, window, start).map_err(Error::git)?;
        }
        None => notes.warn("there are no commits, so stale docs and churn weren't measured."),
    }
    Ok(())
}

/// The window's start, in git's words. git takes whatever it can't read as "now", so it is checked.
fn window_start(window: &str) -> Result<String, Error> {
    let words: Vec<_> = window.split(['.', ' ']).filter(|it| *it != "ago").collect();
    let units = ["hour", "day", "week", "month", "year"];
    let is_date = |text: &str| {
        let parts: Vec<_> = text.split('-').map(|it| it.parse::<u32>().ok()).collect();
        matches!(parts[..], [Some(1970..=2099), Some(1..=12), Some(1..=31)])
    };
    match words[..] {
        [count, unit]
            if count.parse::<u16>().is_ok() && units.contains(&unit.trim_end_matches('s')) =>
        {
            Ok(format!("{count}.{unit}.ago"))
        }
        [date] if is_date(date) => Ok(format!("{date} 00:00")),
        _ => Err(Error::new(format!(
            "TECH_DEBT_CHURN_WINDOW is `{window}`. Write it as 90.days, 6.months or 2024-01-31."
        ))),
    }
}

fn stale_docs(history: &History, files: &[&str], days: u32) -> Result<Vec<Signal>, String> {
    let docs: Vec<_> = files.iter().filter(|path| paths::is_doc(path)).collect();
    if docs.is_empty() {
        return Ok(Vec::new());
    }
    let patterns = ["md", "mdx", "markdown", "rst", "adoc"].map(|it| format!(":(icase)*.{it}"));
    let touches = history.touches(None, &patterns.each_ref().map(String::as_str))?;
    let latest: FxHashMap<_, _> = touches
        .iter()
        .rev()
        .map(|(time, path)| (&**path, time))
        .collect();
    let now = SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_secs() as i64;
    let stale = docs.into_iter().filter_map(|path| {
        let age = now.saturating_sub(**latest.get(path)?) / SECONDS_PER_DAY;
        let snippet = format!("last committed {age} days ago");
        (age >= i64::from(days)).then(|| Signal::new("stale_doc", path, 1, &snippet))
    });
    Ok(stale.collect())
}

fn hotspots(
    history: &History,
    files: &[&str],
    window: &str,
    start: &str,
) -> Result<Vec<Hotspot>, String> {
    let mut counts: FxHashMap<_, u32> = FxHashMap::default();
    for (_, path) in history.touches(Some(start), &[])? {
        *counts.entry(path).or_default() += 1;
    }
    let hotspot = |&path: &&str| {
        Some(Hotspot {
            value: *counts.get(path)?,
            path: path.to_owned(),
            metric: "churn",
            window: window.to_owned(),
        })
    };
    let mut hotspots: Vec<_> = files.iter().filter_map(hotspot).collect();
    hotspots.sort_by_key(|it| Reverse(it.value));
    Ok(hotspots)
}
