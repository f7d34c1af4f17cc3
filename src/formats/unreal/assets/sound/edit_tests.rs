use std::f64::consts::TAU;

use ogg::PacketWriteEndInfo::{EndPage, EndStream};

use super::codec::Codec;
use super::stream::{self, Stored};
use super::{bink, bink_stream, opus, saved, take_back};
use crate::formats::unreal::assets::testing::Watched;
use crate::formats::unreal::assets::testing_edits::{Game, withstands};
use crate::formats::view::View;
use crate::media::sound::{Opus, Shape, Wav, WavFile};
use crate::samples::cooked::{Cooked, Place};
use crate::samples::cooked_sounds::{self, BinkSample, SoundSample, Storage, signal_to_noise};
use crate::samples::packages::Form;

/// A packet of Opus that lasts 20 ms.
const PACKET: &[u8] = &[31 << 3; 200];

fn wav(channels: u16, rate: u32, samples: &[i16]) -> Vec<u8> {
    let count = samples.len() as u32 / u32::from(channels);
    let mut bytes = Wav::new(channels, rate, count).unwrap().header();
    bytes.extend(samples.iter().flat_map(|it| it.to_le_bytes()));
    bytes
}

fn noise(count: usize) -> Vec<i16> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(|_| random.i16(..)).collect()
}

/// Pages with the headers of Vorbis, and one with `audio` bytes that are not looked at.
fn vorbis(channels: u8, samples: u64, setup: usize, audio: usize) -> Vec<u8> {
    let identification = [
        &b"\x01vorbis\0\0\0\0"[..],
        &[channels],
        &8_000u32.to_le_bytes(),
    ];
    let setup = [b"\x05vorbis".to_vec(), vec![0; setup]];
    let mut ogg = ogg::PacketWriter::new(Vec::new());
    for header in [
        identification.concat(),
        b"\x03vorbis".into(),
        setup.concat(),
    ] {
        ogg.write_packet(header, 2, EndPage, 0).unwrap();
    }
    ogg.write_packet(vec![0; audio], 2, EndStream, samples)
        .unwrap();
    ogg.into_inner()
}

fn ogg_opus(packets: usize) -> Vec<u8> {
    let opus = Opus {
        channels: 2,
        source_rate: 44_100,
        pre_skip: 312,
        samples: 960 * packets as u64 - 400,
        packets: vec![PACKET; packets],
    };
    opus.to_ogg().unwrap()
}

/// A short sound in mono.
fn old(codec: Codec, storage: Storage, form: Form) -> Cooked {
    let (format, stream) = match codec {
        Codec::Vorbis => ("OGG", vorbis(1, 600, 0, 9)),
        Codec::Wav => ("ADPCM", wav(1, 8_000, &[7; 20])),
        Codec::Bink => ("BINKA", BinkSample::default().stream()),
        Codec::Opus => ("OPUS", cooked_sounds::opus(48_000, 500, &[&PACKET[..9]])),
    };
    SoundSample::new(format, stream, storage).cook(form)
}

fn with_stored<T>(game: &Game, work: impl FnOnce(&Stored) -> T) -> T {
    game.with_asset(|asset| work(&stream::find(asset).unwrap().unwrap().stored))
}

fn chunk_sizes(game: &Game) -> Vec<u64> {
    with_stored(game, |stored| {
        stored.chunks.iter().map(|it| it.record.size()).collect()
    })
}

fn stream_of(game: &Game) -> Vec<u8> {
    game.with_asset(|asset| {
        let stream = stream::find(asset).unwrap().unwrap().stream;
        stream::read(asset.files, &stream, 0..stream.size()).unwrap()
    })
}

#[test]
fn vorbis_goes_in_as_it_is_and_the_properties_follow() {
    let saved = vorbis(2, 20_000, 0, 900);
    for form in Form::LEGACY.into_iter().chain(Form::ZEN) {
        for place in [Place::Inline, Place::Ubulk] {
            let mut game = Game::of(&old(Codec::Vorbis, Storage::Whole(place), form));
            let warnings = game.save(".ogg", &saved).unwrap();
            assert!(warnings.contains("now stereo"));
            let expected = SoundSample {
                channels: 2,
                samples: 20_000,
                ..SoundSample::new("OGG", saved.clone(), Storage::Whole(place))
            };
            assert!(game == Game::of(&expected.cook(form)), "{form:?} {place:?}");
        }
    }
    let mut game = Game::of(&old(
        Codec::Vorbis,
        Storage::Whole(Place::EndOfFile),
        Form::Ue427,
    ));
    game.save(".ogg", &saved).unwrap();
    assert_eq!(game.view(), saved);
}

