//! The order in which workers take functions.
//!
//! A depth-first search of the call graph ranks the functions, callees first. A function waits for those that it names
//! and that rank below it, and sees no others. So each cycle is cut at the same edge however the threads run.
//!
//! A function also waits for those in the tables that it names, if they rank below it. The search starts from what
//! tables hold, so most do; but it does not follow tables, which would add cycles and cut real calls.

use std::collections::BinaryHeap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use heddle_ir::records::Cover;
use heddle_plugin::Symbol;

use crate::trace::{self, Plot, Zone};
use crate::unit::Unit;

const UNRANKED: u32 = u32::MAX;
const WORKER_STACK_BYTES: usize = 8 << 20;

/// The functions of one phase.
pub struct CallOrder {
    /// By rank.
    pub functions: Vec<Symbol>,
    /// By rank, the functions to wait for, each once.
    callees: Vec<Vec<Symbol>>,
    /// By symbol.
    ranks: Vec<u32>,
}

impl CallOrder {
    pub fn independent(unit: &Unit<'_>, functions: Vec<Symbol>) -> Self {
        let mut ranks = vec![UNRANKED; unit.order.len()];
        (0..).zip(&functions).for_each(|(rank, function)| ranks[function.index()] = rank);
        Self { callees: vec![Vec::new(); functions.len()], functions, ranks }
    }

    pub fn bottom_up(unit: &Unit<'_>, functions: &[Symbol]) -> Self {
        let mut is_waiting = vec![false; unit.order.len()];
        functions.iter().for_each(|function| is_waiting[function.index()] = true);
        let mut order = Self::independent(unit, Vec::new());
        let mut last_caller = vec![Symbol::NONE; unit.order.len()];
        // The bottom of the stack stands for a caller of everything.
        let in_tables = unit.order.iter().flat_map(|&symbol| unit.module[symbol].table_entries());
        let roots: Vec<Symbol> = in_tables.chain(functions.iter().copied()).collect();
        let mut stack = vec![(Symbol::NONE, roots.iter())];
        while let Some((function, named)) = stack.last_mut() {
            if let Some(&next) = named.find(|named| std::mem::take(&mut is_waiting[named.index()])) {
                stack.push((next, unit.module[next].references.iter()));
                continue;
            }
            if let Some(function) = function.some() {
                let is_new_callee = |callee: &Symbol| {
                    order.ranks[callee.index()] != UNRANKED
                        && std::mem::replace(&mut last_caller[callee.index()], function) != function
                };
                let named = unit.module[function].references.iter().copied();
                let within_reach = named.clone().chain(named.flat_map(|symbol| unit.module[symbol].table_entries()));
                order.callees.push(within_reach.filter(is_new_callee).collect());
                order.ranks[function.index()] = order.functions.len() as u32;
                order.functions.push(function);
            }
            stack.pop();
        }
        order
    }
}

/// Has the workers process every function, given with those that it has waited for. The calling thread is the first.
pub fn run<W: Send, T: Send>(
    workers: &mut [W],
    unit: &Unit<'_>,
    order: &CallOrder,
    process: impl Fn(&mut W, Symbol, &[Symbol]) -> T + Sync,
) -> Vec<T> {
    let process = |worker: &mut W, rank: usize| process(worker, order.functions[rank], &order.callees[rank]);
    let (own, others) = workers.split_first_mut().expect("there is a worker");
    if others.is_empty() {
        let count = order.functions.len();
        let ranks = (0..count).inspect(|rank| trace::plot(Plot::Queue, count - rank - 1));
        return ranks.map(|rank| process(own, rank)).collect();
    }

    let queue = Queue::new(unit, order);
    let drain = &|worker: &mut W| {
        let (mut results, mut finished) = (Vec::new(), None);
        while let Some(rank) = queue.next(finished) {
            // Others may be waiting for this function, even if it panics.
            results.push(catch_unwind(AssertUnwindSafe(|| process(worker, rank))));
            finished = Some(rank);
        }
        results
    };
    let cover = Cover::current();
    let results = std::thread::scope(|scope| {
        let spawn = |(index, worker)| {
            let thread =
                std::thread::Builder::new().name(format!("heddle worker {index}")).stack_size(WORKER_STACK_BYTES);
            // If the system has no more threads, those that there are do the work.
            thread.spawn_scoped(scope, move || cover.extend_to(|| drain(worker))).ok()
        };
        let threads: Vec<_> = (1..).zip(others).filter_map(spawn).collect();
        let mut results = drain(own);
        let _zone = queue.waiting_for_the_end();
        for thread in threads {
            results.extend(thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        results
    });
    results.into_iter().map(|result| result.unwrap_or_else(|panic| resume_unwind(panic))).collect()
}

/// Hands out the ranks of functions whose callees are done, first those on which the most work hangs.
struct Queue<'a> {
    /// By rank.
    names: Vec<&'a str>,
    callers: Vec<Vec<usize>>,
    urgency: Vec<u64>,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    ready: BinaryHeap<(u64, usize)>,
    unfinished_callees: Vec<usize>,
    running: Vec<usize>,
    not_started: usize,
    sleepers: usize,
}

impl<'a> Queue<'a> {
    fn new(unit: &'a Unit<'_>, order: &CallOrder) -> Self {
        let count = order.functions.len();
        let (mut callers, mut urgency) = (vec![Vec::new(); count], vec![0; count]);
        for rank in (0..count).rev() {
            urgency[rank] += unit.weight(order.functions[rank]);
            for callee in order.callees[rank].iter().map(|callee| order.ranks[callee.index()] as usize) {
                callers[callee].push(rank);
                urgency[callee] = urgency[callee].max(urgency[rank]);
            }
        }
        let ready =
            (0..count).filter(|&rank| order.callees[rank].is_empty()).map(|rank| (urgency[rank], rank)).collect();
        let unfinished_callees = order.callees.iter().map(Vec::len).collect();
        let state =
            Mutex::new(State { ready, unfinished_callees, running: Vec::new(), not_started: count, sleepers: 0 });
        let names = order.functions.iter().map(|&function| &*unit.module[function].name).collect();
        Self { names, callers, urgency, state, changed: Condvar::new() }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A zone that names the functions that other workers have.
    fn waiting(&self, name: &str, state: &State) -> Option<Zone> {
        let running = || state.running.iter().map(|&rank| self.names[rank]).collect::<Vec<_>>().join(", ");
        trace::is_on().then(|| trace::zone(name, &running()))
    }

    fn waiting_for_the_end(&self) -> Option<Zone> {
        self.waiting("wait at a barrier", &self.lock())
    }

    /// Reports the function that this worker has finished, and waits for its next. `None` once all have been handed out.
    fn next(&self, finished: Option<usize>) -> Option<usize> {
        let mut state = self.lock();
        state.running.retain(|&rank| Some(rank) != finished);
        for &caller in finished.map_or(&[][..], |rank| &self.callers[rank]) {
            state.unfinished_callees[caller] -= 1;
            if state.unfinished_callees[caller] == 0 {
                state.ready.push((self.urgency[caller], caller));
            }
        }
        while state.ready.is_empty() && state.not_started != 0 {
            let _zone = self.waiting("wait for a callee", &state);
            state.sleepers += 1;
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.sleepers -= 1;
        }
        let (_, rank) = state.ready.pop()?;
        state.not_started -= 1;
        state.running.push(rank);
        trace::plot(Plot::Queue, state.ready.len());
        if state.sleepers != 0 && (!state.ready.is_empty() || state.not_started == 0) {
            self.changed.notify_all();
        }
        Some(rank)
    }
}
