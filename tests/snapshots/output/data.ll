; The section, binding and alignment of each kind of global.
; SNAPSHOT-ALL: -mtriple=aarch64-linux-gnu
; SNAPSHOT-ALL: -mtriple=aarch64-linux-gnu -relocation-model=pic -data-sections -function-sections
$shared = comdat any

@zero = internal global [8 x i32] zeroinitializer
@tentative = common global i64 0, align 8
@counter = thread_local global i32 7
@scratch = hidden thread_local global i32 0
@string = private unnamed_addr constant [3 x i8] c"hi\00"
@hole = private unnamed_addr constant [4 x i8] c"h\00i\00"
@addressed = dso_local constant [3 x i8] c"hi\00"
@pointers = constant [3 x ptr] [ptr getelementptr (i8, ptr @string, i32 1), ptr @maybe, ptr @start]
@relative = dso_local constant i32 trunc (i64 sub (i64 ptrtoint (ptr @zero to i64), i64 ptrtoint (ptr @relative to i64)) to i32)
@shared = linkonce_odr protected global i16 1, comdat
@first = global i8 1, section "mine"
@second = constant i8 2, section "mine"
@kept = internal global i8 3, section "mine"
@0 = global i8 4
@maybe = extern_weak hidden global i8
@unused = extern_weak global i8
@middle = weak alias i32, getelementptr (i32, ptr @zero, i32 4)
@begin = alias void (), ptr @start
@llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @start, ptr @shared }, { i32, ptr, ptr } { i32 101, ptr @start, ptr null }]

