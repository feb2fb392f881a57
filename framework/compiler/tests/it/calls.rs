//! What crosses functions: the survey of a module, findings, twins, levels and the inliner's remarks.

use std::fs;

use object::{Object, ObjectSection, ObjectSymbol};

use crate::support::{Finish, Scratch, heddle, run};

/// `@scale` gets its factor through `@relay`, ignores its last argument, and reads a variable that nothing writes.
fn surveyed(second_factor: u32, is_written: bool) -> String {
    let (write, bias) = if is_written { ("store i32 9, ptr @bias", 9) } else { ("", 5) };
    let expected = 2 * 3 + 4 * second_factor + 2 * bias;
    format!(
        "@bias = internal global i32 5
         define internal i32 @scale(i32 %x, i32 %factor, i32 %ignored) noinline {{
           %bias = load i32, ptr @bias
           %product = mul i32 %x, %factor
           %sum = add i32 %product, %bias
           ret i32 %sum
         }}
         define internal i32 @relay(i32 %x, i32 %factor) noinline {{
           %result = call i32 @scale(i32 %x, i32 %factor, i32 77)
           ret i32 %result
         }}
         define i32 @main() {{
           {write}
           %a = call i32 @relay(i32 2, i32 3)
           %b = call i32 @relay(i32 4, i32 {second_factor})
           %sum = add i32 %a, %b
           %status = sub i32 %sum, {expected}
           ret i32 %status
         }}"
    )
}

#[test]
fn what_all_callers_agree_on_is_folded() {
    let scratch = Scratch::new();
    let module = scratch.write("module.ll", surveyed(3, false));
    let shown = heddle(["run", "--print-after", "simplify-late"]).arg(&module).exit_with(0).stderr;
    assert!(shown.contains("mul i32 %x, 3") && shown.contains("i32 poison)") && !shown.contains("load"), "{shown}");
}

#[test]
fn a_callee_knows_the_high_bits_that_no_caller_sets() {
    let scratch = Scratch::new();
    let cache = scratch.path("cache");
    for (second, is_narrow) in [("255", true), ("256", false), ("undef", false), ("7", true)] {
        let text = format!(
            "@byte = global i8 200
             define internal i32 @is_character(i32 %c) noinline {{
               %moved = add i32 %c, 128
               %fits = icmp ult i32 %moved, 384
               %result = select i1 %fits, i32 %c, i32 -1
               ret i32 %result
             }}
             define i32 @main() {{
               %byte = load i8, ptr @byte
               %wide = zext i8 %byte to i32
               %a = call i32 @is_character(i32 %wide)
               %b = call i32 @is_character(i32 {second})
               %sum = add i32 %a, %b
               ret i32 %sum
             }}"
        );
        let module = scratch.write("module.ll", text);
        let shown = heddle(["opt", "-O2"]).arg(&module).succeed();
        assert_eq!(shown.contains("icmp"), !is_narrow, "{shown}");
        if let Ok(second) = second.parse::<i32>() {
            let status = (200 + if is_narrow { second } else { -1 }) % 256;
            heddle(["run", "--cache"]).arg(&cache).arg(&module).exit_with(status);
        }
    }
}

#[test]
fn a_division_by_a_variable_that_stays_zero_still_traps() {
    let module = "@zero = internal global i32 0
        @other = internal global i32 0
        define i32 @f() { %a = load i32, ptr @zero  %b = load i32, ptr @other  %q = sdiv i32 %a, %b  ret i32 %q }";
    let scratch = Scratch::new();
    let shown = heddle(["opt", "-O2"]).arg(scratch.write("module.ll", module)).succeed();
    assert!(shown.contains("sdiv i32 0, 0"), "{shown}");
}

#[test]
fn a_cached_callee_follows_its_callers() {
    let scratch = Scratch::new();
    let cache = scratch.path("cache");
    for (factor, is_written) in [(3, false), (6, false), (3, true), (3, false)] {
        run(&scratch.write("module.ll", surveyed(factor, is_written)), &["--cache", cache.to_str().unwrap()]);
    }
}

