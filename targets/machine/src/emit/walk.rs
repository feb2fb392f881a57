//! The walk over the nodes of the layout: edges, jumps, and tail duplication.
//!
//! After allocation a block's code is the same wherever it stands. So in place of a jump to a short block, the block
//! can simply be written again: that gives each handler of an interpreter its own dispatch, and rotates loops.

use heddle_plugin::{Block, Function, LocationId, Opcode, Value};

use super::records::CallSite;
use super::{Allocated, Encoder, Labels, Plan, Records};
use crate::attributes::CodeOptions;
use crate::buffer::Label;
use crate::layout::Node;
use crate::program::{Arg, Control, Goal};
use crate::shrink_wrap::Crossing;
use crate::variables::Event;
use crate::{Isa, Layout, ShrinkWrap, refill};

/// The most instructions in a block that is written again: one that ends in a computed jump, one that returns (its
/// epilogue included), and one that tests whether to go round a loop.
const MAX_DISPATCH_WEIGHT: usize = 16;
const MAX_RETURN_WEIGHT: usize = 3;
const MAX_TEST_WEIGHT: usize = 5;
/// A loop that runs so often for each call of its function starts on a boundary.
const ALIGNED_FREQUENCY: f32 = 4.0;

struct Walk<'w, 'a, I: Isa, E> {
    function: &'w Function<'w>,
    input: Allocated<'a, I>,
    options: &'a CodeOptions,
    labels: &'a Labels,
    wrap: &'a ShrinkWrap,
    layout: &'a Layout,
    records: &'w mut Records,
    encoder: E,
    /// Where a failed check of the canary goes.
    smashed_stack: Label,
    /// The node that will follow the current one.
    next: Option<Node>,
    block: u32,
    /// Whether the block is being written in place of a jump to it.
    is_copy: bool,
    has_locations: bool,
    location: LocationId,
}

/// Gives the encoder every instruction of the function, and then returns it.
pub fn walk<'a, I: Isa, E: Encoder<'a, I>>(
    function: &Function<'_>,
    plan: &Plan<'a, I>,
    records: &mut Records,
    mut encoder: E,
) -> E {
    let &Plan { input, options, labels, wrap, layout } = plan;
    records.lines.clear();
    records.trace.clear();
    records.call_sites.clear();
    encoder.start(layout.node_count());
    let smashed_stack = encoder.buffer().new_label();
    let mut walk = Walk {
        function,
        input,
        options,
        labels,
        wrap,
        layout,
        records,
        encoder,
        smashed_stack,
        next: None,
        block: 0,
        is_copy: false,
        has_locations: function.has_locations(),
        location: LocationId::NONE,
    };
    walk.find_branch_targets();
    for (index, &node) in layout.order.iter().enumerate() {
        walk.next = layout.order.get(index + 1).copied();
        walk.node(node, index.checked_sub(1).map(|before| layout.order[before]));
    }
    let mut encoder = walk.encoder;
    if let Some(handler) = input.program.on_smashed_stack {
        encoder.buffer().bind(smashed_stack);
        encoder.assume_frame(true);
        encoder.call(handler);
    }
    encoder
}

impl<'a, I: Isa, E: Encoder<'a, I>> Walk<'_, 'a, I, E> {
    fn find_branch_targets(&mut self) {
        let (targets, Allocated { flow, program, .. }) = (&mut self.records.branch_targets, self.input);
        if !self.options.tracks_branches {
            return targets.clear();
        }
        refill(targets, self.layout.node_count(), false);
        targets[0] = self.options.is_branch_target;
        self.labels.0.iter().for_each(|&(_, Label(node))| targets[node as usize] = true);
        for &edge in program.table_edges.iter().filter(|_| E::TRACKS_TABLES) {
            targets[self.layout.target(edge).0 as usize] = true;
        }
        for (edge, index) in flow.edges.iter().zip(0..) {
            if program.actions[edge.to as usize].is_some() {
                targets[self.layout.target(index).0 as usize] = true;
            }
        }
    }

