//! What the source's variables hold, kept beside the IR.
//!
//! A *binding* says that from some point on a part of a variable holds a [`Term`]. Bindings hang in lists, after an
//! instruction or at the start of a block, and stay at their point when the instruction leaves it. All that mention one
//! value share its term, so replacing or removing the value rewrites one record. Terms hold their own constants: to
//! intern one would renumber the values, and `-g` must change no code.
//!
//! A copied block makes two definitions of one value, and no phi joins them for a debugger's sake. So the value's term
//! becomes a *temporary*, an unnamed variable that each copy binds. [`resolve`] then finds what reaches each point.
//!
//! A variable that lies in a stack slot needs no binding. The slot's location names it, or else the slot has a [`Home`].

mod edits;
mod joins;
mod resolve;
mod slots;

use heddle_plugin::variables::{Piece, is_word};
use heddle_plugin::{Block, Inst, Opcode, Type, Value};
pub use resolve::Resolved;
pub use slots::Home;

use super::Body;

/// Set in a location's `local` when a stack slot holds the address of the variable, and not the variable.
pub const INDIRECT: u32 = 1 << 31;
/// Set there once an instruction has been moved. It no longer marks where its line is run, so no breakpoint goes on it.
pub const MOVED: u32 = 1 << 30;

pub type TermId = u32;

/// The term of a variable that is optimised out.
pub const UNKNOWN: TermId = heddle_plugin::variables::Term::UNKNOWN;

#[derive(Clone, Copy)]
pub(crate) enum Term {
    Unknown,
    Constant(Inst),
    /// It is private if only the binding of a temporary, just after the definition, mentions it.
    Value {
        value: Value,
        is_private: bool,
    },
    Operation(Inst, [TermId; 2]),
    Temporary(u32),
    /// Its value has been replaced by one that had a term already.
    Same(TermId),
}

/// What a binding binds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subject {
    Piece(Piece),
    Temporary(u32),
    /// All that a block used to bind on the way here, if it has been removed and control was led around it.
    Removed(Block),
}

#[derive(Clone, Copy)]
struct Link {
    subject: Subject,
    term: TermId,
    next: u32,
}

/// Indices of links; 0 is none.
#[derive(Clone, Copy, Default)]
struct List {
    first: u32,
    last: u32,
}

/// A point at which bindings hang.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Anchor {
    Start(Block),
    After(Value),
}

#[derive(Clone, Copy, Default)]
struct ValueRow {
    after: List,
    term: TermId,
    /// For a slot, one more than the index of its latest home.
    home: u32,
    /// Its latest copy or, with `true`, what stands in for one.
    copy: Option<(Value, bool)>,
}

#[derive(Clone, Copy, Default)]
struct BlockRow {
    start: List,
    original: Option<Block>,
    /// Whether an edge into it has been led around it, as against found never to be taken.
    is_skipped: bool,
}

/// The rows are added as they are needed, so a function without variables has none.
#[derive(Default)]
pub(crate) struct Bindings {
    pub terms: Vec<Term>,
    links: Vec<Link>,
    /// Each with the index of the slot's previous one.
    homes: Vec<(Home, u32)>,
    values: Vec<ValueRow>,
    blocks: Vec<BlockRow>,
    pub temporaries: u32,
}

impl Bindings {
    /// Whether edits have anything to keep up.
    #[inline]
    pub fn is_active(&self) -> bool {
        !self.terms.is_empty()
    }

    #[inline]
    pub fn clear(&mut self) {
        if self.is_active() {
            self.terms.clear();
            self.links.clear();
            self.homes.clear();
            self.values.clear();
            self.blocks.clear();
            self.temporaries = 0;
        }
    }

    pub fn activate(&mut self) {
        if !self.is_active() {
            self.terms.push(Term::Unknown);
            self.links.push(Link { subject: Subject::Temporary(0), term: UNKNOWN, next: 0 });
        }
    }

    pub fn add_term(&mut self, term: Term) -> TermId {
        self.activate();
        self.terms.push(term);
        self.terms.len() as TermId - 1
    }

