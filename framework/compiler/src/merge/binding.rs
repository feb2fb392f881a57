//! Decides which symbols the merged module has, under what names, and what each symbol of a part then means.

use std::borrow::Cow;

use heddle_ir::{Definition, Diagnostic, SymbolData};
use heddle_plugin::{Linkage, Symbol, SymbolFlags, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::part::is_export;
use super::{Link, Member, Output, Part, Verdict, fault};

/// What a symbol of the merged module takes from its source. Of a global's members, the first of the best is that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// The definition that has prevailed.
    Prevailing,
    /// A common variable, which the linker will join with that of ordinary code.
    Common,
    /// A copy of a definition that is elsewhere, to inline or to fold.
    Copy,
    /// A declaration.
    Declared,
    /// Only the kind of a definition that has lost.
    Displaced,
    /// A local symbol, or a definition that has lost and that an alias still stands for.
    Local,
}

/// A symbol of the merged module.
pub struct Slot {
    pub name: String,
    pub role: Role,
    pub source: Member,
    /// For a global, each symbol that means it.
    pub members: SmallVec<[Member; 2]>,
}

/// What becomes of a symbol of a part.
#[derive(Clone, Copy)]
struct Fate {
    /// The merged symbol that it is the source of, or `NONE`.
    own: Symbol,
    /// The one that code and data mean by it.
    meaning: Symbol,
    is_displaced: bool,
}

pub struct Binding {
    /// In the order of their sources, so that variables stand in their sections as they would have.
    pub slots: Vec<Slot>,
    /// By part and symbol.
    fates: Vec<Vec<Fate>>,
}

/// The symbols that have one name for the linker.
struct Global<'l> {
    name: Cow<'l, str>,
    role: Role,
    source: Member,
    members: SmallVec<[Member; 2]>,
}

impl Link {
    pub(super) fn data(&self, member: Member) -> &SymbolData {
        &self.parts[member.part].saved.module[member.symbol]
    }

    fn members(&self) -> impl Iterator<Item = (Member, &SymbolData)> {
        let parts = self.parts.iter().enumerate();
        parts
            .flat_map(|(part, it)| it.saved.module.symbols().map(move |(symbol, data)| (Member { part, symbol }, data)))
    }

    /// What `--wrap` makes a file mean by a name that it does not define.
    fn redirection<'l>(&self, name: &'l str) -> Option<Cow<'l, str>> {
        if self.wrapped.is_empty() {
            return None;
        }
        let real = name.strip_prefix("__real_").filter(|real| self.wrapped.contains(*real));
        if self.wrapped.contains(name) { Some(format!("__wrap_{name}").into()) } else { real.map(Cow::from) }
    }

    fn role(&self, member: Member) -> Role {
        let SymbolData { info, definition, .. } = self.data(member);
        let is_copy = matches!(info.linkage, Linkage::AvailableExternally | Linkage::LinkOnceOdr | Linkage::WeakOdr);
        match definition {
            Definition::Declared => Role::Declared,
            _ if is_export(self.data(member)) && !self.parts[member.part].loses(member.symbol) => Role::Prevailing,
            _ if info.linkage == Linkage::Common => Role::Common,
            Definition::Body | Definition::Data(_) if is_copy && !info.is_interposable() => Role::Copy,
            _ => Role::Displaced,
        }
    }

    /// With each one's index, by the name that it has for the linker.
    fn globals(&self) -> (Vec<Global<'_>>, FxHashMap<Cow<'_, str>, usize>) {
        let (mut globals, mut by_name) = (Vec::<Global<'_>>::new(), FxHashMap::default());
        for (member, data) in self.members().filter(|(_, data)| !data.info.linkage.is_local()) {
            let (key, name, role) = match self.redirection(data.linker_name()).filter(|_| !is_export(data)) {
                Some(other) => (other.clone(), other, Role::Declared),
                None => (data.linker_name().into(), Cow::from(&data.name), self.role(member)),
            };
            let index = *by_name.entry(key).or_insert(globals.len());
            match globals.get_mut(index) {
                None => globals.push(Global { name, role, source: member, members: SmallVec::new() }),
                Some(global) if role < global.role => (global.name, global.role, global.source) = (name, role, member),
                Some(_) => {}
            }
            globals[index].members.push(member);
        }
        // The linker wraps what the merged module leaves undefined.
        for name in &self.wrapped {
            if let Some(global) = by_name.get(&**name).map(|&index| &mut globals[index])
                && global.role > Role::Common
            {
                global.name = format!("__real_{name}").into();
            }
        }
        (globals, by_name)
    }

    fn kind(&self, member: Member) -> &'static str {
        match &self.parts[member.part].aliasee(member.symbol).info {
            info if info.is_thread_local() => "a thread-local variable",
            info if info.kind == SymbolKind::Variable => "a variable",
            _ => "a function",
        }
    }

    /// Files may take what ordinary code defines for whatever they like, as they do with the linker's `_end`.
    fn check(&self, global: &Global<'_>) -> Result<(), Diagnostic> {
        let is_thread_local = |member: Member| self.parts[member.part].aliasee(member.symbol).info.is_thread_local();
        let (source, kind) = (global.source, self.kind(global.source));
        let disagrees = |&&other: &&Member| match global.role {
            Role::Prevailing => self.kind(other) != kind,
            _ => is_thread_local(other) != is_thread_local(source),
        };
        global.members.iter().find(disagrees).map_or(Ok(()), |&other| {
            let (name, [first, second]) = (&global.name, [source, other].map(|it| &self.parts[it.part].name));
            Err(fault(format!("`{name}` is {kind} in {first}, but {} in {second}", self.kind(other))))
        })
    }

    /// Whether code that names a definition is sure to reach just that one.
    fn is_final(&self, member: Member) -> bool {
        let info = &self.data(member).info;
        match self.parts[member.part].verdicts[member.symbol.index()] {
            _ if info.linkage.is_local() => true,
            Verdict::Loses => false,
            Verdict::Internal => true,
            _ => match self.output {
                Output::Executable => true,
                Output::Library => info.is_dso_local(),
                Output::Object => false,
            },
        }
    }
}

