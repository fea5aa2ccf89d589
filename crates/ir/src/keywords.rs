//! Enums whose variants each have a spelling in LLVM's text.

/// Defines an enum with `ALL`, `name`, `from_name` and `Display`.
macro_rules! keywords {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[$doc])* $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The spelling in LLVM's text.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            #[inline]
            #[allow(non_upper_case_globals)]
            pub fn from_name(name: &[u8]) -> Option<Self> {
                // Byte-string patterns compile to a decision tree; `str` patterns are compared one by one.
                $(const $variant: &[u8] = $text.as_bytes();)*
                match name {
                    $($variant => Some(Self::$variant),)*
                    _ => Option::None,
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}

pub(crate) use keywords;
