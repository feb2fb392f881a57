//! Making and editing values, and keeping their use lists.

use std::hash::BuildHasher;

use heddle_plugin::abi::{Loss, NO_USE, Node, Place, Slice, Source, Span, UseLink, UseList};
use heddle_plugin::lasting::Holder;

use heddle_plugin::toolkit::AliasScopes;
use heddle_plugin::{Block, Flags, Inst, LocationId, Opcode, Signature, Type, Value};
use rustc_hash::FxBuildHasher;

use super::{Body, Change};

const NOWHERE: Place = Place { block: Block::NONE, previous: Value::NONE, next: Value::NONE };
const UNUSED: UseList = UseList { first: NO_USE, len: 0 };
const UNLINKED: UseLink = UseLink { user: Value::NONE, previous: NO_USE, next: NO_USE };

#[inline]
fn hash_constant(inst: Inst, members: &[Value]) -> u64 {
    FxBuildHasher.hash_one((bytemuck::cast::<Inst, [u64; 2]>(inst), members.first(), members.last()))
        ^ if members.len() > 2 { FxBuildHasher.hash_one(members) } else { 0 }
}

/// Reading, for those who hold no [`Function`](heddle_plugin::Function).
impl Body {
    #[inline]
    pub fn inst(&self, value: Value) -> Inst {
        self.nodes()[value.index()].inst
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.inst(value).ty
    }

    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        &self.operands[self.nodes()[value.index()].operands.range()]
    }

    #[inline]
    pub fn arguments(&self) -> &[Value] {
        &self.arguments
    }

    /// The block of an instruction that has not been removed.
    #[inline]
    pub(super) fn home(&self, value: Value) -> Block {
        self.places()[value.index()].block.some().expect("the value is not an instruction in a block")
    }

    #[inline]
    pub(super) fn is_phi(&self, value: Value) -> bool {
        value != Value::NONE && self.inst(value).opcode == Opcode::Phi
    }
}

/// New values.
impl Body {
    #[inline]
    fn add_value(&mut self, inst: Inst) -> Value {
        let index = self.view.nodes.len;
        self.set_value_count(index + 1);
        self.nodes_mut()[index] = Node { inst, operands: Span::default() };
        self.places_mut()[index] = NOWHERE;
        self.use_lists_mut()[index] = UNUSED;
        self.sources_mut()[index] = Source::default();
        Value::new(index)
    }

    /// Replaces the arguments with new ones.
    pub fn set_signature(&mut self, signature: Signature) {
        self.view.signature = signature;
        self.arguments.clear();
        for (position, &ty) in (0..).zip(signature.param_types()) {
            let argument = self.add_value(Inst::new(Opcode::Argument, ty).with_imm(position));
            self.arguments.push(argument);
        }
        self.view.arguments = Slice::new(&self.arguments);
        self.note(Change::Instructions);
    }

    /// Interns a constant. A composite whose members are all zero is `Zero`.
    #[inline]
    pub fn constant(&mut self, inst: Inst, members: &[Value]) -> Value {
        let (hash, nodes) = (hash_constant(inst, members), self.nodes());
        let is_same = |&known: &Value| nodes[known.index()].inst == inst && self.operands(known) == members;
        match self.constants.find(hash, is_same) {
            Some(&known) => known,
            None => self.add_constant(inst, members, hash),
        }
    }

    fn add_constant(&mut self, inst: Inst, members: &[Value], hash: u64) -> Value {
        assert!(inst.opcode.is_constant(), "`{:?}` is not a constant", inst.opcode);
        assert!(members.iter().all(|&member| self.inst(member).opcode.is_constant()), "a member is not a constant");
        let is_zero =
            |&member: &Value| matches!(self.inst(member), Inst { opcode: Opcode::Const | Opcode::Zero, imm: 0, .. });
        if inst.opcode == Opcode::Composite && members.iter().all(is_zero) {
            return self.constant(Inst::new(Opcode::Zero, inst.ty), &[]);
        }
        let value = self.add_value(inst);
        self.attach_operands(value, members);
        let mut constants = std::mem::take(&mut self.constants);
        constants.insert_unique(hash, value, |&known| hash_constant(self.inst(known), self.operands(known)));
        self.constants = constants;
        value
    }

    pub fn poison(&mut self, ty: Type) -> Value {
        self.constant(Inst::new(Opcode::Poison, ty), &[])
    }

