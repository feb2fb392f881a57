//! Editing a function. Each edit is one call into the host.

use crate::abi::{Record, ReportKind, Slice};
use crate::calls::host_call;
use crate::record::split_u64;
use crate::{Block, Function, InlineAsm, Inst, Opcode, Signature, Symbol, Type, Value};

/// Constants.
impl Function<'_> {
    /// Interns a constant from its parts.
    #[inline]
    pub fn constant(&mut self, inst: Inst, members: &[Value]) -> Value {
        let members = Slice::new(members);
        host_call!(self.constant(inst, members))
    }

    /// The scalar with these low bits and zeros above; for a vector type, that in every lane.
    #[inline]
    pub fn bits(&mut self, ty: Type, bits: u64) -> Value {
        if ty.is_vector() || ty.bits() > 64 {
            return self.words(ty, &[bits]);
        }
        self.constant(Inst::new(Opcode::Const, ty).with_imm(bits & ty.mask()), &[])
    }

    /// An integer, sign-extended or truncated to its type; for a vector type, that in every lane.
    #[inline]
    pub fn int(&mut self, ty: Type, number: i64) -> Value {
        if ty.bits() > 64 && number < 0 {
            let mut words = vec![u64::MAX; ty.bits().div_ceil(64) as usize];
            words[0] = number as u64;
            return self.words(ty, &words);
        }
        self.bits(ty, number as u64)
    }

    /// An `i1`.
    #[inline]
    pub fn bool(&mut self, truth: bool) -> Value {
        self.bits(Type::I1, truth.into())
    }

    /// The scalar of any width with these 64-bit words, lowest first; for a vector type, that in every lane.
    pub fn words(&mut self, ty: Type, words: &[u64]) -> Value {
        let lane = self.constant(scalar_constant(ty.lane(), words), &[]);
        if ty.is_vector() { self.composite(ty, &vec![lane; ty.lanes() as usize]) } else { lane }
    }

    /// Zero, null or `zeroinitializer`.
    #[inline]
    pub fn zero(&mut self, ty: Type) -> Value {
        if ty.is_scalar() { self.bits(ty, 0) } else { self.constant(Inst::new(Opcode::Zero, ty), &[]) }
    }

    /// `undef`.
    #[inline]
    pub fn undef(&mut self, ty: Type) -> Value {
        self.constant(Inst::new(Opcode::Undef, ty), &[])
    }

    /// `poison`.
    #[inline]
    pub fn poison(&mut self, ty: Type) -> Value {
        self.constant(Inst::new(Opcode::Poison, ty), &[])
    }

    /// A vector or aggregate of constants.
    pub fn composite(&mut self, ty: Type, members: &[Value]) -> Value {
        self.constant(Inst::new(Opcode::Composite, ty), members)
    }

    /// One member of a constant vector or aggregate.
    pub fn const_member(&mut self, value: Value, index: u64) -> Option<Value> {
        let ty = self.ty(value);
        match self.opcode(value) {
            _ if index >= ty.member_count() => None,
            Opcode::Composite => Some(self.operand(value, index as usize)),
            Opcode::Zero => Some(self.zero(ty.member(index))),
            Opcode::Undef => Some(self.undef(ty.member(index))),
            Opcode::Poison => Some(self.poison(ty.member(index))),
            _ => None,
        }
    }

    /// The address of a symbol, plus a byte offset. A thread-local needs
    /// [`Builder::thread_local`](crate::Builder::thread_local).
    pub fn address(&mut self, symbol: Symbol, offset: i32) -> Value {
        let ty = Type::ptr(self.symbol_info(symbol).address_space);
        let imm = u64::from(symbol.to_raw()) | u64::from(offset as u32) << 32;
        self.constant(Inst::new(Opcode::Address, ty).with_imm(imm), &[])
    }

    /// The address of a constant copy of `text` that ends in a zero byte.
    pub fn string(&mut self, text: &str) -> Value {
        self.address(self.add_string(text), 0)
    }

    /// What a load at an offset in a variable gives, if the variable is constant and the result is a scalar constant.
    pub fn load_constant(&mut self, variable: Symbol, offset: u64, ty: Type) -> Option<Value> {
        host_call!(self.load_constant(variable, offset, ty)).some()
    }

    /// The callee of a call to inline assembly.
    pub fn inline_asm(&mut self, asm: InlineAsm<'_>) -> Value {
        self.constant(Inst::new(Opcode::InlineAsm, Type::PTR).with_imm(asm.intern().to_raw().into()), &[])
    }
}

