//! Gives each value of a wave that varies from lane to lane its vector.
//!
//! `lane-masks` has made the control flow that of the whole wave, so no edge has to change. A uniform value stays the
//! scalar that it is. So does one with a stride, which now stands for its first lane; its vector is made where one is
//! needed. Every other value is replaced by a vector with a lane for each work-item.
//!
//! The same vector may be made many times over, and too late or too often: `gvn` and `gcm` see to that.

mod each_lane;
mod guards;
mod known;
mod memory;
mod records;
mod vectors;
mod width;
mod windows;

use heddle_plugin::analysis::{Dominators, Spread, Uniformity};
use heddle_plugin::expression::{Cursor, Expression, Term};
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{
    Block, BlockMap, Error, Flags, Function, Inst, IntPredicate, List, Opcode, Result, Type, Value, ValueMap,
};
pub use width::{choose_lanes, is_wide};

use crate::cleanup;
use crate::versions::Versions;

/// The most private memory that one array of a work-item may take.
const MAX_PRIVATE_BYTES: u64 = 1 << 20;
/// How many operations deep a vector may be made only where it is used.
const MAX_PUT_OFF: u32 = 4;

struct Widener<'s> {
    cursor: Cursor<'s>,
    uniformity: Uniformity<'s>,
    lane_count: u32,
    has_barriers: bool,
    /// Whether the current instruction is in the [version](crate::versions) for regular launches.
    is_regular: bool,
    /// `NONE` for a value whose vector is made where it is needed.
    vectors: ValueMap<'s, Value>,
    /// The mask of the lanes that are active where the current instruction stands.
    active: Value,
    /// Stack slots through which single lanes are reached.
    buffers: List<'s, Value>,
    /// The instructions that new ones have replaced.
    replaced: List<'s, Value>,
    /// Scalars, each with a cheaper one that takes its place once nothing asks how it came about.
    simplified: Vec<(Value, Value)>,
}

/// Gives the slots that hold private memory.
pub fn widen(function: &mut Function<'_>, lane_count: u32) -> Result<Vec<Value>> {
    let (dominators, uniformity) = (Dominators::of(function), Uniformity::of(function));
    // The entry block may be split further down, and a slot must not leave it.
    let first = function.first_insertion_point(Block::ENTRY);
    let slots: Vec<Value> = function.instructions(Block::ENTRY).filter(|&it| function.is_static_slot(it)).collect();
    slots.iter().filter(|&&slot| slot != first).for_each(|&slot| function.move_before(slot, first));
    let versions = Versions::of(function);
    let has_barriers =
        function.instruction_list().iter().any(|&it| Intrinsic::of(function, it) == Some(Intrinsic::Barrier));
    let mut masks: BlockMap<'_, Value> = function.block_map(Value::NONE);
    let (vectors, buffers, replaced) = (function.value_map(Value::NONE), function.list(), function.list());
    let cursor = Cursor::before(function, first);
    let mut widener = Widener {
        cursor,
        uniformity,
        lane_count,
        has_barriers,
        is_regular: false,
        vectors,
        active: Value::NONE,
        buffers,
        replaced,
        simplified: Vec::new(),
    };

    let mut phis = Vec::new();
    for &block in dominators.preorder() {
        let instructions: Vec<Value> = widener.cursor.function().instructions(block).collect();
        if uniformity.diverges(block) {
            return Err(Error::new("`lane-masks` must run first, since the kernel has a divergent branch"));
        }
        widener.is_regular = versions.is_some_and(|versions| dominators.dominates(versions.regular, block));
        widener.active = dominators.parent(block).map_or(Value::NONE, |dominator| masks[dominator]);
        let mut rest = &instructions[..];
        while let [value, ..] = *rest {
            phis.extend(Some(value).filter(|&value| widener.cursor.function().opcode(value) == Opcode::Phi));
            widener.cursor.set_point(value);
            rest = &rest[widener.visit(rest)?..];
        }
        masks[block] = widener.active;
    }
    phis.iter().filter(|&&phi| widener.vectors[phi] != Value::NONE).for_each(|&phi| widener.fill_phi(phi));
    widener.cursor.build(|function| {
        widener.replaced.iter().rev().for_each(|&value| function.remove(value));
        widener.simplified.iter().for_each(|&(old, new)| function.replace(old, new));
        // What is dead would be saved at each barrier, and a constant bound makes for a shorter loop.
        cleanup::fold_constants(function);
        cleanup::remove_dead_code(function);
    });
    Ok(slots)
}

impl<'s> Widener<'s> {
    fn spread(&self, value: Value) -> Spread {
        match self.inst(value) {
            inst if inst.opcode.is_constant() => Spread::UNIFORM,
            // By now it has room for all lanes.
            inst if inst.opcode == Opcode::Alloca => {
                Spread::strided((inst.slot().0 / u64::from(self.lane_count)) as i64, false)
            }
            _ => self.uniformity.spread(value),
        }
    }

    fn is_uniform(&self, value: Value) -> bool {
        self.spread(value) == Spread::UNIFORM
    }

    /// The stride of a value that is sure to have one.
    fn sure_stride(&self, value: Value) -> Option<i64> {
        self.spread(value).stride().filter(|_| !self.spread(value).may_wrap())
    }

