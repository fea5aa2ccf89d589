; Predicate logic has a governing operand, which gives an `and` for nothing. The best code has 2 instructions:
;   orn p0.b, p0/z, p1.b, p2.b
;   ret
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64-unknown-linux-gnu"

define <vscale x 16 x i1> @implies(<vscale x 16 x i1> %within, <vscale x 16 x i1> %then, <vscale x 16 x i1> %if) #0 {
  %unless = xor <vscale x 16 x i1> %if, splat (i1 true)
  %holds = or <vscale x 16 x i1> %then, %unless
  %result = and <vscale x 16 x i1> %within, %holds
  ret <vscale x 16 x i1> %result
}

attributes #0 = { nounwind vscale_range(1,16) "target-features"="+neon,+sve,+sve2,+v9a" }
