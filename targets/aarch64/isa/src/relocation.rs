//! The relocations that fill some bits of an instruction.

use heddle_plugin::code::RelocKind;

use crate::Word;

/// What a relocation points at.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Referent {
    Symbol,
    /// A function, or a stub that leads to it.
    Callee,
    /// The symbol's entry in the global offset table.
    GotEntry,
    /// Something that only a linker or the dynamic loader makes.
    Other,
}

#[derive(Clone, Copy)]
enum Field {
    /// The distance in pages of 4 KiB, for `adrp`.
    Page,
    /// The offset in the page, less so many low bits.
    Low(u32),
    Distance,
    None,
}

macro_rules! kinds {
    ($($name:ident = $number:literal $elf:literal $referent:ident $field:expr;)*) => {
        $(pub const $name: RelocKind = RelocKind::own($number);)*

        /// Each kind with its ELF type.
        pub const ELF_TYPES: [(RelocKind, u32); [$($number),*].len()] = [$(($name, $elf)),*];

        fn describe(kind: RelocKind) -> Option<(Referent, Field)> {
            match kind {
                $($name => Some((Referent::$referent, $field)),)*
                _ => None,
            }
        }
    };
}

kinds! {
    TLS_DESCRIPTOR_PAGE = 0 562 Other Field::None;
    TLS_DESCRIPTOR_LOAD = 1 563 Other Field::None;
    TLS_DESCRIPTOR_ADD = 2 564 Other Field::None;
    TLS_DESCRIPTOR_CALL = 3 569 Other Field::None;
    TLS_GOT_PAGE = 4 541 Other Field::None;
    TLS_GOT_LOW = 5 542 Other Field::None;
    TLS_OFFSET_HIGH = 6 549 Other Field::None;
    TLS_OFFSET_LOW = 7 551 Other Field::None;
    TLS_ARGUMENT_PAGE = 8 513 GotEntry Field::Page;
    TLS_ARGUMENT_LOW = 9 514 GotEntry Field::Low(0);
    LOW_OF_BYTE = 10 278 Symbol Field::Low(0);
    LOW_OF_HALF = 11 284 Symbol Field::Low(1);
    LOW_OF_WORD = 12 285 Symbol Field::Low(2);
    LOW_OF_DOUBLE = 13 286 Symbol Field::Low(3);
    LOW_OF_QUAD = 14 299 Symbol Field::Low(4);
    GOT_PAGE = 15 311 GotEntry Field::Page;
    GOT_LOW = 16 312 GotEntry Field::Low(3);
    JUMP = 17 282 Callee Field::Distance;
    LOW = 18 277 Symbol Field::Low(0);
    PAGE = 19 275 Symbol Field::Page;
    CALL = 20 283 Callee Field::Distance;
}

/// The kind that puts a symbol's offset in its page into a load or a store.
pub const fn low_of(access: Word) -> RelocKind {
    [LOW_OF_BYTE, LOW_OF_HALF, LOW_OF_WORD, LOW_OF_DOUBLE, LOW_OF_QUAD][access.scale() as usize]
}

/// `None` unless the kind is one of these.
pub fn referent(kind: RelocKind) -> Option<Referent> {
    Some(describe(kind)?.0)
}

/// The instruction at `address` with its field filled, if `target` fits that.
pub fn apply(kind: RelocKind, word: Word, address: u64, target: u64) -> Option<Word> {
    match describe(kind)?.1 {
        Field::Page => {
            let pages = (target >> 12) as i64 - (address >> 12) as i64;
            (-1 << 20..1 << 20)
                .contains(&pages)
                .then(|| word.at(29, pages as u32 & 3).at(5, pages as u32 >> 2 & 0x7_ffff))
        }
        Field::Low(scale) => (target.trailing_zeros() >= scale).then(|| word.at(10, (target as u32 & 0xfff) >> scale)),
        Field::Distance => word.with_distance(target.wrapping_sub(address) as i64),
        Field::None => None,
    }
}
