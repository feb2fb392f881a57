//! Says whether two accesses may touch the same memory.
//!
//! An address is taken apart into a base and a constant offset, and traced to the object that it points into. Accesses
//! from one base are compared by offset. Others are apart if their objects are distinct, if one object is a local whose
//! address the other pointer cannot have learnt, or if the source language's types or [scopes](AliasScopes) say so.
//! Nothing is computed ahead:
//! a query costs a few steps, and each local's uses are walked at most once.
//!
//! Types say only that a load does not read what an earlier store of another type wrote. A store may give memory a new
//! type, so to move one past a later store, or ahead of an earlier load, ask about an [untyped](MemoryLocation::untyped)
//! location.

use super::{AliasScopes, KnownBits};
use crate::analysis::{LoopId, Loops};
use crate::{
    AliasTag, AtomicOrdering, Attributes, Block, Effects, Flags, Function, IntPredicate, List, Opcode, ParamFlags,
    Symbol, SymbolFlags, SymbolKind, Type, Value, ValueMap,
};

/// How many offsets, phis and selects an address is traced through.
const MAX_STEPS: u32 = 24;
/// How many different operands those phis and selects may have.
const MAX_CHOICES: usize = 12;
/// For how many objects it is worked out where they have escaped.
const MAX_EXPOSURES: usize = 32;
/// The size of an access that may reach anywhere in its object.
const UNBOUNDED: u64 = u64::MAX;

/// What a pointer points into.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Object {
    /// An `Alloca`.
    Slot(Value),
    /// A `noalias` or `byval` argument, or fresh memory from an allocator.
    Unique(Value),
    /// A variable that may be written.
    Global(Symbol),
    /// A variable that is never written.
    Constant(Symbol),
    /// What the caller passed: nothing that this function made.
    Argument,
    /// What was loaded, returned or made from an integer: nothing whose address this function keeps to itself.
    Foreign,
    /// Anything.
    Unknown,
    /// Whatever an invariant load reads.
    Invariant,
}

/// Some bytes of memory.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MemoryLocation {
    /// `NONE` if the offset counts from the start of a global.
    pub base: Value,
    /// What the base points into.
    pub object: Object,
    /// Where the bytes start, from the base.
    pub offset: i64,
    /// How many there are; `u64::MAX` if they may lie anywhere in the object.
    pub size: u64,
    /// The type as which they are accessed.
    pub tag: AliasTag,
    /// The scopes of the access.
    pub scopes: AliasScopes,
    /// The address that it was made from.
    pub address: Value,
}

impl MemoryLocation {
    /// The bytes at an address.
    pub fn new(function: &Function<'_>, address: Value, size: u64, tag: AliasTag) -> Self {
        let (mut base, mut offset) = (address, 0i64);
        for _ in 0..MAX_STEPS {
            let inst = function.inst(base);
            if inst.opcode == Opcode::Restrict {
                base = function.operand(base, 0);
                continue;
            }
            if inst.opcode != Opcode::PtrAdd {
                break;
            }
            let [inner, index] = function.operand_array(base);
            let Some(index) = function.const_bits(index) else { break };
            (base, offset) = (inner, offset.wrapping_add(index.wrapping_mul(inst.imm) as i64));
        }
        let object = object_of(function, base);
        if matches!(object, Object::Global(_) | Object::Constant(_)) && function.opcode(base) == Opcode::Address {
            (base, offset) = (Value::NONE, offset.wrapping_add(function.inst(base).address().1.into()));
        }
        Self { base, object, offset, size, tag, scopes: AliasScopes::default(), address }
    }

    /// What a load or a store accesses.
    pub fn of_access(function: &Function<'_>, access: Value) -> Self {
        let (inst, operands) = (function.inst(access), function.operands(access));
        let ty = operands.get(1).map_or(inst.ty, |&stored| function.ty(stored));
        let mut location = Self::new(function, operands[0], ty.store_size(), inst.access().alias);
        location.scopes = AliasScopes::of(inst);
        let is_invariant = inst.flags.contains(Flags::INVARIANT) && location.base != Value::NONE;
        if is_invariant { Self { object: Object::Invariant, ..location } } else { location }
    }

