//! Filters of the six-byte pieces of a text, one for each block of lines. They spare a search most of the blocks that lack
//! its phrase, and so most of the memory that it would read.

use std::ops::Range;

use onegate_analysis::record::{Array, Reader};

const GRAM: usize = 6;
/// Pieces are taken at every second byte, so a phrase is tried at both of its alignments.
const STRIDE: usize = 2;
/// A block ends at the first line break after this many bytes.
const BLOCK: usize = 1024;
/// This many bits of a row fit one read, wherever in a byte they start.
const BLOCKS_AT_ONCE: usize = 56;

#[derive(Debug)]
pub struct Grams {
    /// Of each block.
    ends: Array<u32>,
    /// A row for each hash, with a bit for each block, so that one piece is looked up in all blocks by one read.
    bits: Array<u8>,
}

impl Grams {
    /// What [`Self::read`] takes.
    pub fn arrays(text: &[u8]) -> (Vec<u32>, Vec<u8>) {
        let end_after = |start: usize| {
            let rest = text.get(start + BLOCK..).unwrap_or_default();
            memchr::memchr(b'\n', rest).map_or(text.len(), |at| start + BLOCK + at + 1)
        };
        let ends = std::iter::successors(Some(end_after(0)), |end| (*end < text.len()).then(|| end_after(*end)));
        let ends = Vec::from_iter(ends.map(|end| end as u32));
        // A bit for each byte. With half of that, a common phrase passes in twice as many blocks.
        let mut bits = vec![0; text.len() / 8 + ends.len()];
        let rows = bits.len() * 8 / ends.len();
        for block in 0..ends.len() {
            for place in rows_of(&text[range_of(&ends, block)], rows).map(|row| row * ends.len() + block) {
                bits[place / 8] |= 1 << (place % 8);
            }
        }
        (ends, bits)
    }

    pub fn read(reader: &mut Reader) -> Option<Self> {
        Some(Self { ends: reader.array()?, bits: reader.array()? })
    }

    /// Leaves out only blocks that do not hold `phrase`, which has no line break.
    pub fn blocks_with(&self, phrase: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let (ends, bits) = (&*self.ends, &*self.bits);
        let passing = move |first: usize| {
            let all = u64::MAX >> (64 - BLOCKS_AT_ONCE.min(ends.len() - first));
            let of_alignment = |shift: usize| {
                let mut rows = rows_of(phrase.get(shift..).unwrap_or_default(), bits.len() * 8 / ends.len());
                let narrow =
                    |left: u64, row| Some(left & bits_from(bits, row * ends.len() + first)).filter(|left| *left != 0);
                rows.try_fold(all, narrow).unwrap_or(0)
            };
            let mut left = (0..STRIDE).map(of_alignment).fold(0, |any, each| any | each);
            // Neighbours are joined, since a search gathers speed.
            std::iter::from_fn(move || {
                let start = (left != 0).then(|| left.trailing_zeros())?;
                let end = start + (left >> start).trailing_ones();
                left &= u64::MAX << end;
                Some(range_of(ends, first + start as usize).start..ends[first + end as usize - 1] as usize)
            })
        };
        (0..ends.len()).step_by(BLOCKS_AT_ONCE).flat_map(passing)
    }
}

fn range_of(ends: &[u32], block: usize) -> Range<usize> {
    ends[..block].last().map_or(0, |start| *start as usize)..ends[block] as usize
}

fn bits_from(bits: &[u8], place: usize) -> u64 {
    let rest = &bits[place / 8..];
    let near_the_end = || rest.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte));
    rest.first_chunk().copied().map_or_else(near_the_end, u64::from_le_bytes) >> (place % 8)
}

fn rows_of(bytes: &[u8], rows: usize) -> impl Iterator<Item = usize> {
    let pairs = bytes.as_chunks::<STRIDE>().0.iter().map(|pair| u64::from(u16::from_le_bytes(*pair)));
    let grams = pairs.scan(0, |gram: &mut u64, pair| {
        *gram = *gram >> (8 * STRIDE) | pair << (8 * (GRAM - STRIDE));
        Some(*gram)
    });
    let row = move |gram: u64| (((gram.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) * rows as u64) >> 32) as usize;
    grams.skip(GRAM / STRIDE - 1).map(row)
}

#[cfg(test)]
mod tests {
    use onegate_analysis::record::{bytes_of, join};

    use super::*;

    #[test]
    fn every_part_of_a_line_passes_in_its_block_and_few_other_phrases_do() {
        let text: String = (0..3000).map(|number| format!("Total = Total + Line{};\n", number * 7)).collect();
        let (ends, bits) = Grams::arrays(text.as_bytes());
        let grams = Grams::read(&mut Reader(join(&[bytes_of(&ends), &bits]))).unwrap();
        assert!(ends.len() > BLOCKS_AT_ONCE);
        for length in [1, 6, 7, 8, 13, 24] {
            for (start, part) in
                text.as_bytes().windows(length).enumerate().step_by(7).filter(|(_, part)| !part.contains(&b'\n'))
            {
                assert!(grams.blocks_with(part).any(|block| block.start <= start && start + length <= block.end));
            }
        }
        let passed =
            (0..1000).flat_map(|number| Vec::from_iter(grams.blocks_with(format!("Absent{number}Phrase").as_bytes())));
        assert!(passed.map(|run| run.len()).sum::<usize>() < 100 * BLOCK);
    }
}
