//! The Lua build under ccache and distcc, set up as `docs/builds.md` says.

use std::fs::{self, File};
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::lua::Lua;
use crate::process::Run;
use crate::toolchain::Toolchain;
use crate::workspace::{Workspace, contains_text, names_ending};

/// Installs the plugin that leaves a text in each object.
fn marker(workspace: &Workspace, toolchain: &Toolchain) -> Result<PathBuf> {
    toolchain.add(&workspace.build(&["--lib"])?.join("libheddle_bench_marker.so"))
}

fn marking_flags(plugin: &Path, text: &str) -> String {
    format!("--no-fallback --plugin {} --set marker.text={text}", plugin.display())
}

pub fn check_ccache(workspace: &Workspace, lua: &Lua, folder: &Path) -> Result<()> {
    let (toolchain, plugin) = (lua.toolchain, marker(workspace, lua.toolchain)?);
    let ccache = |arguments: &str| {
        toolchain.command("ccache", folder).env("CCACHE_DIR", folder.join("cache")).arg(arguments).succeed()
    };
    let expect_hits = |text: &str, should_hit: bool, after: &str| {
        ccache("--zero-stats")?;
        let mut make = lua.make(folder, "ccache heddle-cc", "-O2 -g")?;
        make.env("CCACHE_DIR", folder.join("cache")).env("HEDDLE_FLAGS", marking_flags(&plugin, text));
        make.env("CCACHE_COMPILERCHECK", "%compiler% --heddle-identity").succeed()?;
        let statistics = ccache("--print-stats")?.stdout;
        let counters = statistics.lines().filter_map(|line| line.split_once('\t'));
        let hits =
            counters.filter(|(name, _)| name.ends_with("_cache_hit")).flat_map(|(_, count)| count.parse::<usize>());
        let (hits, objects) = (hits.sum::<usize>(), names_ending(folder, ".o")?.len());
        ensure!(hits == if should_hit { objects } else { 0 }, "{hits} of {objects} files hit {after}");
        ensure!(contains_text(&folder.join("lvm.o"), text)?, "the plugin left no mark {after}");
        Ok(())
    };
    expect_hits("first-mark", false, "in an empty cache")?;
    expect_hits("first-mark", true, "with nothing changed")?;
    lua.check_program(folder)?;
    File::options().append(true).open(&plugin)?.write_all(b"a loader ignores this")?;
    expect_hits("first-mark", false, "after the plugin changed")?;
    expect_hits("second-mark", false, "after HEDDLE_FLAGS changed")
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
        distccd.env("DISTCC_CMDLIST", compilers).env("HEDDLE_FLAGS", format!("--remote {flags}"));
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
