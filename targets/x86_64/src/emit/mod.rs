//! Emission: the allocated blocks, in the order of their layout, become bytes and the records that go with them.
//!
//! After allocation a block's code is the same wherever it stands. So in place of a jump to a short block, the block
//! can simply be written again: that gives each handler of an interpreter its own dispatch, and rotates loops.

mod allocated;
mod flags;
mod frame;
mod operands;
mod steps;
mod zeroing;

pub use allocated::{Allocated, Wrapped};
use heddle_machine::attributes::CodeOptions;
use heddle_machine::buffer::{Label, Mark};
use heddle_machine::code::Operand;
use heddle_machine::exceptions::ExceptionTable;
use heddle_machine::layout::Node;
use heddle_machine::wrap::Crossing;
use heddle_machine::{Layout, Wrap, refill};
use heddle_plugin::code::{LabelOffset, Line, PartKind, Reloc, RelocKind, Unwind, UnwindOp, VariableSlot};
use heddle_plugin::{Block, Function, LocationId, MachineCode, Symbol};
pub use zeroing::Cleared;

use self::flags::Flags;
use self::frame::Described;
use crate::encode::{Assembler, ENDBR64, Loc, Size};
use crate::frame::Shape;
use crate::registers::{RAX, RDX, dwarf_number};
use crate::steps::{Address, Arg, Base, Step};

/// The most instructions in a block that is written again: one that ends in a computed jump, one that returns (its
/// epilogue included), and one that tests whether to go round a loop.
const MAX_DISPATCH_WEIGHT: usize = 16;
const MAX_RETURN_WEIGHT: usize = 3;
const MAX_TEST_WEIGHT: usize = 5;
/// A loop that runs so often for each call of its function starts on a boundary.
const ALIGNED_FREQUENCY: f32 = 4.0;
const CODE_ALIGN: u8 = 16;

struct CallSite {
    start: Mark,
    end: Mark,
    edge: u32,
}

/// The code so far, and records whose offsets are not yet known.
#[derive(Default)]
pub struct Output {
    assembler: Assembler,
    unwind: Vec<(Mark, UnwindOp, u16, i32)>,
    lines: Vec<(Mark, LocationId)>,
    call_sites: Vec<CallSite>,
    /// The blocks whose address is taken, in order of their labels.
    labels: Vec<(u32, Label)>,
    /// The labels within the current sequence.
    locals: Vec<Label>,
    /// By node: whether an indirect jump or call may land there. Empty unless the processor checks that.
    branch_targets: Vec<bool>,
}

/// What has been decided about a function.
pub struct Plan<'a> {
    pub input: Allocated<'a>,
    pub shape: Shape,
    pub wrap: &'a Wrap,
    pub layout: &'a Layout,
    pub options: &'a CodeOptions,
    pub cleared: Option<Cleared>,
}

struct Emitter<'a> {
    function: &'a Function<'a>,
    input: Allocated<'a>,
    shape: Shape,
    wrap: &'a Wrap,
    layout: &'a Layout,
    options: &'a CodeOptions,
    cleared: Option<Cleared>,
    /// Where a failed check of the canary goes.
    smashed_stack: Label,
    out: &'a mut Output,
    /// The node that will follow the current one.
    next: Option<Node>,
    block: u32,
    /// Whether the block is being written in place of a jump to it.
    is_copy: bool,
    operands: &'a [Operand],
    location: LocationId,
    flags: Flags,
    is_framed: bool,
    described: Described,
}

impl Output {
    /// Encodes a function, all but its exception table, into the empty `result`.
    pub fn emit(&mut self, function: &Function<'_>, plan: Plan<'_>, result: &mut MachineCode) {
        let Plan { input, shape, wrap, layout, options, cleared } = plan;
        self.assembler.start(layout.node_count());
        self.assembler.has_avx = input.program.needs.avx;
        self.unwind.clear();
        self.lines.clear();
        self.call_sites.clear();
        let smashed_stack = self.assembler.buffer.new_label();
        let mut emitter = Emitter {
            function,
            input,
            shape,
            wrap,
            layout,
            options,
            cleared,
            smashed_stack,
            out: self,
            next: None,
            block: 0,
            is_copy: false,
            operands: &[],
            location: LocationId::NONE,
            flags: Flags::Unknown,
            is_framed: false,
            described: Described::Bare,
        };
        emitter.find_labels();
        emitter.find_branch_targets();
        for (index, &node) in layout.order.iter().enumerate() {
            emitter.next = layout.order.get(index + 1).copied();
            emitter.node(node, index.checked_sub(1).map(|before| layout.order[before]));
        }
        if let Some(handler) = input.program.on_smashed_stack {
            emitter.out.assembler.buffer.bind(smashed_stack);
            emitter.assume_frame(true);
            emitter.transfer(handler, false);
        }
        self.assembler.finish(&mut result.code);
        result.code.align = CODE_ALIGN.into();
        self.write_records(input, layout, result);
        result.variables.extend(input.program.variables.iter().map(|&(location, object)| {
            let (base, start) = shape.objects;
            VariableSlot {
                location,
                offset: start + input.program.frame.offset(object) as i32,
                register: dwarf_number(base),
            }
        }));
    }

