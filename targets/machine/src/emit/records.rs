//! What goes with the code: labels, lines, jump tables and the exception table.

use heddle_plugin::code::{LabelOffset, Line, PartKind, Reloc, RelocKind};
use heddle_plugin::{Block, Function, LocationId, MachineCode, Symbol};

use super::{Allocated, Plan};
use crate::buffer::{Label, Mark};
use crate::exceptions::ExceptionTable;
use crate::program::Control;
use crate::variables::Event;
use crate::{Buffer, Isa, Layout};

/// The blocks whose address is taken, in order of their [labels](Function::label), and where each address points.
#[derive(Default)]
pub struct Labels(pub(super) Vec<(u32, Label)>);

impl Labels {
    /// A block's address is the start of the first computed jump's edge to it.
    pub(crate) fn find(&mut self, function: &Function<'_>, input: Allocated<'_, impl Isa>, layout: &Layout) {
        let flow = input.flow;
        self.0.clear();
        for (block, index) in flow.blocks.iter().zip(0..) {
            let Some(label) = function.label(Block::from_raw(block.source)) else { continue };
            let is_computed = |&&edge: &&u32| {
                matches!(input.ending(flow.edges[edge as usize].from), Some(Control::IndirectJump { .. }))
            };
            let edge = flow.incoming(index).iter().find(is_computed);
            self.0.push((label, Label(edge.map_or(layout.start_of(index), |&edge| layout.target(edge)).0)));
        }
        self.0.sort_unstable_by_key(|entry| entry.0);
    }

    /// A block that cannot be reached is at the start.
    pub fn address_of(&self, label: u32) -> Label {
        self.0.binary_search_by_key(&label, |entry| entry.0).map_or(Label(0), |found| self.0[found].1)
    }
}

pub(super) struct CallSite {
    pub start: Mark,
    pub end: Mark,
    /// The edge that an exception takes, unless it leaves the function.
    pub edge: Option<u32>,
}

/// Records whose offsets are not yet known, and the walk's other buffers.
#[derive(Default)]
pub struct Records {
    pub(super) lines: Vec<(Mark, LocationId)>,
    /// Empty without debug information.
    pub(crate) trace: Vec<(Mark, Event)>,
    pub(super) call_sites: Vec<CallSite>,
    /// The labels within the current instruction.
    pub(super) locals: Vec<Label>,
    /// By node: whether an indirect jump or call may land there. Empty unless the processor checks that.
    pub(super) branch_targets: Vec<bool>,
}

impl Records {
    /// Once the buffer is finished.
    pub(crate) fn write(
        &self,
        plan: &Plan<'_, impl Isa>,
        buffer: &Buffer,
        exceptions: &mut ExceptionTable,
        result: &mut MachineCode,
    ) {
        let (Allocated { flow, program, .. }, layout) = (plan.input, plan.layout);
        let start_of = |edge| buffer.label_offset(Label(layout.target(edge).0));
        result.unwind.extend(buffer.unwind_rules());
        result.lines.extend(self.lines.iter().map(|&(mark, location)| Line { offset: buffer.offset(mark), location }));
        result
            .labels
            .extend(plan.labels.0.iter().map(|&(label, at)| LabelOffset { label, offset: buffer.label_offset(at) }));
        result.labels.sort_unstable_by_key(|entry| (entry.offset, entry.label));
        result.read_only.bytes.extend_from_slice(&program.pool);
        result.read_only.align = program.pool_align;
        for table in &program.tables {
            for (entry, &edge) in (0..).step_by(4).zip(&program.table_edges[table.edges.range()]) {
                let (offset, addend) = (table.offset + entry, (start_of(edge) + entry) as i32);
                let (symbol, kind) = (Symbol::NONE, RelocKind::Relative32);
                result.read_only.relocs.push(Reloc { offset, symbol, addend, kind, part: PartKind::Code });
            }
        }
        // Neighbours that unwind alike share an entry, and what lies between two entries makes no call.
        let handler = |site: &CallSite| {
            site.edge.map(|edge| {
                (start_of(edge), program.actions[flow.edges[edge as usize].to as usize].unwrap_or_default())
            })
        };
        let mut runs = self.call_sites.chunk_by(|first, second| handler(first) == handler(second)).peekable();
        while let Some(run) = runs.next() {
            let (start, end) = (buffer.offset(run[0].start), buffer.offset(run[run.len() - 1].end));
            match handler(&run[0]) {
                Some((pad, action)) => exceptions.add_call_site(start, end, pad, action),
                None => {
                    runs.peek().into_iter().for_each(|next| exceptions.pass_through_until(buffer.offset(next[0].start)))
                }
            }
        }
        exceptions.write(result.code.bytes.len() as u32, &mut result.exception_table);
    }
}
