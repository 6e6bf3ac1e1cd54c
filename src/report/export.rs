//! The tree as ordinary files. A ledger in the folder says which files are ours to replace.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use percent_encoding::{CONTROLS, percent_decode_str, utf8_percent_encode};

use super::Progress;
use super::render::Renderer;
use crate::engine::Engine;
use crate::model::{Error, Result, ViewPath};
use crate::source::{Reader, real_path};

const LEDGER: &str = ".effectivefs-export";
const LEDGER_HEADER: &str = "effectivefs export 1";

#[derive(Default)]
pub struct Exported {
    pub written: usize,
    pub unchanged: usize,
    pub removed: usize,
    pub failures: Vec<Error>,
}

/// For each path, the checksums of what was written there. An interrupted run leaves more than one.
type Ledger = BTreeMap<String, BTreeSet<String>>;

fn checksum(bytes: &[u8]) -> String {
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(bytes))
}

pub fn export(
    engine: &Engine,
    reader: &Reader,
    folder: &Path,
    paths: &[ViewPath],
    progress: Progress,
) -> Result<Exported> {
    let mut files = BTreeSet::new();
    for path in paths {
        engine.require(reader, path)?;
        files.extend(engine.files_under(reader, path)?);
    }
    refuse_to_feed_the_source(engine, reader, folder, &files)?;
    let mut destination = Destination::open(folder).map_err(|error| failure(folder, &error))?;
    // Nothing is written until it is known that nothing foreign is in the way.
    for file in &files {
        if destination.holds_ours(file).map_err(|error| failure(&folder.join(file.as_str()), &error))? == Some(false) {
            let path = folder.join(file.as_str());
            return Err(Error::Usage(format!(
                "{} was not written by export, or was changed since; move it away or use another folder",
                path.display()
            )));
        }
    }
    let mut exported = Exported::default();
    for (done, file) in files.clone().iter().enumerate() {
        progress(done, files.len());
        let mut bytes = Vec::new();
        match Renderer::new(engine, reader, file).and_then(|renderer| renderer.write(&mut bytes)) {
            Ok(())
                if destination.write(file, &bytes).map_err(|error| failure(&folder.join(file.as_str()), &error))? =>
            {
                exported.written += 1
            }
            Ok(()) => exported.unchanged += 1,
            Err(error) => {
                files.remove(file);
                exported.failures.push(Error::unreadable(file, error));
            }
        }
    }
    let is_outdated =
        |file: &str| !files.contains(file) && paths.iter().any(|path| Path::new(file).starts_with(path.as_str()));
    exported.removed = destination.finish(is_outdated).map_err(|error| failure(folder, &error))?;
    Ok(exported)
}

/// A file is in the source if it lies in the source's folder, or in any other place that the views read.
fn refuse_to_feed_the_source(
    engine: &Engine,
    reader: &Reader,
    folder: &Path,
    files: &BTreeSet<ViewPath>,
) -> Result<()> {
    for file in files {
        // Only so that the log is complete. A failure is reported when the file is written.
        let _ = engine.view(reader, file);
    }
    let source = &engine.source;
    let on_disk = |paths: BTreeSet<String>| -> BTreeSet<PathBuf> {
        paths.iter().filter_map(|path| source.disk_path(path)).map(|path| real_path(&path)).collect()
    };
    let (read, listed) = (on_disk(source.log.files()), on_disk(source.log.folders()));
    for file in files.iter().map(ViewPath::as_str).chain([LEDGER]) {
        let path = real_path(&folder.join(file));
        let new_name = path.ancestors().take_while(|above| !above.exists()).last().unwrap_or(&path);
        let is_listed =
            [&*path, new_name].iter().any(|path| path.parent().is_some_and(|parent| listed.contains(parent)));
        if engine.contains(&path) || read.contains(&path) || is_listed && file != LEDGER {
            return Err(Error::Usage(format!(
                "{} would be inside the source, which is never written to; choose a folder apart from it",
                path.display()
            )));
        }
    }
    Ok(())
}

