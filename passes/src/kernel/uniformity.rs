//! Finds how each value differs between the lanes of a wave, and which branches may part them.
//!
//! Everything starts out unknown, and only ever moves toward varying. A value varies for one of three reasons:
//!
//! - *Data.* It comes from a work-item's id, private memory or an atomic operation. Arithmetic that keeps a constant
//!   step from lane to lane is followed, so that a target can tell consecutive addresses.
//! - *Joins.* It is a phi that lanes reach by different ways from a divergent branch, with different values. Each way
//!   out of the branch gets a label, which flows on in topological order; a block where two labels meet is a join.
//! - *Time.* It reads a value from a loop that lanes leave on different trips.
//!
//! The lanes of a wave are taken to be neighbours in dimension 0.

use heddle_plugin::analysis::{LoopId, Loops, PostDominators, Spread, Uniformity};
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{Block, BlockMap, Effects, Flags, Function, Opcode, Pass, Result, Type, Value, ValueMap};

use super::require_reducible;
use heddle_plugin::toolkit::fold::is_undefined;

pub fn pass() -> Pass {
    Pass::analysis(Uniformity::NAME, run)
        .help("Finds the values and branches of a kernel that differ between the lanes of a wave")
        .requires(Loops::NAME)
        .requires(PostDominators::NAME)
        .provides(&Uniformity::SPREADS)
        .provides(&Uniformity::BRANCHES)
        .printer(print)
        .cacheable()
}

/// Lanes that have the same label have come the same way since a divergent branch.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Label {
    Edge { from: Block, to: Block },
    Join(Block),
}

struct Solver<'f, 's> {
    function: &'f Function<'s>,
    loops: Loops<'s>,
    post_dominators: PostDominators<'s>,
    /// `None` until there is evidence.
    spreads: ValueMap<'s, Option<Spread>>,
    diverges: BlockMap<'s, bool>,
    /// By loop: whether lanes may leave it on different trips.
    is_left_unevenly: &'s mut [bool],
    /// The label of each block, with the branch that it is for.
    labels: BlockMap<'s, Option<(Block, Label)>>,
}

fn run(function: &mut Function<'_>) -> Result {
    let loops = Loops::of(function);
    require_reducible(function, loops)?;
    let mut solver = Solver {
        function,
        loops,
        post_dominators: PostDominators::of(function),
        spreads: function.value_map(None),
        diverges: function.block_map(false),
        is_left_unevenly: function.scratch().alloc_slice_fill_copy(loops.ids().len() + 1, false),
        labels: function.block_map(None),
    };
    while solver.sweep() {}
    let Solver { spreads, diverges, .. } = solver;
    let spreads = (0..function.value_limit()).map(|index| spreads[Value::new(index)].unwrap_or(Spread::UNIFORM));
    let branches = (0..function.block_limit()).map(|index| u8::from(diverges[Block::new(index)]));
    function.set_component(&Uniformity::SPREADS, function.scratch().alloc_slice_fill_iter(spreads));
    function.set_component(&Uniformity::BRANCHES, function.scratch().alloc_slice_fill_iter(branches));
    Ok(())
}

fn print(function: &mut Function<'_>) {
    let uniformity = Uniformity::of(function);
    for block in function.collect(function.blocks()) {
        for value in function.collect(function.instructions(block).filter(|&value| !function.ty(value).is_void())) {
            let spread = uniformity.spread(value);
            let text = match spread.stride() {
                None => "varying".to_owned(),
                Some(stride) if spread.may_wrap() => format!("stride {stride} unless it wraps"),
                Some(0) => "uniform".to_owned(),
                Some(stride) => format!("stride {stride}"),
            };
            function.annotate_value(value, &text);
        }
        if uniformity.diverges(block) {
            function.annotate_value(function.terminator(block), "divergent");
        }
    }
}

fn meet(first: Spread, second: Spread) -> Spread {
    match first.stride() {
        Some(stride) if second.stride() == Some(stride) => {
            Spread::strided(stride, first.may_wrap() || second.may_wrap())
        }
        _ => Spread::VARYING,
    }
}