#[test]
fn a_call_that_the_back_end_adds_refutes_the_survey() {
    let module = "@last = internal global i64 0
        @buffer = global [4096 x i8] zeroinitializer
        define internal ptr @memset(ptr %to, i32 %byte, i64 %length) noinline nobuiltin {
          store volatile i64 %length, ptr @last
          ret ptr %to
        }
        define i32 @main() {
          call ptr @memset(ptr @buffer, i32 0, i64 7) nobuiltin
          call void @llvm.memset.p0.i64(ptr @buffer, i8 1, i64 4000, i1 false)
          %last = load volatile i64, ptr @last
          %is_wrong = icmp ne i64 %last, 4000
          %status = zext i1 %is_wrong to i32
          ret i32 %status
        }
        declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)";
    run(&Scratch::new().write("module.ll", module), &["-O2"]);
}

#[test]
fn only_the_one_copy_of_a_function_tells_callers_what_it_does() {
    let keeps_the_load = |linkage: &str, body: &str| {
        let module = format!(
            "@kept = global ptr null
             define {linkage} void @look(ptr %p) noinline {{ {body}
               ret void
             }}
             define i32 @caller(ptr %other) {{
               %slot = alloca i32
               call void @look(ptr %slot)
               %foreign = load ptr, ptr %other
               store i32 1, ptr %slot
               store i32 2, ptr %foreign
               %result = load i32, ptr %slot
               ret i32 %result
             }}"
        );
        let scratch = Scratch::new();
        !heddle(["opt", "-O2"]).arg(scratch.write("module.ll", module)).succeed().contains("ret i32 1")
    };
    assert!(!keeps_the_load("", "store i32 0, ptr %p"));
    assert!(keeps_the_load("linkonce_odr", "store i32 0, ptr %p"));
    assert!(keeps_the_load("", "store ptr %p, ptr @kept"));
}

#[test]
fn twins_share_an_address_only_if_it_does_not_matter() {
    let mut module = String::new();
    for (name, address, callee) in
        [("a", "unnamed_addr", "a"), ("b", "unnamed_addr", "b"), ("c", "", "c"), ("d", "unnamed_addr", "c")]
    {
        module += &format!(
            "define i32 @{name}(i32 %n) {address} noinline {{
               %is_done = icmp eq i32 %n, 0
               br i1 %is_done, label %done, label %more
             more:
               %less = sub i32 %n, 1
               %inner = call i32 @{callee}(i32 %less)
               %result = sub i32 %n, %inner
               ret i32 %result
             done:
               ret i32 0
             }}\n"
        );
    }
    module += "define i32 @main() { %got = call i32 @b(i32 5)  %status = sub i32 %got, 3  ret i32 %status }";
    let scratch = Scratch::new();
    let (module, object) = (scratch.write("module.ll", module), scratch.path("module.o"));
    heddle(["compile"]).arg(&module).arg("-o").arg(&object).succeed();
    let bytes = fs::read(object).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| file.symbol_by_name(name).unwrap().address());
    assert!(a == b && a != c && a != d && c != d);
    run(&module, &["-O2"]);
}

