//! Any shuffle, of any number of registers.
//!
//! Most instructions move lanes only [`within`] the 128-bit halves of a register, and a few move them [`across`]. For
//! each kind there are several strategies. The planner tries all that apply, and keeps the cheapest. Strategies are
//! written so that the shuffles of one group, such as the results of a deinterleaving, have their first steps in
//! common; the legaliser makes those once.

mod across;
mod picks;
mod within;

use std::cell::RefCell;
use std::rc::Rc;

use heddle_legalize::Term;
use heddle_plugin::Type;
use heddle_x86_isa::table::Op;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::picks::{Node, Picks};
use super::Vectors;
use super::machine::{Machine, is_wide, packed, row_for};
use crate::features::Features;

enum Step {
    Constant(SmallVec<[u8; 32]>),
    Instruction(Machine, SmallVec<[Node; 3]>),
    HighHalf(Node),
    /// A half of each of two registers.
    Halves([(Node, u8); 2]),
}

impl Step {
    /// In halves of an instruction. A constant takes a register or a load, and crossing halves is slow.
    fn cost(&self) -> usize {
        match self {
            Self::Constant(_) => 1,
            Self::Instruction(machine, _) if packed!(vpermq vpermd pblendvb).contains(&machine.op) => 3,
            Self::Instruction(..) | Self::Halves([(_, 0), (_, 1)]) => 2,
            Self::HighHalf(_) | Self::Halves(_) => 3,
        }
    }
}

struct Planner {
    features: Features,
    /// Whether the lanes are floats, which some processors take longer to pass to an instruction for integers.
    is_float: bool,
    /// Whether instructions are on 256-bit registers. A shuffle of 16 bytes is then done to both halves.
    is_wide: bool,
    steps: Vec<Step>,
}

/// A way to do some shuffles.
type Strategy = fn(&mut Planner, &Picks) -> Option<Node>;

impl Planner {
    fn has(&self, op: Op) -> bool {
        row_for(self.features, op, self.is_wide).is_some()
    }

    fn add(&mut self, step: Step) -> Node {
        self.steps.push(step);
        Node::Step(self.steps.len() as u16 - 1)
    }

    fn op<const N: usize>(&mut self, op: Op, inputs: [Node; N]) -> Node {
        self.op_with(op, 0, inputs)
    }

    fn op_with<const N: usize>(&mut self, op: Op, imm: u8, inputs: [Node; N]) -> Node {
        self.add(Step::Instruction(Machine::exact(op, self.is_wide, imm), SmallVec::from_slice(&inputs)))
    }

    /// A register of these bytes, over and over.
    fn constant(&mut self, bytes: impl Iterator<Item = u8> + Clone) -> Node {
        self.add(Step::Constant(bytes.cycle().take(if self.is_wide { 32 } else { 16 }).collect()))
    }

    fn sized<T>(&mut self, is_wide: bool, plan: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_wide, is_wide);
        let result = plan(self);
        self.is_wide = outer;
        result
    }

    /// Of those that cost the same, the first wins.
    fn cheapest(&mut self, picks: &Picks, strategies: &[Strategy]) -> Option<Node> {
        const ONE_INSTRUCTION: usize = 2;
        let (start, mut best) = (self.steps.len(), None::<(usize, Node, Vec<Step>)>);
        for strategy in strategies {
            let (result, steps) = (strategy(self, picks), self.steps.split_off(start));
            let cost = steps.iter().map(Step::cost).sum();
            if let Some(result) = result.filter(|_| best.as_ref().is_none_or(|best| cost < best.0)) {
                best = Some((cost, result, steps));
                if cost <= ONE_INSTRUCTION {
                    break;
                }
            }
        }
        let (_, result, steps) = best?;
        self.steps.extend(steps);
        Some(result)
    }
}

/// Steps, and the register that holds the result.
type Plan = (Rc<[Step]>, Node);

thread_local! {
    /// Trying every strategy is slow, and a program has few distinct shuffles.
    static PLANS: RefCell<FxHashMap<(Features, Type, Picks), Plan>> = RefCell::default();
}

fn plan(features: Features, ty: Type, picks: Picks) -> Plan {
    const MAX_PLANS: usize = 1024;
    PLANS.with_borrow_mut(|plans| {
        if plans.len() == MAX_PLANS {
            plans.clear();
        }
        let plan = plans.entry((features, ty, picks)).or_insert_with_key(|(.., picks)| {
            let mut planner =
                Planner { features, is_float: ty.lane().is_float(), is_wide: is_wide(ty), steps: Vec::new() };
            let result = planner.shuffle(picks);
            (planner.steps.into(), result)
        });
        plan.clone()
    })
}

impl Vectors {
    pub fn shuffle<'l>(self, ty: Type, picks: &[heddle_legalize::Pick<'l>]) -> Option<Term<'l>> {
        let legalizer = picks.iter().flatten().next()?.0.legalizer;
        let mut sources: Vec<(Term<'l>, Node)> = Vec::new();
        let picks = picks.iter().map(|&pick| {
            let (source, at) = pick?;
            let node = sources.iter().find(|known| known.0.is(source)).map(|known| known.1).unwrap_or_else(|| {
                let node = if source.constant() == Some(0) { Node::Zero } else { Node::Source(sources.len() as u16) };
                sources.push((source, node));
                node
            });
            Some((node, at as u8))
        });
        let (steps, result) = plan(self.0, ty, Picks::new(ty.lane().size() as u8, picks));

        let narrow = legalizer.types().chunk_of(ty.lane());
        let sized = |is_wide| narrow.lane().vector(narrow.lanes() << u32::from(is_wide));
        let term = |made: &[Term<'l>], node, is_wide| match node {
            Node::Zero => legalizer.int(sized(is_wide), 0),
            Node::Source(index) => sources[usize::from(index)].0,
            Node::Step(index) => made[usize::from(index)],
        };
        let mut made = Vec::with_capacity(steps.len());
        for step in steps.iter() {
            made.push(match *step {
                Step::Constant(ref bytes) => legalizer.of_bytes(Type::I8.vector(bytes.len() as u32), bytes),
                Step::Instruction(machine, ref inputs) => {
                    let is_wide = machine.kind == super::Kind::Wide;
                    let inputs = legalizer.collect(inputs.iter().map(|&input| term(&made, input, is_wide)));
                    legalizer.insert(machine.inst(sized(is_wide)), inputs)
                }
                Step::HighHalf(node) => term(&made, node, true).half(1),
                Step::Halves(halves) => {
                    of_halves(sized(true), halves.map(|(node, half)| (term(&made, node, true), half)))
                }
            });
        }
        Some(match term(&made, result, is_wide(ty)) {
            result if result.ty == ty => result,
            result if is_wide(ty) => result.join(legalizer.poison(narrow)),
            result => result.half(0),
        })
    }
}

fn of_halves<'l>(ty: Type, [(low, low_half), (high, high_half)]: [(Term<'l>, u8); 2]) -> Term<'l> {
    let is_at_hand =
        |register: Term<'l>, half| half == 0 || register.joined().is_some() || register.constant().is_some();
    let (op, imm) = match (low_half, high_half) {
        (0, 1) if high.constant().is_none() => (packed!(blendps), 0xf0),
        _ if is_at_hand(low, low_half) && is_at_hand(high, high_half) => {
            return low.half(low_half.into()).join(high.half(high_half.into()));
        }
        _ => (packed!(vperm2f128), low_half | (2 + high_half) << 4),
    };
    low.legalizer.insert(Machine::exact(op, true, imm).inst(ty), &[low, high])
}
