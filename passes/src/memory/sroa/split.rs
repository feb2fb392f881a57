//! Splits a slot that is accessed only at constant offsets into slots of one type each.
//!
//! The slot is cut into *pieces* at both ends of every write, so a write always sets whole pieces and nothing is read,
//! modified and written back. A load that lies within a stored value makes no cut: it picks its bytes out of that
//! value. An access that spans several pieces is taken apart or put together with shifts. Bytes that are only copied
//! and filled become integers too, or stay in memory if they are many.

use heddle_plugin::{Access, Function, List, Opcode, Type, Value};

use super::Variable;
use super::reinterpret::{concatenate, divides_wide_vector, is_plain_bytes, is_wide_vector, reinterpret, repeat_byte};
use super::speculate::load_before_choosing;

/// The longest run of bytes without a typed access that is still held in integers.
const MAX_UNTYPED_BYTES: u64 = 32;
/// The most pieces into which one copy, fill or aggregate is expanded.
const MAX_PIECES_PER_ACCESS: usize = 40;
/// The most pieces that each get their own copy of the slot's lifetime markers.
const MAX_MARKED_PIECES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Load,
    Store,
    CopyFrom,
    CopyInto,
    Fill,
}

/// One access to a range of the slot's bytes.
#[derive(Clone, Copy)]
struct Slice {
    start: u64,
    end: u64,
    kind: Kind,
    /// `void` for a copy or a fill.
    ty: Type,
    instruction: Value,
}

#[derive(Clone, Copy)]
struct Piece {
    start: u64,
    end: u64,
    /// `void` for bytes that stay in memory.
    ty: Type,
    /// `NONE` if nothing reads the piece.
    slot: Value,
    is_read: bool,
}

struct Splitter<'f, 's> {
    function: &'f mut Function<'s>,
    slices: List<'s, Slice>,
    /// The slot and the pointers into it, each after its base, with their offsets.
    pointers: List<'s, (Value, u64)>,
    markers: List<'s, Value>,
    /// The selects and phis that a pointer into the slot goes into.
    choices: List<'s, Value>,
    cuts: List<'s, u64>,
    pieces: List<'s, Piece>,
}

/// Splits those of `slots` that can be, adding their pieces to `variables`. Returns how many are left.
pub fn split_all<'s>(function: &mut Function<'s>, slots: &[Value], variables: &mut List<'s, Variable>) -> usize {
    let mut splitter = Splitter {
        slices: function.list(),
        pointers: function.list(),
        markers: function.list(),
        choices: function.list(),
        cuts: function.list(),
        pieces: function.list(),
        function,
    };
    // A slot that is only copied waits, to learn its types from the slots at the other end of the copies.
    let mut untyped = splitter.function.list();
    let mut split = 0;
    for &slot in slots {
        if splitter.gather(slot).is_none() {
            continue;
        }
        if splitter.slices.iter().all(|slice| slice.ty.is_void()) {
            untyped.push(slot);
        } else {
            split += usize::from(splitter.split(slot, variables));
        }
    }
    for slot in untyped {
        split += usize::from(splitter.gather(slot).is_some() && splitter.split(slot, variables));
    }
    slots.len() - split
}

/// How many scalars and vectors a type holds, or at least more than [`MAX_PIECES_PER_ACCESS`].
fn leaf_count(ty: Type) -> usize {
    match ty.member_count() {
        _ if !ty.is_aggregate() => 1,
        count if count > MAX_PIECES_PER_ACCESS as u64 => count as usize,
        count => (0..count).fold(0, |sum, index| match sum {
            0..=MAX_PIECES_PER_ACCESS => sum + leaf_count(ty.member(index)).clamp(1, MAX_PIECES_PER_ACCESS + 1),
            _ => sum,
        }),
    }
}

