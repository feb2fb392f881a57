//! Liveness of SSA values, one value at a time.
//!
//! From each use outside the defining block, a walk climbs the predecessors until it meets the definition or a block
//! that it has already seen. The cost is the size of the answer: a value that never leaves its block costs nothing,
//! no fixed point is iterated, and irreducible graphs need no special care.
//!
//! Phis belong to the edges. A block's live-in set describes the point just after its phis, so it holds the phi
//! results that are used. A phi operand is live out of its own predecessor, and the phi does not make it live in.

/// Where a value comes into being.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition {
    pub block: u32,
    /// Whether the value exists from the top of the block, as a phi's result does.
    pub on_entry: bool,
}

/// Where in a block a value is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UseSite {
    /// By an instruction other than a phi, the terminator included.
    Inside,
    /// By a phi of a successor, on the edge from this block.
    OnExit,
}

/// What liveness needs to know about a function. Blocks and values are dense numbers.
pub trait Program {
    fn block_count(&self) -> usize;
    fn value_count(&self) -> usize;
    /// The reachable predecessors of `block`. Repeats are harmless.
    fn predecessors(&self, block: u32) -> impl Iterator<Item = u32>;
    /// `None` for what is never live, such as a constant.
    fn definition(&self, value: u32) -> Option<Definition>;
    /// Calls `visit(value, block, site)` for every use in a reachable block.
    fn for_each_use(&self, visit: impl FnMut(u32, u32, UseSite));
}

/// One block of one value's live range. At least one of the flags is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub value: u32,
    pub block: u32,
    pub live_in: bool,
    pub live_out: bool,
}

const END: u32 = u32::MAX;

/// A link in the list of one value's uses.
#[derive(Clone, Copy)]
struct Use {
    block: u32,
    site: UseSite,
    next: u32,
}

/// The values that are live at block boundaries. Keep one and [`compute`](Self::compute) again to reuse its memory.
#[derive(Default)]
pub struct Liveness {
    spans: Vec<Span>,
    /// Indices into `spans`, grouped by block and ordered by value within a group.
    by_block: Vec<u32>,
    block_start: Vec<u32>,
    first_use: Vec<u32>,
    uses: Vec<Use>,
    /// The latest span of each block; it belongs to the current value if it is not older than that value's first.
    latest: Vec<u32>,
    pending: Vec<u32>,
}

impl Liveness {
    pub fn new(program: &impl Program) -> Self {
        let mut liveness = Self::default();
        liveness.compute(program);
        liveness
    }

    /// Replaces the sets by those of `program`.
    pub fn compute(&mut self, program: &impl Program) {
        self.collect_uses(program);
        self.spans.clear();
        refill(&mut self.latest, program.block_count(), END);
        for value in 0..program.value_count() as u32 {
            if self.first_use[value as usize] != END
                && let Some(definition) = program.definition(value)
            {
                self.trace(program, value, definition);
            }
        }
        self.index_by_block(program.block_count());
    }

    /// Every span, ordered by value.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// The positions in [`spans`](Self::spans) of the spans in `block`, ordered by value.
    #[inline]
    pub fn span_indices(&self, block: u32) -> &[u32] {
        &self.by_block[self.block_start[block as usize] as usize..self.block_start[block as usize + 1] as usize]
    }

    /// The values live just after the phis of `block`, in increasing order.
    pub fn live_in(&self, block: u32) -> impl Iterator<Item = u32> {
        self.spans_in(block).filter(|span| span.live_in).map(|span| span.value)
    }

    /// The values live just after the terminator of `block`, in increasing order.
    pub fn live_out(&self, block: u32) -> impl Iterator<Item = u32> {
        self.spans_in(block).filter(|span| span.live_out).map(|span| span.value)
    }

    pub fn is_live_in(&self, value: u32, block: u32) -> bool {
        self.find(value, block).is_some_and(|span| span.live_in)
    }

    pub fn is_live_out(&self, value: u32, block: u32) -> bool {
        self.find(value, block).is_some_and(|span| span.live_out)
    }

    fn spans_in(&self, block: u32) -> impl Iterator<Item = Span> {
        self.span_indices(block).iter().map(|&index| self.spans[index as usize])
    }

    fn find(&self, value: u32, block: u32) -> Option<Span> {
        let indices = self.span_indices(block);
        let found = indices.binary_search_by_key(&value, |&index| self.spans[index as usize].value).ok()?;
        Some(self.spans[indices[found] as usize])
    }

    /// Lists, for each value, the uses that make it live at some block boundary.
    fn collect_uses(&mut self, program: &impl Program) {
        refill(&mut self.first_use, program.value_count(), END);
        self.uses.clear();
        program.for_each_use(|value, block, site| {
            let Some(definition) = program.definition(value) else { return };
            if site == UseSite::Inside && definition.block == block && !definition.on_entry {
                return;
            }
            let next = std::mem::replace(&mut self.first_use[value as usize], self.uses.len() as u32);
            self.uses.push(Use { block, site, next });
        });
    }

