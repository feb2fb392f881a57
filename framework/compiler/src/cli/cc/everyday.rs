//! The command lines that Heddle divides into options, inputs and an output without asking clang.
//!
//! An option is listed here only if it adds no job and writes no file, the dependency options apart. What it means is
//! still read from the job that clang makes of it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::list::List;

/// These name no file to write, load or run, so a job from another machine may have them too.
static PLAIN: List = List::new(
    "-D* -I* -U* -O -O0 -O1 -O2 -O3 -Ofast -Og -Os -Oz -Qunused-arguments -Wa,--noexecstack -ansi -nostdinc -nostdinc++
    -pedantic -pedantic-errors -pipe -pthread -std=* -stdlib=* -w --param=* --target=*

    -g -g0 -g1 -g2 -g3 -gcolumn-info -gdwarf -gdwarf-2 -gdwarf-3 -gdwarf-4 -gdwarf-5 -ggdb -ggdb1 -ggdb2 -ggdb3 -gline-tables-only
    -grecord-gcc-switches -gz -fdebug-compilation-dir=* -fdebug-prefix-map=* -feliminate-unused-debug-types
    -ffile-compilation-dir=* -ffile-prefix-map=* -flimit-debug-info -fmacro-prefix-map=* -fstandalone-debug

    -fPIC -fPIE -fpic -fpie -faddrsig -fasynchronous-unwind-tables -fcommon -fdata-sections -ffunction-sections -fident
    -fplt -fsemantic-interposition -ftls-model=* -funwind-tables -fvisibility-inlines-hidden -fvisibility=*
    -fzero-initialized-in-bss -mtls-dialect=*

    -fcf-protection -fcf-protection=* -fdelete-null-pointer-checks -fomit-frame-pointer -fstack-clash-protection
    -fstack-protector -fstack-protector-all -fstack-protector-strong -fstrict-flex-arrays=* -ftrapv
    -ftrivial-auto-var-init=* -fzero-call-used-regs=* -momit-leaf-frame-pointer -mred-zone -mstackrealign

    -faligned-new -fasm -fbuiltin -fbuiltin-* -fchar8_t -fconstexpr-depth=* -fconstexpr-steps=* -fcxx-exceptions
    -fexceptions -ffreestanding -fgnu89-inline -fms-extensions -fpermissive -frtti -fshort-enums -fshort-wchar
    -fsigned-char -fsized-deallocation -fstrict-aliasing -fstrict-enums -fstrict-overflow -ftemplate-depth=*
    -fthreadsafe-statics -funsigned-char -fwrapv

    -fexcess-precision=* -ffast-math -ffinite-math-only -ffp-contract=* -fmath-errno -frounding-math -fsigned-zeros
    -ftrapping-math -funsafe-math-optimizations

    -falign-functions -falign-functions=* -finline -finline-functions -fjump-tables -fmerge-all-constants
    -foptimize-sibling-calls -fslp-vectorize -ftree-vectorize -funroll-loops -fvectorize

    -finstrument-functions -finstrument-functions-after-inlining -fpatchable-function-entry=* -mfentry -pg

    -fcaret-diagnostics -fcolor-diagnostics -fdiagnostics-color -fdiagnostics-color=* -fdiagnostics-show-option
    -ferror-limit=* -fmessage-length=* -ftemplate-backtrace-limit=*

    -m64 -maes -march=* -mavx -mavx2 -mbmi -mbmi2 -mcx16 -mf16c -mfma -mfpmath=* -mlzcnt -mmmx -mpclmul -mpopcnt -msha
    -msse -msse2 -msse3 -msse4 -msse4.1 -msse4.2 -mssse3 -mtune=*",
);
static PLAIN_WITH_VALUE: List = List::new("-D -I -U -target --param");
/// Heddle carries these out itself, and the front end is not given them.
static LINK_TIME: List = List::new("-flto -flto=auto -flto=full -flto=jobserver -flto=thin -ffat-lto-objects");
/// As harmless as the plain ones, but they mostly fall back, and asking clang first then saves a parse.
static RARE: List = List::new(
    "-femulated-tls -fsanitize=* -fsanitize-recover=* -fsanitize-trap=* -gz=* -m32 -mavx512*
    -mcmodel=* -mfunction-return=* -mgeneral-regs-only -mretpoline -mspeculative-load-hardening",
);
/// These concern files of the machine that the command was typed on.
static LOCAL: List = List::new(
    "-MD -MMD -MP --sysroot=* -L* -Wl,* -fuse-ld=* -isystem/* -l* -no-pie -nodefaultlibs -nostartfiles -nostdlib -pie -rdynamic -s
    -shared -static -static-libgcc -static-libstdc++ -static-pie",
);
static LOCAL_WITH_VALUE: List = List::new("-MF -MQ -MT -L -Xlinker -idirafter -imacros -include -iquote -isystem -l");

