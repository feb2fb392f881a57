//! Stack slots, addresses, and accesses to memory.

use heddle_plugin::{Access, AtomicOp, AtomicOrdering, Flags, Inst, Opcode, Type, Value};

use super::BodyReader;
use crate::error::Result;
use crate::lower::body::strengthen;
use crate::lower::promises::Promises;
use crate::text::cursor::Cursor;

impl BodyReader<'_, '_> {
    pub(super) fn alloca(&mut self) -> Result<Value> {
        let (at, ty) = (self.parser.input.at, self.parser.ty()?);
        let (mut align, mut count) = (None, None);
        while self.parser.input.eat_operand_comma() {
            if self.parser.input.eat_word("align") {
                align = Some(self.parser.input.alignment()?);
            } else if self.parser.input.is_at("addrspace") {
                self.parser.input.code_address_space()?;
            } else {
                let written = self.operand()?;
                count = Some(self.out.resize(Opcode::ZExt, written, Type::I64)?);
            }
        }
        self.out.alloca(ty, count, align, at)
    }

    pub(super) fn load(&mut self) -> Result<Value> {
        let (is_atomic, flags) = self.parser.input.access_keywords();
        let (ty, address) = (self.parser.value_type()?, self.next_operand()?);
        let (access, promises) = self.access(ty, is_atomic)?;
        let load = Inst::new(Opcode::Load, ty).with_flags(flags).with_access(access);
        let load = self.out.promise(&mut self.parser.metadata(), load, promises)?;
        self.out.access(Opcode::Load, load.flags, ty, load.access(), &[address])
    }

    pub(super) fn store(&mut self) -> Result<Value> {
        let (is_atomic, flags) = self.parser.input.access_keywords();
        let ((ty, value), address) = (self.typed_value()?, self.next_operand()?);
        let (access, promises) = self.access(ty, is_atomic)?;
        let store = Inst::new(Opcode::Store, Type::VOID).with_flags(flags);
        let store = self.out.promise(&mut self.parser.metadata(), store, promises)?;
        self.out.access(Opcode::Store, store.flags, ty, access, &[address, value])
    }

    pub(super) fn atomic_rmw(&mut self) -> Result<Value> {
        let ((_, flags), input) = (self.parser.input.access_keywords(), &mut self.parser.input);
        let op =
            input.keyword(AtomicOp::from_name).ok_or_else(|| input.expected("an atomic operation that Heddle has"))?;
        let operands = [self.operand()?, self.next_operand()?];
        let ty = self.out.body.ty(operands[1]);
        let (mut access, _) = self.access(ty, true)?;
        access.op = op;
        self.out.access(Opcode::AtomicRmw, flags, ty, access, &operands)
    }

    pub(super) fn compare_exchange(&mut self) -> Result<Value> {
        self.parser.input.eat_word("weak");
        let (_, flags) = self.parser.input.access_keywords();
        let operands = [self.operand()?, self.next_operand()?, self.next_operand()?];
        let ty = self.out.body.ty(operands[1]);
        let (access, _) = self.access(ty, true)?;
        self.out.access(Opcode::CmpXchg, flags, ty, access, &operands)
    }

    pub(super) fn fence(&mut self) -> Result<Value> {
        let access = self.parser.input.ordering()?;
        Ok(self.out.emit(Inst::new(Opcode::Fence, Type::VOID).with_access(access), &[]))
    }

    /// All that follows the operands of an access to a value of type `ty`.
    fn access(&mut self, ty: Type, is_atomic: bool) -> Result<(Access, Promises)> {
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
        let mut access = access.with_align(align);
        let found = self.attachments()?;
        access.alias = found.alias.unwrap_or_default();
        Ok((access, found.promises))
    }

    /// A `getelementptr` after its flags.
    pub(super) fn element_address(&mut self, flags: Flags, is_constant: bool) -> Result<Value> {
        let ty = self.parser.ty()?;
        self.parser.input.expect(b',')?;
        let (at, address) = (self.parser.input.at, self.operand()?);
        let mut indexing = self.out.begin_indexing(ty, address, flags, at)?;
        while self.parser.input.eat_operand_comma() {
            if is_constant {
                self.parser.input.skip_in_range()?;
            }
            let (at, index_type) = (self.parser.input.at, self.parser.value_type()?);
            if let Some(number) = index_type.is_int().then(|| self.parser.input.small_integer()).flatten() {
                self.out.index_by_number(&mut indexing, index_type.sign_extend(number as u64), at)?;
            } else {
                let index = self.value(index_type)?;
                self.out.index_by(&mut indexing, index, at)?;
            }
        }
        Ok(self.out.end_indexing(indexing, is_constant))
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
        access.ordering = strengthen(success, self.keyword(A::from_name));
        Ok(access)
    }
}
