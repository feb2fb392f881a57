//! Each `cases/NAME.ll` is written as `cases/NAME.out`. Run with `BLESS=1` to write those files afresh.

use crate::support::{cases, convert};

#[test]
fn cases_are_written_as_expected() {
    for (path, text) in cases() {
        let (written, expected) = (convert(text), path.with_extension("out"));
        if std::env::var_os("BLESS").is_some() {
            std::fs::write(&expected, &written).unwrap();
        }
        assert!(written == std::fs::read_to_string(&expected).unwrap(), "{} is now:\n{written}", expected.display());
    }
}

#[test]
fn what_is_written_reads_back_as_itself() {
    for (path, text) in cases() {
        let written = convert(text);
        assert_eq!(convert(&written), written, "{}", path.display());
    }
}

#[test]
fn attribute_arguments_are_written_without_their_comments() {
    let written = convert(
        "declare ptr @f(i64, i64) allocsize (0, ; the size (of one)\n 1) #0\n\
         attributes #0 = { allockind(\"alloc,)\" /* ) */) denormal_fpenv(ieee|ieee, float: dynamic) }",
    );
    for attribute in ["allocsize(0,1)", "allockind(\"alloc,)\")", "denormal_fpenv(ieee|ieee,float:dynamic)"] {
        assert!(written.contains(attribute), "{attribute} is not in {written}");
    }
    assert_eq!(convert(&written), written);
}
