//! Makes one copy of a run of stores that only put down, side by side, what was loaded side by side.
//!
//! Splitting a slot that a value merely passes through leaves such runs, cut wherever any variant of its type has a field.

use heddle_plugin::toolkit::alias::{Aliases, MemoryLocation, is_restricted};
use heddle_plugin::{Access, AliasTag, Function, Inst, List, Opcode, Type, Value};

use super::forward::MAX_MOVE;
use super::lookback::{Unchanged, above};

/// Fewer stores than this are as good as a copy.
const MIN_PIECES: usize = 3;
const MIN_BYTES: u64 = 16;
const MAX_PIECES: usize = 40;
/// How many conversions and shifts may stand between a load and its store.
const MAX_STEPS: usize = 8;

/// A store of some of the bytes that a load read.
#[derive(Clone, Copy)]
struct Piece {
    store: Value,
    load: Value,
    to: MemoryLocation,
    from: MemoryLocation,
}

#[inline]
pub fn may_be_piece(store: Inst) -> bool {
    store.is_plain_access() && store.access().alias == AliasTag::NONE
}

impl Piece {
    fn of(function: &Function<'_>, store: Value) -> Option<Self> {
        function.block_of(store)?;
        let (mut value, mut offset) = (function.operand(store, 1), 0);
        let size = function.ty(value).store_size();
        for _ in 0..MAX_STEPS {
            let inst = function.inst(value);
            if !inst.ty.is_scalar() || 8 * (offset + size) > inst.ty.bits().into() {
                return None;
            }
            match inst.opcode {
                Opcode::Load if inst.is_plain_access() => {
                    let mut from = MemoryLocation::of_access(function, value).untyped();
                    (from.offset, from.size) = (from.offset.wrapping_add(offset as i64), size);
                    return Some(Self { store, load: value, to: MemoryLocation::of_access(function, store), from });
                }
                Opcode::LShr => {
                    offset +=
                        function.const_bits(function.operand(value, 1)).filter(|bits| bits.is_multiple_of(8))? / 8;
                }
                Opcode::Trunc | Opcode::ZExt | Opcode::PtrToInt | Opcode::IntToPtr | Opcode::Bitcast => {}
                _ => return None,
            }
            value = function.operand(value, 0);
        }
        None
    }

    fn leads_to(&self, function: &Function<'_>, next: &Self) -> bool {
        let abuts = |one: &MemoryLocation, next: &MemoryLocation| {
            one.has_base_of(next) && one.offset.wrapping_add(one.size as i64) == next.offset
        };
        abuts(&self.to, &next.to)
            && abuts(&self.from, &next.from)
            && above(function, next.store).find(|&value| !function.is_speculatable(value)) == Some(self.store)
    }
}

/// Appends the new copies, and returns how many they are.
pub fn join_runs<'s>(function: &mut Function<'s>, stores: &[Value], copies: &mut List<'s, Value>) -> usize {
    if stores.len() < MIN_PIECES {
        return 0;
    }
    let pieces = function.collect(stores.iter().filter_map(|&store| Piece::of(function, store)));
    let runs = function.collect(pieces.chunk_by(|one, next| one.leads_to(function, next)));
    let (mut aliases, before) = (Aliases::new(function), copies.len());
    for run in runs.into_iter().filter(|run| (MIN_PIECES..=MAX_PIECES).contains(&run.len())) {
        copies.extend(join(function, &mut aliases, run));
    }
    copies.len() - before
}

fn join<'s>(function: &mut Function<'s>, aliases: &mut Aliases<'s>, run: &[Piece]) -> Option<Value> {
    let (first, size) = (run[0], run.iter().map(|piece| piece.to.size).sum());
    let (mut to, mut from) = (first.to, first.from);
    (to.size, from.size) = (size, size);
    let may_overlap = aliases.may_overlap(function, &to, &from);
    let spaces = [to.address, from.address].map(|address| function.ty(address));
    if size < MIN_BYTES
        || may_overlap && size > MAX_MOVE
        || spaces != [Type::PTR; 2]
        || is_restricted(function, from.address)
    {
        return None;
    }
    let mut missing = run.len();
    let earliest = above(function, first.store).find(|&value| {
        missing -= run.iter().filter(|piece| piece.load == value).count();
        missing == 0
    })?;
    let unchanged = Unchanged::between(function, aliases, [earliest, first.store], &from)?;

    let skipped = from.offset.wrapping_sub(MemoryLocation::of_access(function, first.load).offset);
    let [store, load] = [first.store, first.load].map(|access| function.inst(access).access());
    let access = Access::aligned(store.align().min(load.at_offset(skipped as u64).align()));
    let mut builder = function.before(first.store);
    let (source, length) = (builder.offset(from.address, skipped), builder.bits(Type::I64, size));
    let opcode = if may_overlap { Opcode::MemMove } else { Opcode::MemCpy };
    let copy = builder.insert(Inst::new(opcode, Type::VOID).with_access(access), &[to.address, source, length]);
    function.copy_source(copy, first.store);
    if function.has_items() {
        let accesses = function.collect(run.iter().flat_map(|piece| [piece.store, piece.load]));
        function.inherit_items(copy, &accesses);
    }
    unchanged.keep_until(function, copy);
    for piece in run {
        let mut unused = piece.store;
        // The loads go too, so that they do not count as reads.
        while function.use_count(unused) == 0 {
            let operand = function.operand(unused, usize::from(unused == piece.store));
            function.remove(unused);
            if unused == piece.load {
                break;
            }
            unused = operand;
        }
    }
    Some(copy)
}
