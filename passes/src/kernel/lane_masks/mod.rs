//! Lowers a structurised kernel from what one work-item does to what a whole wave does.
//!
//! Afterwards every instruction runs in all lanes at once, and the wave takes every branch as one. An `i1` that varies
//! is a *mask*, with a bit for each lane. [`exec`] makes the mask of active lanes a value like any other, and tells
//! the target through [`Activate`](heddle_plugin::kernel::Intrinsic::Activate). Nothing depends on the number of lanes.
//!
//! A wave runs both sides of a divergent branch in turn, and stays in a loop until its last lane leaves. A plain phi
//! would then lose what the first side computed, and a later trip would overwrite what a lane that has left still
//! needs. So a new value is [merged](merge) into the old, in the active lanes only. [`incoming`] says where a phi
//! needs that, and [`loop_finder`] which values do because they are read after a loop. The method is that of LLVM's
//! AMDGPU back end.
//!
//! A GPU's other registers are only written in active lanes, so it needs this for booleans alone. A CPU needs it for
//! every value.

mod exec;
mod incoming;
mod loop_finder;
mod merge;

use heddle_plugin::analysis::{Dominators, PostDominators, Spread, Uniformity};
use heddle_plugin::{Block, Function, Inst, IntPredicate, List, Opcode, Pass, Result, SsaRepair, Type, Use, Value};

use exec::Exec;
use heddle_plugin::toolkit::fold::is_undefined;
use loop_finder::LoopFinder;

pub fn pass() -> Pass {
    Pass::new("lane-masks", run)
        .help("Makes branches those of a whole wave, and merges each lane's values under the mask of active lanes")
        .requires(Dominators::NAME)
        .requires(PostDominators::NAME)
        .requires(Uniformity::NAME)
        .choice_option(
            "merge",
            &["all", "booleans", "others"],
            "The values to merge. The target must keep inactive lanes of the rest unchanged, or the code is wrong",
        )
        .cacheable()
}

/// The analyses of the function as it came. No edge changes here.
#[derive(Clone, Copy)]
struct Facts<'s> {
    dominators: Dominators<'s>,
    post_dominators: PostDominators<'s>,
    uniformity: Uniformity<'s>,
}

struct Lowering<'f, 's> {
    function: &'f mut Function<'s>,
    facts: Facts<'s>,
    exec: Exec<'s>,
    updater: SsaRepair<'s>,
}

/// What a block assigns to a variable at its end.
#[derive(Clone, Copy)]
struct Assignment {
    block: Block,
    value: Value,
    /// No lane can have been assigned before, so there is nothing to keep.
    is_source: bool,
}

fn run(function: &mut Function<'_>) -> Result {
    let (dominators, post_dominators) = (Dominators::of(function), PostDominators::of(function));
    let facts = Facts { dominators, post_dominators, uniformity: Uniformity::of(function) };
    let choice = function.option_text("merge");
    let is_chosen = |ty: Type| !ty.is_void() && choice != if ty == Type::I1 { "others" } else { "booleans" };
    let values = dominators.reverse_postorder().iter().flat_map(|&block| function.instructions(block));
    let values = function.collect(values.filter(|&value| is_chosen(function.ty(value))));
    exec::check_structure(function, facts)?;
    separate_integers(function, facts);

    let mut finder = LoopFinder::new(function, facts);
    let leaving = function.collect(values.iter().filter_map(|&value| finder.find(function, value)));
    let exec = Exec::start(function, facts);
    let mut lowering = Lowering { updater: SsaRepair::new(function), function, facts, exec };
    leaving.iter().for_each(|found| lowering.carry_out_of_loop(found));
    for &phi in &values {
        if lowering.function.opcode(phi) == Opcode::Phi {
            lowering.lower_phi(phi);
        }
    }
    lowering.exec.finish(lowering.function, facts);
    Ok(())
}

/// A mask is not an integer of each lane, so a cast between the two becomes a choice or a comparison.
fn separate_integers(function: &mut Function<'_>, facts: Facts<'_>) {
    for &block in facts.dominators.preorder() {
        let mut walk = function.walk(block);
        while let Some(cast) = walk.next(function) {
            let (inst, &[from]) = (function.inst(cast), function.operands(cast)) else { continue };
            match inst.opcode {
                _ if facts.uniformity.spread(cast) == Spread::UNIFORM => {}
                Opcode::ZExt | Opcode::SExt if function.ty(from) == Type::I1 => {
                    let one = function.int(inst.ty, if inst.opcode == Opcode::ZExt { 1 } else { -1 });
                    let operands = [from, one, function.zero(inst.ty)];
                    function.rewrite(cast, Inst::new(Opcode::Select, inst.ty), &operands);
                }
                Opcode::Trunc if inst.ty == Type::I1 => {
                    let ty = function.ty(from);
                    let operands = [function.before(cast).binary_int(Opcode::And, from, 1), function.zero(ty)];
                    function.rewrite(cast, Inst::icmp(IntPredicate::Ne, ty), &operands);
                }
                _ => {}
            }
        }
    }
}

