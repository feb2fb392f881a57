//! The registers of a vector. Where there are [wide ones](crate::Target::has_wide_vectors), a rule may still ask for
//! narrow ones: a shuffle takes a half out of a wide register, and another joins two.

use heddle_plugin::expression::Expression;
use heddle_plugin::{Flags, Inst, Opcode as O, Type, Value};

use crate::emit::Legalizer;
use crate::term::Term;

/// How far before a load its pieces are looked for.
const MAX_PIECES: usize = 32;

impl<'l> Term<'l> {
    /// The registers of a vector: as it is held if `may_be_wide`, and else narrow ones.
    pub fn chunks(self, may_be_wide: bool) -> &'l [Self] {
        let parts = self.parts();
        if may_be_wide || !self.types().is_wide(parts[0].ty) {
            return parts;
        }
        self.legalizer.collect(parts.iter().flat_map(|part| [part.half(0), part.half(1)]))
    }

    /// The low or the high half of a wide register. A narrow one is its own low half.
    pub fn half(self, index: u32) -> Self {
        let (legalizer, ty) = (self.legalizer, self.types().chunk_of(self.ty.lane()));
        let first = index * ty.lanes();
        if self.is_undefined() || first >= self.ty.lanes() {
            legalizer.poison(ty)
        } else if ty == self.ty {
            self
        } else if let Some(lanes) = self.constant_lanes() {
            legalizer.chunk(ty, &lanes[first as usize..][..ty.lanes() as usize])
        } else if let Some(halves) = self.without_bitcast().joined() {
            halves[index as usize].bitcast(ty)
        } else {
            let reloaded = self.reload(u64::from(index) * ty.size(), ty);
            reloaded.unwrap_or_else(|| legalizer.run_of_lanes(ty, self, legalizer.poison(self.ty), first))
        }
    }

    /// The wide register of this one and another.
    pub fn join(self, high: Self) -> Self {
        let (legalizer, ty) = (self.legalizer, self.ty.lane().vector(2 * self.ty.lanes()));
        match (self.constant_lanes(), high.constant_lanes(), self.half_of(0)) {
            (Some(low), Some(high), _) => legalizer.chunk(ty, &[low, high].concat()),
            (.., Some(whole)) if high.is_undefined() || high.half_of(1).is_some_and(|it| it.is(whole)) => whole,
            _ => legalizer.run_of_lanes(ty, self, high, 0),
        }
    }

    /// The narrow registers of which a wide one was made.
    pub fn joined(self) -> Option<[Self; 2]> {
        let [low, high, numbers] = self.operands_of(O::Shuffle)?;
        (2 * low.ty.lanes() == self.ty.lanes() && numbers.counts_from(0)).then_some([low, high])
    }

    /// The wide register of which this is that half.
    fn half_of(self, index: u32) -> Option<Self> {
        let [whole, _, numbers] = self.operands_of(O::Shuffle)?;
        (whole.ty.lanes() == 2 * self.ty.lanes() && numbers.counts_from(index * self.ty.lanes())).then_some(whole)
    }

    fn counts_from(self, first: u32) -> bool {
        let (function, numbers) = (self.legalizer.function(), u64::from(first)..);
        let is_at = |(&lane, at)| function.const_bits(lane).is_none_or(|number| number == at);
        function.opcode(self.value) == O::Composite && function.operands(self.value).iter().zip(numbers).all(is_at)
    }

    fn without_bitcast(self) -> Self {
        self.operands_of(O::Bitcast).map(|[source]| source).filter(|source| source.ty.is_vector()).unwrap_or(self)
    }

    /// Whether [`Self::reload`] can give any piece of a register.
    pub fn is_loaded(self) -> bool {
        let load = self.without_bitcast();
        load.opcode() == Some(O::Load) && self.legalizer.function().inst(load.value).is_plain_access()
    }

    /// A piece of a register that was just loaded, by a load of its own. That costs less than moving lanes.
    pub fn reload(self, offset: u64, ty: Type) -> Option<Self> {
        let load = self.is_loaded().then(|| self.without_bitcast().value)?;
        Some(self.legalizer.make(|function| {
            let (base, access) = (function.operand(load, 0), function.inst(load).access().at_offset(offset));
            let inst = Inst::new(O::Load, ty).with_flags(Flags::NONE).with_access(access);
            let is_address = |address: Value| match (function.opcode(address), function.operands(address)) {
                _ if offset == 0 => address == base,
                (O::PtrAdd, &[from, by]) => {
                    from == base && function.inst(address).imm == 1 && function.const_bits(by) == Some(offset)
                }
                _ => false,
            };
            let known = std::iter::successors(function.previous(load), |&at| function.previous(at))
                .take(MAX_PIECES)
                .take_while(|&at| matches!(function.opcode(at), O::Load | O::PtrAdd) && !function.has_side_effects(at))
                .find(|&at| function.inst(at) == inst && is_address(function.operand(at, 0)));
            known.unwrap_or_else(|| {
                let mut builder = function.before(load);
                let address = if offset == 0 { base } else { builder.offset(base, offset as i64) };
                builder.insert(inst, &[address])
            })
        }))
    }

    /// A narrow register that starts with so many lanes of a vector, from `first` on. They lie in one register.
    pub fn low_lanes(self, first: u32, count: u32) -> Self {
        let (parts, count) = (self.parts(), count.min(self.ty.lanes() - first));
        let (each, lane) = (parts[0].ty.lanes(), parts[0].ty.lane());
        let (register, first, ty) = (parts[(first / each) as usize], first % each, self.types().chunk_of(lane));
        let scalar = [Type::F32, Type::F64].into_iter().find(|scalar| scalar.bits() == count * lane.bits());
        match scalar.and_then(|scalar| register.reload(u64::from(first) * lane.size(), scalar)) {
            Some(loaded) => loaded.into_chunk(ty),
            None => self.legalizer.pick(ty, (first..first + count).map(|at| Some((register, at)))),
        }
    }

    /// The lanes of a constant vector, if each is a number or undefined.
    pub fn constant_lanes(self) -> Option<&'l [Self]> {
        if !self.ty.is_vector() || !matches!(self.opcode()?, O::Composite | O::Zero | O::Undef | O::Poison) {
            return None;
        }
        let legalizer = self.legalizer;
        let member = |index| legalizer.make(|function| function.const_member(self.value, index).expect("a constant"));
        let lanes = legalizer.collect((0..self.ty.member_count()).map(member));
        lanes.iter().all(|lane| lane.is_undefined() || lane.opcode() == Some(O::Const)).then_some(lanes)
    }
}

