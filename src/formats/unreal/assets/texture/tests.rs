use crate::formats::unreal::assets::testing::{
    Watched, notes, picture, refusal, take_back, try_view, withstands,
};
use crate::media::Image;
use crate::samples::cooked::Place::{EndOfFile, Inline, MemoryMapped, Optional, Ubulk, Unused};
use crate::samples::cooked::cook;
use crate::samples::cooked_textures::{
    TextureSample, VirtualSample, peak_signal_to_noise, photograph,
};
use crate::samples::packages::Form;

fn greys(image: &Image) -> Vec<u8> {
    image.pixels().iter().map(|pixel| pixel[0]).collect()
}

fn photo(width: u32, height: u32) -> Image {
    Image {
        width,
        height,
        rgba: photograph(width, height),
    }
}

#[test]
fn every_engine_and_every_place_gives_the_same_picture() {
    for form in Form::LEGACY.into_iter().chain(Form::ZEN) {
        let mut places = vec![Inline, Ubulk, Optional, MemoryMapped];
        if !form.is_zen() {
            places.push(EndOfFile);
        }
        for place in places {
            let texture = TextureSample::new("G8", 12, 5, &[place, place, Inline]);
            let image = picture(&texture.cook(form));
            assert_eq!((image.width, image.height), (12, 5), "{form:?} {place:?}");
            assert_eq!(greys(&image), texture.mip(0));
        }
    }
}

#[test]
fn the_largest_mip_that_is_present_is_shown() {
    let texture = TextureSample {
        dropped_mips: 1,
        ..TextureSample::new("G8", 64, 32, &[Unused, Optional, Ubulk, Inline])
    };
    let mut sample = texture.cook(Form::Ue427);
    for (mip, extension) in [(1, "uptnl"), (2, "ubulk"), (3, "")] {
        assert_eq!(greys(&picture(&sample)), texture.mip(mip));
        sample = sample.without(extension);
    }
    let whole = TextureSample::new("G8", 8, 4, &[Ubulk, Inline]).cook(Form::Ue54);
    assert_eq!(notes(&whole), "");
    assert_eq!(
        notes(&whole.without("ubulk")),
        "the texture shows at only 4 by 2: its .ubulk is in none of the archives"
    );
    let streamed = TextureSample::new("G8", 4, 4, &[Ubulk]).cook(Form::Ue54);
    assert!(refusal(&streamed.without("ubulk")).contains("none of the texture's mips"));
}

#[test]
fn each_kind_of_pixel_becomes_rgba() {
    let one_half = 0x3800u16.to_le_bytes();
    let floats = [one_half, [0, 0x44], [0, 0xBC], [0, 0x3C]].concat();
    let wide_floats = [0.2, 7.0, -1.0, 0.4].map(f32::to_le_bytes).concat();
    let red = [0, 0xF8, 0, 0, 0, 0, 0, 0];
    // The last of four colours, where DXT1 would have three and black.
    let red_and_red = [0, 0xF8, 0, 0xF8, 0xFF, 0xFF, 0xFF, 0xFF];
    let blue_and_red = [0x1F, 0, 0, 0xF8, 0xFF, 0xFF, 0xFF, 0xFF];
    let flat = |value| [value, 0, 0, 0, 0, 0, 0, 0];
    let cases: [(&str, &[u8], [u8; 4]); 21] = [
        ("B8G8R8A8", &[1, 2, 3, 4], [3, 2, 1, 4]),
        ("R8G8B8A8", &[1, 2, 3, 4], [1, 2, 3, 4]),
        ("G16R16", &[1, 1, 2, 2], [1, 2, 0, 255]),
        ("A16B16G16R16", &[1, 1, 2, 2, 3, 3, 4, 4], [1, 2, 3, 4]),
        ("R32_FLOAT", &wide_floats[..4], [51, 51, 51, 255]),
        ("G32R32F", &wide_floats[..8], [51, 255, 0, 255]),
        ("A32B32G32R32F", &wide_floats, [51, 255, 0, 102]),
        ("G8", &[9], [9, 9, 9, 255]),
        ("G16", &[0x40, 0x40], [64, 64, 64, 255]),
        ("R16F", &one_half, [128, 128, 128, 255]),
        ("FloatRGBA", &floats, [128, 255, 0, 255]),
        ("DXT1", &red, [255, 0, 0, 255]),
        ("DXT3", &[flat(3), red].concat(), [255, 0, 0, 51]),
        ("DXT5", &[flat(70), red].concat(), [255, 0, 0, 70]),
        ("DXT3", &[flat(3), blue_and_red].concat(), [170, 0, 85, 51]),
        ("DXT5", &[flat(70), blue_and_red].concat(), [170, 0, 85, 70]),
        ("DXT5", &[flat(70), red_and_red].concat(), [255, 0, 0, 70]),
        ("BC4", &flat(70), [70, 70, 70, 255]),
        (
            "BC5",
            &[flat(204), flat(128)].concat(),
            [204, 128, 229, 255],
        ),
        (
            "ETC1",
            &[0x80, 0x40, 0x20, 0, 0, 0, 0, 0],
            [138, 70, 36, 255],
        ),
        ("ETC2_R11_EAC", &flat(70), [70, 70, 70, 255]),
    ];
    for (format, block, expected) in cases {
        let texture = TextureSample {
            fill: Some(block.into()),
            ..TextureSample::new(format, 1, 1, &[Inline])
        };
        let image = picture(&texture.cook(Form::Ue50));
        assert_eq!(image.pixels(), [expected], "{format}");
    }
}

