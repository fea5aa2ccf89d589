; SNAPSHOT-ALL: -mtriple=thumbv7em-none-eabihf -mcpu=cortex-m4 -relocation-model=pic
@outside = external global i32
@own = thread_local(initialexec) global i32 0
declare void @may_throw(ptr, ptr)
declare i32 @__gxx_personality_v0(...)

define void @catches() personality ptr @__gxx_personality_v0 {
  invoke void @may_throw(ptr @outside, ptr @own) to label %done unwind label %caught
caught:
  landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  ret void
}

;;; sieve-llc -mtriple=thumbv7em-none-eabihf -mcpu=cortex-m4 -relocation-model=pic
;    .text
;    .syntax unified
;    .cpu cortex-m7
;    .fpu fpv4-sp-d16
;    .thumb
;    .eabi_attribute 5, "cortex-m4"
;    .eabi_attribute 6, 13
;    .eabi_attribute 7, 77
;    .eabi_attribute 9, 2
;    .eabi_attribute 10, 6
;    .eabi_attribute 14, 0
;    .eabi_attribute 18, 0
;    .eabi_attribute 20, 1
;    .eabi_attribute 23, 3
;    .eabi_attribute 24, 1
;    .eabi_attribute 25, 1
;    .eabi_attribute 26, 0
;    .eabi_attribute 27, 1
;    .eabi_attribute 28, 1
;    .eabi_attribute 34, 1
;    .eabi_attribute 36, 1
;    .eabi_attribute 38, 1
;    .eabi_attribute 46, 0
;    .eabi_attribute 48, 0
;    .eabi_attribute 50, 0
;    .eabi_attribute 52, 0
;    .text
;    .globl catches
;    .p2align 2
;    .type catches,%function
;    .thumb_func
;    .fnstart
;  catches:
;  .Lfunc_begin0:
;    push {r4, lr}
;    adr r1, .LCPI0_2
;    ldr r0, [r1]
;    add r0, r1
;    ldr r4, [r0]
;    bl __aeabi_read_tp
;    adds r1, r0, r4
;    adr r2, .LCPI0_3
;    ldr r0, [r2]
;    add r0, r2
;    ldr r0, [r0]
;  .Ltmp0_0:
;    bl may_throw
;    pop {r4, pc}
;  .LBB0_2:
;    pop {r4, pc}
;    .p2align 2
;  .LCPI0_2:
;    .long own(GOTTPOFF)
;    .p2align 2
;  .LCPI0_3:
;    .long outside(GOT_PREL)
;    .p2align 1
;  .Lfunc_end0:
;    .size catches, .Lfunc_end0-catches
;    .save {r4, lr}
;    .personality __gxx_personality_v0
;    .handlerdata
;    .p2align 2
;  .Lexception0:
;    .byte 255
;    .byte 0
;    .uleb128 .Ltmp0_2-.Ltmp0_1
;  .Ltmp0_1:
;    .byte 1
;    .uleb128 .Ltmp0_4-.Ltmp0_3
;  .Ltmp0_3:
;    .uleb128 .Lfunc_begin0-.Lfunc_begin0
;    .uleb128 .Ltmp0_0-.Lfunc_begin0
;    .uleb128 0
;    .uleb128 0
;    .uleb128 .Ltmp0_0-.Lfunc_begin0
;    .uleb128 .Lfunc_end0-.Ltmp0_0
;    .uleb128 .LBB0_2-.Lfunc_begin0
;    .uleb128 1
;  .Ltmp0_4:
;    .byte 1
;    .byte 0
;    .p2align 2
;    .long 0
;  .Ltmp0_2:
;    .fnend
;
;    .section .tbss,"awT",%nobits
;    .globl own
;    .type own,%object
;    .p2align 2
;  own:
;    .long 0
;    .size own, 4
;    .section ".note.GNU-stack","",%progbits
