use super::new_mips;
use super::platform_data::PlatformData;
use crate::formats::unreal::assets::asset::Asset;
use crate::formats::unreal::assets::testing::{Watched, picture};
use crate::formats::unreal::assets::testing_edits::{Game, withstands};
use crate::media::Image;
use crate::samples::cooked::Place::{EndOfFile, Inline, Optional, Ubulk, Unused};
use crate::samples::cooked::{Cooked, Place};
use crate::samples::cooked_textures::{TextureSample, VirtualSample, photograph};
use crate::samples::packages::Form;
use crate::samples::pictures::encode_png;

const GREY: u8 = 200;

fn flat(width: u32, height: u32) -> Vec<u8> {
    let pixels = (width * height) as usize;
    encode_png(width, &[GREY, GREY, GREY, 255].repeat(pixels))
}

fn places(streamed: usize, inline: usize) -> Vec<Place> {
    [vec![Ubulk; streamed], vec![Inline; inline]].concat()
}

/// A texture as the cooker would write it for a [`flat`] picture.
fn cooked_flat(format: &str, [width, height]: [u32; 2], places: &[Place], form: Form) -> Cooked {
    let pixel_format = super::pixels::PixelFormat::named(&format!("PF_{format}")).unwrap();
    let pixel = Image {
        width: 1,
        height: 1,
        rgba: vec![GREY, GREY, GREY, 255],
    };
    let texture = TextureSample {
        fill: Some(pixel_format.encoder().unwrap().encode(&pixel).unwrap()),
        ..TextureSample::new(format, width, height, places)
    };
    texture.cook(form)
}

#[test]
fn every_engine_gets_the_texture_that_its_cooker_would_write() {
    for form in Form::LEGACY.into_iter().chain(Form::ZEN) {
        let old = TextureSample {
            dropped_mips: 1,
            ..TextureSample::new("DXT1", 256, 256, &places(1, 7))
        };
        for (sides, streamed, inline) in [([256, 32], 2, 7), ([1024, 8], 1, 10), ([16, 64], 0, 7)] {
            let mut game = Game::of(&old.cook(form));
            let warnings = game.save(".png", &flat(sides[0], sides[1])).unwrap();
            let expected = cooked_flat("DXT1", sides, &places(streamed, inline), form);
            assert!(game == Game::of(&expected), "{form:?} {sides:?}");
            assert_eq!(warnings, "");
        }
    }
}

#[test]
fn a_texture_streams_only_if_it_did_and_has_mips_only_if_it_had() {
    for (old, new) in [
        (vec![Inline, Inline], places(0, 9)),
        (vec![Ubulk], places(0, 1)),
        (vec![Optional, Optional], places(2, 7)),
        (vec![Unused, Ubulk], places(2, 7)),
    ] {
        let mut game = Game::of(&TextureSample::new("G8", 2, 2, &old).cook(Form::Ue427));
        game.save(".png", &flat(256, 4)).unwrap();
        let expected = cooked_flat("G8", [256, 4], &new, Form::Ue427);
        assert!(game == Game::of(&expected), "{old:?}");
    }
    let at_end = TextureSample::new("G8", 2, 2, &[EndOfFile, Inline]);
    let mut game = Game::of(&at_end.cook(Form::Ue427));
    game.save(".png", &flat(256, 4)).unwrap();
    let inline = |asset: &Asset| {
        let records = PlatformData::read(asset).unwrap().records;
        records.iter().filter(|it| it.is_inline()).count()
    };
    assert_eq!(game.with_asset(inline), 9);
}

#[test]
fn sides_that_are_no_powers_of_two_lose_the_mips_with_a_warning() {
    let mut game = Game::of(&TextureSample::new("BC4", 8, 8, &places(1, 3)).cook(Form::Ue54));
    let warnings = game.save(".png", &flat(100, 20)).unwrap();
    assert!(warnings.contains("such as 128 by 16"), "{warnings}");
    assert!(game == Game::of(&cooked_flat("BC4", [100, 20], &[Inline], Form::Ue54)));
}

#[test]
fn a_view_that_is_small_for_lack_of_a_bulk_file_goes_back_with_a_warning() {
    let sample = TextureSample::new("G8", 8, 8, &places(1, 3)).cook(Form::Ue427);
    let sample = sample.without("ubulk");
    let mut game = Game::of(&sample);
    game.save(".png", &encode_png(4, &picture(&sample).rgba))
        .unwrap();
    assert!(game == Game::of(&sample));
    let warnings = game.save(".png", &flat(4, 4)).unwrap();
    assert!(warnings.contains("shrinks from 8 by 8"), "{warnings}");
    assert!(game == Game::of(&cooked_flat("G8", [4, 4], &places(0, 3), Form::Ue427)));
}

fn cube(places: &[Place]) -> Cooked {
    let cube = TextureSample {
        class: "TextureCube",
        slices: 6,
        ..TextureSample::new("G8", 4, 4, places)
    };
    cube.cook(Form::Ue54)
}

