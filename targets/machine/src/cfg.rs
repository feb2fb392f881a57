//! The control flow as the machine will have it: which calls become jumps, and which ways are likely.

use crate::attributes::{CodeOptions, declared_attributes};
use crate::flow::Source;
use heddle_plugin::toolkit::branches::{guessed_probability, stated_probability, weights};
use heddle_plugin::{Attributes, Block, BlockMap, Function, Opcode, ParamFlags, Tail, Value};

use crate::Isa;

#[derive(Clone, Copy)]
struct Facts {
    tail_call: Value,
    is_cold: bool,
}

pub struct Cfg<'a, 's> {
    pub(crate) function: &'a Function<'s>,
    blocks: BlockMap<'s, Facts>,
    pub indirect_jumps: usize,
}

impl<'a, 's> Cfg<'a, 's> {
    pub fn new<I: Isa>(function: &'a Function<'s>, options: &CodeOptions) -> Self {
        let blocks = function.block_map(Facts { tail_call: Value::NONE, is_cold: false });
        let mut cfg = Self { function, blocks, indirect_jumps: 0 };
        let frame_is_private = options.optimize && cfg.scan_instructions();
        for block in function.blocks() {
            let terminator = function.terminator(block);
            match function.opcode(terminator) {
                Opcode::IndirectJump => cfg.indirect_jumps += 1,
                Opcode::Unreachable => cfg.blocks[block].is_cold = true,
                Opcode::Invoke => cfg.blocks[function.successors(block)[1]].is_cold = true,
                Opcode::Ret | Opcode::Jump => {
                    if let Some(call) = function.previous(terminator)
                        && function.opcode(call) == Opcode::Call
                        && cfg.is_tail_call::<I>(call, block, options, frame_is_private)
                    {
                        cfg.blocks[block].tail_call = call;
                    }
                }
                _ => {}
            }
        }
        cfg
    }

    /// The call that ends the block in place of its terminator.
    #[inline]
    pub fn tail_call(&self, block: Block) -> Option<Value> {
        self.blocks[block].tail_call.some()
    }

    /// Finds the calls of cold functions, and returns whether no callee can have a use for this function's frame.
    fn scan_instructions(&mut self) -> bool {
        let function = self.function;
        let mut is_private = !function.signature().params().any(|param| param.flags.contains(ParamFlags::BY_VALUE));
        for block in function.blocks() {
            for value in function.instructions(block) {
                let inst = function.inst(value);
                match inst.opcode {
                    Opcode::Alloca | Opcode::VaStart | Opcode::FrameAddress => is_private = false,
                    Opcode::Call | Opcode::Invoke => {
                        let attributes = declared_attributes(function, value);
                        is_private &= !attributes.contains(Attributes::RETURNS_TWICE);
                        self.blocks[block].is_cold |= attributes.contains(Attributes::COLD);
                    }
                    _ => {}
                }
            }
        }
        is_private
    }

    fn is_tail_call<I: Isa>(&self, call: Value, block: Block, options: &CodeOptions, frame_is_private: bool) -> bool {
        let function = self.function;
        let inst = function.inst(call);
        let is_allowed = match inst.tail() {
            Tail::Must => return self.returned_from(block).is_some(),
            Tail::May => function.opt_level() > 0,
            Tail::None => frame_is_private,
            _ => false,
        };
        if !is_allowed || !matches!(self.returned_from(block), Some(value) if value == call || value == Value::NONE) {
            return false;
        }
        let (own, theirs) = (function.signature(), inst.signature());
        let extension = own.result().flags & (ParamFlags::ZERO_EXTEND | ParamFlags::SIGN_EXTEND);
        function.opcode(function.operand(call, 0)) != Opcode::InlineAsm
            && !function.direct_callee(call).is_some_and(|callee| function.symbol_name(callee).starts_with("llvm."))
            && theirs.result().flags.contains(extension)
            && I::can_tail_call(function, call)
            && !declared_attributes(function, call).contains(Attributes::RETURNS_TWICE)
            && options.allows_tail_calls
    }

    /// What the function returns, or `Value::NONE` for nothing, if that is all that happens after `block`.
    fn returned_from(&self, mut block: Block) -> Option<Value> {
        const MAX_HOPS: usize = 4;
        let function = self.function;
        let mut edges = [(Block::NONE, 0); MAX_HOPS];
        for hop in 0..MAX_HOPS {
            let terminator = function.terminator(block);
            if function.opcode(terminator) == Opcode::Ret {
                let Some(&result) = function.operands(terminator).first() else { return Some(Value::NONE) };
                return Some(edges[..hop].iter().rev().fold(result, |value, &(target, index)| {
                    let is_phi_there =
                        function.opcode(value) == Opcode::Phi && function.block_of(value) == Some(target);
                    if is_phi_there { function.operand(value, index) } else { value }
                }));
            }
            if function.opcode(terminator) != Opcode::Jump {
                return None;
            }
            edges[hop] = (function.successors(block)[0], function.predecessor_index(block, 0));
            block = edges[hop].0;
            let before_end = function.previous(function.terminator(block));
            if before_end.is_some_and(|value| function.opcode(value) != Opcode::Phi) {
                return None;
            }
        }
        None
    }
}

impl Source for Cfg<'_, '_> {
    fn block_count(&self) -> usize {
        self.function.block_limit()
    }

    fn successors(&self, block: u32, mut visit: impl FnMut(u32, f32)) {
        let (function, block) = (self.function, Block::from_raw(block));
        if function.is_block_removed(block) || self.tail_call(block).is_some() {
            return;
        }
        let terminator = function.terminator(block);
        match *function.successors(block) {
            [if_true, if_false] if function.opcode(terminator) == Opcode::Branch && function.opt_level() > 0 => {
                let guess = || guessed_probability(function, function.operand(terminator, 0));
                let probability = stated_probability(function, terminator).unwrap_or_else(guess);
                visit(if_true.to_raw(), probability);
                visit(if_false.to_raw(), 1.0 - probability);
            }
            ref successors if let Some(weights) = weights(function, block) => {
                successors.iter().zip(weights).for_each(|(to, &weight)| visit(to.to_raw(), weight.max(1) as f32))
            }
            ref successors => successors.iter().for_each(|successor| visit(successor.to_raw(), 1.0)),
        }
    }

    fn has_stated_weights(&self, block: u32) -> bool {
        let (function, block) = (self.function, Block::from_raw(block));
        match function.opcode(function.terminator(block)) {
            Opcode::Branch => stated_probability(function, function.terminator(block)).is_some(),
            _ => weights(function, block).is_some(),
        }
    }

    fn is_cold(&self, block: u32) -> bool {
        self.blocks[Block::from_raw(block)].is_cold
    }
}
