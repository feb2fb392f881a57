//! Bad and unsupported input gets its place and its cause. In each text here, `^` marks the place.

use crate::support::try_convert;

#[track_caller]
fn refused(marked: &str, cause: &str) {
    let (offset, text) = (marked.find('^').unwrap(), marked.replace('^', ""));
    let error = try_convert(&text).expect_err(marked);
    let shown = error.render("input", text.as_bytes());
    assert!(error.message.contains(cause) && error.offset == Some(offset), "{shown}\nexpected `{cause}` in {marked}");
}

#[track_caller]
fn refused_in_body(marked: &str, cause: &str) {
    refused(&format!("define void @f(i32 %n, ptr %p, i1 %c) {{\nentry:\n{marked}\nret void\n}}"), cause);
}

#[test]
fn files_of_other_kinds() {
    let utf16: Vec<u8> = "define".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, remedy) in [
        (&b"\x7fELF\x02\x01"[..], "-emit-llvm"),
        (b"\xff\xfe;\0", "iconv"),
        (&utf16, "iconv"),
        (b"#include <stdio.h>\n", "heddle cc"),
        (b"/* A program. */\nint main(void) { return 0; }", "heddle cc"),
        (b"use std::io::*;\n", "rustc --emit"),
        (b"// A program.\n", "heddle cc"),
    ] {
        let message = try_convert(bytes).unwrap_err().message;
        assert!(message.contains(remedy), "{message}");
    }
    refused("declare i32 @puts(i8^*)", "LLVM 15 or later");
    refused("define void @f() {\n%s = alloca i32\nstore i32 0, i32^* %s\nret void\n}", "LLVM 15 or later");
    refused("target triple = ^\"x86_64-pc-windows-msvc\"", "x86_64-linux-gnu");
    refused("^\u{a0}@g = global i8 0", "`\\u{a0}`");
    refused("target datalayout = ^\"E-p:64:64\"", "big-endian");
    refused("target datalayout = ^\"e-p:32:32\"", "32-bit pointers");
}

#[test]
fn files_that_are_cut_short() {
    refused("define void @f() ^{\nret void\n", "cut short");
    refused("@s = constant [2 x i8] c^\"a", "no closing quote");
    refused("@g = global i32^", "the file ends here");
    refused("!llvm.ident = !{^!0}", "`!0` is not defined");
    refused_in_body("call void ^@g()", "`@g` is not defined");
    refused_in_body("store i32 0, ptr %p, !tbaa ^!4", "`!4` is not defined");
}

#[test]
fn attribute_arguments() {
    refused("attributes #0 = { uwtable(sync^(async)) }", "expected `,` or `)`");
    refused("attributes #0 = { allocsize(0, ^) }", "expected an attribute's argument");
}

#[test]
fn names() {
    refused("@g = global i8 0\n^@g = global i8 1", "defined twice");
    refused_in_body("%a = add i32 %n, 1\n^%a = add i32 %n, 2", "defined twice");
    refused_in_body("%a = add i32 ^%b, 1", "`%b` is not defined");
    refused_in_body("br label ^%nowhere\nnext:", "`%nowhere` is not a block");
    refused_in_body("br label ^%entry\nnext:", "entry block");
    refused_in_body("%a = add i32 ^%entry, 1", "is a block");
    refused_in_body("^%a = store i32 0, ptr %p", "no result");
    refused_in_body("store ptr blockaddress(^@f, %gone), ptr %p", "no block `%gone`");
    refused("^@a = alias i8, ptr @b\n@b = alias i8, ptr @a", "back to itself");
}

#[test]
fn types() {
    refused("%list = type { i32, ^%list }", "recursive");
    refused("@g = global ^%missing zeroinitializer", "not defined");
    refused("@g = global [2 x i8] [i8 1^]", "2 members");
    refused("@g = global [2 x i8] ^c\"abc\"", "[3 x i8]");
    refused("@g = global float ^0.1", "not exactly a `float`");
    refused_in_body("%a = add i64 ^%n, 1", "`%n` is of type `i32`, not `i64`");
    refused_in_body("%a = getelementptr { i8 }, ptr %p, i32 0, ^i32 1", "constant below 1");
    refused_in_body("%a = extractvalue { i8 } poison, ^1", "no member 1");
    refused_in_body("%a = call i8 ^@llvm.ctpop.i8(i8 1, i8 2)", "does not take these arguments");
    refused_in_body("^%a = fadd i32 %n, %n", "fadd");
}

