//! What the reader tells its caller, beyond what the writer shows.

use heddle_llvm::Reader;

use crate::support::convert;

#[test]
fn references_list_every_mention_in_order() {
    let text = r#"
        @a = global i32 0
        declare void @g(ptr)
        declare i32 @personality(...)
        define void @f() personality ptr @personality {
          call void @g(ptr @a) ; @f
            #dbg_value(ptr @f, !0, !DIExpression(), !0)
          call void asm "@f", ""()
          call void @llvm.trap()
          call void @g(ptr null)
          ret void
        }
        !0 = !{}"#;
    let (_, module) = Reader::new(text.as_bytes()).unwrap();
    let references = &module[module.find(b"f").unwrap()].references;
    let names: Vec<&str> = references.iter().map(|&symbol| &*module[symbol].name).collect();
    assert_eq!(names, ["personality", "g", "a", "g"]);
}

#[test]
fn huge_runs_of_zeros_take_no_room() {
    let written = convert(
        "@all = global [70368744177664 x i8] zeroinitializer
         @most = global { i8, [1000000000 x i8], i8 } { i8 1, [1000000000 x i8] zeroinitializer, i8 2 }",
    );
    assert!(written.len() < 400 && written.contains("[70368744177664 x i8] zeroinitializer"), "{written}");
}

#[test]
fn long_chains_need_no_deep_stack() {
    const LENGTH: usize = 20_000;
    let mut text = String::from("@alias0 = global i8 0\n!0 = distinct !DISubprogram(name: \"f\")\n");
    text += &format!("!{LENGTH} = !DILocation(scope: !0)\n");
    let mut body = String::new();
    for index in 1..LENGTH {
        let before = index - 1;
        text +=
            &format!("@alias{index} = alias i8, ptr @alias{before}\n!{index} = !DILexicalBlock(scope: !{before})\n");
        text += &format!("!{} = !DILocation(scope: !{index}, inlinedAt: !{})\n", LENGTH + index, LENGTH + before);
        body += &format!("br label %b{index}\nb{index}:\n");
    }
    text += &format!("define void @f() {{\n{body}ret void, !dbg !{}\n}}", 2 * LENGTH - 1);
    assert_eq!(convert(text).matches("inlinedAt").count(), LENGTH - 1);
}

#[test]
fn numbers_of_values_may_skip() {
    let written = convert(
        "define i8 @f(i8) {\n%7 = add i8 %0, 1\n%4000000000 = add i8 %7, 2\nadd i8 %4000000000, 3\nret i8 %4000000001\n}",
    );
    assert!(written.contains("%4 = add i8 %3, 3\n  ret i8 %4"), "{written}");
}
