//! Just past each limit, a quick refusal. Just below, costs in step with size.
//!
//! The caps are on memory and on processor time, which other work on the machine does not change.

use crate::harness::{Ran, World};
use crate::samples::assets::tf;
use crate::samples::unreal::{Content, Pak};
use crate::samples::{Bytes, V1, enpak1, enpak2, quake};

fn capped(w: &World, line: &str) -> Ran {
    w.run(&format!("ulimit -d 200000 -t 10; ulimit -Sn 1024; {line}"))
}

#[test]
fn more_than_16_million_entries_are_refused() {
    let (w, count) = (World::new(), 16_000_001);
    let v2 = Bytes::default()
        .name("ENPAK")
        .u16s(&[0, 2])
        .u32s(&[30])
        .zeros(16);
    // Zeros are valid records in each format, so the rest of each file is a hole.
    for start in [
        Bytes::default().raw("PACK").u32s(&[12, count * 64]),
        Bytes::default().name("ENPAK").u16s(&[1, 1]),
        v2.clone().u32s(&[count]),
        v2.u32s(&[1, count - 1]),
    ] {
        w.write("a.pak", start.0);
        capped(&w, "truncate -s 1G a.pak; pakfs list a.pak").fails("the limit of 16 million");
    }
    w.write("a.pak", Bytes::default().fstring("/").u32s(&[count]).0);
    w.write_at(
        "a.pak",
        1 << 30,
        Bytes::default()
            .u32s(&[0x5A6F12E1, 3])
            .u64s(&[0, 1 << 30])
            .zeros(20)
            .0,
    );
    capped(&w, "pakfs list a.pak").fails("the limit of 16 million");
}

#[test]
fn a_table_of_more_than_2_gib_is_refused() {
    let (w, size) = (World::new(), (2 << 30) + 64);
    w.write(
        "quake.pak",
        Bytes::default().raw("PACK").u32s(&[12, size as u32]).0,
    );
    w.write_at(
        "unreal.pak",
        size,
        Bytes::default()
            .u32s(&[0x5A6F12E1, 3])
            .u64s(&[0, size])
            .zeros(20)
            .0,
    );
    capped(&w, "truncate -s 3G quake.pak; pakfs list quake.pak").fails("the limit of 2 GiB");
    capped(&w, "pakfs list unreal.pak").fails("the limit of 2 GiB");
}

#[test]
fn folders_go_1000_deep_and_no_further() {
    let w = World::new();
    let folders = |depth| format!("{}\\", "d".repeat(200)).repeat(depth);
    w.write(
        "deep.pak",
        enpak2(
            &(0..50)
                .map(|number| (format!("{}{number}", folders(1000)), "x"))
                .collect::<Vec<_>>(),
        ),
    );
    assert_eq!(
        capped(&w, "pakfs list deep.pak | wc -l; pakfs extract deep.pak --to out; find out -type f | wc -l; rm -r out")
            .ok(),
        "50\n50\n"
    );
    assert_eq!(
        capped(
            &w,
            "pakfs mount deep.pak m >/dev/null; find m -name 7 -execdir cat {} +"
        )
        .ok(),
        "x"
    );
    w.write("2.pak", enpak2(&[(folders(1001), "x")]));
    w.write(
        "1.pak",
        enpak1(1, &[[V1::Open("d"); 1001], [V1::Close(0); 1001]].concat()),
    );
    for pak in ["1.pak", "2.pak"] {
        capped(&w, &format!("pakfs list {pak}")).fails("the limit of 1,000 levels");
    }
}

