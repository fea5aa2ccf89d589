; Finding the first true lane needs no mask of one bit a lane. The best code has 7 instructions:
;   cmhi v0.8h, v0.8h, v1.8h
;   xtn v0.8b, v0.8h
;   fmov x0, d0
;   rbit x0, x0
;   clz x0, x0
;   lsr w0, w0, #3
;   ret
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64-unknown-linux-gnu"

define i32 @first_above(<8 x i16> %values, <8 x i16> %limits) #0 {
  %above = icmp ugt <8 x i16> %values, %limits
  %bits = bitcast <8 x i1> %above to i8
  %lane = call i8 @llvm.cttz.i8(i8 %bits, i1 false)
  %result = zext i8 %lane to i32
  ret i32 %result
}

declare i8 @llvm.cttz.i8(i8, i1 immarg)

attributes #0 = { nounwind "target-features"="+neon,+v8a" }
