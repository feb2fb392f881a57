//! Finds what each variable holds at the start of each block, in one walk in reverse postorder.
//!
//! A state lists the variables that are known. Three things keep it short: a variable that one edge into a block lacks
//! is dropped, and so are an inlined call's once its code is behind, and a temporary after its last reader.

use std::ops::Range;

use heddle_graph::dominators::DepthFirst;
use heddle_plugin::abi::Span;
use heddle_plugin::variables::{self, Binding, BlockBindings, Piece};
use heddle_plugin::{Block, Inst, LocationId, Opcode, Type, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::joins::{ANY, Node, NodeId, Nodes};
use super::{Anchor, INDIRECT, MOVED, Reader, Subject, Term, TermId, UNKNOWN};
use crate::body::Body;

/// How deep a term is followed.
const MAX_DEPTH: u32 = 8;
/// Marks a temporary among the numbers of pieces.
const TEMPORARY: u32 = 1 << 31;
const UNSEEN: u32 = u32::MAX;

/// As in [`variables::Variables`].
#[derive(Default)]
pub struct Resolved {
    pub pieces: Vec<Piece>,
    pub terms: Vec<variables::Term>,
    pub bindings: Vec<Binding>,
    pub blocks: Vec<BlockBindings>,
    pub fixed: Vec<Binding>,
}

/// A piece or a temporary, and its node.
type Held = (u32, NodeId);

struct Resolver<'b> {
    body: &'b Body,
    order: &'b [u32],
    /// By block, its place in `order`.
    ranks: Vec<u32>,
    nodes: Nodes,
    /// By term.
    translated: Vec<NodeId>,
    pieces: Vec<Piece>,
    /// A variable by its function, its number there and its call; and then a piece of it.
    variable_ids: FxHashMap<[u32; 3], LocationId>,
    piece_ids: FxHashMap<[u32; 3], u32>,
    /// One more than the rank of the last block with a use for each: by the location of an inlined call, by piece and by
    /// temporary.
    call_ends: Vec<u32>,
    piece_ends: Vec<u32>,
    temporary_ends: Vec<u32>,
    /// These hold nodes in place of terms. `starts` is by rank, with one more for the end.
    events: Vec<Binding>,
    starts: Vec<usize>,
    fixed: Vec<Binding>,
}

impl Body {
    pub fn resolve_variables(&self) -> Resolved {
        let mut search = DepthFirst::default();
        let (is_active, expected) = (self.bindings.is_active(), self.bindings.links.len() / 2);
        let mut resolver = Resolver {
            body: self,
            order: if is_active { search.reverse_postorder(self, Block::ENTRY.to_raw()) } else { &[] },
            ranks: Vec::new(),
            nodes: Nodes::new(budget(self)),
            translated: vec![UNSEEN; self.bindings.terms.len()],
            pieces: Vec::new(),
            variable_ids: FxHashMap::with_capacity_and_hasher(expected, FxBuildHasher),
            piece_ids: FxHashMap::with_capacity_and_hasher(expected, FxBuildHasher),
            call_ends: Vec::new(),
            piece_ends: Vec::new(),
            temporary_ends: vec![0; self.bindings.temporaries as usize],
            events: Vec::new(),
            starts: Vec::new(),
            fixed: Vec::new(),
        };
        resolver.gather_homes();
        if is_active {
            resolver.rank();
            if resolver.gather_bindings().is_none() {
                resolver.events.clear();
            }
        }
        resolver.sort_pieces();
        let mut resolved = Resolved::default();
        if !resolver.events.is_empty() {
            resolver.walk(&mut resolved);
        }
        resolver.finish(resolved)
    }
}

/// What keeps time and memory linear in a function with very many variables and blocks.
fn budget(body: &Body) -> usize {
    64 * body.instruction_count() + (1 << 16)
}

fn overlap(first: Piece, second: Piece) -> bool {
    let end = |piece: Piece| if piece.size == 0 { u32::MAX } else { piece.offset.saturating_add(piece.size) };
    first.variable == second.variable && first.offset < end(second) && second.offset < end(first)
}

fn find(state: &[Held], variable: u32) -> Option<NodeId> {
    state.binary_search_by_key(&variable, |held| held.0).ok().map(|at| state[at].1)
}

