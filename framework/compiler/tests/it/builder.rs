//! Modules that are built through the API.

use std::os::unix::process::ExitStatusExt;
use std::ptr::null_mut;

use heddle::build::{Access, FunctionBuilder, IntPredicate, ModuleBuilder, Opcode, Signature, Type};
use heddle::{Compiler, Imports, Options};

use crate::selection::disassemble;
use crate::support::{Scratch, own_process};

const VARIABLES: usize = 4;

/// A block of a random program: it sets one variable from two others, spends fuel, and picks a successor.
struct Step {
    target: usize,
    sources: [usize; 2],
    successors: [usize; 2],
}

fn interpret(steps: &[Step], mut fuel: i64) -> i64 {
    let (mut values, mut step) = ([0i64; VARIABLES], &steps[0]);
    loop {
        let mixed = (values[step.sources[0]].wrapping_mul(31) ^ values[step.sources[1]]).wrapping_add(fuel);
        (values[step.target], fuel) = (mixed, fuel - 1);
        if fuel == 0 {
            return values.into_iter().fold(0, i64::wrapping_add);
        }
        step = &steps[step.successors[(mixed >> 1 & 1) as usize]];
    }
}

fn build(function: &mut FunctionBuilder, steps: &[Step]) {
    let (fuel, variables) = (function.variable(Type::I64), [(); VARIABLES].map(|()| function.variable(Type::I64)));
    let blocks: Vec<_> = steps.iter().map(|_| function.add_block()).collect();
    let (exit, zero, argument) = (function.add_block(), function.zero(Type::I64), function.arguments()[0]);
    function.set(fuel, argument);
    function.jump(blocks[0]);
    for (step, &block) in steps.iter().zip(&blocks) {
        function.switch_to(block);
        let ([first, second], left) = (step.sources.map(|source| function.get(variables[source])), function.get(fuel));
        let mut emit = function.emit();
        let scaled = emit.binary_int(Opcode::Mul, first, 31);
        let joined = emit.binary(Opcode::Xor, scaled, second);
        let (mixed, less) = (emit.binary(Opcode::Add, joined, left), emit.binary_int(Opcode::Sub, left, 1));
        let (is_spent, choice) = (emit.icmp(IntPredicate::Eq, less, zero), emit.binary_int(Opcode::And, mixed, 2));
        function.set(variables[step.target], mixed);
        function.set(fuel, less);
        let choose = function.add_block();
        function.branch(is_spent, exit, choose);
        function.switch_to(choose);
        function.switch(choice, &[(2, blocks[step.successors[1]])], blocks[step.successors[0]]);
    }
    function.switch_to(exit);
    let values = variables.map(|variable| function.get(variable));
    let sum = values.into_iter().fold(zero, |sum, value| function.emit().binary(Opcode::Add, sum, value));
    function.ret(Some(sum));
}

#[test]
fn variables_behave_on_random_graphs() {
    for level in 0..=2 {
        let mut options = Options::default();
        (options.level, options.verify_each) = (level, true);
        let mut compiler = Compiler::new(options);
        for seed in 0..100 {
            let mut random = fastrand::Rng::with_seed(seed);
            let count = random.usize(1..9);
            let mut pair = |limit| [random.usize(..limit), random.usize(..limit)];
            let steps: Vec<Step> = (0..count)
                .map(|_| Step { target: pair(VARIABLES)[0], sources: pair(VARIABLES), successors: pair(count) })
                .collect();
            let mut module = ModuleBuilder::new("random");
            let symbol = module.declare("walk", Signature::new(Type::I64, &[Type::I64])).unwrap();
            module.define(symbol, |function| build(function, &steps)).unwrap();
            let jit = compiler.jit(module.finish(), &Imports::new()).unwrap();
            // SAFETY: that is the function's type.
            let walk = unsafe { jit.function::<extern "C" fn(i64) -> i64>("walk") }.unwrap();
            for fuel in [1, 7, 100] {
                assert_eq!(walk(fuel), interpret(&steps, fuel), "seed {seed}, level {level}, fuel {fuel}");
            }
        }
    }
}

