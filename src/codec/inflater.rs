//! A deflate decoder that can be copied in the middle of its stream.
//!
//! zlib-rs offers that only through zlib's C interface, hence the `unsafe`.

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::ptr;

use libz_rs_sys as zlib;

use super::Codec;
use crate::base::error::{Error, Result, error, fail};

/// A decoder takes about 48 KiB: a window of 32 KiB, and the code tables.
pub struct Inflater(Box<zlib::z_stream>);

// SAFETY: the stream owns its state, and points to nothing else between two calls.
unsafe impl Send for Inflater {}
// SAFETY: all that is done through `&self` is copying, which writes nothing to the original.
unsafe impl Sync for Inflater {}

/// What one call of [`Inflater::inflate`] did.
pub struct Progress {
    pub consumed: usize,
    pub written: usize,
    /// The stream is at its end, and its checksum, if it has one, is right.
    pub has_ended: bool,
}

impl Inflater {
    pub fn new(codec: &Codec) -> Result<Self> {
        // The sign and the size of this number tell zlib which header is around the data.
        let window_bits = match codec {
            Codec::Deflate => -15,
            Codec::Zlib => 15,
            Codec::Gzip => 15 + 16,
            _ => fail!(Unsupported, "{} is not a kind of deflate", codec.name()),
        };
        let mut stream = Box::<zlib::z_stream>::default();
        stream.zalloc = Some(allocate);
        stream.zfree = Some(free);
        let size = size_of::<zlib::z_stream>() as c_int;
        // SAFETY: the stream is valid and new, and the version and the size are the library's.
        let status =
            unsafe { zlib::inflateInit2_(&mut *stream, window_bits, zlib::zlibVersion(), size) };
        if status != zlib::Z_OK {
            return Err(out_of_memory());
        }
        let mut inflater = Self(stream);
        inflater.forget_buffers();
        Ok(inflater)
    }

    pub fn try_clone(&self) -> Result<Self> {
        let mut copy = Box::<zlib::z_stream>::default();
        // SAFETY: both streams are valid, and the original has been initialised.
        let status = unsafe { zlib::inflateCopy(&mut *copy, &*self.0) };
        if status != zlib::Z_OK {
            return Err(out_of_memory());
        }
        Ok(Self(copy))
    }

    /// Goes on until the input is used up or the output is full. The error is the library's
    /// account of the damage.
    pub fn inflate(&mut self, input: &[u8], output: &mut [u8]) -> Result<Progress, String> {
        let input_len = u32::try_from(input.len()).unwrap_or(u32::MAX);
        let output_len = u32::try_from(output.len()).unwrap_or(u32::MAX);
        self.0.next_in = input.as_ptr();
        self.0.avail_in = input_len;
        self.0.next_out = output.as_mut_ptr();
        self.0.avail_out = output_len;
        // SAFETY: the stream has been initialised, and both buffers have the lengths given.
        let status = unsafe { zlib::inflate(&mut *self.0, zlib::Z_NO_FLUSH) };
        let progress = Progress {
            consumed: (input_len - self.0.avail_in) as usize,
            written: (output_len - self.0.avail_out) as usize,
            has_ended: status == zlib::Z_STREAM_END,
        };
        self.forget_buffers();
        match status {
            // Z_BUF_ERROR says only that there was nothing to do.
            zlib::Z_OK | zlib::Z_STREAM_END | zlib::Z_BUF_ERROR => Ok(progress),
            _ => Err(self.message()),
        }
    }

    /// The pointers must not be null, or the library refuses to copy the stream.
    fn forget_buffers(&mut self) {
        self.0.next_in = ptr::dangling();
        self.0.avail_in = 0;
        self.0.next_out = ptr::dangling_mut();
        self.0.avail_out = 0;
    }

    fn message(&self) -> String {
        if self.0.msg.is_null() {
            return "it does not decode".into();
        }
        // SAFETY: the library points it only to constants that end in a NUL.
        let message = unsafe { CStr::from_ptr(self.0.msg) };
        message.to_string_lossy().into_owned()
    }
}

impl Drop for Inflater {
    fn drop(&mut self) {
        // SAFETY: the stream has been initialised, and is not used again.
        unsafe { zlib::inflateEnd(&mut *self.0) };
    }
}

/// Gives a decoder and its copies plain `malloc`, in place of zlib-rs's aligned allocations.
///
/// glibc trims an aligned block, and hands the trimmings to other callers. The block
/// is then too short for the next request of its size, so each copy would grow the heap for good.
extern "C" fn allocate(_: *mut c_void, count: c_uint, size: c_uint) -> *mut c_void {
    // SAFETY: any size may be asked for, and zlib handles a null pointer.
    unsafe { libc::malloc(count as usize * size as usize) }
}

unsafe extern "C" fn free(_: *mut c_void, block: *mut c_void) {
    // SAFETY: zlib passes only what `allocate` gave it, and each block once.
    unsafe { libc::free(block) }
}

fn out_of_memory() -> Error {
    error!(OutOfResources, "there is no memory for a decoder")
}
