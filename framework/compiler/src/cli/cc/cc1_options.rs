//! The closed list of the options of `clang -cc1`. One that is not here makes its file fall back, by name.
//!
//! `bench options` checks the list against what each option does to clang's own output.

use super::list::List;

/// These take the next word as their value. Some did so only in older releases.
pub static WITH_VALUE: List = List::new(
    "-D -F -I -MQ -MT -U -c-isystem -cxx-isystem -dependency-dot -dependency-file -diagnostic-log-file -dumpdir
    -dwarf-debug-flags -dwarf-debug-producer -fbracket-depth -fconstexpr-backtrace-limit -fconstexpr-depth
    -fconstexpr-steps -fdiagnostics-format -fdiagnostics-show-category -ferror-limit -filetype
    -fmacro-backtrace-limit -fmodules-user-build-path -foperator-arrow-depth -ftabstop -ftemplate-backtrace-limit
    -ftemplate-depth -ftrapv-handler -ftype-visibility -function-alignment -fvisibility -header-include-file -idirafter
    -iframework -imacros -include -include-pch -internal-externc-isystem -internal-isystem -iprefix -iquote -isysroot
    -isystem -ivfsoverlay -iwithprefix -iwithprefixbefore -iwithsysroot -main-file-name -mfpmath -mregparm
    -mrelocation-model -mthread-model -o -pic-level -resource-dir -serialize-diagnostic-file -source-date-epoch
    -stack-protector -stack-protector-buffer-size -stack-usage-file -target-cpu -target-feature -target-linker-version
    -triple -tune-cpu -vfsoverlay -x",
);

/// These take a value too, but are not accepted, or only with certain values.
pub static UNKNOWN_WITH_VALUE: List = List::new(
    "-add-plugin -load -mllvm -opt-record-file -opt-record-format -plugin-arg-* -record-command-line -split-dwarf-file
    -split-dwarf-output -target-abi",
);

