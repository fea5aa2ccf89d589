; Spellings from before LLVM 22. `old-15.bc` and `old-19.bc` are what `llvm-as-15` and `llvm-as-19` make of it.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64-unknown-linux-gnu"

%node = type { i32, %node*, void (%node*)* }

@head = global %node { i32 1, %node* @head, void (%node*)* null }
@bytes = global i8* bitcast (%node* @head to i8*)

declare i32 @reads(i8* nocapture readonly) argmemonly readonly nounwind
declare void @nothing() #0
declare <4 x i16> @llvm.masked.load.v4i16.p0v4i16(<4 x i16>*, i32, <4 x i1>, <4 x i16>)
declare void @llvm.masked.store.v4i16.p0v4i16(<4 x i16>, <4 x i16>*, i32, <4 x i1>)
declare <4 x i16> @llvm.masked.gather.v4i16.v4p0i16(<4 x i16*>, i32, <4 x i1>, <4 x i16>)
declare void @llvm.masked.scatter.v4i16.v4p0i16(<4 x i16>, <4 x i16*>, i32, <4 x i1>)
declare void @llvm.lifetime.start.p0i8(i64, i8*)
declare void @llvm.va_start(i8*)
declare i8* @llvm.stacksave()
declare i32 @llvm.flt.rounds()
declare <vscale x 4 x i32> @llvm.experimental.stepvector.nxv4i32()
declare <vscale x 4 x i32> @llvm.experimental.vector.reverse.nxv4i32(<vscale x 4 x i32>)
declare <vscale x 4 x i32> @llvm.experimental.vector.splice.nxv4i32(<vscale x 4 x i32>, <vscale x 4 x i32>, i32)
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @llvm.dbg.label(metadata)

define <vscale x 4 x i32> @f(<4 x i16>* %p, <4 x i16*> %each, <4 x i1> %m, ...) !dbg !3 {
  %slot = alloca i8
  call void @llvm.lifetime.start.p0i8(i64 1, i8* %slot)
  call void @llvm.va_start(i8* %slot)
  %sp = call i8* @llvm.stacksave()
  %mode = call i32 @llvm.flt.rounds()
  call void @llvm.dbg.value(metadata i32 %mode, metadata !4, metadata !DIExpression()), !dbg !5
  call void @llvm.dbg.label(metadata !6), !dbg !5
  %a = call <4 x i16> @llvm.masked.load.v4i16.p0v4i16(<4 x i16>* %p, i32 2, <4 x i1> %m, <4 x i16> undef)
  call void @llvm.masked.store.v4i16.p0v4i16(<4 x i16> %a, <4 x i16>* %p, i32 8, <4 x i1> %m)
  %b = call <4 x i16> @llvm.masked.gather.v4i16.v4p0i16(<4 x i16*> %each, i32 0, <4 x i1> %m, <4 x i16> %a)
  call void @llvm.masked.scatter.v4i16.v4p0i16(<4 x i16> %b, <4 x i16*> %each, i32 1, <4 x i1> %m)
  call void bitcast (void ()* @nothing to void (i32)*)(i32 %mode)
  %steps = call <vscale x 4 x i32> @llvm.experimental.stepvector.nxv4i32()
  %back = call <vscale x 4 x i32> @llvm.experimental.vector.reverse.nxv4i32(<vscale x 4 x i32> %steps)
  %left = call <vscale x 4 x i32> @llvm.experimental.vector.splice.nxv4i32(<vscale x 4 x i32> %steps, <vscale x 4 x i32> %back, i32 1)
  %right = call <vscale x 4 x i32> @llvm.experimental.vector.splice.nxv4i32(<vscale x 4 x i32> %left, <vscale x 4 x i32> %back, i32 -2)
  %sum = add <vscale x 4 x i32> %right, shufflevector (<vscale x 4 x i32> insertelement (<vscale x 4 x i32> poison, i32 5, i32 0), <vscale x 4 x i32> poison, <vscale x 4 x i32> zeroinitializer)
  ret <vscale x 4 x i32> %sum
}

define void @unprotected() "branch-target-enforcement"="false" {
  ret void
}

attributes #0 = { inaccessiblememonly writeonly uwtable }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !7, !8}

!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "old.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), isLocal: true, isOptimized: true, unit: !0)
!4 = !DILocalVariable(name: "mode", scope: !3, type: !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed))
!5 = !DILocation(line: 1, scope: !3)
!6 = !DILabel(scope: !3, name: "here", file: !1, line: 2)
!7 = !{i32 8, !"branch-target-enforcement", i32 1}
!8 = !{i32 8, !"sign-return-address", i32 1}
