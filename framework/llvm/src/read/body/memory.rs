//! Stack slots, addresses, and accesses to memory.

use heddle_ir::limits::MAX_OBJECT_SIZE;
use heddle_plugin::{Access, AtomicOp, AtomicOrdering, Flags, Inst, Opcode, Type, TypeKind, Value};

use super::BodyReader;
use crate::read::cursor::Cursor;
use crate::read::error::{Result, refuse};
use crate::read::expression::{Step, brief};
use crate::read::parser::Parser;

impl BodyReader<'_, '_> {
    pub(super) fn alloca(&mut self) -> Result<Value> {
        let (at, ty) = (self.parser.input.at, self.parser.ty()?);
        let (mut size, mut align, mut count) = (self.parser.object_size(ty, at)?, None, None);
        while self.parser.input.eat_operand_comma() {
            if self.parser.input.eat_word("align") {
                align = Some(self.parser.input.alignment()?);
            } else if self.parser.input.is_at("addrspace") {
                self.parser.input.code_address_space()?;
            } else {
                let written = self.operand()?;
                count = Some(self.resize(Opcode::ZExt, written, Type::I64)?);
            }
        }
        let flags = if count.is_none() { self.slot_flags(ty) } else { Flags::NONE };
        if let Some(known) = count.and_then(|count| self.known_bits(count)) {
            (size, count) = (size.saturating_mul(known), None);
            if size > MAX_OBJECT_SIZE {
                refuse!(at, "this stack slot is larger than the limit of 2^{} bytes", MAX_OBJECT_SIZE.ilog2());
            }
        }
        let align = align.unwrap_or_else(|| self.parser.tables.layout.align(ty));
        Ok(self.emit(Inst::alloca(size, align).with_flags(flags), count.as_slice()))
    }

    /// What the stack protector may assume of a slot, since it will not see the type.
    fn slot_flags(&mut self, ty: Type) -> Flags {
        const USUAL_BUFFER_SIZE: u64 = 8;
        let Some(longest) = self.parser.longest_buffer(ty) else { return Flags::NO_ARRAY | Flags::NO_BUFFER };
        let stated = || self.body.signature().attribute("stack-protector-buffer-size")?.parse().ok();
        if longest == 0 || longest < stated().unwrap_or(USUAL_BUFFER_SIZE) { Flags::NO_BUFFER } else { Flags::NONE }
    }

    pub(super) fn load(&mut self) -> Result<Value> {
        let (is_atomic, flags) = self.parser.input.access_keywords();
        let ty = self.parser.value_type()?;
        self.parser.input.expect(b',')?;
        let (_, address) = self.typed_value()?;
        let access = self.access(ty, is_atomic)?;
        Ok(self.emit(Inst::new(Opcode::Load, ty).with_flags(flags).with_access(access), &[address]))
    }

    pub(super) fn store(&mut self) -> Result<Value> {
        let (is_atomic, flags) = self.parser.input.access_keywords();
        let (ty, value) = self.typed_value()?;
        self.parser.input.expect(b',')?;
        let (_, address) = self.typed_value()?;
        let access = self.access(ty, is_atomic)?;
        Ok(self.emit(Inst::new(Opcode::Store, Type::VOID).with_flags(flags).with_access(access), &[address, value]))
    }

    pub(super) fn atomic_rmw(&mut self) -> Result<Value> {
        let ((_, flags), input) = (self.parser.input.access_keywords(), &mut self.parser.input);
        let op =
            input.keyword(AtomicOp::from_name).ok_or_else(|| input.expected("an atomic operation that Heddle has"))?;
        let operands = [self.operand()?, self.next_operand()?];
        let ty = self.body.ty(operands[1]);
        let mut access = self.access(ty, true)?;
        access.op = op;
        Ok(self.emit(Inst::new(Opcode::AtomicRmw, ty).with_flags(flags).with_access(access), &operands))
    }

    /// A weak one is read as strong, which is always one of its behaviours.
    pub(super) fn compare_exchange(&mut self) -> Result<Value> {
        self.parser.input.eat_word("weak");
        let (_, flags) = self.parser.input.access_keywords();
        let operands = [self.operand()?, self.next_operand()?, self.next_operand()?];
        let ty = self.body.ty(operands[1]);
        let inst = Inst::new(Opcode::CmpXchg, Type::structure(&[ty, Type::I1], false));
        let access = self.access(ty, true)?;
        Ok(self.emit(inst.with_flags(flags).with_access(access), &operands))
    }

    pub(super) fn fence(&mut self) -> Result<Value> {
        let access = self.parser.input.ordering()?;
        Ok(self.emit(Inst::new(Opcode::Fence, Type::VOID).with_access(access), &[]))
    }

