//! Where each kind of instrumentation stands to Heddle's passes and plugins.

use super::list::List;

/// Who carries an option out, and when.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Turn {
    /// Clang's front end, alone. What it writes is ordinary IR.
    FrontEnd,
    /// A pass of LLVM's, on the front end's IR. Heddle's may follow.
    First,
    /// A pass of LLVM's, on optimised IR. Heddle's may come first.
    Last,
    /// A pass of LLVM's that needs metadata which Heddle does not keep.
    Alone,
}

static FIRST: List = List::new(
    "-coverage-data-file* -coverage-notes-file* -fcoverage-mapping -fprofile-arcs -fprofile-instrument=clang
    -ftest-coverage",
);
static LAST: List = List::new("-fmemory-profile* -fpass-plugin=* -fprofile-instrument=* -fsanitize-coverage-*");

static SANITIZERS_OF_THE_FRONT_END: List = List::new(
    "alignment array-bounds bool builtin enum float-cast-overflow float-divide-by-zero function implicit-* integer-divide-by-zero
    leak nonnull-attribute null nullability-* object-size pointer-overflow return returns-nonnull-attribute scudo shift-*
    signed-integer-overflow unreachable unsigned-* vla-bound vptr",
);
static SANITIZERS_THAT_COME_LAST: List = List::new(
    "address dataflow fuzzer fuzzer-no-link hwaddress kernel-address kernel-hwaddress kernel-memory local-bounds memory
    numerical pointer-compare pointer-subtract realtime safe-stack shadow-call-stack thread",
);

impl Turn {
    /// That of an option of `clang -cc1`, if it asks for instrumentation.
    pub fn of(option: &str) -> Option<Self> {
        let of_sanitizer = |name| match name {
            _ if SANITIZERS_OF_THE_FRONT_END.has(name) => Self::FrontEnd,
            _ if SANITIZERS_THAT_COME_LAST.has(name) => Self::Last,
            _ => Self::Alone,
        };
        match option.strip_prefix("-fsanitize=") {
            Some(names) => names.split(',').map(of_sanitizer).max(),
            None if FIRST.has(option) => Some(Self::First),
            None => LAST.has(option).then_some(Self::Last),
        }
    }

    /// Whether an option needs a pass of LLVM's.
    pub fn needs_llvm(option: &str) -> bool {
        Self::of(option) > Some(Self::FrontEnd)
    }
}
