//! The records that say where the source's variables lie, and what they hold.

use gimli::{DwOp, constants as dw};
use heddle_ir::body::variables::{Home, TermId, UNKNOWN};
use heddle_ir::debug::INDIRECT;
use heddle_plugin::variables::{Piece, is_word};
use heddle_plugin::{Block, Bump, Inst, Location, LocationId, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Lowering;
use crate::debug_words::{OP_ARGUMENT, OP_CONVERT, OP_FRAGMENT};
use crate::lower::metadata::Expression;

const DEREF: u64 = dw::DW_OP_deref.0 as u64;
const PLUS_CONSTANT: u64 = dw::DW_OP_plus_uconst.0 as u64;
const STACK_VALUE: u64 = dw::DW_OP_stack_value.0 as u64;

/// What an expression starts from. A constant is never interned, since that would renumber the values.
#[derive(Clone, Copy)]
pub enum Argument {
    Value(Value),
    Constant(Type, u64),
    Unknown,
}

/// Some arguments, and `None` for an expression that cannot be read.
pub struct Computation {
    pub arguments: SmallVec<[Argument; 2]>,
    pub expression: Option<Expression>,
}

/// A `#dbg_declare`, a `#dbg_value` or a `#dbg_assign`, or the call that stood for one up to LLVM 18.
pub struct VariableRecord {
    /// The variable's number within its function.
    pub local: u32,
    pub location: LocationId,
    /// Its expression also says which piece of the variable is meant.
    pub first: Computation,
    pub kind: RecordKind,
}

pub enum RecordKind {
    /// It computes an address, which holds for good.
    Declare,
    Value,
    /// It computes a value, which is also in memory at this address unless that is unknown.
    Assign(Computation),
}

impl Lowering<'_> {
    pub fn describe_variable(&mut self, VariableRecord { local, location, first, kind }: VariableRecord) {
        if location == LocationId::NONE {
            return;
        }
        let (operations, [offset, size]) = match first.expression.as_deref() {
            Some(&[ref operations @ .., OP_FRAGMENT, offset, size]) => {
                (Some(operations), [offset, size].map(u32::try_from))
            }
            operations => (operations, [Ok(0); 2]),
        };
        let (Ok(offset), Ok(size)) = (offset, size) else { return };
        let location = Location { local, ..self.body.locations()[location.to_raw() as usize] };
        if let (RecordKind::Declare, &[Argument::Value(slot)], Some(operations)) =
            (&kind, &first.arguments[..], operations)
            && self.house(slot, operations, location, [offset, size])
        {
            return;
        }
        let term = match &kind {
            RecordKind::Declare => self.memory(&first.arguments, operations),
            RecordKind::Assign(address) if matches!(address.arguments[..], [Argument::Value(_)]) => {
                self.memory(&address.arguments, address.expression.as_deref())
            }
            _ => match operations {
                Some([operations @ .., STACK_VALUE] | operations @ ([] | [.., DEREF])) => {
                    self.evaluate(&first.arguments, operations)
                }
                _ => None,
            },
        };
        let variable = self.intern_location(location);
        self.body.bind_at_end(self.block, Piece { variable, offset, size }, term.unwrap_or(UNKNOWN));
    }

    /// Says that a fixed slot holds the piece, or its address, if it is that simple.
    fn house(&mut self, slot: Value, operations: &[u64], location: Location, [offset, size]: [u32; 2]) -> bool {
        let (start, indirect) = match *operations {
            [] => (0, 0),
            [DEREF] => (0, INDIRECT),
            [PLUS_CONSTANT, start] if let Ok(start) = start.try_into() => (start, 0),
            _ => return false,
        };
        let scratch = Bump::new();
        let function = self.body.read(&scratch);
        if function.opcode(slot) != Opcode::Alloca
            || !function.operands(slot).is_empty()
            || function.block_of(slot) != Some(Block::ENTRY)
        {
            return false;
        }
        let is_free =
            function.location(function.location_of(slot)).is_none_or(|own| self.module.debug.variable(&own).is_none());
        let variable = self.body.add_location(Location { local: location.local | indirect, ..location });
        if is_free && [start, offset, size] == [0; 3] {
            self.body.set_location(slot, variable);
        } else {
            self.body.add_home(slot, Home { piece: Piece { variable, offset, size }, start });
        }
        true
    }

    fn memory(&mut self, arguments: &[Argument], address: Option<&[u64]>) -> Option<TermId> {
        let address = self.evaluate(arguments, address?)?;
        Some(self.body.memory_term(address))
    }

    fn argument(&mut self, argument: Argument) -> Option<(TermId, Type)> {
        match argument {
            Argument::Value(value) => Some((self.body.term(value), self.body.ty(value))),
            Argument::Constant(ty, bits) => Some((self.body.constant_term(ty, bits), ty)),
            Argument::Unknown => None,
        }
    }

    /// Runs an expression on terms. Each operation is done in the type of its first operand.
    fn evaluate(&mut self, arguments: &[Argument], mut operations: &[u64]) -> Option<TermId> {
        let mut stack = SmallVec::<[(TermId, Type); 4]>::new();
        if operations.first() != Some(&OP_ARGUMENT) {
            stack.push(self.argument(*arguments.first()?)?);
        }
        while let Some(&operation) = operations.split_off_first() {
            let mut next = || operations.split_off_first().copied();
            let result = match DwOp(operation.try_into().unwrap_or(0)) {
                _ if operation == OP_ARGUMENT => self.argument(*arguments.get(usize::try_from(next()?).ok()?)?)?,
                _ if operation == OP_CONVERT => {
                    let ([from, _, OP_CONVERT, to, encoding], (term, ty)) =
                        ([next()?, next()?, next()?, next()?, next()?], stack.pop()?)
                    else {
                        return None;
                    };
                    let extension =
                        if encoding == u64::from(dw::DW_ATE_signed.0) { Opcode::SExt } else { Opcode::ZExt };
                    let to = Type::int(
                        to.try_into().ok().filter(|to| (1..=64).contains(to) && from == u64::from(ty.bits()))?,
                    );
                    let opcode = if to.bits() > ty.bits() { extension } else { Opcode::Trunc };
                    (self.body.operation_term(Inst::new(opcode, to), &[term]), to)
                }
                dw::DW_OP_constu | dw::DW_OP_consts => (self.body.constant_term(Type::I64, next()?), Type::I64),
                dw::DW_OP_deref => (self.body.memory_term(stack.pop()?.0), Type::PTR),
                dw::DW_OP_plus_uconst => {
                    let addend = self.body.constant_term(Type::I64, next()?);
                    self.combine(Opcode::Add, stack.pop()?, addend)?
                }
                operation => {
                    let (opcode, right) = (binary_opcode(operation)?, stack.pop()?.0);
                    self.combine(opcode, stack.pop()?, right)?
                }
            };
            stack.push(result);
        }
        stack.pop().map(|(term, _)| term)
    }

    fn combine(&mut self, opcode: Opcode, (left, ty): (TermId, Type), right: TermId) -> Option<(TermId, Type)> {
        is_word(ty).then(|| (self.body.operation_term(Inst::new(opcode, ty), &[left, right]), ty))
    }
}

fn binary_opcode(operation: DwOp) -> Option<Opcode> {
    crate::debug_words::BINARY.iter().find(|pair| pair.0 == operation).map(|pair| pair.1)
}
