//! Splits every vector of a work-item into scalars, and short copies and fills into loads and stores.
//!
//! A kernel target spreads work-items over its lanes, so a `float4` is best four values. The loads and stores that
//! one access becomes stay together and in order, with their alignments, so that a target can join them again.

use heddle_plugin::analysis::Dominators;
use heddle_plugin::{Builder, Function, Inst, IntPredicate, List, Opcode, Pass, Type, Value, ValueMap};

use heddle_plugin::toolkit::fold::is_lane_wise;

/// The most loads or stores that a copy or a fill becomes.
const MAX_PIECES: u64 = 32;

pub fn pass() -> Pass {
    Pass::new("scalarize", run).help("Splits vectors into scalars").requires(Dominators::NAME).cacheable()
}

struct Splitter<'f, 's> {
    function: &'f mut Function<'s>,
    /// Empty for a vector that has not been split.
    lanes: ValueMap<'s, &'s [Value]>,
}

fn run(function: &mut Function<'_>) {
    let order = Dominators::of(function).reverse_postorder();
    let values = function.collect(order.iter().flat_map(|&block| function.instructions(block)));
    let (mut splitter, mut split) = (Splitter { lanes: function.value_map(&[]), function }, Vec::new());
    for &value in &values {
        let function = &mut *splitter.function;
        let is_vector = |&value: &Value| function.ty(value).is_vector();
        if is_vector(&value) || function.operands(value).iter().any(is_vector) {
            split.extend(splitter.split(value).map(|()| value));
        } else if matches!(function.opcode(value), Opcode::MemCpy | Opcode::MemMove | Opcode::MemSet) {
            expand_short_copy(function, value);
        }
    }
    split.iter().for_each(|&value| splitter.fill_phis(value));

    let Splitter { function, lanes } = splitter;
    for &value in split.iter().rev() {
        // What is left of its uses wants it whole: a call, an aggregate, or a phi that is about to go.
        if function.users(value).any(|user| lanes[user].is_empty()) {
            let ty = function.ty(value);
            let whole = function.after(value).assemble(ty, lanes[value]);
            function.replace_uses(value, whole);
        }
        function.remove(value);
    }
}

impl<'s> Splitter<'_, 's> {
    /// The lanes of a vector, or a scalar itself. Any that must be extracted are so before `at`.
    fn lanes_of(&mut self, value: Value, at: Value) -> &'s [Value] {
        let (ty, scratch) = (self.function.ty(value), self.function.scratch());
        match self.lanes[value] {
            _ if !ty.is_vector() => scratch.alloc_slice_copy(&[value]),
            [] => {
                let mut builder = self.function.before(at);
                scratch.alloc_slice_fill_with(ty.lanes() as usize, |lane| builder.extract(value, lane as u64))
            }
            known => known,
        }
    }

    /// `None` leaves the instruction as it is.
    fn split(&mut self, value: Value) -> Option<()> {
        let inst = self.function.inst(value);
        let (count, lane) = (inst.ty.lanes() as usize, Inst { ty: inst.ty.lane(), ..inst });
        let scratch = self.function.scratch();
        if inst.opcode == Opcode::Phi {
            let block = self.function.block_of(value)?;
            self.lanes[value] = scratch.alloc_slice_fill_with(count, |_| self.function.add_phi(block, lane.ty, &[]));
            return Some(());
        }
        let is_whole = |&operand: &Value| self.lanes[operand].is_empty() && !self.function.is_constant(operand);
        let is_packed = |ty: Type| !ty.bits().is_multiple_of(8);
        let can_split = match (inst.opcode, self.function.operands(value)) {
            (Opcode::ExtractElement, &[from, index]) => !is_whole(&from) || !self.function.is_constant(index),
            (Opcode::Load, _) => !is_packed(inst.ty),
            (Opcode::Store, &[_, stored]) => !is_packed(self.function.ty(stored)),
            (Opcode::InsertElement | Opcode::Shuffle | Opcode::Reduce | Opcode::Bitcast, _) => true,
            (Opcode::Freeze | Opcode::PtrAdd | Opcode::Select, _) => true,
            (opcode, _) => is_lane_wise(opcode) && !inst.ty.is_aggregate(),
        };
        if !can_split {
            return None;
        }
        let operands = self.function.collect(self.function.operands(value).iter().copied());
        let operands: Vec<&[Value]> = operands.iter().map(|&operand| self.lanes_of(operand, value)).collect();
        let lanes = split_operation(&mut self.function.before(value), inst, &operands).into_bump_slice();
        if inst.ty.is_scalar() {
            self.function.replace_uses(value, lanes[0]);
        }
        self.lanes[value] = lanes;
        Some(())
    }

    fn fill_phis(&mut self, phi: Value) {
        let Some(block) = self.function.block_of(phi).filter(|_| self.function.opcode(phi) == Opcode::Phi) else {
            return;
        };
        let mut seen = self.function.list::<(_, &[Value])>();
        for index in 0..self.function.predecessors(block).len() {
            // Edges from one block must carry the very same values.
            let from = self.function.predecessors(block)[index];
            let incoming = match seen.iter().find(|&&(other, _)| other == from) {
                Some(&(_, incoming)) => incoming,
                None => self.lanes_of(self.function.operand(phi, index), self.function.terminator(from)),
            };
            seen.push((from, incoming));
            self.lanes[phi]
                .iter()
                .zip(incoming)
                .for_each(|(&lane, &value)| self.function.set_operand(lane, index, value));
        }
    }
}

