//! The shape of the frame.
//!
//! From the top: the return address, `rbp` if it is the frame pointer, the other saved registers, and the
//! [`Frame`](heddle_machine::frame::Frame) proper. The stack pointer stays put between prologue and epilogue unless
//! there is a frame pointer. Where it is realigned and then moves on, `rbx` remembers the aligned address.

use heddle_machine::Code;
use heddle_machine::attributes::{CodeOptions, FramePointer, STACK_ALIGN};
use heddle_machine::frame::Object;
use heddle_machine::reg::{Reg, RegSet};
use heddle_plugin::{Convention, Error, Function, Result};

use crate::abi::{also_preserved, result_registers};
use crate::encode::Size;
use crate::features::{Feature, Features};
use crate::isa::Program;
use crate::registers::{RBP, RBX, RSP, VECTOR, VOLATILE};

/// A function that calls nothing may use so many bytes below the stack pointer.
const RED_ZONE: u64 = 128;
/// Leaves room in a displacement for an offset within an object.
const MAX_FRAME_BYTES: u64 = 3 << 29;

/// The attribute of a function that changes no register but its results.
pub const SAVES_ALL: &str = "no_caller_saved_registers";

/// A register and a displacement from it.
pub type Anchor = (Reg, i32);

pub fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::new(format!("the x86-64 back end does not support {what}"))
}

/// The registers that the function must save for its convention's sake, whether it uses them or not.
pub fn saved_for_convention(function: &Function<'_>) -> Result<RegSet> {
    let (signature, convention) = (function.signature(), function.signature().convention());
    let saves_all = signature.attribute(SAVES_ALL).is_some();
    let registers = match also_preserved(convention) {
        None => return Err(unsupported(format_args!("the calling convention `{convention}`"))),
        Some(_) if saves_all && convention == Convention::PreserveNone => {
            return Err(unsupported(format_args!("`{SAVES_ALL}` with the calling convention `{convention}`")));
        }
        Some(_) if saves_all => VOLATILE,
        Some(RegSet::EMPTY) => return Ok(RegSet::EMPTY),
        Some(registers) => registers,
    };
    let features = Features::of(function);
    if features.may_have_avx512() && saves_all {
        return Err(unsupported(format_args!("`{SAVES_ALL}` with AVX-512")));
    }
    if features.may_have_avx512() && convention == Convention::PreserveAll {
        return Err(unsupported(format_args!("the calling convention `{convention}` with AVX-512")));
    }
    let absent = if features.has(Feature::Sse) { RegSet::EMPTY } else { VECTOR };
    Ok(registers - absent - result_registers(signature))
}

/// How much of each vector register [`saved_for_convention`] asks for.
pub fn saved_vector_size(function: &Function<'_>, features: Features) -> Size {
    let signature = function.signature();
    let saves_all = || signature.convention() == Convention::PreserveAll || signature.attribute(SAVES_ALL).is_some();
    if features.has(Feature::Avx) && saves_all() { Size::Ymm } else { Size::Xmm }
}

/// What must be settled before registers are allocated.
#[derive(Clone, Copy)]
pub struct Pointers {
    pub has_frame_pointer: bool,
    pub has_base_pointer: bool,
    /// The alignment that the prologue gives the stack pointer.
    pub realignment: Option<i32>,
    /// Whether objects count on that alignment, and so are not addressed by the frame pointer.
    pub aligns_objects: bool,
    pub reserved: RegSet,
    /// See [`saved_for_convention`]. The vector registers among them have `vector_area`.
    pub always_saved: RegSet,
    pub vector_area: Option<Object>,
    pub vector_size: Size,
}

impl Pointers {
    pub fn new(
        options: &CodeOptions,
        (always_saved, vector_size): (RegSet, Size),
        aligns_spills: bool,
        code: &Code,
        program: &mut Program,
    ) -> Result<Self> {
        let needs = program.needs;
        // So that no spilled vector straddles two cache lines.
        let wanted = needs.outgoing_align.max(if aligns_spills { 32 } else { 0 });
        let realignment = options.realignment.max((wanted > STACK_ALIGN).then_some(wanted));
        let has_frame_pointer = needs.frame_pointer
            || realignment.is_some()
            || options.frame_pointer == FramePointer::Always
            || options.frame_pointer == FramePointer::NonLeaf && needs.calls;
        let has_base_pointer = options.realignment.is_some() && needs.dynamic_stack;
        let mut reserved = RegSet::EMPTY;
        if has_frame_pointer || options.reserves_frame_pointer {
            reserved.insert(RBP);
        }
        if needs.claims_frame_pointer && reserved.contains(RBP) {
            return Err(unsupported("inline assembly that needs `rbp` in a function with a frame pointer"));
        }
        if has_base_pointer {
            if code.insts.iter().any(|inst| inst.clobbers.contains(RBX))
                || code.operands.iter().any(|it| it.fixed == RBX)
            {
                return Err(unsupported("an instruction that needs `rbx` in a realigned frame of varying size"));
            }
            reserved.insert(RBX);
        }
        let vectors = (always_saved & VECTOR).size();
        let vector_area =
            (vectors != 0).then(|| program.frame.add(u64::from(vector_size.bytes()) * u64::from(vectors), 16));
        let aligns_objects = aligns_spills || options.realignment.is_some();
        let realignment = realignment.map(|align| align as i32);
        Ok(Self {
            has_frame_pointer,
            has_base_pointer,
            realignment,
            aligns_objects,
            reserved,
            always_saved,
            vector_area,
            vector_size,
        })
    }
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub pointers: Pointers,
    /// The registers to push, apart from a frame pointer.
    pub saved: RegSet,
    /// Whether the epilogue cannot know where the stack pointer is.
    pub is_dynamic: bool,
    /// The stack must be touched at such intervals as it grows, so that no guard page is skipped.
    pub probe_interval: Option<i32>,
    /// What the prologue subtracts from the stack pointer after its pushes.
    pub reserved: i32,
    /// All that the function takes below its return address, apart from dynamic allocations.
    pub bytes: u64,
    /// Whether there is a prologue, and it can run later than at the entry.
    pub can_be_deferred: bool,
    pub objects: Anchor,
    /// Whether they can be reached from the stack pointer as well as from the frame pointer.
    has_two_anchors: bool,
    pub outgoing: Anchor,
    pub incoming: Anchor,
}

