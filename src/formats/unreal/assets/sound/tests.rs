use std::f64::consts::PI;

use crate::formats::unreal::assets::testing::{has_no_view, notes, refusal, view, withstands};
use crate::samples::cooked::{Cooked, Place};
use crate::samples::cooked_sounds::{BinkSample, in_chunks, opus, whole};
use crate::samples::packages::Form;

const VORBIS: &[u8] = b"OggS and then some pages";
const WAV: &[u8] = b"RIFF and then some samples";

#[test]
fn vorbis_and_wav_are_unchanged_wherever_they_are() {
    for (name, stream, suffix) in [("OGG100-1-1", VORBIS, ".ogg"), ("ADPCM", WAV, ".wav")] {
        for form in [Form::Ue418, Form::Ue427, Form::Ue56, Form::ZenA, Form::ZenC] {
            for place in [Place::Inline, Place::Ubulk] {
                assert_eq!(view(&whole(form, name, stream, place), suffix), stream);
            }
            assert_eq!(view(&in_chunks(form, name, stream, 9), suffix), stream);
        }
        let at_end = whole(Form::Ue427, name, stream, Place::EndOfFile);
        assert_eq!(view(&at_end, suffix), stream);
    }
}

#[test]
fn the_stream_decides_and_not_its_name() {
    for place in [Place::Inline, Place::Ubulk] {
        assert_eq!(view(&whole(Form::Ue427, "OGG", WAV, place), ".wav"), WAV);
        assert!(refusal(&whole(Form::Ue427, "PCM", b"noise", place)).contains("codec"));
    }
}

#[test]
fn what_cannot_be_played_has_no_view() {
    let inline = |name, stream| whole(Form::Ue427, name, stream, Place::Inline);
    assert!(has_no_view(&inline("Silence", VORBIS)));
    assert!(notes(&inline("Silence", VORBIS)).contains("the sound has no stream"));
    assert!(refusal(&inline("RADA", b"ADAR....")).contains("RAD Audio"));
    assert!(refusal(&inline("OPUS", b"UE4OPUS\0")).contains("codec"));
    let cut = in_chunks(Form::Ue54, "OGG", VORBIS, 9).without("ubulk");
    assert!(refusal(&cut).contains(".ubulk is missing"));
    let surround = BinkSample {
        channels: 6,
        ..BinkSample::default()
    };
    assert!(refusal(&inline("BINKA", &surround.stream())).contains("6 channels"));
}

fn decoded(sample: &Cooked) -> Vec<i16> {
    let wav = view(sample, ".wav");
    let samples = wav[44..].as_chunks().0;
    samples.iter().copied().map(i16::from_le_bytes).collect()
}

/// Works out the sum of cosines directly, and fades the frames into each other.
fn expected_sample(bink: &BinkSample, channel: usize, index: usize) -> f64 {
    let size = bink.coefficient_count();
    let overlap = size / 16;
    let of_frame = |frame: usize, index: usize| {
        let term = |&(k, value): &(usize, f64)| {
            value * (PI * k as f64 * (index as f64 + 0.5) / size as f64).cos()
        };
        let sum: f64 = bink.coefficients(frame, channel).iter().map(term).sum();
        sum * 2.0 / (size as f64).sqrt()
    };
    let (frame, index) = (index / (size - overlap), index % (size - overlap));
    if frame == 0 || index >= overlap {
        return of_frame(frame, index);
    }
    let weight = index as f64 / overlap as f64;
    weight * of_frame(frame, index) + (1.0 - weight) * of_frame(frame - 1, size - overlap + index)
}

#[test]
fn bink_decodes_to_its_sums_of_cosines() {
    // The first is long enough to be decoded in two pieces.
    for (rate, channels, samples) in [(8_000, 2, 16_001), (22_050, 1, 2_000), (44_100, 2, 2_000)] {
        let bink = BinkSample {
            rate,
            channels,
            samples,
        };
        let pcm = decoded(&in_chunks(Form::Ue56, "BINKA", &bink.stream(), 500));
        assert_eq!(pcm.len(), samples * channels);
        for (index, &sample) in pcm.iter().enumerate() {
            let expected = expected_sample(&bink, index % channels, index / channels);
            assert!((f64::from(sample) - expected).abs() < 0.6, "{rate} {index}");
        }
        assert!(pcm.iter().any(|sample| sample.abs() > 1000));
        let in_one_piece = whole(Form::Ue50, "BINKA", &bink.stream(), Place::Ubulk);
        assert_eq!(decoded(&in_one_piece), pcm);
    }
}

#[test]
fn damaged_bink_is_not_listed() {
    const FIRST_FRAME: usize = 32;
    let refusal_of = |damage: fn(&mut Vec<u8>)| {
        let mut stream = BinkSample::default().stream();
        damage(&mut stream);
        let in_one_piece = refusal(&whole(Form::Ue50, "BINKA", &stream, Place::Inline));
        let streamed = refusal(&in_chunks(Form::Ue56, "BINKA", &stream, 28));
        assert_eq!(in_one_piece, streamed);
        streamed
    };
    assert!(refusal_of(|stream| stream.push(0)).contains("follow its last frame"));
    assert!(refusal_of(|stream| stream.truncate(stream.len() - 1)).contains("cut short"));
    assert!(refusal_of(|stream| stream[FIRST_FRAME] = 0).contains("lacks its mark"));
    assert!(refusal_of(|stream| stream[14] = 200).contains("claims"));

    let too_long = |stream: &mut Vec<u8>| {
        let end = FIRST_FRAME + 4 + usize::from(stream[FIRST_FRAME + 2]);
        stream.splice(end..end, [0; 4]);
        stream[FIRST_FRAME + 2] += 4;
    };
    assert!(refusal_of(too_long).contains("does not end where it says"));
    let with_a_channel_more = |stream: &mut Vec<u8>| stream[5] = 2;
    assert!(refusal_of(with_a_channel_more).contains("does not end where it says"));
}

#[test]
fn opus_keeps_its_packets_and_its_length() {
    let packets: [&[u8]; 3] = [b"one", &[7; 300], b"three"];
    let sample = |rate| in_chunks(Form::ZenD, "OPUS", &opus(rate, 2_000, &packets), 60);
    let ogg = std::io::Cursor::new(view(&sample(48_000), ".opus"));
    let mut reader = ogg::PacketReader::new(ogg);
    let found = Vec::from_iter(std::iter::from_fn(|| reader.read_packet().unwrap()));
    assert_eq!(found[0].data[10..12], 412u16.to_le_bytes());
    assert_eq!(
        Vec::from_iter(found[2..].iter().map(|it| &it.data[..])),
        packets
    );
    assert_eq!(found[4].absgp_page(), 2_412);
    assert!(refusal(&sample(44_100)).contains("44100 Hz"));
}

#[test]
fn mutations() {
    let samples = [
        whole(Form::Ue427, "OGG", VORBIS, Place::Ubulk),
        in_chunks(Form::ZenD, "OPUS", &opus(48_000, 900, &[b"a", b"b"]), 50),
        in_chunks(Form::ZenB, "BINKA", &BinkSample::default().stream(), 200),
    ];
    withstands("unreal_sound", &samples);
}
