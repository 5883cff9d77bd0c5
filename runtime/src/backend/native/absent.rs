//! What stands for the back end without the feature `native`.

use crate::backend::{Error, Hazard, Properties, Resources, Result};
use offload_compiler::kernel::Program;

pub fn properties() -> std::result::Result<Option<&'static Properties>, Hazard> {
    Ok(None)
}

pub(crate) enum Executable {}

impl Executable {
    pub fn new(_: &Program, _: bool) -> Result<Executable> {
        Err(Error::Build("the feature `native` is off".into()))
    }

    pub fn assembly(&self) -> &str {
        match *self {}
    }

    pub fn resources(&self, _: usize) -> Resources {
        match *self {}
    }

    pub unsafe fn run(&self, _: usize, _: u64, _: Vec<u64>) {
        match *self {}
    }
}
