//! Edited views of Unreal's assets, from a mount with changes into a mod.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::corpus;
use crate::harness::{Files, World, has_programs};
use crate::samples::cooked::Place::{Inline, Ubulk};
use crate::samples::cooked::{Cooked, locres, string_table};
use crate::samples::cooked_sounds::{self, BinkSample, SoundSample, Storage, signal_to_noise};
use crate::samples::cooked_textures::{TextureSample, peak_signal_to_noise, photograph};
use crate::samples::packages::Form;
use crate::samples::pictures::{decode_png, encode_png};
use crate::samples::unreal::Pak;

const CONTENT: &str = "Game/Content";
const PACK: &str = "pakfs pack changes --base game.pak --to mod_P.pak --force";

/// Mounts a game of these assets at `m`, with a folder of changes.
fn editing(assets: &[(&str, Cooked)]) -> World {
    let w = World::new();
    let named = |(name, asset): &(&str, Cooked)| asset.named(&format!("{CONTENT}/{name}"));
    let members = Vec::from_iter(assets.iter().flat_map(named));
    w.write("game.pak", Pak::new(11, "", &members).build());
    w.mount("game.pak m --changes changes --convert");
    w
}

fn save(w: &World, name: &str, bytes: impl AsRef<[u8]>) {
    w.write(&format!("m/{CONTENT}/{name}"), bytes);
}

/// What the game shows with the mod, by paths within its content.
fn modded(w: &World) -> Files {
    let shown = w.mounted("game.pak mod_P.pak modded --convert").into_iter();
    Files::from_iter(shown.map(|(path, bytes)| (path[CONTENT.len() + 1..].into(), bytes)))
}

#[test]
fn textures_gain_and_lose_their_bulk_files_with_their_size() {
    let texture = |format| TextureSample::new(format, 8, 8, &[Ubulk, Inline]).cook(Form::Ue54);
    let w = editing(&[
        ("Grows", texture("B8G8R8A8")),
        ("Shrinks", texture("B8G8R8A8")),
        ("Mobile", texture("ETC2_RGB")),
    ]);
    let mobile = fs::metadata(w.path(format!("m/{CONTENT}/Mobile.uasset.png")));
    assert_eq!(mobile.unwrap().permissions().mode() & 0o777, 0o444);
    let sizes = [("Grows.uasset.png", 256, 16), ("Shrinks.uasset.png", 4, 2)];
    for (name, width, height) in sizes {
        save(&w, name, encode_png(width, &photograph(width, height)));
    }
    w.run(PACK).ok();
    let shown = modded(&w);
    for (name, width, height) in sizes {
        assert!(decode_png(&shown[name]) == (width, height, photograph(width, height)));
    }
    assert_eq!(shown["Grows.ubulk"].len(), 4 * (256 * 16 + 128 * 8));
    assert!(!w.run("pakfs list mod_P.pak").ok().contains("Shrinks.ubulk"));
}

#[test]
fn a_refused_view_stops_the_mod() {
    let texture = TextureSample::new("DXT5", 8, 8, &[Inline]).cook(Form::Ue427);
    let w = editing(&[("Rock", texture), ("L/en/Game", locres(3, &[]))]);
    save(&w, "Rock.uasset.png", encode_png(9, &photograph(9, 7)));
    save(&w, "L/fr/Other.locres.json", "{}");
    save(&w, "L/de/Game.locres.json", "{}");
    save(&w, "L/de/Game.locres", [0; 4]);
    w.run(PACK)
        .fails("scale it to 8 by 8")
        .fails("no folder beside this one has a Other.locres")
        .fails("de/Game.locres was added as well");
    assert!(!w.path("mod_P.pak").exists());
}

#[test]
fn texts_are_edited_and_a_new_language_is_a_copy_of_another() {
    let w = editing(&[
        (
            "L/en/Game",
            locres(3, &[("Ships", "brig", "Brig"), ("Ships", "hoy", "Hoy")]),
        ),
        (
            "Table",
            string_table(Form::Ue427, "Sea", &[("wind", "Wind")]),
        ),
    ]);
    w.run(&format!(
        "set -e; cd m/{CONTENT}; mkdir L/de; cp L/en/Game.locres.json L/de
        sed -i s/Brig/Brigg/ L/de/Game.locres.json
        sed -i s/Hoy/Barge/ L/en/Game.locres.json
        sed -i s/Wind/Gale/ Table.uasset.json"
    ))
    .ok();
    w.run(PACK)
        .warns("will no longer translate the key \"wind\"");
    let shown = modded(&w);
    let json = |name: &str| serde_json::from_slice::<Value>(&shown[name]).unwrap();
    let ships = |brig, hoy| json!({"Ships": {"brig": brig, "hoy": hoy}});
    assert_eq!(json("L/de/Game.locres.json"), ships("Brigg", "Hoy"));
    assert_eq!(json("L/en/Game.locres.json"), ships("Brig", "Barge"));
    assert_eq!(json("Table.uasset.json"), json!({"Sea": {"wind": "Gale"}}));
}

