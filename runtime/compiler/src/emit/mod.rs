//! Writes kernels as OpenCL C 1.2 that means what the IR means, bit for bit.

mod atomics;
mod barriers;
mod division;
mod expression;
mod fuse;
mod gather;
mod inline;
mod legalize;
mod memory;
mod names;
mod narrow;
mod power;
mod quirks;
mod seams;
mod statement;
mod types;
mod vector;
mod warp;

pub(crate) use fuse::{Fusion, fuse};
pub(crate) use gather::take_gathers_apart;
pub(crate) use legalize::legalize;
pub(crate) use memory::private_bytes;
pub(crate) use names::kernel_name;
pub(crate) use power::is_simple_power;

use crate::ir::*;
use crate::kernel::{Entry, Parameter, Program};
use crate::scalar::Scalar;
use crate::target::{Family, Target};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// OpenCL C.
#[derive(Clone, Debug)]
pub struct Text {
    pub source: String,
    /// For `clBuildProgram`.
    pub options: String,
}

/// The text of a program that was scheduled for `target`.
pub fn text(program: &Program, target: &Target) -> Text {
    let module = &program.lowered;
    let mut symbols = module.symbols.clone();
    let fusion = module.fast_math.then(|| Fusion::of(target));
    let mut preamble = Preamble::default();
    let mut kernels = String::new();
    for function in program.functions() {
        let mut body = function.body.clone();
        if let Some(fusion) = fusion {
            fuse(&mut symbols, &mut body, fusion);
        }
        if target.family == Family::Cpu {
            take_gathers_apart(&mut symbols, &mut body);
        }
        legalize(&mut symbols, &mut body, |_, _, _| false);
        // Nothing is exact without subnormals, so only `fast_math` gets as far as this there.
        if !target.exact_division && target.subnormals {
            division::make_exact(&mut symbols, &mut body, target);
        }
        if target.runs_on_cpu {
            quirks::avoid(&mut symbols, &mut body);
            if function.entry.items == 1 {
                quirks::hide_uniformity(&mut body);
            }
        }
        prune(&mut body);
        let mut volatile = HashSet::new();
        if target.runs_on_cpu {
            volatile = barriers::kept(&body);
            seams::cut(&mut symbols, &mut body, &mut volatile);
        }
        if target.intel_cpu {
            quirks::isolate_extremes(&mut symbols, &mut body, &mut volatile);
        }
        preamble.note_types(&symbols, &body);
        let mut writer = Writer {
            symbols: &symbols,
            target,
            constants: &module.constants,
            exchanged: barriers::exchanged(&symbols, &body),
            fault: module.fault,
            arena: function.arena.map(|buffer| (buffer, 0)),
            preamble: &mut preamble,
            inlined: inline::inlined(&symbols, &body),
            exact: inline::index_arithmetic(&symbols, &body),
            floors: power::floors(&body),
            written: written(&body),
            volatile,
            pending: HashMap::new(),
            scopes: Vec::new(),
            labels: 0,
            line: None,
            depth: 0,
            out: String::new(),
        };
        writer.kernel(function.entry, &body);
        kernels.push('\n');
        kernels.push_str(&writer.out);
    }
    let contract = if fusion == Some(Fusion::Allowed) { "ON" } else { "OFF" };
    let mut source = format!("#pragma OPENCL FP_CONTRACT {contract}\n");
    for extension in preamble.extensions {
        source += &format!("#pragma OPENCL EXTENSION {extension} : enable\n");
    }
    for definition in preamble.definitions.values() {
        source += &format!("\n{definition}");
    }
    let exact = if target.exact_division { " -cl-fp32-correctly-rounded-divide-sqrt" } else { "" };
    // A driver may print its warnings, and none of them is the user's to mend.
    let mut options = format!("-w{exact}");
    if let Some(most) = module.registers.filter(|_| target.nvidia) {
        options += &format!(" -cl-nv-maxrregcount={most}");
    }
    Text { source: source + &kernels, options }
}

/// What comes before the kernels.
#[derive(Default)]
struct Preamble {
    extensions: BTreeSet<&'static str>,
    /// Tables and helper functions, by name.
    definitions: BTreeMap<String, String>,
}

impl Preamble {
    fn note_types(&mut self, symbols: &Symbols, body: &Block) {
        walk(body, &mut |stmt| {
            let mut atoms = stmt.operands().into_iter().chain(stmt.defines().map(Atom::from));
            if atoms.any(|atom| symbols.ty(atom) == Scalar::F64) {
                self.extensions.insert("cl_khr_fp64");
            }
        });
    }
}

/// The buffers that `body` stores to or updates.
pub(crate) fn written(body: &[Stmt]) -> BTreeSet<BufferId> {
    let mut buffers = BTreeSet::new();
    walk(body, &mut |stmt| {
        if let StmtKind::Store(address, _) | StmtKind::Atomic { address, .. } = stmt.kind {
            buffers.insert(address.buffer);
        }
    });
    buffers
}

/// Writes one kernel.
struct Writer<'a> {
    symbols: &'a Symbols,
    target: &'a Target,
    constants: &'a [BufferId],
    /// The arrays through which the items of a group may hear from each other.
    exchanged: BTreeSet<BufferId>,
    fault: Option<BufferId>,
    /// Where private arrays spill, and how many of an item's bytes there are given out.
    arena: Option<(BufferId, u64)>,
    preamble: &'a mut Preamble,
    /// Variables that are written out where they are used.
    inlined: HashSet<Var>,
    /// Variables whose `i32` arithmetic never wraps.
    exact: HashSet<Var>,
    floors: HashMap<Atom, f64>,
    written: BTreeSet<BufferId>,
    volatile: HashSet<barriers::Name>,
    /// The text of the inlined variables that are defined and not yet used.
    pending: HashMap<Var, expression::Expr>,
    scopes: Vec<statement::Scope>,
    labels: usize,
    /// The source line that the last comment named.
    line: Option<(UnitId, u32)>,
    depth: usize,
    out: String,
}

impl Writer<'_> {
    fn kernel(&mut self, entry: &Entry, body: &Block) {
        let parameters: Vec<_> = entry.parameters.iter().map(|&p| self.parameter(p)).collect();
        let items = entry.items;
        self.put(format!("kernel __attribute__((reqd_work_group_size({items}, 1, 1)))"));
        self.keep_items_apart();
        self.put(format!("void {}(\n    {})\n{{", entry.name, parameters.join(",\n    ")));
        self.depth = 1;
        self.declare_buffers(entry, body);
        self.block(body);
        self.out.push_str("}\n");
    }

    fn parameter(&self, parameter: Parameter) -> String {
        match parameter {
            Parameter::Buffer(buffer) => {
                let restrict = if self.exchanged.contains(&buffer) { "" } else { " restrict" };
                format!("{}{restrict} {}_data", self.unit_pointer(buffer), self.buffer(buffer))
            }
            Parameter::Origin(buffer) => format!("long {}_origin", self.buffer(buffer)),
            Parameter::Scratch(_, buffer) => {
                format!("{} restrict {}", self.unit_pointer(buffer), self.buffer(buffer))
            }
            Parameter::Value(var, ty) => format!("{} {}", types::stored(ty), self.var(var)),
        }
    }

    fn put(&mut self, line: impl AsRef<str>) {
        self.out.extend(std::iter::repeat_n("    ", self.depth));
        self.out.push_str(line.as_ref());
        self.out.push('\n');
    }
}