/// By symbol, whether it is a definition that has lost, or a local member of the comdat of one.
fn displaced(part: &Part) -> Vec<bool> {
    let module = &part.saved.module;
    let mut has_lost = vec![false; module.comdats.len()];
    for (_, data) in part.exports().filter(|&(symbol, data)| part.loses(symbol) && part.group_name(data).is_some()) {
        data.comdat.into_iter().for_each(|comdat| has_lost[comdat as usize] = true);
    }
    let goes_too =
        |data: &SymbolData| data.info.linkage.is_local() && data.comdat.is_some_and(|it| has_lost[it as usize]);
    module.symbols().map(|(symbol, data)| part.loses(symbol) || goes_too(data)).collect()
}

/// The definitions that have lost, but that an alias of their own file still stands for.
fn still_aliased(part: &Part) -> FxHashSet<Symbol> {
    let (module, mut found) = (&part.saved.module, FxHashSet::default());
    for (_, mut data) in module.symbols().filter(|&(symbol, _)| !part.loses(symbol)) {
        while let Definition::Alias { target, .. } = data.definition
            && part.loses(target)
            && found.insert(target)
        {
            data = &module[target];
        }
    }
    found
}

impl Binding {
    pub fn new(link: &Link) -> Result<Self, Diagnostic> {
        let (mut globals, by_name) = link.globals();
        globals.iter().try_for_each(|global| link.check(global))?;
        let fate = |is_displaced| Fate { own: Symbol::NONE, meaning: Symbol::NONE, is_displaced };
        let fates = link.parts.iter().map(|part| displaced(part).into_iter().map(fate).collect()).collect();
        let mut binding = Self { slots: Vec::new(), fates };

        let aliased: Vec<_> = link.parts.iter().map(still_aliased).collect();
        let is_aliased = |member: Member| aliased[member.part].contains(&member.symbol);
        for global in globals.iter_mut().filter(|global| is_aliased(global.source)) {
            global.role = Role::Displaced;
        }
        let taken = by_name.iter().map(|(name, &index)| (name.clone(), globals[index].source.part));
        let mut names = Names::new(link, taken.collect())?;
        globals.sort_unstable_by_key(|global| (global.source.part, global.source.symbol.index()));
        let mut globals = globals.into_iter().peekable();
        for (member, data) in link.members() {
            if let Some(Global { name, role, source, members }) = globals.next_if(|global| global.source == member) {
                let symbol = binding.add(Slot { name: name.into_owned(), role, source, members });
                for &member in &binding.slots[symbol.index()].members {
                    binding.fates[member.part][member.symbol.index()].meaning = symbol;
                }
            }
            if data.info.linkage.is_local() || is_aliased(member) {
                let name = names.for_local(link, member);
                let symbol = binding.add(Slot { name, role: Role::Local, source: member, members: SmallVec::new() });
                if data.info.linkage.is_local() {
                    binding.fates[member.part][member.symbol.index()].meaning = symbol;
                }
            }
        }
        binding.bypass_aliases(link);
        Ok(binding)
    }

