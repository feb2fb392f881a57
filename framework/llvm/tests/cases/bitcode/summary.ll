source_filename = "summary.ll"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"

@a = global i32 1
@b = global i32 2

define i32 @first() {
  %x = load i32, ptr @a, align 4
  ret i32 %x
}

define i32 @renamed() {
  %x = load i32, ptr @b, align 4
  ret i32 %x
}

define i32 @changed() {
  %x = load volatile i32, ptr @a, align 4
  ret i32 %x
}

^0 = module: (path: "<stdin>", hash: (0, 0, 0, 0, 0))
^1 = gv: (name: "renamed", summaries: (function: (module: ^0, flags: (linkage: external, visibility: default, notEligibleToImport: 0, live: 0, dsoLocal: 0, canAutoHide: 0, importType: definition), insts: 2, refs: (readonly ^5)))) ; guid = 7598231488784943788
^2 = gv: (name: "first", summaries: (function: (module: ^0, flags: (linkage: external, visibility: default, notEligibleToImport: 0, live: 0, dsoLocal: 0, canAutoHide: 0, importType: definition), insts: 2, refs: (readonly ^3)))) ; guid = 10243821596935783563
^3 = gv: (name: "a", summaries: (variable: (module: ^0, flags: (linkage: external, visibility: default, notEligibleToImport: 0, live: 0, dsoLocal: 0, canAutoHide: 0, importType: definition), varFlags: (readonly: 1, writeonly: 1, constant: 0)))) ; guid = 12157170054180749580
^4 = gv: (name: "changed", summaries: (function: (module: ^0, flags: (linkage: external, visibility: default, notEligibleToImport: 0, live: 0, dsoLocal: 0, canAutoHide: 0, importType: definition), insts: 2, refs: (^3)))) ; guid = 14628973825021147017
^5 = gv: (name: "b", summaries: (variable: (module: ^0, flags: (linkage: external, visibility: default, notEligibleToImport: 0, live: 0, dsoLocal: 0, canAutoHide: 0, importType: definition), varFlags: (readonly: 1, writeonly: 1, constant: 0)))) ; guid = 17019013823989803922
^6 = blockcount: 0
