//! Writes ENPAK, versions 1 and 2.

use encoding_rs::WINDOWS_1251;

use super::enpak::{self, SIGNATURE};
use crate::archive::Archive;
use crate::base::code_page::CodePage;
use crate::base::error::{Result, fail};
use crate::base::names;
use crate::formats::ReadOptions;
use crate::formats::packing::{
    Capabilities, InputFile, InputFolder, Job, Outputs, Writer, encode_name, name,
};

const CAPABILITIES: Capabilities = Capabilities {
    name: "enpak1",
    games: "Age of Sail II",
    keeps_empty_folders: true,
    loads_patches: false,
    mods_choose_names: false,
    ..Capabilities::USUAL
};

/// Records that open a folder, list a file or close a folder, and then the data.
pub struct Version1;

impl Version1 {
    const HEADER_LEN: usize = 26;
    /// The header counts the top-level folders, and no archive of the game is known to have more.
    const MAX_TOP_FOLDERS: usize = 2;
}

impl Writer for Version1 {
    fn capabilities(&self) -> &'static Capabilities {
        &CAPABILITIES
    }

    fn writes(&self, archive: &Archive) -> bool {
        has_version(archive, 1)
    }

    fn stored_paths(&self, archive: &Archive, options: &ReadOptions) -> Result<Vec<Vec<u8>>> {
        stored_paths(archive, options)
    }

    fn warnings(&self, job: &Job) -> Vec<String> {
        let third = job.top.folders.get(Self::MAX_TOP_FOLDERS);
        let warning = third.map(|folder| {
            format!(
                "{}: this is a third top-level folder; the game's own archives have one or two, \
                 so it may not read more",
                folder.path
            )
        });
        warning.into_iter().collect()
    }

    fn write(&self, job: &Job, outputs: &mut Outputs) -> Result<()> {
        let output = &mut outputs.main;
        if let Some(file) = job.top.files.first() {
            fail!(
                Unsupported,
                "{}: ENPAK version 1 cannot hold a file outside every folder; move it into one",
                file.path
            );
        }
        let top = as_stored(job);
        // The offsets in the table depend on its own length, so it is made twice.
        let data_start = Self::HEADER_LEN + Table::nested(job, &top, 0)?.bytes.len();
        job.top.check_fits_u32(data_start)?;
        let table = Table::nested(job, &top, data_start as u64)?;

        output.reserve(Self::HEADER_LEN)?;
        output.append(&table.bytes)?;
        for file in table.files {
            output.append_file(file)?;
        }
        // A count of 0 would mean version 2.
        let top_folders = top.folders.len().clamp(1, u16::MAX.into());
        output.fill_in(0, &header_start(top_folders as u16, 1))
    }
}

/// The data, then a list of folders, then a list of their files.
pub struct Version2;

impl Version2 {
    const HEADER_LEN: usize = 30;
}

impl Writer for Version2 {
    fn capabilities(&self) -> &'static Capabilities {
        &Capabilities {
            name: "enpak2",
            games: "Privateer's Bounty",
            ..CAPABILITIES
        }
    }

    fn writes(&self, archive: &Archive) -> bool {
        has_version(archive, 2)
    }

    fn stored_paths(&self, archive: &Archive, options: &ReadOptions) -> Result<Vec<Vec<u8>>> {
        stored_paths(archive, options)
    }

    fn warnings(&self, _: &Job) -> Vec<String> {
        Vec::new()
    }

    fn write(&self, job: &Job, outputs: &mut Outputs) -> Result<()> {
        let output = &mut outputs.main;
        let top = as_stored(job);
        let table = Table::flat(job, &top, Self::HEADER_LEN as u64)?;
        let overhead = Self::HEADER_LEN + table.bytes.len();
        job.top.check_fits_u32(overhead)?;

        output.reserve(Self::HEADER_LEN)?;
        for file in table.files {
            output.append_file(file)?;
        }
        let mut header = header_start(0, 2);
        header.extend((output.position() as u32).to_le_bytes());
        output.append(&table.bytes)?;
        output.fill_in(0, &header)
    }
}

fn has_version(archive: &Archive, version: u32) -> bool {
    let description = &archive.contents.description;
    description.format == "enpak" && description.version == Some(version)
}

/// The paths are UTF-8 with `/`. Writing encodes them again, which gives the bytes that were stored.
fn stored_paths(archive: &Archive, options: &ReadOptions) -> Result<Vec<Vec<u8>>> {
    if archive.contents.description.format != "enpak" {
        return Ok(Vec::new());
    }
    let with_slashes = |path: String| {
        let names = path
            .split(names::is_separator)
            .filter(|name| !name.is_empty());
        Vec::from_iter(names).join("/").into_bytes()
    };
    let paths = enpak::read(&archive.source, options)?.paths.of_members();
    Ok(paths.into_iter().map(with_slashes).collect())
}

/// The job's files, under the paths that the base stores for them.
fn as_stored<'a>(job: &Job<'a>) -> InputFolder<'a> {
    let respell = |file: &InputFile<'a>| InputFile {
        path: match job.stored_path(&file.path) {
            Some(stored) => String::from_utf8_lossy(stored).into_owned(),
            None => file.path.clone(),
        },
        content: file.content.clone(),
    };
    let mut files = Vec::from_iter(job.top.all_files());
    job.order_namesakes(&mut files, false);
    let files = files.into_iter().map(respell);
    let folders = job.top.empty_folders().map(|folder| folder.path.clone());
    InputFolder::arrange_as_spelled(files.collect(), folders.collect())
}

