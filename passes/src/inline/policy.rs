//! Decides whether a call is worth inlining, by holding its [cost](super::cost) against a limit.

use std::fmt;

use heddle_plugin::analysis::{Frequencies, Loops};
use heddle_plugin::toolkit::{CallSite, Counts};
use heddle_plugin::{Attributes, Block, Function, Linkage, Opcode};

use super::cost::{CALL, Estimator};

/// Blocks that run less often than this, for one call of their function, are cold.
const COLD: f32 = 1.0 / 50.0;
/// A block that runs on this share of its loop's trips is on the main path.
const MOST_TRIPS: f32 = 0.55;
/// What the limit is divided by for a call in a cold block.
const COLD_DIVISOR: i64 = 8;
/// What a function costs besides its body: its prologue, its padding and its unwind records.
const OVERHEAD: i64 = 8;
/// What the limit for an only call is multiplied by where size matters, since such a call always saves some.
const SIZE_FACTOR: i64 = 5;
/// A function with no more instructions than this is likely to be inlined in turn.
const SMALL_CALLER: usize = 40;
/// A function that has grown to this many instructions takes large callees only in loops, and at the next only those that
/// shrink it.
const LARGE_CALLER: usize = 2_000;
const MAX_CALLER: usize = 30_000;
/// The most stack that one callee may add to its caller, which may be recursive.
const MAX_FRAME: u64 = 1024;

/// How much a call's place in its caller speaks for inlining.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Cold,
    /// It runs on only some calls of its function.
    Conditional,
    Ordinary,
    /// It runs on only some trips of a loop.
    InLoop,
    OnEachTrip,
    /// A profile has found it among the program's busiest.
    Hot,
}

impl Place {
    pub fn new(
        function: &Function<'_>,
        loops: Loops<'_>,
        frequencies: Frequencies<'_>,
        counts: Option<&Counts<'_>>,
        block: Block,
    ) -> Self {
        let (frequency, is_in_loop) = (frequencies.get(block), loops.depth(block) > 0);
        if function.opcode(function.terminator(block)) == Opcode::Unreachable {
            Self::Cold
        } else if let Some(counts) = counts {
            match counts.get(block) {
                0 => Self::Cold,
                _ if counts.is_hot(block) => Self::Hot,
                _ => Self::Ordinary,
            }
        } else if frequency <= COLD {
            if is_in_loop && frequency > COLD * COLD { Self::Conditional } else { Self::Cold }
        } else if is_in_loop {
            let trips = frequencies.get(loops.get(loops.innermost(block)).header);
            if frequency >= MOST_TRIPS * trips { Self::OnEachTrip } else { Self::InLoop }
        } else if frequency < 0.9 {
            Self::Conditional
        } else {
            Self::Ordinary
        }
    }

    fn is_repeated(self) -> bool {
        matches!(self, Self::InLoop | Self::OnEachTrip | Self::Hot)
    }
}

/// Why a call is inlined, or is not.
#[derive(Clone, Copy)]
pub enum Verdict {
    Mandatory,
    Weighed { cost: i64, limit: i64 },
    Refused(&'static str),
}

impl Verdict {
    pub fn is_favourable(self) -> bool {
        match self {
            Self::Mandatory => true,
            Self::Weighed { cost, limit } => cost <= limit,
            Self::Refused(_) => false,
        }
    }
}

/// The end of a remark.
impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Mandatory => out.write_str("because it is alwaysinline"),
            Self::Weighed { cost, limit } if cost <= limit => write!(out, "with (cost={cost}, threshold={limit})"),
            Self::Weighed { cost, limit } => write!(out, "because it costs too much (cost>={cost}, threshold={limit})"),
            Self::Refused(reason) => write!(out, "because {reason}"),
        }
    }
}

pub struct Policy<'s> {
    threshold: i64,
    sole_threshold: i64,
    loop_factor: i64,
    hint_factor: i64,
    leaf_factor: i64,
    hot_threshold: i64,
    is_small: bool,
    estimator: Estimator<'s>,
}

impl<'s> Policy<'s> {
    pub fn new(function: &Function<'s>) -> Self {
        let option = |name| i64::from(function.option::<u64>(name).min(1 << 24) as u32);
        let wants_size = function.optimizes_for_size() || function.signature().attributes().contains(Attributes::COLD);
        let quarters = match function.opt_level() {
            _ if function.minimizes_size() => 0,
            _ if wants_size => 1,
            _ if function.is_aggressive() => 6,
            level => 2 * i64::from(level.max(1)),
        };
        let unless_small = |name| if wants_size { 1 } else { option(name) };
        Self {
            threshold: option("threshold") * quarters / 4,
            sole_threshold: option("sole-threshold") / if function.opt_level() < 2 { 8 } else { 1 },
            loop_factor: unless_small("loop-factor"),
            hint_factor: option("hint-factor"),
            leaf_factor: unless_small("leaf-factor"),
            hot_threshold: option("hot-threshold") * quarters / 4,
            is_small: function.instruction_count() <= SMALL_CALLER,
            estimator: Estimator::new(function),
        }
    }

