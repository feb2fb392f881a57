//! The options to try: all that clang lists under `-f` and `-m`, each with some values, and those documented as hints.

use anyhow::{Context, Result, ensure};

use crate::process::{Run, command};
use crate::workspace::{CLANG, Workspace, read_text, repository};

/// It suits a count, an alignment and the name of a file or a function alike.
const ANY_VALUE: &str = "64";

/// Values that clang accepts but does not list.
const VALUES: [(&str, &str); 30] = [
    ("-fbasic-block-sections=", "all"),
    ("-fbinutils-version=", "2.35"),
    ("-fc++-abi=", "itanium"),
    ("-fclang-abi-compat=", "6"),
    ("-fdebug-default-version=", "3 4"),
    ("-fdebug-prefix-map=", "/=/elsewhere/"),
    ("-fdenormal-fp-math=", "preserve-sign"),
    ("-fexcess-precision=", "fast standard"),
    ("-ffile-prefix-map=", "/=/elsewhere/"),
    ("-ffp-model=", "fast strict"),
    ("-fmacro-prefix-map=", "/=/elsewhere/"),
    ("-fno-builtin-", "memcpy sqrt"),
    ("-fopenmp=", "libomp"),
    ("-fpack-struct=", "1"),
    ("-fsanitize-coverage=", "trace-pc-guard"),
    ("-fsanitize=", "address kcfi memory safe-stack thread undefined"),
    ("-mabi=", "ms sysv"),
    ("-malign-branch=", "jcc"),
    ("-march=", "x86-64-v2 x86-64-v3 x86-64-v4"),
    ("-masm=", "intel"),
    ("-mcmodel=", "kernel large medium small"),
    ("-mfpmath=", "387 sse"),
    ("-mharden-sls=", "all"),
    ("-mprefer-vector-width=", "128"),
    ("-mstack-alignment=", "8 32"),
    ("-mstack-protector-guard-reg=", "gs"),
    ("-mstack-protector-guard-symbol=", "guard"),
    ("-mstack-protector-guard=", "global tls"),
    ("-mtls-dialect=", "gnu gnu2"),
    ("-mtune=", "znver3"),
];

/// Options whose value is a word of its own.
const SEPARATE: [&str; 3] = ["-mllvm -x86-asm-syntax=intel", "-mthread-model single", "-fdebug-compilation-dir ."];

pub fn names() -> Result<Vec<String>> {
    let names = [completions("-f")?, completions("-m")?].concat();
    ensure!(names.len() > 1000, "{CLANG} lists only {} options", names.len());
    Ok(names)
}

/// Each option with each of its values.
pub fn spell_out(workspace: &Workspace, names: &[String]) -> Result<Vec<String>> {
    let forms = workspace.parallel(names, |name| {
        if let Some(separate) = SEPARATE.iter().find(|form| form.split(' ').next() == Some(name)) {
            return Ok(vec![separate.to_string()]);
        }
        let mut values = match VALUES.iter().find(|(option, _)| option == name) {
            Some((_, values)) => values.split(' ').map(str::to_owned).collect(),
            None if name.ends_with('=') => completions(name)?,
            None if name.ends_with('-') => vec![],
            None => vec![String::new()],
        };
        if values.is_empty() {
            values.push(ANY_VALUE.to_owned());
        }
        Ok(values.iter().map(|value| format!("{name}{value}")).collect())
    })?;
    Ok(forms.concat())
}

fn completions(start: &str) -> Result<Vec<String>> {
    let listed = command!(CLANG, format!("--autocomplete={start}")).succeed()?.stdout;
    // An option's help follows a tab, and may run on to indented lines.
    let words = listed.lines().filter_map(|line| line.split('\t').next());
    Ok(words.filter(|word| !word.is_empty() && !word.contains(' ')).map(str::to_owned).collect())
}

/// The options that the manual calls tuning hints, so that the list stands in one place.
pub struct Hints(Vec<String>);

impl Hints {
    pub fn read() -> Result<Self> {
        let manual = read_text(&repository().join("docs/builds.md"))?;
        let (_, section) = manual.split_once("\n### Tuning hints\n").context("docs/builds.md lists no hints")?;
        let rows = section.lines().take_while(|line| !line.starts_with('#')).filter(|line| line.starts_with('|'));
        Ok(Hints(rows.flat_map(|row| row.split('`').skip(1).step_by(2)).map(str::to_owned).collect()))
    }

    /// `*` at the end of a hint stands for anything.
    pub fn has(&self, option: &str) -> bool {
        self.0.iter().any(|hint| hint.strip_suffix('*').map_or(hint == option, |start| option.starts_with(start)))
    }
}
