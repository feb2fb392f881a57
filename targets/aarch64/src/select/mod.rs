//! The patterns of instruction selection. The machine layer [walks](heddle_machine::select) the function.

mod address;
mod assembly;
mod atomic;
mod bits;
mod build;
mod call;
mod canary;
mod compare;
mod control;
mod copies;
mod float;
mod integer;
mod intrinsic;
mod memory;
mod stack;
mod switch;
mod vector;

use std::ops::{Deref, DerefMut};

pub use float::float_row;
use heddle_aarch64_isa::op;
use heddle_machine::frame::Object;
use heddle_machine::select::{Select, Selection, select_switch, walk};
use heddle_plugin::{Inst, Opcode, Result, Value};
use smallvec::SmallVec;

use crate::abi::Arguments;
use crate::features::Features;
use crate::isa::{Arm, Assembly};

pub struct Selector<'a, 's> {
    selection: Selection<'a, 's, Arm>,
    features: Features,
    /// What the function's own arguments take together.
    incoming: Arguments,
    /// Accesses that are yet to be reached, each with a later instruction whose result it is to give as well.
    companions: SmallVec<[(Value, Value); 8]>,
    /// How many instructions have needed a list of consecutive registers.
    lists: u8,
    register_save_area: Option<Object>,
    canary: Option<canary::Canary>,
    assemblies: &'a mut Vec<Assembly>,
}

pub fn select<'a>(
    mut selection: Selection<'a, '_, Arm>,
    features: Features,
    assemblies: &'a mut Vec<Assembly>,
) -> Result {
    let (function, mut incoming) = (selection.function, Arguments::new(selection.function.signature()));
    selection.passed =
        function.scratch().alloc_slice_fill_iter(function.signature().params().map(|param| incoming.place(param)));
    let mut selector = Selector {
        selection,
        features,
        incoming,
        companions: SmallVec::new(),
        lists: 0,
        register_save_area: None,
        canary: None,
        assemblies,
    };
    selector.canary = selector.place_canary()?;
    walk(&mut selector)
}

impl<'a, 's> Deref for Selector<'a, 's> {
    type Target = Selection<'a, 's, Arm>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.selection
    }
}

impl DerefMut for Selector<'_, '_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.selection
    }
}

impl<'a, 's> Select<'a, 's> for Selector<'a, 's> {
    type Isa = Arm;

    #[inline]
    fn select_instruction(&mut self, value: Value, inst: Inst) {
        match inst.opcode {
            Opcode::Jump | Opcode::Branch | Opcode::IndirectJump | Opcode::Unreachable => self.select_jump(value, inst),
            Opcode::Switch => select_switch(self, value),
            Opcode::Ret => self.select_return(value),
            Opcode::Call | Opcode::Invoke | Opcode::CallBranch => self.select_call(value, inst),
            Opcode::LandingPad => self.select_landing_pad(value, inst),
            Opcode::EhTypeId => {
                let id = self.type_id(value);
                self.define_number(value, id & inst.ty.mask());
            }
            Opcode::Load => self.select_load(value, inst),
            Opcode::Store => self.select_store(value, inst),
            Opcode::PtrAdd => self.select_pointer_add(value),
            Opcode::MemCpy | Opcode::MemMove => self.select_copy(value, inst),
            Opcode::MemSet => self.select_fill(value, inst),
            Opcode::Machine | Opcode::MachineAccess => self.select_machine(value, inst),
            Opcode::Prefetch => self.select_prefetch(value, inst),
            Opcode::ThreadLocal => self.select_thread_local(value),
            Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Fence => self.select_atomic(value, inst),
            Opcode::Alloca
            | Opcode::StackSave
            | Opcode::StackRestore
            | Opcode::FrameAddress
            | Opcode::ReturnAddress
            | Opcode::VaStart
            | Opcode::VaCopy => self.select_stack(value, inst),
            Opcode::Select => self.select_choice(value, inst),
            Opcode::ICmp | Opcode::FCmp => self.select_comparison(value, inst),
            Opcode::LifetimeStart | Opcode::LifetimeEnd => self.mark_lifetime(value),
            Opcode::VaEnd => {}
            Opcode::Trap => self.act(op::BRK.at(5, intrinsic::TRAP), []),
            Opcode::DebugTrap => self.act(op::BRK.at(5, intrinsic::DEBUG_TRAP), []),
            Opcode::IsConstant => self.define_number(value, 0),
            Opcode::ObjectSize => self.define_number(value, if inst.imm == 0 { inst.ty.mask() } else { 0 }),
            _ if self.is_alias(value, inst) => {
                let origin = self.function.operand(value, 0);
                self.define_copy(value, origin);
            }
            _ => {
                let operand = self.function.operands(value).first().map_or(inst.ty, |&first| self.function.ty(first));
                if inst.ty.is_vector() || operand.is_vector() {
                    self.select_vector(value, inst);
                } else if inst.ty.is_float() || operand.is_float() {
                    self.select_float(value, inst);
                } else {
                    self.select_integer(value, inst);
                }
            }
        }
    }

    fn select_entry(&mut self) {
        self.receive_arguments();
        self.store_canary();
    }
}
