//! Whether what gdb shows of optimised code is true: the variables of Csmith's programs at `-O2`, against `clang -O0`.
//!
//! Each build stops the first time that it comes to each line. Clang's own `-O2` build sets the mark, since moving code
//! makes some of those stops come at another time.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::gdb;
use crate::csmith;
use crate::process::{Run, command};
use crate::seeds::Seeds;
use crate::table::{Table, figure};
use crate::workspace::{CLANG, RAW_IR, Workspace, read_text, repository};

const SCRIPT: &str = "bench/src/debugger/values.py";
/// With the last, no variable holds whatever the stack did.
const FLAGS: [&str; 4] = ["-w", "-g", "-I/usr/include/csmith", "-ftrivial-auto-var-init=zero"];

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    seeds: Seeds,
    /// Print each wrong value of Heddle's build
    #[arg(long)]
    list: bool,
}

/// What gdb has seen of one build.
struct Seen {
    lines: Vec<usize>,
    /// By line, function and name.
    numbers: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    stops: usize,
    shown: usize,
    wrong: usize,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let tallies =
        options.seeds.map(workspace, "debug-values", |seed, folder| try_seed(workspace, seed, folder, options.list))?;
    let (programs, mut totals) = (tallies.iter().flatten().count(), [Tally::default(); 2]);
    let mut table = Table::new(["Build", "Stops", "Values shown", "Wrong", "Per cent"]);
    for (index, (name, total)) in ["Heddle -O2", "clang -O2"].into_iter().zip(&mut totals).enumerate() {
        for Tally { stops, shown, wrong } in tallies.iter().flatten().map(|both| both[index]) {
            *total = Tally { stops: total.stops + stops, shown: total.shown + shown, wrong: total.wrong + wrong };
        }
        let counts = [total.stops, total.shown, total.wrong].map(|count| count.to_string());
        table.row(name, counts.into_iter().chain([figure(100.0 * total.wrong as f64 / total.shown as f64)]));
    }
    println!("{programs} programs ran; {} more did not finish\n\n{table}", tallies.len() - programs);
    let [ours, theirs] = totals;
    ensure!(ours.shown > 0 && theirs.shown > 0, "gdb showed no variable");
    ensure!(
        ours.wrong * theirs.shown <= theirs.wrong * ours.shown,
        "a larger share of Heddle's values is wrong than of clang's"
    );
    Ok(())
}

/// Heddle's tally and clang's, unless the program does not finish. All but Heddle's build is kept for the next run.
fn try_seed(workspace: &Workspace, seed: u64, folder: &Path, lists: bool) -> Result<Option<[Tally; 2]>> {
    let clang = |flags: &[&str], output: &str| {
        command!(CLANG, "test.c", "-o", output).args(FLAGS).args(flags).current_dir(folder).succeed().map(drop)
    };
    let (program, [truth, peer]) = (folder.join("a.out"), ["O0.txt", "O2.txt"].map(|name| folder.join(name)));
    if !peer.exists() {
        let source = csmith::source(seed)?;
        fs::write(folder.join("test.c"), &source)?;
        clang(&["-O0"], "a.out")?;
        let mut sessions = [String::new(), String::new()];
        if command!(program).attempt(csmith::REFERENCE_SECONDS)?.status.success() {
            sessions[0] = session(&program, &statement_lines(&source))?;
            clang(&[&RAW_IR[..], &["-S"]].concat(), "raw.ll")?;
            clang(&["-O2"], "a.out")?;
            sessions[1] = session(&program, &Seen::of(&sessions[0]).lines)?;
        }
        [&truth, &peer].into_iter().zip(sessions).try_for_each(|(path, session)| fs::write(path, session))?;
    }
    let truth = Seen::of(&read_text(&truth)?);
    if truth.lines.is_empty() {
        return Ok(None);
    }
    let object = folder.join("heddle.o");
    workspace.heddle()?.compile(&folder.join("raw.ll"), 2, 1, &object).succeed()?;
    command!("gcc", object, "-o", program).succeed()?;
    let (ours, theirs) = (Seen::of(&session(&program, &truth.lines)?), Seen::of(&read_text(&peer)?));
    for (what, shown, right) in ours.against(&truth).filter(|(_, shown, right)| lists && shown != right) {
        println!("seed {seed}, line {what}: {shown}, not {right}");
    }
    Ok(Some([ours, theirs].map(|seen| Tally {
        stops: seen.lines.len(),
        shown: seen.against(&truth).count(),
        wrong: seen.against(&truth).filter(|(_, shown, right)| shown != right).count(),
    })))
}

/// Those of the generated functions, which come before `main`.
fn statement_lines(source: &str) -> Vec<usize> {
    let lines = source.lines().zip(1..).take_while(|(text, _)| !text.starts_with("int main"));
    let is_statement = |text: &str| text.starts_with("    ") && !text.trim_start().starts_with(['{', '}', '/']);
    lines.filter(|(text, _)| is_statement(text)).map(|(_, number)| number).collect()
}

fn session(program: &Path, lines: &[usize]) -> Result<String> {
    let lines = format!("set $lines = \"{}\"", lines.iter().map(|line| format!("{line} ")).collect::<String>());
    let script = format!("source {}", repository().join(SCRIPT).display());
    let session = gdb(&["set breakpoint always-inserted on", &lines, &script], &command!(program))?;
    ensure!(
        session.lines().any(|line| line == "finished"),
        "gdb did not finish with {}:\n{session:.2000}",
        program.display()
    );
    Ok(session)
}

impl Seen {
    fn of(session: &str) -> Self {
        let numbers = session.lines().filter_map(|line| line.strip_prefix("= ")?.rsplit_once(' '));
        Self {
            lines: session.lines().filter_map(|line| line.strip_prefix("stopped ")?.parse().ok()).collect(),
            numbers: numbers.map(|(what, number)| (what.to_owned(), number.to_owned())).collect(),
        }
    }

    /// What both have seen, with this one's number and the other's.
    fn against<'a>(&'a self, truth: &'a Self) -> impl Iterator<Item = (&'a String, &'a String, &'a String)> {
        self.numbers.iter().filter_map(|(what, shown)| Some((what, shown, truth.numbers.get(what)?)))
    }
}