#[test]
fn calls_the_host_and_keeps_globals() {
    extern "C" fn length(text: *const std::ffi::c_char) -> i64 {
        // SAFETY: the module passes a string.
        unsafe { std::ffi::CStr::from_ptr(text) }.count_bytes() as i64
    }
    let mut module = ModuleBuilder::new("host");
    let host = module.declare("length", Signature::new(Type::I64, &[Type::PTR])).unwrap();
    let tally = module.declare("tally", Signature::new(Type::I64, &[])).unwrap();
    let defined = module.define(tally, |function| {
        let total = function.add_variable(&heddle::plugin::Variable::new("total", 8, 8));
        let (total, text) = (function.address(total, 0), function.string("heddle"));
        let mut emit = function.emit();
        let (before, added) = (emit.load(Type::I64, total, Access::aligned(8)), emit.call(host, &[text]));
        let after = emit.binary(Opcode::Add, before, added);
        emit.store(total, after, Access::aligned(8));
        function.ret(Some(after));
    });
    defined.unwrap();
    let jit = Compiler::default().jit(module.finish(), Imports::new().define("length", length as *const _)).unwrap();
    // SAFETY: that is the function's type.
    let tally = unsafe { jit.function::<extern "C" fn() -> i64>("tally") }.unwrap();
    assert_eq!([tally(), tally()], [6, 12]);
}

#[test]
fn a_malformed_function_is_an_error_and_can_be_defined_again() {
    let mut module = ModuleBuilder::new("bad");
    let symbol = module.declare("f", Signature::new(Type::I32, &[Type::I64])).unwrap();
    let unfinished = module.define(symbol, |_| {}).unwrap_err().to_string();
    assert!(unfinished.contains("in `f`") && unfinished.contains("terminator"), "{unfinished}");
    let mistyped = module.define(symbol, |function| function.ret(Some(function.arguments()[0])));
    assert!(mistyped.unwrap_err().to_string().contains("returns i64"));
    let defined = module.define(symbol, |function| {
        let zero = function.zero(Type::I32);
        function.ret(Some(zero));
    });
    defined.unwrap();
    assert!(module.define(symbol, |_| {}).is_err());
    assert!(module.declare("f", Signature::new(Type::VOID, &[])).is_err());
}

/// The frame is larger than the stack, and ends in memory that can be written. Unless it is probed, it skips the guard.
#[test]
fn a_huge_frame_stops_at_the_guard_page() {
    const STACK: usize = 1 << 20;
    const GUARD: usize = 1 << 16;
    if let Some(mut command) = own_process() {
        return assert_eq!(command.output().unwrap().status.signal(), Some(libc::SIGSEGV));
    }
    let mut module = ModuleBuilder::new("deep");
    let signature = Signature::new(Type::PTR, &[Type::PTR]);
    let symbol = module.declare("deep", signature).unwrap();
    let defined = module.define(symbol, |function| {
        let argument = function.arguments()[0];
        let slot = function.add_slot(3 * STACK as u64 / 2, 8);
        function.emit().store(slot, argument, Access::aligned(8));
        function.ret(Some(slot));
    });
    defined.unwrap();
    assert_eq!(module.declare("deep", signature).unwrap(), symbol);
    let mut options = Options::default();
    options.level = 0;
    let jit = Compiler::new(options).jit(module.finish(), &Imports::new()).unwrap();
    // SAFETY: the thread's stack is the upper half of a fresh mapping, and that is the function's type.
    unsafe {
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        let stack = libc::mmap(null_mut(), 2 * STACK, access, flags, -1, 0).byte_add(STACK);
        assert_eq!(libc::mprotect(stack.byte_sub(GUARD), GUARD, libc::PROT_NONE), 0);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        let (mut attributes, mut thread) = std::mem::zeroed();
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_setstack(&mut attributes, stack, STACK);
        assert_eq!(libc::pthread_create(&mut thread, &attributes, jit.function("deep").unwrap(), null_mut()), 0);
        libc::pthread_join(thread, null_mut());
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn built_code_uses_this_processor_unless_it_names_another() {
    let mut module = ModuleBuilder::new("counts");
    let plain = Signature::new(Type::I64, &[Type::I64]);
    let mut portable = plain.parts();
    portable.named.push(("target-cpu", Some("x86-64")));
    for (name, signature) in [("here", plain), ("anywhere", portable.intern())] {
        let symbol = module.declare(name, signature).unwrap();
        let count_bits = |function: &mut FunctionBuilder| {
            let argument = function.arguments()[0];
            let count = function.emit().unary(Opcode::Ctpop, argument);
            function.ret(Some(count));
        };
        module.define(symbol, count_bits).unwrap();
    }
    let scratch = Scratch::new();
    std::fs::write(scratch.path("counts.o"), Compiler::default().compile(module.finish(), "x86_64").unwrap()).unwrap();
    let listings = disassemble(&scratch.path("counts.o"));
    let uses: Vec<_> = listings.iter().map(|(name, listing)| (&**name, listing.contains("popcnt"))).collect();
    assert_eq!(uses, [("here", is_x86_feature_detected!("popcnt")), ("anywhere", false)]);
}
