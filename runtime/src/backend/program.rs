//! Built programs, and their launches.

use super::{
    Argument, Buffer, Command, Context, Grid, Length, Queue, Resources, Result, native, opencl,
};
use offload_compiler::emit::{self, Text};
use offload_compiler::kernel;
use offload_compiler::target::Target;

pub(crate) enum Program {
    OpenCl(opencl::Executable),
    Native(native::Executable),
}

impl Program {
    /// What a driver builds. For the native back end it is the IR, which only people read.
    pub fn text(program: &kernel::Program, target: &Target) -> Text {
        match target.native {
            true => Text { source: format!("{program:?}"), options: String::new() },
            false => emit::text(program, target),
        }
    }

    /// A `binary` must be what [`Program::binary`] gave of the same text on the same device. With
    /// `verbose`, the log says more.
    pub fn new(
        context: &'static Context,
        program: &kernel::Program,
        text: &Text,
        binary: Option<&[u8]>,
        verbose: bool,
    ) -> Result<Program> {
        Ok(match &context.driver {
            Some(driver) => {
                let entries = &program.entries;
                Program::OpenCl(opencl::Executable::new(driver, entries, text, binary, verbose)?)
            }
            None => Program::Native(native::Executable::new(program, verbose)?),
        })
    }

    pub fn log(&self) -> String {
        match self {
            Program::OpenCl(program) => program.log(),
            Program::Native(program) => program.assembly().to_owned(),
        }
    }

    pub fn resources(&self, entry: usize) -> Resources {
        match self {
            Program::OpenCl(program) => program.resources(entry),
            Program::Native(program) => program.resources(entry),
        }
    }

    /// What another process could load, if the device gives that out.
    pub fn binary(&self) -> Option<Vec<u8>> {
        match self {
            Program::OpenCl(program) => program.binary(),
            Program::Native(_) => None,
        }
    }

    /// Fails if launches of these entries on these grids are known to be in vain.
    pub fn admit(&self, launches: impl Iterator<Item = (usize, Grid)>) -> Result<()> {
        match self {
            Program::OpenCl(program) => Ok(program.admit(launches)?),
            Program::Native(_) => Ok(()),
        }
    }

    /// Queues one launch of a grid that is not empty, and says whether it must be waited for.
    ///
    /// # Safety
    /// With these arguments and this grid, the kernel must stay within its buffers.
    pub unsafe fn launch<'a>(
        &self,
        entry: usize,
        queue: &'static Queue,
        (grid, length): (Grid, Length),
        arguments: impl Iterator<Item = Argument<'a>>,
    ) -> Result<bool> {
        match self {
            Program::OpenCl(program) => {
                let arguments = arguments.map(|argument| match argument {
                    Argument::Buffer(buffer) => Argument::Buffer(buffer.map(Buffer::of_driver)),
                    Argument::Scalar(value) => Argument::Scalar(value),
                });
                // SAFETY: the caller keeps the kernel within its buffers.
                Ok(unsafe { program.launch(entry, queue.of_driver(), (grid, length), arguments) }?)
            }
            Program::Native(program) => {
                let address = |buffer: &Buffer| buffer.native().address().expose_provenance();
                let words = arguments.map(|argument| match argument {
                    Argument::Buffer(buffer) => buffer.map_or(0, address) as u64,
                    Argument::Scalar(value) => value.bits(),
                });
                // SAFETY: as above.
                let run = || unsafe { program.run(entry, grid.items as u64, words.collect()) };
                queue.at_once(Command::Kernel { builds: false, length }, run).map(|()| false)
            }
        }
    }
}