/// These act in the front end, or reach the IR, where Heddle honours or refuses what they leave.
static FRONT_END: List = List::new(
    "-C -CC -D* -H -I* -MG -MP -MV -P -U* -W* -Qy -v -w --embed-dir=* --no-system-header-prefix=*
    --system-header-prefix=* --warning-suppression-mappings=* -cl-* -module-file-deps -nobuiltininc -nostdinc++
    -nostdsysteminc -pedantic -pedantic-errors -pthread -save-temps=* -static-define -std=* -stdlib=* -sys-header-deps
    -undef -fdepfile-entry=* -fdefine-target-os-macros -fdeprecated-macro -fexec-charset=* -ffile-reproducible
    -finput-charset=* -fmacro-prefix-map=* -fmax-tokens=* -fuse-line-directives

    -clear-ast-before-backend -disable-free -disable-llvm-verifier -disable-pragma-debug-crash -discard-value-names
    -emit-llvm-uselists -ftemp-file -ftime-report -ftime-report=* -ftime-trace=* -ftime-trace-*

    -fansi-escape-codes -fcaret-diagnostics -fcaret-diagnostics-max-lines=* -fcolor-diagnostics
    -fcomment-block-commands=* -fconstexpr-backtrace-limit=* -fdiagnostics-* -felide-type -fmacro-backtrace-limit=*
    -fmessage-length=* -fparse-all-comments -fretain-comments-from-system-headers -fsafe-buffer-usage-suggestions
    -fshow-column -fshow-overloads=* -fshow-skipped-includes -fshow-source-location -fspell-checking
    -fspell-checking-limit=* -ftemplate-backtrace-limit=*

    -fallow-pch-with-compiler-errors -fcxx-modules -fimplicit-module-maps -fimplicit-modules -fmodule-* -fmodules
    -fmodules-* -fpch-instantiate-templates -fpch-timestamp -fprebuilt-implicit-modules -fprebuilt-module-path=*
    -fskip-odr-check-in-gmf -fvalidate-ast-input-files-content -fvalidate-pch

    -faccess-control -faligned-allocation -fallow-editor-placeholders -fassumptions -fblocks -fborland-extensions
    -fbracket-depth=* -fchar8_t -fcomplete-member-pointers -fconst-strings -fconstexpr-depth=* -fconstexpr-steps=*
    -fcoroutines -fcoroutines-ts -fdeclare-opencl-builtins -fdeclspec -fdefer-ts -fdelayed-template-parsing -fdigraphs
    -fdollars-in-identifiers -fdouble-square-bracket-attributes -fexperimental-late-parse-attributes
    -fexperimental-library -fexperimental-new-constant-interpreter -ffixed-point -fforce-enable-int128 -fgnu-inline-asm
    -fgnu-keywords -fgnu89-inline -fgnuc-version=* -finclude-default-header -fknr-functions -flax-vector-conversions=*
    -fms-compatibility -fms-compatibility-version=* -fms-define-stdc -fms-extensions -fnamed-loops
    -foperator-arrow-depth=* -foperator-names -fpascal-strings -fraw-string-literals -fsized-deallocation
    -ftemplate-depth=* -ftrigraphs -fwritable-strings

    -fc++-abi=* -fclang-abi-compat=* -fmax-type-align=* -fnew-alignment=* -fpack-struct=* -fpcc-struct-return
    -frandomize-layout-seed=* -frandomize-layout-seed-file=* -freg-struct-return -fshort-enums -fsigned-char
    -fsigned-wchar -fwchar-type=* -malign-double -mlong-double-64 -mlong-double-80 -mlong-double-128 -mms-bitfields
    -fms-layout-compatibility=*

    -fassume-nothrow-exception-dtor -fassume-sane-operator-new -fassume-unique-vtables -fc++-static-destructors
    -fc++-static-destructors=* -fcheck-new -fcxx-exceptions -felide-constructors -fexceptions -fforce-emit-vtables
    -fignore-exceptions -fnew-infallible -fregister-global-dtors-with-atexit -frtti -frtti-data -fthreadsafe-statics
    -fuse-cxa-atexit -mconstructor-aliases

    -fapply-global-visibility-to-externs -fautolink -fcommon -fdirect-access-external-data
    -fhalf-no-semantic-interposition -fkeep-persistent-storage-variables -fkeep-static-consts -fmerge-all-constants
    -fplt -fsemantic-interposition -ftls-model=* -ftype-visibility=* -funique-internal-linkage-names
    -fvisibility-global-new-delete-hidden -fvisibility-global-new-delete=* -fvisibility-inlines-hidden
    -fvisibility-inlines-hidden-static-local-var -fvisibility=* -pic-is-pie

    -disable-O0-optnone -disable-lifetime-markers -enable-noundef-analysis -fbuiltin -fbuiltin-*
    -fdelete-null-pointer-checks -ffine-grained-bitfield-accesses -ffinite-loops -ffreestanding -finline
    -finline-functions -finline-hint-functions -fjump-tables -fmath-builtin -foptimize-sibling-calls -fstrict-enums
    -fstrict-flex-arrays=* -fstrict-return -fstrict-vtable-pointers -ftrapv -fwrapv -fwrapv-pointer
    -no-enable-noundef-analysis -no-pointer-tbaa -no-struct-path-tbaa -pointer-tbaa -relaxed-aliasing

    -complex-range=* -fapprox-func -fbfloat16-excess-precision=* -fcomplex-arithmetic=* -fcx-fortran-rules
    -fcx-limited-range -fdenormal-fp-math=* -fdenormal-fp-math-f32=* -ffast-math -ffinite-math-only
    -ffloat16-excess-precision=* -ffp-contract=* -ffp-eval-method=* -ffp-exception-behavior=* -fmath-errno
    -fprotect-parens -freciprocal-math -frounding-math -fsigned-zeros -fstrict-float-cast-overflow
    -funsafe-math-optimizations -menable-no-infs -menable-no-nans -menable-unsafe-fp-math -mreassociate

    -disable-red-zone -fcf-protection -fcf-protection=* -fstack-clash-protection -ftrap-function=*
    -ftrivial-auto-var-init=* -ftrivial-auto-var-init-* -funwind-tables=* -fwarn-stack-size=* -fzero-call-used-regs=*
    -mcmodel=default -mcmodel=small -mframe-pointer=* -mstack-alignment=* -mstack-probe-size=*
    -mstack-protector-guard=* -mstack-protector-guard-* -mstackrealign -no-implicit-float
    -mbranch-target-enforce -mguarded-control-stack -msign-return-address=* -msign-return-address-key=*

    -fprofile-instrument-use=clang -fprofile-instrument-use-path=*

    -finstrument-function-entry-bare -finstrument-functions -finstrument-functions-after-inlining -mfentry -pg
    -fpatchable-function-entry=* -fpatchable-function-entry-offset=* -fpatchable-function-entry-section=*

    -fsanitize-address-use-odr-indicator -fsanitize-ignorelist=* -fsanitize-memory-param-retval -fsanitize-merge=*
    -fsanitize-minimal-runtime -fsanitize-recover=* -fsanitize-system-ignorelist=* -fsanitize-trap=*
    -fsanitize-undefined-ignore-overflow-pattern=* -fsanitize-undefined-strip-path-components=*

    -fopenmp -fopenmp-extensions -fopenmp-simd -fopenmp-version=* -fnoopenmp-use-tls

    -debug-forward-template-params -debug-info-kind=constructor -debug-info-kind=limited -debug-info-kind=line-tables-only
    -debug-info-kind=standalone -dwarf-version=* -gdwarf32 -gdwarf64 -fcoverage-compilation-dir=* -fcoverage-prefix-map=*
    -fdebug-compilation-dir=* -fdebug-prefix-map=* -gcolumn-info -ginline-line-tables
    -fextend-variable-liveness=* -gsimple-template-names=* -gstructor-decl-linkage-names -gtemplate-alias",
);

