//! An archive of every format, and of every way in which a member can be stored.

use crate::harness::{Files, World};
use crate::samples::iostore::{Container, Encryption};
use crate::samples::larian::{self, Lspk};
use crate::samples::other_paks::{chromium, gzip, popcap, starbound};
use crate::samples::unreal::Pak;
use crate::samples::zip::{self, zip};
use crate::samples::{enpak2, noise, quake};

const BLOCK_SIZE: usize = 64 << 10;

type Members<'a> = [(&'a str, &'a [u8])];
/// Writes an archive at a path that has no extension yet.
pub type Writer = fn(&World, &str, &Members);

/// Each archive's place, without its extension. Those in `www` are read from a server.
const ARCHIVES: [(&str, Writer); 16] = [
    ("local/enpak1", write_enpak1),
    ("local/enpak2", |w, stem, members| {
        write_pak(w, stem, enpak2(members))
    }),
    ("local/quake", |w, stem, members| {
        write_pak(w, stem, quake(members))
    }),
    ("local/popcap", |w, stem, members| {
        write_pak(w, stem, popcap(members))
    }),
    ("local/starbound", write_starbound),
    ("local/chromium", write_chromium),
    ("local/unreal", write_compressed_unreal),
    ("local/encrypted-unreal", write_encrypted_unreal),
    ("local/iostore", write_container),
    ("local/encrypted-iostore", write_encrypted_container),
    ("local/zip", write_zip),
    ("local/larian", write_larian_in_parts),
    ("local/solid-larian", write_solid_larian),
    ("www/unreal", write_compressed_unreal),
    ("www/iostore", write_container),
    ("www/zip", write_zip),
];

/// Gives the members that they hold, as `PLACE/ARCHIVE/PATH`. No two have the same bytes.
pub fn write_all(w: &World, largest_member: usize) -> Files {
    let mut all = Files::new();
    for (stem, write) in ARCHIVES {
        let mut members = Vec::new();
        for number in 0..60 {
            let path = match stem {
                "local/chromium" => number.to_string(),
                _ => format!("d{}/{number}", number / 20),
            };
            let size = 100 + largest_member * number * number / (60 * 60);
            members.push((path, noise((all.len() + number) as u64, size)));
        }
        let borrowed = members.iter().map(|(path, bytes)| (&**path, &**bytes));
        write(w, stem, &borrowed.collect::<Vec<_>>());
        for (path, bytes) in members {
            all.insert(format!("{stem}/{path}"), bytes);
        }
    }
    all
}

fn write_pak(w: &World, stem: &str, bytes: Vec<u8>) {
    w.write(&format!("{stem}.pak"), bytes);
}

fn write_enpak1(w: &World, stem: &str, members: &Members) {
    w.write_tree("enpak1", &crate::harness::files(members));
    let line = format!("mkdir -p local; pakfs pack enpak1 --to {stem}.pak --format enpak1");
    w.run(&line).ok();
}

fn write_starbound(w: &World, stem: &str, members: &Members) {
    write_pak(w, stem, starbound(serde_json::json!({}), members));
}

fn write_chromium(w: &World, stem: &str, members: &Members) {
    let mut entries = Vec::new();
    for (name, bytes) in members {
        let id: u16 = name.parse().unwrap();
        let is_stored = id.is_multiple_of(2);
        entries.push((
            id,
            if is_stored {
                bytes.to_vec()
            } else {
                gzip(bytes)
            },
        ));
    }
    write_pak(w, stem, chromium(5, &entries, &[]));
}

pub fn write_compressed_unreal(w: &World, stem: &str, members: &Members) {
    let mut pak = Pak::new(11, "Zlib", members);
    pak.block_size = BLOCK_SIZE;
    write_pak(w, stem, pak.build());
}

fn write_encrypted_unreal(w: &World, stem: &str, members: &Members) {
    let mut pak = Pak::new(15, "", members);
    pak.encrypt_data = true;
    pak.encrypt_index = true;
    pak.ctr = true;
    write_pak(w, stem, pak.build());
}

fn write_container(w: &World, stem: &str, members: &Members) {
    write_partitions(w, stem, Container::new(8, "LZ4", members));
}

fn write_encrypted_container(w: &World, stem: &str, members: &Members) {
    let mut container = Container::new(5, "Zstd", members);
    container.encryption = Encryption::Ecb;
    write_partitions(w, stem, container);
}

fn write_partitions(w: &World, stem: &str, mut container: Container) {
    container.block_size = BLOCK_SIZE;
    container.partition_size = 1 << 20;
    for (path, bytes) in container.build().files(stem) {
        w.write(&path, bytes);
    }
}

pub fn write_zip(w: &World, stem: &str, members: &Members) {
    write_pak(w, stem, zip(zip::DEFLATE, members));
}

pub fn write_larian_in_parts(w: &World, stem: &str, members: &Members) {
    let methods = [larian::STORED, larian::ZLIB, larian::LZ4, larian::ZSTD];
    let mut entries = Vec::new();
    for (number, (path, bytes)) in members.iter().enumerate() {
        let entry = larian::Entry::new(path, methods[number % methods.len()], bytes);
        entries.push(entry.in_part(u8::from(number % 3 == 0)));
    }
    let [first, second] = Lspk::new(18, &entries).parts().try_into().unwrap();
    write_pak(w, stem, first);
    write_pak(w, &format!("{stem}_1"), second);
}

fn write_solid_larian(w: &World, stem: &str, members: &Members) {
    write_pak(w, stem, Lspk::solid(13, members).build());
}
