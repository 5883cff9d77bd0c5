//! Reads a register of another item in the same warp, which NVIDIA's OpenCL offers only through PTX.

use super::Writer;
use super::expression::Expr;
use super::types::stored;
use crate::ir::Address;
use crate::scalar::Scalar;

const SHUFFLE: &str = r#"uint from_item_4(uint own, uint item)
{
    uint other;
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(other) : "r"(own), "r"(item));
    return other;
}

ulong from_item_8(ulong own, uint item)
{
    return upsample(from_item_4((uint)(own >> 32), item), from_item_4((uint)own, item));
}
"#;

impl Writer<'_> {
    pub(super) fn shuffle(&mut self, address: Address, ty: Scalar) -> Expr {
        self.preamble.definitions.insert("from_item".into(), SHUFFLE.into());
        let (own, item) = (self.buffer(address.buffer), self.atom(address.index));
        let (size, bits) = (ty.size(), stored(ty.unsigned()));
        Expr::tight(format!("as_{}(from_item_{size}(as_{bits}({own}), (uint){item}))", stored(ty)))
    }
}
