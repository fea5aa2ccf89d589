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
