//! SSA construction for slots that are only loaded and stored whole.
//!
//! This is Cytron's method, with two savings that need no liveness. A variable that is set in a block that dominates
//! all its loads needs phis only below that block, which keeps the locals of inner scopes local. And a phi stays a
//! cheap *candidate* until a load reads it, so the IR never sees the dead ones.
//!
//! Many variables that pass through many joins need phis by the square of the function's size. Those that are mentioned
//! least then stay in memory, where most of them would end up anyway.

use heddle_plugin::analysis::Dominators;
use heddle_plugin::toolkit::{Chains, fold};
use heddle_plugin::{Block, Flags, Function, Inst, IntPredicate, List, Opcode, Type, Use, Value};

use super::Variable;

const NO_VARIABLE: u32 = u32::MAX;
/// The operands of candidates that a variable earns by each mention.
const OPERANDS_PER_MENTION: usize = 8;
/// Those that all variables share besides, for each instruction and to begin with.
const OPERANDS_PER_INSTRUCTION: usize = 12;
const FREE_OPERANDS: usize = 4096;
/// With more edges than this, and more variables that end there, a join would have each edge fill a row of spill slots.
const WIDE_JOIN: usize = 32;

/// What a variable holds at some point.
#[derive(Clone, Copy)]
enum Content {
    Undefined,
    Value(Value),
    Candidate(u32),
}

#[derive(Clone, Copy)]
struct State {
    ty: Type,
    /// Dominates every load, and sets the variable before any, if only by being the entry.
    scope: Block,
    /// Whether some load comes before any store in its block.
    crosses_blocks: bool,
    stays_in_memory: bool,
    last_set_in: Block,
    content: Content,
}

/// A phi that a variable may need.
#[derive(Clone, Copy)]
struct Candidate {
    variable: u32,
    block: Block,
    /// Where its operands start in [`Promoter::incoming`].
    first_incoming: u32,
    phi: Value,
}

/// A load, store or lifetime marker of a variable.
#[derive(Clone, Copy)]
struct Mention {
    instruction: Value,
    variable: u32,
    block: Block,
}

struct Promoter<'f, 's> {
    function: &'f mut Function<'s>,
    dominators: Dominators<'s>,
    variables: &'f [Variable],
    states: &'s mut [State],
    candidates: List<'s, Candidate>,
    candidates_in: Chains<'s, Block, u32>,
    incoming: List<'s, Content>,
    /// Candidates that have become phis, and lack their operands.
    unfinished: List<'s, u32>,
}

/// Removes the slots. Returns whether one of them held an address within another slot.
pub fn promote<'s>(function: &mut Function<'s>, dominators: Dominators<'s>, variables: &[Variable]) -> bool {
    let scratch = function.scratch();
    let states = scratch.alloc_slice_fill_iter(variables.iter().map(|variable| State {
        ty: variable.ty,
        scope: Block::NONE,
        crosses_blocks: false,
        stays_in_memory: false,
        last_set_in: Block::NONE,
        content: Content::Undefined,
    }));
    let mut promoter = Promoter {
        candidates: function.list(),
        candidates_in: Chains::new(scratch, function.block_limit()),
        incoming: function.list(),
        unfinished: function.list(),
        function,
        dominators,
        variables,
        states,
    };
    let (mut mentions, setters) = promoter.scan();
    if promoter.states.iter().any(|state| state.crosses_blocks) {
        let frontiers = promoter.dominance_frontiers();
        promoter.place_candidates(&setters, &frontiers);
        promoter.spare_wide_joins(&setters, &frontiers);
    }
    if promoter.states.iter().any(|state| state.stays_in_memory) {
        mentions.retain(|mention| !promoter.states[mention.variable as usize].stays_in_memory);
    }
    let held_an_address = promoter.rename(&mentions);
    promoter.finish_phis();
    let states = promoter.states;
    for (variable, _) in variables.iter().zip(states).filter(|(_, state)| !state.stays_in_memory) {
        // What is left stands in unreachable blocks.
        for user in function.collect(function.users(variable.slot)) {
            function.remove(user);
        }
        function.remove(variable.slot);
    }
    held_an_address
}

/// Tells debuggers what the slot would hold from an instruction on.
#[inline]
fn bind(function: &mut Function<'_>, Variable { slot, ty }: Variable, value: Value, before: Value) {
    if function.has_locations() {
        function.bind_slot(slot, 0..ty.size(), Some(value), before);
    }
}

