//! Questions that the patterns of every target ask of the IR.

use heddle_plugin::{Effects, Flags, Opcode, Type, Use, Value};
use smallvec::SmallVec;

use super::Selection;
use crate::Isa;

/// How many instructions a load may move down to be folded.
const MAX_LOAD_DISTANCE: usize = 16;
/// Vector loops do each step to several registers before the next.
const MAX_VECTOR_LOAD_DISTANCE: usize = 64;
/// Each test of a branch holds its registers until the last, so their number is limited.
const MAX_TESTS: usize = 3;
/// The largest offset that one pointer addition may put in an address: several together leave room for an offset in the
/// frame.
const MAX_OFFSET: u32 = 1 << 26;

/// An offset that may go into an address.
#[inline]
pub fn small_offset(offset: i64) -> Option<i32> {
    i32::try_from(offset).ok().filter(|offset| offset.unsigned_abs() < MAX_OFFSET)
}

impl<I: Isa> Selection<'_, '_, I> {
    /// Whether `value` has this opcode, and no other user than the one that asks.
    #[inline]
    pub fn is_sole(&self, value: Value, opcode: Opcode) -> bool {
        self.function.opcode(value) == opcode && self.function.use_count(value) == 1 && self.is_in_this_loop(value)
    }

    /// Folding anything else would repeat its work on every trip.
    #[inline]
    pub fn is_in_this_loop(&self, value: Value) -> bool {
        let block = self.function.block_of(value).and_then(|block| self.flow.block_of(block.to_raw()));
        block.is_some_and(|block| block == self.block || self.flow.region_of(self.block).contains(block))
    }

    /// The load that gives `value`, if the instruction being selected may as well do that load itself.
    #[inline]
    pub fn foldable_load(&self, mut value: Value) -> Option<Value> {
        let function = self.function;
        if matches!(function.opcode(value), Opcode::Trunc | Opcode::PtrToInt | Opcode::IntToPtr)
            && function.use_count(value) == 1
            && function.ty(value) != Type::I1
            && function.ty(value).is_scalar()
            && function.ty(value).bits() <= self.operand_type(value, 0).bits()
        {
            value = function.operand(value, 0);
        }
        let inst = function.inst(value);
        let is_candidate = inst.opcode == Opcode::Load && function.use_count(value) == 1 && !self.is_demanded(value);
        (is_candidate && inst.is_plain_access() && self.nothing_writes_after(value)).then_some(value)
    }

    /// Whether `value` comes shortly before the instruction being selected, with no change to memory between them.
    pub fn nothing_writes_after(&self, mut value: Value) -> bool {
        let is_vector = self.function.ty(self.root).is_vector();
        for _ in 0..if is_vector { MAX_VECTOR_LOAD_DISTANCE } else { MAX_LOAD_DISTANCE } {
            let Some(next) = self.function.next(value) else { return false };
            if next == self.root {
                return true;
            }
            match self.function.opcode(next) {
                Opcode::Call | Opcode::Store => return false,
                Opcode::PtrAdd | Opcode::ICmp => {}
                _ if self.function.effects(next).contains(Effects::WRITES) => return false,
                _ => {}
            }
            value = next;
        }
        false
    }

    /// The bytes that a `PtrAdd` adds, if that is a modest constant.
    #[inline(always)]
    pub fn constant_offset(&self, pointer: Value) -> Option<i32> {
        let index = self.function.const_signed(self.function.operand(pointer, 1))?;
        small_offset(index.wrapping_mul(self.function.inst(pointer).imm as i64))
    }

    /// Whether the pointer, and the fields reached through it, are used only in the block that computes it.
    pub fn stays_near(&self, pointer: Value) -> bool {
        let function = self.function;
        let is_near = |user: Value| function.block_of(user) == function.block_of(pointer);
        function.users(pointer).all(|user| match function.opcode(user) {
            Opcode::PtrAdd => function.use_count(user) <= 4 && function.users(user).all(is_near),
            _ => function.use_count(pointer) == 1 || is_near(user),
        })
    }

    /// Whether a use of a pointer is as an address, or as the base of one.
    pub fn is_address_use(&self, Use { user, index }: Use) -> bool {
        match self.function.opcode(user) {
            Opcode::Load | Opcode::Store | Opcode::Prefetch => index == 0,
            Opcode::PtrAdd => self.constant_offset(user).is_some(),
            _ => false,
        }
    }

    /// The terms of a sum that has no other user.
    #[inline]
    pub fn sole_sum(&self, value: Value) -> Option<[Value; 2]> {
        let is_sum = self.is_sole(value, Opcode::Add)
            || self.is_sole(value, Opcode::Or) && self.function.flags(value).contains(Flags::DISJOINT);
        is_sum.then(|| self.function.operand_array(value))
    }

    /// The two sides of an "and", or else of an "or", that only the branch uses.
    pub fn as_logic(&self, value: Value, is_conjunction: bool) -> Option<[Value; 2]> {
        let function = self.function;
        if self.is_sole(value, if is_conjunction { Opcode::And } else { Opcode::Or }) {
            return Some(function.operand_array(value));
        }
        let [first, if_true, if_false] = self.is_sole(value, Opcode::Select).then(|| function.operand_array(value))?;
        let (second, decided) = if is_conjunction { (if_true, if_false) } else { (if_false, if_true) };
        (function.const_bits(decided) == Some((!is_conjunction).into())).then_some([first, second])
    }

    /// The tests that a branch makes one after another, and whether all must hold. Else any one is enough. `a && b` is
    /// two jumps, unless both would have to be computed anyway.
    #[inline]
    pub fn tests_of_branch(&self, condition: Value) -> (SmallVec<[Value; MAX_TESTS]>, bool) {
        let mut tests = SmallVec::from_slice(&[condition]);
        let is_conjunction = self.as_logic(condition, true).is_some();
        while tests.len() < MAX_TESTS
            && let Some((at, parts)) =
                tests.iter().enumerate().find_map(|(at, &test)| Some((at, self.as_logic(test, is_conjunction)?)))
        {
            tests[at] = parts[1];
            tests.insert(at, parts[0]);
        }
        (tests, is_conjunction)
    }

    /// The overflow operation whose flag the branch tests, if it can be part of the branch.
    pub fn overflow_before_branch(&self, condition: Value) -> Option<Value> {
        let function = self.function;
        let flag = if self.is_sole(condition, Opcode::Expect) { function.operand(condition, 0) } else { condition };
        let operation = self.is_sole(flag, Opcode::ExtractValue).then(|| function.operand(flag, 0))?;
        if !function.opcode(operation).is_overflowing() || function.inst(flag).imm != 1 {
            return None;
        }
        let mut above = std::iter::successors(function.previous(self.root), |&at| function.previous(at));
        let nearest = above.find(|&at| !matches!(function.opcode(at), Opcode::ExtractValue | Opcode::Expect));
        (nearest == Some(operation) && self.demanded_member(operation, 1).is_none()).then_some(operation)
    }

    /// One member of what is returned, unless it is undefined.
    pub fn returned_member(&mut self, mut result: Value, index: usize) -> Option<Value> {
        let function = self.function;
        loop {
            let inst = function.inst(result);
            match inst.opcode {
                Opcode::Undef | Opcode::Poison => return None,
                _ if !inst.ty.is_aggregate() => return Some(result),
                Opcode::InsertValue if inst.imm == index as u64 => return Some(function.operand(result, 1)),
                Opcode::InsertValue => result = function.operand(result, 0),
                _ => {
                    self.refuse(format_args!("returning a whole `{}`", inst.ty));
                    return None;
                }
            }
        }
    }
}
