//! From IR values to virtual registers.
//!
//! An operation that changes no bit of a register is an *alias*: it shares its operand's virtual register. That
//! covers truncation, and the zero extension of a *clean* value, one whose register is known to be zero above its
//! width. [`Selector::is_clean`] is therefore a promise that the selection of each operation has to keep.

use heddle_machine::NONE;
use heddle_machine::code::VReg;
use heddle_machine::frame::Object;
use heddle_machine::reg::Class;
use heddle_plugin::{Block, Effects, Inst, Opcode, Type, Value};

use super::Selector;
use super::build::size_of;
use super::distant::DISTANT;
use crate::abi::class_of;
use crate::encode::{Op, Size};
use crate::steps::Arg;

/// A longer chain of aliases gets a copy, which keeps the time linear.
const MAX_ALIASES: usize = 8;
/// How many instructions a load may move down to be folded.
const MAX_LOAD_DISTANCE: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Known {
    /// Set once the value is demanded. The members of a struct have this one and those that follow it.
    pub vreg: VReg,
    /// For a constant, the block or loop in which `vreg` serves; else [`NONE`].
    pub scope: u32,
    /// For a stack slot or a [parked](super::distant) value, its place in the frame.
    pub object: Option<Object>,
    pub is_parked: bool,
    /// For a struct, a bit for each member that is demanded.
    members: u8,
    /// Its code, effects included, is part of a later instruction.
    pub is_absorbed: bool,
    is_clean_phi: bool,
    /// For an address: whether its users should fold it.
    pub folds: Option<bool>,
}

impl Known {
    pub const NOTHING: Self = Self {
        vreg: VReg::NONE,
        scope: NONE,
        object: None,
        is_parked: false,
        members: 0,
        is_absorbed: false,
        is_clean_phi: false,
        folds: None,
    };
}

impl Selector<'_, '_> {
    #[inline]
    pub(super) fn is_demanded(&self, value: Value) -> bool {
        self.known[value.index()].vreg != VReg::NONE
    }

    #[inline]
    pub(super) fn needs_code(&self, value: Value, inst: Inst) -> bool {
        let known = &self.known[value.index()];
        let has_effects = || match inst.opcode {
            Opcode::Store | Opcode::Call | Opcode::Jump | Opcode::Branch => true,
            Opcode::PtrAdd | Opcode::ICmp | Opcode::Alloca => false,
            Opcode::Load => !inst.is_plain_access(),
            _ => self.function.has_side_effects(value),
        };
        !known.is_absorbed && known.scope == NONE && (known.vreg != VReg::NONE || has_effects())
    }

    /// A virtual register that stands for no IR value.
    #[inline]
    pub(super) fn fresh(&mut self, ty: Type) -> VReg {
        match class_of(ty) {
            // A slot takes the whole register, since an alias may be wider than the value.
            Class::Int => self.code.new_vreg(Class::Int, 8, ty.bits() <= 32),
            Class::Float => self.code.new_vreg(Class::Float, size_of(ty).bytes(), false),
        }
    }

    /// Demands a value.
    #[inline]
    pub(super) fn vreg(&mut self, value: Value) -> VReg {
        let known = self.known[value.index()];
        if known.vreg != VReg::NONE && known.scope == NONE { known.vreg } else { self.find_vreg(value, true) }
    }

    /// With `may_hoist`, a constant may be kept in a register around the loop.
    pub(super) fn find_vreg(&mut self, value: Value, may_hoist: bool) -> VReg {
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
        if self.flow.blocks.len() > DISTANT as usize
            && let Some(parked) = self.parked(value, inst)
        {
            return parked;
        }
        let vreg = self.fresh(inst.ty);
        self.known[value.index()].vreg = vreg;
        vreg
    }

