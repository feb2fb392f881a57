//! Values that need no definition, since they can be made anywhere: numbers, the addresses of symbols and of stack
//! slots, and arguments on the stack. The register allocator makes them again instead of spilling them.

use heddle_machine::NONE;
use heddle_machine::code::{Remake, VReg};
use heddle_machine::reg::Class;
use heddle_plugin::code::RelocKind;
use heddle_plugin::{Inst, Linkage, Opcode, ParamFlags, Symbol, SymbolFlags, Type, Value};

use super::Selector;
use super::build::size_of;
use crate::abi::{Passed, class_of};
use crate::encode::Size;
use crate::steps::{Address, Base, Position, Recipe};

/// A constant is live throughout the loop that it is hoisted from, which would be costly in a larger one.
const MAX_HOISTING_BLOCKS: usize = 48;
/// An offset that can be added to any symbol without leaving the range of a relocation.
pub(super) const MAX_SYMBOL_OFFSET: u32 = 1 << 24;
pub(super) const STACK_ALIGN: u64 = heddle_machine::attributes::STACK_ALIGN as u64;

impl Selector<'_, '_> {
    /// The register of a value that is a constant in this sense.
    pub(super) fn constant_vreg(&mut self, value: Value, inst: Inst, may_hoist: bool) -> Option<VReg> {
        let known = self.known[value.index()];
        let recipe = if known.vreg == VReg::NONE { Some(self.recipe_for(value, inst)?) } else { None };
        let (scope, available_after) = if may_hoist { self.constant_scope() } else { (self.block, NONE) };
        if known.scope == scope {
            return Some(known.vreg);
        }
        let vreg = match recipe {
            Some(recipe) => self.new_constant(class_of(inst.ty), size_of(inst.ty), recipe, available_after),
            None => {
                let info = *self.code.info(known.vreg);
                self.code.new_constant(info.class, info.bytes, info.remake, info.recipe, available_after)
            }
        };
        let known = &mut self.known[value.index()];
        (known.vreg, known.scope) = (vreg, scope);
        Some(vreg)
    }

    /// Where a constant that is needed here may stay in its register, and the block that comes before that.
    fn constant_scope(&self) -> (u32, u32) {
        let (block, region) = (&self.flow.blocks[self.block as usize], self.flow.region_of(self.block));
        let is_worth_hoisting = self.options.optimize
            && region.entered_from != NONE
            && region.blocks.len() <= MAX_HOISTING_BLOCKS
            && block.frequency > 2.0 * region.entry_frequency;
        if is_worth_hoisting {
            (self.flow.blocks.len() as u32 + block.region, region.entered_from)
        } else {
            (self.block, NONE)
        }
    }

    pub(super) fn new_constant(&mut self, class: Class, size: Size, recipe: Recipe, available_after: u32) -> VReg {
        let remake = match recipe {
            Recipe::Undefined => Remake::Immediate,
            Recipe::Number(number) if class == Class::Int && i32::try_from(number as i64).is_ok() => Remake::Immediate,
            Recipe::Load(..) => Remake::Loaded,
            _ => Remake::Computed,
        };
        self.program.recipes.push(recipe);
        let bytes = if class == Class::Int { 8 } else { size.bytes() };
        self.code.new_constant(class, bytes, remake, self.program.recipes.len() as u32 - 1, available_after)
    }

    /// A number in a general register.
    pub(super) fn number(&mut self, number: u64) -> VReg {
        self.new_constant(Class::Int, Size::Qword, Recipe::Number(number), NONE)
    }

    /// A whole vector register with these bits.
    pub(super) fn vector_constant(&mut self, bits: u128) -> VReg {
        let recipe = self.vector_recipe(bits, Size::Xmm);
        self.new_constant(Class::Float, Size::Xmm, recipe, self.constant_scope().1)
    }

    /// A phi's argument for which any bits will do.
    pub(super) fn undefined(&mut self, ty: Type) -> VReg {
        self.new_constant(class_of(ty), size_of(ty), Recipe::Undefined, NONE)
    }

    fn vector_recipe(&mut self, bits: u128, size: Size) -> Recipe {
        match bits {
            0 => Recipe::Number(0),
            u128::MAX => Recipe::AllOnes,
            _ => {
                let offset = self.program.intern(&bits.to_le_bytes()[..size.bytes().into()]);
                Recipe::Load(size, Address::new(Base::Pool, offset))
            }
        }
    }

