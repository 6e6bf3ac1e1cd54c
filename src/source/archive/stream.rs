//! The entries of a tar or tar.gz, in one pass.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};

use flate2::bufread::GzDecoder;

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
const BUFFER_SIZE: usize = 256 << 10;
/// The most that one entry's headers may take. The tar crate holds a long name in memory, whatever size it claims.
const MAX_HEADER_SIZE: u64 = 16 << 20;
const OTHER_KINDS: [(&[u8], &str); 4] =
    [(b"PK\x03\x04", "zip"), (b"BZh91AY", "bzip2"), (b"\xfd7zXZ\0", "xz"), (b"\x28\xb5\x2f\xfd", "zstd")];

pub type Entry<'a, 'r> = tar::Entry<'a, Rationed<'r>>;

/// Whether a file starts as an archive does. Those of a kind that can't be read are refused by name.
pub fn is_archive(file: &File) -> io::Result<bool> {
    let mut start = Vec::new();
    file.take(512).read_to_end(&mut start)?;
    if let Some((_, kind)) = OTHER_KINDS.iter().find(|(magic, _)| start.starts_with(magic)) {
        return Err(io::Error::other(format!("it is a {kind} file; unpack it, or give a .tar or .tar.gz")));
    }
    Ok(start.starts_with(GZIP_MAGIC) || start.get(257..262) == Some(b"ustar"))
}

/// `visit` gets each entry with its place in the archive. `progress` hears how many bytes of the file have been read.
pub fn each_entry(
    mut file: &File,
    progress: &dyn Fn(u64),
    mut visit: impl FnMut(usize, &mut Entry) -> io::Result<()>,
) -> io::Result<()> {
    file.rewind()?;
    let mut file = BufReader::with_capacity(BUFFER_SIZE, Counted { file, count: 0, progress });
    let stream: Box<dyn Read> = if file.fill_buf()?.starts_with(GZIP_MAGIC) {
        Box::new(BufReader::with_capacity(BUFFER_SIZE, Gunzip(Some(GzDecoder::new(file)))))
    } else {
        Box::new(file)
    };
    let allowance = Cell::new(MAX_HEADER_SIZE);
    let mut archive = tar::Archive::new(Rationed { stream, allowance: &allowance });
    for (index, entry) in archive.entries()?.enumerate() {
        let mut entry = entry.map_err(damaged)?;
        allowance.set(entry.size().saturating_add(MAX_HEADER_SIZE));
        visit(index, &mut entry)?;
    }
    // tar takes the end of the data for the end of the archive, so look for the marker. Reading on checks gzip's sum.
    allowance.set(u64::MAX);
    if io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(damaged)? == 0 {
        return Err(damaged(io::Error::other("its end marker is missing")));
    }
    Ok(())
}

pub fn damaged(error: io::Error) -> io::Error {
    let cause = error.to_string();
    // The tar crate quotes what it could not read, which may be anything.
    let cause = if cause.contains("cksum") || cause.contains("numeric field") { "a header is invalid" } else { &cause };
    io::Error::other(format!("the archive is cut off, damaged or no tar file ({cause})"))
}

/// Reads one gzip member after another, and unlike flate2's own reader for that, stops at the zeros that bsdtar adds.
struct Gunzip<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(mut member) = self.0.take() {
            let length = member.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                self.0 = Some(member);
                return Ok(length);
            }
            let mut rest = member.into_inner();
            if rest.fill_buf()?.first().is_some_and(|byte| *byte != 0) {
                self.0 = Some(GzDecoder::new(rest));
            }
        }
        Ok(0)
    }
}

struct Counted<'a> {
    file: &'a File,
    count: u64,
    progress: &'a dyn Fn(u64),
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        self.count += length as u64;
        (self.progress)(self.count);
        Ok(length)
    }
}

pub struct Rationed<'a> {
    stream: Box<dyn Read + 'a>,
    allowance: &'a Cell<u64>,
}

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stream.read(buffer)?;
        let left = self.allowance.get().checked_sub(length as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("a header is too large"))?);
        Ok(length)
    }
}
