//! A file or standard output, as JSON Lines or CSV. What a file holds is its position.

use std::fs::File;
use std::io::Write;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::csv_rows::CsvRows;
use super::{STANDARD, text};
use crate::connect::{History, Rows, Sink};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    format: Option<FileFormat>,
    /// The fields that CSV has after `_id`, with commas between them.
    columns: Option<String>,
    /// The position in the output at which the file starts.
    #[serde(default)]
    from: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum FileFormat {
    Jsonl,
    Csv,
    Tsv,
}

struct FileSink {
    /// None for standard output.
    path: Option<PathBuf>,
    from: u64,
    csv: Option<CsvRows>,
    /// Made only when the run is sure to start.
    file: Option<File>,
    /// Not a pipe or a device, which hold nothing and cannot be synced.
    regular: bool,
}

pub(crate) fn open(uri: &str) -> Result<Box<dyn Sink>> {
    let (path, Options { format, columns, from }) = super::parse(uri)?;
    let delimiter = match (format, super::extension(&path).as_str()) {
        (Some(FileFormat::Csv), _) | (None, "csv") => Some(b','),
        (Some(FileFormat::Tsv), _) | (None, "tsv") => Some(b'\t'),
        (Some(FileFormat::Jsonl) | None, _) => None,
    };
    ensure!(delimiter.is_some() || columns.is_none(), "`columns` is for CSV: add `format=csv`");
    ensure!(!text::is_compressed(&path), "a compressed file cannot be resumed: write to `-`, and compress that");
    let path = (path.as_os_str() != STANDARD).then(|| std::path::absolute(path)).transpose()?;
    if let Some(path) = &path {
        ensure!(!path.is_dir(), "{} is a folder: name a file", path.display());
        let folder = path.parent().unwrap_or(path);
        ensure!(folder.is_dir(), "there is no folder {}: make it first", folder.display());
    }
    let csv = delimiter.map(|delimiter| CsvRows::new(delimiter, columns.as_deref()));
    Ok(Box::new(FileSink { path, from, csv, file: None, regular: false }))
}

impl Sink for FileSink {
    fn resume(&mut self, history: &History<'_>) -> Result<u64> {
        let (from, end) = (self.from, history.end());
        ensure!(from <= end, "`from={from}` is past the end of the output, which has {end} bytes");
        let Some(path) = &self.path else {
            self.file = Some(std::io::stdout().as_fd().try_clone_to_owned()?.into());
            return Ok(from);
        };
        let name = path.display();
        self.regular = path.is_file() || !path.exists();
        let file = File::options().create(true).read(self.regular).append(true).open(path);
        let file = self.file.insert(file.with_context(|| format!("cannot open {name}"))?);
        if !self.regular {
            return Ok(from);
        }
        file.try_lock().ok().with_context(|| format!("{name} is being written already, by another run or output"))?;
        let held = match (file.metadata()?.len(), &mut self.csv) {
            (0, _) => Some(from),
            (_, Some(csv)) => csv.resume(file, from, history)?,
            (length, None) if from + length > end => Some(from + length),
            (length, None) => {
                // Ids make rows unique, so a matching end shows whose file this is without reading all of it.
                let text = history.text_before(from + length)?;
                let expected = &text[text.len().saturating_sub(length as usize)..];
                let mut found = vec![0; expected.len()];
                file.read_exact_at(&mut found, length - expected.len() as u64)?;
                (found == expected).then_some(from + length)
            }
        };
        held.with_context(|| {
            format!(
                "{name} holds something other than this state folder's rows. Move it away, and it is written afresh"
            )
        })
    }

    fn write(&mut self, rows: Rows<'_>) -> Result<()> {
        let csv = self.csv.as_mut().map(|csv| csv.convert(rows.text)).transpose()?;
        Ok(self.file.as_mut().expect("it has been resumed").write_all(csv.as_deref().unwrap_or(rows.text))?)
    }

    fn flush(&mut self) -> Result<()> {
        let folder = self.path.as_ref().and_then(|path| path.parent());
        if let (Some(file), Some(folder), true) = (&self.file, folder, self.regular) {
            file.sync_all()?;
            File::open(folder)?.sync_all()?;
        }
        Ok(())
    }
}
