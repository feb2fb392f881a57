//! Addresses and accesses. What an instruction cannot hold goes through the scratch register.

use heddle_aarch64_isa::{Extend, Word, Writeback, op, relocation};
use heddle_machine::buffer::{Label, Mark};
use heddle_machine::reg::Reg;
use heddle_plugin::Symbol;
use heddle_plugin::code::RelocKind;

use super::{Emitter, Target};
use crate::frame::Anchor;
use crate::isa::{Address, Base, Field, Position};
use crate::registers::{SCRATCH, SP, number};

/// An access that has been written.
#[derive(Clone, Copy)]
pub struct Written {
    end: Mark,
    row: Word,
    register: Reg,
    place: Anchor,
}

enum Resolved {
    At(Anchor),
    Linked(Target),
    InGot(Symbol),
    Label(Label),
}

impl Emitter<'_> {
    #[inline]
    fn in_frame(&self, offset: u64) -> Anchor {
        (self.shape.objects.0, self.shape.objects.1 + offset as i32)
    }

    #[inline]
    pub(super) fn slot(&self, offset: u32) -> Anchor {
        self.in_frame(self.input.program.frame.spill_offset + u64::from(offset))
    }

    #[inline]
    fn resolve(&self, Address { base, displacement, .. }: Address<Position>) -> Resolved {
        let frame = &self.input.program.frame;
        let (reg, start) = match base {
            Base::Reg(position) => (self.reg(Field::Operand(position)), 0),
            Base::Object(object) => self.in_frame(frame.offset(object)),
            Base::Incoming if self.is_framed => self.shape.incoming,
            Base::Incoming | Base::Outgoing => (SP, 0),
            Base::Dynamic => (SP, frame.outgoing as i32),
            Base::Pool => return Resolved::Linked((Symbol::NONE, displacement)),
            Base::Symbol(symbol, RelocKind::Got32) => return Resolved::InGot(symbol),
            Base::Symbol(symbol, _) => return Resolved::Linked((symbol, displacement)),
            Base::Label(label) => return Resolved::Label(self.labels.address_of(label)),
            Base::None => unreachable!("an address has a base"),
        };
        Resolved::At((reg, start + displacement))
    }

    /// `to = from + number`. Either may be the stack pointer, but `from` is not the scratch register.
    pub(super) fn add(&mut self, to: Reg, from: Reg, number: i64) {
        let (add, low) = (op::ADD_IMM.wide(true), number % (1 << 12));
        if number == 0 && to == from {
            return;
        }
        match (add.with_addend(number), add.with_addend(number - low), add.with_addend(low)) {
            (Some(word), ..) => self.put_result(word.n(from.0), to),
            (_, Some(high), Some(low)) => {
                self.put_result(high.n(from.0), to);
                self.put_result(low.n(to.0), to);
            }
            _ => {
                self.load_number(SCRATCH, number as u64);
                self.put_result(op::ADD.wide(true).n(from.0).m(SCRATCH.0).extended(Extend::NONE, 0), to);
            }
        }
    }

    pub(super) fn load_address(&mut self, to: Reg, address: Address<Position>) {
        match self.resolve(address) {
            Resolved::At((base, offset)) => self.add(to, base, offset.into()),
            Resolved::Linked(target) => self.load_target(to, target),
            Resolved::InGot(symbol) => self.load_from_got(to, symbol),
            Resolved::Label(label) => self.load_label(to, label),
        }
    }

    pub(super) fn load_target(&mut self, to: Reg, target: Target) {
        self.relocate(relocation::PAGE, target);
        self.put_result(op::ADRP, to);
        self.relocate(relocation::LOW, target);
        self.put_result(op::ADD_IMM.wide(true).n(to.0), to);
    }

    pub(super) fn load_from_got(&mut self, to: Reg, symbol: Symbol) {
        self.relocate(relocation::GOT_PAGE, (symbol, 0));
        self.put_result(op::ADRP, to);
        self.relocate(relocation::GOT_LOW, (symbol, 0));
        self.put_result(op::LDR_X.scaled().n(to.0), to);
    }

    pub(super) fn load_label(&mut self, to: Reg, label: Label) {
        self.overwrite(to);
        self.overwrite(SCRATCH);
        self.output.buffer.branch(op::ADR.d(to.0).0, label);
    }

    /// What a linker places is aligned to the size of the access.
    #[inline]
    pub(super) fn access(&mut self, row: Word, register: Reg, address: Address<Position>, is_volatile: bool) {
        match self.resolve(address) {
            Resolved::At(place) => self.access_at(row, register, place, is_volatile),
            Resolved::Linked(target) => {
                if self.known.page != Some(target) {
                    self.relocate(relocation::PAGE, target);
                    self.put_result(op::ADRP, SCRATCH);
                    self.known.page = Some(target);
                }
                self.relocate(relocation::low_of(row), target);
                self.put_access(row, row.scaled().n(SCRATCH.0), register);
            }
            Resolved::InGot(_) | Resolved::Label(_) => unreachable!("such an address is not accessed"),
        }
    }

    #[inline]
    fn put_access(&mut self, row: Word, word: Word, register: Reg) {
        if row.is_load() { self.put_result(word, register) } else { self.put(word.d(number(register))) }
    }

    #[inline]
    pub(super) fn access_at(&mut self, row: Word, register: Reg, place @ (base, offset): Anchor, is_volatile: bool) {
        let Some(word) = row.with_offset(offset.into()) else { return self.access_far(row, register, place) };
        if let Some(previous) = self.known.access.take()
            && !is_volatile
            && self.join(previous, row, register, place)
        {
            return;
        }
        self.put_access(row, word.n(base.0), register);
        self.known.access = (!is_volatile).then(|| Written { end: self.output.buffer.mark(), row, register, place });
    }

    /// Makes a pair of the previous instruction, if that accessed the neighbouring memory alike.
    #[inline]
    fn join(&mut self, previous: Written, row: Word, register: Reg, (base, offset): Anchor) -> bool {
        let is_neighbour = previous.row == row
            && previous.place.0 == base
            && previous.place.1.abs_diff(offset) == 1 << row.scale()
            && previous.end == self.output.buffer.mark()
            && !(row.is_load() && (previous.register == base || previous.register == register));
        let lowest = previous.place.1.min(offset);
        let paired = is_neighbour.then(|| row.paired()?.with_pair_offset(lowest.into(), Writeback::Never));
        let Some(word) = paired.flatten() else { return false };
        let [low, high] = if lowest == offset { [register, previous.register] } else { [previous.register, register] };
        let bytes = self.output.buffer.bytes.last_chunk_mut().expect("the previous access is there");
        *bytes = word.n(base.0).d(number(low)).a(number(high)).0.to_le_bytes();
        self.overwrite(register);
        true
    }

    #[cold]
    fn access_far(&mut self, row: Word, register: Reg, (base, offset): Anchor) {
        let low = offset & 0xfff;
        let low = if row.with_offset(low.into()).is_some() { low } else { 0 };
        self.add(SCRATCH, base, (offset - low).into());
        self.put_access(row, row.with_offset(low.into()).expect("it was tried").n(SCRATCH.0), register);
    }

    pub(super) fn pair(&mut self, row: Word, [low, high]: [Reg; 2], address: Address<Position>) {
        let Resolved::At((base, offset)) = self.resolve(address) else { unreachable!("a pair's base is a register") };
        let with_offset = |offset: i32| row.paired()?.with_pair_offset(offset.into(), Writeback::Never);
        let word = with_offset(offset).map(|word| word.n(base.0)).unwrap_or_else(|| {
            self.add(SCRATCH, base, offset.into());
            with_offset(0).expect("the row has a form for pairs").n(SCRATCH.0)
        });
        self.overwrite(high);
        self.put_access(row, word.a(number(high)), low);
    }

    /// See [`Step::Advance`](crate::isa::Step::Advance).
    pub(super) fn advance(
        &mut self,
        row: Word,
        register: Reg,
        [to, base]: [Reg; 2],
        offset: i64,
        writeback: Writeback,
    ) {
        if to == base {
            let word = row.with_unscaled_offset(offset, writeback).expect("the step is short");
            self.overwrite(base);
            return self.put_access(row, word.n(base.0), register);
        }
        self.add(to, base, offset);
        self.access_at(row, register, (if writeback == Writeback::Before { to } else { base }, 0), false);
    }
}