#[test]
fn the_limit_is_on_pixels_and_a_larger_texture_shows_a_mip_that_fits() {
    let long = TextureSample::new("G8", 16_384, 2, &[Ubulk]);
    assert_eq!(greys(&picture(&long.cook(Form::Ue427))), long.mip(0));

    let huge = TextureSample {
        fill: Some(vec![0; 16]),
        ..TextureSample::new("ASTC_12x12", 16_384, 8_192, &[Ubulk, Ubulk])
    };
    let note = notes(&huge.cook(Form::Ue54));
    assert!(
        note.contains("only 8192 by 4096: the texture is 16384 by 8192"),
        "{note}"
    );
}

#[test]
fn pvrtc_that_is_decoded_in_bands_equals_the_whole() {
    for (format, width, height) in [
        ("PVRTC2", 1024, 128),
        ("PVRTC4", 512, 256),
        ("PVRTC4", 8, 64),
    ] {
        let texture = TextureSample::new(format, width, height, &[Ubulk, Inline]);
        let (width, height) = (width as usize, height as usize);
        let mut whole = vec![0; width * height];
        let has_two_bits = format == "PVRTC2";
        texture2ddecoder::decode_pvrtc(&texture.mip(0), width, height, &mut whole, has_two_bits)
            .unwrap();
        let rgba = whole
            .iter()
            .flat_map(|argb| argb.rotate_left(8).to_be_bytes());
        assert!(rgba.eq(picture(&texture.cook(Form::Ue50)).rgba), "{format}");
    }
    let tiny = TextureSample {
        fill: Some(vec![0, 0, 0, 0, 0, 0xFC, 0, 0]),
        ..TextureSample::new("PVRTC2", 1, 1, &[Inline])
    };
    assert_eq!(picture(&tiny.cook(Form::Ue50)).pixels(), [[255, 0, 0, 255]]);
    let uneven = TextureSample::new("PVRTC4", 12, 8, &[Inline]);
    assert!(refusal(&uneven.cook(Form::Ue50)).contains("cannot measure 12 by 8"));
}

#[test]
fn a_texture_that_was_cooked_for_a_server_says_so() {
    let empty = |flags| cook(Form::Ue427, "Texture2D", |out| out.u32s(&[flags, 1, 0, 0]));
    assert!(refusal(&empty(0x3_0003)).contains("for a server"));
    assert!(refusal(&empty(0x1_0001)).contains("no pixel format"));
}

#[test]
fn slices_are_stacked_even_where_a_band_splits_their_blocks() {
    // Bands of 32 rows meet slices of 13 inside a block.
    let array = TextureSample {
        class: "Texture2DArray",
        slices: 4,
        ..TextureSample::new("DXT1", 2046, 13, &[Ubulk])
    };
    let stacked = picture(&array.cook(Form::Ue427));
    assert_eq!((stacked.width, stacked.height), (2046, 52));
    let blocks = array.mip(0);
    let slices = blocks.chunks(blocks.len() / 4);
    for (blocks, rgba) in slices.zip(stacked.rgba.chunks(2046 * 13 * 4)) {
        let alone = TextureSample {
            fill: Some(blocks.into()),
            ..TextureSample::new("DXT1", 2046, 13, &[Inline])
        };
        assert!(picture(&alone.cook(Form::Ue427)).rgba == rgba);
    }
}

#[test]
fn a_virtual_texture_is_put_together_without_its_borders() {
    for form in [Form::Ue50, Form::ZenD] {
        let image = picture(&VirtualSample::default().cook(form));
        assert_eq!((image.width, image.height), (20, 16));
        for (index, pixel) in (0..).zip(image.pixels()) {
            let expected = match VirtualSample::grey_at(index % 20, index / 20) {
                Some(grey) => [grey, grey, grey, 255],
                None => [0; 4],
            };
            assert_eq!(*pixel, expected, "{index}");
        }
    }
    let refusal_of = |codec, form| refusal(&VirtualSample { codec }.cook(form));
    assert!(refusal_of(4, Form::Ue427).contains("UE4's virtual textures"));
    assert!(refusal_of(5, Form::Ue50).contains("compressed"));
}

