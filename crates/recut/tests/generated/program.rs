//! Small random programs with loops, branches, early exits and effects, written in either language.

/// A seeded generator (xorshift), so that a failure names a seed that reproduces it.
pub struct Chance(u64);

impl Chance {
    pub fn new(seed: u64) -> Self {
        Self(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 8) as usize % bound
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    JavaScript,
    Python,
}

pub struct Program {
    pub text: String,
    /// The first and last lines of runs of whole statements.
    pub ranges: Vec<(usize, usize)>,
    /// The lines of conditions that are constant.
    pub constant_tests: Vec<usize>,
}

pub const HELPERS: [&str; 5] = ["mix", "pick", "step", "gate", "scan"];
const VARIABLES: [&str; 4] = ["a", "b", "c", "d"];

const JAVASCRIPT_HEAD: &str = "let ticks = 0;
function tick(n) {
  ticks += 1;
  console.log('tick', ticks, n);
  if (n % 11 === 7) throw new Error('seven');
  return (n + ticks) % 13;
}
function mix(x, y) {
  return (y * 2 + x + x) % 17;
}
function pick(x, y) {
  return x > 5 ? y : x - 1 + 9;
}
function step(x, y) {
  const a = tick(y);
  return (a + x) % 19;
}
function gate(x, y) {
  if (x % 2 == 0) return y;
  return tick(x);
}
function scan(x, y) {
  for (const n of [1, 2, 3]) {
    if (tick(x + n) > y) return n;
  }
  return 0;
}
function main(a, b) {
  let c = 1;
  let d = 2;";

const JAVASCRIPT_TAIL: &str = "  return a + b * 2 + c * 3 + d * 4;
}
for (let n = 0; n < 6; n++) {
  try {
    console.log('result', main(n, 7 - n));
  } catch {
    console.log('thrown');
  }
}";

const PYTHON_HEAD: &str = "ticks = 0
def tick(n):
    global ticks
    ticks += 1
    print('tick', ticks, n)
    if n % 11 == 7:
        raise ValueError('seven')
    return (n + ticks) % 13
def mix(x, y):
    return (y * 2 + x + x) % 17
def pick(x, y):
    return y if x > 5 else x - 1 + 9
def step(x, y):
    a = tick(y)
    return (a + x) % 19
def gate(x, y):
    if x % 2 == 0:
        return y
    return tick(x)
def scan(x, y):
    for n in [1, 2, 3]:
        if tick(x + n) > y:
            return n
    return 0
def main(a, b):
    c = 1
    d = 2";

const PYTHON_TAIL: &str = "    return a + b * 2 + c * 3 + d * 4
for n in range(6):
    try:
        print('result', main(n, 7 - n))
    except ValueError:
        print('thrown')";

struct Writer<'a> {
    chance: &'a mut Chance,
    language: Language,
    lines: Vec<String>,
    ranges: Vec<(usize, usize)>,
    constant_tests: Vec<usize>,
}

pub fn generate(chance: &mut Chance, language: Language) -> Program {
    let (head, tail) = match language {
        Language::JavaScript => (JAVASCRIPT_HEAD, JAVASCRIPT_TAIL),
        Language::Python => (PYTHON_HEAD, PYTHON_TAIL),
    };
    let lines = head.lines().map(str::to_owned).collect();
    let mut writer = Writer {
        chance,
        language,
        lines,
        ranges: Vec::new(),
        constant_tests: Vec::new(),
    };
    writer.block(1, false);
    Program {
        text: format!("{}\n{tail}\n", writer.lines.join("\n")),
        ranges: writer.ranges,
        constant_tests: writer.constant_tests,
    }
}

impl Writer<'_> {
    fn either(&self, javascript: String, python: String) -> String {
        if self.language == Language::JavaScript {
            javascript
        } else {
            python
        }
    }

    fn line(&mut self, depth: usize, text: String) {
        let unit = self.either("  ".into(), "    ".into());
        self.lines.push(unit.repeat(depth) + &text);
    }

    fn simple(&mut self, depth: usize, text: String) {
        self.line(depth, self.either(format!("{text};"), text));
    }

    fn variable(&mut self) -> &'static str {
        VARIABLES[self.chance.below(VARIABLES.len())]
    }

    fn value(&mut self, depth: usize) -> String {
        match self.chance.below(if depth == 0 { 3 } else { 7 }) {
            0 => self.chance.below(10).to_string(),
            1 | 2 => self.variable().to_owned(),
            3 => format!("tick({})", self.value(depth - 1)),
            4 => format!("{} + {}", self.value(depth - 1), self.value(depth - 1)),
            _ => {
                let helper = HELPERS[self.chance.below(HELPERS.len())];
                format!(
                    "{helper}({}, {})",
                    self.value(depth - 1),
                    self.value(depth - 1)
                )
            }
        }
    }

    fn block(&mut self, depth: usize, in_loop: bool) {
        let mut starts = Vec::new();
        for _ in 0..1 + self.chance.below(3) + if depth == 1 { 2 } else { 0 } {
            starts.push(self.lines.len() + 1);
            self.statement(depth, in_loop);
            self.ranges
                .extend(starts.iter().map(|&start| (start, self.lines.len())));
        }
    }

    fn close(&mut self, depth: usize) {
        if self.language == Language::JavaScript {
            self.line(depth, "}".into());
        }
    }

    fn branch(&mut self, depth: usize, test: &str) {
        self.line(
            depth,
            self.either(format!("if ({test}) {{"), format!("if {test}:")),
        );
    }

    fn statement(&mut self, depth: usize, in_loop: bool) {
        let (variable, value) = (self.variable(), self.value(2));
        match self.chance.below(if depth < 4 { 11 } else { 5 }) {
            0 | 1 => self.simple(depth, format!("{variable} = {value}")),
            2 => self.simple(depth, format!("{variable} += {value}")),
            3 => self.simple(
                depth,
                self.either(format!("console.log({value})"), format!("print({value})")),
            ),
            4 => {
                let jumps = [
                    format!("return {variable}"),
                    "break".to_owned(),
                    "continue".to_owned(),
                ];
                let jump = jumps[self.chance.below(if in_loop { 3 } else { 1 })].clone();
                self.branch(depth, &format!("({value}) % 3 == 0"));
                self.simple(depth + 1, jump);
                self.close(depth);
            }
            kind @ 5..=7 => {
                let constants = if self.language == Language::JavaScript {
                    ["true", "false"]
                } else {
                    ["True", "False"]
                };
                let test = if kind == 7 {
                    constants[self.chance.below(2)].to_owned()
                } else {
                    format!("{value} > 6")
                };
                self.branch(depth, &test);
                self.constant_tests
                    .extend((kind == 7).then_some(self.lines.len()));
                self.block(depth + 1, in_loop);
                if self.chance.below(2) == 0 {
                    self.line(depth, self.either("} else {".into(), "else:".into()));
                    self.block(depth + 1, in_loop);
                }
                self.close(depth);
            }
            8 | 9 => {
                self.line(
                    depth,
                    self.either(
                        format!("for (const i{depth} of [1, 2, 3]) {{"),
                        format!("for i{depth} in [1, 2, 3]:"),
                    ),
                );
                self.simple(depth + 1, format!("{variable} += i{depth}"));
                self.block(depth + 1, true);
                self.close(depth);
            }
            _ => {
                self.line(depth, self.either("try {".into(), "try:".into()));
                self.block(depth + 1, in_loop);
                self.line(
                    depth,
                    self.either("} catch {".into(), "except ValueError:".into()),
                );
                self.block(depth + 1, in_loop);
                self.close(depth);
            }
        }
    }
}
