//! Loads and stores. None touches the memory of a lane that is not active, unless that is in a [local variable](locals).
//!
//! Consecutive addresses take one masked access, or a plain one of just the active lanes if those are
//! [known](super::known). Other loads are gathers. What is left goes [lane by lane](super::each_lane).

use heddle_plugin::expression::{Expression, Term};
use heddle_plugin::{Access, AtomicOrdering, Flags, Inst, IntPredicate, Opcode, Type, Value};

use super::Widener;
use super::vectors::shuffle;
use crate::locals;

/// The vectors that some accesses give: `NONE` for a store.
pub(super) type Results = Vec<Value>;

impl<'s> Widener<'s> {
    /// Deals with the load or store that comes first, and perhaps with its neighbours. Returns how many instructions.
    pub(super) fn access_memory(&mut self, instructions: &[Value]) -> usize {
        let access = instructions[0];
        let (address, ty) = (self.operands(access)[0], self.accessed_type(access));
        if self.operands(access).iter().all(|&operand| self.is_uniform(operand)) {
            return 1;
        }
        if let Some(count) = self.access_record(instructions) {
            return count;
        }
        let is_atomic = self.inst(access).access().ordering != AtomicOrdering::NotAtomic;
        let results = if is_atomic || ty == Type::I1 {
            self.each_lane(&[access])
        } else if self.spread(address).stride() == Some(ty.size() as i64) {
            let count = self.leading_active_lanes().filter(|count| count.is_power_of_two());
            // Masked accesses are only for lanes of 32 or 64 bits.
            let needs_all_lanes = count.is_none() && ty.size() < 4;
            let count = count.or(needs_all_lanes.then_some(self.lane_count));
            self.either(self.is_in_step(address, needs_all_lanes), &[access], |this| {
                vec![this.access_in_window(access).unwrap_or_else(|| match count {
                    Some(count) => this.access_leading(access, count),
                    None => this.access_masked(access),
                })]
            })
        } else {
            self.access_anywhere(&[access])
        };
        self.finish_accesses(&[access], &results);
        1
    }

    pub(super) fn finish_accesses(&mut self, accesses: &[Value], results: &[Value]) {
        accesses.iter().zip(results).for_each(|(&access, &vector)| self.vectors[access] = vector);
        self.replaced.extend(accesses);
    }

    pub(super) fn accessed_type(&self, access: Value) -> Type {
        self.inst(self.operands(access).get(1).copied().unwrap_or(access)).ty
    }

    /// Tests that an address does have its stride and, if asked, that all lanes are active. `None` if that is certain.
    pub(super) fn is_in_step(&self, address: Value, needs_all_lanes: bool) -> Option<Value> {
        let mut tests = Vec::new();
        if needs_all_lanes && self.leading_active_lanes() != Some(self.lane_count) {
            tests.push(self.all_lanes_are_active());
        }
        let mut suspects = vec![address];
        for index in 0.. {
            let Some(&value) = suspects.get(index) else { break };
            for &operand in self.operands(value).iter().filter(|_| self.spread(value).may_wrap()) {
                suspects.extend(Some(operand).filter(|operand| !suspects.contains(operand)));
                let extension = self.inst(value).opcode;
                if matches!(extension, Opcode::SExt | Opcode::ZExt) && !self.never_wraps(operand) {
                    tests.push(self.stays_in_range(operand, extension));
                }
            }
        }
        self.cursor.build(|builder| tests.into_iter().reduce(|all, test| builder.binary(Opcode::And, all, test)))
    }

    /// Whether the last lane of a narrow integer is reached from the first without wrapping round.
    fn stays_in_range(&self, narrow: Value, extension: Opcode) -> Value {
        let (ty, distance) =
            (self.inst(narrow).ty, self.spread(narrow).stride().unwrap_or(0) * (i64::from(self.lane_count) - 1));
        let is_signed = extension == Opcode::SExt;
        let (least, most) =
            if is_signed { (!(ty.mask() as i64 >> 1), ty.mask() as i64 >> 1) } else { (0, ty.mask() as i64) };
        let (predicate, limit) =
            if distance < 0 { (IntPredicate::Uge, least - distance) } else { (IntPredicate::Ule, most - distance) };
        self.cursor.build(|builder| {
            if !(least..=most).contains(&limit) {
                return builder.bool(false);
            }
            let limit = builder.int(ty, limit);
            builder.icmp(if is_signed { predicate.to_signed() } else { predicate }, narrow, limit)
        })
    }

    /// Runs the accesses by `quickly` if the condition holds, as it mostly does, and else in the general way.
    pub(super) fn either(
        &mut self,
        condition: Option<Value>,
        accesses: &[Value],
        quickly: impl FnOnce(&Self) -> Results,
    ) -> Results {
        let Some(condition) = condition else { return quickly(self) };
        let after = self.cursor.point();
        let (ends, join) = self.cursor.branch(condition, Some(0.99));
        self.cursor.set_point(ends[0]);
        let quick = quickly(self);
        self.cursor.set_point(ends[1]);
        let slow = self.access_anywhere(accesses);
        self.cursor.set_point(after);
        let merge = |(quick, slow): (Value, Value)| match quick.some() {
            Some(_) => self.cursor.build(|function| {
                let ty = function.ty(quick);
                function.add_phi(join, ty, &[quick, slow])
            }),
            None => Value::NONE,
        };
        quick.into_iter().zip(slow).map(merge).collect()
    }

