//! Spellings that a CPU's driver turns into single instructions, where the standard ones are not.
//! Those drivers are all built on Clang.

use super::Writer;
use super::expression::Expr;
use super::types::{name, stored};
use crate::ir::*;
use crate::target::{Family, LINE};

/// OpenCL's own `prefetch` does nothing on pocl. This one may be given any address.
const FETCH_AHEAD: &str = "\
#define fetch_ahead(at) __builtin_prefetch((const void*)((ulong)(at) + 2048))
";

impl Writer<'_> {
    /// Asks for each line of `value`'s place. Asking for every second one is worse than not asking.
    pub(super) fn fetch_ahead(&mut self, address: Address, value: Atom) {
        self.preamble.definitions.insert("fetch_ahead".into(), FETCH_AHEAD.into());
        let (buffer, index) = (self.buffer(address.buffer), self.atom(address.index));
        self.put(format!("fetch_ahead({buffer} + {index});"));
        let bytes = self.symbols.ty(value).size() * usize::from(self.symbols.lanes(value));
        for further in (LINE..bytes).step_by(LINE) {
            self.put(format!("fetch_ahead((ulong)({buffer} + {index}) + {further});"));
        }
    }

    /// pocl's `any` has a branch for every second lane.
    pub(super) fn any_lane(&mut self, mask: Atom) -> Expr {
        let (lanes, mask) = (self.symbols.lanes(mask), self.atom(mask).text);
        let (function, mut text, mut width) = (format!("any_of_{lanes}"), String::new(), lanes);
        while width > 2 {
            text += &format!("    int{0} m{0} = m{width}.lo | m{width}.hi;\n", width / 2);
            width /= 2;
        }
        let text = format!(
            "bool {function}(int{lanes} m{lanes})\n{{\n{text}    return (m2.x | m2.y) < 0;\n}}\n"
        );
        self.preamble.definitions.insert(function.clone(), text);
        Expr::tight(format!("{function}({mask})"))
    }

    /// A place for a vector that is aligned only as its scalars are. pocl makes three stores of a
    /// `vstore16`, and up to eight loads of a `vload16`.
    pub(super) fn unaligned(&mut self, address: Address, value: Atom) -> Option<String> {
        let (ty, lanes) = (self.symbols.ty(value), self.symbols.lanes(value));
        if self.target.family != Family::Cpu || lanes == 1 || address.aligned {
            return None;
        }
        let alias = format!("unaligned_{}{lanes}", stored(ty));
        let text = format!("typedef {} __attribute__((aligned(1))) {alias};\n", name(ty, lanes));
        self.preamble.definitions.insert(alias.clone(), text);
        Some(format!("(*{})", self.pointer(address, &alias)))
    }

    /// OpenCL C has no masked access, but the driver makes one of a loop over the lanes, as long as
    /// it does not unroll the loop first.
    pub(super) fn ask_for_masks(&mut self, each: &For) {
        let lanes = each.end.integer().filter(|_| each.start.integer() == Some(0));
        let flat = !any(&each.body, &mut |stmt| stmt.label().is_some());
        if let Some(lanes @ (4 | 8 | 16 | 32 | 64)) = lanes
            && self.target.runs_on_cpu
            && each.claim == Claim::Independent
            && !each.unroll
            && flat
        {
            let width = lanes.min(16);
            self.put(format!("#pragma clang loop vectorize_width({width}) unroll(disable)"));
        }
    }
}
