//! OpenCL kernels. Each `.ll` in `cases/kernels` is what `heddle cc -S -emit-llvm` makes of the `.cl` beside it.
//!
//! No test needs a GPU. With `HEDDLE_TEST_GPU` set, those that can use one do.

use std::ffi::c_void;
use std::process::Command;

use heddle::kernel::{Argument, Device, Kernels, Range};
use heddle::{Compiler, Module, Options};

use crate::support::{Finish, Scratch, case, heddle};

fn compile(name: &str, device: Device, level: u32, settings: &[&str]) -> heddle::Result<Kernels> {
    let mut options = Options::default();
    (options.level, options.verify_each) = (level, true);
    options.settings = settings.iter().map(|&setting| setting.to_owned()).collect();
    Compiler::new(options).kernels(Module::open(case(&format!("kernels/{name}.ll")))?, device)
}

fn variants(name: &str) -> impl Iterator<Item = Kernels> {
    let variants = [(0, "avx2-widen.lanes=16"), (2, "avx2-widen.lanes=8"), (2, "avx2-widen.lanes=16")];
    variants.into_iter().map(|(level, lanes)| compile(name, Device::Cpu, level, &[lanes]).unwrap())
}

fn has_gpu() -> bool {
    std::env::var_os("HEDDLE_TEST_GPU").is_some()
}

fn on_each_device(name: &str) -> impl Iterator<Item = Kernels> {
    let levels = if has_gpu() { &[0, 2][..] } else { &[] };
    variants(name).chain(levels.iter().map(|&level| compile(name, Device::Gpu, level, &[]).unwrap()))
}

fn launch(kernels: &Kernels, name: &str, range: Range, arguments: &mut [Argument<'_>]) -> Result<(), String> {
    // SAFETY: each test gives its kernel buffers that are large enough.
    unsafe { kernels.launch(name, &range, arguments) }.map(drop).map_err(|error| error.to_string())
}

const MASK_CASES: [(&str, [i32; 8]); 3] = [
    ("if-else", [10, 20, 20, 20, 10, 10, 20, 10]),
    ("loop-exit", [20, 10, 20, 20, 10, 20, 20, 10]),
    ("nested", [20, 20, 10, 20, 10, 10, 10, 10]),
];

fn run_mask_case(kernels: &Kernels) -> [i32; 8] {
    let (input, mut output) = ([0, 1, 2, 3, 4, 5, 6, 7], [0; 8]);
    launch(kernels, "f", Range::new([8], [8]), &mut [Argument::input(&input), Argument::buffer(&mut output)]).unwrap();
    output
}

#[test]
fn booleans_are_merged_as_lane_masks() {
    for (name, expected) in MASK_CASES {
        on_each_device(name).for_each(|kernels| assert_eq!(run_mask_case(&kernels), expected, "{name}"));
    }
}

#[test]
fn a_plain_phi_of_masks_loses_lanes() {
    let is_wrong = |&(name, expected): &(&str, _)| {
        run_mask_case(&compile(name, Device::Cpu, 2, &["lane-masks.merge=others"]).unwrap()) != expected
    };
    assert!(MASK_CASES.iter().any(is_wrong));
}

#[test]
fn a_uniform_value_survives_a_region_that_brings_none() {
    let text = "declare i64 @heddle.kernel.global_id(i32)
        define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) {
        entry:
          %id = call i64 @heddle.kernel.global_id(i32 0)
          %mine = getelementptr i32, ptr addrspace(1) %out, i64 %id
          %odd = trunc i64 %id to i1
          br i1 %odd, label %then, label %join
        then:
          store i32 1, ptr addrspace(1) %mine
          br label %join
        join:
          %kept = phi i32 [ %n, %entry ], [ poison, %then ]
          %result = select i1 %odd, i32 2, i32 %kept
          store i32 %result, ptr addrspace(1) %mine
          ret void
        }";
    let (mut options, mut output) = (Options::default(), [0u32; 4]);
    options.level = 0;
    let kernels = Compiler::new(options).kernels(Module::from_bytes("k.ll", text).unwrap(), Device::Cpu).unwrap();
    launch(&kernels, "k", Range::new([4], [4]), &mut [Argument::buffer(&mut output), Argument::value(&12345u32)])
        .unwrap();
    assert_eq!(output, [12345, 2, 12345, 2]);
}