/// Values.
impl Solver<'_, '_> {
    /// Visits every instruction, and returns whether anything has changed.
    fn sweep(&mut self) -> bool {
        let (function, mut has_changed) = (self.function, false);
        for &block in self.loops.blocks(LoopId::ROOT) {
            for value in function.instructions(block).filter(|&value| !function.ty(value).is_void()) {
                let found = self.evaluate(value, block);
                let spread = Some(self.spreads[value].map_or(found, |known| meet(known, found)));
                has_changed |= std::mem::replace(&mut self.spreads[value], spread) != spread;
            }
            let decides = function.operands(function.terminator(block)).first();
            let varies = decides.is_some_and(|&condition| self.seen_from(block, condition) != Spread::UNIFORM);
            if varies && function.successors(block).len() > 1 && !self.diverges[block] {
                (self.diverges[block], has_changed) = (true, true);
                self.part_at(block);
            }
        }
        has_changed
    }

    /// The spread of a value where a block reads it.
    fn seen_from(&self, reader: Block, value: Value) -> Spread {
        let Some(home) = self.function.block_of(value) else { return Spread::UNIFORM };
        if self.loops_left(home, reader).any(|id| self.is_left_unevenly[id.index()]) {
            return Spread::VARYING;
        }
        self.spreads[value].unwrap_or(Spread::UNIFORM)
    }

    /// The loops that hold `from` but not `to`.
    fn loops_left(&self, from: Block, to: Block) -> impl Iterator<Item = LoopId> {
        let around = std::iter::successors(Some(self.loops.innermost(from)), |&id| Some(self.loops.get(id).parent));
        around.take_while(move |&id| !self.loops.contains(id, to))
    }

    fn evaluate(&self, value: Value, block: Block) -> Spread {
        let function = self.function;
        let operands = function.operands(value);
        match (function.opcode(value), Intrinsic::of(function, value)) {
            (Opcode::Phi, _) => self.evaluate_phi(operands, block),
            (Opcode::Alloca, _) | (_, Some(Intrinsic::Launched)) => Spread::VARYING,
            (_, Some(Intrinsic::LocalId | Intrinsic::GlobalId)) => match operands[1..] {
                [dimension] if let Some(number) = function.const_bits(dimension) => {
                    Spread::strided((number == 0).into(), false)
                }
                _ => Spread::VARYING,
            },
            (_, Some(_)) => Spread::UNIFORM,
            (opcode, None) if opcode != Opcode::Load && function.effects(value).contains(Effects::WRITES) => {
                Spread::VARYING
            }
            _ if operands.iter().all(|&operand| self.seen_from(block, operand) == Spread::UNIFORM) => Spread::UNIFORM,
            _ => self.follow_stride(value, block).unwrap_or(Spread::VARYING),
        }
    }

    fn evaluate_phi(&self, operands: &[Value], block: Block) -> Spread {
        let function = self.function;
        let is_known = |&&operand: &&Value| {
            !is_undefined(function, operand)
                && (function.block_of(operand).is_none() || self.spreads[operand].is_some())
        };
        let spreads = operands.iter().filter(is_known).map(|&operand| self.seen_from(block, operand));
        // A target tests for wrapping where it uses the stride, and cannot follow the extensions through a phi.
        Some(spreads.reduce(meet).unwrap_or(Spread::UNIFORM)).filter(|it| !it.may_wrap()).unwrap_or(Spread::VARYING)
    }

