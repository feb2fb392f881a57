//! The corpus: real C programs, each joined with a driver from `drivers/` into one LLVM module.
//!
//! A prepared program is four files: `NAME.raw.ll` (the front end's output), `NAME.opt.ll` (each source file optimised
//! by `clang -O2`), `NAME.expected` (what a gcc build prints) and `NAME.libs` (link flags).

use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use clap::builder::PossibleValuesParser;

use crate::platform::Platform;
use crate::process::{Run, command};
use crate::trial::{Form, Subject};
use crate::wide;
use crate::workspace::{CLANG, LLVM_LINK, RAW_IR, Workspace, names_ending, read_text, repository};

#[derive(Debug)]
pub struct Recipe {
    pub name: &'static str,
    /// The crate that carries the sources, and its version.
    package: (&'static str, &'static str),
    root: &'static str,
    /// Every C file in these folders is compiled, unless its name contains one of `except`.
    folders: &'static [&'static str],
    except: &'static [&'static str],
    pub flags: &'static str,
    libs: &'static str,
}

pub const LUA: Recipe = Recipe {
    name: "lua",
    package: ("lua-src", "551.1.1"),
    root: "lua-5.4.9",
    folders: &[""],
    except: &[],
    flags: "-DLUA_USE_POSIX -Dluai_makeseed(L)=0 -Dl_randomizePivot()=0",
    libs: "-lm",
};

pub const SQLITE: Recipe = Recipe {
    name: "sqlite",
    package: ("libsqlite3-sys", "0.41.0"),
    root: "sqlite3",
    folders: &[""],
    except: &["wasm32"],
    flags: "-DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_TEMP_STORE=3",
    libs: "-lm",
};

/// The first of the recipes are those that figures are quoted for. The others only test correctness.
pub const MEASURED: usize = 6;

pub const RECIPES: [Recipe; 9] = [
    Recipe {
        name: "lz4",
        package: ("lz4-sys", "1.11.1"),
        root: "liblz4/lib",
        folders: &[""],
        except: &["lz4file"],
        flags: "",
        libs: "",
    },
    Recipe {
        name: "bzip2",
        package: ("bzip2-sys", "0.1.13"),
        root: "bzip2-1.0.8",
        folders: &[""],
        except: &["bzip2", "dlltest", "mk251", "spewG", "unzcrash"],
        flags: "-DBZ_NO_STDIO",
        libs: "",
    },
    Recipe {
        name: "zlib",
        package: ("libz-sys", "1.1.33"),
        root: "src/zlib",
        folders: &[""],
        except: &["gz"],
        flags: "",
        libs: "",
    },
    LUA,
    Recipe {
        name: "opus",
        package: ("audiopus_sys", "0.2.2"),
        root: "opus",
        folders: &["celt", "silk", "silk/float", "src"],
        except: &["_demo.c", "_compare.c"],
        flags: "-Iinclude -Icelt -Isilk -Isilk/float -DOPUS_BUILD -DVAR_ARRAYS -DHAVE_LRINT -DHAVE_LRINTF -U__SSE__",
        libs: "-lm",
    },
    SQLITE,
    Recipe {
        name: "pcre2",
        package: ("pcre2-sys", "0.2.10"),
        root: "upstream",
        folders: &["src"],
        except: &["jit_match", "jit_misc", "ucptables"],
        flags: "-Iinclude -DHAVE_CONFIG_H -DHAVE_MEMMOVE -DPCRE2_CODE_UNIT_WIDTH=8 -DPCRE2_STATIC -DSUPPORT_UNICODE",
        libs: "",
    },
    Recipe {
        name: "zstd",
        package: ("zstd-sys", "2.0.13"),
        root: "zstd/lib",
        folders: &["common", "compress", "decompress"],
        except: &[],
        flags: "-DZSTD_NO_INTRINSICS -DZSTD_DISABLE_ASM -DDYNAMIC_BMI2=0 -DZSTD_TRACE=0",
        libs: "",
    },
    Recipe {
        name: "quickjs",
        package: ("rquickjs-sys", "0.15.0"),
        root: "quickjs",
        folders: &[""],
        except: &["test", "fuzz", "qjs", "-libc", "_gen"],
        flags: "-D_GNU_SOURCE",
        libs: "-lm",
    },
];

