//! Integer newtypes that stand in for enums and bit sets.
//!
//! A Rust enum with an unknown discriminant is undefined behaviour, so nothing that crosses the plugin boundary is
//! one: an old plugin simply sees a number that matches none of its constants.

/// Declares a transparent newtype that may sit in a column or cross the plugin boundary.
macro_rules! newtype {
    ($(#[$meta:meta])* $name:ident($repr:ty)) => {
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable, abi_stable::StableAbi)]
        #[repr(transparent)]
        pub struct $name($repr);

        impl $name {
            /// The number behind this value.
            #[inline]
            pub const fn to_raw(self) -> $repr {
                self.0
            }

            /// The inverse of [`Self::to_raw`].
            #[inline]
            pub const fn from_raw(raw: $repr) -> Self {
                Self(raw)
            }
        }
    };
}

/// Declares an enumeration that later releases may extend. Each member has a name, which is LLVM's where it has one.
macro_rules! open_enum {
    ($(#[$meta:meta])* $name:ident($repr:ty) {
        $($(#[$member_meta:meta])* $member:ident = $number:literal $text:literal,)*
    }) => {
        newtype!($(#[$meta])* $name($repr));

        #[allow(non_upper_case_globals, missing_docs)]
        impl $name {
            $($(#[$member_meta])* pub const $member: Self = Self($number);)*

            /// Every member that this version of the SDK knows.
            pub const ALL: &'static [Self] = &[$(Self::$member),*];

            #[doc(hidden)]
            pub const MEMBERS: &'static [(&'static str, $repr)] = &[$((stringify!($member), $number)),*];

            /// The member's name, or `"unknown"` for one from a later release.
            pub const fn name(self) -> &'static str {
                match self.0 {
                    $($number => $text,)*
                    _ => "unknown",
                }
            }

            /// The member called `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$member),)*
                    _ => None,
                }
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.write_str(self.name())
            }
        }
    };
}

/// Declares a set of bits.
macro_rules! bit_set {
    ($(#[$meta:meta])* $name:ident($repr:ty) { $($(#[$member_meta:meta])* $member:ident = $bit:literal,)* }) => {
        newtype!($(#[$meta])* #[derive(Default)] $name($repr));

        #[allow(missing_docs)]
        impl $name {
            pub const NONE: Self = Self(0);
            $($(#[$member_meta])* pub const $member: Self = Self(1 << $bit);)*

            #[doc(hidden)]
            pub const MEMBERS: &'static [(&'static str, $repr)] = &[$((stringify!($member), 1 << $bit)),*];

            /// Whether every bit of `other` is set.
            #[inline]
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// Whether any bit of `other` is set.
            #[inline]
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }

            /// `self | other`, for constants.
            #[inline]
            pub const fn with(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }

            /// This set less the bits of `other`.
            #[inline]
            pub const fn without(self, other: Self) -> Self {
                Self(self.0 & !other.0)
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;
            #[inline]
            fn bitor(self, other: Self) -> Self {
                self.with(other)
            }
        }

        impl std::ops::BitOrAssign for $name {
            #[inline]
            fn bitor_assign(&mut self, other: Self) {
                self.0 |= other.0;
            }
        }

        impl std::ops::BitAnd for $name {
            type Output = Self;
            #[inline]
            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let mut set = out.debug_set();
                $(if self.contains(Self::$member) {
                    set.entry(&format_args!(stringify!($member)));
                })*
                set.finish()
            }
        }
    };
}
