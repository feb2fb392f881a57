//! Lasting components follow their rules under random orders of passes, and between any two forms of IR.
//!
//! A random program is full of calls to `@mark`, and its calls, values, blocks and edges have items. A last pass makes
//! each call hand over the items that it has by then. Passes keep the order in which calls run, so the run of the
//! optimised program can be held against that of the original, event by event.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt::Write;

use heddle::plugin::lasting::{Edge, Lasting, Merge, NO_SANITIZE};
use heddle::plugin::{Block, Function, Opcode, Pass, Type, Value};
use heddle::{Compiler, Imports, Module, Options};

const EITHER: Lasting<Value, u64> = Lasting::on_values("either").merged_by(Merge::Union);
const BOTH: Lasting<Value, u64> = Lasting::on_values("both").merged_by(Merge::Intersection);
const SAME: Lasting<Value, u64> = Lasting::on_values("same").merged_by(Merge::Agreement);
const MOST: Lasting<Value, u64> = Lasting::on_values("most").merged_by(Merge::Max);
const ONCE: Lasting<Value, u64> = Lasting::on_values("once").dropped_by_copies();
const IN_BLOCK: Lasting<Block, u64> = Lasting::on_blocks("in-block").merged_by(Merge::Union);
const BY_EDGE: Lasting<Edge, u64> = Lasting::on_edges("by-edge").merged_by(Merge::Agreement);

const SEEDS: u64 = 60;
const PASSES: [&str; 24] = [
    "sroa",
    "simplify",
    "gvn",
    "gcm",
    "sccp",
    "inline",
    "unroll",
    "rotate",
    "licm",
    "reduce-strength",
    "simplify-late",
    "tail-calls",
    "forward-copies",
    "ranges",
    "merge-tails",
    "hoist-checks",
    "loop-idioms",
    "peel",
    "slp",
    "unroll-partly",
    "unswitch",
    "vectorize",
    // These make the most copies, so they come up twice as often.
    "inline",
    "unroll",
];

/// One call of `@mark`. Two sites with one id are twins, which a pass may merge.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
struct Event {
    id: u64,
    value: u64,
    /// The union that the value has; all ones for a constant.
    of_value: u64,
    either: u64,
    both: u64,
    same: u64,
    most: u64,
    once: u64,
    /// These two are all ones unless the call starts an arm of a branch.
    in_block: u64,
    by_edge: u64,
}

thread_local! {
    static EVENTS: RefCell<Vec<Event>> = const { RefCell::new(Vec::new()) };
}

#[rustfmt::skip]
extern "C" fn mark(
    id: u64, value: u64, of_value: u64, either: u64, both: u64, same: u64, most: u64, once: u64, in_block: u64, by_edge: u64,
) {
    EVENTS.with_borrow_mut(|events| events.push(Event { id, value, of_value, either, both, same, most, once, in_block, by_edge }));
}

struct Generator {
    random: fastrand::Rng,
    text: String,
    /// The last number that has been given out.
    count: u64,
    callees: usize,
    /// Each call's id, and its bits.
    sites: Vec<(u64, u64)>,
}

/// The ids of the calls that start an arm have this bit.
const ARM: u64 = 1 << 32;

