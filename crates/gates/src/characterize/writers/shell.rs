//! A bats file, in which outside commands are stubs that record how they were called.

use recut_toolchain::Job;

use super::{Case, Pin, Subject, Value, Writer, headline, nearest, relative};
use crate::bench::{Bench, Tree, add, join, operand, parent};
use crate::characterize::shell_effects::FILTERS;
use crate::stacks::shell::{bats_job, is_suite};

const SETUP: &str = r#"
# Outside commands are stubs that only record their arguments. It runs in an empty folder.
setup() {
  script=$BATS_TEST_DIRNAME/@SCRIPT
  stubs=$BATS_TEST_TMPDIR/stubs
  mkdir "$stubs" "$BATS_TEST_TMPDIR/work"
  cd "$BATS_TEST_TMPDIR/work" || return
  for name in @FILTERS; do
    ln -s "$(command -v "$name")" "$stubs/$name"
  done
@STUBS}

# shellcheck disable=SC2016
call() {
  : >"$stubs/../calls"
  run env -i HOME="$PWD" PATH="$stubs" "$BASH" -c \
    'call=("${@:2}") file=$1; set --; source "$file"; @RESTRICT"${call[@]}"' bash "$script" "$@" </dev/null
  calls=$(@LIST "$stubs/../calls")
}
"#;

const STUBS: &str = r#"  cat >"$stubs/../stub" <<'END'
#!/bin/sh
while read -r line; do :; done
echo "${0##*/} $*" >>"${0%/*}/../calls"
END
  chmod +x "$stubs/../stub"
  for name in @NAMES; do
    ln -s ../stub "$stubs/$name"
  done
"#;

const PROBE: &str = r#"
say() {
  if ((status > 127)); then exit 1; fi
  if [[ $output == *"$script"* || $output$calls == *"$BATS_TEST_TMPDIR"* ]]; then
    printf '# @@recut\t%s\tskip\n' "$1" >&3
  else
    output=${output//\\/\\\\} calls=${calls//\\/\\\\}
    output=${output//$'\n'/\\n} calls=${calls//$'\n'/\\n}
    printf '# @@recut\t%s\t%s\t%s\t%s\n' "$1" "$status" "${output//$'\t'/\\t}" "${calls//$'\t'/\\t}" >&3
  fi
}

@test "probe" {
  ulimit -S -t 5
  call declare -F @NAME
  [ "$status" -eq 0 ] || { echo "error: sourcing the script fails: $output"; false; }
  echo '# @@recut-ready' >&3
  trap - DEBUG
"#;

pub struct Shell<'a> {
    subject: &'a Subject,
    path: String,
}

impl<'a> Shell<'a> {
    pub fn new(tree: &Tree, subject: &'a Subject) -> Self {
        let suite = nearest(tree.under("").filter(|it| is_suite(it)), &subject.path);
        let usual = if tree.under("tests").next().is_some() {
            "tests"
        } else {
            "test"
        };
        let name = format!("{}_characterization.bats", subject.slug());
        Self {
            path: join(suite.map_or(usual, parent), &name),
            subject,
        }
    }

    fn setup(&self) -> String {
        let commands = &self.subject.commands;
        let names: Vec<_> = commands.stubbed.iter().map(String::as_str).collect();
        let mut stubs = STUBS.replace("@NAMES", &names.join(" "));
        if let [only] = names[..] {
            let (start, _) = stubs.split_once("  for name").unwrap_or_default();
            stubs = format!("{start}  ln -s ../stub \"$stubs/{only}\"\n");
        }
        SETUP
            .replace("@FILTERS", &FILTERS.join(" "))
            .replace("@STUBS", if names.is_empty() { "" } else { &stubs })
            .replace(
                "@RESTRICT",
                if commands.can_be_restricted {
                    "set -r; "
                } else {
                    ""
                },
            )
            .replace(
                "@LIST",
                if commands.overlap {
                    "LC_ALL=C sort"
                } else {
                    "cat"
                },
            )
            .replace(
                "@SCRIPT",
                &word(&relative(parent(&self.path), &self.subject.path)),
            )
    }

    fn call(&self, case: &Case) -> String {
        let given = case.iter().flatten().filter_map(|it| match it {
            Value::Text(text) => Some(word(text)),
            _ => None,
        });
        let words: Vec<_> = [word(&self.subject.name)]
            .into_iter()
            .chain(given)
            .collect();
        words.join(" ")
    }
}

fn word(text: &str) -> String {
    match crate::pattern!(r"^[\w./:,+-]+$").is_match(text) && text.is_ascii() {
        true => text.to_owned(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

/// What the probe printed, whose escapes are those of `$'...'`.
fn recorded(escaped: &str) -> String {
    match escaped.contains(['\\', '\'']) {
        true => format!("$'{}'", escaped.replace('\'', r"\'")),
        false => format!("'{escaped}'"),
    }
}

impl Writer for Shell<'_> {
    fn framework(&self) -> &'static str {
        "bats"
    }

    fn path(&self) -> &str {
        &self.path
    }

    fn folder(&self) -> &str {
        ""
    }

    fn probe(&self, cases: &[Case]) -> String {
        let calls = cases.iter().enumerate();
        let calls: String = calls
            .map(|(at, case)| format!("  call {}; say {at}\n", self.call(case)))
            .collect();
        format!(
            "{}{}{calls}}}\n",
            self.setup(),
            PROBE.replace("@NAME", &word(&self.subject.name))
        )
    }

    fn test(&self, pins: &[Pin]) -> String {
        let mut text = format!(
            "#!/usr/bin/env bats\n# {}\n{}",
            headline(self.subject),
            self.setup()
        );
        for (at, pin) in pins.iter().enumerate() {
            let (call, seen) = (self.call(pin.case), pin.seen);
            let title = call.replace(['"', '\\', '$', '`'], "");
            text += &format!("\n@test \"{}: {title}\" {{\n  call {call}\n", at + 1);
            text += &format!("  [ \"$status\" -eq {} ]\n", seen.kind());
            text += &format!("  [ \"$output\" = {} ]\n", recorded(seen.field(1)));
            text += &format!("  [ \"$calls\" = {} ]\n}}\n", recorded(seen.field(2)));
        }
        text
    }

    fn job(&self, bench: &Bench, _: bool) -> Job {
        let mut job = bats_job(bench);
        add(&mut job, [operand(&self.path)]);
        job
    }
}