    /// What a copy or a fill accesses through one of its operands.
    pub fn of_range(function: &Function<'_>, operation: Value, operand: usize) -> Self {
        let size = function.const_bits(function.operand(operation, 2)).unwrap_or(UNBOUNDED);
        Self::new(function, function.operand(operation, operand), size, AliasTag::NONE)
    }

    /// All that can be reached from a pointer.
    pub fn around(function: &Function<'_>, pointer: Value) -> Self {
        Self::new(function, pointer, UNBOUNDED, AliasTag::NONE)
    }

    /// The same access, at any offset that other trips of a loop may give it.
    pub fn anywhere_in_object(self) -> Self {
        Self { size: UNBOUNDED, ..self }
    }

    /// The same bytes, accessed as any type.
    #[inline]
    pub fn untyped(self) -> Self {
        Self { tag: AliasTag::NONE, ..self }
    }

    /// Whether the two offsets count from the same address.
    #[inline]
    pub fn has_base_of(&self, other: &Self) -> bool {
        self.base == other.base && (self.base != Value::NONE || self.object == other.object)
    }

    /// Where `inner` starts in this location, if it surely lies wholly within it.
    #[inline]
    pub fn offset_of(&self, inner: &Self) -> Option<u64> {
        let start = inner.offset.wrapping_sub(self.offset) as u64;
        let fits = self.size != UNBOUNDED && start.checked_add(inner.size).is_some_and(|end| end <= self.size);
        (fits && self.has_base_of(inner)).then_some(start)
    }

    /// Whether it shares a byte with a location that has the same base.
    #[inline]
    fn reaches(&self, other: &Self) -> bool {
        let gap = other.offset.wrapping_sub(self.offset) as u64;
        gap < self.size || gap.wrapping_neg() < other.size || self.size.max(other.size) == UNBOUNDED
    }

    /// If its base is an element of an array, all that it may be for any index. Otherwise itself.
    fn across_array(self, function: &Function<'_>) -> Option<Self> {
        if self.base == Value::NONE || function.opcode(self.base) != Opcode::PtrAdd {
            return Some(self);
        }
        let ([array, index], scale) = (function.operand_array(self.base), function.inst(self.base).imm);
        let size = greatest_index(function, index, self.base).checked_mul(scale)?.checked_add(self.size)?;
        let start = Self::new(function, array, size, self.tag);
        Some(Self { offset: start.offset.wrapping_add(self.offset), ..start })
    }

    /// Whether the bytes can be read wherever their address is known: they lie in a fixed slot, in a variable, or in
    /// what an argument is promised to point to; and no [sanitiser](Function::is_sanitized) would mind.
    pub fn always_exists(&self, function: &Function<'_>) -> bool {
        let size = match self.object {
            Object::Slot(slot) if slot == self.base && function.is_static_slot(slot) => function.inst(slot).slot().0,
            Object::Global(symbol) | Object::Constant(symbol) if self.base == Value::NONE => {
                let info = function.symbol_info(symbol);
                if info.is_interposable() { 0 } else { info.size }
            }
            _ if self.base != Value::NONE && function.opcode(self.base) == Opcode::Argument => {
                function.signature().param(function.inst(self.base).imm as usize).dereferenceable()
            }
            _ => 0,
        };
        (self.offset as u64).checked_add(self.size).is_some_and(|end| end <= size) && !function.is_sanitized()
    }
}

