//! Compiles the C and CUDA peers into shared libraries, and calls them through `peers/peer.h`.

use std::cell::{LazyCell, RefCell};
use std::ffi::c_void;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, thread};

use anyhow::{Context, Result, bail, ensure};

use crate::data::{Element, tabulate};
use crate::peer::Peer;

const HEADER: &str = include_str!("../peers/peer.h");

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Language {
    OpenMp,
    FastMath,
    Cuda,
    OpenAcc,
}

const OPENACC: &str = "-O3 -fopenacc -foffload=nvptx-none -foffload-options=-misa=sm_80 \
                       -fcf-protection=none -fno-stack-protector";

impl Language {
    fn of(peer: Peer) -> Option<Self> {
        match peer {
            Peer::OpenMp => Some(Language::OpenMp),
            Peer::FastMath => Some(Language::FastMath),
            Peer::Cuda | Peer::Cublas | Peer::Cub | Peer::Copy => Some(Language::Cuda),
            Peer::OpenAcc => Some(Language::OpenAcc),
            _ => None,
        }
    }

    fn source(self) -> (&'static str, &'static str) {
        match self {
            Language::OpenMp | Language::FastMath => ("peer.c", include_str!("../peers/openmp.c")),
            Language::Cuda => (
                "peer.cu",
                concat!(include_str!("../peers/cuda.cu"), include_str!("../peers/programs.cu")),
            ),
            Language::OpenAcc => ("peer.c", include_str!("../peers/openacc.c")),
        }
    }

    fn commands(self) -> Vec<String> {
        // Linking with `-ffast-math` would flush subnormals in the whole process.
        let openmp = |extra: &str| {
            vec![
                format!("gcc -O3 -march=native -fopenmp {extra} -fPIC -c peer.c"),
                "gcc -fopenmp -shared peer.o -lm -o peer.so".to_owned(),
            ]
        };
        match self {
            Language::OpenMp => openmp(""),
            Language::FastMath => openmp("-ffast-math"),
            Language::Cuda => {
                let flags = "-O3 -arch=native -Xcompiler -fPIC -shared";
                vec![format!("nvcc {flags} peer.cu -lcublas -o peer.so")]
            }
            Language::OpenAcc => vec![format!("gcc {OPENACC} -fPIC -shared peer.c -o peer.so")],
        }
    }

    /// Compiles the library, unless `directory` has it from the same source and commands.
    fn build(self, directory: &Path) -> Result<PathBuf> {
        let (name, source) = self.source();
        let mut hasher = DefaultHasher::new();
        (HEADER, source, self.commands()).hash(&mut hasher);
        let library = directory.join(format!("{self:?}-{:016x}.so", hasher.finish()));
        if library.exists() {
            return Ok(library);
        }
        let scratch = tempfile::tempdir_in(directory)?;
        fs::write(scratch.path().join("peer.h"), HEADER)?;
        fs::write(scratch.path().join(name), source)?;
        for command in self.commands() {
            let words: Vec<_> = command.split_whitespace().collect();
            let run = Command::new(words[0]).args(&words[1..]).current_dir(&scratch).output();
            let Ok(output) = run else { bail!("no {}", words[0]) };
            let log = String::from_utf8_lossy(&output.stderr);
            let error = log.lines().find(|line| line.contains("error")).unwrap_or(log.trim());
            ensure!(output.status.success(), "{error}");
        }
        fs::rename(scratch.path().join("peer.so"), &library)?;
        Ok(library)
    }
}

/// Compiles the GPU peers that this machine has a compiler for.
pub fn build_all(directory: &Path) -> Result<()> {
    fs::create_dir_all(directory).with_context(|| format!("creating {}", directory.display()))?;
    for language in [Language::Cuda, Language::OpenAcc] {
        match language.build(directory) {
            Ok(library) => println!("built {}", library.display()),
            Err(why) => println!("{language:?} is missing: {why}"),
        }
    }
    Ok(())
}

type Loading = LazyCell<Result<Library>, Box<dyn FnOnce() -> Result<Library>>>;

/// The peers' libraries, which compile in the background until they are first needed.
pub struct Libraries {
    libraries: Vec<(Language, Loading)>,
}