#[test]
fn groups_share_memory_across_barriers() {
    let (global, local, rounds) = ([38, 4, 6], [19, 2, 3], 6u32);
    for kernels in on_each_device("groups") {
        let (mut output, mut total) = (vec![0u32; 38 * 4 * 6], [0u32]);
        let (out, sum, scratch) =
            (Argument::buffer(&mut output), Argument::buffer(&mut total), Argument::local(4 * 114));
        let arguments = &mut [out, sum, scratch, Argument::value(&[3u32, 2]), Argument::value(&rounds)];
        launch(&kernels, "rotate_ids", Range::new(global, local).with_offset([100]), arguments).unwrap();
        for (item, &found) in (0..).zip(&output) {
            let me = item % 19 + 19 * (item / 38 % 2 + 2 * (item / 152 % 3));
            assert_eq!(found, (me + rounds) % 114 * 12 + me + (me + 4) % 114, "item {item}");
        }
        assert_eq!(total, [8 * 3 * (0..114).sum::<u32>()]);
    }
}

#[test]
fn a_group_meets_at_its_barriers_by_any_way() {
    for kernels in on_each_device("barriers") {
        for (name, size, limit) in [("shared_branches", 100, 128), ("shared_branches", 7, 8), ("early_return", 96, 40)]
        {
            let mut numbers: Vec<u32> = (0..3 * size).map(|index| index * index).collect();
            let mut expected = numbers.clone();
            for group in expected.chunks_mut(size as usize) {
                (1..size.min(limit) as usize).for_each(|index| group[index] += group[index - 1]);
            }
            let range = Range::new([3 * u64::from(size)], [size.into()]);
            launch(&kernels, name, range, &mut [Argument::buffer(&mut numbers), Argument::value(&limit)]).unwrap();
            assert_eq!(numbers, expected, "{name}");
        }
    }
}

#[test]
fn a_guard_lets_in_the_lanes_that_wrap_round() {
    for kernels in on_each_device("barriers") {
        let mut marks = [0u32; 50];
        let arguments = &mut [Argument::buffer(&mut marks), Argument::value(&3u32)];
        launch(&kernels, "wrapping_guards", Range::new([50], [50]), arguments).unwrap();
        let mark = |id: usize| u32::from((5..8).contains(&id)) + 2 * u32::from(id >= 19) + 4 * u32::from(id == 38);
        assert_eq!(marks, std::array::from_fn(|id| mark(49 - id)));
    }
}

/// Gives the value of any counter after compiling a file for `avx2`.
fn counters(name: &str) -> impl Fn(&str) -> u32 {
    let scratch = Scratch::new();
    let mut compile = heddle(["compile", "--target", "avx2", "-o"]);
    compile.arg(scratch.path("out")).arg(case(&format!("kernels/{name}.ll")));
    compile.arg("--stats").arg(scratch.path("stats")).succeed();
    let statistics = std::fs::read_to_string(scratch.path("stats")).unwrap();
    move |counter| {
        let key = format!("\"{counter}\": ");
        let numbers = statistics.lines().filter_map(|line| line.trim().strip_prefix(&key));
        numbers.map(|number| number.trim_end_matches(',').parse::<u32>().unwrap()).sum()
    }
}

#[test]
fn waves_are_coroutines_only_where_they_may_part() {
    assert_eq!(counters("barriers")("coroutines"), 1, "only `early_return` should need them");
}

/// Runs a kernel of `regular.cl` on the numbers from 0, and gives what it has made of them.
fn run_regular(kernels: &Kernels, name: &str, range: Range, count: u32, argument: i32) -> Vec<u32> {
    let mut numbers: Vec<u32> = (0..count).collect();
    launch(kernels, name, range, &mut [Argument::buffer(&mut numbers), Argument::value(&argument)]).unwrap();
    numbers
}

#[test]
fn the_regular_kernels_take_each_shortcut() {
    let count = counters("regular");
    assert_eq!(count("unrolled"), 3, "the loops around barriers that have a constant width");
    for counter in ["bounded regions", "windows", "dropped guards", "direct exits", "scalar exits", "counters in lanes"]
    {
        assert_ne!(count(counter), 0, "{counter}");
    }
}

