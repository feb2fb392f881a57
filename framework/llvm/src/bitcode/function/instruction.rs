//! Hands each decoded instruction to the lowering.

use heddle_plugin::{Access, Flags, Inst, LocationId, Opcode, Param, Signature, Type, Value};
use smallvec::SmallVec;

use super::decode::{Call, Instruction, Operand, Operation};
use super::{BodyReader, Pending};
use crate::bitcode::attributes::intern;
use crate::bitcode::constants::Global;
use crate::bitcode::stream::too_short;
use crate::bitcode::types::TypeId;
use crate::bitcode::{NOWHERE, damaged, operators};
use crate::error::{Error, Result, excerpt, refuse};
use crate::lower::body::Lowering;
use crate::lower::intrinsics::Intrinsic;
use crate::lower::metadata::Metadata;
use crate::spelling::strict_number;

impl BodyReader<'_, '_> {
    /// `NONE` if nothing comes of it.
    #[inline]
    pub(super) fn instruction(&mut self, pending: &Pending) -> Result<Value> {
        let Instruction { operation, flags, ref operands, ref blocks, ref numbers, .. } = pending.instruction;
        let (types, flags_of) = (&self.tables.types, |opcode| operators::flags(opcode, flags));
        Ok(match operation {
            Operation::Access(opcode, ty, access, flags) => self.access(opcode, ty, access, flags, operands)?,
            Operation::Call(call) => self.call(call, pending)?,
            Operation::Terminator(opcode) => self.terminator(opcode, operands)?,
            Operation::Unreachable => self.out.emit_plain(Opcode::Unreachable, Type::VOID, &[]),
            Operation::ElementAddress(source) => {
                self.element_address(source, flags_of(Opcode::PtrAdd), operands, false)?
            }
            Operation::Binary(operator) => {
                let operands = self.pair(operands)?;
                let opcode = operators::binary(operator, self.out.body.ty(operands[0]))?;
                self.out.binary(opcode, flags_of(opcode), None, operands)
            }
            Operation::Compare(opcode, predicate) => self
                .pair(operands)
                .map(|operands| self.out.binary(opcode, flags_of(opcode), Some(predicate), operands))?,
            Operation::Cast(opcode, to) => {
                let operand = self.operand(operands[0])?;
                self.out.cast(opcode, flags_of(opcode), operand, types.value(to)?, false)
            }
            Operation::Plain(opcode) => self.plain(opcode, flags_of(opcode), operands)?,
            Operation::Alloca(ty, align) => {
                let mut count = None;
                if self.small_integer(operands[0].id) != Some(1) || types.data(operands[0].ty)? != Type::I32 {
                    let written = self.operand(operands[0])?;
                    count = Some(self.out.resize(Opcode::ZExt, written, Type::I64)?);
                }
                self.out.alloca(types.data(ty)?, count, align, NOWHERE)?
            }
            Operation::Phi(ty) => self.phi(types.value(ty)?, flags_of(Opcode::Phi), operands, blocks)?,
            Operation::Member(opcode) => {
                let whole = self.operand(operands[0])?;
                numbers
                    .iter()
                    .try_fold(self.out.body.ty(whole), |ty, &index| Lowering::member_type(ty, index, NOWHERE))?;
                match opcode {
                    Opcode::ExtractValue => self.out.extract_value(whole, numbers),
                    _ => self.operand(operands[1]).map(|member| self.out.insert_value(whole, member, numbers))?,
                }
            }
            Operation::Fence(access) => self.out.emit(Inst::new(Opcode::Fence, Type::VOID).with_access(access), &[]),
            Operation::VaArg(ty) => {
                let list = self.operand(operands[0])?;
                self.out.emit_plain(Opcode::VaArg, types.value(ty)?, &[list])
            }
            Operation::LandingPad(ty, is_cleanup) => {
                self.out.work.operands.clear();
                for &operand in operands {
                    let clause = self.operand(operand)?;
                    self.out.clause(clause, NOWHERE)?;
                }
                self.out.emit_gathered(Inst::new(Opcode::LandingPad, types.value(ty)?).with_imm(is_cleanup.into()))
            }
        })
    }

    /// Two operands of one type.
    #[inline]
    fn pair(&mut self, operands: &[Operand]) -> Result<[Value; 2]> {
        let left = self.operand(operands[0])?;
        Ok([left, self.typed(operands[1].id, self.out.body.ty(left))?])
    }