/// The head of the scalar constant with these 64-bit words, lowest first, truncated or zero-extended to `ty`.
#[doc(hidden)]
pub fn scalar_constant(ty: Type, words: &[u64]) -> Inst {
    let word = |index: u32| {
        let width = (ty.bits() - 64 * index).min(64);
        words.get(index as usize).map_or(0, |word| word & Type::int(width).mask())
    };
    if ty.bits() <= 64 {
        return Inst::new(Opcode::Const, ty).with_imm(word(0));
    }
    let data: Vec<u32> = (0..ty.bits().div_ceil(64)).flat_map(|index| split_u64(word(index))).collect();
    Inst::new(Opcode::WideConst, ty).with_imm(Record::new(&[], &data).to_raw().into())
}

/// Instructions. [`Self::before`] and [`Self::at_end`] make new ones.
impl Function<'_> {
    /// Changes an instruction's opcode, flags, type or immediate. A terminator stays one, with the same edges.
    #[inline]
    pub fn set_inst(&mut self, value: Value, inst: Inst) {
        host_call!(self.set_inst(value, inst))
    }

    /// Changes an instruction's flags.
    #[inline]
    pub fn set_flags(&mut self, value: Value, flags: crate::Flags) {
        self.set_inst(value, self.inst(value).with_flags(flags));
    }

    /// Changes one operand.
    #[inline]
    pub fn set_operand(&mut self, value: Value, index: usize, operand: Value) {
        host_call!(self.set_operand(value, index as u32, operand))
    }

    /// Changes all operands, and perhaps their number.
    #[inline]
    pub fn set_operands(&mut self, value: Value, operands: &[Value]) {
        let operands = Slice::new(operands);
        host_call!(self.set_operands(value, operands))
    }

    /// Makes an instruction compute something else. It keeps its place, its uses and its name.
    #[inline]
    pub fn rewrite(&mut self, value: Value, inst: Inst, operands: &[Value]) {
        self.set_inst(value, inst);
        self.set_operands(value, operands);
    }

    /// Makes every use of `old`, an instruction or argument, a use of `new`.
    #[inline]
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        host_call!(self.replace_uses(old, new))
    }

    /// Replaces the uses of an instruction, and removes it.
    #[inline]
    pub fn replace(&mut self, old: Value, new: Value) {
        self.replace_uses(old, new);
        self.remove(old);
    }

    /// Removes an instruction; a terminator takes its edges with it. Any remaining uses become poison.
    #[inline]
    pub fn remove(&mut self, value: Value) {
        host_call!(self.remove(value))
    }

    /// Moves an instruction other than a terminator to just before another, in any block. A load loses its
    /// [promises](crate::Flags::IN_RANGE).
    #[inline]
    pub fn move_before(&mut self, value: Value, before: Value) {
        host_call!(self.move_to(value, Block::NONE, before))
    }

    /// Moves an instruction to the end of a block that has no terminator yet.
    pub fn move_to_end(&mut self, value: Value, block: Block) {
        host_call!(self.move_to(value, block, Value::NONE))
    }

    /// Adds a phi after the block's other phis. `incoming` has a value per predecessor, or is empty for all poison.
    #[inline]
    pub fn add_phi(&mut self, block: Block, ty: Type, incoming: &[Value]) -> Value {
        let (inst, incoming) = (Inst::new(Opcode::Phi, ty), Slice::new(incoming));
        host_call!(self.insert(inst, incoming, block, Value::NONE))
    }

    /// Gives `value` the source location and the name of `from`, and makes it a copy to [lasting](crate::lasting)
    /// components.
    #[inline]
    pub fn copy_source(&mut self, value: Value, from: Value) {
        host_call!(self.copy_source(value, from))
    }

    /// Names a value, if names are kept. The writer makes names unique.
    pub fn set_value_name(&mut self, value: Value, name: &str) {
        self.report(ReportKind::ValueName, value.to_raw(), name);
    }

    /// Gives the function a new signature and new [arguments](Self::arguments). The caller replaces the old ones' uses.
    ///
    /// In a module pass the symbol takes it too, when the pass ends. Elsewhere this is for targets that lower a calling
    /// convention: the symbol's own signature stays as it is.
    pub fn set_signature(&mut self, signature: Signature) {
        host_call!(self.set_signature(signature))
    }

    /// Gives the function the attributes of a signature that has its types. Its arguments stay.
    ///
    /// In a module pass the symbol takes them too, when the pass ends. Elsewhere callers still see the symbol's own.
    pub fn set_attributes(&mut self, signature: Signature) {
        host_call!(host2: self.set_attributes(signature))
    }

    /// Sets the routine that decides what this function's landing pads catch.
    pub fn set_personality(&mut self, personality: Symbol) {
        host_call!(self.set_personality(personality))
    }
}

