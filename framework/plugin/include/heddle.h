// Heddle's plugin interface, for C and C++. Generated from the layouts in heddle-plugin's src/abi.rs, which documents
// each field; src/opcode.rs gives each opcode's operands and immediate.
//
// A plugin defines `heddle_plugin_revision` and `heddle_plugin_register`. Its passes are called on many threads at once,
// each with a view of one function. A pass reads the view's columns, which ids index, and edits through the host's
// table. Any edit may move the columns. Once `view->fault` is set, the host has refused a request: return.

#ifndef HEDDLE_H
#define HEDDLE_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HEDDLE_REVISION 2

typedef uint16_t HeddleOpcode;
enum {
    HEDDLE_OPCODE_REMOVED = 0,
    HEDDLE_OPCODE_ARGUMENT = 1,
    HEDDLE_OPCODE_CONST = 2,
    HEDDLE_OPCODE_WIDE_CONST = 3,
    HEDDLE_OPCODE_ZERO = 4,
    HEDDLE_OPCODE_COMPOSITE = 5,
    HEDDLE_OPCODE_UNDEF = 6,
    HEDDLE_OPCODE_POISON = 7,
    HEDDLE_OPCODE_ADDRESS = 8,
    HEDDLE_OPCODE_BLOCK_ADDRESS = 9,
    HEDDLE_OPCODE_INLINE_ASM = 10,
    HEDDLE_OPCODE_RET = 16,
    HEDDLE_OPCODE_JUMP = 17,
    HEDDLE_OPCODE_BRANCH = 18,
    HEDDLE_OPCODE_SWITCH = 19,
    HEDDLE_OPCODE_INDIRECT_JUMP = 20,
    HEDDLE_OPCODE_INVOKE = 21,
    HEDDLE_OPCODE_RESUME = 22,
    HEDDLE_OPCODE_UNREACHABLE = 23,
    HEDDLE_OPCODE_CALL_BRANCH = 24,
    HEDDLE_OPCODE_PHI = 32,
    HEDDLE_OPCODE_SELECT = 33,
    HEDDLE_OPCODE_FREEZE = 34,
    HEDDLE_OPCODE_CALL = 35,
    HEDDLE_OPCODE_LANDING_PAD = 36,
    HEDDLE_OPCODE_ALLOCA = 37,
    HEDDLE_OPCODE_LOAD = 38,
    HEDDLE_OPCODE_STORE = 39,
    HEDDLE_OPCODE_PTR_ADD = 40,
    HEDDLE_OPCODE_ATOMIC_RMW = 41,
    HEDDLE_OPCODE_CMP_XCHG = 42,
    HEDDLE_OPCODE_FENCE = 43,
    HEDDLE_OPCODE_VA_ARG = 44,
    HEDDLE_OPCODE_EXTRACT_VALUE = 45,
    HEDDLE_OPCODE_INSERT_VALUE = 46,
    HEDDLE_OPCODE_EXTRACT_ELEMENT = 47,
    HEDDLE_OPCODE_INSERT_ELEMENT = 48,
    HEDDLE_OPCODE_SHUFFLE = 49,
    HEDDLE_OPCODE_ICMP = 50,
    HEDDLE_OPCODE_FCMP = 51,
    HEDDLE_OPCODE_ADD = 56,
    HEDDLE_OPCODE_SUB = 57,
    HEDDLE_OPCODE_MUL = 58,
    HEDDLE_OPCODE_UDIV = 59,
    HEDDLE_OPCODE_SDIV = 60,
    HEDDLE_OPCODE_UREM = 61,
    HEDDLE_OPCODE_SREM = 62,
    HEDDLE_OPCODE_SHL = 63,
    HEDDLE_OPCODE_LSHR = 64,
    HEDDLE_OPCODE_ASHR = 65,
    HEDDLE_OPCODE_AND = 66,
    HEDDLE_OPCODE_OR = 67,
    HEDDLE_OPCODE_XOR = 68,
    HEDDLE_OPCODE_SMIN = 69,
    HEDDLE_OPCODE_SMAX = 70,
    HEDDLE_OPCODE_UMIN = 71,
    HEDDLE_OPCODE_UMAX = 72,
    HEDDLE_OPCODE_SADD_SAT = 73,
    HEDDLE_OPCODE_UADD_SAT = 74,
    HEDDLE_OPCODE_SSUB_SAT = 75,
    HEDDLE_OPCODE_USUB_SAT = 76,
    HEDDLE_OPCODE_SSHL_SAT = 77,
    HEDDLE_OPCODE_USHL_SAT = 78,
    HEDDLE_OPCODE_MUL_HI_S = 79,
    HEDDLE_OPCODE_MUL_HI_U = 80,
    HEDDLE_OPCODE_SADD_OVERFLOW = 84,
    HEDDLE_OPCODE_UADD_OVERFLOW = 85,
    HEDDLE_OPCODE_SSUB_OVERFLOW = 86,
    HEDDLE_OPCODE_USUB_OVERFLOW = 87,
    HEDDLE_OPCODE_SMUL_OVERFLOW = 88,
    HEDDLE_OPCODE_UMUL_OVERFLOW = 89,
    HEDDLE_OPCODE_FUNNEL_SHL = 90,
    HEDDLE_OPCODE_FUNNEL_SHR = 91,
    HEDDLE_OPCODE_SCMP = 92,
    HEDDLE_OPCODE_UCMP = 93,
    HEDDLE_OPCODE_ABS = 94,
    HEDDLE_OPCODE_CTLZ = 95,
    HEDDLE_OPCODE_CTTZ = 96,
    HEDDLE_OPCODE_CTPOP = 97,
    HEDDLE_OPCODE_BYTE_SWAP = 98,
    HEDDLE_OPCODE_BIT_REVERSE = 99,
    HEDDLE_OPCODE_FADD = 104,
    HEDDLE_OPCODE_FSUB = 105,
    HEDDLE_OPCODE_FMUL = 106,
    HEDDLE_OPCODE_FDIV = 107,
    HEDDLE_OPCODE_FREM = 108,
    HEDDLE_OPCODE_COPY_SIGN = 109,
    HEDDLE_OPCODE_MIN_NUM = 110,
    HEDDLE_OPCODE_MAX_NUM = 111,
    HEDDLE_OPCODE_MINIMUM = 112,
    HEDDLE_OPCODE_MAXIMUM = 113,
    HEDDLE_OPCODE_FNEG = 114,
    HEDDLE_OPCODE_FABS = 115,
    HEDDLE_OPCODE_SQRT = 116,
    HEDDLE_OPCODE_FMA = 117,
    HEDDLE_OPCODE_FMUL_ADD = 118,
    HEDDLE_OPCODE_MATH = 119,
    HEDDLE_OPCODE_IS_FP_CLASS = 120,
    HEDDLE_OPCODE_REDUCE = 121,
    HEDDLE_OPCODE_TRUNC = 128,
    HEDDLE_OPCODE_ZEXT = 129,
    HEDDLE_OPCODE_SEXT = 130,
    HEDDLE_OPCODE_FP_TRUNC = 131,
    HEDDLE_OPCODE_FP_EXT = 132,
    HEDDLE_OPCODE_FP_TO_UI = 133,
    HEDDLE_OPCODE_FP_TO_SI = 134,
    HEDDLE_OPCODE_UI_TO_FP = 135,
    HEDDLE_OPCODE_SI_TO_FP = 136,
    HEDDLE_OPCODE_PTR_TO_INT = 137,
    HEDDLE_OPCODE_INT_TO_PTR = 138,
    HEDDLE_OPCODE_BITCAST = 139,
    HEDDLE_OPCODE_ADDR_SPACE_CAST = 140,
    HEDDLE_OPCODE_FP_TO_UI_SAT = 141,
    HEDDLE_OPCODE_FP_TO_SI_SAT = 142,
    HEDDLE_OPCODE_MEM_CPY = 148,
    HEDDLE_OPCODE_MEM_MOVE = 149,
    HEDDLE_OPCODE_MEM_SET = 150,
    HEDDLE_OPCODE_LIFETIME_START = 151,
    HEDDLE_OPCODE_LIFETIME_END = 152,
    HEDDLE_OPCODE_STACK_SAVE = 153,
    HEDDLE_OPCODE_STACK_RESTORE = 154,
    HEDDLE_OPCODE_VA_START = 155,
    HEDDLE_OPCODE_VA_END = 156,
    HEDDLE_OPCODE_VA_COPY = 157,
    HEDDLE_OPCODE_PREFETCH = 158,
    HEDDLE_OPCODE_TRAP = 159,
    HEDDLE_OPCODE_DEBUG_TRAP = 160,
    HEDDLE_OPCODE_FRAME_ADDRESS = 161,
    HEDDLE_OPCODE_RETURN_ADDRESS = 162,
    HEDDLE_OPCODE_THREAD_LOCAL = 163,
    HEDDLE_OPCODE_EH_TYPE_ID = 164,
    HEDDLE_OPCODE_EXPECT = 165,
    HEDDLE_OPCODE_IS_CONSTANT = 166,
    HEDDLE_OPCODE_OBJECT_SIZE = 167,
    HEDDLE_OPCODE_ASSUME = 168,
    HEDDLE_OPCODE_RESTRICT = 169,
    HEDDLE_OPCODE_MACHINE = 176,
    HEDDLE_OPCODE_MACHINE_ACCESS = 177,
};