    #[inline]
    fn gather(&mut self, operands: &[Operand]) -> Result {
        for &operand in operands {
            let value = self.operand(operand)?;
            self.out.work.operands.push(value);
        }
        Ok(())
    }

    fn plain(&mut self, opcode: Opcode, flags: Flags, operands: &[Operand]) -> Result<Value> {
        let first = self.operand(operands[0])?;
        let ty = self.out.body.ty(first);
        let (second, third) = match (opcode, operands) {
            (Opcode::Select, [_, choices @ ..]) => self.pair(choices)?.into(),
            (Opcode::InsertElement, &[_, value, lane]) => (self.typed(value.id, ty.lane())?, self.operand(lane)?),
            (Opcode::Shuffle, &[_, other, mask]) => (self.typed(other.id, ty)?, self.operand(mask)?),
            (_, &[_, lane]) => (self.operand(lane)?, Value::NONE),
            _ => (Value::NONE, Value::NONE),
        };
        Ok(self.out.operation(opcode, flags, &[first, second, third][..operands.len()]))
    }

    #[inline]
    fn access(
        &mut self,
        opcode: Opcode,
        ty: TypeId,
        mut access: Access,
        flags: Flags,
        operands: &[Operand],
    ) -> Result<Value> {
        let mut values = [self.operand(operands[0])?; 3];
        match opcode {
            Opcode::Load => {}
            Opcode::Store => values[0] = self.operand(operands[1])?,
            Opcode::CmpXchg => [values[1], values[2]] = self.pair(&operands[1..])?,
            _ => values[1] = self.operand(operands[1])?,
        }
        let ty = if opcode == Opcode::Load { self.tables.types.value(ty)? } else { self.out.body.ty(values[1]) };
        if let Some(tag) = self.attachment() {
            access.alias = self.metadata().alias_tag(tag)?;
        }
        let mut inst = Inst::new(opcode, ty).with_flags(flags).with_access(access);
        if let Ok(index) = self.source.promises.binary_search_by_key(&self.position, |entry| entry.0) {
            let promises = self.source.promises[index].1;
            inst =
                self.out.promise(&mut Metadata { graph: self.tables, caches: &mut self.work.nodes }, inst, promises)?;
        }
        self.out.access(opcode, inst.flags, ty, inst.access(), &values[..operands.len()])
    }

    #[inline]
    pub(super) fn element_address(
        &mut self,
        source: TypeId,
        flags: Flags,
        operands: &[Operand],
        is_constant: bool,
    ) -> Result<Value> {
        let (&base, indices) = operands.split_first().ok_or_else(too_short)?;
        let base = self.operand(base)?;
        let mut indexing = self.out.begin_indexing(self.tables.types.data(source)?, base, flags, NOWHERE)?;
        for &index in indices {
            if let Some(number) = self.small_integer(index.id) {
                self.out.index_by_number(&mut indexing, number, NOWHERE)?;
            } else {
                let index = self.operand(index)?;
                self.out.index_by(&mut indexing, index, NOWHERE)?;
            }
        }
        Ok(self.out.end_indexing(indexing, is_constant))
    }

    #[inline]
    fn terminator(&mut self, opcode: Opcode, operands: &[Operand]) -> Result<Value> {
        let mut inst = Inst::new(opcode, Type::VOID);
        if let Ok(index) = self.source.loops.binary_search_by_key(&self.position, |&(position, _)| position) {
            let node = self.source.loops[index].1;
            let hints = self.metadata().loop_hints(node)?;
            inst = self.out.as_latch(inst, hints);
        }
        if opcode == Opcode::Branch {
            let condition = self.typed(operands[0].id, Type::I1)?;
            let probability = self.attachment().map_or(Ok(None), |weights| self.metadata().probability(weights))?;
            return Ok(self.out.emit(inst.with_probability(probability), &[condition]));
        }
        self.out.work.operands.clear();
        self.gather(operands)?;
        Ok(self.out.emit_gathered(inst))
    }

    fn phi(&mut self, ty: Type, flags: Flags, operands: &[Operand], blocks: &[u64]) -> Result<Value> {
        self.out.begin_phi()?;
        for (operand, &from) in operands.iter().zip(blocks) {
            let value = if self.is_constant(operand.id) { Ok(self.typed(operand.id, ty)?) } else { Err(operand.id) };
            self.work.incoming.push((value, from));
        }
        let phi = self.out.end_phi(ty, flags);
        self.work.phis.push((phi, self.out.block, self.work.incoming.len()));
        Ok(phi)
    }