impl<'l> Legalizer<'l> {
    /// The inverse of [`Term::chunks`].
    pub fn of_chunks(&'l self, ty: Type, chunks: impl IntoIterator<Item = Term<'l>>) -> Term<'l> {
        let chunks = self.collect(chunks);
        if self.types().chunk_type(ty) == Some(chunks[0].ty) {
            return self.whole(ty, chunks.iter().copied());
        }
        self.whole(ty, chunks.chunks(2).map(|halves| halves[0].join(halves[1])))
    }

    /// Makes each register of a result from the same one of each operand. All are of one size.
    pub fn map_chunks(
        &'l self,
        ty: Type,
        operands: &[Term<'l>],
        may_be_wide: bool,
        mut make: impl FnMut(Type, &[Term<'l>]) -> Option<Term<'l>>,
    ) -> Option<Term<'l>> {
        let held = self.types().chunk_type(ty)?;
        let chunk = if may_be_wide { held } else { self.types().chunk_of(held.lane()) };
        let columns = self.collect(operands.iter().map(|operand| operand.chunks(may_be_wide)));
        let row = |index| make(chunk, self.collect(columns.iter().map(|column| column[index])));
        let chunks = self.collect((0..columns[0].len()).map_while(row));
        (chunks.len() == columns[0].len()).then(|| self.of_chunks(ty, chunks.iter().map(|it| it.bitcast(chunk))))
    }

    /// The vector of the first `each` lanes of one register after another.
    pub fn concatenate(&'l self, ty: Type, registers: &[Term<'l>], each: u32) -> Term<'l> {
        let picks = (0..ty.lanes()).map(|at| Some((registers[(at / each) as usize], at % each)));
        self.pick_all(ty, self.collect(picks))
    }

    /// The shuffle that takes consecutive lanes.
    fn run_of_lanes(&'l self, ty: Type, first: Term<'l>, second: Term<'l>, start: u32) -> Term<'l> {
        let numbers = self.collect((start..start + ty.lanes()).map(|number| self.int(Type::I32, number.into()).value));
        let numbers = self.make(|function| function.composite(ty.with_lane(Type::I32), numbers));
        self.insert(Inst::new(O::Shuffle, ty), &[first, second, numbers])
    }

    /// The constant vector with these bytes.
    pub fn of_bytes(&'l self, ty: Type, bytes: &[u8]) -> Term<'l> {
        let number = |bytes: &[u8]| bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte));
        self.make(|function| {
            let lanes = bytes.chunks(ty.lane().size() as usize).map(|lane| function.bits(ty.lane(), number(lane)));
            let lanes = self.collect(lanes);
            function.composite(ty, lanes)
        })
    }
}
