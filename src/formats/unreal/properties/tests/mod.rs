mod editing;
mod layouts;
mod reading;

use serde_json::Value;

use super::exercise::Game;
use crate::fuzzing::{NEXT_FILE, unreal_properties as fuzz};
use crate::mutation::withstands;
use crate::samples::Bytes;
use crate::samples::properties::{
    Draft, ENGINE_CLASSES, Storage, TABLE, bytes, game, usmap, weapon_struct, weapons,
};

const STORAGES: [Storage; 3] = [Storage::OldTags, Storage::NewTags, Storage::Unversioned];

fn mappings() -> Vec<u8> {
    usmap(4, &ENGINE_CLASSES)
}

/// The table of weapons, with mappings only where it needs them.
fn armoury(storage: Storage) -> Game {
    let usmap = match storage {
        Storage::Unversioned => mappings(),
        _ => Vec::new(),
    };
    Game::new(game(storage), &usmap).unwrap()
}

/// A package with the one export `Thing`, whose list `write` gives.
fn thing(storage: Storage, usmap: &[u8], write: impl Fn(&Draft) -> Bytes) -> Game {
    let mut draft = Draft::new(storage);
    draft.export("Thing", "Thing", write(&draft), bytes());
    Game::new(draft.cook().named("Game/Content/Thing"), usmap).unwrap()
}

fn json_of(game: &Game) -> Value {
    serde_json::from_str(&game.view().unwrap()).unwrap()
}

/// The game once this JSON has gone back, read with `usmap`.
fn edited(game: &Game, json: &Value, usmap: &[u8]) -> Game {
    let mut files = game.files.clone();
    for (path, bytes) in game.take_back(json.to_string().as_bytes()).unwrap().written {
        files.iter_mut().find(|file| file.0 == path).unwrap().1 = bytes.into();
    }
    Game::new(files, usmap).unwrap()
}

fn input(first: &[u8], files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let contents = files.iter().map(|(_, content)| &content[..]);
    Vec::from_iter([first].into_iter().chain(contents)).join(NEXT_FILE)
}

#[test]
fn mutations_of_old_tags() {
    let table = weapons(Storage::OldTags, &["Sword"]).named(TABLE);
    withstands("unreal_properties", fuzz::package, &[input(&[], &table)]);
}

#[test]
fn mutations_of_new_tags() {
    let table = weapons(Storage::NewTags, &["Sword"]).named(TABLE);
    withstands("unreal_properties", fuzz::package, &[input(&[], &table)]);
}

#[test]
fn mutations_of_unversioned_properties() {
    let mut files = weapons(Storage::Unversioned, &["Sword"]).named(TABLE);
    files.extend(weapon_struct().named("S_Weapon"));
    withstands(
        "unreal_properties",
        fuzz::package,
        &[input(&mappings(), &files)],
    );
}

#[test]
fn mutations_of_mappings() {
    withstands(
        "usmap",
        fuzz::usmap,
        &[usmap(0, &ENGINE_CLASSES), mappings()],
    );
}

#[test]
fn mutations_of_json() {
    let table = weapons(Storage::OldTags, &["Sword"]).named(TABLE);
    let json = json_of(&Game::new(table.clone(), &[]).unwrap()).to_string();
    let json = json.replace("Sword", "Axe");
    withstands("unreal_json", fuzz::json, &[input(json.as_bytes(), &table)]);
}
