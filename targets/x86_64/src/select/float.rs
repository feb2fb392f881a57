//! Operations on `float` and `double`.

use heddle_legalize::SIGNALING;
use heddle_machine::code::VReg;
use heddle_machine::reg::Class;
use heddle_plugin::{FloatPredicate, Inst, Math, Opcode, Type, Value};

use super::Selector;
use super::build::size_of;
use crate::encode::{Alu, Cond, Op, Size, op};
use crate::features::Feature;
use crate::isa::{Arg, Step};

/// The immediate of `cmpss` and its kin, and whether to swap the operands. Four predicates have none.
pub(super) fn mask_predicate(predicate: FloatPredicate) -> Option<(u8, bool)> {
    use FloatPredicate as P;
    let direct = |predicate| {
        [P::Oeq, P::Olt, P::Ole, P::Uno, P::Une, P::Uge, P::Ugt, P::Ord].iter().position(|&p| p == predicate)
    };
    direct(predicate).map(|code| (code as u8, false)).or(direct(predicate.swapped()).map(|code| (code as u8, true)))
}

fn is_sse_scalar(ty: Type) -> bool {
    ty == Type::F32 || ty == Type::F64
}

impl Selector<'_, '_> {
    pub(super) fn select_float(&mut self, value: Value, inst: Inst) {
        let (function, size) = (self.function, size_of(inst.ty));
        let first = function.operand(value, 0);
        let (from_size, sign) = (size_of(function.ty(first)), 1u128 << (size.bits() - 1));
        match inst.opcode {
            Opcode::FAdd => self.float_binary(op!("addS x,x/mV", size), value, size, true),
            Opcode::FMul => self.float_binary(op!("mulS x,x/mV", size), value, size, true),
            Opcode::FSub => self.float_binary(op!("subS x,x/mV", size), value, size, false),
            Opcode::FDiv => self.float_binary(op!("divS x,x/mV", size), value, size, false),
            Opcode::FMulAdd => {
                let [left, right, addend] = function.operand_array(value);
                let factors = if self.foldable_load(left).is_some() { [right, left] } else { [left, right] };
                let product = self.beforehand(inst.ty, |this, product| {
                    this.scalar(op!("mulS x,x/mV", size), size, true, product, factors)
                });
                let (left, right, to) = (self.read(product), self.source(addend), self.write(value));
                self.binary(op!("addS x,x/mV", size), size, true, to, left, right);
            }
            Opcode::FNeg | Opcode::FAbs => {
                let (op, mask) = if inst.opcode == Opcode::FNeg {
                    (op!("xorps x,x/m128"), sign)
                } else {
                    (op!("andps x,x/m128"), sign - 1)
                };
                let result = self.vreg(value);
                self.apply_mask(op, result, first, mask);
            }
            Opcode::CopySign => {
                let [magnitude, sign] = [(first, sign - 1), (function.operand(value, 1), sign)].map(|(from, mask)| {
                    self.beforehand(inst.ty, |this, part| this.apply_mask(op!("andps x,x/m128"), part, from, mask))
                });
                let (magnitude, sign, to) = (self.read(magnitude), self.read(sign), self.write(value));
                self.binary(op!("orps x,x/m128"), size, true, to, magnitude, sign);
            }
            Opcode::Sqrt | Opcode::FpExt | Opcode::FpTrunc => {
                // These keep the upper part of their destination, so in place they wait for nothing else.
                let (from, to) = (self.source(first), self.write(value));
                self.tie(from);
                self.copy(from_size, to, from);
                let op = match inst.opcode {
                    Opcode::Sqrt => op!("sqrtS x,x/mV", size),
                    Opcode::FpExt => op!("cvtss2sd x,x/m32"),
                    _ => op!("cvtsd2ss x,x/m64"),
                };
                self.encode(op, [to, to]);
            }
            Opcode::SiToFp | Opcode::UiToFp if inst.opcode == Opcode::SiToFp || from_size < Size::Qword => {
                let is_signed = inst.opcode == Opcode::SiToFp;
                let wide = if is_signed || from_size < Size::Dword { from_size.full() } else { Size::Qword };
                let from = if wide == from_size {
                    self.source(first)
                } else {
                    let extended = self.extended(first, wide, is_signed);
                    self.read_any(extended)
                };
                let to = self.write(value);
                self.step(Step::Clear(to));
                let op =
                    if size == Size::Dword { op!("cvtsi2ss x,rV/mV", wide) } else { op!("cvtsi2sd x,rV/mV", wide) };
                self.encode(op, [to, from]);
            }
            Opcode::FpToSi => self.float_to_integer(true, value, size.full()),
            Opcode::FpToUi if size < Size::Qword => self.float_to_integer(true, value, Size::Qword),
            Opcode::Math if matches!(inst.math(), Math::LRint | Math::LLRint) => {
                self.float_to_integer(false, value, size.full());
            }
            Opcode::Bitcast => {
                let (from, to) = (self.source(first), self.write(value));
                self.copy(size, to, from);
            }
            Opcode::FCmp => self.select_float_comparison(value, inst),
            _ => self.refuse_operation(inst),
        }
    }

