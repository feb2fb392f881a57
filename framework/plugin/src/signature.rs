//! Signatures of functions and calls: types, how each value is passed, and attributes.

use std::fmt;

use bytemuck::{Pod, Zeroable};

use crate::Type;
use crate::record::{Record, as_text, push_text, take_bytes};

bit_set! {
    /// What is known of a function or a call, and how it wants to be compiled.
    Attributes(u32) {
        NO_UNWIND = 0,
        NO_RETURN = 1,
        /// Returns or unwinds; never loops for ever or exits.
        WILL_RETURN = 2,
        RETURNS_TWICE = 3,
        CONVERGENT = 4,
        /// Reads no memory that its caller can see.
        NO_READ = 5,
        /// Writes no memory that its caller can see, and has no other side effect.
        NO_WRITE = 6,
        /// Accesses only memory that its pointer arguments point into.
        ARGUMENT_MEMORY_ONLY = 7,
        SPECULATABLE = 8,
        MUST_PROGRESS = 9,
        COLD = 10,
        HOT = 11,
        NO_INLINE = 12,
        ALWAYS_INLINE = 13,
        INLINE_HINT = 14,
        OPT_NONE = 15,
        OPT_SIZE = 16,
        /// Not to be taken for the library function of the same name.
        NO_BUILTIN = 17,
        NO_DUPLICATE = 18,
        NAKED = 19,
        STRICT_FP = 20,
        NO_RED_ZONE = 21,
        NULL_IS_VALID = 22,
        /// Accesses only `errno`, memory that no other code can reach, and what its pointer arguments point into.
        ARGUMENT_OR_HIDDEN_MEMORY = 26,
    }
}

bit_set! {
    /// How a parameter or result is passed, and what is known of it.
    ParamFlags(u32) {
        ZERO_EXTEND = 0,
        SIGN_EXTEND = 1,
        /// The pointer stands for a copy of [`Param::size`] bytes.
        BY_VALUE = 2,
        STRUCT_RETURN = 3,
        IN_REGISTER = 4,
        NEST = 5,
        NO_ALIAS = 6,
        NO_CAPTURE = 7,
        NON_NULL = 8,
        READ_ONLY = 9,
        /// An indirect operand of inline assembly, of [`Param::size`] bytes.
        ELEMENT_TYPE = 10,
        /// This and the next parameter are the low and high half of one integer that a target has split.
        PAIR = 11,
        /// The callee may note the address, but keeps no pointer through which memory is accessed.
        ADDRESS_ONLY = 12,
        /// [`Param::size`] bytes there can be read for as long as the function runs.
        DEREFERENCEABLE = 13,
        /// The integer is in [`Param::range`], or is poison.
        RANGE = 14,
        /// The bytes that can be read there can be written too.
        WRITABLE = 15,
        /// The caller does not read what is there if the function unwinds.
        DEAD_ON_UNWIND = 16,
        /// The caller does not read what is there once the function has returned.
        DEAD_ON_RETURN = 17,
        /// Every bit is defined. It is kept only for MemorySanitizer, where it says how the value's shadow is passed.
        NO_UNDEF = 20,
        /// One element, of [`Param::size`] bytes, of an array that a target has split. The elements go in consecutive
        /// registers or else all in memory. The first has the array's [`Param::align`], and the others have 0.
        CONSECUTIVE = 24,
    }
}

open_enum! {
    /// A calling convention, numbered as in LLVM.
    Convention(u32) {
        C = 0 "ccc",
        Fast = 8 "fastcc",
        Cold = 9 "coldcc",
        Ghc = 10 "ghccc",
        AnyRegister = 13 "anyregcc",
        PreserveMost = 14 "preserve_mostcc",
        PreserveAll = 15 "preserve_allcc",
        Swift = 16 "swiftcc",
        CxxFastTls = 17 "cxx_fast_tlscc",
        Tail = 18 "tailcc",
        SwiftTail = 20 "swifttailcc",
        PreserveNone = 21 "preserve_nonecc",
        StdCall = 64 "x86_stdcallcc",
        FastCall = 65 "x86_fastcallcc",
        ThisCall = 70 "x86_thiscallcc",
        PtxKernel = 71 "ptx_kernel",
        PtxDevice = 72 "ptx_device",
        SpirFunction = 75 "spir_func",
        SpirKernel = 76 "spir_kernel",
        IntelOpenCl = 77 "intel_ocl_bicc",
        SystemV = 78 "x86_64_sysvcc",
        Win64 = 79 "win64cc",
        VectorCall = 80 "x86_vectorcallcc",
        Interrupt = 83 "x86_intrcc",
        AmdGpuKernel = 91 "amdgpu_kernel",
        RegCall = 92 "x86_regcallcc",
    }
}

