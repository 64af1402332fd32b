//! The embedded engine's decimals, against `bigdecimal`.

use bigdecimal::BigDecimal;
use onegate_sql::embedded::number::{Sum, decode, divide, encode};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn number() -> impl Strategy<Value = BigDecimal> {
    let mantissa = prop_oneof![-120..120_i128, any::<i128>()];
    (mantissa, -3..40_i64).prop_map(|(mantissa, scale)| BigDecimal::new(mantissa.into(), scale))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn blobs_sort_and_sum_as_their_numbers(numbers in prop::collection::vec(number(), 1..12)) {
        let blobs: Vec<Vec<u8>> = numbers.iter().map(|number| encode(number).unwrap()).collect();
        let mut sum = Sum::default();
        for (number, blob) in numbers.iter().zip(&blobs) {
            prop_assert_eq!(&decode(blob).unwrap(), number);
            prop_assert_eq!(blob.cmp(&blobs[0]), number.cmp(&numbers[0]));
            sum.add(blob, false).unwrap();
        }
        sum.add(&blobs[0], true).unwrap();
        prop_assert_eq!(sum.total(), numbers[1..].iter().sum::<BigDecimal>());
    }
}

#[test]
fn a_quotient_is_rounded_once_and_away_from_zero() {
    for (dividend, divisor, expected) in
        [("1", "8", Some("0.13")), ("-1", "8", Some("-0.13")), ("0.0449", "10e-1", Some("0.04")), ("1", "0.0", None)]
    {
        let quotient = divide(&dividend.parse().unwrap(), &divisor.parse().unwrap(), 2);
        assert_eq!(quotient.map(|quotient| quotient.to_plain_string()).as_deref(), expected);
    }
}
