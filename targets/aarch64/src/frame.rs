//! The shape of the frame.
//!
//! From the top: the saved registers, with `x29` and `x30` lowest, and then the [`Frame`](heddle_machine::frame::Frame)
//! proper. A small frame lies above the saved registers instead, so that the first store makes room for it all. The
//! stack pointer stays put between prologue and epilogue unless there is a dynamic allocation. Then `x28` remembers it.

use heddle_machine::Code;
use heddle_machine::attributes::{CodeOptions, FramePointer, STACK_ALIGN};
use heddle_machine::reg::{Reg, RegSet};
use heddle_plugin::{Error, Result};
use smallvec::SmallVec;

use crate::features::{Features, Signing};
use crate::isa::Program;
use crate::registers::{BASE, FP, GENERAL, LR, SP, VECTOR};

/// Leaves room in a displacement for an offset within an object.
const MAX_FRAME_BYTES: u64 = 3 << 29;
/// What a function may leave untouched above the stack pointer when it calls. A larger frame also gets a frame pointer,
/// so that its unwind rules need not follow each step of its making.
const MAX_UNPROBED_BYTES: u64 = 1024;

/// A register and a displacement from it.
pub type Anchor = (Reg, i32);

pub fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::new(format!("the AArch64 back end does not support {what}"))
}

/// What must be settled before registers are allocated.
#[derive(Clone, Copy)]
pub struct Demands {
    /// The alignment that the prologue gives the stack pointer, if it is more than it always has.
    realignment: Option<u32>,
    signing: Signing,
    pub reserved: RegSet,
}

impl Demands {
    pub fn new(options: &CodeOptions, features: Features, code: &Code, program: &Program) -> Result<Self> {
        let mut reserved = features.reserved;
        if program.needs.dynamic_stack {
            if code.insts.iter().any(|inst| inst.clobbers.contains(BASE))
                || code.operands.iter().any(|it| it.fixed == BASE)
            {
                return Err(unsupported("an instruction that needs `x28` in a frame of varying size"));
            }
            reserved.insert(BASE);
        }
        let realignment = options.realignment.max(Some(program.needs.outgoing_align)).filter(|&it| it > STACK_ALIGN);
        Ok(Self { realignment, signing: features.signing, reserved })
    }
}

pub struct Shape {
    /// Each takes 16 bytes, from the lowest. The second of a pair may be `Reg::NONE`.
    pub saved: SmallVec<[[Reg; 2]; 14]>,
    /// What the first store takes from the stack pointer, and what is subtracted after the last.
    pub pushed: i32,
    pub reserved: i32,
    pub has_frame_pointer: bool,
    pub has_base_pointer: bool,
    pub realignment: Option<u32>,
    /// The stack must be touched at such intervals as it grows, so that no guard page is skipped.
    pub probe_interval: Option<u32>,
    pub probes_prologue: bool,
    pub signs_return_address: bool,
    /// Whether there is a prologue, and it can run later than at the entry.
    pub can_be_deferred: bool,
    pub objects: Anchor,
    /// The frame address, which is where the arguments on the stack start.
    pub incoming: Anchor,
}

impl Shape {
    /// `written` are the preserved registers that the function overwrites.
    pub fn new(options: &CodeOptions, demands: Demands, program: &Program, mut written: RegSet) -> Result<Self> {
        let (frame, needs) = (&program.frame, program.needs);
        if frame.size > MAX_FRAME_BYTES {
            return Err(unsupported(format_args!("a frame of {} bytes", frame.size)));
        }
        let is_large = frame.size > MAX_UNPROBED_BYTES || demands.realignment.is_some();
        let must_chain = needs.frame_pointer || is_large || options.frame_pointer == FramePointer::Always;
        let has_frame_pointer = must_chain || options.frame_pointer == FramePointer::NonLeaf && needs.calls;
        if needs.dynamic_stack {
            written.insert(BASE);
        }
        let record = [has_frame_pointer.then_some(FP), (has_frame_pointer || needs.calls).then_some(LR)];
        let general: SmallVec<[Reg; 20]> = record.into_iter().flatten().chain((written & GENERAL).iter()).collect();
        let vectors: SmallVec<[Reg; 8]> = (written & VECTOR).iter().collect();
        let pairs = general.chunks(2).chain(vectors.chunks(2));
        let saved: SmallVec<[_; 14]> = pairs.map(|pair| [pair[0], pair.get(1).copied().unwrap_or(Reg::NONE)]).collect();

        let (size, saved_bytes) = (frame.size.next_multiple_of(STACK_ALIGN.into()) as i32, 16 * saved.len() as i32);
        let reach = saved.first().map_or(0, |first| if first[1].is_some() { 496 } else { 240 });
        let is_compact = saved_bytes + size <= reach
            && frame.outgoing == 0
            && !needs.dynamic_stack
            && !is_large
            && program.on_smashed_stack.is_none();
        let (pushed, reserved) = if is_compact { (saved_bytes + size, 0) } else { (saved_bytes, size) };
        let signs_return_address =
            demands.signing == Signing::All || demands.signing == Signing::NonLeaf && record[1].is_some();
        Ok(Self {
            saved,
            pushed,
            reserved,
            has_frame_pointer,
            has_base_pointer: needs.dynamic_stack,
            realignment: demands.realignment,
            probe_interval: options.probe_interval,
            probes_prologue: options.probe_interval.is_some() && is_large,
            signs_return_address,
            // A frame pointer that is only there for profilers must be set up by the time of a call.
            can_be_deferred: pushed + reserved != 0
                && !needs.frame_pointer
                && demands.realignment.is_none()
                && (options.frame_pointer != FramePointer::Always || needs.calls)
                && demands.signing != Signing::All,
            objects: (if needs.dynamic_stack { BASE } else { SP }, if is_compact { saved_bytes } else { 0 }),
            incoming: if has_frame_pointer { (FP, pushed) } else { (SP, pushed + reserved) },
        })
    }

    /// All that the function takes of the stack, apart from dynamic allocations.
    pub fn bytes(&self) -> i32 {
        self.pushed + self.reserved
    }

    /// About how many instructions the epilogue has.
    pub fn epilogue_weight(&self) -> usize {
        self.saved.len() + usize::from(self.reserved != 0) + usize::from(self.signs_return_address)
    }

    /// Each saved register with its offset from the frame address.
    pub fn saves(&self) -> impl Iterator<Item = (Reg, i32)> {
        self.saved.iter().flatten().copied().zip((-self.pushed..).step_by(8)).filter(|save| save.0.is_some())
    }
}