impl<'s> Lowering<'_, 's> {
    /// Gives the readers after a loop a variable that keeps, for each lane, the value from the trip on which it left.
    fn carry_out_of_loop(&mut self, found: &loop_finder::Found<'s>) {
        let (function, value) = (&*self.function, found.value);
        let readers: List<'s, Use> =
            function.collect(function.uses(value).filter(|&at| found.is_outside(function, at)));
        // A header's phi is assigned on the back edge, which lanes that are about to leave would run as well.
        let is_header =
            function.predecessors(found.home).iter().any(|&it| self.facts.dominators.dominates(found.home, it));
        let is_lowered_whole =
            function.opcode(value) == Opcode::Phi && !is_header && readers.len() == function.use_count(value);
        if is_lowered_whole {
            let assignments = self.incoming_values(value);
            let seeds = found.seeds(self.function, self.facts, assignments.iter().map(|it| it.block));
            self.assign(self.function.ty(value), &seeds, &assignments);
            let merged = self.updater.at_start(self.function, found.home);
            self.function.replace(value, merged);
        } else {
            let seeds = found.seeds(function, self.facts, []);
            self.assign(function.ty(value), &seeds, &[Assignment { block: found.home, value, is_source: false }]);
            let merged = self.updater.at_end(self.function, found.home);
            readers.iter().for_each(|reader| self.function.set_operand(reader.user, reader.index, merged));
        }
    }

    fn lower_phi(&mut self, phi: Value) {
        let home = self.function.block_of(phi).expect("a phi stands in a block");
        let mut assignments = self.incoming_values(phi);
        let Some(seeds) = incoming::analyse(self.function, self.facts, home, &mut assignments) else { return };
        if self.facts.uniformity.spread(phi) != Spread::VARYING {
            // Its lanes agree, so there is nothing to merge; but a later way that brings no value must keep the earlier.
            assignments.iter_mut().for_each(|assignment| assignment.is_source = true);
        }
        self.assign(self.function.ty(phi), &seeds, &assignments);
        let merged = self.updater.at_start(self.function, home);
        if self.function.opcode(merged) == Opcode::Phi && self.function.block_of(merged) == Some(home) {
            self.function.copy_source(merged, phi);
        }
        self.function.replace(phi, merged);
    }

    /// A phi's defined operands. Their order lets each merge see what those before it have become.
    fn incoming_values(&self, phi: Value) -> List<'s, Assignment> {
        let function = &*self.function;
        let incoming = function.operands(phi).iter().enumerate().map(|(index, &value)| Assignment {
            block: function.block_of_use(Use { user: phi, index }),
            value,
            is_source: false,
        });
        let mut assignments = function.collect(incoming.filter(|it| !is_undefined(function, it.value)));
        assignments.sort_unstable_by_key(|it| self.facts.dominators.node(it.block).preorder);
        assignments
    }

    /// Has the updater serve a variable that holds nothing at the end of the `seeds`.
    fn assign(&mut self, ty: Type, seeds: &[Block], assignments: &[Assignment]) {
        let function = &mut *self.function;
        // One poison bit would spoil a whole mask.
        let nothing = if ty == Type::I1 { function.bool(false) } else { function.poison(ty) };
        self.updater.start(nothing);
        // A merge in a loop reads its own result, so each has a stand-in until all are known to the updater.
        let mut stand_ins = function.list();
        for &Assignment { block, value, is_source } in assignments {
            let defined = if is_source { value } else { function.at_end(block).unary(Opcode::Freeze, value) };
            stand_ins.extend((!is_source).then_some((block, defined)));
            self.updater.define(block, defined);
        }
        seeds.iter().for_each(|&seed| self.updater.reset(seed));
        for (block, stand_in) in stand_ins {
            let (old, new) = (self.updater.at_start(function, block), function.operand(stand_in, 0));
            let merged = merge::merge(&mut function.before(stand_in), &self.exec, block, old, new);
            function.replace(stand_in, merged);
            self.updater.define(block, merged);
        }
    }
}
