use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use recut_model::Progress;

use crate::page::inert;
use crate::stop;

/// Quicker work than this shows nothing.
const PATIENCE: Duration = Duration::from_millis(300);

/// Shows the current stage on standard error, when that is a terminal.
#[derive(Clone)]
pub struct Spinner {
    bar: ProgressBar,
    stage: Arc<Mutex<String>>,
}

impl Spinner {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
        Self {
            bar: ProgressBar::new_spinner().with_style(style.expect("the template is valid")),
            stage: Arc::default(),
        }
    }

    /// Before the first stage a call may be reading the terminal, so nothing is drawn.
    pub fn tick(&self) {
        let stage = self.stage.lock().unwrap_or_else(PoisonError::into_inner);
        if self.bar.elapsed() > PATIENCE && !stage.is_empty() {
            self.bar.set_message(stage.clone());
            self.bar.tick();
        }
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

impl Progress for Spinner {
    fn stage(&self, description: &str) {
        *self.stage.lock().unwrap_or_else(PoisonError::into_inner) = inert(description);
    }

    fn cancelled(&self) -> bool {
        stop::requested().is_some()
    }
}