typedef uint16_t HeddleEffects;
enum {
    HEDDLE_EFFECTS_READS = 1,
    HEDDLE_EFFECTS_WRITES = 2,
    HEDDLE_EFFECTS_TRAPS = 4,
    HEDDLE_EFFECTS_DIVERGES = 8,
    HEDDLE_EFFECTS_PINNED = 16,
};

typedef uint16_t HeddleFlags;
enum {
    HEDDLE_FLAGS_NSW = 1,
    HEDDLE_FLAGS_NUW = 2,
    HEDDLE_FLAGS_EXACT = 4,
    HEDDLE_FLAGS_DISJOINT = 8,
    HEDDLE_FLAGS_NON_NEGATIVE = 16,
    HEDDLE_FLAGS_IN_BOUNDS = 32,
    HEDDLE_FLAGS_EDGE_POISON = 64,
    HEDDLE_FLAGS_VOLATILE = 128,
    HEDDLE_FLAGS_NO_NANS = 256,
    HEDDLE_FLAGS_NO_INFINITIES = 512,
    HEDDLE_FLAGS_NO_SIGNED_ZEROS = 1024,
    HEDDLE_FLAGS_RECIPROCAL = 2048,
    HEDDLE_FLAGS_CONTRACT = 4096,
    HEDDLE_FLAGS_APPROXIMATE = 8192,
    HEDDLE_FLAGS_REASSOCIATE = 16384,
    HEDDLE_FLAGS_NO_CALL = 32768,
};

typedef uint8_t HeddleIntPredicate;
enum {
    HEDDLE_INT_PREDICATE_EQ = 1,
    HEDDLE_INT_PREDICATE_UGT = 2,
    HEDDLE_INT_PREDICATE_UGE = 3,
    HEDDLE_INT_PREDICATE_ULT = 4,
    HEDDLE_INT_PREDICATE_ULE = 5,
    HEDDLE_INT_PREDICATE_NE = 6,
    HEDDLE_INT_PREDICATE_SGT = 10,
    HEDDLE_INT_PREDICATE_SGE = 11,
    HEDDLE_INT_PREDICATE_SLT = 12,
    HEDDLE_INT_PREDICATE_SLE = 13,
};

typedef uint8_t HeddleFloatPredicate;
enum {
    HEDDLE_FLOAT_PREDICATE_FALSE = 0,
    HEDDLE_FLOAT_PREDICATE_OEQ = 1,
    HEDDLE_FLOAT_PREDICATE_OGT = 2,
    HEDDLE_FLOAT_PREDICATE_OGE = 3,
    HEDDLE_FLOAT_PREDICATE_OLT = 4,
    HEDDLE_FLOAT_PREDICATE_OLE = 5,
    HEDDLE_FLOAT_PREDICATE_ONE = 6,
    HEDDLE_FLOAT_PREDICATE_ORD = 7,
    HEDDLE_FLOAT_PREDICATE_UNO = 8,
    HEDDLE_FLOAT_PREDICATE_UEQ = 9,
    HEDDLE_FLOAT_PREDICATE_UGT = 10,
    HEDDLE_FLOAT_PREDICATE_UGE = 11,
    HEDDLE_FLOAT_PREDICATE_ULT = 12,
    HEDDLE_FLOAT_PREDICATE_ULE = 13,
    HEDDLE_FLOAT_PREDICATE_UNE = 14,
    HEDDLE_FLOAT_PREDICATE_TRUE = 15,
};

typedef uint8_t HeddleMath;
enum {
    HEDDLE_MATH_FLOOR = 0,
    HEDDLE_MATH_CEIL = 1,
    HEDDLE_MATH_TRUNC = 2,
    HEDDLE_MATH_ROUND = 3,
    HEDDLE_MATH_ROUND_EVEN = 4,
    HEDDLE_MATH_RINT = 5,
    HEDDLE_MATH_NEARBY_INT = 6,
    HEDDLE_MATH_LROUND = 7,
    HEDDLE_MATH_LLROUND = 8,
    HEDDLE_MATH_LRINT = 9,
    HEDDLE_MATH_LLRINT = 10,
    HEDDLE_MATH_SIN = 11,
    HEDDLE_MATH_COS = 12,
    HEDDLE_MATH_TAN = 13,
    HEDDLE_MATH_ASIN = 14,
    HEDDLE_MATH_ACOS = 15,
    HEDDLE_MATH_ATAN = 16,
    HEDDLE_MATH_ATAN2 = 17,
    HEDDLE_MATH_SINH = 18,
    HEDDLE_MATH_COSH = 19,
    HEDDLE_MATH_TANH = 20,
    HEDDLE_MATH_EXP = 21,
    HEDDLE_MATH_EXP2 = 22,
    HEDDLE_MATH_EXP10 = 23,
    HEDDLE_MATH_LOG = 24,
    HEDDLE_MATH_LOG2 = 25,
    HEDDLE_MATH_LOG10 = 26,
    HEDDLE_MATH_POW = 27,
    HEDDLE_MATH_POW_I = 28,
    HEDDLE_MATH_LDEXP = 29,
    HEDDLE_MATH_FREXP = 30,
    HEDDLE_MATH_MODF = 31,
    HEDDLE_MATH_SIN_COS = 32,
};

typedef uint8_t HeddleTail;
enum {
    HEDDLE_TAIL_NONE = 0,
    HEDDLE_TAIL_MAY = 1,
    HEDDLE_TAIL_MUST = 2,
    HEDDLE_TAIL_NEVER = 3,
};

typedef uint8_t HeddleAtomicOrdering;
enum {
    HEDDLE_ATOMIC_ORDERING_NOT_ATOMIC = 0,
    HEDDLE_ATOMIC_ORDERING_UNORDERED = 1,
    HEDDLE_ATOMIC_ORDERING_MONOTONIC = 2,
    HEDDLE_ATOMIC_ORDERING_ACQUIRE = 3,
    HEDDLE_ATOMIC_ORDERING_RELEASE = 4,
    HEDDLE_ATOMIC_ORDERING_ACQ_REL = 5,
    HEDDLE_ATOMIC_ORDERING_SEQ_CST = 6,
};

typedef uint8_t HeddleAtomicOp;
enum {
    HEDDLE_ATOMIC_OP_XCHG = 0,
    HEDDLE_ATOMIC_OP_ADD = 1,
    HEDDLE_ATOMIC_OP_SUB = 2,
    HEDDLE_ATOMIC_OP_AND = 3,
    HEDDLE_ATOMIC_OP_NAND = 4,
    HEDDLE_ATOMIC_OP_OR = 5,
    HEDDLE_ATOMIC_OP_XOR = 6,
    HEDDLE_ATOMIC_OP_MAX = 7,
    HEDDLE_ATOMIC_OP_MIN = 8,
    HEDDLE_ATOMIC_OP_UMAX = 9,
    HEDDLE_ATOMIC_OP_UMIN = 10,
    HEDDLE_ATOMIC_OP_FADD = 11,
    HEDDLE_ATOMIC_OP_FSUB = 12,
    HEDDLE_ATOMIC_OP_FMAX = 13,
    HEDDLE_ATOMIC_OP_FMIN = 14,
    HEDDLE_ATOMIC_OP_UINC_WRAP = 15,
    HEDDLE_ATOMIC_OP_UDEC_WRAP = 16,
};

typedef uint8_t HeddleTypeKind;
enum {
    HEDDLE_TYPE_KIND_VOID = 0,
    HEDDLE_TYPE_KIND_INT = 1,
    HEDDLE_TYPE_KIND_PTR = 2,
    HEDDLE_TYPE_KIND_HALF = 3,
    HEDDLE_TYPE_KIND_BFLOAT = 4,
    HEDDLE_TYPE_KIND_FLOAT = 5,
    HEDDLE_TYPE_KIND_DOUBLE = 6,
    HEDDLE_TYPE_KIND_X86FP80 = 7,
    HEDDLE_TYPE_KIND_FP128 = 8,
    HEDDLE_TYPE_KIND_STRUCT = 9,
    HEDDLE_TYPE_KIND_ARRAY = 10,
};

