//! Forges a saved module's checksums, which would otherwise stop every mutant at the door. The fuzzer uses this too.

use xxhash_rust::xxh3::xxh3_64;

/// The header is a magic number, a version, an extent and a checksum. An extent is an offset, a length and a checksum.
const HEADER_EXTENT: usize = 16;
const HEADER_CHECKSUM: usize = 40;
const HEADER_SIZE: usize = 48;
const CHUNK_ALIGN: usize = 16;

/// Takes any three words for an extent if they could be one. A chunk stands before the extent that leads to it.
pub fn repair(file: &mut [u8]) {
    if file.len() < HEADER_SIZE {
        return;
    }
    let word = |file: &[u8], at: usize| usize::from_le_bytes(file[at..at + 8].try_into().unwrap());
    for at in (HEADER_SIZE..file.len() - 23).step_by(8).chain([HEADER_EXTENT]) {
        let (offset, len) = (word(file, at), word(file, at + 8));
        let limit = if at == HEADER_EXTENT { file.len() } else { at };
        let is_plausible =
            offset >= HEADER_SIZE && offset.is_multiple_of(CHUNK_ALIGN) && word(file, at + 16) >> 48 != 0;
        if is_plausible
            && offset.max(len) <= limit
            && let Some(chunk) = file.get(offset..(offset + len).next_multiple_of(CHUNK_ALIGN))
        {
            let checksum = xxh3_64(chunk);
            file[at + 16..at + 24].copy_from_slice(&checksum.to_le_bytes());
        }
    }
    let checksum = xxh3_64(&file[..HEADER_CHECKSUM]);
    file[HEADER_CHECKSUM..HEADER_SIZE].copy_from_slice(&checksum.to_le_bytes());
}
