//! Operations on the stack itself: dynamic and over-aligned slots, frame addresses, and `va_list`s.

use heddle_aarch64_isa::op;
use heddle_machine::reg::{Class, Reg};
use heddle_plugin::{Inst, Opcode, Value};

use super::Selector;
use super::build::index_of;
use crate::abi::{ARGUMENT_REGISTERS, va_list};
use crate::isa::{Address, Arg, Base, Step};
use crate::registers::{FP, LR, SP, v};

const STACK_ALIGN: u64 = heddle_machine::attributes::STACK_ALIGN as u64;
/// By class, how many bytes a variadic function saves of each argument register.
const SAVED_BYTES: [i32; 2] = [8, 16];

impl Selector<'_, '_> {
    pub(super) fn select_stack(&mut self, value: Value, inst: Inst) {
        let function = self.function;
        match inst.opcode {
            Opcode::Alloca => self.select_slot(value, inst),
            Opcode::StackSave => {
                self.move_stack_pointer();
                self.define(value, op::ADD_IMM.wide(true), [Arg::Reg(SP)]);
            }
            Opcode::StackRestore => {
                let saved = self.read(function.operand(value, 0));
                self.move_stack_pointer();
                self.act(op::ADD_IMM.wide(true), [Arg::Reg(SP), saved]);
            }
            Opcode::FrameAddress | Opcode::ReturnAddress => self.climb_frames(value, inst),
            Opcode::VaStart => self.start_variadic_list(function.operand(value, 0)),
            _ => {
                let [to, from] = function.operand_array(value).map(|list| self.address_of(list));
                self.copy_bytes(to, from, va_list::BYTES);
            }
        }
    }

    fn move_stack_pointer(&mut self) {
        self.program.needs.frame_pointer = true;
        self.program.needs.dynamic_stack = true;
    }

    fn round_down(&mut self, register: Arg, align: u64) {
        self.op(
            op::AND_IMM.with_mask(true, align.wrapping_neg()).expect("it is one run of ones"),
            [register, register],
        );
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
            let (count, bytes) =
                (self.function.operands(value).first().map(|&it| self.read(it)), self.temporary(Class::Int));
            self.load_number(bytes, size);
            if let Some(count) = count {
                self.op(op::MUL.wide(true), [bytes, bytes, count]);
            }
            let memory = index_of(self.indexed(bytes, None, slack + STACK_ALIGN as i32 - 1));
            self.step(Step::AddressOf { to: bytes.into(), memory });
            self.round_down(bytes, STACK_ALIGN);
            self.step(Step::GrowStack(bytes.into()));
            self.move_stack_pointer();
            Base::Dynamic
        };
        let to = self.write(value);
        self.load_address(to, Address::new(base, slack));
        if slack != 0 {
            self.round_down(to, align);
        }
    }

    fn climb_frames(&mut self, value: Value, inst: Inst) {
        const MAX_FRAMES: u64 = 1024;
        if inst.imm > MAX_FRAMES {
            return self.refuse(format_args!("`{}` more than {MAX_FRAMES} frames up", inst.opcode.name()));
        }
        self.program.needs.frame_pointer = true;
        let (to, load) = (self.write(value), op::LDR_X.scaled());
        self.copy(to, Arg::Reg(FP));
        (0..inst.imm).for_each(|_| self.op(load, [to, to]));
        if inst.opcode == Opcode::ReturnAddress {
            // Any caller may have signed it. The instruction that strips it is a no-op on processors that cannot.
            self.op(load.at(10, 1), [Arg::Reg(LR), to]);
            self.act(op::XPACLRI, []);
            self.copy(to, Arg::Reg(LR));
        }
    }

    /// By class, how many bytes of registers may hold variadic arguments. In the save area the vectors come first.
    fn variadic_bytes(&self) -> [i32; 2] {
        let bytes = |class: usize| SAVED_BYTES[class] * i32::from(ARGUMENT_REGISTERS - self.incoming.taken[class]);
        [bytes(0), if self.features.has_floats { bytes(1) } else { 0 }]
    }

    fn start_variadic_list(&mut self, list: Value) {
        let [ints, floats] = self.variadic_bytes();
        let area = *self
            .register_save_area
            .get_or_insert_with(|| self.selection.program.frame.add((ints + floats) as u64, 16));
        let (list, field, area) =
            (self.address_of(list), self.temporary(Class::Int), Address::new(Base::Object(area), 0));
        let stack = Address::new(Base::Incoming, self.incoming.stack_bytes as i32);
        for (at, pointer) in [
            (va_list::STACK, stack),
            (va_list::TOPS[0], area.offset(floats + ints)),
            (va_list::TOPS[1], area.offset(floats)),
        ] {
            self.load_address(field, pointer);
            self.access(op::STR_X, field, list.offset(at));
        }
        self.load_number(field, u64::from(-floats as u32) << 32 | u64::from(-ints as u32));
        self.access(op::STR_X, field, list.offset(va_list::OFFSETS[0]));
    }

    /// At the entry, saves the registers that may hold variadic arguments if anything will look for them.
    pub(super) fn save_variadic_registers(&mut self) {
        let Some(area) = self.register_save_area else { return };
        let [ints, floats] = self.variadic_bytes();
        for (row, first, start, end) in [(op::STR_Q, v(0), 0, floats), (op::STR_X, Reg(0), floats, floats + ints)] {
            let size = 1 << row.scale();
            for offset in (start..end).step_by(size as usize) {
                let reg = Reg(first.0 + ARGUMENT_REGISTERS - ((end - offset) / size) as u8);
                self.access(row, Arg::Reg(reg), Address::new(Base::Object(area), offset));
            }
        }
    }
}