/// Gathering.
impl Resolver<'_> {
    fn rank(&mut self) {
        let body = self.body;
        self.ranks = vec![UNSEEN; body.blocks().len()];
        self.call_ends = vec![0; body.locations.len()];
        for (rank, &block) in self.order.iter().enumerate().rev() {
            self.ranks[block as usize] = rank as u32;
            for value in body.instructions(Block::from_raw(block)) {
                let mut call = body.locations[body.sources()[value.index()].location.to_raw() as usize].inlined_at;
                while self.call_ends[call.to_raw() as usize] == 0 {
                    self.call_ends[call.to_raw() as usize] = rank as u32 + 1;
                    call = body.locations[call.to_raw() as usize].inlined_at;
                }
            }
        }
        self.call_ends[0] = u32::MAX;
    }

    fn call_end(&self, piece: Piece) -> u32 {
        self.call_ends[self.body.locations[piece.variable.to_raw() as usize].inlined_at.to_raw() as usize]
    }

    fn piece_id(&mut self, piece: Piece) -> u32 {
        let location = self.body.locations[piece.variable.to_raw() as usize];
        let key = [location.scope.to_raw(), location.local & !(INDIRECT | MOVED), location.inlined_at.to_raw()];
        let variable = *self.variable_ids.entry(key).or_insert(piece.variable);
        *self.piece_ids.entry([variable.to_raw(), piece.offset, piece.size]).or_insert_with(|| {
            self.pieces.push(Piece { variable, ..piece });
            self.pieces.len() as u32 - 1
        })
    }

    fn gather_homes(&mut self) {
        let body = self.body;
        let load = |address| Node::Operation(Inst::new(Opcode::Load, Type::PTR), [address, UNKNOWN]);
        for slot in body.instructions(Block::ENTRY).filter(|&value| body.inst(value).opcode == Opcode::Alloca) {
            for home in body.homes(slot) {
                let mut address = self.nodes.add(Node::Value(slot));
                if home.start != 0 {
                    let offset =
                        self.nodes.add(Node::Constant(Inst::new(Opcode::Const, Type::I64).with_imm(home.start.into())));
                    address = self
                        .nodes
                        .add(Node::Operation(Inst::new(Opcode::PtrAdd, Type::PTR).with_imm(1), [address, offset]));
                }
                if body.is_indirect(&home) {
                    address = self.nodes.add(load(address));
                }
                let (piece, term) = (self.piece_id(home.piece), self.nodes.add(load(address)));
                self.fixed.push(Binding { before: Value::NONE, piece, term });
            }
        }
    }

    fn gather_bindings(&mut self) -> Option<()> {
        let (body, mut reader) = (self.body, Reader::new(self.body));
        for (rank, &block) in self.order.iter().enumerate() {
            self.starts.push(self.events.len());
            let block = Block::from_raw(block);
            let first = body.instructions(block).find(|&value| !body.is_phi(value)).unwrap_or(Value::NONE);
            reader.block(block, |anchor, subject, term| {
                let piece = match subject {
                    Subject::Piece(piece) if self.call_end(piece) != 0 => self.piece_id(piece),
                    Subject::Temporary(temporary) => temporary | TEMPORARY,
                    _ => return,
                };
                let before = match anchor {
                    Anchor::After(value) if !body.is_phi(value) => body.places()[value.index()].next,
                    _ => first,
                };
                let term = self.translate(term, MAX_DEPTH);
                self.note_readers(term, rank as u32);
                self.events.push(Binding { before, piece, term });
            })?;
        }
        self.starts.push(self.events.len());
        Some(())
    }

    fn translate(&mut self, term: TermId, depth: u32) -> NodeId {
        if self.translated[term as usize] == UNSEEN {
            let body = self.body;
            let node = match body.bindings.terms[body.bindings.follow(term) as usize] {
                Term::Constant(inst) => Node::Constant(inst),
                Term::Value { value, .. } if body.is_current(value) => Node::Value(value),
                Term::Operation(inst, operands) if depth != 0 => {
                    Node::Operation(inst, operands.map(|operand| self.translate(operand, depth - 1)))
                }
                Term::Temporary(temporary) => Node::Temporary(temporary),
                _ => Node::Unknown,
            };
            self.translated[term as usize] = self.nodes.add(node);
        }
        self.translated[term as usize]
    }

    fn note_readers(&mut self, node: NodeId, rank: u32) {
        match self.nodes[node] {
            Node::Temporary(temporary) => self.temporary_ends[temporary as usize] = rank + 1,
            Node::Operation(_, operands) if self.nodes.is_open(node) => {
                operands.into_iter().for_each(|operand| self.note_readers(operand, rank));
            }
            _ => {}
        }
    }

    /// Numbers the pieces by variable and offset. A home that some binding overlaps becomes a binding at the entry.
    fn sort_pieces(&mut self) {
        let mut sorted: Vec<(Piece, usize)> = self.pieces.iter().copied().zip(0..).collect();
        sorted.sort_unstable_by_key(|&(piece, _)| (piece.variable.to_raw(), piece.offset, piece.size));
        let mut numbers = vec![0; sorted.len()];
        for (number, &(piece, old)) in sorted.iter().enumerate() {
            (numbers[old], self.pieces[number]) = (number as u32, piece);
        }
        let mut is_bound = vec![false; sorted.len()];
        for event in self.events.iter_mut().filter(|event| event.piece & TEMPORARY == 0) {
            event.piece = numbers[event.piece as usize];
            is_bound[event.piece as usize] = true;
        }
        self.fixed.iter_mut().for_each(|home| home.piece = numbers[home.piece as usize]);
        self.fixed.sort_by_key(|home| home.piece);
        self.fixed.dedup_by(|later, earlier| {
            // Nothing says which of two slots the variable is in.
            if later.piece == earlier.piece && later.term != earlier.term {
                earlier.term = UNKNOWN;
            }
            later.piece == earlier.piece
        });
        if self.events.is_empty() {
            return;
        }
        let pieces = &self.pieces;
        let is_overridden = |home: &mut Binding| {
            let own = pieces[home.piece as usize];
            let first = pieces.partition_point(|other| other.variable.to_raw() < own.variable.to_raw());
            let mut siblings = (first..pieces.len()).take_while(|&other| pieces[other].variable == own.variable);
            siblings.any(|other| is_bound[other] && overlap(own, pieces[other]))
        };
        let before = self.body.blocks()[Block::ENTRY.index()].first;
        let moved: Vec<Binding> =
            self.fixed.extract_if(.., is_overridden).map(|home| Binding { before, ..home }).collect();
        self.starts[1..].iter_mut().for_each(|start| *start += moved.len());
        self.events.splice(..0, moved);
        self.piece_ends = self.pieces.iter().map(|&piece| self.call_end(piece)).collect();
    }
}

