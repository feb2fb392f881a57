//! The corpus: real C programs, each joined with a driver from `drivers/` into one LLVM module.
//!
//! A prepared program is four files: `NAME.raw.ll` (the front end's output), `NAME.opt.ll` (each source file optimised
//! by `clang -O2`), `NAME.expected` (what a gcc build prints) and `NAME.libs` (link flags).

use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use clap::builder::PossibleValuesParser;

use crate::process::{Run, command};
use crate::trial::{Form, Subject};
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
    Recipe {
        name: "sqlite",
        package: ("libsqlite3-sys", "0.41.0"),
        root: "sqlite3",
        folders: &[""],
        except: &["wasm32"],
        flags: "-DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_TEMP_STORE=3",
        libs: "-lm",
    },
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

#[derive(clap::Args)]
pub struct Location {
    /// Use the programs already prepared in this folder, as they are
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Selection {
    /// Only these programs
    #[arg(short, long, value_delimiter = ',', value_parser = PossibleValuesParser::new(RECIPES.map(|r| r.name)))]
    programs: Vec<String>,
    #[command(flatten)]
    location: Location,
}

pub struct Program {
    pub name: &'static str,
    pub recipe: &'static Recipe,
    folder: PathBuf,
}

impl Program {
    fn file(&self, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", self.name))
    }

    pub fn subject(&self, form: Form) -> Result<Subject> {
        Ok(Subject {
            name: format!("{}.{form}", self.name),
            module: self.file(&format!("{form}.ll")),
            libs: read_text(&self.file("libs"))?.split_whitespace().map(str::to_owned).collect(),
            expected: Some(read_text(&self.file("expected"))?),
            cpu_seconds: 120,
        })
    }
}

/// The selected programs, or else the `usual` ones, built first where they are missing or out of date.
pub fn prepare(workspace: &Workspace, selection: &Selection, usual: &[Recipe]) -> Result<Vec<Program>> {
    let wanted = RECIPES.iter().filter(|recipe| match &selection.programs[..] {
        [] => usual.iter().any(|usual| usual.name == recipe.name),
        names => names.iter().any(|name| name == recipe.name),
    });
    wanted.map(|recipe| recipe.prepare(workspace, &selection.location)).collect()
}

impl Recipe {
    pub fn prepare(&'static self, workspace: &Workspace, location: &Location) -> Result<Program> {
        if let Some(folder) = &location.corpus {
            return Ok(Program { name: self.name, recipe: self, folder: path::absolute(folder)? });
        }
        let program = Program { name: self.name, recipe: self, folder: workspace.folder("corpus")? };
        let drivers = read_text(&self.driver())? + &read_text(&self.driver().with_file_name("common.h"))?;
        let fingerprint = xxhash_rust::xxh3::xxh3_64(format!("{self:?}{CLANG}{drivers}").as_bytes()).to_string();
        let stamp = program.file("stamp");
        if !read_text(&stamp).is_ok_and(|recorded| recorded == fingerprint) {
            eprintln!("preparing {}", self.name);
            self.build(workspace, &program)?;
            fs::write(stamp, fingerprint)?;
        }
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
        let (root, scratch) = (self.fetch(workspace)?, workspace.scratch()?);
        let mut link = command!(LLVM_LINK, "-S", "-o", module);
        for (number, mut source) in self.sources(&root)?.into_iter().enumerate() {
            if source.ends_with(file) {
                let text = edit(&read_text(&source)?)?;
                source = scratch.path().join(file);
                fs::write(&source, text)?;
            }
            let part = scratch.path().join(format!("{number}.o"));
            self.compile((CLANG, &RAW_IR), &root, &source, &part)?;
            link.arg(part);
        }
        link.succeed().map(drop)
    }

    fn build(&self, workspace: &Workspace, program: &Program) -> Result<()> {
        let (root, scratch) = (self.fetch(workspace)?, workspace.scratch()?);
        let sources = self.sources(&root)?;
        let compilers: [(&str, &[&str]); 3] = [(CLANG, &RAW_IR), (CLANG, &["-O2", "-emit-llvm"]), ("gcc", &["-O0"])];
        let jobs = compilers.iter().flat_map(|compiler| sources.iter().map(move |source| (compiler, source)));
        let parts = workspace.parallel(&jobs.enumerate().collect::<Vec<_>>(), |&(number, (compiler, source))| {
            let part = scratch.path().join(format!("{number}.o"));
            self.compile(*compiler, &root, source, &part)?;
            Ok(part)
        })?;
        let (modules, objects) = parts.split_at(2 * sources.len());
        for (extension, modules) in ["raw.ll", "opt.ll"].into_iter().zip(modules.chunks(sources.len())) {
            command!(LLVM_LINK, "-S", "-o", program.file(extension)).args(modules).succeed()?;
        }
        let reference = scratch.path().join("reference");
        command!("gcc", "-o", reference).args(objects).args(self.libs.split_whitespace()).succeed()?;
        fs::write(program.file("expected"), command!(reference).succeed()?.stdout)?;
        Ok(fs::write(program.file("libs"), format!("{}\n", self.libs))?)
    }
}