#[test]
fn the_first_chunk_of_vorbis_holds_all_its_headers() {
    let mut game = Game::of(&old(Codec::Vorbis, Storage::Chunks(1_000), Form::Ue54));
    for (setup, first_chunk) in [(0, 6_144), (7_000, 7_141)] {
        let saved = vorbis(1, 600, setup, 270_000);
        game.save(".ogg", &saved).unwrap();
        assert!(game.view() == saved);
        let rest = saved.len() as u64 - first_chunk - 262_144;
        assert_eq!(chunk_sizes(&game), [first_chunk, 262_144, rest]);
    }
}

#[test]
fn a_project_s_smaller_chunks_are_kept() {
    let sample = SoundSample::new(
        "PCM",
        wav(1, 8_000, &noise(25_000)),
        Storage::Chunks(20_000),
    );
    let mut game = Game::of(&sample.cook(Form::Ue50));
    game.save(".wav", &wav(1, 8_000, &noise(21_000))).unwrap();
    assert_eq!(chunk_sizes(&game), [46, 20_000, 20_000, 2_000]);
}

#[test]
fn bink_keeps_28_db_of_any_signal() {
    let tone = |at: usize| (20_000.0 * (TAU * at as f64 / 37.3).sin()) as i16;
    let signals = [
        noise(7_680),
        (0..5_000).map(tone).collect(),
        (0..5_000)
            .map(|at| [i16::MIN, i16::MAX][at / 50 % 2])
            .collect(),
        (0..5_000)
            .map(|at| i16::from(at % 997 == 5) * i16::MAX)
            .collect(),
        vec![i16::MIN; 3_000],
        vec![900, -900],
    ];
    for (channels, rate) in [(1, 8_000), (2, 22_050), (2, 44_100), (1, 192_000)] {
        for (number, signal) in signals.iter().enumerate() {
            let storages = [
                Storage::Whole(Place::Inline),
                Storage::Chunks(32),
                Storage::Seekable(32),
            ];
            let mut game = Game::of(&old(Codec::Bink, storages[number % 3], Form::Ue56));
            game.save(".wav", &wav(channels, rate, signal)).unwrap();
            let decoded = WavFile::parse(&game.view()).unwrap().decode().unwrap();
            assert_eq!(
                (decoded.shape.channels, decoded.shape.rate),
                (channels, rate)
            );
            let quality = signal_to_noise(signal, &decoded.samples);
            assert!(quality >= 28.0, "{rate} {number}: {quality} dB");
        }
    }
    let mut game = Game::of(&old(Codec::Bink, Storage::Chunks(32), Form::Ue56));
    game.save(".wav", &wav(1, 8_000, &[0; 999])).unwrap();
    assert_eq!(game.view(), wav(1, 8_000, &[0; 999]));
}

#[test]
fn a_long_sound_has_several_frames_in_an_entry_and_a_seek_block_in_each_chunk() {
    let header = |frames: u32| bink::Header::new(Wav::new(1, 8_000, 480 * frames).unwrap());
    let stream = bink_stream::write(&header(4_097), &vec![vec![0; 60]; 4_097], true).unwrap();
    assert_eq!(stream.head[24..], [0, 0, 2, 0]);
    // An entry takes 128 bytes and 2 in the list, so 2,016 fit into a chunk, and 33 are left.
    let chunks = stream.into_chunks(262_144).unwrap();
    let found = Vec::from_iter(chunks.iter().map(|it| (it.bytes.len(), it.first_sample)));
    let expected = [(28, None), (262_095, Some(0)), (4_241, Some(2_016 * 960))];
    assert_eq!(found, expected);
    assert_eq!(
        chunks[2].bytes[..19],
        *b"SEEK\0\xC0\x03\0\x88\x1D\0\x21\0\0\0\0\0\x80\0"
    );

    let overlong = bink_stream::write(&header(1), &[vec![0; 65_532]], true);
    assert!(overlong.err().unwrap().to_string().contains("too long"));
    let one = bink_stream::write(&header(1), &[vec![0; 60]], true).unwrap();
    assert_eq!(one.into_chunks(262_144).unwrap()[1].bytes[5..7], [0xFF; 2]);
}