    /// Adds an instruction at the very end of a block. A terminator also needs [`Self::add_edge`] for each successor.
    ///
    /// A phi may be given its operands later, by [`Self::set_operands`], once its block has all its predecessors.
    #[inline]
    pub fn append(&mut self, block: Block, inst: Inst, operands: &[Value]) -> Value {
        let value = self.add_value(inst);
        self.attach_operands(value, operands);
        self.link(value, block, Value::NONE);
        value
    }

    /// A value that can be used before it is [defined](Self::define). Until then its opcode is `Removed`.
    pub fn reserve(&mut self, ty: Type) -> Value {
        self.add_value(Inst::new(Opcode::Removed, ty))
    }

    /// Like [`Self::append`], for a reserved value.
    pub fn define(&mut self, value: Value, block: Block, inst: Inst, operands: &[Value]) {
        self.nodes_mut()[value.index()].inst = inst;
        self.attach_operands(value, operands);
        self.link(value, block, Value::NONE);
    }

    /// Adds an instruction before another or, if that is `NONE`, at the end of `block`: for a phi, of its phis.
    #[inline]
    pub fn insert(&mut self, inst: Inst, operands: &[Value], block: Block, before: Value) -> Value {
        let opcode = inst.opcode;
        assert!(opcode.to_raw() >= Opcode::Phi.to_raw(), "`{opcode:?}` cannot be inserted as an instruction");
        let block = if before == Value::NONE { block } else { self.home(before) };
        let value = self.add_value(inst);
        self.attach_operands(value, operands);
        let before = if opcode == Opcode::Phi { self.prepare_phi(value, block, before) } else { before };
        let neighbour = before.some().or(self.blocks()[block.index()].last.some());
        // The location of a slot says which variable it holds, and a new slot holds none.
        self.inherit_source(value, neighbour);
        if opcode == Opcode::Alloca || neighbour.is_some_and(|other| self.inst(other).opcode == Opcode::Alloca) {
            self.set_location(value, LocationId::NONE);
        }
        self.link(value, block, before);
        value
    }

    /// Fills a new phi with poison if it has no operands, and returns what it should stand before.
    fn prepare_phi(&mut self, phi: Value, block: Block, before: Value) -> Value {
        let wanted = self.predecessors(block).len();
        if self.operands(phi).is_empty() && wanted != 0 {
            let poison = self.poison(self.ty(phi));
            (0..wanted).for_each(|_| self.push_operand(phi, poison));
        }
        if before != Value::NONE {
            return before;
        }
        let recent = std::mem::replace(&mut self.block_sources_mut()[block.index()].recent_phi, phi);
        let is_still_here = self.is_phi(recent) && self.places()[recent.index()].block == block;
        let mut before = if is_still_here { recent } else { self.blocks()[block.index()].first };
        while self.is_phi(before) {
            before = self.places()[before.index()].next;
        }
        before
    }

    #[inline]
    pub(super) fn inherit_source(&mut self, value: Value, from: Option<Value>) {
        if let Some(from) = from {
            self.sources_mut()[value.index()] = Source { name: 0, ..self.sources()[from.index()] };
        }
    }
}

/// Editing instructions.
impl Body {
    #[inline]
    pub fn set_inst(&mut self, value: Value, inst: Inst) {
        self.home(value);
        let old = &mut self.nodes_mut()[value.index()].inst;
        let is_same_kind =
            inst.opcode.to_raw() >= Opcode::Ret.to_raw() && inst.opcode.is_terminator() == old.opcode.is_terminator();
        assert!(is_same_kind, "`{:?}` cannot become `{:?}` in place", old.opcode, inst.opcode);
        let old = std::mem::replace(old, inst);
        if old != inst {
            self.tally(old.opcode, -1);
            self.tally(inst.opcode, 1);
            self.note(Change::Instructions);
            if self.has_lasting() && (old.opcode, old.ty) != (inst.opcode, inst.ty) {
                self.lose_items(Holder::Value, value.index(), Loss::REPLACEMENT);
            }
            if old.ty != inst.ty {
                self.forget_value(value);
            }
        }
    }

    #[inline]
    pub fn set_operand(&mut self, value: Value, index: usize, operand: Value) {
        self.home(value);
        if self.operands(value)[index] != operand {
            let slot = self.nodes()[value.index()].operands.start + index as u32;
            self.release_slot(slot);
            self.fill_slot(slot, value, operand);
            self.note(Change::Instructions);
        }
    }

