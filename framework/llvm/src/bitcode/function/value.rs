//! Operands. A constant expression that does not fold becomes instructions, just before the one that uses it.

use heddle_plugin::{Flags, InlineAsm, Inst, Opcode, Type, Value, scalar_constant};
use smallvec::SmallVec;

use super::decode::{Operand, UNSTATED};
use super::{BodyReader, Local};
use crate::bitcode::constants::{Constant, ValueId};
use crate::bitcode::data::element_type;
use crate::bitcode::stream::too_short;
use crate::bitcode::{NOWHERE, damaged, operators, string};
use crate::error::{Result, wrong_type};

impl BodyReader<'_, '_> {
    /// An argument, or the result of an instruction that has been read; and whether it may be named.
    #[inline]
    pub(super) fn defined_local(&self, id: ValueId) -> Option<(Value, bool)> {
        match id.checked_sub(self.source.first_instruction()) {
            Some(index) => match self.work.locals.get(index as usize)? {
                &Local::Defined(value, is_new) => Some((value, is_new)),
                _ => None,
            },
            None => Some((*self.out.body.arguments().get(id.checked_sub(self.tables.first_local())? as usize)?, true)),
        }
    }

    /// Whether it is a global or a constant.
    #[inline]
    pub(super) fn is_constant(&self, id: ValueId) -> bool {
        id < self.tables.first_local() || (self.source.first_constant..self.source.first_instruction()).contains(&id)
    }

    /// Gives the current instruction's result its number.
    #[inline]
    pub(super) fn define(&mut self, result: Value) -> Result {
        let (index, (value, is_new)) =
            ((self.next_id - self.source.first_instruction()) as usize, self.out.result(result));
        self.next_id += 1;
        let Some(local) = self.work.locals.get_mut(index) else {
            self.work.locals.push(Local::Defined(value, is_new));
            return Ok(());
        };
        match std::mem::replace(local, Local::Defined(value, is_new)) {
            Local::Expected(stand_in) => self.out.replace_stand_in(stand_in, value),
            _ => Ok(()),
        }
    }

    /// An operand whose type is stated if it is not yet defined.
    #[inline]
    pub(super) fn operand(&mut self, Operand { id, ty }: Operand) -> Result<Value> {
        match self.defined_local(id) {
            _ if ty != UNSTATED => self.typed(id, self.tables.types.value(ty)?),
            Some((value, _)) => Ok(value),
            None => self.constant(id),
        }
    }

    #[inline]
    pub(super) fn typed(&mut self, id: ValueId, ty: Type) -> Result<Value> {
        let value = match self.defined_local(id) {
            Some((value, _)) => value,
            None if self.is_constant(id) => self.constant(id)?,
            None => self.stand_in(id, ty)?,
        };
        if self.out.body.ty(value) == ty { Ok(value) } else { Err(wrong_type(NOWHERE, ty, self.out.body.ty(value))) }
    }

    fn stand_in(&mut self, id: ValueId, ty: Type) -> Result<Value> {
        let index = id.checked_sub(self.source.first_instruction()).filter(|&index| index < self.source.results);
        let index = index.ok_or_else(|| damaged("a value is not defined"))? as usize;
        self.work.locals.resize(self.work.locals.len().max(index + 1), Local::Unknown);
        if let Local::Expected(stand_in) = self.work.locals[index] {
            return Ok(stand_in);
        }
        let stand_in = self.out.body.reserve(ty);
        self.work.locals[index] = Local::Expected(stand_in);
        Ok(stand_in)
    }

    /// The number that a value is, if it is a plain constant of at most 64 bits.
    #[inline]
    pub(super) fn small_integer(&self, id: ValueId) -> Option<i64> {
        let index = self.source.constant(self.tables, id)?;
        let ty = self.tables.types.data(self.tables.constants.type_of(index)).ok()?;
        match self.tables.constants.get(index, ty).ok()? {
            _ if !ty.is_int() || ty.bits() > 64 => None,
            Constant::Zero => Some(0),
            Constant::Bits(words) => Some(ty.sign_extend(words[0])),
            _ => None,
        }
    }

    #[inline]
    fn constant(&mut self, id: ValueId) -> Result<Value> {
        let Some(index) = self.source.constant(self.tables, id) else {
            return self.tables.symbol(id).map(|symbol| self.out.address(symbol));
        };
        let ty = self.tables.types.value(self.tables.constants.type_of(index))?;
        match self.tables.constants.get(index, ty)? {
            Constant::Zero => Ok(self.out.zero(ty)),
            Constant::Bits(words) if ty.is_scalar() => Ok(self.out.body.constant(scalar_constant(ty, &words), &[])),
            constant => {
                self.budget.enter()?;
                let value = self.rarer_constant(constant, ty)?;
                self.budget.leave();
                let found = self.out.body.ty(value);
                if found == ty { Ok(value) } else { Err(wrong_type(NOWHERE, ty, found)) }
            }
        }
    }

