//! Reading the function that a pass runs on.

use crate::abi::{COMPILATION_WORD, LEVEL_WORD, NO_USE, Node, Record, TextKind};
use crate::record::join_u64;
use crate::{
    Attributes, Block, BlockMap, Effects, Flags, Inst, Location, LocationId, Module, Opcode, SideTable, Signature,
    Symbol, Type, Use, Value, ValueMap,
};

/// A growable list in scratch memory.
pub type List<'s, T> = bumpalo::collections::Vec<'s, T>;

/// A function in SSA form, as a pass reads and edits it.
///
/// Reads are loads from the host's columns. Edits keep use lists, predecessors and phis in step, and tell the host
/// which analyses they outdate. An id of the wrong kind or from another function panics, which fails the pass.
///
/// `'s` is the lifetime of [scratch memory](Module::scratch). What lives there does not borrow the function, so it
/// can be held across edits.
///
/// It also stands for its [`Module`], which answers for symbols and options, and takes diagnostics.
pub struct Function<'s> {
    pub(crate) module: Module<'s>,
}

impl<'s> std::ops::Deref for Function<'s> {
    type Target = Module<'s>;

    #[inline]
    fn deref(&self) -> &Module<'s> {
        &self.module
    }
}

impl<'s> Function<'s> {
    /// A handle to the same function for as long as this one is borrowed, for a structure to own.
    #[inline]
    pub fn reborrow(&mut self) -> Function<'_> {
        Function { module: Module { view: self.view, scratch: self.scratch } }
    }

    /// A table with an entry per value, all `default`.
    pub fn value_map<T: Copy>(&self, default: T) -> ValueMap<'s, T> {
        SideTable::new(self.scratch, self.value_limit(), default)
    }

    /// A table with an entry per block, all `default`.
    pub fn block_map<T: Copy>(&self, default: T) -> BlockMap<'s, T> {
        SideTable::new(self.scratch, self.block_limit(), default)
    }

    /// This function's symbol.
    #[inline]
    pub fn symbol(&self) -> Symbol {
        self.view().symbol
    }

    /// This function's name.
    pub fn name(&self) -> &'s str {
        self.symbol_name(self.symbol())
    }

    /// This function's signature and attributes.
    #[inline]
    pub fn signature(&self) -> Signature {
        self.view().signature
    }

    /// The routine that decides what this function's landing pads catch.
    pub fn personality(&self) -> Option<Symbol> {
        self.view().personality.some()
    }

    /// The optimisation level, 0 to 2; always 0 for an `optnone` function.
    #[inline]
    pub fn opt_level(&self) -> u32 {
        self.view().opt_level
    }

    /// Whether a sanitiser will check the accesses that are left after optimising.
    ///
    /// It would report one that the source does not make, even of memory that exists. So no access may be added to a
    /// path, or made wider, and no branch may come to test what the source has not tested.
    pub fn is_sanitized(&self) -> bool {
        self.signature().has_attribute_like("sanitize_")
    }

    /// The same for all the functions of one compilation, and for no other in this process. A pass can tell by it when
    /// to forget what it has kept of their types and signatures.
    #[inline]
    pub fn compilation(&self) -> u64 {
        self.view().reserved[COMPILATION_WORD] as u64
    }

    /// Whether the level is `-O3`, at which compile time and code size matter less. [`Self::opt_level`] is then 2.
    #[inline]
    pub fn is_aggressive(&self) -> bool {
        self.view().reserved[LEVEL_WORD] > 2 && !self.optimizes_for_size()
    }

    /// Whether small code matters more than fast code, as with `-Os` and `-Oz`.
    #[inline]
    pub fn optimizes_for_size(&self) -> bool {
        self.signature().attributes().contains(Attributes::OPT_SIZE)
    }

    /// Whether code should be small however slow that makes it, as with `-Oz`.
    pub fn minimizes_size(&self) -> bool {
        self.optimizes_for_size() && self.signature().attribute("minsize").is_some()
    }

    /// Whether the user asked for expensive self-checks.
    pub fn verifying(&self) -> bool {
        self.view().verifying != 0
    }

    /// The arguments.
    #[inline]
    pub fn arguments(&self) -> &[Value] {
        self.column(self.view().arguments)
    }

    /// How many instructions stand in blocks.
    #[inline]
    pub fn instruction_count(&self) -> usize {
        self.view().instruction_count as usize
    }

    /// Every value's index is below this.
    #[inline]
    pub fn value_limit(&self) -> usize {
        self.view().nodes.len
    }

    /// Every block's index is below this.
    #[inline]
    pub fn block_limit(&self) -> usize {
        self.view().blocks.len
    }
}

