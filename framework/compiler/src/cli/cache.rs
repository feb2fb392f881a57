//! `heddle cache`.

use std::path::PathBuf;

use crate::cache::CacheFolder;
use crate::cli::arguments::CacheArguments;
use crate::output::write_output;
use crate::{Error, Result};

#[derive(clap::Subcommand, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// Show how much the cache holds
    Stats,
    /// Check every byte, and fail if any is damaged
    Verify,
    /// Remove Heddle's files from the folder
    Clear,
}

pub fn execute(action: Action, arguments: &CacheArguments) -> Result {
    let path: PathBuf =
        arguments.folder().ok_or_else(|| Error::usage("name the cache with --cache DIR or HEDDLE_CACHE"))?;
    let (folder, capacity) = (CacheFolder::new(path.clone(), arguments.capacity()), arguments.capacity());
    let say = |text: String| write_output("-".as_ref(), text.as_bytes());
    if action == Action::Clear {
        let removed = folder.clear().map_err(|error| Error::file("clear", &path, error))?;
        return say(format!("removed {removed} files from {}\n", path.display()));
    }
    let usage = folder.usage(action == Action::Verify).map_err(|error| Error::file("read", &path, error))?;
    let (packs, entries, bytes, damaged) = (usage.packs, usage.entries, usage.bytes, usage.damaged.len());
    say(format!(
        "folder   {}\npacks    {packs}\nentries  {entries}\nbytes    {bytes}\nlimit    {capacity}\n",
        path.display()
    ))?;
    usage.damaged.iter().for_each(|(path, why)| eprintln!("{} {why}", path.display()));
    if action == Action::Verify && damaged != 0 {
        return Err(Error::request(format_args!(
            "{damaged} of {packs} packs are damaged; they are replaced when next needed"
        )));
    }
    Ok(())
}