#[test]
fn a_reduction_changes_only_the_elements_below_its_bound() {
    let names = ["tree_of_ints", "tree_of_longs", "tree_of_shorts", "tree_of_any_width"];
    for kernels in variants("regular") {
        for (name, size) in names.into_iter().flat_map(|name| [64, 72, 77, 128].map(|size| (name, size))) {
            let mut expected: Vec<u32> = (0..2 * size).collect();
            for group in expected.chunks_mut(size as usize) {
                for step in [32, 16, 8, 4, 2, 1] {
                    (0..step).for_each(|index| group[index] += group[index + step]);
                }
            }
            let range = Range::new([2 * u64::from(size)], [size.into()]);
            assert_eq!(run_regular(&kernels, name, range, 2 * size, 64), expected, "{name} in groups of {size}");
        }
    }
}

#[test]
fn a_bound_on_the_local_id_holds_for_each_row() {
    for kernels in variants("regular") {
        for (width, bound) in [(48, -1), (48, 0), (48, 17), (16, 40), (21, 17)] {
            let mark = |item: i32| {
                let (x, y) = (item % width, item / (2 * width) % 3);
                (y + 10 * i32::from(x < bound) + 100 * i32::from((4..7).contains(&x)) + 1000 * i32::from(x == 9)) as u32
            };
            let range = Range::new([2 * width as u64, 6], [width as u64, 3]);
            let found = run_regular(&kernels, "row_starts", range, 12 * width as u32, bound);
            assert_eq!(found, Vec::from_iter((0..12 * width).map(mark)), "{width} wide, below {bound}");
        }
    }
}

#[test]
fn an_irregular_launch_takes_the_general_version() {
    for kernels in variants("regular") {
        for (width, height, offset) in [(64, 1, 0), (64, 3, 0), (15, 1, 0), (64, 1, (1 << 31) - 40)] {
            let (range, first) = (Range::new([width, height], [32, 1]).with_offset([offset]), offset as i32);
            let is_visited = |item: u32| u64::from(item) < width && first.wrapping_add(item as i32) < first + 20;
            let expected = (0..64).map(|item| item + if is_visited(item) { height as u32 } else { 0 });
            assert_eq!(run_regular(&kernels, "count_visits", range, 64, first), Vec::from_iter(expected));
        }
    }
}

#[test]
fn only_a_full_wave_stores_without_its_mask() {
    for kernels in variants("regular") {
        for (items, bound) in [(64, 37), (43, 64)] {
            let mut numbers = [u32::MAX; 64];
            let arguments = &mut [Argument::buffer(&mut numbers), Argument::value(&bound)];
            launch(&kernels, "fill_below", Range::new([items.into()], [32]), arguments).unwrap();
            assert_eq!(
                numbers,
                std::array::from_fn(|id| if (id as u32) < u32::min(items, bound) { id as u32 } else { u32::MAX })
            );
        }
    }
}

#[test]
fn each_lane_counts_its_own_trips() {
    for kernels in variants("regular") {
        for limit in [0, 1, 5, 100] {
            let count = |id: u32| {
                let halvings = if id == 0 { i32::MAX } else { id.ilog2() as i32 };
                let down = 7 - 3 * halvings.min((limit + 9) / 3);
                (1000 * limit.min(id as i32 / 3) + down) as u32
            };
            let found = run_regular(&kernels, "count_trips", Range::new([64], [32]), 64, limit);
            assert_eq!(found, Vec::from_iter((0..64).map(count)), "up to {limit}");
        }
    }
}

#[test]
fn an_inner_guard_stands_in_for_an_outer_one() {
    for kernels in variants("regular") {
        let expected = (0..64).map(|id| id + if id < 5 && id != 3 { 100 } else { 0 });
        assert_eq!(run_regular(&kernels, "nested_guards", Range::new([64], [64]), 64, 5), Vec::from_iter(expected));
    }
}