    fn add(&mut self, slot: Slot) -> Symbol {
        let symbol = Symbol::new(self.slots.len());
        self.fates[slot.source.part][slot.source.symbol.index()].own = symbol;
        self.slots.push(slot);
        symbol
    }

    /// Has code name what an alias stands for, which can then be inlined. C++ constructors are called through aliases.
    fn bypass_aliases(&mut self, link: &Link) {
        let aliasee = |&Slot { role, source, .. }: &Slot| {
            let data = link.data(source);
            let Definition::Alias { target, offset: 0 } = data.definition else { return None };
            let target = Member { symbol: target, ..source };
            let is_plain =
                role == Role::Prevailing && data.info.kind == SymbolKind::Alias && link.data(target).has_body();
            // Identical functions may share an address that does not matter.
            let [ours, theirs] =
                [source, target].map(|it| link.data(it).info.flags.contains(SymbolFlags::UNNAMED_ADDRESS));
            self.own(target).filter(|_| is_plain && ours >= theirs && link.is_final(source) && link.is_final(target))
        };
        let aliasees: Vec<Option<Symbol>> = self.slots.iter().map(aliasee).collect();
        for fate in self.fates.iter_mut().flatten() {
            fate.meaning = aliasees[fate.meaning.index()].unwrap_or(fate.meaning);
        }
    }

    fn fate(&self, member: Member) -> Fate {
        self.fates[member.part][member.symbol.index()]
    }

    /// What code and data mean by a symbol.
    pub fn meaning(&self, member: Member) -> Symbol {
        self.fate(member).meaning
    }

    /// The merged symbol that has it for its source.
    pub fn own(&self, member: Member) -> Option<Symbol> {
        self.fate(member).own.some()
    }

    pub fn is_displaced(&self, member: Member) -> bool {
        self.fate(member).is_displaced
    }

    /// By symbol of the merged module.
    pub fn sources(&self) -> impl Iterator<Item = Member> {
        self.slots.iter().map(|slot| slot.source)
    }
}

/// The names that are taken, each with a part that has it.
struct Names<'l>(FxHashMap<Cow<'l, str>, usize>);

impl<'l> Names<'l> {
    /// Those of globals, of the routines that a back end will call, and of the locals that cannot be renamed.
    fn new(link: &'l Link, mut taken: FxHashMap<Cow<'l, str>, usize>) -> Result<Self, Diagnostic> {
        for (index, part) in link.parts.iter().enumerate() {
            part.imports.iter().for_each(|(name, _)| _ = taken.entry(name.into()).or_insert(index));
        }
        for (member, data) in link.members().filter(|&(member, _)| Self::is_fixed(link, member)) {
            if let Some(other) = taken.insert(data.linker_name().into(), member.part) {
                let (name, [own, other]) = (&data.name, [member.part, other].map(|part| &link.parts[part].name));
                let message = format!("the assembly in {own} names its local `{name}`, and {other} has that name too");
                return Err(Diagnostic::new(message));
            }
        }
        Ok(Self(taken))
    }

    fn is_fixed(link: &Link, member: Member) -> bool {
        link.data(member).info.linkage.is_local() && link.parts[member.part].is_pinned(link.data(member))
    }

    /// A name that is taken gains the number of its part, which an edit of the source does not change.
    fn for_local(&mut self, link: &'l Link, member: Member) -> String {
        let data = link.data(member);
        if Self::is_fixed(link, member) {
            return data.name.clone();
        }
        let mut name = Cow::from(data.linker_name());
        while self.0.contains_key(&name) {
            name = format!("{name}.{}", member.part).into();
        }
        self.0.insert(name.clone(), member.part);
        name.into_owned()
    }
}
