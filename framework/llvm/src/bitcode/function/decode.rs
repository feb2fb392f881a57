//! Takes the record of an instruction apart. This needs no type of any value, so it can run before any is known.

use heddle_plugin::{Access, AtomicOp, AtomicOrdering, Flags, Opcode, Tail};

use crate::bitcode::constants::ValueId;
use crate::bitcode::stream::{Record, signed, too_short};
use crate::bitcode::symbols::alignment;
use crate::bitcode::types::{TypeId, Types};
use crate::bitcode::{NOWHERE, operators, unknown};
use crate::error::{Result, refuse};
use crate::lower::body::strengthen;

/// The type of an operand that the record does not state, because it is defined earlier or follows from the rest.
pub const UNSTATED: TypeId = TypeId::MAX;

#[derive(Clone, Copy)]
pub struct Operand {
    pub id: ValueId,
    pub ty: TypeId,
}

#[derive(Clone, Copy, Default)]
pub enum Operation {
    /// With LLVM's number for the operator, whose meaning depends on the type.
    Binary(u64),
    Compare(Opcode, u8),
    Cast(Opcode, TypeId),
    /// Its type follows from its operands.
    Plain(Opcode),
    /// Without a result.
    Terminator(Opcode),
    #[default]
    Unreachable,
    Phi(TypeId),
    ElementAddress(TypeId),
    /// The numbers are the path.
    Member(Opcode),
    Alloca(TypeId, Option<u64>),
    /// A load states its type.
    Access(Opcode, TypeId, Access, Flags),
    Fence(Access),
    VaArg(TypeId),
    LandingPad(TypeId, bool),
    Call(Call),
}

/// The callee is the first operand. An argument of type `metadata` is among the numbers instead.
#[derive(Clone, Copy)]
pub struct Call {
    pub opcode: Opcode,
    pub tail: Tail,
    pub convention: u64,
    pub attributes: u64,
    pub ty: TypeId,
}

/// An instruction, with its lists in the order of the text.
#[derive(Default)]
pub struct Instruction {
    pub operation: Operation,
    /// As the record has them.
    pub flags: u64,
    pub operands: Vec<Operand>,
    /// Its successors, or a phi's predecessors.
    pub blocks: Vec<u64>,
    pub numbers: Vec<u64>,
    pub has_result: bool,
}

struct Decoder<'a> {
    rest: &'a [u64],
    /// The number that the result will have. Operands count back from it.
    next_id: ValueId,
    into: &'a mut Instruction,
}

impl Instruction {
    #[inline]
    pub fn decode(&mut self, record: &Record<'_>, next_id: ValueId, types: &Types) -> Result {
        self.operands.clear();
        self.blocks.clear();
        self.numbers.clear();
        self.flags = 0;
        self.operation = Decoder { rest: &record.operands, next_id, into: self }.operation(record.code, types)?;
        self.has_result = match self.operation {
            Operation::Terminator(_) | Operation::Unreachable | Operation::Fence(_) => false,
            Operation::Access(opcode, ..) => opcode != Opcode::Store,
            Operation::Call(call) => !types.is_void(types.function(call.ty)?.result),
            _ => true,
        };
        Ok(())
    }
}