fn failure(path: &Path, error: &io::Error) -> Error {
    Error::Usage(format!("can't export to {}: {error}", path.display()))
}

struct Destination<'a> {
    folder: &'a Path,
    ledger: Ledger,
    journal: File,
}

impl<'a> Destination<'a> {
    fn open(folder: &'a Path) -> io::Result<Destination<'a>> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let mut journal = OpenOptions::new()
            .read(true)
            .append(true)
            .create(true)
            .mode(0o600)
            .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
            .open(folder.join(LEDGER))?;
        if !journal.metadata()?.is_file() {
            return Err(io::Error::other(format!("its {LEDGER} is not a regular file")));
        }
        journal.try_lock().map_err(|_| io::Error::other("another export is writing there"))?;
        let text = io::read_to_string(&journal)?;
        match text.lines().next() {
            None => writeln!(journal, "{LEDGER_HEADER}")?,
            Some(LEDGER_HEADER) => {}
            Some(_) => return Err(io::Error::other(format!("its {LEDGER} is not in a form that this version knows"))),
        }
        let mut ledger = Ledger::new();
        for (sum, path) in text.lines().skip(1).filter_map(|line| line.split_once(' ')) {
            let path = percent_decode_str(path).decode_utf8_lossy().into_owned();
            if path.split('/').all(|name| !matches!(name, "" | "." | "..")) {
                ledger.entry(path).or_default().insert(sum.to_owned());
            }
        }
        Ok(Destination { folder, ledger, journal })
    }

    /// `None` if nothing is at the path. A link anywhere on the way is never ours.
    fn holds_ours(&self, file: &str) -> io::Result<Option<bool>> {
        let mut path = self.folder.to_owned();
        for name in file.split('/') {
            path.push(name);
            match path.symlink_metadata() {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
                Ok(metadata) if !metadata.is_dir() && !metadata.is_file() => return Ok(Some(false)),
                Err(error) => return Err(error),
                Ok(_) => {}
            }
        }
        let Some(sums) = self.ledger.get(file).filter(|_| path.is_file()) else { return Ok(Some(false)) };
        Ok(Some(sums.contains(&checksum(&fs::read(path)?))))
    }

    /// Returns whether the file changed. One that did not keeps its mtime.
    fn write(&mut self, file: &str, bytes: &[u8]) -> io::Result<bool> {
        let (path, sum) = (self.folder.join(file), checksum(bytes));
        let known = self.ledger.insert(file.to_owned(), BTreeSet::from([sum.clone()]));
        if known.is_some_and(|known| known.len() == 1 && known.contains(&sum)) && path.is_file() {
            return Ok(false);
        }
        self.journal.write_all(ledger_line(&sum, file).as_bytes())?;
        let parent = path.parent().unwrap_or(self.folder);
        DirBuilder::new().recursive(true).mode(0o700).create(parent)?;
        let mut temporary = tempfile::NamedTempFile::new_in(parent)?;
        temporary.write_all(bytes)?;
        temporary.persist(path)?;
        Ok(true)
    }

    /// Removes our files for views that are gone or failing, since a stale copy would pass for the truth.
    fn finish(mut self, is_outdated: impl Fn(&str) -> bool) -> io::Result<usize> {
        let mut removed = 0;
        for file in self.ledger.keys().filter(|file| is_outdated(file)).cloned().collect::<Vec<_>>() {
            if self.holds_ours(&file)? == Some(true) {
                fs::remove_file(self.folder.join(&file))?;
                removed += 1;
            }
            self.ledger.remove(&file);
        }
        let lines: String =
            self.ledger.iter().flat_map(|(file, sums)| sums.iter().map(|sum| ledger_line(sum, file))).collect();
        let mut compacted = tempfile::NamedTempFile::new_in(self.folder)?;
        compacted.write_all(format!("{LEDGER_HEADER}\n{lines}").as_bytes())?;
        compacted.persist(self.folder.join(LEDGER))?;
        Ok(removed)
    }
}

fn ledger_line(sum: &str, file: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet = &CONTROLS.add(b'%');
    format!("{sum} {}\n", utf8_percent_encode(file, ESCAPED))
}
