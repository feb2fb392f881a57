//! Finds the loops that make a constant number of trips.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::toolkit::fold::{self, Int};
use heddle_plugin::toolkit::{CountedLoop, loop_form};
use heddle_plugin::{Block, Function, List, Opcode, Value};

/// How many operations may lie between a phi and the test, or the phi's next value, in a loop that is simulated.
const MAX_DEPTH: u32 = 4;
const MAX_PHIS: usize = 8;

/// A loop with one way round, which its latch or its header leaves after so many runs. Other blocks may do so sooner.
pub struct Trips<'s> {
    pub count: usize,
    pub latch: Block,
    pub back_edge: usize,
    pub test: Block,
    pub exit_edge: usize,
    /// The header's phis that are a constant on each trip.
    pub constants: List<'s, Value>,
    /// Those that are a constant away from where they start.
    pub places: List<'s, Value>,
}

impl<'s> Trips<'s> {
    pub fn of(function: &Function<'s>, loops: Loops<'_>, id: LoopId, limit: usize) -> Option<Self> {
        match CountedLoop::of(function, loops, id) {
            Some(counted) => Self::counted(function, counted, limit),
            None => Self::simulated(function, loops, id, limit),
        }
    }

    /// How often all of the loop is run.
    pub fn bodies(&self) -> usize {
        self.count - usize::from(self.test != self.latch)
    }

    fn counted(function: &Function<'s>, counted: CountedLoop, limit: usize) -> Option<Self> {
        let CountedLoop { header, latch, back_edge, test, exit_edge, .. } = counted;
        let count = counted.constant_trips(function, limit + usize::from(test != latch))?;
        let (mut constants, mut places) = (function.list(), function.list());
        for phi in function.phis(header).filter(|&phi| counted.induction(function, phi).is_some()) {
            let is_known = function.is_constant(function.operand(phi, counted.entering_operand(function)));
            if is_known && function.ty(phi).is_int() { &mut constants } else { &mut places }.push(phi);
        }
        Some(Self { count, latch, back_edge, test, exit_edge, constants, places })
    }

    /// Runs what is constant of a loop whose counter takes no fixed step, as that of a binary search in a table.
    fn simulated(function: &Function<'s>, loops: Loops<'_>, id: LoopId, limit: usize) -> Option<Self> {
        let (header, back) = (loops.get(id).header, loop_form::back_operand(function, loops, id)?);
        let latch = function.predecessors(header)[back];
        let start = |phi| Some((phi, Int::of(function, function.operand(phi, 1 - back))?));
        let mut known = function.collect(function.phis(header).filter_map(start).take(MAX_PHIS));
        let (test, exit_edge, condition) = [latch, header].into_iter().find_map(|test| {
            let branch = Some(function.terminator(test)).filter(|&it| function.opcode(it) == Opcode::Branch)?;
            let exit_edge = function.successors(test).iter().position(|&target| !loops.contains(id, target))?;
            let condition = function.operand(branch, 0);
            evaluate(function, &known, condition, MAX_DEPTH).map(|_| (test, exit_edge, condition))
        })?;
        for count in 1..=limit + usize::from(test != latch) {
            if usize::from(evaluate(function, &known, condition, MAX_DEPTH)? == 0) == exit_edge {
                let back_edge = function.successors(latch).iter().position(|&target| target == header)?;
                let (constants, places) = (function.collect(known.iter().map(|&(phi, _)| phi)), function.list());
                return Some(Self { count, latch, back_edge, test, exit_edge, constants, places });
            }
            let step = |&(phi, _): &(Value, Int)| {
                Some((phi, evaluate(function, &known, function.operand(phi, back), MAX_DEPTH)?))
            };
            known = function.collect(known.iter().filter_map(step));
        }
        None
    }
}

/// What a value is on a trip with these phis. `None` if that depends on anything else.
fn evaluate(function: &Function<'_>, phis: &[(Value, Int)], value: Value, depth: u32) -> Option<Int> {
    let inst = function.inst(value);
    let operand = |index| evaluate(function, phis, function.operand(value, index), depth.checked_sub(1)?);
    match inst.opcode {
        _ if !inst.ty.is_int() || inst.ty.bits() > 64 => None,
        Opcode::Const => Int::of(function, value),
        Opcode::Phi => phis.iter().find(|&&(phi, _)| phi == value).map(|&(_, number)| number),
        Opcode::Trunc | Opcode::ZExt | Opcode::SExt => fold::int::evaluate(inst, &[operand(0)?]),
        opcode if opcode.is_int_binary() || opcode == Opcode::ICmp => {
            fold::int::evaluate(inst, &[operand(0)?, operand(1)?])
        }
        _ => None,
    }
}
