//! Java's canary.

use recut_index::testing::{Canary, Testing};

impl Testing for super::Java {
    fn canary(&self, Canary { name, .. }: Canary) -> String {
        format!("class Of_{name} extends {name} {{}}")
    }
}