typedef uint32_t HeddleAttributes;
enum {
    HEDDLE_ATTRIBUTES_NO_UNWIND = 1,
    HEDDLE_ATTRIBUTES_NO_RETURN = 2,
    HEDDLE_ATTRIBUTES_WILL_RETURN = 4,
    HEDDLE_ATTRIBUTES_RETURNS_TWICE = 8,
    HEDDLE_ATTRIBUTES_CONVERGENT = 16,
    HEDDLE_ATTRIBUTES_NO_READ = 32,
    HEDDLE_ATTRIBUTES_NO_WRITE = 64,
    HEDDLE_ATTRIBUTES_ARGUMENT_MEMORY_ONLY = 128,
    HEDDLE_ATTRIBUTES_SPECULATABLE = 256,
    HEDDLE_ATTRIBUTES_MUST_PROGRESS = 512,
    HEDDLE_ATTRIBUTES_COLD = 1024,
    HEDDLE_ATTRIBUTES_HOT = 2048,
    HEDDLE_ATTRIBUTES_NO_INLINE = 4096,
    HEDDLE_ATTRIBUTES_ALWAYS_INLINE = 8192,
    HEDDLE_ATTRIBUTES_INLINE_HINT = 16384,
    HEDDLE_ATTRIBUTES_OPT_NONE = 32768,
    HEDDLE_ATTRIBUTES_OPT_SIZE = 65536,
    HEDDLE_ATTRIBUTES_NO_BUILTIN = 131072,
    HEDDLE_ATTRIBUTES_NO_DUPLICATE = 262144,
    HEDDLE_ATTRIBUTES_NAKED = 524288,
    HEDDLE_ATTRIBUTES_STRICT_FP = 1048576,
    HEDDLE_ATTRIBUTES_NO_RED_ZONE = 2097152,
    HEDDLE_ATTRIBUTES_NULL_IS_VALID = 4194304,
    HEDDLE_ATTRIBUTES_ARGUMENT_OR_HIDDEN_MEMORY = 67108864,
};

typedef uint32_t HeddleParamFlags;
enum {
    HEDDLE_PARAM_FLAGS_ZERO_EXTEND = 1,
    HEDDLE_PARAM_FLAGS_SIGN_EXTEND = 2,
    HEDDLE_PARAM_FLAGS_BY_VALUE = 4,
    HEDDLE_PARAM_FLAGS_STRUCT_RETURN = 8,
    HEDDLE_PARAM_FLAGS_IN_REGISTER = 16,
    HEDDLE_PARAM_FLAGS_NEST = 32,
    HEDDLE_PARAM_FLAGS_NO_ALIAS = 64,
    HEDDLE_PARAM_FLAGS_NO_CAPTURE = 128,
    HEDDLE_PARAM_FLAGS_NON_NULL = 256,
    HEDDLE_PARAM_FLAGS_READ_ONLY = 512,
    HEDDLE_PARAM_FLAGS_ELEMENT_TYPE = 1024,
    HEDDLE_PARAM_FLAGS_PAIR = 2048,
    HEDDLE_PARAM_FLAGS_ADDRESS_ONLY = 4096,
    HEDDLE_PARAM_FLAGS_DEREFERENCEABLE = 8192,
    HEDDLE_PARAM_FLAGS_RANGE = 16384,
    HEDDLE_PARAM_FLAGS_WRITABLE = 32768,
    HEDDLE_PARAM_FLAGS_DEAD_ON_UNWIND = 65536,
    HEDDLE_PARAM_FLAGS_DEAD_ON_RETURN = 131072,
    HEDDLE_PARAM_FLAGS_NO_UNDEF = 1048576,
    HEDDLE_PARAM_FLAGS_CONSECUTIVE = 16777216,
};

typedef uint32_t HeddleConvention;
enum {
    HEDDLE_CONVENTION_C = 0,
    HEDDLE_CONVENTION_FAST = 8,
    HEDDLE_CONVENTION_COLD = 9,
    HEDDLE_CONVENTION_GHC = 10,
    HEDDLE_CONVENTION_ANY_REGISTER = 13,
    HEDDLE_CONVENTION_PRESERVE_MOST = 14,
    HEDDLE_CONVENTION_PRESERVE_ALL = 15,
    HEDDLE_CONVENTION_SWIFT = 16,
    HEDDLE_CONVENTION_CXX_FAST_TLS = 17,
    HEDDLE_CONVENTION_TAIL = 18,
    HEDDLE_CONVENTION_SWIFT_TAIL = 20,
    HEDDLE_CONVENTION_PRESERVE_NONE = 21,
    HEDDLE_CONVENTION_STD_CALL = 64,
    HEDDLE_CONVENTION_FAST_CALL = 65,
    HEDDLE_CONVENTION_THIS_CALL = 70,
    HEDDLE_CONVENTION_PTX_KERNEL = 71,
    HEDDLE_CONVENTION_PTX_DEVICE = 72,
    HEDDLE_CONVENTION_SPIR_FUNCTION = 75,
    HEDDLE_CONVENTION_SPIR_KERNEL = 76,
    HEDDLE_CONVENTION_INTEL_OPEN_CL = 77,
    HEDDLE_CONVENTION_SYSTEM_V = 78,
    HEDDLE_CONVENTION_WIN64 = 79,
    HEDDLE_CONVENTION_VECTOR_CALL = 80,
    HEDDLE_CONVENTION_INTERRUPT = 83,
    HEDDLE_CONVENTION_AMD_GPU_KERNEL = 91,
    HEDDLE_CONVENTION_REG_CALL = 92,
};

typedef uint8_t HeddleSymbolKind;
enum {
    HEDDLE_SYMBOL_KIND_FUNCTION = 0,
    HEDDLE_SYMBOL_KIND_VARIABLE = 1,
    HEDDLE_SYMBOL_KIND_ALIAS = 2,
    HEDDLE_SYMBOL_KIND_INDIRECT_FUNCTION = 3,
};

typedef uint8_t HeddleLinkage;
enum {
    HEDDLE_LINKAGE_EXTERNAL = 0,
    HEDDLE_LINKAGE_INTERNAL = 1,
    HEDDLE_LINKAGE_PRIVATE = 2,
    HEDDLE_LINKAGE_AVAILABLE_EXTERNALLY = 3,
    HEDDLE_LINKAGE_LINK_ONCE = 4,
    HEDDLE_LINKAGE_LINK_ONCE_ODR = 5,
    HEDDLE_LINKAGE_WEAK = 6,
    HEDDLE_LINKAGE_WEAK_ODR = 7,
    HEDDLE_LINKAGE_COMMON = 8,
    HEDDLE_LINKAGE_EXTERNAL_WEAK = 9,
};

typedef uint8_t HeddleVisibility;
enum {
    HEDDLE_VISIBILITY_DEFAULT = 0,
    HEDDLE_VISIBILITY_HIDDEN = 1,
    HEDDLE_VISIBILITY_PROTECTED = 2,
};

typedef uint8_t HeddleThreadLocalModel;
enum {
    HEDDLE_THREAD_LOCAL_MODEL_NOT_THREAD_LOCAL = 0,
    HEDDLE_THREAD_LOCAL_MODEL_GENERAL_DYNAMIC = 1,
    HEDDLE_THREAD_LOCAL_MODEL_LOCAL_DYNAMIC = 2,
    HEDDLE_THREAD_LOCAL_MODEL_INITIAL_EXEC = 3,
    HEDDLE_THREAD_LOCAL_MODEL_LOCAL_EXEC = 4,
};

typedef uint32_t HeddleSymbolFlags;
enum {
    HEDDLE_SYMBOL_FLAGS_DEFINED = 1,
    HEDDLE_SYMBOL_FLAGS_DSO_LOCAL = 2,
    HEDDLE_SYMBOL_FLAGS_CONSTANT = 4,
    HEDDLE_SYMBOL_FLAGS_UNNAMED_ADDRESS = 8,
    HEDDLE_SYMBOL_FLAGS_USED = 16,
    HEDDLE_SYMBOL_FLAGS_EXTERNALLY_INITIALIZED = 32,
    HEDDLE_SYMBOL_FLAGS_RETAIN = 64,
    HEDDLE_SYMBOL_FLAGS_INTERPOSABLE = 128,
    HEDDLE_SYMBOL_FLAGS_NO_SANITIZE_ADDRESS = 65536,
    HEDDLE_SYMBOL_FLAGS_NO_SANITIZE_HWADDRESS = 131072,
    HEDDLE_SYMBOL_FLAGS_SANITIZE_DYNAMIC_INIT = 262144,
};

