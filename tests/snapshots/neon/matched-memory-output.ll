; An output that may be in memory goes to a register if an input must share it, and to one that holds it whole.
; SNAPSHOT: -mtriple=aarch64-linux-gnu

define void @barrier(ptr %p, <4 x float> %a) {
  call void asm "", "=*imr|w,0"(ptr elementtype(<4 x float>) %p, <4 x float> %a)
  ret void
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  barrier:
;    str q0, [x0]
;    ret
