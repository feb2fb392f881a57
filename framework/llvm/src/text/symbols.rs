//! Global variables, aliases and the headers of functions.

use heddle_ir::{Definition, SymbolData};
use heddle_plugin::{
    Linkage, Subject, Symbol, SymbolFlags, SymbolInfo, SymbolKind, ThreadLocalModel, Type, Visibility,
};

use super::attributes::Draft;
use super::cursor::{Cursor, Name};
use super::data::DataReader;
use super::outline::Item;
use super::parser::{Labels, Parser};
use crate::error::{Result, lossy, refuse};
use crate::lower::attributes::require_hint;
use crate::lower::special::{Special, SpecialArray};
use crate::lower::symbols::{define_function, unsupported_intrinsic};
use crate::spelling::{FUNCTION_TYPE_CHECK, SANITIZER_FLAGS, is_constrained};

impl<'t> Parser<'_, 't> {
    /// A whole `@name = ...` item.
    pub fn variable(&mut self, symbol: &mut SymbolData, labels: &mut Labels<'t>) -> Result {
        let (at, name) = (self.input.at, self.input.name(b'@')?);
        self.input.expect(b'=')?;
        let is_declared = self.input.is_at("external") || self.input.is_at("extern_weak");
        let info = &mut symbol.info;
        self.input.linkage(info);
        if self.input.eat_word("thread_local") {
            info.thread_local = self.input.thread_local_model()?;
        }
        self.input.address_significance(info);
        info.address_space = self.input.address_space()?;
        if self.input.eat_word("externally_initialized") {
            info.flags |= SymbolFlags::EXTERNALLY_INITIALIZED;
        }

        if self.input.eat_word("constant") {
            info.flags |= SymbolFlags::CONSTANT;
        } else if !self.input.eat_word("global") {
            return self.alias(symbol, labels);
        }
        let ty = self.ty()?;
        (info.size, info.align) = (self.tables.layout.object_size(ty, at)?, self.tables.layout.align(ty) as u32);
        if !is_declared {
            info.flags |= SymbolFlags::DEFINED;
            symbol.definition = Definition::Data(DataReader::new(self, labels).contents(ty)?);
        }
        while self.input.eat(b',') {
            if !self.placement(symbol, &name)? {
                let (at, word) = (self.input.at, self.input.word());
                if !word.starts_with(b"sanitize") && !word.starts_with(b"no_sanitize") {
                    self.input.at = at;
                    return Err(self.input.expected("`align`, `section`, `comdat` or metadata"));
                }
                match SANITIZER_FLAGS.iter().find(|(name, ..)| name.as_bytes() == word) {
                    Some(&(_, flag, _)) => symbol.info.flags |= flag,
                    None => require_hint(Subject::VariableAttribute, &lossy(word), None, at)?,
                }
            }
        }
        self.variable_attributes()
    }

    /// A whole `@llvm.* = appending ...` item.
    pub fn special(&mut self, special: Special, labels: &mut Labels<'t>) -> Result<SpecialArray> {
        let (at, _) = (self.input.at, self.input.name(b'@')?);
        self.input.expect(b'=')?;
        self.input.expect_word("appending")?;
        self.input.address_space()?;
        if !self.input.eat_word("constant") {
            self.input.expect_word("global")?;
        }
        let ty = self.ty()?;
        special.check_type(ty, &self.tables.layout, at)?;
        let data = DataReader::new(self, labels).contents(ty)?;
        while self.input.eat(b',') {
            self.input.word();
            self.input.skip_token()?;
        }
        Ok(SpecialArray { special, data, at })
    }

    fn alias(&mut self, symbol: &mut SymbolData, labels: &mut Labels<'t>) -> Result {
        let kind = self.input.keyword(SymbolKind::from_name);
        let Some(kind @ (SymbolKind::Alias | SymbolKind::IndirectFunction)) = kind else {
            return Err(self.input.expected("`global`, `constant`, `alias` or `ifunc`"));
        };
        let at = self.input.at;
        let ty = if self.input.is_at("void") { self.result_type()? } else { self.ty()? };
        if self.input.peek() == b'(' {
            self.input.skip_brackets()?;
        } else {
            symbol.info.size = self.tables.layout.object_size(ty, at)?;
        }
        self.input.expect(b',')?;
        let (target, offset, address_space) = DataReader::new(self, labels).aliasee()?;
        symbol.definition = Definition::Alias { target, offset };
        (symbol.info.kind, symbol.info.address_space, symbol.info.align) = (kind, address_space, 1);
        symbol.info.flags |= SymbolFlags::DEFINED;
        while self.input.eat(b',') {
            self.skip_attachment()?;
        }
        Ok(())
    }

    /// A `declare`, or a `define` up to its body. Returns where the parameters start, and the personality.
    pub fn function_header(&mut self, symbol: &mut SymbolData, item: &Item) -> Result<(usize, Option<Symbol>)> {
        self.check_intrinsic(&symbol.name, item)?;
        self.input.word();
        while self.input.peek() == b'!' {
            self.skip_attachment()?;
        }
        let mut draft = Draft::default();
        draft.takes_words = is_constrained(&symbol.name);
        self.input.linkage(&mut symbol.info);
        self.result(&mut draft)?;
        let name = self.input.name(b'@')?;
        let params = self.input.at;
        self.params(&mut draft, |_, _| Ok(()))?;
        self.input.address_significance(&mut symbol.info);
        self.input.code_address_space()?;

        let mut personality = None;
        while self.input.at < item.text.end {
            if self.input.eat_word("personality") {
                self.ty()?;
                personality = if self.input.eat_word("null") { None } else { Some(self.symbol()?) };
            } else if self.input.peek() == b'!' && self.input.eat_word("!func_sanitize") {
                let words = self.node().and_then(|node| self.metadata().type_check(node))?;
                draft.in_place.named.push((FUNCTION_TYPE_CHECK.into(), Some(words.into())));
            } else if self.input.is_at("gc") {
                refuse!(self.input.at, "garbage collection strategies are not supported");
            } else if !self.placement(symbol, &name)? && !self.function_attribute(&mut draft)? {
                return Err(self.input.expected("an attribute of the function"));
            }
        }
        let info = &mut symbol.info;
        (info.kind, info.signature) = (SymbolKind::Function, self.intern(&mut draft));
        info.align = info.align.max(self.function_alignment(&draft));
        define_function(symbol, item.body.is_some(), item.name)?;
        Ok((params, personality))
    }

    /// An intrinsic that stays a call must have only operands that are values.
    fn check_intrinsic(&self, name: &str, item: &Item) -> Result {
        let mut words = self.input.text[item.text.clone()].split(|byte| b" \t(),".contains(byte));
        if name.starts_with("llvm.")
            && !is_constrained(name)
            && words.any(|word| matches!(word, b"metadata" | b"token"))
        {
            return Err(unsupported_intrinsic(name, item.name));
        }
        Ok(())
    }

    /// Consumes the type of a [constrained](is_constrained) intrinsic's word, which is never the first argument.
    #[inline]
    pub fn eat_word_type(&mut self, draft: &Draft<'t>) -> bool {
        draft.takes_words && !draft.params.is_empty() && self.input.eat_word("metadata")
    }

    /// A bracketed list of parameters. `each` is given each one's name, and where that stands.
    pub fn params(&mut self, draft: &mut Draft<'t>, mut each: impl FnMut(Option<Name<'t>>, usize) -> Result) -> Result {
        self.input.expect(b'(')?;
        while !self.input.ends_list(b')', draft.params.is_empty())? {
            if self.input.eat_word("...") {
                draft.variadic_after = Some(draft.params.len());
                return self.input.expect(b')');
            }
            draft.params.push(if self.eat_word_type(draft) { Type::I8.into() } else { self.param()? });
            let at = self.input.at;
            each((self.input.peek() == b'%').then(|| self.input.name(b'%')).transpose()?, at)?;
        }
        Ok(())
    }

    /// Consumes a clause that functions and variables share, if one is next.
    fn placement(&mut self, symbol: &mut SymbolData, name: &Name<'t>) -> Result<bool> {
        let at = self.input.at;
        if self.input.eat_word("align") {
            symbol.info.align = self.input.alignment()? as u32;
        } else if self.input.eat_word("prefalign") {
            symbol.info.align = symbol.info.align.max(self.input.alignment()? as u32);
        } else if self.input.peek() == b'!' {
            self.skip_attachment()?;
        } else if self.input.eat_word("section") {
            symbol.section = self.input.utf8_string()?.into_owned();
        } else if self.input.eat_word("comdat") {
            let mut name = name.clone();
            if self.input.eat(b'(') {
                name = self.input.name(b'$')?;
                self.input.expect(b')')?;
            }
            let Some(&comdat) = self.tables.comdats.get(&name) else { refuse!(at, "`${name}` is not defined") };
            symbol.comdat = Some(comdat);
        } else if self.input.is_at("code_model") || self.input.is_at("partition") {
            let word = lossy(self.input.word());
            require_hint(Subject::VariableAttribute, &word, Some(&lossy(&self.input.string()?)), at)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}

impl Cursor<'_> {
    /// The linkage, preemption and visibility, each of which is optional.
    fn linkage(&mut self, info: &mut SymbolInfo) {
        info.linkage = self.keyword(Linkage::from_name).unwrap_or(Linkage::External);
        if !self.eat_word("dso_preemptable") && self.eat_word("dso_local") {
            info.flags |= SymbolFlags::DSO_LOCAL;
        }
        info.visibility = self.keyword(Visibility::from_name).unwrap_or(Visibility::Default);
        // These mean nothing in ELF.
        let _ = self.eat_word("dllimport") || self.eat_word("dllexport");
    }

    /// Other modules may still compare a `local_unnamed_addr`, so that promises nothing of use.
    fn address_significance(&mut self, info: &mut SymbolInfo) {
        if !self.eat_word("local_unnamed_addr") && self.eat_word("unnamed_addr") {
            info.flags |= SymbolFlags::UNNAMED_ADDRESS;
        }
    }

    fn thread_local_model(&mut self) -> Result<ThreadLocalModel> {
        if !self.eat(b'(') {
            return Ok(ThreadLocalModel::GeneralDynamic);
        }
        let model = self.keyword(ThreadLocalModel::from_name).ok_or_else(|| self.expected("a thread-local model"))?;
        self.expect(b')')?;
        Ok(model)
    }
}