fn header_start(top_folders: u16, version: u16) -> Vec<u8> {
    let mut header = SIGNATURE.to_vec();
    header.extend(top_folders.to_le_bytes());
    header.extend(version.to_le_bytes());
    header
}

/// The first byte of a record in version 1.
enum RecordType {
    OpenFolder = 0,
    File = 1,
    CloseFolder = 2,
}

struct Table<'a> {
    encoding: CodePage,
    bytes: Vec<u8>,
    /// The files, in the order of the table, which is also that of their data.
    files: Vec<&'a InputFile<'a>>,
    /// Where the next file's data goes.
    offset: u64,
}

impl<'a> Table<'a> {
    fn new(job: &Job, data_start: u64) -> Self {
        Self {
            encoding: job.settings.encoding.unwrap_or(CodePage::Web(WINDOWS_1251)),
            bytes: Vec::new(),
            files: Vec::new(),
            offset: data_start,
        }
    }

    /// The table of version 1.
    fn nested(job: &Job, top: &'a InputFolder, data_start: u64) -> Result<Self> {
        let mut table = Self::new(job, data_start);
        table.add_nested(top)?;
        Ok(table)
    }

    fn add_nested(&mut self, parent: &'a InputFolder) -> Result<()> {
        for (index, folder) in parent.folders.iter().enumerate() {
            let another_follows = u64::from(index + 1 < parent.folders.len());
            let file_count = folder.files.len() as u64;
            self.bytes.push(RecordType::OpenFolder as u8);
            self.add_numbers(&[file_count, self.offset, another_follows, 0]);
            self.add_name(name(&folder.path), &folder.path)?;

            self.add_nested(folder)?;

            self.bytes.push(RecordType::CloseFolder as u8);
            self.add_numbers(&[0, self.offset, another_follows, 0]);
            self.add_name("", &folder.path)?;
        }
        for file in &parent.files {
            self.bytes.push(RecordType::File as u8);
            self.add_numbers(&[file.size(), self.offset, 0, 0]);
            self.end_file(file)?;
        }
        Ok(())
    }

    /// The table of version 2.
    fn flat(job: &Job, top: &'a InputFolder, data_start: u64) -> Result<Self> {
        let mut folders: Vec<_> = top.all_folders().collect();
        // The top is listed only if it has files of its own.
        if top.files.is_empty() {
            folders.remove(0);
        }
        let mut table = Self::new(job, data_start);
        table.add_numbers(&[folders.len() as u64]);
        for folder in folders {
            table.add_numbers(&[folder.files.len() as u64]);
            table.add_name(&folder.path.replace('/', "\\"), &folder.path)?;
        }
        for file in top.all_files() {
            table.add_numbers(&[file.size(), table.offset, 0]);
            table.end_file(file)?;
        }
        Ok(table)
    }

    /// Each takes 32 bits. An archive that needs more is refused before its table is written.
    fn add_numbers(&mut self, numbers: &[u64]) {
        for &number in numbers {
            self.bytes.extend((number as u32).to_le_bytes());
        }
    }

    fn add_name(&mut self, name: &str, path: &str) -> Result<()> {
        self.bytes.extend(encode_name(name, self.encoding, path)?);
        self.bytes.push(0);
        Ok(())
    }

    /// Ends a file's record with its name, and sets room aside for its data.
    fn end_file(&mut self, file: &'a InputFile) -> Result<()> {
        self.files.push(file);
        self.offset = self.offset.saturating_add(file.size());
        self.add_name(name(&file.path), &file.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::packing::testing::{assert_warns, job, written};

    fn numbers(numbers: &[u32]) -> Vec<u8> {
        numbers.iter().flat_map(|n| n.to_le_bytes()).collect()
    }

    #[test]
    fn version_1_has_its_table_before_the_data() {
        let expected: [&[u8]; 9] = [
            b"ENPAK\0\x01\0\x01\0",
            &[0; 16],
            b"\0",
            &numbers(&[1, 82, 0, 0]),
            b"R\0\x01",
            &numbers(&[3, 82, 0, 0]),
            b"\xdf\0\x02",
            &numbers(&[0, 85, 0, 0]),
            b"\0abc",
        ];
        let job = job("a.pak", &[("R/Я", "abc")]);
        assert_eq!(written(&Version1, &job).unwrap(), expected.concat());
    }

    #[test]
    fn version_2_has_its_table_after_the_data() {
        let expected: [&[u8]; 9] = [
            b"ENPAK\0\0\0\x02\0\x21\0\0\0",
            &[0; 16],
            b"abc",
            &numbers(&[2, 0]),
            b"R\0",
            &numbers(&[1]),
            b"R\\S\0",
            &numbers(&[3, 30, 0]),
            b"f\0",
        ];
        let job = job("a.pak", &[("R/S/f", "abc")]);
        assert_eq!(written(&Version2, &job).unwrap(), expected.concat());
    }

    #[test]
    fn only_version_1_warns_of_a_third_top_level_folder() {
        let files = [("a/f", ""), ("b/f", ""), ("c/f", "")];
        assert_warns(&Version1, &job("a.pak", &files[..2]), &[]);
        assert_warns(&Version1, &job("a.pak", &files), &["c: this is a third"]);
        assert_warns(&Version2, &job("a.pak", &files), &[]);
    }
}