    /// Demands a member of a struct or, as member 0, any other value.
    pub(super) fn member(&mut self, value: Value, index: usize) -> VReg {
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
    pub(super) fn demanded_member(&self, value: Value, index: usize) -> Option<VReg> {
        let known = self.known[value.index()];
        let is_demanded = !self.function.ty(value).is_aggregate() || known.members & 1 << index.min(7) != 0;
        (known.vreg != VReg::NONE && is_demanded).then(|| VReg(known.vreg.0 + index as u32))
    }

    /// The value whose register `value` shares.
    #[inline]
    pub(super) fn origin(&self, mut value: Value) -> Value {
        for _ in 0..MAX_ALIASES {
            if !self.is_alias(value, self.function.inst(value)) {
                break;
            }
            value = self.function.operand(value, 0);
        }
        value
    }

    #[inline]
    pub(super) fn is_alias(&self, value: Value, inst: Inst) -> bool {
        let operand = || self.function.operand(value, 0);
        match inst.opcode {
            Opcode::Freeze | Opcode::Expect | Opcode::AddrSpaceCast => true,
            // Even `trunc nuw` must give 0 or 1: its poison may be frozen, or be the arm of a choice made by `or`.
            Opcode::Trunc | Opcode::PtrToInt => inst.ty.is_int() && inst.ty != Type::I1,
            Opcode::ZExt | Opcode::IntToPtr => inst.ty.is_scalar() && self.is_clean(operand()),
            Opcode::Bitcast => {
                let from = self.function.ty(operand());
                from.is_vector() == inst.ty.is_vector() && class_of(from) == class_of(inst.ty)
            }
            _ => false,
        }
    }

    /// Whether the value's register is zero above the width of its type.
    #[inline]
    pub(super) fn is_clean(&self, value: Value) -> bool {
        self.is_clean_within(value, 2)
    }

    fn is_clean_within(&self, value: Value, depth: u32) -> bool {
        let inst = self.function.inst(value);
        let operand = |index| depth != 0 && self.is_clean_within(self.function.operand(value, index), depth - 1);
        match inst.opcode {
            _ if inst.ty.bits() == 64 => true,
            Opcode::Const | Opcode::Load | Opcode::ZExt | Opcode::LShr | Opcode::UDiv | Opcode::URem => true,
            Opcode::Phi => self.known[value.index()].is_clean_phi,
            Opcode::Freeze | Opcode::Expect => operand(0),
            // Any 32-bit instruction clears the upper half.
            Opcode::SExt | Opcode::Select | Opcode::Abs | Opcode::ByteSwap | Opcode::FunnelShl | Opcode::FunnelShr
                if inst.ty == Type::I32 =>
            {
                true
            }
            Opcode::Ctlz | Opcode::Cttz => true,
            opcode if opcode.is_int_binary() && inst.ty == Type::I32 => true,
            Opcode::And => operand(1) || operand(0),
            Opcode::Select => inst.ty != Type::I1 && operand(1) && operand(2),
            _ => false,
        }
    }

    /// A narrow phi is clean unless something that is not can flow into it.
    pub(super) fn find_clean_phis(&mut self) {
        let function = self.function;
        let blocks = self.flow.blocks.iter().map(|block| Block::from_raw(block.source));
        let is_narrow = |&phi: &Value| function.ty(phi).is_int() && function.ty(phi).bits() < 64;
        let phis = function.collect(blocks.flat_map(|block| function.phis(block)).filter(is_narrow));
        phis.iter().for_each(|phi| self.known[phi.index()].is_clean_phi = true);
        let mut dirty = function.list();
        for &phi in &phis {
            // Looking no deeper keeps other operations from relying on a phi that is not settled.
            let is_clean = |&argument: &Value| {
                matches!(function.opcode(argument), Opcode::Undef | Opcode::Poison) || self.is_clean_within(argument, 0)
            };
            if !function.operands(phi).iter().all(is_clean) {
                dirty.push(phi);
            }
            while let Some(phi) = dirty.pop() {
                if std::mem::take(&mut self.known[phi.index()].is_clean_phi) {
                    dirty.extend(function.users(phi).filter(|user| self.known[user.index()].is_clean_phi));
                }
            }
        }
    }

    /// Whether `value` has this opcode, and no other user than the one that asks.
    #[inline]
    pub(super) fn is_sole(&self, value: Value, opcode: Opcode) -> bool {
        self.function.opcode(value) == opcode && self.function.use_count(value) == 1 && self.is_in_this_loop(value)
    }

    /// Folding anything else would repeat its work on every trip.
    #[inline]
    pub(super) fn is_in_this_loop(&self, value: Value) -> bool {
        let block = self.function.block_of(value).and_then(|block| self.flow.block_of(block.to_raw()));
        block.is_some_and(|block| block == self.block || self.flow.region_of(self.block).contains(block))
    }

    /// The load that gives `value`, if the instruction being selected may as well do that load itself.
    #[inline]
    pub(super) fn foldable_load(&self, mut value: Value) -> Option<Value> {
        let function = self.function;
        if matches!(function.opcode(value), Opcode::Trunc | Opcode::PtrToInt | Opcode::IntToPtr)
            && function.use_count(value) == 1
            && function.ty(value) != Type::I1
            && function.ty(value).bits() <= self.operand_type(value, 0).bits()
        {
            value = function.operand(value, 0);
        }
        let inst = function.inst(value);
        let is_candidate = inst.opcode == Opcode::Load && function.use_count(value) == 1 && !self.is_demanded(value);
        (is_candidate && inst.is_plain_access() && self.nothing_writes_after(value)).then_some(value)
    }

    /// Whether `value` comes shortly before the instruction being selected, with no change to memory between them.
    pub(super) fn nothing_writes_after(&self, mut value: Value) -> bool {
        for _ in 0..MAX_LOAD_DISTANCE {
            let Some(next) = self.function.next(value) else { return false };
            if next == self.root {
                return true;
            }
            match self.function.opcode(next) {
                Opcode::Call | Opcode::Store => return false,
                Opcode::PtrAdd | Opcode::ICmp => {}
                _ if self.function.effects(next).contains(Effects::WRITES) => return false,
                _ => {}
            }
            value = next;
        }
        false
    }

    /// A constant integer or pointer as an immediate, which a 64-bit instruction would sign-extend.
    #[inline]
    pub(super) fn immediate(&self, value: Value) -> Option<i32> {
        let inst = self.function.inst(value);
        if inst.opcode != Opcode::Const {
            return None;
        }
        if inst.ty == Type::I1 { Some(inst.imm as i32) } else { i32::try_from(inst.ty.sign_extend(inst.imm)).ok() }
    }

    /// An integer extended to at least `size`.
    pub(super) fn extended(&mut self, value: Value, size: Size, is_signed: bool) -> VReg {
        let ty = self.function.ty(value);
        if ty.bits() >= size.bits() || !is_signed && self.is_clean(value) {
            return self.vreg(value);
        }
        if let Some(number) = self.function.const_signed(value) {
            return self.number(number as u64 & Type::int(size.bits()).mask());
        }
        self.beforehand(Type::int(size.bits()), |this, result| this.extend(result, value, size, is_signed))
    }

    /// `result = value`, extended to `size`.
    pub(super) fn extend(&mut self, result: VReg, value: Value, size: Size, is_signed: bool) {
        let ty = self.function.ty(value);
        if ty == Type::I1 {
            let to = self.define_truth(result, value);
            if is_signed {
                self.encode(Op::NEG.sized(size.full()), Arg::NONE, to);
            }
        } else {
            let (from, to) = (self.source(value), self.write(result));
            self.encode(Op::extend(size_of(ty), size, is_signed), to, from);
        }
    }
}