impl Shape {
    /// `written` are the preserved registers that the allocator has used.
    pub fn new(
        options: &CodeOptions,
        pointers: Pointers,
        program: &Program,
        written: RegSet,
        has_assembly: bool,
    ) -> Result<Self> {
        let (frame, needs, has_frame_pointer) = (&program.frame, program.needs, pointers.has_frame_pointer);
        if frame.size > MAX_FRAME_BYTES {
            return Err(unsupported(format_args!("a frame of {} bytes", frame.size)));
        }
        let base_pointer = RegSet::single(if pointers.has_base_pointer { RBX } else { Reg::NONE });
        let saved = written | base_pointer | (pointers.always_saved - VECTOR);
        let pushed = 8 * (1 + u64::from(saved.size()) + u64::from(has_frame_pointer));
        let align = if needs.calls || needs.dynamic_stack { STACK_ALIGN.into() } else { frame.align.max(8) };
        let size =
            if frame.size == 0 && align == 8 { 0 } else { (pushed + frame.size).next_multiple_of(align) - pushed };
        let is_dynamic = needs.dynamic_stack || pointers.realignment.is_some();
        let fits_red_zone = size <= RED_ZONE && options.has_red_zone && !needs.calls && !is_dynamic;
        let (size, pushed, reserved) = (size as i32, pushed as i32, if fits_red_zone { 0 } else { size as i32 });
        let deepest = i64::from(size) + i64::from(pointers.realignment.unwrap_or(0));
        let probe_interval =
            options.probe_interval.filter(|&interval| needs.dynamic_stack || deepest >= interval.into());
        let outgoing = (RSP, reserved - size);
        let objects = if pointers.has_base_pointer {
            (RBX, 0)
        } else if needs.dynamic_stack || has_frame_pointer && !pointers.aligns_objects {
            (RBP, 16 - pushed - size)
        } else {
            outgoing
        };
        // A frame pointer that is only there for profilers must be set up by the time of a call, or else at once.
        let can_be_deferred = (pushed > 8 || reserved != 0)
            && (!has_frame_pointer || needs.calls && !needs.frame_pointer && !is_dynamic)
            && probe_interval.is_none()
            && pointers.always_saved.is_empty();
        Ok(Self {
            pointers,
            saved,
            is_dynamic,
            probe_interval: probe_interval.map(|interval| interval as i32),
            reserved,
            bytes: (pushed - 8 + size) as u64,
            can_be_deferred,
            objects,
            // Inline assembly may push.
            has_two_anchors: objects.0 == RBP && !is_dynamic && !has_assembly,
            outgoing,
            incoming: if has_frame_pointer { (RBP, 16) } else { (RSP, reserved + pushed) },
        })
    }

    /// The anchor from which a place among the objects has the shorter displacement.
    #[inline]
    pub fn anchor_for(&self, offset: i32) -> Anchor {
        let is_near = |(_, start): Anchor| i8::try_from(start.wrapping_add(offset)).is_ok();
        if self.has_two_anchors && !is_near(self.objects) && is_near(self.outgoing) {
            self.outgoing
        } else {
            self.objects
        }
    }

    /// About how many instructions the epilogue has.
    pub fn epilogue_weight(&self) -> usize {
        self.saved.size() as usize + usize::from(self.pointers.has_frame_pointer) + usize::from(self.reserved != 0)
    }

    /// Each pushed register with its offset from the frame address, in order.
    pub fn pushes(&self) -> impl Iterator<Item = (Reg, i32)> + use<> {
        let frame_pointer = self.pointers.has_frame_pointer.then_some(RBP);
        frame_pointer.into_iter().chain(self.saved.iter()).zip((2..).map(|slot| -8 * slot))
    }
}
