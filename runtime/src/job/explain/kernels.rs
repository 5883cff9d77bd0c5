//! What the driver says of the kernels that ran.

use super::Run;
use crate::backend::{Grid, Resources};
use crate::report::{Bytes, Time};

pub(super) fn describe(run: &Run) -> Vec<String> {
    let (built, log) = (run.built, run.built.loaded.log());
    let kernel = |&(entry, Grid { items, group }): &(usize, Grid)| {
        let name = &built.program.entries[entry].name;
        let Resources { local_bytes, private_bytes } = built.loaded.resources(entry);
        let (groups, local, private) = (items / group, Bytes(local_bytes), Bytes(private_bytes));
        let mut line = format!(
            "`{name}`: grid of {groups} groups of {group}; {local} local and {private} private memory"
        );
        if let Some(registers) = registers(&log, name) {
            line += &format!("; {registers} registers");
            if let Some(available) = run.device.properties().registers {
                line += &format!(
                    ", room for {} items on a unit",
                    occupancy(available, registers, group)
                );
            }
        }
        line
    };
    let mut lines: Vec<_> = run.grids.iter().map(kernel).collect();
    let source = if built.from_cache { "loaded from the cache" } else { "built" };
    lines.push(format!("{source} in {}", Time(built.took)));
    lines
}

/// The registers of one item, from the log of NVIDIA's compiler.
fn registers(log: &str, kernel: &str) -> Option<u32> {
    let (_, rest) = log.split_once(&format!("entry function '{kernel}'"))?;
    let (_, rest) = rest.split_once("Used ")?;
    rest.split_once(" registers")?.0.parse().ok()
}

/// The items that one of NVIDIA's units holds at a time. Registers are dealt in eights, to warps of
/// 32 items, and no unit holds more than 2,048 items or 32 groups.
fn occupancy(available: u32, registers: u32, group: usize) -> usize {
    let padded = group.next_multiple_of(32);
    let by_registers =
        available as usize / (registers.max(1).next_multiple_of(8) as usize * padded);
    by_registers.min(2048 / padded).min(32) * group
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kernel_has_its_own_registers() {
        let log = "ptxas info : Compiling entry function 'dot' for 'sm_90'\n\
                   ptxas info : Used 32 registers, 128 bytes smem\n\
                   ptxas info : Compiling entry function 'dot_1' for 'sm_90'\n\
                   ptxas info : Used 100 registers\n";
        assert_eq!(
            ["dot", "dot_1", "other"].map(|name| registers(log, name)),
            [Some(32), Some(100), None]
        );
        assert_eq!([32, 100].map(|registers| occupancy(65536, registers, 256)), [2048, 512]);
    }
}
