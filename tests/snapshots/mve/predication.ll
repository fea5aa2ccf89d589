; SNAPSHOT: -mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55

define <4 x i32> @merged(<4 x i32> %kept, <4 x i32> %a, i32 %k) nounwind {
  %one = insertelement <4 x i32> poison, i32 %k, i32 0
  %all = shufflevector <4 x i32> %one, <4 x i32> poison, <4 x i32> zeroinitializer
  %low = icmp slt <4 x i32> %all, %a
  %high = icmp ult <4 x i32> %a, %kept
  %mask = and <4 x i1> %low, %high
  %product = mul <4 x i32> %all, %a
  %result = select <4 x i1> %mask, <4 x i32> %product, <4 x i32> %kept
  ret <4 x i32> %result
}

; The inactive value is needed again, so nothing may overwrite it.
define <4 x i32> @not_merged(<4 x i32> %kept, <4 x i32> %a) nounwind {
  %mask = icmp eq <4 x i32> %a, zeroinitializer
  %product = mul <4 x i32> %a, %a
  %either = select <4 x i1> %mask, <4 x i32> %product, <4 x i32> %kept
  %result = sub <4 x i32> %either, %kept
  ret <4 x i32> %result
}

define void @else_side(<8 x i16> %a, <8 x i16> %b, ptr %p, ptr %q) nounwind {
  %mask = icmp sgt <8 x i16> %a, %b
  %rest = xor <8 x i1> %mask, splat (i1 true)
  call void @llvm.masked.store.v8i16.p0(<8 x i16> %a, ptr align 2 %p, <8 x i1> %mask)
  call void @llvm.masked.store.v8i16.p0(<8 x i16> %b, ptr align 2 %q, <8 x i1> %rest)
  ret void
}

define i32 @count_either(<16 x i8> %a, <16 x i8> %b) nounwind {
  %zero = icmp eq <16 x i8> %a, zeroinitializer
  %more = icmp sgt <16 x i8> %a, %b
  %mask = or <16 x i1> %zero, %more
  %bits = bitcast <16 x i1> %mask to i16
  %count = call i16 @llvm.ctpop.i16(i16 %bits)
  %result = zext i16 %count to i32
  ret i32 %result
}

; `lt` holds for a NaN, so an ordered test has its operands swapped.
define <4 x float> @ordered_less(<4 x float> %a, <4 x float> %b) nounwind {
  %mask = fcmp olt <4 x float> %a, %b
  %result = select <4 x i1> %mask, <4 x float> %a, <4 x float> %b
  ret <4 x float> %result
}

define <4 x i1> @constant_mask(i1 %choice, <4 x i32> %a) nounwind {
entry:
  br i1 %choice, label %test, label %done
test:
  %zero = icmp eq <4 x i32> %a, zeroinitializer
  br label %done
done:
  %mask = phi <4 x i1> [ splat (i1 true), %entry ], [ %zero, %test ]
  ret <4 x i1> %mask
}

; MVE ignores the rounding mode.
define <4 x float> @strict(<4 x float> %a) nounwind strictfp {
  %sum = call <4 x float> @llvm.experimental.constrained.fadd.v4f32(<4 x float> %a, <4 x float> %a, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret <4 x float> %sum
}

; The predicate of an intrinsic stays in P0, and one that is all true goes.
define <4 x i32> @through_integers(<4 x i32> %a, <4 x i32> %b) nounwind {
  %test = icmp eq <4 x i32> %a, %b
  %bits = call i32 @llvm.arm.mve.pred.v2i.v4i1(<4 x i1> %test)
  %flipped = xor i32 %bits, 65535
  %mask = call <4 x i1> @llvm.arm.mve.pred.i2v.v4i1(i32 %flipped)
  %all = call <4 x i1> @llvm.arm.mve.pred.i2v.v4i1(i32 65535)
  %sum = call <4 x i32> @llvm.arm.mve.qadd.predicated.v4i32.v4i1(<4 x i32> %b, <4 x i32> splat (i32 9), i32 0, <4 x i1> %mask, <4 x i32> %a)
  %high = call <4 x i32> @llvm.arm.mve.qdmulh.predicated.v4i32.v4i1(<4 x i32> %sum, <4 x i32> %b, <4 x i1> %all, <4 x i32> %a)
  ret <4 x i32> %high
}

;;; sieve-llc -mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55
;  merged:
;    vptt.s32 gt, q1, r0
;    vcmpt.u32 hi, q0, q1
;    vmult.i32 q0, q1, r0
;    bx lr
;  not_merged:
;    vmul.i32 q2, q1, q1
;    vcmp.i32 eq, q1, zr
;    vpsel q1, q2, q0
;    vsub.i32 q0, q1, q0
;    bx lr
;  else_side:
;    vpte.s16 gt, q0, q1
;    vstrht.16 q0, [r0]
;    vstrhe.16 q1, [r1]
;    bx lr
;  count_either:
;    vmov.i8 q2, #0x1
;    vpte.i8 ne, q0, zr
;    vcmpt.s8 le, q0, q1
;    vaddve.u8 r0, q2
;    bx lr
;  ordered_less:
;    vcmp.f32 gt, q1, q0
;    vpsel q0, q0, q1
;    bx lr
;  constant_mask:
;    movw r1, #65535
;    vmsr p0, r1
;    lsls r0, r0, #31
;    beq .LBB5_2
;    vcmp.i32 eq, q0, zr
;  .LBB5_2:
;    vmvn.i32 q0, #0
;    vmov.i32 q1, #0
;    vpsel q0, q0, q1
;    bx lr
;  strict:
;    vadd.f32 s4, s0, s0
;    vadd.f32 s5, s1, s1
;    vadd.f32 s6, s2, s2
;    vadd.f32 s7, s3, s3
;    vmov.f32 s0, s4
;    vmov.f32 s1, s5
;    vmov.f32 s2, s6
;    vmov.f32 s3, s7
;    bx lr
;  through_integers:
;    mov.w r0, #9
;    vpt.i32 ne, q0, q1
;    vqaddt.s32 q0, q1, r0
;    vqdmulh.s32 q0, q0, q1
;    bx lr
