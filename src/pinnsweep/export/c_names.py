"""The C function's name, from its file's."""

import re
from pathlib import Path

from pinnsweep.errors import InputError, excerpt

# Up to C23, and GNU's.
_KEYWORDS = """
alignas alignof asm auto bool break case char const constexpr continue default do double else enum extern false float
for goto i386 if inline int linux long main nullptr register restrict return short signed sizeof static static_assert
struct switch thread_local true typedef typeof typeof_unqual union unix unsigned void volatile while
"""
# Each has forms for other precisions, and many a complex one.
_MATHEMATICS = """
acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh drem erf erfc exp exp10 exp2 expm1 fabs fdim finite
floor fma fmax fmin fmod frexp gamma hypot ilogb isinf isnan j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2
logb lrint lround modf nan nearbyint nextafter nexttoward pow pow10 remainder remquo rint round roundeven scalb scalbln
scalbn signbit significand sin sincos sinh sqrt tan tanh tgamma trunc y0 y1 yn
cabs cacos cacosh carg casin casinh catan catanh ccos ccosh cexp cimag clog clog10 conj cpow cproj creal csin csinh
csqrt ctan ctanh
"""
# The rest of math.h, and what a compiler knows or a program links without being asked.
_LIBRARY = """
INFINITY MAXFLOAT NAN double_t float_t fpclassify math_errhandling signgam
abort abs aligned_alloc alloca asctime atexit atof atoi atol atoll bcmp bcopy bsearch btowc bzero calloc clearerr clock
ctime difftime div errno exit fclose feof ferror fflush ffs fgetpos fopen fork fread free freopen fseek fsetpos ftell
fwide fwrite getenv gmtime imaxabs imaxdiv index labs ldiv llabs lldiv localeconv localtime longjmp malloc mblen mbrlen
mbrtowc mbsinit mbsrtowcs mbstowcs mbtowc mktime perror qsort raise rand realloc remove rename rewind rindex setbuf
setjmp setlocale setvbuf signal srand stderr stdin stdout system time tmpfile tmpnam toascii ungetc ungetwc wcrtomb
wcsrtombs wctob wctomb wctrans wctype towctrans
"""
_FAMILIES = (
    rf"({'|'.join(_MATHEMATICS.split())})(f|l|f\d+x?)?(_r)?",
    r"(_|M_|FP_|MATH_|HUGE_VAL)\w*",
    r"is(finite|normal|unordered|greater|less)(equal|greater)?",
    r"(isw?|tow?)(alnum|alpha|ascii|blank|cntrl|ctype|x?digit|graph|lower|print|punct|space|upper)",
    r"v?(f|s|sn)?w?(print|scan)f|f?(get|put)w?(c|char|s)|w?mem(chr|cmp|cpy|move|set)",
    r"(str|wcs)(n?(cat|cmp|cpy|dup|len|casecmp)|r?chr|c?spn|coll|error|ftime|pbrk|str|xfrm|to(k|d|f|ld|u?ll?|[iu]max|mbs))",
    r"fe(clear|hold|raise|test)except|fe(get|set)(env|round|exceptflag)|feupdateenv",
)
_TAKEN = re.compile("|".join([*_KEYWORDS.split(), *_LIBRARY.split(), *_FAMILIES]))


def function_name(path: Path) -> str:
    """Hyphens, dots and spaces become underscores."""
    name = re.sub(r"[-. ]", "_", path.stem)
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        cause = "starts with a letter, and has only ASCII letters, digits and _"
        raise InputError(f"{excerpt(path.name)}: the C function is named after the file, so use a name that {cause}")
    if _TAKEN.fullmatch(name):
        raise InputError(
            f"{excerpt(path.name)}: the C function is named after the file, and C has its own '{name}'; "
            f"use another name, such as my_{path.name}"
        )
    return name
