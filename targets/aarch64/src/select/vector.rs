//! Vector operations that are one instruction, and the neighbours that one instruction can take in.

use heddle_aarch64_isa::{Word, op};
use heddle_machine::code::VReg;
use heddle_machine::reg::Class;
use heddle_plugin::{Inst, Opcode as O, Type, Value};
use smallvec::SmallVec;

use super::Selector;
use super::build::{Virtual, is_wide};
use crate::isa::{Arg, Step, access_row};
use crate::registers::v;
use crate::vector::machine::{Extension, Machine, Shape};
use crate::vector::operations::{row_of, uniform};

/// An operation on two operands that are both extended alike.
#[derive(Clone, Copy)]
struct Long {
    extension: Extension,
    sources: [VReg; 2],
}

impl Selector<'_, '_> {
    fn define_from<const N: usize>(&mut self, result: Value, word: Word, sources: [impl Virtual; N]) {
        let sources = sources.map(|source| self.read(source));
        self.define(result, word, sources);
    }

    fn accumulate_from<const N: usize>(
        &mut self,
        result: Value,
        word: Word,
        initial: Value,
        sources: [impl Virtual; N],
    ) {
        let sources = sources.map(|source| self.read(source));
        self.accumulate(result, word, initial, &sources);
    }

    pub(super) fn select_vector(&mut self, value: Value, inst: Inst) {
        let (function, from) = (self.function, self.operand_type(value, 0));
        let (bits, operands) = (from.bits(), function.operands(value));
        let index = |value| function.const_bits(value).map(|index| index as u32 % from.lanes());
        match (inst.opcode, operands) {
            (O::ExtractElement, &[vector, at]) if let Some(at) = index(at) => match Class::of(inst.ty) {
                Class::Float if at == 0 => self.define_copy(value, vector),
                Class::Float => self.define_from(value, op::DUP_SCALAR.lane(bits, at), [vector]),
                Class::Int => self.define_from(value, op::UMOV.whole(bits == 64).lane(bits, at), [vector]),
            },
            (O::InsertElement, &[vector, lane, at]) if let Some(at) = index(at) => {
                self.insert_lane(value, vector, lane, at)
            }
            (O::Shl | O::LShr | O::AShr, &[vector, count]) if let Some(count) = uniform(function, count) => {
                let word = match (inst.opcode, (count % u64::from(bits)) as u32) {
                    (_, 0) => return self.define_copy(value, vector),
                    (O::Shl, count) => op::VSHL.lanes_left(bits, count),
                    (O::LShr, count) => op::VUSHR.lanes_right(bits, count),
                    (_, count) => op::VSSHR.lanes_right(bits, count),
                };
                self.define_from(value, word.whole(true), [vector]);
            }
            (O::Fma | O::FMulAdd, &[left, right, addend]) => {
                let [(left, first), (right, second)] = [left, right].map(|factor| self.without_negation(factor));
                let rows = if first == second { [op::VFMLA, op::VFMLA_LANE] } else { [op::VFMLS, op::VFMLS_LANE] };
                let (word, factors) = self.float_product(rows, from, [left, right]);
                self.accumulate_from(value, word, addend, factors);
            }
            (O::FMul, &[left, right]) => {
                let (word, factors) = self.float_product([op::VFMUL, op::VFMUL_LANE], from, [left, right]);
                self.define_from(value, word, factors);
            }
            (O::Add | O::Sub | O::Mul | O::And | O::Or | O::Xor, &[left, right])
                if self.fuse(value, inst, left, right) => {}
            (O::Abs, &[difference])
                if self.is_sole(difference, O::Sub)
                    && let Some(long) = self.as_long(difference) =>
            {
                self.define_from(value, long.extension.long(op::VSABDL), long.sources);
            }
            (_, &[only]) if let Some(word) = row_of(inst, from.lane()) => self.define_from(value, word, [only]),
            (_, &[left, right]) if let Some(word) = row_of(inst, from.lane()) => {
                let sources = [self.read_tied(left), self.read(right)];
                self.define(value, word, sources);
            }
            _ => self.refuse_operation(inst),
        }
    }

