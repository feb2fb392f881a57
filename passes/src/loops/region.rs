//! What the passes that copy an innermost loop share: whether a copy may pay, making two versions, and tidying up.
//!
//! A *region* is the blocks of such a loop, or of a copy, in reverse postorder. It needs no analysis to stay usable.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::toolkit::fold::Int;
use heddle_plugin::toolkit::{Cloner, SsaRepair, fold, loop_form};
use heddle_plugin::{Attributes, Block, Builder, Function, Inst, List, Opcode, Type, Value};

/// No loop with more blocks than this is copied without being asked for.
const MAX_BLOCKS: usize = 24;

/// Whether the function's loops may take more room to run faster. A sanitiser would report an early test of a value
/// that the program never sets and never tests.
pub fn may_grow(function: &Function<'_>) -> bool {
    function.target().loop_instructions != 0
        && !function.is_sanitized()
        && !function.signature().attributes().intersects(Attributes::OPT_SIZE | Attributes::COLD)
}

/// The size of an innermost loop with one latch, if it is within the limit and makes no call. Beside a call, the little
/// that a copy saves would be lost.
pub fn small_size(function: &Function<'_>, loops: Loops<'_>, id: LoopId, limit: usize) -> Option<usize> {
    let blocks = loops.blocks(id);
    if loops.get(id).size != 1 || blocks.len() > MAX_BLOCKS {
        return None;
    }
    loop_form::back_operand(function, loops, id)?;
    let may_stay = |(index, value)| index < 2 * limit && !function.opcode(value).is_call();
    if !instructions(function, blocks).enumerate().all(may_stay) {
        return None;
    }
    Cloner::cost(function, blocks).filter(|&size| size <= limit)
}

pub fn instructions<'f>(function: &'f Function<'_>, blocks: &'f [Block]) -> impl Iterator<Item = Value> + Clone {
    blocks.iter().flat_map(|&block| function.instructions(block))
}

/// The instruction that stands for a loop in a remark: the end of a latch, where front ends put the loop's own line.
pub fn place(function: &Function<'_>, loops: Loops<'_>, id: LoopId) -> Value {
    let header = loops.get(id).header;
    let latch = function.predecessors(header).iter().find(|&&source| loops.contains(id, source));
    function.terminator(latch.copied().unwrap_or(header))
}

/// A region, and the block that jumps to its header.
pub struct Version<'s> {
    pub preheader: Block,
    pub blocks: List<'s, Block>,
}

pub struct Copier<'s> {
    pub cloner: Cloner<'s>,
    repair: SsaRepair<'s>,
}

impl<'s> Copier<'s> {
    pub fn new(function: &Function<'s>) -> Self {
        Self { cloner: Cloner::new(function), repair: SsaRepair::new(function) }
    }

    /// Makes the values of some blocks of a loop leave it only through phis, as copying needs. False if it declines.
    #[must_use]
    pub fn close(&mut self, function: &mut Function<'s>, loops: Loops<'_>, id: LoopId, blocks: &[Block]) -> bool {
        loop_form::form_lcssa(function, &mut self.repair, blocks, |block| loops.contains(id, block))
    }

    /// Copies a closed region. The original, which is given first, runs if the condition holds.
    pub fn split(
        &mut self,
        function: &mut Function<'s>,
        Version { preheader, blocks }: Version<'s>,
        condition: Value,
        probability: Option<f32>,
    ) -> [Version<'s>; 2] {
        let entry = function.split_edge(preheader, 0);
        let whole = function.collect([entry].into_iter().chain(blocks.iter().copied()));
        self.cloner.peel(function, &whole, &[], None);
        let copy = Version {
            preheader: self.cloner.block(entry),
            blocks: function.collect(blocks.iter().map(|&block| self.cloner.block(block))),
        };
        let branch = Inst::new(Opcode::Branch, Type::VOID).with_probability(probability);
        function.set_terminator(preheader, branch, &[condition], &[entry, copy.preheader]);
        [Version { preheader: entry, blocks }, copy]
    }
}

/// Folds what constants decide in a region, drops the blocks that are cut off, joins those that follow each other, and
/// removes unused values. The next loop pass then sees a simple loop, with no run of `simplify` in between.
pub fn tidy(function: &mut Function<'_>, blocks: &mut List<'_, Block>) {
    let (header, mut operands) = (blocks[0], function.list());
    blocks.retain(|&block| {
        if block != header && function.predecessors(block).is_empty() {
            function.remove_block(block);
            return false;
        }
        let mut walk = function.walk(block);
        while let Some(value) = walk.next(function) {
            let inst = function.inst(value);
            operands.clear();
            operands.extend_from_slice(function.operands(value));
            if inst.opcode == Opcode::Phi {
                if block != header && operands.iter().all(|&operand| operand == operands[0] && operand != value) {
                    function.replace(value, operands[0]);
                }
            } else if inst.opcode.is_terminator() {
                if let Some(edge) = operands.first().and_then(|&it| fold::successor_taken(function, value, it)) {
                    function.set_jump(block, function.successors(block)[edge]);
                }
            } else if function.is_speculatable(value)
                && let Some(simpler) = fold::value(function, inst, &operands)
            {
                function.replace(value, simpler);
            } else if matches!(inst.opcode, Opcode::Add | Opcode::PtrAdd) {
                join_steps(function, value);
            }
        }
        match *function.predecessors(block) {
            [source] if block != header && function.opcode(function.terminator(source)) == Opcode::Jump => {
                function.merge_into_predecessor(block);
                false
            }
            _ => true,
        }
    });
    remove_unused(function, blocks);
}

/// Makes one addition of two that add constants, so that the copies of a counter's step all start from its phi.
fn join_steps(function: &mut Function<'_>, outer: Value) -> Option<()> {
    let constant_step = |value| {
        let (inst, [base, addend]) = (function.inst(value), function.operand_array(value));
        let scale = if inst.opcode == Opcode::PtrAdd { inst.imm } else { 1 };
        Some((base, Int::of(function, addend)?.checked_mul(Int::new(function.ty(addend), scale), true)?))
    };
    let (inner, second) = constant_step(outer)?;
    if function.opcode(inner) != function.opcode(outer) {
        return None;
    }
    let (base, first) = constant_step(inner)?;
    let sum = first.checked_add(second, true).filter(|_| first.is_negative() == second.is_negative())?;
    let mut inst = function.inst(outer).with_flags(function.flags(outer) & function.flags(inner));
    inst.imm = (inst.opcode == Opcode::PtrAdd).into();
    let sum = sum.intern(function);
    function.rewrite(outer, inst, &[base, sum]);
    Some(())
}

/// Removes the values of a region that nothing needs, cycles aside.
pub fn remove_unused(function: &mut Function<'_>, blocks: &[Block]) {
    for &block in blocks.iter().rev() {
        let mut upcoming = function.previous(function.terminator(block));
        while let Some(value) = upcoming {
            upcoming = function.previous(value);
            if function.use_count(value) == 0 && !function.has_side_effects(value) {
                function.remove(value);
            }
        }
    }
}

/// Computes what a counter is after so many steps, which are an `i64`.
pub fn advance(builder: &mut Builder<'_, '_>, start: Value, steps: Value, step: i64) -> Value {
    let (ty, distance) = (builder.ty(start), builder.binary_int(Opcode::Mul, steps, step));
    if ty.is_ptr() {
        return builder.index(start, distance, 1);
    }
    let distance = builder.cast(Opcode::Trunc, distance, ty);
    builder.binary(Opcode::Add, start, distance)
}
