; Fixed vectors use SVE for what NEON lacks, and stay in NEON registers across calls.
; SNAPSHOT: -mtriple=aarch64-linux-gnu -mattr=+sve2

define <2 x i64> @multiply(<2 x i64> %a, <2 x i64> %b) nounwind {
  %r = mul <2 x i64> %a, %b
  ret <2 x i64> %r
}

define void @masked_store(<4 x float> %v, ptr %p) nounwind {
  %m = fcmp ogt <4 x float> %v, zeroinitializer
  call void @llvm.masked.store(<4 x float> %v, ptr %p, <4 x i1> %m)
  ret void
}

define void @exactly_one_register(ptr %p) vscale_range(2,2) nounwind {
  %v = load <8 x float>, ptr %p
  %r = fmul <8 x float> %v, %v
  store <8 x float> %r, ptr %p
  ret void
}

define <8 x i32> @passed_in_halves(<8 x i32> %a) vscale_range(2,16) nounwind {
  ret <8 x i32> %a
}

;;; sieve-llc -mtriple=aarch64-linux-gnu -mattr=+sve2
;  multiply:
;    mul z0.d, z0.d, z1.d
;    ret
;  masked_store:
;    ptrue p0.s, vl4
;    fcmgt p0.s, p0/z, z0.s, #0.0
;    st1w { z0.s }, p0, [x0]
;    ret
;  exactly_one_register:
;    ldr z0, [x0]
;    fmul z0.s, z0.s, z0.s
;    str z0, [x0]
;    ret
;  passed_in_halves:
;    ret
