//! The Lua build under ccache and distcc, which must be safe with no set-up for Heddle's sake.

use std::fs::{self, File};
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::lua::Lua;
use crate::process::Run;
use crate::toolchain::Toolchain;
use crate::workspace::{Workspace, contains_text, names_ending};

/// Installs the plugin that leaves a text in each object.
pub fn marker(workspace: &Workspace, toolchain: &Toolchain) -> Result<PathBuf> {
    toolchain.add(&workspace.build(&["--lib"])?.join("libheddle_bench_marker.so"))
}

fn marking_flags(plugin: &Path, text: &str) -> String {
    format!("--no-fallback --plugin {} --set marker.text={text}", plugin.display())
}

/// A build through ccache, which keeps its files in the build's folder.
struct Cached<'a> {
    toolchain: &'a Toolchain,
    folder: &'a Path,
}

impl Cached<'_> {
    /// Returns how many files hit, in the direct mode and in the preprocessor's.
    fn hits(&self, build: &mut Command, heddle_flags: &str) -> Result<[usize; 2]> {
        let cache = self.folder.join("cache");
        let ccache =
            |action| self.toolchain.command("ccache", self.folder).env("CCACHE_DIR", &cache).arg(action).succeed();
        ccache("--zero-stats")?;
        build.env("CCACHE_DIR", &cache).env("HEDDLE_FLAGS", heddle_flags).succeed()?;
        let statistics = ccache("--print-stats")?.stdout;
        let count = |name| statistics.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok());
        let counts = count("direct_cache_hit").zip(count("preprocessed_cache_hit"));
        Ok(counts.context("ccache printed no counts of hits")?.into())
    }
}

pub fn check_ccache(workspace: &Workspace, lua: &Lua, folder: &Path) -> Result<()> {
    let (toolchain, plugin) = (lua.toolchain, marker(workspace, lua.toolchain)?);
    let cached = Cached { toolchain, folder };
    for is_warm in [false, true] {
        let hits: usize =
            cached.hits(&mut lua.make(folder, "ccache heddle-cc", "-O2 -g")?, "--no-fallback")?.iter().sum();
        let objects = names_ending(folder, ".o")?.len();
        ensure!(hits == if is_warm { objects } else { 0 }, "{hits} of {objects} files hit");
    }
    lua.check_program(folder)?;

    fs::write(folder.join("job.c"), "int job(void) { return 0; }\n")?;
    let grow = |file: &Path| File::options().append(true).open(file)?.write_all(b"a loader ignores this");
    for (check, hit) in [("mtime", [0, 1]), ("%compiler% --heddle-identity", [1, 0])] {
        let expect = |mark: Option<&str>, expected: [usize; 2], after: &str| {
            let mut job = toolchain.command("ccache", folder);
            job.args(["heddle-cc", "-c", "job.c"]).env("CCACHE_COMPILERCHECK", check);
            let hits = cached.hits(&mut job, &mark.map(|mark| marking_flags(&plugin, mark)).unwrap_or_default())?;
            ensure!(hits == expected, "checking by `{check}`, the hits were {hits:?} {after}");
            ensure!(contains_text(&folder.join("job.o"), mark.unwrap_or("Heddle"))?, "a stale object {after}");
            Ok(())
        };
        expect(None, [0, 0], "at first")?;
        expect(None, hit, "with nothing changed")?;
        expect(Some("first-mark"), [0, 0], "after a plugin was added")?;
        expect(Some("second-mark"), [0, 0], "after HEDDLE_FLAGS changed")?;
        grow(&plugin)?;
        expect(Some("second-mark"), [0, 0], "after the plugin changed")?;
        grow(&toolchain.file("heddle"))?;
        expect(Some("second-mark"), [0, 0], "after Heddle changed")?;
    }
    Ok(())
}

struct Server {
    process: Child,
    port: u16,
}

impl Server {
    fn start(toolchain: &Toolchain, flags: &str) -> Result<Self> {
        let compilers = toolchain.file("distcc-compilers");
        fs::write(&compilers, format!("{}\n", toolchain.file("heddle-cc").display()))?;
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        let mut distccd = toolchain.command("distccd", "/");
        distccd.args(["--daemon", "--no-detach", "--no-fork", "--listen", "127.0.0.1", "--allow", "127.0.0.1"]);
        distccd.args(["--port", &port.to_string(), "--log-stderr", "--log-level", "critical"]).stdin(Stdio::null());
        distccd.env("DISTCC_CMDLIST", compilers).env("HEDDLE_FLAGS", flags);
        let mut server = Server { process: distccd.spawn().context("cannot start distccd")?, port };
        for _ in 0..600 {
            std::thread::sleep(Duration::from_millis(50));
            ensure!(server.process.try_wait()?.is_none(), "distccd stopped at once");
            if TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok() {
                return Ok(server);
            }
        }
        bail!("distccd does not answer on port {port}")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

pub fn check_distcc(workspace: &Workspace, lua: &Lua, folder: &Path) -> Result<()> {
    let (toolchain, plugin) = (lua.toolchain, marker(workspace, lua.toolchain)?);
    let marks = ["first-server", "second-server"];
    let servers = marks.iter().map(|mark| Server::start(toolchain, &marking_flags(&plugin, mark)));
    let servers = servers.collect::<Result<Vec<_>>>()?;
    let hosts: Vec<String> = servers.iter().map(|server| format!("127.0.0.1:{}/1", server.port)).collect();
    let client = [
        ("DISTCC_HOSTS", hosts.join(" ")),
        ("DISTCC_FALLBACK", "0".into()),
        ("DISTCC_DIR", folder.display().to_string()),
    ];

    lua.make(folder, "distcc heddle-cc", "-O2 -g")?.envs(client.clone()).succeed()?;
    lua.check_program(folder)?;
    for mark in marks {
        ensure!(contains_text(&folder.join("lua"), mark)?, "no file was compiled with the plugin of the {mark}");
    }

    fs::write(folder.join("job.c"), "int job(void) { return 0; }\n")?;
    let mut job = toolchain.command("distcc", folder);
    job.args(["heddle-cc", "-c", "job.c", &format!("-Xheddle=--plugin={}", plugin.display())]).envs(client);
    let job = job.attempt(60)?;
    ensure!(!job.status.success() && job.stderr.contains("a remote job may not"), "a client chose a server's plugin");
    Ok(())
}