#[test]
fn division_never_traps() {
    let numbers = [0, 1, -1, 2, -7, 100, i8::MIN.into(), i16::MIN.into(), i32::MIN.into(), i64::MIN, i64::MAX];
    let pairs: Vec<[i64; 2]> = numbers.iter().flat_map(|&a| numbers.map(|b| [a, b])).collect();
    type Narrow = fn(i64) -> i128;
    let types: [(&str, Narrow); 6] = [
        ("char", |number| (number as i8).into()),
        ("ushort", |number| (number as u16).into()),
        ("int", |number| (number as i32).into()),
        ("uint", |number| (number as u32).into()),
        ("long", |number| number.into()),
        ("ulong", |number| (number as u64).into()),
    ];
    for kernels in on_each_device("division") {
        for ((name, narrow), uniform) in types.iter().flat_map(|ty| pairs.iter().map(move |pair| (ty, pair))) {
            let mut results = vec![[0i64; 6]; pairs.len()];
            let [c, d] = uniform.each_ref().map(Argument::value);
            let arguments = &mut [Argument::buffer(&mut results), Argument::input(&pairs), c, d];
            let range = Range::new([pairs.len() as u64], [numbers.len() as u64]);
            launch(&kernels, &format!("divide_{name}"), range, arguments).unwrap();
            // Only a division by zero may give any value.
            let holds = |found: i64, [a, b]: [i64; 2], operation: fn(i128, i128) -> i128| {
                narrow(b) == 0 || found == narrow(operation(narrow(a), narrow(b)) as i64) as i64
            };
            for (item, (&pair, found)) in pairs.iter().zip(results).enumerate() {
                let is_right = holds(found[0], pair, |a, b| a / b)
                    && holds(found[1], pair, |a, b| a % b)
                    && holds(found[2], *uniform, |a, b| a / b)
                    && (item % 2 == 0 || holds(found[3], *uniform, |a, b| a % b))
                    && found[5] == if narrow(pair[1]) == 0 { 7 } else { 8 };
                assert!(is_right, "{name}: {pair:?} and {uniform:?} give {found:?}");
            }
        }
    }
}

/// `(2, -3, 6, 0)` is 7 long, and so exact at every scale from the least subnormal up.
macro_rules! check_lengths {
    ($kernels:expr, $name:literal, $float:ident) => {{
        let (infinity, half_root) = ($float::INFINITY, (0.5 as $float).sqrt());
        let scales = std::iter::successors(Some($float::from_bits(1)), |scale| Some(scale * 2.0));
        let scales = scales.take_while(|scale| (scale * 7.0).is_finite());
        let unit = [2.0, -3.0, 6.0, 0.0].map(|lane: $float| lane / 7.0);
        let mut cases: Vec<([$float; 4], $float, [$float; 4])> =
            scales.map(|scale| ([2.0, -3.0, 6.0, 0.0].map(|lane| lane * scale), 7.0 * scale, unit)).collect();
        cases.extend([
            ([0.0, -0.0, 0.0, 0.0], 0.0, [0.0, -0.0, 0.0, 0.0]),
            ([$float::MAX; 4], infinity, [0.5; 4]),
            ([infinity, -5.0, -infinity, $float::MAX], infinity, [half_root, -0.0, -half_root, 0.0]),
            ([infinity, $float::NAN, 0.0, 1.0], $float::NAN, [$float::NAN; 4]),
        ]);
        let mut vectors: Vec<[$float; 4]> = cases.iter().map(|case| case.0).collect();
        let mut lengths = vec![[0.0 as $float; 2]; cases.len()];
        // Lanes that need scaling share a wave with lanes that do not.
        let group = (1..=64).rfind(|size| cases.len() % size == 0).unwrap();
        let range = Range::new([cases.len() as u64], [group as u64]);
        launch($kernels, $name, range, &mut [Argument::buffer(&mut vectors), Argument::buffer(&mut lengths)]).unwrap();
        let is_close = |(a, b): ($float, $float)| a.is_nan() && b.is_nan() || a.to_bits().abs_diff(b.to_bits()) <= 2;
        for (((vector, length, unit), found), lengths) in cases.into_iter().zip(vectors).zip(lengths) {
            assert!(lengths.into_iter().zip([length; 2]).all(is_close), "{vector:?} is not {lengths:?} long");
            assert!(found.into_iter().zip(unit).all(is_close), "{vector:?} is not normalised to {found:?}");
        }
    }};
}

