//! Which comments a compiler, a bundler, a test runner or the program itself reads.

/// One comment, as a language's rule sees it.
pub struct Comment<'t> {
    pub text: &'t str,
    /// The file up to it.
    pub before: &'t str,
    /// Whether it is in a block of comments that is read whole. The rule leaves it set if the block
    /// goes on in the next comment.
    pub in_block: bool,
}

impl Comment<'_> {
    pub fn starts(&self, marks: &[&str]) -> bool {
        marks.iter().any(|mark| self.text.starts_with(mark))
    }

    pub fn has(&self, marks: &[&str]) -> bool {
        marks.iter().any(|mark| self.text.contains(mark))
    }
}

/// Reads one file's comments, in order.
pub struct Comments<'t> {
    text: &'t str,
    is_read: &'t dyn Fn(&mut Comment) -> bool,
    /// The end of the last comment, if its block goes on.
    open_block: Option<usize>,
}

impl<'t> Comments<'t> {
    pub fn new(text: &'t str, is_read: &'t dyn Fn(&mut Comment) -> bool) -> Self {
        Self {
            text,
            is_read,
            open_block: None,
        }
    }

    /// What must stay of the comment in `range`, if anything.
    pub fn directive(&mut self, range: std::ops::Range<usize>) -> Option<&'t str> {
        let (before, text) = (self.text.get(..range.start)?, self.text.get(range.clone())?);
        if text.starts_with("#!") && before.trim_start_matches('\u{feff}').is_empty() {
            // A byte order mark before it, or a carriage return after it, spoils it.
            return Some(&self.text[..range.end]);
        }
        let follows = |end: usize| before.get(end..).is_some_and(|gap| gap.trim().is_empty());
        let in_block = self.open_block.is_some_and(follows);
        let mut comment = Comment {
            text,
            before,
            in_block,
        };
        let is_read = (self.is_read)(&mut comment);
        self.open_block = comment.in_block.then_some(range.end);
        is_read.then_some(text.trim_end())
    }
}