    pub fn set_operands(&mut self, value: Value, operands: &[Value]) {
        self.home(value);
        let span = self.nodes()[value.index()].operands;
        self.detach_operands(value);
        if operands.len() <= span.len as usize {
            (span.start..).zip(operands).for_each(|(slot, &operand)| self.fill_slot(slot, value, operand));
            self.nodes_mut()[value.index()].operands = Span { len: operands.len() as u32, ..span };
        } else {
            self.attach_operands(value, operands);
        }
        self.note(Change::Instructions);
    }

    pub fn replace_uses(&mut self, old: Value, new: Value) {
        assert!(!self.inst(old).opcode.is_constant(), "the uses of a constant are not tracked");
        if old == new {
            return;
        }
        if self.has_lasting() {
            self.carry_to_replacement(old, new);
        }
        if self.bindings.is_active() {
            self.follow_replacement(old, new);
        }
        let mut slot = std::mem::replace(&mut self.use_lists_mut()[old.index()], UNUSED).first;
        while slot != NO_USE {
            let UseLink { user, next, .. } = self.use_links[slot as usize];
            self.fill_slot(slot, user, new);
            self.note(Change::Instructions);
            slot = next;
        }
    }

    #[inline]
    pub(super) fn poison_uses(&mut self, value: Value) {
        if self.use_lists()[value.index()].len != 0 {
            let poison = self.poison(self.ty(value));
            self.replace_uses(value, poison);
        }
    }

    /// Removes an instruction; a terminator takes its edges with it. Any remaining uses become poison.
    pub fn remove(&mut self, value: Value) {
        let block = self.home(value);
        if self.bindings.is_active() {
            self.follow_removal(value);
        }
        if self.inst(value).opcode.is_terminator() {
            self.truncate_successors(block, 0);
        }
        self.detach_operands(value);
        self.poison_uses(value);
        self.unlink(value);
        let inst = &mut self.nodes_mut()[value.index()].inst;
        *inst = Inst::new(Opcode::Removed, inst.ty);
    }

    /// Moves an instruction to before another or, if that is `NONE`, to the end of `block`.
    pub fn move_to(&mut self, value: Value, block: Block, before: Value) {
        assert!(!self.inst(value).opcode.is_terminator(), "a terminator cannot be moved");
        if value != before {
            let block = if before == Value::NONE { block } else { self.home(before) };
            if self.has_lasting() && self.home(value) != block {
                self.lose_items(Holder::Value, value.index(), Loss::MOVE);
            }
            if self.locations.len() > 1 {
                self.follow_move(value, block, before);
            }
            self.unlink(value);
            self.link(value, block, before);
            // What a load promises may rest on the tests that led to it.
            let inst = &mut self.nodes_mut()[value.index()].inst;
            if inst.opcode == Opcode::Load {
                inst.flags = inst.flags.without(Flags::IN_RANGE | Flags::INVARIANT);
            }
        }
    }

    /// Takes the loads and stores from a value on out of their scopes.
    pub fn clear_alias_scopes(&mut self, first: usize) {
        self.nodes_mut()[first..].iter_mut().for_each(|node| node.inst = AliasScopes::clear(node.inst));
    }

    /// Removes the instructions that only tell the optimiser something.
    pub fn drop_promises(&mut self) {
        for value in (0..self.nodes().len()).map(Value::new) {
            match self.inst(value).opcode {
                Opcode::Assume => {}
                Opcode::Restrict => self.replace_uses(value, self.operands(value)[0]),
                _ => continue,
            }
            self.remove(value);
        }
    }

    pub fn copy_source(&mut self, value: Value, from: Value) {
        let (mut source, theirs) = (self.sources()[from.index()], self.inst(from));
        // The location of a slot names a variable, which only a slot of the same size can hold.
        let is_same_slot = |ours: Inst| ours.opcode == Opcode::Alloca && ours.slot().0 == theirs.slot().0;
        if theirs.opcode == Opcode::Alloca && !is_same_slot(self.inst(value)) {
            source.location = self.sources()[value.index()].location;
        }
        self.sources_mut()[value.index()] = source;
        if self.bindings.is_active() {
            self.follow_copy(value, from);
        }
        if self.has_lasting() {
            self.carry_to_copy(value, from);
        }
    }

    #[inline]
    fn link(&mut self, value: Value, block: Block, next: Value) {
        assert!(self.blocks()[block.index()].removed == 0, "the block has been removed");
        let previous = match next.some() {
            Some(next) => std::mem::replace(&mut self.places_mut()[next.index()].previous, value),
            None => std::mem::replace(&mut self.blocks_mut()[block.index()].last, value),
        };
        match previous.some() {
            Some(previous) => self.places_mut()[previous.index()].next = value,
            None => self.blocks_mut()[block.index()].first = value,
        }
        self.places_mut()[value.index()] = Place { block, previous, next };
        self.tally(self.inst(value).opcode, 1);
        self.note(Change::Instructions);
    }

