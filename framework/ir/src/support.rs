//! The closed lists: what becomes of each attribute, convention, module flag and intrinsic that the input may hold.
//!
//! Whatever can change a program's meaning, interface or protection is honoured or refused, never dropped. [`TABLE`]
//! lists what no back end has to know. A back end [accepts](heddle_plugin::Pass::accepts) the names that it honours,
//! its features among them, and a plugin may accept its own. All else is refused by name.
//!
//! Refusing is left until code is to be generated, so that IR which goes on to LLVM still has all that it asked for.

use std::sync::LazyLock;

use heddle_plugin::{Attributes, Convention, Signature, Subject};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Body, Diagnostic, Module};

/// What Heddle does about a name.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Support {
    /// The reader, the passes or the linker see to it.
    Honoured,
    /// It promises something or guides a choice, and a program is the same without it.
    Hint,
    /// It is kept in the IR, and refused unless the back end accepts it.
    ForBackEnd,
}

/// Names as [`heddle_plugin::Pass::accepts`] takes them. The function attributes that have a flag in [`Attributes`], and
/// the intrinsics that are operations, are honoured too.
#[rustfmt::skip]
const TABLE: &[(Subject, Support, &str)] = &[
    (Subject::FunctionAttribute, Support::Honoured,
        "allocsize, minsize, no-builtin-*, no-builtins, nomerge, uwtable, denormal-fp-math, denormal-fp-math-f32,
         denormal_fpenv"),
    // Promises.
    (Subject::FunctionAttribute, Support::Hint,
        "alloc-family, alloc-variant-zeroed, allockind, builtin, nocallback, nocreateundeforpoison, nodivergencesource,
         nofree, norecurse, nosync, vscale_range, uniform-work-group-size, llvm.assume, modular-format, no-prototype,
         thunk, vector-function-abi-variant, _ZGV*, coro_elide_safe, coro_only_destroy_when_complete"),
    // Leave to be less exact.
    (Subject::FunctionAttribute, Support::Hint,
        "approx-func-fp-math, less-precise-fpmad, no-infs-fp-math, no-nans-fp-math, no-signed-zeros-fp-math,
         no-trapping-math, reciprocal-estimates, unsafe-fp-math, use-soft-float=false"),
    // Tuning.
    (Subject::FunctionAttribute, Support::Hint,
        "function-inline-*, inline-max-stacksize, inline-remark, min-legal-vector-width, no-inline-line-tables, nooutline,
         optdebug, optforfuzzing, prefer-vector-width, profile-sample-accurate, sample-profile-suffix-elision-policy,
         tune-cpu, use-sample-profile, jumptable"),
    // Exemptions from what Heddle never does.
    (Subject::FunctionAttribute, Support::Hint,
        "disable_sanitizer_instrumentation, noprofile, nosanitize_bounds, nosanitize_coverage, skipprofile,
         sanitize_thread_no_checking_at_run_time, function-instrument=xray-never, patchable-function-entry=0,
         patchable-function-prefix=0, cfi-canonical-jump-table, no-stack-arg-probe"),
    // These and the string attributes that are in no row. The reader must know the keywords to tell where they end.
    (Subject::FunctionAttribute, Support::ForBackEnd,
        "alignstack, fn_ret_thunk_extern, hybrid_patchable, nocf_check, noimplicitfloat, nonlazybind, presplitcoroutine,
         safestack, sanitize_*, shadowcallstack, speculative_load_hardening, ssp, sspreq, sspstrong"),

    (Subject::ParameterAttribute, Support::Honoured,
        "align, alignstack, byval, elementtype, inreg, nest, signext, sret, zeroext"),
    (Subject::ParameterAttribute, Support::Hint,
        "allocalign, allocptr, byref, captures, dead_on_return, dead_on_unwind, dereferenceable, dereferenceable_or_null,
         immarg, initializes, noalias, nocapture, noext, nofpclass, nofree, nonnull, noundef, range, readnone, readonly,
         returned, writable, writeonly, unchecked-callee, no_cfi"),
    // No signature can hold these, so the reader refuses them.
    (Subject::ParameterAttribute, Support::ForBackEnd,
        "inalloca, preallocated, swiftasync, swifterror, swiftself"),

    (Subject::VariableAttribute, Support::Honoured, "no_sanitize_address, no_sanitize_hwaddress, sanitize_address_dyninit"),
    (Subject::VariableAttribute, Support::Hint, "code_model=small"),

    (Subject::ModuleFlag, Support::Honoured,
        "Debug Info Version, Dwarf Version, DWARF64, SemanticInterposition, cf-protection-return, uwtable, heddle.locations-only,
         heddle.host-features, heddle.tls-get-addr, heddle.linked"),
    // Code is always position-independent, and reaches what is not `dso_local` through the global offset table.
    (Subject::ModuleFlag, Support::Hint,
        "PIC Level, PIE Level, direct-access-external-data, Code Model=1, Large Data Threshold"),
    // Facts for the linker of modules, profiles, and the form of debug information.
    (Subject::ModuleFlag, Support::Hint,
        "wchar_size, CG Profile, ProfileSummary, SDK Version, EnableSplitLTOUnit, ThinLTO, UnifiedLTO,
         Virtual Function Elim, debug-info-assignment-tracking, openmp, openmp-device, NumRegisterParameters,
         MaxTLSAlign, nvvm-reflect-ftz, nvvm-reflect-prec-sqrt, amdhsa_code_object_version, Objective-C *"),

    // Metadata that is in no row is a hint, by LLVM's own rule.
    (Subject::Metadata, Support::ForBackEnd,
        "llvm.commandline, llvm.dependent-libraries, llvm.embedded.objects, llvm.linker.options, absolute_symbol,
         associated, exclude, func_sanitize, kcfi_type, pcsections"),

    (Subject::Intrinsic, Support::Hint,
        "codeview.annotation, dbg.addr, dbg.assign, dbg.declare, dbg.label, dbg.value, donothing,
         experimental.noalias.scope.decl, invariant.end, invariant.start, pseudoprobe, sideeffect,
         var.annotation"),
    // They stay calls. A back end refuses those that are left when it selects instructions.
    (Subject::Intrinsic, Support::ForBackEnd,
        "x86.*, nvvm.*, amdgcn.*, spv.*, aarch64.*, arm.*, riscv.*, wasm.*, masked.*, vp.*, vector.*, matrix.*, coro.*,
         experimental.constrained.*, experimental.vector.*, experimental.gc.*, eh.sjlj.*, instrprof.*, objc.*, convert.*,
         xray.*, addressofreturnaddress, clear_cache, clmul, eh.dwarf.cfa, eh.return, eh.unwind.init,
         experimental.memset.pattern, experimental.patchpoint, experimental.stackmap, flt.rounds, get.active.lane.mask,
         get.dynamic.area.offset, get.fpenv, get.fpmode, get.rounding, init.trampoline, adjust.trampoline, localaddress,
         public.type.test, read_register, read_volatile_register, readcyclecounter, readsteadycounter, reset.fpenv,
         reset.fpmode, sdiv.fix, sdiv.fix.sat, set.fpenv, set.fpmode, set.rounding, sincospi, smul.fix, smul.fix.sat,
         sponentry, stackaddress, stackguard, stackprotector, stepvector, thread.pointer, type.checked.load, type.test,
         udiv.fix, udiv.fix.sat, umul.fix, umul.fix.sat, write_register"),
];

/// The flags of [`Attributes`] that only a back end can honour.
const FLAGS_FOR_BACK_END: [(Attributes, &str); 2] =
    [(Attributes::NAKED, "naked"), (Attributes::NO_RED_ZONE, "noredzone")];

/// Lists of names, ready for look-up.
struct Names<T> {
    exact: FxHashMap<Box<str>, SmallVec<[Listed<T>; 1]>>,
    prefixes: Vec<(Subject, Box<str>, T)>,
}

struct Listed<T> {
    subject: Subject,
    /// If only one is meant.
    value: Option<Box<str>>,
    meaning: T,
}

impl<T: Copy> Names<T> {
    fn new<'a>(lists: impl IntoIterator<Item = (Subject, T, &'a str)>) -> Self {
        let mut names =
            Self { exact: FxHashMap::with_capacity_and_hasher(224, Default::default()), prefixes: Vec::new() };
        for (subject, meaning, list) in lists {
            for name in list.split(',').map(str::trim_ascii) {
                if let Some(prefix) = name.strip_suffix('*') {
                    names.prefixes.push((subject, prefix.into(), meaning));
                } else {
                    let (name, value) = name.split_once('=').map_or((name, None), |(name, value)| (name, Some(value)));
                    let listed = Listed { subject, value: value.map(Box::from), meaning };
                    names.exact.entry(name.into()).or_default().push(listed);
                }
            }
        }
        names
    }

    fn get(&self, subject: Subject, name: &str, value: Option<&str>) -> Option<T> {
        let listed = self.exact.get(name).map_or(&[][..], |listed| listed);
        let with =
            |value: Option<&str>| listed.iter().rfind(|it| it.subject == subject && it.value.as_deref() == value);
        let by_prefix =
            || self.prefixes.iter().find(|(known, prefix, _)| *known == subject && name.starts_with(&**prefix));
        with(None).or_else(|| with(value)).map(|listed| listed.meaning).or_else(|| Some(by_prefix()?.2))
    }
}

/// What the table says of a name that has this value.
pub fn of(subject: Subject, name: &str, value: Option<&str>) -> Option<Support> {
    static NAMES: LazyLock<Names<Support>> = LazyLock::new(|| Names::new(TABLE.iter().copied()));
    NAMES.get(subject, name, value)
}

/// The words of a refusal.
pub fn refusal(subject: Subject, name: &str, value: Option<&str>) -> String {
    let value = value.filter(|value| !value.is_empty()).map(|value| format!("={value}")).unwrap_or_default();
    format!("the {} `{}` is not supported", subject.name(), format!("{name}{value}").escape_debug())
}

/// Holds input to the table and to what the loaded passes accept.
pub struct Gate(Names<()>);

/// The signatures that a [`Gate`] has let through. Most functions and calls share a few.
#[derive(Default)]
pub struct Admitted {
    compilation: u64,
    by_signature: Vec<bool>,
    /// The latest with named attributes, which signatures that differ otherwise nearly always share.
    latest_named: Option<Signature>,
}

impl Gate {
    pub fn new<'a>(accepted: impl IntoIterator<Item = (Subject, &'a str)>) -> Self {
        Self(Names::new(accepted.into_iter().map(|(subject, names)| (subject, (), names))))
    }

    /// Checks what a module says of itself.
    pub fn check_module(&self, module: &Module) -> Result<(), Diagnostic> {
        for flag in &module.flags {
            self.check(Subject::ModuleFlag, &flag.key, Some(&flag.value)).map_err(Diagnostic::new)?;
        }
        for metadata in &module.metadata {
            self.check(Subject::Metadata, &metadata.name, None).map_err(Diagnostic::new)?;
        }
        Ok(())
    }

    /// Checks a function as the input has it: its own signature, and those of its calls.
    pub fn check_function(&self, module: &Module, body: &Body, admitted: &mut Admitted) -> Result<(), Diagnostic> {
        if std::mem::replace(&mut admitted.compilation, module.compilation) != module.compilation {
            admitted.by_signature.clear();
            admitted.latest_named = None;
        }
        let (function, Admitted { by_signature: admitted, latest_named, .. }) = (&module[body.symbol()], admitted);
        let mut admit = |signature: Signature, origin: u32| {
            let index = signature.to_raw() as usize;
            if admitted.get(index) != Some(&true) {
                self.check_signature(signature, latest_named).map_err(|refusal| Diagnostic {
                    offset: (origin != 0).then_some(origin as usize),
                    ..Diagnostic::new(format!("{refusal}; in @{}", function.name))
                })?;
                admitted.resize(admitted.len().max(index + 1), false);
                admitted[index] = true;
            }
            Ok(())
        };
        admit(body.signature(), function.origin)?;
        for (node, source) in body.nodes().iter().zip(body.sources()) {
            if node.inst.opcode.is_call() {
                admit(node.inst.signature(), source.origin)?;
            }
        }
        Ok(())
    }

    fn check_signature(&self, signature: Signature, latest_named: &mut Option<Signature>) -> Result<(), String> {
        if signature.convention() != Convention::C {
            self.check(Subject::Convention, &signature.convention().to_string(), None)?;
        }
        for (flag, name) in FLAGS_FOR_BACK_END {
            if signature.attributes().contains(flag) {
                self.check(Subject::FunctionAttribute, name, None)?;
            }
        }
        if !signature.has_attribute_like("") || latest_named.is_some_and(|it| it.has_named_attributes_of(signature)) {
            return Ok(());
        }
        for (key, value) in signature.named_attributes() {
            match (key, value) {
                ("target-features", Some(features)) => {
                    for feature in features.split(',').filter(|feature| !feature.is_empty()) {
                        self.check_feature(feature)?;
                    }
                }
                // A keyword keeps its arguments, as in `uwtable(sync)`.
                (_, None) => self.check(Subject::FunctionAttribute, key.split('(').next().unwrap_or(key), None)?,
                _ => self.check(Subject::FunctionAttribute, key, value)?,
            }
        }
        *latest_named = Some(signature);
        Ok(())
    }

    /// A feature that is listed without a sign may be given or taken away.
    fn check_feature(&self, feature: &str) -> Result<(), String> {
        let is_either_way =
            feature.strip_prefix(['+', '-']).is_some_and(|name| self.allows(Subject::TargetFeature, name, None));
        if is_either_way { Ok(()) } else { self.check(Subject::TargetFeature, feature, None) }
    }

    fn check(&self, subject: Subject, name: &str, value: Option<&str>) -> Result<(), String> {
        if self.allows(subject, name, value) { Ok(()) } else { Err(refusal(subject, name, value)) }
    }

    fn allows(&self, subject: Subject, name: &str, value: Option<&str>) -> bool {
        self.0.get(subject, name, value).is_some()
            || matches!(of(subject, name, value), Some(Support::Honoured | Support::Hint))
    }
}
