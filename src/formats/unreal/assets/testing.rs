//! What the tests of all the converters do with a sample.

use std::sync::Mutex;

use bytes::Bytes;

use crate::archive::Archive;
use crate::base::error::Result;
use crate::formats::converter::{Converter, Edit, Plan};
use crate::formats::{Files, MemoryFiles};
use crate::fuzzing;
use crate::media::Image;
use crate::samples::cooked::Cooked;
use crate::samples::pictures::decode_png;
use crate::tree::{Id, Tree};

/// A sample's files, and a record of what was read from them.
pub struct Watched {
    files: MemoryFiles,
    main_file: Id,
    reads: Mutex<Vec<(Id, u64)>>,
}

impl Watched {
    pub fn new(sample: &Cooked) -> Self {
        Self::of_files(&sample.named("Asset"))
    }

    /// The first file is the one to convert.
    pub fn of_files(named: &[(String, Vec<u8>)]) -> Self {
        let files = MemoryFiles::new(named);
        Self {
            main_file: files.id(&named[0].0),
            files,
            reads: Mutex::default(),
        }
    }

    fn converter(&self) -> Box<dyn Converter> {
        let name = self.tree().name(self.main_file);
        let mut converters = super::converters().into_iter();
        converters.find(|it| !it.suffixes(name).is_empty()).unwrap()
    }

    pub fn plan(&self) -> Result<Plan> {
        self.converter().plan(self, self.main_file)
    }

    pub fn read_count(&self) -> usize {
        self.reads.lock().unwrap().len()
    }

    pub fn bytes_read(&self, extension: &str) -> u64 {
        let has_extension = |file| self.tree().name(file).ends_with(extension);
        let reads = self.reads.lock().unwrap();
        reads
            .iter()
            .filter(|it| has_extension(it.0))
            .map(|it| it.1)
            .sum()
    }
}

impl Files for Watched {
    fn tree(&self) -> &Tree {
        self.files.tree()
    }

    fn size(&self, file: Id) -> u64 {
        self.files.size(file)
    }

    fn read(&self, file: Id, offset: u64, len: u64) -> Result<Bytes> {
        self.reads.lock().unwrap().push((file, len));
        self.files.read(file, offset, len)
    }

    fn archives(&self) -> &[Archive] {
        &[]
    }
}

/// The suffix and the bytes of the sample's view, if it has one.
pub fn try_view(sample: &Cooked) -> Result<Option<(&'static str, Vec<u8>)>> {
    let files = Watched::new(sample);
    let Some((suffix, view)) = files.plan()?.beside.pop() else {
        return Ok(None);
    };
    let bytes = view.read(&files, 0..view.size())?.concat();
    assert_eq!(bytes.len() as u64, view.size());
    Ok(Some((suffix, bytes)))
}

#[track_caller]
pub fn view(sample: &Cooked, suffix: &str) -> Vec<u8> {
    let (found, bytes) = try_view(sample).unwrap().unwrap();
    assert_eq!(found, suffix);
    bytes
}

#[track_caller]
pub fn picture(sample: &Cooked) -> Image {
    let (width, height, rgba) = decode_png(&view(sample, ".png"));
    Image {
        width,
        height,
        rgba,
    }
}

pub fn has_no_view(sample: &Cooked) -> bool {
    try_view(sample).unwrap().is_none()
}

/// What the verbose log says of the sample.
#[track_caller]
pub fn notes(sample: &Cooked) -> String {
    Watched::new(sample).plan().unwrap().notes.join("\n")
}

/// Why the sample is not even listed.
#[track_caller]
pub fn refusal(sample: &Cooked) -> String {
    Watched::new(sample).plan().err().unwrap().to_string()
}

/// The sample with `edited` put back into it.
pub fn take_back(sample: &Cooked, edited: &Image) -> Result<Cooked> {
    let files = Watched::new(sample);
    let mut changed = sample.clone();
    let edits = [Edit::of_image(edited)];
    let taken = files
        .converter()
        .take_back(&files, files.main_file, &edits)?;
    for (path, bytes) in taken.written {
        let (_, extension) = path.split_once("Asset.").unwrap();
        assert_ne!(*changed.file_mut(extension), bytes, "{extension}");
        *changed.file_mut(extension) = bytes.into();
    }
    Ok(changed)
}

/// Runs the seeded mutations on samples of one kind.
pub fn withstands(target: &str, samples: &[Cooked]) {
    let join = |sample: &Cooked| {
        let files = Vec::from_iter(sample.0.iter().map(|(_, bytes)| &bytes[..]));
        files.join(fuzzing::NEXT_FILE)
    };
    let exercise = match samples[0].0[0].0 {
        "locres" => fuzzing::unreal_locres,
        _ => fuzzing::unreal_asset,
    };
    crate::mutation::withstands(target, exercise, &Vec::from_iter(samples.iter().map(join)));
}