impl<'s> Splitter<'_, 's> {
    /// Lists the slot's accesses, unless its address escapes or an access is not at a known place within it.
    fn gather(&mut self, slot: Value) -> Option<()> {
        self.gather_uses(slot)?;
        if self.choices.is_empty() {
            return Some(());
        }
        self.choices.sort_unstable();
        self.choices.dedup();
        self.choices.iter().all(|&choice| load_before_choosing(self.function, choice)).then_some(())?;
        self.gather_uses(slot).filter(|()| self.choices.is_empty())
    }

    fn gather_uses(&mut self, slot: Value) -> Option<()> {
        self.choices.clear();
        let function = &*self.function;
        let (size, _) = function.inst(slot).slot();
        self.slices.clear();
        self.markers.clear();
        self.pointers.clear();
        self.pointers.push((slot, 0));
        let mut visited = 0;
        while let Some(&(pointer, start)) = self.pointers.get(visited) {
            visited += 1;
            for found in function.uses(pointer) {
                let (instruction, inst) = (found.user, function.inst(found.user));
                let (kind, ty) = match (inst.opcode, found.index) {
                    (Opcode::PtrAdd, 0) => {
                        let bytes = function.const_bits(function.operand(instruction, 1))?.wrapping_mul(inst.imm);
                        self.pointers.push((instruction, start.wrapping_add(bytes)));
                        continue;
                    }
                    (Opcode::Restrict, _) => {
                        self.pointers.push((instruction, start));
                        continue;
                    }
                    (Opcode::LifetimeStart | Opcode::LifetimeEnd, _) => {
                        self.markers.push(instruction);
                        continue;
                    }
                    (Opcode::Load, _) => (Kind::Load, inst.ty),
                    (Opcode::Store, 0) => (Kind::Store, function.ty(function.operand(instruction, 1))),
                    (Opcode::MemCpy | Opcode::MemMove, 0) => (Kind::CopyInto, Type::VOID),
                    (Opcode::MemCpy | Opcode::MemMove, 1) => (Kind::CopyFrom, Type::VOID),
                    (Opcode::MemSet, 0) => (Kind::Fill, Type::VOID),
                    (Opcode::Select | Opcode::Phi, _) => {
                        self.choices.push(instruction);
                        continue;
                    }
                    _ => return None,
                };
                let length =
                    if ty.is_void() { function.const_bits(function.operand(instruction, 2))? } else { ty.store_size() };
                let end = start.checked_add(length).filter(|&end| end <= size)?;
                if !inst.is_plain_access() || leaf_count(ty) > MAX_PIECES_PER_ACCESS {
                    return None;
                }
                self.slices.push(Slice { start, end, kind, ty, instruction });
            }
        }
        self.slices.sort_unstable_by_key(|slice| slice.instruction);
        let copies_within = self.slices.windows(2).any(|pair| pair[0].instruction == pair[1].instruction);
        (!copies_within).then_some(())
    }

    fn split(&mut self, slot: Value, variables: &mut List<'s, Variable>) -> bool {
        while self.slices.iter().any(|slice| slice.ty.is_aggregate()) {
            for index in 0..self.slices.len() {
                self.expand_aggregate(self.slices[index]);
            }
            if self.gather(slot).is_none() {
                return false;
            }
        }
        self.cut();
        if !self.choose_types() {
            return false;
        }
        self.make_slots(slot, variables);
        for index in 0..self.slices.len() {
            self.rewrite(slot, self.slices[index]);
        }
        for &marker in &self.markers {
            self.function.remove(marker);
        }
        for &(pointer, _) in self.pointers.iter().rev() {
            self.function.remove(pointer);
        }
        true
    }

    /// Turns a load or store of a struct or array into one for each member.
    fn expand_aggregate(&mut self, Slice { kind, ty, instruction, .. }: Slice) {
        if !ty.is_aggregate() {
            return;
        }
        let (address, access) = (self.function.operand(instruction, 0), self.function.inst(instruction).access());
        let mut builder = self.function.before(instruction);
        let mut members = builder.list();
        for index in 0..ty.member_count() {
            let offset = ty.member_offset(index);
            let address = builder.offset(address, offset as i64);
            if kind == Kind::Load {
                members.push(builder.load(ty.member(index), address, access.at_offset(offset)));
            } else {
                let member = builder.extract(builder.operand(instruction, 1), index);
                builder.store(address, member, access.at_offset(offset));
            }
        }
        if kind == Kind::Load {
            let whole = builder.assemble(ty, &members);
            builder.replace_uses(instruction, whole);
        }
        self.function.remove(instruction);
    }

    /// Cuts the slot into pieces, and sorts the slices by where they start.
    fn cut(&mut self) {
        self.slices.sort_unstable_by_key(|slice| (slice.start, slice.kind != Kind::Store, slice.instruction));
        self.cuts.clear();
        let mut stored_until = 0;
        for slice in &self.slices {
            if slice.kind == Kind::Store {
                stored_until = slice.end.max(stored_until);
            }
            if slice.kind != Kind::Load || slice.end > stored_until {
                self.cuts.extend([slice.start, slice.end]);
            }
        }
        self.cuts.sort_unstable();
        self.cuts.dedup();

        self.pieces.clear();
        let mut typed = self.slices.iter().filter(|slice| !slice.ty.is_void()).peekable();
        let mut typed_until = 0;
        for &[mut start, end] in self.cuts.array_windows() {
            while let Some(slice) = typed.next_if(|slice| slice.start < end) {
                typed_until = slice.end.max(typed_until);
            }
            let is_whole = typed_until > start || end - start > MAX_UNTYPED_BYTES;
            while start < end {
                let aligned_size = 1 << (start | 8).trailing_zeros().min((end - start).ilog2());
                let size = if is_whole { end - start } else { aligned_size };
                let ty = if size <= 16 { Type::int(8 * size as u32) } else { Type::VOID };
                self.pieces.push(Piece { start, end: start + size, ty, slot: Value::NONE, is_read: false });
                start += size;
            }
        }
    }

    /// The pieces that a slice overlaps.
    fn pieces_of(&self, slice: &Slice) -> std::ops::Range<usize> {
        let first = self.pieces.partition_point(|piece| piece.end <= slice.start);
        first..first + self.pieces[first..].partition_point(|piece| piece.start < slice.end)
    }

    /// Gives each piece the type of an access to exactly it. False if some access could then not be rewritten.
    fn choose_types(&mut self) -> bool {
        for slice in &self.slices {
            let range = self.pieces_of(slice);
            if range.len() > MAX_PIECES_PER_ACCESS {
                return false;
            }
            for piece in &mut self.pieces[range] {
                piece.is_read |= matches!(slice.kind, Kind::Load | Kind::CopyFrom);
                // An integer stands in for any other type, and one of whole bytes for one with spare bits.
                let is_specific = !slice.ty.is_void() && (!slice.ty.is_int() || piece.ty.is_void());
                if is_specific && (piece.start, piece.end) == (slice.start, slice.end) {
                    piece.ty = slice.ty;
                }
            }
        }
        let fills_bytes = |piece: &Piece| u64::from(piece.ty.total_bits()) == 8 * (piece.end - piece.start);
        let can_rewrite = |slice: &Slice, piece: &Piece| match slice.kind {
            Kind::Load | Kind::Store if (piece.start, piece.end, piece.ty) == (slice.start, slice.end, slice.ty) => {
                true
            }
            Kind::Load if is_wide_vector(piece.ty) => {
                piece.start <= slice.start
                    && slice.end <= piece.end
                    && divides_wide_vector(piece.ty, slice.start - piece.start, slice.ty)
            }
            Kind::Store if divides_wide_vector(slice.ty, piece.start - slice.start, piece.ty) => true,
            // A wide vector is put together only from its lanes.
            Kind::Load if is_wide_vector(slice.ty) => {
                (slice.start..=slice.end - slice.ty.lane().store_size()).contains(&piece.start)
                    && piece.ty.total_bits() == slice.ty.bits()
                    && divides_wide_vector(slice.ty, piece.start - slice.start, piece.ty)
            }
            Kind::Load | Kind::Store => (slice.ty.is_int() || is_plain_bytes(slice.ty)) && is_plain_bytes(piece.ty),
            Kind::CopyFrom | Kind::CopyInto => piece.ty.is_void() || fills_bytes(piece),
            Kind::Fill => {
                let is_zero = || self.function.const_bits(self.function.operand(slice.instruction, 1)) == Some(0);
                piece.ty.is_void() || is_plain_bytes(piece.ty) || is_wide_vector(piece.ty) && is_zero()
            }
        };
        self.pieces.iter().any(|piece| !piece.ty.is_void() || !piece.is_read)
            && self.slices.iter().all(|slice| self.pieces[self.pieces_of(slice)].iter().all(|p| can_rewrite(slice, p)))
    }

    fn make_slots(&mut self, whole: Value, variables: &mut List<'s, Variable>) {
        let is_marked = self.pieces.len() <= MAX_MARKED_PIECES;
        for piece in self.pieces.iter_mut().filter(|piece| piece.is_read) {
            piece.slot = self.function.add_slot(piece.end - piece.start, 8);
            self.function.copy_source(piece.slot, whole);
            self.function.split_slot(piece.slot, whole, piece.start);
            self.function.set_flags(piece.slot, self.function.flags(whole));
            if !piece.ty.is_void() {
                variables.push(Variable { slot: piece.slot, ty: piece.ty });
            }
            for &marker in self.markers.iter().filter(|_| is_marked) {
                let inst = self.function.inst(marker);
                if piece.ty.is_void() || inst.opcode == Opcode::LifetimeStart {
                    self.function.before(marker).insert(inst, &[piece.slot]);
                }
            }
        }
    }

    /// Replaces an access to the slot by accesses to its pieces.
    fn rewrite(&mut self, whole: Value, slice: Slice) {
        let Slice { instruction, kind, .. } = slice;
        let pieces = &self.pieces[self.pieces_of(&slice)];
        // What the program never reads, a debugger still may.
        for piece in pieces.iter().filter(|piece| !piece.is_read) {
            let stored = (kind == Kind::Store && pieces.len() == 1).then(|| self.function.operand(instruction, 1));
            self.function.bind_slot(whole, piece.start..piece.end, stored, instruction);
        }
        let mut builder = self.function.before(instruction);
        let inst = builder.inst(instruction);
        let own = Access::aligned(1);
        let mut parts = builder.list();
        for piece in pieces.iter().filter(|piece| piece.is_read) {
            if kind == Kind::Load {
                let (start, end) = (piece.start.max(slice.start), piece.end.min(slice.end));
                // A load of just this piece keeps what it promises.
                let is_exact = (piece.start, piece.end, piece.ty) == (slice.start, slice.end, slice.ty);
                let mut part = if is_exact {
                    builder.insert(inst, &[piece.slot])
                } else {
                    builder.load(piece.ty, piece.slot, own)
                };
                if (start, end) != (piece.start, piece.end) {
                    let ty = if pieces.len() == 1 { slice.ty } else { Type::int(8 * (end - start) as u32) };
                    part = reinterpret(&mut builder, part, start - piece.start, ty);
                }
                parts.push(part);
                continue;
            }
            let offset = piece.start - slice.start;
            let other = builder.operand(instruction, usize::from(kind != Kind::CopyFrom));
            let is_copy = matches!(kind, Kind::CopyFrom | Kind::CopyInto);
            let other = if is_copy { builder.offset(other, offset as i64) } else { other };
            let access = inst.access().at_offset(offset);
            if piece.ty.is_void() {
                let length = builder.bits(Type::I64, piece.end - piece.start);
                let [first, second] = if kind == Kind::CopyFrom { [other, piece.slot] } else { [piece.slot, other] };
                let part = builder.insert(inst.with_access(access.at_offset(8)), &[first, second, length]);
                builder.inherit_items(part, &[instruction]);
                continue;
            }
            let value = match kind {
                Kind::CopyFrom => {
                    let value = builder.load(piece.ty, piece.slot, own);
                    let store = builder.store(other, value, access);
                    builder.inherit_items(store, &[instruction]);
                    continue;
                }
                Kind::CopyInto => builder.load(piece.ty, other, access),
                Kind::Fill => repeat_byte(&mut builder, other, piece.ty),
                _ => reinterpret(&mut builder, other, offset, piece.ty),
            };
            if kind == Kind::CopyInto {
                builder.inherit_items(value, &[instruction]);
            }
            builder.store(piece.slot, value, own);
        }
        if kind == Kind::Load {
            let whole = concatenate(&mut builder, &parts, slice.ty);
            builder.replace_uses(instruction, whole);
        }
        self.function.remove(instruction);
    }
}