/// Gives the lanes of the result, the scalar result, or the stores.
fn split_operation<'s>(builder: &mut Builder<'_, 's>, inst: Inst, operands: &[&[Value]]) -> List<'s, Value> {
    let (count, lane) = (inst.ty.lanes() as usize, Inst { ty: inst.ty.lane(), ..inst });
    let mut lanes = builder.list();
    let piece = |builder: &mut Builder<'_, 's>, address, ty: Type, index: usize| {
        let offset = index as u64 * ty.store_size();
        (lane.with_access(inst.access().at_offset(offset)), builder.offset(address, offset as i64))
    };
    match (inst.opcode, operands) {
        (Opcode::Load, &[&[address]]) => {
            let pieces: Vec<_> = (0..count).map(|index| piece(builder, address, lane.ty, index)).collect();
            lanes.extend(pieces.iter().map(|&(load, address)| builder.insert(load, &[address])));
        }
        (Opcode::Store, &[&[address], stored]) => {
            let ty = builder.ty(stored[0]);
            let pieces: Vec<_> = (0..stored.len()).map(|index| piece(builder, address, ty, index)).collect();
            lanes.extend(
                pieces.iter().zip(stored).map(|(&(store, address), &it)| builder.insert(store, &[address, it])),
            );
        }
        (Opcode::ExtractElement, &[from, &[index]]) => {
            let choose = |chosen, position| if_index(builder, index, position, from[position], chosen);
            lanes.push((1..from.len()).fold(from[0], choose));
        }
        (Opcode::InsertElement, &[into, &[new], &[index]]) => {
            lanes.extend((0..count).map(|position| if_index(builder, index, position, new, into[position])));
        }
        (Opcode::Shuffle, &[first, second, mask]) => lanes.extend(mask.iter().map(|&pick| {
            let picked = builder.const_bits(pick).and_then(|index| first.iter().chain(second).nth(index as usize));
            picked.copied().unwrap_or_else(|| builder.poison(lane.ty))
        })),
        (Opcode::Reduce, _) => {
            let combine = Inst::new(inst.reduction(), lane.ty);
            let all = operands.iter().flat_map(|operand| operand.iter().copied());
            lanes.extend(all.reduce(|sum, next| builder.insert(combine, &[sum, next])));
        }
        (Opcode::Bitcast, &[from]) => {
            lanes.extend((0..count as u32).map(|index| regroup(builder, from, lane.ty, index)))
        }
        _ => lanes.extend((0..count).map(|index| {
            let picked: Vec<Value> = operands.iter().map(|operand| operand[index % operand.len()]).collect();
            builder.insert(lane, &picked)
        })),
    }
    lanes
}

fn if_index(builder: &mut Builder<'_, '_>, index: Value, position: usize, matching: Value, otherwise: Value) -> Value {
    let ty = builder.ty(index);
    match builder.const_bits(index) {
        Some(known) if known == position as u64 => matching,
        None if position as u64 <= ty.mask() => {
            let position = builder.bits(ty, position as u64);
            let matches = builder.icmp(IntPredicate::Eq, index, position);
            builder.select(matches, matching, otherwise)
        }
        _ => otherwise,
    }
}

/// Lane `index` of the bits of `from`, when they are cut into lanes of type `to`.
fn regroup(builder: &mut Builder<'_, '_>, from: &[Value], to: Type, index: u32) -> Value {
    let (width, start, bits) = (builder.ty(from[0]).bits(), index * to.bits(), Type::int(to.bits()));
    if width == to.bits() {
        return builder.cast(Opcode::Bitcast, from[index as usize], to);
    }
    let mut whole = None;
    for source in start / width..(start + to.bits()).div_ceil(width) {
        let mut part = builder.cast(Opcode::Bitcast, from[source as usize], Type::int(width));
        if source * width < start {
            part = builder.binary_int(Opcode::LShr, part, (start - source * width).into());
        }
        part = builder.resize(Opcode::ZExt, part, bits);
        if source * width > start {
            part = builder.binary_int(Opcode::Shl, part, (source * width - start).into());
        }
        whole = Some(whole.map_or(part, |low| builder.binary(Opcode::Or, low, part)));
    }
    builder.cast(Opcode::Bitcast, whole.expect("a lane has bits"), to)
}

fn expand_short_copy(function: &mut Function<'_>, copy: Value) {
    let (inst, [to, from, length]) = (function.inst(copy), function.operand_array(copy));
    let Some(length) = function.const_bits(length) else { return };
    let size = 1u64 << (inst.access().align() | length | 4).trailing_zeros();
    if length / size > MAX_PIECES {
        return;
    }
    let (ty, mut builder) = (Type::int(8 * size as u32), function.before(copy));
    let access = |opcode, ty, offset| Inst { opcode, ty, ..inst.with_access(inst.access().at_offset(offset)) };
    let offsets = (0..length).step_by(size as usize);
    let pieces: Vec<Value> = if inst.opcode == Opcode::MemSet {
        vec![crate::memory::sroa::repeat_byte(&mut builder, from, ty); offsets.clone().count()]
    } else {
        let load = |offset| {
            let address = builder.offset(from, offset as i64);
            builder.insert(access(Opcode::Load, ty, offset), &[address])
        };
        offsets.clone().map(load).collect()
    };
    for (offset, piece) in offsets.zip(pieces) {
        let address = builder.offset(to, offset as i64);
        builder.insert(access(Opcode::Store, Type::VOID, offset), &[address, piece]);
    }
    function.remove(copy);
}