    fn follow_stride(&self, value: Value, block: Block) -> Option<Spread> {
        let (function, inst) = (self.function, self.function.inst(value));
        let operand = |index| self.seen_from(block, function.operand(value, index));
        let constant = || function.const_signed(function.operand(value, 1));
        let is_extension = matches!(inst.opcode, Opcode::SExt | Opcode::ZExt);
        let factors: &[i64] = match inst.opcode {
            _ if !(inst.ty.is_int() || inst.ty.is_ptr()) || inst.ty == Type::I1 || inst.ty.bits() > 64 => return None,
            Opcode::Add => &[1, 1],
            Opcode::Or if inst.flags.contains(Flags::DISJOINT) => &[1, 1],
            Opcode::Sub => &[1, -1],
            Opcode::PtrAdd => &[1, inst.imm as i64],
            Opcode::Mul => &[constant()?],
            Opcode::Shl => &[1i64.checked_shl(constant()?.try_into().ok()?)?],
            Opcode::IntToPtr if function.ty(function.operand(value, 0)) != Type::I64 => return None,
            Opcode::Trunc | Opcode::PtrToInt | Opcode::IntToPtr | Opcode::AddrSpaceCast | Opcode::Freeze => &[1],
            _ if is_extension => &[1],
            _ => return None,
        };
        let (mut stride, mut may_wrap) = (0i64, is_extension);
        for (index, &factor) in factors.iter().enumerate() {
            stride = stride.wrapping_add(operand(index).stride()?.wrapping_mul(factor));
            may_wrap |= operand(index).may_wrap();
        }
        Some(Spread::strided(inst.ty.sign_extend(stride as u64), may_wrap))
    }
}

/// Divergent branches.
impl Solver<'_, '_> {
    /// Follows the ways out of a divergent branch until they have all met again.
    fn part_at(&mut self, branch: Block) {
        let order = self.loops.blocks(LoopId::ROOT);
        let end = self.post_dominators.parent(branch);
        let start = order.iter().position(|&block| block == branch).expect("a reachable block");
        let mut around = self.loops.innermost(branch);
        for &block in &order[start + 1..] {
            while !self.loops.contains(around, block) {
                around = self.finish_loop(branch, around);
            }
            let label = self.join(branch, block, &|_| true);
            if Some(block) == end {
                break;
            }
            self.labels[block] = label.map(|label| (branch, label));
        }
        while around != LoopId::ROOT {
            around = self.finish_loop(branch, around);
        }
    }

    /// Deals with the edges that close and leave a loop round the branch, and returns the next such loop.
    fn finish_loop(&mut self, branch: Block, id: LoopId) -> LoopId {
        let (function, loops) = (self.function, self.loops);
        self.join(branch, loops.get(id).header, &|from| loops.contains(id, from));
        let leaves = |&block: &Block| function.successors(block).iter().any(|&to| !loops.contains(id, to));
        let exiting = loops.blocks(id).iter().copied().filter(leaves);
        if exiting.clone().any(|block| block == branch || self.label_of(branch, block).is_some()) {
            self.is_left_unevenly[id.index()] = true;
            // Lanes that stay may take any exit on a later trip.
            exiting.for_each(|block| self.labels[block] = Some((branch, Label::Join(block))));
        }
        loops.get(id).parent
    }

    fn label_of(&self, branch: Block, block: Block) -> Option<Label> {
        self.labels[block].filter(|&(owner, _)| owner == branch).map(|(_, label)| label)
    }

    /// The label with which lanes enter a block from the chosen predecessors. Marks the phis that then vary.
    fn join(&mut self, branch: Block, block: Block, is_chosen: &dyn Fn(Block) -> bool) -> Option<Label> {
        let function = self.function;
        let mut edges = function.list();
        for (index, &from) in function.predecessors(block).iter().enumerate().filter(|&(_, &from)| is_chosen(from)) {
            let leaves_unevenly = self
                .loops_left(from, block)
                .any(|id| self.is_left_unevenly[id.index()] && self.loops.contains(id, branch));
            let label = self.label_of(branch, from);
            let starts_a_way = from == branch || label.is_some() && leaves_unevenly;
            edges
                .extend(if starts_a_way { Some(Label::Edge { from, to: block }) } else { label }.map(|it| (index, it)));
        }
        let &(_, first) = edges.first()?;
        if edges.iter().all(|&(_, label)| label == first) {
            return Some(first);
        }
        for phi in function.phis(block) {
            let incoming = edges.iter().map(|&(index, label)| (function.operand(phi, index), label));
            let mut defined = incoming.filter(|&(operand, _)| !is_undefined(function, operand));
            if let Some((operand, label)) = defined.next()
                && defined.clone().any(|other| other.0 != operand)
                && defined.any(|other| other.1 != label)
            {
                self.spreads[phi] = Some(Spread::VARYING);
            }
        }
        Some(Label::Join(block))
    }
}
