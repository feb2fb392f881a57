//! Machine instructions in SSA form, as far as the register allocator needs to know them.
//!
//! There are no copies and no two-address instructions: a result that must overwrite an operand is only
//! [tied](Operand::tied) to it, and the target moves the operand first if the two end up apart. Condition flags never
//! live from one instruction to the next, so the allocator may put moves anywhere. Phis are the parameters of a block,
//! and each edge has an argument for each.

use crate::flow::Flow;
use crate::reg::{Class, Reg, RegSet};
use crate::{NONE, Run, refill};

/// A virtual register. It has one definition, or is a [constant](Code::new_constant) and has none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct VReg(pub u32);

impl VReg {
    pub const NONE: Self = Self(u32::MAX);

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// Rematerialisation: how a value that has no definition comes into a register.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Remat {
    /// It has a definition, and is kept in a stack slot when it is in no register.
    Never,
    /// By an instruction that needs a register.
    Computed,
    /// Likewise, but it can also be written straight to a stack slot.
    Immediate,
    /// From memory that never changes, which an instruction may read instead.
    Loaded,
}

#[derive(Clone, Copy, Debug)]
pub struct VRegInfo {
    pub class: Class,
    /// The size of its stack slot.
    pub bytes: u8,
    /// For the target: whether moving the low half of the register is enough.
    pub narrow: bool,
    pub remat: Remat,
    /// For the target: what the constant is.
    pub recipe: u32,
    /// For a constant that may stay in a register from block to block, a block that dominates its uses.
    pub available_after: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    /// Read before anything is written: a result may take its register.
    Use,
    /// Still read after results and clobbered registers are written.
    LateUse,
    Def,
    /// Written while operands are still being read. A temporary is an early result that nothing uses.
    EarlyDef,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub vreg: VReg,
    /// The allocator's note of where the value is read next.
    pub(crate) next: u32,
    pub role: Role,
    /// The one register that will do, if any.
    pub fixed: Reg,
    /// The allocator's answer; [`Reg::NONE`] if a foldable use stays in memory.
    pub reg: Reg,
    flags: u8,
}

impl Operand {
    const FOLDABLE: u8 = 1;
    const TIED: u8 = 2;

    #[inline]
    pub const fn new(vreg: VReg, role: Role) -> Self {
        Self { vreg, next: NONE, role, fixed: Reg::NONE, reg: Reg::NONE, flags: 0 }
    }

    #[inline]
    pub const fn read(vreg: VReg) -> Self {
        Self::new(vreg, Role::Use)
    }

    #[inline]
    pub const fn write(vreg: VReg) -> Self {
        Self::new(vreg, Role::Def)
    }

    #[inline]
    pub const fn at(self, fixed: Reg) -> Self {
        Self { fixed, ..self }
    }

    #[inline]
    pub const fn late(self) -> Self {
        Self { role: if self.is_use() { Role::LateUse } else { self.role }, ..self }
    }

    /// Lets the allocator leave this use in memory. It does so for one operand of an instruction at most.
    #[inline]
    pub const fn foldable(self) -> Self {
        Self { flags: self.flags | Self::FOLDABLE, ..self }
    }

    /// Says that a move is saved if the instruction's first result takes the register of this use.
    #[inline]
    pub const fn tied(self) -> Self {
        Self { flags: self.flags | Self::TIED, ..self }
    }

    #[inline]
    pub const fn is_use(&self) -> bool {
        matches!(self.role, Role::Use | Role::LateUse)
    }

    #[inline]
    pub const fn is_foldable(&self) -> bool {
        self.flags & Self::FOLDABLE != 0
    }