const SOURCE_EXTENSIONS: [&str; 8] = ["c", "i", "C", "cc", "cpp", "cxx", "c++", "ii"];
const SOURCE_LANGUAGES: [&str; 4] = ["c", "cpp-output", "c++", "c++-cpp-output"];
const EXTENSIONS_FOR_CLANG: [&str; 5] = ["o", "a", "so", "s", "S"];

#[derive(Clone, Copy, PartialEq, Debug, Default)]
pub enum Goal {
    Preprocess,
    Object,
    #[default]
    Link,
}

#[derive(Default, Debug)]
pub struct Everyday<'a> {
    pub goal: Goal,
    pub inputs: Vec<&'a Path>,
    pub output: Option<&'a Path>,
    /// The first word that a job from another machine may not have.
    pub local: Option<&'a OsStr>,
    pub has_rare_option: bool,
    /// The options that bear on compiling, each with its separate value.
    options: Vec<(&'a OsStr, Option<&'a OsStr>)>,
    /// From `-x`, which precedes every input.
    language: Option<&'a OsStr>,
}

impl<'a> Everyday<'a> {
    /// Fails with the first word that only clang can be sure of.
    pub fn parse(words: &'a [OsString]) -> Result<Self, &'a OsStr> {
        let mut line = Everyday::default();
        let mut words = words.iter().map(OsString::as_os_str);
        while let Some(word) = words.next() {
            let name = &*word.to_string_lossy();
            let takes_value = matches!(name, "-o" | "-x") || PLAIN_WITH_VALUE.has(name) || LOCAL_WITH_VALUE.has(name);
            let value = if takes_value { Some(words.next().ok_or(word)?) } else { None };
            if let Some(word) = [word].into_iter().chain(value).find(|word| may_name_response_file(word)) {
                return Err(word);
            }
            match name {
                "-c" if line.goal != Goal::Preprocess => line.goal = Goal::Object,
                "-E" if line.goal != Goal::Object => line.goal = Goal::Preprocess,
                "-o" if line.output.is_none() => line.output = value.map(Path::new),
                "-x" if line.inputs.is_empty() && is_among(value, &SOURCE_LANGUAGES) => line.language = value,
                _ if !name.starts_with('-') => line.inputs.push(Path::new(word)),
                _ if LINK_TIME.has(name) => {}
                _ => {
                    line.admit(word, name, value)?;
                    line.options.push((word, value));
                }
            }
        }
        Ok(line)
    }

    fn admit(&mut self, word: &'a OsStr, name: &str, value: Option<&OsStr>) -> Result<(), &'a OsStr> {
        // A triple is part of the name of a configuration file.
        let triple = if name == "-target" { value } else { name.strip_prefix("--target=").map(OsStr::new) };
        if triple.is_some_and(|triple| triple.as_encoded_bytes().contains(&b'/')) {
            return Err(word);
        }
        if RARE.has(name) {
            self.has_rare_option = true;
        } else if LOCAL.has(name) || LOCAL_WITH_VALUE.has(name) {
            self.local = self.local.or(Some(word));
        } else if !(PLAIN.has(name) || PLAIN_WITH_VALUE.has(name) || is_warning(name) || defines_macros(name)) {
            return Err(word);
        }
        Ok(())
    }

    /// The input, if it is the only one and is C or C++.
    pub fn only_source(&self) -> Option<&'a Path> {
        let &[input] = &self.inputs[..] else { return None };
        (self.language.is_some() || is_among(input.extension(), &SOURCE_EXTENSIONS)).then_some(input)
    }

    /// Whether every input is assembly, an object or a library.
    pub fn has_no_source(&self) -> bool {
        self.language.is_none() && self.inputs.iter().all(|input| is_among(input.extension(), &EXTENSIONS_FOR_CLANG))
    }

    pub fn object_of(&self, source: &Path) -> PathBuf {
        self.output
            .map_or_else(|| Path::new(source.file_name().unwrap_or_default()).with_extension("o"), Path::to_owned)
    }

    /// The arguments that make clang compile `source` to `output`. Dependency files are named after the real object.
    pub fn compile(&self, source: &Path, output: &Path) -> Vec<OsString> {
        let has = |names: &[&str]| self.options.iter().any(|&(name, _)| is_among(Some(name), names));
        let options = self.options.iter().flat_map(|&(name, value)| [name].into_iter().chain(value));
        let mut words: Vec<OsString> = options.map(OsStr::to_owned).collect();
        if has(&["-MD", "-MMD"]) {
            let object = self.object_of(source);
            if !has(&["-MF"]) {
                words.extend(["-MF".into(), object.with_extension("d").into()]);
            }
            if !has(&["-MT", "-MQ"]) {
                words.extend(["-MQ".into(), object.into()]);
            }
        }
        if let Some(language) = self.language {
            words.extend(["-x".into(), language.into()]);
        }
        words.extend(["-c".into(), source.into(), "-o".into(), output.into()]);
        words
    }
}

/// `-Wa,`, `-Wl,` and `-Wp,` pass options on.
fn is_warning(option: &str) -> bool {
    option.starts_with("-W") && !option.contains(',')
}

/// As in Fedora's `-Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3`.
fn defines_macros(option: &str) -> bool {
    let defines = |part: &str| part.len() > 2 && (part.starts_with("-D") || part.starts_with("-U"));
    option.strip_prefix("-Wp,").is_some_and(|parts| parts.split(',').all(defines))
}

fn is_among(word: Option<&OsStr>, names: &[&str]) -> bool {
    word.is_some_and(|word| names.iter().any(|name| word == *name))
}

/// Clang makes a word of its own of a joined value or of a file's base name, and its job expands any that starts with `@`.
fn may_name_response_file(word: &OsStr) -> bool {
    let word = word.to_string_lossy();
    let value = ["-D", "-I", "-U"].iter().find_map(|name| word.strip_prefix(name)).unwrap_or(&word);
    value.split(['=', ',', '/']).any(|part| part.starts_with('@'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::words::split;

    #[test]
    fn tells_inputs_from_values() {
        let words = split(b"-include a.c -MT b.c -c c.c -o f.c -Ih.c -Wall -Wp,-U_X,-D_X=3");
        let line = Everyday::parse(&words).unwrap();
        assert_eq!((line.only_source(), line.output), (Some(Path::new("c.c")), Some(Path::new("f.c"))));
    }

    #[test]
    fn leaves_every_doubt_to_clang() {
        for doubt in
            ["-ObjC", "-isystem-after", "-fdebug-compilation-dir", "--output", "-Wp,-MD,x", "-", "-o", "-x", "-E"]
        {
            let words = split(format!("-c a.c {doubt}").as_bytes());
            assert_eq!(Everyday::parse(&words).unwrap_err(), doubt);
        }
    }

    #[test]
    fn names_dependencies_after_the_object() {
        let words = split(b"-MMD -flto -c d/a.b.c");
        let words = Everyday::parse(&words).unwrap().compile(Path::new("d/a.b.c"), Path::new("-"));
        assert_eq!(words, split(b"-MMD -MF a.b.d -MQ a.b.o -c d/a.b.c -o -"));
    }
}
