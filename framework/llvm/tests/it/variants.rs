//! A file reads the same however it was saved.

use crate::support::{cases, convert};

#[test]
fn line_ends_marks_and_spacing_change_nothing() {
    for (path, text) in cases() {
        let variants = [
            ("CRLF", text.replace('\n', "\r\n")),
            ("CR", text.replace('\n', "\r")),
            ("byte-order mark", format!("\u{feff}{text}")),
            ("tabs", text.replace("\n  ", "\n\t").replace(" = ", "\t=\t")),
            ("wide gaps", text.replace("ptr ", "ptr  ").replace("label %", "label  %")),
            ("no final newline", text.trim_end().to_owned()),
            ("trailing space", text.replace('\n', "  \n")),
            ("comments", text.replace('\n', " ; \"é @x { %y !1\n")),
            ("block comments", text.replace("\n  ", "\n/* \"; @x } */")),
            ("blank lines", text.replace('\n', "\n\n")),
        ];
        let clean = convert(&text);
        for (change, variant) in variants {
            assert_eq!(convert(variant), clean, "{} with {change}", path.display());
        }
    }
}

#[test]
fn an_empty_file_is_an_empty_module() {
    for text in ["", "\n", "; nothing", "\u{feff}"] {
        assert_eq!(convert(text), "");
    }
}

#[test]
fn names_may_be_any_text() {
    let written = convert(
        "define i32 @\"größe\"(i32 %länge, i32 %\"1\") {\n%\"a b\" = add i32 %länge, %\"1\"\nret i32 %\"a\\20b\"\n}",
    );
    assert!(written.contains("@\"gr\\C3\\B6\\C3\\9Fe\"(i32 %\"l\\C3\\A4nge\", i32 %\"1\")"), "{written}");
    assert!(written.contains("ret i32 %\"a b\""), "{written}");
}
