//! The `heddle` command. It is part of the library, so that what only it needs is no part of the API.

// Loading the shared C++ runtime would take a third of a short run.
#[cfg(has_static_cxx_runtime)]
#[link(name = "stdc++", kind = "static", modifiers = "-bundle")]
#[allow(unsafe_code, reason = "the block declares nothing")]
unsafe extern "C" {}

/// It takes memory in huge pages, which saves most of the page faults of a short run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    heddle::command_line()
}