#[test]
fn lengths_neither_overflow_nor_underflow() {
    for kernels in on_each_device("lengths") {
        check_lengths!(&kernels, "measure_float", f32);
        check_lengths!(&kernels, "measure_double", f64);
    }
}

#[test]
fn only_active_lanes_touch_memory() {
    const ITEMS: usize = 43;
    for kernels in variants("memory") {
        let mut bytes: [u8; 64] = std::array::from_fn(|index| 200 - index as u8);
        let mut words: [u16; 64] = std::array::from_fn(|index| 1000 * index as u16 + 1);
        let mut doubles = [0.5f64; 64];
        let mut records: [[f32; 4]; 64] = std::array::from_fn(|index| [index as f32, 0.25, -1.0, 9.0]);
        let mut expected = (bytes, words, doubles, records);
        for index in 0..ITEMS {
            let (byte, word) = (f32::from(bytes[index]), f32::from(words[index]));
            expected.0[index] += 1;
            expected.1[index] -= 1;
            expected.2[index] += f64::from(byte) * f64::from(word);
            expected.3[index] = [byte - 1.0, byte + index as f32, byte + 0.25, word];
        }
        let (narrow, wide) = (Argument::buffer(&mut bytes), Argument::buffer(&mut words));
        let arguments = &mut [narrow, wide, Argument::buffer(&mut doubles), Argument::buffer(&mut records)];
        // The last group is smaller than the others.
        launch(&kernels, "widths", Range::new([ITEMS as u64], [20]), arguments).unwrap();
        assert_eq!((bytes, words, doubles, records), expected);

        let mut output = [u32::MAX; 300];
        launch(&kernels, "wrapping", Range::new([32], [32]), &mut [Argument::buffer(&mut output)]).unwrap();
        let item = |index: usize| Some((index as u32 + 6) % 256).filter(|&item| item < 32 && index < 256);
        assert_eq!(output, std::array::from_fn(|index| item(index).unwrap_or(u32::MAX)));
    }
}

#[test]
fn elementary_functions_are_within_one_unit_in_the_last_place() {
    let mut random = fastrand::Rng::with_seed(7);
    let special =
        [0.0, -0.0, 1.0, -1.0, 3.0, -3.0, 0.5, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, std::f32::consts::PI];
    let pairs = special.into_iter().flat_map(|x| special.map(|y| (x, y)));
    let others = (0..20_000).map(|index| {
        let x = if index % 2 == 0 { f32::from_bits(random.u32(..)) } else { 200.0 * random.f32() - 100.0 };
        (x, 20.0 * random.f32() - 10.0)
    });
    let (xs, ys): (Vec<f32>, Vec<f32>) = pairs.chain(others).unzip();
    let mut results = vec![[0f32; 8]; xs.len()];
    let arguments = &mut [Argument::buffer(&mut results), Argument::input(&xs), Argument::input(&ys)];
    let kernels = compile("elementary", Device::Cpu, 2, &[]).unwrap();
    launch(&kernels, "elementary", Range::new([xs.len() as u64], [64]), arguments).unwrap();
    for ((&x, &y), found) in xs.iter().zip(&ys).zip(results) {
        let (x, y) = (f64::from(x), f64::from(y));
        let expected = [x.sin(), x.cos(), x.tan(), x.exp(), x.exp2(), x.ln(), x.log10(), x.powf(y)].map(|it| it as f32);
        let is_close = |(a, b): (f32, f32)| a.is_nan() && b.is_nan() || a.to_bits().abs_diff(b.to_bits()) <= 1;
        assert!(found.into_iter().zip(expected).all(is_close), "{x:e}, {y:e}: {found:?} is not {expected:?}");
    }
}

#[test]
fn a_wrong_launch_is_explained() {
    let (kernels, mut output) = (compile("memory", Device::Cpu, 1, &[]).unwrap(), [0u32; 256]);
    let mut fault = |name, local, is_buffer: bool| {
        let argument = if is_buffer { Argument::buffer(&mut output) } else { Argument::value(&1u64) };
        launch(&kernels, name, Range::new([8], [local]), &mut [argument]).unwrap_err()
    };
    assert!(fault("missing", 8, true).contains("no kernel `missing`, only widths, wrapping"));
    assert!(fault("widths", 8, true).contains("takes 4 arguments, not 1"));
    assert!(fault("wrapping", 8, false).contains("argument 0 of the kernel `wrapping` must be a buffer"));
    assert!(fault("wrapping", 0, true).contains("a group must have 1 to 1024 work-items"));
}

