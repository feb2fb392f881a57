//! Exact conversions between `double` and the narrower floats, which LLVM's text writes as doubles.
//!
//! The processor's conversions will not do: they quiet a signalling NaN.

use heddle_plugin::Type;

const DOUBLE: Format = Format { exponent: 11, fraction: 52 };

/// The widths of an IEEE format's fields.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    exponent: u32,
    fraction: u32,
}

impl Format {
    /// The format of a float that is no wider than a double.
    pub fn of(ty: Type) -> Option<Self> {
        Some(match ty {
            Type::F16 => Self { exponent: 5, fraction: 10 },
            Type::BF16 => Self { exponent: 8, fraction: 7 },
            Type::F32 => Self { exponent: 8, fraction: 23 },
            Type::F64 => DOUBLE,
            _ => return None,
        })
    }

    fn top_exponent(self) -> i64 {
        (1 << self.exponent) - 1
    }

    /// What to add to a biased exponent to get a double's.
    fn rebias(self) -> i64 {
        DOUBLE.top_exponent() / 2 - self.top_exponent() / 2
    }

    fn split(self, bits: u64) -> (u64, i64, u64) {
        let sign = bits >> (self.exponent + self.fraction) & 1;
        (sign, (bits >> self.fraction) as i64 & self.top_exponent(), bits & ((1 << self.fraction) - 1))
    }

    fn join(self, sign: u64, exponent: i64, fraction: u64) -> u64 {
        (sign << self.exponent | exponent as u64) << self.fraction | fraction & ((1 << self.fraction) - 1)
    }

    /// The double that has the same value, or the same NaN payload.
    pub fn widen(self, bits: u64) -> u64 {
        let (sign, exponent, fraction) = self.split(bits);
        let fraction = fraction << (DOUBLE.fraction - self.fraction);
        match exponent {
            _ if exponent == self.top_exponent() => DOUBLE.join(sign, DOUBLE.top_exponent(), fraction),
            0 if fraction == 0 || self == DOUBLE => DOUBLE.join(sign, 0, fraction),
            0 => {
                let shift = DOUBLE.fraction - fraction.ilog2();
                DOUBLE.join(sign, self.rebias() + 1 - i64::from(shift), fraction << shift)
            }
            _ => DOUBLE.join(sign, exponent + self.rebias(), fraction),
        }
    }

    /// The bits that [widen](Self::widen) to `double`, if any do.
    pub fn narrow(self, double: u64) -> Option<u64> {
        let (sign, exponent, fraction) = DOUBLE.split(double);
        let dropped = DOUBLE.fraction - self.fraction;
        let bits = match exponent - self.rebias() {
            _ if self == DOUBLE => double,
            normal @ 1.. => self.join(sign, normal.min(self.top_exponent()), fraction >> dropped),
            tiny => self.join(sign, 0, (fraction | 1 << DOUBLE.fraction).unbounded_shr(dropped + (1 - tiny) as u32)),
        };
        (self.widen(bits) == double).then_some(bits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_survives_a_round_trip() {
        for format in [Type::F16, Type::BF16].map(|ty| Format::of(ty).unwrap()) {
            for bits in 0..=0xffff {
                assert_eq!(format.narrow(format.widen(bits)), Some(bits));
            }
        }
    }

    #[test]
    fn floats_convert_as_the_processor_does() {
        let format = Format::of(Type::F32).unwrap();
        for bits in (0..=u32::MAX).step_by(65521).chain([1, 0x7f80_0000, 0x8000_0000]) {
            let double = f64::from(f32::from_bits(bits));
            assert!(double.is_nan() || format.widen(bits.into()) == double.to_bits());
            assert_eq!(format.narrow(format.widen(bits.into())), Some(bits.into()));
        }
        for inexact in [0.1, 1e39, 1e-46, f64::MIN_POSITIVE / 2.0] {
            assert_eq!(format.narrow(f64::to_bits(inexact)), None);
        }
    }
}
