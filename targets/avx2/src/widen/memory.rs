//! Loads and stores. None touches the memory of a lane that is not active, unless that is in a [local variable](locals).
//!
//! Consecutive addresses take one masked access, or a plain one when all lanes are active. Other loads are gathers.
//! What is left goes [lane by lane](super::each_lane).

use heddle_plugin::{Access, AtomicOrdering, Flags, IntPredicate, Opcode, Type, Value};
use heddle_x86_64::vex::YMM;

use super::Widener;
use crate::locals;
use crate::select::instructions::*;
use crate::select::{Part, is_wide, sized};

/// The results of some accesses: none for a store.
pub(super) type Results<'s> = Vec<&'s [Part]>;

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
            let is_regular = self.is_regular(address, ty.size() < 4);
            self.either(is_regular, &[access], |this| vec![this.access_consecutive(access)])
        } else {
            self.access_anywhere(&[access])
        };
        self.finish_accesses(&[access], &results);
        1
    }

    pub(super) fn finish_accesses(&mut self, accesses: &[Value], results: &[&'s [Part]]) {
        accesses.iter().zip(results).for_each(|(&access, &parts)| self.define(access, parts));
        self.replaced.extend(accesses);
    }

    pub(super) fn accessed_type(&self, access: Value) -> Type {
        self.inst(self.operands(access).get(1).copied().unwrap_or(access)).ty
    }

    /// Tests that an address does have its stride and, if asked, that all lanes are active. `None` if that is certain.
    pub(super) fn is_regular(&self, address: Value, needs_all_lanes: bool) -> Option<Value> {
        let mut tests = Vec::new();
        if needs_all_lanes {
            let bits = self.active_bits();
            tests.push(self.select.build(|builder| {
                let all = builder.bits(Type::I32, (1 << self.lane_count()) - 1);
                builder.icmp(IntPredicate::Eq, bits, all)
            }));
        }
        let mut suspects = vec![address];
        for index in 0.. {
            let Some(&value) = suspects.get(index) else { break };
            for &operand in self.operands(value).iter().filter(|_| self.spread(value).may_wrap()) {
                suspects.extend(Some(operand).filter(|operand| !suspects.contains(operand)));
                let extension = self.inst(value).opcode;
                tests.extend(
                    matches!(extension, Opcode::SExt | Opcode::ZExt).then(|| self.stays_in_range(operand, extension)),
                );
            }
        }
        self.select.build(|builder| tests.into_iter().reduce(|all, test| builder.binary(Opcode::And, all, test)))
    }

    /// Whether the last lane of a narrow integer is reached from the first without wrapping round.
    fn stays_in_range(&self, narrow: Value, extension: Opcode) -> Value {
        let (ty, distance) =
            (self.inst(narrow).ty, self.spread(narrow).stride().unwrap_or(0) * (self.lane_count() - 1));
        let is_signed = extension == Opcode::SExt;
        let (least, most) =
            if is_signed { (!(ty.mask() as i64 >> 1), ty.mask() as i64 >> 1) } else { (0, ty.mask() as i64) };
        let (predicate, limit) =
            if distance < 0 { (IntPredicate::Uge, least - distance) } else { (IntPredicate::Ule, most - distance) };
        self.select.build(|builder| {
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
        quickly: impl FnOnce(&Self) -> Results<'s>,
    ) -> Results<'s> {
        let Some(condition) = condition else { return quickly(self) };
        let after = self.select.point();
        let (ends, join) = self.select.branch(condition, Some(0.99));
        self.select.set_point(ends[0]);
        let quick = quickly(self);
        self.select.set_point(ends[1]);
        let slow = self.access_anywhere(accesses);
        self.select.set_point(after);
        let merge = |((&access, quick), slow): ((&Value, &'s [Part]), &'s [Part])| {
            let phis = |index: usize| {
                let incoming = |half: usize| [quick[index].registers()[half], slow[index].registers()[half]];
                Part::from_fn(self.inst(access).ty, |half| {
                    self.select.build(|it| it.add_phi(join, YMM, &incoming(half)))
                })
            };
            if quick.is_empty() { quick } else { self.each_part(phis) }
        };
        accesses.iter().zip(quick).zip(slow).map(merge).collect()
    }

    fn access_consecutive(&self, access: Value) -> &'s [Part] {
        let (ty, operands) = (self.accessed_type(access), self.operands(access));
        // A masked store is slow on some processors, and no processor forwards it to a load.
        let is_unmasked =
            self.inst(access).is_plain_access() && locals::is_in_variable(&self.select.function(), operands[0]);
        let parts = self.each_part(|index| {
            let address = |half: usize| {
                self.select.build(|it| it.offset(operands[0], (8 * index + 4 * half) as i64 * ty.size() as i64))
            };
            let stored = operands.get(1).map(|&stored| self.lanes(stored, index).part);
            if ty.size() < 4 {
                return Part::Narrow(self.access_packed(ty, address(0), stored));
            }
            let masks = self.select.fit_mask(self.mask(self.active, index), ty);
            let load = |half| self.select.term(address(half)).load(YMM, Access::aligned(1)).value;
            Part::from_fn(ty, |half| match stored {
                Some(stored) if is_unmasked => {
                    let merged = self.select.op(BLEND, [load(half), stored.registers()[half], masks.registers()[half]]);
                    self.select.term(address(half)).store(self.select.term(merged), Access::aligned(1)).value
                }
                None if is_unmasked => load(half),
                Some(stored) => self.select.typed(
                    MASKED_STORE,
                    Type::VOID,
                    &[address(half), masks.registers()[half], stored.registers()[half]],
                ),
                None => self.select.op(MASKED_LOAD, [address(half), masks.registers()[half]]),
            })
        });
        if operands.len() == 1 { parts } else { &[] }
    }

    /// Eight bytes or 16-bit words, all of them active.
    fn access_packed(&self, ty: Type, address: Value, stored: Option<Part>) -> Value {
        let (size, access) = (ty.size(), Access::aligned(1));
        let (packed, unpack) =
            if size == 1 { (Type::F64, BYTES_TO_LANES) } else { (Type::I64.vector(2), WORDS_TO_LANES) };
        let Some(stored) = stored else {
            return self.select.op(unpack, [self.select.build(|builder| builder.load(packed, address, access))]);
        };
        // Each half packs its own lanes into its first words, and then those are brought together.
        let picks = if size == 1 { [0x0c08_0400; 2] } else { [0x0504_0100, 0x0d0c_0908] };
        let halves = self
            .select
            .op(SHUFFLE_BYTES, [stored.first(), self.select.constants(Type::I32, |word| picks[word as usize % 2])]);
        let order = self.select.constants(Type::I32, |word| (word / size * 4 + word % size) % 8);
        let whole = self.select.typed(COPY.short(), packed, &[self.select.op(PERMUTE, [order, halves])]);
        self.select.build(|builder| builder.store(address, whole, access))
    }

    fn access_anywhere(&mut self, accesses: &[Value]) -> Results<'s> {
        if self.inst(accesses[0]).ty.bits() < 32 {
            return self.each_lane(accesses);
        }
        accesses.iter().map(|&load| self.each_part(|index| self.gather(load, index))).collect()
    }

    fn gather(&self, load: Value, index: usize) -> Part {
        let (ty, address) = (self.inst(load).ty, self.operands(load)[0]);
        let (mask, (pointer, offset)) = (self.mask(self.active, index), self.without_offset(address));
        let halves = |register| [register, self.select.op(HIGH_HALF, [register])];
        if let Some((base, indices, scale)) = self.as_indexed(pointer, index) {
            let base = self.select.build(|builder| builder.offset(base, offset));
            let (gather, masks) = (sized(GATHER[0], ty).digit(scale), self.select.fit_mask(mask, ty));
            return Part::from_fn(ty, |half| {
                self.select.op(gather, [base, halves(indices)[half], masks.registers()[half]])
            });
        }
        let (offset, pointers) =
            (self.select.build(|builder| builder.int(Type::I64, offset)), self.lanes(pointer, index).part);
        let masks = if is_wide(ty) { self.select.fit_mask(mask, ty) } else { Part::Wide(halves(mask)) };
        let gathered = [0, 1].map(|half| {
            self.select.op(sized(GATHER[1], ty), [offset, pointers.registers()[half], masks.registers()[half]])
        });
        if is_wide(ty) { Part::Wide(gathered) } else { Part::Narrow(self.select.op(JOIN_HALVES[0], gathered)) }
    }

    /// A pointer as a scalar, plus 32-bit indices shifted left by a constant. That takes half the gathers.
    fn as_indexed(&self, pointer: Value, part: usize) -> Option<(Value, Value, u8)> {
        if let Some(stride) = self.sure_stride(pointer).filter(|stride| stride.unsigned_abs() < 1 << 26) {
            let offsets = self.select.constants(Type::I32, |lane| ((lane as i64 + 8 * part as i64) * stride) as u64);
            return Some((pointer, offsets, 0));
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
            .then(|| (base, self.lanes(narrow, part).part.first(), add.imm.ilog2() as u8))
    }
}
