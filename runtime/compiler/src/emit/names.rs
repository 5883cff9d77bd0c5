//! Names in a kernel. Each keeps what it can of the user's, and ends in a number of its own, so none
//! is a keyword, a built-in or another name.

use super::Writer;
use crate::ir::{BufferId, Cell, Symbols, UnitId, Var};

const LONGEST: usize = 32;

/// Lower-case ASCII words with single underscores between. Macros are in upper case.
fn stem(name: Option<&str>, otherwise: &str) -> String {
    let name = name.unwrap_or_default().trim_start_matches("r#");
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut stem = words.collect::<Vec<_>>().join("_").to_ascii_lowercase();
    stem.truncate(LONGEST);
    let stem = stem.trim_end_matches('_');
    if stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
        format!("{stem}_")
    } else {
        otherwise.to_owned()
    }
}

pub(crate) fn kernel_name(symbols: &Symbols, index: usize) -> String {
    let name = symbols.units.get(UnitId(0)).map(|unit| unit.name.as_str());
    format!("{}k{index}", stem(name, "loop_"))
}

impl Writer<'_> {
    pub(super) fn var(&self, var: Var) -> String {
        format!("{}{}", stem(self.symbols.vars[var].name.as_deref(), "t"), var.0)
    }

    pub(super) fn cell(&self, cell: Cell) -> String {
        format!("{}c{}", stem(self.symbols.cells[cell].name.as_deref(), ""), cell.0)
    }

    pub(super) fn buffer(&self, buffer: BufferId) -> String {
        format!("{}b{}", stem(Some(&self.symbols.buffers[buffer].name), ""), buffer.0)
    }

    /// The name of a routine, as it may stand in a comment.
    pub(super) fn unit(&self, unit: UnitId) -> String {
        let name = self.symbols.units.get(unit).map(|unit| unit.name.as_str());
        stem(name, "a routine").trim_end_matches('_').to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::stem;

    #[test]
    fn any_text_gives_an_identifier() {
        assert_eq!(stem(Some("self.u"), "t"), "self_u_");
        assert_eq!(stem(Some("r#kernel"), "t"), "kernel_");
        assert_eq!(stem(Some("__M_PI"), "t"), "m_pi_");
        assert_eq!(stem(Some("*/ größe\n"), "t"), "gr_e_");
        assert_eq!(stem(Some("δ"), "t"), "t");
        assert_eq!(stem(Some("_0"), "t"), "t");
    }
}