    fn float_binary(&mut self, op: Op, value: Value, size: Size, commutes: bool) {
        let operands = if commutes { self.commuted(value) } else { self.function.operand_array(value) };
        let result = self.vreg(value);
        self.scalar(op, size, commutes, result, operands);
    }

    fn scalar(&mut self, op: Op, size: Size, commutes: bool, result: VReg, [left, right]: [Value; 2]) {
        let (left, right, to) = (self.read(left), self.source(right), self.write(result));
        self.binary(op, size, commutes, to, left, right);
    }

    fn apply_mask(&mut self, op: Op, result: VReg, value: Value, mask: u128) {
        let mask = self.vector_constant(mask);
        let (value, mask, to) = (self.read(value), self.read_any(mask), self.write(result));
        self.binary(op, Size::Xmm, true, to, value, mask);
    }

    fn float_to_integer(&mut self, truncates: bool, value: Value, size: Size) {
        let float = self.function.operand(value, 0);
        let (from, to) = (self.source(float), self.write(value));
        let from_size = size_of(self.function.ty(float));
        let op = match (truncates, size) {
            (true, Size::Qword) => op!("cvttS2si r64,x/mV", from_size),
            (true, _) => op!("cvttS2si r32,x/mV", from_size),
            (false, Size::Qword) => op!("cvtS2si r64,x/mV", from_size),
            (false, _) => op!("cvtS2si r32,x/mV", from_size),
        };
        self.encode(op, [to, from]);
        if self.function.ty(value) == Type::I1 {
            self.update(Alu::And, Size::Dword, to, Arg::Imm(1));
        }
    }

    /// Sets the flags for an `FCmp`, unless no one condition will do.
    pub(super) fn compare_floats(&mut self, comparison: Value, is_for_jump: bool) -> Option<Cond> {
        use FloatPredicate as P;
        let [left, right] = self.function.operand_array(comparison);
        let (ty, predicate) = (self.function.ty(left), self.function.inst(comparison).float_predicate());
        // "Unordered" sets the flags of both "below" and "equal".
        let is_swapped = matches!(predicate, P::Olt | P::Ole | P::Ugt | P::Uge);
        let (left, right, predicate) =
            if is_swapped { (right, left, predicate.swapped()) } else { (left, right, predicate) };
        let cond = match predicate {
            P::Ogt => Cond::ABOVE,
            P::Oge => Cond::ABOVE_EQUAL,
            P::Ult => Cond::BELOW,
            P::Ule => Cond::BELOW_EQUAL,
            P::Ueq => Cond::EQUAL,
            P::One => Cond::NOT_EQUAL,
            P::Uno => Cond::PARITY,
            P::Ord => Cond::PARITY.inverse(),
            P::Oeq if is_for_jump => Cond::FLOAT_EQUAL,
            P::Une if is_for_jump => Cond::FLOAT_NOT_EQUAL,
            _ => return None,
        };
        let is_sole = self.function.use_count(comparison) == 1;
        let is_signaling = self.function.flags(comparison).contains(SIGNALING);
        if ty == Type::F80 {
            self.compare_on_x87(left, right, is_sole, is_signaling);
            return Some(cond);
        }
        let (left, right) = (self.read(left), if is_sole { self.source(right) } else { self.read_any(right) });
        let size = size_of(ty);
        self.encode(if is_signaling { op!("comiS x,x/mV", size) } else { op!("ucomiS x,x/mV", size) }, [left, right]);
        Some(cond)
    }

