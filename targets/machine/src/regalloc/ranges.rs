//! Live ranges, and everything else that one backward pass over each block can tell.
//!
//! Each block has a *position* for its entry and one for each instruction. A value occupies the positions from its
//! definition up to, but not including, its last use, so a result can take the register of a dying operand.
//!
//! A value that crosses a block boundary has one [`Segment`] for each block that it touches. The rest are *local*, and
//! are left to the walk unless they cross a call; the plan only sees how many are live at each position.

use heddle_graph::liveness::{Definition, Liveness, Program, UseSite};

use crate::code::{Code, Remat, Role, VReg};
use crate::flow::Flow;
use crate::reg::{Class, Reg, RegSet};
use crate::{NONE, Run, refill};

/// In place of the position of a value's next use: it has none.
pub(super) const DEAD: u32 = u32::MAX;
/// In place of the position of a value's next use: it is in another block.
pub(super) const LIVE_OUT: u32 = u32::MAX - 1;
/// How many positions a search for other values' wishes looks at.
pub(super) const HORIZON: u32 = 24;

#[derive(Clone, Copy)]
pub(super) struct Value {
    pub class: Class,
    pub is_constant: bool,
    pub is_phi: bool,
    /// A fixed register that it comes from or goes to.
    pub hint: Reg,
    /// Its planned register in the current block.
    pub home: Reg,
    /// The register that holds it now.
    pub reg: Reg,
    /// The register that it was defined in.
    pub defined_in: Reg,
    pub def_block: u32,
    pub def_position: u32,
    /// The position of its next use in the current block.
    pub next: u32,
    /// Where its range in the current block ends.
    pub end: u32,
    /// Its segment in the block where one was last looked up.
    pub segment: u32,
    pub segments: Run,
    /// The value that would like to take over its register.
    pub heir: VReg,
    /// The first member of its web, and the next.
    pub web: VReg,
    pub next_member: VReg,
    /// While scanning: how many calls follow its next use, how many uses follow, and how many follow a call.
    calls_after: u32,
    uses: u16,
    breaks: u16,
}

#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub value: VReg,
    pub block: u32,
    pub from: u32,
    pub to: u32,
    pub first_use: u32,
    /// The next segment in whichever list the current phase keeps.
    pub link: u32,
    /// How many instructions read or write the value.
    pub uses: u16,
    /// How many reloads the calls would cost it in a caller-saved register.
    pub breaks: u16,
    pub live_in: bool,
    pub live_out: bool,
    /// Whether a call comes between the block's entry and the first use.
    pub call_first: bool,
    /// Whether the value is used anywhere in the loop around the segment.
    pub used_in_loop: bool,
    pub home: Reg,
}

#[derive(Default)]
pub(super) struct Ranges {
    pub liveness: Liveness,
    pub values: Vec<Value>,
    /// First one for each span of the liveness, then those of the local values that cross a call.
    pub segments: Vec<Segment>,
    /// Each block's positions.
    pub positions: Vec<Run>,
    pub has_call: Vec<bool>,
    /// By position: the registers that instructions demand or local values wish for.
    pub wanted: Vec<RegSet>,
    /// By position and class: how many registers are spoken for.
    pub pressure: Vec<[u8; 2]>,
    /// Pairs of a result and a tied operand that dies there, having come from another block.
    pub ties: Vec<(VReg, VReg)>,
    distant_uses: Vec<(u32, u32)>,
}

struct Machine<'a> {
    flow: &'a Flow,
    code: &'a Code,
    values: &'a [Value],
    /// The uses that are not plainly local.
    uses: &'a [(u32, u32)],
}

impl Program for Machine<'_> {
    fn block_count(&self) -> usize {
        self.flow.blocks.len()
    }

    fn value_count(&self) -> usize {
        self.values.len()
    }

    #[inline]
    fn predecessors(&self, block: u32) -> impl Iterator<Item = u32> {
        self.flow.incoming(block).iter().map(|&edge| self.flow.edges[edge as usize].from)
    }

    #[inline]
    fn definition(&self, value: u32) -> Option<Definition> {
        let value = &self.values[value as usize];
        (value.def_block != NONE).then_some(Definition { block: value.def_block, on_entry: value.is_phi })
    }

    fn for_each_use(&self, mut visit: impl FnMut(u32, u32, UseSite)) {
        self.uses.iter().for_each(|&(value, block)| visit(value, block, UseSite::Inside));
        for (index, edge) in (0..).zip(&self.flow.edges) {
            self.code.arguments(index).iter().for_each(|argument| visit(argument.0, edge.from, UseSite::OnExit));
        }
    }
}

