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
