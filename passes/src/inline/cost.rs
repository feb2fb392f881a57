//! Decides whether a call is worth inlining.
//!
//! A callee costs about one for each machine instruction that it would add, less what the call itself costs. What
//! depends only on constant arguments is free, as are accesses to the caller's slots, which `sroa` will remove.

use heddle_plugin::analysis::Loops;
use heddle_plugin::toolkit::Counts;
use heddle_plugin::{Attributes, Block, Function, List, Opcode};

use super::Site;

/// A call's cost, without its arguments: the call, the return, and the registers saved around it.
const CALL: i64 = 5;
/// The saving expected of a branch whose condition becomes constant, for the code that it cuts off.
const FOLDED_BRANCH: i64 = 4;
/// The saving expected of an indirect call that becomes direct.
const REVEALED_CALL: i64 = 20;
/// Blocks that run less often than this, for one call of their function, are cold.
const COLD: f32 = 1.0 / 50.0;
/// What the threshold is multiplied by for a callee that is declared `inline` or `hot`.
const HINT_FACTOR: i64 = 6;
/// The same for a callee that makes no call that returns, so that its caller keeps all its registers.
const LEAF_FACTOR: i64 = 3;
/// What the limit is divided by for a call in a cold block.
const COLD_DIVISOR: i64 = 8;
/// A function that has grown to this many instructions takes only callees that shrink it.
const MAX_CALLER: usize = 30_000;
/// The most stack that one callee may add to its caller, which may be recursive.
const MAX_FRAME: u64 = 1024;

/// How much a call's place in its caller speaks for inlining.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Cold,
    Ordinary,
    InLoop,
    /// A profile has found it among the program's busiest.
    Hot,
}

impl Place {
    pub fn new(
        function: &Function<'_>,
        loops: Loops<'_>,
        counts: Option<&Counts<'_>>,
        block: Block,
        frequency: f32,
    ) -> Self {
        if function.opcode(function.terminator(block)) == Opcode::Unreachable {
            Self::Cold
        } else if let Some(counts) = counts {
            match counts.get(block) {
                0 => Self::Cold,
                _ if counts.is_hot(block) => Self::Hot,
                _ => Self::Ordinary,
            }
        } else if loops.depth(block) > 0 && frequency > COLD {
            Self::InLoop
        } else if loops.depth(block) > 0 || frequency > COLD {
            Self::Ordinary
        } else {
            Self::Cold
        }
    }
}

/// What a value of the callee would be in the caller.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Known {
    Nothing,
    /// It is constant in the callee already.
    Literal,
    Constant,
    SlotAddress,
    /// An `ObjectSize`, which will be a constant.
    Size,
}

/// The most that a callee may cost, if it makes no call and if it does.
#[derive(Clone, Copy)]
struct Limits {
    leaf: i64,
    other: i64,
}

pub struct Policy<'s> {
    threshold: i64,
    sole_threshold: i64,
    hot_threshold: i64,
    loop_factor: i64,
    known: List<'s, Known>,
}

impl<'s> Policy<'s> {
    pub fn new(function: &Function<'s>) -> Self {
        let option = |name| i64::from(function.option::<u64>(name).min(1 << 24) as u32);
        let is_small = function.signature().attributes().intersects(Attributes::OPT_SIZE | Attributes::COLD);
        let divisor = if is_small { 4 } else { 3 - i64::from(function.opt_level().clamp(1, 2)) };
        Self {
            threshold: option("threshold") / divisor,
            sole_threshold: option("sole-threshold") / divisor,
            hot_threshold: option("hot-threshold") / divisor,
            loop_factor: option("loop-factor"),
            known: function.list(),
        }
    }

    pub fn wants(&mut self, function: &Function<'s>, site: &Site<'s>, place: Place) -> bool {
        let limits = self.limits(function, site, place);
        // Folding seldom removes more than this, and it bounds the time spent on each call.
        site.callee.instruction_count() as i64 <= 3 * (limits.leaf + CALL) + 16 && self.fits(function, site, limits)
    }

