//! Estimates what a copy of a callee would add to its caller.
//!
//! A callee costs about one for each machine instruction, less what the call itself costs. The walk carries the call's
//! constant arguments along, so what they decide is free, and the blocks that they cut off are not counted. Accesses to
//! the caller's slots are free too, since `sroa` will remove them, unless the callee lets the slot's address get out.

use heddle_plugin::toolkit::fold::{self, Int};
use heddle_plugin::{Block, Callee, CalleeBlock, Function, Inst, List, Opcode, SymbolFlags, Value};

/// A call's cost, without its arguments: the call, the return, and the registers saved around it.
pub const CALL: i64 = 5;
/// The saving expected of a branch that will be decided, though it is not known which way.
const FOLDED_BRANCH: i64 = 4;
/// The saving expected of an indirect call that becomes direct.
const REVEALED_CALL: i64 = 20;

pub struct Estimate {
    /// Of the code that runs as a rule.
    pub cost: i64,
    /// Of the code that handles an exception, or never returns.
    pub cold_cost: i64,
    /// The bytes of its slots.
    pub frame: u64,
    /// Whether it makes no call but in cold code, so that its caller keeps all its registers.
    pub is_leaf: bool,
    /// Whether it takes a varying amount of stack, or looks at its frame.
    pub needs_own_frame: bool,
}

/// What a value of the callee would be in the caller.
#[derive(Clone, Copy, PartialEq)]
enum Known {
    Nothing,
    Number(Int),
    /// Any other constant that the callee has already.
    Literal,
    /// Any other constant that comes of the arguments.
    Constant,
    /// An address in a constant variable.
    Table,
    /// An address in a slot of the caller's, which is this argument.
    Slot(u32),
    /// An `ObjectSize`, which will be a constant.
    Size,
}

impl Known {
    fn is_constant(self) -> bool {
        matches!(self, Self::Number(_) | Self::Literal | Self::Constant | Self::Table)
    }
}

#[derive(Clone, Copy)]
struct Visited {
    is_live: bool,
    is_cold: bool,
    /// The one successor that it will go to, or `NONE`.
    taken: Block,
}

/// Keeps its memory from one call to the next.
pub struct Estimator<'s> {
    arguments: List<'s, Known>,
    /// By argument, the accesses to its slot so far, or `None` once that has escaped.
    savings: List<'s, Option<i64>>,
    /// Whether some argument is a slot.
    has_slots: bool,
    first_instruction: usize,
    instructions: List<'s, Known>,
    blocks: List<'s, Visited>,
}

impl<'s> Estimator<'s> {
    pub fn new(function: &Function<'s>) -> Self {
        Self {
            arguments: List::with_capacity_in(8, function.scratch()),
            savings: List::with_capacity_in(8, function.scratch()),
            has_slots: false,
            first_instruction: 0,
            instructions: List::with_capacity_in(256, function.scratch()),
            blocks: List::with_capacity_in(64, function.scratch()),
        }
    }

    /// Stops early, with what it has, once the cost is sure to be above the limit. There is one for a leaf, and one for
    /// any other callee.
    pub fn estimate(
        &mut self,
        function: &Function<'s>,
        call: Value,
        callee: &Callee<'s>,
        limits: [i64; 2],
    ) -> Estimate {
        self.start(function, call, callee);
        let may_reveal = self.arguments.iter().any(|known| matches!(known, Known::Constant | Known::Table));
        let savings_to_come = if may_reveal { REVEALED_CALL } else { FOLDED_BRANCH };
        let cost = -CALL - self.arguments.len() as i64;
        let mut estimate = Estimate { cost, cold_cost: 0, frame: 0, is_leaf: true, needs_own_frame: false };
        for block in callee.blocks() {
            let mut visited = self.enter(callee, &block);
            for value in block.instructions.clone().filter(|_| visited.is_live).map(Value::new) {
                let (inst, operands) = callee.value(value);
                let (known, price) = match inst.opcode {
                    Opcode::Phi => (self.merge(callee, &block, operands), 0),
                    Opcode::Branch | Opcode::Switch => {
                        (Known::Nothing, self.branch(callee, &block, value, &mut visited.taken))
                    }
                    Opcode::Alloca if operands.is_empty() => {
                        estimate.frame = estimate.frame.saturating_add(inst.slot().0);
                        (Known::Nothing, 0)
                    }
                    Opcode::Alloca | Opcode::FrameAddress | Opcode::ReturnAddress => {
                        return Estimate { needs_own_frame: true, ..estimate };
                    }
                    Opcode::Call | Opcode::Invoke => {
                        let (price, stays) = self.call(callee, operands);
                        estimate.is_leaf &= visited.is_cold || !stays;
                        (Known::Nothing, price)
                    }
                    _ => self.operation(callee, inst, operands),
                };
                self.instructions.push(known);
                *if visited.is_cold { &mut estimate.cold_cost } else { &mut estimate.cost } += price;
                if estimate.cost + estimate.cold_cost / 2 > limits[usize::from(!estimate.is_leaf)] + savings_to_come {
                    return estimate;
                }
            }
            self.instructions.resize(block.instructions.end - self.first_instruction, Known::Nothing);
            self.blocks.push(visited);
        }
        estimate
    }