/// The driver turns these into Heddle's own options, or Heddle always does as they say.
static HONOURED: List = List::new(
    "-O* -Qn -Rpass* -Rno-pass* -disable-llvm-passes -enable-tlsdesc -fdata-sections -ffunction-sections
    -funique-section-names -funroll-loops -fuse-init-array -fzero-initialized-in-bss -gstrict-dwarf
    -massembler-fatal-warnings -massembler-no-warn -mnoexecstack -mrelax-relocations=no -vectorize-loops --mrelax-relocations --compress-debug-sections=none
    --compress-debug-sections=zlib",
);

/// These change only how fast or how large LLVM's output is, or the form of its assembly text.
static HINTS: List = List::new(
    "-debugger-tuning=* -faddrsig -falign-loops=* -fbinutils-version=* -fdwarf-directory-asm -fdwarf2-cfi-asm
    -fexperimental-loop-fusion -floop-interchange -fpreserve-as-comments -fsplit-dwarf-inlining -fveclib=* -fverbose-asm
    -fno-verbose-asm -fno-dwarf-directory-asm -fno-preserve-as-comments -no-integrated-as
    -gcall-site-info -gkey-instructions -mprefer-vector-width=* -mrecip=* -mrelax-all -vectorize-slp",
);

/// Releases 15 and 16 pass this to LLVM for every file.
pub const HARMLESS_FOR_LLVM: &str = "-treat-scalable-fixed-error-as-warning";

/// These prepare for LLVM's link-time optimisation. Heddle's needs nothing of the front end.
pub static LINK_TIME: List = List::new(
    "-flto -flto=* -flto-jobs=* -flto-unit -ffat-lto-objects -fsplit-lto-unit -funified-lto
    -fvirtual-function-elimination -fwhole-program-vtables",
);

pub fn is_accepted(option: &str) -> bool {
    [&WITH_VALUE, &FRONT_END, &HONOURED, &HINTS].iter().any(|list| list.has(option))
}