    fn recipe_for(&mut self, value: Value, inst: Inst) -> Option<Recipe> {
        Some(match inst.opcode {
            Opcode::Const if class_of(inst.ty) == Class::Int => Recipe::Number(inst.imm),
            Opcode::Composite if inst.ty == crate::vex::YMM => self.ymm_recipe(value),
            Opcode::Const | Opcode::WideConst | Opcode::Composite => {
                let bits = self.constant_bits(value);
                self.vector_recipe(bits, size_of(inst.ty))
            }
            Opcode::Zero | Opcode::Undef | Opcode::Poison => Recipe::Number(0),
            Opcode::Address => {
                let (symbol, offset) = inst.address();
                if self.function.symbol_info(symbol).is_thread_local() {
                    self.refuse("the address of a thread-local variable outside `llvm.threadlocal.address`");
                }
                match self.fixed_address(value, inst) {
                    Some(address) => Recipe::AddressOf(address),
                    None => Recipe::Symbol { symbol, through_got: !self.is_near(symbol), offset },
                }
            }
            Opcode::BlockAddress => {
                let (function, label) = inst.block_address();
                if function != self.function.symbol() {
                    self.refuse("the address of a block of another function");
                }
                Recipe::AddressOf(Address::new(Base::Label(label), 0))
            }
            Opcode::Argument => match (self.fixed_address(value, inst), self.passed[inst.imm as usize]) {
                (Some(copy), _) => Recipe::AddressOf(copy),
                (None, Passed::Stack(offset)) if inst.ty != Type::I1 => {
                    Recipe::Load(size_of(inst.ty).full(), Address::new(Base::Incoming, offset as i32))
                }
                _ => return None,
            },
            Opcode::Alloca => Recipe::AddressOf(self.fixed_address(value, inst)?),
            Opcode::PtrAdd => Recipe::AddressOf(self.offset_in_frame(value)?),
            _ => return None,
        })
    }

    /// The bits of a constant float or vector.
    fn constant_bits(&mut self, value: Value) -> u128 {
        let inst = self.function.inst(value);
        match inst.opcode {
            Opcode::Const => inst.imm.into(),
            Opcode::Zero | Opcode::Undef | Opcode::Poison => 0,
            Opcode::WideConst => {
                let words = self.function.const_words(value).unwrap_or_default();
                words.iter().rev().fold(0, |bits, &word| bits << 64 | u128::from(word))
            }
            Opcode::Composite if inst.ty.total_bits() == 128 => {
                let lanes = self.function.operands(value).iter().rev();
                lanes.fold(0, |bits, &lane| bits << inst.ty.bits() | self.constant_bits(lane))
            }
            _ => {
                self.refuse(format_args!("`{}` in a constant of type `{}`", inst.opcode.name(), inst.ty));
                0
            }
        }
    }

    /// Whether a symbol is sure to lie within reach of a 32-bit displacement, in an object file and in memory alike.
    pub(super) fn is_near(&self, symbol: Symbol) -> bool {
        let info = self.function.symbol_info(symbol);
        if !self.is_pic {
            return (info.is_dso_local() || info.flags.contains(SymbolFlags::DSO_LOCAL)) && !info.is_thread_local();
        }
        info.is_dso_local()
            && info.is_defined()
            && info.linkage != Linkage::AvailableExternally
            && info.kind != heddle_plugin::SymbolKind::IndirectFunction
            && !info.is_thread_local()
    }

    /// The address that a pointer is, if it takes no register.
    #[inline]
    pub(super) fn fixed_address<R>(&mut self, value: Value, inst: Inst) -> Option<Address<R>> {
        match inst.opcode {
            Opcode::Alloca if self.function.is_static_slot(value) && inst.slot().1 <= STACK_ALIGN => {
                let (size, align) = inst.slot();
                let object = *self.known[value.index()].object.get_or_insert_with(|| {
                    self.program.frame.add_exposed(size, align, self.options.protector.exposure(self.function, value))
                });
                Some(Address::new(Base::Object(object), 0))
            }
            Opcode::Address => {
                let (symbol, offset) = inst.address();
                let is_in_reach = offset.unsigned_abs() < MAX_SYMBOL_OFFSET && self.is_near(symbol);
                is_in_reach.then(|| Address::new(Base::Symbol(symbol, RelocKind::Relative32), offset))
            }
            Opcode::Argument => match self.passed[inst.imm as usize] {
                Passed::Stack(offset)
                    if self.function.signature().param(inst.imm as usize).flags.contains(ParamFlags::BY_VALUE) =>
                {
                    Some(Address::new(Base::Incoming, offset as i32))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// The address of a field of a stack slot.
    fn offset_in_frame(&mut self, pointer: Value) -> Option<Address<Position>> {
        let [base, _] = self.function.operand_array(pointer);
        let offset = self.constant_offset(pointer).filter(|_| self.function.opcode(base) == Opcode::Alloca)?;
        Some(self.fixed_address(base, self.function.inst(base))?.offset(offset))
    }
}
