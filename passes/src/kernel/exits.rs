//! Gives each loop one way in, one way round and one way out, and the function one return.
//!
//! Afterwards every terminator is a jump, a two-way branch or that return. A loop has a preheader, and its only latch
//! is the only block that leaves it, for a block that nothing else leads to. Seen from outside, a loop is then just a
//! stretch of blocks, and [`structurize`](super::structurize) need not know of cycles.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::{Block, BlockMap, Error, Function, Inst, IntPredicate, List, Opcode, Pass, Result, Type, Value};

use super::{require_reducible, takes_edge};
use heddle_plugin::toolkit::loop_form::{phi_or_only, split_predecessors};

pub fn pass() -> Pass {
    Pass::new("unify-exits", run)
        .help("Leaves each loop one latch that is its only exit, and the function one return and no switch")
        .requires(Loops::NAME)
        .cacheable()
}

struct Unifier<'f, 's> {
    function: &'f mut Function<'s>,
    loops: Loops<'s>,
    /// The innermost loop of each block, new ones included.
    homes: BlockMap<'s, LoopId>,
}

fn run(function: &mut Function<'_>) -> Result {
    let loops = Loops::of(function);
    require_reducible(function, loops)?;
    let (mut homes, mut is_reachable) = (function.block_map(LoopId::ROOT), function.block_map(false));
    for &block in loops.blocks(LoopId::ROOT) {
        (homes[block], is_reachable[block]) = (loops.innermost(block), true);
    }
    for block in function.collect(function.blocks().filter(|&block| !is_reachable[block])) {
        function.remove_block(block);
    }
    let mut unifier = Unifier { function, loops, homes };
    loops.blocks(LoopId::ROOT).iter().try_for_each(|&block| unifier.lower_terminator(block))?;
    loops.ids().rev().for_each(|id| unifier.unify_loop(id));
    unify_returns(function);
    Ok(())
}

fn phi_operands<'s>(function: &Function<'s>, from: Block, to: Block) -> List<'s, (Value, Value)> {
    let index = function.predecessors(to).iter().position(|&other| other == from).expect("an edge");
    function.collect(function.phis(to).map(|phi| (phi, function.operand(phi, index))))
}

fn set_phi_operands(function: &mut Function<'_>, from: Block, to: Block, operands: &[(Value, Value)]) {
    let index = function.predecessors(to).iter().position(|&other| other == from).expect("an edge");
    operands.iter().for_each(|&(phi, operand)| function.set_operand(phi, index, operand));
}

