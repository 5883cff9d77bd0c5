//! Operations that float until something needs them.
//!
//! An operation without effect is made once, and outside the function's layout. A copy of it is
//! placed when a store, a branch or a cell uses its value: just before that, which keeps few
//! registers alive, or in front of the loops that do not change it. A load floats too, but never
//! above the branches that guard it, nor past a store to its buffer.

use super::memory::FLAGS;
use crate::emit::written;
use crate::ir::{BufferId, Stmt, StmtKind, any};
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::types::{I8, I16, I64};
use cranelift_codegen::ir::{
    DataFlowGraph, Inst, InstBuilder, InstBuilderBase, InstructionData, Opcode, Type, Value,
};
use cranelift_frontend::FunctionBuilder;
use std::collections::{BTreeSet, HashMap};

pub struct Graph<'f> {
    /// For effects and control flow, whose operands must be [placed](Graph::place).
    pub builder: FunctionBuilder<'f>,
    pure: HashMap<(InstructionData, Type), Inst>,
    nodes: SecondaryMap<Value, Node>,
    /// The outermost comes first.
    scopes: Vec<Scope>,
    loops: Vec<Loop>,
    /// The code that is being written hardly ever runs, so nothing is hoisted for it.
    pub is_cold: bool,
    /// The loads that are in scope and that no store has come after, with their scopes.
    loads: HashMap<BufferId, Vec<(Load, Value, usize)>>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    floats: bool,
    /// How many of the open loops it must stay inside.
    depth: usize,
    /// Its copy, while that is in scope.
    placed: Option<Value>,
}

/// Code that dominates all that follows it, until it is closed.
#[derive(Default)]
struct Scope {
    placed: Vec<Value>,
}

struct Loop {
    /// The jump into the first round, and the scope of that.
    entry: (Inst, usize),
    written: BTreeSet<BufferId>,
    /// Every round gets as far as the code that is being written.
    is_certain: bool,
    /// If it has no loop inside, its own copy of each value from outside. The register allocator
    /// splits a value that lives through all of a kernel, and would store it again in every round.
    copies: Option<HashMap<Value, Value>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Load {
    pub ty: Type,
    pub address: Value,
    pub offset: i32,
    /// The value is extended to 64 bits, with zeros.
    pub widens: bool,
}

/// Only so many of a buffer's latest loads are searched for the same one.
const SEARCHED_LOADS: usize = 64;

fn is_loop(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::For(_) | StmtKind::Loop(..))
}

