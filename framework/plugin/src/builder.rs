//! Making new instructions.

use crate::abi::Slice;
use crate::calls::host_call;
use crate::{
    Access, AtomicOp, AtomicOrdering, Block, FloatPredicate, Function, Inst, IntPredicate, Opcode, Signature, Symbol,
    Tail, Type, Value,
};

impl<'s> Function<'s> {
    /// Builds instructions just before this one. They inherit its source location.
    #[inline]
    pub fn before(&mut self, value: Value) -> Builder<'_, 's> {
        Builder { function: self, block: Block::NONE, before: value }
    }

    /// Builds instructions just after this one, which is not a terminator; after a phi, past the block's last phi.
    pub fn after(&mut self, value: Value) -> Builder<'_, 's> {
        let before = match self.block_of(value) {
            Some(block) if self.opcode(value) != Opcode::Phi => match self.next(value) {
                Some(next) => next,
                None => return self.at_end(block),
            },
            block => self.first_insertion_point(block.unwrap_or(Block::ENTRY)),
        };
        self.before(before)
    }

    /// Builds instructions at the start of a block: past its phis, its landing pad and its leading stack slots.
    pub fn at_start(&mut self, block: Block) -> Builder<'_, 's> {
        let is_head = |&value: &Value| {
            matches!(self.opcode(value), Opcode::Phi | Opcode::LandingPad) || self.is_static_slot(value)
        };
        let before = self.instructions(block).find(|value| !is_head(value));
        Builder { function: self, block, before: before.unwrap_or(Value::NONE) }
    }

    /// Builds instructions at the end of a block, before its terminator if it has one.
    #[inline]
    pub fn at_end(&mut self, block: Block) -> Builder<'_, 's> {
        let before = self.last(block).filter(|&last| self.opcode(last).is_terminator());
        Builder { function: self, block, before: before.unwrap_or(Value::NONE) }
    }

    /// Adds a stack slot to the frame.
    pub fn add_slot(&mut self, size: u64, align: u64) -> Value {
        let before = self.first(Block::ENTRY).unwrap_or(Value::NONE);
        Builder { function: self, block: Block::ENTRY, before }.insert(Inst::alloca(size, align), &[])
    }
}

/// Inserts instructions at one point, in order. It also stands for its [`Function`].
pub struct Builder<'f, 's> {
    function: &'f mut Function<'s>,
    block: Block,
    before: Value,
}

impl<'s> std::ops::Deref for Builder<'_, 's> {
    type Target = Function<'s>;

    #[inline]
    fn deref(&self) -> &Function<'s> {
        self.function
    }
}

impl std::ops::DerefMut for Builder<'_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.function
    }
}

impl Builder<'_, '_> {
    /// Inserts any instruction but a phi or a terminator.
    #[inline]
    pub fn insert(&mut self, inst: Inst, operands: &[Value]) -> Value {
        let (operands, block, before) = (Slice::new(operands), self.block, self.before);
        host_call!(self.insert(inst, operands, block, before))
    }

    /// Inserts a copy of an instruction, with its source location and name.
    pub fn copy(&mut self, original: Value) -> Value {
        let (inst, operands) = (self.inst(original), self.scratch().alloc_slice_copy(self.operands(original)));
        let copy = self.insert(inst, operands);
        self.copy_source(copy, original);
        copy
    }

    /// An operation whose result has the type of its one operand.
    #[inline]
    pub fn unary(&mut self, opcode: Opcode, operand: Value) -> Value {
        self.insert(Inst::new(opcode, self.ty(operand)), &[operand])
    }

    /// An operation whose result has the type of its two operands.
    #[inline]
    pub fn binary(&mut self, opcode: Opcode, left: Value, right: Value) -> Value {
        self.insert(Inst::new(opcode, self.ty(left)), &[left, right])
    }

    /// [`Self::binary`] with a constant integer on the right.
    #[inline]
    pub fn binary_int(&mut self, opcode: Opcode, left: Value, right: i64) -> Value {
        let ty = self.ty(left);
        let right = self.int(ty, right);
        self.binary(opcode, left, right)
    }

    /// A conversion; the operand itself if it has that type already.
    #[inline]
    pub fn cast(&mut self, opcode: Opcode, operand: Value, to: Type) -> Value {
        if self.ty(operand) == to { operand } else { self.insert(Inst::new(opcode, to), &[operand]) }
    }