#[test]
fn control_flow() {
    refused_in_body("%a = add i32 %n, 1\n^next:", "terminator");
    refused_in_body("br label %next\nnext:\n^%a = phi i32 [ 0, %next ]", "one entry for each edge");
    refused_in_body("br i1 %c, label %j, label %j\nj:\n%a = phi i32 [ 0, %entry ], [ 1, ^%entry ]", "two different");
    refused_in_body(
        "br i1 %c, label %x, label %y\nx:\n%a = add i32 %n, 1\nbr label %y\ny:\n^%b = add i32 %a, 1",
        "dominate",
    );
    refused_in_body("^%a = getelementptr i8, ptr %a, i64 0", "dominate");
}

#[test]
fn unsupported_constructs() {
    refused_in_body("call void ^@llvm.frobnicate.i32(i32 %n)", "`llvm.frobnicate.i32` is not an intrinsic");
    refused_in_body("%a = load ^<vscale x 4 x i32>, ptr %p", "scalable");
    refused_in_body("%a = ^cleanuppad within none []", "Windows");
    refused_in_body("call void %p() [ ^\"kcfi\"(i32 1) ]", "`kcfi`");
    refused("declare i64 ^@llvm.read_register.i64(metadata)", "`llvm.read_register.i64` is not supported");
    refused("declare token ^@llvm.coro.id(i32, ptr, ptr, ptr)", "coroutines");
    refused("define void @f() ^gc \"statepoint-example\" {\nret void\n}", "garbage collection");
    refused("declare void @f(ptr ^swiftself)", "parameter attribute `swiftself`");
    refused("declare void @f(ptr ^\"new\"=\"1\")", "parameter attribute `new=1`");
    refused("@g = global i8 0, ^code_model \"large\"", "variable attribute `code_model=large`");
    refused("@g = global i8 0, ^sanitize_memtag", "variable attribute `sanitize_memtag`");
    refused("@g = global i8 0 ^#0\nattributes #0 = { \"bss-section\"=\"x\" }", "variable attribute `bss-section=x`");
    refused("@g = global i8 0, ^!associated !{ptr @g}", "metadata `associated`");
    refused("!llvm.module.flags = !{!0}\n!0 = ^!{i32 1, !\"new\", !{}}", "module flag `new`");
    refused("@g = global i64 ^mul (i64 ptrtoint (ptr @g to i64), i64 2)", "a linker cannot compute");
}

#[test]
fn limits() {
    refused("@g = global ^i65536 0", "65535 bits");
    refused("@g = global ^<4096 x i8> zeroinitializer", "4095 lanes");
    refused("@g = global ^<4000 x i256> zeroinitializer", "65536 bytes");
    refused("^@g = global [4294967296 x [4294967296 x i8]] zeroinitializer", "2^47 bytes");
    refused_in_body("%a = load ^[65537 x i8], ptr %p", "65536 members");
    refused_in_body("%a = alloca i8, align ^3", "power of two");

    let (open, close) = ("[1 x ".repeat(100_000), "]".repeat(100_000));
    let chained: String = (0..100_000).map(|index| format!("%t{index} = type {{ %t{} }}\n", index + 1)).collect();
    let expression = "getelementptr (i8, ptr ".repeat(100_000) + "null" + &", i64 1)".repeat(100_000);
    for text in [
        format!("@g = global {open}i8{close} zeroinitializer"),
        format!("{chained}%t100000 = type {{}}"),
        format!("@g = global ptr {expression}"),
        format!("define ptr @f() {{ ret ptr {expression} }}"),
    ] {
        let message = try_convert(text).unwrap_err().message;
        assert!(message.contains("nests deeper than the limit"), "{message}");
    }
}