    fn insert_lane(&mut self, value: Value, vector: Value, lane: Value, at: u32) {
        let (function, ty) = (self.function, self.function.ty(lane));
        let starts = at == 0 && matches!(function.opcode(vector), O::Undef | O::Poison);
        let moved = (function.opcode(lane) == O::ExtractElement && function.use_count(lane) == 1)
            .then(|| Some((function.operand(lane, 0), function.const_bits(function.operand(lane, 1))? as u32)));
        let between_lanes = |from: u32| op::VINS_LANE.lane(ty.bits(), at).at(11, from * ty.bits() / 8 % 16);
        match (Class::of(ty), moved.flatten()) {
            (Class::Float, Some((source, 0))) if starts => self.define_copy(value, source),
            (Class::Float, _) if starts => self.define_copy(value, lane),
            (_, Some((source, from))) => self.accumulate_from(value, between_lanes(from), vector, [source]),
            (Class::Float, _) => self.accumulate_from(value, between_lanes(0), vector, [lane]),
            (Class::Int, _) if starts => match self.foldable_load(lane) {
                Some(load) => self.define_by_load(value, access_row(true, ty.size() as u8, true), load),
                None => self.define_from(value, if is_wide(ty) { op::FMOV_D_X } else { op::FMOV_S_W }, [lane]),
            },
            (Class::Int, _) => self.accumulate_from(value, op::VINS.lane(ty.bits(), at), vector, [lane]),
        }
    }

    /// The first row, or the second if a factor is one lane of another register.
    fn float_product(&self, rows: [Word; 2], ty: Type, [left, right]: [Value; 2]) -> (Word, [Value; 2]) {
        let (function, sized) = (self.function, |row: Word| row.whole(true).double(ty.bits() == 64));
        let lane_of = |factor: Value| {
            let word = (function.opcode(factor) == O::Machine).then(|| Machine::of(function.inst(factor)).word)?;
            let index = (0..ty.lanes()).find(|&at| word == op::VDUP_LANE.whole(true).lane(ty.bits(), at))?;
            Some((function.operand(factor, 0), index))
        };
        let by_lane =
            [(left, right), (right, left)].into_iter().find_map(|(whole, spread)| Some((whole, lane_of(spread)?)));
        by_lane.map_or((sized(rows[0]), [left, right]), |(whole, (source, at))| {
            (sized(rows[1]).by_lane(ty.bits(), at), [whole, source])
        })
    }

    /// The operands of a binary operation before their extension. One may be a constant that fits the narrow lanes.
    fn as_long(&mut self, value: Value) -> Option<Long> {
        let function = self.function;
        let [left, right] = function.operand_array(value);
        let (extension, left) = Extension::of(function, left)?;
        let right = match Extension::of(function, right) {
            Some((other, right)) if other == extension => self.vreg(right),
            _ => {
                let lane = extension.narrowed(uniform(function, right)?)?.to_le_bytes();
                self.vector_of_bytes(&std::array::from_fn::<_, 16, _>(|at| lane[at % (extension.bits as usize / 8)]))
            }
        };
        Some(Long { extension, sources: [self.vreg(left), right] })
    }

    /// Selects an integer operation together with one of its operands, if some instruction does both.
    fn fuse(&mut self, value: Value, inst: Inst, left: Value, right: Value) -> bool {
        let (function, bits) = (self.function, inst.ty.bits());
        let (sized, is_ones) =
            (|row: Word| row.whole(true).lanes(bits), |it| uniform(function, it) == Some(inst.ty.mask()));
        let rows = |sum, difference| if inst.opcode == O::Sub { difference } else { sum };
        let long = matches!(inst.opcode, O::Add | O::Sub | O::Mul).then(|| self.as_long(value)).flatten();
        if let Some(Long { extension, sources }) = long {
            let row = if inst.opcode == O::Mul { op::VSMULL } else { rows(op::VSADDL, op::VSSUBL) };
            self.define_from(value, extension.long(row), sources);
            return true;
        }
        for (first, second) in
            [(left, right), (right, left)].into_iter().take(if inst.opcode == O::Sub { 1 } else { 2 })
        {
            let (opcode, inner) = (function.opcode(second), function.operands(second));
            let is_sole = self.is_sole(second, opcode);
            match (inst.opcode, opcode, inner) {
                (O::Xor, ..) if is_ones(second) => self.define_from(value, op::VMVN.whole(true), [first]),
                (O::And | O::Or, O::Xor, &[inverted, ones]) if is_ones(ones) => {
                    self.define_from(
                        value,
                        if inst.opcode == O::And { op::VBIC } else { op::VORN }.whole(true),
                        [first, inverted],
                    );
                }
                (O::Sub, ..) if uniform(function, first) == Some(0) => {
                    self.define_from(value, sized(op::VNEG), [second])
                }
                (O::Add | O::Sub, O::Mul, _) if is_sole && let Some(long) = self.as_long(second) => {
                    self.accumulate_from(value, long.extension.long(rows(op::VSMLAL, op::VSMLSL)), first, long.sources);
                }
                (O::Add | O::Sub, O::Mul, &[a, b]) if is_sole && bits < 64 => {
                    self.accumulate_from(value, sized(rows(op::VMLA, op::VMLS)), first, [a, b]);
                }
                (O::Add | O::Sub, ..) if let Some((extension, narrow)) = Extension::of(function, second) => {
                    self.define_from(value, extension.long(rows(op::VSADDW, op::VSSUBW)), [first, narrow]);
                }
                (O::Add, O::LShr | O::AShr, &[shifted, count])
                    if is_sole
                        && let Some(count) = uniform(function, count).filter(|it| (1..bits.into()).contains(it)) =>
                {
                    let row = if opcode == O::LShr { op::VUSRA } else { op::VSSRA };
                    self.accumulate_from(value, row.whole(true).lanes_right(bits, count as u32), first, [shifted]);
                }
                (O::Sub, O::UMin | O::SMin, &[a, b])
                    if function.opcode(first) == if opcode == O::UMin { O::UMax } else { O::SMax }
                        && (function.operands(first) == [a, b] || function.operands(first) == [b, a]) =>
                {
                    self.define_from(value, sized(if opcode == O::UMin { op::VUABD } else { op::VSABD }), [a, b]);
                }
                _ => continue,
            }
            return true;
        }
        false
    }

