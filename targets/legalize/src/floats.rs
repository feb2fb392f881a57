//! Float operations in terms of bits, of comparisons, of a wider float, or of a library.

use heddle_plugin::expression::Expression;
use heddle_plugin::{Access, Flags, FloatPredicate as F, Inst, IntPredicate as P, Math, Opcode as O, Type};

use crate::emit::Legalizer;
use crate::term::Term;

/// The layout of a float, and the names that libraries know it by.
#[derive(Clone, Copy)]
pub struct Format {
    /// The bits below the exponent.
    pub significand: u32,
    /// The leading one, where it is stored.
    leading_one: u128,
    pub bias: u32,
    /// libgcc's machine mode.
    pub mode: &'static str,
    /// What libm's function names end in.
    suffix: &'static str,
}

impl Format {
    pub fn of(ty: Type) -> Self {
        let (significand, bias, mode, suffix) = match ty.lane() {
            Type::F16 => (10, 15, "hf", "f16"),
            Type::BF16 => (7, 127, "bf", "bf16"),
            Type::F32 => (23, 127, "sf", "f"),
            Type::F64 => (52, 1023, "df", ""),
            Type::F80 => (64, 16383, "xf", "l"),
            _ => (112, 16383, "tf", "f128"),
        };
        Self { significand, leading_one: u128::from(ty.lane() == Type::F80) << 63, bias, mode, suffix }
    }

    /// The bits of 2<sup>`exponent`</sup>, or of infinity if that is too large.
    pub fn power_of_two(self, exponent: u32) -> u128 {
        u128::from(self.bias + exponent.min(self.bias + 1)) << self.significand | self.leading_one
    }

    /// The least magnitude of a zero, a subnormal, a normal, an infinity, a signalling NaN and a quiet NaN.
    fn class_bounds(self) -> [u128; 6] {
        let infinity = self.power_of_two(u32::MAX);
        let quiet = if self.leading_one == 0 { 1 << self.significand } else { self.leading_one } >> 1;
        [0, 1, 1 << self.significand, infinity, infinity + 1, infinity | quiet]
    }
}

/// Whether arithmetic on this type is done in `float` and rounded back.
pub fn is_short(ty: Type) -> bool {
    matches!(ty, Type::F16 | Type::BF16)
}

/// States an operation in bit operations, comparisons and plain arithmetic. These hold for vectors too.
pub fn expand<'l>(inst: Inst, operands: &[Term<'l>]) -> Option<Term<'l>> {
    let opcode = inst.opcode;
    let has_nans = !inst.flags.contains(Flags::NO_NANS);
    let order = if matches!(opcode, O::MinNum | O::Minimum) { F::Olt } else { F::Ogt };
    let with_bits = |value: Term<'l>, change: &dyn Fn(Term<'l>) -> Term<'l>| change(value.to_int()).bitcast(value.ty);
    Some(match (opcode, operands) {
        (O::FNeg, &[a]) => with_bits(a, &|bits| bits ^ bits.signed_min()),
        (O::FAbs, &[a]) => with_bits(a, &|bits| bits & bits.signed_max()),
        (O::CopySign, &[a, b]) => with_bits(a, &|bits| bits & bits.signed_max() | b.to_int() & bits.signed_min()),
        (O::FMulAdd, &[a, b, c]) => a.binary(O::FMul, b).binary(O::FAdd, c),
        (O::MinNum | O::MaxNum, &[a, b]) => {
            let chosen = a.fcmp(order, b).select(a, b);
            if has_nans { b.fcmp(F::Uno, b).select(a, chosen) } else { chosen }
        }
        (O::Minimum | O::Maximum, &[a, b]) => {
            // Equal values differ at most in the sign of a zero.
            let tie = with_bits(a, &|bits| bits.binary(if order == F::Olt { O::Or } else { O::And }, b.to_int()));
            let chosen = a.fcmp(F::Oeq, b).select(tie, a.fcmp(order, b).select(a, b));
            if has_nans { a.fcmp(F::Uno, b).select(a.binary(O::FAdd, b), chosen) } else { chosen }
        }
        (O::IsFpClass, &[a]) => classify(a, inst.imm),
        _ => return None,
    })
}

