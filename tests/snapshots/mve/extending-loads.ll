; An extension goes into a masked load although the narrow value has another user, and a pass-through is extended too.
; SNAPSHOT: -mtriple=thumbv8.1m.main-none-eabi -mattr=+mve
; SNAPSHOT: -mtriple=thumbebv8.1m.main-none-eabi -mattr=+mve

declare arm_aapcs_vfpcc void @use(<4 x i16>)

define arm_aapcs_vfpcc <4 x i32> @two_users(ptr %from, <4 x i32> %keys) nounwind {
  %mask = icmp sgt <4 x i32> %keys, zeroinitializer
  %loaded = call <4 x i16> @llvm.masked.load.v4i16.p0(ptr align 2 %from, <4 x i1> %mask, <4 x i16> poison)
  call arm_aapcs_vfpcc void @use(<4 x i16> %loaded)
  %wide = zext <4 x i16> %loaded to <4 x i32>
  ret <4 x i32> %wide
}

define arm_aapcs_vfpcc <8 x i16> @pass_through(ptr %from, <8 x i16> %keys, <8 x i8> %spare) nounwind {
  %mask = icmp eq <8 x i16> %keys, zeroinitializer
  %loaded = call <8 x i8> @llvm.masked.load.v8i8.p0(ptr align 1 %from, <8 x i1> %mask, <8 x i8> %spare)
  %wide = sext <8 x i8> %loaded to <8 x i16>
  ret <8 x i16> %wide
}

;;; sieve-llc -mtriple=thumbv8.1m.main-none-eabi -mattr=+mve
;  two_users:
;    push {r4, lr}
;    vpush {d8, d9}
;    vpt.s32 gt, q0, zr
;    vldrht.u32 q4, [r0]
;    vmov q0, q4
;    bl use
;    vmov q0, q4
;    vpop {d8, d9}
;    pop {r4, pc}
;  pass_through:
;    vpt.i16 eq, q0, zr
;    vldrbt.s16 q0, [r0]
;    vmovlb.s8 q1, q1
;    vpsel q0, q0, q1
;    bx lr

;;; sieve-llc -mtriple=thumbebv8.1m.main-none-eabi -mattr=+mve
;  two_users:
;    push {r4, lr}
;    vpush {d8, d9}
;    vrev64.32 q1, q0
;    vpt.s32 gt, q1, zr
;    vldrht.u32 q0, [r0]
;    vrev64.32 q4, q0
;    vmov q0, q4
;    bl use
;    vmov q0, q4
;    vpop {d8, d9}
;    pop {r4, pc}
;  pass_through:
;    vrev64.16 q2, q0
;    vrev64.16 q0, q1
;    vpt.i16 eq, q2, zr
;    vldrbt.s16 q1, [r0]
;    vmovlb.s8 q0, q0
;    vpsel q0, q1, q0
;    vrev64.16 q1, q0
;    vmov q0, q1
;    bx lr
