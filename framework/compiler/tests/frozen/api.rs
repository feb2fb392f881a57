//! A program that uses the whole of the Rust API.

use std::ffi::c_void;
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering};
use std::time::Duration;

use heddle::build::{
    Access, Block, FloatPredicate, FunctionBuilder, IntPredicate, ModuleBuilder, Opcode, Signature, Symbol, Type,
    Value, Variable,
};
use heddle::kernel::{Argument, Device, Kernels, Range};
use heddle::plugin::analysis::{Dominators, Loops};
use heddle::plugin::{self, Component, Function, Linkage, Pass, Stage};
use heddle::{Compiler, Error, HOST_TARGET, Imports, Jit, Module, Options, Result, Tracing};

use crate::file;

static NOTED: AtomicI64 = AtomicI64::new(0);

extern "C" fn note(number: i64) {
    NOTED.store(number, Ordering::Relaxed);
}

/// `n + (n - 1) + .. + 1`.
fn build_triangle(function: &mut FunctionBuilder<'_>) {
    let [left, total]: [Variable; 2] = [Type::I64; 2].map(|ty| function.variable(ty));
    let [test, step, done]: [Block; 3] = [(); 3].map(|()| function.add_block());
    let (argument, zero): (Value, Value) = (function.arguments()[0], function.int(Type::I64, 0));
    function.set(left, argument);
    function.jump(test);

    function.switch_to(test);
    let (now, so_far) = (function.get(left), function.get(total));
    let goes_on = function.emit().icmp(IntPredicate::Sgt, now, zero);
    function.branch(goes_on, step, done);

    function.switch_to(step);
    let more = function.emit().binary(Opcode::Add, so_far, now);
    let fewer = function.emit().binary_int(Opcode::Sub, now, 1);
    function.set(total, more);
    function.set(left, fewer);
    function.jump(test);

    function.switch_to(done);
    function.ret(Some(so_far));
}

/// `run(0, n)` notes the triangle of `n`, and `run(1, n)` says whether `n` is above 2.5.
fn built() -> Result<Module> {
    let mut module = ModuleBuilder::new("built");
    let note: Symbol = module.declare("note", Signature::new(Type::VOID, &[Type::I64]))?;
    let triangle = module.declare("triangle", Signature::new(Type::I64, &[Type::I64]))?;
    let run = module.declare("run", Signature::new(Type::I64, &[Type::I32, Type::I64]))?;
    module.define(triangle, build_triangle)?;
    module.hide(triangle)?;
    module.try_define(run, |function| {
        let [first, second, never] = [(); 3].map(|()| function.add_block());
        let (choice, number) = (function.arguments()[0], function.arguments()[1]);
        let latest = function.add_variable(&plugin::Variable::new("latest", 8, 8).linkage(Linkage::External));
        let (latest, limit) = (function.address(latest, 0), function.bits(Type::F64, 2.5f64.to_bits()));
        function.switch(choice, &[(0, first), (1, second)], never);

        function.switch_to(first);
        let mut emit = function.emit();
        let sum = emit.call(triangle, &[number]);
        emit.store(latest, sum, Access::aligned(8));
        emit.call(note, &[sum]);
        let sum = emit.load(Type::I64, latest, Access::aligned(8));
        function.ret(Some(sum));

        function.switch_to(second);
        let mut emit = function.emit();
        let real = emit.cast(Opcode::SiToFp, number, Type::F64);
        let is_above = emit.fcmp(FloatPredicate::Ogt, real, limit);
        let truth = emit.cast(Opcode::ZExt, is_above, Type::I64);
        function.ret(Some(truth));

        function.switch_to(never);
        function.unreachable();
        Ok::<(), Error>(())
    })?;
    Ok(module.finish())
}

#[test]
fn a_built_module_runs_as_it_is_as_saved_ir_and_as_text() -> Result {
    let (folder, mut compiler) = (tempfile::tempdir().unwrap(), Compiler::default());
    let saved: Vec<u8> = compiler.save(built()?)?;
    fs::write(folder.path().join("saved.hdl"), &saved).unwrap();
    let text: Vec<u8> = compiler.compile(built()?, "llvm")?;
    let modules = [
        built()?,
        Module::from_bytes("saved", saved)?,
        Module::open(folder.path().join("saved.hdl"))?,
        Module::from_bytes("text", text)?,
    ];
    for (module, count) in modules.into_iter().zip(4..) {
        let jit: Jit = compiler.jit(module, Imports::new().define("note", note as *const c_void))?;
        // SAFETY: that is the function's type, and `jit` outlives the calls.
        let run = unsafe { jit.function::<extern "C" fn(i32, i64) -> i64>("run") }.unwrap();
        let sum = count * (count + 1) / 2;
        assert_eq!([run(0, count), NOTED.load(Ordering::Relaxed), run(1, 2), run(1, 3)], [sum, sum, 0, 1]);
        // SAFETY: it is an `i64`.
        assert_eq!(unsafe { *jit.address("latest").unwrap().cast::<i64>() }, sum);
        assert!(jit.address("triangle").is_none());
    }
    Ok(())
}