/// Whether two accesses to one object are apart because an array in it is indexed within bounds.
fn are_indexed_apart(function: &Function<'_>, first: &MemoryLocation, second: &MemoryLocation) -> bool {
    let root = |location: &MemoryLocation| {
        let base_of = |&pointer: &Value| {
            matches!(function.opcode(pointer), Opcode::PtrAdd | Opcode::Restrict).then(|| function.operand(pointer, 0))
        };
        std::iter::successors(location.base.some(), base_of)
            .take(MAX_CHOICES)
            .last()
            .filter(|&it| !function.is_constant(it))
    };
    let arrays = || first.across_array(function).zip(second.across_array(function));
    first.object == second.object
        && root(first) == root(second)
        && arrays().is_some_and(|(first, second)| first.has_base_of(&second) && !first.reaches(&second))
}

/// A bound on an index wherever an instruction runs, from its bits or from a check just above.
fn greatest_index(function: &Function<'_>, index: Value, instruction: Value) -> u64 {
    /// How many branches back a check is looked for.
    const MAX_GUARDS: usize = 4;
    let source_of = |&block: &Block| if let &[only] = function.predecessors(block) { Some(only) } else { None };
    let limit_on_entry = |block: Block| {
        let branch =
            Some(function.terminator(source_of(&block)?)).filter(|&it| function.opcode(it) == Opcode::Branch)?;
        let test = Some(function.operand(branch, 0)).filter(|&it| function.opcode(it) == Opcode::ICmp)?;
        let ([tested, limit], predicate) = (function.operand_array(test), function.inst(test).int_predicate());
        let limit = function.const_bits(limit).filter(|_| tested == index)?;
        match if function.successor_index(block, 0) == 0 { predicate } else { predicate.inverse() } {
            IntPredicate::Ult => limit.checked_sub(1),
            IntPredicate::Ule => Some(limit),
            _ => None,
        }
    };
    let mut blocks = std::iter::successors(function.block_of(instruction), source_of).take(MAX_GUARDS);
    match function.ty(index) {
        Type::I64 => blocks.find_map(limit_on_entry).unwrap_or_else(|| KnownBits::find(function, index).possible.bits),
        _ => u64::MAX,
    }
}

/// The object that a pointer points into.
#[inline]
pub fn object_of(function: &Function<'_>, pointer: Value) -> Object {
    object_at(function, pointer).unwrap_or_else(|| object_behind(function, pointer))
}

fn object_behind(function: &Function<'_>, pointer: Value) -> Object {
    let mut merged = None;
    let traced = trace(function, pointer, |source| {
        let object = match function.opcode(source) {
            Opcode::Restrict => return Some(Trail::GoesOn),
            Opcode::Undef | Opcode::Poison => return Some(Trail::Ends),
            _ => object_at(function, source)?,
        };
        merged = Some(match (merged.unwrap_or(object), object) {
            (first, second) if first == second => first,
            (Object::Argument | Object::Foreign, Object::Argument | Object::Foreign) => Object::Foreign,
            _ => return None,
        });
        Some(Trail::Ends)
    });
    traced.and(merged).unwrap_or(Object::Unknown)
}

/// The object that a pointer points into, if it is not derived from another pointer.
#[inline]
fn object_at(function: &Function<'_>, pointer: Value) -> Option<Object> {
    let inst = function.inst(pointer);
    let is_foreign =
        |value| matches!(function.opcode(value), Opcode::Argument | Opcode::Load | Opcode::Call | Opcode::Invoke);
    Some(match inst.opcode {
        Opcode::Alloca => Object::Slot(pointer),
        Opcode::Argument => match function.signature().param(inst.imm as usize).flags {
            flags if flags.intersects(ParamFlags::NO_ALIAS | ParamFlags::BY_VALUE) => Object::Unique(pointer),
            _ => Object::Argument,
        },
        Opcode::Address => match function.symbol_info(inst.address().0) {
            info if info.kind != SymbolKind::Variable => Object::Foreign,
            info if info.flags.contains(SymbolFlags::CONSTANT) => Object::Constant(inst.address().0),
            _ => Object::Global(inst.address().0),
        },
        Opcode::Call | Opcode::Invoke if inst.signature().result().flags.contains(ParamFlags::NO_ALIAS) => {
            Object::Unique(pointer)
        }
        Opcode::Load | Opcode::Call | Opcode::Invoke | Opcode::IntToPtr | Opcode::Const => Object::Foreign,
        Opcode::ExtractValue if is_foreign(function.operand(pointer, 0)) => Object::Foreign,
        _ => return None,
    })
}