#[test]
fn opus_keeps_its_packets() {
    for storage in [Storage::Whole(Place::Inline), Storage::Seekable(42)] {
        let mut game = Game::of(&old(Codec::Opus, storage, Form::ZenD));
        game.save(".opus", &ogg_opus(1_400)).unwrap();
        let stream = stream_of(&game);
        let opus = opus::parse(&stream).unwrap();
        assert_eq!(
            (opus.channels, opus.pre_skip, opus.samples),
            (2, 312, 1_343_600)
        );
        assert!(opus.packets == vec![PACKET; 1_400]);
    }
}

#[test]
fn a_view_that_is_only_saved_again_changes_nothing() {
    for codec in [Codec::Vorbis, Codec::Wav, Codec::Bink, Codec::Opus] {
        let original = Game::of(&old(codec, Storage::Seekable(60), Form::Ue54));
        let mut saved = original.view();
        if codec.suffix() == ".wav" {
            saved.splice(12..12, *b"LIST\x01\0\0\0x\0");
        }
        let mut game = original.clone();
        game.save(codec.suffix(), &saved).unwrap();
        assert!(game == original, "{codec:?}");
    }
}

#[test]
fn a_file_that_does_not_fit_is_refused_with_what_would_do() {
    let whole = vorbis(1, 600, 0, 9);
    for (codec, saved, advice) in [
        (Codec::Bink, wav(6, 8_000, &[0; 6]), "mix it down"),
        (Codec::Bink, wav(1, 4_000, &[0]), "resample it to 8000 Hz"),
        (Codec::Wav, wav(1, 8_000, &[]), "a moment of silence"),
        (Codec::Wav, whole.clone(), "not a WAV file"),
        (Codec::Vorbis, wav(1, 8_000, &[0]), "not an Ogg file"),
        (Codec::Vorbis, ogg_opus(1), "libvorbis"),
        (Codec::Vorbis, whole[..whole.len() - 37].into(), "cut short"),
        (Codec::Vorbis, vorbis(1, 1 << 30, 0, 9), "shorten it"),
        (
            Codec::Vorbis,
            [whole.clone(), ogg_opus(1)].concat(),
            "more than one stream",
        ),
        (Codec::Opus, whole.clone(), "libopus"),
    ] {
        let game = Game::of(&old(codec, Storage::Seekable(60), Form::Ue54));
        let refusal = game.refusal(codec.suffix(), &saved);
        assert!(refusal.contains(advice), "{refusal}");
    }
}

#[test]
fn only_views_that_can_go_back_are_marked() {
    let is_marked = |sample: &Cooked| !Watched::new(sample).plan().unwrap().editable.is_empty();
    assert!(is_marked(&old(
        Codec::Vorbis,
        Storage::Chunks(60),
        Form::Ue50
    )));
    let several = cooked_sounds::whole(Form::Ue427, "OGG", b"OggS", Place::Inline);
    for (sample, cause) in [
        (old(Codec::Vorbis, Storage::Chunks(60), Form::Ue427), "UE4"),
        (old(Codec::Vorbis, Storage::Chunks(60), Form::ZenA), "UE4"),
        (old(Codec::Opus, Storage::Chunks(60), Form::Ue54), "seeking"),
        (several, "several formats"),
    ] {
        assert!(!is_marked(&sample), "{cause}");
        assert!(Game::of(&sample).refusal(".ogg", b"").contains(cause));
    }
}

/// Gives `game` the bare frames, packets or samples of `donor`, and lays them out anew.
fn give(game: &mut Game, donor: &Game) {
    let (old, new) = (stream_of(game), stream_of(donor));
    let codec = Codec::of_stream(&new).unwrap();
    let taken = game.with_asset(|asset| {
        let stored = stream::find(asset).unwrap().unwrap().stored;
        let stream = match codec {
            Codec::Bink => {
                let header = bink::Header::parse(&new, new.len() as u64).unwrap();
                let frames = header.frames(&new).unwrap().into_iter();
                let frames = frames.map(|it| new[it.start as usize..it.end as usize].to_vec());
                bink_stream::write(&header, &Vec::from_iter(frames), stored.has_seek_blocks())
            }
            Codec::Opus => opus::write(&opus::parse(&new).unwrap()),
            _ => saved::encode(codec, &new, &old, false).map(|it| it.unwrap().1),
        };
        let shape = codec.shape_of(&new).unwrap();
        take_back::put(
            asset,
            &stored,
            || codec.shape_of(&old),
            shape,
            stream.unwrap(),
        )
    });
    game.apply(taken.unwrap());
}

