//! From IR values to virtual registers.
//!
//! An operation that changes no bit of a register is an *alias*: it shares its operand's virtual register. That
//! covers truncation, and the extension of a value whose register is [already zero](Isa::is_zero_extended) above its
//! width.

use heddle_plugin::{Block, Inst, Opcode, Type, Value};

use super::Selection;
use super::demotion::FREE_DISTANCE;
use crate::code::VReg;
use crate::frame::Object;
use crate::reg::{Class, bytes_of};
use crate::{Isa, NONE};

/// A longer chain of aliases gets a copy, which keeps the time linear.
const MAX_ALIASES: usize = 8;

#[derive(Clone, Copy)]
pub struct Known {
    /// Set once the value is demanded. The members of a struct have this one and those that follow it.
    pub vreg: VReg,
    /// For a constant, the block or loop in which `vreg` serves; else [`NONE`].
    pub scope: u32,
    /// For a stack slot or a [demoted](super::demotion) value, its place in the frame.
    pub object: Option<Object>,
    pub is_demoted: bool,
    /// For a struct, a bit for each member that is demanded.
    members: u8,
    /// Its code, effects included, is part of a later instruction.
    pub is_absorbed: bool,
    is_zero_extended_phi: bool,
    /// For an address: whether its users should fold it.
    pub folds: Option<bool>,
}

impl Known {
    pub const NOTHING: Self = Self {
        vreg: VReg::NONE,
        scope: NONE,
        object: None,
        is_demoted: false,
        members: 0,
        is_absorbed: false,
        is_zero_extended_phi: false,
        folds: None,
    };
}

/// Whether an operation may raise a floating-point exception.
fn may_raise(opcode: Opcode) -> bool {
    use Opcode as O;
    matches!(opcode, O::FAdd | O::FSub | O::FMul | O::FDiv | O::Sqrt | O::Fma | O::FMulAdd | O::FCmp | O::Math)
        || matches!(opcode, O::FpExt | O::FpTrunc | O::FpToSi | O::FpToUi | O::SiToFp | O::UiToFp)
}

impl<I: Isa> Selection<'_, '_, I> {
    #[inline]
    pub fn is_demanded(&self, value: Value) -> bool {
        self.known[value.index()].vreg != VReg::NONE
    }

    #[inline]
    pub fn needs_code(&self, value: Value, inst: Inst) -> bool {
        let known = &self.known[value.index()];
        let has_effects = || match inst.opcode {
            Opcode::Store | Opcode::Call | Opcode::Jump | Opcode::Branch => true,
            Opcode::PtrAdd | Opcode::ICmp | Opcode::Alloca => false,
            Opcode::Load => !inst.is_plain_access(),
            _ => self.function.has_side_effects(value) || self.is_strict && may_raise(inst.opcode),
        };
        !known.is_absorbed && known.scope == NONE && (known.vreg != VReg::NONE || has_effects())
    }

    /// A virtual register that stands for no IR value.
    #[inline]
    pub fn fresh(&mut self, ty: Type) -> VReg {
        match Class::of(ty) {
            // A slot takes the whole register, since an alias may be wider than the value.
            Class::Int => self.code.new_vreg(Class::Int, 8, ty.bits() <= 32),
            Class::Float => self.code.new_vreg(Class::Float, bytes_of(ty), false),
        }
    }

    /// Demands a value.
    #[inline]
    pub fn vreg(&mut self, value: Value) -> VReg {
        let known = self.known[value.index()];
        if known.vreg != VReg::NONE && known.scope == NONE { known.vreg } else { self.find_vreg(value, true) }
    }

    /// With `may_hoist`, a constant may be kept in a register around the loop.
    pub fn find_vreg(&mut self, value: Value, may_hoist: bool) -> VReg {
        let value = self.origin(value);
        let (inst, known) = (self.function.inst(value), self.known[value.index()]);
        if known.vreg != VReg::NONE && known.scope == NONE {
            return known.vreg;
        }
        if inst.opcode == Opcode::ExtractValue {
            return self.member(self.function.operand(value, 0), inst.imm as usize);
        }
        if (inst.opcode.is_constant() || matches!(inst.opcode, Opcode::Argument | Opcode::Alloca | Opcode::PtrAdd))
            && let Some(constant) = self.constant_vreg(value, inst, may_hoist)
        {
            return constant;
        }
        if self.flow.blocks.len() > FREE_DISTANCE as usize
            && let Some(demoted) = self.demoted(value, inst)
        {
            return demoted;
        }
        let vreg = self.fresh(inst.ty);
        self.known[value.index()].vreg = vreg;
        vreg
    }

