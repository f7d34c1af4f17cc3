//! The `.ucas` files that hold a container's blocks.

use std::path::Path;

use super::header::Header;
use crate::base::error::{Error, Kind, Result, error, fail};
use crate::base::threads;
use crate::source::Source;
use crate::source::remote::SIDE_BY_SIDE;

pub const ON_DEMAND: &str =
    "this is an on-demand table, whose data the game downloads from its publisher";

/// Games split a container at a gigabyte or more, and every partition stays open.
const MAX_PARTITIONS: u32 = 4096;

pub struct Partitions {
    /// A missing partition is kept as its error, which happens only when salvaging.
    partitions: Vec<Result<Partition>>,
    partition_size: u64,
}

struct Partition {
    file: Source,
    /// Its number among the archive's parts.
    part: u16,
}

impl Partitions {
    /// Opens the files beside `table`, and adds them to the archive's `parts`.
    pub fn open(
        table: &Source,
        header: &Header,
        salvage: bool,
        parts: &mut Vec<Source>,
    ) -> Result<Self> {
        if header.partitions > MAX_PARTITIONS {
            fail!(
                Unsupported,
                "the table has {} partitions, past the limit of 4,096",
                header.partitions
            );
        }
        let threads = table.remote().map_or(1, |_| SIDE_BY_SIDE);
        let files = threads::try_map(0..header.partitions, threads, |number| {
            match open_partition(table, header, number) {
                // A table without blocks loses nothing.
                Err(fault) if fault.kind == Kind::Damaged && (salvage || header.blocks == 0) => {
                    Ok(Err(fault))
                }
                Err(mut fault) if fault.kind == Kind::Damaged && number > 0 => {
                    fault.kind = Kind::PartlyDamaged;
                    Err(fault)
                }
                opened => opened.map(Ok),
            }
        })?;

        let mut partitions = Vec::new();
        for file in files {
            let part = parts.len() as u16;
            parts.extend(file.as_ref().ok().cloned());
            partitions.push(file.map(|file| Partition { file, part }));
        }
        Ok(Self {
            partitions,
            partition_size: header.partition_size,
        })
    }

    /// The part that holds the `len` bytes at a block's `position`, and their offset in it.
    #[inline]
    pub fn locate(&self, position: u64, len: u64) -> Result<(u16, u64)> {
        // Dividing is slow, and most containers have one partition.
        let mut number = 0;
        let mut offset = position;
        if position >= self.partition_size {
            number = position / self.partition_size;
            offset = position % self.partition_size;
        }
        let Some(partition) = self.partitions.get(number as usize) else {
            fail!(
                Damaged,
                "the table is damaged: a block lies in partition {number}, which it does not have"
            );
        };
        let partition = partition.as_ref().map_err(Error::clone)?;
        if !partition.file.contains(offset, len) {
            return Err(outside(&partition.file, offset, len));
        }
        Ok((partition.part, offset))
    }
}

#[cold]
fn outside(file: &Source, offset: u64, len: u64) -> Error {
    error!(
        Damaged,
        "its {len} bytes at offset {offset} lie outside {}, past its end at {}: that file is cut short or damaged",
        file.location.file_name(),
        file.len()
    )
}

fn open_partition(table: &Source, header: &Header, number: u32) -> Result<Source> {
    let table_name = table.location.file_name();
    let stem = Path::new(&table_name)
        .file_stem()
        .unwrap_or_default()
        .display();
    let name = match number {
        0 => format!("{stem}.ucas"),
        _ => format!("{stem}_s{number}.ucas"),
    };
    match table.sibling(&name)? {
        Some(file) if is_lfs_placeholder(&file)? => fail!(
            Damaged,
            "{name} is a placeholder of Git LFS, and not the data; `git lfs pull` fetches that"
        ),
        Some(file) => Ok(file),
        None if header.is_on_demand => fail!(Foreign, "{ON_DEMAND}: there is no {name}"),
        None if table.remote().is_some_and(|remote| remote.is_offline()) => {
            fail!(NotCached, "{name} is not in the download cache")
        }
        None => fail!(
            Damaged,
            "{name} is missing: it holds the data, and must lie beside the table"
        ),
    }
}

pub fn is_lfs_placeholder(file: &Source) -> Result<bool> {
    const LARGEST: u64 = 1024;
    Ok(file.len() <= LARGEST && file.has_at(0, b"version https://git-lfs")?)
}
