//! Checks that the corpus behaves, in each form, at each level and by each route.

use anyhow::Result;

use crate::corpus;
use crate::platform::Platform;
use crate::trial::{self, Form, Route, Trial, Verdict};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: corpus::Selection,
    #[arg(long, value_delimiter = ',', default_value = "raw,opt")]
    forms: Vec<Form>,
    /// [default: all of them for raw modules; `object` and `threads` for optimised ones]
    #[arg(long, value_delimiter = ',')]
    routes: Option<Vec<Route>>,
    #[command(flatten)]
    settings: trial::Settings,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (heddle, settings) = (&workspace.heddle()?, &options.settings);
    let mut subjects = Vec::new();
    for program in corpus::prepare(workspace, &options.selection, &corpus::RECIPES)? {
        for &form in options.forms.iter().filter(|form| program.forms.contains(form)) {
            let usual: &[Route] = match form {
                _ if workspace.platform != Platform::Native => &[Route::Object],
                Form::Raw => &[Route::Object, Route::Jit, Route::Llvm, Route::Threads],
                Form::Opt => &[Route::Object, Route::Threads],
            };
            subjects.push((program.subject(form)?, options.routes.as_deref().unwrap_or(usual)));
        }
    }
    let mut trials = Vec::new();
    for (subject, routes) in &subjects {
        for &level in &settings.levels {
            trials.extend(routes.iter().map(|&route| Trial { heddle, settings, subject, level, route }));
        }
    }
    trial::require_all(&workspace.parallel(&trials, |trial| {
        let verdict = trial.run(workspace)?;
        if verdict == Verdict::Passed {
            println!("ok: {trial}");
        }
        Ok(verdict)
    })?)
}
