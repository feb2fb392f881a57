//! The contents of global variables.

use heddle_ir::{Data, Target};
use heddle_plugin::{Type, TypeKind};
use smallvec::SmallVec;

use super::constants::{Budget, Constant, ValueId};
use super::stream::bytes_of;
use super::{Labels, NOWHERE, Tables, damaged, operators};
use crate::error::{Error, Result, refuse, wrong_type};
use crate::lower::data::{BEYOND_LINKER, Sum, append, pack_lane, put_sum, put_words};
use crate::lower::layout::Step;

pub struct DataReader<'a, 't> {
    pub tables: &'a Tables<'t>,
    pub labels: &'a mut Labels,
    pub budget: &'a mut Budget,
}

impl<'a> DataReader<'a, '_> {
    /// A constant of a type whose size has been checked.
    pub fn contents(&mut self, id: ValueId, ty: Type) -> Result<Data> {
        let mut data = Data::default();
        self.put(&mut data, id, ty, 0)?;
        Ok(data)
    }

    /// `None` for a global.
    fn constant(&self, id: ValueId, ty: Type) -> Result<Option<Constant<'a>>> {
        match self.tables.module_constant(id)? {
            Some((found, constant)) if found == ty => Ok(Some(constant)),
            Some((found, _)) => Err(wrong_type(NOWHERE, ty, found)),
            None => Ok(None),
        }
    }

    fn put(&mut self, data: &mut Data, id: ValueId, ty: Type, offset: u64) -> Result {
        self.budget.enter()?;
        match self.constant(id, ty)? {
            Some(Constant::Zero | Constant::Undef | Constant::Poison) => {}
            Some(Constant::Bits(words)) if ty.is_scalar() => put_words(data, ty, &words, offset, NOWHERE)?,
            _ if ty.is_scalar() => put_sum(data, ty, self.sum(id)?, offset, NOWHERE)?,
            Some(Constant::Bits(words)) if ty.is_vector() => {
                self.put_packed(data, ty, offset, |_, _| Ok(words.clone()))?
            }
            Some(Constant::Elements(elements)) => self.put_elements(data, ty, offset, elements)?,
            Some(Constant::Members(members)) if members.len() as u64 == ty.member_count() => {
                self.put_members(data, ty, offset, members)?;
            }
            _ => refuse!(NOWHERE, "{BEYOND_LINKER}"),
        }
        self.budget.leave();
        Ok(())
    }

    fn put_elements(&mut self, data: &mut Data, ty: Type, offset: u64, elements: &[u64]) -> Result {
        let element = element_type(ty, elements)?;
        self.budget.spend(elements.len() / 16)?;
        if element == Type::I8 {
            return append(data, offset, &bytes_of(elements), NOWHERE);
        }
        let stride = if ty.is_vector() { element.store_size() } else { self.tables.layout.size(element) };
        let mut starts = (0..).map(|index| offset + index * stride).zip(elements);
        starts.try_for_each(|(start, &bits)| put_words(data, element, &[bits], start, NOWHERE))
    }

    fn put_members(&mut self, data: &mut Data, ty: Type, offset: u64, members: &[u64]) -> Result {
        if ty.is_vector() && !ty.bits().is_multiple_of(8) {
            return self.put_packed(data, ty, offset, |reader, lane| {
                match reader.constant(members[lane] as ValueId, ty.lane())? {
                    Some(Constant::Bits(words)) => Ok(words),
                    Some(Constant::Zero | Constant::Undef | Constant::Poison) => Ok(SmallVec::new()),
                    _ => refuse!(NOWHERE, "{BEYOND_LINKER}"),
                }
            });
        }
        for (index, &id) in (0..).zip(members) {
            let member = ty.member(index);
            let start = if ty.is_vector() { index * member.store_size() } else { self.tables.layout.offset(ty, index) };
            self.put(data, id as ValueId, member, offset + start)?;
        }
        Ok(())
    }

    /// A vector of numbers, laid out bit by bit.
    fn put_packed(
        &mut self,
        data: &mut Data,
        ty: Type,
        offset: u64,
        words_of: impl Fn(&Self, usize) -> Result<SmallVec<[u64; 2]>>,
    ) -> Result {
        let mut bytes = vec![0; ty.store_size() as usize];
        self.budget.spend(bytes.len())?;
        for lane in 0..ty.lanes() as usize {
            pack_lane(&mut bytes, ty, lane, &words_of(self, lane)?);
        }
        append(data, offset, &bytes, NOWHERE)
    }

    /// An integer or a pointer of at most 64 bits.
    pub fn sum(&mut self, id: ValueId) -> Result<Sum> {
        Ok(self.typed_sum(id)?.1)
    }

    fn typed_sum(&mut self, id: ValueId) -> Result<(Type, Sum)> {
        let Some((ty, constant)) = self.tables.module_constant(id)? else {
            return Ok((Type::PTR, Target::from(self.tables.symbol(id)?).into()));
        };
        self.budget.enter()?;
        let sum = match constant {
            _ if !ty.is_scalar() || ty.bits() > 64 => None,
            Constant::Zero | Constant::Undef | Constant::Poison => Some(0.into()),
            Constant::Bits(words) => Some((words[0] as i64).into()),
            Constant::Same(other) => Some(self.sum(other)?),
            Constant::Cast(opcode, operand) => self.typed_sum(operand).map(|(from, sum)| sum.cast(opcode, from))?,
            Constant::Binary(operator, _, [left, right]) => {
                self.sum(left)?.combine(operators::binary(operator, ty)?, self.sum(right)?)
            }
            Constant::ElementAddress(source, ..) => {
                self.element_address(self.tables.types.data(source)?, &constant.parts())?
            }
            Constant::BlockAddress(function, block) => {
                let symbol = self.tables.symbol(function)?;
                Some(Target { symbol, label: self.labels.add(symbol, block) }.into())
            }
            _ => None,
        };
        self.budget.leave();
        Ok((ty, sum.ok_or_else(|| Error::new(NOWHERE, BEYOND_LINKER))?))
    }

    fn element_address(&mut self, mut ty: Type, parts: &[ValueId]) -> Result<Option<Sum>> {
        let Some((&base, indices)) = parts.split_first() else { return Ok(None) };
        let mut address = self.sum(base)?;
        for (position, &index) in indices.iter().enumerate() {
            let (index_type, index) = self.typed_sum(index)?;
            let index = index.as_number().map(|index| index_type.sign_extend(index as u64));
            match self.tables.layout.step(&mut ty, position == 0, index, NOWHERE)? {
                Step::Bytes(bytes) => address.number = address.number.wrapping_add(bytes),
                Step::Scaled(_) => return Ok(None),
            }
        }
        Ok(Some(address))
    }
}

/// The type of each of these elements of an array or a vector.
pub fn element_type(ty: Type, elements: &[u64]) -> Result<Type> {
    let is_list = (ty.is_vector() || ty.kind() == TypeKind::Array) && elements.len() as u64 <= ty.member_count();
    let element = is_list.then(|| ty.member(0));
    let is_plain = |element: &Type| element.is_scalar() && matches!(element.bits(), 8 | 16 | 32 | 64);
    element.filter(is_plain).ok_or_else(|| damaged("a constant does not fit its type"))
}
