//! Games whose mods are packed again and again while editors save in them.

use std::fs;

use super::archives::{self, Writer};
use super::editors::{Edit, Editor};
use super::{MEMORY_CAP, assets};
use crate::harness::{Files, World, files};
use crate::samples::cooked::Place;
use crate::samples::cooked_textures::TextureSample;
use crate::samples::cryengine::dds_header;
use crate::samples::noise;
use crate::samples::packages::Form;

type Edited = [(&'static str, Edit); 3];

const GAMES: [(&str, Writer, Edited); 3] = [
    (
        "unreal",
        archives::write_compressed_unreal,
        [
            ("Game/Plain.bin", Edit::Bytes),
            ("Game/Wall.uasset.png", Edit::Pixels),
            ("Game/Weapons.uasset.json", Edit::Text("9C1E")),
        ],
    ),
    (
        "larian",
        archives::write_larian_in_parts,
        [
            ("Game/Plain.bin", Edit::Bytes),
            ("Game/Item.lsf.lsx", Edit::Text("Sword")),
            ("Game/English.loca.xml", Edit::Text("Sword")),
        ],
    ),
    (
        "cryengine",
        archives::write_zip,
        [
            ("Game/Plain.bin", Edit::Bytes),
            ("Game/Rock.dds.png", Edit::Pixels),
            ("Game/Rock.mtl.xml", Edit::Text("Illum")),
        ],
    ),
];

pub struct Game {
    name: &'static str,
    pub editors: [Editor; 3],
}

impl Game {
    /// Mounts each at `mounted/games/NAME`, and adds the members that no editor saves to `unedited`.
    pub fn mount_all(w: &World, side: u32, unedited: &mut Files) -> [Self; 3] {
        let mut members = originals(side);
        let data = (0..20).map(|number| (format!("Data/{number}"), noise(number, 100_000)));
        members.extend(data.clone());
        let members = Vec::from_iter(members.iter().map(|(path, bytes)| (&**path, &**bytes)));
        GAMES.map(|(name, write, edited)| {
            let stem = format!("games/{name}");
            write(w, &stem, &members);
            let under_stem = |(path, bytes)| (format!("{stem}/{path}"), bytes);
            unedited.extend(data.clone().map(under_stem));
            w.run(&format!(
                "ulimit -d {MEMORY_CAP}
                 pakfs mount {stem}.pak mounted/{stem} --changes changes/{name} --convert --verify"
            ))
            .ok();
            let point = w.path("mounted").join(stem);
            let editors = edited.map(|(path, edit)| Editor::open(point.join(path), path, edit));
            Self { name, editors }
        })
    }

    /// Gives whether a mod was made. It must have a whole version of each file, and none older than
    /// the last that was saved before. A refusal must leave the earlier mod as it was.
    pub fn pack(&self, w: &World) -> bool {
        let name = self.name;
        let pak = format!("{name}_P.pak");
        let earlier = fs::read(w.path(&pak)).ok();
        let before = self.editors.each_ref().map(Editor::progress);
        let packed = w.run(&format!(
            "ulimit -d {MEMORY_CAP}; pakfs pack changes/{name} --to {pak} --force && echo made"
        ));
        let after = self.editors.each_ref().map(Editor::progress);
        let has_stalled = |at: usize| after[at].stalled > before[at].finished;

        if !packed.stdout().ends_with("made\n") {
            let may_lack_a_file = (0..after.len()).any(has_stalled);
            packed.fails(if may_lack_a_file { "" } else { "pack again" });
            assert!(fs::read(w.path(&pak)).ok() == earlier, "{pak} was harmed");
            return false;
        }
        w.run(&format!(
            "rm -rf shown; pakfs extract {pak} --convert --to shown"
        ))
        .ok();
        let shown = w.tree("shown");
        for (at, editor) in self.editors.iter().enumerate() {
            // Binary XML goes back as text, which has no view.
            let bytes = match editor.member.ends_with(".mtl.xml") {
                true => shown.get("Game/Rock.mtl").map(|xml| with_mark(xml)),
                false => shown.get(editor.member).cloned(),
            };
            let mut versions = before[at].finished..=after[at].begun;
            let is_right = match bytes.filter(|bytes| !bytes.is_empty()) {
                Some(bytes) => versions.any(|number| editor.is_version(&bytes, number)),
                None => has_stalled(at),
            };
            assert!(is_right, "{pak} has no whole save of {}", editor.member);
        }
        true
    }
}

fn with_mark(xml: &[u8]) -> Vec<u8> {
    ["\u{feff}".as_bytes(), xml].concat()
}

fn originals(side: u32) -> Files {
    let pixels = vec![0; (4 * side * side) as usize];
    let dds = [dds_header("28", side, side, 1, false), pixels].concat();
    let mut originals = files(&[("Game/Plain.bin", b"old".to_vec()), ("Game/Rock.dds", dds)]);
    let texture = TextureSample::new("B8G8R8A8", side, side, &[Place::Ubulk]);
    originals.extend(texture.cook(Form::Ue427).named("Game/Wall"));
    originals.extend(assets::texts(side as usize));
    originals
}
