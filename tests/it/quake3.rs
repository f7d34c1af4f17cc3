//! Views of Quake III's models and maps.

use std::collections::BTreeSet;

use crate::corpus;
use crate::harness::has_programs;
use crate::quake_assets::check_geometry;
use crate::samples::pictures::{Glb, decode_png};
use crate::samples::quake;
use crate::views::check_with_other_readers;

#[test]
fn the_corpus_has_exactly_the_expected_models_and_textures() {
    let Some(w) = corpus::world() else { return };
    if !has_programs(&["ffmpeg"]) {
        return;
    }
    let games = corpus::read_json(w.path("corpus/other-assets/expected.json"));
    let originals = w.tree("corpus/other-assets/quake3");
    w.write("a.pak", quake(&Vec::from_iter(originals.clone())));
    let point = w.mount("a.pak m --convert");
    let mut views = w.tree("m");
    views.retain(|path, _| !originals.contains_key(path));
    let models = Vec::from_iter(views.keys().map(|path| point.join(path)));
    assert_eq!(models.len(), 4);

    // A JPEG is embedded as it is. A TGA must give the pixels that ffmpeg finds in it.
    let content_of = |path: &str| {
        if !path.ends_with(".tga") {
            return originals[path].clone();
        }
        let ffmpeg = format!("ffmpeg -y -i m/{path} -f rawvideo -pix_fmt rgba pixels");
        w.run(&ffmpeg).ok();
        std::fs::read(w.path("pixels")).unwrap()
    };
    for (path, expected) in games["quake3"].as_object().unwrap() {
        let Some(expected) = expected.get("model") else {
            continue;
        };
        let glb = Glb::parse(&views[&format!("{path}.glb")]);
        check_geometry(path, &glb, expected);
        let images = glb.json["images"].as_array().unwrap().iter().enumerate();
        let embedded = images.map(|(number, image)| match image["mimeType"].as_str() {
            Some("image/png") => decode_png(glb.image_file(number)).2,
            _ => glb.image_file(number).to_vec(),
        });
        let textures = expected["textures"].as_array().unwrap();
        assert_eq!(embedded.len(), textures.len(), "{path}");
        let wanted = textures.iter().map(|it| content_of(it.as_str().unwrap()));
        let is_same = BTreeSet::from_iter(embedded) == BTreeSet::from_iter(wanted);
        assert!(is_same, "{path}");
    }
    check_with_other_readers(&w, &models);
}
