//! Brings the inputs of inline assembly to their places, and takes its results from theirs.

use heddle_machine::code::VReg;
use heddle_machine::reg::{Class, Reg, RegSet, bytes_of};
use heddle_plugin::Type;
use heddle_x86_isa::{Class as Named, Register};

use super::constraints::{Choice, Role};
use super::template::Place;
use super::{Operand, Outcome, Statement};
use crate::encode::{Alu, Op, Size, op};
use crate::isa::{Address, Arg, Base, Position};
use crate::registers::RSP;
use crate::select::Selector;
use crate::select::build::size_of;
use crate::select::x87::{fld, fstp};

const STACK_DEPTH: usize = 8;

impl Selector<'_, '_> {
    /// An input in a register of that class.
    fn input_in(&mut self, input: &Operand, class: Class) -> VReg {
        if !input.constraint.is_indirect && Class::of(input.ty) == class {
            return self.vreg(input.argument);
        }
        self.beforehand(container(class), |this, converted| {
            let (size, argument) = (size_of(input.ty), input.argument);
            let from = if input.constraint.is_indirect { this.memory_at(argument) } else { this.read(argument) };
            let to = this.write(converted);
            this.copy(if from.is_memory() { size } else { size.full().min(Size::Qword) }, to, from);
        })
    }

    fn store_input(&mut self, input: &Operand, to: Address<VReg>) {
        let value = self.input_in(input, Class::of(input.ty));
        let (from, to) = (self.read(value), self.memory(to));
        self.copy(size_of(input.ty), to, from);
        self.finish();
    }

    /// Selects what runs before the text: inputs go to memory, to the MMX registers, and onto the x87 stack. Returns
    /// how many of the last the text leaves there.
    pub(super) fn prepare_inputs(&mut self, statement: &mut Statement, places: &mut [Place]) -> Outcome<usize> {
        let (mut stack, mut mmx) = (Vec::new(), 0..8);
        for (index, place) in places.iter_mut().enumerate() {
            let operand = &statement.operands[index];
            let own = (operand.constraint.role == Role::Input).then_some(operand);
            let input = operand.matched.map(|input| &statement.operands[input]).or(own);
            match (operand.choice, operand.address) {
                (Choice::Memory, None) => {
                    let bytes = bytes_of(operand.ty).into();
                    let address = Address::new(Base::Object(self.program.frame.add(bytes, bytes)), 0);
                    self.store_input(operand, address);
                    statement.operands[index].address = Some(address);
                }
                (Choice::Memory, Some(address)) if operand.matched.is_some() => {
                    let is_there =
                        |input: &&Operand| input.constraint.is_indirect && input.argument == operand.argument;
                    input
                        .filter(|input| !is_there(input))
                        .into_iter()
                        .for_each(|input| self.store_input(input, address))
                }
                (Choice::Mmx, _) => {
                    let number = mmx.next().ok_or("inline assembly that needs so many registers")?;
                    *place = Place::Named(Register::new(Named::Mmx, number));
                    if let Some(input) = input {
                        self.load_through_memory(input, op!("movq mm,mm/m64"), Arg::Reg(Reg(number)));
                    }
                }
                (Choice::Stack(depth), _) => {
                    *place = depth.map_or(Place::Unnamed, |depth| Place::Named(Register::new(Named::Stack, depth)));
                    statement.popped |= operand.matched.and(depth).map_or(0, |depth| 1 << depth);
                    stack.extend(input.map(|_| (depth.unwrap_or(u8::MAX), operand.matched.unwrap_or(index))));
                }
                _ => {}
            }
        }

        stack.sort_unstable();
        let outputs = statement.operands.iter().filter(|it| it.constraint.role == Role::Output);
        let mut depths: Vec<u8> =
            outputs.filter_map(|it| if let Choice::Stack(depth) = it.choice { depth } else { None }).collect();
        depths.sort_unstable();
        let is_dense = (0..).zip(&stack).all(|(depth, &(stated, _))| stated == depth || stated == u8::MAX);
        if stack.len() > STACK_DEPTH || !is_dense || !depths.iter().copied().eq(0..depths.len() as u8) {
            return Err("inline assembly with gaps among its operands on the x87 stack".into());
        }
        for (depth, &(_, input)) in stack.iter().enumerate().rev() {
            places[input] = Place::Named(Register::new(Named::Stack, depth as u8));
            let input = &statement.operands[input];
            self.load_through_memory(input, fld(size_of(input.ty)), Arg::NONE);
        }
        Ok((0..stack.len()).filter(|depth| statement.popped >> depth & 1 == 0).count())
    }

    /// The allocator's moves never touch the x87's registers, so these may be filled an instruction early.
    fn load_through_memory(&mut self, input: &Operand, load: Op, to: Arg) {
        let value = self.input_in(input, Class::of(input.ty));
        let (from, memory) = (self.read(value), self.scratch_memory(0));
        self.copy(size_of(input.ty), memory, from);
        self.encode(load, if to == Arg::NONE { [memory, to] } else { [to, memory] });
        self.finish();
    }

