//! A program that uses what has been added to the Rust API.

use heddle::build::{ModuleBuilder, Opcode, Signature, Type};
use heddle::{Compiler, Error, ErrorKind, Imports, Module, Options, Place, Result};

#[test]
fn built_functions_have_lines_and_names_and_merge_with_text() -> Result {
    let mut built = ModuleBuilder::new("built");
    built.set_source_file("twice.tiny");
    let twice = built.declare("twice", Signature::new(Type::I32, &[Type::I32]))?;
    built.define(twice, |function| {
        function.set_line(1);
        let (given, sum) = (function.parameter("given", 0), function.named_variable("sum", Type::I32));
        function.set_line(2);
        let value = function.get(given);
        let doubled = function.emit().binary(Opcode::Add, value, value);
        function.set(sum, doubled);
        let result = function.get(sum);
        function.ret(Some(result));
    })?;
    let text = "declare i32 @twice(i32)  define i32 @answer() { %x = call i32 @twice(i32 21)  ret i32 %x }";
    let merged = Module::merge([built.finish(), Module::from_bytes("answer.ll", text)?]);

    let mut options = Options::default();
    (options.size_level, options.remarks) = (1, ["pass=inline", "pass-missed"].map(String::from).into());
    let mut compiler = Compiler::new(options);
    let jit = compiler.jit(merged, &Imports::new())?;
    // SAFETY: that is the function's type, and `jit` outlives the call.
    assert_eq!(unsafe { jit.function::<extern "C" fn() -> i32>("answer") }.unwrap()(), 42);
    assert!(compiler.messages().iter().any(|remark| remark.contains("twice")));
    Ok(())
}

#[test]
fn an_error_has_its_kind_and_its_place() -> Result {
    let module = Module::from_bytes("broken.ll", "define i32 @f() {\n  ret i32 %missing\n}")?;
    let error: Error = Compiler::default().jit(module, &Imports::new()).err().unwrap();
    let Place { file, line, column, .. } = error.place().unwrap();
    assert_eq!((error.kind(), &**file, *line), (ErrorKind::Input, "broken.ll", 2));
    assert!(*column > 0 && error.source_place().is_none());

    use ErrorKind::{Internal, OutOfMemory, Plugin, Program, System, Usage};
    assert!(![Program, Plugin, Usage, System, OutOfMemory, Internal].contains(&error.kind()));
    Ok(())
}