    fn node(&mut self, node: Node, previous: Option<Node>) {
        let (flow, edge) = (self.input.flow, self.layout.edge_of(node));
        if self.options.optimize && !self.options.is_small && self.starts_hot_loop(node, previous) {
            self.encoder.buffer().align(E::CODE_ALIGN, E::CODE_ALIGN - 1);
        }
        self.encoder.buffer().bind(Label(node.0));
        self.trace(edge.map_or(Event::Block(node.0), Event::Edge));
        if self.records.branch_targets.get(node.0 as usize) == Some(&true) {
            self.encoder.mark_branch_target();
        }
        if let Some(edge) = edge {
            return self.edge(edge);
        }
        // The flags survive only into a block that nothing but the end of the one before it leads to.
        let carries_on = |&edge: &u32| {
            let from = flow.edges[edge as usize].from;
            let is_plain_branch = self.input.last_steps(from).len() == 2
                && matches!(self.input.ending(from), Some(Control::Branch { .. }));
            previous == Some(Node(from)) && self.layout.target(edge) == node && is_plain_branch && !self.is_copied(from)
        };
        if !matches!(flow.incoming(node.0), [only] if self.encoder.knows_flags() && carries_on(only)) {
            self.encoder.forget_flags();
        }
        if node.0 == 0 && self.options.has_hooks {
            self.encoder.enter();
        }
        if node.0 == 0 && !self.wrap.is_frameless(0) {
            self.encoder.prologue();
        }
        self.encoder.assume_frame(!self.wrap.is_frameless(node.0));
        self.instructions(node.0);
    }

    #[inline]
    fn trace(&mut self, event: Event) {
        if self.has_locations {
            self.records.trace.push((self.encoder.buffer().mark(), event));
        }
    }

    /// Whether the node opens a hot innermost loop, as its header or as the moves that lead back there.
    fn starts_hot_loop(&self, node: Node, previous: Option<Node>) -> bool {
        let flow = self.input.flow;
        let closes = |node: Node| {
            self.layout.edge_of(node).map(|edge| flow.edges[edge as usize]).filter(|edge| edge.to <= edge.from)
        };
        let header = match closes(node) {
            Some(edge) if self.next == Some(Node(edge.to)) => edge.to,
            _ if self.layout.edge_of(node).is_some()
                || previous.and_then(closes).is_some_and(|edge| edge.to == node.0) =>
            {
                return false;
            }
            _ => node.0,
        };
        flow.is_loop_header(header)
            && flow.frequency(header) >= ALIGNED_FREQUENCY
            && flow.region_of(header).is_innermost
    }

    fn edge(&mut self, mut edge: u32) {
        let Allocated { flow, program, allocation, .. } = self.input;
        let (from, to) = (flow.edges[edge as usize].from, flow.edges[edge as usize].to);
        self.encoder.forget_flags();
        self.encoder.assume_frame(!self.wrap.is_frameless(from));
        if let Some(object) = program.exception_for(to) {
            self.encoder.save_exception(object);
        }
        let crossing = self.wrap.crossing(edge);
        if crossing == Crossing::Enters {
            self.encoder.prologue();
        }
        self.encoder.moves(allocation.moves_on(edge));
        if crossing != Crossing::Returns {
            self.trace(Event::Block(to));
            return self.go_to(self.layout.start_of(to));
        }
        loop {
            let block = flow.edges[edge as usize].to;
            let Some(onward) = flow.blocks[block as usize].edges.range().next() else { return self.block(block) };
            // With one successor, the last instruction is only a jump to it.
            let insts = self.input.code.bodies[block as usize].insts;
            self.trace(Event::Block(block));
            insts.range().take(insts.len() - 1).for_each(|index| self.instruction(index));
            self.trace(Event::Moves(insts.end - 1));
            self.encoder.moves(allocation.moves_before(insts.end as usize - 1));
            edge = onward as u32;
            self.trace(Event::Edge(edge));
            self.encoder.moves(allocation.moves_on(edge));
            self.encoder.forget_flags();
        }
    }

