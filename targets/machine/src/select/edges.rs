//! What crosses the edges between blocks: the arguments of phis, and exceptions.

use heddle_plugin::{Block, Inst, Opcode, Symbol, Type, Value};
use smallvec::SmallVec;

use super::Selection;
use crate::Isa;
use crate::code::VReg;
use crate::landing::Pad;
use crate::program::{Address, Base, Control, Goal};
use crate::reg::RegSet;

impl<'a, 's, I: Isa> Selection<'a, 's, I> {
    /// The edge from the current block to one of its successors.
    #[inline]
    pub fn edge_to(&self, successor: Block) -> u32 {
        self.edge_into[self.flow.block_of(successor.to_raw()).expect("a successor can be reached") as usize]
    }

    #[inline]
    pub fn jump_to(&mut self, successor: Block) {
        self.step(Control::Jump(Goal::Edge(self.edge_to(successor))));
    }

    /// Numbers the block's edges, and gives them their arguments.
    pub fn pass_phi_arguments(&mut self, source: Block) {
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
        let has_fixed_bits =
            || inst.ty == Type::I1 || inst.ty.is_int() && inst.ty.bits() < 64 && self.is_zero_extended(phi);
        if matches!(inst.opcode, Opcode::Undef | Opcode::Poison) && !has_fixed_bits() {
            return self.undefined(inst.ty);
        }
        self.find_vreg(argument, false)
    }

    /// Selects what precedes a block's first instruction.
    pub fn start_block(&mut self, source: Block) {
        if self.starts_with_phi(source) {
            self.used_phis(source).for_each(|phi| self.store_if_demoted(phi));
            let phis: SmallVec<[VReg; 16]> = self.used_phis(source).map(|phi| self.vreg(phi)).collect();
            self.code.set_phis(self.block, phis.iter().copied());
        }
        if self.cfg.indirect_jumps > 1 && self.function.label(source).is_some() {
            // Jumps may have to tell the blocks apart by their addresses.
            self.step(I::NOP);
        }
    }

    pub fn select_landing_pad(&mut self, pad: Value, inst: Inst) {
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
        let mut registers = RegSet::EMPTY;
        for (index, (size, reg)) in [8, 4].into_iter().zip(I::EXCEPTION_REGISTERS).enumerate() {
            if let Some(member) = self.demanded_member(pad, index) {
                let object = *self.program.exception.get_or_insert_with(|| self.program.frame.add(16, 8));
                let from = self.memory_from(Address::new(Base::Object(object), 8 * index as i32));
                let to = self.write_at(member, reg);
                self.step(I::copy(size, to, from));
                registers.insert(reg);
            }
        }
        if !registers.is_empty() {
            self.program.pads.push(Pad { block: self.block, sequence: self.program.sequences.len() as u32, registers });
        }
    }

    /// The number that an `EhTypeId` gives.
    pub fn type_id(&mut self, value: Value) -> u64 {
        let type_info = self.type_info(self.function.operand(value, 0));
        self.program.exceptions.catch_selector(type_info) as u64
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

    fn used_phis(&self, block: Block) -> impl Iterator<Item = Value> + use<'a, 's, I> {
        let function = self.function;
        function.phis(block).filter(move |&phi| function.use_count(phi) != 0)
    }
}