/// The walk.
impl Resolver<'_> {
    fn end_of(&mut self, variable: u32) -> &mut u32 {
        match variable & TEMPORARY {
            0 => &mut self.piece_ends[variable as usize],
            _ => &mut self.temporary_ends[(variable ^ TEMPORARY) as usize],
        }
    }

    fn walk(&mut self, resolved: &mut Resolved) {
        let (body, mut state) = (self.body, Vec::new());
        // The states at the ends of blocks, and by rank their runs.
        let (mut pool, mut exits) = (Vec::<Held>::new(), Vec::<Range<usize>>::with_capacity(self.order.len()));
        resolved.blocks = vec![BlockBindings::default(); body.blocks().len()];
        for (rank, &block) in self.order.iter().enumerate() {
            let block = Block::from_raw(block);
            state.clear();
            if pool.len() < budget(body) {
                self.enter(block, &pool, &exits, &mut state);
            }
            let (bindings, start) = (&mut resolved.bindings, |bindings: &[Binding]| bindings.len() as u32);
            let entry = start(bindings);
            let pieces = state.iter().take_while(|held| held.0 & TEMPORARY == 0);
            bindings.extend(pieces.map(|&(piece, term)| Binding { before: Value::NONE, piece, term }));
            let changes = start(bindings);
            for event in self.starts[rank]..self.starts[rank + 1] {
                self.apply(self.events[event], &mut state, bindings);
            }
            resolved.blocks[block.index()] = BlockBindings {
                entry: Span { start: entry, len: changes - entry },
                changes: Span { start: changes, len: start(bindings) - changes },
            };
            let kept = if body.successors(block).is_empty() { &[][..] } else { &state };
            exits.push(pool.len()..pool.len() + kept.len());
            pool.extend_from_slice(kept);
        }
        for index in 0..self.nodes.joins.len() {
            let (start, join) = (self.nodes.incoming.len(), &mut self.nodes.joins[index]);
            let sources =
                body.predecessors(join.block).iter().map(|source| exits.get(self.ranks[source.index()] as usize));
            let held = |exit: &Range<usize>| find(&pool[exit.clone()], join.variable).unwrap_or(UNKNOWN);
            self.nodes.incoming.extend(sources.map(|exit| exit.map_or(ANY, held)));
            join.incoming = start..self.nodes.incoming.len();
        }
        self.nodes.decide(body);
    }

    fn enter(&mut self, block: Block, pool: &[Held], exits: &[Range<usize>], state: &mut Vec<Held>) {
        let rank = exits.len() as u32;
        // One more than the rank of the last block that leads back here.
        let (mut loop_end, mut is_first) = (0, true);
        for source in self.body.predecessors(block) {
            let source = self.ranks[source.index()];
            match exits.get(source as usize) {
                None if source == UNSEEN => {}
                None => loop_end = loop_end.max(source + 1),
                Some(exit) if std::mem::take(&mut is_first) => state.extend_from_slice(&pool[exit.clone()]),
                Some(exit) => {
                    let mut others = pool[exit.clone()].iter().peekable();
                    state.retain_mut(|(variable, node)| {
                        while others.next_if(|other| other.0 < *variable).is_some() {}
                        let Some(other) = others.next_if(|other| other.0 == *variable) else { return false };
                        *node = if other.1 == *node { *node } else { ANY };
                        true
                    });
                }
            }
        }
        state.retain_mut(|(variable, node)| {
            let end = self.end_of(*variable);
            if *end <= rank {
                return false;
            }
            *end = loop_end.max(*end);
            if *node == ANY || loop_end != 0 {
                *node = self.nodes.add_join(block, *variable);
            }
            true
        });
    }

    fn apply(&mut self, Binding { before, piece, term }: Binding, state: &mut Vec<Held>, changes: &mut Vec<Binding>) {
        if *self.end_of(piece) == 0 {
            return;
        }
        let node = self.nodes.substitute(term, &|temporary| find(state, temporary | TEMPORARY).unwrap_or(UNKNOWN));
        let mut change =
            |piece, term| changes.extend((before != Value::NONE).then_some(Binding { before, piece, term }));
        let mut at = state.partition_point(|held| held.0 < piece);
        if let Some(&own) = self.pieces.get(piece as usize) {
            let sibling = |held: &Held| self.pieces.get(held.0 as usize).filter(|other| other.variable == own.variable);
            let mut index = at - state[..at].iter().rev().map_while(sibling).count();
            while let Some(&other) = state.get(index).and_then(sibling) {
                if other != own && overlap(own, other) {
                    change(state.remove(index).0, UNKNOWN);
                    at -= usize::from(index < at);
                } else {
                    index += 1;
                }
            }
        }
        match (state.get(at).filter(|held| held.0 == piece), node) {
            (None, UNKNOWN) => return,
            (None, _) => state.insert(at, (piece, node)),
            (Some(_), UNKNOWN) => _ = state.remove(at),
            (Some(_), _) => state[at].1 = node,
        }
        if piece & TEMPORARY == 0 {
            change(piece, node);
        }
    }

    /// Turns the nodes that bindings hold into terms.
    fn finish(mut self, mut resolved: Resolved) -> Resolved {
        let unknown = Inst::new(Opcode::Poison, Type::VOID);
        resolved.terms.push(variables::Term { inst: unknown, value: Value::NONE, operands: [UNKNOWN; 2] });
        (resolved.pieces, resolved.fixed) = (std::mem::take(&mut self.pieces), std::mem::take(&mut self.fixed));
        // Block after block starts with the same nodes.
        let (mut numbers, mut terms) = (Vec::new(), vec![UNSEEN; self.nodes.len()]);
        for binding in resolved.bindings.iter_mut().chain(&mut resolved.fixed) {
            let term = &mut terms[binding.term as usize];
            if *term == UNSEEN {
                let node = self.nodes.settled(binding.term);
                numbers.resize(self.nodes.len(), UNSEEN);
                *term = self.number(node, &mut numbers, &mut resolved.terms);
            }
            binding.term = *term;
        }
        resolved
    }

    fn number(&self, node: NodeId, numbers: &mut [u32], terms: &mut Vec<variables::Term>) -> u32 {
        if numbers[node as usize] == UNSEEN {
            let (inst, value, operands) = match self.nodes[node] {
                Node::Constant(inst) => (inst, Value::NONE, [UNKNOWN; 2]),
                Node::Value(value) => (self.body.inst(value), value, [UNKNOWN; 2]),
                Node::Operation(inst, operands) => {
                    (inst, Value::NONE, operands.map(|it| self.number(it, numbers, terms)))
                }
                _ => return UNKNOWN,
            };
            numbers[node as usize] = terms.len() as u32;
            terms.push(variables::Term { inst, value, operands });
        }
        numbers[node as usize]
    }
}

impl Body {
    /// Whether a value is an instruction in a block, or an argument of the present signature.
    fn is_current(&self, value: Value) -> bool {
        match self.inst(value) {
            Inst { opcode: Opcode::Argument, imm, .. } => self.arguments().get(imm as usize) == Some(&value),
            _ => self.places()[value.index()].block != Block::NONE,
        }
    }
}
