//! Moving lanes: building vectors, reading and writing one lane, and shuffles.

use heddle_plugin::expression::Expression;
use heddle_plugin::{Access, Inst, IntPredicate, Opcode as O, Type};

use crate::emit::Legalizer;
use crate::term::Term;
use crate::types::TypeAction;

/// Where a lane of a shuffled register comes from: a register and a lane of it. `None` leaves it undefined.
pub type Pick<'l> = Option<(Term<'l>, u32)>;

impl Term<'_> {
    /// A vector with this scalar in every lane; a vector itself.
    pub fn spread(self, lanes: u32) -> Self {
        if self.ty.is_vector() {
            return self;
        }
        let (legalizer, ty) = (self.legalizer, self.ty.vector(lanes));
        if self.constant().is_some() {
            return legalizer.vector(ty, (0..lanes).map(|_| self));
        }
        let empty = legalizer.poison(ty);
        legalizer.shuffle(empty.with_lane(0, self), empty, legalizer.collect((0..lanes).map(|_| Some(0))))
    }

    /// A lane as a vector register holds it.
    fn as_held(self) -> Self {
        if self.ty.is_ptr() { self.to_int() } else { self }
    }
}

impl<'l> Legalizer<'l> {
    /// The vector with these lanes.
    pub fn vector(&'l self, ty: Type, lanes: impl IntoIterator<Item = Term<'l>>) -> Term<'l> {
        let lanes = self.collect(lanes);
        match self.types().chunk_type(ty) {
            Some(chunk) => self.whole(ty, lanes.chunks(chunk.lanes() as usize).map(|lanes| self.chunk(chunk, lanes))),
            None if self.types().action(ty) == TypeAction::Mask => {
                let held = self.types().standard_mask(ty);
                self.whole(ty, [self.vector(held, lanes.iter().map(|lane| lane.signed(held)).collect::<Vec<_>>())])
            }
            None => self.whole(ty, lanes.iter().copied()),
        }
    }

    /// Starts from the constant lanes, and inserts the others.
    pub fn chunk(&'l self, ty: Type, lanes: &[Term<'l>]) -> Term<'l> {
        let lanes = self.collect(lanes.iter().map(|lane| lane.as_held()));
        let is_constant = |lane: &&Term<'l>| lane.opcode() == Some(O::Const);
        // Undefined lanes and padding repeat a constant, so that a uniform vector stays one.
        let start = lanes.iter().find(is_constant).map_or(self.poison(ty), |filler| {
            let members = (0..ty.lanes() as usize).map(|index| lanes.get(index).filter(is_constant).unwrap_or(filler));
            let members = self.collect(members.map(|member| member.value));
            self.make(|function| function.composite(ty, members))
        });
        let varying = lanes.iter().zip(0..).filter(|(lane, _)| !is_constant(lane) && !lane.is_undefined());
        varying.fold(start, |vector, (&lane, index)| vector.with_lane(index, lane))
    }

    pub fn extract_lane(&'l self, vector: Term<'l>, index: Term<'l>) -> Term<'l> {
        let (ty, lane) = (vector.ty, vector.ty.lane());
        match (index.constant(), self.types().chunk_type(ty)) {
            (Some(index), _) if index >= ty.lanes().into() => self.poison(lane),
            _ if self.types().action(ty) == TypeAction::Mask => {
                self.extract_lane(vector.parts()[0], index).unsigned(lane)
            }
            (Some(index), _) if self.types().is_register(ty) && self.types().is_wide(ty) => {
                let (index, each) = (index as u32, ty.lanes() / 2);
                vector.half(index / each).lane(index % each)
            }
            (Some(index), Some(chunk)) => {
                let index = index as u32;
                vector.parts()[(index / chunk.lanes()) as usize].lane(index % chunk.lanes()).reinterpret(lane)
            }
            (Some(index), None) => vector.parts()[index as usize],
            (None, Some(_)) => self.spill(vector, index).1.load(lane, Access::aligned(lane.align())),
            (None, None) => {
                let lanes = vector.parts().iter().zip(0..);
                lanes
                    .fold(vector.parts()[0], |chosen, (&lane, position)| is_index(index, position).select(lane, chosen))
            }
        }
    }

    pub fn insert_lane(&'l self, vector: Term<'l>, lane: Term<'l>, index: Term<'l>) -> Term<'l> {
        let (ty, parts) = (vector.ty, vector.parts());
        let positions = parts.iter().copied().zip(0..);
        match (index.constant(), self.types().chunk_type(ty)) {
            (Some(index), _) if index >= ty.lanes().into() => self.poison(ty),
            _ if self.types().action(ty) == TypeAction::Mask => {
                self.whole(ty, [self.insert_lane(parts[0], lane.signed(parts[0].ty), index)])
            }
            (Some(index), _) if self.types().is_register(ty) && self.types().is_wide(ty) => {
                let (index, each, mut halves) = (index as u32, ty.lanes() / 2, [vector.half(0), vector.half(1)]);
                halves[(index / each) as usize] = halves[(index / each) as usize].with_lane(index % each, lane);
                halves[0].join(halves[1])
            }
            (Some(index), Some(chunk)) => {
                let (holder, within) = (index as u32 / chunk.lanes(), index as u32 % chunk.lanes());
                let update = |(part, at): (Term<'l>, _)| {
                    if at == holder { part.with_lane(within, lane.as_held()) } else { part }
                };
                self.whole(ty, positions.map(update))
            }
            (None, Some(_)) => {
                let (memory, address) = self.spill(vector, index);
                address.store(lane, Access::aligned(lane.ty.align()));
                memory.load(ty, Access::aligned(lane.ty.align()))
            }
            (_, None) => self.whole(ty, positions.map(|(old, position)| is_index(index, position).select(lane, old))),
        }
    }

    /// Stores a vector, and gives its address and that of a lane. An index out of range must not lead elsewhere.
    fn spill(&'l self, vector: Term<'l>, index: Term<'l>) -> (Term<'l>, Term<'l>) {
        let (memory, lane) = (self.temporary(vector.ty), vector.ty.lane());
        memory.store(vector, Access::aligned(lane.align()));
        // The size of a vector is a power of two, so its padding takes the indices that the mask lets through.
        let index = index.unsigned(Type::I64) & (vector.ty.lanes().next_power_of_two() - 1);
        (memory, self.emit(Inst::new(O::PtrAdd, Type::PTR).with_imm(lane.size()), &[memory, index]))
    }

    /// The vector of the lanes that `picks` numbers, counting through `first` and then `second`.
    pub fn shuffle(&'l self, first: Term<'l>, second: Term<'l>, picks: &[Option<u32>]) -> Term<'l> {
        let (count, ty) = (first.ty.lanes(), first.ty.lane().vector(picks.len() as u32));
        let sides = picks.iter().map(|pick| pick.map(|pick| (usize::from(pick >= count), pick % count)));
        if first.action() == TypeAction::Mask && self.types().action(ty) == TypeAction::Mask {
            let width = first.mask_width(second);
            return self.whole(ty, [self.shuffle(first.mask(width), second.mask(width), picks)]);
        }
        let (Some(chunk), Some(_)) = (self.types().chunk_type(first.ty), self.types().chunk_type(ty)) else {
            let lane = |side: Option<_>| {
                side.map_or(self.poison(ty.lane()), |(side, at): (usize, _)| [first, second][side].lane(at))
            };
            return self.vector(ty, sides.map(lane));
        };
        let (parts, each) = ([first.parts(), second.parts()], chunk.lanes());
        let picks = sides.map(|side| side.map(|(side, at)| (parts[side][(at / each) as usize], at % each)));
        self.pick_all(ty, self.collect(picks))
    }

    /// A vector of any length, of lanes from any registers.
    pub fn pick_all(&'l self, ty: Type, picks: &[Pick<'l>]) -> Term<'l> {
        let chunk = self.types().chunk_type(ty).expect("it is held in registers");
        self.whole(ty, picks.chunks(chunk.lanes() as usize).map(|picks| self.pick(chunk, picks.iter().copied())))
    }

    /// One register of lanes from any others.
    pub fn pick(&'l self, ty: Type, picks: impl Iterator<Item = Pick<'l>>) -> Term<'l> {
        let picks = self.collect(picks.chain(std::iter::repeat(None)).take(ty.lanes() as usize));
        let picks = self.collect(picks.iter().map(|pick| self.trace_pick(ty, (*pick)?, picks)));
        let by_lanes = || {
            let lane = |pick: &Pick<'l>| pick.map_or(self.poison(ty.lane()), |(source, at)| source.lane(at));
            self.vector(ty, picks.iter().map(lane))
        };
        if picks.iter().flatten().all(|(source, _)| source.opcode().is_some_and(O::is_constant)) {
            return by_lanes();
        }
        self.target.shuffle(ty, picks).or_else(|| self.merge_sources(ty, picks)).unwrap_or_else(by_lanes)
    }

    /// Takes a lane from where it was before two registers were joined, unless a wide result needs both of them.
    fn trace_pick(&'l self, ty: Type, (source, at): (Term<'l>, u32), all: &[Pick<'l>]) -> Pick<'l> {
        let each = source.ty.lanes() / 2;
        let is_alone = || all.iter().flatten().all(|other| !other.0.is(source) || other.1 / each == at / each);
        let (source, at) = match source.joined() {
            Some(halves) if !self.types().is_wide(ty) || is_alone() => (halves[(at / each) as usize], at % each),
            _ => (source, at),
        };
        (!source.is_undefined()).then_some((source, at))
    }

    /// Shuffles in one source after another, if the target takes every step.
    fn merge_sources(&'l self, ty: Type, picks: &[Pick<'l>]) -> Option<Term<'l>> {
        if picks.iter().flatten().any(|(source, _)| source.ty != ty) {
            return None;
        }
        let mut picks = self.function().collect(picks.iter().copied());
        let Some(&(mut merged, _)) = picks.iter().flatten().next() else { return Some(self.poison(ty)) };
        loop {
            let other = picks.iter().flatten().map(|pick| pick.0).find(|source| !source.is(merged));
            if other.is_none() && picks.iter().zip(0..).all(|(pick, at)| pick.is_none_or(|pick| pick.1 == at)) {
                return Some(merged);
            }
            let second = other.unwrap_or_else(|| self.poison(ty));
            let numbers = self.collect(picks.iter().map(|pick| match *pick {
                Some((source, at)) if source.is(merged) => self.int(Type::I32, at.into()).value,
                Some((source, at)) if source.is(second) => self.int(Type::I32, (ty.lanes() + at).into()).value,
                _ => self.poison(Type::I32).value,
            }));
            let numbers = self.make(|function| function.composite(ty.with_lane(Type::I32), numbers));
            let (inst, operands) = (Inst::new(O::Shuffle, ty), [merged, second, numbers]);
            let next = self.selects(inst, &operands).then(|| self.insert(inst, &operands))?;
            for (pick, at) in picks.iter_mut().zip(0..) {
                if pick.is_some_and(|(source, _)| source.is(merged) || source.is(second)) {
                    *pick = Some((next, at));
                }
            }
            merged = next;
        }
    }
}

fn is_index(index: Term<'_>, position: u32) -> Term<'_> {
    index.unsigned(Type::I32).icmp(IntPredicate::Eq, position)
}
