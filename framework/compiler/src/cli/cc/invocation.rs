//! Understands a C compiler's command line just well enough to divide the work between clang and Heddle.
//!
//! Options that do not bear on that division are not interpreted, and reach clang in their order.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Options whose value is the next argument.
const TAKE_A_VALUE: &str = "-A -B -D -F -G -I -L -MF -MJ -MQ -MT -T -U -Xanalyzer -Xassembler -Xclang -Xlinker \
    -Xpreprocessor -arch -cxx-isystem -dependency-file -dumpdir -e -idirafter -iframework -imacros -imultilib -include \
    -include-pch -iprefix -iquote -isysroot -isystem -isystem-after -ivfsoverlay -iwithprefix -iwithprefixbefore \
    -iwithsysroot -l -mllvm -resource-dir -rpath -serialize-diagnostics -stdlib++-isystem -target -u \
    -working-directory -z --config --define-macro --include --include-directory --library-directory --param \
    --serialize-diagnostics --std --sysroot --undefine-macro";
/// With one of these, no code is generated.
const WITHOUT_CODE: &str =
    "-E -M -MM -### -fsyntax-only -emit-ast --analyze --precompile --preprocess --help --version";
/// Prefixes of the options that LLVM's own passes or back end carry out, and that a program would silently lack.
const NEED_LLVM: &str = "-fsanitize= -fsanitize-coverage= -fprofile-arcs -fprofile-generate -fprofile-instr-generate \
    -fcs-profile-generate -finstrument-function -fpass-plugin= -fpatchable-function-entry= -fsplit-stack \
    -fxray-instrument --coverage -coverage -pg -mcmodel=large -mcmodel=kernel";
/// Prefixes of the options that a job from another machine may have, and of those among them that it may not.
const REMOTE_ALLOWED: &str =
    "-D -I -O -U -W -ansi -f -g -m -pedantic -pipe -pthread -std= -stdlib= -target -w --target=";
const REMOTE_REFUSED: &str = "-Wa, -Wl, -Wp, -mllvm -fplugin -fpass-plugin -fuse-ld -fno-integrated";

/// The languages that Heddle generates code for, as `-x` names them, with their extensions.
const LANGUAGES: [(&str, &str); 6] = [
    ("cl", "cl"),
    ("c", "c"),
    ("cpp-output", "i"),
    ("c++", "cc cp cpp cxx c++ C CC CPP CXX"),
    ("c++-cpp-output", "ii"),
    ("ir", "ll bc"),
];

/// How far to go.
#[derive(Clone, Copy, PartialEq, PartialOrd, Debug, Default)]
pub enum Goal {
    /// Preprocessing, checking, or a question about the compiler.
    NoCode,
    Assembly,
    Object,
    #[default]
    Link,
}

#[derive(PartialEq, Debug)]
pub enum Argument {
    /// An option for clang, with its value if that is separate.
    Option(OsString, Option<OsString>),
    Input(Input),
}

#[derive(PartialEq, Debug)]
pub struct Input {
    pub path: PathBuf,
    /// From `-x`.
    language: Option<OsString>,
}

#[derive(Default, Debug)]
pub struct Invocation {
    /// All but the goal, the output and what is meant for Heddle.
    pub arguments: Vec<Argument>,
    pub goal: Goal,
    pub output: Option<PathBuf>,
    /// From `-Xheddle=`.
    pub heddle_arguments: Vec<OsString>,
}

impl Input {
    /// Whether Heddle generates its code. Assembly, headers, objects and libraries are clang's business.
    pub fn is_source(&self) -> bool {
        LANGUAGES.iter().any(|&(name, extensions)| match &self.language {
            Some(language) => language == name,
            None => self.path.extension().is_some_and(|extension| is_among(extension, extensions)),
        })
    }

    /// Whether it is OpenCL C.
    pub fn is_kernel(&self) -> bool {
        self.language.as_deref().or(self.path.extension()).is_some_and(|language| language == "cl")
    }

    /// The arguments that give it to clang.
    pub fn words(&self) -> Vec<OsString> {
        vec!["-x".into(), self.language.clone().unwrap_or("none".into()), self.path.clone().into()]
    }