/// Whether a trace follows a value to its operand.
#[derive(PartialEq, Eq)]
enum Trail {
    GoesOn,
    Ends,
}

/// Visits what a pointer is derived from by offsets, phis and selects. `None` if that is too much, or `visit` says so.
#[inline]
fn trace(function: &Function<'_>, pointer: Value, mut visit: impl FnMut(Value) -> Option<Trail>) -> Option<()> {
    let (mut found, mut count, mut visited, mut budget) = ([pointer; MAX_CHOICES], 1, 0, MAX_STEPS);
    // A filter, which spares most searches of `found`.
    let mut seen = 1u64 << (pointer.index() % 64);
    while visited < count {
        let mut pointer = found[visited];
        visited += 1;
        let choices = loop {
            budget = budget.checked_sub(1)?;
            match function.opcode(pointer) {
                Opcode::PtrAdd | Opcode::ThreadLocal => {}
                Opcode::Phi => break function.operands(pointer),
                Opcode::Select => break &function.operands(pointer)[1..],
                _ if visit(pointer)? == Trail::Ends => break &[],
                _ => {}
            }
            pointer = function.operand(pointer, 0);
        };
        for &choice in choices {
            let bit = 1 << (choice.index() % 64);
            if seen & bit == 0 || !found[..count].contains(&choice) {
                seen |= bit;
                *found.get_mut(count)? = choice;
                count += 1;
            }
        }
    }
    Some(())
}

/// The nearest `Restrict` that a pointer is derived from, whichever way it comes.
fn restrict_of(function: &Function<'_>, pointer: Value) -> Option<Value> {
    let mut only = None;
    trace(function, pointer, |source| {
        (function.opcode(source) == Opcode::Restrict && *only.get_or_insert(source) == source).then_some(Trail::Ends)
    })?;
    only
}

/// Whether a pointer may be derived from a `Restrict`. It must then get no use outside the code that was inlined.
pub fn is_restricted(function: &Function<'_>, pointer: Value) -> bool {
    trace(function, pointer, |source| (function.opcode(source) != Opcode::Restrict).then_some(Trail::Ends)).is_none()
}

/// Whether a pointer is sure not to be derived from a `Restrict` whose value does not escape.
fn avoids(function: &Function<'_>, pointer: Value, restrict: Value) -> bool {
    let visit = |source| match function.opcode(source) {
        Opcode::Restrict => (source != restrict).then_some(Trail::GoesOn),
        _ => object_at(function, source).map(|_| Trail::Ends),
    };
    trace(function, pointer, visit).is_some()
}

/// Whether the function may not write to an object, and nothing else may while it runs.
#[inline]
fn is_constant(function: &Function<'_>, object: Object) -> bool {
    match object {
        Object::Constant(_) | Object::Invariant => true,
        Object::Unique(root) if function.opcode(root) == Opcode::Argument => {
            function.signature().param(function.inst(root).imm as usize).flags.contains(ParamFlags::READ_ONLY)
        }
        _ => false,
    }
}

/// The memory that an instruction reads, or that it writes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Footprint {
    /// None at all.
    Nothing,
    /// These bytes.
    At(MemoryLocation),
    /// A slot, as its lifetime starts or ends.
    Lifetime(Value),
    /// What the pointer arguments of this call point into.
    Arguments(Value),
    /// All that code outside the function can reach.
    Shared,
    /// Also what only this function can reach, as it may have run on before a call returns for the second time.
    Everything,
    /// All that has escaped, and what this call is lent.
    CallReads(Value),
    /// The same, less what it is lent only to read.
    CallWrites(Value),
}