#[test]
fn what_a_kernel_cannot_do_is_refused_by_name() {
    let irreducible = "br i1 %c, label %a, label %b
        a: store volatile i8 1, ptr addrspace(1) %p  br label %b
        b: %d = load volatile i8, ptr addrspace(1) %p  %e = icmp eq i8 %d, 0  br i1 %e, label %a, label %end  end:";
    let cases = [
        ("avx2", "call spir_func float @_Z5sinpif(float 1.0)", "the builtin `sinpi(float)` is not supported"),
        ("avx2", "call spir_func void @again(ptr addrspace(1) %p)", "recursion: it calls `again`"),
        ("avx2", irreducible, "irreducible control flow"),
        ("ptx", "%f = frem float %x, 3.0  store float %f, ptr addrspace(1) %p", "the builtin `fmod` is not supported"),
        ("ptx", "call spir_func void @helper(ptr addrspace(1) %p)", "the builtin `sinpi(float)` is not supported"),
        ("avx2", "call spir_func void @helper(ptr addrspace(1) %p)", "the builtin `sinpi(float)` is not supported"),
    ];
    let scratch = Scratch::new();
    for (target, body, complaint) in cases {
        let text = format!(
            "declare spir_func float @_Z5sinpif(float)
            define spir_func void @again(ptr addrspace(1) %p) {{
              call spir_func void @again(ptr addrspace(1) %p)  store volatile i8 0, ptr addrspace(1) %p  ret void
            }}
            define spir_kernel void @k(ptr addrspace(1) %p, float %x) {{
              %c = fcmp olt float %x, 0.0
              {body}
              ret void
            }}
            define spir_func void @helper(ptr addrspace(1) %p) {{
              %s = call spir_func float @_Z5sinpif(float 1.0)  store float %s, ptr addrspace(1) %p  ret void
            }}"
        );
        let mut compile = heddle(["compile", "-O0", "--target", target, "-o"]);
        let error = compile.arg(scratch.path("out")).arg(scratch.write("k.ll", text)).fail();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn uniformity_follows_data_joins_and_time() {
    let text = "declare i64 @heddle.kernel.global_id(i32)
        define spir_kernel void @k(ptr %p, i64 %n) {
        entry:
          %id = call i64 @heddle.kernel.global_id(i32 0)
          %row = call i64 @heddle.kernel.global_id(i32 1)
          %mine = getelementptr i32, ptr %p, i64 %id
          %short = trunc i64 %id to i32
          %long = zext i32 %short to i64
          br label %loop
        loop:
          %trip = phi i64 [ 0, %entry ], [ %next, %latch ]
          %below = icmp ult i64 %id, %n
          br i1 %below, label %then, label %latch
        then:
          br label %latch
        latch:
          %joined = phi i64 [ 1, %then ], [ 2, %loop ]
          %next = add i64 %trip, 1
          %again = icmp ult i64 %next, %id
          br i1 %again, label %loop, label %after
        after:
          %trips = mul i64 %next, 3
          ret void
        }";
    let scratch = Scratch::new();
    let printed = heddle(["opt", "--print", "uniformity"]).arg(scratch.write("k.ll", text)).succeed();
    let expected = [
        ("%row =", "uniform"),
        ("%mine =", "stride 4"),
        ("%long =", "stride 1 unless it wraps"),
        ("%next =", "uniform"),
        ("%joined =", "varying"),
        ("%trips =", "varying"),
        ("br i1 %again", "divergent"),
    ];
    for (start, spread) in expected {
        assert!(
            printed.lines().any(|line| line.trim().starts_with(start) && line.ends_with(spread)),
            "{start}\n{printed}"
        );
    }
}

/// Runs a test again, with the stand-in for the driver on its library path. Tells whether this is that run.
fn has_stand_in(test: &str) -> bool {
    const IS_CHILD: &str = "HEDDLE_TEST_HAS_STAND_IN";
    if std::env::var_os(IS_CHILD).is_some() {
        return true;
    }
    let scratch = Scratch::new();
    let mut gcc = Command::new("gcc");
    gcc.args(["-shared", "-fPIC", "-o"]).arg(scratch.path("libcuda.so.1")).arg(case("kernels/driver.c")).succeed();
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", &format!("kernels::{test}")]).env(IS_CHILD, "1");
    assert!(child.env("LD_LIBRARY_PATH", scratch.path("")).succeed().contains("1 passed"));
    false
}

fn load_on_gpu(text: &str) -> heddle::Result<Kernels> {
    Compiler::default().kernels(Module::from_bytes("k.ll", text.to_owned())?, Device::Gpu)
}

#[test]
fn a_gpu_finds_kernels_of_any_name() {
    if !has_gpu() && !has_stand_in("a_gpu_finds_kernels_of_any_name") {
        return;
    }
    let names = ["größe", "a$b", "a$24b", "1st", "_", "A7", "WARP_SZ", "function_name", "heddle_range"];
    let kernel = |name| format!("define spir_kernel void @\"{name}\"(ptr addrspace(3) %scratch) {{ ret void }}\n");
    let kernels = load_on_gpu(&names.map(kernel).concat()).unwrap();
    for name in names {
        // That is more local memory than a launch may have without asking.
        launch(&kernels, name, Range::new([1], [1]), &mut [Argument::local(60 << 10)]).unwrap();
    }
}

#[test]
fn a_gpu_leaves_the_callers_context_and_says_why_it_refuses() {
    if !has_gpu() && !has_stand_in("a_gpu_leaves_the_callers_context_and_says_why_it_refuses") {
        return;
    }
    type Context = *mut c_void;
    let mut own = std::ptr::null_mut();
    // SAFETY: the functions have the types of the driver's header.
    let (_driver, get_current) = unsafe {
        let driver = libloading::Library::new("libcuda.so.1").unwrap();
        assert_eq!(driver.get::<extern "C" fn(u32) -> i32>("cuInit").unwrap()(0), 0);
        assert_eq!(
            driver.get::<extern "C" fn(&mut Context, u32, i32) -> i32>("cuCtxCreate_v2").unwrap()(&mut own, 0, 0),
            0
        );
        let get_current = *driver.get::<extern "C" fn(&mut Context) -> i32>("cuCtxGetCurrent").unwrap();
        (driver, get_current)
    };
    let assert_restored = || {
        let mut current = std::ptr::null_mut();
        assert_eq!((get_current(&mut current), current), (0, own));
    };
    let kernels = load_on_gpu("define spir_kernel void @k(ptr addrspace(1) %out) { ret void }").unwrap();
    assert_restored();
    launch(&kernels, "k", Range::new([1], [1]), &mut [Argument::buffer(&mut [0u8])]).unwrap();
    assert_restored();
    drop(kernels);
    assert_restored();

    let text = "@huge = addrspace(3) global [1000000 x i8] undef
        define spir_kernel void @k(i64 %n) {
          %at = getelementptr i8, ptr addrspace(3) @huge, i64 %n
          store volatile i8 1, ptr addrspace(3) %at
          ret void
        }";
    let error = load_on_gpu(text).err().unwrap().to_string();
    assert!(error.contains("uses too much shared data"), "{error}");
    assert_restored();
}

#[test]
fn a_gpu_launch_goes_through_the_driver() {
    if !has_stand_in("a_gpu_launch_goes_through_the_driver") {
        return;
    }
    let kernels = compile("groups", Device::Gpu, 2, &[]).unwrap();
    let run = |width: u64, rounds: u32| {
        let mut seen = [0u32; 12];
        let (out, total, scratch) = (Argument::buffer(&mut seen), Argument::input(&[77u32]), Argument::local(200));
        let arguments = &mut [out, total, scratch, Argument::value(&[3u32, 2]), Argument::value(&rounds)];
        launch(&kernels, "rotate_ids", Range::new([width, 6], [10, 2]).with_offset([9]), arguments).map(|()| seen)
    };
    assert_eq!(run(40, 5), Ok([4, 3, 1, 10, 2, 1, 256, 9, 2, 77, 0, 5]));
    assert!(run(41, 5).unwrap_err().contains("must be a multiple"));
    assert!(run(40, 0).unwrap_err().contains("`cuLaunchKernel` fails with 1, refused by the stand-in"));
}
