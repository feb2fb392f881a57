//! Lending a body to code that knows it only through the SDK.

#![allow(unsafe_code)]

use std::ptr::NonNull;

use bumpalo::Bump;
use heddle_plugin::Function;
use heddle_plugin::abi::{REMARKS_WORD, TARGET_WORD, View};

use super::{Environment, TABLE};
use crate::lasting::Spec;
use crate::{Body, Module};

/// The borrows that [`Body::lend`] holds while a pass runs.
#[derive(Clone, Copy)]
pub(super) struct Loan {
    pub(super) module: NonNull<Module>,
    pub(super) environment: NonNull<dyn Environment>,
}

/// Lets this copy of the SDK intern types and signatures.
pub fn connect() {
    // SAFETY: this is the host.
    unsafe { heddle_plugin::abi::connect(&TABLE) }
}

impl Module {
    /// An empty module. Types and signatures can be interned once one has been made.
    pub fn new() -> Self {
        connect();
        let mut module = Self::empty();
        module.lasting.extend(Spec::built_in());
        module
    }
}

impl Default for Module {
    fn default() -> Self {
        Self::new()
    }
}

impl Body {
    /// Makes the target the generic one, until a back end describes its own.
    pub fn forget_target(&mut self) {
        self.view.reserved[TARGET_WORD] = 0;
    }

    /// Asks the next pass for these kinds of remark, a bit each.
    #[inline]
    pub fn ask_for_remarks(&mut self, kinds: u8) {
        self.view.reserved[REMARKS_WORD] = kinds.into();
    }

    /// Calls `pass` with the function's handle. Fails if the pass asked the host for something impossible.
    pub fn lend<T>(
        &mut self,
        module: &Module,
        environment: &mut dyn Environment,
        pass: impl FnOnce(NonNull<View>) -> T,
    ) -> Result<T, String> {
        // SAFETY: this only erases the lifetime, and the loan ends before the borrow does.
        let environment = unsafe {
            std::mem::transmute::<NonNull<dyn Environment + '_>, NonNull<dyn Environment>>(environment.into())
        };
        let loan = Loan { module: module.into(), environment };
        self.first_new_value = self.view.nodes.len;
        self.loan = Some(NonNull::from(&loan).cast());
        let result = pass(NonNull::from(&mut *self).cast());
        (self.loan, self.view.fault) = (None, 0);
        self.fault.take().map_or(Ok(result), Err)
    }

    /// Like [`Self::lend`], for code in the host.
    pub fn edit<T>(
        &mut self,
        module: &Module,
        environment: &mut dyn Environment,
        scratch: &Bump,
        work: impl FnOnce(Function<'_>) -> T,
    ) -> Result<T, String> {
        // SAFETY: the body is lent for as long as `work` runs, and the function cannot outlive that.
        self.lend(module, environment, |view| work(unsafe { Function::from_view(view, scratch) }))
    }
}
