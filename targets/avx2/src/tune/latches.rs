//! A divergent loop has one exit, so each of its other exits has become a term of the mask that goes round. Those that
//! the whole wave takes are made branches again.

use heddle_plugin::analysis::{Spread, Uniformity};
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::toolkit::Cloner;
use heddle_plugin::{Block, Function, Opcode, Type, Value};

use super::{has_term, tested_mask};

/// How many instructions of a latch may be copied.
const MAX_COPIED: usize = 16;

/// The block that closes a divergent loop.
#[derive(Clone, Copy)]
pub struct Latch {
    block: Block,
    pub header: Block,
    /// Which operand of the header's phis comes from here.
    pub back: usize,
    /// The header's phi for the active lanes.
    pub active: Value,
    /// The lanes that go round again.
    pub staying: Value,
}

impl Latch {
    pub fn at(function: &Function<'_>, block: Block) -> Option<Self> {
        let (staying, [header, _]) = tested_mask(function, block)?;
        let (back, first) = (function.predecessor_index(block, 0), function.first_insertion_point(header));
        if function.predecessors(header).len() != 2 || Intrinsic::of(function, first) != Some(Intrinsic::Activate) {
            return None;
        }
        let active = function.phis(header).find(|&phi| phi == function.operand(first, 1))?;
        (function.operand(active, back) == staying).then_some(Self { block, header, back, active, staying })
    }

    /// Leads the edges on which no lane stays past the test, to the exit.
    pub fn leave_at_once_if_empty<'s>(self, function: &mut Function<'s>, cloner: &mut Cloner<'s>) {
        let block = self.block;
        let is_empty = |&edge: &usize| {
            has_term(function, self.staying, |term| {
                function.opcode(term) == Opcode::Phi
                    && function.block_of(term) == Some(block)
                    && function.const_bits(function.operand(term, edge)) == Some(0)
            })
        };
        let sources = function.predecessors(block);
        let edges =
            (0..sources.len()).filter(is_empty).map(|edge| (sources[edge], function.successor_index(block, edge)));
        let edges = function.collect(edges);
        let copied = function.collect(function.instructions(block).filter(|&it| function.opcode(it) != Opcode::Phi));
        let can_copy = block != self.header
            && copied.len() <= MAX_COPIED
            && copied.iter().all(|&value| Intrinsic::of(function, value) != Some(Intrinsic::Barrier));
        if edges.is_empty() || edges.len() == sources.len() || !can_copy {
            return;
        }
        // The latch may come to be dominated by a region with fewer lanes.
        Intrinsic::Activate.call(&mut function.at_start(block), Type::VOID, &[self.active]);
        cloner.clone_blocks(function, &[block], &edges);
        function.set_jump(cloner.block(block), function.successors(block)[1]);
        function.count("direct exits", 1);
    }

    /// Tests a uniform term of the mask as the scalar that it is.
    pub fn split_off_uniform_test(self, function: &mut Function<'_>, uniformity: Uniformity<'_>) {
        let mut mask = self.staying;
        while function.opcode(mask) == Opcode::Freeze {
            mask = function.operand(mask, 0);
        }
        let (Opcode::And, &[first, second]) = (function.opcode(mask), function.operands(mask)) else { return };
        let (for_all, per_lane) = match [first, second].map(|term| uniformity.spread(term) == Spread::UNIFORM) {
            [true, false] => (first, second),
            [false, true] => (second, first),
            _ => return,
        };
        let branch = function.terminator(self.block);
        let mut builder = function.before(branch);
        let any = Intrinsic::Any.call(&mut builder, Type::I1, &[per_lane]);
        let again = builder.binary(Opcode::And, for_all, any);
        function.set_operand(branch, 0, again);
        function.set_operand(self.active, self.back, per_lane);
        function.count("scalar exits", 1);
    }
}