#[derive(clap::Args, Clone, Default)]
pub struct Location {
    /// Use the programs already prepared in this folder, as they are
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
}

impl Location {
    fn find(&self, workspace: &Workspace, name: &'static str, forms: &'static [Form]) -> Result<Program> {
        let folder = match &self.corpus {
            Some(folder) => path::absolute(folder)?,
            None => workspace.prepared("corpus")?,
        };
        Ok(Program { name, forms, folder, is_given: self.corpus.is_some() })
    }
}

/// Selects all the programs of [`wide`].
const WIDE: &str = "wide";

fn program_names() -> PossibleValuesParser {
    let (c, wide) = (RECIPES.map(|recipe| recipe.name), wide::RECIPES.map(|recipe| recipe.name));
    PossibleValuesParser::new(c.into_iter().chain([WIDE]).chain(wide))
}

#[derive(clap::Args, Clone, Default)]
pub struct Selection {
    /// Only these programs; `wide` stands for all those after it
    #[arg(short, long, value_delimiter = ',', value_parser = program_names())]
    programs: Vec<String>,
    #[command(flatten)]
    pub location: Location,
}

impl Selection {
    pub fn of<'a>(programs: impl IntoIterator<Item = &'a str>, location: &Location) -> Self {
        Self { programs: programs.into_iter().map(String::from).collect(), location: location.clone() }
    }

    fn names(&self, name: &str) -> bool {
        self.programs.iter().any(|selected| selected == name)
    }

    /// The same selection, or every program of both corpora if it names none.
    pub fn or_everything(&self) -> Self {
        let all = || RECIPES.iter().map(|recipe| recipe.name).chain([WIDE]).map(String::from).collect();
        Self { programs: if self.programs.is_empty() { all() } else { self.programs.clone() }, ..self.clone() }
    }

    /// The selected C programs, or the `usual` ones if nothing is selected.
    pub fn recipes(&self, usual: &[Recipe]) -> impl Iterator<Item = &'static Recipe> {
        RECIPES.iter().filter(move |recipe| match self.programs[..] {
            [] => usual.iter().any(|usual| usual.name == recipe.name),
            _ => self.names(recipe.name),
        })
    }
}

pub struct Program {
    pub name: &'static str,
    /// The forms that it is prepared in.
    pub forms: &'static [Form],
    folder: PathBuf,
    /// Whether its files were prepared by someone else, and are used as they are.
    is_given: bool,
}

impl Program {
    pub fn file(&self, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", self.name))
    }

    pub fn subject(&self, form: Form) -> Result<Subject> {
        Ok(Subject {
            name: format!("{}.{form}", self.name),
            module: self.file(&format!("{form}.ll")),
            libs: read_text(&self.file("libs"))?.split_whitespace().map(str::to_owned).collect(),
            expected: Some(read_text(&self.file("expected"))?),
            // Eigen takes minutes without optimisation.
            cpu_seconds: 600,
        })
    }

    /// Builds the raw module with `clang -O2`, and records what that program prints.
    pub fn record_reference(&self, workspace: &Workspace, libs: &str) -> Result<()> {
        let (platform, reference) = (workspace.platform, self.file("clang"));
        let mut clang = command!(CLANG, "-w", "-O2", self.file("raw.ll"), "-o", reference);
        clang.args(platform.target_option()).args(libs.split_whitespace()).succeed()?;
        fs::write(self.file("expected"), platform.run(reference).succeed()?.stdout)?;
        Ok(fs::write(self.file("libs"), format!("{libs}\n"))?)
    }

