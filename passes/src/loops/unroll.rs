//! Replaces a short innermost loop by its trips, one after another.
//!
//! The counter is then a constant in each, so indices fold, tables are read at compile time and arrays become scalars.
//! A counted loop that does nothing is cut down to one trip, however many it had, and `simplify` removes that.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::toolkit::alias::{Object, object_of};
use heddle_plugin::toolkit::{Cloner, CountedLoop, SsaRepair, loop_form};
use heddle_plugin::{Attributes, Function, Opcode, Pass, Value};

/// A loop that tests at its top runs its test once more than its body, so this is 32 bodies.
const MAX_TRIPS: usize = 33;
const MIN_VECTOR_TRIPS: usize = 16;
/// How many times the threshold the copies may take up before they fold.
const MAX_SWELL: usize = 5;
/// What a call adds to the size. It makes the loop's own overhead matter little, and may yet be inlined.
const CALL: usize = 12;

pub fn pass() -> Pass {
    Pass::new("unroll", run)
        .help("Replaces a loop with few trips by copies of its body")
        .requires(Loops::NAME)
        .integer_option("threshold", 200, "The most instructions that may be left of an unrolled loop")
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let loops = Loops::of(function);
    let chosen = function.collect(loops.ids().filter_map(|id| choose(function, loops, id)));
    if chosen.is_empty() {
        return;
    }
    let (mut cloner, mut repair) = (Cloner::new(function), SsaRepair::new(function));
    for &(id, counted, trips) in &chosen {
        let Some(preheader) = loop_form::preheader(function, loops, id) else { continue };
        if !loop_form::form_lcssa(function, &mut repair, loops.blocks(id), |block| loops.contains(id, block)) {
            continue;
        }
        let mut entering = (preheader, 0);
        for _ in 1..trips {
            cloner.peel(function, loops.blocks(id), &[entering], Some((counted.test, 1 - counted.exit_edge)));
            entering = (cloner.block(counted.latch), if counted.test == counted.latch { 0 } else { counted.back_edge });
        }
        function.set_jump(counted.test, function.successors(counted.test)[counted.exit_edge]);
    }
    function.count("unrolled", chosen.len());
}

fn choose(function: &Function<'_>, loops: Loops<'_>, id: LoopId) -> Option<(LoopId, CountedLoop, usize)> {
    let counted = CountedLoop::of(function, loops, id).filter(|_| loops.get(id).size == 1)?;
    if is_idle(function, loops, id, counted) {
        return Some((id, counted, 1));
    }
    let trips = counted.constant_trips(function, MAX_TRIPS)?;
    let size = Cloner::cost(function, loops.blocks(id))?;
    let is_small = function.signature().attributes().contains(Attributes::OPT_SIZE);
    let limit = if is_small { size } else { function.option::<usize>("threshold").min(1 << 20) };
    let bodies = trips - usize::from(counted.test != counted.latch);
    let fits =
        bodies <= 1 || (size * bodies <= MAX_SWELL * limit && residue(function, loops, id, counted) * bodies <= limit);
    let is_straight = loops.blocks(id)[1..].iter().all(|&block| function.successors(block).len() == 1);
    // A loop that is not yet rotated will come by again after the vectoriser, which should have the first choice.
    let may_vectorize = counted.test != counted.latch && bodies >= MIN_VECTOR_TRIPS && is_straight;
    (fits && !may_vectorize).then_some((id, counted, trips))
}

/// How many instructions of one copy are left once its counters are constants.
fn residue(function: &Function<'_>, loops: Loops<'_>, id: LoopId, counted: CountedLoop) -> usize {
    // Constants, and addresses at a constant offset from something fixed.
    let (mut constants, mut places) = (function.list::<Value>(), function.list::<Value>());
    let mut residue = 0;
    for value in loops.blocks(id).iter().flat_map(|&block| function.instructions(block)) {
        let is_constant = |operand: &Value| function.is_constant(*operand) || constants.contains(operand);
        let operands = function.operands(value);
        let accessed = || {
            let is_fixed = loops.is_invariant(function, id, operands[0]);
            (is_fixed || places.contains(&operands[0])).then(|| object_of(function, operands[0]))
        };
        match function.opcode(value) {
            Opcode::Phi
                if function.block_of(value) == Some(counted.header) && counted.induction(function, value).is_some() =>
            {
                let is_known = is_constant(&operands[counted.entering_operand(function)]);
                if is_known && function.ty(value).is_int() { &mut constants } else { &mut places }.push(value);
            }
            Opcode::Phi | Opcode::Jump | Opcode::LifetimeStart | Opcode::LifetimeEnd => {}
            Opcode::PtrAdd if is_constant(&operands[1]) => places.extend(accessed().map(|_| value)),
            Opcode::Load if matches!(accessed(), Some(Object::Constant(_))) => constants.push(value),
            Opcode::Load | Opcode::Store => residue += usize::from(!matches!(accessed(), Some(Object::Slot(_)))),
            opcode if opcode.is_call() => residue += CALL + operands.len(),
            _ if operands.iter().all(is_constant) => constants.push(value),
            _ => residue += 1,
        }
    }
    residue
}

/// Whether the loop has no effect, one exit and no result.
fn is_idle(function: &Function<'_>, loops: Loops<'_>, id: LoopId, counted: CountedLoop) -> bool {
    let is_inside = |value| function.block_of(value).is_some_and(|block| loops.contains(id, block));
    let is_unseen = |value| match function.opcode(value) {
        Opcode::Jump | Opcode::Branch => true,
        _ => !function.has_side_effects(value) && function.users(value).all(is_inside),
    };
    loops.blocks(id).iter().all(|&block| {
        function.instructions(block).all(is_unseen)
            && (block == counted.test || function.successors(block).iter().all(|&next| loops.contains(id, next)))
    })
}
