//! One register of lanes from any others. Shuffles are matched as bytes, so a pattern is found at any width of lane.

use heddle_aarch64_isa::{Word, op};
use heddle_legalize::{Pick, Term};
use heddle_plugin::expression::Expression;
use heddle_plugin::{Opcode, Type};
use smallvec::SmallVec;

use super::machine::Machine;
use super::{bit_select, register_of};

/// For each byte of the result, which source it comes from and which byte of that.
type Bytes = [Option<(usize, u32)>; 16];

/// The widths of lane, in bytes.
const SIZES: [u32; 4] = [8, 4, 2, 1];

struct Shuffle<'l> {
    ty: Type,
    sources: SmallVec<[Term<'l>; 4]>,
    bytes: Bytes,
}

pub fn shuffle<'l>(ty: Type, picks: &[Pick<'l>]) -> Option<Term<'l>> {
    let (size, mut sources) = (ty.bits() / 8, SmallVec::<[Term<'l>; 4]>::new());
    let bytes = std::array::from_fn(|at| {
        let (source, lane) = picks[at / size as usize]?;
        let known = sources.iter().position(|known| known.is(source));
        sources.extend(known.is_none().then_some(source));
        Some((known.unwrap_or(sources.len() - 1), lane * size + at as u32 % size))
    });
    let shuffle = Shuffle { ty, sources, bytes };
    (shuffle.unchanged().or_else(|| shuffle.spread()).or_else(|| shuffle.permuted()))
        .or_else(|| shuffle.inserted().or_else(|| shuffle.four_way()).or_else(|| shuffle.blended()))
        .or_else(|| Some(shuffle.by_table()))
}

impl<'l> Shuffle<'l> {
    fn apply(&self, word: Word, operands: &[Term<'l>]) -> Term<'l> {
        Machine::plain(word.whole(true)).apply(self.ty, operands)
    }

    fn defined(&self) -> impl Iterator<Item = (u32, usize, u32)> {
        self.bytes.iter().zip(0..).filter_map(|(byte, at)| byte.map(|(source, from)| (at, source, from)))
    }

    /// The operands with which an instruction does this shuffle. For each lane of that size, `pattern` says which of its
    /// operands it takes, and which lane of that.
    fn matches<const N: usize>(&self, size: u32, pattern: impl Fn(u32) -> (u32, u32)) -> Option<[Term<'l>; N]> {
        let mut operands = [None; N];
        let fits = self.defined().all(|(at, source, from)| {
            let (operand, lane) = pattern(at / size);
            from == lane * size + at % size && *operands[operand as usize].get_or_insert(source) == source
        });
        fits.then(|| operands.map(|source| self.sources[source.unwrap_or(0)]))
    }

    fn unchanged(&self) -> Option<Term<'l>> {
        self.matches(1, |at| (0, at)).map(|[only]| only.bitcast(self.ty))
    }

    fn spread(&self) -> Option<Term<'l>> {
        let (_, _, first) = self.defined().next()?;
        let (size, [source]) =
            SIZES.into_iter().find_map(|size| Some((size, self.matches(size, |_| (0, first / size))?)))?;
        let (bits, lane) = (8 * size, first / size);
        Some(match source.operands_of(Opcode::InsertElement) {
            Some([_, scalar, at]) if scalar.bits() == bits && at.constant() == Some(lane.into()) => {
                self.apply(if scalar.ty.is_float() { op::VDUP_LANE } else { op::VDUP }.lane(bits, 0), &[scalar])
            }
            _ => self.apply(op::VDUP_LANE.lane(bits, lane), &[source]),
        })
    }

    fn permuted(&self) -> Option<Term<'l>> {
        for size in SIZES {
            let (count, bits) = (16 / size, 8 * size);
            for second in 0..2 {
                let zipped = self.matches(size, |at| (at % 2, at / 2 + second * count / 2)).map(|it| (op::VZIP1, it));
                let unzipped =
                    || self.matches(size, |at| (2 * at / count, (2 * at + second) % count)).map(|it| (op::VUZP1, it));
                let transposed =
                    || self.matches::<2>(size, |at| (at % 2, at / 2 * 2 + second)).map(|it| (op::VTRN1, it));
                if let Some((row, operands)) = zipped.or_else(unzipped).or_else(transposed) {
                    return Some(self.apply(row.at(14, second).lanes(bits), &operands));
                }
            }
            for (row, group) in [(op::VREV64, 8), (op::VREV32, 4), (op::VREV16, 2)].into_iter().filter(|it| it.1 > size)
            {
                if let Some([only]) = self.matches(size, |at| (0, at ^ (group / size - 1))) {
                    return Some(self.apply(row.lanes(bits), &[only]));
                }
            }
        }
        let (at, _, from) = self.defined().next()?;
        let start = from.wrapping_sub(at) % 16;
        let operands = self.matches::<2>(1, |at| ((start + at) / 16, (start + at) % 16))?;
        Some(self.apply(op::VEXT.at(11, start), &operands))
    }

    /// All lanes but one stay where they are.
    fn inserted(&self) -> Option<Term<'l>> {
        let moved = |kept| self.defined().find(|&(at, source, from)| source != kept || from != at);
        let mut candidates =
            (0..self.sources.len().min(2)).filter_map(moved).flat_map(|moved| SIZES.map(|size| (moved, size)));
        candidates.find_map(|((at, _, from), size)| {
            let operands =
                self.matches::<2>(size, |lane| if lane == at / size { (1, from / size) } else { (0, lane) })?;
            let word = op::VINS_LANE.lane(8 * size, at / size).at(11, from / size * size);
            Some(Machine::accumulating(word).apply(self.ty, &operands))
        })
    }

    /// Every fourth lane of four registers, or a lane of each by turns. Neighbouring results share the first two steps.
    fn four_way(&self) -> Option<Term<'l>> {
        let (size, bits) = (self.ty.bits() / 8, self.ty.bits());
        let (count, step) =
            (16 / size, |row: Word, second, pair: [_; 2]| self.apply(row.at(14, second).lanes(bits), &pair));
        (0..4).filter(|_| count >= 4).find_map(|which| {
            if let Some([a, b, c, d]) = self.matches(size, |at| (4 * at / count, (4 * at + which) % count)) {
                let halves = [[a, b], [c, d]].map(|pair| step(op::VUZP1, which % 2, pair));
                return Some(step(op::VUZP1, which / 2, halves));
            }
            let [a, b, c, d] = self.matches(size, |at| (at % 4, which * count / 4 + at / 4))?;
            Some(step(op::VZIP1, which % 2, [[a, c], [b, d]].map(|pair| step(op::VZIP1, which / 2, pair))))
        })
    }

    fn constant(&self, byte: impl Fn(Option<(usize, u32)>) -> u8) -> Term<'l> {
        self.sources[0].legalizer.of_bytes(register_of(Type::I8), &self.bytes.map(byte))
    }

    /// Each lane stays where it is, in one of two registers.
    fn blended(&self) -> Option<Term<'l>> {
        let &[first, second] = &self.sources[..] else { return None };
        self.defined().all(|(at, _, from)| at == from).then_some(())?;
        let mask = self.constant(|byte| if matches!(byte, Some((0, _))) { 0xff } else { 0 });
        bit_select(mask, first.bitcast(self.ty), second.bitcast(self.ty))
    }

    /// A look-up in each source. An index that is out of range gives zero in the first, and changes nothing in the others.
    fn by_table(&self) -> Term<'l> {
        let indices =
            |wanted| self.constant(|byte| byte.filter(|byte| byte.0 == wanted).map_or(0xff, |byte| byte.1 as u8));
        let mut sources = self.sources.iter().enumerate().filter(|(_, source)| source.constant() != Some(0));
        let (at, &first) = sources.next().unwrap_or((0, &self.sources[0]));
        sources.fold(self.apply(op::VTBL, &[first, indices(at)]), |result, (at, &source)| {
            Machine::accumulating(op::VTBX.whole(true)).apply(self.ty, &[result, source, indices(at)])
        })
    }
}