/// If a load that is about to become `value` promises not to give null, and a test might ask, assumes that instead.
#[inline]
fn keep_non_null(function: &mut Function<'_>, load: Value, value: Value) {
    let inst = function.inst(load);
    if inst.ty != Type::PTR || !inst.flags.contains(Flags::IN_RANGE) || function.is_constant(value) {
        return;
    }
    let may_be_tested = |found: Use| match function.opcode(found.user) {
        Opcode::ICmp | Opcode::Phi | Opcode::Select | Opcode::InsertValue | Opcode::Ret => true,
        opcode => opcode == Opcode::Store && found.index == 1,
    };
    if !fold::is_never_null(function, value)
        && function.uses(load).any(may_be_tested)
        && fold::is_never_null(function, load)
    {
        let mut builder = function.before(load);
        let null = builder.zero(Type::PTR);
        let condition = builder.icmp(IntPredicate::Ne, value, null);
        builder.insert(Inst::new(Opcode::Assume, Type::VOID), &[condition]);
    }
}

impl<'s> Promoter<'_, 's> {
    /// Lists the mentions in the dominator tree's preorder, and for each slot the blocks that set it.
    fn scan(&mut self) -> (List<'s, Mention>, Chains<'s, Value, Block>) {
        let function = &*self.function;
        let mut variable_of = function.value_map(NO_VARIABLE);
        let mut mention_count = 0;
        for (variable, index) in self.variables.iter().zip(0..) {
            variable_of[variable.slot] = index;
            mention_count += function.use_count(variable.slot);
        }
        let mut mentions = List::with_capacity_in(mention_count, function.scratch());
        let mut setters = Chains::new(function.scratch(), function.value_limit());
        for &block in self.dominators.preorder() {
            for instruction in function.instructions(block) {
                let opcode = function.opcode(instruction);
                if !matches!(opcode, Opcode::Load | Opcode::Store | Opcode::LifetimeStart | Opcode::LifetimeEnd) {
                    continue;
                }
                let slot = function.operand(instruction, 0);
                let variable = variable_of[slot];
                let Some(state) = self.states.get_mut(variable as usize) else { continue };
                mentions.push(Mention { instruction, variable, block });
                if state.last_set_in == block || opcode == Opcode::LifetimeEnd {
                    continue;
                }
                if opcode == Opcode::Load {
                    state.crosses_blocks = true;
                    if state.scope.some().is_none_or(|scope| !self.dominators.dominates(scope, block)) {
                        state.scope = Block::ENTRY;
                    }
                } else {
                    state.scope = state.scope.some().unwrap_or(block);
                    state.last_set_in = block;
                    setters.push(slot, block);
                }
            }
            if mentions.len() == mention_count {
                break;
            }
        }
        (mentions, setters)
    }

    fn dominance_frontiers(&self) -> Chains<'s, Block, Block> {
        let mut frontiers = Chains::new(self.function.scratch(), self.function.block_limit());
        for &join in self.dominators.preorder() {
            let stop = self.dominators.node(join).parent;
            for &(mut block) in self.function.predecessors(join) {
                while block != stop && self.dominators.is_reachable(block) && frontiers.top(block) != Some(join) {
                    frontiers.push(block, join);
                    block = self.dominators.node(block).parent;
                }
            }
        }
        frontiers
    }

    /// Puts a candidate in each block of a variable's iterated dominance frontier that lies within its scope.
    fn place_candidates(&mut self, setters: &Chains<'s, Value, Block>, frontiers: &Chains<'s, Block, Block>) {
        let mut latest_in = self.function.block_map(NO_VARIABLE);
        let mut pending = self.function.list();
        let mut shared = FREE_OPERANDS + OPERANDS_PER_INSTRUCTION * self.function.instruction_count();
        let mentions = |variable: u32| self.function.use_count(self.variables[variable as usize].slot);
        let mut order = self.function.collect((0..).zip(&*self.states).filter(|it| it.1.crosses_blocks).map(|it| it.0));
        if order.len() > WIDE_JOIN {
            order.sort_by_key(|&variable| std::cmp::Reverse(mentions(variable)));
        }
        for variable in order {
            let state = &mut self.states[variable as usize];
            let mut allowance = shared + OPERANDS_PER_MENTION * mentions(variable);
            pending.clear();
            pending.extend(setters.iter(self.variables[variable as usize].slot));
            'frontier: while let Some(setter) = pending.pop() {
                for block in frontiers.iter(setter) {
                    if latest_in[block] == variable
                        || block == state.scope
                        || !self.dominators.dominates(state.scope, block)
                    {
                        continue;
                    }
                    let Some(left) = allowance.checked_sub(self.function.predecessors(block).len()) else {
                        state.stays_in_memory = true;
                        break 'frontier;
                    };
                    (allowance, shared) = (left, shared.min(left));
                    latest_in[block] = variable;
                    pending.push(block);
                    let first_incoming = self.incoming.len();
                    self.incoming.resize(first_incoming + self.function.predecessors(block).len(), Content::Undefined);
                    self.candidates_in.push(block, self.candidates.len() as u32);
                    let first_incoming = first_incoming as u32;
                    self.candidates.push(Candidate { variable, block, first_incoming, phi: Value::NONE });
                }
            }
        }
    }

    /// Leaves in memory the variables that only have their last values read after a wide join, if they are many.
    fn spare_wide_joins(&mut self, setters: &Chains<'s, Value, Block>, frontiers: &Chains<'s, Block, Block>) {
        if self.incoming.len() < WIDE_JOIN * WIDE_JOIN {
            return;
        }
        let (function, dominators) = (&*self.function, self.dominators);
        for &join in dominators.preorder().iter().filter(|&&block| function.predecessors(block).len() > WIDE_JOIN) {
            // A handler may go on to where the normal path ends.
            let sequel = frontiers.top(join).filter(|&next| !dominators.dominates(next, join)).unwrap_or(join);
            let is_below = |block| dominators.dominates(join, block) || dominators.dominates(sequel, block);
            let is_read = |user| function.opcode(user) == Opcode::Load && function.block_of(user).is_some_and(is_below);
            let ends_there = |&variable: &usize| {
                let slot = self.variables[variable].slot;
                !setters.iter(slot).any(is_below) && function.users(slot).any(is_read)
            };
            let variables =
                self.candidates_in.iter(join).map(|index| self.candidates[index as usize].variable as usize);
            let ending = function.collect(variables.filter(ends_there));
            if ending.len() > WIDE_JOIN {
                ending.iter().for_each(|&variable| self.states[variable].stays_in_memory = true);
            }
        }
    }

    /// Replaces each load by what its variable holds there, and notes the same for each candidate's edges.
    fn rename(&mut self, mut mentions: &[Mention]) -> bool {
        let mut held_an_address = false;
        // What to restore on leaving a subtree: the depth of the block that set a variable, and its content before.
        let mut undo: List<'_, (u32, u32, Content)> = self.function.list();
        for &block in self.dominators.preorder() {
            let depth = self.dominators.node(block).depth;
            while let Some(&(_, variable, before)) = undo.last().filter(|entry| entry.0 >= depth) {
                self.states[variable as usize].content = before;
                undo.pop();
            }
            let mut set = |states: &mut [State], variable: u32, content| {
                undo.push((depth, variable, std::mem::replace(&mut states[variable as usize].content, content)));
            };
            for candidate in self.candidates_in.iter(block) {
                set(self.states, self.candidates[candidate as usize].variable, Content::Candidate(candidate));
            }
            while let [Mention { instruction, variable, block: home }, ref rest @ ..] = *mentions
                && home == block
            {
                mentions = rest;
                match self.function.opcode(instruction) {
                    Opcode::Load => {
                        let State { content, ty, .. } = self.states[variable as usize];
                        let value = self.materialize(content, ty);
                        keep_non_null(self.function, instruction, value);
                        self.function.replace_uses(instruction, value);
                    }
                    Opcode::Store => {
                        let stored = self.function.operand(instruction, 1);
                        held_an_address = held_an_address || self.points_into_slot(stored);
                        set(self.states, variable, Content::Value(stored));
                        bind(self.function, self.variables[variable as usize], stored, instruction);
                    }
                    Opcode::LifetimeStart => set(self.states, variable, Content::Undefined),
                    _ => {}
                }
                self.function.remove(instruction);
            }
            for (edge, &successor) in self.function.successors(block).iter().enumerate() {
                for candidate in self.candidates_in.iter(successor) {
                    let Candidate { variable, first_incoming, .. } = self.candidates[candidate as usize];
                    let operand = first_incoming as usize + self.function.predecessor_index(block, edge);
                    self.incoming[operand] = self.states[variable as usize].content;
                }
            }
        }
        held_an_address
    }

    fn points_into_slot(&self, pointer: Value) -> bool {
        let is_offset = self.function.opcode(pointer) == Opcode::PtrAdd;
        self.function.opcode(if is_offset { self.function.operand(pointer, 0) } else { pointer }) == Opcode::Alloca
    }

    #[inline]
    fn materialize(&mut self, content: Content, ty: Type) -> Value {
        match content {
            Content::Undefined => self.function.undef(ty),
            Content::Value(value) => value,
            Content::Candidate(index) => {
                let candidate = &mut self.candidates[index as usize];
                if candidate.phi == Value::NONE {
                    candidate.phi = self.function.add_phi(candidate.block, ty, &[]);
                    self.function.copy_source(candidate.phi, self.variables[candidate.variable as usize].slot);
                    bind(self.function, self.variables[candidate.variable as usize], candidate.phi, candidate.phi);
                    self.unfinished.push(index);
                }
                candidate.phi
            }
        }
    }

    fn finish_phis(&mut self) {
        let mut operands = self.function.list();
        while let Some(index) = self.unfinished.pop() {
            let Candidate { variable, block, first_incoming, phi } = self.candidates[index as usize];
            operands.clear();
            for edge in 0..self.function.predecessors(block).len() {
                let content = self.incoming[first_incoming as usize + edge];
                operands.push(self.materialize(content, self.states[variable as usize].ty));
            }
            self.function.set_operands(phi, &operands);
        }
    }
}
