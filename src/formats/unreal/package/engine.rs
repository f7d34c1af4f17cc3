//! Releases of the engine, and the version numbers that they give to packages.

use std::fmt;
use std::ops::RangeInclusive;

/// A major and a minor number, as in `Engine(5, 4)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Engine(pub u8, pub u8);

impl Engine {
    /// The newest release that pakfs knows.
    pub const NEWEST: Self = Self(6, 0);

    pub fn versions(self) -> Versions {
        let release = RELEASES.iter().rfind(|(_, first, _)| *first <= self);
        release.unwrap_or(&RELEASES[0]).0
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// The object versions. `ue5` is 0 in UE4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Versions {
    pub ue4: i32,
    pub ue5: i32,
}

/// Each pair of versions, with the first and the last release that has it.
const RELEASES: [(Versions, Engine, Engine); 19] = [
    (Versions::ue4(482), Engine(4, 10), Engine(4, 10)),
    (Versions::ue4(498), Engine(4, 11), Engine(4, 11)),
    (Versions::ue4(504), Engine(4, 12), Engine(4, 12)),
    (Versions::ue4(505), Engine(4, 13), Engine(4, 13)),
    (Versions::ue4(508), Engine(4, 14), Engine(4, 14)),
    (Versions::ue4(510), Engine(4, 15), Engine(4, 15)),
    (Versions::ue4(513), Engine(4, 16), Engine(4, 17)),
    (Versions::ue4(514), Engine(4, 18), Engine(4, 18)),
    (Versions::ue4(516), Engine(4, 19), Engine(4, 20)),
    (Versions::ue4(517), Engine(4, 21), Engine(4, 23)),
    (Versions::ue4(518), Engine(4, 24), Engine(4, 25)),
    (Versions::ue4(522), Engine(4, 26), Engine(4, 27)),
    (Versions::ue5(1004), Engine(5, 0), Engine(5, 0)),
    (Versions::ue5(1008), Engine(5, 1), Engine(5, 1)),
    (Versions::ue5(1009), Engine(5, 2), Engine(5, 3)),
    (Versions::ue5(1012), Engine(5, 4), Engine(5, 4)),
    (Versions::ue5(1013), Engine(5, 5), Engine(5, 5)),
    (Versions::ue5(1017), Engine(5, 6), Engine(5, 6)),
    (Versions::ue5(1018), Engine(5, 7), Engine(6, 0)),
];

impl Versions {
    pub const fn ue4(ue4: i32) -> Self {
        Self { ue4, ue5: 0 }
    }

    pub const fn ue5(ue5: i32) -> Self {
        Self { ue4: 522, ue5 }
    }

    /// The releases with these versions. A build from between two releases counts as the earlier.
    pub fn engines(self) -> RangeInclusive<Engine> {
        let own = match self.ue5 {
            ..=0 => self,
            ue5 => Self::ue5(ue5.max(1004)),
        };
        match RELEASES.iter().rfind(|(versions, ..)| *versions <= own) {
            Some(&(_, first, last)) => first..=last,
            None => Engine(4, 0)..=Engine(4, 9),
        }
    }
}