impl<'s> Unifier<'_, 's> {
    fn add_block(&mut self, home: LoopId) -> Block {
        let block = self.function.add_block();
        self.homes[block] = home;
        block
    }

    fn holds(&self, id: LoopId, block: Block) -> bool {
        (id.index()..id.index() + self.loops.get(id).size as usize).contains(&self.homes[block].index())
    }

    fn lower_terminator(&mut self, block: Block) -> Result {
        let terminator = self.function.terminator(block);
        match (self.function.opcode(terminator), self.function.successors(block)) {
            (Opcode::Branch, &[first, second]) if first == second => _ = self.function.set_jump(block, first),
            (Opcode::Jump | Opcode::Branch | Opcode::Ret | Opcode::Unreachable, _) => {}
            (Opcode::Switch, _) => self.lower_switch(block),
            (opcode, _) => return Err(Error::at(terminator, format!("a kernel cannot use `{}`", opcode.name()))),
        }
        Ok(())
    }

    /// Makes a switch one test for each target but the default.
    fn lower_switch(&mut self, block: Block) {
        let function = &mut *self.function;
        let operands = function.collect(function.operands(function.terminator(block)).iter().copied());
        let (selector, default) = (operands[0], function.successors(block)[0]);
        let cases = function.successors(block).iter().copied().zip(operands.iter().copied());
        let mut cases = function.collect(cases.filter(|&(target, _)| target != default));
        cases.sort_by_key(|&(target, _)| target);
        let groups = function.collect(cases.chunk_by(|first, second| first.0 == second.0));
        let targets = groups.iter().map(|group| group[0].0).chain([default]);
        let carried = function.collect(targets.map(|target| phi_operands(function, block, target)));

        let mut current = block;
        for (group, carried) in groups.iter().zip(&carried) {
            let (rest, mut builder) = (self.add_block(self.homes[block]), self.function.at_end(current));
            let mut matches = builder.icmp(IntPredicate::Eq, selector, group[0].1);
            for &(_, case) in &group[1..] {
                let is_equal = builder.icmp(IntPredicate::Eq, selector, case);
                matches = builder.binary(Opcode::Or, matches, is_equal);
            }
            self.function.set_branch(current, matches, group[0].0, rest);
            set_phi_operands(self.function, current, group[0].0, carried);
            current = rest;
        }
        self.function.set_jump(current, default);
        set_phi_operands(self.function, current, default, &carried[groups.len()]);
    }

    /// Leads the edges to a header from inside its loop, or from outside, through one block.
    fn merge_header_edges(&mut self, id: LoopId, from_inside: bool) {
        let (function, found) = (&*self.function, self.loops.get(id));
        let sources = function.predecessors(found.header).iter().copied();
        let chosen = function.collect(sources.filter(|&from| self.holds(id, from) == from_inside));
        if from_inside && chosen.len() == 1 {
            return;
        }
        let block = match chosen[..] {
            [only] => {
                let edge = function.successors(only).iter().position(|&to| to == found.header).expect("an edge");
                self.function.split_edge(only, edge)
            }
            _ => split_predecessors(self.function, found.header, |from| chosen.contains(&from)).expect("plain edges"),
        };
        self.homes[block] = if from_inside { id } else { found.parent };
    }

    fn unify_loop(&mut self, id: LoopId) {
        // Lanes that go round by different edges meet first, so that their parting does not seem to decide who leaves.
        self.merge_header_edges(id, true);
        self.merge_header_edges(id, false);
        let (function, header) = (&*self.function, self.loops.get(id).header);
        let blocks = function.collect(function.blocks().filter(|&block| self.holds(id, block)));
        let (mut sources, mut targets) = (function.list(), function.collect([header]));
        for &block in &blocks {
            for &target in function.successors(block).iter().filter(|&&to| to == header || !self.holds(id, to)) {
                sources.extend(Some(block).filter(|block| sources.last() != Some(block)));
                targets.extend(Some(target).filter(|target| !targets.contains(target)));
            }
        }
        if let ([latch], [_, _]) = (&sources[..], &targets[..]) {
            let leaving = usize::from(function.successors(*latch)[0] == header);
            let exit = self.function.split_edge(*latch, leaving);
            self.homes[exit] = self.loops.get(id).parent;
            return;
        }
        if targets.len() == 1 {
            // An exit that is never taken gives the loop's blocks post-dominators.
            targets.push(self.add_block(LoopId::ROOT));
            self.function.set_unreachable(targets[1]);
        }
        let latch = self.gather_edges(id, &sources, &targets);
        self.merge_live_outs(id, &blocks, latch);
    }

    /// Sends the edges from `sources` to `targets` to a new latch. That and a chain of tests after it then pick the
    /// target again, the header first.
    fn gather_edges(&mut self, id: LoopId, sources: &[Block], targets: &[Block]) -> Block {
        let (latch, outside) = (self.add_block(id), self.loops.get(id).parent);
        let function = &mut *self.function;
        // For each target, by source: whether it is the one meant, and what its phis would have been given.
        let mut meant = function.list();
        let mut carried = function.list();
        for &target in targets {
            let (mut flags, mut operands) = (function.list(), function.list());
            for &source in sources {
                let is_edge = function.successors(source).contains(&target);
                let is_choice = function.successors(source).iter().all(|to| targets.contains(to));
                flags.push(if is_edge && is_choice {
                    takes_edge(function, source, target)
                } else {
                    function.bool(is_edge)
                });
                operands.push(is_edge.then(|| phi_operands(function, source, target)));
            }
            meant.push(flags);
            carried.push(operands);
        }
        for &source in sources {
            match *function.successors(source) {
                [first, second] if targets.contains(&first) != targets.contains(&second) => {
                    function.set_successor(source, usize::from(targets.contains(&second)), latch);
                }
                _ => _ = function.set_jump(source, latch),
            }
        }

        let mut test = latch;
        for (index, &target) in targets.iter().enumerate() {
            let from = test;
            if index + 1 == targets.len() {
                self.function.set_jump(from, target);
            } else {
                test = self.add_block(outside);
                let is_meant = phi_or_only(self.function, latch, &meant[index]);
                self.function.set_branch(from, is_meant, target, test);
            }
            let function = &mut *self.function;
            for (position, phi) in function.collect(function.phis(target)).into_iter().enumerate() {
                let unused = function.poison(function.ty(phi));
                let operands = carried[index].iter().map(|edge| edge.as_ref().map_or(unused, |edge| edge[position].1));
                let operands = function.collect(operands);
                let operand = phi_or_only(function, latch, &operands);
                set_phi_operands(function, from, target, &[(phi, operand)]);
            }
        }
        latch
    }

    /// Passes each value that is used after the loop, and whose block does not dominate the new latch, through a phi.
    fn merge_live_outs(&mut self, id: LoopId, blocks: &[Block], latch: Block) {
        let mut bypasses = self.function.block_map(Block::NONE);
        for &home in blocks {
            let function = &*self.function;
            let is_outside = |&found: &_| !self.holds(id, function.block_of_use(found));
            let leaving = function.instructions(home).map(|value| (value, function.uses(value).filter(is_outside)));
            let leaving = leaving.map(|(value, uses)| (value, function.collect(uses)));
            let leaving = function.collect(leaving.filter(|(_, uses)| !uses.is_empty()));
            if leaving.is_empty() {
                continue;
            }
            let mut pending = function.collect([self.loops.get(id).header]);
            while let Some(block) = pending.pop() {
                if block != home && block != latch && std::mem::replace(&mut bypasses[block], home) != home {
                    pending.extend(function.successors(block));
                }
            }
            let function = &mut *self.function;
            for (value, uses) in leaving {
                let unused = function.poison(function.ty(value));
                let reaching = |&from: &Block| if bypasses[from] == home { unused } else { value };
                let operands = function.collect(function.predecessors(latch).iter().map(reaching));
                let carried = phi_or_only(function, latch, &operands);
                uses.iter().for_each(|found| function.set_operand(found.user, found.index, carried));
            }
        }
    }
}

/// What would be undefined behaviour returns too.
fn unify_returns(function: &mut Function<'_>) {
    let ends = function.collect(function.blocks().filter(|&block| function.successors(block).is_empty()));
    if ends.len() < 2 {
        return;
    }
    let (end, ty) = (function.add_block(), function.signature().result().ty);
    let mut results = function.list();
    for &block in &ends {
        let result = function.operands(function.terminator(block)).first().copied();
        results.extend((!ty.is_void()).then(|| result.unwrap_or_else(|| function.poison(ty))));
        function.set_jump(block, end);
    }
    let result = (!ty.is_void()).then(|| phi_or_only(function, end, &results));
    function.set_terminator(end, Inst::new(Opcode::Ret, Type::VOID), result.as_slice(), &[]);
}
