//! The analyses as a plugin sees them, against naive versions.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use heddle::plugin::analysis::{Dominators, Liveness, Loops};
use heddle::plugin::{Block, Function, Opcode, Pass, Value};
use heddle::{Compiler, Module, Options};

use crate::support::case;

type Values = BTreeSet<Value>;

/// Runs `sroa` and then `inspect` on each function. Returns the sum of what it counts.
fn inspect(text: String, inspect: fn(&Function<'_>) -> usize) -> usize {
    let total = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&total);
    let pass = Pass::new("inspect", move |function| _ = counter.fetch_add(inspect(function), Ordering::Relaxed));
    let mut options = Options::default();
    options.passes = Some(vec!["sroa".to_owned(), "inspect".to_owned()]);
    let mut compiler = Compiler::new(options);
    compiler.add_passes([pass.requires(Dominators::NAME).requires(Liveness::NAME).requires(Loops::NAME)]).unwrap();
    compiler.compile(Module::from_bytes("test.ll", text).unwrap(), "llvm").unwrap();
    total.load(Ordering::Relaxed)
}

/// Functions with random edges that shuffle three variables, which `sroa` turns into phis.
fn random_functions() -> String {
    let (mut rng, mut text) = (fastrand::Rng::with_seed(1), String::new());
    for function in 0..150 {
        writeln!(text, "define i32 @f{function}(i32 %x) {{ %s0 = alloca i32  %s1 = alloca i32  %s2 = alloca i32")
            .unwrap();
        writeln!(text, "store i32 %x, ptr %s0  br label %b0").unwrap();
        let count = rng.usize(1..10);
        for b in 0..count {
            let [left, right, sum, copy] = [(); 4].map(|()| rng.usize(0..3));
            let [first, second, third] = [(); 3].map(|()| rng.usize(0..count));
            writeln!(text, "b{b}: %l{b} = load i32, ptr %s{left}  %r{b} = load i32, ptr %s{right}").unwrap();
            writeln!(text, "%t{b} = trunc i32 %l{b} to i1  %a{b} = add i32 %l{b}, %r{b}").unwrap();
            writeln!(text, "store i32 %a{b}, ptr %s{sum}  store i32 %r{b}, ptr %s{copy}").unwrap();
            match rng.usize(0..8) {
                0 => writeln!(text, "ret i32 %a{b}"),
                1 => writeln!(text, "br label %b{first}"),
                2 => {
                    writeln!(text, "switch i32 %x, label %b{first} [ i32 0, label %b{second} i32 1, label %b{third} ]")
                }
                _ => writeln!(text, "br i1 %t{b}, label %b{first}, label %b{second}"),
            }
            .unwrap();
        }
        text += "}\n";
    }
    text
}

fn reachable_without(function: &Function<'_>, avoided: Block) -> BTreeSet<Block> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![Block::ENTRY]);
    while let Some(block) = pending.pop() {
        if block != avoided && found.insert(block) {
            pending.extend(function.successors(block));
        }
    }
    found
}

#[test]
fn a_dominator_is_a_block_whose_loss_cuts_another_off() {
    let irreducible = inspect(random_functions(), |function| {
        let (dominators, reachable) = (Dominators::of(function), reachable_without(function, Block::NONE));
        for above in function.blocks() {
            let rest = reachable_without(function, above);
            for below in function.blocks() {
                assert_eq!(dominators.dominates(above, below), reachable.contains(&below) && !rest.contains(&below));
            }
        }
        let loops = Loops::of(function);
        loops.ids().filter(|&id| loops.get(id).irreducible != 0).count()
    });
    assert!(irreducible > 10);
}

/// Walks up a block from its live-out set, telling `visit` what is live after each instruction. Returns the live-in set.
fn walk_up(function: &Function<'_>, block: Block, mut live: Values, mut visit: impl FnMut(Value, &Values)) -> Values {
    for value in function.instructions_reversed(block) {
        visit(value, &live);
        if function.opcode(value) != Opcode::Phi {
            live.remove(&value);
            live.extend(function.operands(value).iter().filter(|&&operand| !function.is_constant(operand)));
        }
    }
    live
}

/// Each block's live-out set, by iterating to a fixed point.
fn naive_live_out(function: &Function<'_>, reachable: &BTreeSet<Block>) -> Vec<Values> {
    let mut live_out = vec![Values::new(); function.block_limit()];
    loop {
        let before = live_out.clone();
        for &block in reachable {
            let mut live_in = walk_up(function, block, live_out[block.index()].clone(), |_, _| {});
            live_in.retain(|&value| function.phis(block).all(|phi| phi != value));
            for (edge, source) in function.predecessors(block).iter().enumerate() {
                let passed = function.phis(block).map(|phi| function.operand(phi, edge));
                live_out[source.index()].extend(passed.filter(|&value| !function.is_constant(value)));
                live_out[source.index()].extend(&live_in);
            }
        }
        if live_out == before {
            return live_out;
        }
    }
}

#[test]
fn liveness_agrees_with_a_fixed_point() {
    let live_values = inspect(random_functions(), |function| {
        let (liveness, reachable) = (Liveness::of(function), reachable_without(function, Block::NONE));
        let live_out = naive_live_out(function, &reachable);
        let mut points = Vec::new();
        for &block in &reachable {
            let out = &live_out[block.index()];
            let live_in = walk_up(function, block, out.clone(), |point, live| points.push((point, live.clone())));
            assert!(liveness.live_out(block).iter().eq(out) && liveness.live_in(block).iter().eq(&live_in));
        }
        for (point, live) in &points {
            assert!(liveness.live_at(function, *point).iter().eq(live));
            for (other, live_at_other) in points.iter().filter(|(other, _)| other != point) {
                assert_eq!(liveness.is_live_at(function, *other, *point), live.contains(other));
                let overlap = live.contains(other) || live_at_other.contains(point);
                assert_eq!(liveness.interfere(function, *point, *other), overlap);
            }
        }
        points.iter().map(|(_, live)| live.len()).sum()
    });
    assert!(live_values > 1000);
}

#[test]
fn swapped_phis_interfere_and_so_does_a_branch_condition() {
    let text = std::fs::read_to_string(case("passes/liveness-phi-swap.ll")).unwrap();
    let inspected = inspect(text, |function| {
        if function.name() != "f" {
            return 0;
        }
        let named = |name| (0..function.value_limit()).map(Value::new).find(|&v| function.value_name(v) == name);
        let interfere = |(a, b)| Liveness::of(function).interfere(function, named(a).unwrap(), named(b).unwrap());
        assert_eq!([("a", "b"), ("i", "next"), ("more", "next")].map(interfere), [true; 3]);
        assert_eq!([("x", "a"), ("a", "d")].map(interfere), [false; 2]);
        1
    });
    assert_eq!(inspected, 1);
}