    fn trace(&mut self, program: &impl Program, value: u32, definition: Definition) {
        let first_span = self.spans.len() as u32;
        let mut link = self.first_use[value as usize];
        while link != END {
            let Use { block, site, next } = self.uses[link as usize];
            link = next;
            self.reach(value, definition, first_span, block, site == UseSite::OnExit);
            while let Some(block) = self.pending.pop() {
                for predecessor in program.predecessors(block) {
                    self.reach(value, definition, first_span, predecessor, true);
                }
            }
        }
    }

    /// Notes that `value` is needed in `block`, and queues the block if the need is new and reaches further up.
    #[inline]
    fn reach(&mut self, value: u32, definition: Definition, first_span: u32, block: u32, live_out: bool) {
        let latest = &mut self.latest[block as usize];
        if *latest != END && *latest >= first_span {
            self.spans[*latest as usize].live_out |= live_out;
            return;
        }
        *latest = self.spans.len() as u32;
        let passes_through = block != definition.block;
        self.spans.push(Span { value, block, live_in: passes_through || definition.on_entry, live_out });
        if passes_through {
            self.pending.push(block);
        }
    }

    /// A counting sort, which keeps the order by value.
    fn index_by_block(&mut self, block_count: usize) {
        refill(&mut self.block_start, block_count + 2, 0);
        for span in &self.spans {
            self.block_start[span.block as usize + 2] += 1;
        }
        for block in 2..block_count + 2 {
            self.block_start[block] += self.block_start[block - 1];
        }
        refill(&mut self.by_block, self.spans.len(), 0);
        for (index, span) in self.spans.iter().enumerate() {
            let cursor = &mut self.block_start[span.block as usize + 1];
            self.by_block[*cursor as usize] = index as u32;
            *cursor += 1;
        }
    }
}

fn refill(table: &mut Vec<u32>, len: usize, value: u32) {
    table.clear();
    table.resize(len, value);
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    struct Sample {
        predecessors: Vec<Vec<u32>>,
        definitions: Vec<Definition>,
        uses: Vec<(u32, u32, UseSite)>,
    }

    impl Program for Sample {
        fn block_count(&self) -> usize {
            self.predecessors.len()
        }
        fn value_count(&self) -> usize {
            self.definitions.len()
        }
        fn predecessors(&self, block: u32) -> impl Iterator<Item = u32> {
            self.predecessors[block as usize].iter().copied()
        }
        fn definition(&self, value: u32) -> Option<Definition> {
            Some(self.definitions[value as usize])
        }
        fn for_each_use(&self, mut visit: impl FnMut(u32, u32, UseSite)) {
            self.uses.iter().for_each(|&(value, block, site)| visit(value, block, site));
        }
    }

    fn random_sample(rng: &mut fastrand::Rng) -> Sample {
        let (blocks, values) = (rng.u32(1..14), rng.u32(1..10));
        let site = |on_exit| if on_exit { UseSite::OnExit } else { UseSite::Inside };
        Sample {
            predecessors: (0..blocks).map(|_| (0..rng.u32(0..4)).map(|_| rng.u32(0..blocks)).collect()).collect(),
            definitions: (0..values).map(|_| Definition { block: rng.u32(0..blocks), on_entry: rng.bool() }).collect(),
            uses: (0..rng.u32(0..20)).map(|_| (rng.u32(0..values), rng.u32(0..blocks), site(rng.bool()))).collect(),
        }
    }

    /// The textbook equations, iterated until nothing changes.
    fn fixed_point(sample: &Sample) -> [Vec<BTreeSet<u32>>; 2] {
        let mut live_in = vec![BTreeSet::new(); sample.block_count()];
        let mut live_out = live_in.clone();
        loop {
            let before = (live_in.clone(), live_out.clone());
            for block in 0..sample.block_count() {
                let used = |site| sample.uses.iter().filter(move |u| (u.1, u.2) == (block as u32, site)).map(|u| u.0);
                let defined = |value: u32, on_entry| {
                    sample.definitions[value as usize] == Definition { block: block as u32, on_entry }
                };
                live_out[block].extend(used(UseSite::OnExit));
                let needed = live_out[block].iter().copied().chain(used(UseSite::Inside));
                live_in[block] = needed.filter(|&value| !defined(value, false)).collect();
                for &predecessor in &sample.predecessors[block] {
                    live_out[predecessor as usize].extend(live_in[block].iter().filter(|&&v| !defined(v, true)));
                }
            }
            if before == (live_in.clone(), live_out.clone()) {
                return [live_in, live_out];
            }
        }
    }

    #[test]
    fn agrees_with_the_data_flow_equations_on_random_graphs() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut liveness = Liveness::default();
        for _ in 0..500 {
            let sample = random_sample(&mut rng);
            liveness.compute(&sample);
            let [live_in, live_out] = fixed_point(&sample);
            for (block, (live_in, live_out)) in (0..).zip(live_in.iter().zip(&live_out)) {
                assert!(liveness.live_in(block).eq(live_in.iter().copied()));
                assert!(liveness.live_out(block).eq(live_out.iter().copied()));
                for value in 0..sample.value_count() as u32 {
                    assert_eq!(liveness.is_live_in(value, block), live_in.contains(&value));
                    assert_eq!(liveness.is_live_out(value, block), live_out.contains(&value));
                }
            }
        }
    }
}