/// Whether the bytes of the channels, the rate and the duration are among the properties.
fn has_properties_of(game: &Game, shape: Shape) -> bool {
    let duration = shape.samples as f32 / shape.rate as f32;
    let pair = [shape.channels.into(), shape.rate].map(u32::to_le_bytes);
    let values = pair.into_iter().chain([duration.to_le_bytes()]);
    let export = game.with_asset(|asset| asset.export.read(asset.files).unwrap());
    let list = &export[..with_stored(game, |stored| stored.range.start)];
    values
        .into_iter()
        .all(|value| list.windows(4).any(|it| it == value))
}

#[test]
fn a_real_sound_with_the_stream_of_another_is_as_epic_cooked_that_one() {
    let audio = "CUE4ParseFixtures/Content/Fixtures/Audio";
    let in_container = |codec: &str, name: &str| format!("{codec}-Windows.utoc: {audio}/{name}");
    let pairs = [
        ["MetalPanel_ThinRattle_02", "WaterDrips05"].map(String::from),
        ["SW_Inline", "SW_Streaming"].map(|name| in_container("Zlib", name)),
    ];
    for [asset, donor] in pairs {
        let (Some(original), Some(donor)) = (Game::real(&asset), Game::real(&donor)) else {
            return;
        };
        let mut game = original.clone();
        give(&mut game, &donor);
        assert_eq!(chunk_sizes(&game), chunk_sizes(&donor));
        assert!(game.file("ubulk") == donor.file("ubulk"), "{asset}");
        let stream = stream_of(&donor);
        assert!(stream_of(&game) == stream, "{asset}");
        let shape = Codec::of_stream(&stream)
            .unwrap()
            .shape_of(&stream)
            .unwrap();
        assert!(has_properties_of(&donor, shape) && has_properties_of(&game, shape));
        give(&mut game, &original);
        assert!(game == original, "{asset}");
    }
}

#[test]
fn every_real_sound_comes_back_from_another_byte_for_byte() {
    let Some(games) = Game::all_real("SoundWave") else {
        return;
    };
    let mut codecs = Vec::new();
    for (place, original) in games {
        // The corpus also has RAD Audio, and packages without their bulk files.
        if !original.with_asset(|asset| super::plan(asset).is_ok()) {
            continue;
        }
        let codec = Codec::of_stream(&stream_of(&original)).unwrap();
        let saved = match codec {
            Codec::Vorbis => vorbis(2, 999, 0, 7_000),
            Codec::Opus => ogg_opus(3),
            _ => wav(2, 11_025, &noise(2_000)),
        };
        let mut game = original.clone();
        game.save(codec.suffix(), &saved).expect(place);
        assert!(has_properties_of(
            &game,
            codec.shape_of(&stream_of(&game)).unwrap()
        ));
        give(&mut game, &original);
        assert!(game == original, "{place}");
        codecs.push(codec);
    }
    for codec in [Codec::Vorbis, Codec::Wav, Codec::Bink, Codec::Opus] {
        assert!(codecs.contains(&codec), "{codec:?}");
    }
}

#[test]
fn mutations() {
    let saved_wav = wav(2, 8_000, &noise(20));
    let samples = [
        (
            old(Codec::Vorbis, Storage::Whole(Place::Ubulk), Form::Ue418),
            vorbis(2, 9, 0, 1),
        ),
        (
            old(Codec::Wav, Storage::Chunks(46), Form::Ue50),
            saved_wav.clone(),
        ),
        (
            old(Codec::Bink, Storage::Seekable(300), Form::Ue56),
            saved_wav,
        ),
        (
            old(Codec::Opus, Storage::Seekable(60), Form::ZenD),
            ogg_opus(1),
        ),
    ];
    withstands("unreal_sound_edit", &samples);
}