/// As LLVM writes it.
impl fmt::Display for Convention {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if Self::ALL.contains(self) { out.write_str(self.name()) } else { write!(out, "cc {}", self.0) }
    }
}

/// A parameter or a result.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Param {
    /// Its type.
    pub ty: Type,
    /// How it is passed.
    pub flags: ParamFlags,
    /// The bytes pointed to, with `BY_VALUE`, `STRUCT_RETURN`, `ELEMENT_TYPE` or `DEREFERENCEABLE`.
    pub size: u32,
    /// Their alignment, or 0. With `RANGE`, this and `size` encode the range instead. For an array, it is the
    /// alignment that the argument has on the stack.
    pub align: u32,
}

impl Param {
    /// How many bytes are sure to be there, if it is a pointer.
    #[inline]
    pub fn dereferenceable(self) -> u64 {
        let sized = ParamFlags::BY_VALUE | ParamFlags::STRUCT_RETURN | ParamFlags::DEREFERENCEABLE;
        if self.flags.intersects(sized) { self.size.into() } else { 0 }
    }
}

impl From<Type> for Param {
    fn from(ty: Type) -> Self {
        Self { ty, ..Self::zeroed() }
    }
}

/// A [`Signature`] taken apart, to be changed and [interned](Self::intern) again.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct SignatureParts<'a> {
    /// The result.
    pub result: Param,
    /// The parameters; for a call, one per argument.
    pub params: Vec<Param>,
    /// For a variadic function, how many parameters stand before the `...`.
    pub variadic_after: Option<usize>,
    /// The calling convention.
    pub convention: Convention,
    /// The attributes that Heddle understands.
    pub attributes: Attributes,
    /// The others: `"key"="value"` (the value may be empty), or a keyword such as `uwtable(sync)` with no value.
    pub named: Vec<(&'a str, Option<&'a str>)>,
}

// A signature's record data: these three words, three per type, then the named attributes.
const VARIADIC_AFTER: usize = 0;
const CONVENTION: usize = 1;
const ATTRIBUTES: usize = 2;
const PARAMS: usize = 3;

impl SignatureParts<'_> {
    /// A C function with these types and no attributes.
    pub fn new(result: Type, params: &[Type]) -> Self {
        Self {
            result: result.into(),
            params: params.iter().map(|&ty| ty.into()).collect(),
            variadic_after: None,
            convention: Convention::C,
            attributes: Attributes::NONE,
            named: Vec::new(),
        }
    }

    /// Interns the signature.
    pub fn intern(&self) -> Signature {
        let slots = || std::iter::once(&self.result).chain(&self.params);
        let types: Vec<Type> = slots().map(|slot| slot.ty).collect();
        let mut data = Vec::with_capacity(PARAMS + 3 * types.len());
        data.extend([self.variadic_after.map_or(u32::MAX, |fixed| fixed as u32), self.convention.0, self.attributes.0]);
        data.extend(slots().flat_map(|slot| [slot.flags.0, slot.size, slot.align]));
        for &(key, value) in &self.named {
            data.push(value.is_some().into());
            push_text(&mut data, key);
            push_text(&mut data, value.unwrap_or_default());
        }
        Signature(Record::new(&types, &data).to_raw())
    }
}

newtype! {
    /// An interned signature.
    Signature(u32)
}

