//! Addressing modes, and pointer arithmetic.
//!
//! An address is a register and an offset, or two registers, of which the second may be extended from 32 bits and
//! multiplied by the size of the access. Folding an addition into its users saves an instruction, but keeps its
//! operands alive instead of its result.

use heddle_aarch64_isa::{Extend, Shift, Word, op};
use heddle_machine::NONE;
use heddle_machine::code::VReg;
use heddle_plugin::{Opcode, Type, Value};

use super::Selector;
use super::integer::Term;
use crate::isa::{Address, Arg, Base, Step};
use crate::select::build::index_of;

/// How many pointer additions one address may absorb.
const MAX_DEPTH: usize = 6;

/// Whether an offset fits some access, or at most one `add`.
fn is_short(offset: i32) -> bool {
    (-256..1 << 12).contains(&offset)
}

impl Selector<'_, '_> {
    /// A pointer as one that is in a register or is fixed, and an offset from that.
    #[inline]
    pub(super) fn split_offset(&mut self, mut pointer: Value, bytes: i32) -> (Value, i32) {
        let mut total = 0;
        for _ in 0..MAX_DEPTH {
            if self.function.opcode(pointer) != Opcode::PtrAdd {
                break;
            }
            let base = self.function.operand(pointer, 0);
            let Some(sum) = self.constant_offset(pointer).map(|offset| total + offset) else { break };
            let is_in_reach = is_short(sum) || sum > 0 && sum % bytes == 0 && sum / bytes < 1 << 12;
            // A distant offset costs an instruction for each access, which pays for one that is not repeated.
            let is_once = || self.function.use_count(pointer) == 1 && self.is_in_this_loop(pointer);
            if !(is_in_reach || self.function.opcode(base) == Opcode::Alloca || is_once())
                || !self.folds_offset(pointer)
            {
                break;
            }
            (pointer, total) = (base, sum);
        }
        (pointer, total)
    }

    /// Whether the users of a pointer that adds a constant should add it themselves.
    fn folds_offset(&mut self, pointer: Value) -> bool {
        let function = self.function;
        if function.use_count(pointer) == 1 {
            return true;
        }
        if let Some(folds) = self.known[pointer.index()].folds {
            return folds;
        }
        // A phi and its next value should not be alive together; any other base may well outlive this anyway.
        let base = function.operand(pointer, 0);
        let folds = function.opcode(base) == Opcode::Alloca
            || function.uses(pointer).all(|used| self.is_address_use(used))
            || function.users(pointer).all(|user| function.opcode(user) != Opcode::Phi) && function.use_count(base) > 2;
        self.known[pointer.index()].folds = Some(folds);
        folds
    }

    /// An address whose base is a register or lies in the frame.
    pub(super) fn address_of(&mut self, pointer: Value) -> Address<VReg> {
        let (base, offset) = self.split_offset(pointer, 1);
        self.address_from(base, offset)
    }

    pub(super) fn address_from(&mut self, base: Value, offset: i32) -> Address<VReg> {
        let inst = self.function.inst(base);
        match (inst.opcode != Opcode::Address).then(|| self.fixed_address(base, inst)).flatten() {
            Some(fixed) => fixed.offset(offset),
            None => Address::new(Base::Reg(self.vreg(base)), offset),
        }
    }

    /// A load or a store, by the best mode for its pointer.
    #[inline]
    pub(super) fn access_through(&mut self, row: Word, register: Arg, pointer: Value, is_volatile: bool) {
        let bytes = 1 << row.scale();
        let (base, offset) = self.split_offset(pointer, bytes);
        if offset == 0
            && let Some((index, is_scaled)) = self.folded_index(base, bytes as u64)
        {
            let (index, extend) = self.extended_index(index);
            let [base, index] = [self.function.operand(base, 0), index].map(|it| self.read(it));
            return self.op(row.indexed(extend, is_scaled), [register, base, index]);
        }
        let address = self.linked_address(base, offset, bytes).unwrap_or_else(|| self.address_from(base, offset));
        let memory = index_of(self.memory(address));
        self.step(Step::Access { word: row, register: register.into(), memory, is_volatile });
    }

