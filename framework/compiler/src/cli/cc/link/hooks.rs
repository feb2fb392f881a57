//! The plugin in the linker, which only passes the linker's questions on to Heddle.
//!
//! The records and numbers are those of the interface that GNU ld, gold and mold share: `plugin-api.h` in binutils.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::os::fd::FromRawFd;
use std::os::unix::net::UnixStream;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use super::wire::{Channel, LinkerSymbol, Message, Question, SOCKET_VARIABLE};

type Status = c_int;
const OK: Status = 0;
const NO_SYMBOLS: Status = 1;
const ERROR: Status = 3;

/// The resolution of a symbol that nothing defines.
const UNRESOLVED: c_int = 1;
/// The version of the interface from which a plugin can be told that an object is not taken.
const VERSION_1: c_int = 1;

mod tag {
    pub const END: i32 = 0;
    pub const LINKER_OUTPUT: i32 = 3;
    pub const REGISTER_CLAIM_FILE_HOOK: i32 = 5;
    pub const REGISTER_ALL_SYMBOLS_READ_HOOK: i32 = 6;
    pub const ADD_SYMBOLS: i32 = 8;
    pub const ADD_INPUT_FILE: i32 = 10;
    pub const GET_SYMBOLS_V2: i32 = 25;
    pub const GET_SYMBOLS_V3: i32 = 28;
    pub const GET_API_VERSION: i32 = 34;
}

type ClaimHook = unsafe extern "C" fn(&InputFile, &mut c_int) -> Status;
type GetSymbols = unsafe extern "C" fn(*const c_void, c_int, *mut RawSymbol) -> Status;
type AddSymbols = unsafe extern "C" fn(*const c_void, c_int, *const RawSymbol) -> Status;
type AddInputFile = unsafe extern "C" fn(*const c_char) -> Status;
type Text = *const c_char;

/// One of the things that a linker offers its plugin.
#[repr(C)]
pub struct Offer {
    tag: c_int,
    value: Value,
}

#[repr(C)]
#[derive(Clone, Copy)]
union Value {
    number: c_int,
    register_claim_hook: unsafe extern "C" fn(ClaimHook) -> Status,
    register_final_hook: unsafe extern "C" fn(extern "C" fn() -> Status) -> Status,
    add_symbols: AddSymbols,
    get_symbols: GetSymbols,
    add_input_file: AddInputFile,
    get_api_version: unsafe extern "C" fn(Text, Text, c_int, c_int, &mut Text, &mut Text) -> c_int,
}

#[repr(C)]
struct InputFile {
    name: Text,
    descriptor: c_int,
    offset: i64,
    size: i64,
    handle: *const c_void,
}

#[repr(C)]
struct RawSymbol {
    name: Text,
    version: Text,
    kind: c_int,
    visibility: c_int,
    size: u64,
    comdat: Text,
    resolution: c_int,
}

struct Plugin {
    channel: Channel,
    output: u64,
    add_symbols: AddSymbols,
    get_symbols: GetSymbols,
    add_input_file: AddInputFile,
    /// Whether `get_symbols` says so itself when the link has not taken an object.
    tells_of_unused: bool,
    /// Each object's handle and symbols. The linker may keep pointers to them.
    claimed: Vec<(*const c_void, Vec<RawSymbol>)>,
    is_finished: bool,
}

// SAFETY: the pointers are the linker's handles, and texts that are never freed.
unsafe impl Send for Plugin {}

static PLUGIN: Mutex<Option<Plugin>> = Mutex::new(None);

fn with_plugin(work: impl FnOnce(&mut Plugin) -> Status) -> Status {
    PLUGIN.lock().unwrap_or_else(PoisonError::into_inner).as_mut().map_or(ERROR, work)
}

impl Plugin {
    /// If Heddle has given the link up, it also tells the user why.
    fn ask<T: Message>(&mut self, question: &Question) -> T {
        unsafe extern "C" {
            safe fn _exit(status: c_int) -> !;
        }
        self.channel.send(question).and_then(|()| self.channel.receive()).unwrap_or_else(|_| _exit(1))
    }
}

fn leak(text: Vec<u8>) -> Text {
    CString::new(text).unwrap_or_default().into_raw()
}