define void @start() cold nounwind {
  ret void
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;    .text
;    .arch armv8-a+fp+simd
;    .section .text.unlikely.,"ax",@progbits
;    .globl start
;    .p2align 2
;    .type start,@function
;  start:
;  .Lfunc_begin0:
;    ret
;  .Lfunc_end0:
;    .size start, .Lfunc_end0-start
;
;    .bss
;    .type zero,@object
;    .p2align 4
;  zero:
;    .zero 32
;    .size zero, 32
;    .comm tentative,8,8
;    .section .tdata,"awT",@progbits
;    .globl counter
;    .type counter,@object
;    .p2align 2
;  counter:
;    .word 7
;    .size counter, 4
;    .section .tbss,"awT",@nobits
;    .hidden scratch
;    .globl scratch
;    .type scratch,@object
;    .p2align 2
;  scratch:
;    .word 0
;    .size scratch, 4
;    .section .rodata.str1.4,"aMS",@progbits,1
;    .type .Lstring,@object
;    .p2align 2
;  .Lstring:
;    .asciz "hi"
;    .size .Lstring, 3
;    .section .rodata.cst4,"aM",@progbits,4
;    .type .Lhole,@object
;    .p2align 2
;  .Lhole:
;    .asciz "h\000i"
;    .size .Lhole, 4
;    .section .rodata,"a",@progbits
;    .globl addressed
;    .type addressed,@object
;    .p2align 2
;  addressed:
;    .asciz "hi"
;    .size addressed, 3
;    .globl pointers
;    .type pointers,@object
;    .p2align 4
;  pointers:
;    .xword .Lstring+1
;    .xword maybe
;    .xword start
;    .size pointers, 24
;    .globl relative
;    .type relative,@object
;    .p2align 2
;  relative:
;    .word zero-relative
;    .size relative, 4
;    .section .data.shared,"awG",@progbits,shared,comdat
;    .protected shared
;    .weak shared
;    .type shared,@object
;    .p2align 2
;  shared:
;    .hword 1
;    .size shared, 2
;    .section mine,"aw",@progbits
;    .globl first
;    .type first,@object
;    .p2align 2
;  first:
;    .byte 1
;    .size first, 1
;    .globl second
;    .type second,@object
;    .p2align 2
;  second:
;    .byte 2
;    .size second, 1
;    .section mine,"awR",@progbits,unique,13
;    .type kept,@object
;    .p2align 2
;  kept:
;    .byte 3
;    .size kept, 1
;    .data
;    .globl __unnamed_1
;    .type __unnamed_1,@object
;    .p2align 2
;  __unnamed_1:
;    .byte 4
;    .size __unnamed_1, 1
;    .weak middle
;    .type middle,@object
;    .set middle, zero+16
;    .size middle, 4
;    .globl begin
;    .type begin,@function
;    .set begin, start
;    .section .init_array.101,"aw",@init_array
;    .p2align 3
;    .xword start
;    .section .init_array,"awG",@init_array,shared,comdat
;    .p2align 3
;    .xword start
;    .hidden maybe
;    .weak maybe
;    .section ".note.GNU-stack","",@progbits

;;; sieve-llc -mtriple=aarch64-linux-gnu -relocation-model=pic -data-sections -function-sections
;    .text
;    .arch armv8-a+fp+simd
;    .section .text.unlikely.start,"ax",@progbits
;    .globl start
;    .p2align 2
;    .type start,@function
;  start:
;  .Lfunc_begin0:
;    ret
;  .Lfunc_end0:
;    .size start, .Lfunc_end0-start
;
;    .section .bss.zero,"aw",@nobits
;    .type zero,@object
;    .p2align 4
;  zero:
;    .zero 32
;    .size zero, 32
;    .comm tentative,8,8
;    .section .tdata.counter,"awT",@progbits
;    .globl counter
;    .type counter,@object
;    .p2align 2
;  counter:
;    .word 7
;    .size counter, 4
;    .section .tbss.scratch,"awT",@nobits
;    .hidden scratch
;    .globl scratch
;    .type scratch,@object
;    .p2align 2
;  scratch:
;    .word 0
;    .size scratch, 4
;    .section .rodata.str1.4,"aMS",@progbits,1
;    .type .Lstring,@object
;    .p2align 2
;  .Lstring:
;    .asciz "hi"
;    .size .Lstring, 3
;    .section .rodata.cst4,"aM",@progbits,4
;    .type .Lhole,@object
;    .p2align 2
;  .Lhole:
;    .asciz "h\000i"
;    .size .Lhole, 4
;    .section .rodata.addressed,"a",@progbits
;    .globl addressed
;    .type addressed,@object
;    .p2align 2
;  addressed:
;    .asciz "hi"
;    .size addressed, 3
;    .section .data.rel.ro.pointers,"aw",@progbits
;    .globl pointers
;    .type pointers,@object
;    .p2align 4
;  pointers:
;    .xword .Lstring+1
;    .xword maybe
;    .xword start
;    .size pointers, 24
;    .section .rodata.relative,"a",@progbits
;    .globl relative
;    .type relative,@object
;    .p2align 2
;  relative:
;    .word zero-relative
;    .size relative, 4
;    .section .data.shared,"awG",@progbits,shared,comdat
;    .protected shared
;    .weak shared
;    .type shared,@object
;    .p2align 2
;  shared:
;    .hword 1
;    .size shared, 2
;    .section mine,"aw",@progbits
;    .globl first
;    .type first,@object
;    .p2align 2
;  first:
;    .byte 1
;    .size first, 1
;    .globl second
;    .type second,@object
;    .p2align 2
;  second:
;    .byte 2
;    .size second, 1
;    .section mine,"awR",@progbits,unique,13
;    .type kept,@object
;    .p2align 2
;  kept:
;    .byte 3
;    .size kept, 1
;    .section .data.__unnamed_1,"aw",@progbits
;    .globl __unnamed_1
;    .type __unnamed_1,@object
;    .p2align 2
;  __unnamed_1:
;    .byte 4
;    .size __unnamed_1, 1
;    .weak middle
;    .type middle,@object
;    .set middle, zero+16
;    .size middle, 4
;    .globl begin
;    .type begin,@function
;    .set begin, start
;    .section .init_array.101,"aw",@init_array
;    .p2align 3
;    .xword start
;    .section .init_array,"awG",@init_array,shared,comdat
;    .p2align 3
;    .xword start
;    .hidden maybe
;    .weak maybe
;    .section ".note.GNU-stack","",@progbits