/// Blocks and edges.
///
/// An edge that is removed takes its phi operands with it, and the target's *last* predecessor takes its index. A new
/// edge comes last among the target's predecessors. Edges from one block to another must carry the same values.
impl Function<'_> {
    /// Adds an empty block. It needs a terminator before the pass ends.
    #[inline]
    pub fn add_block(&mut self) -> Block {
        host_call!(self.add_block())
    }

    /// Removes a block, its instructions and its edges. Any predecessor that it still has ends in `Unreachable`.
    pub fn remove_block(&mut self, block: Block) {
        host_call!(self.remove_block(block))
    }

    /// Ends a block, rewriting its terminator in place if it has one.
    ///
    /// Phis keep their values for a block that was a successor before. In a new successor they get poison.
    #[inline]
    pub fn set_terminator(&mut self, block: Block, inst: Inst, operands: &[Value], successors: &[Block]) -> Value {
        let (operands, successors) = (Slice::new(operands), Slice::new(successors));
        host_call!(self.set_terminator(block, inst, operands, successors))
    }

    /// [Ends a block](Self::set_terminator) with a jump.
    #[inline]
    pub fn set_jump(&mut self, block: Block, target: Block) -> Value {
        self.set_terminator(block, Inst::new(Opcode::Jump, Type::VOID), &[], &[target])
    }

    /// [Ends a block](Self::set_terminator) with a two-way branch.
    #[inline]
    pub fn set_branch(&mut self, block: Block, condition: Value, if_true: Block, if_false: Block) -> Value {
        self.set_terminator(block, Inst::new(Opcode::Branch, Type::VOID), &[condition], &[if_true, if_false])
    }

    /// [Ends a block](Self::set_terminator) with a switch. Each case is a constant with its target.
    pub fn set_switch(&mut self, block: Block, selector: Value, default: Block, cases: &[(Value, Block)]) -> Value {
        let operands = self.collect(std::iter::once(selector).chain(cases.iter().map(|&(case, _)| case)));
        let targets = self.collect(std::iter::once(default).chain(cases.iter().map(|&(_, target)| target)));
        self.set_terminator(block, Inst::new(Opcode::Switch, Type::VOID), &operands, &targets)
    }

    /// [Ends a block](Self::set_terminator) with a return.
    pub fn set_return(&mut self, block: Block, result: Option<Value>) -> Value {
        self.set_terminator(block, Inst::new(Opcode::Ret, Type::VOID), result.as_slice(), &[])
    }

    /// [Ends a block](Self::set_terminator) with `Unreachable`.
    pub fn set_unreachable(&mut self, block: Block) -> Value {
        self.set_terminator(block, Inst::new(Opcode::Unreachable, Type::VOID), &[], &[])
    }

    /// Sends one edge to another block, whose phis get poison for it. Returns the index of those operands.
    pub fn set_successor(&mut self, block: Block, index: usize, target: Block) -> usize {
        host_call!(self.set_successor(block, index as u32, target));
        self.predecessor_index(block, index)
    }

    /// Moves an instruction and all that follow it to a new block, and jumps there. Takes time for each one moved.
    pub fn split_block(&mut self, at: Value) -> Block {
        host_call!(self.split_block(at))
    }

    /// Puts a new block, holding only a jump, on one edge. Indices at both ends stay as they are.
    pub fn split_edge(&mut self, block: Block, successor: usize) -> Block {
        host_call!(self.split_edge(block, successor as u32))
    }

    /// Appends a block to its only predecessor, which has no other edge. The block's phis dissolve.
    pub fn merge_into_predecessor(&mut self, block: Block) {
        host_call!(self.merge_into_predecessor(block))
    }

    /// Names a block, if names are kept. The writer makes names unique.
    pub fn set_block_name(&mut self, block: Block, name: &str) {
        self.report(ReportKind::BlockName, block.to_raw(), name);
    }
}
