// Comes before a user's source.

// nvcc has these from the C library on Linux. They also let an axis name any type of a spec.
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

struct __half;
struct __nv_bfloat16;

// No driver tells the types of a kernel's parameters. So each type becomes a number, and the
// numbers become the arguments of a template, whose mangled name NVRTC gives out.
// `signature.rs` reads them.
namespace gpugauge {

template <class T> struct element { static const int code = 0; };
template <class T> struct element<const T> : element<T> {};
template <class T> struct element<volatile T> : element<T> {};
template <class T> struct element<const volatile T> : element<T> {};
#define GPUGAUGE_ELEMENT(T, CODE) template <> struct element<T> { static const int code = CODE; };
GPUGAUGE_ELEMENT(char, 1)
GPUGAUGE_ELEMENT(signed char, 1)
GPUGAUGE_ELEMENT(unsigned char, 2)
GPUGAUGE_ELEMENT(short, 3)
GPUGAUGE_ELEMENT(unsigned short, 4)
GPUGAUGE_ELEMENT(int, 5)
GPUGAUGE_ELEMENT(unsigned int, 6)
GPUGAUGE_ELEMENT(long, sizeof(long) == 8 ? 7 : 5)
GPUGAUGE_ELEMENT(unsigned long, sizeof(long) == 8 ? 8 : 6)
GPUGAUGE_ELEMENT(long long, 7)
GPUGAUGE_ELEMENT(unsigned long long, 8)
GPUGAUGE_ELEMENT(__half, 9)
GPUGAUGE_ELEMENT(__nv_bfloat16, 10)
GPUGAUGE_ELEMENT(float, 11)
GPUGAUGE_ELEMENT(double, 12)
#undef GPUGAUGE_ELEMENT

// A hundred times the size, which is 0 for a pointer, plus the element's code.
template <class T> struct parameter {
    static const unsigned code = 100 * sizeof(T) + element<T>::code;
};
template <class T> struct parameter<T *> { static const unsigned code = element<T>::code; };
template <class T> struct parameter<T *__restrict__> : parameter<T *> {};

template <unsigned... Codes> struct codes {};
template <class... Parameters> codes<parameter<Parameters>::code...> codes_of(void (*)(Parameters...));
template <class Codes> __global__ void signature() {}

}