    /// Writes a block where its own node is not.
    fn block(&mut self, block: u32) {
        self.trace(Event::Block(block));
        self.instructions(block);
    }

    fn instructions(&mut self, block: u32) {
        self.block = block;
        self.input.code.bodies[block as usize].insts.range().for_each(|index| self.instruction(index));
    }

    #[inline]
    fn instruction(&mut self, index: usize) {
        let Allocated { code, program, allocation, .. } = self.input;
        let inst = &code.insts[index];
        let sequence = program.sequences[inst.payload as usize];
        if self.has_locations {
            self.locate(index, sequence.root);
        }
        self.encoder.moves(allocation.moves_before(index));
        self.trace(Event::Instruction(index as u32));
        self.encoder.start_instruction(index, code.operands_of(inst));
        self.records.locals.clear();
        let steps = &program.steps[sequence.steps.range()];
        for (position, step) in steps.iter().enumerate() {
            let is_final = position + 1 == steps.len();
            match I::as_control(step) {
                Some(&control) => self.control(control, is_final),
                None => self.encoder.step(step, is_final),
            }
        }
    }

    /// Notes where an instruction comes from, before its moves.
    fn locate(&mut self, index: usize, root: Value) {
        if !self.input.allocation.moves_before(index).is_empty() {
            self.trace(Event::Moves(index as u32));
        }
        // A slot's location is that of a declaration, not of code.
        let location = self.function.location_of(root);
        if location != self.location && location != LocationId::NONE && self.function.opcode(root) != Opcode::Alloca {
            self.location = location;
            self.records.lines.push((self.encoder.buffer().mark(), location));
        }
    }

    /// Ends the current node by continuing at another.
    fn go_to(&mut self, node: Node) {
        if self.next == Some(node) {
            return;
        }
        if !self.labels.0.is_empty() && self.leads_to_dispatch(node) {
            self.encoder.forget_flags();
            match self.layout.edge_of(node) {
                Some(edge) => {
                    self.trace(Event::Edge(edge));
                    self.edge(edge);
                }
                None => self.block(node.0),
            }
            return self.encoder.forget_flags();
        }
        if self.is_copy || self.layout.edge_of(node).is_some() || !self.is_copied(node.0) {
            return self.encoder.jump(Label(node.0));
        }
        self.is_copy = true;
        self.encoder.forget_flags();
        self.block(node.0);
        self.is_copy = false;
        self.encoder.forget_flags();
    }

    /// Whether a few instructions without a branch lead from the node to a computed jump, which had best not be shared.
    fn leads_to_dispatch(&self, mut node: Node) -> bool {
        let (Allocated { flow, allocation, program, .. }, mut weight) = (self.input, 0);
        while weight <= MAX_DISPATCH_WEIGHT && self.options.optimize && !program.needs.unique_calls {
            node = match (self.layout.edge_of(node), node.0) {
                (Some(edge), _) if self.wrap.crossing(edge) == Crossing::Nothing => {
                    weight += allocation.moves_on(edge).len().max(1);
                    self.layout.start_of(flow.edges[edge as usize].to)
                }
                (Some(_), _) => break,
                (None, block) => {
                    weight += self.input.weight(block, MAX_DISPATCH_WEIGHT);
                    match self.input.ending(block) {
                        Some(Control::IndirectJump { spare: Arg::NONE, .. }) => return weight <= MAX_DISPATCH_WEIGHT,
                        Some(&Control::Jump(Goal::Edge(edge))) if self.input.last_steps(block).len() == 1 => {
                            self.layout.target(edge)
                        }
                        _ => break,
                    }
                }
            };
        }
        false
    }

