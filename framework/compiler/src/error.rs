//! The error that the API returns.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use heddle_ir::Diagnostic;
use heddle_plugin::panic_message;

/// Also what an arena panics with.
pub(crate) const OUT_OF_MEMORY: &str = "out of memory";

/// Why something could not be done, in words for the user. An error in IR text names its place and shows its line.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
    is_usage: bool,
    diagnostic: Option<Box<Diagnostic>>,
}

/// The result of anything in Heddle that can fail.
pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self::rendered(format!("error: {message}"))
    }

    /// An error that is already laid out for the terminal.
    pub(crate) fn rendered(message: String) -> Self {
        Self { message, is_usage: false, diagnostic: None }
    }

    /// What compiling a module has run into. `text` is the input, if that is text.
    pub(crate) fn in_module(diagnostic: Diagnostic, name: &str, text: &[u8]) -> Self {
        Self { message: diagnostic.render(name, text), is_usage: false, diagnostic: Some(Box::new(diagnostic)) }
    }

    /// The same, where there is no input to show.
    pub(crate) fn diagnosed(diagnostic: Diagnostic) -> Self {
        Self { diagnostic: Some(Box::new(diagnostic.clone())), ..Self::new(diagnostic) }
    }

    /// A request that makes no sense, whatever the input.
    pub(crate) fn usage(message: impl fmt::Display) -> Self {
        Self { is_usage: true, ..Self::new(message) }
    }

    pub(crate) fn file(action: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(format_args!("cannot {action} {}: {cause}", path.display()))
    }

    /// `None` unless compiling a module has failed.
    pub(crate) fn diagnostic(&self) -> Option<&Diagnostic> {
        self.diagnostic.as_deref()
    }

    /// Whether Heddle cannot compile the module, though another compiler might.
    pub(crate) fn is_refusal(&self) -> bool {
        self.diagnostic().is_some_and(|diagnostic| !diagnostic.is_final)
    }

    /// The status with which the command line exits.
    pub(crate) fn exit_status(&self) -> u8 {
        if self.is_usage { 2 } else { 1 }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Turns a panic in the host into an error.
#[inline]
pub(crate) fn contain_panics<T>(
    work: impl FnOnce() -> std::result::Result<T, Diagnostic>,
) -> std::result::Result<T, Diagnostic> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| match panic_message(&*panic) {
        OUT_OF_MEMORY => Err(Diagnostic::new(OUT_OF_MEMORY)),
        message => Err(Diagnostic::new(internal_error(message))),
    })
}

pub(crate) fn internal_error(message: &str) -> String {
    format!("internal error: {message}\nThis is a bug in Heddle. `heddle reduce` can shrink the input for a report.")
}
