//! Does several trips of a loop between one test and the next.
//!
//! A counted loop gets a new loop in front, which does whole groups of trips. The original is left at least one, so
//! what follows still takes its values from there. Where the trips are a known multiple, or cannot be counted, the
//! original becomes the last of the copies instead.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::toolkit::{Cloner, CountedLoop, Induction, LoopHints, Unroll, loop_form};
use heddle_plugin::{Block, Function, IntPredicate, List, Opcode, Pass, Remark, Type, Value};

use super::MAX_ASKED_SIZE;
use crate::loops::region::{self, Copier};

/// The most copies that are made without being asked for, and those for a pragma that names no count.
const MAX_FACTOR: usize = 4;
const WANTED_FACTOR: usize = 8;
/// The step, the test and the branch, which the copies share.
const OVERHEAD: usize = 3;

pub fn pass() -> Pass {
    Pass::new("unroll-partly", run)
        .help("Does several trips of a small loop between one test and the next")
        .looks_for_loops()
        .requires(Loops::NAME)
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let loops = Loops::of(function);
    if loops.ids().len() == 0 {
        return;
    }
    let (mut copier, may_grow) = (Copier::new(function), region::may_grow(function));
    let mut first_untouched = 0;
    for id in loops.ids() {
        let hints = LoopHints::of(function, loops, id);
        let asked = match hints.unroll {
            Unroll::By(count) => count as usize,
            Unroll::Wanted => WANTED_FACTOR,
            Unroll::Fully => {
                let why = "loop not unrolled fully: its trips are too many, or their number is not a constant";
                function.remark(Remark::Missed, region::place(function, loops, id), why);
                continue;
            }
            Unroll::Unspecified if hints.interleave > 1 && !hints.is_vectorized => hints.interleave as usize,
            Unroll::Unspecified if may_grow && hints.interleave == 0 && !hints.is_vectorized => 0,
            _ => continue,
        };
        let factor = if asked == 0 { factor_by_cost(function, loops, id) } else { asked };
        if factor < 2 {
            continue;
        }
        let place = region::place(function, loops, id);
        let outcome = if id.index() < first_untouched {
            Err("the loop around it has been unrolled")
        } else {
            unroll(function, &mut copier, loops, id, factor, hints)
        };
        match outcome {
            Ok(()) => {
                first_untouched = id.index() + loops.get(id).size as usize;
                function.remark(Remark::Passed, place, format_args!("unrolled the loop by a factor of {factor}"));
                function.count("unrolled", 1);
            }
            Err(why) => function.remark(Remark::Missed, place, format_args!("loop not unrolled: {why}")),
        }
    }
}

/// Only the shortest counted loops gain, and only if they wait for nothing but their own instructions.
fn factor_by_cost(function: &Function<'_>, loops: Loops<'_>, id: LoopId) -> usize {
    let &[block] = loops.blocks(id) else { return 1 };
    let Some(counted) = CountedLoop::of(function, loops, id) else { return 1 };
    let (limit, back) = (function.target().loop_instructions as usize, 1 - counted.entering_operand(function));
    let mut size = 0;
    for value in function.instructions(block) {
        use Opcode as O;
        let is_slow = |opcode: Opcode| opcode.is_float_binary() || matches!(opcode, O::FMulAdd | O::Mul | O::Load);
        size += match function.opcode(value) {
            O::Phi if is_slow(function.opcode(function.operand(value, back))) => return 1,
            _ if function.ty(value).is_vector() => return 1,
            O::Phi | O::PtrAdd | O::Trunc | O::ZExt | O::SExt => 0,
            O::Call | O::MemCpy | O::MemMove | O::MemSet | O::Math | O::FDiv | O::FRem | O::Sqrt => return 1,
            O::UDiv | O::SDiv | O::URem | O::SRem | O::AtomicRmw | O::CmpXchg | O::Fence => return 1,
            _ => 1,
        };
        if size > limit {
            return 1;
        }
    }
    let fitting = limit.saturating_sub(OVERHEAD) / size.saturating_sub(OVERHEAD).max(1);
    let factor = 1 << fitting.clamp(1, MAX_FACTOR).ilog2();
    if counted.constant_trips(function, 2 * factor).is_some() { 1 } else { factor }
}

fn unroll<'s>(
    function: &mut Function<'s>,
    copier: &mut Copier<'s>,
    loops: Loops<'s>,
    id: LoopId,
    factor: usize,
    mut hints: LoopHints,
) -> Result<(), &'static str> {
    let (header, blocks) = (loops.get(id).header, loops.blocks(id));
    let back = loop_form::back_operand(function, loops, id).ok_or("it has several ways in or round")?;
    let (latch, back_edge) = (function.predecessors(header)[back], function.successor_index(header, back));
    let size = Cloner::cost(function, blocks).ok_or("it holds an instruction that must not be copied")?;
    if size.max(1).saturating_mul(factor) > MAX_ASKED_SIZE {
        return Err("it would be too large");
    }
    if !matches!(function.opcode(function.terminator(latch)), Opcode::Jump | Opcode::Branch) {
        return Err("it does not go round by a plain branch");
    }
    let preheader = loop_form::preheader(function, loops, id).ok_or("it cannot be given a preheader")?;
    let counted = CountedLoop::of(function, loops, id).filter(|counted| counted.test == latch);
    let copies_leave = !counted.is_some_and(|counted| counted.is_only_exit(function, loops, id));
    if copies_leave && !copier.close(function, loops, id, blocks) {
        return Err("too many results of loops are live across it");
    }
    let is_multiple = |counted: &CountedLoop| {
        counted.constant_trips(function, usize::MAX).is_some_and(|trips| trips.is_multiple_of(factor))
    };
    let grouped = counted.filter(|counted| !is_multiple(counted));
    let bounds = grouped.map(|counted| build_bounds(function, preheader, counted, factor));
    hints.unroll = if grouped.is_some() { Unroll::OnlyFully } else { Unroll::Never };
    hints.set(function, latch);

    let mut chain = Chain::start(function, preheader);
    for _ in 0..factor - usize::from(grouped.is_none()) {
        chain.add_trip(function, &mut copier.cloner, blocks, (latch, back_edge), counted.is_some());
    }
    if let Some((counted, bounds)) = grouped.zip(bounds) {
        let latch = chain.close_in_front(function, preheader, counted.counter, bounds);
        hints.unroll = Unroll::Never;
        hints.set(function, latch);
    } else {
        chain.close_around(function, (latch, back_edge));
        chain.blocks.extend_from_slice(blocks);
    }
    if loops.get(id).size == 1 {
        region::tidy(function, &mut chain.blocks);
    }
    Ok(())
}

