//! Building a module in memory, for the author of a language.
//!
//! A function is built with mutable [`Variable`]s, and SSA form is constructed for them when it is finished.
//!
//! ```
//! use heddle::build::{IntPredicate, ModuleBuilder, Opcode, Signature, Type};
//!
//! let mut module = ModuleBuilder::new("example");
//! let factorial = module.declare("factorial", Signature::new(Type::I64, &[Type::I64]))?;
//! module.define(factorial, |function| {
//!     let [count, product] = [Type::I64; 2].map(|ty| function.variable(ty));
//!     let [step, done] = [(); 2].map(|()| function.add_block());
//!     let (argument, one) = (function.arguments()[0], function.int(Type::I64, 1));
//!     function.set(count, argument);
//!     function.set(product, one);
//!     function.jump(step);
//!
//!     function.switch_to(step);
//!     let (left, so_far) = (function.get(count), function.get(product));
//!     let grown = function.emit().binary(Opcode::Mul, so_far, left);
//!     let fewer = function.emit().binary(Opcode::Sub, left, one);
//!     function.set(product, grown);
//!     function.set(count, fewer);
//!     let goes_on = function.emit().icmp(IntPredicate::Sgt, fewer, one);
//!     function.branch(goes_on, step, done);
//!
//!     function.switch_to(done);
//!     let result = function.get(product);
//!     function.ret(Some(result));
//! })?;
//!
//! let jit = heddle::Compiler::default().jit(module.finish(), &heddle::Imports::new())?;
//! // SAFETY: that is the function's type, and `jit` outlives the call.
//! let factorial = unsafe { jit.function::<extern "C" fn(i64) -> i64>("factorial") }.unwrap();
//! assert_eq!(factorial(10), 3_628_800);
//! # Ok::<(), heddle::Error>(())
//! ```

mod function;
mod source;

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bumpalo::Bump;
pub use function::{FunctionBuilder, Variable};
use heddle_ir::archive::Packer;
use heddle_ir::host::Environment;
use heddle_ir::{Archive, Body, Definition, Initializer, SymbolData, Verifier, shapes};
#[doc(no_inline)]
pub use heddle_plugin::{Access, Block, FloatPredicate, IntPredicate, Opcode, Signature, Symbol, Type, Value};
use heddle_plugin::{Linkage, SymbolFlags, SymbolInfo};

use crate::input::Contents;
use crate::{Error, Module, Result};

/// What building a function needs. It costs more to make than a small function does to compile.
struct Context {
    body: Body,
    scratch: Bump,
    verifier: Verifier,
    packer: Packer,
}

thread_local! {
    static IDLE: Cell<Option<Box<Context>>> = const { Cell::new(None) };
}

/// Builds a [`Module`], a function at a time.
///
/// Types that are interned, such as a [`Signature`], can be made once a builder or a compiler has been.
pub struct ModuleBuilder {
    name: String,
    module: heddle_ir::Module,
    archives: Vec<Option<Archive>>,
}