    /// Sets a byte from the flags of a comparison of floats.
    pub(super) fn set_if_floats(&mut self, cond: Cond, to: Arg) {
        let (equality, order, both) = match cond {
            Cond::FLOAT_EQUAL => (Cond::EQUAL, Cond::PARITY.inverse(), Alu::And),
            Cond::FLOAT_NOT_EQUAL => (Cond::NOT_EQUAL, Cond::PARITY, Alu::Or),
            _ => return self.set_if(cond, to),
        };
        let other = self.temporary(Class::Int);
        self.set_if(equality, to);
        self.set_if(order, other);
        self.update(both, Size::Byte, to, other);
    }

    fn select_float_comparison(&mut self, value: Value, inst: Inst) {
        if let Some(cond) = self.compare_floats(value, self.is_strict) {
            let to = self.write(value);
            self.set_if_floats(cond, to);
        } else if let Some(mask) = self.comparison_mask(value) {
            let (mask, to) = (self.read(mask), self.write(value));
            self.copy(Size::Dword, to, mask);
            self.update(Alu::And, Size::Dword, to, Arg::Imm(1));
        } else {
            self.define_number(value, (inst.float_predicate() == FloatPredicate::True).into());
        }
    }

    /// An `FCmp` as a float that is all ones or all zeros.
    fn comparison_mask(&mut self, comparison: Value) -> Option<VReg> {
        let (code, is_swapped) = mask_predicate(self.function.inst(comparison).float_predicate())?;
        let [left, right] = self.function.operand_array(comparison);
        let (ty, [left, right]) = (self.function.ty(left), if is_swapped { [right, left] } else { [left, right] });
        Some(self.beforehand(ty, |this, mask| {
            let (left, right, to) = (this.read_tied(left), this.read_any(right), this.write(mask));
            let (size, right) = (size_of(ty), this.late(right));
            this.step(Step::Binary { op: op!("cmpS x,x/mV,i8", size), size, to, left, right, imm: Some(code) });
        }))
    }

    /// Selects, without a branch, a choice between floats that depends on a comparison of such floats.
    pub(super) fn choose_floats(&mut self, value: Value, inst: Inst) -> bool {
        let (function, size) = (self.function, size_of(inst.ty));
        let [condition, if_true, if_false] = function.operand_array(value);
        if !is_sse_scalar(inst.ty)
            || self.is_strict
            || function.opcode(condition) != Opcode::FCmp
            || self.operand_type(condition, 0) != inst.ty
        {
            return false;
        }
        // `minss a, b` is exactly `a < b ? a : b`, NaNs and zeros included.
        let (compared, predicate) = (function.operand_array(condition), function.inst(condition).float_predicate());
        for (arms, predicate) in [([if_true, if_false], predicate), ([if_false, if_true], predicate.inverse())] {
            let op = match predicate {
                FloatPredicate::Olt if compared == arms => op!("minS x,x/mV", size),
                FloatPredicate::Ogt if compared == arms => op!("maxS x,x/mV", size),
                FloatPredicate::Olt if compared == [arms[1], arms[0]] => op!("maxS x,x/mV", size),
                FloatPredicate::Ogt if compared == [arms[1], arms[0]] => op!("minS x,x/mV", size),
                _ => continue,
            };
            let result = self.vreg(value);
            self.scalar(op, size, false, result, arms);
            return true;
        }
        let Some(mask) = self.comparison_mask(condition) else { return false };
        let (mask, if_true, if_false) = (self.read_tied(mask), self.read(if_true), self.read(if_false));
        let to = self.write(value);
        if self.has(Feature::Avx) {
            // It reads the sign of each lane, and a `double`'s mask has two.
            self.encode_row(op!("vblendvps x,~x,x/m128,^x").row(), &[to, if_false, if_true, mask], None);
            return true;
        }
        let kept = self.temporary(Class::Float);
        self.late(if_false);
        self.copy(size, kept, if_true);
        self.encode(op!("andps x,x/m128"), [kept, mask]);
        self.copy(size, to, mask);
        self.encode(op!("andnps x,x/m128"), [to, if_false]);
        self.encode(op!("orps x,x/m128"), [to, kept]);
        true
    }
}
