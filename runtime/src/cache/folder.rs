//! The cache's files: private to the user, and bounded in size.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, Read, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;
use std::{env, process};

const EXTENSION: &str = ".offload";

pub(super) struct Folder {
    pub path: PathBuf,
    pub capacity: u64,
}

pub(super) fn of_user() -> Option<PathBuf> {
    let folder = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let caches = if cfg!(windows) {
        folder("LOCALAPPDATA")
    } else if cfg!(target_os = "macos") {
        folder("HOME").map(|home| home.join("Library/Caches"))
    } else {
        folder("XDG_CACHE_HOME").or_else(|| folder("HOME").map(|home| home.join(".cache")))
    };
    caches.map(|caches| caches.join("offload"))
}

impl Folder {
    fn entry(&self, name: u64) -> PathBuf {
        self.path.join(format!("{name:016x}{EXTENSION}"))
    }

    pub fn read(&self, name: u64) -> io::Result<Vec<u8>> {
        let mut options = OpenOptions::new();
        // Opening a pipe would otherwise wait for a writer.
        #[cfg(unix)]
        options.custom_flags(libc::O_NONBLOCK | libc::O_NOFOLLOW);
        let mut file = options.read(true).open(self.entry(name))?;
        let metadata = file.metadata()?;
        if !metadata.is_file() || metadata.len() > self.capacity || !is_private(&metadata) {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        // The time says which entries to drop first.
        let _ = file.set_modified(SystemTime::now());
        Ok(bytes)
    }

    pub fn is_writable(&self) -> bool {
        self.draft().is_ok_and(|(path, _)| fs::remove_file(path).is_ok())
    }

    pub fn write(&self, name: u64, bytes: &[u8]) -> io::Result<()> {
        let room = self.capacity.checked_sub(bytes.len() as u64);
        let room = room.ok_or(io::ErrorKind::FileTooLarge)?;
        let (draft, mut file) = self.draft()?;
        self.shrink(room, &draft)
            .and_then(|()| file.write_all(bytes))
            .and_then(|()| fs::rename(&draft, self.entry(name)))
            .inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    /// A new file. Its name is like an entry's, so that one which a crash leaves is dropped in time.
    fn draft(&self) -> io::Result<(PathBuf, File)> {
        static DRAFTS: AtomicU64 = AtomicU64::new(0);
        let (mut folder, mut file) = (DirBuilder::new(), OpenOptions::new());
        #[cfg(unix)]
        {
            folder.mode(0o700);
            file.mode(0o600);
        }
        folder.recursive(true).create(&self.path)?;
        // Processes in different containers may share the folder and a number.
        let moment = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
        let count = DRAFTS.fetch_add(1, Ordering::Relaxed);
        let path = self.entry((u64::from(process::id()) << 32 | u64::from(moment)) ^ count << 48);
        let file = file.write(true).create_new(true).open(&path)?;
        Ok((path, file))
    }

    /// Drops the entries that were used longest ago, until the others take at most `room` bytes.
    fn shrink(&self, room: u64, spared: &Path) -> io::Result<()> {
        let mut entries: Vec<(SystemTime, u64, PathBuf)> = fs::read_dir(&self.path)?
            .filter_map(|entry| {
                let entry = entry.ok()?;
                let name = entry.file_name();
                let stem = name.to_str()?.strip_suffix(EXTENSION)?;
                let ours = stem.len() == 16 && stem.bytes().all(|c| c.is_ascii_hexdigit());
                let metadata = entry.metadata().ok().filter(|_| ours && entry.path() != spared)?;
                // Even an empty file takes room.
                Some((metadata.modified().ok()?, metadata.len().max(1024), entry.path()))
            })
            .collect();
        entries.sort();
        let mut total: u64 = entries.iter().map(|entry| entry.1).sum();
        for (_, bytes, path) in entries {
            if total <= room {
                break;
            }
            let _ = fs::remove_file(path);
            total -= bytes;
        }
        Ok(())
    }
}

/// An entry is code that this process will run, so no one else may have been able to write it.
#[cfg(unix)]
fn is_private(file: &Metadata) -> bool {
    // SAFETY: the call has no preconditions.
    file.uid() == unsafe { libc::geteuid() } && file.mode() & 0o022 == 0
}

#[cfg(not(unix))]
fn is_private(_: &Metadata) -> bool {
    true
}
