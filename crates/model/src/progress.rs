/// How long work tells a front end what it is doing, and learns that it should stop.
pub trait Progress: Sync {
    /// A new stage began, such as "asking ty about 12 places".
    fn stage(&self, description: &str);

    fn cancelled(&self) -> bool {
        false
    }
}

/// Reports to nobody.
pub struct Silent;

impl Progress for Silent {
    fn stage(&self, _: &str) {}
}
