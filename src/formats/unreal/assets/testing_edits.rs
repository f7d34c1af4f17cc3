//! What the tests of all the takers do with an asset.

use super::asset::Asset;
use crate::base::error::Result;
use crate::formats::MemoryFiles;
use crate::formats::converter::{Converter, Edit, TakenBack};
use crate::formats::unreal::package::{Package, Reference, read_header};
use crate::formats::unreal::testing::real_packages;
use crate::fuzzing;
use crate::samples::cooked::Cooked;

/// Some files by their paths. The first is the one whose view is edited.
#[derive(Clone, PartialEq)]
pub struct Game(pub Vec<(String, Vec<u8>)>);

impl Game {
    pub fn of(sample: &Cooked) -> Self {
        Self(sample.named("Asset"))
    }

    /// The package of the corpus whose place ends so. `None` if the test must be skipped.
    pub fn real(ending: &str) -> Option<Self> {
        let found = real_packages()?.iter().find(|it| it.0.ends_with(ending));
        Some(Self(found.expect(ending).1.clone()))
    }

    /// The cooked packages of the corpus that hold one of the engine's classes, with their places.
    pub fn all_real(class: &str) -> Option<Vec<(&'static str, Self)>> {
        let mut games = Vec::new();
        for (place, files) in real_packages()? {
            let header = Package::parse(&files[0].1.clone().into()).unwrap();
            let mut top_level = header
                .exports
                .iter()
                .filter(|it| it.outer == Reference::None);
            if header.is_cooked()
                && top_level.any(|it| header.is_script(it.class, "/Script/Engine", class))
            {
                games.push((&place[..], Self(files.clone())));
            }
        }
        Some(games)
    }

    pub fn file(&self, ending: &str) -> Option<&[u8]> {
        let found = self.0.iter().find(|(path, _)| path.ends_with(ending));
        found.map(|(_, bytes)| &bytes[..])
    }

    pub fn with_asset<T>(&self, work: impl FnOnce(&Asset) -> T) -> T {
        let files = MemoryFiles::new(&self.0);
        let file = files.id(&self.0[0].0);
        let header = read_header(&files, file).unwrap();
        work(&Asset::find(&files, file, &header).unwrap().unwrap())
    }

    fn converter(&self) -> Box<dyn Converter> {
        let mut converters = super::converters().into_iter();
        let found = converters.find(|it| !it.suffixes(&self.0[0].0).is_empty());
        found.unwrap()
    }

    /// The bytes of its only view.
    pub fn view(&self) -> Vec<u8> {
        let files = MemoryFiles::new(&self.0);
        let plan = self.converter().plan(&files, files.id(&self.0[0].0));
        let (_, view) = plan.unwrap().beside.remove(0);
        view.read(&files, 0..view.size()).unwrap().concat()
    }

    /// Takes a view back, and gives the warnings.
    pub fn save(&mut self, suffix: &'static str, bytes: &[u8]) -> Result<String> {
        let files = MemoryFiles::new(&self.0);
        let edit = Edit {
            suffix,
            picture: None,
            bytes: bytes.to_vec().into(),
        };
        let file = files.id(&self.0[0].0);
        let taken = self.converter().take_back(&files, file, &[edit])?;
        Ok(self.apply(taken))
    }

    #[track_caller]
    pub fn refusal(&self, suffix: &'static str, bytes: &[u8]) -> String {
        self.clone().save(suffix, bytes).unwrap_err().to_string()
    }

    /// Gives the warnings.
    pub fn apply(&mut self, taken: TakenBack) -> String {
        self.0.retain(|(path, _)| !taken.deleted.contains(path));
        for (path, bytes) in taken.written {
            match self.0.iter_mut().find(|file| file.0 == path) {
                Some((_, old)) => {
                    assert!(*old != bytes, "{path} is written, but has not changed");
                    *old = bytes.into();
                }
                None => self.0.push((path, bytes.into())),
            }
        }
        taken.warnings.join("\n")
    }
}

/// Runs the seeded mutations on assets, each with a saved view.
pub fn withstands(target: &str, samples: &[(Cooked, Vec<u8>)]) {
    let join = |(sample, saved): &(Cooked, Vec<u8>)| {
        let mut files = vec![&saved[..]];
        files.extend(sample.0.iter().map(|(_, bytes)| &bytes[..]));
        files.join(fuzzing::NEXT_FILE)
    };
    let exercise = match samples[0].0.0[0].0 {
        "locres" => fuzzing::unreal_edits::locres,
        _ => fuzzing::unreal_edits::asset,
    };
    crate::mutation::withstands(target, exercise, &Vec::from_iter(samples.iter().map(join)));
}
