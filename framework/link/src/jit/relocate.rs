//! Links an image in place: gives every name its address, fills the cells, and applies the relocations.

use std::sync::Arc;

use object::elf;

use super::Imports;
use super::plan::{Plan, Region, goes_through_slot};
use super::thread_locals::{self, Template};
use crate::Error;
use crate::layout::{Binding, Definition, Layout, Name, NameKind, Relocation, Target};

/// The C library leaves these to a static library, which passes on the caller's `__dso_handle`. Each entry is the
/// name, the function behind it, and `lea REGISTER, [rip + ..]` for the register that takes the handle.
const HANDLE_WRAPPERS: [(&str, &str, [u8; 3]); 3] = [
    ("atexit", "__cxa_atexit", [0x48, 0x8d, 0x15]),
    ("at_quick_exit", "__cxa_at_quick_exit", [0x48, 0x8d, 0x35]),
    ("pthread_atfork", "__register_atfork", [0x48, 0x8d, 0x0d]),
];
/// `jmp [rip + ..]`.
const JUMP_THROUGH: [u8; 2] = [0xff, 0x25];

pub struct Linker<'a> {
    layout: &'a Layout<'a>,
    plan: &'a Plan,
    /// The image's address, which is also its `__dso_handle`.
    base: usize,
    /// By name. For a thread-local, its [`Descriptor::variable`](thread_locals::Descriptor::variable).
    pub addresses: Vec<usize>,
    imported_thread_locals: Vec<Box<str>>,
}

impl<'a> Linker<'a> {
    /// Fills `image`. Returns the template of its thread-locals, if it has any.
    pub fn link(
        layout: &'a Layout<'a>,
        plan: &'a Plan,
        imports: &Imports,
        base: usize,
        image: &mut [u8],
    ) -> Result<(Self, Option<Arc<Template>>), Error> {
        let mut linker = Linker { layout, plan, base, addresses: Vec::new(), imported_thread_locals: Vec::new() };
        let mut missing = Vec::new();
        for (index, name) in layout.names.iter().enumerate() {
            let address = linker.resolve(index, imports, image);
            if address.is_none() && name.binding != Binding::Weak {
                missing.push(name.text);
            }
            linker.addresses.push(address.unwrap_or(0));
        }
        if !missing.is_empty() {
            return Err(undefined(&missing));
        }

        let mut initial = vec![0; plan.thread_data];
        for (index, section) in layout.sections.iter().enumerate() {
            let contents = match Region::of(section.kind) {
                Region::Code | Region::ReadOnly | Region::Data => &mut image[plan.section_offsets[index]..],
                Region::ThreadData => &mut initial[plan.section_offsets[index]..],
                Region::Zeros | Region::ThreadZeros | Region::NotLoaded => continue,
            };
            section.copy_to(contents);
            for relocation in &section.relocations {
                linker.apply(relocation, linker.section_address(index), contents)?;
            }
        }

        let has_thread_locals = layout.names.iter().any(|name| name.kind == NameKind::ThreadLocal);
        let template = has_thread_locals.then(|| {
            let (size, align) = (plan.thread_block.size, plan.thread_block.align);
            let imported = std::mem::take(&mut linker.imported_thread_locals);
            Arc::new(Template { initial, size, align, imported, libraries: imports.libraries() })
        });
        if let Some(template) = &template {
            linker.describe_thread_locals(template, image);
        }
        Ok((linker, template))
    }

    pub fn section_address(&self, section: usize) -> usize {
        match Region::of(self.layout.sections[section].kind) {
            Region::ThreadData | Region::ThreadZeros => self.plan.section_offsets[section],
            Region::NotLoaded => 0,
            _ => self.base + self.plan.section_offsets[section],
        }
    }

    /// Finds a name's address, and fills its cell.
    fn resolve(&mut self, index: usize, imports: &Imports, image: &mut [u8]) -> Option<usize> {
        let name = &self.layout.names[index];
        let wrapper =
            HANDLE_WRAPPERS.iter().find(|wrapper| name.definition == Definition::Elsewhere && wrapper.0 == name.text);
        let address = match name.definition {
            Definition::At(place) => Some(self.section_address(place.section.index()) + place.offset as usize),
            Definition::Common { .. } => Some(self.base + self.plan.common_offsets[index]),
            Definition::Elsewhere if name.kind == NameKind::ThreadLocal => {
                self.imported_thread_locals.push(name.text.into());
                let variable = !(self.imported_thread_locals.len() - 1);
                (name.binding == Binding::Weak || imports.find(name.text).is_some()).then_some(variable)
            }
            Definition::Elsewhere => {
                wrapper.map_or_else(|| self.import(name, imports), |wrapper| imports.find(wrapper.1))
            }
        };
        let Some((stub, slot)) = self.plan.cell(index) else { return address };

        let mut at = stub;
        for (opcode, target) in
            wrapper.map(|wrapper| (&wrapper.2[..], 0)).into_iter().chain([(&JUMP_THROUGH[..], slot)])
        {
            image[at..][..opcode.len()].copy_from_slice(opcode);
            at += opcode.len() + 4;
            image[at - 4..at].copy_from_slice(&(target.wrapping_sub(at) as u32).to_le_bytes());
        }
        image[slot..][..8].copy_from_slice(&address.unwrap_or(0).to_le_bytes());
        if wrapper.is_none() && name.kind != NameKind::Indirect {
            return address;
        }
        // The stub is the function now. The first word of the slot is where it leads; the second is for its address.
        image[slot + 8..][..8].copy_from_slice(&(self.base + stub).to_le_bytes());
        address.map(|_| self.base + stub)
    }