/// The samples of a file as ffmpeg decodes them.
fn decoded(w: &World, bytes: &[u8]) -> Vec<i16> {
    w.write("sound", bytes);
    w.run("ffmpeg -y -v error -i sound -f s16le pcm").ok();
    let pcm = fs::read(w.path("pcm")).unwrap();
    Vec::from_iter(pcm.as_chunks().0.iter().copied().map(i16::from_le_bytes))
}

#[test]
fn sounds_that_ffmpeg_saves_over_their_views_play_in_ffmpeg() {
    if !has_programs(&["ffmpeg"]) {
        return;
    }
    let sound =
        |format, stream, storage| SoundSample::new(format, stream, storage).cook(Form::Ue54);
    let opus = cooked_sounds::opus(48_000, 500, &[b"packet"]);
    let w = editing(&[
        ("Vorbis", sound("OGG", b"OggS".into(), Storage::Chunks(9))),
        ("Pcm", sound("PCM", b"RIFF".into(), Storage::Whole(Ubulk))),
        (
            "Bink",
            sound(
                "BINKA",
                BinkSample::default().stream(),
                Storage::Seekable(32),
            ),
        ),
        ("Opus", sound("OPUS", opus, Storage::Seekable(42))),
    ]);
    // The last of each is the least signal to noise, in dB. Only 24 bits are rounded.
    let edits = [
        ("Vorbis.uasset.ogg", "libvorbis", f64::INFINITY),
        ("Pcm.uasset.wav", "pcm_s24le", 70.0),
        ("Bink.uasset.wav", "pcm_f32le", 28.0),
        ("Opus.uasset.opus", "libopus", f64::INFINITY),
    ];
    let source = "-f lavfi -i 'aevalsrc=sin(2000*t*t)/3|random(0)/4:d=1.234'";
    let outputs = edits.map(|(name, codec, _)| format!("-c:a {codec} m/{CONTENT}/{name}"));
    w.run(&format!(
        "ffmpeg -y -v error {source} {}",
        outputs.join(" ")
    ))
    .ok();
    w.run(PACK).warns("now stereo");
    let shown = modded(&w);
    for (name, _, least) in edits {
        let saved = fs::read(w.path(format!("changes/{CONTENT}/{name}"))).unwrap();
        let quality = signal_to_noise(&decoded(&w, &saved), &decoded(&w, &shown[name]));
        assert!(quality >= least, "{name}: {quality} dB");
    }
}