    /// Where a compiler puts what it makes of this input, unless told.
    pub fn default_output(&self, extension: &str) -> PathBuf {
        Path::new(self.path.file_name().unwrap_or_default()).with_extension(extension)
    }
}

impl Argument {
    /// The arguments that give it to clang.
    pub fn words(&self) -> Vec<OsString> {
        match self {
            Argument::Option(name, value) => [name].into_iter().chain(value).cloned().collect(),
            Argument::Input(input) => input.words(),
        }
    }
}

impl Invocation {
    pub fn parse(arguments: Vec<OsString>) -> Result<Self, String> {
        let (mut invocation, mut language) = (Invocation::default(), None);
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            let mut value_after = |prefix: &str| match &argument.as_bytes()[prefix.len()..] {
                [] => arguments.next().ok_or_else(|| format!("`{prefix}` needs a value")),
                joined => Ok(OsStr::from_bytes(joined).to_owned()),
            };
            match &*argument.to_string_lossy() {
                "-c" => invocation.stop_at(Goal::Object),
                "-S" => invocation.stop_at(Goal::Assembly),
                "--no-fallback" => invocation.heddle_arguments.push(argument),
                // Heddle writes finished objects, which a link-time optimiser takes as they are.
                text if text == "-flto" || text.starts_with("-flto=") => {}
                text if text.starts_with("-Xheddle=") => invocation.heddle_arguments.push(value_after("-Xheddle=")?),
                text if text.starts_with("-o") => invocation.output = Some(value_after("-o")?.into()),
                text if text.starts_with("-x") => language = Some(value_after("-x")?).filter(|name| name != "none"),
                text if text.starts_with('-') && text != "-" => {
                    let value = is_among(&argument, TAKE_A_VALUE).then(|| value_after(text)).transpose()?;
                    if is_among(&argument, WITHOUT_CODE) {
                        invocation.stop_at(Goal::NoCode);
                    }
                    invocation.arguments.push(Argument::Option(argument, value));
                }
                _ => {
                    let input = Input { path: argument.into(), language: language.clone() };
                    invocation.arguments.push(Argument::Input(input));
                }
            }
        }
        Ok(invocation)
    }

    fn stop_at(&mut self, goal: Goal) {
        if goal < self.goal {
            self.goal = goal;
        }
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Input(input) => Some(input),
            Argument::Option(..) => None,
        })
    }

    /// The options, without their separate values.
    pub fn options(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Option(name, _) => name.to_str(),
            Argument::Input(_) => None,
        })
    }

    /// The options that `is_wanted` picks by name, with their values.
    pub fn option_words(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = OsString> {
        let picks = move |argument: &&Argument| matches!(argument, Argument::Option(name, _) if is_wanted(&name.to_string_lossy()));
        self.arguments.iter().filter(picks).flat_map(Argument::words)
    }

    /// Those arguments, followed by the goal and the output that the user gave.
    pub fn with_goal(&self, arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
        let goal = match self.goal {
            Goal::Assembly => Some("-S".into()),
            Goal::Object => Some("-c".into()),
            Goal::NoCode | Goal::Link => None,
        };
        let output = self.output.iter().flat_map(|output| ["-o".into(), output.into()]);
        arguments.into_iter().chain(goal).chain(output).collect()
    }

    /// The file that the user expects to be made of an input.
    pub fn output_of(&self, input: &Input) -> PathBuf {
        let extension = match (self.goal, self.has("-emit-llvm")) {
            (Goal::Assembly, true) => "ll",
            (Goal::Assembly, false) => "s",
            (_, true) => "bc",
            (_, false) => "o",
        };
        self.output.clone().unwrap_or_else(|| input.default_output(extension))
    }

    pub fn has(&self, names: &str) -> bool {
        self.options().any(|option| is_among(option.as_ref(), names))
    }

    pub fn has_prefix(&self, prefixes: &str) -> bool {
        self.options().any(|option| starts_with_any(option, prefixes))
    }

    /// Whether `-fNAME` is given, and not taken back by a later `-fno-NAME`.
    pub fn feature(&self, name: &str) -> bool {
        let mut features = self.options().rev().filter_map(|option| option.strip_prefix("-f"));
        features.find(|feature| feature.strip_prefix("no-").unwrap_or(feature) == name) == Some(name)
    }

    /// Heddle's counterpart of the last `-O`.
    pub fn opt_level(&self) -> u32 {
        match self.options().rev().find_map(|option| option.strip_prefix("-O")) {
            None | Some("0") => 0,
            Some("" | "1" | "g") => 1,
            Some(_) => 2,
        }
    }

    /// An option that only clang's own code generation can honour.
    pub fn option_for_llvm(&self) -> Option<&str> {
        self.options().find(|option| starts_with_any(option, NEED_LLVM))
    }

    /// Refuses all but the compilation of one file with options that cannot make Heddle or clang load code.
    pub fn check_remote(&self) -> Result<(), String> {
        let is_refused = |name: &OsStr| {
            name.to_str()
                .is_none_or(|name| !starts_with_any(name, REMOTE_ALLOWED) || starts_with_any(name, REMOTE_REFUSED))
        };
        let options = self.arguments.iter().filter_map(|argument| match argument {
            Argument::Option(name, _) => Some(name).filter(|name| is_refused(name)),
            Argument::Input(_) => None,
        });
        if let Some(option) = self.heddle_arguments.iter().filter(|&name| name != "--no-fallback").chain(options).next()
        {
            return Err(format!("a remote job may not use `{}`", option.display()));
        }
        match self.goal {
            Goal::Object => Ok(()),
            _ => Err("a remote job must be a compilation with `-c`".into()),
        }
    }
}

