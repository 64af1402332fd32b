//! Text held at about one byte a character, already folded for search.
//!
//! Russian source takes two bytes a letter in UTF-8. Here ASCII and `а`–`я` take one, in lower case, so a search that
//! ignores case is a plain `memmem` over 60% of the bytes. A bit per byte and a short list restore the original.

use std::ops::Range;

use bytes::Bytes;
use onegate_analysis::record::{self, Array, Reader, bytes_of};

use super::grams::Grams;

const CYRILLIC: u8 = 0x80;
/// Any other character is this lead byte and three tail bytes. The ranges are disjoint, so a match is always aligned.
const LEAD: u8 = 0xA0;
const TAIL: u8 = 0xC0;

#[derive(Debug)]
pub struct PackedText {
    grams: Grams,
    folded: Array<u8>,
    /// A bit for each byte of `folded`.
    capitals: Array<u8>,
    /// Offsets and originals of the characters that `capitals` cannot restore, such as `ё`.
    irregular: Array<[u32; 2]>,
    has_combining_marks: bool,
}

/// The UTF-8 of each code below [`LEAD`], as a small letter and as a capital.
static UNPACKING: [[[u8; 2]; 256]; 2] = {
    let mut table = [[[0; 2]; 256]; 2];
    let mut value = 0;
    while value <= 'я' as u32 {
        if let Some(character) = char::from_u32(value)
            && let Some((code, capital)) = single_byte(character)
        {
            character.encode_utf8(&mut table[capital as usize][code as usize]);
        }
        value += 1;
    }
    table
};