    fn limits(&self, function: &Function<'s>, site: &Site<'s>, place: Place) -> Limits {
        let is_rare = site.attributes.intersects(Attributes::COLD | Attributes::NO_RETURN);
        if is_rare || function.instruction_count() > MAX_CALLER {
            return Limits { leaf: 0, other: 0 };
        }
        let is_sole_call = site.callee.mentions() == 1 && function.symbol_info(site.symbol).linkage.is_local();
        let is_hinted = site.attributes.intersects(Attributes::INLINE_HINT | Attributes::HOT);
        let base = if is_sole_call { self.sole_threshold } else { self.threshold };
        let by_place = match place {
            Place::Hot => self.hot_threshold.max(base * self.loop_factor),
            Place::InLoop => base * self.loop_factor,
            _ => base,
        };
        let other = by_place.max(if is_hinted { self.threshold * HINT_FACTOR } else { 0 });
        match place {
            Place::Cold => Limits { leaf: other / COLD_DIVISOR, other: other / COLD_DIVISOR },
            _ => Limits { leaf: other.max(self.threshold * LEAF_FACTOR), other },
        }
    }

    /// False also if the callee needs too much stack, or its own frame.
    fn fits(&mut self, function: &Function<'s>, site: &Site<'s>, limits: Limits) -> bool {
        let arguments = &function.operands(site.call)[1..];
        let mut cost = -CALL - arguments.len() as i64;
        let may_fold = arguments.iter().any(|&argument| function.is_constant(argument));
        let (mut frame, mut limit) = (0, limits.leaf);
        self.known.clear();
        let mut values = site.callee.values().peekable();
        while let Some((inst, operands)) = values.next() {
            let known = |index: usize| self.known.get(operands[index].index()).copied().unwrap_or(Known::Nothing);
            let all = || (0..operands.len()).map(known);
            let folds = || all().all(|k| matches!(k, Known::Literal | Known::Constant)) && !operands.is_empty();
            let (result, price) = match inst.opcode {
                Opcode::Argument => match arguments.get(inst.imm as usize) {
                    Some(&argument) if function.is_constant(argument) => (Known::Constant, 0),
                    Some(&argument) if function.is_static_slot(argument) => (Known::SlotAddress, 0),
                    _ => (Known::Nothing, 0),
                },
                opcode if opcode.is_constant() => (Known::Literal, 0),
                Opcode::Alloca if operands.is_empty() => {
                    frame += inst.slot().0.min(MAX_FRAME + 1);
                    (Known::Nothing, 0)
                }
                Opcode::Alloca | Opcode::FrameAddress | Opcode::ReturnAddress => return false,
                Opcode::Jump | Opcode::Ret | Opcode::Unreachable | Opcode::Phi => (Known::Nothing, 0),
                Opcode::LifetimeStart | Opcode::LifetimeEnd => (Known::Nothing, 0),
                Opcode::Branch if known(0) == Known::Constant => (Known::Nothing, -FOLDED_BRANCH),
                Opcode::Switch if known(0) == Known::Constant => {
                    (Known::Nothing, -FOLDED_BRANCH * (operands.len() as i64 - 1))
                }
                Opcode::Switch => (Known::Nothing, operands.len() as i64 + 1),
                Opcode::Call | Opcode::Invoke if known(0) == Known::Constant => (Known::Nothing, -REVEALED_CALL),
                // A fortified copy or fill nearly always becomes the plain one.
                Opcode::Call if operands.len() == 5 && known(4) == Known::Size => {
                    (Known::Nothing, if matches!(known(3), Known::Literal | Known::Constant) { 2 } else { CALL })
                }
                Opcode::ObjectSize => (Known::Size, 0),
                Opcode::Call | Opcode::Invoke => {
                    // Nothing is kept across a call that never comes back.
                    if values.peek().is_none_or(|(next, _)| next.opcode != Opcode::Unreachable) {
                        limit = limits.other;
                    }
                    (Known::Nothing, CALL + operands.len() as i64 - 1)
                }
                Opcode::Load | Opcode::Store => (Known::Nothing, (known(0) != Known::SlotAddress).into()),
                Opcode::MemCpy | Opcode::MemMove | Opcode::MemSet => (Known::Nothing, CALL),
                _ if folds() => (Known::Constant, 0),
                Opcode::PtrAdd if matches!(known(1), Known::Literal | Known::Constant) => (known(0), 0),
                Opcode::Trunc | Opcode::PtrToInt | Opcode::IntToPtr | Opcode::Bitcast => (Known::Nothing, 0),
                Opcode::ExtractValue | Opcode::InsertValue | Opcode::Freeze => (Known::Nothing, 0),
                _ => (Known::Nothing, 1),
            };
            self.known.push(result);
            cost += price;
            if cost > limit && !may_fold {
                return false;
            }
        }
        frame <= MAX_FRAME && cost <= limit
    }
}
