//! Encodes what the machine layer's [walk](heddle_machine::emit) over the allocated code asks for.

mod assembly;
mod flags;
mod frame;
mod hooks;
mod operands;
mod steps;
mod upper_halves;
mod zeroing;

use heddle_machine::buffer::Label;
use heddle_machine::code::Operand;
use heddle_machine::emit::{Encoder, Hooks, Labels, Plan};
use heddle_machine::frame::Object;
use heddle_machine::regalloc::Move;
use heddle_machine::{Buffer, Isa, Layout};
use heddle_plugin::code::RelocKind;
use heddle_plugin::{Function, MachineCode, Result};
use heddle_x86_isa::Prefix;

pub use self::assembly::Inlined;
use self::flags::Flags;
use self::frame::Described;
use self::zeroing::Cleared;
pub use self::zeroing::is_x87;
use crate::encode::{Alu, Assembler, Cond, Loc, Size, Target, op};
use crate::frame::Shape;
use crate::isa::{Address, Arg, Base, Callee, Step, X86};
use crate::registers::dwarf_number;

type Allocated<'a> = heddle_machine::emit::Allocated<'a, X86>;

pub struct Emitter<'a> {
    assembler: &'a mut Assembler,
    inlined: &'a mut Inlined,
    input: Allocated<'a>,
    labels: &'a Labels,
    layout: &'a Layout,
    shape: Shape,
    cleared: Option<Cleared>,
    hooks: Option<Box<Hooks>>,
    /// See [`upper_halves`]. Empty in a function without 256-bit values.
    dirty: Vec<bool>,
    /// The current instruction, and its operands.
    index: usize,
    operands: &'a [Operand],
    flags: Flags,
    is_framed: bool,
    described: Described,
}

impl<'a> Emitter<'a> {
    pub fn new(
        function: &Function<'_>,
        plan: &Plan<'a, X86>,
        shape: Shape,
        assembler: &'a mut Assembler,
        inlined: &'a mut Inlined,
    ) -> Result<Self> {
        let cleared = plan.options.zeroing.map(|zeroing| Cleared::new(function, zeroing, plan.input, &shape));
        Ok(Self {
            dirty: if assembler.has_ymm { upper_halves::find_dirty(plan.input) } else { Vec::new() },
            index: 0,
            assembler,
            input: plan.input,
            labels: plan.labels,
            layout: plan.layout,
            inlined,
            shape,
            cleared: cleared.transpose()?,
            hooks: if plan.options.has_hooks { Some(Box::new(Hooks::of(function)?)) } else { None },
            operands: &[],
            flags: Flags::Unknown,
            is_framed: false,
            described: Described::Frameless,
        })
    }

    /// Whether the call or return being written hands over or takes back a 256-bit register.
    fn passes_ymm(&self) -> bool {
        self.operands.iter().any(|operand| self.input.code.info(operand.vreg).bytes == 32)
    }

    #[inline]
    fn leave_avx(&mut self) {
        if self.dirty.get(self.index) == Some(&true) && !self.passes_ymm() {
            self.assembler.leave_avx();
        }
    }

    fn transfer(&mut self, callee: Callee, is_jump: bool) {
        self.flags = Flags::Unknown;
        self.leave_avx();
        let address = match callee {
            Callee::Symbol(symbol) if is_jump => return self.assembler.jump_to_symbol(symbol),
            Callee::Symbol(symbol) => return self.assembler.call(symbol),
            Callee::ThroughGot(symbol) => Loc::Relative(Target::Symbol(symbol, RelocKind::GotCall32), 0),
            Callee::Indirect(address) => self.loc(address),
            Callee::Untracked(address) => {
                self.assembler.prefix(Prefix::NoTrack);
                self.loc(address)
            }
        };
        self.assembler.op(if is_jump { op!("jmp r64/m64") } else { op!("call r64/m64") }, &[address]);
    }
}

impl<'a> Encoder<'a, X86> for Emitter<'a> {
    const CODE_ALIGN: u8 = 16;
    const LEAST_ALIGN: u8 = 1;

    fn start(&mut self, labels: usize) {
        self.assembler.start(labels);
    }

    #[inline]
    fn buffer(&mut self) -> &mut Buffer {
        &mut self.assembler.buffer
    }

    fn finish(&mut self, result: &mut MachineCode) -> Result {
        self.assembler.finish(&mut result.code);
        self.finish_hooks(result);
        self.finish_assembly(result)
    }

    #[inline]
    fn start_instruction(&mut self, index: usize, operands: &'a [Operand]) {
        (self.index, self.operands) = (index, operands);
    }

    #[inline]
    fn step(&mut self, step: &Step, is_final: bool) {
        self.encode_step(step, is_final);
    }

    #[inline]
    fn moves(&mut self, moves: &[Move]) {
        moves.iter().for_each(|&step| self.emit_move(step));
    }

    #[inline]
    fn jump(&mut self, label: Label) {
        self.assembler.jump(label);
    }

    #[inline]
    fn jump_if(&mut self, cond: Cond, label: Label) {
        self.assembler.jump_if(cond, label);
    }

    fn jump_indirect(&mut self, address: Arg) {
        self.assembler.op(op!("jmp r64/m64"), &[self.loc(address)]);
    }

    fn test_address(&mut self, address: Arg, label: Label, spare: Arg) -> Cond {
        self.assembler.lea(Size::Qword, self.reg(spare), Loc::Relative(Target::Label(label), 0));
        self.assembler.alu(Alu::Cmp, Size::Qword, self.loc(address), self.loc(spare));
        Cond::EQUAL
    }

    fn call(&mut self, callee: Callee) {
        self.transfer(callee, false);
    }

    fn leave(&mut self, tail_callee: Option<Callee>) {
        self.epilogue();
        self.clear_registers(tail_callee.is_none());
        self.write_exit_hook();
        if let Some(callee) = tail_callee {
            return self.transfer(callee, true);
        }
        self.flags = Flags::Unknown;
        if self.shape.pointers.vector_size != Size::Ymm {
            self.leave_avx();
        }
        self.assembler.op(op!("ret"), &[]);
    }

    fn mark_branch_target(&mut self) {
        self.assembler.op(op!("endbr64"), &[]);
    }

    fn save_exception(&mut self, object: Object) {
        for (offset, reg) in [0, 8].into_iter().zip(X86::EXCEPTION_REGISTERS) {
            let memory = self.address(&Address::new(Base::Object(object), offset));
            self.assembler.copy(Size::Qword, memory, Loc::Reg(reg));
        }
    }

    fn enter(&mut self) {
        self.write_entry_hooks();
    }

    fn prologue(&mut self) {
        self.set_up_frame();
    }

    #[inline]
    fn assume_frame(&mut self, is_framed: bool) {
        self.is_framed = is_framed;
        let wanted = if is_framed { Described::Framed } else { Described::Frameless };
        if self.described != wanted {
            self.describe(wanted);
        }
    }

    fn exit_weight(&self, is_framed: bool) -> usize {
        self.cleared.map_or(0, Cleared::weight) + if is_framed { self.shape.epilogue_weight() } else { 0 }
    }

    fn frame_start(&self) -> (u16, i32) {
        (dwarf_number(self.shape.objects.0), self.shape.objects.1)
    }

    #[inline]
    fn knows_flags(&self) -> bool {
        self.flags != Flags::Unknown
    }

    #[inline]
    fn forget_flags(&mut self) {
        self.flags = Flags::Unknown;
    }
}
