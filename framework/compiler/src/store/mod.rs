//! IR on disk: saved modules, and the parts that the cache's files share with them.

mod container;
mod debug;
mod saved;
mod schema;

pub use container::{Container, Damage, Extent, Kind, Writer};
pub use saved::{is_saved, open, save};
pub use schema::{Decoder, Encoder, Records, StoredArchive, StoredInitializer, StoredItem, StoredSymbol};
