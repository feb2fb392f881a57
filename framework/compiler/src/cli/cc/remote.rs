//! Guards a worker against a job from another machine, which must not load code or choose a file to write.

use std::ffi::{OsStr, OsString};

use super::everyday::{Everyday, Goal};

/// Refuses all but the compilation of one file with plain options. Response files must not have been expanded.
pub fn check(words: &[OsString]) -> Result<(), String> {
    let refuse = |word: &OsStr| format!("a remote job may not use `{}`", word.display());
    let words: Vec<OsString> = words.iter().filter(|&word| word != "--no-fallback").cloned().collect();
    let line = Everyday::parse(&words).map_err(refuse)?;
    match line.local {
        Some(word) => Err(refuse(word)),
        None if line.goal == Goal::Object && line.only_source().is_some() => Ok(()),
        None => Err("a remote job must compile one C or C++ file with `-c`".into()),
    }
}

/// The environment cannot tell, since distcc's client sets the same variables. A script or ccache may stand between.
pub fn is_under_distccd() -> bool {
    let mut process = std::os::unix::process::parent_id();
    while let Some((name, parent)) = name_and_parent(process) {
        if name == "distccd" {
            return true;
        }
        process = parent;
    }
    false
}

fn name_and_parent(process: u32) -> Option<(String, u32)> {
    // PID (NAME) STATE PARENT ...
    let status = std::fs::read(format!("/proc/{process}/stat")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let (name, fields) = status.split_once('(')?.1.rsplit_once(')')?;
    Some((name.to_owned(), fields.split_whitespace().nth(1)?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::words::split;

    #[test]
    fn a_job_can_neither_load_code_nor_choose_files() {
        let job = |options: &str| check(&split(format!("{options} -c a.i -o a.o").as_bytes()));
        assert_eq!(job("--no-fallback -O2 -g -Wall -std=c99 -fPIC -flto -fsanitize=address -Wa,--noexecstack"), Ok(()));
        let loading = [
            "-Xheddle=--plugin=x.so",
            "-Xclang -load",
            "-fplugin=x.so",
            "-Wp,-DX,-load,x.so",
            "--config x",
            "-Bx",
            "--sysroot=x",
        ];
        let hiding = [
            "-fdebug-compilation-dir -D -fplugin=x.so",
            "@x",
            "-x@x",
            "-D@x",
            "-I @x",
            "--param=ssp-buffer-size=@x",
            "--target=../x",
        ];
        let writing = ["-ftime-trace=x", "-MD -MF x", "-o x", "--output=x", "-save-temps", "-fmodules", "b.i"];
        for options in [&loading[..], &hiding, &writing].concat() {
            assert!(job(options).is_err(), "{options}");
        }
        assert!(check(&split(b"a.i")).is_err() && check(&split(b"-c d/@a.i")).is_err());
    }
}