    #[inline]
    pub const fn is_tied(&self) -> bool {
        self.flags & Self::TIED != 0
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub operands: Run,
    /// Registers that it overwrites, besides its results.
    pub clobbers: RegSet,
    /// For the target: what the instruction is.
    pub payload: u32,
    pub is_call: bool,
    /// Whether it has clobbers or fixed operands.
    pub(crate) constrained: bool,
}

#[derive(Clone, Copy, Default, Debug)]
pub struct Body {
    /// Never empty: the last is the terminator.
    pub insts: Run,
    pub phis: Run,
}

/// A function's instructions, block by block in the order of its [`Flow`].
///
/// It is built from the bottom up, so that a selector has seen every use of a value before it meets the definition:
/// blocks come last first, and so do the groups of instructions in a block.
#[derive(Default)]
pub struct Code {
    pub vregs: Vec<VRegInfo>,
    pub insts: Vec<Inst>,
    pub operands: Vec<Operand>,
    pub bodies: Vec<Body>,
    phis: Vec<VReg>,
    arguments: Vec<VReg>,
    edge_arguments: Vec<Run>,
    group_start: usize,
    block_start: usize,
}

impl Code {
    pub fn start(&mut self, flow: &Flow) {
        self.vregs.clear();
        self.insts.clear();
        self.operands.clear();
        self.phis.clear();
        self.arguments.clear();
        refill(&mut self.bodies, flow.blocks.len(), Body::default());
        refill(&mut self.edge_arguments, flow.edges.len(), Run::default());
        (self.group_start, self.block_start) = (0, 0);
    }

    #[inline]
    pub fn new_vreg(&mut self, class: Class, bytes: u8, narrow: bool) -> VReg {
        self.vregs.push(VRegInfo { class, bytes, narrow, remat: Remat::Never, recipe: NONE, available_after: NONE });
        VReg(self.vregs.len() as u32 - 1)
    }

    /// A value that the target can make anywhere. Unless `available_after` names a block, it serves in one block only,
    /// and as an argument of any edge.
    #[inline]
    pub fn new_constant(&mut self, class: Class, bytes: u8, remat: Remat, recipe: u32, available_after: u32) -> VReg {
        self.vregs.push(VRegInfo { class, bytes, narrow: false, remat, recipe, available_after });
        VReg(self.vregs.len() as u32 - 1)
    }

    #[inline]
    pub fn info(&self, vreg: VReg) -> &VRegInfo {
        &self.vregs[vreg.index()]
    }

    pub fn set_phis(&mut self, block: u32, phis: impl IntoIterator<Item = VReg>) {
        let start = self.phis.len();
        self.phis.extend(phis);
        self.bodies[block as usize].phis = Run::new(start, self.phis.len());
    }

    pub fn set_arguments(&mut self, edge: u32, arguments: impl IntoIterator<Item = VReg>) {
        let start = self.arguments.len();
        self.arguments.extend(arguments);
        self.edge_arguments[edge as usize] = Run::new(start, self.arguments.len());
    }

    /// Appends to the current group an instruction whose operands are those pushed since `first_operand`.
    #[inline]
    pub fn push(&mut self, payload: u32, first_operand: usize, clobbers: RegSet, is_call: bool) {
        let operands = Run::new(first_operand, self.operands.len());
        let constrained = !clobbers.is_empty() || self.operands[first_operand..].iter().any(|op| op.fixed.is_some());
        self.insts.push(Inst { operands, clobbers, payload, is_call, constrained });
    }

    /// Puts the current group in front of everything built before it.
    #[inline]
    pub fn end_group(&mut self) {
        if self.insts.len() > self.group_start + 1 {
            self.insts[self.group_start..].reverse();
        }
        self.group_start = self.insts.len();
    }

    pub fn end_block(&mut self, block: u32) {
        self.end_group();
        self.bodies[block as usize].insts = Run::new(self.block_start, self.insts.len());
        self.block_start = self.insts.len();
    }

    pub fn finish(&mut self) {
        self.insts.reverse();
        let count = self.insts.len() as u32;
        for body in &mut self.bodies {
            body.insts = Run { start: count - body.insts.end, end: count - body.insts.start };
        }
    }

    #[inline]
    pub fn phis(&self, block: u32) -> &[VReg] {
        &self.phis[self.bodies[block as usize].phis.range()]
    }

    #[inline]
    pub fn arguments(&self, edge: u32) -> &[VReg] {
        &self.arguments[self.edge_arguments[edge as usize].range()]
    }

    #[inline]
    pub fn operands_of(&self, inst: &Inst) -> &[Operand] {
        &self.operands[inst.operands.range()]
    }

    #[inline]
    pub fn insts_of(&self, block: u32) -> &[Inst] {
        &self.insts[self.bodies[block as usize].insts.range()]
    }
}