typedef uint8_t HeddlePartKind;
enum {
    HEDDLE_PART_KIND_CODE = 0,
    HEDDLE_PART_KIND_READ_ONLY = 1,
    HEDDLE_PART_KIND_EXCEPTION_TABLE = 2,
};

typedef uint8_t HeddleRelocKind;
enum {
    HEDDLE_RELOC_KIND_ABSOLUTE64 = 0,
    HEDDLE_RELOC_KIND_RELATIVE32 = 1,
    HEDDLE_RELOC_KIND_CALL32 = 2,
    HEDDLE_RELOC_KIND_GOT32 = 3,
    HEDDLE_RELOC_KIND_GOT_LOAD32 = 4,
    HEDDLE_RELOC_KIND_TLS_GENERAL_DYNAMIC32 = 5,
    HEDDLE_RELOC_KIND_TLS_INITIAL_EXEC32 = 6,
    HEDDLE_RELOC_KIND_TLS_LOCAL_EXEC32 = 7,
    HEDDLE_RELOC_KIND_GOT_CALL32 = 8,
    HEDDLE_RELOC_KIND_ABSOLUTE32 = 9,
    HEDDLE_RELOC_KIND_RELATIVE64 = 10,
    HEDDLE_RELOC_KIND_TLS_OFFSET64 = 11,
};

typedef uint8_t HeddleUnwindOp;
enum {
    HEDDLE_UNWIND_OP_DEFINE_FRAME = 0,
    HEDDLE_UNWIND_OP_FRAME_OFFSET = 1,
    HEDDLE_UNWIND_OP_SAVED = 2,
    HEDDLE_UNWIND_OP_RESTORED = 3,
    HEDDLE_UNWIND_OP_REMEMBER_STATE = 4,
    HEDDLE_UNWIND_OP_RESTORE_STATE = 5,
    HEDDLE_UNWIND_OP_UNDEFINED = 6,
    HEDDLE_UNWIND_OP_SAME_VALUE = 7,
    HEDDLE_UNWIND_OP_IN_REGISTER = 8,
    HEDDLE_UNWIND_OP_TOGGLE_SIGNING = 9,
};

typedef uint32_t HeddleTextKind;
enum {
    HEDDLE_TEXT_KIND_VALUE_NAME = 0,
    HEDDLE_TEXT_KIND_BLOCK_NAME = 1,
    HEDDLE_TEXT_KIND_SYMBOL_NAME = 2,
    HEDDLE_TEXT_KIND_SYMBOL_SECTION = 3,
    HEDDLE_TEXT_KIND_SYMBOL_ANNOTATIONS = 4,
    HEDDLE_TEXT_KIND_DATA_LAYOUT = 5,
    HEDDLE_TEXT_KIND_TRIPLE = 6,
    HEDDLE_TEXT_KIND_SOURCE_FILE = 7,
    HEDDLE_TEXT_KIND_FLAG_KEY = 8,
    HEDDLE_TEXT_KIND_FLAG_VALUE = 9,
    HEDDLE_TEXT_KIND_ASSEMBLY = 10,
};

typedef uint32_t HeddleReportKind;
enum {
    HEDDLE_REPORT_KIND_ERROR = 0,
    HEDDLE_REPORT_KIND_WARNING = 1,
    HEDDLE_REPORT_KIND_NOTE = 2,
    HEDDLE_REPORT_KIND_PANIC = 3,
    HEDDLE_REPORT_KIND_VALUE_ANNOTATION = 4,
    HEDDLE_REPORT_KIND_BLOCK_ANNOTATION = 5,
    HEDDLE_REPORT_KIND_OUTPUT = 6,
    HEDDLE_REPORT_KIND_COUNT = 7,
    HEDDLE_REPORT_KIND_ZONE_BEGIN = 8,
    HEDDLE_REPORT_KIND_ZONE_END = 9,
    HEDDLE_REPORT_KIND_VALUE_NAME = 10,
    HEDDLE_REPORT_KIND_BLOCK_NAME = 11,
    HEDDLE_REPORT_KIND_REJECTION = 12,
    HEDDLE_REPORT_KIND_ASSEMBLY = 13,
    HEDDLE_REPORT_KIND_PASSED_REMARK = 14,
    HEDDLE_REPORT_KIND_MISSED_REMARK = 15,
    HEDDLE_REPORT_KIND_ANALYSIS_REMARK = 16,
};

typedef uint32_t HeddleStage;
enum {
    HEDDLE_STAGE_START = 0,
    HEDDLE_STAGE_EARLY = 1,
    HEDDLE_STAGE_INLINE = 2,
    HEDDLE_STAGE_SCALAR = 3,
    HEDDLE_STAGE_LATE = 4,
    HEDDLE_STAGE_CODEGEN = 5,
};

typedef uint32_t HeddlePropertyKey;
enum {
    HEDDLE_PROPERTY_KEY_HELP = 0,
    HEDDLE_PROPERTY_KEY_REQUIRES = 1,
    HEDDLE_PROPERTY_KEY_PRESERVES = 2,
    HEDDLE_PROPERTY_KEY_STAGE = 3,
    HEDDLE_PROPERTY_KEY_FROM_LEVEL = 4,
    HEDDLE_PROPERTY_KEY_AFTER = 5,
    HEDDLE_PROPERTY_KEY_BEFORE = 6,
    HEDDLE_PROPERTY_KEY_FOR_TARGET = 7,
    HEDDLE_PROPERTY_KEY_CONTROL_FLOW_ONLY = 8,
    HEDDLE_PROPERTY_KEY_VALUE_COMPONENT = 9,
    HEDDLE_PROPERTY_KEY_BLOCK_COMPONENT = 10,
    HEDDLE_PROPERTY_KEY_LIST_COMPONENT = 11,
    HEDDLE_PROPERTY_KEY_OPTION = 12,
    HEDDLE_PROPERTY_KEY_OPTION_DEFAULT = 13,
    HEDDLE_PROPERTY_KEY_OPTION_CHOICE = 14,
    HEDDLE_PROPERTY_KEY_OPTION_HELP = 15,
    HEDDLE_PROPERTY_KEY_CACHEABLE = 16,
    HEDDLE_PROPERTY_KEY_INPUT_FILE = 17,
    HEDDLE_PROPERTY_KEY_TRIPLE = 18,
    HEDDLE_PROPERTY_KEY_CLEANS_UP_AFTER = 19,
    HEDDLE_PROPERTY_KEY_DESCRIBES = 20,
    HEDDLE_PROPERTY_KEY_MACHINE = 21,
    HEDDLE_PROPERTY_KEY_CAPABILITY = 22,
    HEDDLE_PROPERTY_KEY_FOR_CAPABILITY = 23,
    HEDDLE_PROPERTY_KEY_ACCEPTS = 24,
    HEDDLE_PROPERTY_KEY_MACHINE_FLAGS = 25,
    HEDDLE_PROPERTY_KEY_RELOCATION = 26,
    HEDDLE_PROPERTY_KEY_ENTRY_FRAME = 27,
    HEDDLE_PROPERTY_KEY_INSTANCE = 28,
    HEDDLE_PROPERTY_KEY_ONLY_WITH = 29,
    HEDDLE_PROPERTY_KEY_REASON = 30,
    HEDDLE_PROPERTY_KEY_READS_CALLEES = 31,
    HEDDLE_PROPERTY_KEY_LOOKS_FOR = 32,
    HEDDLE_PROPERTY_KEY_LOOKS_FOR_LOOPS = 33,
    HEDDLE_PROPERTY_KEY_LASTING = 40,
    HEDDLE_PROPERTY_KEY_READS_SOLE_CALLEES = 48,
    HEDDLE_PROPERTY_KEY_AT_LINK_TIME = 56,
};

typedef uint64_t HeddleOptionKind;
enum {
    HEDDLE_OPTION_KIND_TEXT = 0,
    HEDDLE_OPTION_KIND_FLAG = 1,
    HEDDLE_OPTION_KIND_INTEGER = 2,
    HEDDLE_OPTION_KIND_CHOICE = 3,
};

typedef uint32_t HeddlePassKind;
enum {
    HEDDLE_PASS_KIND_FUNCTION = 0,
    HEDDLE_PASS_KIND_ANALYSIS = 1,
    HEDDLE_PASS_KIND_MODULE = 2,
    HEDDLE_PASS_KIND_CODE_TARGET = 3,
    HEDDLE_PASS_KIND_TEXT_TARGET = 4,
};