    #[inline]
    fn unlink(&mut self, value: Value) {
        let block = self.home(value);
        let Place { previous, next, .. } = std::mem::replace(&mut self.places_mut()[value.index()], NOWHERE);
        match next.some() {
            Some(next) => self.places_mut()[next.index()].previous = previous,
            None => self.blocks_mut()[block.index()].last = previous,
        }
        match previous.some() {
            Some(previous) => self.places_mut()[previous.index()].next = next,
            None => self.blocks_mut()[block.index()].first = next,
        }
        self.tally(self.inst(value).opcode, -1);
        self.note(Change::Instructions);
    }
}

/// Slots of the operand pool.
impl Body {
    /// Adds free slots to the pool, and returns the first.
    #[inline]
    pub(crate) fn add_slots(&mut self, count: usize) -> u32 {
        let start = self.operands.len();
        self.operands.resize(start + count, Value::NONE);
        self.use_links.resize(start + count, UNLINKED);
        self.publish_operands();
        start as u32
    }

    #[inline]
    fn attach_operands(&mut self, value: Value, operands: &[Value]) {
        let start = self.operands.len() as u32;
        for (slot, &operand) in (start..).zip(operands) {
            let next = self.enlist(slot, operand);
            self.operands.push(operand);
            self.use_links.push(UseLink { user: value, previous: NO_USE, next });
        }
        self.publish_operands();
        self.nodes_mut()[value.index()].operands = Span { start, len: operands.len() as u32 };
    }

    #[inline]
    fn detach_operands(&mut self, value: Value) {
        let span = std::mem::take(&mut self.nodes_mut()[value.index()].operands);
        (span.start..span.start + span.len).for_each(|slot| self.release_slot(slot));
    }

    /// Puts a slot at the head of an operand's use list, and returns the old head.
    #[inline]
    fn enlist(&mut self, slot: u32, operand: Value) -> u32 {
        if self.inst(operand).opcode.is_constant() {
            return NO_USE;
        }
        let list = &mut self.use_lists_mut()[operand.index()];
        list.len += 1;
        let next = std::mem::replace(&mut list.first, slot);
        if let Some(link) = self.use_links.get_mut(next as usize) {
            link.previous = slot;
        }
        next
    }

    #[inline]
    pub(crate) fn fill_slot(&mut self, slot: u32, user: Value, operand: Value) {
        let next = self.enlist(slot, operand);
        self.operands[slot as usize] = operand;
        self.use_links[slot as usize] = UseLink { user, previous: NO_USE, next };
    }

    #[inline]
    fn release_slot(&mut self, slot: u32) {
        let operand = std::mem::replace(&mut self.operands[slot as usize], Value::NONE);
        let UseLink { previous, next, .. } = self.use_links[slot as usize];
        let list = &mut self.use_lists_mut()[operand.index()];
        // Only a constant is an operand and yet has no uses.
        if list.len == 0 {
            return;
        }
        list.len -= 1;
        if previous == NO_USE {
            list.first = next;
        } else {
            self.use_links[previous as usize].next = next;
        }
        if let Some(link) = self.use_links.get_mut(next as usize) {
            link.previous = previous;
        }
    }

    fn move_slot(&mut self, from: u32, to: u32, user: Value) {
        let operand = self.operands[from as usize];
        self.release_slot(from);
        self.fill_slot(to, user, operand);
    }

    pub(super) fn push_operand(&mut self, value: Value, operand: Value) {
        let Span { mut start, len } = self.nodes()[value.index()].operands;
        if self.operands.get((start + len) as usize) != Some(&Value::NONE) {
            let old = std::mem::replace(&mut start, self.add_slots(2 * len as usize + 2));
            (0..len).for_each(|index| self.move_slot(old + index, start + index, value));
        }
        self.fill_slot(start + len, value, operand);
        self.nodes_mut()[value.index()].operands = Span { start, len: len + 1 };
    }

    pub(super) fn swap_remove_operand(&mut self, value: Value, index: u32) {
        let span = &mut self.nodes_mut()[value.index()].operands;
        assert!(index < span.len, "a phi has fewer operands than its block has predecessors");
        span.len -= 1;
        let (slot, last) = (span.start + index, span.start + span.len);
        self.release_slot(slot);
        if slot != last {
            self.move_slot(last, slot, value);
        }
    }
}