impl Footprint {
    /// What an instruction may write.
    #[inline(always)]
    pub fn written_by(function: &Function<'_>, value: Value) -> Self {
        let may_write = function.opcode(value).is_call() || function.effects(value).contains(Effects::WRITES);
        if may_write { Self::of_write(function, value) } else { Self::Nothing }
    }

    fn of_write(function: &Function<'_>, value: Value) -> Self {
        let inst = function.inst(value);
        match inst.opcode {
            Opcode::Load | Opcode::Store if inst.access().ordering != AtomicOrdering::NotAtomic => Self::Shared,
            Opcode::Load | Opcode::Prefetch | Opcode::StackSave => Self::Nothing,
            Opcode::Store => Self::At(MemoryLocation::of_access(function, value)),
            Opcode::MemCpy | Opcode::MemMove | Opcode::MemSet => Self::At(MemoryLocation::of_range(function, value, 0)),
            Opcode::LifetimeStart | Opcode::LifetimeEnd => match object_of(function, function.operand(value, 0)) {
                Object::Slot(slot) => Self::Lifetime(slot),
                _ => Self::At(MemoryLocation::around(function, function.operand(value, 0))),
            },
            opcode if opcode.is_call() => Self::of_call(function, value, Attributes::NO_WRITE),
            opcode if opcode.is_terminator() => Self::Nothing,
            _ => Self::Shared,
        }
    }

    /// What an instruction may read.
    pub fn read_by(function: &Function<'_>, value: Value) -> Self {
        let inst = function.inst(value);
        match inst.opcode {
            Opcode::Load | Opcode::Store if inst.access().ordering != AtomicOrdering::NotAtomic => Self::Shared,
            Opcode::Load => Self::At(MemoryLocation::of_access(function, value)),
            Opcode::Store | Opcode::StackSave => Self::Nothing,
            Opcode::MemCpy | Opcode::MemMove => Self::At(MemoryLocation::of_range(function, value, 1)),
            opcode if opcode.is_call() => Self::of_call(function, value, Attributes::NO_READ),
            _ if function.effects(value).contains(Effects::READS) => Self::Shared,
            _ => Self::Nothing,
        }
    }

    fn of_call(function: &Function<'_>, call: Value, harmless: Attributes) -> Self {
        let attributes = function.call_attributes(call);
        if function.opcode(function.operand(call, 0)) == Opcode::InlineAsm {
            Self::Shared
        } else if attributes.contains(Attributes::RETURNS_TWICE) && harmless == Attributes::NO_WRITE {
            Self::Everything
        } else if attributes.contains(harmless) {
            Self::Nothing
        } else if attributes.contains(Attributes::ARGUMENT_MEMORY_ONLY) {
            Self::Arguments(call)
        } else if harmless == Attributes::NO_WRITE {
            Self::CallWrites(call)
        } else {
            Self::CallReads(call)
        }
    }

    /// Whether it is empty.
    #[inline]
    pub fn is_nothing(&self) -> bool {
        matches!(self, Self::Nothing)
    }
}

/// How far the address of a local object gets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Reach {
    /// It is only loaded from and stored to.
    Private,
    /// Callees use it too, but keep no copy.
    Lent,
    /// Any code may know it.
    Escaped,
}

/// Answers queries, and remembers what they found out about local objects.
pub struct Aliases<'s> {
    /// Also marks the phis and selects met on the way, and the pointers that are [kept escaped](Self::keep_escaped).
    reach: ValueMap<'s, Option<Reach>>,
    pending: List<'s, Value>,
    /// The loop that the queries are about.
    region: Option<(Loops<'s>, LoopId)>,
    /// Whether no instruction moves while it is in use.
    is_in_place: bool,
    /// For some objects that escape, the blocks that may run once they have.
    exposures: List<'s, (Value, &'s [bool])>,
    /// Whether the function still shows all the ways in which an address gets out.
    shows_escapes: bool,
}

