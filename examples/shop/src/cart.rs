pub struct Line {
    pub cents: u32,
    pub quantity: u32,
    pub grams: u32,
}

pub struct Cart {
    pub lines: Vec<Line>,
}

impl Cart {
    /// The total is before shipping.
    pub fn total(&self) -> u32 {
        self.lines.iter().map(|it| it.cents * it.quantity).sum()
    }
}
