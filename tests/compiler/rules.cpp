#include "rules.hpp"

namespace weft::tests {

using enum Elements;
using enum ScalarType;

const std::vector<ScalarType> kElements{Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64};

const std::vector<std::string_view> kDefinitions{
    "def small_$T(x) = $T(i32(x) & 7) * unit",
    "def affine(p, q) = (p.0 * q.0, p.1 * q.0 + q.1)",
    "def last_set(x, y) = where(y != 0, y, x)",
    "def first_set(x, y) = if x != 0 then x else y",
    "def split(n, parts) = [(i + 1) * (i + 1) * n / (parts * parts) - i * i * n / (parts * parts) for i < parts]",
    "def repeat_$T(f, k: i64, x: $T) -> $T = if k <= 0 then x else repeat_$T(f, k - 1, f(k, x))",
    "def repeat_all_$T(f, k: i64, x: $T[_]) -> $T[_] = if k <= 0 then x else repeat_all_$T(f, k - 1, f(k, x))",
    "def ping_$T(f, k: i64, x: $T) -> $T = if k <= 0 then x else pong_$T(f, k - 1, f(k, x))\n"
    "def pong_$T(f, k: i64, x: $T) -> $T = if k <= 0 then f(k, x) else ping_$T(f, k - 2, x)",
    "def tree_$T(f, k: i64, x: $T) -> $T = if k <= 0 then x else f(tree_$T(f, k - 1, x), tree_$T(f, k - 2, f(x, x)))",
    "def halves_$T(f, x: $T, a: $T[n]) -> $T =\n"
    "  if n < 2 then fold(f, x, a) else f(halves_$T(f, x, a[:n / 2]), halves_$T(f, x, a[n / 2:]))",
    "def sift_$T(p, k: i64, a: $T[n]) -> $T[_] = if n < 2 || k <= 0 then a else\n"
    "  let (x, y) = partition(v => p(v, a[n / 2]), a) in concat(sift_$T(p, k - 1, y), sift_$T(p, k - 1, x))",
};

// clang-format off
const Rules kRules{
    // Scalar operations, lifted at any rank.
    {22, Numbers, 0, 3, "$W(`T/D` {{+;-;*}} `T/{{D;D;D;}}`)"},
    {3, Numbers, 1, 3, "$W(`T/R` {{+;-;*}} `T/D`)"},
    {4, Numbers, 0, 3, "$W(`T/D` * `T/D` {{+;-}} `T/D`)"},
    {4, Numbers, 0, 3, "{{min;max}}(`T/D`, `T/D`)"},
    {2, Numbers, 0, 3, "{{abs;sign;-}}(`T/D`)"},
    {5, Integers, 0, 3, "`T/D` {{&;|;^;<<;>>}} {{`T/D`;$#}}"},
    {2, Integers, 0, 3, "{{!;popcount;clz}}(`T/D`)"},
    {3, Integers, 0, 3, "`T/D` {{/;%}} {{(`T/D` | 1);($# + 1)}}"},
    {1, Integers, 0, 3, "{{quot;rem}}(`T/D`, {{`T/D` | 1;$# + 1}})"},
    {1, Integers, 0, 3, "`T/D` ** {{(`T/D` & 7);$#}}"},
    {6, Integers, 0, 3, "$T(`U/D`)"},
    {4, Floats, 0, 3, "$W(`U/D`)"},
    {2, Floats, 0, 3, "{{floor;ceil;round}}({{`T/D` / 2;sqrt(abs(`T/D`));`T/D` % 3}})"},
    {2, Floats, 0, 3, "$W(round({{exp(;9 * sin(;9 * tanh(;9 * log(9 + ;9 * atan2(1, ;fma(2, 3, }}`T/D`)))"},
    {1, Floats, 0, 0, "$W(8 * uniform($#, `L/`))"},
    {30, Bools, 0, 3, "`N/D` {{<;<=;>;>=;==;!=}} {{`N/D`;$#}}"},
    {6, Bools, 0, 3, "(`I/D` & {{1;3;15}}) {{==;!=}} 0"},
    {8, Bools, 0, 3, "{{!;}}`B/D` {{&;|;^;==}} `B/D`"},
    {8, Bools, 0, 0, "`B/` {{&&;||}} `B/`"},
    {14, Bools, 0, 0, "{{$k;$k;2 * $k;$k + $j;$K - $k;$k % 3}} {{<;<=;>;>=;==;!=}} {{$#;$K - $#;$j;$X;$K / 2}}"},
    // Clamps and remainders at the very edge of what range analysis can prove.
    {8, Integers, 0, 0, "let $p = $k + {{-1;0;0;1}} let $q = {{0;1;$K - 2;$K - 1;$K}} in "
                        "$T({{min($p, $q);max($p, $q);min($q, $p);max($q, $p);$p {{/;%}} max($q, 1)}}) + `T/`"},
    {3, Any, 0, 3, "where(`B/D`, `T/D`, `T/D`)"},
    {3, Integers, 0, 0, "let $d = `T/` in if $d {{!=;>}} 0 then `T/` {{/;%}} $d else `T/`"},

    // Sharing, tuples and records.
    {6, Any, 0, 3, "let $x = `U/D` in `T/D x=U/D`"},
    {9, Any, 0, 3, "let $x = `T/D` in `T/D x=T/D`"},
    {9, Any, 0, 3, "let $x = `U/XS` in `T/D x=U/XS`"},
    {9, Any, 0, 3, "let $x = `U/XS ~` let $s = len($x) in `T/D s~X x=U/sS`"},
    {3, Any, 0, 3, "let $s = `L/` % ({{$X + 1;5}}) in `T/D s~X`"},
    {2, Any, 1, 3, "let $r = [{a = `U/ i<A`, b = (`V/ i<A`, $i)} for $i < $A] let $x = $r.a let $y = $r.b.0 "
                   "in `T/D x=U/A y=V/A`"},
    {2, Any, 1, 1, "let ($x, $y) = unzip(map(($u, $v) => (`T/ *A u=U/ v=V/`, `U/ *A u=U/ v=V/`), zip(`U/A`, `V/A`))) "
                   "in `T/D x=T/A y=U/A`"},

    // Maps.
    {30, Any, 1, 3, "[`T/R i<A` for $i < $A]"},
    {25, Any, 2, 3, "[`T/Q i<A h<C` for $i < $A, $h < $C]"},
    {14, Any, 1, 3, "map($x => `T/R *A x=U/S`, `U/AS`)"},
    {5, Any, 1, 3, "mapi(($i, $x, $y) => `T/R i<A x=T/R y=U/S`, `T/D`, `U/AS`)"},
    {14, Any, 1, 2, "[let $r = `U/X i<A` in `T/R i<A r=U/X` for $i < $A]"},
    {8, Any, 1, 1, "[$W(reduce($P, $E_, `T/X {{;;~}} i<A`)) for $i < $A]"},
    {3, Any, 1, 1, "[$W(reduce($P, $E_, [`T/ i<A h<X` for $h < {{min($i, $X);$i % ($X + 1)}}])) for $i < $A]"},
    {2, Any, 1, 3, "replicate($A, `T/R`)"},
    {2, Any, 1, 3, "let $a = [`T/R`, `T/R`, `T/R`] in [$a[`L/ i<A` % 3] for $i < $A]"},
    {2, Any, 0, 2, "[`T/D`, `T/D`{{;, `T/D`, `T/D`, `T/D`}}][`L/` & 1]"},
    {3, Any, 1, 2, "along(1, $v => `T/ *A v=U/X`, `U/AX`) |> map($x => `T/R *A x=T/`)"},
    {2, Any, 2, 2, "along({{0, $v => `T/A *C v=T/A`;1, $v => `T/C *A v=T/C`}}, `T/D`)"},

    // Indexing.
    {14, Any, 0, 2, "`T/KD ^`[{{$K - 1 - $k;($k + $%) % $K;min($k + $#, $K - 1);max($k - $#, 0);$k / 2;"
                    "min(max($k + $j - $#, 0), $K - 1);($k + $j) % $K;($k * 3 + $#) % $K;`L/` % $K}}]"},
    {8, Any, 0, 1, "`T/KJD ^`[{{$k;($k + $%) % $K;max($k - 1, 0)}}, {{$j;($j + $%) % $J;min($j + 1, $J - 1)}}]"},
    {4, Any, 0, 2, "`T/KD{{ ^;}}`[{{$k;$k - $k;$k / $K;min($k + $K, $K - 1);max($k - $K, 0);min($k, $j);"
                   "if $k < $K then 0 else $k;$k * $J / $J}}]"},
    {3, Any, 1, 2, "`T/AKR{{ ^;}}`[:, $k]"},
    {5, Any, 1, 3, "let $a = `T/D` in [$a[{{$i;$A - 1 - $i;($i + 1) % $A}}] for $i < $A]"},
    {5, Any, 1, 2, "let $a = `U/XR` in [if $X > 0 then `T/XR i<A a=U/XR`[{{$i % $X;0}}] else `T/R` for $i < $A]"},
    {5, Any, 1, 2, "let $a = `U/D` in {{reverse(;rotate(1, ;(}}[`T/D i<A a=U/D`[$i] for $i < $A])"},
    {7, Any, 0, 2, "let $p = {{$k + $%;$k * 2 + $%;$k - $j;$K - $k;$k + $X / 2;$k * $J + $j}} "
                   "in if {{$p >= 0 && $p < $X;!($p < 0 || $p >= $X)}} then `T/XD ^`[$p] else `T/D`"},
    {4, Any, 0, 2, "let $p = `L/` in if 0 <= $p && $p < $X then `T/XD`[$p] else `T/D`"},
    {3, Any, 0, 2, "if $X {{>;!=}} 0 then `T/XD`[{{0;$X - 1;$X / 2;`L/` % $X}}] else `T/D`"},
    {3, Any, 1, 3, "if $X == 0 then `T/D` else gather(`T/XR`, `L/A` % $X)"},
    {2, Any, 1, 3, "gather(`T/D`, argsort(`N/A`))"},

    // Shapes.
    {5, Any, 1, 3, "{{reverse(;rotate($%, ;rotate(`L/`, }}`T/D`)"},
    {6, Any, 2, 3, "transpose(`T/CAQ`)"},
    {3, Any, 1, 3, "let $s = $A / {{2;3}} let $t = $A - $s in concat(`T/sR s~A`, `T/tR t~A`)"},
    {3, Any, 1, 3, "let $o = $# let $s = $A + $o + $# in `T/sR s~A`[$o:$o + $A]"},
    {2, Any, 1, 3, "let $s = 2 * $A in `T/sR s~A`[{{;min(1, $s)}}::2]"},
    {2, Any, 2, 3, "let $s = $C + 2 in `T/AsQ s~C`[:, 1:$C + 1]"},
    {2, Any, 1, 3, "concat(`T/D`, `T/XR`)[$X:]"},
    {2, Any, 2, 2, "reshape(($A, $C), {{`T/CA`;flatten(`T/D`);reverse(flatten(`T/CA`))}})"},
    {1, Any, 3, 3, "let $a = `T/D` in reshape(shape($a), transpose($a))"},
    {3, Numbers, 1, 1, "stencil($t => $W($t($%) {{+;-;*}} $t({{$%;$%;$X;-$X}}) + $t({{0;`L/ *A` % 3}})), "
                       "{{wrap;clamp;mirror;fill($#)}}, `T/D`)"},
    {5, Numbers, 2, 2, "stencil($t => $W($t($%, $%) {{+;-;*}} $t($%, 0) + $t(0, $%)), "
                       "{{wrap;clamp;mirror;fill($#)}}, `T/D`)"},
    {3, Numbers, 2, 2, "stencil($t => $W(sum([$t($i - 1, $h - 1) for $i < 3, $h < {{2;3;5}}])), "
                       "{{wrap;clamp;mirror;fill($#)}}, `T/D`)"},
    {5, Numbers, 3, 3, "stencil($t => $W($t($%, 0, $%) - $t(0, $%, 0) + $t(0, 0, $%)), "
                       "{{wrap;clamp;mirror;fill($#)}}, `T/D`)"},

    // Reductions and scans.
    {14, Any, 0, 0, "$W(reduce($P, $ED, {{`T/X`;`T/X ~`;[`T/ i<X` for $i < $X]}}))"},
    {3, Any, 1, 2, "$W(reduce{{;_comm}}($O, $ED, `T/XD`))"},
    {8, Numbers, 0, 0, "$W(sum(`T/XS`))"},
    {1, Integers, 0, 0, "product(`T/XS` | 1)"},
    {4, Bools, 0, 0, "{{any;all}}(`B/XS`)"},
    {2, Numbers, 0, 0, "let $a = `T/X ~` in if len($a) == 0 then `T/` else {{min;max}}($a)"},
    {3, Integers, 0, 0, "if $X > 0 then $T({{argmin;argmax}}(`N/X`)) else `T/`"},
    {2, Integers, 0, 0, "$T(count($x => `B/ *X x=U/S`, `U/XS`))"},
    {1, Integers, 0, 0, "$T(search_sorted(sort(`N/X`), `N/`))"},
    {3, Integers, 0, 0, "reduce(affine, (1, 0), zip(`T/X` | 1, `T/X`)).1"},
    {7, Any, 1, 2, "$W({{scan;exscan}}($O, $ER, `T/D`))"},
    {4, Any, 1, 1, "$W({{scan;exscan}}($P, $ER, `T/D`))"},
    {2, Integers, 1, 1, "{{scan;exscan}}(affine, (1, 0), zip(`T/A` | 1, `T/A`)).1"},
    {2, Any, 1, 1, "$W(segmented_scan($P, $ER, split($A, $X + 1), `T/D`))`*X`"},
    {2, Any, 1, 2, "if $A == 0 then `T/D` else $W(segmented_reduce($O, $ER, split($X, $A), `T/XR`))"},
    {1, Any, 1, 1, "let $l = `L/A` % 4 let $s = sum($l) in $W(segmented_reduce($P, $ER, $l, `T/s s~A`))"},
    {3, Any, 0, 2, "fold(($s, $x) => `T/D *X s=T/D x=U/S`, `T/D`, `U/XS`)"},
    {2, Any, 1, 2, "traverse(($s, $x) => `T/R *A s=T/R x=U/`, `T/R`, `U/A`)"},

    // Contractions.
    {4, Numbers, 2, 2, "$W(matmul({{`T/AX`;transpose(`T/XA`)}}, {{`T/XC`;transpose(`T/CX`)}}))`*A *C *X`"},
    {2, Numbers, 1, 1, "$W(matmul({{`T/AX`;transpose(`T/XA`)}}, `T/X`))"},
    {2, Numbers, 0, 0, "$W(dot(`T/X`, `T/X`))"},
    {20, Numbers, 2, 3, "[let $t = $W(reduce($P, $E_, [{{`T/AX ^`[$i, $l];`T/XA ^`[$l, $i]}} {{+;*;-}} "
                        "{{`T/XC ^`[$l, $h];`T/CX ^`[$h, $l];`T/ i<A h<C l<X`;`T/ h<C l<X *A`}} for $l < $X])) "
                        "in $W($t + `T/Q i<A h<C`)`*A *C *X` for $i < $A, $h < $C]"},
    {4, Numbers, 2, 2, "let $a = flatten(`T/AX`) let $b = flatten(`T/XC`) in [$W(reduce($P, $E_, "
                       "[$a[$i * $X + $l] * $b[{{$l * $C + $h;$X * $C - 1 - $h * $X - $l}}] for $l < $X]))`*A *C *X` "
                       "for $i < $A, $h < $C]"},
    {4, Numbers, 2, 2, "reshape(($A, $C), [let $i = $p / $C let $h = $p % $C in $W(reduce($P, $E_, "
                       "[`T/ i<A h<C l<X` for $l < $X])) for $p < $A * $C])"},
    {6, Numbers, 2, 2, "let $b = `T/CX` in map($p => map($q => $W(reduce($P, $E_, {{$p * $q;abs($p - $q)}})), $b), "
                       "`T/AX`)`*A *C *X`"},
    {8, Numbers, 2, 2, "let $b = `T/XY` let $c = `T/XC` in map($p => let $w = map($q => $W(dot($p, $q)), $b) "
                       "in map($v => $W(dot({{$w;`T/X w=T/X *A`}}, $v)), transpose($c)), `T/AY`)`*A *X *Y` `*A *X *C`"},
    {6, Integers, 2, 2, "[reduce(affine, (1, 0), [(`T/ i<A l<X *C` | 1, `T/ h<C l<X *A`) for $l < $X]).1 "
                        "for $i < $A, $h < $C]"},

    // Scattering and ordering.
    {4, Any, 1, 3, "scatter(`T/D`, `L/X` % ($A + 1) - 1, `T/XR`)"},
    {2, Any, 1, 3, "scatter_unique(`T/D`, where(`B/A`, {{reverse(iota($A));argsort(`N/A`)}}, -1), `T/D`)"},
    {5, Any, 1, 2, "$W(histogram($O, $ER, $A, `L/X` % ($A + 1) - 1, `T/XR`))"},
    {2, Any, 1, 1, "let ($x, $y) = unzip(scatter(zip(`T/A`, `U/A`), `L/X` % ($A + 1) - 1, zip(`T/X`, `U/X`))) "
                   "in `T/D x=T/A y=U/A`"},
    {2, Numbers, 1, 1, "sort(`T/D`)"},
    {2, Numbers, 1, 1, "[let $a = `T/{{3;5;9}} i<A` in {{sort($a);gather($a, argsort($a))}}[`L/ i<A` % 3] for $i < $A]"},
    {2, Any, 1, 2, "sort_by($x => {{`N/ *A x=T/R`;(`B/ *A x=T/R`, `N/ *A x=T/R`)}}, `T/D`)"},
    {1, Numbers, 1, 1, "sort_with(($x, $y) => {{$x > $y;$x % 4 < $y % 4}}, `T/D *9`)"},
    {2, Any, 1, 2, "let ($x, $y) = partition($v => `B/ *A v=T/R`, `T/D`) in concat($y, $x)"},

    // Control flow.
    {12, Any, 0, 3, "if `B/` then `T/D` else `T/D`"},
    {3, Any, 0, 3, "let ($x, $y) = if `B/` then (`T/D`, `U/S`) else (`T/D`, `U/S`) in `T/D x=T/D y=U/S`"},
    {6, Any, 0, 3, "loop $s = `T/D` for $i < $X do `T/D i<X s=T/D`"},
    {3, Any, 0, 3, "loop $s = `T/D` for $i < `L/` % 5 - 1 do `T/D i<3 s=T/D`"},
    {3, Any, 0, 3, "(loop ($s, $t) = (`T/D`, `T/D`) for $i < {{$#;`L/` & 3}} do "
                   "({{$t;$t;`T/D *4 s=T/D t=T/D`}}, {{$s;`T/D *4 s=T/D t=T/D`}})).{{0;1}}"},
    {2, Any, 0, 3, "(loop ($s, $t) = (`T/D`, `U/S`) for $i < $X do (`T/D i<X t=U/S s=T/D`, `U/S i<X s=T/D t=U/S`)).0"},
    {5, Any, 0, 3, "(loop ($s, $c) = (`T/D`, `L/` & 7) while $c > 0 {{;&& `B/ *7 s=T/D`}} do "
                   "(`T/D *7 c=L/ s=T/D`, $c - 1)).0"},
    {4, Integers, 0, 0, "let ($s, $c) = loop ($s, $c) = (`T/`, 0) while $c < $X && `B/ c<X s=T/` do "
                        "(`T/ c<X s=T/`, $c + {{1;2}}) in {{$s;$T($c);$s + $T($c)}}"},
    {1, Any, 0, 3, "assert($X >= 0, `T/D`)"},
    {4, Any, 0, 2, "let $f = ($i, $s) => let $x = $s[0] let $y = $s[`L/ i<X` & 1] in {{[`T/ i<X x=T/ y=T/`, $x];"
                   "if `B/ i<X x=T/` then [$y, `T/ i<X x=T/`] else $s;map($v => `T/ *2 i<X v=T/ y=T/`, $s)}} "
                   "let ($a, $b, _) = {{(loop $s = `T/2` for $i < $X do $f($i, $s), `U/Y`, 0);"
                   "loop ($s, $t, $i) = (`T/2`, `U/Y`, 0) while $i < $X do ($f($i, $s), reverse($t), $i + 1)`*X *Y`}} "
                   "let $x = $a[1] in `T/D a=T/2 b=U/Y x=T/`"},

    // Counts far below zero, and reads that are safe only if a loop has trips.
    {2, Any, 0, 2, "loop $s = `T/D` for $i < {{$X - $Y;$X - 1000000000000}} do `T/D i<X s=T/D`"},
    {2, Any, 0, 1, "let $a = `T/X` let $n = $X - $Y * {{1;1000000007}} in loop $s = `T/D` for $i < $n do "
                   "let $b = [$a[if $h == 0 then $n - 1 else $i] for $h < 2] in `T/D i<X s=T/D b=T/2`"},
    {3, Any, 0, 1, "let $a = `T/X` let $n = $X - $Y * {{1;1000000007}} in loop $s = `T/D` for $i < $n do "
                   "let $f = $h => {{if $h == 0 then $n - 1 else $i;$i + $h * ($n - 1 - $i);$i * $h}} "
                   "let $b = [{{reverse($a)[$f($h)];[`T/ l<X a=T/X *Y` for $l < $X][$f($h)];"
                   "update($a, $f($h), `T/ *X`)[$i];scatter($a, replicate($X, $f($h)), $a)[$i]}}`*X *X *2` for $h < 2] "
                   "in `T/D i<X s=T/D b=T/2`"},
    {2, Any, 0, 1, "let $a = `T/X` let $p = (`L/` % ($X + 3) - 1) * {{1;1000000007}} in loop $s = `T/D` "
                   "for $i < (if $p >= 0 && $p + 2 <= $X then $Y else -1) do let $b = $a[$p:$p + 2] "
                   "let $c = `T/ *Y a=T/X b=T/2` in `T/D i<Y s=T/D b=T/2 c=T/`"},

    // Operators that use a length, or a checked value that the elements use too.
    {2, Integers, 0, 0, "let $a = `T/X ~` in $T(reduce(($x, $y) => min($x + $y, len($a)), 0, i64($a) & 1))"},
    {2, Floats, 1, 1, "let $p = (`L/` & 7) | 1 in $W({{scan;exscan}}(($x, $y) => min($x + $y, $T(100 / $p)), $T(0), "
                      "map($v => min(abs($v), $T(100 / $p)), `T/D`)))"},

    // Dividing by 0 or 1 gives NaN and infinities, and rounds nothing.
    {2, Floats, 0, 2, "$W({{min;max}}(`T/D` / $T(`B/D`), `T/D` / $T(`B/D`)))"},
    {1, Floats, 0, 0, "$W(reduce({{min, inf;max, -inf}}, `T/X` / $T(`B/X`)))"},
    {1, Floats, 1, 1, "$W({{sort(;scan(min, inf, ;scan(max, -inf, }}`T/D` / $T(`B/D`)))"},

    // Updates.
    {4, Any, 1, 3, "let $a = `T/D` let $b = if $A > 0 then update($a, `L/` % $A, `T/R a=T/D`) else $a "
                   "in {{$b;`T/D a=T/D b=T/D`}}"},
    {5, Any, 1, 3, "loop $a = `T/D` for $i < $A do update($a, {{$i;$A - 1 - $i;`L/ i<A a=T/D` % $A}}, `T/R i<A a=T/D`)"},
    {2, Any, 1, 3, "loop $a = `T/D` for $i < $A do if `B/ i<A a=T/D` then update($a, $i, `T/R i<A a=T/D`) else $a"},
    {2, Any, 1, 3, "loop $a = `T/D` for $i < $A do let $p = `L/ i<A a=T/D` % $A "
                   "in update(update($a, $i, $a[$p]), $p, $a[$i])"},
    {2, Any, 1, 2, "loop $a = `T/D` for $i < $A do let $b = update($a, {{$i;`L/ i<A a=T/D` % $A}}, `T/R i<A a=T/D`) "
                   "in if `B/ i<A a=T/D {{;b=T/D}}` then {{$b;update($b, 0, $a[$i])}} else $a"},
    {3, Any, 1, 2, "(loop ($a, $b) = (`T/D`, `T/D`) for $i < $A do (update($a, $i, `T/R i<A a=T/D b=T/D`), "
                   "{{if `B/ i<A a=T/D` then update($b, $i, $a[$A - 1 - $i]) else $b;"
                   "loop $c = $b for $h < $i % 3 do update($c, $h, $a[$i])}})).{{0;1}}"},
    {3, Any, 2, 3, "loop $a = `T/D` for $i < $A do loop $b = $a for $h < $C do "
                   "update($b, ($i, $h), `T/Q i<A h<C b=T/D`)"},
    {3, Any, 1, 3, "let $a = `T/D` in if $A == 0 then $a else let $p = `L/` % $A let $r = {{$a[$p];`T/R a=T/D`}} "
                   "let $b = update($a, 0, $r) let $c = update({{$a;$b}}, $p, `T/R b=T/D`) "
                   "in `T/D r=T/R a=T/D b=T/D c=T/D`"},

    // Recursion.
    {2, Any, 0, 0, "{{repeat;ping}}_$T(($c, $x) => `T/ *7 c=L/ x=T/`, `L/` & 7, `T/`)"},
    {1, Any, 1, 1, "repeat_all_$T(($c, $x) => `T/D *3 c=L/ x=T/D`, `L/` & 3, `T/D`)"},
    {1, Any, 0, 0, "tree_$T(($x, $y) => `T/ *9 x=T/ y=T/`, `L/` & 3, `T/`)"},
    {1, Any, 0, 0, "halves_$T(($x, $y) => `T/ *X *9 x=T/ y=T/`, `T/`, `T/X`)"},
    {1, Any, 1, 1, "sift_$T(($x, $y) => `B/ *A *4 x=T/ y=T/`, 4, `T/D`)"},
};

const Rules kLooseRules{
    {10, Any, 1, 3, "filter($x => `B/ *A x=T/R`, `T/D`)"},
    {2, Any, 1, 3, "partition($x => `B/ *A x=T/R`, `T/D`).{{0;1}}"},
    {2, Any, 1, 1, "filter(($x, $y) => `B/ *A x=T/ y=U/`, zip(`T/A`, `U/A`)).0"},
    {4, Any, 1, 2, "flat_map($x => let $s = `L/ *A x=U/` % 4 in `T/sR *A s~3 x=U/`, `U/A`)"},
    {2, Any, 1, 2, "flat_map($x => `T/3R ~ *A x=U/S`, `U/AS`)"},
    {3, Any, 1, 1, "flat_map($x => if `B/ *A x=U/` then [`T/ *A x=U/`] else "
                   "{{[];replicate(i64(`B/ *A x=U/`), `T/ *A x=U/`)}}, `U/A`)"},
    {2, Numbers, 1, 1, "unique(`T/D`)"},
    {2, Any, 1, 1, "group_by($x => `T/ *A x=T/`, `T/D`).{{0;2}}"},
    {1, Integers, 1, 1, "$T(group_by($x => `N/ *A x=U/`, `U/A`).1)"},
    {4, Any, 1, 3, "let $p = `L/` % ($A + 1) in `T/D`[{{$p:;:$p;$p / 2:$p;$p::3;::$p + 1}}]"},
    {3, Any, 1, 3, "concat(`T/D ~`, `T/XR ~`)"},
    {3, Any, 1, 2, "flatten(`T/AXR`)"},
    {3, Any, 1, 3, "if `B/` then `T/D ~` else `T/XR ~`"},
    {2, Any, 1, 2, "loop $a = `T/D ~` for $i < $# do let $s = len($a) in `T/sR ~ *5 s~A a=T/sR`"},
    {2, Any, 1, 2, "loop $a = `T/D ~` while len($a) > 3 do let $s = len($a) / 2 let $b = $a[:$s] "
                   "in `T/sR *2 s~A b=T/sR`"},
};

const Rules kRiskyRules{
    {3, Any, 0, 2, "`T/XD`[{{`L/` % ($X + 1);$#;`I/`}}]"},
    {4, Any, 0, 2, "`T/{{K;X}}D ^`[$k + $%]"},
    {3, Integers, 0, 3, "`T/D` {{/;%}} `T/D`"},
    {2, Any, 0, 3, "assert(`B/`, `T/D`)"},
    {2, Numbers, 1, 3, "$W(`T/D` + `T/D ~`)"},
    {2, Any, 1, 3, "`T/XR`[{{:$A;1:$A + 1}}]"},
    {1, Numbers, 0, 0, "{{min;max}}(`T/X ~`)"},
    {1, Numbers, 0, 0, "$W(sum([`T/Y ~ i<X` for $i < $X]))"},
    {1, Any, 1, 3, "update(`T/D`, $#, `T/R`)"},
};

const Rules kFailingResults{
    {4, Any, 1, 1, "let $a = `T/{{A;X}}` in [if `B/ i<A` then $a[$i + $%] else `T/ i<A` for $i < $A]"},
    {3, Any, 1, 1, "let $a = `T/X` in [$a[{{$i;2 * $i;$A - $i;`L/ i<A` % ($X + 1)}}] for $i < $A]"},
    {3, Any, 2, 2, "let $a = `T/{{D;AX;XC;CA}}` in [$a[$i {{;+ $%}}, $h {{;+ $%}}] for $i < $A, $h < $C]"},
    // A factor of plainly 0 would leave the other unused.
    {3, Numbers, 2, 2, "let $a = max(`T/AX`, 1) let $b = `T/{{X;Y}}C` in [$W(sum([$a[$i, $l] * $b[$l {{;+ 1}}, $h] "
                       "for $l < $X]))`*A *C *X` for $i < $A, $h < $C]"},
    {3, Numbers, 2, 2, "let $a = flatten(`T/{{AX;CX;XY}}`) in [$W(sum([$a[{{$i;$h}} * $X + $l {{;+ $%}}] "
                       "for $l < $X]))`*A *C *X` for $i < $A, $h < $C]"},
    {2, Integers, 1, 3, "(`T/D` | 1) {{/;%}} `T/D`"},
    {2, Integers, 1, 1, "scan((+), 0, 100 / `T/D`)"},
    {2, Any, 1, 1, "[assert(`B/ i<A` || $i != $A - $#, `T/ i<A`) for $i < $A]"},
    {2, Any, 1, 1, "[`T/X ~ i<A` for $i < $A]"},
    {2, Any, 1, 1, "let $s = `L/` % 5 - 1 in [`T/ *4` for $i < $s]"},
    {1, Any, 1, 1, "let $s = `L/` % 5 - 1 in map(_ => `T/ *4`, if `B/` then iota($s) else reverse(iota($s)))"},
    {2, Any, 1, 1, "let $a = `T/X` let $p = `L/` % ($X + 2) in [let $b = $a[$p:$p + 2] let $c = `T/ *A a=T/X b=T/2` "
                   "in [if $h * $h == 5 then $c else $b[$i & 1] for $h < 2][$i / 2 & 1] for $i < $A]"},
    {2, Any, 1, 1, "scatter(`T/D`, `L/X` % ($A + 1), `T/X`)"},
    {2, Any, 1, 1, "$W(histogram($O, $ER, $A, `L/X` % ($A + 1), `T/X`))"},
    {2, Any, 1, 1, "loop $a = `T/D` for $i < $X do update($a, $i, `T/ i<X a=T/D`)"},
    {2, Any, 1, 1, "filter($x => 100 / `I/ *A x=T/` > 9, `T/D`)"},
    {1, Any, 1, 1, "zip(`T/D`, `U/A ~`)"},
    // The check is all that is left of the remainder, the branch or the loop.
    {2, Any, 0, 1, "let $p = `L/` % $X in {{`T/XD`[:$X - $p][0];replicate($X, `T/D *X`)[$p];`T/XD`[$p - $p]}}"},
    {2, Any, 1, 1, "let $a = `T/D` let $b = `U/X` in {{if `B/` then zip($a, $b).0 else $a;"
                   "loop $s = $a for $i < $Y do {{zip($s, $b).0;if $i == 1 then zip($s, $b).0 else $s}}}}"},
    {1, Any, 0, 1, "let $a = `T/D *X *Y` in {{if `B/` then replicate($X, $a)[$#] else $a;"
                   "loop $s = $a for $i < $Y do replicate($X, $s)[$i]}}"},
};
// clang-format on

}  // namespace weft::tests
