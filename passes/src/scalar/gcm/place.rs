//! Chooses an instruction's block between its early and its late one.
//!
//! Leaving a loop saves the instruction's cost on each trip, but its result then takes a register throughout the loop.
//! So a block outside is adopted only if it runs less often, and if the work saved outweighs a likely spill.

use heddle_plugin::analysis::{Dominators, Frequencies, LoopId, Loops};
use heddle_plugin::{Block, Function, Opcode, Type, Value};

use super::Reader;

/// The registers that a loop needs for its temporaries.
const TEMPORARIES: u32 = 4;
/// The estimate gives a loop with many exits few trips, so a block inside may run this many times as often as it says.
const LOOP_MARGIN: f32 = 4.0;
/// A block that runs on a smaller share of its loop's trips is not worth a register on all of them.
const SIDE_PATH: f32 = 0.2;
/// How many loops an instruction is hoisted past.
const MAX_CLIMB: usize = 16;
/// A value with more users than this is taken to be live everywhere.
const MAX_USERS: usize = 24;

/// What it takes to compute a value again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cost {
    /// It becomes part of its users: an address offset, a condition, or another view of the same register.
    Free,
    /// About as much as reloading it from the stack.
    Cheap,
    Dear,
}

impl Cost {
    pub fn of(function: &Function<'_>, value: Value, readers: &[Reader]) -> Self {
        let (inst, operands) = (function.inst(value), function.operands(value));
        let all_are = |test: fn(Opcode, usize) -> bool| {
            readers.iter().all(|reader| test(function.opcode(reader.at.user), reader.at.index))
        };
        let is_condition = |user, operand| matches!(user, Opcode::Branch | Opcode::Select) && operand == 0;
        let is_free = match inst.opcode {
            _ if inst.ty.is_vector() => false,
            Opcode::PtrAdd => {
                function.is_constant(operands[1]) && all_are(|user, _| user.has_access() || user.is_call())
            }
            Opcode::ICmp | Opcode::FCmp => all_are(is_condition),
            Opcode::Trunc | Opcode::PtrToInt | Opcode::IntToPtr => all_are(|user, _| user != Opcode::Phi),
            _ => false,
        };
        let is_simple = inst.ty.is_int() || inst.ty.is_ptr();
        let takes_one_cycle = matches!(
            inst.opcode,
            Opcode::Add
                | Opcode::Sub
                | Opcode::And
                | Opcode::Or
                | Opcode::Xor
                | Opcode::Shl
                | Opcode::LShr
                | Opcode::AShr
                | Opcode::PtrAdd
                | Opcode::ZExt
                | Opcode::SExt
                | Opcode::Trunc
        );
        if is_free {
            Self::Free
        } else if is_simple && takes_one_cycle {
            Self::Cheap
        } else {
            Self::Dear
        }
    }
}

#[derive(Clone, Copy, Default)]
struct LoopState {
    /// It is, or holds, a cycle with several entries.
    has_side_entry: bool,
    /// How many integers and pointers stay live across its trips; `None` until someone asks.
    pressure: Option<u32>,
}

pub struct Placer<'s> {
    dominators: Dominators<'s>,
    loops: Loops<'s>,
    frequencies: Frequencies<'s>,
    /// How many integers and pointers a loop can keep across its trips.
    registers: u32,
    states: &'s mut [LoopState],
}

impl<'s> Placer<'s> {
    pub fn new(function: &Function<'s>, dominators: Dominators<'s>, loops: Loops<'s>) -> Self {
        let states = function.scratch().alloc_slice_fill_copy(loops.ids().len() + 1, LoopState::default());
        for id in loops.ids().rev() {
            let found = loops.get(id);
            states[id.index()].has_side_entry |= found.irreducible != 0;
            states[found.parent.index()].has_side_entry |= states[id.index()].has_side_entry && found.depth > 1;
        }
        let registers = function.target().general_registers.saturating_sub(TEMPORARIES);
        Self { dominators, loops, frequencies: Frequencies::of(function), registers, states }
    }

    /// Whether a block is sure enough to run no more often than one that dominates it.
    fn is_rarer(&self, block: Block, above: Block) -> bool {
        let enters_loop = !self.loops.contains(self.loops.innermost(block), above);
        let margin = if enters_loop { LOOP_MARGIN } else { 1.0 };
        margin * self.frequencies.get(block) <= self.frequencies.get(above)
    }