#[test]
fn the_size_levels_give_smaller_code_that_runs() {
    let (scratch, module) = (Scratch::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/examples/queens.ll"));
    let [usual, _, small, smallest] = ["-O2", "-O3", "-Os", "-Oz"].map(|level| {
        assert_eq!(run(module.as_ref(), &[level]), run(module.as_ref(), &["-O0"]));
        heddle(["compile", module, level, "-o"]).arg(scratch.path("queens.o")).succeed();
        let bytes = fs::read(scratch.path("queens.o")).unwrap();
        object::File::parse(&*bytes).unwrap().section_by_name(".text").unwrap().size()
    });
    assert!(smallest <= small && small < usual, "{usual} {small} {smallest}");
}

#[test]
fn the_inliner_gives_its_reasons_with_or_without_a_cache() {
    let module = "declare void @elsewhere()
        define internal void @small() { call void @elsewhere()  ret void }
        define void @kept() noinline { call void @elsewhere()  ret void }
        define void @caller() { call void @small()  call void @kept()  ret void }";
    let scratch = Scratch::new();
    let module = scratch.write("module.ll", module);
    let remarks = |options: &[&str]| {
        let mut command = heddle(["compile", "-o", "-", "--cache"]);
        command.arg(scratch.path("cache")).arg(&module).args(options).output().unwrap().stderr
    };
    assert!(remarks(&[]).is_empty() && remarks(&["-Rpass=^gvn$"]).is_empty());
    let passed = String::from_utf8(remarks(&["-Rpass=inline"])).unwrap();
    assert!(passed.contains("remark: 'small' inlined into 'caller' with (cost="), "{passed}");
    assert!(passed.contains("[-Rpass=inline]") && !passed.contains("not inlined"), "{passed}");
    let missed = String::from_utf8(remarks(&["-Rpass-missed"])).unwrap();
    assert!(missed.contains("'kept' not inlined into 'caller' because it is noinline"), "{missed}");
    assert!(missed.contains("'elsewhere' not inlined into 'kept' because its definition is unavailable"), "{missed}");
    assert_eq!(remarks(&["-Rpass-missed"]), missed.as_bytes());
    heddle(["opt", "-Rpass=("]).arg(&module).exit_with(2);
}

/// `@length` may take both words by value. `@later` reads only after a write that may change what it reads.
fn by_reference(attribute_of_caller: &str) -> String {
    format!(
        "@cell = global i64 1
         define internal i64 @length(ptr %span) noinline {{
           %start = load ptr, ptr %span
           %second = getelementptr i8, ptr %span, i64 8
           %count = load i64, ptr %second
           store i64 %count, ptr %start
           ret i64 %count
         }}
         define internal i64 @later(ptr dereferenceable(8) %from) noinline {{
           store i64 30, ptr @cell
           %word = load i64, ptr %from
           ret i64 %word
         }}
         define i64 @other(ptr %cell) noinline {attribute_of_caller} {{
           %word = call i64 @later(ptr %cell)
           %span = alloca [2 x i64]
           store ptr %cell, ptr %span
           %second = getelementptr i8, ptr %span, i64 8
           store i64 %word, ptr %second
           %count = call i64 @length(ptr %span)
           ret i64 %count
         }}
         define i32 @main() {{
           %own = alloca i64
           %span = alloca [2 x i64]
           store i64 0, ptr %own
           store ptr %own, ptr %span
           %second = getelementptr i8, ptr %span, i64 8
           store i64 6, ptr %second
           %six = call i64 @length(ptr %span)
           %written = load i64, ptr %own
           %thirty = call i64 @other(ptr @cell)
           %unchanged = call i64 @later(ptr %own)
           %a = add i64 %six, %written
           %b = add i64 %thirty, %unchanged
           %sum = add i64 %a, %b
           %status = icmp ne i64 %sum, 48
           %wide = zext i1 %status to i32
           ret i32 %wide
         }}"
    )
}

#[test]
fn small_referents_are_passed_by_value_if_every_caller_can() {
    let scratch = Scratch::new();
    let cache = scratch.path("cache");
    // The second run finds `@main` and `@length` unchanged, and must not take them from the cache.
    for (attribute, is_by_value) in [("", true), ("optnone", false)] {
        let module = scratch.write("module.ll", by_reference(attribute));
        heddle(["run", "--cache"]).args([&cache, &module]).exit_with(0);
        let shown = heddle(["run", "--print-after", "simplify-late"]).arg(&module).exit_with(0).stderr;
        assert_eq!(shown.contains("@length({ ptr, i64 }"), is_by_value, "{shown}");
        assert!(shown.contains("@later(ptr") && !shown.contains("@later({"), "{shown}");
    }
}
