#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    pakfs::fuzzing::quake_assets::md3(bytes);
});
