//! The versions that can be written, and what sets them apart.

/// The versions that can be written, from the oldest to the newest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PakVersion {
    V3,
    V4,
    V5,
    V6,
    V7,
    /// Engine 4.22's layout, which stores the same number as the next one.
    V8a,
    V8b,
    V9,
    V10,
    V11,
}

impl PakVersion {
    pub const NAMES: &[&str] = &["3", "4", "5", "6", "7", "8", "8a", "8b", "9", "10", "11"];

    // The first version that has each of these.
    pub const ENCRYPTED_INDEX: Self = Self::V4;
    pub const RELATIVE_BLOCKS: Self = Self::V5;
    pub const DELETE_RECORDS: Self = Self::V6;
    pub const KEY_GUID: Self = Self::V7;
    pub const PATH_HASH_INDEX: Self = Self::V10;

    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "3" => Self::V3,
            "4" => Self::V4,
            "5" => Self::V5,
            "6" => Self::V6,
            "7" => Self::V7,
            "8a" => Self::V8a,
            "8" | "8b" => Self::V8b,
            "9" => Self::V9,
            "10" => Self::V10,
            "11" => Self::V11,
            _ => return None,
        })
    }

    /// What the footer stores.
    pub fn number(self) -> u32 {
        match self {
            Self::V3 => 3,
            Self::V4 => 4,
            Self::V5 => 5,
            Self::V6 => 6,
            Self::V7 => 7,
            Self::V8a | Self::V8b => 8,
            Self::V9 => 9,
            Self::V10 => 10,
            Self::V11 => 11,
        }
    }

    /// How many compression methods the footer has room to name.
    pub fn method_slots(self) -> usize {
        match self {
            _ if self < Self::V8a => 0,
            Self::V8a => 4,
            _ => 5,
        }
    }
}