    fn inst(&self, value: Value) -> Inst {
        self.cursor.function().inst(value)
    }

    fn intrinsic(&self, value: Value) -> Option<Intrinsic> {
        Intrinsic::of(&self.cursor.function(), value)
    }

    fn operands(&self, value: Value) -> &'s [Value] {
        let function = self.cursor.function();
        function.scratch().alloc_slice_copy(function.operands(value))
    }

    /// The lanes of any value.
    fn vector(&self, value: Value) -> Term<'s> {
        match self.vectors[value].some() {
            Some(vector) => self.cursor.term(vector),
            None if self.spread(value).may_wrap() => self.operation(value).expect("only arithmetic is put off"),
            None => self.stepped(value, self.spread(value).stride().unwrap_or(0)),
        }
    }

    /// Whether a value is a short address computation, whose vector is only needed if an index does wrap round.
    fn can_put_off(&self, value: Value, depth: u32) -> bool {
        let is_at_hand = |&operand: &Value| {
            self.sure_stride(operand).is_some()
                || self.vectors[operand] != Value::NONE
                || self.can_put_off(operand, depth - 1)
        };
        depth != 0
            && self.spread(value).may_wrap()
            && matches!(self.inst(value).opcode, Opcode::SExt | Opcode::ZExt | Opcode::PtrAdd)
            && self.operands(value).iter().all(is_at_hand)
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
        match inst.opcode {
            _ if let Some(intrinsic) = self.intrinsic(value) => self.visit_intrinsic(value, intrinsic),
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
            self.simplified.extend(self.as_wide_id(value).map(|id| (value, id.value)));
        }
        if self.sure_stride(value).is_some() || self.can_put_off(value, MAX_PUT_OFF) {
            return;
        }
        let vector = if inst.opcode == Opcode::Phi {
            let block = self.cursor.function().block_of(value).expect("a phi stands in a block");
            Some(self.cursor.make(|function| function.add_phi(block, self.vector_type(inst.ty), &[])))
        } else {
            self.operation(value)
        };
        match vector {
            Some(vector) => self.vectors[value] = vector.value,
            None => return self.run_each_lane(value),
        }
        self.replaced.extend(spread.stride().is_none().then_some(value));
    }

    /// Makes an instruction compute its first lane, which need not be active, and so has promised nothing.
    fn keep_scalar(&mut self, value: Value) {
        let (inst, operands) = (self.inst(value), self.operands(value));
        if !operands.iter().all(|&operand| self.is_uniform(operand)) {
            let opcode = if inst.opcode == Opcode::Or { Opcode::Add } else { inst.opcode };
            self.cursor.build(|function| function.set_inst(value, Inst { opcode, flags: Flags::NONE, ..inst }));
        }
    }

    fn fill_phi(&self, phi: Value) {
        for (edge, &operand) in self.operands(phi).iter().enumerate() {
            let from = self.cursor.function().block_of_use(heddle_plugin::Use { user: phi, index: edge });
            self.cursor.set_point(self.cursor.function().terminator(from));
            let incoming = self.vector(operand).value;
            self.cursor.build(|function| function.set_operand(self.vectors[phi], edge, incoming));
        }
    }

    fn visit_intrinsic(&mut self, call: Value, intrinsic: Intrinsic) {
        match (intrinsic, self.operands(call)) {
            (Intrinsic::Launched, _) if self.is_regular => {
                self.vectors[call] = self.constants(self.vector_type(Type::I1), |_| 1).value;
                self.replaced.push(call);
            }
            (Intrinsic::Launched, _) => {
                let dimension = self.cursor.int(Type::I32, 0).value;
                let [size, id] = [Intrinsic::LocalSize, Intrinsic::LocalId]
                    .map(|query| self.cursor.make(|builder| query.call(builder, Type::I64, &[dimension])));
                let left = self.splat((size - id).binary(Opcode::UMin, self.lane_count).unsigned(Type::I32));
                self.vectors[call] = left.icmp(IntPredicate::Sgt, self.constants(left.ty, |lane| lane)).value;
                self.replaced.push(call);
            }
            (Intrinsic::Activate, &[_, mask]) => {
                self.active = mask;
                self.replaced.push(call);
            }
            (Intrinsic::Any, &[_, mask]) => self.test_any(call, mask),
            _ => {}
        }
    }

    /// The lanes' copies of a private object lie one after another.
    fn give_each_lane_a_slot(&self, slot: Value) -> Result {
        let (size, align) = self.inst(slot).slot();
        if !self.cursor.function().is_static_slot(slot) || size > MAX_PRIVATE_BYTES {
            return Err(Error::at(
                slot,
                format!("a private array must have a fixed size of at most {MAX_PRIVATE_BYTES} bytes"),
            ));
        }
        let all = Inst::alloca(size.next_multiple_of(align) * u64::from(self.lane_count), align);
        self.cursor.build(|function| function.set_inst(slot, all));
        Ok(())
    }
}

fn is_supported(user: Inst, ty: Type) -> bool {
    match user.opcode {
        Opcode::CmpXchg | Opcode::ExtractValue => !ty.is_vector(),
        _ => ty.is_void() || ty.is_scalar() && matches!(ty.bits(), 1 | 8 | 16 | 32 | 64),
    }
}