#[test]
fn every_kind_of_edit_goes_into_a_real_game_with_containers() {
    let Some(w) = corpus::world() else { return };
    if !has_programs(&["ffmpeg"]) {
        return;
    }
    let game = "corpus/iostore/ue58-game";
    let content = "CUE4ParseFixtures/Content";
    w.mount(&format!("{game} m --changes changes --convert"));
    let picture = encode_png(128, &photograph(128, 4));
    for name in ["T_BGRA8", "T_Streaming"] {
        w.write(
            &format!("m/{content}/Fixtures/Textures/{name}.uasset.png"),
            &picture,
        );
    }
    w.run(&format!(
        "set -e; cd m/{content}/Localization/CUE4ParseFixtures
        mkdir fr; cp de/*.json fr
        cd ../../Fixtures; sed -i s/Frankfurt/Bremerhaven/ StringTables/ST_Fixed.uasset.json
        cd Audio; cp SW_Streaming.uasset.wav SW_Inline.uasset.wav
        ffmpeg -y -v error -i SW_Streaming.uasset.wav SW_Format_BinkAudio.uasset.wav \
            SW_Format_Opus.uasset.opus -c:a libvorbis SW_Format_ProjectDefined.uasset.ogg"
    ))
    .ok();
    w.run(&format!("pakfs pack changes --base {game} --to Mine_P.pak"))
        .warns("no longer translate");

    let point = w.mount(&format!("{game} Mine_P.pak modded --convert"));
    let shown = |path: &str| fs::read(point.join(content).join(path)).unwrap();
    let locres = |culture| {
        shown(&format!(
            "Localization/CUE4ParseFixtures/{culture}/CUE4ParseFixtures.locres"
        ))
    };
    assert!(locres("fr") == locres("de"));
    let mut saved = w.tree(&format!("changes/{content}/Fixtures"));
    saved.retain(|path, _| path.contains(".uasset."));
    assert_eq!(saved.len(), 7);
    for (path, saved) in saved {
        let shown = shown(&format!("Fixtures/{path}"));
        let quality = match path.rsplit('.').next().unwrap() {
            "png" => peak_signal_to_noise(&decode_png(&saved).2, &decode_png(&shown).2, 3),
            "json" if shown == saved => continue,
            _ => signal_to_noise(&decoded(&w, &saved), &decoded(&w, &shown)),
        };
        let is_lossy = path.contains("Bink") || path.contains("T_Streaming");
        let least = if is_lossy { 28.0 } else { f64::INFINITY };
        assert!(quality >= least, "{path}: {quality} dB");
    }
}

/// Removes a property from each package, which moves all after it, and replaces its other view too.
fn check_edits_beside_json(w: &World, game: &str, texture: &str, sound: &str) {
    w.run("rm -rf changes").ok();
    let json_of = |archives: &str, package: &str| -> Value {
        let text = w
            .run(&format!("pakfs cat --convert {archives} {package}.json"))
            .ok();
        serde_json::from_str(&text).unwrap()
    };
    let mut expected = Vec::new();
    for (package, property) in [(texture, "ImportedSize"), (sound, "TotalSamples")] {
        let mut json = json_of(game, package);
        let export = json.as_object_mut().unwrap().values_mut().next().unwrap();
        let properties = export["Properties"].as_object_mut().unwrap();
        properties.remove(property).unwrap();
        expected.push(export["Properties"].clone());
        w.write(&format!("changes/{package}.json"), json.to_string());
    }
    let picture = photograph(256, 16);
    w.write(&format!("changes/{texture}.png"), encode_png(256, &picture));
    let source = "-f lavfi -i sine=d=0.5:r=16000";
    w.run(&format!(
        "ffmpeg -v error {source} -c:a libvorbis changes/{sound}.ogg"
    ))
    .ok();
    w.run(&format!(
        "pakfs pack changes --base {game} --to Mine_P.pak --force"
    ))
    .ok();

    let modded = format!("{game} Mine_P.pak");
    expected[1]["NumChannels"] = 1.into();
    expected[1]["SampleRate"] = 16_000.into();
    expected[1]["Duration"] = 0.5.into();
    for (package, expected) in [texture, sound].into_iter().zip(expected) {
        let json = json_of(&modded, package);
        let export = json.as_object().unwrap().values().next().unwrap();
        assert_eq!(export["Properties"], expected);
    }
    w.run(&format!(
        "set -e; pakfs cat --convert {modded} {sound}.ogg | cmp - changes/{sound}.ogg
        pakfs cat --convert {modded} {texture}.png >shown.png"
    ))
    .ok();
    let (_, _, shown) = decode_png(&fs::read(w.path("shown.png")).unwrap());
    assert!(peak_signal_to_noise(&shown, &picture, 3) >= 35.0);
}

#[test]
fn a_texture_and_a_sound_go_back_together_with_their_json() {
    let Some(w) = corpus::world() else { return };
    if !has_programs(&["ffmpeg"]) {
        return;
    }
    w.run(
        "set -e; mkdir -p in/Game/Content
        cp corpus/unreal-assets/{ue4.27/T_Worm_D,ue4-sound/alarm}.* in/Game/Content
        pakfs pack -q in --format unreal --to game.pak",
    )
    .ok();
    let [texture, sound] = ["T_Worm_D", "alarm"].map(|name| format!("{CONTENT}/{name}.uasset"));
    check_edits_beside_json(&w, "game.pak", &texture, &sound);

    w.run("rm Mine_P.pak").ok();
    let mappings = "--mappings corpus/unreal-properties/mappings/ue5.8-v4-zstandard.usmap";
    let names = ["Textures/T_Streaming", "Audio/SW_Format_ProjectDefined"];
    let [texture, sound] =
        names.map(|name| format!("CUE4ParseFixtures/Content/Fixtures/{name}.uasset"));
    let game = format!("corpus/iostore/ue58-game {mappings}");
    check_edits_beside_json(&w, &game, &texture, &sound);
}
