//! Jumps, phis and landing pads.

use heddle_machine::code::VReg;
use heddle_machine::reg::Class;
use heddle_plugin::{Block, Inst, Opcode, Symbol, Type, Value};
use smallvec::SmallVec;

use super::Selector;
use crate::encode::Size;
use crate::steps::{Address, Arg, Base, Goal, Step};

pub(super) const UD2: [u8; 2] = [0x0f, 0x0b];
pub(super) const INT3: [u8; 1] = [0xcc];
/// Each test of a branch holds its registers until the last, so their number is limited.
const MAX_TESTS: usize = 3;

impl Selector<'_, '_> {
    /// The edge from the current block to one of its successors.
    #[inline]
    pub(super) fn edge_to(&self, successor: Block) -> u32 {
        self.edge_into[self.flow.block_of(successor.to_raw()).expect("a successor can be reached") as usize]
    }

    /// Numbers the block's edges, and gives them their arguments.
    pub(super) fn pass_phi_arguments(&mut self, source: Block) {
        let (function, flow) = (self.function, self.flow);
        // The flow graph lists each target once, in the order of its first mention.
        let mut edges = flow.blocks[self.block as usize].edges.range().peekable();
        for (position, &successor) in function.successors(source).iter().enumerate() {
            let leads_there = |&edge: &usize| flow.blocks[flow.edges[edge].to as usize].source == successor.to_raw();
            let Some(edge) = edges.next_if(leads_there) else { continue };
            self.edge_into[flow.edges[edge].to as usize] = edge as u32;
            if !self.starts_with_phi(successor) {
                continue;
            }
            let mut arguments = SmallVec::<[VReg; 16]>::new();
            for phi in self.used_phis(successor) {
                arguments
                    .push(self.phi_argument(phi, function.operand(phi, function.predecessor_index(source, position))));
            }
            self.code.set_arguments(edge as u32, arguments.iter().copied());
        }
    }

    #[inline]
    fn starts_with_phi(&self, block: Block) -> bool {
        self.function.first(block).is_some_and(|first| self.function.opcode(first) == Opcode::Phi)
    }

    fn phi_argument(&mut self, phi: Value, argument: Value) -> VReg {
        let inst = self.function.inst(argument);
        let has_fixed_bits = || inst.ty == Type::I1 || inst.ty.is_int() && inst.ty.bits() < 64 && self.is_clean(phi);
        if matches!(inst.opcode, Opcode::Undef | Opcode::Poison) && !has_fixed_bits() {
            return self.undefined(inst.ty);
        }
        self.find_vreg(argument, false)
    }

    /// Selects what precedes a block's first instruction.
    pub(super) fn start_block(&mut self, source: Block) {
        if self.starts_with_phi(source) {
            self.used_phis(source).for_each(|phi| self.store_if_parked(phi));
            let phis: SmallVec<[VReg; 16]> = self.used_phis(source).map(|phi| self.vreg(phi)).collect();
            self.code.set_phis(self.block, phis.iter().copied());
        }
        if self.survey.indirect_jumps > 1 && self.function.label(source).is_some() {
            // Jumps may have to tell the blocks apart by their addresses.
            self.bytes(&[0x90]);
        }
    }

    pub(super) fn select_jump(&mut self, value: Value, inst: Inst) {
        let function = self.function;
        let successors = function.successors(self.source_block());
        match inst.opcode {
            Opcode::Branch if successors[0] != successors[1] => {
                self.select_branch(
                    function.operand(value, 0),
                    self.edge_to(successors[0]),
                    self.edge_to(successors[1]),
                );
            }
            Opcode::Jump | Opcode::Branch => self.step(Step::Jump(Goal::Edge(self.edge_to(successors[0])))),
            Opcode::IndirectJump if self.survey.indirect_jumps > 1 => {
                let (address, spare) = (self.read(function.operand(value, 0)), self.temporary(Class::Int));
                self.step(Step::IndirectJump { address, spare });
            }
            Opcode::IndirectJump => {
                let address = self.source(function.operand(value, 0));
                self.step(Step::IndirectJump { address, spare: Arg::NONE });
            }
            _ => {
                let is_past_the_end = |before| matches!(function.opcode(before), Opcode::Call | Opcode::Trap);
                self.bytes(if function.previous(value).is_some_and(is_past_the_end) { &[] } else { &UD2 });
            }
        }
    }