    fn start(&mut self, function: &Function<'s>, call: Value, callee: &Callee<'s>) {
        let is_table = |inst: Inst| function.symbol_info(inst.address().0).flags.contains(SymbolFlags::CONSTANT);
        let of_argument = |(&argument, index): (&Value, u32)| match function.inst(argument) {
            inst if inst.opcode == Opcode::Const && !inst.ty.is_float() => Known::Number(Int::new(inst.ty, inst.imm)),
            inst if inst.opcode == Opcode::Address && is_table(inst) => Known::Table,
            inst if inst.opcode.is_constant() => Known::Constant,
            inst if inst.opcode == Opcode::PtrAdd => match function.operand_array(argument) {
                [base, offset] if function.is_static_slot(base) && function.is_constant(offset) => Known::Slot(index),
                _ => Known::Nothing,
            },
            _ if function.is_static_slot(argument) => Known::Slot(index),
            _ => Known::Nothing,
        };
        self.arguments.clear();
        self.arguments.extend(function.operands(call)[1..].iter().zip(0..).map(of_argument));
        self.has_slots = self.arguments.iter().any(|known| matches!(known, Known::Slot(_)));
        self.savings.clear();
        self.savings.resize(self.arguments.len(), Some(0));
        self.first_instruction = callee.values().len() - callee.instruction_count();
        self.instructions.clear();
        self.blocks.clear();
    }

    #[inline(always)]
    fn known(&self, callee: &Callee<'s>, value: Value) -> Known {
        if let Some(index) = value.index().checked_sub(self.first_instruction) {
            return self.instructions.get(index).copied().unwrap_or(Known::Nothing);
        }
        match callee.value(value).0 {
            inst if inst.opcode == Opcode::Argument => self.arguments[inst.imm as usize],
            inst if inst.opcode == Opcode::Const && !inst.ty.is_float() => Known::Number(Int::new(inst.ty, inst.imm)),
            _ => Known::Literal,
        }
    }

    /// Whether the block that is being visited can be reached from a predecessor. `None` for one that comes later.
    fn is_reached_from(&self, predecessor: Block) -> Option<bool> {
        let Visited { is_live, taken, .. } = *self.blocks.get(predecessor.index())?;
        Some(is_live && (taken == Block::NONE || taken.index() == self.blocks.len()))
    }

    fn enter(&self, callee: &Callee<'s>, block: &CalleeBlock<'s>) -> Visited {
        let opcode = |index| callee.value(Value::new(index)).0.opcode;
        let mut sources = block.predecessors.iter().filter(|&&source| self.is_reached_from(source) == Some(true));
        let is_entry = self.blocks.is_empty();
        let is_live = is_entry || sources.clone().next().is_some();
        let is_cold = !is_entry
            && (sources.all(|source| self.blocks[source.index()].is_cold)
                || opcode(block.instructions.end - 1) == Opcode::Unreachable
                || block.instructions.clone().map(opcode).find(|&it| it != Opcode::Phi) == Some(Opcode::LandingPad));
        Visited { is_live, is_cold, taken: Block::NONE }
    }

    fn merge(&self, callee: &Callee<'s>, block: &CalleeBlock<'s>, incoming: &[Value]) -> Known {
        let possible = |&(&source, _): &(&Block, _)| self.is_reached_from(source) != Some(false);
        let mut values =
            block.predecessors.iter().zip(incoming).filter(possible).map(|(_, &it)| self.known(callee, it));
        match values.next() {
            Some(first @ (Known::Number(_) | Known::Slot(_))) if values.all(|other| other == first) => first,
            _ => Known::Nothing,
        }
    }

    fn branch(&self, callee: &Callee<'s>, block: &CalleeBlock<'s>, terminator: Value, taken: &mut Block) -> i64 {
        let (inst, operands) = callee.value(terminator);
        let cases = &operands[1..];
        match self.known(callee, operands[0]) {
            selector @ Known::Number(number) => {
                let case =
                    || cases.iter().position(|&case| self.known(callee, case) == selector).map_or(0, |at| at + 1);
                *taken =
                    block.successors[if inst.opcode == Opcode::Branch { usize::from(number == 0) } else { case() }];
                0
            }
            Known::Constant => -FOLDED_BRANCH * cases.len().max(1) as i64,
            _ => 1 + cases.len() as i64,
        }
    }

