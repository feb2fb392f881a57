//! Calls of the intrinsics that become operations, or nothing.

use heddle_plugin::{
    Access, Attributes, Flags, FloatPredicate, InlineAsm, Inst, IntPredicate, Opcode, Param, SignatureParts, Tail,
    Type, Value,
};

use super::Lowering;
use crate::error::{Result, refuse};
use crate::lower::intrinsics::Intrinsic;
use crate::spelling::flags_of;

impl Lowering<'_> {
    /// A call that gives `ty`. The result is `NONE` if nothing comes of it, and the error completes a sentence about
    /// the intrinsic. One that [ignores its arguments](Intrinsic::ignores_arguments) need not be given them.
    #[inline]
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        flags: Flags,
        ty: Type,
        params: &[Param],
        arguments: &[Value],
    ) -> Result<std::result::Result<Value, &'static str>> {
        Ok(match self.expand(intrinsic, flags, ty, params, arguments)? {
            Some(value) if value.some().map_or(Type::VOID, |value| self.body.ty(value)) == ty => Ok(value),
            _ if intrinsic == Intrinsic::Unknown => Err("is not an intrinsic that Heddle knows"),
            _ => Err("does not take these arguments, or does not give this type"),
        })
    }

    /// `None` if the arguments do not fit.
    #[inline]
    fn expand(
        &mut self,
        intrinsic: Intrinsic,
        flags: Flags,
        ty: Type,
        params: &[Param],
        arguments: &[Value],
    ) -> Result<Option<Value>> {
        use Opcode as O;
        let head = |opcode| Inst::new(opcode, ty).with_flags(flags & flags_of(opcode));
        Ok(Some(match (intrinsic, arguments) {
            (Intrinsic::Special(opcode), _) => return self.special(head(opcode), params, arguments),
            (Intrinsic::Inline(opcode), _) => {
                return self.special(head(opcode).with_flags(Flags::NO_CALL), params, arguments);
            }
            (Intrinsic::Plain(opcode, count), _) if arguments.len() == count.into() => {
                self.emit(head(opcode), arguments)
            }
            (Intrinsic::Math(math), _) => self.emit(head(O::Math).with_imm(math.to_raw().into()), arguments),
            (Intrinsic::Reduce(by), _) => self.emit(head(O::Reduce).with_imm(by.to_raw().into()), arguments),
            (Intrinsic::DeclareScope, _) => {
                self.declare_scope();
                Value::NONE
            }
            (Intrinsic::KeepAlive, _) => {
                arguments.iter().for_each(|&value| self.keep_alive(value));
                Value::NONE
            }
            (Intrinsic::Dropped, _) if ty.is_void() => Value::NONE,
            (Intrinsic::Dropped, _) => self.zero(ty),
            (Intrinsic::Identity, &[first, ..]) => first,
            (Intrinsic::True, _) => self.bits(Type::I1, 1),
            (Intrinsic::Canonicalize, &[number]) if ty.lane().is_float() => {
                // A product with 1 would be folded. The sum quiets a NaN, and flushes what the processor takes for zero.
                let zero = self.zero(ty);
                let is_special = self.emit(Inst::fcmp(FloatPredicate::Ueq, ty), &[number, zero]);
                let sum = self.emit_plain(O::FAdd, ty, &[number, number]);
                self.emit_plain(O::Select, ty, &[is_special, sum, number])
            }
            (Intrinsic::CountTrailingLanes, &[vector, _]) if self.body.ty(vector).is_vector() => {
                let (from, zero) = (self.body.ty(vector), self.zero(self.body.ty(vector)));
                let set = self.emit(Inst::icmp(IntPredicate::Ne, from), &[vector, zero]);
                let bits = self.emit_plain(O::Bitcast, Type::int(from.lanes()), &[set]);
                let count = self.emit_plain(O::Cttz, Type::int(from.lanes()), &[bits]);
                self.resize(O::ZExt, count, ty)?
            }
            (Intrinsic::LoadRelative, &[table, offset]) => {
                let offset = self.resize(O::SExt, offset, Type::I64)?;
                let entry = self.add_to_address(table, offset, 1, Flags::NONE);
                let distance = self.emit(Inst::new(O::Load, Type::I32).with_access(Access::aligned(4)), &[entry]);
                let distance = self.resize(O::SExt, distance, Type::I64)?;
                // The result points into another object than the table, so it is not derived from the table.
                let base = self.emit_plain(O::PtrToInt, Type::I64, &[table]);
                let sum = self.emit_plain(O::Add, Type::I64, &[base, distance]);
                self.emit_plain(O::IntToPtr, ty, &[sum])
            }
            (Intrinsic::PointerMask, &[pointer, mask]) => {
                let integer = self.body.ty(mask);
                let bits = self.emit_plain(O::PtrToInt, integer, &[pointer]);
                let kept = self.emit_plain(O::And, integer, &[bits, mask]);
                let change = self.emit_plain(O::Sub, integer, &[kept, bits]);
                self.add_to_address(pointer, change, 1, Flags::NONE)
            }
            (Intrinsic::NumberExtreme(ordered, unordered), &[_, _]) => {
                let has_nan = self.emit(Inst::fcmp(FloatPredicate::Uno, ty), arguments);
                let [unordered, ordered] = [unordered, ordered].map(|opcode| self.emit_plain(opcode, ty, arguments));
                self.emit_plain(O::Select, ty, &[has_nan, unordered, ordered])
            }
            _ => return Ok(None),
        }))
    }

    /// Uses a number or a pointer in assembly that has no instruction. Larger values may still be optimised out.
    fn keep_alive(&mut self, value: Value) {
        let ty = self.body.ty(value);
        if [Type::I8, Type::I16, Type::I32, Type::I64, Type::PTR, Type::F32, Type::F64].contains(&ty) {
            let mut signature = SignatureParts::new(Type::VOID, &[ty]);
            signature.attributes = Attributes::NO_UNWIND;
            let asm = self.inline_asm(InlineAsm { template: "", constraints: "X", keywords: "sideeffect" });
            self.emit(Inst::call(Opcode::Call, signature.intern(), Tail::None), &[asm, value]);
        }
    }

    /// An operation that takes some of the arguments into its head.
    #[inline]
    fn special(&mut self, inst: Inst, params: &[Param], arguments: &[Value]) -> Result<Option<Value>> {
        use Opcode as O;
        let flag = |flag, bits| if bits != 0 { flag } else { Flags::NONE };
        Ok(Some(match (inst.opcode, arguments) {
            (O::LifetimeStart | O::LifetimeEnd, &[.., slot]) => {
                // Before LLVM 22 a marker states a size, and may be about part of a slot, or about other memory.
                let (marked, size) =
                    (self.body.inst(slot), self.known_bits(arguments[0]).filter(|_| arguments.len() > 1));
                let is_whole_slot = marked.opcode == O::Alloca && size.is_none_or(|size| size >= marked.slot().0);
                self.has_lost_start |=
                    inst.opcode == O::LifetimeStart && !is_whole_slot && !marked.opcode.is_constant();
                if is_whole_slot { self.emit(inst, &[slot]) } else { Value::NONE }
            }
            (O::MemCpy | O::MemMove | O::MemSet, &[to, from, length, is_volatile]) => {
                let pointers = &params[..if inst.opcode == O::MemSet { 1 } else { 2 }];
                let align = pointers.iter().map(|pointer| pointer.align.max(1)).min().unwrap_or(1);
                let inst = inst.with_flags(inst.flags | flag(Flags::VOLATILE, self.immediate(is_volatile)?));
                let length = self.resize(O::ZExt, length, Type::I64)?;
                self.emit(inst.with_access(Access::aligned(align.into())), &[to, from, length])
            }
            (O::Abs | O::Ctlz | O::Cttz, &[operand, is_poison]) => {
                self.emit(inst.with_flags(flag(Flags::EDGE_POISON, self.immediate(is_poison)?)), &[operand])
            }
            (O::IsFpClass, &[operand, imm]) => self.emit(inst.with_imm(self.immediate(imm)?), &[operand]),
            (O::ObjectSize, &[pointer, is_minimum, is_null_unknown, is_dynamic]) => {
                let flags = flag(Flags::EXACT, self.immediate(is_dynamic)?)
                    | flag(Flags::IN_BOUNDS, self.immediate(is_null_unknown)? ^ 1);
                self.emit(inst.with_flags(flags).with_imm(self.immediate(is_minimum)?), &[pointer])
            }
            (O::FrameAddress | O::ReturnAddress, &[depth]) => self.emit(inst.with_imm(self.immediate(depth)?), &[]),
            (O::Prefetch, &[address, is_write, locality, _]) => {
                let imm = (self.immediate(is_write)? & 1) << 2 | self.immediate(locality)? & 3;
                self.emit(inst.with_imm(imm), &[address])
            }
            (O::Expect, &[value, likely, probability]) => match f64::from_bits(self.immediate(probability)?) > 0.5 {
                true => self.emit(inst, &[value, likely]),
                false => value,
            },
            (O::Trap, &[_]) => self.emit(inst, &[]),
            _ => return Ok(None),
        }))
    }

    /// For the bundle `"nonnull"`.
    pub fn assume_non_null(&mut self, pointer: Value) {
        let Inst { opcode, ty, .. } = self.body.inst(pointer);
        if ty.is_ptr() && !opcode.is_constant() && opcode != Opcode::Removed {
            let null = self.zero(ty);
            let condition = self.emit(Inst::icmp(IntPredicate::Ne, ty), &[pointer, null]);
            self.emit_plain(Opcode::Assume, Type::VOID, &[condition]);
        }
    }

    fn immediate(&self, argument: Value) -> Result<u64> {
        match self.known_bits(argument) {
            Some(bits) => Ok(bits),
            None => refuse!(self.origin, "this intrinsic needs a constant where it has another value"),
        }
    }
}