#[test]
fn listing_reads_no_pixels_and_a_range_only_its_own() {
    let places = [Ubulk, Inline, Inline];
    let files = Watched::new(&TextureSample::new("DXT1", 1024, 1024, &places).cook(Form::Ue56));
    let (_, view) = files.plan().unwrap().beside.remove(0);
    assert_eq!(files.bytes_read("ubulk"), 0);
    assert!(files.bytes_read("uexp") <= 12 << 10);
    view.read(&files, 1_100_000..1_100_100).unwrap();
    assert_eq!(files.bytes_read("ubulk"), 32 << 10);
}

#[test]
fn listing_reads_each_file_of_a_small_package_once() {
    let texture = TextureSample::new("DXT5", 128, 128, &[Ubulk, Inline, Inline, Inline]);
    for (form, reads) in [(Form::Ue427, 2), (Form::ZenC, 1)] {
        let files = Watched::new(&texture.cook(form));
        assert_eq!(files.plan().unwrap().beside.len(), 1);
        assert_eq!(files.read_count(), reads);
    }
}

#[test]
fn a_zen_package_has_no_mips_after_its_exports() {
    let sample = TextureSample::new("G8", 4, 4, &[EndOfFile]).cook(Form::ZenB);
    assert!(refusal(&sample).contains("overlaps an export"));
}

#[test]
fn what_is_not_understood_is_refused_by_name() {
    let refusal_of = |texture: TextureSample| refusal(&texture.cook(Form::Ue427));
    let plain = || TextureSample::new("G8", 4, 4, &[Inline]);
    assert!(refusal_of(TextureSample::new("R8G8", 4, 4, &[Inline])).contains("PF_R8G8"));
    assert!(refusal_of(TextureSample::new("G8", 32_769, 1, &[Ubulk])).contains("32,768"));
    let for_console = TextureSample {
        flags: 1 << 30,
        ..plain()
    };
    assert!(refusal_of(for_console).contains("console"));
    assert!(refusal(&plain().cook(Form::Ue427).without("uexp")).contains(".uexp is missing"));

    let mut cut = TextureSample::new("G8", 4, 4, &[Ubulk, Ubulk]).cook(Form::Ue427);
    cut.file_mut("ubulk").pop();
    assert!(refusal(&cut).contains("Asset.ubulk is cut short"));
}

#[test]
fn a_copy_for_the_cpu_is_stepped_over() {
    let texture = TextureSample {
        flags: 1 << 29,
        ..TextureSample::new("G8", 4, 4, &[Inline])
    };
    assert_eq!(greys(&picture(&texture.cook(Form::Ue54))), texture.mip(0));
}

#[test]
fn no_flipped_bit_of_an_export_gives_another_picture() {
    // Every mip is in the bulk file, so all of the export is structure.
    let texture = TextureSample::new("DXT1", 16, 8, &[Ubulk, Ubulk, Ubulk]);
    for form in [Form::Ue418, Form::Ue427, Form::Ue56] {
        let mut sample = texture.cook(form);
        let right = try_view(&sample).unwrap().unwrap();
        let mut refused = 0;
        for bit in 0..8 * sample.file_mut("uexp").len() {
            sample.file_mut("uexp")[bit / 8] ^= 1 << (bit % 8);
            match try_view(&sample) {
                // A flag can also say that the largest mip is absent.
                Ok(Some(view)) => assert!(view == right || picture(&sample).width == 8, "{bit}"),
                _ => refused += 1,
            }
            sample.file_mut("uexp")[bit / 8] ^= 1 << (bit % 8);
        }
        assert!(refused > 500);
    }
}

#[test]
fn a_photograph_goes_back_into_every_block_format() {
    for (format, channels) in [
        ("DXT1", 3),
        ("DXT3", 3),
        ("DXT5", 4),
        ("BC5", 2),
        ("BC7", 4),
    ] {
        let sample = TextureSample::new(format, 46, 30, &[Ubulk, Inline]).cook(Form::Ue427);
        let edited = photo(46, 30);
        let changed = take_back(&sample, &edited).unwrap();
        let quality = peak_signal_to_noise(&picture(&changed).rgba, &edited.rgba, channels);
        assert!(quality >= 35.0, "{format}: {quality} dB");
        let smaller = picture(&changed.without("ubulk"));
        let quality = peak_signal_to_noise(&smaller.rgba, &edited.shrunk(23, 15).rgba, channels);
        assert!(quality >= 30.0, "{format}: {quality} dB");
    }
}

