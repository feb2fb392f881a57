//! Shows what Heddle has to say about a file as clang would: at the source's line, and subject to `-W` options.

use std::fmt::Write;
use std::path::Path;

use heddle_ir::{Diagnostic, Renderer, Severity};

use super::cc1::Cc1;
use super::driver::Driver;
use super::failure::Failure;
use super::list::List;
use super::source::Compiled;
use super::warnings::{self, Level};
use crate::output::write_output;

/// How the back end's warnings start, and clang's names for their groups.
const GROUPS: [(&str, &str); 2] = [("stack frame size (", "frame-larger-than"), ("call to '", "attribute-warning")];
/// Clang's group for the warnings of plugins.
const OTHER_GROUP: &str = "backend-plugin";
const STACK_USAGE: &str = "stack usage: ";
/// Lines, under the names that the preprocessor gives their files.
const LOCATING: &str = "-debug-info-kind=line-tables-only -dwarf-version=4 -fdebug-compilation-dir=.";

fn group_of(diagnostic: &Diagnostic) -> Option<&'static str> {
    GROUPS.iter().find(|(start, _)| diagnostic.message.starts_with(start)).map(|&(_, group)| group)
}

/// The message without the `[PASS]` at its end.
fn unsigned(message: &str) -> &str {
    message.strip_suffix(']').and_then(|rest| rest.rsplit_once(" [")).map_or(message, |(text, _)| text)
}

impl Driver {
    /// Returns the output, unless there is an error.
    pub(super) fn report(&self, cc1: &Cc1, compiled: Compiled, target: &str) -> Result<Vec<u8>, Failure> {
        let (usage, mut diagnostics): (Vec<_>, Vec<_>) =
            compiled.diagnostics.into_iter().partition(|diagnostic| diagnostic.message.starts_with(STACK_USAGE));
        if cc1.has("-w") {
            diagnostics.retain(|diagnostic| diagnostic.severity != Severity::Warning);
        }
        let own_error = compiled
            .output
            .as_ref()
            .err()
            .and_then(|error| error.diagnostic())
            .filter(|error| group_of(error).is_some());
        diagnostics.extend(own_error.cloned());
        if diagnostics.iter().any(|diagnostic| group_of(diagnostic).is_some()) && cc1.can_reread() {
            self.locate(cc1, target, &mut diagnostics)?;
        }

        let (mut has_error, mut preprocessed) = (false, None);
        let input = cc1.input.to_string_lossy();
        let mut renderer = Renderer::new(&input, b"");
        for mut diagnostic in diagnostics {
            let group = group_of(&diagnostic);
            if group.is_some() {
                diagnostic.message.truncate(unsigned(&diagnostic.message).len());
            }
            if diagnostic.severity == Severity::Warning {
                match level(cc1, &diagnostic, &mut preprocessed)? {
                    Level::Ignored => continue,
                    Level::Warning => diagnostic.message.extend(group.map(|group| format!(" [-W{group}]"))),
                    Level::Error => {
                        diagnostic.severity = Severity::Error;
                        let _ = write!(diagnostic.message, " [-Werror,-W{}]", group.unwrap_or(OTHER_GROUP));
                    }
                }
            }
            has_error |= diagnostic.severity == Severity::Error;
            eprintln!("{}", renderer.render(&diagnostic));
        }
        if let Some(file) = cc1.value("-stack-usage-file").filter(|_| target != "llvm" && compiled.output.is_ok()) {
            write_output(Path::new(file), stack_usage(cc1, &usage).as_bytes())?;
        }
        let is_shown = own_error.is_some();
        match compiled.output {
            Err(error) if !is_shown => Err(error.into()),
            Ok(output) if !has_error => Ok(output),
            _ => Err(Failure::Reported(1)),
        }
    }

    /// Compiles the file again with lines, which would slow every compile if they were always asked for.
    fn locate(&self, cc1: &Cc1, target: &str, diagnostics: &mut [Diagnostic]) -> Result<(), Failure> {
        let mut cc1 = cc1.clone();
        cc1.remove(&List::new("-debug-info-kind=* -fdebug-prefix-map=*"));
        let again = self.run_heddle(&cc1, &cc1.front_end(LOCATING).capture(&[])?.stdout, target);
        let mut located = again.diagnostics;
        located.extend(again.output.err().and_then(|error| error.diagnostic().cloned()));
        for diagnostic in diagnostics {
            let is_twin =
                |other: &Diagnostic| other.message == diagnostic.message && other.function == diagnostic.function;
            if let Some(twin) = located.iter().position(is_twin) {
                diagnostic.source = located.remove(twin).source;
            }
        }
        Ok(())
    }
}

fn level(cc1: &Cc1, warning: &Diagnostic, preprocessed: &mut Option<String>) -> Result<Level, Failure> {
    let Some(group) = group_of(warning) else {
        // A plugin that only reports must not stop a build that has a blanket -Werror.
        return Ok(warnings::by_options(cc1.names().filter(|&option| option != "-Werror"), OTHER_GROUP));
    };
    let by_options = warnings::by_options(cc1.names(), group);
    let Some(place) = warning.source.as_ref().filter(|_| cc1.can_reread()) else { return Ok(by_options) };
    let text = match preprocessed {
        Some(text) => text,
        None => preprocessed.insert(String::from_utf8_lossy(&cc1.preprocessor().capture(&[])?.stdout).into_owned()),
    };
    Ok(warnings::by_pragmas(text, &place.file, place.line, group).unwrap_or(by_options))
}

/// A line for each function: `FILE:LINE:NAME`, its bytes, and `static` or `dynamic`.
fn stack_usage(cc1: &Cc1, notes: &[Diagnostic]) -> String {
    let mut text = String::new();
    for note in notes {
        let place = note
            .source
            .as_ref()
            .map_or(cc1.input.display().to_string(), |place| format!("{}:{}", place.file, place.line));
        let (function, usage) =
            (note.function.as_deref().unwrap_or_default(), &unsigned(&note.message)[STACK_USAGE.len()..]);
        let _ = writeln!(text, "{place}:{function}\t{}", usage.replace(' ', "\t"));
    }
    text
}
