; A masked load that is passed in core registers and also zero-extended is loaded once, and moves two words at a time.
; SNAPSHOT: -mtriple=thumbv8.1m.main-none-eabi -mattr=+mve
; SNAPSHOT: -mtriple=thumbebv8.1m.main-none-eabi -mattr=+mve
declare void @use(<4 x i16>)
declare void @use_words(i32, i32)

define arm_aapcs_vfpcc <4 x i32> @two_users(ptr %from, <4 x i32> %keys) nounwind {
  %mask = icmp sgt <4 x i32> %keys, zeroinitializer
  %loaded = call <4 x i16> @llvm.masked.load(ptr align 2 %from, <4 x i1> %mask, <4 x i16> poison)
  call void @use(<4 x i16> %loaded)
  %wide = zext <4 x i16> %loaded to <4 x i32>
  ret <4 x i32> %wide
}

; Lanes 1 and 2 lie in different D registers.
define arm_aapcs_vfpcc void @straddling(<4 x i32> %words) nounwind {
  %second = extractelement <4 x i32> %words, i32 1
  %third = extractelement <4 x i32> %words, i32 2
  call void @use_words(i32 %second, i32 %third)
  ret void
}

;;; sieve-llc -mtriple=thumbv8.1m.main-none-eabi -mattr=+mve
;  two_users:
;    push {r4, lr}
;    vpush {d8, d9}
;    vpt.s32 gt, q0, zr
;    vldrht.u32 q4, [r0]
;    vmov r0, r1, d8
;    vmov r2, r3, d9
;    bl use
;    vmov q0, q4
;    vpop {d8, d9}
;    pop {r4, pc}
;  straddling:
;    push {r4, lr}
;    vmov.32 r0, q0[1]
;    vmov.32 r1, q0[2]
;    bl use_words
;    pop {r4, pc}

;;; sieve-llc -mtriple=thumbebv8.1m.main-none-eabi -mattr=+mve
;  two_users:
;    push {r4, lr}
;    vpush {d8, d9}
;    vrev64.32 q1, q0
;    vpt.s32 gt, q1, zr
;    vldrht.u32 q4, [r0]
;    vmov r0, r1, d8
;    vmov r2, r3, d9
;    bl use
;    vrev64.32 q0, q4
;    vpop {d8, d9}
;    pop {r4, pc}
;  straddling:
;    push {r4, lr}
;    vrev64.32 q1, q0
;    vmov.32 r0, q1[1]
;    vmov.32 r1, q1[2]
;    bl use_words
;    pop {r4, pc}
