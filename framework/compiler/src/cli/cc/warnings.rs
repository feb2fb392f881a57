//! Decides, as clang does, whether a warning is ignored, shown or an error.

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Level {
    Ignored,
    Warning,
    Error,
}

/// What a job's options make of a group of warnings that is on by default.
pub fn by_options<'a>(options: impl Iterator<Item = &'a str>, group: &str) -> Level {
    let (mut is_on, mut is_error, mut all_are_errors) = (true, None, false);
    for option in options.filter_map(|option| option.strip_prefix("-W")) {
        let (says_yes, option) = option.strip_prefix("no-").map_or((true, option), |rest| (false, rest));
        if option == "error" {
            all_are_errors = says_yes;
        } else if option.strip_prefix("error=").is_some_and(|name| is_group(name, group)) {
            (is_on, is_error) = (is_on || says_yes, Some(says_yes));
        } else if is_group(option, group) || (option == "everything" && !says_yes) {
            (is_on, is_error) = (says_yes, is_error.filter(|&is_error| says_yes || !is_error));
        }
    }
    match (is_on, is_error.unwrap_or(all_are_errors)) {
        (false, _) => Level::Ignored,
        (true, false) => Level::Warning,
        (true, true) => Level::Error,
    }
}

/// What `#pragma GCC diagnostic` makes of a group at a line of a file, going by the preprocessed source.
pub fn by_pragmas(preprocessed: &str, file: &str, line: u32, group: &str) -> Option<Level> {
    let (mut level, mut saved) = (None, Vec::new());
    let (mut is_in_file, mut next_line) = (false, 0);
    for text in preprocessed.lines() {
        if let Some((number, name)) = line_marker(text) {
            (is_in_file, next_line) = (name.trim_start_matches("./") == file.trim_start_matches("./"), number);
            continue;
        }
        next_line += 1;
        let pragma =
            ["#pragma GCC diagnostic ", "#pragma clang diagnostic "].iter().find_map(|start| text.strip_prefix(start));
        let Some(pragma) = pragma else {
            if is_in_file && next_line > line && !text.trim().is_empty() {
                return level;
            }
            continue;
        };
        let (verb, option) = pragma.split_once(' ').unwrap_or((pragma, ""));
        let name = option.trim_matches('"').trim_start_matches("-W");
        match verb {
            "push" => saved.push(level),
            "pop" => level = saved.pop().unwrap_or(level),
            _ if !is_group(name, group) && name != "everything" => {}
            "ignored" => level = Some(Level::Ignored),
            "warning" => level = Some(Level::Warning),
            _ => level = Some(Level::Error),
        }
    }
    None
}

/// `-Wframe-larger-than` may be followed by `=` and a size.
fn is_group(name: &str, group: &str) -> bool {
    name.split('=').next() == Some(group)
}

/// `# LINE "FILE" FLAGS`
fn line_marker(text: &str) -> Option<(u32, &str)> {
    let (number, rest) = text.strip_prefix("# ")?.split_once(" \"")?;
    Some((number.parse().ok()?, rest.rsplit_once('"')?.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_and_narrower_options_win() {
        for (options, level) in [
            ("-Wall -Wno-other", Level::Warning),
            ("-Werror", Level::Error),
            ("-Werror -Wno-error", Level::Warning),
            ("-Wno-error=big -Werror", Level::Warning),
            ("-Wno-big -Werror=big -Wno-error", Level::Error),
            ("-Werror=big -Wno-big", Level::Ignored),
            ("-Wno-everything -Wbig=100", Level::Warning),
        ] {
            assert_eq!(by_options(options.split(' '), "big"), level, "{options}");
        }
    }

    #[test]
    fn pragmas_hold_until_they_are_popped() {
        let source = "# 1 \"a.c\"\none\n#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Wbig=\"\nfour\n\
                      # 1 \"./a.h\" 1\none\n# 6 \"a.c\" 2\n#pragma GCC diagnostic pop\nseven\n";
        let levels =
            [("a.c", 1), ("a.c", 4), ("a.h", 1), ("a.c", 7)].map(|(file, line)| by_pragmas(source, file, line, "big"));
        assert_eq!(levels, [None, Some(Level::Ignored), Some(Level::Ignored), None]);
    }
}
