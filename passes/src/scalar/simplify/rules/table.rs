//! Every peephole rule, in the [language](super::language) that is described next door.
//!
//! A rule may make a program more defined but never less, and never makes code worse. Together they settle on these
//! forms, which later rules and other passes rely on: constants on the right; `x + -c` for `x - c`; shifts for powers
//! of two; strict comparisons with constants; `zext nneg` for a `sext` that needs no sign; and the constant part of an
//! address added last.

use heddle_plugin::toolkit::fold::{Int, float};
use heddle_plugin::{Flags, FloatPredicate, IntPredicate, Type};

use super::conditions::{self, both, either, extremum, is_same_bound};
use super::demanded::narrowed_to;
use super::divide;
use super::language::*;
use super::sign_bits::sign_bits;

#[rustfmt::skip]
rules! {
    |g, root|

    // Arithmetic on one bit is logic.
    bool_add:           ({Add | Sub} x y) if root.is_bool() => (Xor x y);
    bool_mul:           (Mul x y) if root.is_bool() => (And x y);

    // Addition.
    add_zero:           (Add x 0) => x;
    add_self:           (Add x x) => (Shl[root.flags] x 1);
    add_add:            (Add inner @ (Add x #a) #b) if !g.is_next_value(inner, x)
                        => (Add[joint_flags(root, inner, a, b)] x {a + b});
    add_or:             (Add (Or[DISJOINT] x #a) #b) => (Add x {a + b});
    add_sub_const:      (Add inner @ ^(Sub #a x) #b) => (Sub[joint_flags(root, inner, a, b) & NSW] {a + b} x);
    add_not:            (Add (Xor x -1) #c) => (Sub {c - 1} x);
    add_neg:            (Add (Sub 0 y) x) => (Sub x y);
    add_sub_cancel:     (Add (Sub x y) y) => x;
    add_two_consts:     (Add ^(Add x #a) ^(Add y #b)) => (Add (Add x y) {a + b});
    add_inner_const:    (Add ^(Add ^(Add x #a) y) #b) => (Add (Add x y) {a + b});
    add_sub_inner:      (Add ^(Sub ^(Add x #a) y) #b) => (Add (Sub x y) {a + b});
    add_mul_self:       (Add ^(Mul x #c) x) => (Mul x {c + 1});
    add_mul_mul:        (Add ^(Mul x #a) ^(Mul x #b)) => (Mul x {a + b});
    add_sext_bool:      (Add ^(SExt b) x) if b.is_bool() && x.int().is_none() => (Sub x (ZExt b));

    // Subtraction.
    sub_self:           (Sub x x) => 0;
    sub_const:          (Sub x #c) => (Add[keep(root, NSW, !c.is_signed_min())] x {-c});
    sub_from_ones:      (Sub -1 x) => (Xor x {-1});
    sub_neg:            (Sub x (Sub 0 y)) => (Add x y);
    sub_add_cancel:     (Sub (Add x y) y) => x;
    sub_own_sum:        (Sub x (Add x y)) => (Sub 0 y);
    sub_own_difference: (Sub x (Sub x y)) => y;
    sub_sub_cancel:     (Sub (Sub x y) x) => (Sub 0 y);
    sub_common_addend:  (Sub (Add x y) (Add x z)) => (Sub y z);
    sub_const_add:      (Sub #a (Add x #b)) => (Sub {a - b} x);
    sub_const_sub:      (Sub #a (Sub #b x)) => (Add x {a - b});
    sub_two_consts:     (Sub ^(Add x #a) ^(Add y #b)) => (Add (Sub x y) {a - b});
    sub_wrapping_sum:   (Sub x ^(Add y #c)) if !root.has(NSW) => (Add (Sub x y) {-c});
    neg_sub:            (Sub 0 ^(Sub x y)) => (Sub y x);
    neg_mul:            (Sub 0 ^(Mul x #c)) => (Mul x {-c});
    sub_own_bits:       (Sub x ^(And x #c)) => (And x {!c});

    // Multiplication.
    mul_zero:           (Mul _ 0) => 0;
    mul_minus_one:      (Mul x -1) => (Sub[root.flags & NSW] 0 x);
    mul_mul:            (Mul (Mul x #a) #b) => (Mul x {a * b});
    mul_pow2:           (Mul x #c) if c.is_power_of_two()
                        => (Shl[keep(root, NSW, !c.is_negative()) | root.flags & NUW] x {c.trailing_zeros()});
    mul_shl:            (Mul ^(Shl x #s) #c) => (Mul x {c << s});
    mul_exact_quotient: (Mul ({SDiv | UDiv}[EXACT] x y) y) => x;
    mul_exact_shift:    (Mul ^(AShr[EXACT] x #s) #c) if (c >> s) << s == c => (Mul x {c >> s});
    mul_one_shifted:    (Mul ^(Shl 1 s) x) => (Shl x s);
    mul_neg_neg:        (Mul (Sub 0 x) (Sub 0 y)) => (Mul x y);
    mul_bool:           (Mul ^(ZExt b) x) if b.is_bool() => (Select b x 0);

    // Division.
    div_one:            ({UDiv | SDiv} x 1) => x;
    rem_one:            ({URem | SRem} _ 1) => 0;
    sdiv_minus_one:     (SDiv x -1) => (Sub[NSW] 0 x);
    srem_minus_one:     (SRem _ -1) => 0;
    udiv_pow2:          (UDiv x #c) if c.is_power_of_two() => (LShr[root.flags] x {c.trailing_zeros()});
    urem_pow2:          (URem x #c) if c.is_power_of_two() => (And x {c - 1});
    udiv_shifted:       (UDiv x (Shl 1 s)) => (LShr x s);
    urem_shifted:       (URem x y @ (Shl 1 _)) => (And x (Add y {-1}));
    urem_small:         (URem x #c) if g.possible(x) < c.bits => x;
    udiv_udiv:          (UDiv (UDiv x #a) #b), let Some(c) = a.checked_mul(b, false) => (UDiv x c);
    udiv_product:       (UDiv (Mul[NUW] x y) y) => x;
    sdiv_product:       (SDiv (Mul[NSW] x y) y) => x;
    sdiv_exact_pow2:    (SDiv[EXACT] x #c) if is_positive_pow2(c) => (AShr[EXACT] x {c.trailing_zeros()});
    sdiv_unsigned:      (SDiv x y) if g.is_non_negative(x) && g.is_non_negative(y) => (UDiv[root.flags] x y);
    srem_unsigned:      (SRem x y) if g.is_non_negative(x) && g.is_non_negative(y) => (URem x y);
    div_narrow:         ({op @ (UDiv | URem)} x y)
                        if root.ty == Type::I64 && y.int().is_none() && (g.possible(x) | g.possible(y)) >> 32 == 0
                        => (ZExt (op (Trunc[Type::I32] x) (Trunc[Type::I32] y)));
    div_exact:          ({UDiv | SDiv}[EXACT] x #c) if g.is_late() && c != 0 => {divide::exact(g, root.opcode, x, c)};
    udiv_const:         (UDiv x #c) if g.is_late() && c != 0 && !g.is_tiny() => {divide::unsigned(g, x, c)};
    sdiv_const:         (SDiv x #c) if g.is_late() && c != 0 && !g.is_tiny() => {divide::signed(g, x, c)};
    urem_const:         (URem x #c) if g.is_late() && c != 0 => (Sub x (Mul (UDiv x c) c));
    srem_const:         (SRem x #c) if g.is_late() && c != 0 => (Sub x (Mul (SDiv x c) c));

    // Shifts.
    shift_by_zero:      ({Shl | LShr | AShr} x 0) => x;
    shift_too_far:      ({Shl | LShr | AShr} _ #s) if !s.is_shift_amount() => 0;
    shift_twice:        ({op @ (Shl | LShr)} inner @ ({Shl | LShr} x #a) #b)
                        if inner.opcode == op && (a + b).is_shift_amount() => (op[root.flags & inner.flags] x {a + b});
    ashr_twice:         (AShr (AShr x #a) #b) => (AShr x {(a + b).bits.min(x.width() - 1)});
    ashr_unsigned:      (AShr x s) if g.is_non_negative(x) => (LShr[root.flags] x s);
    lshr_undoes_shl:    (LShr (Shl[NUW] x s) s) => x;
    ashr_undoes_shl:    (AShr (Shl[NSW] x s) s) => x;
    shl_undoes_exact:   (Shl ({LShr | AShr}[EXACT] x s) s) => x;
    lshr_shl_further:   (LShr ^(Shl[NUW] x #a) #b) if b > a.bits => (LShr x {b - a});
    lshr_shl_shorter:   (LShr ^(Shl[NUW] x #a) #b) if a > b.bits => (Shl[NUW] x {a - b});
    lshr_shl_spare:     (LShr (Shl x #a) #b) if b >= a.bits && (g.possible(x) << a) >> a == g.possible(x)
                            => (LShr x {b - a});
    ashr_shl_nsw:       (AShr ^(Shl[NSW] x #a) #b) if b > a.bits => (AShr x {b - a});
    shl_exact_further:  (Shl ({LShr | AShr}[EXACT] x #a) #b) if b > a.bits => (Shl x {b - a});
    lshr_shl:           (LShr (Shl x #s) #s) if is_cheap_mask(g, Int::ones(x.ty) >> s) => (And x {Int::ones(x.ty) >> s});
    shl_shr:            (Shl ^({LShr | AShr} x #s) #s) if is_cheap_mask(g, Int::ones(x.ty) << s)
                        => (And x {Int::ones(x.ty) << s});
    ashr_shl_idle:      (AShr (Shl x #s) #s) if sign_bits(g, x) > s.bits => x;
    ashr_shl:           (AShr ^(Shl x #s) #s), let kept @ (8 | 16 | 32) = x.width() - s.bits
                        => (SExt (Trunc[Type::int(kept as u32)] x));
    shift_by_srem:      ({op @ (Shl | LShr | AShr)} x ^(SRem s #c)) if is_positive_pow2(c) && (-c).bits >= x.width()
                        => (op x (And s {c - 1}));
    shift_by_wide_srem: ({op @ (Shl | LShr | AShr)} x ^({ZExt | SExt} ^(SRem s #c)))
                        if is_positive_pow2(c) && (-c).bits >= x.width() => (op x (ZExt (And s {c - 1})));
    shl_mul:            (Shl ^(Mul x #c) #s) => (Mul x {c << s});
    shl_demands:        (Shl x #s), let Some(y) = narrowed_to(g, x, Int::ones(x.ty) >> s) => (Shl y s);
    shr_demands:        ({op @ (LShr | AShr)} x #s), let Some(y) = narrowed_to(g, x, Int::ones(x.ty) << s) => (op y s);

    // And.
    and_self:           (And x x) => x;
    and_and:            (And (And x #a) #b) => (And x {a & b});
    and_idle:           (And x y) if g.possible(x) & !g.known(y).sure == 0 => x;
    and_again:          (And inner @ (And x _) x) => inner;
    and_absorb:         (And (Or x _) x) => x;
    and_not_self:       (And (Xor x -1) x) => 0;
    and_demands:        (And x #c), let Some(y) = narrowed_to(g, x, c) => (And y c);
    and_or_and:         (And ^(Or ^(And x #m) #a) #b) => (Or (And x {m & b}) {a & b});
    and_sext_bool:      (And (SExt b) #c) if b.is_bool() => (Select b c 0);
    and_of_ors:         (And ^(Or x y) ^(Or x z)) => (Or x (And y z));
    and_of_nots:        (And ^(Xor x -1) ^(Xor y -1)) => (Xor (Or x y) {-1});
    and_tests:          (And a @ (ICmp _ _) b @ (ICmp _ _)), let Some(joint) = both(g, a, b) => joint;
    and_all_zero:       (And ^(ICmp[Eq] x 0) ^(ICmp[Eq] y 0)) if x.ty == y.ty && x.ty.is_int() => (ICmp[Eq] (Or x y) 0);

    // Or.
    or_self:            (Or x x) => x;
    or_or:              (Or (Or x #a) #b) => (Or x {a | b});
    or_idle:            (Or x y) if g.possible(y) & !g.known(x).sure == 0 => x;
    or_again:           (Or inner @ (Or x _) x) => inner;
    or_absorb:          (Or (And x _) x) => x;
    or_not_self:        (Or (Xor x -1) x) => {-1};
    or_demands:         (Or x #c), let Some(y) = narrowed_to(g, x, !c) => (Or y c);
    or_of_ands:         (Or ^(And x y) ^(And x z)) => (And x (Or y z));
    or_of_nots:         (Or ^(Xor x -1) ^(Xor y -1)) => (Xor (And x y) {-1});
    or_choose_bits:     (Or ^(And ^(Xor m -1) y) ^(And m x)) => (Xor (And (Xor x y) m) y);
    or_tests:           (Or a @ (ICmp _ _) b @ (ICmp _ _)), let Some(joint) = either(g, a, b) => joint;
    or_any_set:         (Or ^(ICmp[Ne] x 0) ^(ICmp[Ne] y 0)) if x.ty == y.ty && x.ty.is_int() => (ICmp[Ne] (Or x y) 0);

    // Rotations.
    rotate_const:       ({Or | Xor | Add} (Shl x #a) (LShr x #b))
                        if is_register(x.ty) && a != 0 && b != 0 && a.bits.checked_add(b.bits) == Some(x.width())
                        => (FunnelShl x x a);
    rotate_left:        ({Or | Xor | Add} (Shl x s) (LShr x (Sub #w s))) if is_register(x.ty) && w == x.width()
                        => (FunnelShl x x s);
    rotate_right:       ({Or | Xor | Add} (LShr x s) (Shl x (Sub #w s))) if is_register(x.ty) && w == x.width()
                        => (FunnelShr x x s);
    rotate_left_wide:   (Or (Shl x s @ (ZExt n)) (LShr x (ZExt (Sub #w n)))) if is_register(x.ty) && w == x.width()
                        => (FunnelShl x x s);
    rotate_right_wide:  (Or (LShr x s @ (ZExt n)) (Shl x (ZExt (Sub #w n)))) if is_register(x.ty) && w == x.width()
                        => (FunnelShr x x s);
    rotate_left_safe:   (Or (Shl x a) (LShr x b))
                        if is_register(x.ty) && conditions::are_opposite_amounts(g, a, b, x.width())
                        => (FunnelShl x x a);
    rotate_right_safe:  (Or (LShr x a) (Shl x b))
                        if is_register(x.ty) && conditions::are_opposite_amounts(g, a, b, x.width())
                        => (FunnelShr x x a);
    funnel_masked:      ({op @ (FunnelShl | FunnelShr)} x y (And s #m))
                        if is_register(x.ty) && !m & (x.width() - 1) == 0 => (op x y s);
    funnel_shl_zero:    (FunnelShl x _ 0) => x;
    funnel_shr_zero:    (FunnelShr _ y 0) => y;
    swap_twice:         (ByteSwap (ByteSwap x)) => x;

    // Exclusive or.
    xor_zero:           (Xor x 0) => x;
    xor_self:           (Xor x x) => 0;
    xor_xor:            (Xor (Xor x #a) #b) => (Xor x {a ^ b});
    xor_cancel:         (Xor (Xor x y) x) => y;
    xor_of_ands:        (Xor ^(And x y) ^(And x z)) => (And x (Xor y z));
    xor_choose_bits:    (Xor ^(And ^(Xor m -1) y) ^(And m x)) => (Xor (And (Xor x y) m) y);
    not_icmp:           (Xor (ICmp[p] x y) 1) => (ICmp[p.inverse()] x y);
    not_fcmp:           (Xor test @ ^(FCmp[p] x y) 1) => (FCmp[p.inverse(), test.flags] x y);
    not_add:            (Xor ^(Add x #c) -1) => (Sub {!c} x);
    not_sub:            (Xor ^(Sub #c x) -1) => (Add x {!c});
    not_zext_test:      (Xor ^(ZExt ^(ICmp[p] x y)) 1) => (ZExt (ICmp[p.inverse()] x y));
    logic_on_bools:     ({op @ (And | Or | Xor)} ^(ZExt a) ^(ZExt b)) if a.is_bool() && b.is_bool() => (ZExt (op a b));

    // Minimum, maximum and magnitude.
    extremum_self:      ({SMin | SMax | UMin | UMax} x x) => x;
    extremum_twice:     ({op @ (SMin | SMax | UMin | UMax)} inner @ ({SMin | SMax | UMin | UMax} x #a) #b)
                        if inner.opcode == op => (op x (op a b));
    extremum_decided:   ({SMin | SMax | UMin | UMax} x #c),
                        let Some(keeps) = conditions::keeps_operand(g, root.opcode, x, c)
                        => {if keeps { Part::from(x) } else { c.into() }};
    abs_idle:           (Abs x) if g.is_non_negative(x) => x;
    abs_neg:            (Abs (Sub 0 x)) => (Abs x);

    // Changes of width.
    trunc_trunc:        (Trunc (Trunc x)) => (Trunc x);
    trunc_field:        (Trunc ^(LShr (Trunc x) #s)) if s.bits <= s.width() - root.width()
                            => (Trunc (LShr x {s.zext(x.ty)}));
    trunc_extension:    (Trunc ({op @ (ZExt | SExt)} x)) => (op x);
    trunc_sign_bit:     (Trunc ^(LShr x #s)) if root.is_bool() && s == x.width() - 1 => (ICmp[Slt] x 0);
    trunc_demands:      (Trunc x), let Some(y) = narrowed_to(g, x, Int::ones(root.ty).zext(x.ty)) => (Trunc y);
    extend_zext:        ({ZExt | SExt} (ZExt x)) => (ZExt x);
    sext_sext:          (SExt (SExt x)) => (SExt x);
    zext_trunc_idle:    (ZExt t @ (Trunc x)) if t.has(NUW) || g.possible(x) >> t.width() == 0 => (ZExt x);
    sext_trunc_idle:    ({SExt | ZExt} t @ (Trunc x))
                        if extends_sign(root) && (t.has(NSW) || sign_bits(g, x) > x.width() - t.width()) => (SExt x);
    zext_trunc:         (ZExt t @ ^(Trunc x)) if x.ty == root.ty && t.width() < 32 => (And x {t.ty.mask()});
    zext_masked_trunc:  (ZExt ^(And (Trunc x) #c)) if x.ty == root.ty && is_cheap_mask(g, c.zext(x.ty))
                        => (And x {c.zext(x.ty)});
    sext_counter:       ({SExt | ZExt} ^({op @ (Add | Sub | Mul)}[NSW] (Trunc[NSW] x) y))
                        if extends_sign(root) && x.ty == root.ty => (op[NSW] x (SExt y));
    sext_from_counter:  ({SExt | ZExt} ^(Sub[NSW] y (Trunc[NSW] x))) if extends_sign(root) && x.ty == root.ty
                        => (Sub[NSW] (SExt y) x);
    sext_shl_counter:   ({SExt | ZExt} ^(Shl[NSW] (Trunc[NSW] x) #s)) if extends_sign(root) && x.ty == root.ty
                        => (Shl[NSW] x {s.zext(x.ty)});
    zext_bit_test:      (ZExt ^(ICmp[Ne] x 0)) if x.ty.is_int() && g.possible(x) == 1 => (ZExt x);
    zext_sign_test:     (ZExt ^(ICmp[Slt] x 0)) if x.ty == root.ty => (LShr x {x.width() - 1});
    sext_sign_test:     (SExt ^(ICmp[Slt] x 0)) if x.ty == root.ty => (AShr x {x.width() - 1});
    cast_select:        ({op @ (Trunc | ZExt | SExt)} ^(Select c #a #b)) => (Select c (op a) (op b));
    sext_unsigned:      (SExt x) if g.is_non_negative(x) => (ZExt[NON_NEGATIVE] x);

    // Pointers.
    ptr_add_zero:       (PtrAdd p 0) => p;
    ptr_add_empty:      (PtrAdd p _) if root.imm == 0 => p;
    ptr_add_scaled:     (PtrAdd p #c) if root.imm != 1 => (PtrAdd[Scale(root.imm), root.flags] p c);
    ptr_add_twice:      (PtrAdd inner @ (PtrAdd p #a) #b) if !g.is_next_value(inner, p)
                        => (PtrAdd[Scale(1), root.flags & inner.flags & IN_BOUNDS] p {a * inner.imm + b});
    ptr_offset_last:    (PtrAdd inner @ ^(PtrAdd p #c) i) => (PtrAdd[Scale(inner.imm)] (PtrAdd[Scale(root.imm)] p i) c);
    ptr_index_add:      (PtrAdd p ^(Add i #c)) => (PtrAdd[Scale(root.imm)] (PtrAdd[Scale(root.imm)] p i) c);
    ptr_index_sext_add: (PtrAdd p wide @ ^({SExt | ZExt} (Add[NSW] i #c))) if extends_sign(wide)
                        => (PtrAdd[Scale(root.imm)] (PtrAdd[Scale(root.imm)] p (SExt[wide.ty] i)) {c.sext(wide.ty)});
    ptr_index_zext_add: (PtrAdd p wide @ ^(ZExt (Add[NUW] i #c)))
                        => (PtrAdd[Scale(root.imm)] (PtrAdd[Scale(root.imm)] p (ZExt[wide.ty] i)) {c.zext(wide.ty)});
    ptr_index_low_bits: (PtrAdd p wide @ ^(ZExt ({Add | Or} i #c))) if g.possible(i) & c.bits == 0
                        => (PtrAdd[Scale(root.imm)] (PtrAdd[Scale(root.imm)] p (ZExt[wide.ty] i)) {c.zext(wide.ty)});
    ptr_index_shl:      (PtrAdd p (Shl i #s)) if (1..=largest_scale(g)).contains(&(s.with(root.imm) << s).bits),
                        let scale = (s.with(root.imm) << s).bits
                        => (PtrAdd[Scale(scale)] p i);
    ptr_index_mul:      (PtrAdd p ^(Mul i #c)) if !(c * root.imm).is_negative()
                        => (PtrAdd[Scale((c * root.imm).bits)] p i);
    ptr_index_exact:    (PtrAdd p (AShr[EXACT] bytes #s)) if s.with(1) << s == root.imm => (PtrAdd[Scale(1)] p bytes);
    ptr_distance:       (Sub (PtrToInt q @ (PtrAdd p i)) (PtrToInt p)) if root.ty == i.ty => (Mul i {q.imm});
    ptr_distance_both:  (Sub (PtrToInt q @ (PtrAdd p i)) (PtrToInt r @ (PtrAdd p j)))
                        if root.ty == i.ty && q.imm == r.imm => (Mul (Sub i j) {q.imm});
    ptr_round_trip:     (IntToPtr x @ (PtrToInt p)) if x.width() == 64 => p;
    int_round_trip:     (PtrToInt (IntToPtr x)) => (ZExt x);
    bitcast_idle:       (Bitcast x) if x.ty == root.ty => x;
    bitcast_twice:      (Bitcast (Bitcast x)) => (Bitcast x);

    // Comparisons.
    cmp_self:           (ICmp[p] x x) => {p.holds_for(std::cmp::Ordering::Equal)};
    cmp_mask_sign:      (ICmp[Slt] (SExt b) 0) if b.is_bool() => b;
    cmp_decided:        (ICmp[p] x #c), let Some(truth) = conditions::decide(g, p, x, c) => truth;
    cmp_strict:         (ICmp[p] x #c) if !p.is_equality(), let Some((q, d)) = conditions::plainer(p, c)
                        => (ICmp[q] x d);
    cmp_bool:           (ICmp[p @ (Eq | Ne)] x #c) if x.is_bool() => (Xor x {(p == Eq) == (c == 0)});
    cmp_bools:          (ICmp[p @ (Eq | Ne)] x y) if x.is_bool() => (Xor (Xor x y) {p == Eq});
    cmp_zext_const:     (ICmp[p] wide @ (ZExt x) #c) if x.is_bool() || g.has_one_use(wide),
                        let Some(d) = c.fit(x.ty, false) => (ICmp[p.to_unsigned()] x d);
    cmp_sext_const:     (ICmp[p] wide @ (SExt x) #c) if x.is_bool() || g.has_one_use(wide),
                        let Some(d) = c.fit(x.ty, true) => (ICmp[p] x d);
    cmp_zext_zext:      (ICmp[p] ^(ZExt x) ^(ZExt y)) if x.ty == y.ty => (ICmp[p.to_unsigned()] x y);
    cmp_sext_sext:      (ICmp[p] ^(SExt x) ^(SExt y)) if x.ty == y.ty => (ICmp[p] x y);
    cmp_masked_zext:    (ICmp[p @ (Eq | Ne)] ^(And ^(ZExt x) #m) #c), let Some(d) = c.fit(x.ty, false)
                        => (ICmp[p] (And x {m.zext(x.ty)}) d);
    cmp_difference:     (ICmp[p @ (Eq | Ne)] ^({Sub | Xor} x y) 0) => (ICmp[p] x y);
    cmp_signed_gap:     (ICmp[p @ (Slt | Sgt)] ^(Sub[NSW] x y) #c), let Some(q) = conditions::against_zero(p, c)
                        => (ICmp[q] x y);
    cmp_add_equal:      (ICmp[p @ (Eq | Ne)] ^(Add x #a) #b) => (ICmp[p] x {b - a});
    cmp_xor_equal:      (ICmp[p @ (Eq | Ne)] ^(Xor x #a) #b) => (ICmp[p] x {a ^ b});
    cmp_sub_equal:      (ICmp[p @ (Eq | Ne)] ^(Sub #a x) #b) => (ICmp[p] x {a - b});
    cmp_add_signed:     (ICmp[p @ (Slt | Sgt)] ^(Add[NSW] x #a) #b), let Some(c) = b.checked_sub(a, true)
                        => (ICmp[p] x c);
    cmp_add_unsigned:   (ICmp[p @ (Ult | Ugt)] ^(Add[NUW] x #a) #b), let Some(c) = b.checked_sub(a, false)
                        => (ICmp[p] x c);
    cmp_own_sum:        (ICmp[p] sum @ (Add x y) x) if cannot_wrap(p, sum) => (ICmp[p] y 0);
    cmp_common_addend:  (ICmp[p] a @ ^(Add x z) b @ ^(Add y z)) if cannot_wrap(p, a) && cannot_wrap(p, b)
                        => (ICmp[p] x y);
    cmp_plus_one:       (ICmp[p @ (Sle | Sgt)] ^(Add[NSW] x 1) y) if y.int().is_none() && !x.is_bool()
                        => (ICmp[if p == Sle { Slt } else { Sge }] x y);
    cmp_minus_one:      (ICmp[p @ (Sge | Slt)] ^(Add[NSW] x -1) y) if y.int().is_none()
                        => (ICmp[if p == Sge { Sgt } else { Sle }] x y);
    cmp_single_bit:     (ICmp[p @ (Eq | Ne)] bit @ (And _ #m) #m) if m.is_power_of_two() => (ICmp[p.inverse()] bit 0);
    cmp_sign_bit:       (ICmp[p @ (Eq | Ne)] ^(And x #m) 0) if m.is_signed_min()
                        => (ICmp[if p == Eq { Sge } else { Slt }] x 0);
    cmp_shifted_sign:   (ICmp[p @ (Eq | Ne)] ^({LShr | AShr} x #s) 0) if s == x.width() - 1
                        => (ICmp[if p == Eq { Sge } else { Slt }] x 0);
    cmp_shifted_field:  (ICmp[p @ (Eq | Ne)] ^(And ^(LShr x #s) #m) #c) if (c << s) >> s == c && is_cheap_mask(g, m << s)
                        => (ICmp[p] (And x {m << s}) {c << s});
    cmp_exact_shift:    (ICmp[p] ^(AShr[EXACT] x #s) #c) if (c << s).ashr(s.bits) == c && is_cheap_mask(g, c << s)
                        => (ICmp[p] x {c << s});
    cmp_shl_zero:       (ICmp[p @ (Eq | Ne)] shifted @ (Shl x _) 0) if shifted.flags.intersects(NSW | NUW)
                        => (ICmp[p] x 0);
    cmp_srem_pow2:      (ICmp[p @ (Eq | Ne)] ^(SRem x #c) 0) if c.is_power_of_two() => (ICmp[p] (And x {c - 1}) 0);
    cmp_ptr_to_int:     (ICmp[p] a @ (PtrToInt x) (PtrToInt y)) if a.width() == 64 => (ICmp[p] x y);
    cmp_ptr_to_const:   (ICmp[p] a @ (PtrToInt x) 0) if a.width() == 64 => (ICmp[p] x 0);
    cmp_int_to_ptr:     (ICmp[p] (IntToPtr x) #c) if x.width() == 64 => (ICmp[p] x {c.zext(x.ty)});
    cmp_own_offset:     (ICmp[p @ (Eq | Ne)] q @ (PtrAdd base #c) base) => {(c * q.imm == 0) == (p == Eq)};
    cmp_select_consts:  (ICmp[p] (Select c #a #b) #k) => (Select c {a.compare(p, k)} {b.compare(p, k)});
    cmp_select_yes:     (ICmp[p] ^(Select c #a y) #k) => (Select c {a.compare(p, k)} (ICmp[p] y k));
    cmp_select_no:      (ICmp[p] ^(Select c x #b) #k) => (Select c (ICmp[p] x k) {b.compare(p, k)});

    // Selection. `a ? b : false` and `a ? true : b` are `&&` and `||`, which unlike `And` and `Or` stop poison.
    select_decided:     (Select #c x y) => {if c == 1 { x } else { y }};
    select_same:        (Select _ x x) => x;
    select_not:         (Select (Xor c 1) x y) => (Select[root.flags] c y x);
    select_again_yes:   (Select c (Select c x _) y) => (Select c x y);
    select_again_no:    (Select c x (Select c _ y)) => (Select c x y);
    select_to_zext:     (Select c 1 0) if root.ty.is_int() => (ZExt c);
    select_not_to_zext: (Select c 0 1) if root.ty.is_int() => (ZExt (Xor c 1));
    select_to_sext:     (Select c -1 0) if root.ty.is_int() => (SExt c);
    select_successor:   (Select c #a #b) if root.ty.is_int() && a == b + 1 => (Add (ZExt c) b);
    select_pow2:        (Select c #a 0) if root.ty.is_int() && a.is_power_of_two()
                        => (Shl (ZExt c) {a.trailing_zeros()});
    select_own_yes:     (Select c c y) => (Select c true y);
    select_own_no:      (Select c x c) => (Select c x false);
    select_and_not:     (Select ^(ICmp[p] x y) 0 b) if root.is_bool() => (Select (ICmp[p.inverse()] x y) b false);
    select_or_not:      (Select ^(ICmp[p] x y) b 1) if root.is_bool() => (Select (ICmp[p.inverse()] x y) true b);
    select_excluded:    (Select (Select (ICmp[p] x y) _ 0) 0 other @ (ICmp[q] x y)) if q == p.inverse() => other;
    select_and_tests:   (Select a @ (ICmp _ _) b @ (ICmp _ _) 0), let Some(joint) = both(g, a, b) => joint;
    select_or_tests:    (Select a @ (ICmp _ _) 1 b @ (ICmp _ _)), let Some(joint) = either(g, a, b) => joint;
    select_both_fields: (Select ^(ICmp[Eq] ^(And x #m) #a) ^(ICmp[Eq] ^(And x #n) #b) 0)
                        if m & n == 0 && a & !m == 0 && b & !n == 0 => (ICmp[Eq] (And x {m | n}) {a | b});
    select_either_bits: (Select ^(ICmp[Ne] ^(And x #m) 0) 1 ^(ICmp[Ne] ^(And x #n) 0)) => (ICmp[Ne] (And x {m | n}) 0);
    select_if_equal:    (Select (ICmp[p @ (Eq | Ne)] a b) x y)
                        if root.ty.is_int() && (a == x && b == y || a == y && b == x) => {if p == Eq { y } else { x }};
    select_if_null:     (Select (ICmp[Eq] x 0) 0 x) => x;
    select_unless_null: (Select (ICmp[Ne] x 0) x 0) => x;
    select_wide_zero:   (Select (ICmp[Ne] x 0) wide @ ({ZExt | SExt} x) 0) => wide;
    select_extremum:    (Select (ICmp[p] x y) x y) if root.ty.is_int(), let Some(op) = extremum(p) => (op x y);
    select_opposite:    (Select (ICmp[p] x y) y x) if root.ty.is_int(), let Some(op) = extremum(p.swapped())
                        => (op x y);
    select_clamp:       (Select (ICmp[p] x #a) x #b) if root.ty.is_int() && is_same_bound(p, a, b),
                        let Some(op) = extremum(p) => (op x b);
    select_clamp_away:  (Select (ICmp[p] x #a) #b x) if root.ty.is_int() && is_same_bound(p, a, b),
                        let Some(op) = extremum(p.swapped()) => (op x b);
    select_abs:         (Select (ICmp[Slt] x #c) neg @ (Sub 0 x) x) if matches!(c.signed(), 0 | 1)
                        => (Abs[abs_flags(neg)] x);
    select_abs_swapped: (Select (ICmp[Sgt] x #c) x neg @ (Sub 0 x)) if matches!(c.signed(), 0 | -1)
                        => (Abs[abs_flags(neg)] x);
    select_increment:   (Select c next @ ^(Add x 1) x) => (Add[next.flags] x (ZExt c));
    select_else_next:   (Select (ICmp[p] a b) x next @ ^(Add x 1))
                        => (Add[next.flags] x (ZExt (ICmp[p.inverse()] a b)));
    select_decrement:   (Select c ^(Add x -1) x) => (Sub x (ZExt c));
    select_operand:     (Select c a @ ^({op @ (Add | Sub | And | Or | Xor)} x y)
                                  b @ ^({Add | Sub | And | Or | Xor} x z))
                        if b.opcode == op => (op[a.flags & b.flags] x (Select c y z));
    fold_into_select:   ({op @ (Add | Mul | And | Or | Xor | Shl | LShr | AShr)} ^(Select c #a #b) #k)
                        => (Select c (op a k) (op b k));

    // Floating point. Every result is the same number, though perhaps another NaN.
    fadd_zero:          (FAdd x #c) if float::is(c, -0.0) || float::is(c, 0.0) && root.has(Flags::NO_SIGNED_ZEROS) => x;
    fsub_zero:          (FSub x 0) => x;
    fsub_from_zero:     (FSub #c x) if float::is(c, -0.0) => (FNeg[root.flags] x);
    fadd_neg:           (FAdd (FNeg y) x) => (FSub[root.flags] x y);
    fsub_neg:           (FSub x (FNeg y)) => (FAdd[root.flags] x y);
    fmul_one:           ({FMul | FDiv} x #c) if float::is(c, 1.0) => x;
    fmul_minus_one:     ({FMul | FDiv} x #c) if float::is(c, -1.0) => (FNeg[root.flags] x);
    fmul_two:           (FMul x #c) if float::is(c, 2.0) => (FAdd[root.flags] x x);
    fmul_neg_neg:       ({op @ (FMul | FDiv)} (FNeg x) (FNeg y)) => (op[root.flags] x y);
    fmul_neg_const:     ({op @ (FMul | FDiv)} (FNeg x) #c) => (op[root.flags] x (FNeg c));
    fdiv_pow2:          (FDiv x #c), let Some(inverse) = float::exact_inverse(c) => (FMul[root.flags] x inverse);
    fneg_fneg:          (FNeg (FNeg x)) => x;
    fabs_sign_change:   (FAbs ({FNeg | FAbs} x)) => (FAbs x);
    fcmp_constant:      (FCmp[p @ (FloatPredicate::False | FloatPredicate::True)] _ _) => {p == FloatPredicate::True};
    fcmp_widened:       (FCmp[p] (FpExt x) (FpExt y)) => (FCmp[p, root.flags] x y);
    fcmp_widened_const: (FCmp[p] (FpExt x) #c), let Some(d) = float::exactly(c, x.ty) => (FCmp[p, root.flags] x d);
    uitofp_signed:      (UiToFp x) if g.is_non_negative(x) => (SiToFp x);
    select_fmin:        (Select (FCmp[p] x y) x y) if is_relaxed(root), let Some(less) = conditions::is_less(p),
                        let op = if less { MinNum } else { MaxNum } => (op[root.flags] x y);
    select_fmax:        (Select (FCmp[p] x y) y x) if is_relaxed(root), let Some(less) = conditions::is_less(p),
                        let op = if less { MaxNum } else { MinNum } => (op[root.flags] x y);
    select_fabs:        (Select (FCmp[p] x 0) (FNeg x) x) if is_relaxed(root) && conditions::is_less(p) == Some(true)
                        => (FAbs x);
    select_fabs_swapped: (Select (FCmp[p] x 0) x (FNeg x)) if is_relaxed(root) && conditions::is_less(p) == Some(false)
                        => (FAbs x);
}

/// The flags, if the term has them and they still hold.
fn keep(term: Term, flags: Flags, holds: bool) -> Flags {
    if holds { term.flags & flags } else { Flags::NONE }
}

/// The flags of `x + (a + b)`, given `outer = inner + b` and `inner = x + a`.
fn joint_flags(outer: Term, inner: Term, a: Int, b: Int) -> Flags {
    let signed = keep(outer, NSW, a.checked_add(b, true).is_some());
    (signed | keep(outer, NUW, a.checked_add(b, false).is_some())) & inner.flags
}

fn abs_flags(negation: Term) -> Flags {
    if negation.has(NSW) { Flags::EDGE_POISON } else { Flags::NONE }
}

/// Whether a sum orders as the exact sum would.
fn cannot_wrap(predicate: IntPredicate, sum: Term) -> bool {
    predicate.is_equality() || sum.has(if predicate.is_signed() { NSW } else { NUW })
}

fn extends_sign(extension: Term) -> bool {
    extension.opcode == SExt || extension.has(NON_NEGATIVE)
}

/// Whether a float operation may ignore NaNs and the sign of zero.
fn is_relaxed(term: Term) -> bool {
    term.has(Flags::NO_NANS | Flags::NO_SIGNED_ZEROS)
}

fn is_positive_pow2(number: Int) -> bool {
    number.is_power_of_two() && !number.is_negative()
}

fn is_register(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64)
}

/// Whether a constant can be part of an instruction, or masking with it is a zero extension.
fn is_cheap_mask(g: &impl Graph, mask: Int) -> bool {
    g.machine().is_immediate(mask.signed()) || mask == u64::from(u32::MAX)
}

/// The greatest factor by which an address can scale its index.
fn largest_scale(g: &impl Graph) -> u64 {
    1 << (g.machine().index_scales | 1).ilog2()
}
