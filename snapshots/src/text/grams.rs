//! Filters of the six-byte pieces of a text, one for each block of lines. They spare a search most of the blocks that lack
//! its phrase, and so most of the memory that it would read.

use std::ops::Range;

use onegate_analysis::record::{Array, Reader};

const GRAM: usize = 6;
/// Pieces are taken at every second byte, so a phrase is tried at both of its alignments.
const STRIDE: usize = 2;
/// A block ends at the first line break after this many bytes.
const BLOCK: usize = 4096;
/// The filters take 6% of the text.
const BYTES_PER_BIT: usize = 2;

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
        let mut bits = vec![0; text.len() / BYTES_PER_BIT / 8 + ends.len()];
        let rows = bits.len() * 8 / ends.len();
        for (block, range) in blocks(&ends).enumerate() {
            for place in rows_of(&text[range], rows).map(|row| row * ends.len() + block) {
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
        let (bits, count) = (&*self.bits, self.ends.len());
        let may_hold = move |block: usize| {
            let is_set = |place: usize| bits[place / 8] >> (place % 8) & 1 == 1;
            let rows = |shift: usize| rows_of(phrase.get(shift..).unwrap_or_default(), bits.len() * 8 / count);
            (0..STRIDE).any(|shift| rows(shift).all(|row| is_set(row * count + block)))
        };
        blocks(&self.ends).enumerate().filter(move |(block, _)| may_hold(*block)).map(|(_, range)| range)
    }
}

fn blocks(ends: &[u32]) -> impl Iterator<Item = Range<usize>> {
    ends.iter().scan(0, |start, end| Some(std::mem::replace(start, *end as usize)..*end as usize))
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
        let text: String = (0..700).map(|number| format!("Total = Total + Line{};\n", number * 7)).collect();
        let (ends, bits) = Grams::arrays(text.as_bytes());
        let grams = Grams::read(&mut Reader(join(&[bytes_of(&ends), &bits]))).unwrap();
        assert_eq!(ends.len(), 5);
        for length in 1..=24 {
            for (start, part) in text.as_bytes().windows(length).enumerate().filter(|(_, part)| !part.contains(&b'\n'))
            {
                assert!(grams.blocks_with(part).any(|block| block.start <= start && start + length <= block.end));
            }
        }
        let passed =
            (0..1000).flat_map(|number| Vec::from_iter(grams.blocks_with(format!("Absent{number}Phrase").as_bytes())));
        assert!(passed.count() < 100);
    }
}
