//! Lets a slot live at the other end of its copy.
//!
//! The guest* is a slot that is copied whole and does not escape. Its *host* is a part of another slot, of what a
//! `noalias` argument points to, or of a constant. The code is run in the abstract, as if the two were one: a write to
//! either clobbers what the other holds, except for the copies between them. They may merge if nothing that has been
//! clobbered is ever read.

use heddle_plugin::toolkit::AliasScopes;
use heddle_plugin::toolkit::alias::{MemoryLocation, Object};
use heddle_plugin::{AliasTag, Attributes, Block, Flags, Function, Inst, List, Opcode, ParamFlags, Value};

use super::accesses::{Access, Accesses, Kind};

const GUEST: u8 = 0;
const HOST: u8 = 1;

/// What may be so of the two objects at some point, four bits for each. Where paths meet, all bits are kept.
#[derive(Clone, Copy, PartialEq, Eq)]
struct State(u16);

/// Outside its lifetime.
const DEAD: u16 = 1;
const ALIVE: u16 = 2;
/// It has been written.
const FULL: u16 = 4;
/// The other has been written since.
const CLOBBERED: u16 = 8;
/// The host's address has got out. It stays out, even if the host's lifetime starts again.
const ESCAPED: u16 = 1 << 8;

impl State {
    fn of(self, object: u8) -> u16 {
        self.0 >> (4 * object) & 15
    }

    fn set(&mut self, object: u8, bits: u16) {
        self.0 = self.0 & !(15 << (4 * object)) | bits << (4 * object);
    }

    /// Whether any instruction may be accessing the host.
    fn is_exposed(self) -> bool {
        self.0 & ESCAPED != 0 && self.of(HOST) & ALIVE != 0
    }

    fn read(self, object: u8) -> Option<()> {
        (self.of(object) & CLOBBERED == 0).then_some(())
    }

    fn fill(&mut self, object: u8, is_whole: bool) {
        self.set(object, self.of(object) & !if is_whole { CLOBBERED } else { 0 } | FULL);
    }

    fn write(&mut self, object: u8, is_whole: bool) {
        self.fill(object, is_whole);
        if self.of(1 - object) & FULL != 0 {
            self.set(1 - object, self.of(1 - object) | CLOBBERED);
        }
    }
}

/// A guest with its host.
struct Pair {
    guest: Value,
    host: MemoryLocation,
    /// Whether the guest may be written, other than by a copy from the host.
    may_write: bool,
    is_read_by_caller: bool,
}

struct Coalescer<'f, 's> {
    function: &'f mut Function<'s>,
    accesses: &'f mut Accesses<'s>,
    /// By rank, the state in which a block starts; 0 until the search comes there.
    states: List<'s, State>,
    /// For each listed lifetime marker, whether the other object is `DEAD` there, or `ALIVE`, or either.
    others: List<'s, u16>,
}

/// Returns how many slots are gone.
pub fn coalesce<'s>(function: &mut Function<'s>, accesses: &mut Accesses<'s>, copies: &[Value]) -> usize {
    let mut coalescer = Coalescer { states: function.list(), others: function.list(), function, accesses };
    let mut merges = |&&copy: &&Value| [1, 0].into_iter().any(|guest| coalescer.try_merge(copy, guest).is_some());
    copies.iter().filter(&mut merges).count()
}

impl Coalescer<'_, '_> {
    /// Takes that operand of a copy for the guest.
    fn try_merge(&mut self, copy: Value, operand: usize) -> Option<()> {
        let pair = self.pair(copy, operand)?;
        self.accesses.list.clear();
        self.accesses.add(self.function, pair.guest, GUEST)?;
        if self.accesses.list.iter().any(|access| access.kind == Kind::Escape) {
            return None;
        }
        if let Some(root) = pair.host.base.some() {
            self.accesses.add(self.function, root, HOST)?;
        } else {
            // A constant has no list of uses, and only the copies into the guest matter.
            let (function, start) = (&*self.function, pair.host.offset as u64);
            for index in 0..self.accesses.list.len() {
                let access = self.accesses.list[index];
                if function.opcode(access.instruction) == Opcode::MemCpy
                    && function.operand(access.instruction, 1) == pair.host.address
                {
                    let end = start.saturating_add(access.end - access.start);
                    self.accesses.list.push(Access { kind: Kind::Read, object: HOST, start, end, ..access });
                }
            }
        }
        // Two objects never have one address.
        let shows = |object| self.accesses.list.iter().any(|access| access.object == object && access.shows_address);
        let is_known_outside = !matches!(pair.host.object, Object::Slot(_));
        if shows(GUEST) && (is_known_outside || shows(HOST)) {
            return None;
        }
        let (start, size) = (pair.host.offset as u64, pair.host.size);
        self.accesses.list.retain(|access| access.object == GUEST || access.start < start + size && start < access.end);
        self.accesses.sort(self.function);
        self.check(&pair)?;
        self.merge(&pair);
        Some(())
    }

