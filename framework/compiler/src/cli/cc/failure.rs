//! How a command fails.

use crate::Error;

pub enum Failure {
    Heddle(Error),
    /// The user has been told why. This is the exit status.
    Reported(u8),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Heddle(error)
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Error::system(message).into()
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Error::system(error).into()
    }
}

impl Failure {
    /// Tells the user, and returns the exit status.
    pub fn report(self) -> u8 {
        match self {
            Self::Heddle(error) => {
                eprintln!("{error}");
                error.exit_status()
            }
            Self::Reported(status) => status,
        }
    }
}