    fn select_branch(&mut self, condition: Value, if_true: u32, if_false: u32) {
        if let Some(operation) = self.overflow_before_branch(condition) {
            self.known[operation.index()].is_absorbed = true;
            let cond = self.overflowing(operation, self.function.inst(operation));
            return self.step(Step::Branch { cond, if_true, if_false });
        }
        // `a && b` is two jumps, unless both would have to be computed anyway.
        let mut tests = SmallVec::<[Value; MAX_TESTS]>::from_slice(&[condition]);
        let is_conjunction = self.as_logic(condition, true).is_some();
        while tests.len() < MAX_TESTS
            && let Some((at, parts)) =
                tests.iter().enumerate().find_map(|(at, &test)| Some((at, self.as_logic(test, is_conjunction)?)))
        {
            tests[at] = parts[1];
            tests.insert(at, parts[0]);
        }
        let last = tests.pop().unwrap_or(condition);
        for test in tests {
            let cond = self.condition(test, true);
            let (cond, edge) = if is_conjunction { (cond.inverse(), if_false) } else { (cond, if_true) };
            self.step(Step::JumpIf(cond, Goal::Edge(edge)));
        }
        let cond = self.condition(last, true);
        self.step(Step::Branch { cond, if_true, if_false });
    }

    /// The two sides of an "and", or else of an "or", that only the branch uses.
    fn as_logic(&self, value: Value, is_conjunction: bool) -> Option<[Value; 2]> {
        let function = self.function;
        if self.is_sole(value, if is_conjunction { Opcode::And } else { Opcode::Or }) {
            return Some(function.operand_array(value));
        }
        let [first, if_true, if_false] = self.is_sole(value, Opcode::Select).then(|| function.operand_array(value))?;
        let (second, decided) = if is_conjunction { (if_true, if_false) } else { (if_false, if_true) };
        (function.const_bits(decided) == Some((!is_conjunction).into())).then_some([first, second])
    }

    /// The overflow operation whose flag the branch tests, if it can be part of the branch.
    fn overflow_before_branch(&self, condition: Value) -> Option<Value> {
        let function = self.function;
        let flag = if self.is_sole(condition, Opcode::Expect) { function.operand(condition, 0) } else { condition };
        let operation = self.is_sole(flag, Opcode::ExtractValue).then(|| function.operand(flag, 0))?;
        if !function.opcode(operation).is_overflowing() || function.inst(flag).imm != 1 {
            return None;
        }
        let mut above = std::iter::successors(function.previous(self.root), |&at| function.previous(at));
        let nearest = above.find(|&at| !matches!(function.opcode(at), Opcode::ExtractValue | Opcode::Expect));
        (nearest == Some(operation) && self.demanded_member(operation, 1).is_none()).then_some(operation)
    }

    pub(super) fn select_landing_pad(&mut self, pad: Value, inst: Inst) {
        let function = self.function;
        let mut selectors = SmallVec::<[i32; 4]>::new();
        for &clause in function.operands(pad) {
            selectors.push(if function.ty(clause).is_aggregate() {
                let count = function.ty(clause).member_count() as usize;
                let listed = function.operands(clause).iter().map(|&allowed| self.type_info(allowed));
                let allowed: Vec<Symbol> = listed.chain(std::iter::repeat(Symbol::NONE)).take(count).collect();
                self.program.exceptions.filter_selector(&allowed)
            } else {
                let caught = self.type_info(clause);
                self.program.exceptions.catch_selector(caught)
            });
        }
        self.program.actions[self.block as usize] = Some(self.program.exceptions.add_action(&selectors, inst.imm != 0));
        for (index, size) in [Size::Qword, Size::Dword].into_iter().enumerate() {
            if let Some(member) = self.demanded_member(pad, index) {
                let object = *self.program.exception.get_or_insert_with(|| self.program.frame.add(16, 8));
                let (from, to) =
                    (self.memory_from(Address::new(Base::Object(object), 8 * index as i32)), self.write(member));
                self.copy(size, to, from);
                self.finish();
            }
        }
    }

    pub(super) fn select_type_id(&mut self, value: Value) {
        let type_info = self.type_info(self.function.operand(value, 0));
        let selector = self.program.exceptions.catch_selector(type_info);
        self.define_number(value, selector as u64);
    }

    /// The symbol that describes a type of exception; `Symbol::NONE` for null, which stands for any.
    fn type_info(&mut self, value: Value) -> Symbol {
        let inst = self.function.inst(value);
        match inst.opcode {
            Opcode::Address if inst.address().1 == 0 => return inst.address().0,
            Opcode::Const if inst.imm == 0 => {}
            _ => self.refuse("a type of exception that is neither a symbol nor null"),
        }
        Symbol::NONE
    }
}

impl<'a, 's> Selector<'a, 's> {
    fn used_phis(&self, block: Block) -> impl Iterator<Item = Value> + use<'a, 's> {
        let function = self.function;
        function.phis(block).filter(move |&phi| function.use_count(phi) != 0)
    }
}