    /// Demands a member of a struct or, as member 0, any other value.
    pub fn member(&mut self, value: Value, index: usize) -> VReg {
        let ty = self.function.ty(value);
        if !ty.is_aggregate() {
            return self.vreg(value);
        }
        if !self.is_demanded(value) {
            self.known[value.index()].vreg = VReg(self.code.vregs.len() as u32);
            ty.fields().iter().for_each(|&field| _ = self.fresh(field));
        }
        let known = &mut self.known[value.index()];
        known.members |= 1 << index.min(7);
        VReg(known.vreg.0 + index as u32)
    }

    /// The register of a member, as in [`Self::member`], if anything has demanded it.
    pub fn demanded_member(&self, value: Value, index: usize) -> Option<VReg> {
        let known = self.known[value.index()];
        let is_demanded = !self.function.ty(value).is_aggregate() || known.members & 1 << index.min(7) != 0;
        (known.vreg != VReg::NONE && is_demanded).then(|| VReg(known.vreg.0 + index as u32))
    }

    /// The value whose register `value` shares.
    #[inline]
    pub fn origin(&self, mut value: Value) -> Value {
        for _ in 0..MAX_ALIASES {
            if !self.is_alias(value, self.function.inst(value)) {
                break;
            }
            value = self.function.operand(value, 0);
        }
        value
    }

    #[inline]
    pub fn is_alias(&self, value: Value, inst: Inst) -> bool {
        let operand = || self.function.operand(value, 0);
        match inst.opcode {
            Opcode::Freeze | Opcode::Expect | Opcode::AddrSpaceCast => true,
            // Even `trunc nuw` must give 0 or 1: its poison may be frozen, or be the arm of a choice made by `or`.
            Opcode::Trunc | Opcode::PtrToInt => inst.ty.is_int() && inst.ty != Type::I1,
            Opcode::ZExt | Opcode::IntToPtr => inst.ty.is_scalar() && self.is_zero_extended(operand()),
            Opcode::Bitcast => {
                let from = self.function.ty(operand());
                from.is_vector() == inst.ty.is_vector() && Class::of(from) == Class::of(inst.ty)
            }
            _ => false,
        }
    }

    /// Whether the value's register is zero above the width of its type.
    #[inline]
    pub fn is_zero_extended(&self, value: Value) -> bool {
        self.is_zero_extended_within(value, 2)
    }

    fn is_zero_extended_within(&self, value: Value, depth: u32) -> bool {
        let inst = self.function.inst(value);
        let operand =
            |index| depth != 0 && self.is_zero_extended_within(self.function.operand(value, index), depth - 1);
        match inst.opcode {
            _ if inst.ty.bits() == 64 => true,
            Opcode::Phi => self.known[value.index()].is_zero_extended_phi,
            _ => I::is_zero_extended(inst, operand),
        }
    }

    /// A narrow phi is zero-extended unless something that is not can flow into it.
    pub fn find_zero_extended_phis(&mut self) {
        let function = self.function;
        let blocks = self.flow.blocks.iter().map(|block| Block::from_raw(block.source));
        let is_narrow = |&phi: &Value| function.ty(phi).is_int() && function.ty(phi).bits() < 64;
        let phis = function.collect(blocks.flat_map(|block| function.phis(block)).filter(is_narrow));
        phis.iter().for_each(|phi| self.known[phi.index()].is_zero_extended_phi = true);
        let mut dirty = function.list();
        for &phi in &phis {
            // Looking no deeper keeps other operations from relying on a phi that is not settled.
            let is_zero_extended = |&argument: &Value| {
                matches!(function.opcode(argument), Opcode::Undef | Opcode::Poison)
                    || self.is_zero_extended_within(argument, 0)
            };
            if !function.operands(phi).iter().all(is_zero_extended) {
                dirty.push(phi);
            }
            while let Some(phi) = dirty.pop() {
                if std::mem::take(&mut self.known[phi.index()].is_zero_extended_phi) {
                    dirty.extend(function.users(phi).filter(|user| self.known[user.index()].is_zero_extended_phi));
                }
            }
        }
    }
}
