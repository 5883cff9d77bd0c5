//! The offloaded loop itself: its header and clauses, its body, and what follows it.

use super::expr::Usage;
use super::flow::Exit;
use super::host::Section;
use super::loops::Exits;
use super::value::Place;
use super::writer::count;
use super::{Elaborator, Flow, Refusal, Stop, reached};
use crate::ir::{self, Atom, Block, For, Nest, Step, StmtKind, Storage};
use crate::premise::{Premises, Question};
use crate::scalar::Scalar;
use crate::syntax::{self, Clauses, DataClause, UnitKind};
use crate::types::Type;
use std::collections::HashSet;

impl Elaborator<'_> {
    pub(super) fn nest(&mut self) -> Result<Nest, Refusal> {
        let described = self.frame.unit.described.clone();
        let nest = match &described.unit.kind {
            UnitKind::Loop { root, clauses } => self.at(root.at, |this| this.root(root, clauses)),
            _ => self.ir.unsupported("this loop"),
        };
        self.premises.paths = self.ir.symbols().paths.clone();
        let Premises { paths, answers, .. } = &self.premises;
        self.premises.reads_numbers =
            paths.values().any(|it| matches!(it.step, Step::Element { .. }))
                || answers.iter().any(|it| matches!(it.0, Question::Magnitude(_)));
        let mut nest = nest.map_err(|stop| match stop {
            Stop::Refused(refusal) => *refusal,
            Stop::Diverged => self.ir.refusal("it never finishes"),
        })?;
        nest.symbols = std::mem::take(&mut self.ir.symbols());
        Ok(nest)
    }

    fn root(&mut self, each: &syntax::For, clauses: &Clauses) -> Flow<Nest> {
        let ir = self.ir;
        let (mut prologue, header) = self.nested(false, |this| {
            let source = this.value(&each.iterator)?;
            let chain = this.iterate(source)?;
            clauses.data.iter().try_for_each(|clause| this.section(clause))?;
            let group =
                clauses.group.iter().map(|size| this.value(size).and_then(|n| this.size(n)));
            let group: Vec<Atom> = group.collect::<Flow<_>>()?;
            Ok((chain, group, this.directions(each)?))
        })?;
        let counter = ir.symbols().var(Scalar::U64);
        let Some((chain, group, (mut how, collapse))) = header else {
            // The header always faults, and so the plain loop runs.
            let root =
                For::new(ir.label(None), counter, count(0), count(0), Block::new(), ir.origin());
            let nest = Nest::new(Default::default(), std::mem::take(&mut self.host.inputs), root);
            return Ok(Nest { prologue: prologue.statements, ..nest });
        };

        self.in_header = false;
        let label = ir.label(how.name.clone());
        let next = Exit::Continue(label);
        let (mut body, _) = self.nested(true, |this| {
            this.known.count(counter, chain.range().1);
            this.begin_order(each, clauses, ir.sub(counter.into(), chain.range().0))?;
            this.independent_items(&chain, counter.into(), next, &mut |this, item, trip| {
                this.for_body(each, item, Exits { out: None, next: Some(trip.next) }, collapse)
            })
        })?;
        let order = self.end_order(&body.statements, clauses)?;
        let zeros = self.watch_zeros(&mut body.statements);
        let (epilogue, _) =
            self.nested(false, |this| this.epilogue(&zeros).and_then(|()| this.exit_at_extreme()))?;
        self.review(&mut body.statements, &epilogue.statements)?;

        self.in_header = true;
        ir.resume(prologue);
        let prints = ir::any(&body.statements, &mut |it| matches!(it.kind, StmtKind::Print(..)));
        let shows_order = order.is_some() || prints;
        let flow = self.guard_mixed_extremes().and_then(|()| {
            let mut conditions = self.in_logical_order.iter().filter(|_| shows_order);
            conditions.try_for_each(|&holds| ir.doubt_unless(holds, ir::Doubt::Host))
        });
        prologue = ir.close();
        reached(flow)?;

        self.distrust_claims(&mut body.statements, &mut how);
        let (start, end) = chain.range();
        let mut root = For::new(label, counter, start, end, body.statements, ir.origin());
        self.limit_rounds(&mut root);
        Ok(Nest {
            symbols: Default::default(),
            inputs: std::mem::take(&mut self.host.inputs),
            prologue: prologue.statements,
            root: self.directed(root, &how),
            epilogue: epilogue.statements,
            fast_math: clauses.fast_math,
            group,
            order,
        })
    }

    fn section(&mut self, clause: &DataClause) -> Flow<()> {
        let Some((start, end)) = clause.section else { return Ok(()) };
        self.at(clause.at, |this| {
            let ir = this.ir;
            let operand = this.place(&clause.operand, Usage::Read)?;
            let array = this.peel(operand)?;
            let (Place::Host(host), Some(Type::Slice(_) | Type::Array { .. })) =
                (&array, array.ty())
            else {
                return ir
                    .refuse(format!("only a slice has sections; drop it from `{}`", clause.text));
            };
            let memory = this.buffer(host)?;
            let mut limit = |id| this.capture(id).and_then(|limit| this.size(limit.reference()));
            let (start, end) = (limit(start)?, limit(end)?);
            let (len, stride) = (this.len(&array)?, this.units_per_element(&memory));
            let address = |index| ir.mul(ir.min(index, len), stride);
            let addresses = (address(start), address(end));
            let section = Section { clause: clause.text.clone(), start, end, addresses };
            this.host.sections.entry(memory.buffer).or_default().push(section);
            Ok(())
        })
    }

    /// Applies the rules that concern the finished body as a whole.
    fn review(&mut self, body: &mut Block, epilogue: &Block) -> Flow<()> {
        let (mut used, mut writes) = (HashSet::new(), Vec::new());
        for block in [&*body, epilogue] {
            ir::walk(block, &mut |stmt| {
                let Some(address) = stmt.address() else { return };
                used.insert(address.buffer);
                if !matches!(stmt.kind, StmtKind::Let(..)) {
                    writes.push((address.buffer, stmt.origin));
                }
            });
        }
        self.forbid_other_uses(body)?;
        self.review_lists(&used, &writes.iter().map(|write| write.0).collect());
        for (buffer, origin) in writes {
            self.forbid_write_to_copy(buffer, origin)?;
        }
        // A loop that was elaborated twice has left the first attempt's buffers behind.
        ir::retain(body, &mut |stmt| match stmt.kind {
            StmtKind::Allocate(buffer) => used.contains(&buffer),
            _ => true,
        });
        let bytes = used.iter().map(|&buffer| match self.ir.symbols().buffers[buffer].storage {
            Storage::Private { bytes } => bytes,
            _ => 0,
        });
        self.fit_private(bytes.sum())
    }
}
