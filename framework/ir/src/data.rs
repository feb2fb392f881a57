//! The contents of a global variable.

use heddle_plugin::Symbol;

/// A longer stretch of zeros is left out, so that a huge sparse variable costs no memory.
const LONGEST_STORED_GAP: u64 = 4096;

/// An address that only the linker knows.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Target {
    pub symbol: Symbol,
    /// The label of a block of that function, or 0 for the symbol itself.
    pub label: u32,
}

impl From<Symbol> for Target {
    fn from(symbol: Symbol) -> Self {
        Self { symbol, label: 0 }
    }
}

/// `width` bytes at `offset` that hold `target - minus + addend`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct DataReloc {
    pub offset: u64,
    pub width: u8,
    pub target: Target,
    pub minus: Option<Target>,
    pub addend: i64,
}

/// Bytes and addresses. What is not mentioned is zero, as are the bytes under a relocation.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Data {
    /// Runs of bytes with their offsets, in order and apart.
    pub runs: Vec<(u64, Vec<u8>)>,
    /// In order of offset.
    pub relocs: Vec<DataReloc>,
}

impl Data {
    /// Sets bytes that lie beyond all those set so far.
    pub fn append(&mut self, offset: u64, bytes: &[u8]) {
        if bytes.iter().all(|&byte| byte == 0) {
            return;
        }
        match self.runs.last_mut() {
            Some((start, run)) if offset - *start - run.len() as u64 <= LONGEST_STORED_GAP => {
                run.resize((offset - *start) as usize, 0);
                run.extend_from_slice(bytes);
            }
            _ => self.runs.push((offset, bytes.to_vec())),
        }
    }

    /// Whether every byte is zero.
    pub fn is_zero(&self) -> bool {
        self.runs.is_empty() && self.relocs.is_empty()
    }

    /// Fills `bytes` from an offset, as if there were no relocations.
    pub fn read(&self, offset: u64, bytes: &mut [u8]) {
        bytes.fill(0);
        let end = offset + bytes.len() as u64;
        let first = self.runs.partition_point(|(start, run)| start + run.len() as u64 <= offset);
        for (start, run) in self.runs[first..].iter().take_while(|(start, _)| *start < end) {
            let (from, to) = (offset.max(*start), end.min(start + run.len() as u64));
            bytes[(from - offset) as usize..(to - offset) as usize]
                .copy_from_slice(&run[(from - start) as usize..(to - start) as usize]);
        }
    }

    /// The first relocation that overlaps `len` bytes at an offset.
    pub fn reloc_within(&self, offset: u64, len: u64) -> Option<&DataReloc> {
        let first = self.relocs.partition_point(|reloc| reloc.offset + u64::from(reloc.width) <= offset);
        self.relocs.get(first).filter(|reloc| reloc.offset < offset + len)
    }

    /// Every symbol that a relocation names.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.relocs.iter().flat_map(|reloc| [Some(reloc.target), reloc.minus]).flatten().map(|target| target.symbol)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_across_runs_and_gaps() {
        let mut data = Data::default();
        data.append(1, &[1, 2]);
        data.append(4, &[3]);
        data.append(1 << 40, &[4]);
        assert_eq!(data.runs.len(), 2);
        let mut bytes = [9; 6];
        data.read(0, &mut bytes);
        assert_eq!(bytes, [0, 1, 2, 0, 3, 0]);
        data.read((1 << 40) - 2, &mut bytes);
        assert_eq!(bytes, [0, 0, 4, 0, 0, 0]);
    }
}
