#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    pakfs::fuzzing::larian::edited_lsx(bytes);
});