impl Signature {
    /// A C function with these types and no attributes.
    pub fn new(result: Type, params: &[Type]) -> Self {
        SignatureParts::new(result, params).intern()
    }

    /// A C function with these parameters and then `...`.
    pub fn variadic(result: Type, params: &[Type]) -> Self {
        SignatureParts { variadic_after: Some(params.len()), ..SignatureParts::new(result, params) }.intern()
    }

    #[inline]
    fn contents(self) -> (&'static [Type], &'static [u32]) {
        Record::from_raw(self.0).contents()
    }

    #[inline]
    fn slots(self) -> impl ExactSizeIterator<Item = Param> + Clone {
        let (types, data) = self.contents();
        types.iter().zip(data[PARAMS..].as_chunks().0).map(|(&ty, &[flags, size, align])| Param {
            ty,
            flags: ParamFlags(flags),
            size,
            align,
        })
    }

    /// The result.
    #[inline]
    pub fn result(self) -> Param {
        self.slots().next().expect("a signature has a result")
    }

    /// The parameters; for a call, one per argument.
    #[inline]
    pub fn params(self) -> impl ExactSizeIterator<Item = Param> + Clone {
        self.slots().skip(1)
    }

    /// One parameter.
    #[inline]
    pub fn param(self, index: usize) -> Param {
        let (types, data) = self.contents();
        let [flags, size, align] = data[PARAMS..].as_chunks().0[index + 1];
        Param { ty: types[index + 1], flags: ParamFlags(flags), size, align }
    }

    /// The parameters' types.
    #[inline]
    pub fn param_types(self) -> &'static [Type] {
        &self.contents().0[1..]
    }

    /// For a variadic function, how many parameters stand before the `...`.
    #[inline]
    pub fn variadic_after(self) -> Option<usize> {
        Some(self.contents().1[VARIADIC_AFTER]).filter(|&fixed| fixed != u32::MAX).map(|fixed| fixed as usize)
    }

    /// The calling convention.
    pub fn convention(self) -> Convention {
        Convention(self.contents().1[CONVENTION])
    }

    /// The attributes that Heddle understands.
    #[inline]
    pub fn attributes(self) -> Attributes {
        Attributes(self.contents().1[ATTRIBUTES])
    }

    /// The other attributes: see [`SignatureParts::named`].
    pub fn named_attributes(self) -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
        self.named_bytes().map(|(key, value)| (as_text(key), value.map(as_text)))
    }

    fn named_bytes(self) -> impl Iterator<Item = (&'static [u8], Option<&'static [u8]>)> {
        let (types, data) = self.contents();
        let mut rest = &data[PARAMS + 3 * types.len()..];
        std::iter::from_fn(move || {
            let has_value = *rest.split_off_first()? != 0;
            let (key, value) = (take_bytes(&mut rest), take_bytes(&mut rest));
            Some((key, has_value.then_some(value)))
        })
    }

    /// The value of a named attribute, such as `"target-features"`; empty if it is present without one.
    pub fn attribute(self, key: &str) -> Option<&'static str> {
        self.named_bytes().find(|&(name, _)| name == key.as_bytes()).map(|(_, value)| value.map_or("", as_text))
    }

    /// Whether the name of any of its named attributes starts so.
    pub fn has_attribute_like(self, prefix: &str) -> bool {
        self.named_bytes().any(|(name, _)| name.starts_with(prefix.as_bytes()))
    }

    /// Whether the two have the same [named attributes](Self::named_attributes), in the same order.
    pub fn has_named_attributes_of(self, other: Self) -> bool {
        let named = |(types, data): (&[Type], &'static [u32])| &data[PARAMS + 3 * types.len()..];
        named(self.contents()) == named(other.contents())
    }

    /// Takes the signature apart.
    pub fn parts(self) -> SignatureParts<'static> {
        SignatureParts {
            result: self.result(),
            params: self.params().collect(),
            variadic_after: self.variadic_after(),
            convention: self.convention(),
            attributes: self.attributes(),
            named: self.named_attributes().collect(),
        }
    }
}

impl fmt::Debug for Signature {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts().fmt(out)
    }
}