impl Generator {
    fn program(seed: u64) -> Self {
        let text = format!(
            "@memory = global [4 x i64] zeroinitializer
             declare void @mark({})
             declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)\n",
            ["i64"; 10].join(", ")
        );
        let mut generator =
            Self { random: fastrand::Rng::with_seed(seed), text, count: 0, callees: 0, sites: Vec::new() };
        for depth in [0, 1, 3] {
            _ = writeln!(generator.text, "define i64 @f{}(i64 %x) {{\n%slot = alloca i64", generator.callees);
            generator.text += "%pair = alloca [2 x i64]\nstore i64 %x, ptr %slot\n";
            let result = generator.statements(vec!["%x".to_owned()], depth);
            _ = writeln!(generator.text, "ret i64 {result}\n}}");
            generator.callees += 1;
        }
        generator
    }

    fn fresh(&mut self) -> u64 {
        self.count += 1;
        self.count
    }

    fn pick(&mut self, values: &[String]) -> String {
        values[values.len() - 1 - self.random.usize(..values.len().min(3))].clone()
    }

    fn define(&mut self, instruction: &str) -> String {
        let name = self.fresh();
        _ = writeln!(self.text, "%v{name} = {instruction}, !either !{{i64 {}}}", 1u64 << (name % 62));
        format!("%v{name}")
    }

    fn mark(&mut self, id: u64, value: &str) {
        let (site, bits, zeros) = (self.fresh(), self.random.u64(1..8) | 8, ", i64 0".repeat(8));
        self.sites.push((id, bits));
        _ = write!(self.text, "call void @mark(i64 {id}, i64 {value}{zeros}), !once !{{i64 {site}}}");
        for kind in ["either", "both", "same", "most"] {
            _ = write!(self.text, ", !{kind} !{{i64 {bits}}}");
        }
        self.text += "\n";
    }

    /// Returns the last value.
    fn statements(&mut self, mut values: Vec<String>, depth: u32) -> String {
        for _ in 0..self.random.usize(2..5) {
            let (left, right, number) = (self.pick(&values), self.pick(&values), self.random.u64(..5));
            let operation = ["add", "xor", "mul", "or", "sub"][self.random.usize(..5)];
            let value = match self.random.usize(..if depth == 0 { 6 } else { 10 }) {
                0 | 1 => self.define(&format!("{operation} i64 {left}, {number}")),
                2 => self.define(&format!("{operation} i64 {left}, {right}")),
                3 => {
                    _ = writeln!(self.text, "store i64 {left}, ptr %slot");
                    continue;
                }
                4 => self.define("load i64, ptr %slot"),
                5 => self.access_memory(&left),
                6 => {
                    let callee = self.random.usize(..self.callees);
                    self.define(&format!("call i64 @f{callee}(i64 {left})"))
                }
                7 => self.repeat(&values, depth),
                _ => self.fork(&values, depth),
            };
            values.push(value);
            let (id, value) = (self.fresh(), self.pick(&values));
            self.mark(id, &value);
        }
        values.pop().unwrap()
    }

    /// Every access to `@memory` is flagged, so all that passes make of them must be.
    fn access_memory(&mut self, stored: &str) -> String {
        const FLAG: &str = ", !nosanitize !{}";
        let n = self.fresh();
        let word = |index: &str| format!("getelementptr (i64, ptr @memory, i64 {index})");
        let copy = |to: &str, from: &str, size| {
            format!("call void @llvm.memcpy.p0.p0.i64(ptr {to}, ptr {from}, i64 {size}, i1 false)")
        };
        _ = match self.random.usize(..4) {
            0 => writeln!(
                self.text,
                "store i64 {stored}, ptr @memory{FLAG}\nstore i64 {stored}, ptr {}{FLAG}",
                word("1")
            ),
            1 => writeln!(self.text, "{}{FLAG}", copy("@memory", &word("2"), 8)),
            2 => writeln!(
                self.text,
                "{}{FLAG}\nstore i64 {stored}, ptr %pair\n{}{FLAG}",
                copy("%pair", "@memory", 16),
                copy(&word("2"), "%pair", 16)
            ),
            _ => writeln!(
                self.text,
                "br label %enter{n}\nenter{n}:\nbr label %top{n}\ntop{n}:
                 %i{n} = phi i64 [0, %enter{n}], [%next{n}, %top{n}]
                 %old{n} = load i64, ptr @memory{FLAG}\n%new{n} = mul i64 %old{n}, 3
                 store i64 %new{n}, ptr @memory{FLAG}
                 %next{n} = add i64 %i{n}, 1\n%more{n} = icmp ult i64 %next{n}, 50
                 br i1 %more{n}, label %top{n}, label %exit{n}\nexit{n}:"
            ),
        };
        _ = writeln!(self.text, "%read{n} = load i64, ptr @memory{FLAG}");
        format!("%read{n}")
    }

    /// A branch or a switch. Its arms start either with twins, or with a call that says which edge leads there.
    fn fork(&mut self, values: &[String], depth: u32) -> String {
        let (name, subject, are_twins) = (self.fresh(), self.pick(values), self.random.usize(..3) == 0);
        let arms: Vec<u64> = (0..if self.random.bool() { 2 } else { 3 }).map(|_| self.fresh()).collect();
        let items: Vec<String> = arms.iter().map(|arm| format!("!{{i64 {arm}}}")).collect();
        _ = writeln!(self.text, "%low{name} = and i64 {subject}, 3");
        _ = match arms[..] {
            [yes, no] => write!(
                self.text,
                "%c{name} = icmp ugt i64 %low{name}, 1\n%not{name} = xor i1 %c{name}, true\n\
                 br i1 %not{name}, label %b{yes}, label %b{no}"
            ),
            _ => write!(
                self.text,
                "switch i64 %low{name}, label %b{} [i64 9, label %b{0} i64 1, label %b{} i64 2, label %b{}]",
                arms[0], arms[1], arms[2]
            ),
        };
        let repeated = if arms.len() == 3 { format!("{}, ", items[0]) } else { String::new() };
        _ = writeln!(self.text, ", !by-edge !{{{repeated}{}}}", items.join(", "));
        let mut incoming = Vec::new();
        for &arm in &arms {
            _ = writeln!(self.text, "b{arm}:");
            self.mark(if are_twins { name } else { ARM | arm }, &subject);
            _ = writeln!(self.text, "br label %rest{arm}, !in-block !{{i64 {}}}\nrest{arm}:", 1u64 << (arm % 62));
            let result = self.statements(values.to_vec(), depth - 1);
            _ = writeln!(self.text, "br label %end{arm}\nend{arm}:\nbr label %join{name}");
            incoming.push(format!("[{result}, %end{arm}]"));
        }
        _ = writeln!(self.text, "join{name}:");
        self.define(&format!("phi i64 {}", incoming.join(", ")))
    }

    /// A loop that tests at its top, and whose number of trips may be known.
    fn repeat(&mut self, values: &[String], depth: u32) -> String {
        let (n, start) = (self.fresh(), self.pick(values));
        let limit = if self.random.bool() { "2".to_owned() } else { self.pick(values) };
        _ = writeln!(
            self.text,
            "%trips{n} = and i64 {limit}, 3\nbr label %enter{n}\nenter{n}:\nbr label %top{n}\ntop{n}:"
        );
        let index = self.define(&format!("phi i64 [0, %enter{n}], [%next{n}, %latch{n}]"));
        let carried = self.define(&format!("phi i64 [{start}, %enter{n}], [%carry{n}, %latch{n}]"));
        _ = writeln!(self.text, "%more{n} = icmp ult i64 {index}, %trips{n}");
        _ = writeln!(self.text, "br i1 %more{n}, label %body{n}, label %exit{n}\nbody{n}:");
        let result = self.statements([values, &[index.clone(), carried.clone()]].concat(), depth - 1);
        _ = writeln!(self.text, "br label %latch{n}\nlatch{n}:\n%carry{n} = add i64 {result}, 1");
        _ = writeln!(self.text, "%next{n} = add i64 {index}, 1\nbr label %top{n}\nexit{n}:");
        carried
    }
}

