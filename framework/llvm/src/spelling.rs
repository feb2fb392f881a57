//! LLVM's words for the things that both the reader and the writer name.

use heddle_plugin::{Attributes, Flags, FloatPredicate, Opcode, SymbolFlags};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The function attributes that are one flag each.
pub const FUNCTION_ATTRIBUTES: [(&str, Attributes); 20] = [
    ("alwaysinline", Attributes::ALWAYS_INLINE),
    ("cold", Attributes::COLD),
    ("convergent", Attributes::CONVERGENT),
    ("hot", Attributes::HOT),
    ("inlinehint", Attributes::INLINE_HINT),
    ("mustprogress", Attributes::MUST_PROGRESS),
    ("naked", Attributes::NAKED),
    ("nobuiltin", Attributes::NO_BUILTIN),
    ("noduplicate", Attributes::NO_DUPLICATE),
    ("noinline", Attributes::NO_INLINE),
    ("noredzone", Attributes::NO_RED_ZONE),
    ("noreturn", Attributes::NO_RETURN),
    ("nounwind", Attributes::NO_UNWIND),
    ("null_pointer_is_valid", Attributes::NULL_IS_VALID),
    ("optnone", Attributes::OPT_NONE),
    ("optsize", Attributes::OPT_SIZE),
    ("returns_twice", Attributes::RETURNS_TWICE),
    ("speculatable", Attributes::SPECULATABLE),
    ("strictfp", Attributes::STRICT_FP),
    ("willreturn", Attributes::WILL_RETURN),
];

/// What follows `llvm.vector.reduce.`, and the operation that combines the lanes.
pub const REDUCTIONS: [(&str, Opcode); 15] = [
    ("add", Opcode::Add),
    ("mul", Opcode::Mul),
    ("and", Opcode::And),
    ("or", Opcode::Or),
    ("xor", Opcode::Xor),
    ("smin", Opcode::SMin),
    ("smax", Opcode::SMax),
    ("umin", Opcode::UMin),
    ("umax", Opcode::UMax),
    ("fadd", Opcode::FAdd),
    ("fmul", Opcode::FMul),
    ("fmin", Opcode::MinNum),
    ("fmax", Opcode::MaxNum),
    ("fminimum", Opcode::Minimum),
    ("fmaximum", Opcode::Maximum),
];

/// Whether LLVM has this as an instruction of the form `add i32 %a, %b`.
pub fn is_binary_instruction(opcode: Opcode) -> bool {
    let within = |first: Opcode, last: Opcode| (first.to_raw()..=last.to_raw()).contains(&opcode.to_raw());
    within(Opcode::Add, Opcode::Xor) || within(Opcode::FAdd, Opcode::FRem)
}

/// Whether LLVM has this as an instruction of the form `zext i8 %a to i32`.
pub fn is_cast_instruction(opcode: Opcode) -> bool {
    opcode.is_cast() && !matches!(opcode, Opcode::FpToUiSat | Opcode::FpToSiSat)
}

/// The flags that may follow an operation's keyword. Fast-math flags also need floats to apply to.
#[inline]
pub fn flags_of(opcode: Opcode) -> Flags {
    use Opcode as O;
    match opcode {
        O::Add | O::Sub | O::Mul | O::Shl | O::Trunc => Flags::NSW | Flags::NUW,
        O::UDiv | O::SDiv | O::LShr | O::AShr => Flags::EXACT,
        O::Or => Flags::DISJOINT,
        O::ZExt | O::UiToFp => Flags::NON_NEGATIVE,
        O::PtrAdd => Flags::IN_BOUNDS,
        O::Phi | O::Select | O::Call | O::FCmp | O::FpTrunc | O::FpExt => Flags::FAST_MATH,
        _ if (O::FAdd.to_raw()..=O::Reduce.to_raw()).contains(&opcode.to_raw()) => Flags::FAST_MATH,
        _ => Flags::NONE,
    }
}

/// What a variable may tell AddressSanitizer, each with its bit in bitcode.
pub const SANITIZER_FLAGS: [(&str, SymbolFlags, u64); 3] = [
    ("no_sanitize_address", SymbolFlags::NO_SANITIZE_ADDRESS, 1),
    ("no_sanitize_hwaddress", SymbolFlags::NO_SANITIZE_HWADDRESS, 2),
    ("sanitize_address_dyninit", SymbolFlags::SANITIZE_DYNAMIC_INIT, 8),
];

/// The metadata with the words that stand before a function for `-fsanitize=function`, and the attribute that it becomes.
pub const FUNCTION_TYPE_CHECK: &str = "func_sanitize";

/// The hash by which a `!tbaa` type is known, before its fields.
pub fn alias_name_hash(name: &[u8]) -> u64 {
    xxh3_64_with_seed(name, 0)
}

/// The same, with one more field.
pub fn with_alias_field(hash: u64, field: u64, offset: u64) -> u64 {
    xxh3_64_with_seed([field, offset].map(u64::to_le_bytes).as_flattened(), hash)
}

/// Whether a function is one of those of strict floating point. Their arguments of metadata are words, which the IR
/// holds as `i8` constants: a predicate's number, or a place in [`STRICT_WORDS`] after those.
pub fn is_constrained(name: &str) -> bool {
    name.starts_with("llvm.experimental.constrained.")
}

const STRICT_WORDS: &str = "round.dynamic round.tonearest round.downward round.upward round.towardzero \
    round.tonearestaway fpexcept.ignore fpexcept.maytrap fpexcept.strict";

/// By their numbers.
pub fn strict_words() -> impl Iterator<Item = &'static str> {
    FloatPredicate::ALL.iter().map(|predicate| predicate.name()).chain(STRICT_WORDS.split(' '))
}

pub fn strict_number(word: &[u8]) -> Option<u64> {
    strict_words().position(|known| known.as_bytes() == word).map(|number| number as u64)
}
