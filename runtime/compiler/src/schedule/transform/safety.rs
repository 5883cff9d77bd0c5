//! Lets statements run where the proof does not reach: past a check that failed, or outside a guard.

use crate::ir::*;
use crate::kernel::Derived;
use crate::scalar::Constant;
use crate::schedule::structure::{Draft, Forms, Space};
use std::collections::HashMap;

/// The indices of a buffer that lie in the device's memory.
#[derive(Clone, Copy)]
pub struct Reach {
    pub start: Atom,
    pub end: Atom,
    values: [i128; 2],
}

pub struct Safety {
    pub forms: Forms,
    reach: HashMap<BufferId, Reach>,
}

impl Safety {
    /// `None` if the space names a buffer that has no element to fall back on.
    pub fn of(draft: &mut Draft, space: &Space) -> Option<Safety> {
        let mut buffers = Vec::new();
        walk(&space.body, &mut |stmt| buffers.extend(stmt.address().map(|address| address.buffer)));
        let mut reach = HashMap::new();
        for id in buffers {
            let buffer = &draft.symbols.buffers[id];
            let unit = Constant::u64(buffer.unit() as u64);
            let bytes = match buffer.is_captured() {
                true => [Derived::Start(id), Derived::End(id)].map(|how| draft.derive(how)),
                false => {
                    [0, buffer.fixed_bytes().unwrap_or(0) as u64].map(|it| Constant::u64(it).into())
                }
            };
            let [start, mut end] = bytes.map(|bytes| draft.host(Binary::Div, bytes, unit));
            end = draft.scratch_len(id).unwrap_or(end);
            let values = [start, end].map(|atom| draft.given().number(atom).into());
            reach.insert(id, (values[0] < values[1]).then_some(Reach { start, end, values })?);
        }
        Some(Safety { forms: draft.forms(space), reach })
    }

    pub fn reach(&self, buffer: BufferId) -> Reach {
        self.reach[&buffer]
    }

    /// Appends the test that an address lies in memory.
    pub fn contains(&self, b: &mut Builder, address: Address) -> Atom {
        let Reach { start, end, values: [first, last] } = self.reach(address.buffer);
        match self.forms.range(address.index) {
            Some(range) if first <= range.low && range.high < last => Constant::bool(true).into(),
            _ if first == 0 => b.compare(Comparison::Lt, address.index, end),
            _ => {
                let (offset, len) = (b.sub(address.index, start), b.sub(end, start));
                b.compare(Comparison::Lt, offset, len)
            }
        }
    }

    /// Appends `var = op` in a form that takes any operands, and is the same for the proper ones.
    pub fn define(&self, b: &mut Builder, var: Var, mut op: Op) {
        let ty = b.ty(var);
        match &mut op {
            Op::Load(address) => {
                let inside = self.contains(b, *address);
                address.index = b.select(inside, address.index, self.reach(address.buffer).start);
            }
            Op::Binary(Binary::Div | Binary::Rem, dividend, divisor)
                if ty.is_integer() && self.forms.range(*divisor).is_none_or(|by| by.low < 1) =>
            {
                let mut traps = b.compare(Comparison::Eq, *divisor, b.like(var, 0));
                if ty.is_signed() {
                    let least = b.compare(Comparison::Eq, *dividend, b.like(var, ty.limits().0));
                    let negates = b.compare(Comparison::Eq, *divisor, b.like(var, -1));
                    let overflows = b.and(least, negates);
                    traps = b.or(traps, overflows);
                }
                *divisor = b.select(traps, b.like(var, 1), *divisor);
            }
            _ => {}
        }
        b.push(StmtKind::Let(var, op));
    }
}