    /// The price, and whether it is likely to stay a call.
    fn call(&mut self, callee: &Callee<'s>, operands: &[Value]) -> (i64, bool) {
        match *operands {
            [target, ..] if self.known(callee, target) == Known::Constant => (-REVEALED_CALL, false),
            // A fortified copy or fill nearly always becomes the plain one.
            [_, _, _, length, size] if self.known(callee, size) == Known::Size => {
                (if self.known(callee, length).is_constant() { 2 } else { CALL }, false)
            }
            _ => (CALL + operands.len() as i64 - 1 + self.escape(callee, operands), true),
        }
    }

    /// Notes that any slots among these values stay in memory. Returns the cost of the accesses that were taken as free.
    fn escape(&mut self, callee: &Callee<'s>, values: &[Value]) -> i64 {
        let mut cost = 0;
        for &value in values.iter().filter(|_| self.has_slots) {
            if let Known::Slot(argument) = self.known(callee, value) {
                cost += self.savings[argument as usize].take().unwrap_or(0);
            }
        }
        cost
    }

    fn access(&mut self, address: Known, price: i64) -> i64 {
        let Known::Slot(argument) = address else { return price };
        let Some(saved) = &mut self.savings[argument as usize] else { return price };
        *saved += price;
        0
    }

    /// Looks only at the operands that can matter, which is seldom more than the first.
    #[inline]
    fn operation(&mut self, callee: &Callee<'s>, inst: Inst, operands: &[Value]) -> (Known, i64) {
        use Opcode as O;
        let operand = |index: usize| operands.get(index).map_or(Known::Nothing, |&it| self.known(callee, it));
        let price = match (inst.opcode, operand(0)) {
            (O::Jump | O::Ret | O::Unreachable | O::LifetimeStart | O::LifetimeEnd, _) => 0,
            // Its condition has been counted, and will go with it.
            (O::Assume, condition) => -i64::from(condition == Known::Nothing),
            (O::ObjectSize, _) => return (Known::Size, 0),
            (O::Load, Known::Table) => return (Known::Constant, 0),
            (O::Load, address) => self.access(address, 1),
            (O::Store, address) => self.access(address, 1) + self.escape(callee, &operands[1..]),
            (O::MemCpy | O::MemMove | O::MemSet, target) => match (operand(1), operand(2)) {
                (source, Known::Number(length)) if length <= 32 => self.access(target, 1) + self.access(source, 1),
                _ => CALL + self.escape(callee, operands),
            },
            (O::Expect | O::Freeze | O::Restrict, first) => return (first, 0),
            (_, first)
                if first != Known::Nothing
                    && let Some(folded) = fold(inst, first, operand, operands.len()) =>
            {
                return (folded, 0);
            }
            (O::PtrAdd, _) if operand(1).is_constant() => 0,
            (O::PtrAdd, _) => 1 + self.escape(callee, operands),
            (O::Trunc | O::PtrToInt | O::IntToPtr | O::Bitcast | O::ExtractValue | O::InsertValue, _) => 0,
            _ => 1,
        };
        (Known::Nothing, price)
    }
}

/// What a pure operation on `count` operands comes to, if it will need no code.
fn fold(inst: Inst, first: Known, operand: impl Fn(usize) -> Known, count: usize) -> Option<Known> {
    use Opcode as O;
    let evaluate = |numbers: &[Int], otherwise| fold::int::evaluate(inst, numbers).map_or(otherwise, Known::Number);
    let is_arithmetic = inst.opcode.is_int_binary() || inst.opcode == O::ICmp;
    Some(match (inst.opcode, first, operand(1)) {
        (O::PtrAdd, Known::Slot(_) | Known::Table, offset) if offset.is_constant() => first,
        (O::Select, Known::Number(condition), _) => operand(if condition == 0 { 2 } else { 1 }),
        (O::ICmp, Known::Slot(_) | Known::Table, Known::Number(null)) if null == 0 => {
            evaluate(&[null.with(1), null], Known::Nothing)
        }
        (_, Known::Number(left), Known::Number(right)) if is_arithmetic => evaluate(&[left, right], Known::Constant),
        (O::Trunc | O::ZExt | O::SExt, Known::Number(number), _) if inst.ty.bits() <= 64 => {
            evaluate(&[number], Known::Constant)
        }
        _ if (0..count.min(3)).all(|index| operand(index).is_constant()) => Known::Constant,
        _ => return None,
    })
}