impl ModuleBuilder {
    /// An empty module, which errors call `name`.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), module: heddle_ir::Module::new(), archives: Vec::new() }
    }

    /// Names the file that [lines](FunctionBuilder::set_line) count in, for the functions that are defined from now on.
    /// Until then it is the module's name.
    pub fn set_source_file(&mut self, path: &str) {
        path.clone_into(&mut self.module.source_file);
    }

    /// The function of that name. Unless it is [defined](Self::define), it is imported.
    pub fn declare(&mut self, name: &str, signature: Signature) -> Result<Symbol> {
        match self.module.find(name.as_bytes()) {
            _ if name.is_empty() => Err(self.error("a function needs a name")),
            _ if !shapes::is_signature(signature) => Err(self.error(&format!("`{name}` has no valid signature"))),
            None => Ok(self.module.add(SymbolData::new(name, SymbolInfo::function(signature)))),
            Some(known) if probed(self.module[known].info.signature) == probed(signature) => Ok(known),
            Some(_) => Err(self.error(&format!("`{name}` is already declared as something else"))),
        }
    }

    /// Gives a function its body, and exports it. If the body is malformed, the function stays a declaration.
    ///
    /// A large frame touches each of its pages in turn, so that a stack overflow always ends at the guard page.
    ///
    /// Its machine code uses all that this processor has, unless the signature has a `"target-cpu"` or `"target-features"`.
    pub fn define(&mut self, symbol: Symbol, build: impl FnOnce(&mut FunctionBuilder<'_>)) -> Result {
        self.try_define(symbol, |function| {
            build(function);
            Ok(())
        })
    }

    /// Like [`Self::define`], for a `build` that can give up with an error of its own.
    pub fn try_define<E: From<Error>>(
        &mut self,
        symbol: Symbol,
        build: impl FnOnce(&mut FunctionBuilder<'_>) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let declared = self.module.get(symbol).filter(|data| data.info == SymbolInfo::function(data.info.signature));
        let Some(SymbolData { name, info, .. }) = declared else {
            return Err(self.error("only a function that is declared, and not yet defined, can be defined").into());
        };
        let mut context = IDLE.take().unwrap_or_else(|| {
            let (scratch, verifier, packer) = Default::default();
            Box::new(Context { body: Body::new(&[]), scratch, verifier, packer })
        });
        let Context { body, scratch, verifier, packer } = &mut *context;
        scratch.reset();
        body.set_keeps_names(true);
        let signature = probed(info.signature);
        body.begin(symbol, signature);
        let mut initializers = Initializers::default();
        let built = body.edit(&self.module, &mut initializers, scratch, |function| {
            let mut builder = FunctionBuilder::new(function);
            catch_unwind(AssertUnwindSafe(|| build(&mut builder).map(|()| builder.finish())))
        });
        let malformed = |fault: String| E::from(self.error(&format!("in `{name}`: {fault}")));
        let verified = built.map_err(malformed).and_then(|built| {
            let source = built.unwrap_or_else(|panic| resume_unwind(panic))?;
            Verifier::verify_ids(body, &self.module)
                .and_then(|()| verifier.verify(body, &self.module))
                .map_or_else(|fault| Err(malformed(fault.message)), |()| Ok(source))
        });

        self.module.adopt_shared();
        let defined = verified.map(|source| {
            let (name, module) = (self.module[symbol].name.clone(), &mut self.module);
            let file = if module.source_file.is_empty() { &self.name } else { &module.source_file };
            source.describe(&name, file, body, &mut module.debug);
            let data = &mut self.module[symbol];
            data.info.signature = signature;
            data.info.flags |= SymbolFlags::DEFINED | SymbolFlags::DSO_LOCAL;
            (data.definition, data.references) = (Definition::Body, body.mentions());
            self.archives.resize(self.module.symbol_count(), None);
            self.archives[symbol.index()] = Some(packer.pack(body));
            for (initializer, is_destructor) in initializers.0 {
                self.module.add_initializer(initializer, is_destructor);
            }
        });
        IDLE.set(Some(context));
        defined
    }

    /// Stops exporting a function that is defined, so that it is dropped if it is inlined everywhere.
    pub fn hide(&mut self, function: Symbol) -> Result {
        if !self.module.get(function).is_some_and(SymbolData::has_body) {
            return Err(self.error("only a function that is defined can be hidden"));
        }
        self.module[function].info.linkage = Linkage::Internal;
        Ok(())
    }

    /// The module, ready to compile.
    pub fn finish(mut self) -> Module {
        self.archives.resize(self.module.symbol_count(), None);
        Module { name: self.name, contents: Contents::Built(Box::new(self.module), self.archives) }
    }

    fn error(&self, message: &str) -> Error {
        Error::rendered(crate::ErrorKind::Input, format!("{}: error: {message}", self.name))
    }
}

/// With the attribute that asks for stack probes.
fn probed(signature: Signature) -> Signature {
    const KEY: &str = "probe-stack";
    if signature.attribute(KEY).is_some() {
        return signature;
    }
    let mut parts = signature.parts();
    parts.named.push((KEY, Some("inline-asm")));
    parts.intern()
}

/// The surroundings of a function that is being built, in which there is nothing else to ask for.
#[derive(Default)]
struct Initializers(Vec<(Initializer, bool)>);

impl Environment for Initializers {
    fn add_initializer(&mut self, initializer: Initializer, is_destructor: bool) {
        self.0.push((initializer, is_destructor));
    }
}