    fn rarer_constant(&mut self, constant: Constant<'_>, ty: Type) -> Result<Value> {
        let parts = constant.parts();
        self.budget.spend(if ty.is_scalar() { parts.len() } else { ty.member_count() as usize })?;
        Ok(match constant {
            Constant::Undef => self.out.body.constant(Inst::new(Opcode::Undef, ty), &[]),
            Constant::Poison => self.out.body.poison(ty),
            Constant::Bits(words) if ty.is_vector() => {
                let lane = self.out.body.constant(scalar_constant(ty.lane(), &words), &[]);
                self.out.splat(lane, ty.lanes())
            }
            Constant::Elements(elements) => {
                let element = element_type(ty, elements)?;
                let bits = elements.iter().copied().chain(std::iter::repeat(0)).take(ty.member_count() as usize);
                let members: SmallVec<[Value; 16]> = bits.map(|bits| self.out.bits(element, bits)).collect();
                self.out.assemble(ty, &members)
            }
            Constant::Members(_) if !ty.is_scalar() && parts.len() as u64 == ty.member_count() => {
                let mut members = SmallVec::<[Value; 16]>::new();
                for (index, id) in (0..).zip(parts) {
                    let member = self.constant(id)?;
                    if self.out.body.ty(member) != ty.member(index) {
                        return Err(wrong_type(NOWHERE, ty.member(index), self.out.body.ty(member)));
                    }
                    members.push(member);
                }
                self.out.assemble(ty, &members)
            }
            Constant::Same(id) => self.constant(id)?,
            Constant::Cast(opcode, id) => {
                self.constant(id).map(|from| self.out.cast(opcode, Flags::NONE, from, ty, true))?
            }
            Constant::Binary(operator, flags, [left, right]) => {
                let (opcode, operands) =
                    (operators::binary(operator, ty)?, [self.constant(left)?, self.constant(right)?]);
                self.out.binary(opcode, operators::flags(opcode, flags), None, operands)
            }
            Constant::Compare(predicate, [left, right]) => {
                let ((opcode, imm), operands) =
                    (operators::comparison(predicate)?, [self.constant(left)?, self.constant(right)?]);
                self.out.binary(opcode, Flags::NONE, Some(imm), operands)
            }
            Constant::Operation(opcode, ids) => {
                let operands: Vec<Value> = ids.into_iter().map(|id| self.constant(id)).collect::<Result<_>>()?;
                self.out.operation(opcode, Flags::NONE, &operands)
            }
            Constant::ElementAddress(source, flags, _) if parts.iter().all(|&id| self.is_constant(id)) => {
                let operands: SmallVec<[Operand; 4]> = parts.iter().map(|&id| Operand { id, ty: UNSTATED }).collect();
                self.element_address(source, flags, &operands, true)?
            }
            Constant::BlockAddress(function, block) => {
                let function = self.tables.symbol(function)?;
                let label = self.reader.labels.0.get(&function).and_then(|labels| labels.get(&block));
                self.out.block_address(function, *label.ok_or_else(|| damaged("a block is not defined"))?)
            }
            _ => return Err(damaged("a constant does not fit its type")),
        })
    }

    /// The assembly that a callee is, if it is.
    pub(super) fn inline_asm(&mut self, id: ValueId) -> Result<Option<Value>> {
        const KEYWORDS: [&str; 4] = ["sideeffect", "alignstack", "inteldialect", "unwind"];
        let constant = self.source.constant(self.tables, id).map(|index| self.tables.constants.get(index, Type::PTR));
        let Some(Constant::InlineAsm(bits, mut rest)) = constant.transpose()? else { return Ok(None) };
        let mut text = || {
            let length = *rest.split_off_first().ok_or_else(too_short)? as usize;
            string(rest.split_off(..length).ok_or_else(too_short)?)
        };
        let (template, constraints) = (text()?, text()?);
        let keywords = (0..).zip(KEYWORDS).filter(|&(bit, _)| bits >> bit & 1 != 0).map(|(_, word)| word);
        let keywords = keywords.collect::<Vec<_>>().join(" ");
        Ok(Some(self.out.inline_asm(InlineAsm { template: &template, constraints: &constraints, keywords: &keywords })))
    }
}
