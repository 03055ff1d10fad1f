//! From the FILE argument and the flags to a case, and from there to a compilation.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::mem::MaybeUninit;
use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::arguments::Source;
use super::{Failure, Outcome};
use crate::limits::INPUT_BYTES;
use crate::pipeline::{self, Compilation, Options};
use crate::view::{self, Case, OpenError, permalink};

/// Each thread needs some megabytes of fresh memory, which less text than this does not repay.
const BYTES_PER_THREAD: usize = 2 << 20;
const PAGE_BYTES: usize = 4 << 10;

/// An opened input, with the flags applied to its settings.
pub struct Input {
    /// What messages call it.
    pub name: String,
    pub text: Arc<String>,
    /// Its text is moved to [`Self::text`].
    pub case: Case,
}

impl Input {
    pub fn open(source: &Source) -> Outcome<Self> {
        // Misuse is reported before anything waits for standard input.
        source.apply(Default::default())?;
        let (name, bytes) = read(&source.file);
        let fault = |error: &dyn std::error::Error| Failure::Fault(format!("{name}: {error}"));
        let mut case = view::open(bytes.map_err(|error| fault(&error))?).map_err(|error| fault(&error))?.into_case();
        case.settings = source.apply(case.settings)?;
        Ok(Self { name, text: Arc::new(std::mem::take(&mut case.text)), case })
    }

    /// The result is never freed: the process is about to end, which does that faster.
    pub fn compile(&self, options: &Options) -> &'static Compilation {
        start_threads(self.text.len());
        Box::leak(Box::new(pipeline::compile(Arc::clone(&self.text), options)))
    }
}

fn start_threads(input_bytes: usize) {
    let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
    let most = asked.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let threads = input_bytes.div_ceil(BYTES_PER_THREAD).clamp(1, most);
    // A pool that exists already is as good.
    rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global().ok();
}

fn read(argument: &OsStr) -> (String, io::Result<Vec<u8>>) {
    let path = Path::new(argument);
    match argument.to_str() {
        Some("-") => ("<stdin>".into(), read_to_limit(io::stdin().lock(), 0)),
        Some(link) if permalink::is_link(link) && !path.exists() => ("<link>".into(), Ok(link.into())),
        _ => (path.display().to_string(), read_file(path)),
    }
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    match usize::try_from(file.metadata()?.len()) {
        Ok(size @ ..=INPUT_BYTES) => read_to_limit(file, size),
        _ => Err(io::Error::other(OpenError::TooLarge)),
    }
}

/// Stops one byte past the limit, so that an endless stream is refused too.
fn read_to_limit(reader: impl Read, expected: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected + 1);
    if expected > BYTES_PER_THREAD {
        // Getting fresh pages from the kernel takes longer than reading into them, and every core can help.
        start_threads(expected);
        bytes.spare_capacity_mut().par_chunks_mut(PAGE_BYTES).for_each(|page| page[0] = MaybeUninit::new(0));
    }
    reader.take(INPUT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