    /// The term that one has become.
    pub fn follow(&self, mut id: TermId) -> TermId {
        while let Term::Same(other) = self.terms[id as usize] {
            id = other;
        }
        id
    }

    #[inline]
    fn value(&self, value: Value) -> ValueRow {
        self.values.get(value.index()).copied().unwrap_or_default()
    }

    #[inline]
    fn value_mut(&mut self, value: Value) -> &mut ValueRow {
        if value.index() >= self.values.len() {
            self.values.resize(value.index() + 64, ValueRow::default());
        }
        &mut self.values[value.index()]
    }

    fn block(&self, block: Block) -> BlockRow {
        self.blocks.get(block.index()).copied().unwrap_or_default()
    }

    fn block_mut(&mut self, block: Block) -> &mut BlockRow {
        if block.index() >= self.blocks.len() {
            self.blocks.resize(block.index() + 16, BlockRow::default());
        }
        &mut self.blocks[block.index()]
    }

    #[inline]
    fn list(&self, anchor: Anchor) -> List {
        match anchor {
            Anchor::Start(block) => self.block(block).start,
            Anchor::After(value) => self.value(value).after,
        }
    }

    fn list_mut(&mut self, anchor: Anchor) -> &mut List {
        match anchor {
            Anchor::Start(block) => &mut self.block_mut(block).start,
            Anchor::After(value) => &mut self.value_mut(value).after,
        }
    }

    fn links(&self, anchor: Anchor) -> impl Iterator<Item = &Link> {
        let link = |index: u32| (index != 0).then(|| &self.links[index as usize]);
        std::iter::successors(link(self.list(anchor).first), move |previous| link(previous.next))
    }

    fn single(&mut self, subject: Subject, term: TermId) -> List {
        self.activate();
        self.links.push(Link { subject, term, next: 0 });
        let index = self.links.len() as u32 - 1;
        List { first: index, last: index }
    }

    fn concatenate(&mut self, front: List, back: List) -> List {
        if front.first == 0 || back.first == 0 {
            return if front.first == 0 { back } else { front };
        }
        self.links[front.last as usize].next = back.first;
        List { first: front.first, last: back.last }
    }

    pub fn push_back(&mut self, anchor: Anchor, subject: Subject, term: TermId) {
        let new = self.single(subject, term);
        *self.list_mut(anchor) = self.concatenate(self.list(anchor), new);
    }

    fn push_front(&mut self, anchor: Anchor, subject: Subject, term: TermId) {
        let new = self.single(subject, term);
        *self.list_mut(anchor) = self.concatenate(new, self.list(anchor));
    }

    /// Moves the bindings at one point to the end of those at another.
    #[inline]
    fn transfer(&mut self, from: Anchor, to: Anchor) {
        if self.list(from).first != 0 {
            let moved = std::mem::take(self.list_mut(from));
            *self.list_mut(to) = self.concatenate(self.list(to), moved);
        }
    }
}

/// Reads bindings, with what removed blocks have left spelled out.
pub(crate) struct Reader<'b> {
    body: &'b Body,
    /// By block, the latest search that has come to it.
    searched: Vec<u32>,
    searches: u32,
    found: Vec<Block>,
    /// Many exits from one large region could take quadratic time.
    fuel: usize,
}

impl<'b> Reader<'b> {
    pub fn new(body: &'b Body) -> Self {
        Self { body, searched: Vec::new(), searches: 0, found: Vec::new(), fuel: 32 * body.bindings.links.len() + 4096 }
    }

    /// Visits a block's bindings in order. `None` if that takes too long, and then none of the function's can be trusted.
    pub fn block(&mut self, block: Block, mut visit: impl FnMut(Anchor, Subject, TermId)) -> Option<()> {
        let body = self.body;
        for anchor in body.anchors(block) {
            for link in body.bindings.links(anchor) {
                let Subject::Removed(removed) = link.subject else {
                    visit(anchor, link.subject, link.term);
                    continue;
                };
                self.find_skipped(removed)?;
                let links = self.found.iter().flat_map(|&block| body.bindings.links(Anchor::Start(block)));
                for link in links.filter(|link| !matches!(link.subject, Subject::Removed(_))) {
                    visit(anchor, link.subject, UNKNOWN);
                }
            }
        }
        Some(())
    }