typedef uint32_t HeddleRequest;
enum {
    HEDDLE_REQUEST_RUN = 0,
    HEDDLE_REQUEST_PRINT = 1,
    HEDDLE_REQUEST_PROLOGUE = 2,
    HEDDLE_REQUEST_EPILOGUE = 3,
    HEDDLE_REQUEST_DESCRIBE = 4,
    HEDDLE_REQUEST_ASSEMBLE = 5,
};

typedef uint32_t HeddleSubject;
enum {
    HEDDLE_SUBJECT_FUNCTION_ATTRIBUTE = 0,
    HEDDLE_SUBJECT_PARAMETER_ATTRIBUTE = 1,
    HEDDLE_SUBJECT_VARIABLE_ATTRIBUTE = 2,
    HEDDLE_SUBJECT_TARGET_FEATURE = 3,
    HEDDLE_SUBJECT_CONVENTION = 4,
    HEDDLE_SUBJECT_MODULE_FLAG = 5,
    HEDDLE_SUBJECT_METADATA = 6,
    HEDDLE_SUBJECT_INTRINSIC = 7,
};

typedef uint32_t HeddleRemark;
enum {
    HEDDLE_REMARK_PASSED = 0,
    HEDDLE_REMARK_MISSED = 1,
    HEDDLE_REMARK_ANALYSIS = 2,
};

typedef uint32_t HeddleHomeKind;
enum {
    HEDDLE_HOME_KIND_PLAIN = 0,
    HEDDLE_HOME_KIND_GROUP = 1,
    HEDDLE_HOME_KIND_GROUP_OF = 2,
    HEDDLE_HOME_KIND_INLINE = 3,
};

typedef uint8_t HeddleDefinitionKind;
enum {
    HEDDLE_DEFINITION_KIND_ELSEWHERE = 0,
    HEDDLE_DEFINITION_KIND_AT = 1,
    HEDDLE_DEFINITION_KIND_ABSOLUTE = 2,
    HEDDLE_DEFINITION_KIND_COMMON = 3,
    HEDDLE_DEFINITION_KIND_ALIAS = 4,
    HEDDLE_DEFINITION_KIND_VERSION = 5,
};

typedef uint8_t HeddleHolder;
enum {
    HEDDLE_HOLDER_VALUE = 0,
    HEDDLE_HOLDER_BLOCK = 1,
    HEDDLE_HOLDER_EDGE = 2,
    HEDDLE_HOLDER_SYMBOL = 3,
};

typedef uint8_t HeddleMerge;
enum {
    HEDDLE_MERGE_SURVIVOR = 0,
    HEDDLE_MERGE_AGREEMENT = 1,
    HEDDLE_MERGE_UNION = 2,
    HEDDLE_MERGE_INTERSECTION = 3,
    HEDDLE_MERGE_MAX = 4,
    HEDDLE_MERGE_MIN = 5,
    HEDDLE_MERGE_SUM = 6,
};

typedef uint8_t HeddleScalar;
enum {
    HEDDLE_SCALAR_U8 = 0,
    HEDDLE_SCALAR_U16 = 1,
    HEDDLE_SCALAR_U32 = 2,
    HEDDLE_SCALAR_U64 = 3,
    HEDDLE_SCALAR_I8 = 4,
    HEDDLE_SCALAR_I16 = 5,
    HEDDLE_SCALAR_I32 = 6,
    HEDDLE_SCALAR_I64 = 7,
    HEDDLE_SCALAR_F32 = 8,
    HEDDLE_SCALAR_F64 = 9,
    HEDDLE_SCALAR_FLAG = 10,
    HEDDLE_SCALAR_TAG = 11,
};

typedef uint8_t HeddleLoss;
enum {
    HEDDLE_LOSS_COPY = 1,
    HEDDLE_LOSS_REPLACEMENT = 2,
    HEDDLE_LOSS_MOVE = 4,
};

typedef uint32_t HeddleHook;
enum {
    HEDDLE_HOOK_ENTRY = 0,
    HEDDLE_HOOK_EXIT = 1,
};

typedef uint32_t HeddleSourceSubject;
enum {
    HEDDLE_SOURCE_SUBJECT_GLOBAL = 0,
    HEDDLE_SOURCE_SUBJECT_SLOT = 1,
    HEDDLE_SOURCE_SUBJECT_FUNCTION = 2,
};

typedef uint16_t HeddleSourceKind;
enum {
    HEDDLE_SOURCE_KIND_ARRAY = 1,
    HEDDLE_SOURCE_KIND_CLASS = 2,
    HEDDLE_SOURCE_KIND_ENUMERATION = 4,
    HEDDLE_SOURCE_KIND_PARAMETER = 5,
    HEDDLE_SOURCE_KIND_FIELD = 13,
    HEDDLE_SOURCE_KIND_POINTER = 15,
    HEDDLE_SOURCE_KIND_REFERENCE = 16,
    HEDDLE_SOURCE_KIND_STRUCT = 19,
    HEDDLE_SOURCE_KIND_FUNCTION_TYPE = 21,
    HEDDLE_SOURCE_KIND_TYPEDEF = 22,
    HEDDLE_SOURCE_KIND_UNION = 23,
    HEDDLE_SOURCE_KIND_BASE = 28,
    HEDDLE_SOURCE_KIND_DIMENSION = 33,
    HEDDLE_SOURCE_KIND_SCALAR = 36,
    HEDDLE_SOURCE_KIND_CONST = 38,
    HEDDLE_SOURCE_KIND_ENUMERATOR = 40,
    HEDDLE_SOURCE_KIND_FUNCTION = 46,
    HEDDLE_SOURCE_KIND_VARIABLE = 52,
    HEDDLE_SOURCE_KIND_VOLATILE = 53,
    HEDDLE_SOURCE_KIND_RESTRICT = 55,
    HEDDLE_SOURCE_KIND_RVALUE_REFERENCE = 66,
    HEDDLE_SOURCE_KIND_ATOMIC = 71,
};

typedef uint32_t HeddleType;

typedef struct HeddleTypeSlice {
    const HeddleType *start;
    size_t len;
} HeddleTypeSlice;

typedef struct HeddleU32Slice {
    const uint32_t *start;
    size_t len;
} HeddleU32Slice;

typedef uint32_t HeddleRecord;

typedef struct HeddleInst {
    HeddleOpcode opcode;
    HeddleFlags flags;
    HeddleType ty;
    uint64_t imm;
} HeddleInst;
static_assert(sizeof(HeddleInst) == 16, "a foreign layout");

typedef struct HeddleSpan {
    uint32_t start;
    uint32_t len;
} HeddleSpan;
static_assert(sizeof(HeddleSpan) == 8, "a foreign layout");

typedef struct HeddleNode {
    HeddleInst inst;
    HeddleSpan operands;
} HeddleNode;
static_assert(sizeof(HeddleNode) == 24, "a foreign layout");

typedef struct HeddleNodeSlice {
    const HeddleNode *start;
    size_t len;
} HeddleNodeSlice;

typedef uint32_t HeddleBlock;

typedef uint32_t HeddleValue;

typedef struct HeddlePlace {
    HeddleBlock block;
    HeddleValue previous;
    HeddleValue next;
} HeddlePlace;
static_assert(sizeof(HeddlePlace) == 12, "a foreign layout");

typedef struct HeddlePlaceSlice {
    const HeddlePlace *start;
    size_t len;
} HeddlePlaceSlice;

typedef struct HeddleUseList {
    uint32_t first;
    uint32_t len;
} HeddleUseList;
static_assert(sizeof(HeddleUseList) == 8, "a foreign layout");

typedef struct HeddleUseListSlice {
    const HeddleUseList *start;
    size_t len;
} HeddleUseListSlice;

typedef uint32_t HeddleLocationId;

typedef struct HeddleSource {
    HeddleLocationId location;
    uint32_t origin;
    uint32_t name;
} HeddleSource;
static_assert(sizeof(HeddleSource) == 12, "a foreign layout");

typedef struct HeddleSourceSlice {
    const HeddleSource *start;
    size_t len;
} HeddleSourceSlice;

typedef struct HeddleBlockNode {
    HeddleValue first;
    HeddleValue last;
    HeddleSpan predecessors;
    HeddleSpan successors;
    uint32_t label;
    uint32_t removed;
} HeddleBlockNode;
static_assert(sizeof(HeddleBlockNode) == 32, "a foreign layout");

typedef struct HeddleBlockNodeSlice {
    const HeddleBlockNode *start;
    size_t len;
} HeddleBlockNodeSlice;

