//! What a program that keeps a compiler for a long time relies on.

use heddle::build::ModuleBuilder;
use heddle::plugin::{Function, Pass, Signature, Stage, Type};
use heddle::{Compiler, ErrorKind, HOST_TARGET, Imports, Module, Options};

use crate::support::{Finish, own_process};

/// Its types, signatures, wide constant and range are those of no other number.
fn different(number: u32) -> Module {
    let text = format!(
        "define i64 @f(ptr dereferenceable({number}) %p) {{
           %slot = alloca {{ [{number} x i8], i64 }}
           %field = getelementptr {{ [{number} x i8], i64 }}, ptr %slot, i64 0, i32 1
           %loaded = load i64, ptr %p, !range !0
           store volatile i64 %loaded, ptr %field
           %wide = zext i64 %loaded to i128
           %product = mul i128 %wide, {}
           %high = lshr i128 %product, 64
           %result = trunc i128 %high to i64
           ret i64 %result
         }}
         !0 = !{{i64 0, i64 {}}}",
        u128::from(number) << 64 | 1,
        number + 9
    );
    Module::from_bytes("different.ll", text).unwrap()
}

fn compile_and_drop(compiler: &mut Compiler, numbers: std::ops::Range<u32>) {
    for number in numbers {
        let jit = compiler.jit(different(number), &Imports::new()).unwrap();
        // SAFETY: that is the function's type.
        let function = unsafe { jit.function::<extern "C" fn(*const u64) -> u64>("f") }.unwrap();
        assert_eq!(function([3; 1 << 10].as_ptr()), 3 * u64::from(number));
    }
}

/// Ids are reused, so a new record's tells how large the table has become.
fn records_so_far(probe: u64) -> u32 {
    Type::I16.array(probe).record().to_raw()
}

#[test]
fn modules_that_are_dropped_leave_nothing_behind() {
    if let Some(mut again) = own_process() {
        return drop(again.succeed());
    }
    let mut compiler = Compiler::default();
    let (own, mut built) = (Type::I8.array(77), ModuleBuilder::new("built"));
    let function = built.declare("answer", Signature::new(Type::I32, &[])).unwrap();
    let body = |body: &mut heddle::build::FunctionBuilder| {
        body.set_line(7);
        let answer = body.int(Type::I32, 42);
        body.ret(Some(answer));
    };
    built.define(function, body).unwrap();

    std::thread::scope(|scope| {
        scope.spawn(|| compile_and_drop(&mut Compiler::default(), 1..1000));
        compile_and_drop(&mut compiler, 1000..2000);
    });
    // Each module has had six records of its own.
    let largest = (0..3000).map(records_so_far).max().unwrap();
    assert!(largest < 3000 + 5000, "{largest} records");
    assert_eq!((own.size(), own), (77, Type::I8.array(77)));
    let text = String::from_utf8(compiler.compile(built.finish(), "llvm").unwrap()).unwrap();
    assert!(text.contains("name: \"answer\""), "{text}");
}

#[test]
fn an_error_has_its_kind_and_its_place() {
    let failure = |compiler: &mut Compiler, text| {
        compiler.compile(Module::from_bytes("bad.ll", text).unwrap(), HOST_TARGET).unwrap_err()
    };
    let error = failure(&mut Compiler::default(), "define void @f() {\n  ret é\n}");
    let place = error.place().unwrap();
    assert_eq!((error.kind(), &*place.file, place.line, place.column), (ErrorKind::Input, "bad.ll", 2, 7));
    assert!(error.to_string().starts_with("bad.ll:2:7: error"));

    let sound = "define void @f() { ret void }";
    let mut options = Options::default();
    options.passes = Some(vec!["no-such-pass".into()]);
    assert_eq!(failure(&mut Compiler::new(options), sound).kind(), ErrorKind::Usage);

    let mut compiler = Compiler::default();
    compiler
        .add_passes([
            Pass::new("picky", |_: &mut Function| Err::<(), _>(heddle::plugin::Error::new("no"))).stage(Stage::Start)
        ])
        .unwrap();
    assert_eq!(failure(&mut compiler, sound).kind(), ErrorKind::Plugin);

    let twice = Module::merge(["a.ll", "b.ll"].map(|name| Module::from_bytes(name, sound).unwrap()));
    assert_eq!(Compiler::default().compile(twice, HOST_TARGET).unwrap_err().kind(), ErrorKind::Program);
    assert_eq!(Module::open("/no/such/file").err().unwrap().kind(), ErrorKind::System);
}
