//! Exact decimals as blobs that compare bytewise as the numbers do, so that SQLite can sort, group and index them
//! with no collation and can never turn one into a float.
//!
//! A blob is a sign byte, the number of digits before the point plus 128, and the digits with no trailing zeros.
//! For a negative number those bytes are inverted, and a last byte sorts a shorter number above a longer one.

use bigdecimal::num_bigint::{BigInt, Sign};
use bigdecimal::{BigDecimal, RoundingMode, Zero};

pub const OUT_OF_RANGE: &str = "a number has more than 120 digits before or after its point";
const MAX_DIGITS: i64 = 120;
const NEGATIVE: u8 = 1;
const ZERO: u8 = 2;
const POSITIVE: u8 = 3;

/// `digits` are ASCII, with no leading zero. `None` when the number is out of range.
fn write(negative: bool, digits: &[u8], scale: i64, out: &mut Vec<u8>) -> Option<()> {
    out.clear();
    let Some(last) = digits.iter().rposition(|digit| *digit != b'0') else {
        out.push(ZERO);
        return Some(());
    };
    let whole = (digits.len() as i64).checked_sub(scale)?;
    if whole > MAX_DIGITS || (last as i64 + 1).checked_sub(whole)? > MAX_DIGITS {
        return None;
    }
    out.extend([POSITIVE, (whole + 128) as u8]);
    out.extend(&digits[..=last]);
    if negative {
        out.iter_mut().for_each(|byte| *byte = !*byte);
        out[0] = NEGATIVE;
        out.push(u8::MAX);
    }
    Some(())
}

pub fn encode(number: &BigDecimal) -> Option<Vec<u8>> {
    let ((mantissa, scale), mut out) = (number.as_bigint_and_scale(), Vec::new());
    write(mantissa.sign() == Sign::Minus, mantissa.magnitude().to_string().as_bytes(), scale, &mut out).map(|()| out)
}

/// Writes `mantissa / 10^scale` into `out`.
pub fn encode_small(mantissa: i128, scale: u32, out: &mut Vec<u8>) -> Option<()> {
    write(mantissa < 0, itoa::Buffer::new().format(mantissa.unsigned_abs()).as_bytes(), scale.into(), out)
}

/// Whether it is negative, its digits and its scale.
fn read(blob: &[u8]) -> Option<(bool, impl ExactSizeIterator<Item = u8>, i64)> {
    let (mask, whole, digits) = match blob {
        [ZERO] => (0, 128, &[][..]),
        [POSITIVE, whole, digits @ ..] => (0, *whole, digits),
        [NEGATIVE, whole, digits @ .., u8::MAX] => (u8::MAX, !*whole, digits),
        _ => return None,
    };
    let scale = digits.len() as i64 - (i64::from(whole) - 128);
    Some((mask != 0, digits.iter().map(move |digit| (digit ^ mask) & 15), scale))
}

/// The mantissa and the scale of a number of up to 38 digits.
pub fn decode_small(blob: &[u8]) -> Option<(i128, i64)> {
    let (negative, digits, scale) = read(blob).filter(|(_, digits, _)| digits.len() <= 38)?;
    let mantissa = digits.fold(0, |number: i128, digit| number * 10 + i128::from(digit));
    Some((if negative { -mantissa } else { mantissa }, scale))
}

pub fn decode(blob: &[u8]) -> Option<BigDecimal> {
    if let Some((mantissa, scale)) = decode_small(blob) {
        return Some(BigDecimal::new(mantissa.into(), scale));
    }
    let (negative, digits, scale) = read(blob)?;
    let sign = if negative { Sign::Minus } else { Sign::Plus };
    Some(BigDecimal::new(BigInt::from_radix_be(sign, &digits.collect::<Vec<_>>(), 10)?, scale))
}

/// The quotient cut after `scale` fractional digits; `None` for a division by zero.
pub fn divide_down(dividend: &BigDecimal, divisor: &BigDecimal, scale: i64) -> Option<BigDecimal> {
    let common = dividend.fractional_digit_count().max(divisor.fractional_digit_count());
    let whole = |number: &BigDecimal, scale| number.with_scale(scale).into_bigint_and_scale().0;
    (!divisor.is_zero()).then(|| BigDecimal::new(whole(dividend, common + scale) / whole(divisor, common), scale))
}

/// The quotient rounded once, halves away from zero; `None` for a division by zero.
pub fn divide(dividend: &BigDecimal, divisor: &BigDecimal, scale: i64) -> Option<BigDecimal> {
    Some(divide_down(dividend, divisor, scale + 1)?.with_scale_round(scale, RoundingMode::HalfUp))
}

/// An exact sum that stays in a machine integer for as long as it can.
#[derive(Debug, Default)]
pub struct Sum {
    mantissa: i128,
    scale: i64,
    overflow: Option<Box<BigDecimal>>,
}

impl Sum {
    /// `None` when the blob is no number.
    pub fn add(&mut self, blob: &[u8], negated: bool) -> Option<()> {
        let sign = if negated { -1 } else { 1 };
        let widened = |mantissa: i128, by: i64| mantissa.checked_mul(10_i128.checked_pow(by.try_into().ok()?)?);
        let small = decode_small(blob).and_then(|(mantissa, scale)| {
            let common = scale.max(self.scale);
            Some((
                widened(self.mantissa, common - self.scale)?.checked_add(widened(mantissa * sign, common - scale)?)?,
                common,
            ))
        });
        match small {
            Some(sum) => (self.mantissa, self.scale) = sum,
            None => **self.overflow.get_or_insert_default() += decode(blob)? * sign,
        }
        Some(())
    }

    pub fn total(&self) -> BigDecimal {
        let small = BigDecimal::new(self.mantissa.into(), self.scale);
        self.overflow.as_deref().map_or_else(|| small.clone(), |overflow| overflow + &small)
    }
}
