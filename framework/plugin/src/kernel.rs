//! What kernels ask of the machine that runs them.
//!
//! A kernel is a function with the convention [`SpirKernel`](crate::Convention::SpirKernel). It runs once for each
//! *work-item*. Some targets run several work-items in lockstep, one in each *lane* of a *wave*.

use crate::{Attributes, Builder, Function, Opcode, SignatureParts, Type, Value};

const PREFIX: &str = "heddle.kernel.";

open_enum! {
    /// An operation of kernels. In the IR it is a call of the declared function `heddle.kernel.NAME`.
    ///
    /// The first seven are OpenCL's queries. Each takes a dimension, a constant `i32` below 3, and gives an `i64`.
    Intrinsic(u8) {
        LocalId = 0 "local_id",
        GlobalId = 1 "global_id",
        GroupId = 2 "group_id",
        LocalSize = 3 "local_size",
        GlobalSize = 4 "global_size",
        GroupCount = 5 "group_count",
        GlobalOffset = 6 "global_offset",
        /// How many dimensions there are, as an `i32`.
        Dimensions = 7 "dimensions",
        /// `[position, byte offset]`, both constant `i32`: a scalar in one of the kernel's arguments.
        Argument = 8 "argument",
        /// Waits for the rest of the work-group, whose writes are then visible.
        Barrier = 9 "barrier",
        /// `[i1]`, giving it back. It is known to be the same in all active lanes.
        Uniform = 10 "uniform",
        /// The mask of the lanes that hold a work-item.
        Launched = 11 "launched",
        /// `[mask]`: the lanes that are active from here, and in the dominated blocks that do not say otherwise.
        Activate = 12 "activate",
        /// `[mask]`: whether it is true in any lane, active or not.
        Any = 13 "any",
    }
}

impl Intrinsic {
    /// The intrinsic that an instruction calls, if it does.
    pub fn of(function: &Function<'_>, value: Value) -> Option<Self> {
        let callee = (function.opcode(value) == Opcode::Call).then(|| function.direct_callee(value))??;
        Self::from_name(function.symbol_name(callee).strip_prefix(PREFIX)?.split('.').next()?)
    }

    /// Inserts a call that gives a value of type `ty`.
    pub fn call(self, builder: &mut Builder<'_, '_>, ty: Type, operands: &[Value]) -> Value {
        let types: Vec<Type> = operands.iter().map(|&operand| builder.ty(operand)).collect();
        let mut parts = SignatureParts::new(ty, &types);
        let no_memory = Attributes::NO_READ | Attributes::NO_WRITE;
        parts.attributes = Attributes::NO_UNWIND | Attributes::WILL_RETURN;
        parts.attributes |= match self {
            Self::Barrier | Self::Activate => Attributes::CONVERGENT,
            Self::Uniform | Self::Any => Attributes::CONVERGENT | no_memory,
            _ => Attributes::SPECULATABLE | no_memory,
        };
        let overload = if self == Self::Argument { format!(".{ty}") } else { String::new() };
        let callee = builder.declare(&format!("{PREFIX}{}{overload}", self.name()), parts.intern());
        builder.call(callee, operands)
    }
}

/// A symbol's name in PTX, where the back end declares it and the launcher looks it up. Different names stay different.
#[doc(hidden)]
pub fn ptx_identifier(name: &str) -> String {
    /// What NVIDIA's assembler does not take for a name, and the back end's own variables.
    const RESERVED: [&str; 7] = ["_", "A7", "WARP_SZ", "function_name", "inlined_at", "heddle_local", "heddle_range"];
    let mut identifier = String::new();
    for (position, byte) in name.bytes().enumerate() {
        let is_barred_here = position == 0 && (byte.is_ascii_digit() || RESERVED.contains(&name));
        if (byte.is_ascii_alphanumeric() || byte == b'_') && !is_barred_here {
            identifier.push(byte.into());
        } else {
            identifier += &format!("${byte:02x}");
        }
    }
    identifier
}