    /// Calls `build`, unless the files were last made from these `inputs`.
    pub fn refresh(&self, inputs: &str, build: impl FnOnce() -> Result<()>) -> Result<()> {
        let (fingerprint, stamp) = (xxhash_rust::xxh3::xxh3_64(inputs.as_bytes()).to_string(), self.file("stamp"));
        if !self.is_given && !read_text(&stamp).is_ok_and(|recorded| recorded == fingerprint) {
            eprintln!("preparing {}", self.name);
            build()?;
            fs::write(stamp, fingerprint)?;
        }
        Ok(())
    }
}

/// The selected programs, or else the `usual` ones, built first where they are missing or out of date.
pub fn prepare(workspace: &Workspace, selection: &Selection, usual: &[Recipe]) -> Result<Vec<Program>> {
    let prepared = selection.recipes(usual).map(|recipe| recipe.prepare(workspace, &selection.location));
    let mut programs = prepared.collect::<Result<Vec<_>>>()?;
    let wide: Vec<_> =
        wide::RECIPES.iter().filter(|recipe| selection.names(WIDE) || selection.names(recipe.name)).collect();
    programs.extend(workspace.parallel(&wide, |recipe| {
        let program = selection.location.find(workspace, recipe.name, &[Form::Raw])?;
        recipe.prepare(workspace, &program)?;
        Ok(program)
    })?);
    Ok(programs)
}

/// The selected programs, or else the measured ones, each as one raw module with debug information: `NAME.ll`.
pub fn prepare_with_debug_info(workspace: &Workspace, selection: &Selection) -> Result<Vec<Program>> {
    let folder = selection
        .location
        .corpus
        .as_ref()
        .map_or_else(|| workspace.prepared("corpus-g"), |it| Ok(path::absolute(it)?))?;
    let program =
        |name| Program { name, forms: &[], folder: folder.clone(), is_given: selection.location.corpus.is_some() };
    let mut programs = Vec::new();
    for recipe in selection.recipes(&RECIPES[..MEASURED]) {
        let (program, flags) = (program(recipe.name), [&RAW_IR[..], &["-g"]].concat());
        program.refresh(&recipe.inputs()?, || {
            recipe.build_module(workspace, &flags, |source, _| Ok(source), &program.file("ll"))
        })?;
        programs.push(program);
    }
    for recipe in wide::RECIPES.iter().filter(|recipe| selection.names(WIDE) || selection.names(recipe.name)) {
        let program = program(recipe.name);
        program.refresh(&recipe.inputs()?, || recipe.build_module(workspace, true, &program.file("ll")))?;
        programs.push(program);
    }
    Ok(programs)
}

impl Recipe {
    /// All that its modules are made from.
    fn inputs(&self) -> Result<String> {
        let drivers = read_text(&self.driver())? + &read_text(&self.driver().with_file_name("common.h"))?;
        Ok(format!("{self:?}{CLANG}{drivers}"))
    }

    pub fn prepare(&self, workspace: &Workspace, location: &Location) -> Result<Program> {
        let is_native = workspace.platform == Platform::Native;
        let program =
            location.find(workspace, self.name, if is_native { &[Form::Raw, Form::Opt] } else { &[Form::Raw] })?;
        program.refresh(&self.inputs()?, || self.build(workspace, &program))?;
        Ok(program)
    }

    pub fn driver(&self) -> PathBuf {
        repository().join(format!("bench/drivers/{}.c", self.name))
    }

    /// The folder of the program's own sources.
    pub fn fetch(&self, workspace: &Workspace) -> Result<PathBuf> {
        Ok(workspace.fetch_crate(self.package.0, self.package.1)?.join(self.root))
    }

    pub fn sources(&self, root: &Path) -> Result<Vec<PathBuf>> {
        let mut sources = Vec::new();
        for folder in self.folders.iter().map(|folder| root.join(folder)) {
            let names = names_ending(&folder, ".c")?;
            let wanted = names.iter().filter(|name| !self.except.iter().any(|part| name.contains(part)));
            sources.extend(wanted.map(|name| folder.join(name)));
        }
        sources.push(self.driver());
        Ok(sources)
    }