#[test]
fn a_block_may_claim_256_mib_but_is_given_memory_only_for_what_it_can_hold() {
    let w = World::new();
    for codec in ["Zlib", "Gzip", "LZ4", "Zstd", "Oodle"] {
        let pak = Pak::new(11, codec, &[("", ""); 0]);
        w.write(
            "past.pak",
            pak.clone()
                .with("a", Content::Claim((256 << 20) + 1))
                .build(),
        );
        capped(&w, "pakfs list past.pak").fails("the limit of 256 MiB");
        w.write(
            "below.pak",
            (0..1000)
                .fold(pak, |pak, number| {
                    pak.with(&number.to_string(), Content::Claim(256 << 20))
                })
                .build(),
        );
        capped(&w, "pakfs verify below.pak")
            .fails("cannot decode to 268435456")
            .fails("1000 of 1000 files bad");
    }
}

#[test]
fn a_block_larger_than_the_cache_is_decoded_once() {
    let w = World::new();
    let pak = Pak {
        block_size: 100 << 20,
        ..Pak::new(11, "Zstd", &[("", ""); 0])
    };
    w.write(
        "a.pak",
        pak.with("a", Content::Repeated(vec![7; 100 << 20], 6))
            .build(),
    );
    assert_eq!(
        w.run("ulimit -t 20; pakfs mount a.pak m >/dev/null; cat m/a | wc -c")
            .ok(),
        format!("{}\n", 600 << 20)
    );
}

#[test]
fn readers_of_several_large_views_do_not_make_each_other_start_over() {
    let w = World::new();
    w.write(
        "a.pak",
        enpak2(
            &(0..8)
                .map(|number| (format!("{number}.tf"), tf(0, 2048, &vec![number; 4 << 20])))
                .collect::<Vec<_>>(),
        ),
    );
    let in_turn = "for part in {0..99}; do for view in m/*.png; do dd if=$view bs=128k skip=$part count=1 status=none; done; done";
    assert_eq!(
        w.run(&format!(
            "(ulimit -t 5; pakfs mount a.pak m --convert >/dev/null); {in_turn} | wc -c"
        ))
        .ok(),
        format!("{}\n", 100 << 20)
    );
}

#[test]
fn a_huge_line_in_a_list_is_refused_in_a_short_message() {
    let w = World::new();
    w.write(
        "list",
        format!("{}x{}", " ".repeat(4 << 20), "#".repeat(4 << 20)),
    );
    assert!(
        capped(&w, "pakfs list @list")
            .fails("File name too long")
            .stderr()
            .len()
            < 2000
    );
}

#[test]
fn a_texture_side_goes_to_32768() {
    let w = World::new();
    w.write(
        "a.pak",
        enpak2(&[
            ("below.tf", tf(0, 32_768, &[0; 32_768])),
            ("past.tf", tf(0, 1, &[0; 32_769])),
        ]),
    );
    assert_eq!(
        capped(&w, "pakfs extract a.pak --convert --to out; ls out").warns("the limit of 8,192"),
        "below.tf\nbelow.tf.png\npast.tf\n"
    );
}

#[test]
fn a_hundred_thousand_members_may_share_a_name_or_a_folder() {
    let w = World::new();
    let names: [fn(u64) -> String; 3] = [
        |_| "same.txt".into(),
        |number| (number * 7919 % 100_000).to_string(),
        |number| format!("{}{number}", "n".repeat(255)),
    ];
    for name in names {
        w.write(
            "a.pak",
            enpak2(
                &(0..100_000)
                    .map(|number| (name(number), ""))
                    .collect::<Vec<_>>(),
            ),
        );
        assert_eq!(
            capped(
                &w,
                "pakfs mount a.pak m >/dev/null; ls -U m | sort -u | wc -l; pakfs unmount m"
            )
            .ok(),
            "100000\n"
        );
    }
}

#[test]
fn two_thousand_archives_mount_under_a_soft_limit_of_1024_files() {
    let w = World::new();
    for number in 0..2000 {
        w.write(
            &format!("game/pak{number}.pak"),
            quake(&[
                (format!("own/{number}"), "x".into()),
                ("shared".into(), number.to_string()),
            ]),
        );
    }
    assert_eq!(
        capped(
            &w,
            "pakfs mount game m >/dev/null; cat m/own/* | wc -c; cat m/shared"
        )
        .ok(),
        "2000\n1999"
    );
}
