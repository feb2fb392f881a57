//! The forms of command line that build systems use, and the fallback to clang.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};

use crate::process::{Finished, Run, command};
use crate::toolchain::{self, Toolchain};
use crate::workspace::{contains_text, read_text};

const FILES: [(&str, &str); 9] = [
    ("answer.h", "#define ANSWER 42\nint answer(void);\n"),
    ("main.c", "#include \"answer.h\"\nint main(void) { return answer() != ANSWER; }\n"),
    (
        "answer.c",
        "#include \"answer.h\"\n_Thread_local int calls;\nint total = ANSWER;\nint unused_function(void) { return 1; }\n\
         __attribute__((visibility(\"default\"))) int answer(void) { return total + calls++; }\n",
    ),
    ("answer.s", ".globl answer\nanswer: mov $42, %eax\nret\n.section .note.GNU-stack,\"\",@progbits\n"),
    ("odd name;.txt", "int answer(void) { return VALUE; }\n"),
    ("arguments", "main.c -x c 'odd name;.txt' \"-DVALUE=(40 + 2)\" -o program\n"),
    ("assembly.c", "void wide(void) { __asm__(\"vaddps %zmm0, %zmm0, %zmm0\"); }\nint answer(void) { return 42; }\n"),
    (
        "common.c",
        "#include <cpuid.h>\nint answer(void) {\nunsigned a, b, c, d, low, high;\n__cpuid(0, a, b, c, d);\n\
         __asm__ volatile(\"pause\");\n__asm__ volatile(\"\" ::: \"memory\");\n\
         __asm__ volatile(\"rdtsc\" : \"=a\"(low), \"=d\"(high));\nreturn a && b && (low | high) ? 42 : 0;\n}\n",
    ),
    ("broken.c", "int main(void) { return }\n"),
];

/// Each list of commands must make a `program` that exits with status 0.
const BUILDS: [&[&str]; 12] = [
    &["heddle cc main.c answer.c -o program"],
    &["heddle-cc -Os -Wall -Werror -c main.c answer.c", "heddle-cc main.o answer.o -pthread -oprogram"],
    &["heddle cc -E answer.c -o answer.i", "heddle cc -O1 -Wa,--noexecstack main.c answer.i -o program"],
    &["heddle cc -O2 -flto main.c answer.s -o program"],
    &["heddle cc -c answer.s main.c", "ar rcs libarchive.a answer.o", "heddle cc main.o -L . -larchive -o program"],
    &["heddle cc @arguments"],
    &["heddle-c++ -x c++ -O2 main.c -x c++ answer.c -o program"],
    &["heddle cc -O2 -fno-pic -fcommon main.c answer.c -static -o program"],
    &["heddle cc -O2 -fno-pic -no-pie main.c answer.c -o program"],
    &[
        "heddle cc -O2 -g -fPIC -fno-semantic-interposition -shared answer.c -o libanswer.so",
        "heddle cc main.c -L. -lanswer -Wl,-rpath,$ORIGIN -o program",
    ],
    &["heddle cc -O2 -S -emit-llvm answer.c", "heddle cc main.c answer.ll -Xheddle=--verify-each -o program"],
    &["heddle cc -O2 main.c common.c -o program"],
];

struct Shell<'a> {
    toolchain: &'a Toolchain,
    folder: &'a Path,
}

impl Shell<'_> {
    fn attempt(&self, line: &str, heddle_flags: &str) -> Result<Finished> {
        let mut words = line.split(' ');
        let mut command = self.toolchain.command(words.next().unwrap_or_default(), self.folder);
        command.args(words).env("HEDDLE_FLAGS", heddle_flags).attempt(60)
    }

    /// Returns what the command printed. It must not complain.
    fn run(&self, line: &str) -> Result<String> {
        let finished = self.attempt(line, "--no-fallback")?;
        ensure!(finished.status.success() && finished.stderr.is_empty(), "`{line}`: {}", finished.summary());
        Ok(finished.stdout)
    }

    fn fail(&self, line: &str, complaint: &str) -> Result<()> {
        let finished = self.attempt(line, "")?;
        ensure!(!finished.status.success() && finished.stderr.contains(complaint), "`{line}`: {}", finished.summary());
        Ok(())
    }

    fn run_program(&self) -> Result<()> {
        command!(self.folder.join("program")).succeed()?;
        Ok(fs::remove_file(self.folder.join("program"))?)
    }
}

pub fn check(toolchain: &Toolchain, marker: &Path, folder: &Path) -> Result<()> {
    FILES.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
    let shell = Shell { toolchain, folder };
    for commands in BUILDS {
        commands.iter().try_for_each(|line| shell.run(line).map(drop))?;
        ensure!(contains_text(&folder.join("program"), "Heddle ")?, "Heddle had no part in {commands:?}");
        shell.run_program()?;
    }
    fs::copy(toolchain::program("library.cpp"), folder.join("library.cpp"))?;
    shell.run("heddle c++ -O2 -g -pthread library.cpp -o program")?;
    shell.run_program()?;
    check_side_effects(&shell)?;
    check_fallback(&shell)?;
    check_fallback_with_plugin(&shell, marker)?;
    check_plugin_dependencies(&shell, marker)?;

    shell.fail("heddle cc -c broken.c", "broken.c:1:")?;
    ensure!(!folder.join("broken.o").exists(), "a failed compilation left an object");
    shell.fail("heddle cc -c main.c answer.c -o both.o", "multiple output files")?;
    shell.fail("heddle cc -c main.c -Xheddle=--nonsense", "--nonsense")?;
    let mut alone = toolchain.command(toolchain.file("heddle-cc"), folder);
    let alone = alone.args(["-c", "main.c"]).env("PATH", "").env_remove("HEDDLE_CLANG").attempt(60)?;
    ensure!(alone.stderr.contains("apt-get install clang"), "without clang: {}", alone.summary());
    Ok(())
}

