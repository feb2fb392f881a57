//! A job of `clang -cc1` that generates code, and the jobs that Heddle derives from it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::cc1_options::{self, HARMLESS_FOR_LLVM, LINK_TIME, UNKNOWN_WITH_VALUE, WITH_VALUE};
use super::instrumentation::Turn;
use super::job::Job;
use super::list::List;

/// What `-Xclang` can make of a job that would have generated code.
static OTHER_ACTIONS: List = List::new("-E -analyze -ast-dump* -ast-print -dump-tokens -emit-pch -fsyntax-only");

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Product {
    Object,
    Assembly,
    IrText,
    Bitcode,
}

impl Product {
    const ALL: [Product; 4] = [Self::Object, Self::Assembly, Self::IrText, Self::Bitcode];

    pub fn action(self) -> &'static str {
        match self {
            Self::Object => "-emit-obj",
            Self::Assembly => "-S",
            Self::IrText => "-emit-llvm",
            Self::Bitcode => "-emit-llvm-bc",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Cc1Option {
    pub name: OsString,
    pub value: Option<OsString>,
}

#[derive(Clone, Debug)]
pub struct Cc1 {
    program: PathBuf,
    /// All but the product, the input and the output.
    options: Vec<Cc1Option>,
    /// `None` if it generates no code.
    pub product: Option<Product>,
    pub language: OsString,
    pub input: PathBuf,
    pub output: PathBuf,
    /// Whether the user has asked for link-time optimisation.
    pub is_for_link: bool,
}

/// Why Heddle cannot generate a job's code.
pub struct Obstacle {
    pub cause: String,
    /// Whether Heddle's passes cannot run either.
    pub excludes_passes: bool,
}

impl Cc1Option {
    fn text(&self) -> &str {
        self.name
            .to_str()
            .unwrap_or_else(|| self.name.as_encoded_bytes().utf8_chunks().next().map_or("", |c| c.valid()))
    }

    fn quoted(&self) -> String {
        match self.value.as_ref().filter(|_| self.name != "-record-command-line") {
            Some(value) => format!("`{} {}`", self.name.display(), value.display()),
            None => format!("`{}`", self.name.display()),
        }
    }

    fn is_accepted(&self) -> bool {
        match (self.text(), self.value.as_ref().and_then(|value| value.to_str())) {
            ("-mllvm", value) => value == Some(HARMLESS_FOR_LLVM),
            ("-mrelocation-model", model) => matches!(model, Some("pic" | "static")),
            ("-target-abi", abi) => abi == Some("aapcs"),
            (name, _) => cc1_options::is_accepted(name) || Turn::of(name) == Some(Turn::FrontEnd),
        }
    }
}

fn divide(arguments: &[OsString]) -> Vec<Cc1Option> {
    let (mut options, mut words) = (Vec::new(), arguments.iter().cloned());
    while let Some(name) = words.next() {
        let takes_value = name.to_str().is_some_and(|name| WITH_VALUE.has(name) || UNKNOWN_WITH_VALUE.has(name));
        options.push(Cc1Option { name, value: if takes_value { words.next() } else { None } });
    }
    options
}

impl Cc1 {
    pub fn of(job: &Job) -> Option<Self> {
        if !job.is("-cc1") {
            return None;
        }
        let mut all = divide(&job.arguments[1..]);
        let language = all.iter().rposition(|option| option.name == "-x").filter(|at| at + 1 < all.len())?;
        let (input, language) = (all.remove(language + 1).name.into(), all.remove(language).value?);
        let (program, options, output) = (job.program.clone(), Vec::new(), "-".into());
        let mut cc1 = Cc1 { program, options, product: None, language, input, output, is_for_link: false };
        for option in all {
            if let Some(product) = Product::ALL.into_iter().find(|product| option.name == product.action()) {
                cc1.product = Some(product);
            } else if option.name == "-o" {
                cc1.output = option.value?.into();
            } else {
                cc1.product = cc1.product.filter(|_| !OTHER_ACTIONS.has(option.text()));
                cc1.options.push(option);
            }
        }
        Some(cc1)
    }

    /// The options, without their separate values.
    pub fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.options.iter().map(Cc1Option::text)
    }

    pub fn has(&self, name: &str) -> bool {
        self.names().any(|own| own == name)
    }

    pub fn has_any(&self, list: &List) -> bool {
        self.names().any(|name| list.has(name))
    }

    pub fn value(&self, name: &str) -> Option<&OsStr> {
        self.options.iter().rfind(|option| option.name == name)?.value.as_deref()
    }

    /// The first part of the triple, after which a back end is named.
    pub fn architecture(&self) -> &str {
        self.value("-triple").and_then(OsStr::to_str).and_then(|triple| triple.split('-').next()).unwrap_or_default()
    }

    pub fn makes_code(&self) -> bool {
        matches!(self.product, Some(Product::Object | Product::Assembly))
    }

    /// Where assembly looks for the files that it includes, in order.
    pub fn include_folders(&self) -> impl Iterator<Item = &OsStr> {
        self.options.iter().filter_map(|option| match option.text() {
            "-I" | "-iquote" | "-isystem" => option.value.as_deref(),
            joined => joined.strip_prefix("-I").map(OsStr::new),
        })
    }

    pub fn remove(&mut self, list: &List) {
        self.options.retain(|option| !list.has(option.text()));
    }

    pub fn has_turn(&self, turn: Turn) -> bool {
        self.names().any(|name| Turn::of(name) == Some(turn))
    }

    /// The same job, without the instrumentation of one turn.
    pub fn without_turn(&self, turn: Turn) -> Self {
        let mut job = self.clone();
        job.options.retain(|option| Turn::of(option.text()) != Some(turn));
        job
    }

    /// Heddle's counterpart of the last `-O`.
    pub fn level(&self) -> u32 {
        match self.names().rev().find_map(|option| option.strip_prefix("-O")) {
            None | Some("0") => 0,
            Some("" | "1" | "g") => 1,
            Some("2" | "s" | "z") => 2,
            Some(_) => 3,
        }
    }

    /// Where `-gsplit-dwarf` puts the debug information, if it asks for the form that Heddle writes.
    pub fn split_file(&self) -> Option<&Path> {
        let is_written = self.has("-dwarf-version=5") && self.product == Some(Product::Object);
        self.value("-split-dwarf-output").filter(|_| is_written).map(Path::new)
    }

    fn is_for_split_file(&self, option: &Cc1Option) -> bool {
        matches!(option.text(), "-split-dwarf-file" | "-split-dwarf-output" | "-ggnu-pubnames")
            && self.split_file().is_some()
    }

    /// Whether clang can be given the input a second time.
    pub fn can_reread(&self) -> bool {
        self.input != Path::new("-") && self.input.is_file()
    }

    /// Turns a job that prepares for LLVM's link-time optimisation into one that finishes its code, and says if it did.
    ///
    /// That holds for a file that falls back too: LLVM would take the bitcode that it links for the whole program.
    pub fn finish_without_link_time(&mut self, wants_ir: bool) -> bool {
        if !self.has_any(&LINK_TIME) || self.names().any(Turn::needs_llvm) {
            return false;
        }
        self.is_for_link = !wants_ir && self.names().any(|name| name == "-flto" || name.starts_with("-flto="));
        if self.is_for_link {
            self.product = self.product.map(|product| match product {
                Product::Bitcode | Product::Object => Product::Object,
                Product::IrText | Product::Assembly => Product::Assembly,
            });
        }
        self.remove(&LINK_TIME);
        true
    }

    pub fn obstacle(&self) -> Option<Obstacle> {
        let is_instrumented = self.names().any(Turn::needs_llvm);
        let is_cause = |option: &&Cc1Option| match is_instrumented {
            true => Turn::needs_llvm(option.text()),
            // Any other word is the value of the option before it.
            false => option.text().starts_with('-') && !option.is_accepted() && !self.is_for_split_file(option),
        };
        let causes: Vec<String> = self.options.iter().filter(is_cause).map(Cc1Option::quoted).collect();
        let cause = match causes.len() {
            0 if self.product == Some(Product::Assembly) && self.architecture() != "x86_64" => {
                format!("Heddle does not write assembly text for {}", self.architecture())
            }
            0 => return None,
            1 => format!("{} needs LLVM", causes[0]),
            _ => format!("{} need LLVM", causes.join(", ")),
        };
        Some(Obstacle { cause, excludes_passes: self.has_turn(Turn::Alone) })
    }

    /// The job as it now stands, with more options.
    pub fn job(&self, more: &str) -> Job {
        self.job_for(self.product.map_or("-fsyntax-only", Product::action), more, &self.output)
    }

    /// Writes IR to standard output. Clang keeps its `-O`, so that it predefines the same macros and writes the same hints.
    pub fn front_end(&self, more: &str) -> Job {
        self.job_for("-emit-llvm", &format!("-disable-llvm-passes {more}"), Path::new("-"))
    }

    /// Writes the preprocessed source to standard output.
    pub fn preprocessor(&self) -> Job {
        self.job_for("-E", "-w", Path::new("-"))
    }

    fn job_for(&self, action: &str, more: &str, output: &Path) -> Job {
        let mut arguments: Vec<OsString> = vec!["-cc1".into(), action.into()];
        for option in &self.options {
            arguments.extend([&option.name].into_iter().chain(&option.value).cloned());
        }
        arguments.extend(more.split_whitespace().map(OsString::from));
        arguments.extend(["-o".into(), output.into(), "-x".into(), self.language.clone(), self.input.clone().into()]);
        Job { program: self.program.clone(), arguments }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::words::split;

    fn cc1(options: &str) -> Cc1 {
        let arguments = split(format!("-cc1 -triple x86_64-pc-linux-gnu {options} -o a.o -x c a.c").as_bytes());
        Cc1::of(&Job { program: "clang".into(), arguments }).unwrap()
    }

    #[test]
    fn what_is_not_listed_is_an_obstacle_by_name() {
        let cause = |options: &str| cc1(&format!("-emit-obj {options}")).obstacle().map(|obstacle| obstacle.cause);
        assert_eq!(cause("-O2 -D -mllvm -fno-plt -MT -x"), None);
        for options in ["-mllvm -O2", "-femulated-tls", "-fnot-yet-invented", "-mrelocation-model ropi"] {
            assert_eq!(cause(options), Some(format!("`{options}` needs LLVM")));
        }
    }

    #[test]
    fn the_last_action_and_level_win() {
        let products = ["-emit-obj", "-emit-obj -emit-llvm", "-emit-obj -ast-dump", "-E"].map(|line| cc1(line).product);
        assert_eq!(products, [Some(Product::Object), Some(Product::IrText), None, None]);
        assert_eq!(["", "-O2 -O0", "-O0 -Og", "-Os", "-O3"].map(|line| cc1(line).level()), [0, 0, 1, 2, 3]);
    }

    #[test]
    fn only_instrumentation_keeps_link_time_optimisation() {
        for (options, product) in
            [("-fwhole-program-vtables", Product::Object), ("-fsanitize=cfi-vcall", Product::Bitcode)]
        {
            let mut job = cc1(&format!("-emit-llvm-bc -flto=full {options}"));
            job.finish_without_link_time(false);
            assert_eq!((job.product, job.has("-flto=full")), (Some(product), product == Product::Bitcode));
        }
    }
}
