//! Gives each value of a wave that varies from lane to lane its vector registers.
//!
//! `lane-masks` has made the control flow that of the whole wave, so no edge has to change. A uniform value stays the
//! scalar that it is. So does one with a stride, which now stands for its first lane; its vector is made where one is
//! needed. Every other value is replaced by one [`Part`] for each eight lanes.
//!
//! The same vector may be made many times over, and too late or too often: `gvn` and `gcm` see to that.

mod each_lane;
mod guards;
mod logic;
mod memory;
mod records;
mod tuning;

use heddle_plugin::analysis::{Dominators, Spread, Uniformity};
use heddle_plugin::expression::{Cursor, Expression};
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{
    Block, BlockMap, Error, Flags, Function, Inst, IntPredicate, List, Opcode, Result, Type, Value, ValueMap,
};
use heddle_x86_64::vex::YMM;
pub use tuning::choose_lanes;

use crate::select::instructions::{ADD, COPY, GREATER, OR, SIGN_BITS};
use crate::select::{Lanes, Part, Selector, is_wide, needs_avx, sized};

/// The most private memory that one array of a work-item may take.
const MAX_PRIVATE_BYTES: u64 = 1 << 20;
/// How many operations deep a vector may be made only where it is used.
const MAX_PUT_OFF: u32 = 4;

/// The registers of a value.
#[derive(Clone, Copy, Default)]
struct Vector<'s> {
    /// Empty for a value that has none.
    parts: &'s [Part],
    /// For a mask: the registers hold its complement, which most users can take as well.
    is_inverted: bool,
}

struct Widener<'s> {
    select: Selector<'s>,
    uniformity: Uniformity<'s>,
    part_count: usize,
    has_barriers: bool,
    vectors: ValueMap<'s, Vector<'s>>,
    /// The mask of the lanes that are active where the current instruction stands.
    active: Value,
    /// Stack slots through which single lanes are reached.
    buffers: List<'s, Value>,
    /// The instructions that new ones have replaced.
    replaced: List<'s, Value>,
}

pub fn widen(function: &mut Function<'_>, lanes: u32) -> Result {
    let (dominators, uniformity) = (Dominators::of(function), Uniformity::of(function));
    tuning::enter_short_regions_always(function, uniformity);
    // The entry block may be split further down, and a slot must not leave it.
    let first = function.first_insertion_point(Block::ENTRY);
    for slot in function.collect(function.instructions(Block::ENTRY).skip(1).filter(|&it| function.is_static_slot(it)))
    {
        function.move_before(slot, first);
    }
    let has_barriers =
        function.instruction_list().iter().any(|&it| Intrinsic::of(function, it) == Some(Intrinsic::Barrier));
    let mut masks: BlockMap<'_, Value> = function.block_map(Value::NONE);
    let (vectors, buffers, replaced) = (function.value_map(Vector::default()), function.list(), function.list());
    let (select, part_count) = (Selector(Cursor::before(function, first)), lanes as usize / 8);
    let mut widener =
        Widener { select, uniformity, part_count, has_barriers, vectors, active: Value::NONE, buffers, replaced };

    let mut phis = Vec::new();
    for &block in dominators.preorder() {
        let instructions: Vec<Value> = widener.select.function().instructions(block).collect();
        if uniformity.diverges(block) {
            return Err(Error::new("`lane-masks` must run first, since the kernel has a divergent branch"));
        }
        widener.active = dominators.parent(block).map_or(Value::NONE, |dominator| masks[dominator]);
        let mut rest = &instructions[..];
        while let [value, ..] = *rest {
            phis.extend(Some(value).filter(|&value| widener.select.function().opcode(value) == Opcode::Phi));
            widener.select.set_point(value);
            rest = &rest[widener.visit(rest)?..];
        }
        masks[block] = widener.active;
    }
    phis.iter().for_each(|&phi| widener.fill_phis(phi));
    widener.select.build(|function| {
        widener.replaced.iter().rev().for_each(|&value| function.remove(value));
        remove_dead_code(function);
    });
    Ok(())
}

impl<'s> Widener<'s> {
    fn lane_count(&self) -> i64 {
        8 * self.part_count as i64
    }

    fn spread(&self, value: Value) -> Spread {
        if self.select.function().is_constant(value) { Spread::UNIFORM } else { self.uniformity.spread(value) }
    }

    fn is_uniform(&self, value: Value) -> bool {
        self.spread(value) == Spread::UNIFORM
    }

    /// The stride of a value that is sure to have one.
    fn sure_stride(&self, value: Value) -> Option<i64> {
        self.spread(value).stride().filter(|_| !self.spread(value).may_wrap())
    }

    fn inst(&self, value: Value) -> Inst {
        self.select.function().inst(value)
    }