    /// Accesses the consecutive elements of the first lanes, and no others. A load that is no wider than the store
    /// before it gets its value forwarded.
    fn access_leading(&self, access: Value, count: u32) -> Value {
        let (ty, operands) = (self.accessed_type(access), self.operands(access));
        let (address, unaligned) = (self.cursor.term(operands[0]), Access::aligned(1));
        if let Some(&stored) = operands.get(1) {
            let all = self.vector(stored);
            let leading = match count {
                1 => all.lane(0),
                _ if count == self.lane_count => all,
                _ => shuffle(all, all, 0..count),
            };
            address.store(leading, unaligned);
            return Value::NONE;
        }
        let ty = self.vector_type(ty);
        if count == 1 {
            return self.constants(ty, |_| 0).with_lane(0, address.load(ty.lane(), unaligned)).value;
        }
        let leading = address.load(ty.lane().vector(count), unaligned);
        if count == self.lane_count {
            return leading.value;
        }
        shuffle(leading, self.constants(leading.ty, |_| 0), (0..self.lane_count).map(|lane| lane.min(count))).value
    }

    fn access_masked(&self, access: Value) -> Value {
        let (ty, operands) = (self.vector_type(self.accessed_type(access)), self.operands(access));
        let (address, mask, unaligned) = (self.cursor.term(operands[0]), self.active_mask(), Access::aligned(1));
        // A masked store is slow on some processors, and no processor forwards it to a load.
        let is_local =
            self.inst(access).is_plain_access() && locals::is_in_variable(&self.cursor.function(), operands[0]);
        let Some(stored) = operands.get(1).map(|&stored| self.vector(stored)) else {
            return if is_local { address.load(ty, unaligned) } else { self.masked_load(ty, address, mask) }.value;
        };
        if is_local {
            address.store(mask.select(stored, address.load(ty, unaligned)), unaligned);
        } else {
            self.store_masked(address, stored, mask);
        }
        Value::NONE
    }

    /// Whole waves do without the mask, if the branch for that is predictable.
    fn store_masked(&self, address: Term<'s>, stored: Term<'s>, mask: Term<'s>) {
        let after = self.cursor.point();
        if self.is_mostly_full() {
            let ([full, partial], _) = self.cursor.branch(self.all_lanes_are_active(), Some(0.9));
            self.cursor.set_point(full);
            address.store(stored, Access::aligned(1));
            self.cursor.set_point(partial);
        }
        self.masked("store", stored.ty, Type::VOID, [stored, address.cast(Opcode::AddrSpaceCast, Type::PTR), mask]);
        self.cursor.set_point(after);
    }

    fn all_lanes_are_active(&self) -> Value {
        let (all, mask) = (Inst::new(Opcode::Reduce, Type::I1), self.active_mask());
        mask.emit(all.with_imm(Opcode::And.to_raw().into()), &[mask]).value
    }

    fn access_anywhere(&mut self, accesses: &[Value]) -> Results {
        if self.inst(accesses[0]).ty.bits() < 32 {
            return self.each_lane(accesses);
        }
        accesses.iter().map(|&load| self.gather(load).value).collect()
    }

    fn gather(&self, load: Value) -> Term<'s> {
        let (ty, (pointer, offset)) =
            (self.vector_type(self.inst(load).ty), self.without_offset(self.operands(load)[0]));
        let null = || self.cursor.make(|function| function.zero(Type::PTR));
        let (base, indices, scale) = self.as_indexed(pointer).unwrap_or_else(|| (null(), self.vector(pointer), 1));
        let base = self.cursor.term(self.cursor.build(|builder| builder.offset(base.value, offset)));
        let bases = self.splat(base.cast(Opcode::AddrSpaceCast, Type::PTR));
        let pointers = bases.emit(Inst::new(Opcode::PtrAdd, bases.ty).with_imm(scale), &[bases, indices]);
        self.masked("gather", ty, ty, [pointers, self.active_mask(), self.constants(ty, |_| 0)])
    }

    /// A pointer as a scalar, plus scaled indices that are seen to fit 32 bits. That takes half the gathers.
    fn as_indexed(&self, pointer: Value) -> Option<(Term<'s>, Term<'s>, u64)> {
        if let Some(stride) = self.sure_stride(pointer).filter(|stride| stride.unsigned_abs() < 1 << 26) {
            return Some((
                self.cursor.term(pointer),
                self.constants(self.vector_type(Type::I64), |lane| lane * stride),
                1,
            ));
        }
        let (add, &[base, index]) = (self.inst(pointer), self.operands(pointer)) else { return None };
        let (extension, &[narrow]) = (self.inst(index), self.operands(index)) else { return None };
        let is_in_range = match extension.opcode {
            Opcode::SExt => true,
            Opcode::ZExt => extension.flags.contains(Flags::NON_NEGATIVE),
            _ => false,
        };
        let fits = add.opcode == Opcode::PtrAdd && matches!(add.imm, 1 | 2 | 4 | 8) && self.is_uniform(base);
        (fits && is_in_range && self.inst(narrow).ty == Type::I32)
            .then(|| (self.cursor.term(base), self.vector(narrow).signed(Type::I64), add.imm))
    }
}
