#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    pakfs::fuzzing::edited_xml(bytes);
});
