//! The patterns of instruction selection. The machine layer [walks](heddle_machine::select) the function.

mod address;
mod assembly;
mod atomic;
mod bits;
mod build;
mod call;
mod canary;
mod carry;
mod compare;
mod control;
mod copies;
mod extended;
mod extension;
mod float;
pub mod forms;
mod integer;
mod intrinsic;
mod memory;
mod shift;
mod stack;
mod switch;
mod system;
mod table;
mod vector;
mod x87;

use std::ops::{Deref, DerefMut};

pub use atomic::EXCHANGE_PAIR;
use heddle_machine::frame::Object;
use heddle_machine::select::{Select, Selection, select_switch, walk};
use heddle_plugin::{Inst, Opcode, Result, Type, Value};

use crate::abi::Arguments;
use crate::encode::{Size, op};
use crate::features::Features;
use crate::isa::{Assembly, X86};

pub struct Selector<'a, 's> {
    selection: Selection<'a, 's, X86>,
    features: Features,
    /// The widest access with which the compiler may move memory.
    widest_move: Size,
    /// What the function's own arguments take together.
    incoming: Arguments,
    /// A division that is yet to be reached, and a later one whose result it is to give as well.
    divisions: Option<(Value, Value)>,
    scratch_object: Option<Object>,
    register_save_area: Option<Object>,
    canary: Option<canary::Canary>,
    assemblies: &'a mut Vec<Assembly>,
}

pub fn select<'a>(
    mut selection: Selection<'a, '_, X86>,
    features: Features,
    has_ymm: bool,
    assemblies: &'a mut Vec<Assembly>,
) -> Result {
    let (function, mut incoming) = (selection.function, Arguments::new(selection.function.signature()));
    selection.passed =
        function.scratch().alloc_slice_fill_iter(function.signature().params().map(|param| incoming.place(param)));
    let widest_vector = if has_ymm { Size::Ymm } else { Size::Xmm };
    let widest_move = if features.allows_implicit_vectors() { widest_vector } else { Size::Qword };
    let mut selector = Selector {
        selection,
        features,
        widest_move,
        incoming,
        divisions: None,
        scratch_object: None,
        register_save_area: None,
        canary: None,
        assemblies,
    };
    selector.canary = selector.place_canary()?;
    walk(&mut selector)
}

impl<'a, 's> Deref for Selector<'a, 's> {
    type Target = Selection<'a, 's, X86>;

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
    type Isa = X86;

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
                self.define_number(value, id);
            }
            Opcode::Load if inst.ty != Type::F80 => self.select_load(value, inst),
            Opcode::Store if self.operand_type(value, 1) != Type::F80 => self.select_store(value, inst),
            Opcode::Load | Opcode::Store => self.select_x87(value, inst),
            Opcode::PtrAdd => self.select_pointer_add(value),
            Opcode::MemCpy | Opcode::MemMove => self.select_copy(value, inst),
            Opcode::MemSet => self.select_fill(value, inst),
            Opcode::MachineAccess if inst.imm == EXCHANGE_PAIR => self.exchange_pair(value),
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
            Opcode::Select if self.operand_type(value, 0) == Type::I1 => self.select_choice(value, inst),
            Opcode::LifetimeStart | Opcode::LifetimeEnd => self.mark_lifetime(value),
            Opcode::VaEnd => {}
            Opcode::Trap => self.encode(op!("ud2"), []),
            Opcode::DebugTrap => self.encode(op!("int3"), []),
            Opcode::IsConstant => self.define_number(value, 0),
            Opcode::ObjectSize => self.define_number(value, if inst.imm == 0 { inst.ty.mask() } else { 0 }),
            _ if self.is_alias(value, inst) => {
                let origin = self.function.operand(value, 0);
                self.define_copy(value, origin);
            }
            _ => self.select_operation(value, inst),
        }
    }

    fn select_entry(&mut self) {
        self.receive_arguments();
        self.store_canary();
    }
}

impl Selector<'_, '_> {
    fn select_operation(&mut self, value: Value, inst: Inst) {
        if self.features.is_extended() && !inst.ty.is_int() && self.select_form(value, inst) {
            return;
        }
        let operand = self.function.operands(value).first().map_or(inst.ty, |&first| self.function.ty(first));
        let either = |test: fn(Type) -> bool| test(inst.ty) || test(operand);
        if either(Type::is_vector) || inst.opcode == Opcode::Reduce {
            self.select_vector(value, inst);
        } else if !either(Type::is_float) {
            self.select_integer(value, inst);
        } else if either(|ty| ty == Type::F80) {
            self.select_x87(value, inst);
        } else {
            self.select_float(value, inst);
        }
    }
}