    /// The registers of a list. Lists take turns at them, so that several can be alive at once.
    fn next_list(&mut self) -> u8 {
        self.lists = (self.lists + 1) % 4;
        16 + 4 * self.lists
    }

    /// Returns the first of the list.
    fn read_list(&mut self, first: u8, members: &[Value]) -> Arg {
        members.iter().zip(first..).for_each(|(&member, number)| _ = self.read_at(member, v(number)));
        Arg::Reg(v(first))
    }

    pub(super) fn select_machine(&mut self, value: Value, inst: Inst) {
        let (function, Machine { word, shape }) = (self.function, Machine::of(inst));
        let operands = function.operands(value);
        match (shape, operands) {
            (Shape::Plain, &[only]) if self.fuse_machine(value, inst, word, only) => {}
            (Shape::Plain, _) => {
                let sources = [0, 1, 2].map(|at| operands.get(at).map_or(Arg::NONE, |&source| self.read(source)));
                self.define(value, word, sources);
            }
            (Shape::Accumulate, &[initial, ref sources @ ..]) => {
                let sources: SmallVec<[Arg; 3]> = sources.iter().map(|&source| self.read(source)).collect();
                self.accumulate(value, word, initial, &sources);
            }
            (Shape::BitSelect, &[mask, if_set, if_clear]) => {
                let [mask, if_set, if_clear] = [mask, if_set, if_clear].map(|source| self.read_tied(source).into());
                let to = self.write(value).into();
                self.step(Step::BitSelect { to, mask, if_set, if_clear });
            }
            (Shape::Table, &[ref table @ .., indices]) => {
                let first = self.next_list();
                let sources = [self.read_list(first, table), self.read(indices)];
                self.define(value, word, sources);
            }
            (Shape::TableOrKept, &[kept, ref table @ .., indices]) => {
                let first = self.next_list();
                let (list, indices) = (self.read_list(first, table), self.read(indices));
                let (kept, to) = (self.read(kept), self.write_early(value));
                self.copy(to, kept);
                self.op(word, [to, list, indices]);
            }
            (Shape::List, &[ref members @ .., pointer]) => {
                let first = self.next_list();
                let (list, pointer) = (self.read_list(first, members), self.read(pointer));
                for (index, number) in (0..inst.ty.fields().len()).zip(first..) {
                    let member = self.member(value, index);
                    self.write_at(member, v(number));
                }
                self.act(word, [list, pointer]);
            }
            (Shape::ExchangePair, _) => self.exchange_pair(value),
            _ => self.refuse_operation(inst),
        }
    }

    /// Selects an instruction of one operand together with what gives that, if another does both.
    fn fuse_machine(&mut self, value: Value, inst: Inst, word: Word, operand: Value) -> bool {
        let (function, bits) = (self.function, inst.ty.bits());
        if !inst.ty.is_vector() {
            return false;
        }
        let spreads = [op::VDUP, op::VDUP_LANE].into_iter().any(|row| word == row.whole(true).lane(bits, 0));
        if spreads
            && function.ty(operand) == inst.ty.lane()
            && let Some(load) = self.foldable_load(operand)
        {
            self.define_from(value, op::LD1R.whole(true).at(10, bits.ilog2() - 3), [function.operand(load, 0)]);
            return true;
        }
        if word == op::VXTN.lanes(bits)
            && (self.is_sole(operand, O::LShr) || self.is_sole(operand, O::AShr))
            && function.ty(operand).bits() == 2 * bits
            && let Some(count) =
                uniform(function, function.operand(operand, 1)).filter(|it| (1..=bits.into()).contains(it))
        {
            self.define_from(value, op::VSHRN.lanes_right(bits, count as u32), [function.operand(operand, 0)]);
            return true;
        }
        false
    }
}
