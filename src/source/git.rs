//! A folder as of a git revision, through git's plumbing, which runs no hook or filter.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use parking_lot::Mutex;

use super::memory::{Item, MemoryTree};
use super::{MAX_FILE_SIZE, too_large, unreadable};
use crate::model::{Result, Text};

pub(super) fn open(root: &Path, working_folder: &Path, revision: &str) -> Result<(MemoryTree, Vec<String>)> {
    load(root, working_folder, revision).map_err(|error| unreadable(&format!("git:{revision}"), &error))
}

fn load(root: &Path, working_folder: &Path, revision: &str) -> io::Result<(MemoryTree, Vec<String>)> {
    let top = run(working_folder, &["rev-parse", "--show-toplevel"])?;
    let inside = root
        .strip_prefix(top.trim_end_matches('\n'))
        .map_err(|_| io::Error::other("the folder is outside the repository"))?;
    let listing = run(working_folder, &["ls-tree", "-r", "-z", "--full-tree", "--end-of-options", revision])?;
    let blobs = Blobs::start(working_folder)?;
    let (mut items, mut links) = (Vec::new(), Vec::new());
    for (details, path) in listing.split('\0').filter_map(|line| line.split_once('\t')) {
        let id = details.rsplit(' ').next().unwrap_or_default();
        let item = match details.split(' ').next() {
            Some("120000") => {
                links.push(path.to_owned());
                Item::Link(blobs.fetch(id)?.to_string())
            }
            Some("160000") => {
                Item::Unavailable("it is in a git submodule, whose files this revision does not hold".into())
            }
            _ => Item::Blob(id.to_owned()),
        };
        items.push((path, item));
    }
    let mut tree = MemoryTree::new(Some(blobs));
    items.into_iter().for_each(|(path, item)| tree.insert(path, item));
    let tree = tree.enter(&inside.to_string_lossy());
    if !tree.contains("") {
        return Err(io::Error::other(format!("this revision has no {}", inside.display())));
    }
    let warnings = tree.broken_links(&links);
    Ok((tree, warnings))
}

/// What git ignores in the working copy of `root`, with a `/` after each folder.
pub(super) fn ignored(root: &Path) -> Vec<String> {
    let listing = run(root, &["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
    listing.unwrap_or_default().split_terminator('\0').map(str::to_owned).collect()
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // A partial clone would otherwise fetch missing objects over the network.
    command
        .current_dir(folder)
        .env("GIT_NO_LAZY_FETCH", "1")
        .env("GIT_ALLOW_PROTOCOL", "")
        .args(["-c", "core.fsmonitor=false"]);
    command
}

fn run(folder: &Path, arguments: &[&str]) -> io::Result<String> {
    let output = git(folder).args(arguments).stdin(Stdio::null()).output();
    let output = output.map_err(|error| io::Error::other(format!("can't run git: {error}")))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(io::Error::other(complaint.lines().next().unwrap_or_default().trim_start_matches("fatal: ")));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// One `git cat-file --batch` that answers every read.
pub(super) struct Blobs(Mutex<(ChildStdin, BufReader<ChildStdout>, Child)>);

impl Blobs {
    fn start(folder: &Path) -> io::Result<Blobs> {
        // In a process group of its own, so that it outlives the terminal that started a mount. It ends with its input.
        let mut child = git(folder)
            .process_group(0)
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let (requests, answers) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        Ok(Blobs(Mutex::new((requests, BufReader::new(answers), child))))
    }

    pub fn fetch(&self, id: &str) -> io::Result<Text> {
        let (requests, answers, _) = &mut *self.0.lock();
        requests.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        answers.read_line(&mut header)?;
        let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok());
        let size = size.ok_or_else(|| io::Error::other("git does not have this file's content"))?;
        if size > MAX_FILE_SIZE {
            io::copy(&mut answers.take(size + 1), &mut io::sink())?;
            return Err(too_large());
        }
        let mut bytes = vec![0; size as usize + 1];
        answers.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes.into())
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        let (_, _, child) = self.0.get_mut();
        let _ = child.kill().and_then(|()| child.wait());
    }
}
