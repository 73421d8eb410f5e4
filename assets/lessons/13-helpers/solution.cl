int larger(global const int *pair) {
    return max(pair[0], pair[1]);
}

kernel void winners(global const int *input, global int *out) {
    size_t i = get_global_id(0);
    out[i] = larger(input + 2 * i);
}

/* cltui
global  = [6]
options = "-cl-std=CL1.2"
[args]
input = [4, 4, 5, 8, 8, 7, 1, 6, 5, 4, 2, 9]
out   = "zeros(6)"
[expect]
out = [4, 8, 8, 6, 5, 9]
*/
