//! Built kernels and the results of searches, kept between runs.
//!
//! An entry is one file, written under another name and then renamed, so that no process sees half
//! of one. It holds its whole key and a checksum. Whatever goes wrong, the entry is just missing.

mod folder;

use crate::backend::Properties;
use crate::settings::{Cache, Settings};
use folder::Folder;
use std::hash::{DefaultHasher, Hasher};

/// The most that the folder holds. A kernel takes from tens to hundreds of kilobytes.
const CAPACITY: u64 = 256 << 20;

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Binary,
    /// Which candidate schedule was fastest.
    Choice,
}

/// All that an entry depends on.
pub(crate) struct Key(Vec<u8>);

impl Key {
    pub fn new(kind: Kind, device: &Properties, parts: &[&str]) -> Key {
        let mut bytes = vec![kind as u8];
        let origin = [env!("CARGO_PKG_VERSION"), &device.name, &device.platform];
        let versions = device.versions.iter().map(String::as_str);
        for part in origin.into_iter().chain(versions).chain(parts.iter().copied()) {
            bytes.extend((part.len() as u64).to_le_bytes());
            bytes.extend(part.as_bytes());
        }
        Key(bytes)
    }

    pub fn digest(&self) -> u64 {
        digest(&self.0)
    }
}

/// Another version of Rust may hash differently, which makes entries miss and no more.
fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

pub(crate) struct Store(Folder);

impl Store {
    pub fn open(settings: &Settings) -> Option<Store> {
        let path = match &settings.cache {
            Cache::User => folder::of_user()?,
            Cache::Folder(path) => path.clone(),
            Cache::Off => return None,
        };
        Some(Store(Folder { path, capacity: CAPACITY }))
    }

    pub fn load(&self, key: &Key) -> Option<Vec<u8>> {
        let entry = self.0.read(key.digest()).ok()?;
        let (body, checksum) = entry.split_last_chunk()?;
        let (key_len, rest) = body.split_first_chunk()?;
        let intact = u64::from_le_bytes(*checksum) == digest(body)
            && u64::from_le_bytes(*key_len) == key.0.len() as u64;
        rest.strip_prefix(key.0.as_slice()).filter(|_| intact).map(<[u8]>::to_vec)
    }

    /// Whether an entry could be saved. Some drivers take long to hand out a binary.
    pub fn is_writable(&self) -> bool {
        self.0.is_writable()
    }

    pub fn save(&self, key: &Key, value: &[u8]) {
        let mut entry = [&(key.0.len() as u64).to_le_bytes(), key.0.as_slice(), value].concat();
        entry.extend(digest(&entry).to_le_bytes());
        // A cache that cannot be written costs only time.
        let _ = self.0.write(key.digest(), &entry);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;
    use std::path::{Path, PathBuf};

    fn store(path: &Path, capacity: u64) -> Store {
        Store(Folder { path: path.join("cache"), capacity })
    }

    fn files(store: &Store) -> Vec<PathBuf> {
        fs::read_dir(&store.0.path).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    #[test]
    fn a_damaged_entry_is_missing() {
        let folder = tempfile::tempdir().unwrap();
        let (store, key) = (store(folder.path(), CAPACITY), Key(b"key".to_vec()));
        store.save(&key, b"value");
        assert_eq!(store.load(&key).unwrap(), b"value");
        let file = &files(&store)[0];
        let whole = fs::read(file).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped[..], &whole[..at]] {
                fs::write(file, damaged).unwrap();
                assert_eq!(store.load(&key), None);
            }
        }
    }

    #[test]
    fn the_folder_stays_small_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let store = store(folder.path(), 10_000);
        fs::create_dir(&store.0.path).unwrap();
        let notes = store.0.path.join("notes.offload");
        fs::write(&notes, [0; 20_000]).unwrap();
        for number in 0..50 {
            store.save(&Key(vec![number]), &[number; 1000]);
            assert_eq!(store.load(&Key(vec![number])), Some(vec![number; 1000]));
            assert!(files(&store).len() <= 10);
        }
        assert!(notes.exists());
    }

    #[test]
    fn readers_never_see_half_of_an_entry() {
        let folder = tempfile::tempdir().unwrap();
        let (store, key) = (&store(folder.path(), CAPACITY), &Key(b"key".to_vec()));
        std::thread::scope(|scope| {
            for writer in 0..4 {
                scope.spawn(move || {
                    for _ in 0..20 {
                        store.save(key, &[writer; 50_000]);
                        let read = store.load(key).unwrap();
                        assert_eq!(read, [read[0]; 50_000]);
                    }
                });
            }
        });
    }

    #[cfg(unix)]
    #[test]
    fn entries_are_private_and_others_are_not_trusted() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        let (store, key) = (store(folder.path(), CAPACITY), Key(b"key".to_vec()));
        store.save(&key, b"value");
        let file = &files(&store)[0];
        for path in [file, &store.0.path] {
            assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0);
        }
        fs::set_permissions(file, fs::Permissions::from_mode(0o666)).unwrap();
        assert_eq!(store.load(&key), None);
    }
}
