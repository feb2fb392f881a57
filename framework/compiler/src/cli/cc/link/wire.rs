//! What Heddle and its plugin in the linker say to each other. Both are built from this file.
//!
//! The plugin asks, and Heddle answers. Heddle ends a link that it gives up by closing the socket.

use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::UnixStream;

/// The variable that tells the plugin the descriptor of its socket.
pub const SOCKET_VARIABLE: &str = "HEDDLE_LINKER_SOCKET";

/// A question of the plugin's.
pub enum Question {
    /// Does Heddle claim the object that lies there? The answer is its symbols, if so.
    Claim { path: Vec<u8>, offset: u64, size: u64 },
    /// The linker has read everything, and writes this kind of output. For each claimed object that it takes, it has
    /// resolved each symbol so. The answer is the path of the object that replaces them all, if there is one.
    Compile { output: u64, resolutions: Vec<Option<Vec<u8>>> },
}

/// A symbol, in the numbers of the linker's interface.
#[derive(Clone, Default)]
pub struct LinkerSymbol {
    pub name: Vec<u8>,
    pub kind: u8,
    pub visibility: u8,
    pub size: u64,
    pub comdat: Option<Vec<u8>>,
}

impl LinkerSymbol {
    pub const DEFINED: u8 = 0;
    pub const WEAKLY_DEFINED: u8 = 1;
    pub const UNDEFINED: u8 = 2;
    pub const WEAKLY_UNDEFINED: u8 = 3;
    pub const COMMON: u8 = 4;

    pub const DEFAULT: u8 = 0;
    pub const PROTECTED: u8 = 1;
    pub const HIDDEN: u8 = 3;
}

pub struct Channel(BufReader<UnixStream>);

impl Channel {
    pub fn new(socket: UnixStream) -> Self {
        Self(BufReader::new(socket))
    }

    pub fn send(&mut self, message: &impl Message) -> io::Result<()> {
        let mut bytes = Vec::new();
        message.write(&mut bytes);
        self.0.get_mut().write_all(&bytes)
    }

    pub fn receive<T: Message>(&mut self) -> io::Result<T> {
        T::read(&mut self.0)
    }
}

pub trait Message: Sized {
    fn write(&self, out: &mut Vec<u8>);
    fn read(input: &mut impl Read) -> io::Result<Self>;
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Message for $ty {
            fn write(&self, out: &mut Vec<u8>) {
                out.extend(self.to_ne_bytes());
            }

            fn read(input: &mut impl Read) -> io::Result<Self> {
                let mut bytes = [0; size_of::<Self>()];
                input.read_exact(&mut bytes).map(|()| Self::from_ne_bytes(bytes))
            }
        }
    )*};
}
numbers!(u8, u64);

impl<T: Message> Message for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u64).write(out);
        self.iter().for_each(|item| item.write(out));
    }

    fn read(input: &mut impl Read) -> io::Result<Self> {
        (0..u64::read(input)?).map(|_| T::read(input)).collect()
    }
}

impl<T: Message> Message for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(self.is_some().into());
        self.iter().for_each(|item| item.write(out));
    }

    fn read(input: &mut impl Read) -> io::Result<Self> {
        (u8::read(input)? != 0).then(|| T::read(input)).transpose()
    }
}

impl Message for LinkerSymbol {
    fn write(&self, out: &mut Vec<u8>) {
        self.name.write(out);
        out.extend([self.kind, self.visibility]);
        self.size.write(out);
        self.comdat.write(out);
    }

    fn read(input: &mut impl Read) -> io::Result<Self> {
        let (name, kind, visibility) = (Vec::read(input)?, u8::read(input)?, u8::read(input)?);
        Ok(Self { name, kind, visibility, size: u64::read(input)?, comdat: Option::read(input)? })
    }
}

impl Message for Question {
    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Claim { path, offset, size } => {
                out.push(0);
                path.write(out);
                offset.write(out);
                size.write(out);
            }
            Self::Compile { output, resolutions } => {
                out.push(1);
                output.write(out);
                resolutions.write(out);
            }
        }
    }

    fn read(input: &mut impl Read) -> io::Result<Self> {
        Ok(match u8::read(input)? {
            0 => Self::Claim { path: Vec::read(input)?, offset: u64::read(input)?, size: u64::read(input)? },
            _ => Self::Compile { output: u64::read(input)?, resolutions: Vec::read(input)? },
        })
    }
}
