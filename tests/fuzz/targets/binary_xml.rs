#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    pakfs::fuzzing::binary_xml(bytes);
});
