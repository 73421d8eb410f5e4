kernel void sum(global const int *input, global int *total) {
    size_t i = get_global_id(0);
    atomic_add(total, input[i]);
}

/* cltui
global = [16]
local  = [4]
[args]
input = [9, 5, 4, 2, 4, 5, 6, 3, 1, 3, 5, 7, 3, 5, 8, 9]
total = "zeros(1)"
[expect]
total = [79]
*/
