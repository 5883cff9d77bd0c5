//! A built program with its kernels, and the care that pocl needs around them.

use super::kernel::Kernel;
use super::turns::Turns;
use super::{
    Argument, Buffer, Context, Grid, Length, Program, Properties, Queue, Resources, Result, hazard,
};
use offload_compiler::emit::Text;
use offload_compiler::kernel::Entry;

pub(crate) struct Executable {
    program: Program,
    /// One for each entry.
    kernels: Vec<Kernel>,
    /// On pocl.
    turns: Option<&'static Turns>,
}

impl Executable {
    /// From the text, or from the `binary` that [`Executable::binary`] gave of it with this driver.
    pub fn new(
        context: &'static Context,
        entries: &[Entry],
        text: &Text,
        binary: Option<&[u8]>,
        verbose: bool,
    ) -> Result<Executable> {
        let device = &context.adapter.properties;
        hazard::of_building(device)?;
        // NVIDIA's log then tells each kernel's registers.
        let more = if verbose && device.target.nvidia { " -cl-nv-verbose" } else { "" };
        let options = format!("{}{more}", text.options);
        let program = match binary {
            Some(binary) => Program::from_binary(context, binary, &options),
            None => Program::from_source(context, &text.source, &options),
        }?;
        let kernels = entries.iter().map(|entry| Kernel::new(&program, &entry.name));
        let kernels = kernels.collect::<Result<_>>()?;
        Ok(Executable {
            program,
            kernels,
            turns: device.is_pocl().then(|| Turns::of(&text.source)),
        })
    }

    fn device(&self) -> &'static Properties {
        &self.program.context.adapter.properties
    }

    pub fn log(&self) -> String {
        self.program.log()
    }

    pub fn resources(&self, entry: usize) -> Resources {
        self.kernels[entry].resources
    }

    pub fn binary(&self) -> Option<Vec<u8>> {
        hazard::of_building(self.device()).ok()?;
        let _turn = self.turns.map(Turns::alone);
        self.program.binary()
    }

    /// Fails if pocl would have to compile for one of these launches, and could not.
    pub fn admit(&self, mut launches: impl Iterator<Item = (usize, Grid)>) -> Result<()> {
        let is_new = |(entry, grid): (usize, Grid)| self.kernels[entry].is_new_at(grid);
        if self.turns.is_some() && launches.any(is_new) {
            hazard::of_building(self.device())?;
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Kernel::launch`].
    pub unsafe fn launch<'a>(
        &self,
        entry: usize,
        queue: &'static Queue,
        (grid, length): (Grid, Length),
        arguments: impl Iterator<Item = Argument<'a, Buffer>>,
    ) -> Result<bool> {
        let turn = self.turns.map(|turns| turns.beside(queue, grid));
        // SAFETY: the caller keeps the kernel within its buffers.
        let is_first = unsafe { self.kernels[entry].launch(queue, (grid, length), arguments) };
        if let Some(turn) = turn {
            turn.launched(queue, grid);
        }
        is_first
    }
}