impl PackedText {
    /// A record of the arrays `before`, and then of the text.
    pub fn record(before: &[&[u8]], text: &str) -> Bytes {
        // The cases take a byte each at first. Both arrays keep room for the rest of the text.
        let (mut folded, mut cases) = (vec![0; text.len() + 8], vec![0; text.len() + 8]);
        let (mut read, mut length, mut irregular, mut has_combining_marks) = (0, 0, Vec::new(), false);
        loop {
            let (taken, made) = pack_regular(&text.as_bytes()[read..], &mut folded[length..], &mut cases[length..]);
            (read, length) = (text.floor_char_boundary(read + taken), length + made);
            let Some(character) = text[read..].chars().next() else { break };
            has_combining_marks |= matches!(character, '\u{300}'..='\u{36f}');
            if fold_irregular(character) != character {
                irregular.push([length as u32, character.into()]);
            }
            let codes = fold([character]);
            read += character.len_utf8();
            let room = folded.len().max(length + codes.len() + text.len() - read + 8);
            folded.resize(room, 0);
            cases.resize(room, 0);
            folded[length..][..codes.len()].copy_from_slice(&codes);
            length += codes.len();
        }
        // The product gathers the lowest bits of eight bytes in its highest byte.
        let bits = |eight: &[u8; 8]| (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        let capitals = Vec::from_iter(cases[..length.next_multiple_of(8)].as_chunks().0.iter().map(bits));
        let (folded, (ends, filter)) = (&folded[..length], Grams::arrays(&folded[..length]));
        let own = [&[has_combining_marks.into()], bytes_of(&ends), &filter, folded, &capitals, bytes_of(&irregular)];
        record::join(&[before, &own].concat())
    }

    pub fn read(reader: &mut Reader) -> Option<Self> {
        Some(Self {
            has_combining_marks: reader.fixed::<u8, 1>()? != [0],
            grams: Grams::read(reader)?,
            folded: reader.array()?,
            capitals: reader.array()?,
            irregular: reader.array()?,
        })
    }

    #[cfg(test)]
    pub fn new(text: &str) -> Self {
        Self::read(&mut Reader(Self::record(&[], text))).unwrap()
    }

    /// The searchable form. Line breaks and the rest of ASCII keep their codes.
    pub fn folded(&self) -> &[u8] {
        &self.folded
    }

    /// The runs of lines of [`Self::folded`] that may hold these bytes, in order.
    pub fn blocks_with(&self, folded: &[u8]) -> impl Iterator<Item = Range<usize>> {
        self.grams.blocks_with(folded)
    }

    pub fn has_combining_marks(&self) -> bool {
        self.has_combining_marks
    }

    /// The original text of a range of [`Self::folded`] that starts and ends between characters.
    pub fn restore(&self, range: Range<usize>) -> String {
        let (mut text, mut length, mut offset) = (vec![0; range.len() * 2 + 4], 0, range.start);
        let first = self.irregular.partition_point(|[offset, _]| (*offset as usize) < range.start);
        let mut irregular = self.irregular[first..].iter().peekable();
        loop {
            let end = irregular.peek().map_or(range.end, |[at, _]| range.end.min(*at as usize));
            let (taken, made) = self.restore_regular(offset..end, &mut text[length..]);
            (offset, length) = (offset + taken, length + made);
            if offset >= range.end {
                break;
            }
            let (value, width) = match self.folded[offset..] {
                [lead @ LEAD..TAIL, a, b, c, ..] => (
                    [a, b, c].iter().fold(u32::from(lead - LEAD), |value, byte| value << 6 | u32::from(byte - TAIL)),
                    4,
                ),
                _ => (0, 1),
            };
            let value = irregular.next_if(|[at, _]| *at as usize == offset).map_or(value, |[_, original]| *original);
            let character = char::from_u32(value).unwrap_or(char::REPLACEMENT_CHARACTER);
            // The sign for kelvins folds to one byte, and takes three.
            text.push(0);
            (offset, length) = (offset + width, length + character.encode_utf8(&mut text[length..]).len());
        }
        let text = &text[..length];
        onegate_formats::text::utf8(text).map_or_else(|| String::from_utf8_lossy(text).into_owned(), str::to_owned)
    }

    /// Goes as far as the first code of several bytes. Gives how many bytes it took, and how many it made.
    fn restore_regular(&self, range: Range<usize>, text: &mut [u8]) -> (usize, usize) {
        let (capitals, mut made, mut start) = (&*self.capitals, 0, range.start);
        // Eight codes at a time need no checks of bounds.
        for codes in self.folded[range.clone()].as_chunks::<8>().0 {
            let is_regular = codes.iter().fold(true, |all, code| all & (*code < LEAD));
            let (true, Some(bits), Some(out)) =
                (is_regular, capitals[start / 8..].first_chunk(), text[made..].first_chunk_mut::<17>())
            else {
                break;
            };
            let (bits, mut at) = (u16::from_le_bytes(*bits) >> (start % 8), 0);
            for (place, &code) in codes.iter().enumerate() {
                out[at % 16..][..2].copy_from_slice(&UNPACKING[usize::from(bits >> place & 1)][usize::from(code)]);
                at += 1 + usize::from(code / CYRILLIC);
            }
            (made, start) = (made + at, start + 8);
        }
        for (offset, &code) in (start..).zip(&self.folded[start..range.end]) {
            if code >= LEAD {
                return (offset - range.start, made);
            }
            let capital = capitals[offset / 8] >> (offset % 8) & 1;
            text[made..made + 2].copy_from_slice(&UNPACKING[usize::from(capital)][usize::from(code)]);
            made += 1 + usize::from(code / CYRILLIC);
        }
        (range.len(), made)
    }
}

/// Goes as far as the first byte that is of no ASCII or Russian letter. Gives how many bytes it took, and how many it made.
///
/// No branch depends on the alphabet, which changes too often to be predicted, and two of the three passes take many bytes
/// in one instruction.
fn pack_regular(utf8: &[u8], folded: &mut [u8], cases: &mut [u8]) -> (usize, usize) {
    let (taken, mut made) = (regular_length(utf8), 0);
    // The second byte of a Russian letter is enough to tell it.
    let (blocks, rest) = utf8[..taken].as_chunks::<16>();
    for block in blocks {
        let (out, mut at) = (&mut folded[made..made + 16], 0);
        for &byte in block {
            out[at % 16] = byte;
            at += usize::from(byte < 0xC0);
        }
        made += at;
    }
    for &byte in rest {
        folded[made] = byte;
        made += usize::from(byte < 0xC0);
    }
    for (code, case) in folded[..made].iter_mut().zip(cases) {
        // `А` to `Я` end in 0x90 to 0xAF, `а` to `п` in 0xB0 to 0xBF, and `р` to `я` in 0x80 to 0x8F.
        *case = u8::from(code.is_ascii_uppercase() | (0x90..0xB0).contains(code));
        *code = if code.is_ascii() { code.to_ascii_lowercase() } else { CYRILLIC + code.wrapping_sub(0x10) % 32 };
    }
    (taken, made)
}

fn regular_length(utf8: &[u8]) -> usize {
    const BLOCK: usize = 32;
    let is_regular = |(&before, &byte): (&u8, &u8)| {
        let ends_letter = ((before == 0xD0) & (byte >= 0x90)) | ((before == 0xD1) & (byte < 0x90));
        byte.is_ascii() | (byte & !1 == 0xD0) | ends_letter
    };
    if utf8.first().is_none_or(|first| !is_regular((&0, first))) {
        return 0;
    }
    let is_all_regular = |(before, bytes): &(&[u8; BLOCK], &[u8; BLOCK])| {
        before.iter().zip(*bytes).fold(true, |all, pair| all & is_regular(pair))
    };
    let start = BLOCK * utf8.as_chunks().0.iter().zip(utf8[1..].as_chunks().0).take_while(is_all_regular).count();
    1 + start + utf8[start..].iter().zip(&utf8[start + 1..]).take_while(|pair| is_regular(*pair)).count()
}

/// The bytes that `text` has in [`PackedText::folded`].
pub fn fold(text: impl IntoIterator<Item = char>) -> Vec<u8> {
    let mut folded = Vec::new();
    for character in text {
        push_folded(&mut folded, fold_irregular(character));
    }
    folded
}

/// The code of an ASCII or basic Cyrillic character, and whether it is a capital.
#[inline]
const fn single_byte(character: char) -> Option<(u8, bool)> {
    match character {
        '\0'..='\x7f' => Some(((character as u8).to_ascii_lowercase(), character.is_ascii_uppercase())),
        'А'..='я' => {
            let index = (character as u32 - 'А' as u32) as u8;
            Some((CYRILLIC + index % 32, index < 32))
        }
        _ => None,
    }
}

fn fold_irregular(character: char) -> char {
    match character {
        'ё' | 'Ё' => 'е',
        _ => character.to_lowercase().next().unwrap_or(character),
    }
}

fn push_folded(folded: &mut Vec<u8>, lower: char) {
    match single_byte(lower) {
        Some((code, _)) => folded.push(code),
        None => {
            let bits = |shift: u32| (lower as u32 >> shift & 0x3F) as u8;
            folded.extend([LEAD + bits(18), TAIL + bits(12), TAIL + bits(6), TAIL + bits(0)]);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn russian_takes_a_byte_a_letter() {
        assert_eq!(PackedText::new("Если Расчёт Тогда").folded().len(), 17);
    }

    #[test]
    fn case_and_yo_fold_away() {
        assert_eq!(PackedText::new("РАСЧЁТ Qty Їжак").folded(), fold("расчет qTY їЖАК".chars()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn long_runs_of_russian_are_folded_and_restored(text in "([а-яА-Яa-zA-Z\n@\\[`{]{0,90}[ЁёЀѐЏ№é]?){0,4}") {
            let packed = PackedText::new(&text);
            prop_assert_eq!(packed.folded(), fold(text.chars()));
            prop_assert_eq!(packed.restore(0..packed.folded().len()), text);
        }

        #[test]
        fn any_text_is_restored(head in "(\\PC|[а-яА-ЯёЁa-zA-Z\n\t№😀İK]){0,200}", tail in "[ЁёЯяZ№\n]{0,80}") {
            let packed = PackedText::new(&format!("{head}{tail}"));
            let border = fold(head.chars()).len();
            prop_assert_eq!(packed.restore(0..border), head);
            prop_assert_eq!(packed.restore(border..packed.folded().len()), tail);
        }
    }
}
