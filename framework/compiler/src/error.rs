//! The error that the API returns.

use std::fmt;
use std::path::Path;

/// Why something could not be done, in words for the user. An error in IR text names its place and shows its line.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
    is_usage: bool,
}

/// The result of anything in Heddle that can fail.
pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self::rendered(format!("error: {message}"))
    }

    /// An error that is already laid out for the terminal.
    pub(crate) fn rendered(message: String) -> Self {
        Self { message, is_usage: false }
    }

    /// A request that makes no sense, whatever the input.
    pub(crate) fn usage(message: impl fmt::Display) -> Self {
        Self { is_usage: true, ..Self::new(message) }
    }

    pub(crate) fn file(action: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(format_args!("cannot {action} {}: {cause}", path.display()))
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