impl Libraries {
    pub fn start(peers: impl Iterator<Item = Peer>, directory: &Path) -> Self {
        let mut libraries: Vec<(Language, Loading)> = Vec::new();
        for language in peers.filter_map(Language::of) {
            if libraries.iter().all(|(started, _)| *started != language) {
                let directory = directory.to_owned();
                let build = thread::spawn(move || language.build(&directory));
                let load = || Library::load(&build.join().expect("building does not panic")?);
                libraries.push((language, LazyCell::new(Box::new(load))));
            }
        }
        Libraries { libraries }
    }

    /// Waits for the compilers, which would take cores from a timing on the CPU.
    pub fn wait(&self) {
        self.libraries.iter().for_each(|(_, library)| _ = LazyCell::force(library));
    }

    pub fn get(&self, peer: Peer) -> Result<&Library, String> {
        let found = self.libraries.iter().find(|(it, _)| Some(*it) == Language::of(peer));
        let (_, library) = found.expect("every wanted peer's library is started");
        library.as_ref().map_err(|why| format!("{why:#}"))
    }
}

pub struct Library {
    /// Never unloaded: OpenMP's threads outlive any use of it.
    code: &'static libloading::Library,
    upload: unsafe extern "C" fn(*const u8, usize) -> *mut c_void,
    download: unsafe extern "C" fn(*mut u8, *const c_void, usize),
    free: unsafe extern "C" fn(*mut c_void),
    wait: extern "C" fn(),
}

impl Library {
    fn load(path: &Path) -> Result<Self> {
        // SAFETY: the library was built from `peers/`, and the types are those of `peer.h`.
        unsafe {
            let code = Box::leak(Box::new(libloading::Library::new(path)?));
            let start = code.get::<extern "C" fn() -> bool>(b"peer_start")?;
            ensure!(start(), "it finds no GPU");
            Ok(Library {
                upload: *code.get(b"peer_upload")?,
                download: *code.get(b"peer_download")?,
                free: *code.get(b"peer_free")?,
                wait: *code.get(b"peer_wait")?,
                code,
            })
        }
    }

    pub fn wait(&self) {
        (self.wait)();
    }
}

/// A peer's function, with its own copies of a row's arrays.
pub struct Job<'a> {
    library: &'a Library,
    function: unsafe extern "C" fn(*mut *mut c_void, *const usize),
    /// A function that swaps two arrays swaps them here.
    arrays: RefCell<Vec<*mut c_void>>,
    output_bytes: usize,
    sizes: Vec<usize>,
}

impl<'a> Job<'a> {
    /// # Safety
    /// `arrays` and `sizes` must be those that the function `symbol` expects.
    pub unsafe fn new(library: &'a Library, symbol: &str, arrays: &[&[u8]], n: &[usize]) -> Self {
        // SAFETY: every peer function has this type.
        let function = unsafe { library.code.get(symbol.as_bytes()) };
        // SAFETY: it reads exactly the slice.
        let upload = |bytes: &&[u8]| unsafe { (library.upload)(bytes.as_ptr(), bytes.len()) };
        Job {
            library,
            function: *function.unwrap_or_else(|why| panic!("{why}")),
            arrays: RefCell::new(arrays.iter().map(upload).collect()),
            output_bytes: arrays[0].len(),
            sizes: n.to_vec(),
        }
    }

    pub fn call(&self) {
        // SAFETY: the caller of `new` vouched for the arguments.
        unsafe { (self.function)(self.arrays.borrow_mut().as_mut_ptr(), self.sizes.as_ptr()) }
    }

    /// The first array, once the queued calls have finished.
    pub fn output<T: Element>(&self) -> Vec<T> {
        self.library.wait();
        let mut output = tabulate(self.output_bytes / size_of::<T>(), |_| T::zeroed());
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut output);
        let array = self.arrays.borrow()[0];
        // SAFETY: the first array has at least this many bytes.
        unsafe { (self.library.download)(bytes.as_mut_ptr(), array, bytes.len()) };
        output
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        for &array in self.arrays.get_mut().iter() {
            // SAFETY: it came from this library's `peer_upload`, and is not used again.
            unsafe { (self.library.free)(array) };
        }
    }
}