typedef struct HeddleValueSlice {
    const HeddleValue *start;
    size_t len;
} HeddleValueSlice;

typedef struct HeddleUseLink {
    HeddleValue user;
    uint32_t previous;
    uint32_t next;
} HeddleUseLink;
static_assert(sizeof(HeddleUseLink) == 12, "a foreign layout");

typedef struct HeddleUseLinkSlice {
    const HeddleUseLink *start;
    size_t len;
} HeddleUseLinkSlice;

typedef struct HeddleBlockSlice {
    const HeddleBlock *start;
    size_t len;
} HeddleBlockSlice;

typedef uint32_t HeddleScope;

typedef struct HeddleLocation {
    uint32_t line;
    uint32_t column;
    HeddleScope scope;
    HeddleLocationId inlined_at;
    uint32_t local;
} HeddleLocation;
static_assert(sizeof(HeddleLocation) == 20, "a foreign layout");

typedef struct HeddleLocationSlice {
    const HeddleLocation *start;
    size_t len;
} HeddleLocationSlice;

typedef struct HeddleEffectsSlice {
    const HeddleEffects *start;
    size_t len;
} HeddleEffectsSlice;

typedef uint32_t HeddleSymbol;

typedef uint32_t HeddleSignature;

typedef struct HeddleView {
    HeddleNodeSlice nodes;
    HeddlePlaceSlice places;
    HeddleUseListSlice use_lists;
    HeddleSourceSlice sources;
    HeddleBlockNodeSlice blocks;
    HeddleValueSlice operands;
    HeddleUseLinkSlice use_links;
    HeddleBlockSlice edges;
    HeddleU32Slice edge_twins;
    HeddleValueSlice arguments;
    HeddleLocationSlice locations;
    HeddleEffectsSlice effects;
    HeddleSymbol symbol;
    HeddleSignature signature;
    HeddleSymbol personality;
    uint32_t instruction_count;
    uint32_t opt_level;
    uint32_t verifying;
    uint32_t fault;
    uint32_t spare;
    size_t reserved[8];
} HeddleView;
static_assert(sizeof(HeddleView) == 288, "a foreign layout");

typedef struct HeddleStr {
    const char *start;
    size_t len;
} HeddleStr;

typedef struct HeddleU8Slice {
    const uint8_t *start;
    size_t len;
} HeddleU8Slice;

typedef struct HeddleSymbolInfo {
    HeddleSymbolKind kind;
    HeddleLinkage linkage;
    HeddleVisibility visibility;
    HeddleThreadLocalModel thread_local_model;
    HeddleSymbolFlags flags;
    HeddleSignature signature;
    uint32_t align;
    uint64_t size;
    uint16_t address_space;
    uint16_t reserved[7];
} HeddleSymbolInfo;
static_assert(sizeof(HeddleSymbolInfo) == 40, "a foreign layout");

typedef struct HeddlePointer {
    uint64_t offset;
    HeddleSymbol target;
    int32_t addend;
} HeddlePointer;
static_assert(sizeof(HeddlePointer) == 16, "a foreign layout");

typedef struct HeddlePointerSlice {
    const HeddlePointer *start;
    size_t len;
} HeddlePointerSlice;

typedef struct HeddleNewSymbol {
    HeddleStr name;
    HeddleStr section;
    HeddleSymbolInfo info;
    HeddleU8Slice bytes;
    HeddlePointerSlice pointers;
} HeddleNewSymbol;
static_assert(sizeof(HeddleNewSymbol) == 104, "a foreign layout");

typedef struct HeddleCalleeRecord {
    HeddleNodeSlice nodes;
    HeddleValueSlice operands;
    uint32_t block_count;
    uint32_t instruction_count;
    uint32_t mentions;
    HeddleSymbol personality;
    HeddleAttributes inferred;
    uint32_t recursive;
    size_t reserved[4];
} HeddleCalleeRecord;
static_assert(sizeof(HeddleCalleeRecord) == 88, "a foreign layout");

typedef struct HeddleReloc {
    uint32_t offset;
    HeddleSymbol symbol;
    int32_t addend;
    HeddleRelocKind kind;
    HeddlePartKind part;
} HeddleReloc;
static_assert(sizeof(HeddleReloc) == 16, "a foreign layout");

typedef struct HeddleRelocSlice {
    const HeddleReloc *start;
    size_t len;
} HeddleRelocSlice;

typedef struct HeddleCodePart {
    HeddleU8Slice bytes;
    HeddleRelocSlice relocs;
    uint32_t align;
} HeddleCodePart;
static_assert(sizeof(HeddleCodePart) == 40, "a foreign layout");

typedef struct HeddleLabelOffset {
    uint32_t label;
    uint32_t offset;
} HeddleLabelOffset;
static_assert(sizeof(HeddleLabelOffset) == 8, "a foreign layout");

typedef struct HeddleLabelOffsetSlice {
    const HeddleLabelOffset *start;
    size_t len;
} HeddleLabelOffsetSlice;

typedef struct HeddleUnwind {
    uint32_t offset;
    int32_t value;
    uint16_t reg;
    HeddleUnwindOp op;
} HeddleUnwind;
static_assert(sizeof(HeddleUnwind) == 12, "a foreign layout");

typedef struct HeddleUnwindSlice {
    const HeddleUnwind *start;
    size_t len;
} HeddleUnwindSlice;

typedef struct HeddleLine {
    uint32_t offset;
    HeddleLocationId location;
} HeddleLine;
static_assert(sizeof(HeddleLine) == 8, "a foreign layout");

typedef struct HeddleLineSlice {
    const HeddleLine *start;
    size_t len;
} HeddleLineSlice;

typedef struct HeddleVariableSlot {
    HeddleLocationId location;
    int32_t offset;
    uint16_t reg;
} HeddleVariableSlot;
static_assert(sizeof(HeddleVariableSlot) == 12, "a foreign layout");

typedef struct HeddleVariableSlotSlice {
    const HeddleVariableSlot *start;
    size_t len;
} HeddleVariableSlotSlice;

typedef struct HeddleCode {
    HeddleCodePart parts[3];
    HeddleLabelOffsetSlice labels;
    HeddleUnwindSlice unwind;
    HeddleLineSlice lines;
    HeddleVariableSlotSlice variables;
} HeddleCode;
static_assert(sizeof(HeddleCode) == 184, "a foreign layout");

typedef struct HeddleSymbolSlice {
    const HeddleSymbol *start;
    size_t len;
} HeddleSymbolSlice;

typedef struct HeddleVisitor {
    void (*visit)(void *data, HeddleView *view);
    void *data;
} HeddleVisitor;
static_assert(sizeof(HeddleVisitor) == 16, "a foreign layout");

