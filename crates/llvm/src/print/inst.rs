//! Each instruction's own syntax.

use sieve_ir::*;

use super::Printer;
use super::function::Code;

impl Printer<'_> {
    pub fn instruction(&mut self, code: Code, inst: Inst) -> &mut Self {
        use Opcode::*;
        let body = code.body;
        let (data, operands, targets) = (&body[inst], body.operands(inst), body.targets(inst));
        if let Some(call) = body.call(inst) {
            return self.call(code, inst, call);
        }
        if let Some(access) = data.access() {
            return self.access(code, inst, access);
        }
        self.put(data.opcode.name()).flags(data.flags).put_if(data.opcode != Unreachable, " ");
        match (data.opcode, data.detail, operands) {
            (Ret, _, []) => self.put("void"),
            (Br, ..) => self.typed_values(code, operands).put_if(!operands.is_empty(), ", ").targets(code, targets),
            (IndirectBr, ..) => self.typed_values(code, operands).put(", [").targets(code, targets).put("]"),
            (Switch, ..) => {
                for (index, (target, value)) in body.incoming(inst).enumerate() {
                    self.put_if(index > 0, "    ").typed_value(code, value).put(", ").targets(code, &[target]);
                    self.put(if index == 0 { " [\n" } else { "\n" });
                }
                self.put("  ]")
            }
            (Phi, ..) => self.ty(data.ty).put(" ").list(body.incoming(inst), |printer, (from, value)| {
                printer.put("[ ").value(code, value).put(", %").put(code.labels.block(from)).put(" ]")
            }),
            (_, Detail::Alloca { ty, align }, &[count]) => {
                self.ty(ty);
                if body.type_of(count) != Type::I32 || !body.as_int(count).is_some_and(ApInt::is_one) {
                    self.put(", ").typed_value(code, count);
                }
                self.put(", align ").number(align.bytes());
                if data.ty == Type::PTR {
                    self
                } else {
                    self.put(", addrspace(").number(data.ty.address_space().unwrap_or(0)).put(")")
                }
            }
            (_, Detail::Gep(source), _) => self.ty(source).put(", ").typed_values(code, operands),
            (_, Detail::ICmp(predicate), &[left, right]) => self.word(predicate.name()).pair(code, left, right),
            (_, Detail::FCmp(predicate), &[left, right]) => self.word(predicate.name()).pair(code, left, right),
            (opcode, _, &[left, right]) if opcode.is_binary() => self.pair(code, left, right),
            (opcode, ..) if opcode.is_cast() => self.typed_values(code, operands).put(" to ").ty(data.ty),
            (VaArg, ..) => self.typed_values(code, operands).put(", ").ty(data.ty),
            (_, Detail::LandingPad { cleanup }, _) => {
                self.ty(data.ty).put_if(cleanup, "\n          cleanup");
                for &clause in operands {
                    let word = if body.type_of(clause).is_array() { "filter" } else { "catch" };
                    self.put("\n          ").word(word).typed_value(code, clause);
                }
                self
            }
            (ShuffleVector, ..) => {
                self.typed_values(code, operands).put(", ").shuffle_mask(data.ty, body.indices(inst))
            }
            (ExtractValue | InsertValue, ..) => self
                .typed_values(code, operands)
                .put(", ")
                .list(body.indices(inst), |printer, &index| printer.number(index)),
            _ => self.typed_values(code, operands),
        }
    }

    fn pair(&mut self, code: Code, left: Value, right: Value) -> &mut Self {
        self.typed_value(code, left).put(", ").value(code, right)
    }

    fn targets(&mut self, code: Code, targets: &[Block]) -> &mut Self {
        self.list(targets, |printer, &target| printer.put("label %").put(code.labels.block(target)))
    }

    fn shuffle_mask(&mut self, result: Type, mask: &[u32]) -> &mut Self {
        self.ty(result.with_lane_type(Type::I32));
        match [(0, " zeroinitializer"), (POISON_LANE, " poison")]
            .iter()
            .find(|(all, _)| mask.iter().all(|lane| lane == all))
        {
            Some((_, uniform)) => self.put(uniform),
            None => {
                self.put(" <");
                self.list(
                    mask,
                    |p, &lane| if lane == POISON_LANE { p.put("i32 poison") } else { p.put("i32 ").number(lane) },
                )
                .put(">")
            }
        }
    }

    fn access(&mut self, code: Code, inst: Inst, access: Access) -> &mut Self {
        let (data, operands) = (&code.body[inst], code.body.operands(inst));
        let says_atomic = matches!(data.opcode, Opcode::Load | Opcode::Store) && access.ordering.is_atomic();
        self.put(data.opcode.name()).put_if(says_atomic, " atomic").put_if(access.weak, " weak").flags(data.flags);
        match data.opcode {
            Opcode::Load => self.put(" ").ty(data.ty).put(","),
            Opcode::AtomicRmw => self.put(" ").put(access.op.name()),
            _ => self,
        };
        self.put_if(!operands.is_empty(), " ")
            .typed_values(code, operands)
            .put_if(access.single_thread, " syncscope(\"singlethread\")");
        for ordering in [access.ordering, access.failure].into_iter().filter(|ordering| ordering.is_atomic()) {
            self.put(" ").put(ordering.name());
        }
        if data.opcode == Opcode::Fence { self } else { self.put(", align ").number(access.align.bytes()) }
    }

    fn call(&mut self, code: Code, inst: Inst, call: &Call) -> &mut Self {
        let (module, body) = (self.module, code.body);
        let (data, args) = (&body[inst], body.args(inst));
        self.word(call.tail.name())
            .put(data.opcode.name())
            .flags(data.flags)
            .put(" ")
            .call_conv(call.conv)
            .attrs(call.result_attrs);
        let params = || {
            args.iter()
                .take(call.fixed_args.unwrap_or(u32::MAX) as usize)
                .map(|&arg| body.type_of(arg))
                .collect::<Vec<_>>()
        };
        if call.fixed_args.is_some() { self.function_type(data.ty, &params(), true) } else { self.ty(data.ty) }
            .put(" ");
        match call.callee {
            Callee::Direct(global) => self.global(global),
            Callee::Indirect => {
                body.indirect_callee(inst).into_iter().fold(&mut *self, |p, address| p.value(code, address))
            }
            Callee::Asm(asm) => self.inline_asm(asm),
            Callee::Intrinsic(Intrinsic::Target(stem)) => {
                self.name("@", &module.names[if call.spelling.is_empty() { stem } else { call.spelling }])
            }
            Callee::Intrinsic(intrinsic) => {
                let params = params();
                let name = intrinsic
                    .mangled_name(&module.types, data.ty, &params)
                    .unwrap_or_else(|| intrinsic.name(&module.names).into());
                self.name("@", &name);
                self.intrinsics.number((name, module.types.function(data.ty, &params, call.fixed_args.is_some())));
                &mut *self
            }
        };
        self.put("(").list(args.iter().zip(body.arg_attrs(inst)), |printer, (&arg, &attrs)| {
            printer.ty(body.type_of(arg)).put(" ").attrs(attrs).value(code, arg)
        });
        self.put(")").attr_group(call.attrs);
        if body.bundles(inst).next().is_some() {
            self.put(" [ ").list(body.bundles(inst), |printer, (bundle, values)| {
                printer.string(&module.names[bundle.tag]).put("(").typed_values(code, values).put(")")
            });
            self.put(" ]");
        }
        let [first, others @ ..] = body.targets(inst) else { return self };
        self.put("\n          to ").targets(code, &[*first]);
        if data.opcode == Opcode::Invoke {
            self.put(" unwind ").targets(code, others)
        } else {
            self.put(" [").targets(code, others).put("]")
        }
    }

    fn inline_asm(&mut self, asm: InlineAsm) -> &mut Self {
        let names = &self.module.names;
        self.put("asm ").put_if(asm.side_effects, "sideeffect ").put_if(asm.align_stack, "alignstack ");
        self.put_if(asm.intel_dialect, "inteldialect ").put_if(asm.unwinds, "unwind ");
        self.string(&names[asm.text]).put(", ").string(&names[asm.constraints])
    }
}