    /// A symbol that an access can name itself. In a loop its address is better kept in a register.
    fn linked_address(&mut self, base: Value, offset: i32, bytes: i32) -> Option<Address<VReg>> {
        let inst = self.function.inst(base);
        if inst.opcode != Opcode::Address || offset != 0 || self.constant_scope().1 != NONE {
            return None;
        }
        let (symbol, offset) = inst.address();
        let is_aligned = self.function.symbol_info(symbol).align >= bytes as u32 && offset % bytes == 0;
        self.fixed_address(base, inst).filter(|_| is_aligned)
    }

    /// A pointer's index and its scale, with a shift of the index counted in.
    fn scaled_index(&self, pointer: Value) -> (Value, u64) {
        let (index, scale) = (self.function.operand(pointer, 1), self.function.inst(pointer).imm);
        match self.shifted_by_constant(index, Opcode::Shl) {
            Some((index, count)) => (index, scale << count),
            None => (index, scale),
        }
    }

    /// The index that an access of that size can add for a pointer, and whether it is multiplied by the size.
    #[inline]
    fn folded_index(&mut self, pointer: Value, bytes: u64) -> Option<(Value, bool)> {
        let function = self.function;
        if function.opcode(pointer) != Opcode::PtrAdd || function.is_constant(function.operand(pointer, 1)) {
            return None;
        }
        let (index, scale) = match self.scaled_index(pointer) {
            found @ (_, scale) if scale == bytes => found,
            _ => (function.operand(pointer, 1), function.inst(pointer).imm),
        };
        if scale != 1 && scale != bytes {
            return None;
        }
        let folds = self.known[pointer.index()].folds.unwrap_or_else(|| {
            let takes_it = |user: Value| {
                let accessed = match (function.opcode(user), function.operands(user)) {
                    (Opcode::Load, _) => function.ty(user),
                    (Opcode::Store, &[_, stored]) if stored != pointer => function.ty(stored),
                    _ => return false,
                };
                scale == 1 || accessed.size() == scale
            };
            let is_once = function.use_count(pointer) == 1;
            self.is_in_this_loop(pointer)
                && self.stays_near(pointer)
                && (is_once || function.users(pointer).all(takes_it))
        });
        self.known[pointer.index()].folds = Some(folds);
        folds.then_some((index, scale != 1))
    }

    fn extended_index(&self, index: Value) -> (Value, Extend) {
        let from_word = self.as_extension(index).filter(|&(_, extend)| matches!(extend, Extend::UXTW | Extend::SXTW));
        from_word.unwrap_or((index, Extend::NONE))
    }

    pub(super) fn select_pointer_add(&mut self, pointer: Value) {
        let base = self.function.operand(pointer, 0);
        if let Some(offset) = self.constant_offset(pointer) {
            if self.join_earlier_access(pointer, base, offset) {
                return;
            }
            let (inner, further) = if is_short(offset) { self.split_offset(base, 1) } else { (base, 0) };
            let (base, offset) = if is_short(offset + further) { (inner, offset + further) } else { (base, offset) };
            let (address, to) = (self.address_from(base, offset), self.write(pointer));
            // The only operand had best share the result's register.
            let memory = match address.base {
                Base::Reg(base) => {
                    let base = self.read_tied(base);
                    self.indexed(base, None, offset)
                }
                _ => self.memory(address),
            };
            return self.step(Step::AddressOf { to: to.into(), memory: index_of(memory) });
        }
        let (index, scale) = self.scaled_index(pointer);
        let (is_negative, size) = ((scale as i64) < 0, (scale as i64).unsigned_abs());
        if !size.is_power_of_two() {
            return self.multiply_add(pointer, base, index, scale);
        }
        let term = match (self.as_extension(index), size.ilog2()) {
            (Some((index, extend)), count @ 0..=4) => Term::Extended(index, extend, count),
            (_, 0) => self.term(index, Type::I64, true),
            (_, count) => Term::Shifted(index, Shift::Left, count),
        };
        let base = self.read(base);
        self.define_with_term(pointer, if is_negative { op::SUB } else { op::ADD }.wide(true), base, term);
    }
}