typedef struct HeddleHost {
    const void *next;
    HeddleRecord (*intern)(HeddleTypeSlice types, HeddleU32Slice data);
    HeddleU32Slice (*record)(HeddleRecord record);
    HeddleValue (*constant)(HeddleView *view, HeddleInst inst, HeddleValueSlice members);
    HeddleValue (*insert)(HeddleView *view, HeddleInst inst, HeddleValueSlice operands, HeddleBlock block, HeddleValue before);
    void (*set_inst)(HeddleView *view, HeddleValue value, HeddleInst inst);
    void (*set_operands)(HeddleView *view, HeddleValue value, HeddleValueSlice operands);
    void (*set_operand)(HeddleView *view, HeddleValue value, uint32_t index, HeddleValue operand);
    void (*replace_uses)(HeddleView *view, HeddleValue old, HeddleValue replacement);
    void (*remove)(HeddleView *view, HeddleValue value);
    void (*move_to)(HeddleView *view, HeddleValue value, HeddleBlock block, HeddleValue before);
    void (*copy_source)(HeddleView *view, HeddleValue value, HeddleValue from);
    HeddleBlock (*add_block)(HeddleView *view);
    void (*remove_block)(HeddleView *view, HeddleBlock block);
    HeddleValue (*set_terminator)(HeddleView *view, HeddleBlock block, HeddleInst inst, HeddleValueSlice operands, HeddleBlockSlice successors);
    void (*set_successor)(HeddleView *view, HeddleBlock block, uint32_t index, HeddleBlock target);
    HeddleBlock (*split_block)(HeddleView *view, HeddleValue at);
    HeddleBlock (*split_edge)(HeddleView *view, HeddleBlock block, uint32_t index);
    void (*merge_into_predecessor)(HeddleView *view, HeddleBlock block);
    void (*set_signature)(HeddleView *view, HeddleSignature signature);
    void (*set_personality)(HeddleView *view, HeddleSymbol personality);
    HeddleU8Slice (*component)(HeddleView *view, HeddleStr name, size_t item_size);
    HeddleU8Slice (*reset_component)(HeddleView *view, HeddleStr name, size_t item_size, size_t len);
    const HeddleSymbolInfo *(*symbol)(HeddleView *view, HeddleSymbol symbol);
    HeddleSymbol (*find_symbol)(HeddleView *view, HeddleStr name);
    HeddleSymbol (*add_symbol)(HeddleView *view, const HeddleNewSymbol *symbol);
    void (*add_constructor)(HeddleView *view, HeddleSymbol function, uint32_t priority, bool is_destructor);
    HeddleValue (*load_constant)(HeddleView *view, HeddleSymbol variable, uint64_t offset, HeddleType ty);
    bool (*read_constant)(HeddleView *view, HeddleSymbol variable, uint64_t offset, uint8_t *buffer, size_t len);
    HeddleAttributes (*attributes)(HeddleView *view, HeddleSymbol function);
    bool (*callee)(HeddleView *view, HeddleSymbol function, HeddleCalleeRecord *record);
    HeddleBlock (*splice)(HeddleView *view, HeddleSymbol function, HeddleValueSlice arguments, HeddleValue call);
    void (*infer)(HeddleView *view, HeddleAttributes attributes);
    HeddleStr (*text)(HeddleView *view, HeddleTextKind kind, uint32_t id);
    HeddleStr (*option)(HeddleView *view, HeddleStr name);
    void (*report)(HeddleView *view, HeddleReportKind kind, uint32_t id, HeddleStr text);
    void (*emit_code)(HeddleView *view, const HeddleCode *code);
    HeddleSymbolSlice (*symbols)(HeddleView *view);
    void (*edit_function)(HeddleView *view, HeddleSymbol function, const HeddleVisitor *visitor);
    HeddleSymbol (*add_function)(HeddleView *view, const HeddleNewSymbol *function, HeddleSymbol original);
    void (*set_symbol_info)(HeddleView *view, HeddleSymbol symbol, const HeddleSymbolInfo *info);
    void (*replace_variable)(HeddleView *view, const HeddleNewSymbol *variable);
    void (*read_variable)(HeddleView *view, HeddleSymbol variable, uint64_t offset, uint8_t *buffer, size_t len);
    bool (*pointers)(HeddleView *view, HeddleSymbol symbol, HeddlePointerSlice *pointers);
} HeddleHost;
static_assert(sizeof(HeddleHost) == 352, "a foreign layout");

typedef struct HeddleProperty {
    HeddlePropertyKey key;
    HeddleStr text;
    uint64_t number;
} HeddleProperty;
static_assert(sizeof(HeddleProperty) == 32, "a foreign layout");

typedef struct HeddlePropertySlice {
    const HeddleProperty *start;
    size_t len;
} HeddlePropertySlice;

typedef struct HeddlePassRecord {
    HeddleStr name;
    HeddlePassKind kind;
    HeddlePropertySlice properties;
    void (*run)(const void *data, HeddleRequest request, HeddleView *view);
    const void *data;
} HeddlePassRecord;
static_assert(sizeof(HeddlePassRecord) == 56, "a foreign layout");

typedef struct HeddleRegistry {
    const HeddleHost *host;
    void *state;
    void (*declare)(void *state, const HeddlePassRecord *pass);
} HeddleRegistry;
static_assert(sizeof(HeddleRegistry) == 24, "a foreign layout");

typedef struct HeddleRelocation {
    uint64_t offset;
    uint32_t kind;
    uint32_t symbol;
    int64_t addend;
} HeddleRelocation;
static_assert(sizeof(HeddleRelocation) == 24, "a foreign layout");

typedef struct HeddleRelocationSlice {
    const HeddleRelocation *start;
    size_t len;
} HeddleRelocationSlice;

typedef struct HeddleFragmentSection {
    HeddleStr name;
    HeddleStr owner;
    HeddleU8Slice bytes;
    HeddleRelocationSlice relocations;
    uint64_t flags;
    uint64_t entry_size;
    uint64_t align;
    uint64_t size;
    uint32_t kind;
    uint32_t offset;
    HeddleHomeKind home;
} HeddleFragmentSection;
static_assert(sizeof(HeddleFragmentSection) == 112, "a foreign layout");

typedef struct HeddleFragmentSectionSlice {
    const HeddleFragmentSection *start;
    size_t len;
} HeddleFragmentSectionSlice;

typedef struct HeddleFragmentName {
    HeddleStr text;
    uint64_t value;
    uint64_t size;
    uint32_t index;
    HeddleDefinitionKind definition;
    uint8_t binding;
    uint8_t kind;
    uint8_t visibility;
} HeddleFragmentName;
static_assert(sizeof(HeddleFragmentName) == 40, "a foreign layout");

typedef struct HeddleFragmentNameSlice {
    const HeddleFragmentName *start;
    size_t len;
} HeddleFragmentNameSlice;

typedef struct HeddleFragment {
    HeddleFragmentSectionSlice sections;
    HeddleFragmentNameSlice symbols;
} HeddleFragment;
static_assert(sizeof(HeddleFragment) == 32, "a foreign layout");

typedef struct HeddleSourceRecord {
    size_t table;
    HeddleStr name;
    HeddleU32Slice members;
    uint64_t size_in_bits;
    uint64_t offset_in_bits;
    uint64_t number;
    uint32_t ty;
    HeddleSourceKind kind;
    uint16_t encoding;
    size_t reserved[2];
} HeddleSourceRecord;
static_assert(sizeof(HeddleSourceRecord) == 88, "a foreign layout");

typedef struct HeddlePiece {
    HeddleLocationId variable;
    uint32_t offset;
    uint32_t size;
} HeddlePiece;
static_assert(sizeof(HeddlePiece) == 12, "a foreign layout");

typedef struct HeddlePieceSlice {
    const HeddlePiece *start;
    size_t len;
} HeddlePieceSlice;

typedef struct HeddleTerm {
    HeddleInst inst;
    HeddleValue value;
    uint32_t operands[2];
} HeddleTerm;
static_assert(sizeof(HeddleTerm) == 32, "a foreign layout");

typedef struct HeddleTermSlice {
    const HeddleTerm *start;
    size_t len;
} HeddleTermSlice;

typedef struct HeddleBinding {
    HeddleValue before;
    uint32_t piece;
    uint32_t term;
} HeddleBinding;
static_assert(sizeof(HeddleBinding) == 12, "a foreign layout");

typedef struct HeddleBindingSlice {
    const HeddleBinding *start;
    size_t len;
} HeddleBindingSlice;

typedef struct HeddleBlockBindings {
    HeddleSpan entry;
    HeddleSpan changes;
} HeddleBlockBindings;
static_assert(sizeof(HeddleBlockBindings) == 16, "a foreign layout");

typedef struct HeddleBlockBindingsSlice {
    const HeddleBlockBindings *start;
    size_t len;
} HeddleBlockBindingsSlice;

typedef struct HeddleVariablesRecord {
    HeddlePieceSlice pieces;
    HeddleTermSlice terms;
    HeddleBindingSlice bindings;
    HeddleBlockBindingsSlice blocks;
    HeddleBindingSlice fixed;
} HeddleVariablesRecord;
static_assert(sizeof(HeddleVariablesRecord) == 80, "a foreign layout");

typedef struct HeddleVariableRange {
    HeddleLocationId variable;
    uint32_t start;
    uint32_t end;
    uint32_t bits;
    HeddleSpan expression;
} HeddleVariableRange;
static_assert(sizeof(HeddleVariableRange) == 24, "a foreign layout");

typedef struct HeddleVariableRangeSlice {
    const HeddleVariableRange *start;
    size_t len;
} HeddleVariableRangeSlice;

typedef struct HeddleCallValue {
    uint32_t end;
    HeddleSymbol callee;
    uint16_t reg;
    uint16_t is_tail;
    HeddleSpan expression;
} HeddleCallValue;
static_assert(sizeof(HeddleCallValue) == 20, "a foreign layout");

typedef struct HeddleCallValueSlice {
    const HeddleCallValue *start;
    size_t len;
} HeddleCallValueSlice;

typedef struct HeddleField {
    HeddleStr name;
    HeddleScalar scalar;
    uint32_t count;
} HeddleField;
static_assert(sizeof(HeddleField) == 24, "a foreign layout");

typedef struct HeddleFieldSlice {
    const HeddleField *start;
    size_t len;
} HeddleFieldSlice;

typedef struct HeddleLastingRecord {
    HeddleStr name;
    HeddleStr metadata;
    HeddleFieldSlice fields;
    HeddleHolder holder;
    HeddleMerge merge;
    HeddleLoss losses;
} HeddleLastingRecord;
static_assert(sizeof(HeddleLastingRecord) == 56, "a foreign layout");