fn is_among(word: &OsStr, list: &str) -> bool {
    list.split(' ').any(|listed| word == listed)
}

pub fn starts_with_any(word: &str, prefixes: &str) -> bool {
    prefixes.split(' ').any(|prefix| word.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Invocation {
        Invocation::parse(line.split(' ').map(OsString::from).collect()).unwrap()
    }

    fn sources(line: &str) -> Vec<String> {
        parse(line).inputs().filter(|input| input.is_source()).map(|input| input.path.display().to_string()).collect()
    }

    #[test]
    fn tells_sources_from_values_and_other_inputs() {
        assert_eq!(sources("-include a.c -MT b.c c.c d.s e.o -o f.c g.cpp -Ih.c i.h"), ["c.c", "g.cpp"]);
        assert_eq!(sources("-x c a.txt - -xassembler b.c -x none c.i d.txt"), ["a.txt", "-", "c.i"]);
    }

    #[test]
    fn the_earliest_goal_wins() {
        let goals = ["a.c", "-c a.c -MMD", "-S -c a.c", "-c -E a.c", "-MM a.c"].map(|line| parse(line).goal);
        assert_eq!(goals, [Goal::Link, Goal::Object, Goal::Assembly, Goal::NoCode, Goal::NoCode]);
    }

    #[test]
    fn the_last_setting_wins() {
        assert_eq!(
            ["a.c", "-O2 -O0", "-O0 -Og", "-O", "-Os", "-O3"].map(|line| parse(line).opt_level()),
            [0, 0, 1, 1, 2, 2]
        );
        let invocation = parse("-fdata-sections -ffunction-sections -fno-data-sections");
        assert!(invocation.feature("function-sections") && !invocation.feature("data-sections"));
    }

    #[test]
    fn a_missing_value_is_an_error() {
        assert_eq!(Invocation::parse(vec!["a.c".into(), "-o".into()]).unwrap_err(), "`-o` needs a value");
    }

    #[test]
    fn a_remote_job_cannot_load_code() {
        assert_eq!(parse("--no-fallback -O2 -g -Wall -std=c99 -fPIC -c a.i -o a.o").check_remote(), Ok(()));
        for option in
            ["-Xheddle=--plugin=x.so", "-Xclang -load", "-fplugin=x.so", "-Wp,-load,x.so", "--config x", "-Bx"]
        {
            assert!(parse(&format!("-c a.i {option}")).check_remote().is_err(), "{option}");
        }
        assert!(parse("a.i").check_remote().is_err());
    }
}