    pub fn best_block(
        &mut self,
        function: &Function<'s>,
        value: Value,
        cost: Cost,
        early: Block,
        late: Block,
    ) -> Block {
        let Self { dominators, loops, registers, .. } = *self;
        let home = function.block_of(value).expect("an instruction stands in a block");
        let depth = |block| dominators.node(block).depth;

        let (mut best, mut candidate) = (late, late);
        for _ in 0..MAX_CLIMB {
            let left = loops.innermost(candidate);
            let Some(above) = dominators.parent(loops.get(left).header).filter(|_| loops.depth(best) > 0) else {
                break;
            };
            let has_side_entry = |id: LoopId| self.states[id.index()].has_side_entry;
            let is_barred = depth(above) < depth(home)
                && (has_side_entry(left)
                    || has_side_entry(loops.innermost(above))
                    || self.lacks_preheader(function, left, above));
            if depth(above) < depth(early) || is_barred {
                break;
            }
            candidate = above;
            if loops.depth(above) < loops.depth(best) && !self.is_rarer(best, above) {
                let id = loops.innermost(best);
                let is_aside = self.frequencies.get(best) < SIDE_PATH * self.frequencies.get(loops.get(id).header);
                let is_optional = cost == Cost::Cheap && (is_aside || has_operands_anyway(function, loops, id, value));
                let pressure = self.pressure(function, id);
                if is_optional && *pressure >= registers {
                    return best;
                }
                *pressure += u32::from(is_optional);
                best = above;
            }
        }

        // Sinking lengthens the lives of the operands, which pays only on the way to a rarer block.
        let is_sunk = best != home && depth(home) < depth(best);
        let stays = is_sunk
            && match loops.innermost(best) == loops.innermost(home) {
                true => self.frequencies.get(best) > 0.9 * self.frequencies.get(home),
                false => !self.is_rarer(best, home),
            };
        if stays { home } else { best }
    }

    /// Whether `above`, which is outside all loops, is not on the way into a loop that has several ways in or round.
    fn lacks_preheader(&self, function: &Function<'_>, id: LoopId, above: Block) -> bool {
        let sources = function.predecessors(self.loops.get(id).header);
        self.loops.depth(above) == 0 && sources.len() > 2 && !sources.contains(&above)
    }

    /// Counts a loop's phis and the fixed values that it reads from outside. A call leaves it hardly a register.
    fn pressure(&mut self, function: &Function<'s>, id: LoopId) -> &mut u32 {
        let Self { loops, registers, .. } = *self;
        self.states[id.index()].pressure.get_or_insert_with(|| {
            let is_general = |value| matches!(function.ty(value), ty if ty.is_int() || ty == Type::PTR);
            let mut kept = function.collect(function.phis(loops.get(id).header).filter(|&phi| is_general(phi)));
            let mut calls = false;
            let own_blocks = loops.blocks(id).iter().filter(|&&block| loops.innermost(block) == id);
            for value in own_blocks.flat_map(|&block| function.instructions(block)) {
                calls |= function.opcode(value).is_call();
                for &operand in function.operands(value).iter().filter(|_| function.opcode(value) != Opcode::Phi) {
                    let is_outside = match function.block_of(operand) {
                        Some(block) => !loops.contains(id, block) && function.opcode(operand) != Opcode::Alloca,
                        None => !function.is_constant(operand),
                    };
                    if is_outside && is_general(operand) && !kept.contains(&operand) {
                        kept.push(operand);
                    }
                }
                if kept.len() >= registers as usize {
                    break;
                }
            }
            kept.len() as u32 + if calls { registers / 2 } else { 0 }
        })
    }
}

/// Whether the loop needs the instruction's operands for other work too, so that hoisting it frees no register.
fn has_operands_anyway(function: &Function<'_>, loops: Loops<'_>, id: LoopId, value: Value) -> bool {
    let is_other_work = |user| user != value && function.block_of(user).is_some_and(|block| loops.contains(id, block));
    function.operands(value).iter().all(|&operand| {
        function.is_constant(operand)
            || function.is_static_slot(operand)
            || function.use_count(operand) > MAX_USERS
            || function.users(operand).any(is_other_work)
    })
}