/// # Safety
/// `offers` is a linker's list, which ends with [`tag::END`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn onload(offers: *const Offer) -> Status {
    // SAFETY: the caller's promise.
    let offers = (0..).map(|index| unsafe { &*offers.add(index) }).take_while(|offer| offer.tag != tag::END);
    let find = |tag| offers.clone().find(|offer| offer.tag == tag).map(|offer| offer.value);
    // SAFETY: each value is read as its tag says, and Heddle has opened the socket for this plugin alone.
    let start = || unsafe {
        let socket = std::env::var(SOCKET_VARIABLE).ok()?.parse().ok()?;
        if let Some(offer) = find(tag::GET_API_VERSION) {
            let (name, mut linker, mut version) = (c"heddle".as_ptr(), ptr::null(), ptr::null());
            (offer.get_api_version)(name, c"".as_ptr(), 0, VERSION_1, &mut linker, &mut version);
        }
        let plugin = Plugin {
            channel: Channel::new(UnixStream::from_raw_fd(socket)),
            output: find(tag::LINKER_OUTPUT)?.number as u64,
            add_symbols: find(tag::ADD_SYMBOLS)?.add_symbols,
            get_symbols: find(tag::GET_SYMBOLS_V3).or(find(tag::GET_SYMBOLS_V2))?.get_symbols,
            add_input_file: find(tag::ADD_INPUT_FILE)?.add_input_file,
            tells_of_unused: find(tag::GET_SYMBOLS_V3).is_some(),
            claimed: Vec::new(),
            is_finished: false,
        };
        (find(tag::REGISTER_CLAIM_FILE_HOOK)?.register_claim_hook)(claim);
        (find(tag::REGISTER_ALL_SYMBOLS_READ_HOOK)?.register_final_hook)(compile);
        Some(plugin)
    };
    let plugin = start();
    *PLUGIN.lock().unwrap_or_else(PoisonError::into_inner) = plugin;
    with_plugin(|_| OK)
}

unsafe extern "C" fn claim(file: &InputFile, is_claimed: &mut c_int) -> Status {
    *is_claimed = 0;
    // SAFETY: the linker gives each file a name.
    let path = unsafe { CStr::from_ptr(file.name) }.to_bytes().to_vec();
    with_plugin(|plugin| {
        // What the compiled object turns out to need is linked by its ordinary code.
        if plugin.is_finished {
            return OK;
        }
        let question = Question::Claim { path, offset: file.offset as u64, size: file.size as u64 };
        let Some(mut symbols) = plugin.ask::<Option<Vec<LinkerSymbol>>>(&question) else { return OK };
        // GNU ld offers members of archives that it then does not take. Such a one's reference to itself stays unresolved.
        if !plugin.tells_of_unused {
            let name = format!("heddle.claimed.{}", plugin.claimed.len()).into_bytes();
            let marker = LinkerSymbol { name, visibility: LinkerSymbol::HIDDEN, ..LinkerSymbol::default() };
            let kinds = [LinkerSymbol::WEAKLY_DEFINED, LinkerSymbol::WEAKLY_UNDEFINED];
            symbols.extend(kinds.map(|kind| LinkerSymbol { kind, ..marker.clone() }));
        }
        let raw = symbols.into_iter().map(|symbol| RawSymbol {
            name: leak(symbol.name),
            version: ptr::null(),
            kind: symbol.kind.into(),
            visibility: symbol.visibility.into(),
            size: symbol.size,
            comdat: symbol.comdat.map_or(ptr::null(), leak),
            resolution: 0,
        });
        let (_, raw) = plugin.claimed.push_mut((file.handle, raw.collect()));
        *is_claimed = 1;
        // SAFETY: the symbols live as long as the linker.
        unsafe { (plugin.add_symbols)(file.handle, raw.len() as c_int, raw.as_ptr()) }
    })
}

extern "C" fn compile() -> Status {
    let mut addition = None;
    let status = with_plugin(|plugin| {
        let mut resolutions = Vec::new();
        for (handle, symbols) in &mut plugin.claimed {
            // SAFETY: these are the symbols that were added for the handle.
            let is_taken = match unsafe { (plugin.get_symbols)(*handle, symbols.len() as c_int, symbols.as_mut_ptr()) }
            {
                OK => plugin.tells_of_unused || symbols.last().is_some_and(|marker| marker.resolution != UNRESOLVED),
                NO_SYMBOLS => false,
                failure => return failure,
            };
            resolutions.push(is_taken.then(|| symbols.iter().map(|symbol| symbol.resolution as u8).collect()));
        }
        plugin.is_finished = true;
        let path = plugin.ask::<Option<Vec<u8>>>(&Question::Compile { output: plugin.output, resolutions });
        addition = path.map(|path| (plugin.add_input_file, leak(path)));
        OK
    });
    // SAFETY: the path is never freed. The lock is free, in case the linker offers the new object at once.
    addition.map_or(status, |(add_input_file, path)| unsafe { add_input_file(path) })
}