    fn write_records(&self, Allocated { program, .. }: Allocated<'_>, layout: &Layout, result: &mut MachineCode) {
        let buffer = &self.assembler.buffer;
        let unwind = |&(mark, op, register, value)| Unwind { offset: buffer.offset(mark), value, register, op };
        result.unwind.extend(self.unwind.iter().map(unwind));
        result.lines.extend(self.lines.iter().map(|&(mark, location)| Line { offset: buffer.offset(mark), location }));
        result
            .labels
            .extend(self.labels.iter().map(|&(label, at)| LabelOffset { label, offset: buffer.label_offset(at) }));
        result.labels.sort_unstable_by_key(|entry| (entry.offset, entry.label));
        result.read_only.bytes.extend_from_slice(&program.pool);
        result.read_only.align = program.pool_align;
        for table in &program.tables {
            for (entry, &edge) in (0..).step_by(4).zip(&program.table_edges[table.edges.range()]) {
                let addend = (buffer.label_offset(Label(layout.target(edge).0)) + entry) as i32;
                let (symbol, kind) = (Symbol::NONE, RelocKind::Relative32);
                result.read_only.relocs.push(Reloc {
                    offset: table.offset + entry,
                    symbol,
                    addend,
                    kind,
                    part: PartKind::Code,
                });
            }
        }
    }

    /// Completes and writes the table, after [`Self::emit`].
    pub fn write_exception_table(
        &self,
        input: Allocated<'_>,
        layout: &Layout,
        table: &mut ExceptionTable,
        result: &mut MachineCode,
    ) {
        let buffer = &self.assembler.buffer;
        for &CallSite { start, end, edge } in &self.call_sites {
            let action = input.program.actions[input.flow.edges[edge as usize].to as usize].unwrap_or_default();
            let pad = buffer.label_offset(Label(layout.target(edge).0));
            table.add_call_site(buffer.offset(start), buffer.offset(end), pad, action);
        }
        table.write(result.code.bytes.len() as u32, &mut result.exception_table);
    }
}