#[test]
fn a_size_that_does_not_fit_is_refused_with_the_nearest_that_does() {
    let plain = |format| TextureSample::new(format, 8, 8, &[Inline]).cook(Form::Ue54);
    for (sample, [width, height], advice) in [
        (plain("DXT1"), [1, 30], "divide by 4; scale it to 4 by 32"),
        (plain("G8"), [16_385, 1], "scale it to 16384 by 1"),
        (cube(&[Inline]), [8, 48], "scale it to 4 by 24"),
    ] {
        let refusal = Game::of(&sample).refusal(".png", &flat(width, height));
        assert!(refusal.contains(advice), "{refusal}");
    }
}

#[test]
fn only_views_that_can_go_back_are_marked() {
    let plain = |format| TextureSample::new(format, 8, 8, &[Ubulk, Inline]).cook(Form::Ue54);
    let cases = [
        (plain("BC7"), true),
        (plain("BC7").without("ubulk"), true),
        (cube(&[Ubulk, Inline]), true),
        (cube(&[Ubulk, Inline]).without("ubulk"), false),
        (plain("ETC2_RGB"), false),
        (plain("G16"), false),
        (VirtualSample::default().cook(Form::Ue54), false),
    ];
    for (number, (sample, can_go_back)) in cases.into_iter().enumerate() {
        let editable = Watched::new(&sample).plan().unwrap().editable;
        assert_eq!(editable == [".png"], can_go_back, "{number}");
        let saved = Game::of(&sample).save(".png", &flat(4, 24));
        assert_eq!(saved.is_ok(), can_go_back, "{number}");
    }
}

/// What follows the properties, apart from the offsets.
#[derive(PartialEq)]
struct Mips {
    stated_sides: Vec<[u32; 2]>,
    flags: Vec<u32>,
    payloads: Vec<Vec<u8>>,
}

fn mips_of(game: &Game) -> Mips {
    game.with_asset(|asset| {
        let texture = PlatformData::read(asset).unwrap();
        let payloads = texture.mips.iter().map(|mip| mip.blocks.unwrap());
        let payloads = payloads.map(|it| it.read(asset.files).unwrap().into());
        Mips {
            stated_sides: texture.mips.iter().map(|it| it.stated_sides).collect(),
            flags: texture
                .records
                .iter()
                .map(|it| it.flags_to_write())
                .collect(),
            payloads: payloads.collect(),
        }
    })
}

fn give(game: &mut Game, mips: &Mips) {
    let taken = game.with_asset(|asset| {
        let texture = PlatformData::read(asset).unwrap();
        new_mips::put(asset, &texture, mips.stated_sides[0], mips.payloads.clone())
    });
    game.apply(taken.unwrap());
}

#[test]
fn a_real_texture_with_the_mips_of_another_is_as_epic_cooked_that_one() {
    for (asset, donor) in [
        ("assets/ue5.0/T_Worm_D", "edits/ue5.0/T_Cave_Chain_D"),
        ("assets/ue5.5/T_Test", "assets/ue5.8-tagged/T_Streaming"),
    ] {
        let (Some(original), Some(donor)) = (Game::real(asset), Game::real(donor)) else {
            return;
        };
        let mut game = original.clone();
        give(&mut game, &mips_of(&donor));
        assert!(mips_of(&game) == mips_of(&donor), "{asset}");
        assert!(game.file("ubulk") == donor.file("ubulk"), "{asset}");
        give(&mut game, &mips_of(&original));
        assert!(game == original, "{asset}");
    }
}

#[test]
fn every_real_texture_comes_back_from_another_size_byte_for_byte() {
    let Some(games) = Game::all_real("Texture2D") else {
        return;
    };
    let can_come_back = |asset: &Asset| {
        PlatformData::read(asset).is_ok_and(|texture| {
            let is_whole = texture.mips.iter().all(|mip| mip.blocks.is_some());
            let stated = |at| asset.export.u32s(asset.files, at as u64).unwrap();
            let [dropped] = stated(texture.fields.mips.start);
            is_whole && dropped == 0 && super::take_back::encoder_for(asset, &texture).is_ok()
        })
    };
    let mut count = 0;
    for (place, original) in games.iter().filter(|it| it.1.with_asset(can_come_back)) {
        let mut game = original.clone();
        game.save(".png", &flat(128, 8)).unwrap();
        assert!(game != *original, "{place}");
        give(&mut game, &mips_of(original));
        assert!(game == *original, "{place}");
        count += 1;
    }
    assert!(count >= 30, "{count}");
}

#[test]
fn mutations() {
    let saved = encode_png(4, &photograph(4, 2));
    let samples = [Form::Ue418, Form::Ue56, Form::ZenA].map(|form| {
        let texture = TextureSample::new("G8", 2, 2, &[Ubulk, Inline]);
        (texture.cook(form), saved.clone())
    });
    withstands("unreal_texture_edit", &samples);
}
