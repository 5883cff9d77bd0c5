//! Writes kernels as machine code for this processor, with Cranelift.
//!
//! Cranelift selects instructions and allocates registers. Its optimiser stays off, since it moves
//! arithmetic away from the loads that feed it, which spills every register tile. [`graph`] shares,
//! hoists and orders the operations instead.

mod atomics;
mod division;
mod exponential;
mod graph;
mod host;
mod lanes;
mod memory;
mod scalar;
mod statement;
mod vector;

use crate::emit;
use crate::ir::*;
use crate::kernel::{Entry, Function, Parameter, Program, Unsupported};
use crate::scalar::Scalar;
use cranelift_codegen::ir::types::{self, I64};
use cranelift_codegen::ir::{AbiParam, InstBuilder, Signature, Type, UserFuncName, Value};
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, ir};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use graph::Graph;
use std::collections::{HashMap, HashSet};
use std::ffi::c_void;
use std::sync::Arc;

/// The bytes in each of Cranelift's vectors.
pub const VECTOR_BYTES: u32 = 16;

/// Runs one group of a kernel. It takes a word for each of the entry's parameters, the thread's
/// workspace, the group's number, and the number of groups. A buffer's word is its address.
pub type Group = unsafe extern "C" fn(*const u64, *mut u8, u64, u64);

/// C's function of that name.
pub type Memmove = unsafe extern "C" fn(*mut c_void, *const c_void, usize) -> *mut c_void;

/// The kernels of a program. They hold addresses of this process, and may lie at any multiple of 64.
pub struct Code {
    pub bytes: Vec<u8>,
    /// One for each entry.
    pub routines: Vec<Routine>,
    /// The instructions as text, if that was asked for.
    pub assembly: String,
    /// The constants that the code reads in place.
    pub tables: Vec<Arc<[u8]>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Routine {
    /// Where in the code its [`Group`] function starts.
    pub offset: usize,
    /// The bytes of its private and local arrays. They need no first value.
    pub workspace: usize,
}

/// Cranelift, set up for this processor.
pub struct Processor {
    isa: OwnedTargetIsa,
    /// It multiplies and adds in one instruction.
    fuses: bool,
    memmove: Memmove,
}

impl Processor {
    /// `None` unless it is an x86-64 with SSE4.1, or a 64-bit Arm.
    pub fn host(memmove: Memmove) -> Option<Processor> {
        let mut flags = settings::builder();
        let chosen = [
            ("opt_level", "none"),
            ("enable_verifier", "false"),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
            ("unwind_info", "false"),
        ];
        chosen.into_iter().try_for_each(|(name, value)| flags.set(name, value)).ok()?;
        let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
        let own = isa.isa_flags();
        let has = |name| own.iter().any(|flag| flag.name == name && flag.as_bool() == Some(true));
        let fuses = match isa.name() {
            "x64" if has("has_ssse3") && has("has_sse41") => has("has_avx") && has("has_fma"),
            "aarch64" => true,
            _ => return None,
        };
        (usize::BITS == 64).then_some(Processor { isa, fuses, memmove })
    }

    /// Compiles every kernel. With `listed`, each is verified first, and the result has its assembly.
    pub fn assemble(&self, program: &Program, listed: bool) -> Result<Code, Unsupported> {
        let (lowered, mut symbols) = (&program.lowered, program.lowered.symbols.clone());
        let tables = symbols.buffers.values().filter_map(|buffer| match &buffer.storage {
            Storage::Table(bytes) => Some(bytes.clone()),
            _ => None,
        });
        let (bytes, routines, assembly) = Default::default();
        let mut code = Code { bytes, routines, assembly, tables: tables.collect() };
        for Function { entry, body, arena } in program.functions() {
            if entry.items > 1 || arena.is_some() {
                return Err(Unsupported::new("its kernel has the shape of a GPU's"));
            }
            let body = self.prepare(&mut symbols, body.clone(), lowered.fast_math);
            let kernel = Kernel { symbols: &symbols, entry, body: &body, fault: lowered.fault };
            let (function, workspace) = self.translate(kernel, lowered.fast_math);
            let mut context = Context::for_function(function);
            context.set_disasm(listed);
            if listed && let Err(errors) = context.verify(&*self.isa) {
                panic!("the translation of `{}` is faulty: {errors}", entry.name);
            }
            let compiled = context.compile(&*self.isa, &mut Default::default());
            let compiled = compiled.map_err(|error| {
                Unsupported::new(format!("Cranelift refused its kernel: {:?}", error.inner))
            })?;
            assert!(compiled.buffer.relocs().is_empty(), "every call goes through a register");
            let offset = code.bytes.len().next_multiple_of(64);
            code.bytes.resize(offset, 0);
            code.bytes.extend(compiled.code_buffer());
            code.routines.push(Routine { offset, workspace });
            if let Some(text) = &compiled.vcode {
                code.assembly += &format!("{}:\n{text}\n", entry.name);
            }
        }
        Ok(code)
    }

