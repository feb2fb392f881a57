//! Arithmetic, comparisons and conversions. Every float operation names its rounding, so none is contracted.

use heddle_plugin::{FloatPredicate, Math, Opcode as O, Type, Value};

use super::{Register, Writer, put};

/// The modifier of `cvt` that rounds to a whole number as this function does.
pub fn rounding(math: Math) -> Option<&'static str> {
    match math {
        Math::RoundEven | Math::Rint | Math::NearbyInt => Some("rni"),
        Math::Floor => Some("rmi"),
        Math::Ceil => Some("rpi"),
        Math::Trunc => Some("rzi"),
        _ => None,
    }
}

/// The type in PTX, once an integer is in its register.
fn typed(ty: Type, is_signed: bool) -> String {
    let kind = if ty.is_float() {
        'f'
    } else if is_signed {
        's'
    } else {
        'u'
    };
    format!("{kind}{}", ty.bits().max(32))
}

impl Writer<'_, '_> {
    pub(super) fn operation(&mut self, value: Value) -> Option<()> {
        let (inst, operands) = (self.function.inst(value), self.function.operands(value));
        match inst.opcode {
            O::LifetimeStart | O::LifetimeEnd | O::Prefetch => return Some(()),
            O::Trap | O::DebugTrap => {
                put!(self, "trap");
                return Some(());
            }
            opcode if opcode.is_cast() => return self.cast(value),
            _ => {}
        }
        let (ty, to) = (self.function.ty(*operands.first()?), self.register(value));
        let (bits, signed, unsigned) = (to.ty(), typed(ty, true), typed(ty, false));
        let name = match inst.opcode {
            O::Add | O::Sub | O::Abs => format!("{}.{signed}", inst.opcode.name()),
            O::And | O::Or | O::Xor => format!("{}.{bits}", inst.opcode.name()),
            O::SDiv | O::SRem | O::SMin | O::SMax | O::FNeg | O::FAbs => {
                format!("{}.{signed}", &inst.opcode.name()[1..])
            }
            O::UDiv | O::URem | O::UMin | O::UMax => format!("{}.{unsigned}", &inst.opcode.name()[1..]),
            O::FAdd | O::FSub | O::FMul | O::FDiv => format!("{}.rn.{signed}", &inst.opcode.name()[1..]),
            O::MinNum | O::MaxNum => format!("{}.{signed}", &inst.opcode.name()[..3]),
            O::Mul => format!("mul.lo.{signed}"),
            O::MulHiS => format!("mul.hi.{signed}"),
            O::MulHiU => format!("mul.hi.{unsigned}"),
            O::BitReverse => format!("brev.{bits}"),
            O::Sqrt => format!("sqrt.rn.{signed}"),
            O::Fma | O::FMulAdd => format!("fma.rn.{signed}"),
            O::Math => format!("cvt.{}.{signed}.{signed}", rounding(inst.math())?),
            O::FCmp if let Some(name) = float_comparison(inst.float_predicate()) => format!("setp.{name}.{signed}"),
            _ => return self.irregular_operation(value, to),
        };
        let operands: Vec<String> = operands.iter().map(|&operand| self.operand(operand)).collect();
        put!(self, "{name} {to}, {}", operands.join(", "));
        Some(())
    }

