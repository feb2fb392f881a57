//! Each pass with the names in its declaration resolved, and its options set.

use heddle_plugin::abi::PassKind;

use crate::plugins::{PassId, Plugins};
use crate::{Error, Result};

pub struct Configured {
    /// As the user would write it.
    pub name: String,
    /// The value of each option that it declares.
    pub settings: Vec<String>,
    /// The analyses that it needs, directly or not, each after those that it needs itself. An analysis is its own last.
    pub analyses: Vec<PassId>,
    pub preserves: Vec<PassId>,
    /// A bit for each kind of remark that the user wants of it.
    pub remarks: u8,
}

/// By pass. A plugin that cannot work is refused even if it would not run this time.
pub fn all(plugins: &Plugins, settings: &[String]) -> Result<Vec<Configured>> {
    let mut all = Vec::with_capacity(plugins.passes.len());
    for (id, pass) in plugins.passes.iter().enumerate() {
        let mut analyses = Vec::new();
        require(plugins, id, &mut Vec::new(), &mut analyses)?;
        let preserved = pass.preserves.iter().filter_map(|name| plugins.owner(plugins.resolve(name, Some(pass))));
        all.push(Configured {
            name: plugins.spell(pass.full_name(None)),
            settings: pass.options.iter().map(|option| option.default.clone()).collect(),
            analyses,
            preserves: preserved.collect(),
            remarks: 0,
        });
    }
    for setting in settings {
        let (pass, option, value) = parse_setting(plugins, setting)?;
        all[pass].settings[option] = value.to_owned();
    }
    Ok(all)
}

/// The paths that these settings give any pass to read.
pub fn input_files(plugins: &Plugins, settings: &[String]) -> Result<Vec<String>> {
    let configured = all(plugins, settings)?.into_iter().zip(&plugins.passes);
    let options = configured.flat_map(|(configured, pass)| configured.settings.into_iter().zip(&pass.options));
    Ok(options.filter(|(_, option)| option.is_input_file).map(|(path, _)| path).collect())
}

/// Appends the analyses that a pass needs, and the pass itself if it is one. `open` is the chain of those that wait.
fn require(plugins: &Plugins, id: PassId, open: &mut Vec<PassId>, analyses: &mut Vec<PassId>) -> Result {
    if let Some(start) = open.iter().position(|&waiting| waiting == id) {
        let chain: Vec<String> = open[start..].iter().chain([&id]).map(|&member| plugins.describe(member)).collect();
        return Err(Error::request(format_args!("a dependency cycle: {}", chain.join(" requires "))));
    }
    if analyses.contains(&id) {
        return Ok(());
    }
    let pass = &plugins.passes[id];
    open.push(id);
    for name in &pass.requires {
        let found = plugins.owner(plugins.resolve(name, Some(pass)));
        let Some(analysis) = found.filter(|&found| plugins.passes[found].kind == PassKind::Analysis) else {
            let pass = plugins.describe(id);
            return Err(Error::request(format_args!(
                "{pass} requires the analysis `{name}`, which no plugin provides"
            )));
        };
        require(plugins, analysis, open, analyses)?;
    }
    open.pop();
    if pass.kind == PassKind::Analysis {
        analyses.push(id);
    }
    Ok(())
}

/// The pass, the index of its option, and the value.
fn parse_setting<'s>(plugins: &Plugins, setting: &'s str) -> Result<(PassId, usize, &'s str)> {
    let parts = setting.split_once('=').and_then(|(key, value)| Some((key.rsplit_once('.')?, value)));
    let Some(((name, key), value)) = parts else {
        return Err(Error::usage(format_args!("`{setting}` is not of the form PASS.OPTION=VALUE")));
    };
    let unknown = |why: String| Error::request(format_args!("unknown option `{name}.{key}`: {why}"));
    let pass = plugins.find(name).ok_or_else(|| unknown(format!("there is no pass named `{name}`")))?;
    let options = &plugins.passes[pass].options;
    let index = options.iter().position(|option| option.name == key).ok_or_else(|| {
        let names: Vec<&str> = options.iter().map(|option| &*option.name).collect();
        let known = if names.is_empty() { "no options".to_owned() } else { names.join(", ") };
        unknown(format!("{} has {known}", plugins.describe(pass)))
    })?;
    match options[index].refuses(value) {
        Some(wanted) => Err(Error::request(format_args!("`{name}.{key}` takes {wanted}, not `{value}`"))),
        None => Ok((pass, index, value)),
    }
}