    /// All that follows the operands of an access to a value of type `ty`.
    fn access(&mut self, ty: Type, is_atomic: bool) -> Result<Access> {
        let (input, layout) = (&mut self.parser.input, &self.parser.tables.layout);
        let access = if is_atomic { input.ordering()? } else { Access::aligned(1) };
        let align = if input.eat_operand_comma() {
            input.expect_word("align")?;
            input.alignment()?
        } else if is_atomic {
            ty.store_size().next_power_of_two()
        } else {
            layout.align(ty)
        };
        if ty.is_aggregate() && !layout.agrees_on(ty) {
            refuse!(
                self.origin,
                "under this module's data layout, `{}` can only be accessed member by member",
                brief(ty)
            );
        }
        let mut access = access.with_align(align);
        access.alias = self.attachments()?.alias.unwrap_or_default();
        Ok(access)
    }

    /// A `getelementptr` after its flags: a `PtrAdd` for each variable index, then one for all the constant ones.
    pub(super) fn element_address(&mut self, flags: Flags, is_constant: bool) -> Result<Value> {
        let mut ty = self.parser.ty()?;
        self.parser.input.expect(b',')?;
        let (at, (pointer, mut address)) = (self.parser.input.at, self.typed_value()?);
        if !pointer.lane().is_ptr() {
            refuse!(at, "`getelementptr` takes a pointer, not `{}`", brief(pointer));
        }
        let (mut offset, mut is_first, mut kept_flags) = (0i64, true, flags & Flags::IN_BOUNDS);
        while self.parser.input.eat_operand_comma() {
            if is_constant {
                self.parser.input.skip_in_range()?;
            }
            let (at, index_type) = (self.parser.input.at, self.parser.value_type()?);
            let small = if index_type.is_int() { self.parser.input.small_integer() } else { None };
            let (known, index) = match small {
                Some(number) => (Some(index_type.sign_extend(number as u64)), Value::NONE),
                None => {
                    let index = self.value(index_type)?;
                    address = self.spread(address, index_type);
                    (self.uniform_index(index), index)
                }
            };
            match self.parser.step(&mut ty, std::mem::take(&mut is_first), known, at)? {
                Step::Bytes(bytes) => offset = offset.wrapping_add(bytes),
                Step::Scaled(0) => {}
                Step::Scaled(scale) => {
                    // Until the earlier offset is added too, a negative index may lead outside the object.
                    if offset != 0 && !flags.contains(Flags::NUW) {
                        kept_flags = Flags::NONE;
                    }
                    let index = self.resize(Opcode::SExt, index, Type::I64)?;
                    address = self.add_to_address(address, index, scale, kept_flags);
                }
            }
        }
        if offset == 0 {
            return Ok(address);
        }
        if is_constant && let Some(folded) = self.offset_constant(address, offset) {
            return Ok(folded);
        }
        let offset = self.bits(Type::I64, offset as u64);
        Ok(self.add_to_address(address, offset, 1, kept_flags))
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

impl Parser<'_, '_> {
    /// The length of a type's longest array of bytes: 0 if it has only other arrays, and `None` if it has none.
    fn longest_buffer(&mut self, ty: Type) -> Option<u64> {
        match ty.kind() {
            TypeKind::Array if ty.member(0) == Type::I8 => Some(ty.member_count()),
            TypeKind::Array => self.longest_buffer(ty.member(0)).max(Some(0)),
            TypeKind::Struct if let Some(&known) = self.caches.buffers.get(&ty) => known,
            TypeKind::Struct => {
                let longest = ty.fields().iter().filter_map(|&field| self.longest_buffer(field)).max();
                self.caches.buffers.insert(ty, longest);
                longest
            }
            _ => None,
        }
    }
}

impl Cursor<'_> {
    /// Consumes `atomic` and `volatile`, each if it is there.
    #[inline(always)]
    fn access_keywords(&mut self) -> (bool, Flags) {
        if !matches!(self.peek(), b'a' | b'v') {
            return (false, Flags::NONE);
        }
        (self.eat_word("atomic"), if self.eat_word("volatile") { Flags::VOLATILE } else { Flags::NONE })
    }

    /// A scope, if there is one, and an ordering. The second ordering of a `cmpxchg` may strengthen the first.
    fn ordering(&mut self) -> Result<Access> {
        use AtomicOrdering as A;
        let mut access = Access::aligned(1);
        if self.eat_word("syncscope") {
            self.expect(b'(')?;
            // Any other scope is taken for the widest.
            if *self.string()? == *b"singlethread" {
                access = access.single_threaded();
            }
            self.expect(b')')?;
        }
        let success = self.keyword(A::from_name).ok_or_else(|| self.expected("an atomic ordering"))?;
        access.ordering = match (success, self.keyword(A::from_name)) {
            (_, Some(A::SeqCst)) => A::SeqCst,
            (A::Monotonic, Some(A::Acquire)) => A::Acquire,
            (A::Release, Some(A::Acquire)) => A::AcqRel,
            _ => success,
        };
        Ok(access)
    }
}