    fn compile(&self, (compiler, flags): (&str, &[&str]), root: &Path, source: &Path, output: &Path) -> Result<()> {
        let mut command = command!(compiler);
        command.args(flags);
        self.compile_with(command, root, source, output)
    }

    /// Completes a compiler's command with what this program needs, and runs it.
    pub fn compile_with(&self, mut compiler: Command, root: &Path, source: &Path, output: &Path) -> Result<()> {
        // `__FILE__` must not depend on where the checkout is.
        let prefix_map = format!("-ffile-prefix-map={}/=", source.parent().unwrap_or(root).display());
        compiler.args(["-c", "-w", "-I.", "-DNDEBUG", &prefix_map]).arg(source).arg("-o").arg(output);
        compiler.args(self.flags.split_whitespace()).current_dir(root).succeed().map(drop)
    }

    /// Makes the raw module again, with one of its source files edited.
    pub fn build_edited(
        &self,
        workspace: &Workspace,
        file: &str,
        edit: fn(&str) -> Result<String>,
        module: &Path,
    ) -> Result<()> {
        let edited = |source: PathBuf, scratch: &Path| {
            if !source.ends_with(file) {
                return Ok(source);
            }
            fs::write(scratch.join(file), edit(&read_text(&source)?)?)?;
            Ok(scratch.join(file))
        };
        self.build_module(workspace, &RAW_IR, edited, module)
    }

    /// `choose` gives what to compile in place of each source, and may write that to a scratch folder.
    fn build_module(
        &self,
        workspace: &Workspace,
        flags: &[&str],
        choose: impl Fn(PathBuf, &Path) -> Result<PathBuf>,
        module: &Path,
    ) -> Result<()> {
        let (root, scratch) = (self.fetch(workspace)?, workspace.scratch()?);
        let mut link = command!(LLVM_LINK, "-S", "-o", module);
        for (number, source) in self.sources(&root)?.into_iter().enumerate() {
            let part = scratch.path().join(format!("{number}.o"));
            self.compile((CLANG, flags), &root, &choose(source, scratch.path())?, &part)?;
            link.arg(part);
        }
        link.succeed().map(drop)
    }

    fn build(&self, workspace: &Workspace, program: &Program) -> Result<()> {
        let (root, scratch) = (self.fetch(workspace)?, workspace.scratch()?);
        let sources = self.sources(&root)?;
        // Fused multiplications would round differently from those of gcc's build.
        let machine = workspace.machine_options();
        let march: Vec<&str> = machine.iter().flat_map(|option| [option, "-ffp-contract=off"]).collect();
        let (raw, opt) = ([&RAW_IR[..], &march].concat(), [&["-O2", "-emit-llvm"][..], &march].concat());
        let compilers: [(&str, &[&str]); 3] = [(CLANG, &raw), (CLANG, &opt), ("gcc", &["-O0"])];
        // An emulator would take too long over gcc's unoptimised build.
        let compilers = &compilers[..if workspace.platform == Platform::Native { 3 } else { 1 }];
        let jobs = compilers.iter().flat_map(|compiler| sources.iter().map(move |source| (compiler, source)));
        let parts = workspace.parallel(&jobs.enumerate().collect::<Vec<_>>(), |&(number, (compiler, source))| {
            let part = scratch.path().join(format!("{number}.o"));
            self.compile(*compiler, &root, source, &part)?;
            Ok(part)
        })?;
        let (modules, objects) = parts.split_at(program.forms.len() * sources.len());
        for (extension, modules) in ["raw.ll", "opt.ll"].into_iter().zip(modules.chunks(sources.len())) {
            command!(LLVM_LINK, "-S", "-o", program.file(extension)).args(modules).succeed()?;
        }
        if objects.is_empty() {
            return program.record_reference(workspace, self.libs);
        }
        let reference = scratch.path().join("reference");
        command!("gcc", "-o", reference).args(objects).args(self.libs.split_whitespace()).succeed()?;
        fs::write(program.file("expected"), command!(reference).succeed()?.stdout)?;
        Ok(fs::write(program.file("libs"), format!("{}\n", self.libs))?)
    }
}
