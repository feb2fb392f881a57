; inline: a callee whose attributes the caller would break stays a call. An `alwaysinline` one hands them on.
; shows attributes
; opt: --passes always-inline,inline

define i32 @guarded(i32 %x) sspstrong { ret i32 %x }
define i32 @unguarded(i32 %x) { ret i32 %x }
define i32 @probed(i32 %x) sspstrong "probe-stack"="inline-asm" { ret i32 %x }
define i32 @freestanding(i32 %x) sspstrong "no-builtins" { ret i32 %x }
define i32 @clearing(i32 %x) sspstrong "zero-call-used-regs"="all" { ret i32 %x }
define i32 @insisting(i32 %x) alwaysinline sspreq "no-jump-tables"="true" { ret i32 %x }

define i32 @once(i32 %x) noinline noduplicate { ret i32 %x }
define i32 @unique(i32 %x) sspstrong {
  %r = call i32 @once(i32 %x)
  ret i32 %r
}

; Only @guarded is inlined.
define i32 @strong(i32 %x) noinline sspstrong {
  %a = call i32 @guarded(i32 %x)
  %b = call i32 @unguarded(i32 %a)
  %c = call i32 @probed(i32 %b)
  %d = call i32 @freestanding(i32 %c)
  %e = call i32 @clearing(i32 %d)
  %f = call i32 @unique(i32 %e)
  ret i32 %f
}

; It gains "no-jump-tables", but no protector, and @guarded keeps its own.
define i32 @bare(i32 %x) noinline {
  %a = call i32 @guarded(i32 %x)
  %b = call i32 @insisting(i32 %a)
  ret i32 %b
}

; It becomes `sspreq`, and so is not inlined in turn.
define i32 @weak(i32 %x) ssp {
  %a = call i32 @insisting(i32 %x)
  ret i32 %a
}

define i32 @outer(i32 %x) noinline ssp {
  %a = call i32 @weak(i32 %x)
  ret i32 %a
}

define i32 @first(<8 x i32> %v) noinline {
  %r = extractelement <8 x i32> %v, i32 0
  ret i32 %r
}

define i32 @narrow() {
  %r = call i32 @first(<8 x i32> zeroinitializer)
  ret i32 %r
}

; Here the call of @first would pass its vector in another register, so only @unguarded is inlined.
define i32 @wide() noinline "target-features"="+avx" {
  %a = call i32 @narrow()
  %b = call i32 @unguarded(i32 %a)
  ret i32 %b
}

define i32 @main() {
  %a = call i32 @strong(i32 7)
  %b = call i32 @bare(i32 %a)
  %c = call i32 @outer(i32 %b)
  %status = sub i32 %c, 7
  ret i32 %status
}
