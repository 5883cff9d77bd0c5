//! The host's own reads and writes of a loop's data, wherever that is current.

use crate::memory::{Access, Operands};
use offload_compiler::interpret::Memory;
use offload_compiler::ir::{BufferId, MessageId, Origin};
use offload_compiler::scalar::{Constant, Scalar};

/// Takes one printed line.
pub(crate) type Printer<'a> = dyn FnMut(MessageId, &[Constant]) + 'a;

/// A job's arrays, for the interpreter.
pub(crate) struct HostMemory<'a, 'p> {
    operands: &'a Operands,
    pub printer: Option<&'a mut Printer<'p>>,
}

impl<'a> HostMemory<'a, '_> {
    pub fn new(operands: &'a Operands) -> Self {
        HostMemory { operands, printer: None }
    }

    /// The address of a scalar, which the host may then use in this way.
    fn reach(&self, buffer: BufferId, offset: usize, ty: Scalar, access: Access) -> *mut u8 {
        let host = self.operands.host(buffer).expect("the interpreter has its own private memory");
        assert!(offset + ty.size() <= host.bytes(), "every access follows its check");
        let range = offset as u64..(offset + ty.size()) as u64;
        if let Err(error) = self.operands.prepare(buffer, &range, access) {
            error.spoilt();
        }
        host.address().wrapping_add(offset)
    }
}

impl Memory for HostMemory<'_, '_> {
    fn load(&mut self, buffer: BufferId, offset: usize, ty: Scalar, _: Origin) -> Constant {
        let address = self.reach(buffer, offset, ty, Access::Read);
        // SAFETY: the scalar lies in a live operand, and is current.
        Constant::from_bytes(ty, unsafe { std::slice::from_raw_parts(address, ty.size()) })
    }

    fn store(&mut self, buffer: BufferId, offset: usize, value: Constant, _: Origin) {
        let address = self.reach(buffer, offset, value.ty(), Access::Write);
        // SAFETY: as above, and the plain loop would have written it.
        unsafe { address.copy_from(value.bits().to_le_bytes().as_ptr(), value.ty().size()) };
    }

    fn print(&mut self, message: MessageId, operands: &[Constant]) {
        if let Some(printer) = &mut self.printer {
            printer(message, operands);
        }
    }
}
