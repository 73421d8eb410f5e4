// Built with -DT= a type, and -DWIDTH= its lanes. `in` holds ones, which no compiler can know.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#if WIDTH == 1
typedef T Vector;
#else
typedef JOIN(T, WIDTH) Vector;
#endif

uint total(Vector vector) {
    union { Vector whole; T lanes[WIDTH]; } split = { vector };
    uint sum = 0;
    for (int lane = 0; lane < WIDTH; lane++) sum += (uint)split.lanes[lane];
    return sum;
}

#define TWICE(x) x x
#define FOUR(x) TWICE(TWICE(x))
#define SIXTEEN(x) FOUR(FOUR(x))

#ifdef READS
// Each work-item reads 16 vectors, a work-group's width or the whole range's width apart.
kernel void measured(global const Vector *in, global uint *out) {
    size_t step = READS == 1 ? get_local_size(0) : get_global_size(0);
    size_t at = READS == 1 ? get_group_id(0) * step * 16 + get_local_id(0) : get_global_id(0);
    Vector sum = 0;
    SIXTEEN(sum += in[at]; at += step;)
    // A write from each would take bandwidth. The first of a group says that it ran, and the rest only complain.
    uint missing = 16 * WIDTH - total(sum), is_first = get_local_id(0) == 0;
    if (missing || is_first) out[get_global_id(0)] = missing + is_first;
}
#else
// A round is 512 multiply-adds in eight independent chains. Each adds one, so the result counts them.
#define STEP a = a * m + m; b = b * m + m; c = c * m + m; d = d * m + m; \
             e = e * m + m; f = f * m + m; g = g * m + m; h = h * m + m;

kernel void measured(global const uint *in, global uint *out, global const uint *zeros) {
    Vector m = (T)in[1];
    // Each lane and work-item loads its start, or one could be computed for all.
    global const Vector *start = (global const Vector *)zeros + get_global_id(0) % 64;
    Vector a = start[0], b = start[1], c = start[2], d = start[3], e = start[4], f = start[5], g = start[6], h = start[7];
    for (uint rounds = in[0]; rounds > 0; rounds--) {
        FOUR(SIXTEEN(STEP))
    }
    out[get_global_id(0)] = total(a + b + c + d + e + f + g + h);
}
#endif
