use std::cell::{Cell, RefCell};
use std::hash::Hash;

use rustc_hash::FxHashMap;

/// A chain of questions longer than this is answered "unknown" rather than risk the stack.
const MAX_CHAIN: usize = 1_500;

/// Remembers the answers to a recursive question, and cuts its cycles.
pub struct Memo<K, V> {
    /// `None` while the answer is being worked out.
    answers: RefCell<FxHashMap<K, Option<V>>>,
    depth: Cell<usize>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self {
            answers: RefCell::default(),
            depth: Cell::new(0),
        }
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Memo<K, V> {
    /// `None` when the question is asked again in the course of answering it.
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> Option<V> {
        if let Some(known) = self.answers.borrow().get(&key) {
            return known.clone();
        }
        if self.depth.get() >= MAX_CHAIN {
            return None;
        }
        self.answers.borrow_mut().insert(key.clone(), None);
        self.depth.set(self.depth.get() + 1);
        let answer = compute();
        self.depth.set(self.depth.get() - 1);
        self.answers.borrow_mut().insert(key, Some(answer.clone()));
        Some(answer)
    }
}
