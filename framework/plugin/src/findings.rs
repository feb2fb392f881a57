//! What a function's body shows of its parameters and its result, for the use of its callers.

use abi_stable::StableAbi;
use bytemuck::{Pod, Zeroable};

use crate::{Function, ParamFlags, Symbol, SymbolKind, Type, Value};

/// What holds of a function beyond what it declares. It starts empty.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default, Pod, Zeroable, StableAbi)]
#[repr(C)]
pub struct Findings {
    params: [ParamFlags; 12],
    result: ParamFlags,
    has_constant: u32,
    constant: u64,
}

impl Findings {
    /// The promises that a parameter keeps, such as `NO_CAPTURE`.
    #[inline]
    pub fn param(&self, index: usize) -> ParamFlags {
        self.params.get(index).copied().unwrap_or_default()
    }

    /// Those that the result keeps, such as `NON_NULL`.
    #[inline]
    pub fn result(&self) -> ParamFlags {
        self.result
    }

    /// The bits of the result, if it is always one `Const`.
    #[inline]
    pub fn constant_result(&self) -> Option<u64> {
        (self.has_constant != 0).then_some(self.constant)
    }

    /// Adds to a parameter's promises. Only those of the first 12 are kept.
    pub fn add_to_param(&mut self, index: usize, flags: ParamFlags) {
        self.params.get_mut(index).into_iter().for_each(|known| *known |= flags);
    }

    /// Adds to the result's promises.
    pub fn add_to_result(&mut self, flags: ParamFlags) {
        self.result |= flags;
    }

    /// Says that the result is always the `Const` with these bits.
    pub fn set_constant_result(&mut self, bits: u64) {
        (self.has_constant, self.constant) = (1, bits);
    }
}

/// A scalar that a function reads through a pointer parameter, and that its callers may load for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, StableAbi)]
#[repr(C)]
pub struct ParamPart {
    /// The parameter's index.
    pub param: u32,
    /// Where the scalar lies, from the pointer.
    pub offset: u32,
    /// Its type.
    pub ty: Type,
}

/// Calls.
impl<'s> Function<'s> {
    /// The findings on the function that a call names, if it calls that with the right types.
    #[inline]
    pub fn call_findings(&self, call: Value) -> Option<&'s Findings> {
        self.findings(self.matching_callee(call)?)
    }

    /// The function that a call names directly, if the two agree on the types of the result and the fixed parameters.
    pub fn matching_callee(&self, call: Value) -> Option<Symbol> {
        let callee = self.direct_callee(call)?;
        let (info, own) = (self.symbol_info(callee), self.inst(call).signature());
        let fixed = || &own.param_types()[..own.variadic_after().unwrap_or(own.param_types().len())];
        let agree = || fixed() == info.signature.param_types() && own.result().ty == info.signature.result().ty;
        (info.kind == SymbolKind::Function && agree()).then_some(callee)
    }

    /// What is known of a call's argument: the call's own flags, and those that its callee declares or was found to
    /// keep. Argument 0 is operand 1.
    pub fn argument_flags(&self, call: Value, index: usize) -> ParamFlags {
        let own = self.inst(call).signature().param(index).flags;
        let Some(callee) = self.matching_callee(call) else { return own };
        let declared = self.symbol_info(callee).signature.params().nth(index).map(|param| param.flags);
        own | declared.unwrap_or_default() | self.findings(callee).map(|found| found.param(index)).unwrap_or_default()
    }
}