/// Blocks and edges.
impl<'s> Function<'s> {
    #[inline]
    fn block_node(&self, block: Block) -> &crate::abi::BlockNode {
        &self.column(self.view().blocks)[block.index()]
    }

    /// The blocks, reachable or not, oldest first.
    #[inline]
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + Clone {
        let nodes = self.column(self.view().blocks);
        nodes.iter().enumerate().filter(|(_, node)| node.removed == 0).map(|(index, _)| Block::new(index))
    }

    /// The [blocks](Self::blocks) that there are now, in a list that can be walked while editing.
    pub fn block_list(&self) -> List<'s, Block> {
        self.collect(self.blocks())
    }

    /// The instructions that there are now, block by block, in a list that can be walked while editing.
    pub fn instruction_list(&self) -> List<'s, Value> {
        let mut list = List::with_capacity_in(self.instruction_count(), self.scratch);
        list.extend(self.blocks().flat_map(|block| self.instructions(block)));
        list
    }

    /// Whether the block has been removed.
    #[inline]
    pub fn is_block_removed(&self, block: Block) -> bool {
        self.block_node(block).removed != 0
    }

    /// The source of each edge into the block. A block with two edges to it appears twice.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.column(self.view().edges)[self.block_node(block).predecessors.range()]
    }

    /// The target of each edge out of the block, in the order that its terminator's [`Opcode`] gives.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        &self.column(self.view().edges)[self.block_node(block).successors.range()]
    }

    /// Where the block's edges stand in the pool.
    #[inline]
    pub(crate) fn successor_slots(&self, block: Block) -> std::ops::Range<usize> {
        self.block_node(block).successors.range()
    }

    /// Where the block's edge to its successor `successor` stands among that successor's predecessors, which is also
    /// the index of that edge's operand in the successor's phis.
    #[inline]
    pub fn predecessor_index(&self, block: Block, successor: usize) -> usize {
        self.column(self.view().edge_twins)[self.block_node(block).successors.range()][successor] as usize
    }

    /// Where the block's edge from its predecessor `predecessor` stands among that predecessor's successors.
    #[inline]
    pub fn successor_index(&self, block: Block, predecessor: usize) -> usize {
        self.column(self.view().edge_twins)[self.block_node(block).predecessors.range()][predecessor] as usize
    }

    /// The number by which a `BlockAddress` names the block, if its address is taken.
    #[inline]
    pub fn label(&self, block: Block) -> Option<u32> {
        Some(self.block_node(block).label).filter(|&label| label != 0)
    }

    /// The block's first instruction.
    #[inline]
    pub fn first(&self, block: Block) -> Option<Value> {
        self.block_node(block).first.some()
    }

    /// The block's last instruction.
    #[inline]
    pub fn last(&self, block: Block) -> Option<Value> {
        self.block_node(block).last.some()
    }

    /// The terminator of a finished block.
    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        self.block_node(block).last
    }

    /// The block's instructions in order, phis first. To edit on the way, use [`Self::walk`].
    #[inline]
    pub fn instructions(&self, block: Block) -> impl Iterator<Item = Value> + Clone {
        let places = self.column(self.view().places);
        std::iter::successors(self.first(block), |value| places[value.index()].next.some())
    }

    /// The block's instructions from the terminator up.
    #[inline]
    pub fn instructions_reversed(&self, block: Block) -> impl Iterator<Item = Value> + Clone {
        let places = self.column(self.view().places);
        std::iter::successors(self.last(block), |value| places[value.index()].previous.some())
    }

    /// Steps through the block without borrowing the function.
    #[inline]
    pub fn walk(&self, block: Block) -> Walk {
        Walk { upcoming: self.first(block) }
    }

    /// The block's phis.
    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> + Clone {
        self.instructions(block).take_while(|&value| self.opcode(value) == Opcode::Phi)
    }

    /// The first instruction of a finished block before which ordinary code may stand: past phis and a landing pad.
    pub fn first_insertion_point(&self, block: Block) -> Value {
        let mut body = self.instructions(block);
        body.find(|&value| !matches!(self.opcode(value), Opcode::Phi | Opcode::LandingPad))
            .expect("an unfinished block")
    }

    /// The block's name; empty unless names are kept.
    pub fn block_name(&self, block: Block) -> &str {
        self.text(TextKind::BlockName, block.to_raw())
    }
}

