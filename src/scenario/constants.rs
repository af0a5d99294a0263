//! Values that the host and the shaders share. Each is declared once, in Rust, through the macros
//! here, and `kernel::config` writes it out as typed WGSL with its comment.

/// A value as WGSL writes it.
pub(crate) trait Wgsl {
    fn type_name(&self) -> String {
        "u32".into()
    }

    fn literal(&self) -> String;
}

impl Wgsl for u32 {
    fn literal(&self) -> String {
        if *self < 1 << 30 { format!("{self}u") } else { format!("{self:#x}u") }
    }
}

impl Wgsl for usize {
    fn literal(&self) -> String {
        format!("{self}u")
    }
}

impl Wgsl for i32 {
    fn type_name(&self) -> String {
        "i32".into()
    }

    fn literal(&self) -> String {
        format!("{self}i")
    }
}

impl Wgsl for bool {
    fn type_name(&self) -> String {
        "bool".into()
    }

    fn literal(&self) -> String {
        self.to_string()
    }
}

impl Wgsl for u64 {
    fn type_name(&self) -> String {
        0i64.type_name()
    }

    fn literal(&self) -> String {
        self.cast_signed().literal()
    }
}

/// Two words, the low one first.
impl Wgsl for i64 {
    fn type_name(&self) -> String {
        "vec2u".into()
    }

    fn literal(&self) -> String {
        crate::host::words::to_two(self.cast_unsigned()).literal()
    }
}

impl<const COUNT: usize> Wgsl for [u32; COUNT] {
    fn type_name(&self) -> String {
        if COUNT <= 4 { format!("vec{COUNT}u") } else { format!("array<u32, {COUNT}>") }
    }

    fn literal(&self) -> String {
        format!("{}({})", self.type_name(), self.map(|word| word.literal()).join(", "))
    }
}

/// WGSL has no empty arrays, so there must be an element.
impl<T: Wgsl> Wgsl for Vec<T> {
    fn type_name(&self) -> String {
        format!("array<{}, {}>", self[0].type_name(), self.len())
    }

    fn literal(&self) -> String {
        format!("array({})", self.iter().map(T::literal).collect::<Vec<_>>().join(", "))
    }
}

/// A constant, or a field of a struct.
pub(crate) struct Declared {
    pub name: String,
    pub comment: &'static [&'static str],
    pub type_name: String,
    pub literal: String,
}

impl Declared {
    pub fn new(
        name: impl Into<String>,
        comment: &'static [&'static str],
        value: &impl Wgsl,
    ) -> Self {
        Self { name: name.into(), comment, type_name: value.type_name(), literal: value.literal() }
    }
}

/// A struct whose fields the shaders know, as constants or as a struct of their own.
macro_rules! shared_struct {
    (
        $(#[$attribute:meta])*
        struct $name:ident { $($(#[doc = $comment:literal])* $field:ident: $kind:ty,)* }
    ) => {
        $(#[$attribute])*
        pub(crate) struct $name { $($(#[doc = $comment])* pub $field: $kind,)* }

        impl $name {
            pub(crate) fn declared(&self) -> Vec<$crate::scenario::constants::Declared> {
                use $crate::scenario::constants::Declared;
                vec![$(Declared::new(stringify!($field), &[$($comment),*], &self.$field)),*]
            }
        }

        impl $crate::scenario::constants::Wgsl for $name {
            fn type_name(&self) -> String {
                stringify!($name).into()
            }

            fn literal(&self) -> String {
                let fields: Vec<_> = self.declared().into_iter().map(|one| one.literal).collect();
                format!("{}({})", self.type_name(), fields.join(", "))
            }
        }
    };
}

/// An enum whose variants the shaders know as numbered constants, each named after a prefix.
macro_rules! shared_enum {
    (
        $(#[$attribute:meta])*
        $visibility:vis enum $name:ident as $prefix:literal {
            $($(#[doc = $comment:literal])* $variant:ident,)*
            $(; $($own:ident)+)?
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visibility enum $name { $($(#[doc = $comment])* $variant,)* $($(#[doc(hidden)] $own,)+)? }

        impl $name {
            /// Every one, in the order of its number.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
            $(
                /// Those that follow them, for a user's own rules to add in the file's order.
                pub const OWN: &[Self] = &[$(Self::$own),+];

                /// The one that has this number.
                pub fn numbered(number: u32) -> Option<Self> {
                    [$(Self::$own),+].get((number as usize).wrapping_sub(Self::ALL.len()))
                        .or(Self::ALL.get(number as usize))
                        .copied()
                }
            )?

            pub(crate) fn declared() -> Vec<$crate::scenario::constants::Declared> {
                use $crate::scenario::constants::{Declared, Wgsl};
                let comments: &[&[&str]] = &[$(&[$($comment),*]),*];
                let declare = |(&one, &comment): (&Self, _)| Declared::new(one.literal(), comment, &(one as u32));
                Self::ALL.iter().zip(comments).map(declare).collect()
            }
        }

        impl $crate::scenario::constants::Wgsl for $name {
            fn literal(&self) -> String {
                format!("{}{}", $prefix, heck::AsShoutySnakeCase(format!("{self:?}")))
            }
        }
    };
}

/// Plain constants, and a function `declared` that lists them, each named after a prefix.
macro_rules! shared_constants {
    ($prefix:literal; $($(#[doc = $comment:literal])* $name:ident: $kind:ty = $value:expr;)*) => {
        $($(#[doc = $comment])* pub(crate) const $name: $kind = $value;)*

        pub(crate) fn declared() -> Vec<$crate::scenario::constants::Declared> {
            use $crate::scenario::constants::Declared;
            vec![$(Declared::new(concat!($prefix, stringify!($name)), &[$($comment),*], &$name)),*]
        }
    };
}

pub(crate) use {shared_constants, shared_enum, shared_struct};
