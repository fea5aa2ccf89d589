; In big-endian order a bitcast, and an access in smaller elements than its lanes, reverse parts of each lane.
; SNAPSHOT: -mtriple=thumbv8.1m.main-none-eabihf -mattr=+mve
; SNAPSHOT: -mtriple=thumbebv8.1m.main-none-eabihf -mattr=+mve

define void @bitcast(ptr %p, ptr %q) nounwind {
  %words = load <4 x i32>, ptr %p, align 4
  %more = add <4 x i32> %words, %words
  %halves = bitcast <4 x i32> %more to <8 x i16>
  %square = mul <8 x i16> %halves, %halves
  store <8 x i16> %square, ptr %q, align 2
  ret void
}

define void @misaligned(ptr %p, i32 %count) nounwind {
  %mask = call <4 x i1> @llvm.arm.mve.vctp32(i32 %count)
  %words = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 1 %p, <4 x i1> %mask, <4 x i32> poison)
  %more = add <4 x i32> %words, <i32 1, i32 256, i32 3, i32 4>
  store <4 x i32> %more, ptr %p, align 2
  ret void
}

define i64 @doubleword(ptr %p, <2 x i64> %bits) nounwind {
  %loaded = load <2 x i64>, ptr %p, align 8
  %mixed = xor <2 x i64> %loaded, %bits
  store <2 x i64> %mixed, ptr %p, align 8
  %lane = extractelement <2 x i64> %mixed, i32 1
  ret i64 %lane
}

define zeroext i16 @mask_bits(ptr %p) nounwind {
  %bytes = load <16 x i8>, ptr %p
  %mask = icmp eq <16 x i8> %bytes, zeroinitializer
  %bits = bitcast <16 x i1> %mask to i16
  ret i16 %bits
}

;;; sieve-llc -mtriple=thumbv8.1m.main-none-eabihf -mattr=+mve
;  bitcast:
;    vldrw.u32 q0, [r0]
;    vadd.i32 q0, q0, q0
;    vmul.i16 q0, q0, q0
;    vstrh.16 q0, [r1]
;    bx lr
;  misaligned:
;    vctp.32 r1
;    vpst
;    vldrbt.u8 q0, [r0]
;    adr r1, .LCPI1_1
;    vldrw.u32 q1, [r1]
;    vadd.i32 q0, q0, q1
;    vstrh.16 q0, [r0]
;    bx lr
;  .LCPI1_1:
;    .long 1
;    .long 256
;    .long 3
;    .long 4
;  doubleword:
;    vldrw.u32 q1, [r0]
;    veor q0, q1, q0
;    vstrw.32 q0, [r0]
;    vmov r0, r1, d1
;    bx lr
;  mask_bits:
;    vldrw.u32 q0, [r0]
;    vcmp.i8 eq, q0, zr
;    vmrs r0, p0
;    bx lr

;;; sieve-llc -mtriple=thumbebv8.1m.main-none-eabihf -mattr=+mve
;  bitcast:
;    vldrw.u32 q0, [r0]
;    vadd.i32 q0, q0, q0
;    vrev32.16 q0, q0
;    vmul.i16 q0, q0, q0
;    vstrh.16 q0, [r1]
;    bx lr
;  misaligned:
;    vctp.32 r1
;    vpst
;    vldrbt.u8 q0, [r0]
;    vrev32.8 q0, q0
;    adr r1, .LCPI1_1
;    vldrw.u32 q1, [r1]
;    vadd.i32 q0, q0, q1
;    vrev32.16 q0, q0
;    vstrh.16 q0, [r0]
;    bx lr
;  .LCPI1_1:
;    .long 1
;    .long 256
;    .long 3
;    .long 4
;  doubleword:
;    vldrw.u32 q1, [r0]
;    vrev64.32 q2, q1
;    veor q0, q2, q0
;    vrev64.32 q1, q0
;    vstrw.32 q1, [r0]
;    vmov r0, r1, d3
;    bx lr
;  mask_bits:
;    vldrb.u8 q0, [r0]
;    vcmp.i8 eq, q0, zr
;    vmrs r0, p0
;    rbit r0, r0
;    lsrs r0, r0, #16
;    bx lr