#[test]
fn lossless_formats_round_trip_and_only_pixels_change() {
    for (class, slices) in [("Texture2D", 1), ("TextureCube", 6), ("VolumeTexture", 4)] {
        let texture = TextureSample {
            class,
            slices,
            ..TextureSample::new("B8G8R8A8", 6, 4, &[Optional, EndOfFile, Inline])
        };
        let sample = texture.cook(Form::Ue427);
        let edited = photo(6, 4 * slices);
        assert_eq!(picture(&take_back(&sample, &edited).unwrap()), edited);

        let mut flat = edited;
        flat.rgba = [1, 2, 3, 4].repeat(flat.pixels().len());
        let cooked_flat = TextureSample {
            fill: Some(vec![3, 2, 1, 4]),
            ..texture
        };
        assert!(take_back(&sample, &flat).unwrap() == cooked_flat.cook(Form::Ue427));
    }
}

#[test]
fn a_grey_format_takes_the_brightness() {
    for format in ["G8", "BC4"] {
        let sample = TextureSample::new(format, 2, 1, &[Inline]).cook(Form::Ue56);
        let mut edited = picture(&sample);
        edited.rgba = vec![77, 77, 77, 0, 0, 255, 0, 255];
        assert_eq!(
            greys(&picture(&take_back(&sample, &edited).unwrap())),
            [77, 150]
        );
    }
}

#[test]
fn only_the_edited_blocks_are_encoded_again() {
    let sample = TextureSample::new("DXT5", 8, 8, &[Ubulk, Inline]).cook(Form::Ue54);
    let mut edited = picture(&sample);
    assert!(take_back(&sample, &edited).unwrap() == sample);
    edited.rgba[4 * 5] ^= 0x80;
    let mut changed = take_back(&sample, &edited).unwrap();
    let new_blocks = changed.file_mut("ubulk").chunks(16);
    let mut sample = sample;
    let differs = new_blocks
        .zip(sample.file_mut("ubulk").chunks(16))
        .map(|(a, b)| a != b);
    assert_eq!(Vec::from_iter(differs), [false, true, false, false]);
}

#[test]
fn an_edit_below_the_first_row_of_blocks_lands_in_its_place() {
    let sample = TextureSample::new("BC4", 10, 10, &[Inline]).cook(Form::Ue54);
    // The first block of the middle row, and the last one, which the edges cut.
    let mut edited = picture(&sample);
    for (columns, rows) in [(0..4, 4..8), (8..10, 8..10)] {
        for row in rows {
            edited.rgba[4 * (10 * row + columns.start)..4 * (10 * row + columns.end)].fill(255);
        }
        assert_eq!(picture(&take_back(&sample, &edited).unwrap()), edited);
    }
}

#[test]
fn a_picture_that_cannot_go_back_is_refused_by_cause() {
    let cook = |format| TextureSample::new(format, 8, 8, &[Ubulk, Inline]).cook(Form::Ue54);
    let cases = [
        (cook("FloatRGBA"), photo(8, 8), "deeper"),
        (cook("G16R16"), photo(8, 8), "deeper"),
        (cook("A32B32G32R32F"), photo(8, 8), "deeper"),
        (cook("PVRTC4"), photo(8, 8), "cannot encode"),
        (cook("ASTC_4x4"), photo(8, 8), "cannot encode"),
        (cook("ETC2_RGB"), photo(8, 8), "cannot encode"),
        (
            VirtualSample::default().cook(Form::Ue54),
            photo(20, 16),
            "virtual",
        ),
    ];
    for (sample, edited, cause) in cases {
        let error = take_back(&sample, &edited).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn any_bytes_decode_in_every_format() {
    let formats = [
        "DXT1",
        "DXT3",
        "DXT5",
        "BC4",
        "BC5",
        "BC6H",
        "BC7",
        "ETC1",
        "ETC2_RGB",
        "ETC2_RGBA",
        "ETC2_R11_EAC",
        "ETC2_RG11_EAC",
        "ASTC_4x4",
        "ASTC_6x6",
        "ASTC_8x8",
        "ASTC_10x10",
        "ASTC_12x12",
        "R16F",
        "FloatRGBA",
    ];
    for format in formats {
        let image = picture(&TextureSample::new(format, 131, 126, &[Inline]).cook(Form::ZenC));
        assert_eq!((image.width, image.height), (131, 126));
    }
}

#[test]
fn mutations() {
    let samples = [
        TextureSample::new("ETC2_RGB", 8, 6, &[Ubulk, Inline]).cook(Form::Ue427),
        TextureSample::new("ASTC_6x6", 8, 6, &[Inline]).cook(Form::ZenA),
        TextureSample::new("PVRTC2", 16, 8, &[Inline]).cook(Form::Ue418),
        VirtualSample::default().cook(Form::Ue56),
    ];
    withstands("unreal_texture", &samples);
}
