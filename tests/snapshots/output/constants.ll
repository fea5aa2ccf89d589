; Every form of constant, with its padding.
; SNAPSHOT: -mtriple=aarch64-linux-gnu
; SNAPSHOT: -mtriple=thumbebv8.1m.main-none-eabi
@bit = global i1 true
@odd = global i24 1193046
@wide = global i128 -85070591730234615865843651857942052863
@wider = global i72 1234567890123456789012
@floats = global { half, bfloat, float, double, fp128 } { half 1.5, bfloat 1.5, float 1.5, double -2.25, fp128 0xL00000000000000013FFF800000000000 }
@padded = global { i8, i32, i8, [2 x i16] } { i8 1, i32 2, i8 undef, [2 x i16] [i16 3, i16 -4] }
@packed = global <{ i8, i32 }> <{ i8 1, i32 2 }>
@tail = global [12 x i32] [i32 1, i32 2, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0]
@text = global [6 x i8] c"a\22\\\0A\FF\00"
@three = global <3 x i16> <i16 1, i16 2, i16 3>
@splat = global <2 x float> splat (float 1.0)
@mask = global <8 x i1> <i1 1, i1 1, i1 0, i1 1, i1 0, i1 0, i1 0, i1 0>
@nibbles = global <4 x i4> <i4 1, i4 2, i4 3, i4 -1>
@offset = global i32 ptrtoint (ptr getelementptr ({ i8, [4 x i32] }, ptr null, i32 1, i32 1, i32 -1) to i32)
@fixed = global ptr inttoptr (i32 -16 to ptr)

;;; sieve-llc -mtriple=aarch64-linux-gnu
;    .data
;  bit:
;    .byte 1
;  odd:
;    .hword 13398
;    .byte 18
;    .zero 1
;  wide:
;    .xword 1
;    .xword -4611686018427387904
;  wider:
;    .xword -1363962815083169260
;    .byte 66
;    .zero 7
;  floats:
;    .hword 15872
;    .hword 16320
;    .word 1069547520
;    .xword -4611123068473966592
;    .xword 1
;    .xword 4611545280939032576
;  padded:
;    .byte 1
;    .zero 3
;    .word 2
;    .zero 1
;    .zero 1
;    .hword 3
;    .hword 65532
;    .zero 2
;  packed:
;    .byte 1
;    .word 2
;  tail:
;    .word 1
;    .word 2
;    .zero 40
;  text:
;    .asciz "a\"\\\n\377"
;  three:
;    .hword 1
;    .hword 2
;    .hword 3
;    .zero 2
;  splat:
;    .word 1065353216
;    .word 1065353216
;  mask:
;    .byte 11
;  nibbles:
;    .hword 62241
;  offset:
;    .word 20
;  fixed:
;    .xword 4294967280

;;; sieve-llc -mtriple=thumbebv8.1m.main-none-eabi
;    .data
;  bit:
;    .byte 1
;  odd:
;    .short 4660
;    .byte 86
;    .zero 1
;  wide:
;    .quad -4611686018427387904
;    .quad 1
;  wider:
;    .quad 4822530820794753082
;    .byte 20
;    .zero 7
;  floats:
;    .short 15872
;    .short 16320
;    .long 1069547520
;    .quad -4611123068473966592
;    .quad 4611545280939032576
;    .quad 1
;  padded:
;    .byte 1
;    .zero 3
;    .long 2
;    .zero 1
;    .zero 1
;    .short 3
;    .short 65532
;    .zero 2
;  packed:
;    .byte 1
;    .long 2
;  tail:
;    .long 1
;    .long 2
;    .zero 40
;  text:
;    .asciz "a\"\\\n\377"
;  three:
;    .short 1
;    .short 2
;    .short 3
;    .zero 2
;  splat:
;    .long 1065353216
;    .long 1065353216
;  mask:
;    .byte 208
;  nibbles:
;    .short 4671
;  offset:
;    .long 20
;  fixed:
;    .long 4294967280
