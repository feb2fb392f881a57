//! The `heddle` command. It is part of the library, so that what only it needs is no part of the API.

// Loading the shared C++ runtime would take a third of a short run.
#[cfg(has_static_cxx_runtime)]
#[link(name = "stdc++", kind = "static", modifiers = "-bundle")]
#[allow(unsafe_code, reason = "the block declares nothing")]
unsafe extern "C" {}

#[global_allocator]
static ALLOCATOR: heddle::CommandAllocator = heddle::CommandAllocator;

fn main() -> std::process::ExitCode {
    heddle::command_line()
}
