kernel void add_one(const int *input, int *out) {
    size_t i = get_global_id(0);
    out[i] = input[i] + 1;
}

/* cltui
global = [8]
[args]
input = [5, 3, 8, 6, 9, 4, 2, 5]
out   = "zeros(8)"
[expect]
out = [6, 4, 9, 7, 10, 5, 3, 6]
*/