    /// Truncates an integer, or extends it with `ZExt` or `SExt`.
    pub fn resize(&mut self, extension: Opcode, operand: Value, to: Type) -> Value {
        self.cast(if self.ty(operand).bits() > to.bits() { Opcode::Trunc } else { extension }, operand, to)
    }

    /// A comparison of integers or pointers.
    #[inline]
    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.insert(Inst::icmp(predicate, self.ty(left)), &[left, right])
    }

    /// A comparison of floats.
    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.insert(Inst::fcmp(predicate, self.ty(left)), &[left, right])
    }

    /// `if condition { if_true } else { if_false }`.
    #[inline]
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.insert(Inst::new(Opcode::Select, self.ty(if_true)), &[condition, if_true, if_false])
    }

    /// A load.
    #[inline]
    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        self.insert(Inst::new(Opcode::Load, ty).with_access(access), &[address])
    }

    /// A store.
    #[inline]
    pub fn store(&mut self, address: Value, value: Value, access: Access) -> Value {
        self.insert(Inst::new(Opcode::Store, Type::VOID).with_access(access), &[address, value])
    }

    /// Updates memory in one indivisible step, and gives the old value.
    pub fn atomic(&mut self, op: AtomicOp, address: Value, operand: Value, ordering: AtomicOrdering) -> Value {
        let ty = self.ty(operand);
        let mut access = Access::aligned(ty.align());
        (access.op, access.ordering) = (op, ordering);
        self.insert(Inst::new(Opcode::AtomicRmw, ty).with_access(access), &[address, operand])
    }

    /// The address of the running thread's copy of a thread-local variable.
    pub fn thread_local(&mut self, variable: Symbol) -> Value {
        let address = self.address(variable, 0);
        self.unary(Opcode::ThreadLocal, address)
    }

    /// `base + index * scale`, for an `i64` index.
    #[inline]
    pub fn index(&mut self, base: Value, index: Value, scale: u64) -> Value {
        self.insert(Inst::new(Opcode::PtrAdd, self.ty(base)).with_imm(scale), &[base, index])
    }

    /// `base + bytes`.
    pub fn offset(&mut self, base: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return base;
        }
        let ty = self.ty(base).with_lane(Type::I64);
        let bytes = self.int(ty, bytes);
        self.index(base, bytes, 1)
    }

    /// One member of a struct, array or vector. A constant's member is a constant.
    pub fn extract(&mut self, from: Value, index: u64) -> Value {
        let ty = self.ty(from);
        if let Some(member) = self.const_member(from, index) {
            member
        } else if ty.is_vector() {
            let index = self.bits(Type::I32, index);
            self.insert(Inst::new(Opcode::ExtractElement, ty.lane()), &[from, index])
        } else {
            self.insert(Inst::new(Opcode::ExtractValue, ty.member(index)).with_imm(index), &[from])
        }
    }

    /// A struct, array or vector with one member changed.
    pub fn insert_member(&mut self, into: Value, index: u64, member: Value) -> Value {
        let ty = self.ty(into);
        if ty.is_vector() {
            let index = self.bits(Type::I32, index);
            self.insert(Inst::new(Opcode::InsertElement, ty), &[into, member, index])
        } else {
            self.insert(Inst::new(Opcode::InsertValue, ty).with_imm(index), &[into, member])
        }
    }

    /// A struct, array or vector made of these members.
    pub fn assemble(&mut self, ty: Type, members: &[Value]) -> Value {
        let empty = self.poison(ty);
        members.iter().zip(0..).fold(empty, |whole, (&member, index)| self.insert_member(whole, index, member))
    }

    /// A call of a function by its symbol. Variadic arguments are passed as their own types, without C's promotions.
    pub fn call(&mut self, callee: Symbol, arguments: &[Value]) -> Value {
        let mut parts = self.symbol_info(callee).signature.parts();
        let fixed = parts.params.len();
        parts.params.extend(arguments.iter().skip(fixed).map(|&extra| crate::Param::from(self.ty(extra))));
        parts.named.clear();
        let address = self.address(callee, 0);
        self.call_indirect(parts.intern(), address, arguments)
    }

    /// A call through a pointer.
    pub fn call_indirect(&mut self, signature: Signature, callee: Value, arguments: &[Value]) -> Value {
        let operands = self.collect(std::iter::once(callee).chain(arguments.iter().copied()));
        self.insert(Inst::call(Opcode::Call, signature, Tail::None), &operands)
    }
}
