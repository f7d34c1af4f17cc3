//! The types of an attribute's value.

use Number::{Double, Float, Signed, Unsigned};
use Shape::{Bool, Buffer, Guid, Nothing, Numbers, Text, Translated};

/// A position in [`TYPES`], which is the number that a file has.
#[derive(Clone, Copy)]
pub struct Type(u8);

/// How the values of a type are stored.
#[derive(Clone, Copy)]
pub enum Shape {
    Nothing,
    Bool,
    /// One number, a vector, or a matrix. A matrix is stored by columns.
    Numbers {
        number: Number,
        rows: usize,
        columns: usize,
    },
    /// UTF-8 and a NUL, also for the types that are called wide.
    Text,
    Buffer,
    Guid,
    Translated {
        has_arguments: bool,
    },
}

/// A whole number comes with its length in bytes.
#[derive(Clone, Copy)]
pub enum Number {
    Unsigned(usize),
    Signed(usize),
    Float,
    Double,
}

const fn grid(number: Number, rows: usize, columns: usize) -> Shape {
    Numbers {
        number,
        rows,
        columns,
    }
}

const fn one(number: Number) -> Shape {
    grid(number, 1, 1)
}

const fn translated(has_arguments: bool) -> Shape {
    Translated { has_arguments }
}

const TYPES: [(&str, Shape); 34] = [
    ("None", Nothing),
    ("uint8", one(Unsigned(1))),
    ("int16", one(Signed(2))),
    ("uint16", one(Unsigned(2))),
    ("int32", one(Signed(4))),
    ("uint32", one(Unsigned(4))),
    ("float", one(Float)),
    ("double", one(Double)),
    ("ivec2", grid(Signed(4), 1, 2)),
    ("ivec3", grid(Signed(4), 1, 3)),
    ("ivec4", grid(Signed(4), 1, 4)),
    ("fvec2", grid(Float, 1, 2)),
    ("fvec3", grid(Float, 1, 3)),
    ("fvec4", grid(Float, 1, 4)),
    ("mat2x2", grid(Float, 2, 2)),
    ("mat3x3", grid(Float, 3, 3)),
    ("mat3x4", grid(Float, 3, 4)),
    ("mat4x3", grid(Float, 4, 3)),
    ("mat4x4", grid(Float, 4, 4)),
    ("bool", Bool),
    ("string", Text),
    ("path", Text),
    ("FixedString", Text),
    ("LSString", Text),
    ("uint64", one(Unsigned(8))),
    ("ScratchBuffer", Buffer),
    ("old_int64", one(Signed(8))),
    ("int8", one(Signed(1))),
    ("TranslatedString", translated(false)),
    ("WString", Text),
    ("LSWString", Text),
    ("guid", Guid),
    ("int64", one(Signed(8))),
    ("TranslatedFSString", translated(true)),
];

impl Type {
    pub fn numbered(number: u8) -> Option<Self> {
        (usize::from(number) < TYPES.len()).then_some(Self(number))
    }

    pub fn named(name: &str) -> Option<Self> {
        let mut types = (0..).zip(&TYPES);
        let found = types.find(|(_, (it, _))| it.eq_ignore_ascii_case(name));
        found.map(|(number, _)| Self(number))
    }

    pub fn number(self) -> u8 {
        self.0
    }

    pub fn name(self) -> &'static str {
        TYPES[usize::from(self.0)].0
    }

    pub fn shape(self) -> Shape {
        TYPES[usize::from(self.0)].1
    }
}

impl Number {
    pub fn bytes(self) -> usize {
        match self {
            Unsigned(len) | Signed(len) => len,
            Float => 4,
            Double => 8,
        }
    }
}