fn check_side_effects(shell: &Shell) -> Result<()> {
    let version = shell.run("heddle cc --version")?;
    ensure!(version.starts_with("heddle ") && version.contains("clang version"), "--version printed {version}");
    ensure!(shell.run("heddle cc -MM main.c")? == "main.o: main.c answer.h\n", "-MM printed the wrong rule");
    for (options, file, target) in [
        ("-MMD", "main.d", "main.o"),
        ("-MMD -o x.y.o", "x.y.d", "x.y.o"),
        ("-MMD -MT named -MF rule", "rule", "named"),
    ] {
        shell.run(&format!("heddle cc -c main.c {options}"))?;
        let rule = read_text(&shell.folder.join(file))?;
        ensure!(rule == format!("{target}: main.c answer.h\n"), "{options} wrote {rule}");
    }
    for (options, is_kept) in [("-fno-function-sections", true), ("-ffunction-sections -fdata-sections", false)] {
        shell.run(&format!("heddle cc {options} main.c answer.c -Wl,--gc-sections -o program"))?;
        ensure!(shell.run("nm program")?.contains("unused_function") == is_kept, "{options} kept the wrong functions");
    }
    shell.run("heddle cc -fPIC -fvisibility=hidden -shared answer.c -o libhidden.so")?;
    let exported = shell.run("nm -D --defined-only libhidden.so")?;
    ensure!(exported.contains("answer") && !exported.contains("total"), "-fvisibility=hidden exported {exported}");
    Ok(())
}

fn check_fallback(shell: &Shell) -> Result<()> {
    for (arguments, construct, files) in [("assembly.c", "zmm0", 1), ("answer.c -femulated-tls", "-femulated-tls", 2)] {
        let build = shell.attempt(&format!("heddle cc -O2 main.c {arguments} -o program"), "")?;
        let warns = |line: &str| line.contains("warning") && line.contains(construct);
        ensure!(build.status.success() && build.stderr.lines().all(warns), "{arguments}: {}", build.summary());
        ensure!(build.stderr.lines().count() == files, "{arguments} must warn once a file: {}", build.summary());
        shell.run_program()?;
        shell.fail(&format!("heddle cc --no-fallback -c {arguments}"), construct)?;
    }
    shell.run("heddle cc -S -emit-llvm assembly.c")?;
    shell.fail("heddle compile assembly.ll -o assembly.o", "zmm0")
}

/// Make builds an object again when a plugin's input changes, and is not put out when that file goes.
fn check_plugin_dependencies(shell: &Shell, marker: &Path) -> Result<()> {
    let (flags, input) =
        (format!("--plugin {} --set 'marker.file=a #$ b'", marker.display()), shell.folder.join("a #$ b"));
    for compile in ["heddle cc -Werror -MD -MP -c $<", "heddle cc -MM -MP $< -o answer.d && heddle cc -c $<"] {
        fs::write(shell.folder.join("Makefile"), format!("answer.o: answer.c\n\t{compile}\n-include answer.d\n"))?;
        for (make, text) in [("make -B", "first-input"), ("make", "second-input")] {
            fs::write(&input, text)?;
            // Files' times are too coarse to tell it from the object that was just made.
            File::open(&input)?.set_modified(SystemTime::now() + Duration::from_secs(1))?;
            let made = shell.attempt(make, &flags)?;
            ensure!(contains_text(&shell.folder.join("answer.o"), text)?, "`{compile}`: {}", made.summary());
        }
        ensure!(contains_text(&shell.folder.join("answer.d"), &marker.display().to_string())?, "no plugin is named");
        fs::remove_file(&input)?;
        ensure!(shell.attempt("make", "")?.status.success(), "`{compile}`: make needs a file that has gone");
    }
    Ok(())
}

/// The plugin runs before clang takes over. Where it cannot, the build fails.
fn check_fallback_with_plugin(shell: &Shell, marker: &Path) -> Result<()> {
    let flags = format!("--plugin {} --set marker.text=left-by-the-plugin", marker.display());
    let build = |arguments: &str| shell.attempt(&format!("heddle cc -O2 -w -c {arguments} -o marked"), &flags);
    for arguments in [
        "assembly.c",
        "answer.c -S",
        "answer.c -femulated-tls",
        "answer.c -flto=thin",
        "answer.c -save-temps",
        "answer.c -fsanitize=address",
    ] {
        let build = build(arguments)?;
        ensure!(build.status.success() && build.stderr.is_empty(), "{arguments}: {}", build.summary());
        ensure!(
            contains_text(&shell.folder.join("marked"), "left-by-the-plugin")?,
            "{arguments}: the plugin was skipped"
        );
    }
    let refused = build("answer.c -fsanitize=kcfi")?;
    ensure!(!refused.status.success() && refused.stderr.contains("without Heddle's plugins"), "{}", refused.summary());
    Ok(())
}
