//! Vectors in [wide registers](crate::Target::has_wide_vectors). Those registers are a vector's *tiles*. A rule that
//! does not ask for them sees the same parts as for any other target: a shuffle takes a half out of a tile, and another
//! joins two.

use heddle_plugin::expression::Expression;
use heddle_plugin::{Inst, Opcode as O, Type, Value};

use crate::emit::Legalizer;
use crate::term::Term;

impl<'l> Term<'l> {
    /// The wide registers that hold a vector, if any do.
    #[inline]
    pub fn tiles(self) -> Option<&'l [Self]> {
        let (legalizer, tile) = (self.legalizer, self.types().tile_type(self.ty)?);
        Some(match self.value.some() {
            None => self.held,
            Some(_) if tile == self.ty => legalizer.collect([self]),
            Some(constant) => {
                let member =
                    |index| legalizer.make(|function| function.const_member(constant, index).expect("a constant"));
                let lanes = legalizer.collect((0..self.ty.member_count()).map(member));
                let (halves, each) = (self.types().chunk_of(tile.lane()), tile.lanes() as usize);
                legalizer.collect(lanes.chunks(each).map(|lanes| {
                    let (low, high) = lanes.split_at(each / 2);
                    legalizer.join(tile, legalizer.chunk(halves, low), legalizer.chunk(halves, high))
                }))
            }
        })
    }
}

impl<'l> Legalizer<'l> {
    /// The vector with these tiles.
    pub fn tiled(&'l self, ty: Type, tiles: impl IntoIterator<Item = Term<'l>>) -> Term<'l> {
        match self.collect(tiles) {
            &[only] => only,
            held => Term { legalizer: self, ty, value: Value::NONE, held },
        }
    }

    /// Does an operation on each tile, if its operands and result fill theirs alike and the target takes it.
    pub fn by_tiles(&'l self, inst: Inst, operands: &[Term<'l>]) -> Option<Term<'l>> {
        let each = Inst { ty: self.types().tile_type(inst.ty)?, ..inst };
        let is_alike = |operand: &Term<'l>| operand.ty.total_bits() == inst.ty.total_bits();
        let tiles = self.collect(operands.iter().map_while(|operand| operand.tiles().filter(|_| is_alike(operand))));
        if tiles.len() < operands.len() {
            return None;
        }
        let rows = self.collect((0..tiles[0].len()).map(|row| self.collect(tiles.iter().map(|tiles| tiles[row]))));
        let is_selected = rows.iter().all(|row| self.selects(each, row));
        is_selected.then(|| self.tiled(inst.ty, rows.iter().map(|row| self.emit(each, row))))
    }

    /// A conversion that makes a tile of each ordinary register or the reverse, if the target takes it.
    pub fn convert_tiles(&'l self, opcode: O, vector: Term<'l>, to: Type) -> Option<Term<'l>> {
        let is_widening = to.bits() == 2 * vector.bits();
        let (sources, each) = if is_widening {
            let tile = self.types().tile_type(to)?;
            (vector.parts(), Inst::new(opcode, tile))
        } else if 2 * to.bits() == vector.bits() {
            (vector.tiles()?, Inst::new(opcode, self.types().chunk_type(to)?))
        } else {
            return None;
        };
        let results =
            self.selects(each, &sources[..1]).then(|| sources.iter().map(|&source| self.insert(each, &[source])))?;
        Some(if is_widening { self.tiled(to, results) } else { self.whole(to, results) })
    }

    pub fn halves(&'l self, wide: Term<'l>) -> &'l [Term<'l>] {
        let half = self.types().chunk_of(wide.ty.lane());
        if wide.is_undefined() {
            return self.collect([self.poison(half); 2]);
        }
        if let Some(lanes) = self.constant_lanes(wide) {
            return self.collect(lanes.chunks(half.lanes() as usize).map(|lanes| self.chunk(half, lanes)));
        }
        if let Some(halves) = self.joined(wide) {
            return self.collect(halves);
        }
        if let Some([source]) = wide.operands_of(O::Bitcast)
            && let Some(halves) = self.joined(source)
        {
            return self.collect(halves.map(|part| part.bitcast(half)));
        }
        let (key, mut splits) = ((wide.value, self.cursor.point()), self.splits.get());
        if let Some(&(_, halves)) = splits.iter().flatten().find(|split| split.0 == key) {
            return halves;
        }
        let halves =
            self.collect([0, half.lanes()].map(|first| self.run_of_lanes(half, wide, self.poison(wide.ty), first)));
        splits.rotate_right(1);
        splits[0] = Some((key, halves));
        self.splits.set(splits);
        halves
    }

    pub fn join(&'l self, ty: Type, low: Term<'l>, high: Term<'l>) -> Term<'l> {
        if low.is_undefined() && high.is_undefined() {
            return self.poison(ty);
        }
        if let Some((wide, _)) =
            self.splits.get().iter().flatten().find(|(_, halves)| halves[0].is(low) && halves[1].is(high))
        {
            return self.term(wide.0);
        }
        match (self.constant_lanes(low), self.constant_lanes(high)) {
            (Some(low), Some(high)) => self.chunk(ty, self.collect(low.iter().chain(high).copied())),
            _ => self.run_of_lanes(ty, low, high, 0),
        }
    }

    /// The shuffle that takes consecutive lanes.
    fn run_of_lanes(&'l self, ty: Type, first: Term<'l>, second: Term<'l>, start: u32) -> Term<'l> {
        let numbers = self.collect((start..start + ty.lanes()).map(|number| self.int(Type::I32, number.into()).value));
        let numbers = self.make(|function| function.composite(ty.with_lane(Type::I32), numbers));
        self.insert(Inst::new(O::Shuffle, ty), &[first, second, numbers])
    }

    /// The registers of which a wide one was made.
    fn joined(&'l self, wide: Term<'l>) -> Option<[Term<'l>; 2]> {
        let [low, high, numbers] = wide.operands_of(O::Shuffle)?;
        let is_join = low.ty == self.types().chunk_of(wide.ty.lane())
            && self
                .constant_lanes(numbers)?
                .iter()
                .zip(0..)
                .all(|(lane, at)| lane.constant().is_none_or(|it| it == at));
        is_join.then_some([low, high])
    }

    /// The lanes of a constant, if each is a number or undefined.
    fn constant_lanes(&'l self, vector: Term<'l>) -> Option<&'l [Term<'l>]> {
        if !matches!(vector.opcode()?, O::Composite | O::Zero | O::Undef | O::Poison) {
            return None;
        }
        let member = |index| self.make(|function| function.const_member(vector.value, index).expect("a constant"));
        let lanes = self.collect((0..vector.ty.member_count()).map(member));
        lanes.iter().all(|lane| lane.is_undefined() || lane.opcode() == Some(O::Const)).then_some(lanes)
    }
}