/// Values.
impl Function<'_> {
    #[inline]
    fn node(&self, value: Value) -> &Node {
        &self.column(self.view().nodes)[value.index()]
    }

    /// The value's opcode, flags, type and immediate.
    #[inline]
    pub fn inst(&self, value: Value) -> Inst {
        self.node(value).inst
    }

    /// The value's opcode.
    #[inline]
    pub fn opcode(&self, value: Value) -> Opcode {
        self.node(value).inst.opcode
    }

    /// The value's type.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.node(value).inst.ty
    }

    /// The value's flags.
    #[inline]
    pub fn flags(&self, value: Value) -> Flags {
        self.node(value).inst.flags
    }

    /// The value's operands.
    #[inline(always)]
    pub fn operands(&self, value: Value) -> &[Value] {
        &self.column(self.view().operands)[self.node(value).operands.range()]
    }

    /// One operand.
    #[inline]
    pub fn operand(&self, value: Value, index: usize) -> Value {
        self.operands(value)[index]
    }

    /// The operands of a value that has exactly `N`.
    #[inline]
    pub fn operand_array<const N: usize>(&self, value: Value) -> [Value; N] {
        self.operands(value).try_into().expect("a different number of operands")
    }

    /// The block that holds an instruction; `None` for arguments, constants and removed instructions.
    #[inline]
    pub fn block_of(&self, value: Value) -> Option<Block> {
        self.column(self.view().places)[value.index()].block.some()
    }

    /// The next instruction in the block.
    #[inline]
    pub fn next(&self, value: Value) -> Option<Value> {
        self.column(self.view().places)[value.index()].next.some()
    }

    /// The previous instruction in the block.
    #[inline]
    pub fn previous(&self, value: Value) -> Option<Value> {
        self.column(self.view().places)[value.index()].previous.some()
    }

    /// How many operands are this value. Uses of constants are not tracked.
    #[inline]
    pub fn use_count(&self, value: Value) -> usize {
        self.column(self.view().use_lists)[value.index()].len as usize
    }

    /// The operands that are this value, in no particular order. Uses of constants are not tracked.
    #[inline]
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> + Clone {
        self.use_slots(value).map(|(slot, user)| Use { user, index: (slot - self.node(user).operands.start) as usize })
    }

    /// The user of each of [`Self::uses`].
    #[inline]
    pub fn users(&self, value: Value) -> impl Iterator<Item = Value> + Clone {
        self.use_slots(value).map(|(_, user)| user)
    }

    #[inline]
    fn use_slots(&self, value: Value) -> impl Iterator<Item = (u32, Value)> + Clone {
        let links = self.column(self.view().use_links);
        let mut upcoming = self.column(self.view().use_lists)[value.index()].first;
        std::iter::from_fn(move || {
            let slot = Some(upcoming).filter(|&slot| slot != NO_USE)?;
            let link = links[slot as usize];
            upcoming = link.next;
            Some((slot, link.user))
        })
    }

    /// The block in which a use reads its value: for a phi, the predecessor.
    #[inline]
    pub fn block_of_use(&self, Use { user, index }: Use) -> Block {
        let block = self.column(self.view().places)[user.index()].block;
        if self.opcode(user) == Opcode::Phi { self.predecessors(block)[index] } else { block }
    }

    /// Whether the value is a constant. Equal constants are the same value.
    #[inline]
    pub fn is_constant(&self, value: Value) -> bool {
        self.opcode(value).is_constant()
    }

    /// The zero-extended bits of a constant integer, float or pointer of at most 64 bits.
    #[inline]
    pub fn const_bits(&self, value: Value) -> Option<u64> {
        let inst = self.inst(value);
        (inst.opcode == Opcode::Const).then_some(inst.imm)
    }

    /// [`Self::const_bits`], read as a signed number.
    #[inline]
    pub fn const_signed(&self, value: Value) -> Option<i64> {
        Some(self.ty(value).sign_extend(self.const_bits(value)?))
    }

    /// The bits of a constant scalar of any width, as 64-bit words from the lowest.
    pub fn const_words(&self, value: Value) -> Option<Vec<u64>> {
        let inst = self.inst(value);
        match inst.opcode {
            Opcode::Const => Some(vec![inst.imm]),
            Opcode::WideConst => Some(Record::from_raw(inst.imm as u32).data().chunks(2).map(join_u64).collect()),
            _ => None,
        }
    }

    /// The function that a call names directly. Its signature may differ from the call's.
    #[inline]
    pub fn direct_callee(&self, call: Value) -> Option<Symbol> {
        let callee = self.inst(self.operand(call, 0));
        (callee.opcode == Opcode::Address && callee.address().1 == 0).then(|| callee.address().0)
    }

    /// What is known of a call: its own attributes, and those that its callee declares or was found to have.
    pub fn call_attributes(&self, call: Value) -> Attributes {
        let own = self.inst(call).signature().attributes();
        self.direct_callee(call).map_or(own, |callee| own | self.function_attributes(callee))
    }

    /// The first answer that `read` gives for the [named attributes](Signature::named_attributes) of a call, or else
    /// for those of the function that it calls.
    pub fn find_call_attribute<T>(&self, call: Value, read: impl Fn(&str, Option<&str>) -> Option<T>) -> Option<T> {
        let find = |signature: Signature| signature.named_attributes().find_map(|(key, value)| read(key, value));
        find(self.inst(call).signature()).or_else(|| {
            let callee = self.symbol_info(self.direct_callee(call)?);
            if callee.kind == crate::SymbolKind::Function { find(callee.signature) } else { None }
        })
    }

    /// Whether the instruction must not be merged with another like it, so that its address tells where it ran.
    pub fn must_not_merge(&self, value: Value) -> bool {
        match self.opcode(value) {
            Opcode::Trap | Opcode::DebugTrap => true,
            opcode if opcode.is_call() => {
                self.find_call_attribute(value, |key, _| (key == "nomerge").then_some(())).is_some()
            }
            _ => false,
        }
    }

    /// What running this instruction may do, given its flags, its operands and its callee.
    #[inline(always)]
    pub fn effects(&self, value: Value) -> Effects {
        use Opcode as O;
        let inst = self.inst(value);
        let general = self.column(self.view().effects).get(usize::from(inst.opcode.to_raw()));
        match inst.opcode {
            _ if general == Some(&Effects::NONE) => Effects::NONE,
            O::Call => self.call_effects(value),
            O::Load | O::Store if !inst.is_plain_access() => Effects::READS | Effects::WRITES | Effects::TRAPS,
            O::UDiv | O::URem | O::SDiv | O::SRem if self.has_safe_divisor(value) => Effects::NONE,
            _ => general.copied().unwrap_or(Effects::ALL),
        }
    }

    #[inline(never)]
    fn has_safe_divisor(&self, division: Value) -> bool {
        let divisor = self.operand(division, 1);
        match self.opcode(division) {
            Opcode::UDiv | Opcode::URem => self.const_bits(divisor).is_some_and(|by| by != 0),
            _ => !matches!(self.const_signed(divisor), None | Some(0 | -1)),
        }
    }

    #[inline(never)]
    fn call_effects(&self, call: Value) -> Effects {
        if self.opcode(self.operand(call, 0)) == Opcode::InlineAsm {
            return Effects::ALL;
        }
        let attributes = self.call_attributes(call);
        let unless = |known, effect| if attributes.contains(known) { Effects::NONE } else { effect };
        let pinned = attributes
            .intersects(Attributes::CONVERGENT | Attributes::RETURNS_TWICE | Attributes::NO_DUPLICATE)
            || self.inst(call).tail() == crate::Tail::Must;
        unless(Attributes::NO_READ, Effects::READS)
            | unless(Attributes::NO_WRITE, Effects::WRITES)
            | unless(Attributes::SPECULATABLE, Effects::TRAPS)
            | unless(Attributes::WILL_RETURN | Attributes::NO_UNWIND, Effects::DIVERGES)
            | if pinned { Effects::PINNED } else { Effects::NONE }
    }

    /// Whether the instruction must run even if its result is unused.
    #[inline]
    pub fn has_side_effects(&self, value: Value) -> bool {
        self.effects(value).intersects(Effects::WRITES | Effects::DIVERGES)
    }

    /// Whether the instruction may run anywhere that its operands are available.
    #[inline]
    pub fn is_speculatable(&self, value: Value) -> bool {
        self.effects(value) == Effects::NONE
    }

    /// Whether the value is an `Alloca` of fixed size that runs once, and so is part of the frame.
    #[inline]
    pub fn is_static_slot(&self, value: Value) -> bool {
        self.opcode(value) == Opcode::Alloca
            && self.operands(value).is_empty()
            && self.block_of(value) == Some(Block::ENTRY)
    }

    /// What the signature says of an argument, or of a call's result.
    #[inline]
    pub fn param_of(&self, value: Value) -> Option<crate::Param> {
        let inst = self.inst(value);
        match inst.opcode {
            Opcode::Argument => self.signature().params().nth(inst.imm as usize),
            opcode => opcode.is_call().then(|| inst.signature().result()),
        }
    }

    /// Whether the front end, or a callee, promises that a pointer which is loaded, passed in or returned is not null.
    #[inline]
    pub fn is_promised_non_null(&self, pointer: Value) -> bool {
        let inst = self.inst(pointer);
        if inst.opcode == Opcode::Load {
            return inst.flags.contains(Flags::IN_RANGE) && inst.access().alias.range() == Some((1, u64::MAX));
        }
        let is_found_non_null = |found: &crate::Findings| found.result().contains(crate::ParamFlags::NON_NULL);
        if inst.opcode.is_call() && self.call_findings(pointer).is_some_and(is_found_non_null) {
            return true;
        }
        self.param_of(pointer).is_some_and(|param| {
            param.flags.contains(crate::ParamFlags::NON_NULL)
                || param.dereferenceable() > 0 && !self.signature().attributes().contains(Attributes::NULL_IS_VALID)
        })
    }

    /// The value's name; empty unless names are kept.
    pub fn value_name(&self, value: Value) -> &str {
        self.text(TextKind::ValueName, value.to_raw())
    }

    /// Where in the source an instruction comes from.
    #[inline]
    pub fn location_of(&self, value: Value) -> LocationId {
        self.column(self.view().sources)[value.index()].location
    }

    /// The place that an id stands for.
    pub fn location(&self, id: LocationId) -> Option<Location> {
        (id != LocationId::NONE).then(|| self.column(self.view().locations)[id.to_raw() as usize])
    }

    /// Whether any instruction has a source location.
    pub fn has_locations(&self) -> bool {
        self.view().locations.len > 1
    }
}

/// A position in a block: see [`Function::walk`].
///
/// It reads one instruction ahead. So the current one may be removed or moved, and what is inserted next to it is not
/// visited; but the one after it must stay.
#[derive(Clone, Debug)]
pub struct Walk {
    upcoming: Option<Value>,
}

impl Walk {
    /// The next instruction.
    #[inline]
    pub fn next(&mut self, function: &Function<'_>) -> Option<Value> {
        let current = self.upcoming?;
        self.upcoming = function.next(current);
        Some(current)
    }
}
