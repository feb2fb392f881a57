//! The analyses and the toolkit as a plugin sees them, against naive versions and known answers.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use heddle::plugin::analysis::{Dominators, Liveness, Loops};
use heddle::plugin::toolkit::{CountedLoop, Evolution, KnownBits, SsaRepair};
use heddle::plugin::{Block, Function, Opcode, Pass, Type, Value};
use heddle::{Compiler, Module, Options};

use crate::support::case;

type Values = BTreeSet<Value>;

/// Runs `sroa` and then `inspect` on each function. Returns the sum of what it counts.
fn inspect(text: String, inspect: fn(&mut Function<'_>) -> usize) -> usize {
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

#[test]
fn the_ssa_updater_gives_each_block_the_definitions_that_reach_it() {
    let phis = inspect(random_functions(), |function| {
        let (dominators, mut rng) = (Dominators::of(function), fastrand::Rng::with_seed(function.block_limit() as u64));
        let (mut repair, initial) = (SsaRepair::new(function), function.int(Type::I32, -1));
        let mut definitions = function.block_map(None);
        repair.start(initial);
        for block in function.block_list().into_iter().filter(|_| rng.u32(..3) == 0) {
            let definition = function.int(Type::I32, block.index() as i64);
            definitions[block] = Some(definition);
            repair.define(block, definition);
        }
        for &block in dominators.preorder() {
            let (mut expected, mut seen, mut pending) = (Values::new(), BTreeSet::from([block]), vec![block]);
            while let Some(block) = pending.pop() {
                expected.extend((block == Block::ENTRY).then_some(initial));
                for &from in function.predecessors(block).iter().filter(|&&from| dominators.is_reachable(from)) {
                    match definitions[from] {
                        Some(definition) => _ = expected.insert(definition),
                        None => pending.extend(seen.insert(from).then_some(from)),
                    }
                }
            }
            let (mut found, mut pending) = (Values::new(), vec![repair.at_start(function, block)]);
            while let Some(value) = pending.pop() {
                if let Some(join) = function.block_of(value).filter(|_| found.insert(value)) {
                    let edges = function.predecessors(join).iter().zip(function.operands(value));
                    pending.extend(edges.filter(|edge| dominators.is_reachable(*edge.0)).map(|edge| *edge.1));
                }
                found.insert(value);
            }
            found.retain(|&value| function.is_constant(value));
            assert_eq!(found, expected, "{} {block:?}", function.name());
        }
        repair.new_phis().len()
    });
    assert!(phis > 50, "{phis}");
}

#[test]
fn a_loop_has_its_trips_steps_and_bits() {
    let text = "define void @f(ptr %p, i64 %n) {
        entry: br label %loop
        loop:
          %i = phi i32 [ 1, %entry ], [ %next, %loop ]
          %wide = sext i32 %i to i64
          %element = getelementptr i32, ptr %p, i64 %wide
          %row = mul i64 %n, %wide
          %square = mul i64 %wide, %wide
          %low = and i64 %square, 15
          %even = shl i64 %low, 1
          %next = add nsw i32 %i, 3
          %more = icmp slt i32 %next, 12
          br i1 %more, label %loop, label %done
        done: ret void
        }";
    let loops = inspect(text.to_owned(), |function| {
        let loops = Loops::of(function);
        let id = loops.ids().next().unwrap();
        assert_eq!(CountedLoop::of(function, loops, id).unwrap().constant_trips(function, 100), Some(4));
        let mut evolution = Evolution::new(function, loops);
        evolution.analyse(function, id);
        let values = function.collect(function.instructions(loops.get(id).header));
        let steps = [0, 1, 2, 3, 4].map(|index| evolution.of(function, values[index]).map(|affine| affine.step()));
        assert_eq!(steps, [Some(Some(3)), Some(Some(3)), Some(Some(12)), Some(None), None]);
        assert_eq!(KnownBits::find(function, values[6]).possible.bits, 30);
        loops.ids().len()
    });
    assert_eq!(loops, 1);
}