    /// Finds the removed blocks that led to one, unless control never went there at all.
    fn find_skipped(&mut self, last: Block) -> Option<()> {
        let Self { body, searched, searches, found, fuel } = self;
        searched.resize(body.blocks().len(), 0);
        *searches += 1;
        found.clear();
        let mut add = |found: &mut Vec<Block>, block: Block| {
            let is_new = std::mem::replace(&mut searched[block.index()], *searches) != *searches;
            found.extend((is_new && body.blocks()[block.index()].removed != 0).then_some(block));
        };
        add(found, last);
        let mut visited = 0;
        while let Some(&block) = found.get(visited) {
            visited += 1;
            for link in body.bindings.links(Anchor::Start(block)) {
                *fuel = fuel.checked_sub(1)?;
                if let Subject::Removed(earlier) = link.subject {
                    add(found, earlier);
                }
            }
        }
        if !found.iter().any(|&block| body.bindings.block(block).is_skipped) {
            found.clear();
        }
        Some(())
    }
}

/// Making terms and bindings.
impl Body {
    /// The term of an argument, an instruction or a constant.
    pub fn term(&mut self, value: Value) -> TermId {
        let inst = self.inst(value);
        if inst.opcode == Opcode::Const {
            return self.constant_term(inst.ty, inst.imm);
        } else if inst.opcode.is_constant() || inst.opcode == Opcode::Removed || inst.ty.is_aggregate() {
            return UNKNOWN;
        }
        let shared = Term::Value { value, is_private: false };
        match self.bindings.value(value).term {
            UNKNOWN => self.bindings.value_mut(value).term = self.bindings.add_term(shared),
            known => self.bindings.terms[known as usize] = shared,
        }
        self.bindings.value(value).term
    }

    pub fn constant_term(&mut self, ty: Type, bits: u64) -> TermId {
        if !is_word(ty) {
            return UNKNOWN;
        }
        self.bindings.add_term(Term::Constant(Inst::new(Opcode::Const, ty).with_imm(bits & ty.mask())))
    }

    /// An operation that is [computed from](heddle_plugin::variables::computed_from) these terms, or a `Load`.
    pub fn operation_term(&mut self, inst: Inst, operands: &[TermId]) -> TermId {
        if operands.contains(&UNKNOWN) {
            return UNKNOWN;
        }
        let operands = [operands[0], operands.get(1).copied().unwrap_or(UNKNOWN)];
        self.bindings.add_term(Term::Operation(Inst::new(inst.opcode, inst.ty).with_imm(inst.imm), operands))
    }

    /// What memory holds at an address.
    pub fn memory_term(&mut self, address: TermId) -> TermId {
        self.operation_term(Inst::new(Opcode::Load, Type::PTR), &[address])
    }

    /// Binds a piece after all that a block holds so far.
    pub fn bind_at_end(&mut self, block: Block, piece: Piece, term: TermId) {
        self.bindings.push_back(self.anchor_at_end(block), Subject::Piece(piece), term);
    }

    fn anchor_at_end(&self, block: Block) -> Anchor {
        self.blocks()[block.index()].last.some().map_or(Anchor::Start(block), Anchor::After)
    }

    #[inline]
    fn anchor_before(&self, instruction: Value) -> Anchor {
        let place = self.places()[instruction.index()];
        place.previous.some().map_or(Anchor::Start(place.block), Anchor::After)
    }

    fn instructions(&self, block: Block) -> impl Iterator<Item = Value> {
        std::iter::successors(self.blocks()[block.index()].first.some(), |at| self.places()[at.index()].next.some())
    }

    fn anchors(&self, block: Block) -> impl Iterator<Item = Anchor> {
        [Anchor::Start(block)].into_iter().chain(self.instructions(block).map(Anchor::After))
    }
}
