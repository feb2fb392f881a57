//! What a shuffle is to do.

use smallvec::SmallVec;

/// A register in a plan.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Node {
    Zero,
    Source(u16),
    /// The result of a step.
    Step(u16),
}

/// A register and one of its lanes; `None` if any bits will do.
pub type Pick = Option<(Node, u8)>;

/// Where each lane of a register of 16 or 32 bytes comes from. A zero counts as staying where it is.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Picks {
    /// The size of a lane.
    pub bytes: u8,
    pub lanes: SmallVec<[Pick; 16]>,
}

/// The distinct items, in order.
pub fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> SmallVec<[T; 4]> {
    items.fold(SmallVec::new(), |mut found, item| {
        if !found.contains(&item) {
            found.push(item);
        }
        found
    })
}

impl Picks {
    pub fn new(bytes: u8, lanes: impl IntoIterator<Item = Pick>) -> Self {
        let settle =
            |(pick, index): (Pick, u8)| pick.map(|(node, at)| (node, if node == Node::Zero { index } else { at }));
        Self { bytes, lanes: lanes.into_iter().zip(0..).map(settle).collect() }
    }

    /// Another shuffle of as many lanes.
    pub fn by_index(&self, pick: impl Fn(u8) -> Pick) -> Self {
        Self::new(self.bytes, (0..self.count()).map(pick))
    }

    pub fn map(&self, change: impl Fn(Node, u8) -> Pick) -> Self {
        Self::new(self.bytes, self.lanes.iter().map(|pick| pick.and_then(|(node, at)| change(node, at))))
    }

    pub fn get(&self, index: u8) -> Pick {
        self.lanes.get(usize::from(index)).copied().flatten()
    }

    /// The index, the register and its lane, for each lane that is defined.
    pub fn defined(&self) -> impl Iterator<Item = (u8, Node, u8)> + '_ {
        self.lanes.iter().zip(0..).filter_map(|(pick, index)| pick.map(|(node, at)| (index, node, at)))
    }

    pub fn count(&self) -> u8 {
        self.lanes.len() as u8
    }

    /// How many lanes 128 bits hold.
    pub fn per_half(&self) -> u8 {
        16 / self.bytes
    }

    pub fn is_wide(&self) -> bool {
        self.count() > self.per_half()
    }

    pub fn sources(&self) -> SmallVec<[Node; 4]> {
        distinct(self.defined().map(|(_, node, _)| node))
    }

    /// The halves of registers that it draws on.
    pub fn source_halves(&self) -> SmallVec<[(Node, u8); 4]> {
        distinct(self.defined().map(|(_, node, at)| (node, at / self.per_half())))
    }

    pub fn is_in_place(&self) -> bool {
        self.defined().all(|(index, _, at)| at == index)
    }

    pub fn stays_in_halves(&self) -> bool {
        self.defined().all(|(index, _, at)| at / self.per_half() == index / self.per_half())
    }

    /// The register that already is the result.
    pub fn unchanged(&self) -> Option<Node> {
        match self.sources()[..] {
            [] => Some(Node::Zero),
            [only] => self.is_in_place().then_some(only),
            _ => None,
        }
    }

    /// The shuffle of one half of the result.
    pub fn half(&self, index: u8) -> Self {
        Self::new(self.bytes, (0..self.per_half()).map(|at| self.get(index * self.per_half() + at)))
    }

    /// With lanes numbered within their halves.
    pub fn local(&self) -> Self {
        self.map(|node, at| Some((node, at % self.per_half())))
    }

    /// The one shuffle that both halves do, if there is one.
    pub fn repeated(&self) -> Option<Self> {
        let [low, high] = [0, 1].map(|index| self.half(index).local());
        let agree = low.lanes.iter().zip(&high.lanes).all(|(low, high)| low.zip(*high).is_none_or(|(a, b)| a == b));
        agree.then(|| low.by_index(|index| low.get(index).or(high.get(index))))
    }

    /// The same shuffle of lanes twice as wide. `halves` says which half of a wide lane each of a pair must be.
    pub fn paired(&self, halves: [u8; 2]) -> Option<Self> {
        let lanes = self.lanes.chunks(2).map(|pair| {
            let wide = distinct(pair.iter().flatten().map(|&(node, at)| (node, at / 2)));
            let fits = pair.iter().zip(halves).all(|(pick, half)| pick.is_none_or(|(_, at)| at % 2 == half));
            (fits && wide.len() < 2).then(|| wide.first().copied())
        });
        Some(Self { bytes: 2 * self.bytes, lanes: lanes.collect::<Option<_>>()? })
    }

    /// The same shuffle of the widest lanes that move together, up to 64 bits.
    pub fn widest(&self) -> Self {
        let wider = (self.bytes < 8).then(|| self.paired([0, 1])).flatten();
        wider.map_or_else(|| self.clone(), |wider| wider.widest())
    }

    /// The same shuffle of lanes of so many bytes, which are no more than now.
    pub fn split(&self, bytes: u8) -> Self {
        let each = self.bytes / bytes;
        let piece = |index: u8| self.get(index / each).map(|(node, at)| (node, at * each + index % each));
        Self::new(bytes, (0..self.count() * each).map(piece))
    }

    /// The operands with which an instruction does this shuffle. For each lane of its result, `shape` gives the
    /// operand and the lane that it takes.
    pub fn operands_for(&self, shape: impl Fn(u8) -> (u8, u8)) -> Option<[Node; 2]> {
        let mut operands = [None; 2];
        for (index, node, at) in self.defined() {
            let (side, wanted) = shape(index);
            if at != wanted && node != Node::Zero || *operands[usize::from(side)].get_or_insert(node) != node {
                return None;
            }
        }
        Some([operands[0].or(operands[1])?, operands[1].or(operands[0])?])
    }
}