impl Emitter<'_> {
    fn label_of(&self, block: u32) -> Option<u32> {
        self.function.label(Block::from_raw(self.input.flow.blocks[block as usize].source))
    }

    /// A block's address is the start of the first computed jump's edge to it.
    fn find_labels(&mut self) {
        let flow = self.input.flow;
        self.out.labels.clear();
        for block in 0..flow.blocks.len() as u32 {
            let Some(label) = self.label_of(block) else { continue };
            let is_computed = |&&edge: &&u32| {
                matches!(self.input.ending(flow.edges[edge as usize].from), [Step::IndirectJump { .. }])
            };
            let edge = flow.incoming(block).iter().find(is_computed);
            let node = edge.map_or(self.layout.start_of(block), |&edge| self.layout.target(edge));
            self.out.labels.push((label, Label(node.0)));
        }
        self.out.labels.sort_unstable_by_key(|entry| entry.0);
    }

    fn find_branch_targets(&mut self) {
        let (targets, Allocated { flow, program, .. }) = (&mut self.out.branch_targets, self.input);
        if !self.options.tracks_branches {
            return targets.clear();
        }
        refill(targets, self.layout.node_count(), false);
        targets[0] = self.options.is_branch_target;
        self.out.labels.iter().for_each(|&(_, Label(node))| targets[node as usize] = true);
        for (edge, index) in flow.edges.iter().zip(0..) {
            if program.actions[edge.to as usize].is_some() {
                targets[self.layout.target(index).0 as usize] = true;
            }
        }
    }

    fn node(&mut self, node: Node, previous: Option<Node>) {
        let (flow, edge) = (self.input.flow, self.layout.edge_of(node));
        if self.options.optimize && self.starts_hot_loop(node, previous) {
            self.out.assembler.buffer.align(CODE_ALIGN, CODE_ALIGN - 1);
        }
        self.out.assembler.buffer.bind(Label(node.0));
        if self.out.branch_targets.get(node.0 as usize) == Some(&true) {
            self.out.assembler.bytes(ENDBR64);
        }
        if let Some(edge) = edge {
            return self.edge(edge);
        }
        // The flags survive only into a block that nothing but the end of the one before it leads to.
        let carries_on = |&edge: &u32| {
            let from = flow.edges[edge as usize].from;
            let is_plain_branch = matches!(self.input.ending(from), [_, Step::Branch { .. }]);
            previous == Some(Node(from)) && self.layout.target(edge) == node && is_plain_branch && !self.is_copied(from)
        };
        if !matches!(flow.incoming(node.0), [only] if self.flags != Flags::Unknown && carries_on(only)) {
            self.flags = Flags::Unknown;
        }
        if node.0 == 0 && !self.wrap.is_bare(0) {
            self.prologue();
        }
        self.assume_frame(!self.wrap.is_bare(node.0));
        self.block(node.0);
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
        self.flags = Flags::Unknown;
        self.assume_frame(!self.wrap.is_bare(from));
        if let Some(object) = program.exception.filter(|_| program.actions[to as usize].is_some()) {
            for (offset, reg) in [(0, RAX), (8, RDX)] {
                let memory = self.address(&Address::new(Base::Object(object), offset));
                self.out.assembler.copy(Size::Qword, memory, Loc::Reg(reg));
            }
        }
        let crossing = self.wrap.crossing(edge);
        if crossing == Crossing::Enters {
            self.prologue();
        }
        self.moves(allocation.moves_on(edge));
        if crossing != Crossing::Returns {
            return self.go_to(self.layout.start_of(to));
        }
        loop {
            let block = flow.edges[edge as usize].to;
            let Some(onward) = flow.blocks[block as usize].edges.range().next() else { return self.block(block) };
            // With one successor, the last instruction is only a jump to it.
            let insts = self.input.code.bodies[block as usize].insts;
            insts.range().take(insts.len() - 1).for_each(|index| self.instruction(index));
            self.moves(allocation.moves_before(insts.end as usize - 1));
            edge = onward as u32;
            self.moves(allocation.moves_on(edge));
            self.flags = Flags::Unknown;
        }
    }

    fn block(&mut self, block: u32) {
        self.block = block;
        self.input.code.bodies[block as usize].insts.range().for_each(|index| self.instruction(index));
    }

    #[inline]
    fn instruction(&mut self, index: usize) {
        let Allocated { code, program, allocation, .. } = self.input;
        let inst = &code.insts[index];
        let sequence = program.sequences[inst.payload as usize];
        if sequence.location != self.location && sequence.location != LocationId::NONE {
            self.location = sequence.location;
            self.out.lines.push((self.out.assembler.buffer.mark(), sequence.location));
        }
        self.moves(allocation.moves_before(index));
        self.operands = code.operands_of(inst);
        self.out.locals.clear();
        let steps = &program.steps[sequence.steps.range()];
        for (position, step) in steps.iter().enumerate() {
            self.step(step, position + 1 == steps.len());
        }
    }

    /// Ends the current node by continuing at another.
    fn go_to(&mut self, node: Node) {
        if self.next == Some(node) {
            return;
        }
        if self.is_copy || self.layout.edge_of(node).is_some() || !self.is_copied(node.0) {
            return self.out.assembler.jump(Label(node.0));
        }
        (self.is_copy, self.flags) = (true, Flags::Unknown);
        self.block(node.0);
        (self.is_copy, self.flags) = (false, Flags::Unknown);
    }

    /// Whether a jump to the block is replaced by the block itself.
    fn is_copied(&self, block: u32) -> bool {
        let flow = self.input.flow;
        let limit = match self.input.ending(block).last() {
            _ if !self.options.optimize || self.input.program.needs.unique_calls => return false,
            Some(Step::IndirectJump { spare: Arg::NONE, .. }) => MAX_DISPATCH_WEIGHT,
            Some(Step::Return) if self.cleared.is_some() => return false,
            Some(Step::Return) if self.wrap.is_bare(block) => MAX_RETURN_WEIGHT,
            Some(Step::Return) => MAX_RETURN_WEIGHT.saturating_sub(self.shape.epilogue_weight()),
            Some(Step::Branch { .. }) if flow.is_loop_header(block) && flow.frequency(block) >= ALIGNED_FREQUENCY => {
                MAX_TEST_WEIGHT
            }
            _ => return false,
        };
        self.input.weighs_at_most(block, limit)
    }
}