    /// Whether a jump to the block is replaced by the block itself.
    fn is_copied(&self, block: u32) -> bool {
        let flow = self.input.flow;
        let limit = match self.input.ending(block) {
            _ if !self.options.optimize || self.options.is_small || self.input.program.needs.unique_calls => {
                return false;
            }
            Some(Control::IndirectJump { spare: Arg::NONE, .. }) => MAX_DISPATCH_WEIGHT,
            Some(Control::Return) => {
                MAX_RETURN_WEIGHT.saturating_sub(self.encoder.exit_weight(!self.wrap.is_frameless(block)))
            }
            Some(Control::Branch { .. })
                if flow.is_loop_header(block) && flow.frequency(block) >= ALIGNED_FREQUENCY =>
            {
                MAX_TEST_WEIGHT
            }
            _ => return false,
        };
        self.input.weighs_at_most(block, limit)
    }

    #[inline]
    fn label(&mut self, goal: Goal) -> Label {
        match goal {
            Goal::Edge(edge) => Label(self.layout.target(edge).0),
            Goal::SmashedStack => self.smashed_stack,
            Goal::Local(local) => {
                while self.records.locals.len() <= local as usize {
                    self.records.locals.push(self.encoder.buffer().new_label());
                }
                self.records.locals[local as usize]
            }
        }
    }

    fn branch(&mut self, cond: I::Cond, if_true: u32, if_false: u32, is_final: bool) {
        let (on_true, on_false) = (self.layout.target(if_true), self.layout.target(if_false));
        let frequency = |edge: u32| self.input.flow.edges[edge as usize].frequency;
        let jumps_if_true = match self.next.filter(|_| is_final) {
            Some(next) if next == on_true || next == on_false => next == on_false,
            _ => frequency(if_true) >= frequency(if_false),
        };
        let (cond, taken, other) =
            if jumps_if_true { (cond, on_true, on_false) } else { (I::inverse(cond), on_false, on_true) };
        self.encoder.jump_if(cond, Label(taken.0));
        if is_final { self.go_to(other) } else { self.encoder.jump(Label(other.0)) }
    }

    #[inline]
    fn control(&mut self, control: Control<I::Cond>, is_final: bool) {
        match control {
            Control::Jump(Goal::Edge(edge)) if is_final => self.go_to(self.layout.target(edge)),
            Control::Jump(goal) => {
                let label = self.label(goal);
                self.encoder.jump(label);
            }
            Control::JumpIf(cond, goal) => {
                let label = self.label(goal);
                self.encoder.jump_if(cond, label);
            }
            Control::Branch { cond, if_true, if_false } => self.branch(cond, if_true, if_false, is_final),
            Control::Bind(local) => {
                let label = self.label(Goal::Local(local));
                self.encoder.buffer().bind(label);
                self.encoder.forget_flags();
            }
            Control::IndirectJump { address, spare } => self.indirect_jump(address, spare),
            Control::Call { callee, unwind } => {
                let start = self.encoder.buffer().mark();
                self.encoder.call(callee);
                self.trace(Event::Called { is_tail: false });
                if unwind.is_some() || self.function.personality().is_some() {
                    self.records.call_sites.push(CallSite { start, end: self.encoder.buffer().mark(), edge: unwind });
                }
            }
            Control::TailCall(callee) => {
                self.encoder.leave(Some(callee));
                self.trace(Event::Called { is_tail: true });
            }
            Control::Return => self.encoder.leave(None),
        }
    }

    /// A block's address is the start of one edge into it. Other jumps test for it, and take their own edges.
    fn indirect_jump(&mut self, address: Arg, spare: Arg) {
        let flow = self.input.flow;
        for edge in flow.blocks[self.block as usize].edges.range().filter(|_| spare != Arg::NONE) {
            let own = Label(self.layout.target(edge as u32).0);
            let label = self.function.label(Block::from_raw(flow.blocks[flow.edges[edge].to as usize].source));
            let public = label.map_or(own, |label| self.labels.address_of(label));
            if public != own {
                let cond = self.encoder.test_address(address, public, spare);
                self.encoder.jump_if(cond, own);
            }
        }
        self.encoder.jump_indirect(address);
        self.encoder.forget_flags();
    }
}