/// Classes are ranges of magnitude, so each run of wanted ones takes one comparison.
fn classify(value: Term<'_>, classes: u64) -> Term<'_> {
    // For each class in order of magnitude, its bit in LLVM's mask when positive and when negative.
    const BITS: [(u32, u32); 6] = [(6, 5), (7, 4), (8, 3), (9, 2), (0, 0), (1, 1)];
    let (bits, bounds) = (value.to_int(), Format::of(value.ty).class_bounds());
    let signs = BITS.map(|(positive, negative)| (classes >> positive & 1 != 0, classes >> negative & 1 != 0));
    let (mut found, mut start) = (value.legalizer.int(value.ty.with_lane(Type::I1), 0), 0);
    for run in signs.chunk_by(|a, b| a == b) {
        let (low, high) = (bounds[start], bounds.get(start + run.len()).copied().unwrap_or(1 << (bits.bits() - 1)));
        start += run.len();
        // A value of an unwanted sign keeps or gets the top bit, which puts it beyond every range.
        let magnitude = match run[0] {
            (true, true) => bits & bits.signed_max(),
            (true, false) => bits,
            (false, true) => bits ^ bits.signed_min(),
            (false, false) => continue,
        };
        found = found | (magnitude - bits.with_bits(low)).icmp(P::Ult, bits.with_bits(high - low));
    }
    found
}

impl<'l> Legalizer<'l> {
    pub fn lower_float(&'l self, inst: Inst, operands: &[Term<'l>]) -> Term<'l> {
        if let Some(result) = expand(inst, operands) {
            return result;
        }
        let ty = operands[0].ty;
        let Format { mode, suffix, .. } = Format::of(ty);
        let name = match inst.opcode {
            _ if is_short(ty) => return self.in_wider_float(inst, operands),
            O::FCmp if ty == Type::F128 => return self.compare_by_library(inst.float_predicate(), operands),
            O::Math => return self.call_math(inst, operands),
            O::FAdd | O::FSub | O::FMul | O::FDiv => format!("__{}{mode}3", &inst.opcode.name()[1..]),
            O::FRem => format!("fmod{suffix}"),
            O::Sqrt | O::Fma => format!("{}{suffix}", inst.opcode.name()),
            _ => return self.unsupported(inst, operands),
        };
        self.call_library(&name, ty, operands)
    }

    /// The wider type has over twice the precision, so rounding twice gives what rounding once would.
    fn in_wider_float(&'l self, inst: Inst, operands: &[Term<'l>]) -> Term<'l> {
        let (short, wide) = (operands[0].ty, if inst.opcode == O::Fma { Type::F64 } else { Type::F32 });
        let widened = |ty| if ty == short { wide } else { ty };
        let narrow = |result: Term<'l>| if result.ty == wide { result.cast(O::FpTrunc, short) } else { result };
        let operands = self.collect(operands.iter().map(|operand| operand.cast(O::FpExt, widened(operand.ty))));
        if !inst.ty.is_aggregate() {
            return narrow(self.emit(Inst { ty: widened(inst.ty), ..inst }, operands));
        }
        let ty = Type::structure(self.collect(inst.ty.fields().iter().copied().map(widened)), false);
        self.whole(inst.ty, self.emit(Inst { ty, ..inst }, operands).parts().iter().copied().map(narrow))
    }

    /// libgcc's comparisons give an integer that is ordered against zero as their operands are against each other. Each
    /// answers for a NaN so that the relation in its name is false.
    fn compare_by_library(&'l self, predicate: F, operands: &[Term<'l>]) -> Term<'l> {
        let (name, relation) = match predicate {
            F::False => return self.int(Type::I1, 0),
            F::One => return self.compare_by_library(F::Olt, operands) | self.compare_by_library(F::Ogt, operands),
            F::Oeq => ("__eqtf2", P::Eq),
            F::Ogt => ("__gttf2", P::Sgt),
            F::Oge => ("__getf2", P::Sge),
            F::Olt => ("__lttf2", P::Slt),
            F::Ole => ("__letf2", P::Sle),
            F::Ord => ("__unordtf2", P::Eq),
            _ => return !self.compare_by_library(predicate.inverse(), operands),
        };
        self.call_library(name, Type::I32, operands).icmp(relation, 0)
    }

    fn call_math(&'l self, inst: Inst, operands: &[Term<'l>]) -> Term<'l> {
        let (math, value) = (inst.math(), operands[0]);
        let (ty, format) = (value.ty, Format::of(value.ty));
        let name = &format!("{}{}", math.name(), format.suffix);
        match math {
            Math::LRound | Math::LLRound | Math::LRint | Math::LLRint => {
                self.call_library(name, Type::I64, operands).signed(inst.ty)
            }
            Math::PowI => {
                self.call_library(&format!("__powi{}2", format.mode), ty, &[value, clamp_to_int(operands[1])])
            }
            Math::Ldexp => self.call_library(name, ty, &[value, clamp_to_int(operands[1])]),
            Math::Frexp => {
                let (fraction, exponent) = self.call_with_output(name, value, Type::I32);
                self.whole(inst.ty, [fraction, exponent.signed(inst.ty.member(1))])
            }
            Math::Modf => self.whole(inst.ty, <[_; 2]>::from(self.call_with_output(name, value, ty))),
            Math::SinCos => {
                let half = |math: Math| self.call_math(Inst { ty, imm: math.to_raw().into(), ..inst }, operands);
                self.whole(inst.ty, [half(Math::Sin), half(Math::Cos)])
            }
            _ if Math::ALL.contains(&math) => self.call_library(name, ty, operands),
            _ => self.unsupported(inst, operands),
        }
    }

    /// Calls a function that gives a second result through a pointer.
    fn call_with_output(&'l self, name: &str, value: Term<'l>, output: Type) -> (Term<'l>, Term<'l>) {
        let memory = self.temporary(output);
        (self.call_library(name, value.ty, &[value, memory]), memory.load(output, Access::aligned(output.align())))
    }
}

fn clamp_to_int(exponent: Term<'_>) -> Term<'_> {
    if exponent.bits() <= 32 {
        return exponent.signed(Type::I32);
    }
    exponent.binary(O::SMin, i32::MAX).binary(O::SMax, i32::MIN).signed(Type::I32)
}