impl Decoder<'_> {
    #[inline(always)]
    fn number(&mut self) -> Result<u64> {
        self.rest.split_off_first().copied().ok_or_else(too_short)
    }

    #[inline(always)]
    fn value(&mut self, ty: TypeId) -> Result {
        let id = self.next_id.wrapping_sub(self.number()? as ValueId);
        self.into.operands.push(Operand { id, ty });
        Ok(())
    }

    /// A value that is followed by its type if it is not yet defined.
    #[inline(always)]
    fn typed_value(&mut self) -> Result {
        let id = self.next_id.wrapping_sub(self.number()? as ValueId);
        let ty = if id >= self.next_id { self.number()? } else { UNSTATED };
        self.into.operands.push(Operand { id, ty });
        Ok(())
    }

    fn absolute_value(&mut self, ty: TypeId) -> Result {
        let id = self.number()? as ValueId;
        self.into.operands.push(Operand { id, ty });
        Ok(())
    }

    #[inline(always)]
    fn block(&mut self) -> Result {
        let block = self.number()?;
        self.into.blocks.push(block);
        Ok(())
    }

    #[inline(always)]
    fn operation(&mut self, code: u64, types: &Types) -> Result<Operation> {
        use {Opcode as O, Operation as Op};
        let operation = match code {
            20 | 41 => return self.access(O::Load, code == 41),
            44 | 45 => return self.access(O::Store, code == 45),
            59 => return self.access(O::AtomicRmw, true),
            46 => return self.access(O::CmpXchg, true),
            34 => return self.call(O::Call, types),
            13 => return self.call(O::Invoke, types),
            57 => return self.call(O::CallBranch, types),
            19 => return self.alloca(),
            10..=12 | 31 | 39 => return self.terminator(code).map(Op::Terminator),
            15 => Op::Unreachable,
            2 | 28 => {
                self.typed_value()?;
                self.value(UNSTATED)?;
                match self.number()? {
                    operator if code == 2 => Op::Binary(operator),
                    predicate => operators::comparison(predicate).map(|(opcode, imm)| Op::Compare(opcode, imm))?,
                }
            }
            3 => {
                self.typed_value()?;
                let to = self.number()?;
                Op::Cast(operators::cast(self.number()?)?, to)
            }
            43 => {
                self.into.flags = self.number()?;
                let source = self.number()?;
                self.typed_value()?;
                while !self.rest.is_empty() {
                    self.typed_value()?;
                }
                return Ok(Op::ElementAddress(source));
            }
            16 => {
                let ty = self.number()?;
                while self.rest.len() >= 2 {
                    let id = self.next_id.wrapping_sub(signed(self.number()?) as ValueId);
                    self.into.operands.push(Operand { id, ty });
                    self.block()?;
                }
                Op::Phi(ty)
            }
            7 | 8 | 29 => {
                self.typed_value()?;
                self.value(UNSTATED)?;
                self.typed_value()?;
                if code == 29 {
                    self.into.operands.rotate_right(1);
                }
                Op::Plain(match code {
                    7 => O::InsertElement,
                    8 => O::Shuffle,
                    _ => O::Select,
                })
            }
            6 => self.typed_value().and_then(|()| self.typed_value()).map(|()| Op::Plain(O::ExtractElement))?,
            56 => self.typed_value().and_then(|()| self.number()).map(|_| Op::Plain(O::FNeg))?,
            58 => self.typed_value().map(|()| Op::Plain(O::Freeze))?,
            26 | 27 => {
                self.typed_value()?;
                if code == 27 {
                    self.typed_value()?;
                }
                let first = self.number()?;
                self.into.numbers.extend([first].iter().chain(self.rest));
                return Ok(Op::Member(if code == 26 { O::ExtractValue } else { O::InsertValue }));
            }
            23 => {
                let list = self.number()?;
                self.value(list)?;
                Op::VaArg(self.number()?)
            }
            36 => Op::Fence(self.ordering(Access::aligned(1))?),
            47 => {
                let (ty, is_cleanup) = (self.number()?, self.number()? != 0);
                for _ in 0..self.number()? {
                    self.number()?;
                    self.typed_value()?;
                }
                Op::LandingPad(ty, is_cleanup)
            }
            48..=52 => refuse!(NOWHERE, "Windows exceptions are not supported"),
            _ => return Err(unknown("kind of instruction", code)),
        };
        self.into.flags = self.rest.first().copied().unwrap_or(0);
        Ok(operation)
    }

    #[inline(always)]
    fn terminator(&mut self, code: u64) -> Result<Opcode> {
        Ok(match (code, self.rest.len()) {
            (10, 0) => Opcode::Ret,
            (10, _) => self.typed_value().map(|()| Opcode::Ret)?,
            (39, _) => self.typed_value().map(|()| Opcode::Resume)?,
            (11, 1) => self.block().map(|()| Opcode::Jump)?,
            (11, _) => {
                self.block()?;
                self.block()?;
                self.value(UNSTATED)?;
                Opcode::Branch
            }
            _ => {
                let (ty, is_switch) = (self.number()?, code == 12);
                self.value(ty)?;
                if is_switch {
                    self.block()?;
                }
                while !self.rest.is_empty() {
                    if is_switch {
                        self.absolute_value(ty)?;
                    }
                    self.block()?;
                }
                if is_switch { Opcode::Switch } else { Opcode::IndirectJump }
            }
        })
    }

    #[inline(always)]
    fn alloca(&mut self) -> Result<Operation> {
        const IN_ALLOCA: u64 = 1 << 5;
        const SWIFT_ERROR: u64 = 1 << 7;
        let (ty, count_type) = (self.number()?, self.number()?);
        self.absolute_value(count_type)?;
        let bits = self.number()?;
        if bits & (IN_ALLOCA | SWIFT_ERROR) != 0 {
            refuse!(NOWHERE, "`inalloca` and `swifterror` are not supported");
        }
        if self.rest.first().is_some_and(|&address_space| address_space != 0) {
            refuse!(NOWHERE, "stack slots outside address space 0 are not supported");
        }
        Ok(Operation::Alloca(ty, alignment(bits & 0x1f | (bits >> 8) << 5)?))
    }

    #[inline(always)]
    fn access(&mut self, opcode: Opcode, is_atomic: bool) -> Result<Operation> {
        let aligned = |operand| Ok(Access::aligned(alignment(operand)?.unwrap_or(1)));
        self.typed_value()?;
        let ty = if opcode == Opcode::Load { self.number()? } else { self.typed_value().map(|()| UNSTATED)? };
        let (access, is_volatile) = match opcode {
            Opcode::CmpXchg => {
                self.value(UNSTATED)?;
                let (is_volatile, mut access) = (self.number()?, self.ordering(Access::aligned(1))?);
                access.ordering = strengthen(access.ordering, Some(ordering(self.number()?)?));
                let (_is_weak, align) = (self.number()?, self.number()?);
                (access.with_align(aligned(align)?.align()), is_volatile)
            }
            Opcode::AtomicRmw => {
                let (op, is_volatile) = (self.number()?, self.number()?);
                let mut access = self.ordering(Access::aligned(1))?;
                let Some(&op) = AtomicOp::ALL.get(op as usize) else {
                    refuse!(NOWHERE, "LLVM's atomic operation number {op} is not supported");
                };
                access.op = op;
                (access.with_align(aligned(self.number()?)?.align()), is_volatile)
            }
            _ => {
                if opcode == Opcode::Store {
                    self.into.operands.swap(0, 1);
                }
                let (access, is_volatile): (Result<Access>, _) = (aligned(self.number()?), self.number()?);
                (if is_atomic { self.ordering(access?)? } else { access? }, is_volatile)
            }
        };
        Ok(Operation::Access(opcode, ty, access, if is_volatile != 0 { Flags::VOLATILE } else { Flags::NONE }))
    }

    /// An ordering and a scope. Any scope but the thread is taken for the widest.
    fn ordering(&mut self, mut access: Access) -> Result<Access> {
        const SINGLE_THREAD: u64 = 0;
        access.ordering = ordering(self.number()?)?;
        Ok(if self.number()? == SINGLE_THREAD { access.single_threaded() } else { access })
    }

    fn call(&mut self, opcode: Opcode, types: &Types) -> Result<Operation> {
        const MUST_TAIL: u64 = 1 << 14;
        const NO_TAIL: u64 = 1 << 16;
        const HAS_FLAGS: u64 = 1 << 17;
        let (attributes, bits) = (self.number()?, self.number()?);
        let convention = (if opcode == Opcode::Invoke { bits } else { bits >> 1 }) & 0x3ff;
        let tail = match opcode {
            Opcode::Call if bits & MUST_TAIL != 0 => Tail::Must,
            Opcode::Call if bits & NO_TAIL != 0 => Tail::Never,
            Opcode::Call if bits & 1 != 0 => Tail::May,
            _ => Tail::None,
        };
        if opcode != Opcode::Call {
            self.block()?;
            for _ in 0..if opcode == Opcode::Invoke { 1 } else { self.number()? } {
                self.block()?;
            }
        } else if bits & HAS_FLAGS != 0 {
            self.into.flags = self.number()?;
        }
        let ty = self.number()?;
        let function = types.function(ty)?;
        self.typed_value()?;
        for &param in &function.params {
            if types.is_metadata(param) {
                let number = self.next_id.wrapping_sub(self.number()? as ValueId);
                self.into.numbers.push(number.into());
            } else {
                self.value(param)?;
            }
        }
        while function.is_variadic && !self.rest.is_empty() {
            self.typed_value()?;
        }
        Ok(Operation::Call(Call { opcode, tail, convention, attributes, ty }))
    }
}

fn ordering(number: u64) -> Result<AtomicOrdering> {
    AtomicOrdering::ALL.get(number as usize).copied().ok_or_else(|| unknown("atomic ordering", number))
}