    fn operands(&self, value: Value) -> &'s [Value] {
        let function = self.select.function();
        function.scratch().alloc_slice_copy(function.operands(value))
    }

    fn each_part<T>(&self, make: impl FnMut(usize) -> T) -> &'s [T] {
        let scratch = self.select.function().scratch();
        scratch.alloc_slice_fill_with(self.part_count, make)
    }

    /// Eight lanes of any value.
    fn lanes(&self, value: Value, index: usize) -> Lanes {
        let (ty, constant) = (self.inst(value).ty, self.select.function().const_bits(value));
        let part = match self.vectors[value] {
            Vector { parts: [], .. } if self.spread(value).may_wrap() => {
                self.operation(value, index).expect("only what AVX2 has is put off")
            }
            Vector { parts: [], .. } => self.stepped(value, self.spread(value).stride().unwrap_or(0), index),
            Vector { parts, is_inverted: true } => Part::Narrow(self.select.not(parts[index].first())),
            Vector { parts, .. } => parts[index],
        };
        Lanes { part, ty, constant }
    }

    fn operation(&self, value: Value, index: usize) -> Option<Part> {
        let operands: Vec<Lanes> = self.operands(value).iter().map(|&operand| self.lanes(operand, index)).collect();
        self.select.operation(self.inst(value), &operands)
    }

    /// Whether a value is a short address computation, whose vector is only needed if an index does wrap round.
    fn can_put_off(&self, value: Value, depth: u32) -> bool {
        let is_at_hand = |&operand: &Value| {
            self.sure_stride(operand).is_some()
                || !self.vectors[operand].parts.is_empty()
                || self.can_put_off(operand, depth - 1)
        };
        depth != 0
            && self.spread(value).may_wrap()
            && matches!(self.inst(value).opcode, Opcode::SExt | Opcode::ZExt | Opcode::PtrAdd)
            && self.operands(value).iter().all(is_at_hand)
    }

    fn mask(&self, value: Value, index: usize) -> Value {
        self.lanes(value, index).part.first()
    }

    /// Eight lanes of the sequence that starts at a scalar.
    fn stepped(&self, start: Value, stride: i64, index: usize) -> Part {
        let (ty, first) = (self.inst(start).ty, self.select.broadcast(start));
        if stride == 0 {
            return first;
        }
        Part::from_fn(ty, |half| {
            let steps =
                self.select.constants(ty, |lane| (lane + (8 * index + 4 * half) as u64).wrapping_mul(stride as u64));
            self.select.op(sized(ADD, ty), [first.first(), steps])
        })
    }

    fn define(&mut self, value: Value, parts: &'s [Part]) {
        self.vectors[value] = Vector { parts, is_inverted: false };
    }

    /// Deals with the first of these instructions, or with several together. Returns how many.
    fn visit(&mut self, instructions: &[Value]) -> Result<usize> {
        let value = instructions[0];
        let (inst, operands) = (self.inst(value), self.operands(value));
        if let Some(ty) =
            operands.iter().map(|&it| self.inst(it).ty).chain([inst.ty]).find(|&ty| !is_supported(inst, ty))
        {
            return Err(Error::at(
                value,
                format!("the AVX2 back end does not support `{}` on `{ty}`", inst.opcode.name()),
            ));
        }
        let intrinsic = Intrinsic::of(&self.select.function(), value);
        match inst.opcode {
            _ if let Some(intrinsic) = intrinsic => self.visit_intrinsic(value, intrinsic),
            Opcode::Alloca => self.give_each_lane_a_slot(value)?,
            Opcode::Load | Opcode::Store => return Ok(self.access_memory(instructions)),
            Opcode::LifetimeStart | Opcode::LifetimeEnd | Opcode::Prefetch => self.replaced.push(value),
            Opcode::Fence | Opcode::Trap | Opcode::DebugTrap => {}
            opcode if opcode.is_terminator() => {}
            Opcode::MemCpy | Opcode::MemSet if operands.iter().all(|&operand| self.is_uniform(operand)) => {}
            _ if inst.ty.is_void() => self.run_each_lane(value),
            _ => self.compute(value),
        }
        Ok(1)
    }

    fn compute(&mut self, value: Value) {
        let (inst, spread) = (self.inst(value), self.spread(value));
        if spread.stride().is_some() {
            self.keep_scalar(value);
        }
        if self.sure_stride(value).is_some() || self.can_put_off(value, MAX_PUT_OFF) {
            return;
        }
        let vector = if inst.opcode == Opcode::Phi {
            let block = self.select.function().block_of(value).expect("a phi stands in a block");
            let phis = |_| Part::from_fn(inst.ty, |_| self.select.build(|function| function.add_phi(block, YMM, &[])));
            Some(Vector { parts: self.each_part(phis), is_inverted: false })
        } else {
            self.logic(value).or_else(|| {
                let parts: Option<Vec<Part>> = (0..self.part_count).map(|index| self.operation(value, index)).collect();
                parts.map(|parts| Vector { parts: self.each_part(|index| parts[index]), is_inverted: false })
            })
        };
        match vector {
            Some(vector) => self.vectors[value] = vector,
            None => return self.run_each_lane(value),
        }
        self.replaced.extend(spread.stride().is_none().then_some(value));
    }

    /// Makes an instruction compute its first lane, which need not be active, and so has promised nothing.
    fn keep_scalar(&mut self, value: Value) {
        let (inst, operands) = (self.inst(value), self.operands(value));
        if needs_avx(inst) {
            let result = self.operation(value, 0).expect("AVX2 has it").first();
            self.select.build(|function| function.rewrite(value, COPY.short().inst(inst.ty), &[result]));
        } else if !operands.iter().all(|&operand| self.is_uniform(operand)) {
            let opcode = if inst.opcode == Opcode::Or { Opcode::Add } else { inst.opcode };
            self.select.build(|function| function.set_inst(value, Inst { opcode, flags: Flags::NONE, ..inst }));
        }
    }

    fn fill_phis(&self, phi: Value) {
        for (edge, &operand) in self.operands(phi).iter().enumerate() {
            let from = self.select.function().block_of_use(heddle_plugin::Use { user: phi, index: edge });
            self.select.set_point(self.select.function().terminator(from));
            for (index, phis) in self.vectors[phi].parts.iter().enumerate() {
                let incoming = self.lanes(operand, index).part;
                for (&phi, &register) in phis.registers().iter().zip(incoming.registers()) {
                    self.select.build(|function| function.set_operand(phi, edge, register));
                }
            }
        }
    }

    fn visit_intrinsic(&mut self, call: Value, intrinsic: Intrinsic) {
        match (intrinsic, self.operands(call)) {
            (Intrinsic::Launched, _) => {
                let dimension = self.select.int(Type::I32, 0).value;
                let [size, id] = [Intrinsic::LocalSize, Intrinsic::LocalId]
                    .map(|query| self.select.make(|builder| query.call(builder, Type::I64, &[dimension])));
                let left = (size - id).binary(Opcode::UMin, self.lane_count()).unsigned(Type::I32).value;
                let numbers = |index: usize| self.select.constants(Type::I32, |lane| lane + 8 * index as u64);
                let left = self.select.broadcast(left).first();
                self.define(
                    call,
                    self.each_part(|index| Part::Narrow(self.select.op(GREATER[0], [left, numbers(index)]))),
                );
                self.replaced.push(call);
            }
            (Intrinsic::Activate, &[_, mask]) => {
                self.active = mask;
                self.replaced.push(call);
            }
            (Intrinsic::Any, &[_, mask]) => {
                self.skip_by_first_lane(call, mask);
                let either =
                    (0..self.part_count).map(|index| self.mask(mask, index)).reduce(|a, b| self.select.op(OR, [a, b]));
                let bits = self.select.typed(SIGN_BITS, Type::I32, either.as_slice());
                self.select.build(|function| {
                    let zero = function.zero(Type::I32);
                    function.rewrite(call, Inst::icmp(IntPredicate::Ne, Type::I32), &[bits, zero]);
                });
            }
            _ => {}
        }
    }

    /// The lanes' copies of a private object lie one after another.
    fn give_each_lane_a_slot(&mut self, slot: Value) -> Result {
        let (size, align) = self.inst(slot).slot();
        if !self.select.function().is_static_slot(slot) || size > MAX_PRIVATE_BYTES {
            return Err(Error::at(
                slot,
                format!("a private array must have a fixed size of at most {MAX_PRIVATE_BYTES} bytes"),
            ));
        }
        let stride = size.next_multiple_of(align);
        let all = self.select.build(|function| function.add_slot(stride * self.lane_count() as u64, align));
        self.define(slot, self.each_part(|index| self.stepped(all, stride as i64, index)));
        self.replaced.push(slot);
        Ok(())
    }
}

fn is_supported(user: Inst, ty: Type) -> bool {
    match user.opcode {
        Opcode::CmpXchg | Opcode::ExtractValue => !ty.is_vector(),
        _ => ty.is_void() || ty.is_scalar() && (is_wide(ty) || matches!(ty.bits(), 1 | 8 | 16 | 32)),
    }
}

/// What is dead must go now: else it would be saved at each barrier.
fn remove_dead_code(function: &mut Function<'_>) {
    let all = function.collect(function.blocks().flat_map(|block: Block| function.instructions(block)));
    let mut is_needed = function.value_map(false);
    let mut pending = function.collect(all.iter().copied().filter(|&value| function.has_side_effects(value)));
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_needed[value], true) {
            pending.extend(function.operands(value));
        }
    }
    all.iter().rev().filter(|&&value| !is_needed[value]).for_each(|&value| function.remove(value));
}