    fn call(&mut self, call: Call, pending: &Pending) -> Result<Value> {
        let Instruction { flags, ref operands, ref numbers, .. } = pending.instruction;
        let (flags, callee) = (operators::flags(Opcode::Call, flags), operands[0]);
        if let Some(&Global::Intrinsic(intrinsic, name)) = self.tables.globals.get(callee.id as usize) {
            return self.intrinsic(intrinsic, self.tables.intrinsic_names[name as usize], call, flags, pending);
        }
        if let Some((tag, _)) = pending.bundle {
            let tag = self.tables.bundle_tags.get(tag as usize).ok_or_else(|| damaged("a bundle has no tag"))?;
            refuse!(NOWHERE, "the operand bundle `{}` is not supported", excerpt(tag));
        }
        let callee = self.inline_asm(callee.id)?.map_or_else(|| self.operand(callee), Ok)?;
        self.out.work.operands.clear();
        self.out.work.operands.push(callee);
        self.gather(&operands[1..])?;
        for &number in numbers {
            let nodes = &self.tables.nodes;
            let word = nodes.text(nodes.node(number, self.source.nodes)?).and_then(strict_number);
            let Some(word) = word else { refuse!(NOWHERE, "values of type `metadata` are not supported") };
            let word = self.out.bits(Type::I8, word);
            self.out.work.operands.push(word);
        }
        let signature = self.signature(call)?;
        if call.tail == heddle_plugin::Tail::Must && self.out.body.signature().variadic_after().is_some() {
            refuse!(NOWHERE, "forwarding variadic arguments to a `musttail` call is not supported");
        }
        Ok(self.out.emit_gathered(Inst::call(call.opcode, signature, call.tail).with_flags(flags)))
    }

    /// That of the call whose operands have been gathered.
    #[inline]
    fn signature(&mut self, call: Call) -> Result<Signature> {
        let ty = self.tables.types.function(call.ty)?;
        let extra = self.out.work.operands[1 + ty.params.len()..].iter().map(|&argument| self.out.body.ty(argument));
        let key = &mut self.work.signature_key;
        key.clear();
        key.extend([call.attributes, call.ty, call.convention]);
        key.extend(extra.clone().map(|ty| u64::from(ty.to_raw())));
        if let Some(&known) = self.work.signatures.get(&key[..]) {
            return Ok(known);
        }
        let signature =
            intern(self.tables.signature_parts(call.attributes, ty, &extra.collect::<Vec<_>>())?, call.convention);
        self.work.signatures.insert(key[..].into(), signature);
        Ok(signature)
    }

    fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        name: &[u8],
        call: Call,
        flags: Flags,
        pending: &Pending,
    ) -> Result<Value> {
        let complain = |complaint| Error::new(NOWHERE, format_args!("`{}` {complaint}", excerpt(name)));
        let (Instruction { operands, numbers, .. }, ty) = (&pending.instruction, self.tables.types.function(call.ty)?);
        if call.opcode != Opcode::Call {
            return Err(complain("can only be used by `call`"));
        }
        if let Some(kind) = name.strip_prefix(b"llvm.dbg.") {
            let location = pending.location.map_or(Ok(LocationId::NONE), |raw| self.location(raw))?;
            self.variable_call(kind, numbers, location)?;
        }
        self.out.work.operands.clear();
        let mut params = SmallVec::<[Param; 4]>::new();
        if !intrinsic.ignores_arguments() {
            if pending.bundle.is_some() && intrinsic != Intrinsic::ASSUME || !numbers.is_empty() {
                return Err(complain("does not take these arguments"));
            }
            self.gather(&operands[1..])?;
            params.extend(self.out.work.operands.iter().map(|&argument| Param::from(self.out.body.ty(argument))));
            self.tables.attributes.align_params(call.attributes, &mut params);
            if let Some((tag, Some(distance))) = pending.bundle
                && self.tables.bundle_tags.get(tag as usize).is_some_and(|tag| tag == b"nonnull")
                && let Some((pointer, _)) = self.defined_local(self.next_id.wrapping_sub(distance as u32))
            {
                self.out.assume_non_null(pointer);
            }
        }
        let arguments = SmallVec::<[Value; 4]>::from_slice(&self.out.work.operands);
        self.out
            .intrinsic(intrinsic, flags, self.tables.types.result(ty.result)?, &params, &arguments)?
            .map_err(complain)
    }
}
