; Every instruction, with its flags and odd forms.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64-unknown-linux-gnu"

declare i32 @personality(...)
declare i32 @printf(ptr, ...)
declare fastcc i32 @callee(i32)

define i32 @integers(i32 %a, i32 %"b c", <4 x i32> %v) {
  %1 = add nuw nsw i32 %a, -1
  %2 = sub nsw i32 %1, %"b c"
  %5 = mul nuw i32 %2, %2
  udiv exact i32 %5, 3
  %7 = sdiv i32 %6, %a
  %8 = urem i32 %7, %a
  %9 = srem i32 %8, %a
  %shl = shl nuw i32 %9, 1
  %lshr = lshr exact i32 %shl, 1
  %ashr = ashr i32 %lshr, 1
  %and = and i32 %ashr, 255
  %or = or disjoint i32 %and, 256
  %xor = xor <4 x i32> %v, <i32 1, i32 poison, i32 undef, i32 4>
  %less = icmp samesign ult <4 x i32> %xor, zeroinitializer
  %picked = select <4 x i1> %less, <4 x i32> %v, <4 x i32> splat (i32 9)
  %frozen = freeze i32 %or
  ret i32 %frozen
}

define double @floats(float %a, double %b, half %h) {
  %1 = fadd fast float %a, 1.0
  %2 = fsub nnan ninf float %1, %a
  %3 = fmul nsz arcp contract afn reassoc float %2, %a
  %4 = fdiv float %3, %a
  %5 = frem float %4, %a
  %6 = fneg nsz float %5
  %7 = fcmp nnan uge float %6, 0.0
  %8 = fpext contract float %6 to double
  %9 = select ninf i1 %7, double %8, double %b
  %10 = fptrunc double %9 to half
  %11 = fcmp true half %10, %h
  ret double %9
}

define void @casts(i64 %i, ptr %p, <8 x i1> %m) {
  %1 = trunc nuw nsw i64 %i to i7
  %2 = zext nneg i7 %1 to i129
  %3 = sext i7 %1 to i32
  %4 = uitofp nneg i32 %3 to float
  %5 = sitofp i32 %3 to fp128
  %6 = fptoui float %4 to i8
  %7 = fptosi fp128 %5 to i8
  %8 = ptrtoint ptr %p to i32
  %9 = inttoptr i32 %8 to ptr
  %10 = bitcast <8 x i1> %m to i8
  %11 = addrspacecast ptr %p to ptr addrspace(1)
  %12 = ptrtoaddr ptr %p to i64
  ret void
}

define void @memory(ptr %p, i64 %n, <2 x i64> %offsets) {
  %one = alloca { i8, i64 }
  %many = alloca i16, i64 %n, align 4096
  %scalable = alloca <vscale x 4 x i32>
  %field = getelementptr inbounds { i8, [4 x i64] }, ptr %one, i64 0, i32 1, i64 %n
  %lanes = getelementptr nusw nuw i32, ptr %p, <2 x i64> %offsets
  %1 = load volatile i24, ptr %p, !nontemporal !0, !my.kind !{}
  store i24 %1, ptr %many, align 1
  %2 = load atomic i32, ptr %p syncscope("singlethread") acquire, align 4
  store atomic volatile i32 %2, ptr %p release, align 8
  fence seq_cst
  fence syncscope("singlethread") acq_rel
  %3 = cmpxchg weak volatile ptr %p, i32 %2, i32 1 acq_rel monotonic
  %4 = atomicrmw volatile umax ptr %p, i64 %n monotonic, align 16
  %5 = atomicrmw fminimum ptr %p, float 1.0 seq_cst
  %6 = atomicrmw xchg ptr %p, ptr null acquire
  %7 = va_arg ptr %p, double
  ret void
}

define { i32, [2 x i8] } @members(<4 x i16> %v, <vscale x 2 x i64> %s, i8 %i) {
  %1 = extractelement <4 x i16> %v, i8 %i
  %2 = insertelement <4 x i16> poison, i16 %1, i64 3
  %3 = shufflevector <4 x i16> %v, <4 x i16> %2, <3 x i32> <i32 7, i32 poison, i32 0>
  %4 = shufflevector <vscale x 2 x i64> %s, <vscale x 2 x i64> poison, <vscale x 2 x i32> zeroinitializer
  %5 = insertvalue { i32, [2 x i8] } undef, i8 %i, 1, 0, !my.kind !0
  %6 = extractvalue { i32, [2 x i8] } %5, 1
  ret { i32, [2 x i8] } %5
}

; A value is used before the text defines it, and a comment holds a } and a ".
define float @control(i32 %n, float %x) {
entry:
  br label %"the head"
exit:
  %doubled = fadd float %sum, %sum
  ret float %doubled
"the head":
  %i = phi i32 [ 0, %entry ], [ %next, %"the head" ], [ %next, %"the head" ]
  %sum = phi fast float [ %x, %entry ], [ 1.0, %"the head" ], [ 1.0, %"the head" ]
  %next = add i32 %i, 1
  switch i32 %next, label %"the head" [
    i32 -1, label %"the head"
    i32 7, label %last
  ], !prof !1
last:
  %c = icmp eq i32 %next, %n
  br i1 %c, label %exit, label %never
never:
  unreachable
}

define fastcc i32 @tail(i32 %x) {
  %r = musttail call fastcc i32 @callee(i32 %x)
  ret i32 %r
}

define i32 @calls(ptr %f, i32 %x) personality ptr @personality {
  %1 = tail call i32 (ptr, ...) @printf(ptr noundef nonnull %f, i32 signext %x, double 2.0) nounwind
  %2 = notail call nnan float %f(i8 1) #0 [ "deopt"(i32 %x, ptr null), "mine"() ]
  %3 = call { i32, i32 } asm sideeffect alignstack "add $0, $2, #1 // }", "=r,=&r,r,~{memory}"(i32 %x), !srcloc !0
  callbr void asm "b ${0:l}", "!i"() to label %try [label %out]
try:
  %4 = invoke fastcc noundef i32 @callee(i32 %x) cold to label %done unwind label %pad
done:
  ret i32 %4
out:
  ret i32 0
pad:
  %5 = landingpad { ptr, i32 } cleanup catch ptr @printf filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %5
}

define void @intrinsics(ptr %p, <vscale x 4 x i1> %m, float %x) strictfp {
  %1 = call <vscale x 4 x i16> @llvm.masked.load.nxv4i16.p0(ptr align 2 %p, <vscale x 4 x i1> %m, <vscale x 4 x i16> poison)
  %2 = call float @llvm.experimental.constrained.fadd.f32(float %x, float %x, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %3 = call i64 @llvm.read_register.i64(metadata !2)
  %4 = call <vscale x 4 x i1> @llvm.aarch64.sve.ptrue.nxv4i1(i32 31)
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 16) ]
  ret void
}

declare <vscale x 4 x i16> @llvm.masked.load.nxv4i16.p0(ptr, <vscale x 4 x i1>, <vscale x 4 x i16>)
declare float @llvm.experimental.constrained.fadd.f32(float, float, metadata, metadata)
declare i64 @llvm.read_register.i64(metadata)
declare <vscale x 4 x i1> @llvm.aarch64.sve.ptrue.nxv4i1(i32)
declare void @llvm.assume(i1)

attributes #0 = { nobuiltin "key"="value" }

!0 = !{i32 1}
!1 = !{!"branch_weights", i32 1, i32 2, i32 3}
!2 = !{!"sp"}
