//! The x86-64 back end: frames, calls and jumps that ordinary programs seldom reach, and what it refuses.

mod attributes;
mod features;
mod vectors;

use std::fmt::Write;

use crate::support::{Finish, LEVELS, Scratch, cases, heddle, passes_everywhere, run};

cases! {
    passes_everywhere in "x86-64":
    assembly_on_registers
    carries
    computed_jumps
    late_prologue
    over_aligned
    processor_state
    tail_calls
}

/// A `main` that fails unless each call, of a function that returns `i64`, gives its number.
fn main_expecting(calls: &[(String, i64)]) -> String {
    let mut text = "define i32 @main() {\n  %wrong0 = freeze i1 false\n".to_owned();
    for (index, (call, expected)) in calls.iter().enumerate() {
        writeln!(text, "  %got{index} = call i64 {call}\n  %differs{index} = icmp ne i64 %got{index}, {expected}")
            .unwrap();
        writeln!(text, "  %wrong{} = or i1 %wrong{index}, %differs{index}", index + 1).unwrap();
    }
    text + &format!("  %status = zext i1 %wrong{} to i32\n  ret i32 %status\n}}\n", calls.len())
}

fn runs_at_every_level(text: &str) {
    let scratch = Scratch::new();
    let module = scratch.write("module.ll", text);
    for level in LEVELS {
        run(&module, &[level]);
    }
}

/// Dense, sparse and mixed cases at each width, so as to meet tables, bit tests, ranges and trees.
#[test]
fn random_switches_find_each_case_and_miss_its_neighbours() {
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut text, mut calls) = (String::new(), Vec::new());
    for index in 0..48 {
        let (bits, targets) = ([8, 16, 32, 64][index % 4], rng.i64(1..7));
        let wrap = |number: i64| number << (64 - bits) >> (64 - bits);
        let mut cases = std::collections::BTreeMap::new();
        for _ in 0..rng.u8(1..4) {
            let mut number = [0, -5, wrap(1 << (bits - 1)).wrapping_sub(9), rng.i64(..)][rng.usize(..4)];
            let gap = [2, 4, 50][rng.usize(..3)];
            for _ in 0..rng.u8(1..10) {
                number = wrap(number.wrapping_add(rng.i64(1..gap)));
                cases.insert(number, rng.i64(0..targets));
            }
        }
        writeln!(text, "define i64 @f{index}(i64 %wide) noinline {{").unwrap();
        let narrowing = if bits == 64 { "bitcast" } else { "trunc" };
        writeln!(text, "  %x = {narrowing} i64 %wide to i{bits}\n  switch i{bits} %x, label %other [").unwrap();
        cases.iter().for_each(|(number, target)| writeln!(text, "    i{bits} {number}, label %to{target}").unwrap());
        text += "  ]\nother:\n  ret i64 -1\n";
        (0..targets).for_each(|target| writeln!(text, "to{target}:\n  ret i64 {target}").unwrap());
        text += "}\n";
        for probe in cases.keys().flat_map(|number| [-1, 0, 1, 1 << 32].map(|step| number.wrapping_add(step))) {
            calls.push((format!("@f{index}(i64 {probe})"), cases.get(&wrap(probe)).copied().unwrap_or(-1)));
        }
    }
    runs_at_every_level(&(text + &main_expecting(&calls)));
}

/// So many values cross so many blocks that most are kept in the frame from the start.
#[test]
fn values_that_cross_a_huge_function_survive() {
    const COUNT: i64 = 450;
    let mut text = "@cell = global i64 1\ndefine i64 @run(i64 %sum0) noinline {\n".to_owned();
    for index in 0..COUNT {
        // One instruction makes both halves of a product, so the low one is defined later than it stands.
        let product = format!(
            "  %one{index} = load volatile i64, ptr @cell
               %left{index} = zext i64 %one{index} to i128
               %product{index} = mul i128 %left{index}, {}
               %shifted{index} = lshr i128 %product{index}, 64
               %high{index} = trunc i128 %shifted{index} to i64
               %v{index} = trunc i128 %product{index} to i64
               store volatile i64 %high{index}, ptr @sink",
            2 * index + 3
        );
        writeln!(text, "{product}").unwrap();
        writeln!(text, "  store volatile i64 %v{index}, ptr @sink").unwrap();
    }
    for index in 0..COUNT {
        writeln!(text, "  %c{index} = load volatile i1, ptr @cell").unwrap();
        writeln!(text, "  br i1 %c{index}, label %then{index}, label %join{index}\nthen{index}:").unwrap();
        writeln!(text, "  store volatile i64 0, ptr @sink\n  br label %join{index}\njoin{index}:").unwrap();
    }
    for index in 0..COUNT {
        writeln!(text, "  %triple{index} = mul i64 %sum{index}, 3").unwrap();
        writeln!(text, "  %sum{} = xor i64 %triple{index}, %v{index}", index + 1).unwrap();
    }
    writeln!(text, "  ret i64 %sum{COUNT}\n}}\n@sink = global i64 0").unwrap();
    let expected = (0..COUNT).fold(7i64, |sum, index| sum.wrapping_mul(3) ^ (2 * index + 3));
    runs_at_every_level(&(text + &main_expecting(&[("@run(i64 7)".to_owned(), expected)])));
}

/// One machine instruction evaluates an x87 expression, and cannot hold a register for each leaf of a wide one.
#[test]
fn a_wide_x87_expression_fits_the_registers() {
    let leaves = |each: &dyn Fn(u32) -> String| (16..33).map(each).collect::<Vec<_>>().join(", ");
    let mut text = format!("define i64 @sum({}) noinline {{\n", leaves(&|index| format!("x86_fp80 %v{index}")));
    for index in (1..16).rev() {
        writeln!(text, "  %v{index} = fadd x86_fp80 %v{}, %v{}", 2 * index, 2 * index + 1).unwrap();
    }
    text += "  %all = fadd x86_fp80 %v1, %v32\n  store volatile x86_fp80 %all, ptr @cell\n";
    text += "  %sum = fptosi x86_fp80 %all to i64\n  ret i64 %sum\n}\n@cell = global x86_fp80 zeroinitializer\n";
    let call = format!("@sum({})", leaves(&|_| "x86_fp80 0xK3FFF8000000000000000".to_owned()));
    runs_at_every_level(&(text + &main_expecting(&[(call, 17)])));
}

#[test]
fn what_it_cannot_compile_is_refused_by_name() {
    let scratch = Scratch::new();
    for (body, name) in [
        ("tail call tailcc void %pointer()", "`tailcc`"),
        ("call ghccc void %pointer()", "`ghccc`"),
        ("call win64cc void %pointer(<4 x i32> zeroinitializer)", "`win64cc` with these arguments"),
        ("store volatile i8 0, ptr addrspace(256) null", "`ptr addrspace(256)`"),
        ("%huge = alloca [4000000000 x i8]\n  call void %pointer(ptr %huge)", "a frame of"),
    ] {
        let module = scratch.write("module.ll", format!("define void @f(ptr %pointer) {{\n  {body}\n  ret void\n}}\n"));
        let message = heddle(["compile", "-O0", "-o"]).arg(scratch.path("module.o")).arg(module).fail();
        assert!(message.contains("support") && message.contains(name), "{message}");
    }
}