    pub fn judge(&mut self, function: &Function<'s>, site: &CallSite<'s>, place: Place) -> Verdict {
        self.weigh(function, site, place, self.limits(function, site, place))
    }

    /// For a call that has been turned down before, here or in a callee. Inlining it makes the whole function go through
    /// the clean-ups again, so it must have come to run often, or to cost nothing. `None` if it still stays.
    pub fn judge_again(&mut self, function: &Function<'s>, site: &CallSite<'s>, place: Place) -> Option<Verdict> {
        let [leaf_limit, other_limit] = self.limits(function, site, place);
        let limits = match place {
            Place::OnEachTrip | Place::Hot => [leaf_limit, other_limit],
            Place::InLoop => [leaf_limit, 0],
            Place::Cold => return None,
            _ => [0; 2],
        };
        Some(self.weigh(function, site, place, limits)).filter(|verdict| verdict.is_favourable())
    }

    fn weigh(&mut self, function: &Function<'s>, site: &CallSite<'s>, place: Place, limits: [i64; 2]) -> Verdict {
        let [leaf_limit, other_limit] = limits;
        let size = site.callee.instruction_count() as i64;
        let may_fold = || function.operands(site.call)[1..].iter().any(|&argument| function.is_constant(argument));
        // Slots and what is free seldom make up more than this, and most calls are spared the walk.
        if size > 4 * (leaf_limit + CALL) + 16 && !may_fold() {
            return Verdict::Weighed { cost: size / 4 - CALL, limit: leaf_limit };
        }
        let estimate = self.estimator.estimate(function, site.call, &site.callee, limits);
        if estimate.needs_own_frame {
            return Verdict::Refused("it needs a frame of its own");
        }
        if estimate.frame > MAX_FRAME {
            return Verdict::Refused("it needs too much stack");
        }
        // Cold code takes as much room, but no registers from the code that matters.
        let cold_cost = if place.is_repeated() { estimate.cold_cost / 2 } else { estimate.cold_cost };
        let limit = if estimate.is_leaf { leaf_limit } else { other_limit };
        Verdict::Weighed { cost: estimate.cost + cold_cost, limit }
    }

    /// The most that a callee may cost, if it makes no call and if it does.
    fn limits(&self, function: &Function<'s>, site: &CallSite<'s>, place: Place) -> [i64; 2] {
        let is_rare = site.attributes.intersects(Attributes::COLD | Attributes::NO_RETURN);
        if is_rare || function.instruction_count() > MAX_CALLER {
            return [0; 2];
        }
        let is_hinted = site.attributes.intersects(Attributes::INLINE_HINT | Attributes::HOT);
        let each_trip = self.threshold * self.loop_factor;
        let in_loop = if place == Place::InLoop { (self.threshold + each_trip) / 2 } else { each_trip };
        let limits = [
            self.threshold,
            if is_hinted { self.threshold * self.hint_factor } else { 0 },
            if place.is_repeated() { in_loop } else { 0 },
            if place == Place::Hot { self.hot_threshold } else { 0 },
            self.limit_without_growth(function, site, place),
        ];
        let other = limits.into_iter().fold(0, i64::max);
        match place {
            Place::Cold => [other.min(self.threshold * self.hint_factor) / COLD_DIVISOR; 2],
            // A large caller has saved its registers anyway.
            Place::Conditional if !self.is_small => [other; 2],
            Place::InLoop => [other.max(each_trip), other],
            _ => [other.max(self.threshold * self.leaf_factor), other],
        }
    }

    /// The limit that a callee earns by going away once its calls are inlined.
    fn limit_without_growth(&self, function: &Function<'s>, site: &CallSite<'s>, place: Place) -> i64 {
        let linkage = function.symbol_info(site.symbol).linkage;
        if !site.callee.is_named_only_here() {
            return if linkage.is_local() && site.callee.mentions() == 2 { OVERHEAD } else { 0 };
        }
        // An `alwaysinline` caller is copied to each of its own callers, and the callee with it.
        if function.optimizes_for_size() && function.signature().attributes().contains(Attributes::ALWAYS_INLINE) {
            return 0;
        }
        // A quick test in front of a slow path is worth more in its own callers than the slow path is in it.
        let is_slow_path = self.is_small && place == Place::Conditional && !function.optimizes_for_size();
        match linkage {
            _ if linkage.is_local() && function.optimizes_for_size() => self.sole_threshold * SIZE_FACTOR,
            _ if linkage.is_local() && !is_slow_path && function.instruction_count() < LARGE_CALLER => {
                self.sole_threshold
            }
            _ if linkage.is_local() && place.is_repeated() => self.sole_threshold,
            _ if linkage.is_local() => self.sole_threshold / 5,
            // Other modules may have copies too.
            Linkage::LinkOnceOdr if !is_slow_path => self.sole_threshold / 5,
            _ => 0,
        }
    }
}
