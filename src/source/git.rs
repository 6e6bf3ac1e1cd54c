//! A folder as of a git revision, through git's plumbing, which runs no hook or filter.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::LazyLock;

use parking_lot::Mutex;

use super::memory::{Backing, Item, MemoryTree};
use super::{MAX_FILE_SIZE, too_large, unreadable};
use crate::model::{Result, Text, WeakText};

#[derive(Clone, PartialEq)]
pub(super) struct Blob {
    pub id: String,
    pub is_executable: bool,
}

pub(super) fn open(root: &Path, working_folder: &Path, revision: &str) -> Result<MemoryTree> {
    load(root, working_folder, revision).map_err(|error| unreadable(&format!("git:{revision}"), &error))
}

fn load(root: &Path, working_folder: &Path, revision: &str) -> io::Result<MemoryTree> {
    // The way from the repository's top to here. A bare repository has no top, and then this is empty.
    let prefix = run(working_folder, &["rev-parse", "--show-prefix"])?;
    let top = working_folder.ancestors().nth(prefix.matches('/').count()).unwrap_or(working_folder);
    let inside = root.strip_prefix(top).map_err(|_| io::Error::other("the folder is outside the repository"))?;
    let listing = run(working_folder, &["ls-tree", "-r", "-z", "--full-tree", "--end-of-options", revision])?;
    let (blobs, mut tree) = (Blobs::start(working_folder)?, MemoryTree::default());
    for (details, path) in listing.split('\0').filter_map(|line| line.split_once('\t')) {
        let id = details.rsplit(' ').next().unwrap_or_default().to_owned();
        let item = match details.split(' ').next() {
            Some("120000") => Item::Link(blobs.fetch(&id)?.to_string()),
            Some("160000") => Item::Submodule(id),
            mode => Item::Blob(Blob { id, is_executable: mode == Some("100755") }),
        };
        tree.insert(path, item);
    }
    tree.backing = Backing::Git(blobs);
    tree.audience = super::Audience::NOBODY;
    let tree = tree.enter(&inside.to_string_lossy());
    if !tree.contains("") {
        return Err(io::Error::other(format!("this revision has no {}", inside.display())));
    }
    Ok(tree)
}

/// The commit that each submodule under `root` is at, by the submodule's path.
pub(super) fn submodules(root: &Path) -> Vec<(String, String)> {
    let index = run(root, &["ls-files", "-z", "--stage"]).unwrap_or_default();
    let mut found = Vec::new();
    for (details, path) in index.split('\0').filter_map(|line| line.strip_prefix("160000 ")?.split_once('\t')) {
        let staged = details.split(' ').next().unwrap_or_default().to_owned();
        let is_checked_out = root.join(path).join(".git").exists();
        let head = if is_checked_out { run(&root.join(path), &["rev-parse", "HEAD"]).ok() } else { None };
        found.push((path.to_owned(), head.map_or(staged, |id| id.trim().to_owned())));
    }
    found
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
    // A hook gets these for the top of its work tree. With them, git would take any other folder for that top.
    command.env_remove("GIT_INDEX_FILE");
    if std::env::var_os("GIT_DIR").is_some_and(|named| is_own_repository(named.as_ref())) {
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
    }
    command
}

/// Whether git would find this repository from the current folder by itself.
fn is_own_repository(named: &Path) -> bool {
    let here = std::env::current_dir().unwrap_or_default();
    let Some(found) = here.ancestors().map(|folder| folder.join(".git")).find(|found| found.exists()) else {
        return false;
    };
    // In a linked worktree, `.git` is a file that names the real folder.
    let linked = std::fs::read_to_string(&found).ok();
    let linked = linked.and_then(|text| Some(found.parent()?.join(text.strip_prefix("gitdir: ")?.trim_end())));
    super::real_path(&linked.unwrap_or(found)) == super::real_path(named)
}

/// What git holds in place of a file's content, where a filter that we never run would supply that.
pub(super) fn refuse_stand_in(bytes: &[u8]) -> io::Result<()> {
    if bytes.starts_with(b"\0GITCRYPT\0") {
        return Err(io::Error::other("it is encrypted with git-crypt; read a checkout that is unlocked"));
    }
    if bytes.starts_with(b"version https://git-lfs.github.com/spec/") && bytes.len() < 1024 {
        return Err(io::Error::other(
            "it is a Git LFS pointer, and not the file; read a checkout after \"git lfs pull\"",
        ));
    }
    Ok(())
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

    /// Two revisions have nearly all their blobs in common, and so do the small files of many apps.
    pub fn fetch(&self, id: &str) -> io::Result<Text> {
        static IN_USE: LazyLock<Mutex<foldhash::HashMap<String, WeakText>>> = LazyLock::new(Mutex::default);
        if let Some(bytes) = IN_USE.lock().get(id).and_then(WeakText::upgrade) {
            return Ok(bytes);
        }
        let bytes = self.ask_git(id)?;
        IN_USE.lock().insert(id.to_owned(), WeakText::of_buffer(&bytes));
        Ok(bytes)
    }

    fn ask_git(&self, id: &str) -> io::Result<Text> {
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

/// The top of the work tree that a path lies in.
pub fn top_of_repository(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}
