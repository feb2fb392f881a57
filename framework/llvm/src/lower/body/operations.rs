//! The instructions that only compute, and calls.

use heddle_plugin::{Flags, InlineAsm, Inst, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Lowering;
use crate::error::{Result, brief, refuse};
use crate::spelling::flags_of;

impl Lowering<'_> {
    /// Arithmetic or, with a predicate, a comparison.
    #[inline]
    pub fn binary(&mut self, opcode: Opcode, flags: Flags, predicate: Option<u8>, operands: [Value; 2]) -> Value {
        let ty = self.body.ty(operands[0]);
        let ty = if predicate.is_some() { ty.with_lane(Type::I1) } else { ty };
        self.emit(Inst { opcode, flags: flags & flags_of(opcode), ty, imm: predicate.unwrap_or(0).into() }, &operands)
    }

    /// In a constant expression, a number stays a constant as it becomes a pointer, and the other way round.
    #[inline]
    pub fn cast(&mut self, opcode: Opcode, flags: Flags, operand: Value, to: Type, is_constant: bool) -> Value {
        let from = self.body.ty(operand);
        match (opcode, self.known_bits(operand).filter(|_| is_constant)) {
            (Opcode::Bitcast, _) if from == to => operand,
            (Opcode::IntToPtr, Some(bits)) if from.is_int() && to.is_ptr() => self.bits(to, bits),
            (Opcode::PtrToInt, Some(bits)) if from.is_ptr() && to.is_int() && to.bits() <= 64 => self.bits(to, bits),
            _ => self.emit(Inst::new(opcode, to).with_flags(flags & flags_of(opcode)), &[operand]),
        }
    }

    /// An operation whose type follows from those of its operands, of which there are as many as it takes.
    pub fn operation(&mut self, opcode: Opcode, flags: Flags, operands: &[Value]) -> Value {
        let ty_of = |index: usize| self.body.ty(operands[index]);
        let ty = match opcode {
            Opcode::Select => ty_of(1),
            Opcode::ExtractElement => ty_of(0).lane(),
            Opcode::Shuffle if ty_of(0).is_vector() => ty_of(2).with_lane(ty_of(0).lane()),
            Opcode::Resume => Type::VOID,
            _ => ty_of(0),
        };
        self.emit(Inst::new(opcode, ty).with_flags(flags & flags_of(opcode)), operands)
    }

    /// The type of an aggregate's member. The next two take only paths that this has allowed.
    pub fn member_type(ty: Type, index: u64, at: usize) -> Result<Type> {
        if !ty.is_aggregate() || index >= ty.member_count() {
            refuse!(at, "`{}` has no member {index}", brief(ty));
        }
        Ok(ty.member(index))
    }

    pub fn extract_value(&mut self, whole: Value, path: &[u64]) -> Value {
        path.iter().fold(whole, |value, &index| {
            self.emit(Inst::new(Opcode::ExtractValue, self.body.ty(value).member(index)).with_imm(index), &[value])
        })
    }

    pub fn insert_value(&mut self, whole: Value, mut member: Value, path: &[u64]) -> Value {
        let mut levels = SmallVec::<[Value; 4]>::from_slice(&[whole]);
        for (depth, &index) in path[..path.len() - 1].iter().enumerate() {
            levels.push(self.extract_value(levels[depth], &[index]));
        }
        for (outer, &index) in levels.into_iter().zip(path).rev() {
            member = self.emit(Inst::new(Opcode::InsertValue, self.body.ty(outer)).with_imm(index), &[outer, member]);
        }
        member
    }

    pub fn inline_asm(&mut self, asm: InlineAsm<'_>) -> Value {
        self.body.constant(Inst::new(Opcode::InlineAsm, Type::PTR).with_imm(asm.intern().to_raw().into()), &[])
    }

    /// Gathers one of a landing pad's clauses.
    pub fn clause(&mut self, clause: Value, at: usize) -> Result {
        if !self.body.inst(clause).opcode.is_constant() {
            refuse!(at, "a landing pad's clause names type information, or is null");
        }
        self.work.operands.push(clause);
        Ok(())
    }
}
