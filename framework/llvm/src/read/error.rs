//! Why, and where, the input was refused.

use heddle_ir::Diagnostic;

/// A refusal. It is one pointer, so that a `Result` comes back in registers.
#[derive(Debug)]
pub struct Error(Box<(usize, String)>);

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    /// A refusal of the text at byte offset `at`.
    #[cold]
    pub fn new(at: usize, cause: impl std::fmt::Display) -> Self {
        Self(Box::new((at, cause.to_string())))
    }
}

impl From<Error> for Diagnostic {
    fn from(Error(error): Error) -> Self {
        Self::at(error.0, error.1)
    }
}

/// Returns an [`Error`] at a byte offset, with a formatted cause.
macro_rules! refuse {
    ($at:expr, $($cause:tt)+) => {
        return Err($crate::read::error::Error::new($at, format_args!($($cause)+)))
    };
}
pub(super) use refuse;

/// Bytes of the input, cut short and escaped to fit in a message.
pub fn excerpt(bytes: &[u8]) -> String {
    const LONGEST: usize = 120;
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST)]);
    let ellipsis = if bytes.len() > LONGEST { "..." } else { "" };
    text.chars()
        .map(
            |c| if c.is_control() || c.is_whitespace() && c != ' ' { c.escape_default().to_string() } else { c.into() },
        )
        .collect::<String>()
        + ellipsis
}