/// Makes each call hand over its items.
fn probe(function: &mut Function) {
    let mut unique = HashSet::new();
    for access in function.instruction_list() {
        let is_access = matches!(function.opcode(access), Opcode::Load | Opcode::Store | Opcode::MemCpy);
        if is_access && function.operands(access).iter().any(|&it| function.opcode(it) == Opcode::Address) {
            assert!(function.item(&NO_SANITIZE, access).is_set(), "`{}` has lost its flag", function.display(access));
        }
    }
    for call in function.instruction_list() {
        if function.opcode(call) != Opcode::Call || function.operands(call).len() != 11 {
            continue;
        }
        let (block, value) = (function.block_of(call).unwrap(), function.operand(call, 2));
        let of_value = if function.is_constant(value) { !0 } else { function.item(&EITHER, value) };
        let [either, both, same, most, once] = [&EITHER, &BOTH, &SAME, &MOST, &ONCE].map(|it| function.item(it, call));
        assert!(once == 0 || unique.insert(once), "two calls have the item {once}");

        let is_arm = function.const_bits(function.operand(call, 1)).is_some_and(|id| id & ARM != 0);
        let is_first = function.instructions(block).find(|&it| function.opcode(it) == Opcode::Call) == Some(call);
        let by_edge = match *function.predecessors(block) {
            [source, ..] if is_arm && is_first && function.successors(source).len() > 1 => {
                function.edge_items(&BY_EDGE, source).get(function.successor_index(block, 0)).copied().unwrap_or(0)
            }
            _ => !0,
        };
        let in_block = if is_arm { function.item(&IN_BLOCK, block) } else { !0 };
        for (index, item) in (3..).zip([of_value, either, both, same, most, once, in_block, by_edge]) {
            let item = function.bits(Type::I64, item);
            function.set_operand(call, index, item);
        }
    }
}