    /// Leaves only the operations that [`Translator`] knows.
    fn prepare(&self, symbols: &mut Symbols, mut body: Block, fast_math: bool) -> Block {
        if fast_math {
            exponential::inline(symbols, &mut body);
        }
        // Scalar code mostly waits for its sums, which take longer and need a move when they are fused.
        let mut is_wide = |stmt: &Stmt| stmt.defines().is_some_and(|it| symbols.vars[it].lanes > 1);
        if fast_math && self.fuses && any(&body, &mut is_wide) {
            emit::fuse(symbols, &mut body, emit::Fusion::Required);
        }
        emit::take_gathers_apart(symbols, &mut body);
        emit::legalize(symbols, &mut body, |symbols, result, op| match *op {
            Op::Cast(from) => symbols.ty(from).is_float() && result.ty.is_integer(),
            Op::Unary(Unary::Abs, _) => true,
            Op::Unary(Unary::TrailingZeros, _) | Op::Binary(Binary::RotateLeft, ..) => {
                result.lanes == 1
            }
            Op::Binary(Binary::Pow, ..) => !fast_math,
            _ => false,
        });
        prune(&mut body);
        body
    }

    /// Gives the function, and the bytes of its workspace.
    fn translate(&self, kernel: Kernel, fast_math: bool) -> (ir::Function, usize) {
        let mut signature = Signature::new(self.isa.default_call_conv());
        signature.params.extend([AbiParam::new(I64); 4]);
        let mut function = ir::Function::with_name_signature(UserFuncName::default(), signature);
        let mut context = FunctionBuilderContext::new();
        let mut builder = FunctionBuilder::new(&mut function, &mut context);
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        builder.seal_block(entry);
        let [words, workspace, group, groups] =
            [0, 1, 2, 3].map(|k| builder.block_params(entry)[k]);
        let mut translator = Translator {
            g: Graph::new(builder),
            isa: &*self.isa,
            fuses: self.fuses,
            memmove: self.memmove,
            fast_math,
            symbols: kernel.symbols,
            fault: kernel.fault,
            grid: [group, groups],
            workspace: (workspace, 0),
            mask_bits: lanes::usual_mask_bits(kernel.symbols, kernel.body),
            last_uses: statement::last_uses(kernel.body),
            widened: memory::widened(kernel.symbols, kernel.body),
            vars: HashMap::new(),
            cells: HashMap::new(),
            buffers: HashMap::new(),
            exits: HashMap::new(),
        };
        translator.parameters(kernel.entry, words);
        translator.block(kernel.body, 0, Vec::new());
        translator.g.builder.ins().return_(&[]);
        translator.g.builder.finalize();
        let bytes = translator.workspace.1;
        (function, bytes)
    }
}

#[derive(Clone, Copy)]
struct Kernel<'a> {
    symbols: &'a Symbols,
    entry: &'a Entry,
    body: &'a Block,
    /// The record that a `Check` updates.
    fault: Option<BufferId>,
}

/// A scalar, or the registers that a vector's lanes fill. Lanes past the last hold anything.
///
/// A `bool` is a byte of 0 or 1. A vector of them is a mask of 0 and -1, in lanes of any width.
type Pieces = Vec<Value>;

/// Writes one kernel.
struct Translator<'a> {
    g: Graph<'a>,
    isa: &'a dyn TargetIsa,
    fuses: bool,
    memmove: Memmove,
    fast_math: bool,
    symbols: &'a Symbols,
    fault: Option<BufferId>,
    /// The group's number, and the number of groups.
    grid: [Value; 2],
    /// Its address, and the bytes of it that are given out.
    workspace: (Value, usize),
    /// The width of a mask's lanes where no comparison settles it.
    mask_bits: u32,
    last_uses: HashMap<Var, usize>,
    widened: HashSet<Var>,
    vars: HashMap<Var, Pieces>,
    cells: HashMap<Cell, Vec<Variable>>,
    /// Where the first element of each lies, or would lie.
    buffers: HashMap<BufferId, Value>,
    exits: HashMap<Label, statement::Exits>,
}

impl Translator<'_> {
    fn parameters(&mut self, entry: &Entry, words: Value) {
        for (index, parameter) in entry.parameters.iter().enumerate() {
            let mut word = |ty| self.g.pure().load(ty, memory::FLAGS, words, 8 * index as i32);
            match *parameter {
                Parameter::Buffer(buffer) | Parameter::Scratch(_, buffer) => {
                    self.buffers.insert(buffer, word(I64));
                }
                Parameter::Origin(buffer) => {
                    let origin = word(I64);
                    let first = self.g.pure().isub(self.buffers[&buffer], origin);
                    self.buffers.insert(buffer, first);
                }
                Parameter::Value(var, ty) => drop(self.vars.insert(var, vec![word(lane_type(ty))])),
            }
        }
    }
}

fn lane_type(ty: Scalar) -> Type {
    match ty {
        Scalar::F32 => types::F32,
        Scalar::F64 => types::F64,
        _ => integer_type(ty.bits()),
    }
}

fn integer_type(bits: u32) -> Type {
    Type::int(bits as u16).expect("a scalar has from 8 to 64 bits")
}

/// The vector that is full of `lane`.
fn vector_of(lane: Type) -> Type {
    lane.by(VECTOR_BYTES / lane.bytes()).expect("a vector has several lanes")
}