    fn pair(&self, copy: Value, operand: usize) -> Option<Pair> {
        let function = &*self.function;
        function.block_of(copy)?;
        let guest = Some(function.operand(copy, operand)).filter(|&guest| function.is_static_slot(guest))?;
        let ((size, align), host) =
            (function.inst(guest).slot(), MemoryLocation::of_range(function, copy, 1 - operand));
        if host.size != size || host.base == guest || !(host.offset as u64).is_multiple_of(align) {
            return None;
        }
        let (host_size, host_align, may_write, is_read_by_caller) = match host.object {
            Object::Slot(slot) if slot == host.base && function.is_static_slot(slot) => {
                (function.inst(slot).slot().0, align, true, false)
            }
            Object::Constant(symbol) if function.opcode(host.address) == Opcode::Address => {
                let info = function.symbol_info(symbol);
                (if info.is_interposable() { 0 } else { info.size }, info.align.into(), false, false)
            }
            Object::Unique(argument) if argument == host.base && function.opcode(argument) == Opcode::Argument => {
                let signature = function.signature();
                let param = signature.param(function.inst(argument).imm as usize);
                let has = |flags| param.flags.intersects(flags | ParamFlags::BY_VALUE);
                let may_write = has(ParamFlags::WRITABLE | ParamFlags::STRUCT_RETURN)
                    && (has(ParamFlags::DEAD_ON_UNWIND) || signature.attributes().contains(Attributes::NO_UNWIND))
                    && !param.flags.contains(ParamFlags::READ_ONLY);
                (param.dereferenceable(), param.align.max(1).into(), may_write, !has(ParamFlags::DEAD_ON_RETURN))
            }
            _ => return None,
        };
        let fits = (host.offset as u64).checked_add(size).is_some_and(|end| end <= host_size) && host_align >= align;
        fits.then_some(Pair { guest, host, may_write, is_read_by_caller })
    }

    /// Runs the listed accesses in the abstract until no state changes. `None` if the objects interfere.
    fn check(&mut self, pair: &Pair) -> Option<()> {
        let (function, dominators) = (&*self.function, self.accesses.dominators);
        let order = dominators.reverse_postorder();
        let at_entry = |object| match pair.host.object {
            _ if self.accesses.list.iter().any(|it| it.object == object && it.kind == Kind::Start) => DEAD,
            Object::Unique(_) | Object::Constant(_) if object == HOST => ALIVE | FULL,
            _ => ALIVE,
        };
        self.states.clear();
        self.states.resize(order.len(), State(0));
        self.states[0] = State(at_entry(GUEST) | at_entry(HOST) << 4);
        self.others.clear();
        self.others.resize(self.accesses.list.len(), 0);

        let mut resume = Some(0);
        while let Some(first) = resume.take() {
            self.accesses.spend(order.len() - first + self.accesses.list.len())?;
            let list = &self.accesses.list[..];
            let mut next = list.partition_point(|access| (access.rank as usize) < first);
            for (rank, &block) in order.iter().enumerate().skip(first) {
                let mut state = self.states[rank];
                while let Some(access) = list.get(next).filter(|access| access.rank as usize == rank) {
                    let count = list[next..].iter().take_while(|it| it.instruction == access.instruction).count();
                    self.others[next] = state.of(1 - access.object) & (DEAD | ALIVE);
                    step(pair, &mut state, &list[next..next + count])?;
                    next += count;
                }
                if pair.is_read_by_caller && function.opcode(function.terminator(block)) == Opcode::Ret {
                    state.read(HOST)?;
                }
                for &successor in function.successors(block) {
                    let target = dominators.node(successor).rank as usize;
                    let known = &mut self.states[target];
                    if target <= rank && known.0 | state.0 != known.0 {
                        resume = Some(resume.map_or(target, |earliest: usize| earliest.min(target)));
                    }
                    known.0 |= state.0;
                }
            }
        }
        Some(())
    }