impl<'f> Graph<'f> {
    pub fn new(builder: FunctionBuilder<'f>) -> Graph<'f> {
        let (pure, nodes, loops, loads) = Default::default();
        Graph { builder, pure, nodes, scopes: vec![Scope::default()], loops, is_cold: false, loads }
    }

    /// Makes an operation that may run anywhere, and any number of times.
    pub fn pure(&mut self) -> Floating<'_, 'f> {
        Floating { graph: self, pinned: None }
    }

    pub fn load(&mut self, buffer: BufferId, load: Load) -> Value {
        let mut earlier = self.loads.get(&buffer).into_iter().flatten().rev().take(SEARCHED_LOADS);
        if let Some(&(_, value, _)) = earlier.find(|known| known.0 == load) {
            return value;
        }
        let may_leave = |inner: &Loop| inner.is_certain && !inner.written.contains(&buffer);
        let depth = self.loops.len() - usize::from(self.loops.last().is_some_and(may_leave));
        let floating = Floating { graph: self, pinned: Some(depth) };
        let Load { ty, address, offset, widens } = load;
        let value = match ty {
            _ if !widens => floating.load(ty, FLAGS, address, offset),
            I8 => floating.uload8(I64, FLAGS, address, offset),
            I16 => floating.uload16(I64, FLAGS, address, offset),
            _ => floating.uload32(FLAGS, address, offset),
        };
        self.loads.entry(buffer).or_default().push((load, value, self.scopes.len()));
        value
    }

    /// Places the loads of a buffer that is about to change.
    pub fn before_write(&mut self, buffer: BufferId) {
        for (_, value, _) in self.loads.remove(&buffer).unwrap_or_default() {
            self.place(value);
        }
    }

    /// Takes a value that the builder has made at this point.
    pub fn fixed(&mut self, value: Value) -> Value {
        self.nodes[value].depth = self.loops.len();
        value
    }

    /// The value as an operand of the builder's next instruction.
    pub fn place(&mut self, value: Value) -> Value {
        self.place_within(value, self.loops.len())
    }

    /// `wanted` is how many loops lie around the instruction that uses it.
    fn place_within(&mut self, value: Value, wanted: usize) -> Value {
        let placed = self.copy_of(value, wanted);
        let is_far = self.nodes[placed].depth < wanted;
        let depth = self.loops.len();
        match self.loops.last_mut() {
            Some(Loop { entry: (jump, _), copies: Some(copies), .. })
                if is_far && wanted == depth && !self.is_cold =>
            {
                let is_float = self.builder.func.dfg.value_type(placed).is_float();
                let mut cursor = FuncCursor::new(self.builder.func).at_inst(*jump);
                // On Arm, Cranelift has no bitwise operations for a scalar float.
                *copies.entry(placed).or_insert_with(|| match is_float {
                    true => cursor.ins().fcopysign(placed, placed),
                    false => cursor.ins().bor(placed, placed),
                })
            }
            _ => placed,
        }
    }

    fn copy_of(&mut self, value: Value, wanted: usize) -> Value {
        let node = self.nodes[value];
        let Some(original) = self.instruction(value) else { return value };
        if let Some(placed) = node.placed {
            return placed;
        }
        // An integer becomes part of the instruction that uses it, or is quicker made than kept.
        let is_integer = self.integer(value).is_some();
        let depth = if is_integer || self.is_cold { wanted } else { node.depth.min(wanted) };
        let operands = self.dfg().inst_args(original).to_vec();
        let operands: Vec<_> = operands.into_iter().map(|x| self.place_within(x, depth)).collect();
        let dfg = &mut self.builder.func.dfg;
        let copy = dfg.clone_inst(original);
        dfg.inst_args_mut(copy).copy_from_slice(&operands);
        let placed = dfg.first_result(copy);
        // What is made just before the innermost loop counts as its own.
        let is_own = self.loops.get(depth).is_some_and(|next| next.copies.is_some());
        self.nodes[placed].depth = depth + usize::from(is_own);
        let scope = match self.loops.get(depth) {
            Some(&Loop { entry: (jump, scope), .. }) => {
                self.builder.func.layout.insert_inst(copy, jump);
                scope
            }
            None => {
                self.builder.ensure_inserted_block();
                let block = self.builder.current_block().expect("a block is being written");
                self.builder.func.layout.append_inst(copy, block);
                self.scopes.len() - 1
            }
        };
        if !is_integer {
            self.nodes[value].placed = Some(placed);
            self.scopes[scope].placed.push(value);
        }
        placed
    }

    /// Starts code that may not run.
    pub fn open(&mut self) {
        self.scopes.push(Scope::default());
        if let Some(innermost) = self.loops.last_mut() {
            innermost.is_certain = false;
        }
    }

    pub fn close(&mut self) {
        for value in self.scopes.pop().expect("a scope is open").placed {
            self.nodes[value].placed = None;
        }
        for loads in self.loads.values_mut() {
            loads.truncate(loads.partition_point(|load| load.2 <= self.scopes.len()));
        }
    }

    /// Starts the body of a loop. `entry` is the jump that runs once before its first round.
    pub fn open_loop(&mut self, entry: Inst, body: &[Stmt]) {
        self.open();
        let copies = (!any(body, &mut |stmt| is_loop(stmt))).then(HashMap::new);
        self.loops.push(Loop {
            entry: (entry, self.scopes.len() - 1),
            written: written(body),
            is_certain: true,
            copies,
        });
        self.scopes.push(Scope::default());
    }

    pub fn close_loop(&mut self) {
        self.close();
        self.loops.pop();
        self.close();
    }

    pub fn dfg(&self) -> &DataFlowGraph {
        &self.builder.func.dfg
    }

    pub fn ty(&self, value: Value) -> Type {
        self.dfg().value_type(value)
    }

    /// How many loops change the value.
    pub fn depth(&self, value: Value) -> usize {
        self.nodes[value].depth
    }

    fn instruction(&self, value: Value) -> Option<Inst> {
        self.nodes[value].floats.then(|| self.dfg().value_def(value).unwrap_inst())
    }

    /// How a floating value is made.
    pub fn definition(&self, value: Value) -> Option<InstructionData> {
        self.instruction(value).map(|inst| self.dfg().insts[inst])
    }

    /// The load that gave a narrow integer, if it extended that with zeros.
    pub fn widened(&self, value: Value) -> Option<Value> {
        let InstructionData::Unary { opcode: Opcode::Ireduce, arg } = self.definition(value)?
        else {
            return None;
        };
        let loaded = (self.definition(arg)?.opcode(), self.ty(value).bits());
        matches!(loaded, (Opcode::Uload8, 8) | (Opcode::Uload16, 16) | (Opcode::Uload32, 32))
            .then_some(arg)
    }

    /// The bits of an integer constant, extended with zeros.
    pub fn integer(&self, value: Value) -> Option<u64> {
        match self.definition(value)? {
            InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => Some(imm.bits() as u64),
            _ => None,
        }
    }
}

/// Has all the methods of [`InstBuilder`].
pub struct Floating<'g, 'f> {
    graph: &'g mut Graph<'f>,
    /// It is a load, and must stay inside so many loops.
    pinned: Option<usize>,
}

impl<'g> InstBuilderBase<'g> for Floating<'g, '_> {
    fn data_flow_graph(&self) -> &DataFlowGraph {
        self.graph.dfg()
    }

    fn data_flow_graph_mut(&mut self) -> &mut DataFlowGraph {
        &mut self.graph.builder.func.dfg
    }

    fn build(self, data: InstructionData, ty: Type) -> (Inst, &'g mut DataFlowGraph) {
        let Floating { graph, pinned } = self;
        let dfg = &mut graph.builder.func.dfg;
        let key = (data, ty);
        if let (Some(&inst), None) = (graph.pure.get(&key), pinned) {
            return (inst, dfg);
        }
        let inst = dfg.make_inst(data);
        dfg.make_inst_results(inst, ty);
        let depths = dfg.inst_args(inst).iter().map(|&operand| graph.nodes[operand].depth);
        let depth = depths.chain(pinned).max().unwrap_or(0);
        graph.nodes[dfg.first_result(inst)] = Node { floats: true, depth, placed: None };
        if pinned.is_none() {
            graph.pure.insert(key, inst);
        }
        (inst, dfg)
    }
}
