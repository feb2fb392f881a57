//! What a function's fingerprint covers, and what it ignores.

use heddle_llvm::{BodyState, Reader};

const MODULE: &str = r#"
%struct.inner = type { i32, i32 }
%struct.anon.3 = type { i8, %struct.inner }
@.str.1 = constant [1 x i8] zeroinitializer
@.str.2 = constant [1 x i8] zeroinitializer
@table = global [2 x ptr] [ptr blockaddress(@f, %yes), ptr blockaddress(@f, %no)]

define signext i8 @f(ptr %p, i1 %c) #7 !dbg !20 {
  %field = getelementptr %struct.anon.3, ptr %p, i32 0, i32 1, i32 1
  %x = load i8, ptr %field, !tbaa !13, !dbg !22
    #dbg_value(i8 %x, !30, !DIExpression(), !22)
  %slot = alloca i8
    #dbg_declare(ptr %slot, !24, !DIExpression(), !22)
  call void @use(ptr @.str.1, ptr @.str.2) #8
  call void asm "nop; one", ""()
  store i8 0, ptr %p, !alias.scope !53, !noalias !54
  %y = call i8 @llvm.smax.i8(i8 %x, i8 1)
  br i1 %c, label %yes, label %no, !prof !14, !llvm.loop !30
yes: ; a comment
  ret i8 %y
no:
  ret i8 0
}
declare void @use(ptr, ptr)

attributes #7 = { nounwind }
attributes #8 = { cold }
!10 = !{!"root"}
!11 = !{!"char", !10, i64 0}
!12 = !{!"byte", !11, i64 0}
!13 = !{!12, !12, i64 0}
!14 = !{!"branch_weights", i32 1, i32 9}
!20 = distinct !DISubprogram(name: "f", file: !21, line: 4, unit: !30)
!21 = !DIFile(filename: "a.c", directory: "/")
!22 = !DILocation(line: 5, column: 2, scope: !20, inlinedAt: !23)
!23 = !DILocation(line: 6, column: 3, scope: !20)
!24 = !DILocalVariable(name: "x", scope: !20)
!25 = !DILocalVariable(name: "y", scope: !20)
!30 = distinct !{!30, !40}
!40 = !{!"llvm.loop.unroll.count", i32 4}
!50 = distinct !{!50}
!51 = distinct !{!51, !50}
!52 = distinct !{!52, !50}
!53 = !{!51}
!54 = !{!52}
"#;

fn fingerprint(text: &str) -> u128 {
    let (reader, module) = Reader::new(text.as_bytes()).unwrap();
    let (symbol, _) = module.symbols().filter(|(_, symbol)| symbol.has_body()).last().unwrap();
    reader.fingerprint(&module, symbol, &mut BodyState::default()).unwrap()
}

fn changes(module: &str, from: &str, to: &str) -> bool {
    assert!(module.contains(from), "{from}");
    fingerprint(&module.replace(from, to)) != fingerprint(module)
}

#[test]
fn numbering_names_and_position_do_not_count() {
    for (from, to) in [
        ("!1", "!91"),
        ("!2", "!82"),
        ("!30", "!3"),
        ("#7", "#0"),
        ("#8", "#100"),
        ("@.str.1", "@.str.44"),
        ("@f", "@g"),
        ("%struct.anon.3", "%struct.anon.17"),
        ("%struct.inner", "%other"),
        ("a comment", "another"),
        ("@table =", "define void @first() { ret void }\n@table ="),
    ] {
        assert!(!changes(MODULE, from, to), "{from} to {to}");
    }
}

#[test]
fn all_that_reading_uses_counts() {
    for (from, to) in [
        ("{ i32, i32 }", "{ i64, i32 }"),
        ("type { i8, %struct.inner }", "type <{ i8, %struct.inner }>"),
        ("%struct.inner = ", "target datalayout = \"e-i32:64\"\n%struct.inner = "),
        ("signext", "zeroext"),
        ("nounwind", "noinline"),
        ("cold", "noreturn"),
        ("\"char\"", "\"int\""),
        ("i32 9", "i32 2"),
        ("i32 4", "i32 8"),
        ("line: 5", "line: 7"),
        ("column: 3", "column: 4"),
        ("%slot, !24", "%slot, !25"),
        ("!24, !DIExpression()", "!24, !DIExpression(DW_OP_deref)"),
        ("a.c", "b.c"),
        ("name: \"f\"", "name: \"g\""),
        ("ptr @.str.2)", "ptr @.str.1)"),
        ("nop; one", "nop; two"),
        ("smax", "smin"),
        ("ret i8 0", "ret i8 1"),
        ("ret i8 %y", "ret i8 %x"),
        ("(@f, %yes), ptr blockaddress(@f, %no)", "(@f, %no), ptr blockaddress(@f, %yes)"),
    ] {
        assert!(changes(MODULE, from, to), "{from} to {to}");
    }
}

#[test]
fn locals_named_like_types_are_told_apart() {
    let module = "%a = type { i8 }\n%b = type { i8 }\n%c = type { i8 }\n%d = type { i8 }
        define i8 @f(i8 %a, i8 %b) {\n  br label %c\nc:\n  ret i8 %a\nd:\n  ret i8 0\n}";
    assert!(changes(module, "ret i8 %a", "ret i8 %b"));
    assert!(changes(module, "label %c", "label %d"));
    let numbered = "%0 = type { i8 }\ndefine void @f() {\n  %slot = alloca %0\n  ret void\n}";
    assert!(changes(numbered, "{ i8 }", "{ i16 }"));
}

#[test]
fn promises_count() {
    let module = "define i8 @f(ptr %p) {\n  %x = load i8, ptr %p, !range !0, !noundef !1\n  ret i8 %x\n}\n\
                  !0 = !{i8 0, i8 2}\n!1 = !{}\n";
    assert!(changes(module, "i8 2}", "i8 3}") && changes(module, "!noundef", "!invariant.load"));
    assert!(!changes(module, "!0", "!7"));
    assert!(changes(MODULE, "!54 = !{!52}", "!54 = !{!51}") && !changes(MODULE, "!52", "!59"));
}
