//! Opens the page of `heddle explain` in headless Chromium, and uses it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::process::{Run, command};
use crate::workspace::{Workspace, read_text, repository};

/// The second would break out of the page if names were not kept as text.
const FUNCTIONS: [&str; 2] = ["main", "</script><b>"];

#[derive(clap::Args)]
pub struct Options {
    /// Also save a picture of the page
    #[arg(long, value_name = "FILE.png")]
    screenshot: Option<PathBuf>,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (heddle, scratch) = (workspace.heddle()?, workspace.scratch()?);
    let (module, page) = (scratch.path().join("module.ll"), scratch.path().join("page.html"));
    let text = read_text(&repository().join("framework/compiler/tests/cases/squares.ll"))?;
    for function in FUNCTIONS {
        fs::write(
            &module,
            text.replace("@main", &format!("@\"{function}\""))
                .replace("%done", "%\"<b>\"")
                .replace("done:", "\"<b>\":"),
        )?;
        heddle.command("explain").arg(&module).args(["--function", function, "-o"]).arg(&page).succeed()?;
        let visitor = format!("<script>{}</script></body>", include_str!("viewer.js"));
        fs::write(&page, read_text(&page)?.replace("</body>", &visitor))?;
        let document = chromium(&page, "--dump-dom", scratch.path())?;
        let verdict = document.split_once("data-verdict=\"").and_then(|(_, rest)| rest.split_once('"'));
        let (verdict, _) = verdict.context("the page's script did not run")?;
        let title = function.replace('<', "&lt;").replace('>', "&gt;");
        ensure!(verdict == "ok", "on the page of {function}: {verdict}");
        ensure!(document.contains(&format!("id=\"function\">{title}</h1>")), "the page is not titled {function}");
        println!("ok: {function}");
    }
    if let Some(path) = &options.screenshot {
        chromium(&page, &format!("--screenshot={}", std::path::absolute(path)?.display()), scratch.path())?;
    }
    Ok(())
}

fn chromium(page: &Path, action: &str, scratch: &Path) -> Result<String> {
    let profile = format!("--user-data-dir={}", scratch.join("profile").display());
    let mut chromium = command!("chromium", "--headless", "--disable-gpu", "--window-size=1600,900", profile, action);
    chromium.args([
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    if std::os::unix::fs::MetadataExt::uid(&std::fs::metadata("/proc/self")?) == 0 {
        // Chromium's sandbox refuses to start as root.
        chromium.arg("--no-sandbox");
    }
    Ok(chromium.arg(format!("file://{}", page.display())).succeed()?.stdout)
}