impl Ranges {
    pub fn compute(&mut self, flow: &Flow, code: &mut Code, optimize: bool) {
        self.find_definitions(flow, code);
        self.segments.clear();
        self.segments.extend((0..).zip(self.liveness.spans()).map(|(index, span)| {
            let segments = &mut self.values[span.value as usize].segments;
            *segments = Run { start: if segments.is_empty() { index } else { segments.start }, end: index + 1 };
            let positions = self.positions[span.block as usize];
            Segment {
                value: VReg(span.value),
                block: span.block,
                from: if span.live_in { positions.start } else { positions.end },
                to: positions.end,
                live_in: span.live_in,
                live_out: span.live_out,
                ..Segment::LOCAL
            }
        }));
        let position_count = code.insts.len() + flow.blocks.len();
        refill(&mut self.wanted, position_count, RegSet::EMPTY);
        refill(&mut self.pressure, position_count, [0; 2]);
        refill(&mut self.has_call, flow.blocks.len(), false);
        self.ties.clear();
        for block in (0..flow.blocks.len() as u32).rev() {
            if optimize { self.scan_block::<true>(code, block) } else { self.scan_block::<false>(code, block) }
        }
        for (index, edge) in (0..).zip(&flow.edges) {
            for (&argument, &phi) in code.arguments(index).iter().zip(code.phis(edge.to)) {
                self.values[argument.index()].heir = phi;
            }
        }
    }

    fn find_definitions(&mut self, flow: &Flow, code: &Code) {
        self.values.clear();
        self.values.extend((0..).zip(&code.vregs).map(|(index, info)| Value {
            class: info.class,
            is_constant: info.remat != Remat::Never,
            is_phi: false,
            hint: Reg::NONE,
            home: Reg::NONE,
            reg: Reg::NONE,
            defined_in: Reg::NONE,
            def_block: info.available_after,
            def_position: 0,
            next: DEAD,
            end: 0,
            segment: NONE,
            segments: Run::default(),
            heir: VReg::NONE,
            web: VReg(index),
            next_member: VReg::NONE,
            calls_after: 0,
            uses: 0,
            breaks: 0,
        }));
        self.positions.clear();
        self.distant_uses.clear();
        for (block, body) in (0..).zip(&code.bodies) {
            let positions = Run { start: body.insts.start + block, end: body.insts.end + block + 1 };
            self.positions.push(positions);
            for phi in code.phis(block) {
                let value = &mut self.values[phi.index()];
                (value.is_phi, value.def_block, value.def_position) = (true, block, positions.start);
            }
            // A definition comes before its uses in this order.
            for (position, inst) in (positions.start + 1..).zip(code.insts_of(block)) {
                for operand in code.operands_of(inst) {
                    let value = &mut self.values[operand.vreg.index()];
                    if !operand.is_use() {
                        (value.def_block, value.def_position) = (block, position);
                    } else if value.def_block != block || value.is_phi {
                        self.distant_uses.push((operand.vreg.0, block));
                    }
                }
            }
        }
        self.liveness.compute(&Machine { flow, code, values: &self.values, uses: &self.distant_uses });
    }

