//! Stack slots, addresses, and accesses to memory.

use heddle_ir::limits::MAX_OBJECT_SIZE;
use heddle_plugin::{Access, AtomicOrdering, Flags, Inst, Opcode, Type, TypeKind, Value};

use super::Lowering;
use crate::error::{Result, brief, refuse};
use crate::lower::layout::Step;

/// A `getelementptr` part of the way through its indices. It becomes a `PtrAdd` for each variable one, and then one for
/// all the constant ones.
pub struct Indexing {
    ty: Type,
    address: Value,
    offset: i64,
    is_first: bool,
    flags: Flags,
    kept_flags: Flags,
}

impl Lowering<'_> {
    /// `count` is an `i64`, and `at` is where the type stands.
    pub fn alloca(&mut self, ty: Type, mut count: Option<Value>, align: Option<u64>, at: usize) -> Result<Value> {
        let mut size = self.layout.object_size(ty, at)?;
        let flags = if count.is_none() { self.slot_flags(ty) } else { Flags::NONE };
        if let Some(known) = count.and_then(|count| self.known_bits(count)) {
            (size, count) = (size.saturating_mul(known), None);
            if size > MAX_OBJECT_SIZE {
                refuse!(at, "this stack slot is larger than the limit of 2^{} bytes", MAX_OBJECT_SIZE.ilog2());
            }
        }
        let align = align.unwrap_or_else(|| self.layout.align(ty));
        Ok(self.emit(Inst::alloca(size, align).with_flags(flags), count.as_slice()))
    }

    /// What the stack protector may assume of a slot, since it will not see the type.
    fn slot_flags(&mut self, ty: Type) -> Flags {
        const USUAL_BUFFER_SIZE: u64 = 8;
        let Some(longest) = self.longest_buffer(ty) else { return Flags::NO_ARRAY | Flags::NO_BUFFER };
        let stated = || self.body.signature().attribute("stack-protector-buffer-size")?.parse().ok();
        if longest == 0 || longest < stated().unwrap_or(USUAL_BUFFER_SIZE) { Flags::NO_BUFFER } else { Flags::NONE }
    }

    /// The length of a type's longest array of bytes: 0 if it has only other arrays, and `None` if it has none.
    fn longest_buffer(&mut self, ty: Type) -> Option<u64> {
        match ty.kind() {
            TypeKind::Array if ty.member(0) == Type::I8 => Some(ty.member_count()),
            TypeKind::Array => self.longest_buffer(ty.member(0)).max(Some(0)),
            TypeKind::Struct if let Some(&known) = self.work.buffers.get(&ty) => known,
            TypeKind::Struct => {
                let longest = ty.fields().iter().filter_map(|&field| self.longest_buffer(field)).max();
                self.work.buffers.insert(ty, longest);
                longest
            }
            _ => None,
        }
    }

    /// `[address]` for a load; `[address, value]` for a store or an `atomicrmw`; `[address, old, new]` for a `cmpxchg`,
    /// which is always strong, since that is one behaviour of a weak one. `ty` is that of the memory.
    #[inline]
    pub fn access(
        &mut self,
        opcode: Opcode,
        flags: Flags,
        ty: Type,
        access: Access,
        operands: &[Value],
    ) -> Result<Value> {
        if ty.is_aggregate() && !self.layout.agrees_on(ty) {
            let ty = brief(ty);
            refuse!(self.origin, "under this module's data layout, `{ty}` can only be accessed member by member");
        }
        let result = match opcode {
            Opcode::Store => Type::VOID,
            Opcode::CmpXchg => Type::structure(&[ty, Type::I1], false),
            _ => ty,
        };
        Ok(self.emit(Inst::new(opcode, result).with_flags(flags).with_access(access), operands))
    }

    #[inline]
    pub fn begin_indexing(&self, ty: Type, address: Value, flags: Flags, at: usize) -> Result<Indexing> {
        let pointer = self.body.ty(address);
        if !pointer.lane().is_ptr() {
            refuse!(at, "`getelementptr` takes a pointer, not `{}`", brief(pointer));
        }
        Ok(Indexing { ty, address, offset: 0, is_first: true, flags, kept_flags: flags & Flags::IN_BOUNDS })
    }

    /// Takes an index that is a plain number, for which no constant need be made.
    #[inline]
    pub fn index_by_number(&mut self, indexing: &mut Indexing, index: i64, at: usize) -> Result {
        self.step(indexing, Some(index), Value::NONE, at)
    }

    #[inline]
    pub fn index_by(&mut self, indexing: &mut Indexing, index: Value, at: usize) -> Result {
        indexing.address = self.spread(indexing.address, self.body.ty(index));
        self.step(indexing, self.uniform_index(index), index, at)
    }

    #[inline]
    fn step(&mut self, indexing: &mut Indexing, known: Option<i64>, index: Value, at: usize) -> Result {
        match self.layout.step(&mut indexing.ty, std::mem::take(&mut indexing.is_first), known, at)? {
            Step::Bytes(bytes) => indexing.offset = indexing.offset.wrapping_add(bytes),
            Step::Scaled(0) => {}
            Step::Scaled(scale) => {
                // Until the earlier offset is added too, a negative index may lead outside the object.
                if indexing.offset != 0 && !indexing.flags.contains(Flags::NUW) {
                    indexing.kept_flags = Flags::NONE;
                }
                let index = self.resize(Opcode::SExt, index, Type::I64)?;
                indexing.address = self.add_to_address(indexing.address, index, scale, indexing.kept_flags);
            }
        }
        Ok(())
    }

    #[inline]
    pub fn end_indexing(&mut self, Indexing { address, offset, kept_flags, .. }: Indexing, is_constant: bool) -> Value {
        if offset == 0 {
            return address;
        }
        if is_constant && let Some(folded) = self.offset_constant(address, offset) {
            return folded;
        }
        let offset = self.bits(Type::I64, offset as u64);
        self.add_to_address(address, offset, 1, kept_flags)
    }

    /// The number that a constant index has in every lane.
    #[inline]
    fn uniform_index(&self, index: Value) -> Option<i64> {
        let inst = self.body.inst(index);
        let lane = match (inst.opcode, self.body.operands(index)) {
            _ if !inst.ty.lane().is_int() => return None,
            (Opcode::Zero, _) => return Some(0),
            (Opcode::Composite, [first, rest @ ..]) if rest.iter().all(|other| other == first) => *first,
            _ => index,
        };
        self.known_bits(lane).map(|bits| inst.ty.sign_extend(bits))
    }

    pub(super) fn add_to_address(&mut self, address: Value, index: Value, scale: u64, flags: Flags) -> Value {
        let ty = self.body.ty(address);
        let index = if ty.is_vector() { self.spread(index, ty) } else { index };
        self.emit(Inst { opcode: Opcode::PtrAdd, flags, ty, imm: scale }, &[address, index])
    }

    fn offset_constant(&mut self, address: Value, offset: i64) -> Option<Value> {
        let inst = self.body.inst(address);
        let imm = match inst.opcode {
            Opcode::Const => inst.imm.wrapping_add_signed(offset),
            Opcode::Address => {
                let (symbol, old) = inst.address();
                u64::from(symbol.to_raw()) | (old.checked_add(offset.try_into().ok()?)? as u64) << 32
            }
            _ => return None,
        };
        Some(self.body.constant(inst.with_imm(imm), &[]))
    }
}

/// One ordering that covers both outcomes of a `cmpxchg`.
pub fn strengthen(success: AtomicOrdering, failure: Option<AtomicOrdering>) -> AtomicOrdering {
    use AtomicOrdering as A;
    match (success, failure) {
        (_, Some(A::SeqCst)) => A::SeqCst,
        (A::Monotonic, Some(A::Acquire)) => A::Acquire,
        (A::Release, Some(A::Acquire)) => A::AcqRel,
        _ => success,
    }
}
