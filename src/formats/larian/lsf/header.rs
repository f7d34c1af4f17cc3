//! The header of an LSF file.

use crate::base::cursor::Cursor;
use crate::base::error::{Result, fail};
use crate::base::limits;

pub const SIGNATURE: &[u8] = b"LSOF";

/// The major and minor version, the revision and the build of the engine that wrote a file.
pub type Engine = [u32; 4];

/// What decides how a file is laid out.
#[derive(Clone, Copy)]
pub struct Form {
    pub version: u32,
    pub engine: Engine,
    pub layout: Layout,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Short = 0,
    /// Nodes link to their siblings and attributes to the next, and nodes may have keys.
    Long = 1,
    /// The records are short, and only the number in the header differs.
    ShortMarked = 2,
}

/// The size of a section, and what it takes in the file. That is 0 if it is not compressed.
#[derive(Clone, Copy, Default)]
pub struct Size {
    pub decoded: u32,
    pub stored: u32,
}

pub struct Header {
    pub form: Form,
    pub names: Size,
    pub keys: Size,
    pub nodes: Size,
    pub attributes: Size,
    pub values: Size,
    /// The codec, numbered as in an archive's table.
    pub method: u8,
}

impl Form {
    /// The form of a file that has no original, and whose source names no engine.
    pub fn new(version: u32) -> Self {
        Self {
            version,
            engine: [0; 4],
            layout: Layout::Short,
        }
    }

    pub fn is_long(self) -> bool {
        self.version >= 3 && self.layout == Layout::Long
    }

    pub fn has_keys(self) -> bool {
        self.version >= 6 && self.layout == Layout::Long
    }

    /// Whether a translated string has a version. If not, it has its text.
    pub fn versions_strings(self, has_arguments: bool) -> bool {
        self.version >= 4 || (!has_arguments && self.engine >= [4, 0, 0, 26])
    }

    /// The bits that each number of the engine has, from the highest.
    fn engine_bits(version: u32) -> [u32; 4] {
        match version {
            ..5 => [4, 4, 8, 16],
            _ => [7, 8, 16, 31],
        }
    }

    pub fn check_engine(self) -> Result<()> {
        for (number, bits) in self.engine.into_iter().zip(Self::engine_bits(self.version)) {
            if number >> bits != 0 {
                fail!(
                    Unsupported,
                    "{number} is out of range for the engine's version in an LSF of version {}",
                    self.version
                );
            }
        }
        Ok(())
    }

    fn packed_engine(self) -> u64 {
        let fields = self.engine.into_iter().zip(Self::engine_bits(self.version));
        fields.fold(0, |packed, (number, bits)| {
            packed << bits | u64::from(number)
        })
    }
}

impl Header {
    pub fn read(file: &mut Cursor) -> Result<Self> {
        file.skip(SIGNATURE.len() as u64)?;
        let version = file.u32()?;
        if !(1..=7).contains(&version) {
            fail!(
                Unsupported,
                "it is an LSF of version {version}; pakfs reads 1 to 7"
            );
        }
        let engine = read_engine(file, version)?;
        let mut size = || {
            file.u32s()
                .map(|[decoded, stored]| Size { decoded, stored })
        };
        let names = size()?;
        let keys = match version {
            ..6 => Size::default(),
            _ => size()?,
        };
        let (nodes, attributes, values) = (size()?, size()?, size()?);
        let [method, ..] = file.array::<4>()?;
        let layout = match file.u32()? {
            1 => Layout::Long,
            2 => Layout::ShortMarked,
            _ => Layout::Short,
        };
        let header = Self {
            form: Form {
                version,
                engine,
                layout,
            },
            names,
            keys,
            nodes,
            attributes,
            values,
            method,
        };
        limits::check_document(header.decoded_bytes())?;
        Ok(header)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let version = self.form.version;
        let mut bytes = SIGNATURE.to_vec();
        bytes.extend(version.to_le_bytes());
        let engine_len = if version < 5 { 4 } else { 8 };
        bytes.extend(&self.form.packed_engine().to_le_bytes()[..engine_len]);
        for size in self.sizes() {
            bytes.extend(size.decoded.to_le_bytes());
            bytes.extend(size.stored.to_le_bytes());
        }
        bytes.extend([self.method, 0, 0, 0]);
        bytes.extend((self.form.layout as u32).to_le_bytes());
        bytes
    }

    /// The size of all sections together.
    pub fn decoded_bytes(&self) -> u64 {
        self.sizes().map(|size| u64::from(size.decoded)).sum()
    }

    /// The sizes that this version has, in the header's order.
    fn sizes(&self) -> impl Iterator<Item = Size> {
        let keys = (self.form.version >= 6).then_some(self.keys);
        let rest = [self.nodes, self.attributes, self.values];
        [self.names].into_iter().chain(keys).chain(rest)
    }
}

fn read_engine(file: &mut Cursor, version: u32) -> Result<Engine> {
    let mut packed = match version {
        ..5 => u64::from(file.u32()?),
        _ => file.u64()?,
    };
    let mut engine = [0; 4];
    for (number, bits) in engine.iter_mut().zip(Form::engine_bits(version)).rev() {
        *number = (packed & ((1 << bits) - 1)) as u32;
        packed >>= bits;
    }
    Ok(engine)
}
