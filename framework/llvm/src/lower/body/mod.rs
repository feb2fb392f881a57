//! Builds a function's body from LLVM's instructions, one at a time and in order.

mod intrinsic;
mod memory;
mod operations;
mod phis;
mod scopes;
mod source;
mod values;
mod variables;

use heddle_ir::lasting::Spec;
use heddle_ir::{Body, Module};
use heddle_plugin::bytemuck::bytes_of;
use heddle_plugin::toolkit::LoopHints;
use heddle_plugin::{Block, Bump, Inst, Location, LocationId, Opcode, Type, Value};
use rustc_hash::FxHashMap;

pub use self::memory::strengthen;
pub use self::variables::{Argument, Computation, RecordKind, VariableRecord};
use super::layout::DataLayout;
use super::metadata::Node;
use crate::error::{Result, brief, refuse};

const MOST_KEPT_LOCATIONS: usize = 1024;

/// The tables that one thread reuses from body to body.
#[derive(Default)]
pub struct Workspace {
    /// The instructions that the current one of the input has become.
    pub emitted: Vec<Value>,
    /// Operands that are being gathered.
    pub operands: Vec<Value>,
    locations: FxHashMap<Node, LocationId>,
    location_ids: FxHashMap<Location, LocationId>,
    /// By block: the latest phi that listed it, and with what value.
    listed: Vec<(Value, Value)>,
    /// The latches whose loops have directives.
    directed: Vec<(Block, LoopHints)>,
    /// By struct, its longest array of bytes.
    buffers: FxHashMap<Type, Option<u64>>,
}

/// A body that is being built.
pub struct Lowering<'a> {
    pub module: &'a Module,
    pub layout: &'a DataLayout,
    pub body: &'a mut Body,
    pub work: &'a mut Workspace,
    pub block: Block,
    /// Where the current instruction starts.
    pub origin: usize,
    /// The entry block's terminator, once it has been read.
    pub entry_end: Option<Value>,
    /// While a phi is read, the instructions that its constants need go before this.
    hoist_before: Option<Value>,
    /// Whether the start of a lifetime was left out, so that a slot may be alive where the other markers say not.
    has_lost_start: bool,
    scopes: scopes::Scopes,
}

impl<'a> Lowering<'a> {
    /// `body` has just been begun.
    pub fn new(module: &'a Module, layout: &'a DataLayout, body: &'a mut Body, work: &'a mut Workspace) -> Self {
        // Clearing a table that one large function has grown would tax every later one.
        if work.locations.capacity().max(work.location_ids.capacity()) > MOST_KEPT_LOCATIONS {
            (work.locations, work.location_ids) = Default::default();
        }
        work.locations.clear();
        work.location_ids.clear();
        work.listed.clear();
        work.directed.clear();
        let (origin, entry_end, hoist_before, has_lost_start, scopes) = Default::default();
        Self {
            module,
            layout,
            body,
            work,
            block: Block::ENTRY,
            origin,
            entry_end,
            hoist_before,
            has_lost_start,
            scopes,
        }
    }

    pub fn emit(&mut self, inst: Inst, operands: &[Value]) -> Value {
        let value = match self.hoist_before {
            None => self.body.append(self.block, inst, operands),
            Some(before) => self.hoist(inst, operands, before),
        };
        self.body.set_origin(value, self.origin as u32);
        self.work.emitted.push(value);
        value
    }

    #[cold]
    fn hoist(&mut self, inst: Inst, operands: &[Value], before: Value) -> Value {
        self.body.insert(inst, operands, Block::ENTRY, before)
    }

    pub fn emit_plain(&mut self, opcode: Opcode, ty: Type, operands: &[Value]) -> Value {
        self.emit(Inst::new(opcode, ty), operands)
    }

    /// Emits an instruction whose operands have been gathered in the workspace.
    pub fn emit_gathered(&mut self, inst: Inst) -> Value {
        let operands = std::mem::take(&mut self.work.operands);
        let value = self.emit(inst, &operands);
        self.work.operands = operands;
        value
    }

    /// What stands for the current instruction's result, and whether that is new. It is an older value when there was
    /// nothing to compute.
    #[inline]
    pub fn result(&mut self, value: Value) -> (Value, bool) {
        let is_new = self.work.emitted.last() == Some(&value);
        if !is_new && self.body.inst(value).opcode == Opcode::Removed {
            // A stand-in will be replaced, so nothing else may go by it.
            return (self.emit_plain(Opcode::Freeze, self.body.ty(value), &[value]), false);
        }
        (value, is_new)
    }

    /// Whether the current instruction, whose result this is, ends its block.
    #[inline]
    pub fn is_terminator(&self, result: Value) -> bool {
        self.work.emitted.last() == Some(&result) && self.body.inst(result).opcode.is_terminator()
    }

    /// Ends the use of a stand-in, now that the current instruction has defined its name.
    pub fn replace_stand_in(&mut self, stand_in: Value, value: Value) -> Result {
        let (used, defined) = (self.body.ty(stand_in), self.body.ty(value));
        if used != defined {
            refuse!(self.origin, "this value is of type `{}`, but was used as `{}`", brief(defined), brief(used));
        }
        self.body.replace_uses(stand_in, value);
        Ok(())
    }

    /// The current block's terminator, as the latch of a loop with these hints.
    pub fn as_latch(&mut self, inst: Inst, hints: LoopHints) -> Inst {
        self.work.directed.extend(hints.is_directive().then_some((self.block, hints)));
        hints.onto(inst)
    }

    /// The last step, once the phis are filled.
    pub fn finish(&mut self) {
        for &(latch, hints) in &self.work.directed {
            let terminator = self.body.read(&Bump::new()).terminator(latch);
            self.body.item_mut(Spec::loop_hints(), terminator.index()).copy_from_slice(bytes_of(&hints.directives()));
        }
        if self.has_lost_start {
            self.remove_lifetime_markers();
        }
    }

    fn remove_lifetime_markers(&mut self) {
        let limit = self.body.read(&Bump::new()).value_limit();
        for value in (0..limit).map(Value::new) {
            if matches!(self.body.inst(value).opcode, Opcode::LifetimeStart | Opcode::LifetimeEnd) {
                self.body.remove(value);
            }
        }
    }
}