    /// Only the plan reads the pressure and the ties.
    fn scan_block<const PLANNED: bool>(&mut self, code: &mut Code, block: u32) {
        let positions = self.positions[block as usize];
        for &index in self.liveness.span_indices(block) {
            let segment = &self.segments[index as usize];
            let value = &mut self.values[segment.value.index()];
            value.next = if segment.live_out { LIVE_OUT } else { DEAD };
            (value.segment, value.end, value.calls_after, value.uses, value.breaks) = (index, positions.end, 0, 0, 0);
        }
        let (mut calls, mut locals) = (0, [0u32; 2]);
        for index in code.bodies[block as usize].insts.range().rev() {
            let inst = code.insts[index];
            let position = index as u32 + block + 1;
            let operands = &mut code.operands[inst.operands.range()];
            let mut busy = locals;
            let mut result = VReg::NONE;
            for operand in operands.iter_mut().rev() {
                let value = &mut self.values[operand.vreg.index()];
                operand.next = value.next;
                if operand.is_use() {
                    continue;
                }
                result = operand.vreg;
                if value.next == DEAD {
                    busy[value.class as usize] += 1;
                    value.end = position + 1;
                } else {
                    locals[value.class as usize] -= u32::from(PLANNED && value.segments.is_empty());
                    self.close_range(operand.vreg, block, position, calls, PLANNED);
                }
                if operand.fixed.is_some() {
                    self.values[operand.vreg.index()].hint = operand.fixed;
                    self.wanted[position as usize].insert(operand.fixed);
                }
            }
            if inst.is_call {
                calls += 1;
            } else {
                self.wanted[position as usize] |= inst.clobbers;
            }
            for operand in operands.iter().filter(|operand| operand.is_use()) {
                let value = &mut self.values[operand.vreg.index()];
                let is_late = operand.role == Role::LateUse;
                if PLANNED && value.segments.is_empty() {
                    if value.is_constant {
                        // It is made just before each use if need be, so it adds to no other position's pressure.
                        let before = &mut self.pressure[position as usize - 1][value.class as usize];
                        *before = before.saturating_add(u8::from(value.next == DEAD));
                    } else if value.next == DEAD {
                        locals[value.class as usize] += 1;
                        busy[value.class as usize] += u32::from(is_late);
                    }
                }
                if value.next == DEAD {
                    (value.end, value.calls_after) = (position + u32::from(is_late), calls);
                    if operand.is_tied() && result != VReg::NONE {
                        value.heir = result;
                        if PLANNED && !value.segments.is_empty() {
                            self.ties.push((result, operand.vreg));
                        }
                    }
                }
                value.note_access(calls);
                value.next = position;
                if operand.fixed.is_some() {
                    value.hint = operand.fixed;
                    self.wanted[position as usize - 1].insert(operand.fixed);
                }
            }
            if PLANNED {
                let pressure = &mut self.pressure[position as usize];
                *pressure = [0, 1].map(|class| pressure[class].saturating_add(busy[class].min(100) as u8));
            }
        }
        self.has_call[block as usize] = calls != 0;
        for &index in self.liveness.span_indices(block) {
            let segment = &mut self.segments[index as usize];
            if segment.live_in {
                let value = &self.values[segment.value.index()];
                segment.call_first = value.calls_after != calls;
                segment.breaks = value.breaks.saturating_add(segment.call_first.into());
                (segment.first_use, segment.to, segment.uses) = (value.next, value.end, value.uses);
            }
        }
    }

    /// The scan has reached the definition of a value that is used.
    #[inline]
    fn close_range(&mut self, vreg: VReg, block: u32, position: u32, calls: u32, optimize: bool) {
        let value = &mut self.values[vreg.index()];
        value.note_access(calls);
        if value.segments.is_empty() {
            if value.breaks == 0 || !optimize {
                if value.hint.is_some() {
                    let range = position as usize..value.end.min(position + HORIZON) as usize;
                    self.wanted[range].iter_mut().for_each(|wanted| wanted.insert(value.hint));
                }
                return;
            }
            value.segment = self.segments.len() as u32;
            value.segments = Run { start: value.segment, end: value.segment + 1 };
            self.segments.push(Segment { value: vreg, block, ..Segment::LOCAL });
        }
        let segment = &mut self.segments[value.segment as usize];
        (segment.from, segment.to, segment.uses, segment.breaks) = (position, value.end, value.uses, value.breaks);
    }
}

impl Value {
    #[inline]
    fn note_access(&mut self, calls: u32) {
        self.uses = self.uses.saturating_add(1);
        if self.calls_after != calls {
            (self.calls_after, self.breaks, self.hint) = (calls, self.breaks.saturating_add(1), Reg::NONE);
        }
    }
}

impl Segment {
    const LOCAL: Self = Self {
        value: VReg::NONE,
        block: 0,
        from: 0,
        to: 0,
        first_use: DEAD,
        link: NONE,
        uses: 0,
        breaks: 0,
        live_in: false,
        live_out: false,
        call_first: false,
        used_in_loop: false,
        home: Reg::NONE,
    };

    #[inline]
    pub fn positions(&self) -> std::ops::Range<usize> {
        self.from as usize..self.to as usize
    }
}