    /// Gives the machine instruction its operands. Returns, for each result that needs a further step, its register.
    pub(super) fn bind_operands(&mut self, statement: &Statement, places: &mut [Place]) -> Outcome<Vec<Option<VReg>>> {
        let mut results = vec![None; places.len()];
        // The allocator ties an input to the first result.
        let mut order: Vec<usize> = (0..places.len()).collect();
        order.sort_by_key(|&index| statement.operands[index].matched.is_none());
        for index in order {
            let operand = &statement.operands[index];
            places[index] = match (operand.constraint.role, operand.choice) {
                (Role::Label, _) => {
                    Place::Edge(self.edge_to(self.function.successors(self.source_block())[operand.position]))
                }
                (_, Choice::Constant(constant)) => Place::Constant(constant),
                (_, Choice::Memory) => self.bind_memory(operand),
                (_, Choice::Register(_)) if operand.constraint.is_indirect && operand.ty.total_bits() > 128 => {
                    return Err("inline assembly with an indirect operand in a 256-bit register".into());
                }
                (Role::Input, Choice::Register(_)) => {
                    let value = self.input_in(operand, operand.class());
                    Place::Register(self.bind_input(value, operand.pinned))
                }
                (_, Choice::Register(_) | Choice::Flag(_)) => {
                    let is_direct = !operand.constraint.is_indirect && Class::of(operand.ty) == operand.class();
                    let result = if is_direct && operand.ty != Type::I1 && operand.pinned != RSP {
                        self.member(statement.call, operand.position)
                    } else {
                        *results[index].insert(self.fresh(container(operand.class())))
                    };
                    Place::Register(self.bind_result(
                        operand,
                        result,
                        operand.matched.map(|it| &statement.operands[it]),
                    ))
                }
                _ => places[index],
            };
        }
        for (index, operand) in statement.operands.iter().enumerate() {
            if let Some(input) = operand.matched {
                places[input] = places[index];
            }
        }
        let mut taken = [RegSet::EMPTY; 2];
        for operand in self.operands().iter().filter(|operand| operand.fixed.is_some()) {
            let taken = &mut taken[usize::from(operand.is_use())];
            if taken.contains(operand.fixed) {
                return Err("inline assembly with two values in one register".into());
            }
            taken.insert(operand.fixed);
        }
        Ok(results)
    }

    fn bind_input(&mut self, value: VReg, pinned: Reg) -> Arg {
        match pinned {
            RSP => Arg::Reg(RSP),
            Reg::NONE => {
                let input = self.read(value);
                self.late(input)
            }
            _ => self.read_pinned(value, pinned),
        }
    }

    /// The allocator must be asked only once to fill a register, however many operands share it.
    fn read_pinned(&mut self, value: VReg, reg: Reg) -> Arg {
        match self.operands().iter().position(|it| it.is_use() && (it.vreg, it.fixed) == (value, reg)) {
            Some(position) => Arg::Operand(Position(position as u16)),
            None => self.read_at(value, reg),
        }
    }

    fn bind_result(&mut self, operand: &Operand, result: VReg, input: Option<&Operand>) -> Arg {
        let input = input.filter(|_| operand.pinned != RSP).map(|input| self.input_in(input, operand.class()));
        match (operand.pinned, input) {
            (RSP, _) => Arg::Reg(RSP),
            (Reg::NONE, None) => self.write_early(result),
            (Reg::NONE, Some(input)) => {
                let (from, to) = (self.read_tied(input), self.write(result));
                let vector = size_of(operand.ty).max(Size::Xmm);
                self.copy(if operand.class() == Class::Int { Size::Qword } else { vector }, to, from);
                to
            }
            (pinned, _) => {
                input.into_iter().for_each(|input| _ = self.read_pinned(input, pinned));
                self.write_at(result, pinned)
            }
        }
    }

    fn bind_memory(&mut self, operand: &Operand) -> Place {
        let address = operand.address.expect("memory has been given its address");
        if let Base::Symbol(symbol, _) = address.base {
            return Place::AtSymbol(symbol, address.displacement);
        }
        if operand.pinned.is_some() {
            let pointer = self.vreg(operand.argument);
            let base = self.read_pinned(pointer, operand.pinned);
            return Place::Memory(self.indexed(base, None, 0));
        }
        let memory = self.memory(address);
        Place::Memory(self.late(memory))
    }

    /// Selects what runs after the text. `left` inputs are still on the x87 stack, below its results.
    pub(super) fn take_results(
        &mut self,
        statement: &Statement,
        results: &[Option<VReg>],
        places: &[Place],
        left: usize,
    ) {
        let mut outputs: Vec<_> =
            (0..places.len()).filter(|&it| statement.operands[it].constraint.role == Role::Output).collect();
        outputs.sort_by_key(|&index| if let Place::Named(register) = places[index] { register.number } else { 0 });
        for index in outputs {
            let (operand, size) = (&statement.operands[index], size_of(statement.operands[index].ty));
            let mut from = match (places[index], results[index]) {
                (Place::Named(Register { class, number }), _) => {
                    let memory = self.scratch_memory(0);
                    let store = if class == Named::Mmx { op!("movq m64,mm") } else { fstp(size) };
                    self.encode(store, [memory, Arg::Reg(Reg(number))]);
                    memory
                }
                (Place::Register(Arg::Reg(RSP)), _) => Arg::Reg(RSP),
                (_, Some(result)) => self.read(result),
                _ => continue,
            };
            if operand.constraint.is_indirect {
                if from.is_memory() {
                    let spare = self.temporary(Class::of(operand.ty));
                    self.copy(size, spare, std::mem::replace(&mut from, spare));
                }
                let to = self.memory_at(operand.argument);
                self.copy(size, to, from);
            } else {
                let result = self.member(statement.call, operand.position);
                let to = self.write(result);
                self.copy(if from.is_memory() { size } else { size.full().min(Size::Qword) }, to, from);
                if operand.ty == Type::I1 {
                    self.update(Alu::And, Size::Dword, to, Arg::Imm(1));
                }
            }
            self.finish();
        }
        (0..left).for_each(|_| self.discard_top());
    }
}

/// A type that fills a register of the class.
fn container(class: Class) -> Type {
    if class == Class::Int { Type::I64 } else { Type::I64.vector(2) }
}
