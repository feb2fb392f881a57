//! What a pass hears from, and says to, the user: options, diagnostics, remarks, counters, zones and output.

use std::fmt;
use std::str::FromStr;

use crate::abi::{REMARKS_WORD, ReportKind};
use crate::abi::{Slice, Str};
use crate::calls::host_call;
use crate::variables::VariableRecords;
use crate::{Block, Function, MachineCode, Module, Value};

/// Why a pass cannot go on. The host adds the place in the input, the function and the pass.
#[derive(Clone, Debug)]
pub struct Error {
    pub(crate) at: Value,
    pub(crate) message: String,
}

impl Error {
    /// An error about the function as a whole.
    pub fn new(message: impl Into<String>) -> Self {
        Self::at(Value::NONE, message)
    }

    /// An error about one instruction.
    pub fn at(instruction: Value, message: impl Into<String>) -> Self {
        Self { at: instruction, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(error.to_string())
    }
}

/// The result of a pass that can fail.
pub type Result<T = ()> = std::result::Result<T, Error>;

open_enum! {
    /// What a [remark](Module::remark) tells. Each is named after the option that shows it, as in `-Rpass-missed`.
    Remark(u32) {
        /// An optimisation was made.
        Passed = 0 "pass",
        /// One was not made, and why.
        Missed = 1 "pass-missed",
        /// What the pass found on the way.
        Analysis = 2 "pass-analysis",
    }
}

/// The user.
impl<'s> Module<'s> {
    /// The value of one of the running pass's options.
    ///
    /// # Panics
    /// If the pass declares no such option, or declares it with a type that does not parse as `T`.
    pub fn option<T: FromStr>(&self, name: &str) -> T {
        self.option_text(name)
            .parse()
            .unwrap_or_else(|_| panic!("option `{name}` is not a {}", std::any::type_name::<T>()))
    }

    /// The value of one of the running pass's options, as the user wrote it.
    pub fn option_text(&self, name: &str) -> &'s str {
        self.setting(name)
    }

    /// Reports an error in the user's program. Unlike an [`Error`], it lets the compilation go on to find more, and
    /// `heddle cc` does not hand the file to clang.
    pub fn reject(&self, at: Option<Value>, message: &str) {
        self.report(ReportKind::Rejection, at.unwrap_or(Value::NONE).to_raw(), message);
    }

    /// Warns the user, about an instruction or about the function. Diagnostics appear in module order.
    pub fn warn(&self, at: Option<Value>, message: &str) {
        self.report(ReportKind::Warning, at.unwrap_or(Value::NONE).to_raw(), message);
    }

    /// Tells the user something, about an instruction or about the function.
    pub fn note(&self, at: Option<Value>, message: &str) {
        self.report(ReportKind::Note, at.unwrap_or(Value::NONE).to_raw(), message);
    }

    /// Whether the user has asked the running pass for remarks of this kind. What a pass does must not depend on it.
    #[inline]
    pub fn wants_remarks(&self, kind: Remark) -> bool {
        self.view().reserved[REMARKS_WORD].unbounded_shr(kind.0) & 1 != 0
    }

    /// Explains a decision about an instruction or, for [`Value::NONE`], about the function.
    ///
    /// The message is formatted only if [someone listens](Self::wants_remarks), so pass `format_args!`.
    #[inline]
    pub fn remark(&self, kind: Remark, at: Value, message: impl fmt::Display) {
        if self.wants_remarks(kind) {
            self.send_remark(kind, at, &message);
        }
    }

    #[cold]
    fn send_remark(&self, kind: Remark, at: Value, message: &dyn fmt::Display) {
        let kind = match kind {
            Remark::Passed => ReportKind::PassedRemark,
            Remark::Missed => ReportKind::MissedRemark,
            _ => ReportKind::AnalysisRemark,
        };
        self.report(kind, at.to_raw(), &message.to_string());
    }

    /// Adds to one of the running pass's counters, which `--stats` shows.
    #[inline]
    pub fn count(&self, counter: &str, amount: usize) {
        if amount != 0 {
            self.report(ReportKind::Count, amount as u32, counter);
        }
    }

    /// In a [text target](crate::Pass::text_target), appends to the output.
    pub fn emit_text(&self, text: &str) {
        self.report(ReportKind::Output, 0, text);
    }

    /// Runs `work` in a profiler zone of its own.
    pub fn zone<T>(&mut self, name: &str, work: impl FnOnce(&mut Self) -> T) -> T {
        self.report(ReportKind::ZoneBegin, 0, name);
        let result = work(self);
        self.report(ReportKind::ZoneEnd, 0, "");
        result
    }
}

/// Output.
impl Function<'_> {
    /// Runs `work` in a profiler zone of its own.
    pub fn zone<T>(&mut self, name: &str, work: impl FnOnce(&mut Self) -> T) -> T {
        self.report(ReportKind::ZoneBegin, 0, name);
        let result = work(self);
        self.report(ReportKind::ZoneEnd, 0, "");
        result
    }

    /// In an analysis's [printer](crate::Pass::printer), shows text beside a value.
    pub fn annotate_value(&mut self, value: Value, text: &str) {
        self.report(ReportKind::ValueAnnotation, value.to_raw(), text);
    }

    /// In an analysis's [printer](crate::Pass::printer), shows text beside a block.
    pub fn annotate_block(&mut self, block: Block, text: &str) {
        self.report(ReportKind::BlockAnnotation, block.to_raw(), text);
    }

    /// In a [target](crate::Pass::target), hands over the compiled function.
    pub fn emit_code(&mut self, code: &MachineCode) {
        host_call!(self.emit_code(&code.to_abi()));
        if !code.prefix.is_empty() {
            host_call!(host2: self.emit_prefix(Slice::new(&code.prefix)));
        }
        if let Some(site) = &code.patch_site {
            host_call!(host2: self.emit_patch_site(Str::new(&site.table), site.offset));
        }
        let VariableRecords { ranges, calls, expressions } = &code.variable_records;
        if !ranges.is_empty() || !calls.is_empty() {
            host_call!(host2: self.emit_variables(Slice::new(ranges), Slice::new(calls), Slice::new(expressions)));
        }
        if !code.assembly.is_empty() {
            self.report(ReportKind::Assembly, 0, &code.assembly);
        }
    }
}