    fn irregular_operation(&mut self, value: Value, to: Register) -> Option<()> {
        let (function, inst, bits) = (self.function, self.function.inst(value), to.ty());
        match (inst.opcode, function.operands(value)) {
            (O::Freeze | O::Expect, &[from, ..]) => put!(self, "mov.{bits} {to}, {}", self.register(from)),
            (O::IsConstant, _) => put!(self, "mov.pred {to}, 0"),
            (O::ObjectSize, _) => put!(self, "mov.{bits} {to}, {}", if inst.imm == 0 { inst.ty.mask() } else { 0 }),
            (O::FCmp, _) => put!(self, "mov.pred {to}, {}", u8::from(inst.float_predicate() == FloatPredicate::True)),
            (O::ICmp, &[left, right]) => {
                let predicate = inst.int_predicate();
                let name = if predicate.is_equality() { predicate.name() } else { &predicate.name()[1..] };
                let ty = typed(function.ty(left), predicate.is_signed());
                let [left, right] = [left, right].map(|operand| self.extended_operand(operand, predicate.is_signed()));
                put!(self, "setp.{name}.{ty} {to}, {left}, {right}");
            }
            (O::Select, &[condition, if_true, if_false]) if inst.ty == Type::I1 => {
                let [condition, if_true, if_false] =
                    [condition, if_true, if_false].map(|operand| self.register(operand));
                put!(self, "xor.pred {to}, {if_true}, {if_false}");
                put!(self, "and.pred {to}, {to}, {condition}");
                put!(self, "xor.pred {to}, {to}, {if_false}");
            }
            (O::Select, &[condition, if_true, if_false]) => {
                let [condition, if_true, if_false] =
                    [condition, if_true, if_false].map(|operand| self.operand(operand));
                put!(self, "selp.{} {to}, {if_true}, {if_false}, {condition}", typed(inst.ty, true));
            }
            (O::Shl | O::LShr | O::AShr, &[from, count]) => {
                let name = if inst.opcode == O::Shl {
                    format!("shl.{bits}")
                } else {
                    format!("shr.{}", typed(inst.ty, inst.opcode == O::AShr))
                };
                let count = match function.const_bits(count) {
                    Some(count) => count.min(64).to_string(),
                    None => self.low_half(count).to_string(),
                };
                put!(self, "{name} {to}, {}, {count}", self.operand(from));
            }
            (O::FunnelShl | O::FunnelShr, &[high, low, count]) => {
                let [high, low, count] = [high, low, count].map(|operand| self.operand(operand));
                put!(
                    self,
                    "shf.{}.wrap.b32 {to}, {low}, {high}, {count}",
                    if inst.opcode == O::FunnelShl { 'l' } else { 'r' }
                );
            }
            (O::Ctlz | O::Ctpop, &[from]) => {
                let count = self.temporary(Type::I32);
                put!(
                    self,
                    "{}.{bits} {count}, {}",
                    if inst.opcode == O::Ctlz { "clz" } else { "popc" },
                    self.register(from)
                );
                put!(self, "cvt.{}.u32 {to}, {count}", typed(inst.ty, false));
            }
            (O::ByteSwap, &[from]) => put!(self, "prmt.b32 {to}, {}, 0, 0x0123", self.register(from)),
            (O::CopySign, &[magnitude, sign]) => {
                put!(
                    self,
                    "copysign.{} {to}, {}, {}",
                    typed(inst.ty, true),
                    self.operand(sign),
                    self.operand(magnitude)
                );
            }
            (O::PtrAdd, &[base, index]) if inst.imm == 1 => {
                put!(self, "add.s64 {to}, {}, {}", self.register(base), self.operand(index))
            }
            (O::PtrAdd, &[base, index]) => {
                // A widening multiplication is one instruction of the GPU, where a 64-bit one is several.
                let (offset, extension) = (self.temporary(Type::I64), function.opcode(index));
                match function.operands(index) {
                    &[narrow]
                        if matches!(extension, O::SExt | O::ZExt)
                            && function.ty(narrow) == Type::I32
                            && inst.imm >> 31 == 0 =>
                    {
                        put!(
                            self,
                            "mul.wide.{} {offset}, {}, {}",
                            typed(Type::I32, extension == O::SExt),
                            self.register(narrow),
                            inst.imm
                        );
                    }
                    _ => put!(self, "mul.lo.s64 {offset}, {}, {}", self.register(index), inst.imm as i64),
                }
                put!(self, "add.s64 {to}, {}, {offset}", self.register(base));
            }
            // The register of an exchange holds the value that it found.
            (O::ExtractValue, &[exchange]) if function.opcode(exchange) == O::CmpXchg => {
                let found = self.register(exchange);
                match inst.imm {
                    0 => put!(self, "mov.{bits} {to}, {found}"),
                    _ => put!(
                        self,
                        "setp.eq.{} {to}, {found}, {}",
                        found.ty(),
                        self.register(function.operand(exchange, 1))
                    ),
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn cast(&mut self, value: Value) -> Option<()> {
        let (inst, operand) = (self.function.inst(value), self.function.operand(value, 0));
        let (from_ty, is_signed) = (self.function.ty(operand), matches!(inst.opcode, O::SExt | O::SiToFp | O::FpToSi));
        if inst.opcode == O::AddrSpaceCast {
            return self.cast_address(value);
        }
        let from = self.extended(operand, is_signed);
        let is_narrow = inst.ty.bits() < 32;
        let to = if is_narrow { self.temporary(Type::I32) } else { self.register(value) };
        let rounding = match inst.opcode {
            O::FpToSi | O::FpToUi => ".rzi",
            O::SiToFp | O::UiToFp | O::FpTrunc => ".rn",
            _ => "",
        };
        if rounding.is_empty() && from.class == to.class {
            put!(self, "mov.{} {to}, {from}", to.ty());
        } else {
            put!(self, "cvt{rounding}.{}.{} {to}, {from}", typed(inst.ty, is_signed), typed(from_ty, is_signed));
        }
        if is_narrow {
            self.narrow(value, to);
        }
        Some(())
    }

    /// Defines an integer of less than 32 bits by the low bits of a register, which it may overwrite.
    pub(super) fn narrow(&mut self, value: Value, from: Register) {
        let (ty, to) = (self.function.ty(value), self.register(value));
        put!(self, "and.b32 {}, {from}, {}", if ty == Type::I1 { from } else { to }, ty.mask());
        if ty == Type::I1 {
            put!(self, "setp.ne.b32 {to}, {from}, 0");
        }
    }

    /// A value in a register of 32 or 64 bits, all of which count.
    pub(super) fn extended(&mut self, value: Value, is_signed: bool) -> Register {
        let (ty, from) = (self.function.ty(value), self.register(value));
        if ty.bits() >= 32 || !is_signed && ty != Type::I1 {
            return from;
        }
        let to = self.temporary(Type::I32);
        match ty {
            Type::I1 => put!(self, "selp.s32 {to}, {}, 0, {from}", if is_signed { -1 } else { 1 }),
            _ => put!(self, "cvt.s32.s{} {to}, {from}", ty.bits()),
        }
        to
    }

    fn extended_operand(&mut self, value: Value, is_signed: bool) -> String {
        match self.function.const_signed(value) {
            Some(number) if is_signed => number.to_string(),
            Some(number) => (number as u64 & self.function.ty(value).mask()).to_string(),
            None => self.extended(value, is_signed).to_string(),
        }
    }

    fn low_half(&mut self, value: Value) -> Register {
        let from = self.register(value);
        if self.function.ty(value).bits() < 64 {
            return from;
        }
        let low = self.temporary(Type::I32);
        put!(self, "cvt.u32.u64 {low}, {from}");
        low
    }
}

/// `None` for the two that are constant.
fn float_comparison(predicate: FloatPredicate) -> Option<String> {
    Some(match (predicate, predicate.name().split_at(1)) {
        (FloatPredicate::False | FloatPredicate::True, _) => return None,
        (FloatPredicate::Ord, _) => "num".to_owned(),
        (FloatPredicate::Uno, _) => "nan".to_owned(),
        (_, ("u", relation)) => format!("{relation}u"),
        (_, (_, relation)) => relation.to_owned(),
    })
}
