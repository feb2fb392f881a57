//! Heddle's AArch64 back end as a loadable plugin.

heddle_plugin::export!(heddle_aarch64::passes());

/// Tells a host of the same release that it need not verify what these passes do.
#[allow(unsafe_code, reason = "no other symbol has this name")]
#[unsafe(export_name = "heddle_first_party_release")]
static RELEASE: &str = env!("CARGO_PKG_VERSION");
