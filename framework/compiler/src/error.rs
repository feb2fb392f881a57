//! The error that the API returns.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use heddle_ir::{Diagnostic, ErrorKind};
use heddle_plugin::panic_message;

/// Also what an arena panics with.
pub(crate) const OUT_OF_MEMORY: &str = "out of memory";

/// Why something could not be done, in words for the user. An error in IR text names its place and shows its line.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
    kind: ErrorKind,
    /// Whether the command line itself is wrong.
    is_misuse: bool,
    /// In the input, and in the program's source.
    places: Box<[Option<Place>; 2]>,
    diagnostic: Option<Box<Diagnostic>>,
}

/// Where in a text an [`Error`] is.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Place {
    /// The module's name, or the source file as the debug information gives it.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1; 0 if it is not known.
    pub column: usize,
}

/// The result of anything in Heddle that can fail.
pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    /// What it comes of.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Its place in the module, if that is text.
    pub fn place(&self) -> Option<&Place> {
        self.places[0].as_ref()
    }

    /// Its place in the source that the module was made of, if the module has lines.
    pub fn source_place(&self) -> Option<&Place> {
        self.places[1].as_ref()
    }

    fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self::rendered(kind, format!("error: {message}"))
    }

    /// An error that is already laid out for the terminal.
    pub(crate) fn rendered(kind: ErrorKind, message: String) -> Self {
        Self { message, kind, is_misuse: false, places: Box::default(), diagnostic: None }
    }

    /// What compiling a module has run into. `text` is the input, if that is text.
    pub(crate) fn in_module(diagnostic: Diagnostic, name: &str, text: &[u8]) -> Self {
        let place = diagnostic.place_in(text).map(|(line, column)| Place { file: name.to_owned(), line, column });
        let mut error = Self { message: diagnostic.render(name, text), ..Self::diagnosed(diagnostic) };
        error.places[0] = place;
        error
    }

    /// The same, where there is no input to show.
    pub(crate) fn diagnosed(diagnostic: Diagnostic) -> Self {
        let source = diagnostic.source.as_ref();
        let source =
            source.map(|it| Place { file: it.file.clone(), line: it.line as usize, column: it.column as usize });
        let error = Self::new(diagnostic.kind, &diagnostic);
        Self { places: Box::new([None, source]), diagnostic: Some(Box::new(diagnostic)), ..error }
    }

    pub(crate) fn usage(message: impl fmt::Display) -> Self {
        Self { is_misuse: true, ..Self::request(message) }
    }

    /// A request that is well formed, but cannot be met.
    pub(crate) fn request(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn system(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::System, message)
    }

    pub(crate) fn input(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn file(action: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::system(format_args!("cannot {action} {}: {cause}", path.display()))
    }

    /// `None` unless compiling a module has failed.
    pub(crate) fn diagnostic(&self) -> Option<&Diagnostic> {
        self.diagnostic.as_deref()
    }

    /// Whether Heddle cannot compile the module, though another compiler might.
    pub(crate) fn is_refusal(&self) -> bool {
        self.diagnostic.is_some() && !matches!(self.kind, ErrorKind::Program | ErrorKind::Plugin)
    }

    /// The status with which the command line exits.
    pub(crate) fn exit_status(&self) -> u8 {
        if self.is_misuse { 2 } else { 1 }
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
        OUT_OF_MEMORY => Err(Diagnostic::new(OUT_OF_MEMORY).of_kind(ErrorKind::OutOfMemory)),
        message => Err(internal_error(message)),
    })
}

pub(crate) fn internal_error(message: &str) -> Diagnostic {
    let advice = "This is a bug in Heddle. `heddle reduce` can shrink the input for a report.";
    Diagnostic::new(format!("internal error: {message}\n{advice}")).of_kind(ErrorKind::Internal)
}
