//! The header and the variables of a PTX module.

use std::fmt::Write;

use heddle_plugin::kernel::ptx_identifier;
use heddle_plugin::{Error, Module, Result, SymbolKind};

/// Any GPU since Maxwell can compile this.
const HEADER: &str = ".version 6.0\n.target sm_50\n.address_size 64\n";
/// What a CUDA launch has no room for: the three global offsets, and then the number of dimensions.
pub const RANGE: &str = "heddle_range";
/// The launch's dynamic shared memory. A `local` pointer argument is an offset in it.
pub const LOCAL_ARGUMENTS: &str = "heddle_local";

/// Where the pointers of an address space point.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    /// Anywhere: private memory, and tables that the optimiser has made, are reached so.
    Generic,
    Global,
    /// Global memory that no kernel writes.
    Constant,
    Shared,
}

impl Space {
    pub fn of(address_space: u16) -> Self {
        match address_space {
            1 => Self::Global,
            2 => Self::Constant,
            3 => Self::Shared,
            _ => Self::Generic,
        }
    }

    pub fn suffix(self) -> &'static str {
        match self {
            Self::Generic => "",
            Self::Global | Self::Constant => ".global",
            Self::Shared => ".shared",
        }
    }
}

pub fn write_prologue(module: &mut Module<'_>) -> Result {
    let mut text = format!("{HEADER}\n.visible .const .align 8 .u64 {RANGE}[4] = {{0, 0, 0, 1}};\n");
    _ = writeln!(text, ".extern .shared .align 128 .b8 {LOCAL_ARGUMENTS}[];");
    for &symbol in module.symbols() {
        let (info, name) = (module.symbol_info(symbol), module.symbol_name(symbol));
        if info.kind == SymbolKind::Function {
            continue;
        }
        if !info.is_defined() || !module.pointers(symbol).is_some_and(<[_]>::is_empty) {
            return Err(Error::new(format!(
                "the PTX back end takes only variables that are defined and hold no address, not `{name}`"
            )));
        }
        let is_shared = Space::of(info.address_space) == Space::Shared;
        let space = if is_shared { ".shared" } else { ".global" };
        _ = write!(text, "{space} .align {} .b8 {}[{}]", info.align.max(1), ptx_identifier(name), info.size.max(1));
        let mut bytes = vec![0; if is_shared { 0 } else { info.size as usize }];
        module.read_variable(symbol, 0, &mut bytes);
        if let Some(last) = bytes.iter().rposition(|&byte| byte != 0) {
            _ = write!(text, " = {{{}}}", bytes[..=last].iter().map(u8::to_string).collect::<Vec<_>>().join(", "));
        }
        text.push_str(";\n");
    }
    module.emit_text(&text);
    Ok(())
}