    fn merge(&mut self, &Pair { guest, host, .. }: &Pair) {
        let (function, list) = (&mut *self.function, &self.accesses.list[..]);
        // The merged lifetime is the union. It has no markers if it would have to start only on some paths.
        let is_unclear = |(access, &other): (&Access, &u16)| access.kind == Kind::Start && other == DEAD | ALIVE;
        let has_start = |object| list.iter().any(|access| access.object == object && access.kind == Kind::Start);
        let is_marked = has_start(GUEST) && has_start(HOST) && !list.iter().zip(&self.others).any(is_unclear);
        for (index, access) in list.iter().enumerate() {
            let (instruction, inst) = (access.instruction, function.inst(access.instruction));
            match inst.opcode {
                Opcode::LifetimeStart | Opcode::LifetimeEnd if is_marked && self.others[index] == DEAD => {
                    function.set_operand(instruction, 0, host.base);
                }
                Opcode::LifetimeStart | Opcode::LifetimeEnd => function.remove(instruction),
                Opcode::MemCpy | Opcode::MemMove
                    if list
                        .get(index + 1)
                        .is_some_and(|it| it.instruction == instruction && it.object != access.object) =>
                {
                    function.remove(instruction);
                }
                // The copy may have changed the type as which the bytes are accessed, or their scope.
                Opcode::Load | Opcode::Store if !inst.access().alias.has_type_of(AliasTag::NONE) => {
                    let untyped = inst.with_access(inst.access().at_offset(0));
                    let flags = inst.flags.without(Flags::IN_RANGE | AliasScopes::FLAGS);
                    function.set_inst(instruction, untyped.with_flags(flags));
                }
                Opcode::Load | Opcode::Store if inst.flags.intersects(AliasScopes::FLAGS) => {
                    function.set_inst(instruction, AliasScopes::clear(inst));
                }
                _ => {}
            }
        }
        let address = match host.object {
            Object::Slot(slot) => {
                let ((size, align), old) = (function.inst(slot).slot(), function.inst(guest));
                let merged = Inst::alloca(size, align.max(old.slot().1)).with_flags(function.flags(slot) & old.flags);
                function.set_inst(slot, merged);
                function.move_before(slot, function.first(Block::ENTRY).expect("a block has a terminator"));
                function.before(guest).offset(slot, host.offset)
            }
            Object::Constant(_) => host.address,
            _ => function.before(guest).offset(host.base, host.offset),
        };
        function.replace(guest, address);
    }
}

/// Takes the accesses of one instruction.
#[inline]
fn step(pair: &Pair, state: &mut State, accesses: &[Access]) -> Option<()> {
    let start_of = |object| if object == HOST { pair.host.offset as u64 } else { 0 };
    let is_whole = |access: &Access| {
        let start = start_of(access.object);
        access.kind == Kind::Write && access.start <= start && start + pair.host.size <= access.end
    };
    if accesses.iter().any(|access| access.object != accesses[0].object) {
        // Only a copy between the two may name both, and only if it would copy bytes onto themselves.
        let [from, to] = accesses else { return None };
        let is_in_place = from.start.wrapping_sub(start_of(from.object)) == to.start.wrapping_sub(start_of(to.object));
        let is_inside = |access: &Access| {
            access.start >= start_of(access.object) && access.end <= start_of(access.object) + pair.host.size
        };
        let is_copy =
            (from.kind, to.kind) == (Kind::Read, Kind::Write) && is_in_place && is_inside(from) && is_inside(to);
        (is_copy && !state.is_exposed()).then_some(())?;
        state.read(from.object)?;
        state.fill(to.object, is_whole(to));
        return Some(());
    }
    for access in accesses {
        let object = access.object;
        match access.kind {
            Kind::Start => state.set(object, ALIVE),
            Kind::End => state.set(object, DEAD),
            Kind::Compare => {}
            _ if object == GUEST && (state.is_exposed() || access.kind != Kind::Read && !pair.may_write) => {
                return None;
            }
            Kind::Read => state.read(object)?,
            Kind::Write | Kind::Scatter => state.write(object, is_whole(access)),
            Kind::Update | Kind::Escape => {
                state.read(object)?;
                state.write(object, false);
                state.0 |= if access.kind == Kind::Escape { ESCAPED } else { 0 };
            }
        }
        if state.is_exposed() {
            state.write(HOST, false);
        }
    }
    Some(())
}