fn compiler(passes: &[&str], knows_components: bool) -> Compiler {
    let mut options = Options::default();
    (options.passes, options.threads) = (Some(passes.iter().map(|&pass| pass.to_owned()).collect()), 1);
    let mut compiler = Compiler::new(options);
    let pass = [&EITHER, &BOTH, &SAME, &MOST, &ONCE].into_iter().fold(Pass::new("probe", probe), Pass::lasting);
    compiler.add_passes(knows_components.then(|| pass.lasting(&IN_BLOCK).lasting(&BY_EDGE))).unwrap();
    compiler
}

fn module(bytes: impl Into<Vec<u8>>) -> Module {
    Module::from_bytes("random", bytes).unwrap()
}

fn events(prober: &mut Compiler, bytes: &[u8], case: &str) -> Vec<Event> {
    let jit = prober.jit(module(bytes), Imports::new().define("mark", mark as *const _));
    let jit = jit.unwrap_or_else(|error| panic!("{case}: {error}"));
    // SAFETY: that is the function's type, and `jit` outlives the calls.
    let function = unsafe { jit.function::<extern "C" fn(u64) -> u64>("f2") }.unwrap();
    (0..4).for_each(|input| _ = function(input));
    EVENTS.take()
}

#[test]
fn components_follow_their_rules_under_random_orders_of_passes() {
    let (mut prober, mut converter) = (compiler(&["probe"], true), compiler(&[], true));
    let (mut total, mut merged, mut copied, mut edges) = (0, 0, 0, [0; 2]);
    for seed in 0..SEEDS {
        let Generator { mut random, text, sites, .. } = Generator::program(seed);
        let passes: Vec<&str> = (0..16).map(|_| PASSES[random.usize(..PASSES.len())]).collect();
        // The second half is run on saved IR, by a compiler that has no plugin.
        let halfway = compiler(&passes[..8], true).compile(module(&*text), "llvm").unwrap();
        let saved = converter.save(module(halfway)).unwrap();
        let optimized = compiler(&passes[8..], false).save(module(saved)).unwrap();

        let case = format!("seed {seed}, {passes:?}");
        let (before, after) = (events(&mut prober, text.as_bytes(), &case), events(&mut prober, &optimized, &case));
        assert_eq!(before.len(), after.len(), "{case}");
        for (old, new) in before.into_iter().zip(after) {
            let check = |holds: bool, rule: &str| assert!(holds, "{case}: {rule}\n{old:?}\n{new:?}");
            let twins = || sites.iter().filter(|site| site.0 == old.id).map(|site| site.1);
            let (any, all) = (twins().fold(0, |any, bits| any | bits), twins().fold(!0, |all, bits| all & bits));
            let is_within = |inner: u64, outer: u64| inner & !outer == 0;
            check((new.id, new.value) == (old.id, old.value), "the same call");
            check(is_within(old.of_value, new.of_value) || old.of_value == !0, "a value keeps its union");
            check(is_within(old.either, new.either) && is_within(new.either, any), "a union");
            check(is_within(all, new.both) && is_within(new.both, old.both), "an intersection");
            check(new.same == if new.either == new.both { old.same } else { 0 }, "an agreement");
            check(old.most <= new.most && twins().any(|bits| bits == new.most), "a maximum");
            check(new.once == 0 || new.once == old.once || twins().count() > 1, "one that copies drop");
            check(is_within(old.in_block, new.in_block), "a block keeps its union");
            check([old.by_edge, 0, !0].contains(&new.by_edge), "an edge has no other's item");
            total += 1;
            merged += usize::from(new.either != new.both);
            copied += usize::from(new.once == 0);
            edges[usize::from(new.by_edge == 0)] += usize::from(new.by_edge != !0);
        }
    }
    let counts = format!("{total} events, {merged} merged, {copied} copied; edges with and without an item: {edges:?}");
    assert!(merged > 10 && copied > 20 && copied < total && edges[0] > 50 && 20 * edges[1] < edges[0], "{counts}");
}