    fn import(&self, name: &Name, imports: &Imports) -> Option<usize> {
        let section = |prefix| {
            let wanted = name.text.strip_prefix(prefix)?;
            self.layout.sections.iter().position(|section| section.name == wanted)
        };
        match name.text {
            "__dso_handle" => Some(self.base),
            "__tls_get_addr" => Some((thread_locals::address as *const ()).expose_provenance()),
            _ if let Some(section) = section("__start_") => Some(self.section_address(section)),
            _ if let Some(section) = section("__stop_") => {
                Some(self.section_address(section) + self.layout.sections[section].size as usize)
            }
            // As with a linker, a weak reference brings in no library.
            text if name.binding == Binding::Weak => imports.find_loaded(text),
            text => imports.find(text),
        }
    }

    fn describe_thread_locals(&self, template: &Arc<Template>, image: &mut [u8]) {
        for (index, name) in self.layout.names.iter().enumerate() {
            if let (NameKind::ThreadLocal, Some((_, slot))) = (name.kind, self.plan.cell(index)) {
                let descriptor = [Arc::as_ptr(template).expose_provenance(), self.addresses[index]];
                image[slot..][..16].copy_from_slice(descriptor.map(usize::to_le_bytes).as_flattened());
            }
        }
    }

    fn apply(&self, relocation: &Relocation, section_address: usize, contents: &mut [u8]) -> Result<(), Error> {
        let (name, address, cell) = match relocation.target {
            Target::Name(name) => {
                (Some(&self.layout[name]), self.addresses[name.index()], self.plan.cell(name.index()))
            }
            Target::Section(section) => (None, self.section_address(section.index()), None),
        };
        let absolute = |target: usize| (target as i64).wrapping_add(relocation.addend);
        let relative = |target| absolute(target).wrapping_sub(section_address as i64 + relocation.offset as i64);
        let near = |target| i32::try_from(relative(target)).ok();
        let field = &mut contents[relocation.offset as usize..];
        let text = name.map_or("the module's data", |name| name.text);

        let distance = match (relocation.kind, cell) {
            (elf::R_X86_64_64 | elf::R_X86_64_PC64, _) => {
                let word = if relocation.kind == elf::R_X86_64_64 { absolute(address) } else { relative(address) };
                field[..8].copy_from_slice(&word.to_le_bytes());
                return Ok(());
            }
            (elf::R_X86_64_PC32 | elf::R_X86_64_PLT32, _) => near(address).or_else(|| {
                let (stub, _) = cell.filter(|_| name.is_some_and(|name| name.kind == NameKind::Function))?;
                near(self.base + stub)
            }),
            (kind, Some((stub, slot))) if goes_through_slot(kind) => {
                near(self.base + slot + if address == self.base + stub { 8 } else { 0 })
            }
            (elf::R_X86_64_GOTTPOFF | elf::R_X86_64_TPOFF32, _) => {
                return Err(Error::new(format!(
                    "JIT code must reach `{text}` by the general-dynamic thread-local model"
                )));
            }
            _ => None,
        };
        let distance = distance.ok_or_else(|| Error::new(format!("`{text}` is too far from the code that uses it")))?;
        field[..4].copy_from_slice(&distance.to_le_bytes());
        Ok(())
    }
}

fn undefined(names: &[&str]) -> Error {
    const SHOWN: usize = 8;
    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| format!("`{name}`")).collect();
    let others = if names.len() > SHOWN { format!(" and {} more", names.len() - SHOWN) } else { String::new() };
    let plural = if names.len() > 1 { "s" } else { "" };
    Error::new(format!("undefined symbol{plural} {}{others}; is a library missing?", shown.join(", ")))
}

/// Whether importing `name` lets the image register handlers with the C library.
pub fn uses_handle(name: &str) -> bool {
    name == "__dso_handle" || HANDLE_WRAPPERS.iter().any(|wrapper| wrapper.0 == name)
}