/// Computes whether there is a whole group of trips before the last trip, and what the counter is after all such.
fn build_bounds(function: &mut Function<'_>, preheader: Block, counted: CountedLoop, factor: usize) -> [Value; 2] {
    let start = function.operand(counted.counter.phi, counted.entering_operand(function));
    let mut builder = function.at_end(preheader);
    // If something else ends the first trip, the count may be poison.
    let repeats = counted.build_repeats(&mut builder);
    let repeats = builder.unary(Opcode::Freeze, repeats);
    let group = builder.int(Type::I64, factor as i64);
    let has_group = builder.icmp(IntPredicate::Uge, repeats, group);
    let left_over = builder.binary(Opcode::URem, repeats, group);
    let grouped = builder.binary(Opcode::Sub, repeats, left_over);
    [has_group, region::advance(&mut builder, start, grouped, counted.counter.step)]
}

/// Copies of a trip, one after another, between a new header and the original one.
struct Chain<'s> {
    /// The new header, and then the copies.
    blocks: List<'s, Block>,
    /// Each phi of the original header, with its twin in the new one.
    phis: List<'s, (Value, Value)>,
    /// The edge from the last copy to the original header.
    end: (Block, usize),
}

impl<'s> Chain<'s> {
    fn start(function: &mut Function<'s>, preheader: Block) -> Self {
        let (header, entering) = (function.successors(preheader)[0], function.predecessor_index(preheader, 0));
        let top = function.split_edge(preheader, 0);
        let mut phis = function.collect(function.phis(header).map(|phi| (phi, phi)));
        for (phi, twin) in &mut phis {
            *twin = function.add_phi(top, function.ty(*phi), &[function.operand(*phi, entering)]);
            function.copy_source(*twin, *phi);
            function.set_operand(*phi, entering, *twin);
        }
        Self { blocks: function.collect([top]), phis, end: (top, 0) }
    }

    fn add_trip(
        &mut self,
        function: &mut Function<'s>,
        cloner: &mut Cloner<'s>,
        blocks: &[Block],
        (latch, back_edge): (Block, usize),
        goes_round: bool,
    ) {
        cloner.peel(function, blocks, &[self.end], goes_round.then_some((latch, back_edge)));
        self.blocks.extend(blocks.iter().map(|&block| cloner.block(block)));
        self.end = (cloner.block(latch), if goes_round { 0 } else { back_edge });
    }

    /// What the original header's phis take from an edge.
    fn carried(&self, function: &Function<'s>, (block, edge): (Block, usize)) -> List<'s, Value> {
        let index = function.predecessor_index(block, edge);
        function.collect(self.phis.iter().map(|&(phi, _)| function.operand(phi, index)))
    }

    /// Sends the original's back edge to the new header.
    fn close_around(&self, function: &mut Function<'s>, (latch, back_edge): (Block, usize)) {
        let carried = self.carried(function, (latch, back_edge));
        let index = function.set_successor(latch, back_edge, self.blocks[0]);
        for (&(_, twin), next) in self.phis.iter().zip(carried) {
            function.set_operand(twin, index, next);
        }
    }

    /// Makes the copies a loop of their own, which the preheader may skip. Gives its latch.
    fn close_in_front(
        &self,
        function: &mut Function<'s>,
        preheader: Block,
        counter: Induction,
        [has_group, end]: [Value; 2],
    ) -> Block {
        let (top, latch) = (self.blocks[0], self.end.0);
        let carried = self.carried(function, self.end);
        let position = self.phis.iter().position(|&(phi, _)| phi == counter.phi).expect("the counter is a header phi");
        let again = function.at_end(latch).icmp(IntPredicate::Ne, carried[position], end);
        let rest = function.split_edge(latch, 0);
        function.set_branch(latch, again, top, rest);
        function.set_branch(preheader, has_group, top, rest);
        let (entering, back) = (function.predecessor_index(preheader, 0), function.predecessor_index(latch, 0));
        for (&(phi, twin), next) in self.phis.iter().zip(carried) {
            function.set_operand(twin, back, next);
            let resumed = function.add_phi(rest, function.ty(phi), &[next, function.operand(twin, entering)]);
            function.set_operand(phi, function.predecessor_index(rest, 0), resumed);
        }
        function.split_edge(preheader, 0);
        latch
    }
}
