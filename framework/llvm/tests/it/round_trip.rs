//! Each `cases/NAME.ll` is written as `cases/NAME.snap`. `INSTA_UPDATE=always` writes those files afresh.

use crate::support::{cases, convert};

#[test]
fn cases_are_written_as_expected() {
    for (path, text) in cases() {
        insta::with_settings!({ snapshot_path => "../cases", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), convert(text));
        });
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