impl<'s> Aliases<'s> {
    /// One for all the queries that a pass makes in a function.
    pub fn new(function: &Function<'s>) -> Self {
        Self {
            reach: ValueMap::new(function.scratch(), 0, None),
            pending: function.list(),
            region: None,
            is_in_place: false,
            exposures: function.list(),
            shows_escapes: true,
        }
    }

    /// The same, for a pass that moves no instruction and adds no edge. Then an object counts as escaped only in the code
    /// that can follow its escape.
    pub fn in_place(function: &Function<'s>) -> Self {
        Self { is_in_place: true, ..Self::new(function) }
    }

    /// Says that all the accesses which later queries are about stand in this loop.
    ///
    /// That brings in the `noalias` arguments of inlined calls. A `Restrict` stands where such a call began, and only
    /// the inlined code uses it. So a loop that uses one and does not hold it lies wholly within one run of that call,
    /// however the code has been copied since.
    pub fn enter_loop(&mut self, loops: Loops<'s>, id: LoopId) {
        self.region = Some((loops, id));
    }

    /// Whether, in the loop that was entered, one pointer is derived from a `noalias` argument of
    /// an inlined call and the other is not.
    fn are_restricted_apart(&mut self, function: &Function<'s>, first: Value, second: Value) -> bool {
        let Some((loops, id)) = self.region else { return false };
        [(first, second), (second, first)].into_iter().any(|(own, other)| {
            let outer = |&inner: &Value| restrict_of(function, function.operand(inner, 0));
            std::iter::successors(restrict_of(function, own), outer).take(MAX_CHOICES).any(|restrict| {
                loops.is_invariant(function, id, restrict)
                    && avoids(function, other, restrict)
                    && self.reach(function, Object::Unique(restrict)) != Reach::Escaped
            })
        })
    }

    /// Whether the footprint, of reads or of writes, may include some of the location. Constants are in none.
    #[inline]
    pub fn touches(&mut self, function: &Function<'s>, footprint: &Footprint, location: &MemoryLocation) -> bool {
        match *footprint {
            Footprint::Nothing => false,
            Footprint::At(ref other) => self.may_overlap(function, other, location),
            Footprint::Lifetime(slot) => location.object == Object::Slot(slot) || location.object == Object::Unknown,
            Footprint::Arguments(call) => function.operands(call)[1..].iter().any(|&argument| {
                function.ty(argument).lane().is_ptr()
                    && self.may_overlap(function, &MemoryLocation::around(function, argument), location)
            }),
            Footprint::Shared => {
                !is_constant(function, location.object) && self.reach(function, location.object) > Reach::Private
            }
            Footprint::Everything => !is_constant(function, location.object),
            Footprint::CallReads(call) => self.call_touches(function, call, location, ParamFlags::NONE),
            Footprint::CallWrites(call) => {
                self.call_touches(function, call, location, ParamFlags::READ_ONLY | ParamFlags::BY_VALUE)
            }
        }
    }

