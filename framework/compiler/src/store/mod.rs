//! IR on disk: saved modules, the objects that carry one, and the parts that the cache's files share with them.

mod container;
mod debug;
pub mod fat;
mod saved;
mod schema;

pub use container::{Container, Damage, Extent, Kind, Writer};
pub use saved::{Saved, SavedBodies, is_saved, open, save};
pub use schema::{Decoder, Encoder, Records, StoredArchive, StoredInitializer, StoredItem, StoredSymbol};
