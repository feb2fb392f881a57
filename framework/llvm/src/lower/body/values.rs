//! Constants, and values in other shapes and widths.

use heddle_plugin::{Inst, Opcode, Symbol, Type, Value, scalar_constant};
use smallvec::SmallVec;

use super::Lowering;
use crate::error::{Result, brief, refuse};

impl Lowering<'_> {
    pub fn block_address(&mut self, function: Symbol, label: u32) -> Value {
        let imm = u64::from(function.to_raw()) | u64::from(label) << 32;
        self.body.constant(Inst::new(Opcode::BlockAddress, Type::PTR).with_imm(imm), &[])
    }

    /// A symbol's address; for a thread-local, that of this thread's copy.
    pub fn address(&mut self, symbol: Symbol) -> Value {
        let info = &self.module[symbol].info;
        let ty = Type::ptr(info.address_space);
        let address = self.body.constant(Inst::new(Opcode::Address, ty).with_imm(symbol.to_raw().into()), &[]);
        if info.is_thread_local() { self.emit_plain(Opcode::ThreadLocal, ty, &[address]) } else { address }
    }

    /// A constant scalar of at most 64 bits.
    #[inline]
    pub fn bits(&mut self, ty: Type, bits: u64) -> Value {
        self.body.constant(Inst::new(Opcode::Const, ty).with_imm(bits & ty.mask()), &[])
    }

    /// The bits of a constant scalar of at most 64 bits.
    #[inline]
    pub fn known_bits(&self, value: Value) -> Option<u64> {
        let inst = self.body.inst(value);
        (inst.opcode == Opcode::Const).then_some(inst.imm)
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        self.body.constant(if ty.is_scalar() { scalar_constant(ty, &[]) } else { Inst::new(Opcode::Zero, ty) }, &[])
    }

    /// A scalar in the shape of `like`: itself, or in every lane.
    pub fn spread(&mut self, value: Value, like: Type) -> Value {
        if like.is_vector() && self.body.ty(value).is_scalar() { self.splat(value, like.lanes()) } else { value }
    }

    pub fn splat(&mut self, lane: Value, lanes: u32) -> Value {
        let ty = self.body.ty(lane).vector(lanes);
        if self.body.inst(lane).opcode.is_constant() {
            return self.assemble(ty, &vec![lane; lanes as usize]);
        }
        let (poison, first, mask) = (self.body.poison(ty), self.bits(Type::I32, 0), self.zero(Type::I32.vector(lanes)));
        let single = self.emit_plain(Opcode::InsertElement, ty, &[poison, lane, first]);
        self.emit_plain(Opcode::Shuffle, ty, &[single, poison, mask])
    }

    /// A vector or aggregate of these members. Those that are not constants are inserted one by one.
    pub fn assemble(&mut self, ty: Type, members: &[Value]) -> Value {
        let mut constants = SmallVec::<[Value; 16]>::from_slice(members);
        for member in &mut constants {
            if !self.body.inst(*member).opcode.is_constant() {
                *member = self.body.poison(self.body.ty(*member));
            }
        }
        let mut whole = self.body.constant(Inst::new(Opcode::Composite, ty), &constants);
        for ((&member, _), index) in
            members.iter().zip(constants).zip(0..).filter(|&((&member, constant), _)| member != constant)
        {
            whole = if ty.is_vector() {
                let index = self.bits(Type::I32, index);
                self.emit_plain(Opcode::InsertElement, ty, &[whole, member, index])
            } else {
                self.emit(Inst::new(Opcode::InsertValue, ty).with_imm(index), &[whole, member])
            };
        }
        whole
    }

    /// Brings an integer, or each lane of a vector of them, to the width of `lane`.
    #[inline]
    pub fn resize(&mut self, extension: Opcode, value: Value, lane: Type) -> Result<Value> {
        let from = self.body.ty(value);
        if from == lane {
            return Ok(value);
        }
        if !from.lane().is_int() || !lane.is_int() {
            refuse!(self.origin, "this instruction needs an integer where it has `{}`", brief(from));
        }
        Ok(match self.known_bits(value).filter(|_| lane.bits() <= 64) {
            _ if from.lane() == lane => value,
            Some(bits) => self.bits(lane, if extension == Opcode::SExt { from.sign_extend(bits) as u64 } else { bits }),
            None if from.bits() > lane.bits() => self.emit_plain(Opcode::Trunc, from.with_lane(lane), &[value]),
            None => self.emit_plain(extension, from.with_lane(lane), &[value]),
        })
    }
}
