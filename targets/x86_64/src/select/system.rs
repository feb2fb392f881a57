//! The intrinsics that speak to the processor or its caches. Most of their instructions have implied operands.

use heddle_machine::reg::Reg;
use heddle_plugin::{Type, Value};
use smallvec::SmallVec;

use super::Selector;
use crate::encode::{Op, Size, op};
use crate::registers::{RAX, RCX, RDX, VECTOR};

/// Where an operand goes.
#[derive(Clone, Copy)]
enum Place {
    /// What a pointer points to.
    Memory,
    AnyRegister,
    At(Reg),
}

use Place::{AnyRegister, At, Memory};

/// The mask of the components to save or restore is in `edx:eax`.
const STATE: &[Place] = &[Memory, At(RDX), At(RAX)];

/// The name without its `llvm.x86.`, the instruction, its operands, and whether it gives a result in a register.
const INTRINSICS: &[(&str, Op, &[Place], bool)] = &[
    ("mmx.emms", op!("emms"), &[], false),
    ("sse.sfence", op!("sfence"), &[], false),
    ("sse2.lfence", op!("lfence"), &[], false),
    ("sse2.mfence", op!("mfence"), &[], false),
    ("sse2.pause", op!("pause"), &[], false),
    ("serialize", op!("serialize"), &[], false),
    ("sse3.monitor", op!("monitor"), &[At(RAX), At(RCX), At(RDX)], false),
    ("sse3.mwait", op!("mwait"), &[At(RCX), At(RAX)], false),
    ("clflushopt", op!("clflushopt m8"), &[Memory], false),
    ("clwb", op!("clwb m8"), &[Memory], false),
    ("cldemote", op!("cldemote m8"), &[Memory], false),
    ("clzero", op!("clzero"), &[At(RAX)], false),
    ("fxsave", op!("fxsave m"), &[Memory], false),
    ("fxsave64", op!("fxsave64 m"), &[Memory], false),
    ("fxrstor", op!("fxrstor m"), &[Memory], false),
    ("fxrstor64", op!("fxrstor64 m"), &[Memory], false),
    ("xsave", op!("xsave m"), STATE, false),
    ("xsave64", op!("xsave64 m"), STATE, false),
    ("xsavec", op!("xsavec m"), STATE, false),
    ("xsavec64", op!("xsavec64 m"), STATE, false),
    ("xsaveopt", op!("xsaveopt m"), STATE, false),
    ("xsaveopt64", op!("xsaveopt64 m"), STATE, false),
    ("xsaves", op!("xsaves m"), STATE, false),
    ("xsaves64", op!("xsaves64 m"), STATE, false),
    ("xrstor", op!("xrstor m"), STATE, false),
    ("xrstor64", op!("xrstor64 m"), STATE, false),
    ("xrstors", op!("xrstors m"), STATE, false),
    ("xrstors64", op!("xrstors64 m"), STATE, false),
    ("xsetbv", op!("xsetbv"), &[At(RCX), At(RDX), At(RAX)], false),
    ("rdpid", op!("rdpid r64/"), &[], true),
    ("rdfsbase.32", op!("rdfsbase rY/", Size::Dword), &[], true),
    ("rdfsbase.64", op!("rdfsbase rY/", Size::Qword), &[], true),
    ("rdgsbase.32", op!("rdgsbase rY/", Size::Dword), &[], true),
    ("rdgsbase.64", op!("rdgsbase rY/", Size::Qword), &[], true),
    ("wrfsbase.32", op!("wrfsbase rY/", Size::Dword), &[AnyRegister], false),
    ("wrfsbase.64", op!("wrfsbase rY/", Size::Qword), &[AnyRegister], false),
    ("wrgsbase.32", op!("wrgsbase rY/", Size::Dword), &[AnyRegister], false),
    ("wrgsbase.64", op!("wrgsbase rY/", Size::Qword), &[AnyRegister], false),
];

impl Selector<'_, '_> {
    /// Selects the intrinsic, unless it is not in the list. `name` lacks its `llvm.`.
    pub(super) fn select_system_intrinsic(&mut self, call: Value, name: &str) -> bool {
        let known = name.strip_prefix("x86.").and_then(|name| INTRINSICS.iter().find(|known| known.0 == name));
        let Some(&(stem, op, places, has_result)) = known else { return false };
        let (function, operands) = (self.function, &self.function.operands(call)[1..]);
        let is_word = |ty: Type| matches!(ty, Type::I32 | Type::I64) || ty.is_ptr();
        let fits = |(place, &operand)| match place {
            &Memory => function.ty(operand).is_ptr(),
            _ => is_word(function.ty(operand)),
        };
        let ty = function.ty(call);
        let result_fits = if has_result { is_word(ty) } else { ty.is_void() };
        if !self.has(op.row().feature)
            || !result_fits
            || places.len() != operands.len()
            || !places.iter().zip(operands).all(fits)
        {
            self.refuse(format_args!("the intrinsic `llvm.{name}` with these operands and target features"));
            return true;
        }

        let mut args = SmallVec::<[_; 1]>::new();
        for (&place, &operand) in places.iter().zip(operands) {
            match place {
                Memory => args.push(self.memory_at(operand)),
                AnyRegister => args.push(self.read(operand)),
                At(register) => _ = self.read_at(operand, register),
            }
        }
        if has_result {
            args.push(self.write(call));
        }
        if stem.contains("rstor") {
            self.pending.clobbers |= VECTOR;
        }
        self.encode_row(op.row(), &args, None);
        true
    }
}