    /// Whether a call can reach a location, other than through parameters with one of the `harmless` flags.
    fn call_touches(
        &mut self,
        function: &Function<'s>,
        call: Value,
        location: &MemoryLocation,
        harmless: ParamFlags,
    ) -> bool {
        let (object, reach) = (location.object, self.reach(function, location.object));
        if reach == Reach::Private || is_constant(function, object) {
            return false;
        }
        let may_be_errno = || {
            (location.size <= 4 || location.size == UNBOUNDED) && !matches!(object, Object::Slot(_) | Object::Unique(_))
        };
        let is_hidden = || function.inst(call).signature().attributes().contains(Attributes::ARGUMENT_OR_HIDDEN_MEMORY);
        let is_exposed = reach == Reach::Escaped && self.has_escaped_by(function, object, call);
        if is_exposed && (!is_hidden() || may_be_errno()) {
            return true;
        }
        let mut may_be_same = |other| match is_exposed {
            true => self.may_be_same(function, object, other),
            false => other == object || other == Object::Unknown,
        };
        function.operands(call).iter().enumerate().skip(1).any(|(operand, &argument)| {
            function.ty(argument).lane().is_ptr()
                && may_be_same(object_of(function, argument))
                && !param_flags(function, call, operand).intersects(harmless)
        })
    }

    /// Whether two locations may share a byte that is ever written. Equal bases are taken to have equal values, so
    /// the two must not belong to different trips of a loop that computes their base.
    pub fn may_overlap(&mut self, function: &Function<'s>, first: &MemoryLocation, second: &MemoryLocation) -> bool {
        if first.has_base_of(second) {
            return first.reaches(second);
        }
        self.may_meet(function, first, second)
            && first.tag.may_alias(second.tag)
            && !are_indexed_apart(function, first, second)
    }

    /// Whether two accesses may share a byte that is ever written, whatever their offsets and their types.
    pub fn may_meet(&mut self, function: &Function<'s>, first: &MemoryLocation, second: &MemoryLocation) -> bool {
        !first.scopes.is_apart_from(second.scopes)
            && self.may_be_same(function, first.object, second.object)
            && [(first, second), (second, first)].iter().all(|(local, other)| {
                other.object != Object::Foreign || self.has_escaped_by(function, local.object, other.address)
            })
            && !self.are_restricted_apart(function, first.address, second.address)
    }

    /// Whether an object that escapes may have done so when an instruction runs, or by the end of the loop that was entered.
    fn has_escaped_by(&mut self, function: &Function<'s>, object: Object, instruction: Value) -> bool {
        let (Object::Slot(root) | Object::Unique(root)) = object else { return true };
        let block = match self.region {
            Some((loops, id)) => Some(loops.get(id).header),
            None => function.block_of(instruction).filter(|_| self.is_in_place),
        };
        let Some(block) = block else { return true };
        let known = self.exposures.iter().find(|exposure| exposure.0 == root).map(|exposure| exposure.1);
        known.or_else(|| self.find_exposure(function, root)).is_none_or(|it| it.get(block.index()) != Some(&false))
    }

