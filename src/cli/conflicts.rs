//! `pakfs conflicts`

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;

use super::comparing::{self, Comparison};
use super::output;
use super::reading::Archives;
use crate::archive::ArchivedFile;
use crate::base::text::{counted, printable};
use crate::formats::dependencies::Torn;
use crate::tree::{Claim, Id, ROOT, Rivals};
use crate::volume::Volume;

/// Show each path that several archives supply or delete, and which of them wins
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pakfs conflicts ~/Games/Foo
  pakfs conflicts --json ModA_P.pak ModB_P.pak")]
pub struct Args {
    /// Print one JSON object a line, also for paths whose copies are identical
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    archives: Archives,
}

/// A path that several archives supply or delete. Archives go by their numbers in the volume.
struct Conflict {
    path: String,
    /// Lowest first.
    archives: Vec<u32>,
    /// `None` if the path is deleted.
    winner: Option<u32>,
    is_same: bool,
    /// Whether it does not fit the rest of its package.
    is_torn: bool,
}

#[derive(Serialize)]
struct Row<'a> {
    path: &'a str,
    archives: Vec<&'a str>,
    winner: Option<&'a str>,
    same: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    torn: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut options = comparing::options(&self.archives.reading)?;
        options.keep_rivals = true;
        let volume = Volume::open(self.archives.sources(&options)?, &options)?;

        let copies: Vec<_> = volume
            .rivals
            .iter()
            .map(|rivals| copies(&volume, rivals))
            .collect();
        let path_of = |number: usize| path(&volume, &volume.rivals[number]);
        let comparison = Comparison::of(&copies, path_of, volume.parallelism())?;
        let torn = volume.torn_assets()?;
        let torn_files: HashSet<Id> = torn
            .iter()
            .flat_map(|torn| [torn.header, torn.part])
            .collect();
        let verdicts = volume.rivals.iter().zip(&comparison.are_equal);
        let conflicts = verdicts
            .map(|(rivals, &are_equal)| Conflict::new(&volume, rivals, are_equal, &torn_files));

        let mut out = output::results();
        if self.json {
            for conflict in conflicts {
                output::write_json(&mut out, &conflict.row(&volume))?;
            }
        } else {
            write_groups(&mut out, &volume, conflicts)?;
            write_torn(&mut out, &volume, &torn)?;
        }
        out.flush()?;
        comparison.check_complete()
    }
}

impl Conflict {
    fn new(
        volume: &Volume,
        rivals: &Rivals,
        copies_are_equal: bool,
        torn_files: &HashSet<Id>,
    ) -> Self {
        let in_tree = volume.tree.child(rivals.folder, &rivals.name);
        let all_delete_it = rivals
            .claims
            .iter()
            .all(|&(_, claim)| claim == Claim::Deletion);
        Self {
            path: path(volume, rivals),
            archives: rivals.claims.iter().map(|&(archive, _)| archive).collect(),
            winner: in_tree.map(|id| volume.tree.archive(id)),
            is_same: all_delete_it || (are_all_files(rivals) && copies_are_equal),
            is_torn: in_tree.is_some_and(|id| torn_files.contains(&id)),
        }
    }

    fn row<'a>(&'a self, volume: &'a Volume) -> Row<'a> {
        Row {
            path: &self.path,
            archives: self
                .archives
                .iter()
                .map(|&number| name(volume, number))
                .collect(),
            winner: self.winner.map(|number| name(volume, number)),
            same: self.is_same,
            torn: self.is_torn,
        }
    }

    /// Says in words who wins over whom, the highest archive first.
    fn heading(&self, volume: &Volume) -> String {
        let mut losers = self.archives.clone();
        let (subject, verb) = match self.winner {
            Some(winner) => (winner, "wins over"),
            None => (losers.pop().unwrap_or_default(), "deletes from"),
        };
        losers.retain(|&archive| archive != subject);
        let losers: Vec<&str> = losers
            .iter()
            .rev()
            .map(|&number| name(volume, number))
            .collect();
        format!("{} {verb} {}", name(volume, subject), losers.join(", "))
    }
}

/// Prints the paths that have the same archives and the same winner under one heading.
fn write_groups(
    out: &mut impl Write,
    volume: &Volume,
    conflicts: impl Iterator<Item = Conflict>,
) -> io::Result<()> {
    let mut groups: BTreeMap<_, Vec<Conflict>> = BTreeMap::new();
    for conflict in conflicts {
        let involved = (conflict.winner, conflict.archives.clone());
        groups.entry(involved).or_default().push(conflict);
    }
    for (number, group) in groups.values().enumerate() {
        if number > 0 {
            writeln!(out)?;
        }
        writeln!(out, "{}", printable(&group[0].heading(volume)))?;
        let mut identical = 0_usize;
        for conflict in group {
            if conflict.is_same {
                identical += 1;
            } else {
                writeln!(out, "  {}", conflict.path)?;
            }
        }
        if identical > 0 {
            writeln!(out, "  ({})", counted(identical, "identical file"))?;
        }
    }
    Ok(())
}

fn write_torn(out: &mut impl Write, volume: &Volume, torn: &BTreeSet<Torn>) -> io::Result<()> {
    for &Torn { header, part } in torn {
        writeln!(
            out,
            "\nA package is torn: these files do not fit each other"
        )?;
        for file in [header, part] {
            let archive = printable(&volume.archive(file).name);
            writeln!(out, "  {} from {archive}", volume.tree.path(file))?;
        }
    }
    Ok(())
}

/// The files to compare. A deletion or a folder is unlike any file, and then none need be read.
fn copies<'a>(volume: &'a Volume, rivals: &Rivals) -> Vec<ArchivedFile<'a>> {
    let mut files = Vec::new();
    for &(archive, claim) in &rivals.claims {
        let Claim::File(index) = claim else {
            return Vec::new();
        };
        let archive = &volume.archives[archive as usize];
        files.push(ArchivedFile { archive, index });
    }
    files
}

fn are_all_files(rivals: &Rivals) -> bool {
    let mut claims = rivals.claims.iter();
    claims.all(|(_, claim)| matches!(claim, Claim::File(_)))
}

/// The path is spelt as in the tree, unless it has been deleted from that.
fn path(volume: &Volume, rivals: &Rivals) -> String {
    let tree = &volume.tree;
    match tree.child(rivals.folder, &rivals.name) {
        Some(id) => tree.path(id),
        None if rivals.folder == ROOT => rivals.name.clone(),
        None => format!("{}/{}", tree.path(rivals.folder), rivals.name),
    }
}

fn name(volume: &Volume, archive: u32) -> &str {
    &volume.archives[archive as usize].name
}
