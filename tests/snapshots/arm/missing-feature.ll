; SNAPSHOT-ERROR: -mtriple=thumbv7m-none-eabi
define i32 @saturating(i32 %a, i32 %b) {
  %result = call i32 @llvm.arm.qadd(i32 %a, i32 %b)
  ret i32 %result
}

declare i32 @llvm.arm.qadd(i32, i32)

;;; sieve-llc -mtriple=thumbv7m-none-eabi
;  missing-feature.ll:2:1: error: in function 'saturating': not supported: `llvm.arm.qadd` without the feature `dsp`
;    |
;  2 | define i32 @saturating(i32 %a, i32 %b) {
;    | ^^^^^^
