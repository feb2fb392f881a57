//! `heddle plugin`: starting a plugin of one's own.

use std::fs;
use std::path::{Path, PathBuf};

use heddle_plugin::SOURCE;

use crate::output::write_output;
use crate::plugins::Plugins;
use crate::{Error, Result};

/// Where in a new crate its copy of the SDK stands.
const SDK: &str = "heddle-plugin";

/// Cargo would leave a folder that holds a `Cargo.toml` out of Heddle's package, so the templates have other names.
const TEMPLATES: [(&str, &str); 6] = [
    ("Cargo.toml", include_str!("template/manifest.toml")),
    (".gitignore", "/target\n"),
    ("src/lib.rs", include_str!("template/lib.rs.in")),
    ("tests/run.rs", include_str!("template/run.rs.in")),
    ("tests/example.ll", include_str!("template/example.ll")),
    ("heddle-plugin/Cargo.toml", include_str!("template/sdk.toml")),
];

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a crate that holds a working pass, named after the folder
    New {
        /// A new or empty folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Write heddle.h, the interface for plugins in C, to standard output
    Header,
}

impl Command {
    pub fn execute(self) -> Result {
        match self {
            Self::New { folder } => create(&folder),
            Self::Header => {
                let (_, header) = SOURCE.iter().find(|(path, _)| path.ends_with(".h")).expect("the SDK has a header");
                write_output(Path::new("-"), header.as_bytes())
            }
        }
    }
}

fn create(folder: &Path) -> Result {
    let refuse = |cause: &dyn std::fmt::Display| Error::file("create a plugin in", folder, cause);
    let name = name_of(folder).map_err(|cause| refuse(&cause))?;
    if folder.exists() && fs::read_dir(folder).map_err(|error| refuse(&error))?.next().is_some() {
        return Err(refuse(&"it is not empty"));
    }
    let library = format!("lib{}.so", name.replace('-', "_"));
    let fill = |text: &str| {
        text.replace("@NAME@", &name).replace("@LIBRARY@", &library).replace("@VERSION@", env!("CARGO_PKG_VERSION"))
    };
    let own = TEMPLATES.iter().map(|(path, text)| (folder.join(path), fill(text)));
    let sdk = SOURCE.iter().map(|(path, text)| (folder.join(SDK).join(path), text.to_string()));
    for (path, text) in own.chain(sdk) {
        let written = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, text));
        written.map_err(|error| Error::file("write", &path, error))?;
    }
    eprintln!("Wrote the plugin `{name}`. To try it:\n");
    eprintln!("    cd {}\n    cargo build --release", folder.display());
    eprintln!("    heddle run tests/example.ll --plugin target/release/{library}");
    Ok(())
}

/// The folder's name, if that suits both a crate and a pass.
fn name_of(folder: &Path) -> std::result::Result<String, String> {
    let whole = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let name = whole.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || letter == '-' || letter == '_';
    if !name.starts_with(|letter: char| letter.is_ascii_alphabetic()) || !name.chars().all(is_allowed) {
        return Err(format!("`{name}` is not a name for a pass: use a letter, and then letters, digits, `-` and `_`"));
    }
    if name.replace('_', "-") == SDK || Plugins::built_in().find(&name).is_some() {
        return Err(format!("the name `{name}` is taken by a part of Heddle"));
    }
    Ok(name)
}