typedef struct HeddleStoredBlock {
    uint32_t instructions;
    uint32_t predecessors;
    uint32_t successors;
    uint32_t label;
} HeddleStoredBlock;
static_assert(sizeof(HeddleStoredBlock) == 16, "a foreign layout");

typedef struct HeddleStoredBlockSlice {
    const HeddleStoredBlock *start;
    size_t len;
} HeddleStoredBlockSlice;

typedef struct HeddleCalleeGraph {
    HeddleStoredBlockSlice blocks;
    HeddleBlockSlice edges;
    uint32_t is_named_only_here;
} HeddleCalleeGraph;
static_assert(sizeof(HeddleCalleeGraph) == 40, "a foreign layout");

typedef struct HeddleFindings {
    HeddleParamFlags params[12];
    HeddleParamFlags result;
    uint32_t has_constant;
    uint64_t constant;
} HeddleFindings;
static_assert(sizeof(HeddleFindings) == 64, "a foreign layout");

typedef struct HeddleParamPart {
    uint32_t param;
    uint32_t offset;
    HeddleType ty;
} HeddleParamPart;
static_assert(sizeof(HeddleParamPart) == 12, "a foreign layout");

typedef struct HeddleParamPartSlice {
    const HeddleParamPart *start;
    size_t len;
} HeddleParamPartSlice;

typedef struct HeddleHost2 {
    const void *next;
    void (*emit_fragment)(HeddleView *view, const HeddleFragment *fragment);
    void (*emit_prefix)(HeddleView *view, HeddleU8Slice bytes);
    void (*emit_patch_site)(HeddleView *view, HeddleStr table, int32_t offset);
    void (*set_attributes)(HeddleView *view, HeddleSignature signature);
    void (*add_hook)(HeddleView *view, HeddleHook hook, HeddleStr assembly);
    void (*move_slot)(HeddleView *view, HeddleValue slot, HeddleValue address);
    bool (*find_source)(HeddleView *view, HeddleSourceSubject subject, uint32_t id, HeddleSourceRecord *record);
    bool (*read_source)(size_t table, uint32_t entry, HeddleSourceRecord *record);
    HeddleSymbolSlice (*mentions)(HeddleView *view, HeddleSymbol symbol);
    void (*rename_symbol)(HeddleView *view, HeddleSymbol symbol, HeddleStr name);
    void (*delete_symbol)(HeddleView *view, HeddleSymbol symbol);
    void (*set_section)(HeddleView *view, HeddleSymbol symbol, HeddleStr section);
    void (*set_order)(HeddleView *view, HeddleSymbolSlice first);
    void (*move_variable)(HeddleView *view, HeddleSymbol variable, HeddleSymbol home, uint64_t offset);
    void (*bind_slot)(HeddleView *view, HeddleValue slot, uint64_t start, uint64_t end, HeddleValue value, HeddleValue before);
    void (*split_slot)(HeddleView *view, HeddleValue part, HeddleValue whole, uint64_t offset);
    void (*forget_value)(HeddleView *view, HeddleValue value);
    void (*forget_assignments)(HeddleView *view, HeddleBlockSlice blocks, HeddleBlock from);
    void (*stand_in_for)(HeddleView *view, HeddleValue phi, HeddleValue value);
    void (*variables)(HeddleView *view, HeddleVariablesRecord *variables);
    void (*emit_variables)(HeddleView *view, HeddleVariableRangeSlice ranges, HeddleCallValueSlice calls, HeddleU8Slice expressions);
    HeddleU8Slice (*lasting)(HeddleView *view, const HeddleLastingRecord *component, bool is_writing);
    void (*inherit_items)(HeddleView *view, HeddleValue heir, HeddleValueSlice originals);
    void (*symbol_item)(HeddleView *view, const HeddleLastingRecord *component, HeddleSymbol symbol, uint8_t *item);
    void (*set_symbol_item)(HeddleView *view, const HeddleLastingRecord *component, HeddleSymbol symbol, const uint8_t *item);
    void (*callee_graph)(HeddleView *view, HeddleSymbol function, HeddleCalleeGraph *graph);
    const HeddleFindings *(*findings)(HeddleView *view, HeddleSymbol function);
    void (*set_findings)(HeddleView *view, const HeddleFindings *findings);
    uint64_t (*ignored)(HeddleView *view, HeddleSymbol function);
    HeddleValue (*constant_argument)(HeddleView *view, uint32_t index);
    uint32_t (*argument_width)(HeddleView *view, uint32_t index);
    HeddleParamPartSlice (*parts_by_value)(HeddleView *view, HeddleSymbol function);
} HeddleHost2;
static_assert(sizeof(HeddleHost2) == 264, "a foreign layout");

typedef struct HeddleVectorOperation {
    HeddleInst inst;
    HeddleType from;
    uint32_t lanes;
    bool is_last_uniform;
    bool is_last_constant;
} HeddleVectorOperation;
static_assert(sizeof(HeddleVectorOperation) == 32, "a foreign layout");

typedef uint32_t HeddlePatternKind;

typedef struct HeddleVectorPattern {
    HeddlePatternKind kind;
    uint32_t factor;
} HeddleVectorPattern;
static_assert(sizeof(HeddleVectorPattern) == 8, "a foreign layout");

typedef struct HeddleTargetInfo {
    uint32_t general_registers;
    uint32_t vector_registers;
    uint32_t word_bits;
    uint32_t vector_bits;
    uint32_t index_scales;
    uint32_t offset_bits;
    uint32_t immediate_bits;
    uint32_t (*vector_cost)(const HeddleVectorOperation *operation);
    uint32_t (*pattern_cost)(HeddleVectorPattern pattern, HeddleType lane, uint32_t lanes);
    uint32_t loop_instructions;
    uint32_t has_c_library;
    uint32_t (*shared_vector_bits)(HeddleSignature caller, HeddleSignature callee);
    uint64_t reserved[5];
} HeddleTargetInfo;
static_assert(sizeof(HeddleTargetInfo) == 104, "a foreign layout");

// No value, block or symbol.
#define HEDDLE_NONE UINT32_MAX
#define HEDDLE_ENTRY_BLOCK 0

#define HEDDLE_TYPE_VOID HEDDLE_TYPE_KIND_VOID
#define HEDDLE_TYPE_PTR HEDDLE_TYPE_KIND_PTR
#define HEDDLE_TYPE_INT(bits) ((HeddleType)(HEDDLE_TYPE_KIND_INT | (bits) << 4))
#define HEDDLE_TYPE_FLOAT ((HeddleType)(HEDDLE_TYPE_KIND_FLOAT | 32 << 4))
#define HEDDLE_TYPE_DOUBLE ((HeddleType)(HEDDLE_TYPE_KIND_DOUBLE | 64 << 4))

// The immediate of a plain load, store or other memory operation is the logarithm of its alignment.
#define HEDDLE_ALLOCA_SIZE(inst) ((inst).imm & UINT64_MAX >> 8)
#define HEDDLE_ALLOCA_ALIGN_LOG2(inst) ((inst).imm >> 56)

// Initialisers of a slice from an array, and of text from a string literal. An empty slice may be all zero.
#define HEDDLE_SLICE(array) {(array), sizeof(array) / sizeof *(array)}
#define HEDDLE_STR(literal) {"" literal, sizeof(literal) - 1}

// A C function's signature. `types` are the result's and then at most 16 parameters'.
static inline HeddleSignature heddle_signature(const HeddleHost *host, HeddleTypeSlice types) {
    uint32_t data[3 + 3 * 17] = {UINT32_MAX};
    assert(types.len >= 1 && types.len <= 17);
    HeddleU32Slice used = {data, 3 + 3 * types.len};
    return host->intern(types, used);
}

// The functions of revision 2. A host that lacks them refuses the plugin.
static inline const HeddleHost2 *heddle_host2(const HeddleHost *host) {
    return (const HeddleHost2 *)host->next;
}

// The machine that the function is compiled for, or NULL if its target does not describe it.
static inline const HeddleTargetInfo *heddle_target(const HeddleView *view) {
    return (const HeddleTargetInfo *)view->reserved[0];
}

// Define it as HEDDLE_REVISION.
__attribute__((visibility("default"))) extern const uint32_t heddle_plugin_revision;
// Declares the plugin's passes. Returns false if it cannot.
__attribute__((visibility("default"))) bool heddle_plugin_register(const HeddleRegistry *registry);

#ifdef __cplusplus
}
#endif

#endif
