//! The sizes past which input is refused, so that a small hostile file cannot exhaust the machine.

use super::error::{Error, Result, fail};

pub const ENTRIES: u64 = 16_000_000;
pub const DEPTH: usize = 1_000;
pub const TABLE_BYTES: u64 = 2 << 30;
pub const BLOCK_BYTES: u64 = 256 << 20;
pub const TEXTURE_PIXELS: u64 = 8_192 * 8_192;
/// A row of pixels is decoded as a whole. No engine comes near this.
const TEXTURE_SIDE: u32 = 32_768;
/// Room for the largest texture and the model around it.
pub const VIEW_BYTES: u64 = 512 << 20;
/// The most of one model or package header that is parsed.
pub const ASSET_BYTES: u64 = 64 << 20;
/// The names of a package's objects once they are spelt out, or of all that its actors need.
pub const NAME_BYTES: usize = 512 << 20;
/// Each costs a kilobyte of JSON, however small it is.
pub const MESHES: usize = 4_096;
/// In the folder of one file's pictures.
pub const PICTURES: u64 = 65_536;
/// The most of a key file or a list that is read.
pub const TEXT_BYTES: u64 = 16 << 20;

pub fn check_entries(count: u64) -> Result<()> {
    if count > ENTRIES {
        fail!(
            Unsupported,
            "the table has {count} entries or more, past the limit of 16 million"
        );
    }
    Ok(())
}

pub fn check_table(bytes: u64) -> Result<()> {
    if bytes > TABLE_BYTES {
        fail!(
            Unsupported,
            "the table takes {bytes} bytes or more, past the limit of 2 GiB"
        );
    }
    Ok(())
}

/// Checks what a table of `stored` bytes decodes to. Larian's, whose entries are mostly padding,
/// shrink the most, to about a twelfth.
pub fn check_table_expansion(table: &str, stored: u64, decoded: u64) -> Result<()> {
    if decoded > stored.saturating_mul(32).max(16 << 20) {
        fail!(
            Unsupported,
            "{table} expands from {stored} to {decoded} bytes, past the limit of 32 times its size"
        );
    }
    Ok(())
}

/// Checks a count of entries from a table against the limit, and against the bytes left for them.
pub fn check_claim(count: u64, least_bytes_each: u64, bytes_left: u64) -> Result<()> {
    if count.saturating_mul(least_bytes_each) > bytes_left {
        let limit = if count > ENTRIES {
            ", and the limit is 16 million"
        } else {
            ""
        };
        let detail = format!(
            "it claims a count of {count} entries, but only {bytes_left} bytes follow{limit}"
        );
        return Err(Error::damaged("the table is damaged", detail));
    }
    check_entries(count)
}

pub fn check_sides(width: u32, height: u32) -> Result<()> {
    let pixels = u64::from(width) * u64::from(height);
    if pixels == 0 || pixels > TEXTURE_PIXELS || width.max(height) > TEXTURE_SIDE {
        fail!(
            Unsupported,
            "the texture is {width} by {height}, and must have from 1 pixel to the limit of 8,192 \
             by 8,192, with no side past 32,768"
        );
    }
    Ok(())
}

pub fn check_model(bytes: u64) -> Result<()> {
    if bytes > ASSET_BYTES {
        fail!(Unsupported, "the model is past the limit of 64 MiB");
    }
    Ok(())
}

/// Checks the decoded size of a binary file whose view is XML.
pub fn check_document(bytes: u64) -> Result<()> {
    if bytes > ASSET_BYTES {
        fail!(
            Unsupported,
            "in binary form it takes {bytes} bytes or more, past the limit of 64 MiB"
        );
    }
    Ok(())
}

pub fn check_meshes(count: usize) -> Result<()> {
    if count > MESHES {
        fail!(
            Unsupported,
            "the model has {count} meshes, past the limit of 4,096"
        );
    }
    Ok(())
}

pub fn check_pictures(count: u64) -> Result<()> {
    if count > PICTURES {
        fail!(
            Unsupported,
            "it has {count} pictures or more, past the limit of 65,536"
        );
    }
    Ok(())
}

pub fn check_view(bytes: u64) -> Result<()> {
    if bytes > VIEW_BYTES {
        fail!(
            Unsupported,
            "its view would take {bytes} bytes, past the limit of 512 MiB"
        );
    }
    Ok(())
}
