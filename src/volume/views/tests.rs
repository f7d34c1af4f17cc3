use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::*;
use crate::base::memory;
use crate::formats::MemoryFiles;
use crate::formats::converter::Converter;
use crate::tree::ROOT;

/// Gives a `.txt` file a copy of itself under each suffix, unless its content says otherwise.
struct Copies {
    suffixes: &'static [&'static str],
    plans_made: Arc<AtomicUsize>,
}

impl Converter for Copies {
    fn suffixes(&self, name: &str) -> &'static [&'static str] {
        if name.ends_with(".txt") {
            self.suffixes
        } else {
            &[]
        }
    }

    fn plan(&self, files: &dyn Files, file: Id) -> Result<Plan> {
        self.plans_made.fetch_add(1, Relaxed);
        let content = files.read(file, 0, u64::MAX)?;
        let mut plan = Plan::default();
        match &content[..] {
            b"damaged" => fail!(Damaged, "it is torn"),
            b"unplugged" => fail!(Io, "the disk is gone"),
            b"bug" => panic!("on purpose"),
            b"blank" => plan.notes.push("it is blank".into()),
            _ => {
                for suffix in self.suffixes {
                    let copy = [self.suffixes[0].as_bytes(), &content].concat();
                    plan.beside.push((suffix, Box::new(Bytes::from(copy))));
                }
                plan.editable.push(self.suffixes[0]);
            }
        }
        Ok(plan)
    }
}

struct Fixture {
    files: MemoryFiles,
    views: Views,
    plans_made: [Arc<AtomicUsize>; 2],
}

impl Fixture {
    fn new(files: &[(&str, &[u8])]) -> Self {
        let plans_made: [Arc<AtomicUsize>; 2] = Default::default();
        let converter = |suffixes, number: usize| -> Box<dyn Converter> {
            let plans_made = Arc::clone(&plans_made[number]);
            Box::new(Copies {
                suffixes,
                plans_made,
            })
        };
        let converters = vec![
            converter(&[".a", ".both"], 0),
            converter(&[".b.gz", ".both"], 1),
        ];
        Self {
            files: MemoryFiles::new(files),
            views: Views::with(Converters(converters)),
            plans_made,
        }
    }

    fn id(&self, name: &str) -> ViewId {
        let naming = self.views.naming(self.files.tree());
        naming.find(ROOT, name).unwrap()
    }

    fn known(&self, name: &str) -> Result<Option<KnownView>> {
        self.views.known(&self.files, self.id(name))
    }

    fn read(&self, name: &str, offset: u64) -> Vec<u8> {
        let pieces = self.views.read(&self.files, self.id(name), offset, 99);
        pieces.unwrap().concat()
    }

    fn plans_made(&self) -> [usize; 2] {
        self.plans_made.each_ref().map(|count| count.load(Relaxed))
    }
}

#[test]
fn a_file_has_the_views_of_all_its_converters_and_the_earlier_one_wins() {
    let fixture = Fixture::new(&[("x.txt", b"1")]);
    assert_eq!(fixture.read("X.txt.B.GZ", 0), b".b.gz1");
    assert_eq!(fixture.plans_made(), [0, 1]);
    assert_eq!(fixture.read("x.txt.both", 0), b".a1");
    assert_eq!(fixture.read("x.txt.a", 2), b"1");
    assert_eq!(fixture.read("x.txt.a", 9), b"");
    let can_go_back = |name| fixture.known(name).unwrap().unwrap().can_go_back;
    assert!(can_go_back("x.txt.a") && !can_go_back("x.txt.both"));
}

#[test]
fn a_view_is_made_once_for_its_size_and_its_bytes() {
    for size in [1, memory::LARGE + 1] {
        let fixture = Fixture::new(&[("x.txt", &vec![b'x'; size as usize])]);
        assert_eq!(fixture.known("x.txt.a").unwrap().unwrap().size, 2 + size);
        assert_eq!(fixture.read("x.txt.a", size + 1), b"x");
        let size_if_made = |name| {
            fixture
                .views
                .size_if_made(fixture.files.tree(), fixture.id(name))
        };
        assert_eq!(size_if_made("x.txt.b.gz"), None);
        assert_eq!(fixture.plans_made(), [1, 0]);
    }
}

#[test]
fn a_real_member_keeps_its_name() {
    let fixture = Fixture::new(&[("x.txt", b"1"), ("X.txt.A", b"real")]);
    assert_eq!(fixture.known("x.txt.a").unwrap(), None);
}

#[test]
fn only_a_lasting_fault_is_remembered_as_no_view() {
    for (content, reason) in [("damaged", "torn"), ("bug", "a bug"), ("blank", "blank")] {
        let fixture = Fixture::new(&[("x.txt", content.as_bytes())]);
        for _ in 0..2 {
            assert_eq!(fixture.known("x.txt.a").unwrap(), None);
        }
        assert_eq!(fixture.plans_made(), [1, 0]);
        let original = fixture.files.id("x.txt");
        let reasons = fixture
            .views
            .reasons_for_lack(&fixture.files, original, ".a");
        assert!(reasons[0].contains(reason), "{reasons:?}");
    }
    let fixture = Fixture::new(&[("x.txt", b"unplugged")]);
    for _ in 0..2 {
        let error = fixture.known("x.txt.a").unwrap_err();
        assert_eq!(error.to_string(), "x.txt: the disk is gone");
    }
}
