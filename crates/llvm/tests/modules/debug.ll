; Debug records and the kinds of debug-information node that C, C++ and Rust use.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64-unknown-linux-gnu"

@counter = global i32 0, !dbg !10

define i32 @f(i32 %x) !dbg !20 {
  %slot = alloca i32, !DIAssignID !40
    #dbg_assign(i1 poison, !24, !DIExpression(), !40, ptr %slot, !DIExpression(DW_OP_plus_uconst, 4), !30)
    #dbg_declare(ptr %slot, !25, !DIExpression(), !30)
    #dbg_value(i32 %y, !23, !DIExpression(DW_OP_LLVM_fragment, 0, 16), !30)
  %y = add i32 %x, 1, !dbg !31
    #dbg_value(!DIArgList(i32 %x, i32 7), !23, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_minus, DW_OP_LLVM_convert, 32, DW_ATE_signed, DW_OP_stack_value), !30)
    #dbg_value(i32 %y, !23, !DIExpression(), !30)
    #dbg_value(!{}, !23, !DIExpression(), !30)
    #dbg_label(!26, !30)
  %z = mul i32 %y, %y, !dbg !32
  ret i32 %z, !dbg !32
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, producer: "test", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, enums: !{!6}, retainedTypes: !{!7, !12}, globals: !{!10}, imports: !{!14}, macros: !{!16}, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "a \22b\22.cpp", directory: "", checksumkind: CSK_MD5, checksum: "0123456789abcdef0123456789abcdef")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !{i32 7, !"Dwarf Version", i32 5}
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !DINamespace(name: "space", scope: null, exportSymbols: true)
!6 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "e", file: !1, baseType: !4, size: 32, flags: DIFlagEnumClass, elements: !{!DIEnumerator(name: "minus", value: -1), !DIEnumerator(name: "most", value: 18446744073709551615, isUnsigned: true), !DIEnumerator(name: "wide", value: 170141183460469231731687303715884105727)})
!7 = distinct !DICompositeType(tag: DW_TAG_class_type, name: "c", scope: !5, file: !1, line: 2, size: 64, flags: DIFlagTypePassByValue | DIFlagNonTrivial, elements: !{!8, !9}, vtableHolder: !7, templateParams: !{!DITemplateTypeParameter(name: "T", type: !4, defaulted: true), !DITemplateValueParameter(name: "N", type: !4, value: i32 -3), !DITemplateValueParameter(tag: DW_TAG_GNU_template_template_param, name: "U", value: !"vector")}, identifier: "_ZTS1c")
!8 = !DIDerivedType(tag: DW_TAG_member, name: "bits", scope: !7, baseType: !4, size: 3, offset: 5, flags: DIFlagPublic | DIFlagBitField, extraData: i64 0)
!9 = !DISubprogram(name: "method", scope: !7, type: !21, containingType: !7, virtualIndex: 2, thisAdjustment: -8, flags: DIFlagPrototyped, spFlags: DISPFlagVirtual | DISPFlagOptimized)
!10 = !DIGlobalVariableExpression(var: !11, expr: !DIExpression())
!11 = distinct !DIGlobalVariable(name: "counter", scope: !0, file: !1, line: 1, type: !4, isLocal: false, isDefinition: true, align: 32)
!12 = !DICompositeType(tag: DW_TAG_array_type, baseType: !13, size: 192, elements: !{!DISubrange(count: 3, lowerBound: 0), !DISubrange(count: -1), !DISubrange(upperBound: !DIExpression(DW_OP_constu, 2, DW_OP_bregx, 46, 0, DW_OP_mul))})
!13 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64, dwarfAddressSpace: 0)
!14 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !0, entity: !5, file: !1, line: 3)
!16 = !DIMacroFile(file: !1, nodes: !{!DIMacro(type: DW_MACINFO_define, line: 1, name: "M", value: "1")})
!20 = distinct !DISubprogram(name: "f", linkageName: "_Z1fi", scope: !1, file: !1, line: 4, type: !21, scopeLine: 4, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!23}, keyInstructions: true)
!21 = !DISubroutineType(cc: DW_CC_LLVM_PreserveMost, types: !{!4, null})
!22 = distinct !DILexicalBlock(scope: !20, file: !1, line: 5, column: 3)
!23 = !DILocalVariable(name: "x", arg: 1, scope: !20, file: !1, line: 4, type: !4)
!24 = !DILocalVariable(name: "assigned", scope: !22, type: !4)
!25 = !DILocalVariable(name: "declared", scope: !22, type: !4, flags: DIFlagArtificial)
!26 = !DILabel(scope: !22, name: "again", file: !1, line: 6, column: 1)
!27 = distinct !DISubprogram(name: "inlined", scope: null, file: !1, type: !21, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition, unit: !0)
!30 = !DILocation(line: 0, scope: !22)
!31 = !DILocation(line: 5, column: 9, scope: !DILexicalBlockFile(scope: !22, file: !1, discriminator: 2), atomGroup: 3, atomRank: 1)
!32 = !DILocation(line: 9, column: 1, scope: !27, inlinedAt: !33, isImplicitCode: true)
!33 = distinct !DILocation(line: 7, column: 2, scope: !20)
!40 = distinct !DIAssignID()
