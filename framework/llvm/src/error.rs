//! Why, and where, the input was refused.

use std::borrow::Cow;

use heddle_ir::Diagnostic;
use heddle_plugin::Type;

/// A refusal. It is one pointer, so that a `Result` comes back in registers.
#[derive(Debug)]
pub struct Error(Box<(usize, String)>);

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    /// A refusal of the text at byte offset `at`. For bitcode, which has no lines to show, the number is not used.
    #[cold]
    pub fn new(at: usize, cause: impl std::fmt::Display) -> Self {
        Self(Box::new((at, cause.to_string())))
    }

    /// Says which symbol it is about.
    #[cold]
    pub fn within(self, symbol: &str) -> Self {
        Self::new(self.0.0, format_args!("{}; in @{}", self.0.1, excerpt(symbol.as_bytes())))
    }

    pub fn without_place(self) -> Diagnostic {
        Diagnostic::new(self.0.1)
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
        return Err($crate::error::Error::new($at, format_args!($($cause)+)))
    };
}
pub(crate) use refuse;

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

#[cold]
pub fn wrong_type(at: usize, wanted: Type, found: Type) -> Error {
    Error::new(at, format_args!("expected the type `{}` here, found `{}`", brief(wanted), brief(found)))
}

/// The start of a type's spelling. The whole may be exponentially longer than the named types that it was made of.
pub fn brief(ty: Type) -> String {
    let mut buffer = [0; 128];
    let mut rest = &mut buffer[..];
    let _ = std::io::Write::write_fmt(&mut rest, format_args!("{ty}"));
    let unused = rest.len();
    excerpt(&buffer[..buffer.len() - unused])
}

/// [`String::from_utf8_lossy`], which is slow on long valid names.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}
