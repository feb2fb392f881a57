//! Words that are put together from bytes: one wider load, a byte swap, or both.

use heddle_plugin::{Effects, Inst, Opcode, Type, Value};

use super::Simplifier;
use super::editing::has_known_bits;
use super::rules::language::{Graph, Term};

const DEPTH: u32 = 10;
/// How far above the result its loads may stand.
const MAX_DISTANCE: usize = 64;

/// One byte of a value, counted from the lowest.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Byte {
    of: Value,
    index: u8,
}

/// Where each byte of a word comes from. `None` is zero.
type Sources = [Option<Byte>; 8];

impl Simplifier<'_, '_> {
    #[inline]
    pub(super) fn assemble_bytes(&mut self, root: Term, left: Term, right: Term) -> Option<Value> {
        let is_placed = |side: Term| matches!(side.opcode, Opcode::Shl | Opcode::LShr | Opcode::And);
        let is_candidate = has_known_bits(root.ty)
            && (is_placed(left) || is_placed(right) || left.opcode == root.opcode && right.opcode == Opcode::ZExt)
            && self.possible(left) & self.possible(right) == 0;
        if is_candidate { self.replace_assembly(root) } else { None }
    }

    fn replace_assembly(&mut self, root: Term) -> Option<Value> {
        let sources = self.sources_of_operation(root, DEPTH)?;
        let (start, end) = (sources.iter().position(Option::is_some)?, sources.iter().rposition(Option::is_some)? + 1);
        let bytes: smallvec::SmallVec<[Byte; 8]> = sources[start..end].iter().copied().collect::<Option<_>>()?;
        if !matches!(bytes.len(), 2 | 4 | 8) {
            return None;
        }
        let ty = Type::int(8 * bytes.len() as u32);
        let is_swap = |(index, byte): (usize, &Byte)| byte.of == bytes[0].of && usize::from(byte.index) == index;
        let word = if bytes.iter().rev().enumerate().all(is_swap) {
            let low = self.convert(Opcode::Trunc, bytes[0].of, ty);
            self.insert(Inst::new(Opcode::ByteSwap, ty), &[low])
        } else {
            self.load_together(root, &bytes, ty)?
        };
        self.did("assembled bytes");
        let (word, shift) = (self.convert(Opcode::ZExt, word, root.ty), self.function.bits(root.ty, 8 * start as u64));
        Some(self.insert(Inst::new(Opcode::Shl, root.ty), &[word, shift]))
    }

    fn sources(&self, term: Term, depth: u32) -> Option<Sources> {
        let size = (has_known_bits(term.ty) && term.width().is_multiple_of(8)).then_some(term.width() / 8)?;
        let within = (depth > 0 && self.has_one_use(term)).then(|| self.sources_of_operation(term, depth - 1));
        Some(within.flatten().unwrap_or_else(|| {
            std::array::from_fn(|index| (index < size as usize).then_some(Byte { of: term.value, index: index as u8 }))
        }))
    }

    fn sources_of_operation(&self, term: Term, depth: u32) -> Option<Sources> {
        use Opcode as O;
        let size = term.width().is_multiple_of(8).then_some(term.width() as usize / 8)?;
        if !matches!(
            term.opcode,
            O::Or | O::Add | O::Xor | O::And | O::Shl | O::LShr | O::ZExt | O::Trunc | O::ByteSwap
        ) {
            return None;
        }
        let number = || self.operand(term, 1).int().map(|number| number.bits);
        let distance = || number().filter(|&bits| bits.is_multiple_of(8) && bits < 64).map(|bits| bits as usize / 8);
        let from = self.sources(self.operand(term, 0), depth)?;
        let mut result: Sources = match term.opcode {
            O::ZExt | O::Trunc => from,
            O::ByteSwap => std::array::from_fn(|index| from[(size - 1).checked_sub(index)?]),
            O::Shl => distance().map(|by| std::array::from_fn(|index| from[index.checked_sub(by)?]))?,
            O::LShr => distance().map(|by| std::array::from_fn(|index| *from.get(index + by)?))?,
            O::And => {
                let mask =
                    Some(number()?.to_le_bytes()).filter(|mask| mask.iter().all(|byte| matches!(byte, 0 | 255)))?;
                std::array::from_fn(|index| from[index].filter(|_| mask[index] != 0))
            }
            _ => {
                let other = self.sources(self.operand(term, 1), depth)?;
                let are_disjoint = from.iter().zip(&other).all(|(left, right)| left.is_none() || right.is_none());
                are_disjoint.then(|| std::array::from_fn(|index| from[index].or(other[index])))?
            }
        };
        result[size..].fill(None);
        Some(result)
    }

    /// A pointer as a base and a constant offset.
    pub(super) fn split_offset(&mut self, pointer: Term) -> (Value, i64) {
        match pointer.opcode {
            Opcode::Address => (self.function.address(pointer.address().0, 0), pointer.address().1.into()),
            Opcode::PtrAdd if let Some(index) = self.operand(pointer, 1).int() => {
                (self.operand(pointer, 0).value, (index * pointer.imm).signed())
            }
            _ => (pointer.value, 0),
        }
    }

    /// One load for bytes that come from neighbouring addresses, in either order.
    fn load_together(&mut self, root: Term, bytes: &[Byte], ty: Type) -> Option<Value> {
        let mut places = self.list();
        for byte in bytes {
            let load = self.term(byte.of);
            if load.opcode != Opcode::Load || !load.is_plain_access() || !self.has_one_use(load) {
                return None;
            }
            let (base, offset) = self.split_offset(self.operand(load, 0));
            places.push((base, offset.wrapping_add(byte.index.into())));
        }
        let runs = |step| places.windows(2).all(|pair| pair[1] == (pair[0].0, pair[0].1.wrapping_add(step)));
        let is_swapped = if runs(1) { false } else { runs(-1).then_some(true)? };
        let lowest = if is_swapped { bytes[bytes.len() - 1] } else { bytes[0] };
        let last_load = self.last_of_undisturbed(root.value, bytes).filter(|_| lowest.index == 0)?;

        let first = self.term(lowest.of);
        self.cursor = self.next(last_load)?;
        let load = Inst::new(Opcode::Load, ty).with_access(first.access().at_offset(0));
        let word = self.insert(load, &[self.operand(first, 0).value]);
        self.cursor = root.value;
        Some(if is_swapped { self.insert(Inst::new(Opcode::ByteSwap, ty), &[word]) } else { word })
    }

    /// The last of the loads that give these bytes, if all stand shortly before `root` with no write among them.
    fn last_of_undisturbed(&self, root: Value, bytes: &[Byte]) -> Option<Value> {
        let (mut last, mut missing) = (None, bytes.len());
        for value in std::iter::successors(self.previous(root), |&value| self.previous(value)).take(MAX_DISTANCE) {
            let found = bytes.iter().filter(|byte| byte.of == value).count();
            if found > 0 {
                (last, missing) = (last.or(Some(value)), missing - found);
            } else if last.is_some() && self.effects(value).contains(Effects::WRITES) {
                break;
            }
            if missing == 0 {
                return last;
            }
        }
        None
    }
}