    #[cold]
    fn find_exposure(&mut self, function: &Function<'s>, root: Value) -> Option<&'s [bool]> {
        // The graph does not show what runs after a call has returned for the second time.
        let returns_twice = |value| {
            function.opcode(value).is_call() && function.call_attributes(value).contains(Attributes::RETURNS_TWICE)
        };
        if self.shows_escapes && self.exposures.is_empty() {
            self.shows_escapes = !(0..function.value_limit()).map(Value::new).any(returns_twice);
        }
        if !self.shows_escapes || self.exposures.len() == MAX_EXPOSURES {
            return None;
        }
        let (is_exposed, mut pending) =
            (function.scratch().alloc_slice_fill_copy(function.block_limit(), false), function.list());
        self.follow_uses(function, root, |escape| {
            pending.extend(function.block_of(escape));
            true
        });
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_exposed[block.index()], true) {
                pending.extend_from_slice(function.successors(block));
            }
        }
        self.exposures.push((root, is_exposed));
        self.exposures.last().map(|exposure| exposure.1)
    }

    /// Whether pointers into these two may point into one writable object.
    pub fn may_be_same(&mut self, function: &Function<'s>, first: Object, second: Object) -> bool {
        use Object::{Argument, Constant, Foreign, Global, Invariant, Slot, Unique, Unknown};
        match (first, second) {
            (Constant(_) | Invariant, _) | (_, Constant(_) | Invariant) => false,
            (Unknown, other) | (other, Unknown) => !is_constant(function, other),
            (local @ (Slot(_) | Unique(_)), Foreign) | (Foreign, local @ (Slot(_) | Unique(_))) => {
                self.reach(function, local) == Reach::Escaped && !is_constant(function, local)
            }
            (Slot(_) | Unique(_), _) | (_, Slot(_) | Unique(_)) | (Global(_), Global(_)) => first == second,
            (Global(_) | Argument | Foreign, _) => true,
        }
    }

    /// How far the object's address gets, anywhere in the function.
    pub fn reach(&mut self, function: &Function<'s>, object: Object) -> Reach {
        let (Object::Slot(root) | Object::Unique(root)) = object else { return Reach::Escaped };
        if let Some(known) = self.reach[root] {
            return known;
        }
        let found = self.follow_uses(function, root, |_| false);
        self.reach[root] = Some(found);
        found
    }

    /// To be called once an object's address has a new kind of use.
    pub fn forget(&mut self, object: Object) {
        match object {
            Object::Slot(root) | Object::Unique(root) => self.reach[root] = None,
            Object::Unknown => self.reach = ValueMap::new(self.pending.bump(), 0, None),
            _ => {}
        }
    }

    /// To be called before a store of this pointer is removed. A location that was traced to a load of it is still
    /// taken to be foreign, so its object must not become private.
    pub fn keep_escaped(&mut self, pointer: Value) {
        self.reach[pointer] = Some(Reach::Escaped);
        self.shows_escapes = false;
    }

    /// `on_escape` is shown the instructions that let the address out, for as long as it asks for more.
    fn follow_uses(&mut self, function: &Function<'s>, root: Value, mut on_escape: impl FnMut(Value) -> bool) -> Reach {
        let (mut reach, mut goes_on) = (Reach::Private, true);
        self.pending.clear();
        self.pending.push(root);
        let mut visited = 0;
        while let Some(&pointer) = self.pending.get(visited).filter(|_| goes_on) {
            visited += 1;
            for found in function.uses(pointer) {
                let inst = function.inst(found.user);
                match inst.opcode {
                    Opcode::Load | Opcode::Store if found.index == 0 && inst.is_plain_access() => {}
                    Opcode::MemCpy | Opcode::MemMove | Opcode::MemSet | Opcode::ICmp | Opcode::Prefetch => {}
                    Opcode::LifetimeStart | Opcode::LifetimeEnd => {}
                    Opcode::PtrAdd | Opcode::Restrict | Opcode::Phi | Opcode::Select
                        if self.reach[found.user] == Some(Reach::Escaped) =>
                    {
                        (reach, goes_on) = (Reach::Escaped, on_escape(found.user));
                    }
                    Opcode::PtrAdd | Opcode::Restrict => self.pending.push(found.user),
                    Opcode::Phi | Opcode::Select => {
                        if self.reach[found.user].replace(Reach::Private).is_none() {
                            self.pending.push(found.user);
                        }
                    }
                    opcode if opcode.is_call() && keeps_no_copy(function, found.user, found.index) => {
                        reach = reach.max(Reach::Lent);
                    }
                    _ => (reach, goes_on) = (Reach::Escaped, on_escape(found.user)),
                }
            }
        }
        for &derived in &self.pending[1..] {
            self.reach[derived] = None;
        }
        reach
    }
}

fn keeps_no_copy(function: &Function<'_>, call: Value, operand: usize) -> bool {
    let promise = ParamFlags::NO_CAPTURE | ParamFlags::ADDRESS_ONLY | ParamFlags::BY_VALUE;
    operand > 0 && param_flags(function, call, operand).intersects(promise)
}

/// What a call, or its callee, says of the argument that is this operand.
pub fn param_flags(function: &Function<'_>, call: Value, operand: usize) -> ParamFlags {
    function.argument_flags(call, operand - 1)
}
