//! Declaring passes, analyses and targets.

use bytemuck::Pod;

use crate::abi::{OptionKind, PassKind, Property, PropertyKey, Request, Str};
use crate::{Component, Function, Module, Opcode, Result, TargetInfo};

open_enum! {
    /// A stretch of the pipeline. Within one, passes run in the order that their constraints, then their names, give.
    Stage(u32) {
        /// The IR as the front end wrote it.
        Start = 0 "start",
        /// Locals become SSA values, and the first clean-up.
        Early = 1 "early",
        Inline = 2 "inline",
        /// The main optimisations. Callers inline what comes out of this stage.
        Scalar = 3 "scalar",
        /// After inlining is over, on the functions that are still needed.
        Late = 4 "late",
        /// Lowering for the target.
        Codegen = 5 "codegen",
    }
}

open_enum! {
    /// A kind of name by which IR asks something of its compiler.
    Subject(u32) {
        /// Of a function or of a call.
        FunctionAttribute = 0 "function attribute",
        ParameterAttribute = 1 "parameter attribute",
        VariableAttribute = 2 "variable attribute",
        /// With its sign, as in `+avx2`.
        TargetFeature = 3 "target feature",
        Convention = 4 "calling convention",
        ModuleFlag = 5 "module flag",
        /// Named, or attached to a symbol.
        Metadata = 6 "metadata",
        /// Without its `llvm.` and its types.
        Intrinsic = 7 "intrinsic",
    }
}

/// What a pass may return: nothing, or a [`Result`].
pub trait Outcome {
    /// As a result.
    fn into_result(self) -> Result;
}

impl Outcome for () {
    fn into_result(self) -> Result {
        Ok(())
    }
}

impl Outcome for Result {
    fn into_result(self) -> Result {
        self
    }
}

