//! Loops that read and write one array, where only the launch can tell whether iterations meet.

use super::{Generator, Index, Ty};

impl Generator<'_> {
    pub fn conflict(&mut self) -> String {
        self.may_conflict = true;
        let levels = self.pick(&[1, 2, 2]);
        let headers: Vec<_> = (0..levels).map(|_| self.range([1000, 40][levels - 1])).collect();
        let indices = self.scope.indices.clone();
        let (inner, all) = (&indices[levels - 1].limit, &indices[0].limit);
        // Strides and offsets near those at which iterations start to meet.
        let near =
            format!("{inner}, {inner}, {inner} + 1, {inner}.saturating_sub(1), 2 * {inner}, 2, 1");
        let stride = self.parameter(if levels == 1 { "1, 1, 2, 2, 3, 0" } else { &near });
        let len = format!(
            "({all} + 2) * (2 * {stride} + 2 * {inner}.min({}) + 4) + 8",
            [1, 99][levels - 1]
        );
        let array = self.output(Ty::U32, &len);
        let offsets = format!(
            "0, 0, 0, 1, 2, {inner}, {all} * {stride}, ({all} * {stride}).saturating_sub(1)"
        );
        let mut body = String::new();
        for _ in 0..self.rng.u32(1..3) {
            let [to, from] = [(); 2].map(|()| {
                format!(
                    "{array}[{} + {}]",
                    self.tangled(&indices, &stride),
                    self.parameter(&offsets)
                )
            });
            let (outer, last) = (&indices[0].name, &indices[levels - 1].name);
            let guard = self.vary(&[
                "true".to_owned(),
                "true".to_owned(),
                format!("({outer} + {last} * {}) % 2 == 0", levels - 1),
                format!("{outer} < {all} / 2"),
                format!("{last} > {outer}"),
                format!("{outer} == 3"),
            ]);
            body += &format!("if {guard} {{\n{to} = scramble({from}) ^ {outer} as u32;\n}}\n");
        }
        self.offloaded(&format!("{}\n{body}{}", headers.join("\n"), "}\n".repeat(levels)))
    }

    fn tangled(&mut self, indices: &[Index], stride: &str) -> String {
        let Index { name: i, limit: n } = &indices[0];
        let Some(Index { name: j, .. }) = indices.get(1) else {
            let plain = format!("{i} * {stride}");
            let odd = [
                format!("({n} - 1 - {i}) * {stride}"),
                format!("{i} * {stride} / 2"),
                format!("({i} as u8) as usize * {stride}"),
            ];
            return if self.chance(75) { plain } else { self.pick(&odd) };
        };
        match self.vary(&[0, 0, 0, 0, 0, 1, 2, 3]) {
            1 => format!("{j}.min({n}) * {stride} + {i}"),
            2 => format!("{i} * {stride} + 2 * {j}"),
            3 => format!("{i} * {stride} + {j} / 2"),
            _ => format!("{i} * {stride} + {j}"),
        }
    }
}
