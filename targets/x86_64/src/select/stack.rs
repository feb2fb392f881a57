//! Operations on the stack itself: dynamic and over-aligned slots, frame addresses, and `va_list`s.

use heddle_machine::reg::Class;
use heddle_plugin::{Inst, Opcode, Type, Value};

use super::Selector;
use crate::abi::{FLOAT_ARGUMENTS, INT_ARGUMENTS};
use crate::encode::{Alu, Cond, Size};
use crate::features::Feature;
use crate::isa::{Address, Arg, Base, Control, Goal, Step};
use crate::registers::{RAX, RBP, RSP, xmm};

const STACK_ALIGN: u64 = heddle_machine::attributes::STACK_ALIGN as u64;
/// The layout of the area in which a variadic function saves its argument registers.
const SAVED_INTS_BYTES: i32 = 8 * INT_ARGUMENTS.len() as i32;
const SAVE_AREA_BYTES: u64 = SAVED_INTS_BYTES as u64 + 16 * FLOAT_ARGUMENTS as u64;
const VA_LIST_BYTES: u64 = 24;

impl Selector<'_, '_> {
    pub(super) fn select_stack(&mut self, value: Value, inst: Inst) {
        let function = self.function;
        let operand = |index| function.operand(value, index);
        match inst.opcode {
            Opcode::Alloca => self.select_slot(value, inst),
            Opcode::StackSave => {
                self.move_stack_pointer();
                let to = self.write(value);
                self.copy(Size::Qword, to, Arg::Reg(RSP));
            }
            Opcode::StackRestore => {
                let saved = self.read_any(operand(0));
                self.move_stack_pointer();
                self.copy(Size::Qword, Arg::Reg(RSP), saved);
            }
            Opcode::ReturnAddress if inst.imm == 0 => {
                let (from, to) = (self.memory_from(Address::new(Base::Incoming, -8)), self.write(value));
                self.copy(Size::Qword, to, from);
            }
            Opcode::FrameAddress | Opcode::ReturnAddress => self.climb_frames(value, inst),
            Opcode::VaStart => self.start_variadic_list(operand(0)),
            _ => {
                let [to, from] = self.function.operand_array(value).map(|list| self.address_of(list));
                self.copy_bytes(to, from, VA_LIST_BYTES);
            }
        }
    }

    fn move_stack_pointer(&mut self) {
        self.program.needs.frame_pointer = true;
        self.program.needs.dynamic_stack = true;
    }

    /// A slot that has no fixed address in the frame. One that is over-aligned gets room to round its address up in.
    fn select_slot(&mut self, value: Value, inst: Inst) {
        let (size, align) = inst.slot();
        let Ok(slack) = i32::try_from(align.saturating_sub(STACK_ALIGN) * 2).map(|double| double / 2) else {
            return self.refuse(format_args!("a stack slot aligned to {align} bytes"));
        };
        let base = if self.function.is_static_slot(value) {
            let exposure = self.options.protector.exposure(self.function, value);
            Base::Object(self.program.frame.add_exposed(size + slack as u64, STACK_ALIGN, exposure))
        } else {
            let bytes = match self.function.operands(value).first() {
                Some(&count) => {
                    self.beforehand(Type::I64, |this, bytes| this.multiply_by(bytes, count, Size::Qword, size as i64))
                }
                None => self.number(size),
            };
            let (bytes, rounded) = (self.read(bytes), self.temporary(Class::Int));
            let padded = self.indexed(bytes, None, slack + STACK_ALIGN as i32 - 1);
            self.lea(Size::Qword, rounded, padded);
            self.update(Alu::And, Size::Qword, rounded, Arg::Imm(-(STACK_ALIGN as i32)));
            self.step(Step::GrowStack(rounded));
            self.move_stack_pointer();
            Base::Dynamic
        };
        let (start, to) = (self.memory_from(Address::new(base, slack)), self.write(value));
        self.lea(Size::Qword, to, start);
        if slack != 0 {
            self.update(Alu::And, Size::Qword, to, Arg::Imm(-(align as i32)));
        }
    }

    fn climb_frames(&mut self, value: Value, inst: Inst) {
        const MAX_FRAMES: u64 = 1024;
        if inst.imm > MAX_FRAMES {
            return self.refuse(format_args!("`{}` more than {MAX_FRAMES} frames up", inst.opcode.name()));
        }
        self.program.needs.frame_pointer = true;
        let to = self.write(value);
        self.copy(Size::Qword, to, Arg::Reg(RBP));
        let return_address = (inst.opcode == Opcode::ReturnAddress).then_some(8);
        for offset in (0..inst.imm).map(|_| 0).chain(return_address) {
            let from = self.indexed(to, None, offset);
            self.copy(Size::Qword, to, from);
        }
    }

    fn start_variadic_list(&mut self, list: Value) {
        let area = *self
            .register_save_area
            .get_or_insert_with(|| self.selection.program.frame.add(SAVE_AREA_BYTES, STACK_ALIGN));
        let (list, named, pointer) = (self.address_of(list), self.incoming, self.temporary(Class::Int));
        for (field, used) in [(0, 8 * i32::from(named.ints)), (4, SAVED_INTS_BYTES + 16 * i32::from(named.floats))] {
            let field = self.memory(list.offset(field));
            self.copy(Size::Dword, field, Arg::Imm(used));
        }
        for (field, start) in
            [(8, Address::new(Base::Incoming, named.stack_bytes as i32)), (16, Address::new(Base::Object(area), 0))]
        {
            let (field, start) = (self.memory(list.offset(field)), self.memory_from(start));
            self.lea(Size::Qword, pointer, start);
            self.copy(Size::Qword, field, pointer);
        }
    }

    /// At the entry, saves the registers that may hold variadic arguments if anything will look for them.
    pub(super) fn save_variadic_registers(&mut self) {
        let Some(area) = self.register_save_area else { return };
        for (index, &reg) in (0..).zip(&INT_ARGUMENTS).skip(self.incoming.ints.into()) {
            let to = self.memory_from(Address::new(Base::Object(area), 8 * index));
            self.copy(Size::Qword, to, Arg::Reg(reg));
        }
        if !self.has(Feature::Sse) {
            return;
        }
        let done = self.new_label();
        self.step(Step::TestSign { size: Size::Byte, value: Arg::Reg(RAX) });
        self.step(Control::JumpIf(Cond::EQUAL, Goal::Local(done)));
        for index in self.incoming.floats..FLOAT_ARGUMENTS {
            let to = self.memory_from(Address::new(Base::Object(area), SAVED_INTS_BYTES + 16 * i32::from(index)));
            self.copy(Size::Xmm, to, Arg::Reg(xmm(index)));
        }
        self.step(Control::Bind(done));
    }
}