#[test]
fn a_program_runs_with_every_option() -> Result {
    let (folder, mut options) = (tempfile::tempdir().unwrap(), Options::default());
    options.level = 1u32;
    options.passes = Some(vec!["sroa".to_owned(), "inline".to_owned()]);
    options.disabled = vec!["sroa".to_owned()];
    options.settings = vec!["inline.threshold=10".to_owned()];
    options.threads = 2usize;
    options.verify_each = true;
    options.cache = Some(PathBuf::from(folder.path()).join("cache"));
    options.cache_capacity = 1u64 << 20;
    (options.function_sections, options.data_sections, options.debugger, options.perf_map) = (true, true, true, false);

    let text = "declare double @cos(double)
        define i32 @main(i32 %count, ptr %arguments) {
          %one = call double @cos(double 0.0)
          %whole = fptosi double %one to i32
          %sum = add i32 %whole, %count
          ret i32 %sum
        }";
    let (mut compiler, mut imports) = (Compiler::new(options.clone()), Imports::default());
    let tracing = Tracing::chrome(folder.path().join("traces"))?;
    let object = compiler.compile(Module::from_bytes("main.ll", text)?, HOST_TARGET)?;
    drop(tracing);
    assert!(object.starts_with(b"\x7fELF") && object.windows(10).any(|name| name == b".text.main"));
    assert!(["cache", "traces"].iter().all(|name| fs::read_dir(folder.path().join(name)).unwrap().count() > 0));
    // SAFETY: the library is the system's, and the program is the one above.
    unsafe {
        imports.open_library("m")?;
        let mut jit = compiler.jit(Module::from_bytes("main.ll", text)?, &imports.clone())?;
        jit.initialize();
        assert_eq!(jit.run_main(&["main", "argument"])?, 3);
    }
    Ok(())
}

#[test]
fn passes_of_the_program_join_in() -> Result {
    const DEPTH: Component<u32> = Component::list("deepest.depth");
    static FUNCTIONS: AtomicUsize = AtomicUsize::new(0);
    fn measure(function: &mut Function) {
        let (dominators, loops) = (Dominators::of(function), Loops::of(function));
        let deepest = dominators.preorder().iter().map(|&block| loops.depth(block)).max().unwrap();
        function.set_component(&DEPTH, &[deepest]);
    }
    fn report(function: &mut Function) {
        if function.component(&DEPTH)[0] >= function.option("depth") {
            function.warn(None, &format!("{} loops", function.name()));
        }
    }
    let mut compiler = Compiler::default();
    compiler.add_passes([
        Pass::analysis("deepest", measure).requires(Dominators::NAME).requires(Loops::NAME).provides(&DEPTH),
        Pass::new("report", report).requires("deepest").integer_option("depth", 1, "").stage(Stage::Start),
        Pass::module("count", |module| FUNCTIONS.store(module.functions().len(), Ordering::Relaxed))
            .stage(Stage::Start),
        Pass::text_target("names", |function| function.emit_text(function.name())),
        Pass::text_target("refuser", |_| Err(plugin::Error::new("not today"))),
    ])?;
    assert!(compiler.compile(built()?, "names")?.ends_with(b"run"));
    let messages: &[String] = compiler.messages();
    assert!(messages.len() == 1 && messages[0].contains("triangle loops"), "{messages:?}");
    assert_eq!(FUNCTIONS.load(Ordering::Relaxed), 2);
    assert!(compiler.compile(built()?, "refuser").unwrap_err().to_string().contains("not today"));
    Ok(())
}

#[test]
fn a_kernel_runs() -> Result {
    let text = r#"target triple = "spir64-unknown-unknown"
        declare spir_func i64 @_Z13get_global_idj(i32)
        define spir_kernel void @scale(ptr addrspace(1) %to, ptr addrspace(1) %from, i32 %by, ptr addrspace(3) %unused) {
          %id = call spir_func i64 @_Z13get_global_idj(i32 0)
          %source = getelementptr i32, ptr addrspace(1) %from, i64 %id
          %target = getelementptr i32, ptr addrspace(1) %to, i64 %id
          %number = load i32, ptr addrspace(1) %source
          %scaled = mul i32 %number, %by
          store i32 %scaled, ptr addrspace(1) %target
          ret void
        }"#;
    let kernels: Kernels = Compiler::default().kernels(Module::from_bytes("scale.ll", text)?, Device::Cpu)?;
    let (from, mut to) = ([1, 2, 3, 4, 5], [0; 5]);
    let arguments = &mut [Argument::buffer(&mut to), Argument::input(&from), Argument::value(&10), Argument::local(16)];
    // SAFETY: the kernel touches one number of each buffer for each work-item.
    let _: Duration = unsafe { kernels.launch("scale", &Range::new([4], [2]).with_offset([1]), arguments) }?;
    assert_eq!(to, [0, 20, 30, 40, 50]);
    assert_ne!(Device::Cpu, Device::Gpu);
    Ok(())
}

#[test]
fn failures_are_errors() {
    fn is_sendable<T: Send>() {}
    let _ = [is_sendable::<Compiler>, is_sendable::<Module>, is_sendable::<Options>];
    let _: fn(Duration) -> Result<Tracing> = Tracing::tracy;

    let mut compiler = Compiler::default();
    let error = compiler.compile(Module::from_bytes("bad.ll", "\n  nonsense").unwrap(), "llvm").unwrap_err();
    let error: Box<dyn std::error::Error + Send + Sync> = Box::new(error.clone());
    assert!(error.to_string().starts_with("bad.ll:2:3"), "{error}");
    assert!(Module::open(file("absent.ll")).is_err());
    // SAFETY: there is no such library.
    assert!(unsafe { compiler.load_plugin(file("absent.so")) }.is_err());
}