pub(crate) type Action = Box<dyn Fn(&mut Function<'_>) -> Result + Send + Sync>;

fn action<O: Outcome>(run: impl Fn(&mut Function<'_>) -> O + Send + Sync + 'static) -> Action {
    Box::new(move |function| run(function).into_result())
}

/// The host hands a module pass an empty function, which serves only as a handle.
pub(crate) fn module_action<O: Outcome>(run: impl Fn(&mut Module<'_>) -> O + Send + Sync + 'static) -> Action {
    action(move |handle| run(&mut Module { view: handle.view, scratch: handle.scratch }))
}

/// A transformation, an analysis or a back end, and all that the host needs to know to schedule it.
///
/// It runs on many functions at once, on different threads.
pub struct Pass {
    pub(crate) name: &'static str,
    pub(crate) kind: PassKind,
    pub(crate) properties: Vec<Property>,
    pub(crate) actions: Vec<(Request, Action)>,
}

impl Pass {
    fn of_kind(kind: PassKind, name: &'static str, run: Action) -> Self {
        Self { name, kind, properties: Vec::new(), actions: vec![(Request::Run, run)] }
    }

    pub(crate) fn with(mut self, key: PropertyKey, text: &'static str, number: u64) -> Self {
        self.properties.push(Property { key, text: Str::new(text), number });
        self
    }

    /// A pass over one function. Without a [stage](Self::stage) it runs only when `--passes` names it.
    pub fn new<O: Outcome>(name: &'static str, run: impl Fn(&mut Function<'_>) -> O + Send + Sync + 'static) -> Self {
        Self::of_kind(PassKind::Function, name, action(run))
    }

    /// A pass over the whole module, which may [edit](Module::edit) any function and add new ones.
    ///
    /// It runs on one thread, once every function has got that far, and first in its stage unless it says otherwise.
    pub fn module<O: Outcome>(name: &'static str, run: impl Fn(&mut Module<'_>) -> O + Send + Sync + 'static) -> Self {
        Self::of_kind(PassKind::Module, name, module_action(run))
    }

    /// An analysis. It runs when a pass [requires](Self::requires) it and an edit has outdated its last result.
    pub fn analysis<O: Outcome>(
        name: &'static str,
        run: impl Fn(&mut Function<'_>) -> O + Send + Sync + 'static,
    ) -> Self {
        Self::of_kind(PassKind::Analysis, name, action(run))
    }

    /// A back end that calls [`Function::emit_code`] for each function. `--target` chooses it by name.
    pub fn target<O: Outcome>(
        name: &'static str,
        run: impl Fn(&mut Function<'_>) -> O + Send + Sync + 'static,
    ) -> Self {
        Self::of_kind(PassKind::CodeTarget, name, action(run))
    }

    /// A back end that calls [`Module::emit_text`]. The output is each function's text, in module order.
    pub fn text_target<O: Outcome>(
        name: &'static str,
        run: impl Fn(&mut Function<'_>) -> O + Send + Sync + 'static,
    ) -> Self {
        Self::of_kind(PassKind::TextTarget, name, action(run))
    }

    /// What a text target [writes](Module::emit_text) before the functions. It runs after them, so that
    /// [`Module::symbols`] are exactly those that the output needs; it can read the module but not change it.
    pub fn prologue<O: Outcome>(mut self, write: impl Fn(&mut Module<'_>) -> O + Send + Sync + 'static) -> Self {
        self.actions.push((Request::Prologue, module_action(write)));
        self
    }

    /// Like the [prologue](Self::prologue), for what follows the functions.
    pub fn epilogue<O: Outcome>(mut self, write: impl Fn(&mut Module<'_>) -> O + Send + Sync + 'static) -> Self {
        self.actions.push((Request::Epilogue, module_action(write)));
        self
    }

    /// The name by which users and other passes know it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The same pass under another name, so that it can also run for some [targets](Self::for_target) only.
    pub fn renamed(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// One line for `heddle passes`.
    pub fn help(self, help: &'static str) -> Self {
        self.with(PropertyKey::Help, help, 0)
    }

    /// Runs in this stage, at every level and on `optnone` functions too. Each call declares one more *instance* of the
    /// pass, in the same stage or in another. The methods that say "in that stage" refine the latest.
    pub fn stage(self, stage: Stage) -> Self {
        self.with(PropertyKey::Stage, "", stage.0.into())
    }

    /// In that stage, goes by this name, so that constraints, `--disable` and `--print-after` can tell it from the pass's
    /// other instances. A constraint that names the pass means only those that have no name of their own.
    pub fn instance(self, name: &'static str) -> Self {
        self.with(PropertyKey::Instance, name, 0)
    }

    /// In that stage, runs only for a target with this [capability](Self::capability).
    pub fn only_with(self, capability: &'static str) -> Self {
        self.with(PropertyKey::OnlyWith, capability, 0)
    }

    /// In that stage, runs on the [linked](Module::is_linked) program, and never on one file.
    ///
    /// The pass's other instances in the `late` and `codegen` stages then stand in for this one: they run only where
    /// code is made of one file.
    pub fn at_link_time(self) -> Self {
        self.with(PropertyKey::AtLinkTime, "", 0)
    }

    /// In that stage, runs only from this optimisation level up. Above 0, that leaves out `optnone` functions.
    pub fn from_level(self, level: u32) -> Self {
        self.with(PropertyKey::FromLevel, "", level.into())
    }

    /// In that stage, runs after another pass, if that one is there. Constraints that form a cycle are an error, and a
    /// name that no pass of the stage has at any level is a warning.
    pub fn after(self, pass: &'static str) -> Self {
        self.with(PropertyKey::After, pass, 0)
    }

    /// In that stage, runs after another pass, and only on functions that have changed since that one started.
    pub fn cleans_up_after(self, pass: &'static str) -> Self {
        self.after(pass).with(PropertyKey::CleansUpAfter, pass, 0)
    }

    /// In that stage, runs before another pass, if that one is there.
    pub fn before(self, pass: &'static str) -> Self {
        self.with(PropertyKey::Before, pass, 0)
    }

    /// The pass that it has just named may be missing without a warning, as when that is of another plugin.
    pub fn if_loaded(mut self) -> Self {
        let is_constraint = |property: &&mut Property| matches!(property.key, PropertyKey::After | PropertyKey::Before);
        self.properties.iter_mut().rfind(is_constraint).expect("no constraint stands before `if_loaded`").number = 1;
        self
    }

    /// Why it must run after or before the pass that it has just named. `heddle passes` shows this.
    pub fn because(self, reason: &'static str) -> Self {
        self.with(PropertyKey::Reason, reason, 0)
    }

    /// Joins the pipeline only when compiling for this target, or for another that it also names.
    pub fn for_target(self, target: &'static str) -> Self {
        self.with(PropertyKey::ForTarget, target, 0)
    }

    /// Joins the pipeline only when compiling for a target with this [capability](Self::capability), or for another
    /// that it also names.
    pub fn for_capability(self, capability: &'static str) -> Self {
        self.with(PropertyKey::ForCapability, capability, 0)
    }

    /// A target has this capability, such as [`KERNELS`](crate::target::KERNELS), and wants the passes for it.
    pub fn capability(self, capability: &'static str) -> Self {
        self.with(PropertyKey::Capability, capability, 0)
    }

    /// A target's code is for this processor, numbered as in the `e_machine` of ELF. The default is the host's.
    pub fn machine(self, elf_machine: u16) -> Self {
        self.with(PropertyKey::Machine, "", elf_machine.into())
    }

    /// How a target tells passes of its machine, which may depend on the function's features. This also serves modules
    /// of its [triple](Self::triple) that are saved, or written as text.
    pub fn describe(mut self, describe: fn(&Function<'_>) -> &'static TargetInfo) -> Self {
        self.actions.push((Request::Describe, action(move |function| function.set_target(describe(function)))));
        self.with(PropertyKey::Describes, "", 0)
    }

    /// Honours these attributes, features or flags, or can safely ignore them. Commas divide the names. One may end in
    /// `*`, for any rest, or in `=VALUE`, for that value alone.
    ///
    /// Once a target accepts anything, input for it is refused if it holds a name that no loaded pass accepts and that
    /// Heddle does not list as its own business or as a hint.
    pub fn accepts(self, subject: Subject, names: &'static str) -> Self {
        self.with(PropertyKey::Accepts, names, subject.0.into())
    }

    /// A target takes modules whose triple starts so, and those with none. If it names no triple, it takes all.
    pub fn triple(self, prefix: &'static str) -> Self {
        self.with(PropertyKey::Triple, prefix, 0)
    }

    /// Has nothing to do in a function that holds none of these instructions, and so is skipped there. So are the analyses
    /// that only it would need.
    pub fn looks_for(self, opcodes: &[Opcode]) -> Self {
        opcodes.iter().fold(self, |pass, opcode| pass.with(PropertyKey::LooksFor, "", opcode.to_raw().into()))
    }

    /// Has nothing to do in a function that has no loop, and so may be skipped there.
    pub fn looks_for_loops(self) -> Self {
        self.with(PropertyKey::LooksForLoops, "", 0)
    }

    /// Needs an analysis to be current when it starts.
    pub fn requires(self, analysis: &'static str) -> Self {
        self.with(PropertyKey::Requires, analysis, 0)
    }

    /// Wants the [bodies](crate::Callee::has_body) of callees with up to so many instructions. The host keeps them for the
    /// largest number that any loaded pass gives, and a cached caller is compiled again when one of them changes.
    pub fn reads_callees(self, most_instructions: u32) -> Self {
        self.with(PropertyKey::ReadsCallees, "", most_instructions.into())
    }

    /// [The same](Self::reads_callees) for a callee that the input names once, and that is dropped if nothing does.
    pub fn reads_sole_callees(self, most_instructions: u32) -> Self {
        self.with(PropertyKey::ReadsSoleCallees, "", most_instructions.into())
    }

    /// Its edits leave this analysis right. The host sees for itself when a pass changes nothing, or no edge.
    pub fn preserves(self, analysis: &'static str) -> Self {
        self.with(PropertyKey::Preserves, analysis, 0)
    }

    /// The analysis keeps its result in this component.
    pub fn provides<T: Pod>(self, component: &Component<T>) -> Self {
        self.with(component.kind, component.name, size_of::<T>() as u64)
    }

    /// The analysis looks at blocks and edges only, so other edits do not outdate it.
    pub fn control_flow_only(self) -> Self {
        self.with(PropertyKey::ControlFlowOnly, "", 0)
    }

    /// How `--print` shows the analysis: by [`Function::annotate_value`] and [`Function::annotate_block`].
    /// By then each value and block has a name of its own.
    pub fn printer(mut self, print: impl Fn(&mut Function<'_>) + Send + Sync + 'static) -> Self {
        self.actions.push((Request::Print, action(print)));
        self
    }

    /// Its result depends only on the IR, its options and its [input files](Self::file_option), and it has no effect
    /// outside the module. So a cache may stand in for it.
    pub fn cacheable(self) -> Self {
        self.with(PropertyKey::Cacheable, "", 0)
    }

    fn option(self, kind: OptionKind, name: &'static str, default: &'static str, help: &'static str) -> Self {
        let declared = self.with(PropertyKey::Option, name, kind.to_raw());
        declared.with(PropertyKey::OptionDefault, default, 0).with(PropertyKey::OptionHelp, help, 0)
    }

    /// Takes `--set PASS.NAME=true|false`. [`Module::option`] reads it, as it does the other kinds.
    pub fn flag_option(self, name: &'static str, default: bool, help: &'static str) -> Self {
        self.option(OptionKind::Flag, name, if default { "true" } else { "false" }, help)
    }

    /// Takes `--set PASS.NAME=N`, for a `u64`.
    pub fn integer_option(self, name: &'static str, default: u64, help: &'static str) -> Self {
        self.option(OptionKind::Integer, name, default.to_string().leak(), help)
    }

    /// Takes `--set PASS.NAME=TEXT`.
    pub fn text_option(self, name: &'static str, default: &'static str, help: &'static str) -> Self {
        self.option(OptionKind::Text, name, default, help)
    }

    /// Takes `--set PASS.NAME=CHOICE`. The first choice is the default.
    pub fn choice_option(self, name: &'static str, choices: &[&'static str], help: &'static str) -> Self {
        let declared = self.option(OptionKind::Choice, name, choices[0], help);
        choices.iter().fold(declared, |pass, choice| pass.with(PropertyKey::OptionChoice, choice, 0))
    }

    /// Takes `--set PASS.NAME=PATH`, empty by default, and reads that file. A cache notices when the file changes.
    pub fn file_option(self, name: &'static str, help: &'static str) -> Self {
        self.text_option(name, "", help).with(PropertyKey::InputFile, name, 0)
    }
}
