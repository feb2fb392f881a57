//! What Heddle must know of a linker's command line, and how it puts its own plugin there.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::cli::cc::job::Job;
use crate::cli::cc::list::List;
use crate::cli::words;

const PLUGIN_OPTION: &str = "-plugin-opt=";

/// The options for LLVM's plugin that change only how fast its code is, or how fast it is made.
static HINTS: List = List::new(
    "O* mcpu=* jobs=* thinlto dwo_dir=* cache-dir=* cache-policy=* -debugger-tuning=* -pass-remarks* -function-sections=*
    -data-sections=* -generate-arange-section",
);
/// Options whose value is a symbol that the output must have. Not every linker tells its plugin.
const NAMING_OPTIONS: [&str; 9] =
    ["e", "entry", "u", "undefined", "require-defined", "init", "fini", "export-dynamic-symbol", "defsym"];

pub fn is_llvm_plugin(path: &OsStr) -> bool {
    Path::new(path).ends_with("LLVMgold.so")
}

pub struct LinkerLine<'j> {
    pub job: &'j Job,
    /// The arguments, with response files expanded.
    pub words: Vec<OsString>,
}

impl<'j> LinkerLine<'j> {
    pub fn new(job: &'j Job) -> Self {
        Self { job, words: words::expand_response_files(job.arguments.clone()).unwrap_or(job.arguments.clone()) }
    }

    /// Where `-plugin` stands, before the path of LLVM's.
    fn llvm_plugin(&self) -> Option<usize> {
        self.words.windows(2).position(|pair| pair[0] == "-plugin" && is_llvm_plugin(&pair[1]))
    }

    /// Whether the linker's name, or that of the file that it leads to, holds this word.
    fn is(&self, linker: &str) -> bool {
        let program = &self.job.program;
        let has_word = |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().contains(linker));
        has_word(program) || program.canonicalize().is_ok_and(|real| has_word(&real))
    }

    pub fn takes_plugins(&self) -> bool {
        self.llvm_plugin().is_some() && !self.is("lld")
    }

    /// mold offers its plugin only the files that it knows for LLVM's or GCC's.
    pub fn needs_stand_ins(&self) -> bool {
        self.is("mold")
    }

    /// mold looks for duplicate definitions only once the plugin has dropped them.
    pub fn leaves_duplicates_to_the_plugin(&self) -> bool {
        let allows = |word: &OsString| {
            ["muldefs", "allow-multiple-definition"].iter().any(|it| word.as_bytes().ends_with(it.as_bytes()))
        };
        self.is("mold") && !self.words.iter().any(allows)
    }

    fn without_llvm_plugin(&self) -> Vec<OsString> {
        let mut words = self.words.clone();
        if let Some(at) = self.llvm_plugin() {
            words.drain(at..at + 2);
            words.retain(|word| !word.as_bytes().starts_with(PLUGIN_OPTION.as_bytes()));
        }
        words
    }

    /// The link of the ordinary code. Not every clang comes with the plugin that it names, which only bitcode needs.
    pub fn ordinary(&self) -> Job {
        match self.llvm_plugin().filter(|at| !Path::new(&self.words[at + 1]).exists()) {
            Some(_) => Job { program: self.job.program.clone(), arguments: self.without_llvm_plugin() },
            None => self.job.clone(),
        }
    }

    pub fn with_plugin(&self, plugin: PathBuf) -> Job {
        let arguments = [vec!["-plugin".into(), plugin.into()], self.without_llvm_plugin()].concat();
        Job { program: self.job.program.clone(), arguments }
    }

    /// The values of an option, which has one dash or two, and its value after `=` or in the next word.
    fn values(&self, option: &'static str) -> impl Iterator<Item = &str> {
        (0..self.words.len()).filter_map(move |at| {
            let word = self.words[at].to_str()?.strip_prefix('-')?;
            match word.strip_prefix('-').unwrap_or(word).strip_prefix(option)? {
                "" => self.words.get(at + 1)?.to_str(),
                joined if option.len() == 1 && !word.starts_with('-') => Some(joined),
                joined => joined.strip_prefix('='),
            }
        })
    }

    pub fn wrapped(&self) -> FxHashSet<String> {
        self.values("wrap").map(str::to_owned).collect()
    }

    /// The symbols that the line itself needs. Whatever else looks like a name does no harm.
    pub fn needed(&self) -> FxHashSet<String> {
        let is_break = |letter: char| !(letter.is_alphanumeric() || "_.$".contains(letter));
        let named = NAMING_OPTIONS.into_iter().flat_map(|option| self.values(option)).flat_map(|it| it.split(is_break));
        let wrappers = self.values("wrap").flat_map(|name| [name.to_owned(), format!("__wrap_{name}")]);
        named.chain(["_start"]).map(str::to_owned).chain(wrappers).collect()
    }

    pub fn is_relocatable(&self) -> bool {
        self.words.iter().any(|word| ["-r", "-i", "-Ur", "-relocatable", "--relocatable"].iter().any(|it| word == it))
    }

    pub fn plugin_options(&self) -> impl Iterator<Item = &str> {
        self.words.iter().filter_map(|word| word.to_str()?.strip_prefix(PLUGIN_OPTION))
    }

    /// An option that LLVM would carry out on bitcode, and Heddle would not.
    pub fn option_for_llvm(&self) -> Option<&str> {
        self.plugin_options().find(|option| !HINTS.has(option))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_symbols_that_a_line_names() {
        let line = b"-o a --wrap=w -wrap x -e start -uu --undefined v --defsym=d=s+4 --export-dynamic a.o";
        let job = Job { program: "ld".into(), arguments: words::split(line) };
        let line = LinkerLine::new(&job);
        assert_eq!(line.wrapped(), FxHashSet::from_iter(["w", "x"].map(String::from)));
        let needed = line.needed();
        assert!(["w", "__wrap_x", "start", "u", "v", "s"].iter().all(|name| needed.contains(*name)), "{needed:?}");
        assert!(!needed.contains("a.o"));
    }
}
