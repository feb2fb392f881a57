//! Values that need no definition, since they can be made anywhere: numbers, the addresses of symbols and of stack
//! slots, and arguments on the stack. The register allocator makes them again instead of spilling them.

use heddle_plugin::code::RelocKind;
use heddle_plugin::{Inst, Linkage, Opcode, ParamFlags, Symbol, SymbolFlags, SymbolKind, Type, Value};
use smallvec::SmallVec;

use super::{Passed, Selection};
use crate::attributes::STACK_ALIGN;
use crate::code::{Remat, VReg};
use crate::program::{Address, Base, Position, Recipe};
use crate::reg::{Class, bytes_of};
use crate::{Isa, NONE};

/// A constant is live throughout the loop that it is hoisted from, which would be costly in a larger one.
const MAX_HOISTING_BLOCKS: usize = 48;
/// An offset that can be added to any symbol without leaving the range of a relocation.
pub const MAX_SYMBOL_OFFSET: u32 = 1 << 24;

impl<I: Isa> Selection<'_, '_, I> {
    /// The register of a value that is a constant in this sense.
    pub fn constant_vreg(&mut self, value: Value, inst: Inst, may_hoist: bool) -> Option<VReg> {
        let known = self.known[value.index()];
        let recipe = if known.vreg == VReg::NONE { Some(self.recipe_for(value, inst)?) } else { None };
        let (scope, available_after) = if may_hoist { self.constant_scope() } else { (self.block, NONE) };
        if known.scope == scope {
            return Some(known.vreg);
        }
        let vreg = match recipe {
            Some(recipe) => self.new_constant(Class::of(inst.ty), bytes_of(inst.ty), recipe, available_after),
            None => {
                let info = *self.code.info(known.vreg);
                self.code.new_constant(info.class, info.bytes, info.remat, info.recipe, available_after)
            }
        };
        let known = &mut self.known[value.index()];
        (known.vreg, known.scope) = (vreg, scope);
        Some(vreg)
    }

    /// Where a constant that is needed here may stay in its register, and the block that comes before that.
    pub fn constant_scope(&self) -> (u32, u32) {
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

    pub fn new_constant(&mut self, class: Class, bytes: u8, recipe: Recipe, available_after: u32) -> VReg {
        let remat = match recipe {
            Recipe::Undefined => Remat::Immediate,
            Recipe::Number(number) if class == Class::Int && I::stores_immediate(number) => Remat::Immediate,
            Recipe::Load(..) => Remat::Loaded,
            _ => Remat::Computed,
        };
        self.program.recipes.push(recipe);
        let bytes = if class == Class::Int { 8 } else { bytes };
        self.code.new_constant(class, bytes, remat, self.program.recipes.len() as u32 - 1, available_after)
    }

    /// A number in a general register.
    pub fn number(&mut self, number: u64) -> VReg {
        self.new_constant(Class::Int, 8, Recipe::Number(number), NONE)
    }

    /// The same for one that takes long to make, and so may be kept around the loop.
    pub fn wide_number(&mut self, number: u64) -> VReg {
        self.new_constant(Class::Int, 8, Recipe::Number(number), self.constant_scope().1)
    }

    /// A whole vector register with these bytes.
    pub fn vector_of_bytes(&mut self, bytes: &[u8]) -> VReg {
        let recipe = self.float_recipe(bytes);
        self.new_constant(Class::Float, bytes.len() as u8, recipe, self.constant_scope().1)
    }

    /// A phi's argument for which any bits will do.
    pub fn undefined(&mut self, ty: Type) -> VReg {
        self.new_constant(Class::of(ty), bytes_of(ty), Recipe::Undefined, NONE)
    }

    fn float_recipe(&mut self, bytes: &[u8]) -> Recipe {
        if bytes.iter().all(|&byte| byte == 0) {
            Recipe::Number(0)
        } else if let Some(number) = I::float_immediate(bytes) {
            Recipe::Number(number)
        } else if bytes.len() >= I::VECTOR_BYTES.into() && bytes.iter().all(|&byte| byte == u8::MAX) {
            Recipe::AllOnes
        } else {
            Recipe::Load(bytes.len() as u8, Address::new(Base::Pool, self.program.intern(bytes)))
        }
    }

    fn recipe_for(&mut self, value: Value, inst: Inst) -> Option<Recipe> {
        Some(match inst.opcode {
            Opcode::Const if Class::of(inst.ty) == Class::Int => Recipe::Number(inst.imm),
            Opcode::Const | Opcode::WideConst | Opcode::Composite => {
                let mut bytes = SmallVec::new();
                self.push_bytes(value, &mut bytes);
                self.float_recipe(&bytes)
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
                    Recipe::Load(bytes_of(inst.ty).max(4), Address::new(Base::Incoming, offset as i32))
                }
                _ => return None,
            },
            Opcode::Alloca => Recipe::AddressOf(self.fixed_address(value, inst)?),
            Opcode::PtrAdd => Recipe::AddressOf(self.offset_in_frame(value)?),
            _ => return None,
        })
    }

    /// Appends the bytes of a constant float, vector or lane.
    fn push_bytes(&mut self, value: Value, bytes: &mut SmallVec<[u8; 32]>) {
        let (function, inst) = (self.function, self.function.inst(value));
        let end = bytes.len() + usize::from(bytes_of(inst.ty));
        match inst.opcode {
            Opcode::Const => bytes.extend_from_slice(&inst.imm.to_le_bytes()),
            Opcode::Zero | Opcode::Undef | Opcode::Poison => {}
            Opcode::WideConst => {
                bytes.extend(function.const_words(value).into_iter().flatten().flat_map(u64::to_le_bytes))
            }
            Opcode::Composite if inst.ty.total_bits() >= 8 * u32::from(I::VECTOR_BYTES) => {
                function.operands(value).iter().for_each(|&lane| self.push_bytes(lane, bytes));
            }
            _ => self.refuse(format_args!("`{}` in a constant of type `{}`", inst.opcode.name(), inst.ty)),
        }
        bytes.resize(end, 0);
    }

    /// Whether a symbol is sure to lie within reach of a 32-bit displacement, in an object file and in memory alike.
    pub fn is_near(&self, symbol: Symbol) -> bool {
        let info = self.function.symbol_info(symbol);
        if !self.options.is_pic {
            return (info.is_dso_local() || info.flags.contains(SymbolFlags::DSO_LOCAL)) && !info.is_thread_local();
        }
        info.is_dso_local()
            && info.is_defined()
            && info.linkage != Linkage::AvailableExternally
            && info.kind != SymbolKind::IndirectFunction
            && !info.is_thread_local()
    }

    /// The address that a pointer is, if it takes no register.
    #[inline]
    pub fn fixed_address<R>(&mut self, value: Value, inst: Inst) -> Option<Address<R>> {
        match inst.opcode {
            Opcode::Alloca if self.function.is_static_slot(value) && inst.slot().1 <= STACK_ALIGN.into() => {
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
