//! The intrinsics that reach the back end as calls, since neither the IR nor the legaliser has an operation for them.

use heddle_aarch64_isa::assembler::system_field;
use heddle_aarch64_isa::{Word, op};
use heddle_machine::reg::{Class, Reg};
use heddle_plugin::{Signature, Type, Value};

use super::Selector;
use super::build::SPARE;
use crate::isa::Arg;
use crate::registers::PRESERVED;

/// The numbers by which `brk` tells a debugger or a kernel why it has stopped. A failed check adds its own.
pub const TRAP: u32 = 1;
pub const DEBUG_TRAP: u32 = 0xf000;
const FAILED_CHECK: u32 = 0x5500;

pub const THREAD_POINTER: u32 = system_field([3, 3, 13, 0, 2]);
const VIRTUAL_COUNTER: u32 = system_field([3, 3, 14, 0, 2]);
const FLOAT_CONTROL: u32 = system_field([3, 3, 4, 4, 0]);
const FLOAT_STATUS: u32 = system_field([3, 3, 4, 4, 1]);
/// Where the control register has the rounding mode. Its number is C's less one, modulo 4.
const ROUNDING: u32 = 22;

impl Selector<'_, '_> {
    /// `name` lacks its `llvm.`.
    pub(super) fn select_named_intrinsic(&mut self, call: Value, name: &str) {
        let (function, ty) = (self.function, self.function.ty(call));
        let arguments = &function.operands(call)[1..];
        let numbers: Option<Vec<u32>> = arguments.iter().map(|&it| Some(function.const_bits(it)? as u32)).collect();
        let (is_word, read) = (|value| Class::of(function.ty(value)) == Class::Int, |register| op::MRS.at(5, register));
        let barrier = |second: u32, option: u32| Word(op::DMB.0 & !0xe0).at(5, second).at(8, option);
        match (name.trim_end_matches(|letter: char| letter.is_ascii_digit()), arguments, numbers.as_deref()) {
            ("trap" | "debugtrap" | "ubsantrap", [] | [_], Some(code)) if ty.is_void() => self.trap(call, name, code),
            ("clear_cache" | "clear_cache.p", &[start, end], _) if ty.is_void() && is_word(start) && is_word(end) => {
                let callee = self.direct(function.declare("__clear_cache", Signature::new(ty, &[Type::PTR; 2])), false);
                self.call_plainly(callee, arguments);
            }
            ("readcyclecounter" | "readsteadycounter", [], _) if ty == Type::I64 => {
                self.define(call, read(VIRTUAL_COUNTER), [])
            }
            ("thread.pointer" | "thread.pointer.p", [], _) if ty.is_ptr() => {
                self.define(call, read(THREAD_POINTER), [])
            }
            ("aarch64.get.fpcr", [], _) if ty == Type::I64 => self.define(call, read(FLOAT_CONTROL), []),
            ("aarch64.get.fpsr", [], _) if ty == Type::I64 => self.define(call, read(FLOAT_STATUS), []),
            (stem @ ("aarch64.set.fpcr" | "aarch64.set.fpsr"), &[bits], _) if ty.is_void() && is_word(bits) => {
                let bits = self.source(bits);
                self.act(op::MSR.at(5, if stem.ends_with("cr") { FLOAT_CONTROL } else { FLOAT_STATUS }), [bits]);
            }
            ("get.rounding" | "flt.rounds", [], _) if ty == Type::I32 => {
                let to = self.write(call);
                self.op(read(FLOAT_CONTROL), [to]);
                self.op(op::ADD_IMM.with_addend(1 << ROUNDING).expect("it is one bit"), [to, to]);
                self.op(op::UBFM.extracting(false, ROUNDING, 2), [to, to]);
            }
            ("set.rounding", &[mode], _) if ty.is_void() && is_word(mode) => {
                let (mode, control) = (self.read(mode), self.temporary(Class::Int));
                self.op(read(FLOAT_CONTROL), [control]);
                self.op(op::SUB_IMM.at(10, 1), [SPARE, mode]);
                self.op(op::BFM.inserting(true, ROUNDING, 2), [control, SPARE]);
                self.act(op::MSR.at(5, FLOAT_CONTROL), [control]);
            }
            // Garbage collectors ask for this, to find on the stack what their callers hold in registers.
            ("eh.unwind.init", [], _) if ty.is_void() => {
                self.program.needs.frame_pointer = true;
                self.pending.clobbers |= PRESERVED;
            }
            ("aarch64.hint", _, Some(&[number @ ..128])) if ty.is_void() => self.act(op::NOP.at(5, number), []),
            ("aarch64.dsb", _, Some(&[option @ ..16])) if ty.is_void() => self.act(barrier(4, option), []),
            ("aarch64.dmb", _, Some(&[option @ ..16])) if ty.is_void() => self.act(barrier(5, option), []),
            ("aarch64.isb", _, Some(&[option @ ..16])) if ty.is_void() => self.act(barrier(6, option), []),
            ("aarch64.clrex", [], _) if ty.is_void() => self.act(op::CLREX, []),
            ("aarch64.break", _, Some(&[code @ ..=0xffff])) if ty.is_void() => self.act(op::BRK.at(5, code), []),
            ("aarch64.prefetch", &[pointer, write, level, streams, data], _)
                if let [Some(write @ ..2), Some(level @ ..4), Some(streams @ ..2), Some(data @ ..2)] =
                    [write, level, streams, data].map(|it| function.const_bits(it))
                    && ty.is_void()
                    && function.ty(pointer).is_ptr() =>
            {
                let (operation, address) =
                    (write << 4 | (1 - data) << 3 | level << 1 | streams, self.address_of(pointer));
                self.access(op::PRFM, Arg::Reg(Reg(operation as u8)), address);
            }
            _ => self.refuse(format_args!("the intrinsic `llvm.{name}`")),
        }
    }

    fn trap(&mut self, call: Value, kind: &str, code: &[u32]) {
        let (function, signature) = (self.function, self.function.inst(call).signature());
        self.program.needs.unique_calls |= self.program.call_options.get(function, signature).is_unique;
        if let Some(handler) = signature.attribute("trap-func-name") {
            let callee = self.direct(function.declare(handler, Signature::new(Type::VOID, &[])), false);
            return self.call_plainly(callee, &function.operands(call)[1..]);
        }
        let plain = if kind == "debugtrap" { DEBUG_TRAP } else { TRAP };
        self.act(op::BRK.at(5, code.first().map_or(plain, |code| FAILED_CHECK | code & 0xff)), []);
    }
}
