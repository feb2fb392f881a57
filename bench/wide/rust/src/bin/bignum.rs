//! Digits of pi, modular powers and conversions between radices, with big integers.
use std::collections::BTreeMap;

use num_bigint::{BigInt, BigUint};

/// arctan(1 / x), scaled by `one`.
fn arctan_of_inverse(x: u32, one: &BigInt) -> BigInt {
    let (mut power, mut sum) = (one / x, BigInt::ZERO);
    for term in 0u32.. {
        if power == BigInt::ZERO {
            break;
        }
        let part = &power / (2 * term + 1);
        sum += if term % 2 == 0 { part } else { -part };
        power /= x * x;
    }
    sum
}

fn main() {
    let one = BigInt::from(10).pow(15_000);
    let pi: BigInt = arctan_of_inverse(5, &one) * 16 - arctan_of_inverse(239, &one) * 4;
    let digits = pi.to_string();

    let mut remainders = BTreeMap::new();
    for chunk in digits.as_bytes().chunks(300) {
        let modulus = BigUint::parse_bytes(chunk, 10).unwrap() | BigUint::from(3u8);
        let power = BigUint::from(65_537u32).modpow(&(&modulus >> 1), &modulus);
        let root = (power.pow(40) + &modulus).sqrt();
        *remainders.entry((root % 97u32).to_str_radix(7)).or_insert(0) += 1;
    }
    let factorial: BigUint = (1..12_000u32).map(BigUint::from).product();
    println!("{} {} {}", &digits[14_900..14_920], remainders.len(), (&factorial * &factorial).to_string().len());
}
